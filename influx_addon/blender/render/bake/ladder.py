"""A material sampled at every scale, before it is baked: how rough its bumps are, and how fine its grain.

Each rung is a tile of scattered points, which have the footprint and the spacing of one level's texels.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ....arrays import Floats, dot, unit
from ...versions import BAKED_SPAN, HAS_BUMP_FILTER_WIDTH
from . import tiles

PIXEL_TEXELS = 2.0 if HAS_BUMP_FILTER_WIDTH else BAKED_SPAN
"""The footprint that a tile's bumps are baked with, in its own texels."""
BASE_LEVEL = 4 if HAS_BUMP_FILTER_WIDTH else 1
"""The base's texels are far larger than any pixel, so it is baked with this level's footprint."""
COARSEST = -2
_COARSE_GRAIN = 0.2
_DARKEST = 0.05
_AROUND_CENTRE = np.array([[-0.45, -0.3], [0.45, -0.3], [0, 0.6]])


@dataclass(frozen=True)
class Ladder:
    """Arrays are (layers, rungs). Footprints halve from one rung to the next."""

    footprint: float
    """That of the first rung, in the scene's units."""
    mean_square: Floats
    grain: Floats
    """The RMS variation within a texel: of a tilt, or of another value as a share of that value."""

    def samples(self, layer: int, level: int, most: int) -> int:
        """Samples cost in proportion and cut the squared error inversely, so the best count follows the grain."""
        grain = self.grain[layer, min(level - COARSEST, self.grain.shape[1] - 1)]
        return int(min(most, 2 ** np.ceil(np.log2(max(most * grain / _COARSE_GRAIN, 1)))))


def rung_of(level: int) -> int:
    return (BASE_LEVEL if level == tiles.BASE[0, 0] else level) - COARSEST


def rung_count(pixel_uv: float) -> int:
    """Enough rungs to reach a footprint of `pixel_uv`, and every tile that such a pixel calls for."""
    finest = np.ceil(-np.log2(tiles.SIDE * pixel_uv)) + 2
    return int(np.clip(finest, BASE_LEVEL + 1, tiles.FINEST + 2)) - COARSEST + 1


def scattered_texels(uv: Floats, rungs: int) -> tuple[tiles.TileTriangles, Floats]:
    """A triangle for each texel of each rung, and its corners' places in the tile.

    They lie in pairs half a texel apart, at the same points of the (triangles, 3, 2) `uv` on every rung.
    """
    rng, pairs = np.random.default_rng(0), tiles.SIDE**2 // 2
    edges = uv[:, 1:] - uv[:, :1]
    area = np.cumsum(np.abs(np.linalg.det(edges)))
    triangle = np.searchsorted(area, (np.arange(pairs) + 0.5) / pairs * area[-1]).repeat(2)
    apart = (unit(rng.normal(size=(pairs, 1, 2))) * [[-0.25], [0.25]]).reshape(-1, 1, 2)
    steps = (apart + _AROUND_CENTRE) @ np.linalg.pinv(edges[triangle]) @ [[-1, 1, 0], [-1, 0, 1]]
    texel_uv = 0.5 ** (COARSEST + np.arange(rungs)) / tiles.SIDE
    weights = rng.dirichlet(np.ones(3), (pairs, 1)).repeat(2, axis=0) + texel_uv[:, None, None, None] * steps
    rows, columns = np.divmod(np.arange(2 * pairs), tiles.SIDE)
    places = (np.column_stack([columns, rows])[:, None] + 0.5 + _AROUND_CENTRE) / tiles.SIDE
    tile = np.arange(rungs).repeat(2 * pairs)
    pieces = tiles.TileTriangles(np.tile(triangle, rungs), tile, np.concatenate(weights))
    return pieces, np.tile(places, (rungs, 1, 1))


def measure(texels: Any, normal_layers: list[int]) -> Floats:
    """A `Ladder`'s two arrays, from the (layers, rungs, SIDE, SIDE, 4) values at `scattered_texels`."""
    values = np.nan_to_num(texels[..., :3].astype(float)).reshape(*texels.shape[:2], -1, 3)
    variance = ((values[:, :, ::2] - values[:, :, 1::2]) ** 2).mean(axis=2) / 2
    grain = (variance / ((values**2).mean(axis=2) + _DARKEST**2)).max(axis=-1)
    grain[normal_layers] = variance[normal_layers].sum(axis=-1) / 2
    return np.array([dot(values, values).mean(axis=-1), np.sqrt(grain)])
