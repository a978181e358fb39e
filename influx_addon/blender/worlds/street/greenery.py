"""Trees, hedges and flowers, as a town keeps them."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from ....arrays import Floats
from ..foliage import arches, flowers, leaf, leaves
from ..mesh import Mesh, join, xyz
from ..paint import Finish, Paint, palette, shades
from ..sampling import directions, in_disc, pick
from ..shapes import lathe, patches
from ..trees import BIRCH, MAPLE, OAK, Species
from .parts import STONE, slabs

RUN_M = 2.0
"""The length of one piece of hedge or fence."""
_GREENS = palette("3f6a24 4f7a26 5f8a2b")
_SOIL = Paint.of(Finish.SOIL, "43342a")


def avenue_species(rng: Generator) -> Species:
    """Pruned clear of people and buses."""
    return replace(
        pick(rng, (MAPLE, OAK, BIRCH)),
        height_m=8.5,
        radius_m=0.15,
        spread=0.33,
        crown=0.44,
        droop=0.0,
        leaf_m=0.14,
    )


def season(rng: Generator) -> Floats:
    summer, spring, autumn = "4f7a26 5f8a2b 7ba232", "6b9830 8cb03a 5f8a2b", "c9961e b5621c 9c9a28"
    return palette(pick(rng, (summer, summer, spring, autumn)))


def tree_pit() -> Mesh:
    edge = slabs(STONE, (1.0, 0.08, 0.04), (0.04, 0.5, 0))
    return join([patches(_SOIL, (1, 1, 0), (0, 0, 0.012)), *(edge.turned(k * np.pi / 2) for k in range(4))])


def _mound(rng: Generator, surface: Floats, outward: Floats, leaf_m: float) -> Mesh:
    forward = 0.6 * outward + directions(rng, len(surface))
    return leaves(rng, leaf(0.65, 1), surface, forward, leaf_m, shades(rng, _GREENS, len(surface), 0.25))


def hedge(rng: Generator) -> Mesh:
    """It runs along x."""
    count, half = 5200, np.array([RUN_M / 2, 0.3, 0.52])
    outward = directions(rng, count) / half**0.5
    surface = outward / np.abs(outward).max(axis=1, keepdims=True) * half + xyz(0, 0, half[2])
    core = slabs(Paint(Finish.SOIL, _GREENS[0] * 0.3), 2 * half - 0.04)
    return core + _mound(rng, surface, outward, 0.062)


def shrub(rng: Generator) -> Mesh:
    """Clipped round, and 1 m across."""
    outward = directions(rng, 1300)
    core = lathe(Paint(Finish.SOIL, _GREENS[0] * 0.3), [(0.25, 0), (0.44, 0.3), (0.38, 0.65), (0, 0.85)], 8)
    return core + _mound(rng, outward * rng.uniform(0.42, 0.52, (1300, 1)) + xyz(0, 0, 0.4), outward, 0.075)


def flower_bed(rng: Generator) -> Mesh:
    """1 m across."""
    stems = arches(rng, in_disc(rng, 26, 0.38), 0.42, 0.35, 0.4, 2)
    colour = pick(rng, list(palette("d9262e e8b61f d94f9c f0ece0 7a4fc9")))
    roots = in_disc(rng, 320, 0.42) + xyz(0, 0, rng.uniform(0.02, 0.16, 320))
    return flowers(rng, stems, 0.05, colour, _GREENS[1]) + _mound(rng, roots, xyz(0, 0, 1), 0.11)


def planter(rng: Generator) -> Mesh:
    tub = lathe(STONE, [(0.36, 0), (0.5, 0.45), (0.54, 0.46), (0.54, 0.53), (0.46, 0.53), (0.46, 0.46)], 20)
    return join([tub, lathe(_SOIL, [(0.47, 0.47), (0, 0.5)], 10), flower_bed(rng).at(z=0.48)])
