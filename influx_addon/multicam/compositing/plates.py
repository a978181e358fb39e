"""What Cycles traces once: each camera's empty room, and the light that a walker meets in it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy import ndimage

from ...arrays import Floats, unit
from ...io.atomic import atomic_write
from .canvas import Pixels

LUMINANCE = np.array([0.2126, 0.7152, 0.0722], np.float32)
PROBE_HEIGHTS_M = np.array([0.2, 0.9, 1.6])
_PHI = (1 + 5**0.5) / 2
PROBE_NORMALS = unit(
    np.array([np.roll((0, a, b), n) for a in (-1, 1) for b in (-_PHI, _PHI) for n in range(3)])
)
"""The corners of an icosahedron, which are enough for spherical harmonics of the second order."""

_TONE_STEPS = 64
_TONE_STOPS = (-11.0, 6.0)


@dataclass(frozen=True)
class Arrays:
    def save(self, path: Path) -> None:
        with atomic_write(path) as partial, partial.open("wb") as file:
            np.savez(file, **vars(self))

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as arrays:
            return cls(**arrays)


@dataclass(frozen=True)
class Plate(Arrays):
    """One canvas with nobody on it. All but the first two are at the canvas's stride."""

    shown: Pixels
    nearness: Floats
    """One over the planar depth in metres, `SAMPLES` to a pixel's side, and 0 for the sky."""
    exposed: Floats
    """Linear light, times the exposure."""
    normals: Floats
    shares: Pixels
    """The part of each pixel's light, in 255ths, that comes straight from each lamp, and last from the glow."""


@dataclass(frozen=True)
class Light(Arrays):
    """The glow is what shines and is no lamp: the sky and emissive surfaces."""

    lamps: Floats
    """(lamps, 5): X, Y, Z, 1 and a radius. For a sun, the direction to it, 0 and its radius in radians."""
    corner_m: Floats
    cell_m: Floats
    harmonics: Floats
    """(x, y, heights, 9, 3): the exposed light that a white surface sends out, by its normal."""
    glow: Floats
    """(x, y, 3): the glow's mean direction. Its length is 1 for a point, and 0 for an even glow all round."""
    tone: Floats
    """What the view transform shows, from 0 to 255, for each colour of `tone_lattice`."""

    def at(self, table: Floats, place_m: Floats) -> Floats:
        """A map's value between its cells."""
        index = np.clip((place_m[:2] - self.corner_m) / self.cell_m, 0, np.array(table.shape[:2]) - 1.001)
        (x, y), (across, along) = index.astype(int), index % 1
        rows = (1 - across) * table[x, y : y + 2] + across * table[x + 1, y : y + 2]
        return (1 - along) * rows[0] + along * rows[1]

    def shown(self, exposed: Floats) -> Floats:
        """Colours `(..., 3)` through the scene's view transform."""
        low, high = _TONE_STOPS
        index = (np.log2(np.maximum(exposed, 0) + 2**low) - low) * ((_TONE_STEPS - 1) / (high - low))
        where = np.moveaxis(index, -1, 0)
        tables: Any = np.moveaxis(self.tone, -1, 0)
        return np.stack(
            [ndimage.map_coordinates(table, where, order=1, mode="nearest") for table in tables], -1
        )


def tone_lattice() -> Floats:
    """(steps, steps, steps, 3) exposed colours, from black to far past white."""
    levels = 2 ** np.linspace(*_TONE_STOPS, _TONE_STEPS) - 2 ** _TONE_STOPS[0]
    return np.stack(np.meshgrid(levels, levels, levels, indexing="ij"), axis=-1)


def spherical_harmonics(normals: Floats) -> Floats:
    """(..., 9): a constant, the normal itself, and five terms of the second order."""
    x, y, z = np.moveaxis(normals, -1, 0)
    return np.stack([np.ones_like(x), x, y, z, x * y, y * z, z * x, x * x - y * y, 3 * z * z - 1], axis=-1)
