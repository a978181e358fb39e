"""The finishes of a town. Walls read their pattern from the grain's x + y and z, and floors from its x and y."""

from functools import partial

import bpy
import numpy as np

from ..lamps import GLOW, GLOW_TINT
from ..materials import COLOUR_ATTRIBUTE, Shader, make_material
from ..nodes import Graph, Value
from ..paint import Finish, rgb

_FILL = {"day": (0.62, 0.6, 0.56), "dusk": (0.1, 0.1, 0.14), "night": (0.045, 0.042, 0.05)}
_GLOWS = {
    Finish.LIT_GLASS: (1.0, 0.72, 0.4, 0.55),
    Finish.DISPLAY: (1.0, 0.88, 0.7, 0.9),
    Finish.SIGN: (1.0, 1.0, 1.0, 0.9),
    Finish.LAMP_GLASS: (1.0, 0.8, 0.55, 20.0),
    Finish.HEAD_LIGHT: (1.0, 0.96, 0.88, 25.0),
    Finish.TAIL_LIGHT: (1.0, 0.03, 0.02, 5.0),
}


def street_material(finish: Finish, time_of_day: str) -> bpy.types.Material:
    material = make_material(finish, None, np.array(_FILL[time_of_day]), _SHADERS.get(finish))
    if finish in _GLOWS:
        material[GLOW] = _GLOWS[finish]
    if finish in (Finish.DISPLAY, Finish.SIGN):
        material[GLOW_TINT] = COLOUR_ATTRIBUTE
    return material


def _weathered(g: Graph, colour: Value, *layers: tuple[Value, float]) -> Value:
    """A diffuse surface that each layer of noise lightens and darkens by its depth."""
    for noise, depth in layers:
        colour = g.vector("MULTIPLY", colour, g.remap(noise, (0.25, 0.75), (1 - depth, 1 + depth)))
    return g.node("ShaderNodeBsdfDiffuse", {"Color": colour})[0]


def _up_wall(g: Graph, grain: Value) -> Value:
    x, y, z = g.axes(grain)
    return g.node("ShaderNodeCombineXYZ", {0: g.math("ADD", x, y), 1: z})[0]


def _courses(
    g: Graph, colour: Value, place: Value, unit_m: tuple[float, float, float], spread: float, joint: Value
) -> Value:
    """Bonded units of a length, a height and half a joint, each of its own shade."""
    inputs = {
        "Vector": place,
        "Color1": g.vector("MULTIPLY", colour, (1 - spread, 1 - spread, 1 - 0.85 * spread)),
        "Color2": g.vector("MULTIPLY", colour, (1 + spread, 1 + spread, 1 + 0.85 * spread)),
        "Mortar": joint,
        "Scale": 1,
        "Mortar Smooth": 0.4,
    }
    sizes = dict(zip(("Brick Width", "Row Height", "Mortar Size"), unit_m, strict=True))
    return g.node("ShaderNodeTexBrick", inputs | sizes)[0]


def _brick(g: Graph, colour: Value, grain: Value) -> Value:
    place = _up_wall(g, grain)
    wall = _courses(g, colour, place, (0.225, 0.075, 0.007), 0.45, rgb("a39b8e"))
    return _weathered(g, wall, (g.noise(place, 0.7, 4, 0.95, flat=True), 0.3))


def _ashlar(g: Graph, colour: Value, grain: Value) -> Value:
    place = _up_wall(g, grain)
    wall = _courses(g, colour, place, (0.9, 0.42, 0.008), 0.13, g.vector("MULTIPLY", colour, [0.45] * 3))
    return _weathered(g, wall, (g.noise(place, (1.1, 0.8, 1), 4, 0.95, flat=True), 0.25))


def _stucco(g: Graph, colour: Value, grain: Value) -> Value:
    place = _up_wall(g, grain)
    stains, sand = g.noise(place, (1.1, 0.3, 1), 2, 0.7, flat=True), g.noise(place, 45, 1, 1, flat=True)
    return _weathered(g, colour, (stains, 0.15), (sand, 0.1))


def _lapped(g: Graph, colour: Value, grain: Value, length_m: float, spread: float) -> Value:
    """Rows that each lie in the shadow of the one above."""
    place, row_m = _up_wall(g, grain), 0.17
    rows = _courses(
        g, colour, place, (length_m, row_m, 0.005), spread, g.vector("MULTIPLY", colour, [0.3] * 3)
    )
    lap = g.math("FRACT", g.math("DIVIDE", g.axes(grain)[2], row_m))
    shaded = g.vector("MULTIPLY", rows, g.remap(lap, (0.7, 1), (1, 0.45)))
    return _weathered(g, shaded, (g.noise(place, 0.9, 3, 0.9, flat=True), 0.05 + spread))


def _asphalt(g: Graph, colour: Value, grain: Value) -> Value:
    wear, chips = g.noise(grain, (0.2, 0.45, 1), 3, 0.75, flat=True), g.noise(grain, 42, 1, 1, flat=True)
    crack = g.math("ABSOLUTE", g.math("SUBTRACT", wear, 0.6))
    cracked = g.vector("MULTIPLY", colour, g.remap(crack, (0, 0.002), (0.6, 1)))
    return _weathered(g, cracked, (wear, 0.25), (chips, 0.45))


def _paved(g: Graph, colour: Value, grain: Value, unit_m: tuple[float, float, float], spread: float) -> Value:
    floor = _courses(g, colour, grain, unit_m, spread, g.vector("MULTIPLY", colour, [0.3] * 3))
    stains, grit = g.noise(grain, 0.5, 3, 0.8, flat=True), g.noise(grain, 70, 0, flat=True)
    return _weathered(g, floor, (stains, 0.25), (grit, 0.16))


def _lawn(g: Graph, colour: Value, grain: Value) -> Value:
    dry = g.remap(g.noise(grain, 0.3, 2, 0.8, flat=True), (0.4, 0.8))
    turf = g.mix(dry, colour, g.vector("MULTIPLY", colour, (1.9, 1.25, 1.2)))
    return _weathered(g, turf, (g.noise(grain, 11, 2, 1, flat=True), 0.7))


def _polished(g: Graph, colour: Value, grain: Value, ior: float, roughness: float) -> Value:
    inputs = {"Base Color": colour, "Roughness": roughness, "IOR": ior}
    return g.node("ShaderNodeBsdfPrincipled", inputs, distribution="GGX")[0]


def _display(g: Graph, colour: Value, grain: Value) -> Value:
    """Goods mirror the street as a pane that faces +y would. A real pane would hide them from the depth pass."""
    pane = g.node("ShaderNodeVectorTransform", {0: (0, 1, 0)}, convert_from="OBJECT", convert_to="WORLD")[0]
    inputs = {"Color": 0.07, "Roughness": 0.02, "Normal": g.vector("NORMALIZE", pane)}
    mirror = g.node("ShaderNodeBsdfAnisotropic", inputs)[0]
    return g.node("ShaderNodeAddShader", {0: _weathered(g, colour), 1: mirror})[0]


_GLASS = partial(_polished, ior=2.2, roughness=0.02)
_LACQUER = partial(_polished, ior=1.6, roughness=0.09)
_SHADERS: dict[Finish, Shader] = {
    Finish.BRICK: _brick,
    Finish.ASHLAR: _ashlar,
    Finish.STUCCO: _stucco,
    Finish.SIDING: partial(_lapped, length_m=3.6, spread=0.04),
    Finish.ROOFING: partial(_lapped, length_m=0.24, spread=0.28),
    Finish.ASPHALT: _asphalt,
    Finish.PAVING: partial(_paved, unit_m=(0.6, 0.4, 0.006), spread=0.17),
    Finish.SETTS: partial(_paved, unit_m=(0.2, 0.125, 0.007), spread=0.38),
    Finish.LAWN: _lawn,
    Finish.LACQUER: _LACQUER,
    Finish.GLASS: _GLASS,
    Finish.LIT_GLASS: _GLASS,
    Finish.DISPLAY: _display,
    Finish.SIGN: lambda g, colour, _: _weathered(g, colour),
    Finish.LAMP_GLASS: _LACQUER,
    Finish.HEAD_LIGHT: _GLASS,
    Finish.TAIL_LIGHT: _LACQUER,
}
