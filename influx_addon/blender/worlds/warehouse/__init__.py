"""The `warehouse` world: one hall, centred on the origin, with its floor at z = 0."""

from typing import Any

import bpy
import numpy as np
from numpy.random import Generator

from ..conditions import Conditions
from ..mesh import UP
from ..nodes import Graph
from ..sky import Sky
from ..stage import Stage
from .hall import Hall, floor, lamp_places, roof, walls
from .zones import furnish

_AMBIENT = np.array([0.66, 0.67, 0.7])
_FILL = np.array([1.3, 1.28, 1.25])
_LAMPLIGHT = np.array([1.0, 0.84, 0.62])
_DAYLIGHT_LEFT = {
    "day": np.ones(3),
    "dusk": np.array([0.24, 0.23, 0.27]),
    "night": np.array([0.07, 0.075, 0.1]),
}


def build_warehouse(scene: bpy.types.Scene, rng: Generator, kind: int) -> None:
    hall = Hall.draw(rng, kind)
    time_of_day = Conditions.of(scene).time_of_day
    left = _DAYLIGHT_LEFT[time_of_day]
    stage = Stage(scene, Sky.draw(rng, elevation_deg=(60, 68)), fill=_FILL * left)
    # Only the camera sees the shell. A soft sun and an even sky then stand for all the lamps in the roof and
    # all that bounces off the walls, at a fraction of the noise.
    for name, mesh in (("Walls", walls(hall, time_of_day)), ("Roof", roof(hall, time_of_day))):
        shell = stage.add(name, mesh)
        shell.visible_shadow = shell.visible_diffuse = shell.visible_glossy = False
    sun: Any = stage.sun.data
    sun.color, sun.energy, sun.angle = (1.0, 0.96, 0.9), 3.2, np.radians(14)
    if time_of_day != "day":
        bpy.data.objects.remove(stage.sun)
        bpy.data.lights.remove(sun)
        for place in lamp_places(hall):
            stage.mark_bulb(place - 0.3 * UP, _LAMPLIGHT, 190)
    assert scene.world is not None
    g = Graph.of(scene.world)
    g.node(
        "ShaderNodeOutputWorld", {"Surface": g.node("ShaderNodeBackground", {"Color": _AMBIENT * left})[0]}
    )
    scene.world.cycles.sampling_method = "NONE"
    stage.add("Floor", floor(rng, hall))
    for name, mesh in furnish(rng, hall):
        stage.add(name, mesh)
    scene.cycles.diffuse_bounces = 0
