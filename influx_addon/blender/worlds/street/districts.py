"""The four kinds of place, each of which fills the blocks and the rim of one street plan."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np

from ....arrays import Floats, length
from ..mesh import UP, Mesh, xyz
from ..paint import Finish, Paint
from ..sampling import heading, pick
from ..shapes import polygons
from ..warehouse.signs import disc
from . import furniture, greenery
from .buildings import building, portico
from .facades import Facade
from .ground import COAT_M, LAWN
from .kerbside import BUSY, QUIET, furnish
from .layout import KERB_M, PAVEMENT_M, WALK_M, Block, Side
from .parts import aligned, any_of
from .terraces import Terraces
from .town import Town
from .vehicles import CARS

_GARDEN_M = WALK_M[1] + 0.2
_HALLS = ("LIBRARY", "PHYSICS", "SCHOOL OF ART", "ENGINEERING", "CHEMISTRY", "STUDENT UNION", "MATHEMATICS")
_SETTS = "8f877c 96705c 7d7d80"


@dataclass(frozen=True)
class District:
    fill: Callable[[Town], None]
    things: tuple[str, ...]
    parked: float


def _shopping_street(town: Town, open_block: int | None = None) -> None:
    terraces = Terraces(town)
    for index, block in enumerate(town.layout.blocks()):
        if index == open_block:
            _plaza(town, block)
        else:
            terraces.fill(block)
    for side in town.layout.rim():
        terraces.row(side, -PAVEMENT_M - 9, side.length_m + PAVEMENT_M - 0.2)


def _square(town: Town) -> None:
    _shopping_street(town, int(town.rng.integers(4)))


def _floor(town: Town, name: str, category: str, paint: Paint, corners: Floats, coats: int) -> None:
    town.props.add(name, category, polygons(paint, corners + coats * COAT_M * UP))


def _plaza(town: Town, block: Block) -> None:
    """A fountain in a ring of benches, with a market on one side of it and a café on the other."""
    rng, floor = town.rng, block.inset(PAVEMENT_M - 1)
    _floor(town, "Square", "pavement", any_of(rng, Finish.SETTS, _SETTS), floor.corners(KERB_M)[::-1], 1)
    inwards = -np.sign(block.centre)
    centre = block.centre + inwards * [7, 2, 0] + KERB_M * UP
    town.props.add(
        "Apron",
        "pavement",
        aligned(disc(Paint.of(Finish.PAVING, "b5ad9c"), 6.4).at(*centre + 2 * COAT_M * UP)),
    )
    town.put("Fountain", "furniture", furniture.fountain, centre)
    for k, angle_rad in enumerate(np.arange(8) * np.pi / 4 + np.pi / 8):
        spoke = Side(centre * [1, 1, 0], angle_rad + np.pi / 2, 0)
        furnish(
            town, "planter" if k % 2 else "bench", replace(spoke, angle_rad=spoke.angle_rad + np.pi), 0, -7.2
        )
        if k % 2:
            town.lamp(centre + 8.6 * heading(np.array(angle_rad)), spoke.angle_rad)
    for y in (-7.5, -3.6, 3.6, 7.5):
        stall = centre + xyz(-13 * inwards[0], y, 0)
        town.put(
            "Market stall",
            "furniture",
            partial(furniture.market_stall, rng),
            stall,
            -inwards[0] * np.pi / 2,
            1,
            3,
        )
        table = centre + xyz(12.5 * inwards[0] + rng.uniform(-1, 1), y, 0)
        town.put(
            "Café table", "furniture", partial(furniture.cafe_table, rng), table, rng.uniform(0, 6), 1, 2
        )
        town.put("Parasol", "furniture", partial(furniture.parasol, rng), table)
    for x in np.arange(floor.low[0] + 4, floor.high[0], 10):
        if abs(x - centre[0]) > 3:
            for y in (floor.low[1] + 1.5, floor.high[1] - 1.5):
                town.tree(xyz(x, y, KERB_M), 1.1)
                town.put("Tree pit", "ground", greenery.tree_pit, (x, y, KERB_M))
    for k in range(4):
        spoke = Side(centre * [1, 1, 0], k * np.pi / 2, 0)
        reach_m = centre[1] - block.low[1] if k == 0 else block.high[1] - centre[1] if k == 2 else 18
        town.walkways += [
            spoke.strip((-4.5, 4.5), (3.3, 4.8)),
            spoke.strip((-1.2, 1.2), (3.3, reach_m - WALK_M[0])),
        ]


def _outskirts(town: Town) -> None:
    """Lawns on every block and round the rim, and a wood behind them."""
    for block in town.layout.blocks():
        _floor(town, "Lawn", "ground", LAWN, block.inset(_GARDEN_M).corners(KERB_M)[::-1], 1)
    for side in town.layout.rim():
        _floor(town, "Lawn", "ground", LAWN, side.strip((-41, side.length_m + _GARDEN_M), (_GARDEN_M, 41)), 1)
        for along_m in np.arange(-24, side.length_m + 20, 9.0):
            town.grove(side.at(along_m, town.rng.uniform(26, 36)))


def _campus(town: Town) -> None:
    _outskirts(town)
    rng = town.rng
    paving = any_of(rng, Finish.SETTS, _SETTS)
    halls = []
    for kind, name in zip(
        ("brick", "glass", "stone", "concrete"), rng.choice(_HALLS, 4, replace=False), strict=True
    ):
        facade = replace(Facade.draw(rng, kind), balconies=False, storey_m=3.6)
        width_m = 11 * facade.bay_m
        mesh = building(rng, facade, width_m, 11, int(rng.integers(3, 5))) + portico(facade, str(name))
        halls.append(town.props.model("Hall", "building", mesh))
    for block, index in zip(town.layout.blocks(), rng.permutation(4), strict=True):
        side = block.sides()[0 if block.centre[1] < 0 else 2]
        middle_m, back_m = side.length_m / 2, rng.uniform(15, 23)
        town.props.put(halls[index], side.at(middle_m, back_m), side.angle_rad)
        _forecourt(town, side, middle_m, back_m, paving)
    for side in town.layout.rim():
        for k, along_m in enumerate(np.linspace(0, side.length_m, 7)[1::2]):
            town.props.put(halls[(k + int(rng.integers(2))) % 4], side.at(along_m, 9), side.angle_rad)


def _forecourt(town: Town, side: Side, middle_m: float, back_m: float, paving: Paint) -> None:
    """A path to the door and one across it, with benches, bicycles and flowers."""
    rng, cross_m = town.rng, back_m - 5.5
    approach = side.strip((middle_m - 2, middle_m + 2), (WALK_M[1] - 0.5, back_m - 2.7))
    across = side.strip((WALK_M[1] - 0.5, side.length_m - WALK_M[1] + 0.5), (cross_m - 1.2, cross_m + 1.2))
    town.walkways += [approach, across]
    _floor(town, "Path", "pavement", paving, side.strip((middle_m - 2, middle_m + 2), (_GARDEN_M, back_m)), 2)
    _floor(
        town,
        "Path",
        "pavement",
        paving,
        side.strip((_GARDEN_M, side.length_m - _GARDEN_M), (cross_m - 1.2, cross_m + 1.2)),
        3,
    )
    behind = Side(side.at(side.length_m, 0, 0), side.angle_rad + np.pi, side.length_m)
    for sign in (-1, 1):
        town.lamp(side.at(middle_m + 2.6 * sign, cross_m - 1.8), side.angle_rad + np.pi)
        for out_m in (6, 9.2, 12.4, 15.6):
            furnish(
                town,
                pick(rng, ("bench", "bicycles", "bicycles", "bin")),
                behind,
                middle_m + sign * out_m,
                -cross_m - 1.9,
            )
        for out_m in np.arange(5.5, 15, 1.9):
            place = side.at(middle_m + sign * out_m, back_m - 1.1)
            town.put(
                "Shrub", "plant", partial(greenery.shrub, rng), place, rng.uniform(0, 6), rng.uniform(1, 1.5)
            )
        for depth_m in np.arange(_GARDEN_M + 1, cross_m - 2.5, 1.3):
            place = side.at(middle_m + 2.7 * sign, depth_m)
            town.put("Flowers", "plant", partial(greenery.flower_bed, rng), place, rng.uniform(0, 6), 1.3, 2)
        town.tree(side.at(middle_m + sign * rng.uniform(9, 20), (_GARDEN_M + cross_m - 1) / 2), 1.2)
        town.tree(side.at(middle_m + sign * 21, back_m + rng.uniform(0, 10)), 1.35)


def _house(town: Town) -> Mesh:
    rng = town.rng
    facade = Facade.draw(rng, pick(rng, ("siding", "siding", "brick", "render")))
    facade = replace(facade, storey_m=2.8, bay_m=2.9, window_m=(1.25, 1.35), sill_m=0.85)
    return building(rng, facade, 8.7, 7.5, pick(rng, (1, 2, 2)))


def _suburb(town: Town) -> None:
    _outskirts(town)
    rng = town.rng
    for block in town.layout.blocks():
        for side in block.sides()[::2]:
            _plots(town, side, _GARDEN_M + 0.8, side.length_m - _GARDEN_M - 0.8)
        for side in block.sides()[1::2]:
            if side.inner:
                _boundary(town, side, _GARDEN_M + 1, side.length_m - _GARDEN_M - 1, hedged=True)
        for x in np.linspace(block.low[0] + 8, block.high[0] - 8, 4):
            town.tree(xyz(x, block.centre[1] + rng.uniform(-1, 1), KERB_M), rng.uniform(1, 1.4))
    for side in town.layout.rim():
        _plots(town, side, -4, side.length_m + 4)


def _plots(town: Town, side: Side, start_m: float, end_m: float) -> None:
    """Houses, each with a drive beside it and, in the middle of town, a front garden."""
    rng = town.rng
    edges_m = np.linspace(start_m, end_m, int((end_m - start_m) / 14.5) + 1)
    for low_m, high_m in pairwise(edges_m):
        door_m, drive_m, back_m = low_m + 5.4, high_m - 2, rng.uniform(9, 10.5)
        town.put("House", "building", partial(_house, town), side.at(door_m, back_m), side.angle_rad, 1, 10)
        if not side.inner:
            continue
        paving = any_of(rng, Finish.SETTS, _SETTS)
        _floor(
            town,
            "Drive",
            "pavement",
            paving,
            side.strip((drive_m - 1.5, drive_m + 1.5), (_GARDEN_M, back_m + 4)),
            2,
        )
        _floor(
            town, "Path", "pavement", paving, side.strip((door_m - 0.6, door_m + 0.6), (_GARDEN_M, back_m)), 2
        )
        hedged = rng.random() < 0.45
        _boundary(town, side, low_m, door_m - 0.7, hedged)
        _boundary(town, side, door_m + 0.7, drive_m - 1.7, hedged)
        if length(side.at(door_m, 0)) > 50:
            continue
        if rng.random() < 0.6:
            town.garage.put(
                pick(rng, CARS),
                side.at(drive_m, back_m - 2.5, KERB_M + 2 * COAT_M),
                side.angle_rad - np.pi / 2,
            )
        town.put(
            "Wheelie bin",
            "furniture",
            partial(furniture.wheelie_bin, rng),
            side.at(drive_m - 2, _GARDEN_M + 1.5),
            side.angle_rad,
            1,
            3,
        )
        for out_m in (-3.7, -2.6, -1.5, 1.5, 2.6, 3.7):
            name, make = pick(rng, (("Shrub", greenery.shrub), ("Flowers", greenery.flower_bed)))
            town.put(
                name,
                "plant",
                partial(make, rng),
                side.at(door_m + out_m, back_m - 0.9),
                rng.uniform(0, 6),
                rng.uniform(0.9, 1.3),
                2,
            )


def _boundary(town: Town, side: Side, start_m: float, end_m: float, hedged: bool) -> None:
    count = max(1, round((end_m - start_m) / greenery.RUN_M))
    run_m = (end_m - start_m) / count
    for along_m in start_m + (np.arange(count) + 0.5) * run_m:
        pose = side.at(along_m, _GARDEN_M + 0.45), side.angle_rad, (run_m / greenery.RUN_M, 1, 1)
        if hedged:
            town.put("Hedge", "plant", partial(greenery.hedge, town.rng), *pose)
        else:
            town.put("Fence", "fence", partial(furniture.fence, town.rng, greenery.RUN_M), *pose)


DISTRICTS = (
    District(_shopping_street, BUSY, 0.65),
    District(_square, BUSY, 0.45),
    District(_campus, BUSY + QUIET, 0.35),
    District(_suburb, QUIET, 0.3),
)
