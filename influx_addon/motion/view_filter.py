"""The view filter: which views are fit to train on, and which of those are best."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats, dot
from .geometry.rays import ViewHits, view_extent

FINE_RAYS = 144
COARSE_RAYS = 40
MAX_PRESSED = 0.25
FAULTS = ("mostly sky", "a blank wall", "pressed against the lens")
_PLANE_SEEDS = 20
_PLANE_COSINE = 0.95
_PLANE_DEPTH = 0.015


@dataclass(frozen=True)
class ViewFilter:
    """Limits on the shares of a view that are sky, one plane, or nearer than `pressed_m`."""

    max_sky: float
    max_flat: float
    pressed_m: float

    def with_margin(self, margin: float) -> "ViewFilter":
        """Stricter limits, which leave room for what falls between the rays. A limit of 1 stays off."""
        return replace(
            self,
            max_sky=self.max_sky - margin * min(self.max_sky, 1 - self.max_sky),
            max_flat=self.max_flat * (1 - margin) if self.max_flat < 1 else 1,
            pressed_m=self.pressed_m * (1 + margin / 2),
        )

    def excess(self, sight: ViewHits) -> Floats:
        """(views, 3): how far each view is over the limit for each of `FAULTS`, and 0 within it."""
        return self._excess(self._shares(sight))

    def appeal(self, sight: ViewHits, rays: Floats, sharp_dioptres: Floats) -> Floats:
        """A score per view, up to about 1: varied surfaces, not too close, and enough of them in focus."""
        shares = self._shares(sight)
        sky, flat, pressed = shares.T
        dioptres = 1 / np.maximum(sight.depth, 1e-6)
        seeds = _seeds(dioptres.shape[1])
        together = np.abs(dioptres[:, seeds, None] - dioptres[:, None]) < sharp_dioptres[:, None, None]
        sharp = (together & sight.hits.found[:, None]).mean(axis=2).max(axis=1)
        # A surface fills the frame when less than about 0.6 m of it fits across.
        cramped = (sight.depth * view_extent(rays)[:, :1] < 0.6).mean(axis=1)
        variety = 1 - np.maximum(flat, 0.3) - np.maximum(sky - 0.15, 0)
        faults = self._excess(shares).sum(axis=1)
        return variety + 2.5 * np.minimum(sharp, 0.3) - 0.5 * cramped - pressed - 8 * faults - (faults > 0)

    def _shares(self, sight: ViewHits) -> Floats:
        hits = sight.hits
        distance = np.where(hits.found, hits.distance, 0)
        points = sight.directions * distance[..., None]
        seeds = _seeds(distance.shape[1])
        normals = hits.normal[:, seeds]
        parallel = np.abs(normals @ np.swapaxes(hits.normal, 1, 2)) > _PLANE_COSINE
        offset = normals @ np.swapaxes(points, 1, 2) - dot(normals, points[:, seeds])[..., None]
        flat = (parallel & (np.abs(offset) < _PLANE_DEPTH * distance[:, None])).mean(axis=2).max(axis=1)
        return np.column_stack(
            [1 - hits.found.mean(axis=1), flat, (hits.distance < self.pressed_m).mean(axis=1)]
        )

    def _excess(self, shares: Floats) -> Floats:
        return np.maximum(shares - [self.max_sky, self.max_flat, MAX_PRESSED], 0)


def _seeds(rays: int) -> np.ndarray:
    """A few rays spread over the grid, which stand for all of them in comparisons of every pair."""
    return (np.arange(_PLANE_SEEDS) * 0.618034 % 1 * rays).astype(int)
