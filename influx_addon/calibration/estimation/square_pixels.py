"""The solvers have one focal length, so footage whose pixels are not square is stretched until they are."""

from dataclasses import dataclass

import cv2
import numpy as np

from ...arrays import Floats
from ...dataset.footage import Footage, Grey, downscaled
from .sfm.reconstruction import CENTRE, FOCAL, radial_coefficients


@dataclass(frozen=True)
class SquarePixels:
    """Factors of 1 or more, so that no detail is lost."""

    x: float
    y: float
    longer_px: float
    """The stretched image's longer side."""

    @classmethod
    def of(cls, footage: Footage) -> "SquarePixels":
        x, y = max(footage.pixel_aspect, 1), max(1 / footage.pixel_aspect, 1)
        return cls(x, y, max(x * footage.width, y * footage.height))

    def applied(self, grey: Grey, longest_px: int) -> Grey:
        """The image with square pixels, shrunk by a whole factor to at most `longest_px`."""
        # Given factors and no size, OpenCV keeps them exactly, however the sides round.
        return downscaled(
            cv2.resize(grey, None, fx=self.x, fy=self.y, interpolation=cv2.INTER_CUBIC), longest_px
        )

    def scale(self, size: tuple[float, float]) -> int:
        """The factor by which `applied` shrank images that now have this size."""
        return round(self.longer_px / max(size))

    def intrinsics(self, lenses: Floats, size: tuple[float, float]) -> Floats:
        """`(..., 8)` in the footage's pixels, from `(..., 5)` lenses that were fitted in images of `size`."""
        focal = np.exp(lenses[..., [FOCAL, FOCAL]])
        radial = radial_coefficients(lenses, float(np.hypot(*size)) / 2)
        K = self.scale(size) * np.concatenate([focal, lenses[..., CENTRE] + np.array(size) / 2], axis=-1)
        # Distortion acts on rays, and stays.
        return np.concatenate([K / ([self.x, self.y] * 2), radial, 0 * np.abs(radial)], axis=-1)
