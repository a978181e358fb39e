"""Brown-Conrady distortion as OpenCV defines it, forward and inverse.

Points are `(..., 2)` in normalised coordinates, (X/Z, Y/Z) with x right and y down. Coefficients are
`(..., 4)`: k1, k2, p1, p2. Their leading axes broadcast.
"""

import numpy as np

from ...arrays import Floats
from .base import CameraModel, at_unit_z, through_perspective

_TOLERANCE = 1e-12
_MAX_STEPS = 100
# The radial part comes first, held within the radius where it stops growing, and then a few steps of Newton's
# method take in the tangential.
_OSL = """
  float target = hypot(xd, yd), low = 0, high = limit, r = min(target, 0.9 * limit);
  for (int i = 0; i < 40; i++) {
    float r2 = r * r;
    float miss = r * (1 + r2 * (k1 + r2 * k2)) - target;
    if (abs(miss) <= 1e-4 * target) break;
    if (miss > 0) high = r; else low = r;
    r -= miss / (1 + r2 * (3 * k1 + 5 * r2 * k2));
    if (!(r > low && r < high)) r = (low + high) / 2;
  }
  float x = xd * r / target, y = yd * r / target;
  for (int i = 0; i < 8; i++) {
    float r2 = x * x + y * y;
    float gain = 1 + r2 * (k1 + r2 * k2), slope = 2 * k1 + 4 * k2 * r2;
    float ex = x * gain + 2 * p1 * x * y + p2 * (r2 + 2 * x * x) - xd;
    float ey = y * gain + 2 * p2 * x * y + p1 * (r2 + 2 * y * y) - yd;
    float a = gain + slope * x * x + 2 * p1 * y + 6 * p2 * x;
    float b = slope * x * y + 2 * p1 * x + 2 * p2 * y;
    float d = gain + slope * y * y + 6 * p1 * y + 2 * p2 * x;
    x -= (d * ex - b * ey) / (a * d - b * b);
    y -= (a * ey - b * ex) / (a * d - b * b);
    if (abs(ex) + abs(ey) <= 2e-4 * target) break;
  }
  return vector(x, y, 1);
"""


class OpenCV(CameraModel):
    name, coefficients, osl = "OPENCV", ("k1", "k2", "p1", "p2"), _OSL

    def project(self, points: Floats, k: Floats) -> Floats:
        return distort(points[..., :2] / points[..., 2:], k)

    def unproject(self, image: Floats, k: Floats) -> Floats:
        return at_unit_z(undistort(image, k))

    def jacobian(self, points: Floats, k: Floats) -> Floats:
        x, y, z = _columns(points)
        xx, xy, yy = jacobian(x / z, y / z, *_columns(k))
        return through_perspective(points, (xx, xy), (xy, yy))

    def max_radius(self, k: Floats) -> Floats:
        return monotonic_radius(k)


OPENCV = OpenCV()


def distort(points: Floats, coefficients: Floats) -> Floats:
    """Where the lens puts the points that a pinhole would put at `points`."""
    return np.stack(distort_xy(*_columns(points), *_columns(coefficients)), axis=-1)


def undistort(points: Floats, coefficients: Floats) -> Floats:
    """The inverse of `distort`, within the monotonic radius. NaN where the lens sends no ray."""
    points, coefficients = np.asarray(points, float), np.asarray(coefficients, float)
    shape = np.broadcast_shapes(points.shape[:-1], coefficients.shape[:-1])
    if not coefficients.any():
        return np.broadcast_to(points, (*shape, 2)).copy()
    x, y = _columns(np.broadcast_to(points, (*shape, 2))[None])
    return np.stack(undistort_xy(x, y, *_columns(coefficients)), axis=-1)[0]


def monotonic_radius(coefficients: Floats) -> Floats:
    """r*, the first positive root of `1 + 3·k1·r² + 5·k2·r⁴`. Infinite for a lens that never turns back."""
    k1, k2, _, _ = _columns(coefficients)
    with np.errstate(invalid="ignore", divide="ignore"):
        # This form of the quadratic's root also holds at k2 = 0.
        denominator = np.sqrt(9 * k1**2 - 20 * k2) - 3 * k1
        return np.where(denominator > 0, np.sqrt(2 / denominator), np.inf)


def _columns(array: Floats) -> tuple[Floats, ...]:
    return tuple(np.moveaxis(np.asarray(array, float), -1, 0))


def distort_xy(x: Floats, y: Floats, *coefficients: Floats) -> tuple[Floats, Floats]:
    """`distort` on separate arrays, which keep their precision."""
    k1, k2, p1, p2 = coefficients
    r2 = x * x + y * y
    gain = 1 + r2 * (k1 + k2 * r2) + 2 * (p1 * y + p2 * x)
    return x * gain + p2 * r2, y * gain + p1 * r2


def jacobian(x: Floats, y: Floats, *coefficients: Floats) -> tuple[Floats, Floats, Floats]:
    """The three entries of `distort_xy`'s Jacobian, which is symmetric."""
    k1, k2, p1, p2 = coefficients
    r2 = x * x + y * y
    gain, slope = 1 + r2 * (k1 + k2 * r2), 2 * k1 + 4 * k2 * r2
    return (
        gain + slope * x * x + 2 * p1 * y + 6 * p2 * x,
        slope * x * y + 2 * p1 * x + 2 * p2 * y,
        gain + slope * y * y + 6 * p1 * y + 2 * p2 * x,
    )


def undistort_xy(
    x: Floats, y: Floats, *coefficients: Floats, tolerance: Floats | float = _TOLERANCE
) -> tuple[Floats, Floats]:
    """`undistort` on separate arrays, which keep their precision."""
    k1, k2, p1, p2 = coefficients
    limit = monotonic_radius(np.stack(coefficients, axis=-1)).astype(x.dtype)
    with np.errstate(all="ignore"):
        # No ray lands farther out than the turning point's image, plus the most that p1 and p2 can add.
        reach = limit * (1 + k1 * limit**2 + k2 * limit**4) + 3 * np.hypot(p1, p2) * limit**2
        error = np.sqrt(x * x + y * y)
        error[error > reach] = np.nan
        zero = 0 * error
        state = zero, zero, x, y, zero + 1, error
        return _newton(_MAX_STEPS, *state, x, y, limit**2, np.asarray(tolerance), *coefficients)


def _newton(steps: int, *arrays: Floats) -> tuple[Floats, Floats]:
    """Damped Newton from the axis outwards. Once most points have converged, it goes on with the rest alone.

    OpenCV's fixed-point iteration diverges on strong lenses, and plain Newton can leap over a fold onto a
    false root. Here a step counts only if it stays inside the fold and gains half of what it promised.
    """
    x, y, step_x, step_y, stride, error, *problem = arrays
    target_x, target_y, max_r2, tolerance, *coefficients = problem
    while 4 * np.count_nonzero(pending := error > tolerance) > pending.size and steps:
        u, v = x + stride * step_x, y + stride * step_y
        dx, dy = distort_xy(u, v, *coefficients)
        dx, dy = target_x - dx, target_y - dy
        xx, xy, yy = jacobian(u, v, *coefficients)
        determinant, miss = xx * yy - xy * xy, np.sqrt(dx * dx + dy * dy)
        good = pending & (miss <= error * (1 - stride / 2)) & (determinant > 0) & (u * u + v * v < max_r2)
        onward = (yy * dx - xy * dy) / determinant, (xx * dy - xy * dx) / determinant
        new, old = (u, v, *onward, np.minimum(2 * stride, 1), miss), (x, y, step_x, step_y, stride / 2, error)
        x, y, step_x, step_y, stride, error = new if good.all() else map(np.where, [good] * 6, new, old)
        steps -= 1
    solved = x + step_x, y + step_y
    if pending.any():
        rest = [np.broadcast_to(a, x.shape)[pending] for a in (x, y, step_x, step_y, stride, error, *problem)]
        solved[0][pending], solved[1][pending] = _newton(steps, *rest) if steps else (np.nan, np.nan)
    return solved
