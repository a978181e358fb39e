"""OpenCV's fisheye (Kannala-Brandt): a ray θ from the axis lands θ·(1 + k1·θ² + k2·θ⁴ + k3·θ⁶ + k4·θ⁸) out.

θ is atan2(√(X² + Y²), Z), so the formula holds past 90°, where `cv2.fisheye` does not.
"""

import numpy as np

from ...arrays import Bools, Floats
from .base import CameraModel

MAX_ANGLE_RAD = np.radians(110)
"""The rim of the image circle, unless the polynomial turns back sooner. A 200° lens lies well inside it."""

_MIN_RIM_RAD = np.radians(80)
_ANGLES_RAD = np.linspace(0, MAX_ANGLE_RAD, 111)
_TOLERANCE = 1e-13
_MAX_STEPS = 60
_OSL = """
  float target = hypot(xd, yd), t2 = limit * limit;
  if (target >= limit * (1 + t2 * (k1 + t2 * (k2 + t2 * (k3 + t2 * k4))))) return vector(0);
  float low = 0, high = limit, t = min(target, 0.9 * limit);
  for (int i = 0; i < 40; i++) {
    t2 = t * t;
    float miss = t * (1 + t2 * (k1 + t2 * (k2 + t2 * (k3 + t2 * k4)))) - target;
    if (abs(miss) <= 5e-7 * target) break;
    if (miss > 0) high = t; else low = t;
    t -= miss / (1 + t2 * (3 * k1 + t2 * (5 * k2 + t2 * (7 * k3 + t2 * 9 * k4))));
    if (!(t >= low && t <= high)) t = (low + high) / 2;
  }
  return vector(xd * sin(t) / target, yd * sin(t) / target, cos(t));
"""


class OpenCVFisheye(CameraModel):
    name, coefficients, osl, perspective = "OPENCV_FISHEYE", ("k1", "k2", "k3", "k4"), _OSL, False

    def project(self, points: Floats, k: Floats) -> Floats:
        off_axis, angle = _polar(points)
        return points[..., :2] * (image_radius(angle, k) / off_axis)[..., None]

    def unproject(self, image: Floats, k: Floats) -> Floats:
        radius = np.maximum(np.hypot(image[..., 0], image[..., 1]), 1e-30)
        angle = _angle_at(radius, k, self.max_radius(k))[..., None]
        return np.concatenate([image * (np.sin(angle) / radius[..., None]), np.cos(angle)], axis=-1)

    def jacobian(self, points: Floats, k: Floats) -> Floats:
        (x, y, z), (off_axis, angle) = np.moveaxis(points, -1, 0), _polar(points)
        cos, sin = x / off_axis, y / off_axis
        around, rate = image_radius(angle, k) / off_axis, _slope(angle, k) / (off_axis**2 + z * z)
        extra, back = rate * z - around, -rate * off_axis
        rows = [
            (around + extra * cos * cos, extra * cos * sin, back * cos),
            (extra * cos * sin, around + extra * sin * sin, back * sin),
        ]
        return np.moveaxis(np.array(rows), (0, 1), (-2, -1))

    def max_radius(self, k: Floats) -> Floats:
        turned = _slope(_ANGLES_RAD, k[..., None, :]) <= 0
        if not turned.any():
            return np.full(k.shape[:-1], MAX_ANGLE_RAD)
        angle, step = _ANGLES_RAD[turned.argmax(axis=-1) - 1], _ANGLES_RAD[1]
        for _ in range(30):
            step = step / 2
            angle = angle + step * (_slope(angle + step, k) > 0)
        return np.where(turned.any(axis=-1), angle, MAX_ANGLE_RAD)

    def sees(self, points: Floats, k: Floats) -> Bools:
        return _polar(points)[1] < self.max_radius(k)

    def image_circle(self, k: Floats) -> Floats:
        # A polynomial that turns back this early describes no fisheye, so it counts as a fold.
        rim = self.max_radius(k)
        return np.where(rim < _MIN_RIM_RAD, np.inf, image_radius(rim, k))


OPENCV_FISHEYE = OpenCVFisheye()


def image_radius(angle_rad: Floats, k: Floats) -> Floats:
    """OpenCV's θd, in focal lengths."""
    (k1, k2, k3, k4), t = np.moveaxis(k, -1, 0), angle_rad * angle_rad
    return angle_rad * (1 + t * (k1 + t * (k2 + t * (k3 + t * k4))))


def _slope(angle_rad: Floats, k: Floats) -> Floats:
    (k1, k2, k3, k4), t = np.moveaxis(k, -1, 0), angle_rad * angle_rad
    return 1 + t * (3 * k1 + t * (5 * k2 + t * (7 * k3 + t * 9 * k4)))


def _polar(points: Floats) -> tuple[Floats, Floats]:
    """Each point's distance from the axis, which is never quite 0, and its angle from it."""
    off_axis = np.maximum(np.hypot(points[..., 0], points[..., 1]), 1e-30)
    return off_axis, np.arctan2(off_axis, points[..., 2])


def _angle_at(radius: Floats, k: Floats, limit: Floats) -> Floats:
    """The inverse of `image_radius` below `limit`, by Newton's method within a bracket. NaN past it."""
    target = np.where(radius < image_radius(limit, k), radius, np.nan).astype(float)
    angle, low, high = np.minimum(target, 0.9 * limit), np.zeros(()), limit
    for _ in range(_MAX_STEPS):
        miss = image_radius(angle, k) - target
        if not (np.abs(miss) > _TOLERANCE).any():
            break
        low, high = np.where(miss > 0, low, angle), np.where(miss > 0, angle, high)
        onward = angle - miss / _slope(angle, k)
        angle = np.where((onward < low) | (onward > high), (low + high) / 2, onward)
    return angle
