"""A texture that is fine only where it must be: square tiles from a quadtree over the unit UV square.

A tile is (level, column, row), and level n has 2ⁿ × 2ⁿ of them. Images have their bottom row first.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ....arrays import Floats, Ints

SIDE = 32
"""Texels along a tile."""
FINEST = 12
MAX_TILES = 255**2
_CODES = 2 ** (FINEST + 1)
BASE = np.array([[1, 0, 0], [1, 0, 1], [1, 1, 0], [1, 1, 1]])
"""The tiles that every surface gets, whatever the camera does."""


@dataclass(frozen=True)
class TileTriangles:
    """Triangles that each lie in one tile."""

    triangle: Ints
    tile: Ints
    weights: Floats
    """(pieces, 3, 3): each corner as a blend of the corners of its `triangle`."""

    def blend(self, corners: Floats) -> Floats:
        """Values at the pieces' corners, from (triangles, 3, n) values at those of the triangles."""
        return self.weights @ corners[self.triangle]


def tiles_for(uv: Floats, texel: Floats, reach: Floats) -> Ints:
    """Tiles beyond the base with texels of at most `texel` within `reach` of each point, all in UV units."""
    level = np.ceil(-np.log2(texel * SIDE)).astype(int)
    codes = []
    # Coarser tiles around the fine ones catch what lies between the points.
    for levels, spread in ((level, reach), (level - 2, 3 * reach)):
        wanted = levels > BASE[0, 0]
        levels = np.minimum(levels[wanted], FINEST + 1)[:, None]
        for offset in np.ndindex(3, 3):
            places = (uv[wanted] + spread[wanted, None] * (np.array(offset) - 1)).clip(0, 1 - 1e-9)
            codes.append(np.unique(_code(np.hstack([levels, (places * 2**levels).astype(int)]))))
    return np.stack(np.unravel_index(np.unique(np.concatenate(codes)), (_CODES,) * 3), axis=-1)


def uncovered(tiles: Ints) -> Ints:
    """Sorted tiles without repeats, and without those that four finer ones hide."""
    tiles = np.unique(tiles, axis=0)
    parents, children = np.unique(_code((tiles - [1, 0, 0]) >> [0, 1, 1]), return_counts=True)
    return tiles[~np.isin(_code(tiles), parents[children == 4])]


def _code(tiles: Ints) -> Ints:
    return tiles.astype(np.int64) @ [_CODES**2, _CODES, 1]


def clip_to_tiles(uv: Floats, tiles: Ints) -> TileTriangles:
    """The parts of (triangles, 3, 2) UV triangles that lie in each of the sorted `tiles`."""
    triangle, tile = _overlaps(uv, tiles)
    local = uv[triangle] * 2.0 ** tiles[tile, :1, None] - tiles[tile, None, 1:]
    corners = np.concatenate([local, np.broadcast_to(np.eye(3), (len(tile), 3, 3))], axis=-1)
    pair: Ints = np.arange(len(tile))
    for axis in (0, 1):
        corners, pair = _clip(corners, pair, corners[..., axis])
        corners, pair = _clip(corners, pair, 1 - corners[..., axis])
    return TileTriangles(triangle[pair], tile[pair], corners[..., 2:])


def _overlaps(uv: Floats, tiles: Ints) -> tuple[Ints, Ints]:
    """Pairs of a triangle and a tile that its bounds touch, found from the root down."""
    low, high, codes = uv.min(axis=1), uv.max(axis=1), _code(tiles)
    triangle, cell = np.arange(len(uv)), np.zeros((len(uv), 3), int)
    pairs = [np.zeros((2, 0), int)]
    for level in range(1, tiles[:, 0].max(initial=0) + 1):
        deeper = tiles[tiles[:, 0] >= level]
        ancestors = np.column_stack([np.full(len(deeper), level), deeper[:, 1:] >> (deeper[:, :1] - level)])
        triangle, cell = np.repeat(triangle, 4), (cell[:, None] * [1, 2, 2] + BASE).reshape(-1, 3)
        touch = (low[triangle] * 2**level < cell[:, 1:] + 1) & (high[triangle] * 2**level > cell[:, 1:])
        triangle, cell = triangle[touch.all(axis=1)], cell[touch.all(axis=1)]
        leads_on = np.isin(_code(cell), _code(ancestors))
        triangle, cell = triangle[leads_on], cell[leads_on]
        listed = np.isin(_code(cell), codes)
        pairs.append(np.stack([triangle[listed], np.searchsorted(codes, _code(cell[listed]))]))
    found = np.concatenate(pairs, axis=1)
    return found[0], found[1]


def _clip(corners: Floats, pair: Ints, height: Floats) -> tuple[Floats, Ints]:
    """The parts of triangles where `height`, given at their corners, is positive."""
    inside = height > 0
    count = inside.sum(axis=1)
    parts, pairs = [corners[count == 3]], [pair[count == 3]]
    for kept in (1, 2):
        rows = np.flatnonzero(count == kept)
        order = (np.argmax(inside[rows] == (kept == 1), axis=1) + np.arange(3)[:, None]) % 3
        (a, b, c), (ha, hb, hc) = corners[rows, order], height[rows, order, None]
        ab, ac = a + (b - a) * ha / (ha - hb), a + (c - a) * ha / (ha - hc)
        for part in [(a, ab, ac)] if kept == 1 else [(ab, b, c), (ab, c, ac)]:
            parts.append(np.stack(part, axis=1))
            pairs.append(pair[rows])
    return np.concatenate(parts), np.concatenate(pairs)


def grid(count: int) -> tuple[int, int]:
    """Columns and rows of an atlas of `count` tiles."""
    columns = int(np.ceil(np.sqrt(count)))
    return columns, -(-count // columns)


def slots(count: int) -> Ints:
    """The column and the row of each tile in the atlas."""
    return np.stack(np.divmod(np.arange(count), grid(count)[0])[::-1], axis=-1)


def to_atlas(texels: Any) -> Any:
    """One image from (tiles, SIDE, SIDE, channels)."""
    columns, rows = grid(len(texels))
    padded = np.pad(texels, [(0, columns * rows - len(texels)), (0, 0), (0, 0), (0, 0)])
    return (
        padded.reshape(rows, columns, SIDE, SIDE, -1).swapaxes(1, 2).reshape(rows * SIDE, columns * SIDE, -1)
    )


def from_atlas(image: Any, count: int) -> Any:
    columns, rows = grid(count)
    tiled = image.reshape(rows, SIDE, columns, SIDE, -1).swapaxes(1, 2)
    return tiled.reshape(columns * rows, SIDE, SIDE, -1)[:count]


def page_table(tiles: Ints) -> Any:
    """An image over the UV square of the atlas column, the atlas row and the level of the finest tile."""
    table, entries = np.zeros((1, 1, 3), np.uint8), np.column_stack([slots(len(tiles)), tiles[:, 0]])
    for level in range(1, tiles[:, 0].max() + 1):
        table, here = table.repeat(2, axis=0).repeat(2, axis=1), tiles[:, 0] == level
        table[tiles[here, 2], tiles[here, 1]] = entries[here]
    return table


def dilate_texels(texels: Any) -> None:
    """Give texels that no triangle covered, which are NaN, a value from close by in their own tile."""
    ragged = np.flatnonzero(np.isnan(texels[..., 0]).any(axis=(1, 2)))
    some = texels[ragged]
    for step in (1, 1, 2, 4, 8, 16):
        for view in (some, some[:, ::-1], some.swapaxes(1, 2), some.swapaxes(1, 2)[:, ::-1]):
            gaps = np.isnan(view[:, step:, :, 0])
            view[:, step:][gaps] = view[:, :-step][gaps]
    texels[ragged] = some


def quantise(texels: Any) -> tuple[Any, Floats, Floats]:
    """Bytes b, with a span and a start for each channel: a value is s·|s|, where s = start + span·b/255.

    The square keeps dark colours and faint bumps fine.
    """
    roots = texels.astype(np.float32)
    roots = np.copysign(np.sqrt(np.abs(roots)), roots)
    start = roots.min(axis=(0, 1, 2))
    span = np.maximum(roots.max(axis=(0, 1, 2)) - start, 1e-9)
    return ((roots - start) * (255 / span) + 0.5).astype(np.uint8), span, start
