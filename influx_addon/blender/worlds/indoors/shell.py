"""The room itself: floor, ceiling, and walls with their windows, door and doorways."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ....arrays import Floats
from ..mesh import Mesh, join, xyz
from ..paint import Finish, Paint, blend
from ..sampling import pick
from ..shapes import box
from . import fittings
from .art import border
from .decor import Decor
from .fittings import WALL_M
from .floorplan import Floorplan, Pose, Wall
from .surfaces import brickwork, flooring

_SILL_M = 0.85
DOORWAY_M = np.array([1.5, 2.25])
"""Wide and high enough for a camera at eye level, with the default clearance."""
_APRON_M = 1.25
_PAPERS = (Finish.TRELLIS, Finish.STRIPES, Finish.FLORAL)


@dataclass(frozen=True)
class Opening:
    """A window's hole. `pose` is its middle, on the wall's inner face. `size_m` is width and height."""

    pose: Pose
    size_m: Floats


def build_shell(plan: Floorplan, decor: Decor, tiled: bool, doorways: Mapping[int, float]) -> list[Opening]:
    """Walls 0 and 1 have the windows, wall 2 is the feature wall, and wall 3 has the door.

    In place of those, wall 1 or 3 may have an open doorway. `doorways` gives its middle along that wall.
    """
    rng, (width, depth, height) = decor.rng, plan.size_m
    middle = Pose(np.zeros(3), 0)
    area_m = plan.size_m[:2] + 0.1
    plan.lay("Floor", flooring(decor, area_m, tiled), middle.moved(*-area_m / 2))
    plan.lay("Ceiling", _ceiling(decor, width, depth), middle.moved(z=height))
    plain = Paint(Finish.PLASTER, decor.pale)
    paper = Paint(pick(rng, _PAPERS), blend(decor.strong, decor.pale, rng.uniform(0.1, 0.45)))
    painted = Paint(Finish.PLASTER, decor.strong)
    usual = pick(
        rng, (plain, plain, plain, paper, Paint(Finish.PLASTER, blend(decor.strong, decor.pale, 0.5)))
    )
    feature = pick(rng, (paper, painted, None))
    panelled, drapes, repeat_m = rng.random() < 0.4, decor.cloth(), rng.uniform(0.1, 0.2) * np.array([1, 1.2])
    size_m = np.array([rng.uniform(1.2, 1.9), height - _SILL_M - 0.42])
    openings = []
    for k, wall in enumerate(plan.walls):
        count = (min(2, int(wall.length_m / (size_m[0] + 1.0))), int(rng.random() < 0.7), 0, 0)[k]
        count *= k not in doorways
        xs = ((np.arange(count) + 0.5) / max(count, 1) - 0.5) * wall.length_m
        bricked = k == 2 and feature is None
        paint = Paint.of(Finish.MASONRY, "b0a99c") if bricked else feature if k == 2 and feature else usual
        holes: tuple[Floats, Floats, float] = (
            (np.array([doorways[k]]), DOORWAY_M, 0) if k in doorways else (xs, size_m, _SILL_M)
        )
        runs = _runs(wall.length_m / 2, holes[0] if k in doorways else np.empty(0), DOORWAY_M[0])
        parts = [
            _masonry(paint, wall.length_m, height, *holes, repeat_m),
            _mouldings(decor, wall, runs, height, k),
        ]
        if bricked:
            bricks = brickwork(rng, np.array([wall.length_m, height]))
            parts.append(bricks.at(-wall.length_m / 2).upright().at(y=0.006))
        elif panelled:
            parts += [
                _wainscot(decor, length_m).at(middle_m) for middle_m, length_m in zip(*runs, strict=True)
            ]
        plan.lay("Wall", join(parts), wall.pose)
        openings += [_add_window(plan, decor, wall.pose.moved(x), size_m, drapes) for x in xs]
    for k, x in doorways.items():
        _add_doorway(plan, decor, plan.walls[k].pose.moved(x))
    if 3 not in doorways:
        wall = plan.walls[3]
        door = wall.pose.moved(pick(rng, (-1, 1)) * (wall.length_m / 2 - rng.uniform(0.8, 1.1)))
        plan.lay("Door", fittings.door(decor), door)
        plan.reserve(door.bounds(np.array([(-0.68, 0, 0), (0.55, 0.7, 2.15)])))
    return openings


def _add_doorway(plan: Floorplan, decor: Decor, foot: Pose) -> None:
    """This room's half of it: a casing that lines the hole, a threshold, and free floor before it."""
    (width, height), deep_m = DOORWAY_M, WALL_M + 0.035
    y = 0.035 - deep_m / 2
    jambs = box(decor.trim, (0.1, deep_m, height - 0.02), xyz(np.array([-1, 1]) * (width / 2 + 0.03), y, 0))
    head = box(decor.trim, (width + 0.16, deep_m, 0.1), (0, y, height - 0.02))
    plan.lay("Doorway", join([jambs, head, box(decor.wood, (width - 0.04, deep_m, 0.012), (0, y, 0))]), foot)
    plan.reserve(foot.bounds(np.array([(-width / 2 - 0.1, 0, 0), (width / 2 + 0.1, _APRON_M, height + 0.1)])))


def _runs(end_m: float, xs: Floats, hole_m: float) -> tuple[Floats, Floats]:
    """The middles and the lengths of what holes centred at `xs` leave between ±`end_m`."""
    edges = np.concatenate([[-end_m], np.add.outer(xs, np.array([-0.5, 0.5]) * hole_m).ravel(), [end_m]])
    left, right = edges[::2], edges[1::2]
    return (left + right) / 2, right - left


def _add_window(plan: Floorplan, decor: Decor, foot: Pose, size_m: Floats, drapes: Paint) -> Opening:
    width, height = size_m
    top_m = _SILL_M + height + 0.17
    plan.lay("Window", fittings.window(decor, width, height), foot.moved(z=_SILL_M))
    plan.lay("Curtains", fittings.curtains(decor, drapes, width, top_m), foot)
    plan.lay("Radiator", fittings.radiator(width - 0.4), foot)
    plan.reserve(foot.bounds(np.array([(-width / 2 - 0.35, 0, 0), (width / 2 + 0.35, 0.18, top_m)])))
    plan.reserve(foot.bounds(np.array([(-width / 2, 0, 1.35), (width / 2, 0.7, top_m)])))
    return Opening(foot.moved(z=_SILL_M + height / 2), size_m)


def _masonry(
    paint: Paint,
    length_m: float,
    height_m: float,
    xs: Floats,
    hole_m: Floats,
    sill_m: float,
    repeat_m: Floats,
) -> Mesh:
    """Piers between the holes centred at `xs`, and blocks under and over each."""
    middles, lengths = _runs(length_m / 2 + WALL_M, xs, hole_m[0])
    blocks = [box(paint, xyz(lengths, WALL_M, height_m + 0.4), xyz(middles, -WALL_M / 2, -0.4), 0)]
    for x in xs:
        for low, high in ((-0.4, sill_m), (sill_m + hole_m[1], height_m)):
            blocks.append(box(paint, (hole_m[0], WALL_M, high - low), (x, -WALL_M / 2, low), 0))
    wall = join(blocks)
    # One grain for the whole wall, so that its pattern runs on across the blocks.
    scale = np.append(1 / repeat_m, 1) if paint.finish in _PAPERS else 1
    return replace(wall, grain=wall.points[:, [0, 2, 1]] * scale)


def _mouldings(decor: Decor, wall: Wall, runs: tuple[Floats, Floats], height_m: float, index: int) -> Mesh:
    """Skirting and cornice. Neighbouring walls differ by a hair, so that no faces coincide at the corners."""
    hair_m = 0.0005 * (index % 2)
    skirting = box(decor.trim, xyz(runs[1], 0.044, 0.12 + hair_m), xyz(runs[0], 0, 0 - 2 * hair_m), 0.008)
    sizes = xyz(wall.length_m, [0.05, 0.12], np.array([0.09, 0.035]) + hair_m)
    return skirting + box(
        decor.trim, sizes, xyz(0, 0, height_m - np.array([0.09, 0.035]) - 2 * hair_m), 0.008
    )


def _wainscot(decor: Decor, length_m: float) -> Mesh:
    count = max(1, round(length_m / 0.55))
    step_m = length_m / count
    panels = border(decor.trim, step_m - 0.12, 0.48, 0.022, 0.01).copies(
        xyz((np.arange(count) - (count - 1) / 2) * step_m, 0.43, 0.006)
    )
    boards = box(decor.trim, [(length_m, 0.74, 0.006), (length_m, 0.04, 0.021)], [(0, 0.37, 0), (0, 0.76, 0)])
    return (panels + boards).upright()


def _ceiling(decor: Decor, width_m: float, depth_m: float) -> Mesh:
    slab = box(Paint.of(Finish.PLASTER, "ebe8e2"), (width_m + 0.8, depth_m + 0.8, 0.25))
    if decor.rng.random() < 0.4:
        return slab
    count = round(depth_m / 0.9)
    ys = (np.arange(count) - (count - 1) / 2) * depth_m / count
    return slab + box(
        pick(decor.rng, (decor.wood, decor.trim)), (width_m, 0.11, 0.11), xyz(0, ys, -0.1), 0.008
    )
