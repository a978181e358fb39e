"""People for one shot: who they are, where they stand or walk, and each of their bones at each frame."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from ...arrays import Floats, length
from ...errors import InfluxError
from ...preset.schema import Preset
from ...preset.sections.staging import CameraPath
from ..free_space import FreeSpace, find_free_space
from ..geometry.rays import UP
from ..styles import STYLES
from . import grids
from .floor import HEADROOM_M, Floor
from .gait import Walk, bone_matrices
from .gestures import REACH_M, draw_gestures
from .ground import Ground, Site, keep_off, survey_ground
from .meshes import Figure, draw_figures
from .walks import plan_walks, start_places

_SIDES_M = (24.0, 36.0)
_CLOSE_M = 4.5
_FAR_APPEAL = 0.03
_AREA_EACH_M2 = 1.3
_STANDING_SHARE = 0.3
_TALKING_GAP_M = 1.25
_GOALS = 20
_MAX_FEET = 400
_BESIDE_M = 0.7
_MOVER_STEP_S = 0.15


@dataclass(frozen=True)
class Person:
    figure: Figure
    bones: Floats
    """(frames, bones, 3, 4), from the rest pose to the world in metres."""


@dataclass(frozen=True)
class KnownShot:
    """What is settled about the camera before there are people."""

    passes: Floats
    """Points that they keep away from."""
    sees: Floats
    """Points in the open that they gather round. With none, they gather where a camera can go."""


def plan_crowd(site: Site, preset: Preset, count: int, shot: KnownShot) -> list[Person]:
    """`count` people, or as many as leave room for a camera."""
    rng, video = preset.rng("people.places"), preset.video
    space = None if len(shot.sees) else _free_space(site, preset.path, rng)
    feet = _feet(site, space.stations if space else shot.sees)
    feet = rng.permutation(feet)[:_MAX_FEET]
    if not len(feet):
        return []
    company = np.exp(-0.5 * (length(feet[:, None] - feet) / _CLOSE_M) ** 2).sum(axis=1)
    hub = feet[rng.choice(len(feet), p=company**3 / (company**3).sum())]
    frames = range(0, video.frames, max(1, round(_MOVER_STEP_S * video.fps)))
    ground = survey_ground(site, feet, hub, _SIDES_M[bool(site.walkways)], space, frames)
    over = shot.passes[:, 2] - ground.map_m[ground.floor.cells(shot.passes)]
    in_the_way = (over > 0) & (over < HEADROOM_M + 0.1 + preset.path.clearance_m)
    floor = _reached(
        keep_off(ground.floor, shot.passes[in_the_way], preset.path.clearance_m + 0.15), ground, feet
    )
    count = min(count, int(np.ceil(floor.area_m2 / _AREA_EACH_M2)))
    if not count:
        return []
    gaps = length(
        floor.places(np.ones_like(floor.walkable))[:, None]
        - (hub[None] if space else feet[:: 1 + len(feet) // 40])[:, :2]
    )
    appeal = (np.exp(-0.5 * (gaps.min(axis=1) / (_CLOSE_M if space else 1.5)) ** 2) + _FAR_APPEAL).reshape(
        floor.room_m.shape
    )
    figures = draw_figures(preset.rng("people.figures"), count, "fine")
    roles, floor = _standing(floor, appeal, rng.binomial(count - 1, _STANDING_SHARE), rng)
    scales = np.array([figure.scale for figure in figures[len(roles) :]])
    roles += [("walking", walk) for walk in _walks(floor, appeal, scales, video.frames / video.fps, rng)]
    times = np.arange(video.frames) / video.fps
    return [
        Person(
            figure,
            bone_matrices(
                walk, figure.scale, times, figure.joints, ground.heights, draw_gestures(rng, activity, times)
            ),
        )
        for figure, (activity, walk) in zip(figures, roles, strict=False)
    ]


def _free_space(site: Site, path: CameraPath, rng: Generator) -> FreeSpace | None:
    walking = STYLES["walking"]
    try:
        return next(
            find_free_space(site.solid, CameraPath(height_m=walking.height_m, box=path.box), walking, rng, "")
        )
    except InfluxError:
        return None


def _feet(site: Site, points: Floats) -> Floats:
    """The ground below those points that have some."""
    below = site.solid.cast(points, -UP, 0)
    level = np.abs(below.normal[:, 2]) > 0.9
    return points[level] - below.distance[level, None] * UP


def _reached(floor: Floor, ground: Ground, feet: Floats) -> Floor:
    """Without table tops, roofs and the insides of solids: only regions that some of the `feet` stand in."""
    regions, cells = grids.regions(floor.walkable), floor.cells(feet)
    if floor.walkable.any() and not floor.walkable[cells].any():
        # In a crowded room the few free cells lie beside the feet. No wall fits into so small a gap.
        places = floor.places(floor.walkable)
        gaps = length(feet[:, None, :2] - places)
        near = gaps.min(axis=1) < _BESIDE_M
        feet, cells = feet[near], floor.cells(places[gaps.argmin(axis=1)][near])
    votes = np.bincount(regions[cells], np.abs(ground.map_m[cells] - feet[:, 2]) < 0.2, regions.max() + 1)
    votes[0] = 0
    if not votes.any():
        return replace(floor, walkable=np.zeros_like(floor.walkable))
    chosen = (votes > 0)[regions]
    # A wide table or a bed can get a vote too, but it lies above the floor that is next to it.
    for number in np.flatnonzero(votes):
        own = regions == number
        if (
            own.sum() * floor.cell_m**2 < 6
            and np.median(ground.map_m[own]) > np.percentile(feet[:, 2], 25) + 0.3
        ):
            chosen &= ~own
    return replace(floor, walkable=chosen)


def _standing(
    floor: Floor, appeal: Floats, count: int, rng: Generator
) -> tuple[list[tuple[str, Walk]], Floor]:
    """Up to `count` people who talk in pairs or wait alone, and the floor that they leave."""
    roles: list[tuple[str, Walk]] = []
    while len(roles) < count and (roomy := floor.walkable & (floor.room_m > REACH_M + 0.05)).any():
        # The middle of the way stays free.
        places, odds = floor.places(roomy), appeal[roomy] / floor.room_m[roomy].clip(0, 2) ** 2
        group = rng.choice(places, 1, p=odds / odds.sum())
        partners = places[np.abs(length(places - group) - _TALKING_GAP_M) < floor.cell_m / 2]
        if count - len(roles) > 1 and len(partners):
            group = np.vstack([group, rng.choice(partners)])
            towards, activity = group[::-1] - group, "talking"
        else:
            nearby = floor.places(floor.walkable) - group
            towards, activity = nearby[length(nearby) < 2].mean(axis=0, keepdims=True), "waiting"
        for place, (x, y) in zip(group, towards, strict=True):
            heading = np.arctan2(y, x) + rng.uniform(-0.4, 0.4)
            roles.append((activity, Walk(np.zeros(1), place[None], np.array([heading]), 1.0, 0.0)))
        floor = keep_off(floor, group, REACH_M - 0.1)
    return roles, floor


def _walks(floor: Floor, appeal: Floats, scales: Floats, duration_s: float, rng: Generator) -> list[Walk]:
    """Each walker stays in the region that they start in."""
    if not floor.walkable.any():
        return []
    regions = grids.regions(floor.walkable)
    starts = start_places(floor.places(floor.walkable), appeal[floor.walkable], len(scales), rng)
    homes = regions[floor.cells(starts)]
    walks: dict[int, Walk] = {}
    for home in np.unique(homes):
        own, region = np.flatnonzero(homes == home), replace(floor, walkable=regions == home)
        # Goals lie farther out than starts, or people would only mill about.
        pull = appeal[region.walkable] ** 0.4 * np.minimum(floor.room_m[region.walkable], 1)
        found = plan_walks(region, pull, scales[own], duration_s, rng, starts[own], _GOALS)
        walks |= dict(zip(own, found, strict=True))
    return [walks[number] for number in sorted(walks)]
