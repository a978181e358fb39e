"""The `indoors` world: a row of furnished rooms along x, centred on the origin, with its floor at z = 0."""

from dataclasses import dataclass, replace

import bpy
import numpy as np
from numpy.random import Generator

from ....arrays import Floats
from ..conditions import Conditions
from ..mesh import Mesh, rotation, xyz
from ..paint import Finish
from ..sampling import smoothstep
from ..sky import Sky
from ..stage import Stage
from .decor import Decor
from .fittings import WALL_M
from .floorplan import Floorplan
from .garden import plant_garden
from .rooms import ROOMS, kitchen
from .shell import Opening, build_shell

_BULB = np.array([1.0, 0.78, 0.55])
_BILLOW_M = 0.2


@dataclass(frozen=True)
class _Light:
    window: tuple[float, float, float]
    window_share: float
    bulb_gain: float
    fill: tuple[float, float, float]


_LIGHTS = {
    "day": _Light((0.92, 0.96, 1.0), 1, 1, (0.3, 0.31, 0.33)),
    "dusk": _Light((0.55, 0.62, 1.0), 0.2, 2.2, (0.12, 0.105, 0.105)),
    "night": _Light((0, 0, 0), 0, 2.8, (0.1, 0.08, 0.06)),
}


def build_indoors(scene: bpy.types.Scene, rng: Generator, kind: int) -> None:
    conditions = Conditions.of(scene)
    rooms, light = _furnished_rooms(rng, kind, conditions.rooms), _LIGHTS[conditions.time_of_day]
    widths_m = np.array([plan.size_m[0] + 2 * WALL_M for plan, _ in rooms])
    middles_m = widths_m.sum() / 2 - np.cumsum(widths_m) + widths_m / 2

    # The windows face −y and +x, and the sun stands on that side.
    sky = replace(Sky.draw(rng, elevation_deg=(14, 50)), azimuth_rad=np.radians(rng.uniform(-135, -15)))
    stage = Stage(scene, sky, fill=np.array(light.fill))
    # Little of the sky is in reach. A lamp in each window stands for it, at a fraction of the noise.
    scene.world.cycles.sampling_method = "NONE"
    daylight_w = rng.uniform(60, 100) * light.window_share
    for (plan, openings), x in zip(rooms, middles_m, strict=True):
        for opening in openings if daylight_w else ():
            place, inward = opening.pose.moved(y=-0.09).origin, rotation(opening.pose.angle_rad)[:, 1]
            size_m, power_w = opening.size_m - 0.12, daylight_w / len(openings)
            stage.panel(place + xyz(x, 0, 0), inward, size_m, np.array(light.window), power_w)
        for name, mesh in plan.pieces:
            piece = _add_piece(stage, name, mesh.at(x) if x else mesh, light.bulb_gain)
            if name == "Doorway" and mesh.points[0, 0] < 0:
                stage.mark_doorway(
                    xyz(x - plan.size_m[0] / 2 - WALL_M, mesh.bounds[:, 1].mean(), 0), np.pi / 2
                )
            if stage.wind and name == "Curtains":
                stage.wind.ripple(piece, _billow_m(mesh), wavelength_m=1.6, hz=0.35, bias=0.5)
    house_m = rooms[0][0].size_m + xyz(widths_m[1:].sum(), 0, 0)
    plant_garden(stage, rng, house_m)
    scene.cycles.diffuse_bounces = 1


def _furnished_rooms(rng: Generator, kind: int, count: int) -> list[tuple[Floorplan, list[Opening]]]:
    """From +x to −x, each of the next kind, around its own origin. All are as deep and as high as the first."""
    rooms: list[tuple[Floorplan, list[Opening]]] = []
    doorways: dict[int, float] = {}
    for index in range(count):
        furnish, decor = ROOMS[(kind + index) % len(ROOMS)], Decor.draw(rng)
        size_m = rng.uniform((4.8, 5.0, 2.6), (6.6, 6.6, 3.1))
        if rooms:
            size_m[1:] = rooms[0][0].size_m[1:]
        # Wall 1 runs along +y and wall 3 along −y. Doorways keep to the side away from the feature wall.
        doorways = {1: -doorways[3]} if rooms else {}
        if index < count - 1:
            doorways[3] = size_m[1] / 2 - rng.uniform(1.3, 1.6)
        plan = Floorplan(rng, size_m)
        openings = build_shell(plan, decor, rng.random() < (0.75 if furnish is kitchen else 0.1), doorways)
        furnish(plan, decor)
        rooms.append((plan, openings))
    return rooms


def _add_piece(stage: Stage, name: str, mesh: Mesh, bulb_gain: float) -> bpy.types.Object:
    """A lampshade casts no shadow, so that the bulb in it lights the room directly."""
    glowing = mesh.finishes == Finish.GLOW
    if glowing.any():
        shade, mesh = mesh.only(glowing), mesh.only(~glowing)
        stage.add("Lampshade", shade).visible_shadow = False
        stage.bulb(shade.bounds.mean(axis=0), _BULB, bulb_gain * (55 * shade.size[0] ** 2 + 1))
    return stage.add(name, mesh)


def _billow_m(curtains: Mesh) -> Floats:
    """How far each vertex may swing: into the room, a little along the wall, and not at all at the rail."""
    freedom = smoothstep(curtains.points[:, 2], curtains.bounds[1, 2] - 0.08, -0.8)
    across = np.argmin(curtains.size[:2])
    reach_m = xyz(0.3, 0.3, 0)
    reach_m[across] = -np.sign(curtains.points[0, across])
    return _BILLOW_M * freedom[:, None] * reach_m
