"""Boards, tiles and bricks, laid one by one over a rectangle from the origin, with their faces near z = 0."""

import numpy as np
from numpy.random import Generator

from ....arrays import Floats
from ..mesh import Mesh
from ..paint import Finish, Paint, palette, rgb
from ..sampling import pick
from ..shapes import box
from .decor import Decor

_THICKNESS_M = 0.012


def courses(
    rng: Generator, area_m: Floats, unit_m: tuple[float, float], stagger: float | None
) -> tuple[Floats, Floats]:
    """Low and high (x, y) corners of units in rows, cut at the edges. A `stagger` of None is random."""
    columns, rows = np.ceil(area_m / unit_m).astype(int)
    shifts = rng.random(rows) if stagger is None else np.arange(rows) * stagger % 1
    i, j = np.mgrid[: columns + 1, :rows].reshape(2, -1)
    low = np.column_stack([i - shifts[j], j]) * unit_m
    return low.clip(0, area_m), (low + unit_m).clip(0, area_m)


def laid(rng: Generator, paint: Paint, low: Floats, high: Floats, joint_m: float, spread: float) -> Mesh:
    """One slab for each pair of corners, each its own shade. `paint` has a palette or a colour for each."""
    kept = (high - low).min(axis=1) > joint_m + 0.004
    count = int(kept.sum())
    colours = paint.colour[kept] if len(paint.colour) == len(low) > 3 else paint.varied(rng, count, 0).colour
    tinted = Paint(paint.finish, colours * rng.lognormal(0, spread, (count, 1)))
    sizes, middles = (high - low)[kept] - joint_m, (low + high)[kept] / 2
    return box(
        tinted,
        np.insert(sizes, 2, _THICKNESS_M, 1),
        np.insert(middles, 2, -_THICKNESS_M, 1),
        0.001 + joint_m / 5,
    )


def flooring(decor: Decor, area_m: Floats, tiled: bool) -> Mesh:
    rng = decor.rng
    if tiled:
        side_m = rng.uniform(0.3, 0.5)
        low, high = courses(rng, area_m, (side_m, side_m), 0)
        finish, codes = pick(
            rng,
            (
                (Finish.MARBLE, "e0ddd5 62666b"),
                (Finish.GLAZE, "d6d1c2 7f9699"),
                (Finish.MASONRY, "b06f4a a5623f"),
                (Finish.MARBLE, "cfc6b4 bdb29c"),
            ),
        )
        chequer = palette(codes)[np.rint(low / side_m).astype(int).sum(axis=1) % 2]
        cover = laid(rng, Paint(finish, chequer), low, high, 0.005, 0.06)
    elif rng.random() < 0.35:
        cover = laid(rng, decor.any_wood(), *_basket_weave(area_m), 0.001, 0.16)
    else:
        board_m = rng.uniform(1.1, 1.9), rng.uniform(0.1, 0.2)
        cover = laid(rng, decor.any_wood(), *courses(rng, area_m, board_m, None), 0.0015, 0.16)
    bed = Paint(Finish.MASONRY, rgb("9c968a" if tiled else "2b2018"))
    return cover + box(bed, (*area_m, 0.3), (*area_m / 2, -0.303))


def brickwork(rng: Generator, area_m: Floats) -> Mesh:
    clay = palette(pick(rng, ("9c5238 8a4632 ad6a48 7a4638", "d9d4c9 d1cbbf", "b5946a a5825c 8f7355")))
    return laid(rng, Paint(Finish.MASONRY, clay), *courses(rng, area_m, (0.24, 0.085), 0.5), 0.011, 0.12)


def _basket_weave(area_m: Floats) -> tuple[Floats, Floats]:
    """Parquet in squares of four strips, turned by turns."""
    side_m = 0.48
    columns, rows = np.ceil(area_m / side_m).astype(int)
    i, j, strip = np.mgrid[:columns, :rows, :4].reshape(3, -1)
    across = np.eye(2)[(i + j) % 2]
    low = (np.column_stack([i, j]) + across * strip[:, None] / 4) * side_m
    return low.clip(0, area_m), (low + side_m * (1 - 0.75 * across)).clip(0, area_m)
