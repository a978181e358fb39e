"""What a camera model declares."""

from abc import ABC, abstractmethod

import numpy as np

from ...arrays import Bools, Floats, length


class CameraModel(ABC):
    """Between `(..., 3)` points in the camera's frame and `(..., 2)` image points, which are pixels before K.

    `k` is `(..., 4)` coefficients, whose leading axes broadcast against the points'.
    """

    name: str
    coefficients: tuple[str, ...]
    """The names of those of the four that it uses."""
    osl: str
    """The body of `vector unproject(float xd, float yd, float limit, <coefficients>)`. `limit` is `max_radius`.
    It returns the zero vector outside the image circle."""
    perspective = True
    """With no distortion it is a pinhole. Its depth is planar, and any other model's is the range."""

    @abstractmethod
    def project(self, points: Floats, k: Floats) -> Floats: ...

    @abstractmethod
    def unproject(self, image: Floats, k: Floats) -> Floats:
        """The point at depth 1 that `project` puts at each image point. NaN where the lens sends no ray."""

    @abstractmethod
    def jacobian(self, points: Floats, k: Floats) -> Floats:
        """`(..., 2, 3)`: the derivatives of `project` by the point."""

    @abstractmethod
    def max_radius(self, k: Floats) -> Floats:
        """The distance from the axis, at depth 1, at which `project` turns back. Infinite if it never does.

        A model that is not `perspective` gives the angle from the axis, in radians, at which it ends.
        """

    def image_circle(self, k: Floats) -> Floats:
        """The radius of the image points that the lens lights. Outside it a frame is black, which is no fold."""
        return np.full(k.shape[:-1], np.inf)

    def depth(self, points: Floats) -> Floats:
        return points[..., 2] if self.perspective else length(points)

    def sees(self, points: Floats, k: Floats) -> Bools:
        """Whether `project` holds for each point. A model that sees past 90° from its axis has its own test."""
        return np.hypot(points[..., 0], points[..., 1]) < points[..., 2] * self.max_radius(k)


def at_unit_z(plane: Floats) -> Floats:
    return np.concatenate([plane, np.ones_like(plane[..., :1])], axis=-1)


def through_perspective(points: Floats, *rows: tuple[Floats, Floats]) -> Floats:
    """A `(..., 2, 3)` Jacobian by the point, from the two rows of that by X/Z and Y/Z."""
    x, y, z = np.moveaxis(points, -1, 0)
    # With each entry contiguous in memory, which is several times as fast.
    return np.moveaxis(np.array([(a, b, -(a * x + b * y) / z) for a, b in rows]) / z, (0, 1), (-2, -1))
