from itertools import combinations

import numpy as np
import pytest

from influx_addon.blender.worlds.indoors.decor import Decor
from influx_addon.blender.worlds.indoors.floorplan import Floorplan
from influx_addon.blender.worlds.indoors.rooms import ROOMS, kitchen
from influx_addon.blender.worlds.indoors.shell import build_shell


@pytest.mark.parametrize("seed", range(len(ROOMS)))
def test_furniture_stays_in_the_room_and_never_intersects(seed):
    rng = np.random.default_rng(seed)
    plan, decor = Floorplan(rng, np.array([4.8, 5.0, 2.6])), Decor.draw(rng)
    build_shell(plan, decor, tiled=False, doorways={})
    shell = len(plan.pieces)
    ROOMS[seed](plan, decor)
    furniture = [(name, mesh.bounds) for name, mesh in plan.pieces[shell:]]
    assert len(furniture) >= 15
    for name, (low, high) in furniture:
        assert (np.maximum(-low, high)[:2] < plan.size_m[:2] / 2 + 0.02).all(), name
    dressings = [(name, mesh.bounds) for name, mesh in plan.pieces if name in ("Door", "Curtains")]
    solids = [piece for piece in furniture + dressings if piece[0] != "Rug"]
    for (first, a), (second, b) in combinations(solids, 2):
        assert (np.minimum(a[1], b[1]) - np.maximum(a[0], b[0])).min() < 1e-6, (first, second)


@pytest.mark.parametrize("seed", range(3))
def test_the_longest_kitchen_for_a_wall_fits_beside_the_door(seed):
    rng = np.random.default_rng(seed)
    plan, decor = Floorplan(rng, np.array([5.201, 5.0, 2.6])), Decor.draw(rng)
    build_shell(plan, decor, tiled=True, doorways={})
    kitchen(plan, decor)
    assert dict(plan.pieces)["Kitchen"].size[0] == pytest.approx(5 * 0.6 + 0.7, abs=0.02)
