"""The errors of estimated intrinsics, frame by frame. `docs/guides/scoring.md` defines each.

Intrinsics are (frames, 8) in the order of `INTRINSICS`. A failed frame is NaN.
"""

import numpy as np

from ..arrays import Floats, Ints
from ..optics.cameras import pixel_grid
from ..optics.models.opencv import distort_xy, jacobian, monotonic_radius, undistort

PERCENTS = (1, 10, 20)
EPE_PX = (10, 50, 300)
_POINTS = 256
# Few enough that every temporary array stays in the processor's cache.
_FRAMES_AT_ONCE = 64
_NEWTON_STEPS = 6
_RAY_TOLERANCE_PX = 0.01


def percent_errors(truth: Floats, estimate: Floats) -> Floats:
    """(frames, 4) for fx, fy, cx and cy. A failed frame's are infinite."""
    with np.errstate(all="ignore"):
        gap = np.abs(estimate[:, :4] - truth[:, :4])
        errors = np.where(gap == 0, 0, 100 * gap / np.abs(truth[:, :4]))
        # Rounded, so that 110 for 100 is within 10% whatever the last bit says.
        return np.where(np.isnan(errors), np.inf, np.round(errors, 9))


def endpoint_counts(truth: Floats, estimate: Floats, size: tuple[int, int], *, mei: bool = False) -> Ints:
    """(frames, 4): the points within each of `EPE_PX`, and then all that count. With `mei`, xi stands for k1."""
    pixels, counts = pixel_grid(size, _POINTS).T, np.zeros((len(truth), 4), int)
    for first in range(0, len(truth), _FRAMES_AT_ONCE):
        part = slice(first, first + _FRAMES_AT_ONCE)
        errors = endpoint_errors(truth[part], estimate[part], pixels, mei=mei)
        counts[part] = np.column_stack([(errors <= limit).sum(axis=1) for limit in (*EPE_PX, np.inf)])
    return counts


def endpoint_errors(truth: Floats, estimate: Floats, pixels: Floats, *, mei: bool = False) -> Floats:
    """(frames, points) in pixels: NaN where the true lens has no ray, and infinite for a miss."""
    with np.errstate(all="ignore"):
        u, v = pixels.astype(np.float32)
        x, y = _true_rays(truth, u, v)
        fx, fy, cx, cy, *coefficients = _columns(estimate)
        r2 = x * x + y * y
        if mei:
            depth = 1 + coefficients[0] * np.sqrt(1 + r2)
            (xd, yd), seen = (x / depth, y / depth), depth > 0
        else:
            xd, yd = distort_xy(x, y, *coefficients)
            seen = r2 <= monotonic_radius(estimate[:, None, 4:]).astype(np.float32) ** 2
        errors = np.sqrt((fx * xd + cx - u) ** 2 + (fy * yd + cy - v) ** 2)
        errors[~seen | np.isnan(errors)] = np.inf
        errors[np.isnan(r2)] = np.nan
        return errors


def _columns(intrinsics: Floats) -> Floats:
    return np.ascontiguousarray(intrinsics.T[..., None], np.float32)


def _true_rays(truth: Floats, u: Floats, v: Floats) -> tuple[Floats, Floats]:
    """Plain Newton in 32 bits, some twenty times as fast as `undistort`, which takes the points that it fails."""
    fx, fy, cx, cy, *coefficients = _columns(truth)
    x, y = xd, yd = (u - cx) / fx, (v - cy) / fy
    if not truth[:, 4:].any():
        return x, y
    tolerance = (_RAY_TOLERANCE_PX / np.maximum(fx, fy)) ** 2
    limit = monotonic_radius(truth[:, None, 4:])
    # No ray lands farther out than the turning point's image, plus the most that p1 and p2 can add.
    k1, k2, p1, p2 = coefficients
    reach = limit * (1 + k1 * limit**2 + k2 * limit**4) + 3 * np.hypot(p1, p2) * limit**2
    unreached = xd * xd + yd * yd > reach.astype(np.float32) ** 2
    for step in range(_NEWTON_STEPS + 1):
        ex, ey = distort_xy(x, y, *coefficients)
        ex, ey = ex - xd, ey - yd
        settled = (ex * ex + ey * ey <= tolerance) | unreached
        if step == _NEWTON_STEPS or settled.all():
            break
        xx, xy, yy = jacobian(x, y, *coefficients)
        determinant = xx * yy - xy * xy
        x, y = x - (yy * ex - xy * ey) / determinant, y - (xx * ey - xy * ex) / determinant
    hard = ~(settled & (x * x + y * y < limit.astype(np.float32) ** 2)) & ~unreached
    if hard.any():
        points = np.column_stack([xd[hard], yd[hard]])
        x[hard], y[hard] = undistort(points, truth[np.nonzero(hard)[0], 4:]).T
    x[unreached] = np.nan
    return x, y
