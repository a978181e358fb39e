"""The room itself: floor, ceiling, and walls with their windows and door."""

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
_PAPERS = (Finish.TRELLIS, Finish.STRIPES, Finish.FLORAL)


@dataclass(frozen=True)
class Opening:
    """A window's hole. `pose` is its middle, on the wall's inner face. `size_m` is width and height."""

    pose: Pose
    size_m: Floats


def build_shell(plan: Floorplan, decor: Decor, tiled: bool) -> list[Opening]:
    """Walls 0 and 1 have the windows, wall 2 is the feature wall, and wall 3 has the door."""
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
        xs = ((np.arange(count) + 0.5) / max(count, 1) - 0.5) * wall.length_m
        bricked = k == 2 and feature is None
        paint = Paint.of(Finish.MASONRY, "b0a99c") if bricked else feature if k == 2 and feature else usual
        parts = [
            _masonry(paint, wall.length_m, height, xs, size_m, repeat_m),
            _mouldings(decor, wall, height, k),
        ]
        if bricked:
            bricks = brickwork(rng, np.array([wall.length_m, height]))
            parts.append(bricks.at(-wall.length_m / 2).upright().at(y=0.006))
        elif panelled:
            parts.append(_wainscot(decor, wall.length_m))
        plan.lay("Wall", join(parts), wall.pose)
        openings += [_add_window(plan, decor, wall.pose.moved(x), size_m, drapes) for x in xs]
    wall = plan.walls[3]
    doorway = wall.pose.moved(pick(rng, (-1, 1)) * (wall.length_m / 2 - rng.uniform(0.8, 1.1)))
    plan.lay("Door", fittings.door(decor), doorway)
    plan.reserve(doorway.bounds(np.array([(-0.68, 0, 0), (0.55, 0.7, 2.15)])))
    return openings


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
    paint: Paint, length_m: float, height_m: float, xs: Floats, hole_m: Floats, repeat_m: Floats
) -> Mesh:
    """Piers between the holes centred at `xs`, and blocks under and over each."""
    end = length_m / 2 + WALL_M
    edges = np.concatenate([[-end], np.add.outer(xs, np.array([-0.5, 0.5]) * hole_m[0]).ravel(), [end]])
    left, right, head_m = edges[::2], edges[1::2], _SILL_M + hole_m[1]
    blocks = [
        box(paint, xyz(right - left, WALL_M, height_m + 0.4), xyz((left + right) / 2, -WALL_M / 2, -0.4), 0)
    ]
    for x in xs:
        for low, high in ((-0.4, _SILL_M), (head_m, height_m)):
            blocks.append(box(paint, (hole_m[0], WALL_M, high - low), (x, -WALL_M / 2, low), 0))
    wall = join(blocks)
    # One grain for the whole wall, so that its pattern runs on across the blocks.
    scale = np.append(1 / repeat_m, 1) if paint.finish in _PAPERS else 1
    return replace(wall, grain=wall.points[:, [0, 2, 1]] * scale)


def _mouldings(decor: Decor, wall: Wall, height_m: float, index: int) -> Mesh:
    """Skirting and cornice. Neighbouring walls differ by a hair, so that no faces coincide at the corners."""
    hair_m = 0.0005 * (index % 2)
    sizes = xyz(wall.length_m, [0.044, 0.05, 0.12], np.array([0.12, 0.09, 0.035]) + hair_m)
    return box(
        decor.trim, sizes, xyz(0, 0, np.array([0, height_m - 0.09, height_m - 0.035]) - 2 * hair_m), 0.008
    )


def _wainscot(decor: Decor, length_m: float) -> Mesh:
    count = round(length_m / 0.55)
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
