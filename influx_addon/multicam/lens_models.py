"""The three lens models of a `distortion.yaml`, forward and inverse.

A model scales the offset from the pixel `(width // 2, height // 2)`: the rectified offset d comes from the raw
offset s·d. NVIDIA's formulas count pixels by index. Points here have pixel centres at +0.5, as everywhere in
this package, so the lens's centre is `(width // 2 + 0.5, height // 2 + 0.5)`. In a frame with even sides that
is half a pixel right of and below a centred K's principal point.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Size
from ..optics.cameras import Camera, intrinsic_matrix
from ..optics.models import OPENCV
from ..optics.models.division import DIVISION

MODELS = ("simple_divisional", "simple_radial", "radial")
# The solver's tolerance suits coordinates near 1.
_UNIT_PX = 1024.0


@dataclass(frozen=True)
class Distortion:
    """`k1` is per px² and `k2` per px⁴, at the video's full size. Only `radial` has a `k2`."""

    model: str
    k1: float
    k2: float = 0.0

    @classmethod
    def of_normalised(cls, model: str, k1: float, k2: float, focal_px: float) -> "Distortion":
        """From coefficients whose radius is in focal lengths, as OpenCV's are."""
        return cls(model, float(k1 / focal_px**2), float(k2 / focal_px**4) if model == "radial" else 0.0)

    def camera(self, size: Size) -> Camera:
        """The raw image's, with a K that serves only to centre and scale the model."""
        K = intrinsic_matrix(_UNIT_PX, _UNIT_PX, *_centre(size))
        model = DIVISION if self.model == "simple_divisional" else OPENCV
        return Camera(K, np.array([self.k1 * _UNIT_PX**2, self.k2 * _UNIT_PX**4, 0, 0]), size, model)

    def to_raw(self, rectified: Floats, size: Size) -> Floats:
        """Where the raw image shows each rectified point `(..., 2)`. Past `reach_px` this folds back."""
        lens = self.camera(size)
        return lens.project(lens.pinhole().unproject(rectified))

    def to_rectified(self, raw: Floats, size: Size) -> Floats:
        """The inverse of `to_raw`. NaN where the lens sends no ray."""
        lens = self.camera(size)
        return lens.pinhole().project(lens.unproject(raw))

    def reach_px(self) -> float:
        """The rectified radius at which the model turns back. Infinite if it never does."""
        lens = self.camera((1, 1))
        return float(lens.model.max_radius(lens.distortion)) * _UNIT_PX

    def folds(self, size: Size) -> bool:
        """Whether the model turns back inside the rectified frame, which then shows some things twice."""
        return bool(np.hypot(*_centre(size)) >= self.reach_px())


def _centre(size: Size) -> Floats:
    return np.array(size) // 2 + 0.5
