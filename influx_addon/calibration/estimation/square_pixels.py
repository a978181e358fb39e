"""The solver has one focal length, so footage whose pixels are not square is stretched until they are."""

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
        if self.x != self.y:
            grey = np.asarray(cv2.resize(grey, None, fx=self.x, fy=self.y, interpolation=cv2.INTER_CUBIC))
        return np.asarray(downscaled(grey, longest_px))

    def scale(self, size: tuple[float, float]) -> int:
        """The factor by which `applied` shrank images that now have this size."""
        return round(self.longer_px / max(size))

    def pixels(self, centred: Floats, size: tuple[float, float]) -> Floats:
        """In the footage, of pixels from the middle of images of `size`."""
        return np.asarray(self.scale(size) * (centred + np.array(size) / 2) / [self.x, self.y])

    def intrinsics(self, lenses: Floats, size: tuple[float, float]) -> Floats:
        """`(..., 8)` in the footage's pixels, from `(..., 8)` lenses that were fitted in images of `size`."""
        focal = self.scale(size) * np.exp(lenses[..., [FOCAL]]) / [self.x, self.y]
        # Distortion acts on rays, and stays.
        radial = radial_coefficients(lenses, float(np.hypot(*size)) / 2)
        return np.concatenate(
            [focal, self.pixels(lenses[..., CENTRE], size), radial, 0 * np.abs(radial)], axis=-1
        )
