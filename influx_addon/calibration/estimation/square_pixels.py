"""The solvers have one focal length, so footage whose pixels are not square is stretched until they are."""

from dataclasses import dataclass

import cv2
import numpy as np

from ...arrays import Floats
from ...dataset.footage import Footage, Grey, downscaled


@dataclass(frozen=True)
class SquarePixels:
    """Factors of 1 or more, so that no detail is lost."""

    x: float
    y: float
    longer_px: float
    """The stretched picture's longer side."""

    @classmethod
    def of(cls, footage: Footage) -> "SquarePixels":
        x, y = max(footage.pixel_aspect, 1), max(1 / footage.pixel_aspect, 1)
        return cls(x, y, max(x * footage.width, y * footage.height))

    def applied(self, grey: Grey, longest_px: int) -> Grey:
        """The picture with square pixels, shrunk by a whole factor to at most `longest_px`."""
        # Given factors and no size, OpenCV keeps them exactly, however the sides round.
        return downscaled(
            cv2.resize(grey, None, fx=self.x, fy=self.y, interpolation=cv2.INTER_CUBIC), longest_px
        )

    def undone(self, intrinsics: Floats) -> Floats:
        """`(..., 8)` from the stretched picture's pixels to the footage's. Distortion acts on rays, and stays."""
        return intrinsics / np.array([self.x, self.y, self.x, self.y, 1, 1, 1, 1])
