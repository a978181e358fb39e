"""Fitzgibbon's division model: the image point d shows the ray (d / (1 + k·|d|²), 1)."""

import numpy as np

from ...arrays import Floats, dot
from .base import CameraModel, at_unit_z, perspective_jacobian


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
        image = self.project(points, k)
        outer = k[..., :1, None] * image[..., None] * image[..., None, :]
        term = outer[..., :1, :1] + outer[..., 1:, 1:]
        return (1 + term) * (np.eye(2) + 2 * outer / (1 - term)) @ perspective_jacobian(points)

    def max_radius(self, k: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return 0.5 / np.sqrt(np.where(k[..., 0] > 0, k[..., 0], 0))


DIVISION = Division()
