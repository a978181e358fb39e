"""Kinds of room: which furniture each has, and how that is grouped."""

from collections.abc import Callable, Sequence

import numpy as np

from ..mesh import Mesh, join
from ..paint import Finish
from ..sampling import pick
from ..shapes import box
from . import art, cabinets, clutter, fittings, lamps, plants, seating
from .clutter import Thing
from .decor import STEEL, Decor
from .floorplan import HANGING_GAP_M, STANDING_GAP_M, Floorplan, Pose


def living_room(plan: Floorplan, decor: Decor) -> None:
    _lounge(plan, decor, 3)
    if decor.rng.random() < 0.6:
        _hearth(plan, decor)
    plan.stand("Television", cabinets.television(decor))
    plan.stand("Bookcase", cabinets.bookcase(decor))
    plan.stand("Sideboard", cabinets.sideboard(decor))
    _dining_set(plan, decor, 2)
    plan.stand("Bookcase", cabinets.bookcase(decor))
    _finish(plan, decor, clutter.ORNAMENTS)


def bedroom(plan: Floorplan, decor: Decor) -> None:
    bed, nightstand = seating.bed(decor), cabinets.nightstand(decor)
    pose = _on_feature_wall(plan, "Bed", bed, 0.55)
    for side in (-1, 1):
        plan.put("Nightstand", nightstand, pose.moved(side * (bed.size[0] / 2 + 0.27)))
    plan.lay("Rug", art.rug(decor, 2.7, 1.9), pose.moved(y=1.95))
    plan.put("Picture", art.picture(decor, 1.2, 0.7), pose.moved(0, HANGING_GAP_M - STANDING_GAP_M, 1.42))
    plan.put("Bench", cabinets.coffee_table(decor), pose.moved(y=2.5))
    plan.stand("Wardrobe", cabinets.wardrobe(decor))
    _workplace(plan, decor)
    plan.stand("Sideboard", cabinets.sideboard(decor))
    plan.stand("Bookcase", cabinets.bookcase(decor))
    plan.stand("Armchair", seating.sofa(decor, 1))
    _finish(plan, decor, clutter.ORNAMENTS)


def kitchen(plan: Floorplan, decor: Decor) -> None:
    # At each end this leaves the 0.7 m that a door or a window on the next wall keeps free.
    units = min(6, int((plan.walls[2].length_m - 2.2) / 0.6))
    run = fittings.kitchen(decor, units)
    fridge = fittings.fridge(decor).at(-0.3 * units - 0.01)
    pose = _on_feature_wall(plan, "Kitchen", run.at(0.35) + fridge, 0.2)
    plan.lay("Rug", art.rug(decor, 2.0, 0.75), pose.moved(y=1.1))
    plan.reserve(pose.bounds(np.array([(-0.3 * units, 0.6, 0), (0.3 * units, 1.2, 1)])))
    _dining_set(plan, decor, 3)
    plan.stand("Dresser", cabinets.bookcase(decor, clutter.PANTRY))
    plan.stand("Sideboard", cabinets.sideboard(decor, (*clutter.PANTRY, clutter.fruit_bowl, clutter.bouquet)))
    plan.stand("Sofa", seating.sofa(decor, 2))
    _finish(plan, decor, clutter.PANTRY)


def study(plan: Floorplan, decor: Decor) -> None:
    _lounge(plan, decor, 2)
    _workplace(plan, decor)
    if decor.rng.random() < 0.5:
        _hearth(plan, decor)
    for _ in range(3):
        plan.stand("Bookcase", cabinets.bookcase(decor), side_m=0.005)
    _reading_table(plan, decor)
    plan.stand("Sideboard", cabinets.sideboard(decor))
    _finish(plan, decor, clutter.LIBRARY)


ROOMS: tuple[Callable[[Floorplan, Decor], None], ...] = (living_room, bedroom, kitchen, study)


def _on_feature_wall(plan: Floorplan, name: str, mesh: Mesh, side_m: float) -> Pose:
    """The first piece in a room. The middle of the feature wall is always free for it."""
    wall = plan.walls[2]
    middle = wall.pose.moved(y=STANDING_GAP_M)
    poses = [middle.moved(x) for x in plan.rng.uniform(-0.9, 0.9, 5)]
    pose = plan.first_fit(name, mesh, poses, np.array([side_m, 0.8])) or plan.first_fit(name, mesh, [middle])
    assert pose is not None
    return pose


def _lounge(plan: Floorplan, decor: Decor, seats: int) -> None:
    rng, sofa = decor.rng, seating.sofa(decor, seats)
    pose = _on_feature_wall(plan, "Sofa", sofa, 0.55)
    side, beside_m = pick(rng, (-1, 1)), sofa.size[0] / 2 + 0.3
    plan.lay("Rug", art.rug(decor, 2.6, 1.9), pose.moved(y=1.6))
    plan.put("Table", cabinets.coffee_table(decor), pose.moved(y=1.65))
    plan.put("Side table", cabinets.side_table(decor), pose.moved(side * beside_m, 0.1))
    plan.put("Floor lamp", lamps.floor_lamp(decor), pose.moved(-side * beside_m, 0.3))
    armchair = seating.sofa(decor, 1)
    plan.first_fit(
        "Armchair", armchair, [pose.moved(s * 1.75, 2.05, turn_rad=s * 1.85) for s in (side, -side)]
    )
    plan.put("Pouf", seating.pouf(decor), pose.moved(-side * 1.05, 1.7))
    count = int(rng.integers(1, 4))
    width_m = (1.3, 0.65, 0.5)[count - 1]
    for x in (np.arange(count) - (count - 1) / 2) * (width_m + 0.08):
        plan.put(
            "Picture", art.picture(decor, width_m, 0.78), pose.moved(x, HANGING_GAP_M - STANDING_GAP_M, 1.2)
        )


def _hearth(plan: Floorplan, decor: Decor) -> None:
    fireplace = fittings.fireplace(decor, plan.size_m[2])
    plan.first_fit("Fireplace", fireplace, plan.along_walls(0), np.array([0.1, 0.4]))


def _workplace(plan: Floorplan, decor: Decor) -> None:
    chair = seating.chair(decor, decor.wood, decor.cloth()).turned(np.pi + decor.rng.normal(0, 0.2))
    plan.stand("Desk", cabinets.desk(decor) + chair.at(y=1.15), front_m=0.2)


def _reading_table(plan: Floorplan, decor: Decor) -> None:
    chair = seating.chair(decor, decor.wood, decor.cloth()).at(0, -0.75)
    things = (*clutter.STATIONERY, clutter.book_pile, clutter.book_pile)
    strewn = (thing.at(0, y, 0.75) for y in (-0.18, 0.18) for thing in clutter.row(decor, things, 1.0, 0.3))
    group = join([cabinets.table(decor, 1.15, 0.8, 0.75), chair, chair.turned(np.pi), *strewn])
    plan.first_fit("Table", group, plan.on_open_floor(), np.array([0.4, 0.3]))


def _dining_set(plan: Floorplan, decor: Decor, per_side: int) -> None:
    rng, length_m = decor.rng, 0.56 * per_side + 0.2
    chair = seating.chair(decor, decor.joinery(), decor.cloth())
    setting = join(
        [
            box(decor.accent(Finish.PLAID), (0.4, 0.27, 0.003)),
            clutter.dish(decor.pottery(), 0.11, 0.02).at(z=0.003),
            box(STEEL, (0.014, 0.19, 0.003), [(-0.14, 0, 0.003), (0.14, 0, 0.003)]),
            clutter.mug(decor).at(0.23, 0.09),
        ]
    )
    things = (clutter.bouquet, clutter.fruit_bowl, clutter.bottle, clutter.candles)
    parts = [cabinets.table(decor, length_m, 1.0, 0.75)]
    parts += [thing.at(z=0.75) for thing in clutter.row(decor, things, 0.6 * length_m, 0.27)]
    for turn_rad in (0, np.pi):
        for x in (np.arange(per_side) - (per_side - 1) / 2) * 0.54:
            seat = chair.turned(rng.normal(0, 0.06)).at(x, -rng.uniform(0.8, 0.92))
            parts.append((seat + setting.at(x, -0.34, 0.75)).turned(turn_rad))
    pose = plan.first_fit("Table", join(parts), plan.on_open_floor(), np.array([0.4, 0.3]))
    if pose is not None:
        plan.put("Pendant", lamps.pendant(decor, plan.size_m[2] - 1.85), pose.moved(z=plan.size_m[2]))


def _finish(plan: Floorplan, decor: Decor, shelved: Sequence[Thing]) -> None:
    """Fill what is left of the floor's edge and of the walls, and light the middle."""
    rng = decor.rng
    if all(name != "Pendant" for name, _ in plan.pieces):
        plan.put("Pendant", lamps.pendant(decor, 0.42), Pose(plan.size_m * [0, 0, 1], 0))
    for name, make in (
        ("Plant", plants.floor_plant),
        ("Floor lamp", lamps.floor_lamp),
        ("Plant", plants.floor_plant),
        ("Sideboard", cabinets.sideboard),
        ("Plant", plants.floor_plant),
        ("Pouf", seating.pouf),
        ("Basket", clutter.basket),
        ("Boxes", clutter.carton_stack),
        ("Books", clutter.book_pile),
    ):
        plan.stand(name, make(decor), front_m=0.1)
    plan.hang("Shelf", cabinets.wall_shelves(decor, rng.uniform(0.8, 1.2), shelved), 1.3)
    plan.hang("Clock", art.clock(decor), 1.75)
    for width_m in np.linspace(0.95, 0.24, 14):
        height_m = rng.uniform(0.7, 1.3) * min(width_m + 0.1, 0.7)
        plan.hang("Picture", art.picture(decor, width_m, height_m), rng.uniform(1.5, 1.75) - height_m / 2)
