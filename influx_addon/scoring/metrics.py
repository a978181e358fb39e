"""The errors of estimated intrinsics, frame by frame. `docs/guides/scoring.md` defines each.

Intrinsics are (frames, 8) as `camera_from` takes them, and `models` are the truth's and the estimate's.
A failed frame is NaN.
"""

import numpy as np

from ..arrays import Bools, Floats, Ints, Size, length
from ..optics.cameras import pixel_grid
from ..optics.intrinsics import camera_from
from ..optics.models import OPENCV, CameraModel
from ..optics.models.opencv import distort_xy, monotonic_radius, undistort_xy

PERCENTS = (1, 10, 20)
EPE_PX = (10, 50, 300)
_POINTS = 256
# Few enough that every temporary array stays in the processor's cache.
_FRAMES_AT_ONCE = 64
_RAY_TOLERANCE_PX = 0.01
_BROWN_CONRADY = (OPENCV, OPENCV)

Models = tuple[CameraModel, CameraModel]


def percent_errors(truth: Floats, estimate: Floats) -> Floats:
    """(frames, 4) for fx, fy, cx and cy. A failed frame's are infinite."""
    with np.errstate(all="ignore"):
        gap = np.abs(estimate[:, :4] - truth[:, :4])
        errors = np.where(gap == 0, 0, 100 * gap / np.abs(truth[:, :4]))
        # Rounded, so that 110 for 100 is within 10% whatever the last bit says.
        return np.where(np.isnan(errors), np.inf, np.round(errors, 9))


def endpoint_counts(
    truth: Floats, estimate: Floats, size: Size, *, mei: bool = False, models: Models = _BROWN_CONRADY
) -> Ints:
    """(frames, 4): the points within each of `EPE_PX`, and then all that count. With `mei`, xi stands for k1."""
    pixels, counts = pixel_grid(size, _POINTS).T, np.zeros((len(truth), 4), int)
    for first in range(0, len(truth), _FRAMES_AT_ONCE):
        part = slice(first, first + _FRAMES_AT_ONCE)
        errors = endpoint_errors(truth[part], estimate[part], pixels, mei=mei, models=models)
        counts[part] = np.column_stack([(errors <= limit).sum(axis=1) for limit in (*EPE_PX, np.inf)])
    return counts


def endpoint_errors(
    truth: Floats, estimate: Floats, pixels: Floats, *, mei: bool = False, models: Models = _BROWN_CONRADY
) -> Floats:
    """(frames, points) in pixels: NaN where the true lens has no ray, and infinite for a miss."""
    with np.errstate(all="ignore"):
        if models == _BROWN_CONRADY and not mei:
            errors, seen, has_ray = _brown_conrady_errors(truth, estimate, pixels)
        else:
            rays = camera_from(truth[:, None], (0, 0), models[0]).rays(pixels.T)
            camera, has_ray = camera_from(estimate[:, None], (0, 0), models[1]), np.isfinite(rays[..., 0])
            if mei:
                # A pinhole that stands xi behind the centre of the unit sphere, and sees its far side.
                xi, camera = estimate[:, None, 4], camera.pinhole()
                rays[xi * rays[..., 2] <= -1] = np.nan
                rays[..., 2] += xi
            errors, seen = length(camera.project(rays) - pixels.T), camera.sees(rays)
        errors[~seen | np.isnan(errors)] = np.inf
        errors[~has_ray] = np.nan
        return errors


def _brown_conrady_errors(truth: Floats, estimate: Floats, pixels: Floats) -> tuple[Floats, Bools, Bools]:
    """The benchmark's own case, over half a million frames: in 32 bits, it is several times as fast as `Camera`."""
    u, v = pixels.astype(np.float32)
    x, y = _true_rays(truth, u, v)
    fx, fy, cx, cy, *coefficients = _columns(estimate)
    r2, (xd, yd) = x * x + y * y, distort_xy(x, y, *coefficients)
    seen = r2 <= monotonic_radius(estimate[:, None, 4:]).astype(np.float32) ** 2
    return np.sqrt((fx * xd + cx - u) ** 2 + (fy * yd + cy - v) ** 2), seen, ~np.isnan(r2)


def _columns(intrinsics: Floats) -> Floats:
    return np.ascontiguousarray(intrinsics.T[..., None], np.float32)


def _true_rays(truth: Floats, u: Floats, v: Floats) -> tuple[Floats, Floats]:
    """X/Z and Y/Z."""
    fx, fy, cx, cy, *coefficients = _columns(truth)
    x, y, tolerance = (u - cx) / fx, (v - cy) / fy, _RAY_TOLERANCE_PX / np.maximum(fx, fy)
    return undistort_xy(x, y, *coefficients, tolerance=tolerance) if truth[:, 4:].any() else (x, y)
