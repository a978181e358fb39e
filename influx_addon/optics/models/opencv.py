"""Brown-Conrady distortion as OpenCV defines it, forward and inverse.

Points are `(..., 2)` in normalised coordinates, (X/Z, Y/Z) with x right and y down. Coefficients are
`(..., 4)`: k1, k2, p1, p2. Their leading axes broadcast.
"""

import numpy as np

from ...arrays import Floats
from .base import CameraModel, at_unit_z, perspective_jacobian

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
        xx, xy, yy = jacobian(*_columns(points[..., :2] / points[..., 2:]), *_columns(k))
        return np.stack([xx, xy, xy, yy], axis=-1).reshape(*xx.shape, 2, 2) @ perspective_jacobian(points)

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
    columns = (*_columns(points), monotonic_radius(coefficients) ** 2, *_columns(coefficients))
    problems = np.stack([np.broadcast_to(column, shape).ravel() for column in columns])
    with np.errstate(all="ignore"):
        return _solve(problems).reshape(*shape, 2)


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


def _solve(problems: Floats) -> Floats:
    """Damped Newton from the axis outwards. Each column is a target's x and y, r*², and the coefficients.

    OpenCV's fixed-point iteration diverges on strong lenses, and plain Newton can leap over a fold onto a
    false root. Here a step counts only if it stays inside the fold and gains half of what it promised.
    """
    count = problems.shape[1]
    solved, pending = np.full((count, 2), np.nan), np.arange(count)
    point, step, stride = np.zeros((2, count)), problems[:2], np.ones(count)
    error = np.hypot(*step)
    for _ in range(_MAX_STEPS):
        done = error <= _TOLERANCE
        if done.any():
            solved[pending[done]] = (point + step)[:, done].T
            left = ~done
            pending, stride, error = pending[left], stride[left], error[left]
            problems, point, step = problems[:, left], point[:, left], step[:, left]
        if not pending.size:
            break
        x, y = trial = point + stride * step
        dx, dy = problems[:2] - distort_xy(x, y, *problems[3:])
        xx, xy, yy = jacobian(x, y, *problems[3:])
        determinant, miss = xx * yy - xy * xy, np.sqrt(dx * dx + dy * dy)
        good = (miss <= error * (1 - stride / 2)) & (determinant > 0) & (x * x + y * y < problems[2])
        point, error = np.where(good, trial, point), np.where(good, miss, error)
        step = np.where(good, np.stack([yy * dx - xy * dy, xx * dy - xy * dx]) / determinant, step)
        stride = np.where(good, np.minimum(2 * stride, 1), stride / 2)
    return solved
