"""The three lens models of a `distortion.yaml`, forward and inverse.

A model scales the offset from the pixel `(width // 2, height // 2)`: the rectified offset d comes from the raw
offset s·d. NVIDIA's formulas count pixels by index. Points here have pixel centres at +0.5, as everywhere in
this package, so the lens's centre is `(width // 2 + 0.5, height // 2 + 0.5)`. In a frame with even sides that
is half a pixel right of and below a centred K's principal point.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, dot
from ..optics.distortion import distort, frame_outline, monotonic_radius, undistort

MODELS = ("simple_divisional", "simple_radial", "radial")
# The solver's tolerance suits coordinates near 1.
_UNIT_PX = 1024.0

Size = tuple[int, int]
"""Width and height in pixels."""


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

    def to_raw(self, rectified: Floats, size: Size) -> Floats:
        """Where the raw image shows each rectified point `(..., 2)`. Past `reach_px` this folds back."""
        offsets = np.asarray(rectified, float) - _centre(size)
        if self.model != "simple_divisional":
            return distort(offsets / _UNIT_PX, self._coefficients()) * _UNIT_PX + _centre(size)
        radial_term = self.k1 * dot(offsets, offsets)
        # The published form, (1 − √(1 − 4b)) / 2b, loses its digits near the centre.
        scale = 2 / np.where(
            4 * radial_term > 1, 4 * radial_term, 1 + np.sqrt(np.maximum(1 - 4 * radial_term, 0))
        )
        return offsets * scale[..., None] + _centre(size)

    def to_rectified(self, raw: Floats, size: Size) -> Floats:
        """The inverse of `to_raw`. NaN where the lens sends no ray."""
        offsets = np.asarray(raw, float) - _centre(size)
        if self.model != "simple_divisional":
            return undistort(offsets / _UNIT_PX, self._coefficients()) * _UNIT_PX + _centre(size)
        radial_term = self.k1 * dot(offsets, offsets)
        return offsets / np.where(np.abs(radial_term) < 1, 1 + radial_term, np.nan)[..., None] + _centre(size)

    def reach_px(self) -> float:
        """The rectified radius at which the model turns back. Infinite if it never does."""
        if self.model != "simple_divisional":
            return float(monotonic_radius(self._coefficients())) * _UNIT_PX
        return 0.5 / self.k1**0.5 if self.k1 > 0 else np.inf

    def folds(self, size: Size) -> bool:
        """Whether the model turns back inside the rectified frame, which then shows some things twice."""
        return bool(np.hypot(*_centre(size)) >= self.reach_px())

    def fills(self, size: Size) -> bool:
        """Whether every pixel of the raw frame has a ray, as it must if the frame is to be rendered."""
        return bool(np.isfinite(self.to_rectified(frame_outline(*size, 1), size)).all())

    def _coefficients(self) -> Floats:
        return np.array([self.k1 * _UNIT_PX**2, self.k2 * _UNIT_PX**4, 0, 0])


def _centre(size: Size) -> Floats:
    return np.array(size) // 2 + 0.5
