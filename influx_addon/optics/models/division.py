"""Fitzgibbon's division model: the image point d shows the ray (d / (1 + k·|d|²), 1)."""

import numpy as np

from ...arrays import Floats, dot
from .base import CameraModel, at_unit_z, through_perspective


class Division(CameraModel):
    name, coefficients = "DIVISION", ("k",)
    osl = "return vector(xd, yd, 1 + k * (xd * xd + yd * yd));"

    def project(self, points: Floats, k: Floats) -> Floats:
        plane = points[..., :2] / points[..., 2:]
        b = 4 * k[..., 0] * dot(plane, plane)
        # The usual form, 2·(1 − √(1 − b)) / b, loses its digits near the centre.
        return plane * (2 / np.where(b > 1, b, 1 + np.sqrt(np.maximum(1 - b, 0))))[..., None]

    def unproject(self, image: Floats, k: Floats) -> Floats:
        term = k[..., 0] * dot(image, image)
        return at_unit_z(image / np.where(np.abs(term) < 1, 1 + term, np.nan)[..., None])

    def jacobian(self, points: Floats, k: Floats) -> Floats:
        x, y = np.moveaxis(self.project(points, k), -1, 0)
        term = k[..., 0] * (x * x + y * y)
        gain, slope = 1 + term, 2 * k[..., 0] * (1 + term) / (1 - term)
        xy = slope * x * y
        return through_perspective(points, (gain + slope * x * x, xy), (xy, gain + slope * y * y))

    def max_radius(self, k: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return 0.5 / np.sqrt(np.where(k[..., 0] > 0, k[..., 0], 0))


DIVISION = Division()
