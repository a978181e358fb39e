"""The distortion sampler of InFlux++: draw how far two points of the frame move, then solve for k1 and k2.

The paper states its shifts in pixels at 1280×720. Ours: any other frame is scaled to that diagonal, so that
a draw distorts a picture by the same share of its size at every resolution.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from .cameras import Camera

_CORNER_PX = float(np.hypot(640, 360))
_TOP_PX = 360.0


@dataclass(frozen=True)
class PixelShifts:
    """One draw: the outward shifts of the corner and of the top edge's middle, in pixels at 1280×720."""

    corner_px: float
    top_px: float
    p1: float
    p2: float

    def coefficients(self, camera: Camera) -> Floats:
        """The `(..., 4)` coefficients that give these shifts in each camera."""
        terms = np.array([[1], [_TOP_PX / _CORNER_PX]]) ** [3, 5]
        cubic, quintic = np.linalg.solve(terms, [self.corner_px, self.top_px]) / _CORNER_PX
        radius = _CORNER_PX / _paper_focal_px(camera)
        return np.stack(
            np.broadcast_arrays(cubic / radius**2, quintic / radius**4, self.p1, self.p2), axis=-1
        )


def draw_shifts(rng: np.random.Generator, camera: Camera) -> PixelShifts:
    """One draw for a frame, or for a clip at its mean focal length."""
    focal_px = float(_paper_focal_px(camera).mean())
    # The line runs on past the paper's second point. It stops 3σ past the limit so that the draw still ends.
    mean_px = min(20 + (focal_px - 1500) * (80 - 20) / (30000 - 1500), 230)
    corner_px = _truncated_normal(rng, mean_px, 50, -50, 80)
    # The paper clips this to [-25, 40], which the factor's own limits never let it leave.
    top_px = corner_px * _truncated_normal(rng, 1 / 7, 0.15, -0.1, 0.5)
    return PixelShifts(corner_px, top_px, *rng.normal(0, 1e-4, 2).tolist())


def _paper_focal_px(camera: Camera) -> Floats:
    return camera.focal_px.sum(axis=-1) * _CORNER_PX / np.hypot(*camera.size)


def _truncated_normal(rng: np.random.Generator, mean: float, sigma: float, low: float, high: float) -> float:
    while True:
        value = rng.normal(mean, sigma)
        # Written so that a NaN mean comes out as NaN, and does not loop.
        if not (value < low or value > high):
            return value
