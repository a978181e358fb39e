"""A painted sky and its sun. Blender's own sky models differ between versions and have no clouds."""

from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np
from numpy.random import Generator

from ...arrays import Floats
from .mesh import rotation
from .nodes import Graph, Value
from .paint import blend

_MOON_RAD = np.radians(1.1)


@dataclass(frozen=True)
class Sky:
    """The azimuth is anticlockwise from +x. `cloud` and `haze` run from 0 to 1.

    At night the moon takes the sun's place. At dusk a wide, low lamp stands for the glow in the west.
    """

    elevation_rad: float
    azimuth_rad: float
    cloud: float
    haze: float
    cloud_seed: float
    time_of_day: str = "day"

    @classmethod
    def draw(
        cls, rng: Generator, elevation_deg: tuple[float, float] = (13, 58), max_cloud: float = 0.85
    ) -> "Sky":
        return cls(
            elevation_rad=np.radians(rng.uniform(*elevation_deg)),
            azimuth_rad=rng.uniform(0, 2 * np.pi),
            cloud=rng.uniform(0.1, max_cloud),
            haze=rng.random() ** 2,
            cloud_seed=rng.uniform(0, 100),
        )

    def at(self, time_of_day: str) -> "Sky":
        if time_of_day == "day":
            return self
        elevation_rad = np.radians(12) if time_of_day == "dusk" else max(self.elevation_rad, np.radians(24))
        return replace(self, time_of_day=time_of_day, elevation_rad=elevation_rad, cloud=0.7 * self.cloud)

    @property
    def to_sun(self) -> Floats:
        return (rotation(self.azimuth_rad) @ rotation(-self.elevation_rad, "y"))[:, 0]

    @property
    def dusk(self) -> float:
        """1 with the sun near the horizon, and 0 once it is high."""
        return float(np.interp(np.degrees(self.elevation_rad), (10, 32), (1, 0)))

    @property
    def sunlight(self) -> Floats:
        if self.time_of_day != "day":
            return np.array([1.0, 0.5, 0.26] if self.time_of_day == "dusk" else [0.36, 0.5, 1.0])
        return blend(np.array([1.0, 0.94, 0.84]), np.array([1.0, 0.72, 0.45]), self.dusk)

    @property
    def horizon(self) -> Floats:
        return blend(np.array([0.6, 0.76, 0.98]), np.array([1.0, 0.74, 0.55]), self.dusk)

    @property
    def air(self) -> Floats:
        """The colour that far hills tend to."""
        if self.time_of_day != "day":
            return np.array([0.09, 0.085, 0.17] if self.time_of_day == "dusk" else [0.003, 0.005, 0.013])
        return blend(np.array([0.3, 0.45, 0.72]), self.horizon, 0.2 + 0.5 * self.haze)

    @property
    def visibility_m(self) -> float:
        """The distance at which half of what is seen is air."""
        return 4200 * 0.25**self.haze


def fair_sky(rng: Generator, time_of_day: str = "day") -> tuple[bpy.types.World, bpy.types.Object]:
    """A new world with a fair sky, and its sun or moon, not yet linked to a scene."""
    sky = Sky.draw(rng, elevation_deg=(30, 60), max_cloud=0.55).at(time_of_day)
    return make_world(sky), make_sun(sky)


def make_sun(sky: Sky) -> bpy.types.Object:
    veil = float(np.interp(sky.cloud, (0.65, 0.9), (0, 1)))
    light: Any = bpy.data.lights.new("Sun", "SUN")
    light.color = tuple(sky.sunlight)
    light.energy = 6.5 + 2 * sky.dusk - 3 * veil
    light.angle = np.radians(0.8 + 12 * veil)
    if sky.time_of_day != "day":
        energy, angle_deg = (2.2, 24) if sky.time_of_day == "dusk" else (0.6, 2.2)
        light.energy, light.angle = energy, np.radians(angle_deg)
    sun = bpy.data.objects.new("Sun", light)
    sun.rotation_euler = (0, np.pi / 2 - sky.elevation_rad, sky.azimuth_rad)
    return sun


def make_world(sky: Sky) -> bpy.types.World:
    world = bpy.data.worlds.new("Sky")
    # The sun is a lamp, so the sky is smooth and a tiny importance map does.
    world.cycles.sampling_method = "MANUAL"
    world.cycles.sample_map_resolution = 64
    g = Graph.of(world)
    view = g.node("ShaderNodeTexCoord")["Generated"]
    height = g.axes(view)[2]
    colour = {"day": _by_day, "dusk": _at_dusk, "night": _at_night}[sky.time_of_day](g, sky, view, height)
    g.node("ShaderNodeOutputWorld", {"Surface": g.node("ShaderNodeBackground", {"Color": colour})[0]})
    return world


def _by_day(g: Graph, sky: Sky, view: Value, height: Value) -> Value:
    zenith = blend(np.array([0.06, 0.19, 0.62]), sky.horizon, 0.25 * sky.haze)
    middle = blend(np.array([0.14, 0.35, 0.82]), sky.horizon, 0.4 * sky.haze + 0.15 * sky.dusk)
    clear = g.ramp(height, [(0, sky.horizon), (0.22, middle), (1, zenith)])
    glare = g.math("POWER", g.remap(g.vector("DOT_PRODUCT", view, sky.to_sun), (0.4, 1)), 7)
    lit = blend(np.full(3, 1.45), sky.sunlight * 1.5, 0.7 * sky.dusk)
    clouded = _clouded(g, sky, view, height, clear, lit, (0.52, 0.56, 0.66))
    return g.vector("MULTIPLY_ADD", glare, sky.sunlight * 1.1, clouded)


def _at_dusk(g: Graph, sky: Sky, view: Value, height: Value) -> Value:
    """Orange in the west, and in the east a pink belt over the earth's shadow."""
    zenith = (0.06, 0.11, 0.3)
    west = [
        (0, (1.5, 0.45, 0.09)),
        (0.1, (1.1, 0.46, 0.17)),
        (0.24, (0.45, 0.3, 0.3)),
        (0.5, (0.13, 0.17, 0.35)),
    ]
    east = [(0, (0.1, 0.11, 0.24)), (0.13, (0.3, 0.17, 0.26)), (0.35, (0.1, 0.14, 0.33))]
    westward = g.math("POWER", g.remap(g.vector("DOT_PRODUCT", view, sky.to_sun), (-0.5, 1)), 2)
    clear = g.mix(westward, *(g.ramp(height, [*stops, (1, zenith)]) for stops in (east, west)))
    lit = g.mix(westward, (0.42, 0.2, 0.26), (1.3, 0.45, 0.2))
    return _graded(g, _clouded(g, sky, view, height, clear, lit, (0.12, 0.1, 0.18)), seen=0.5, unseen=1)


def _at_night(g: Graph, sky: Sky, view: Value, height: Value) -> Value:
    clear = g.ramp(
        height, [(0, (0.006, 0.01, 0.026)), (0.3, (0.003, 0.006, 0.02)), (1, (0.002, 0.004, 0.014))]
    )
    off_moon = g.vector("LENGTH", g.vector("SUBTRACT", view, sky.to_sun))
    halo = g.math("POWER", g.remap(off_moon, (0.6, 0)), 5)
    seas = g.remap(g.noise(view, 75, 2, 0.5), (0.42, 0.58), (0.35, 1.0))
    moon = g.math("MULTIPLY", g.remap(off_moon, (_MOON_RAD, 0.96 * _MOON_RAD)), seas)
    cells = g.node("ShaderNodeTexVoronoi", {"Vector": view, "Scale": 55})
    magnitude = g.math("MULTIPLY_ADD", g.math("POWER", g.axes(cells["Color"])[0], 6), 2, 0.08)
    stars = g.math("MULTIPLY", g.remap(cells["Distance"], (0.085, 0.03)), magnitude)
    # Only the camera sees them: as lights they would be noise.
    seen = g.node("ShaderNodeLightPath")["Is Camera Ray"]
    points = g.math("MULTIPLY", g.math("MAXIMUM", moon, stars), seen)
    starry = g.vector("MULTIPLY_ADD", points, (0.92, 0.95, 1), clear)
    clouded = _clouded(g, sky, view, height, starry, (0.012, 0.016, 0.03), (0.005, 0.007, 0.014))
    return g.vector("MULTIPLY_ADD", halo, sky.sunlight * 0.06, _graded(g, clouded, seen=1, unseen=5))


def _graded(g: Graph, colour: Value, seen: float, unseen: float) -> Value:
    """As through a graduated filter, so that one exposure holds a deep sky and the ground that it lights."""
    is_seen = g.node("ShaderNodeLightPath")["Is Camera Ray"]
    return g.vector("MULTIPLY", colour, g.remap(is_seen, (0, 1), (unseen, seen)))


def _clouded(g: Graph, sky: Sky, view: Value, height: Value, clear: Value, lit: Value, thick: Value) -> Value:
    """Noise on a ceiling, so that clouds shrink towards the horizon. They are greyer where thick."""
    ceiling = g.vector("DIVIDE", view, g.math("ADD", g.math("ABSOLUTE", height), 0.22))
    density = g.noise(g.vector("ADD", ceiling, [sky.cloud_seed] * 3), 1.3, 4, 0.42, flat=True)
    edge = 0.66 - 0.28 * sky.cloud
    cloud = g.mix(g.remap(density, (edge + 0.05, edge + 0.24)), lit, thick)
    cover = g.math("MULTIPLY", g.remap(density, (edge, edge + 0.09)), g.remap(height, (0, 0.1)))
    return g.mix(cover, clear, cloud)
