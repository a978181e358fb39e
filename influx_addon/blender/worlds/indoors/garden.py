"""What the windows look out on."""

import numpy as np
from numpy.random import Generator

from ....arrays import Floats
from ..mesh import UP, join, rotation, xyz
from ..paint import Finish, Paint, palette
from ..sampling import heading, pick
from ..shapes import box, patches
from ..stage import Stage
from ..trees import BIRCH, MAPLE, OAK, SPRUCE, tree

_GROUND_M = -0.35
_GROVES = 6


def plant_garden(stage: Stage, rng: Generator, room_m: Floats) -> None:
    """A lawn, a fence and a belt of trees. They are coarse and far, so the room holds the scene's detail."""
    stage.add("Lawn", patches(Paint.of(Finish.SOIL, "5f7f35"), (600, 600, 0), _GROUND_M * UP))
    reach_m = room_m[:2].max() / 2 + 5
    boards = Paint.of(Finish.PLASTER, pick(rng, ("d9d5c9", "8f7355")))
    xs = np.arange(-reach_m, reach_m, 0.19)
    # The fence stays below eye height, so that the garden does not pass for a room.
    pales = patches(boards.varied(rng, len(xs), 0.08), (0.11, 0.8, 0), xyz(xs, 0.4, 0)).upright()
    side = (pales + box(boards, (2 * reach_m, 0.04, 0.08), xyz(0, -0.022, [0.15, 0.55]))).at(
        0, -reach_m, _GROUND_M
    )
    stage.add("Fence", join(side.turned(k * np.pi / 2) for k in range(4)))
    leaves = palette(pick(rng, ("4f7a26 5f8a2b 7ba232", "4f7a26 6b9830", "c9861e b5521c 8c8a28")))
    kinds = ((OAK, leaves), (pick(rng, (MAPLE, BIRCH)), leaves), (SPRUCE, palette("4d7039")))
    trees = []
    for species, colours in kinds:
        places = (1.42 * reach_m + rng.uniform(3, 22, (6, 1))) * heading(
            rng.uniform(0, 2 * np.pi / _GROVES, 6)
        )
        frames = rotation(rng.uniform(0, 2 * np.pi, 6)) * rng.uniform(0.45, 0.85, (6, 1, 1))
        trees.append(tree(rng, species, colours, distant=True).copies(places, frames))
    # One grove repeated around the house: as single instances, the trees would draw the camera outdoors.
    turns = xyz(0, 0, np.arange(_GROVES) * 2 * np.pi / _GROVES)
    stage.scatter(
        "Trees", join(trees), np.tile(_GROUND_M * UP, (_GROVES, 1)), turns, np.ones(_GROVES), "whole"
    )
