"""A scene's backdrop (a ground plane, a cyclorama, a sky dome), and the scene as it would be without it."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Floats, Ints, length
from .enclosure import ring
from .loose_parts import LooseParts, grown
from .rays import UP, Hits, Surfaces

_MAX_BACKDROP_PARTS = 16
_LARGER = 1.7
_DOME_LARGER = 4.0
_MIN_DOME_M = 10.0
_LANDMARK_ROUNDS = 20


@dataclass(frozen=True)
class Cropped:
    """The surfaces within a box. To a ray that meets another first, that one is sky."""

    surfaces: Surfaces
    box: Floats

    def cast(self, origins: Floats, directions: Floats, frames: Ints | int) -> Hits:
        hits = self.surfaces.cast(origins, directions, frames)
        kept = hits.found & self._holds(
            origins + directions * np.nan_to_num(hits.distance, posinf=0)[..., None]
        )
        return Hits(np.where(kept, hits.distance, np.inf), hits.normal * kept[..., None])

    def clear(self, points: Floats, frames: Ints | int, radius: float) -> Bools:
        return self.surfaces.clear(points, frames, radius)

    def landmarks(self, rng: np.random.Generator, count: int) -> Floats:
        found = np.zeros((0, 3))
        for _ in range(_LANDMARK_ROUNDS):
            drawn = self.surfaces.landmarks(rng, count)
            if len(found := np.concatenate([found, drawn[self._holds(drawn)]])) >= count:
                return found[:count]
        # A fine dome may have nearly all the triangles.
        parts = self.loose_parts()
        picks = rng.integers(len(parts.low), size=count - len(found))
        return np.concatenate([found, rng.uniform(parts.low[picks], parts.high[picks]).clip(*self.box)])

    def loose_parts(self) -> LooseParts:
        parts = self.surfaces.loose_parts()
        return parts.where(parts.share_within(self.box) > 0.5)

    def _holds(self, points: Floats) -> Bools:
        return ((points >= self.box[0]) & (points <= self.box[1])).all(axis=-1)


@dataclass(frozen=True)
class Foreground:
    box: Floats
    """The low and high corner of all that is not backdrop."""
    has_backdrop: bool
    under_sky: Surfaces
    """The scene with its dome, if it has one, taken for sky."""


def find_foreground(surfaces: Surfaces) -> Foreground:
    """A backdrop is much larger than all the rest together, and is either a sheet or wrapped around it."""
    parts = surfaces.loose_parts()
    parts = parts.where(np.argsort(-parts.diagonal, kind="stable"))
    for count in range(min(_MAX_BACKDROP_PARTS, len(parts.low) - 1), 0, -1):
        backdrop, box = parts.where(np.arange(count)), _box_of(parts.where(np.arange(count, len(parts.low))))
        size, centre = float(length(box[1] - box[0])), box.mean(axis=0)
        if backdrop.diagonal[-1] < _LARGER * size:
            continue
        sheet = (backdrop.sides.min(axis=1) < 0.06 * backdrop.diagonal) | (backdrop.triangles <= 4)
        central = (np.abs((backdrop.low + backdrop.high) / 2 - centre) < 0.4 * backdrop.sides)[:, :2].all(
            axis=1
        )
        around = central & (backdrop.high[:, 2] > centre[2])
        lookout = np.append(centre[:2], box[1, 2] + 1e-3 * size)
        sky = surfaces.cast(lookout, np.concatenate([ring(9, 0.3), ring(5, 1), [UP]]), 0)
        if not (sheet | around).all():
            continue
        if sky.found.mean() < 0.85:
            return Foreground(box, True, surfaces)
        # Anything smaller is a room, or the outer shell of a model.
        radius = float(np.percentile(sky.distance[sky.found], 20))
        if 2 * radius > max(_DOME_LARGER * size / 3**0.5, _MIN_DOME_M):
            reach = 0.5 * (radius - size / 2)
            return Foreground(box, True, Cropped(surfaces, grown(box, reach)))
    return Foreground(_box_of(parts), False, surfaces)


def _box_of(parts: LooseParts) -> Floats:
    """Around the parts, but for stray ones: far from the rest, and a small share of all."""
    centres, weights = (parts.low + parts.high) / 2, parts.diagonal**2 + 1e-30
    reach = length(centres - centres[np.argmax(weights)]) + parts.diagonal / 2
    order = np.argsort(reach)
    most = reach[order][np.searchsorted(np.cumsum(weights[order]), 0.9 * weights.sum())]
    parts = parts.where(reach <= 4 * most)
    return np.array([parts.low.min(axis=0), parts.high.max(axis=0)])
