"""One light shader for each finish. Colour comes from the mesh, so a whole scene shares a few materials."""

from collections.abc import Callable

import bpy
import numpy as np

from ...arrays import Floats
from .nodes import Graph, Value
from .paint import Finish, rgb
from .sky import Sky

COLOUR_ATTRIBUTE = "colour"
GRAIN_ATTRIBUTE = "grain"
_CREAM = rgb("e8e0cf")

Shader = Callable[[Graph, Value, Value], Value]


def make_material(
    finish: Finish, haze: Sky | None, fill: Floats | None, own: Shader | None = None
) -> bpy.types.Material:
    """With `haze`, the surface fades into that sky's horizon with distance, which needs no volume.

    With `fill`, it bounces light as though it were also lit by that much from all sides. This stands for
    the later bounces in a room, without their noise. A world brings its `own` shader for a finish that only it has.
    """
    material = bpy.data.materials.new(finish.name.title())
    # Lampshades, haze and fill are faint. Sampling them as lights would add nothing but noise.
    material.cycles.emission_sampling = "NONE"
    g = Graph.of(material)
    colour = g.node("ShaderNodeAttribute", attribute_name=COLOUR_ATTRIBUTE)["Color"]
    grain = g.node("ShaderNodeAttribute", attribute_name=GRAIN_ATTRIBUTE)["Vector"]
    shader = (own or _SHADERS[finish])(g, colour, grain)
    if haze is not None:
        distance_m = g.node("ShaderNodeCameraData")["View Distance"]
        share = g.math("DIVIDE", distance_m, g.math("ADD", distance_m, haze.visibility_m))
        shader = g.mix_shaders(share, shader, g.node("ShaderNodeEmission", {"Color": haze.air})[0])
    # Cycles skips the branch that a ray does not take, and bounced light needs no texture or gloss.
    ray = g.node("ShaderNodeLightPath")
    bounced = _matte(g, colour)
    if fill is not None:
        # A short ray is in a nook, which little of that light reaches.
        openness = g.remap(ray["Ray Length"], (0.3, 1.8))
        extra = g.node(
            "ShaderNodeEmission", {"Color": g.vector("MULTIPLY", colour, fill), "Strength": openness}
        )[0]
        bounced = g.node("ShaderNodeAddShader", {0: bounced, 1: extra})[0]
    shader = g.mix_shaders(ray["Is Camera Ray"], bounced, shader)
    g.node("ShaderNodeOutputMaterial", {"Surface": shader})
    return material


def _matte(g: Graph, colour: Value) -> Value:
    return g.node("ShaderNodeBsdfDiffuse", {"Color": colour})[0]


def _bumps(g: Graph, height: Value, depth_m: float) -> Value:
    return g.node("ShaderNodeBump", {"Height": height, "Distance": depth_m})[0]


def _rough(g: Graph, colour: Value, height: Value, depth_m: float) -> Value:
    return g.node("ShaderNodeBsdfDiffuse", {"Color": colour, "Normal": _bumps(g, height, depth_m)})[0]


def _glossy(g: Graph, colour: Value, roughness: Value, metallic: float = 0) -> Value:
    inputs = {"Base Color": colour, "Roughness": roughness, "Metallic": metallic}
    return g.node("ShaderNodeBsdfPrincipled", inputs, distribution="GGX")[0]


def _mottled(g: Graph, colour: Value, noise: Value, depth: float) -> Value:
    return g.vector("MULTIPLY", colour, g.remap(noise, (0.3, 0.7), (1 - depth, 1 + depth / 2)))


def _waves(g: Graph, grain: Value, period_m: float) -> Value:
    """A sine along each axis."""
    return g.vector("SINE", g.vector("MULTIPLY", grain, [2 * np.pi / period_m] * 3))


def _total(g: Graph, vector: Value) -> Value:
    return g.vector("DOT_PRODUCT", vector, (1, 1, 1))


def _satin(g: Graph, colour: Value, grain: Value) -> Value:
    return _glossy(g, _mottled(g, colour, g.noise(grain, (25, 260, 260), 0), 0.05), 0.42)


def _plaster(g: Graph, colour: Value, grain: Value) -> Value:
    return _matte(g, _mottled(g, colour, g.noise(grain, 9, 3, 1.0), 0.13))


def _trellis(g: Graph, colour: Value, grain: Value) -> Value:
    """A trellis with a flower in each cell. The wall's grain sets its size and proportions."""
    x, y, _ = g.axes(_waves(g, grain, 1.0))
    petals = g.axes(_waves(g, grain, 0.2))
    lattice = g.math("ABSOLUTE", g.math("ADD", x, y))
    figure = g.math("MULTIPLY_ADD", g.math("MULTIPLY", petals[0], petals[1]), 0.22, lattice)
    ink = g.math("MAXIMUM", g.remap(lattice, (0.13, 0.1)), g.remap(figure, (1.5, 1.54), (0, 0.7)))
    return _wallpaper(g, colour, grain, ink)


def _stripes(g: Graph, colour: Value, grain: Value) -> Value:
    wave = g.axes(_waves(g, grain, 1.0))[0]
    pinstripe = g.math("COMPARE", wave, -0.35, 0.13)
    return _wallpaper(g, colour, grain, g.math("MAXIMUM", g.remap(wave, (0.1, 0.14), (0, 0.7)), pinstripe))


def _floral(g: Graph, colour: Value, grain: Value) -> Value:
    """Five-petalled flowers, strewn on a shaken grid."""
    cell = g.node(
        "ShaderNodeTexVoronoi", {"Vector": grain, "Scale": 1.4, "Randomness": 0.5}, voronoi_dimensions="2D"
    )
    x, y, _ = g.axes(g.vector("SUBTRACT", grain, cell["Position"]))
    turn = g.math("MULTIPLY_ADD", g.math("ARCTAN2", y, x), 2.5, g.math("MULTIPLY", cell["Color"], 9))
    outline = g.math("MULTIPLY_ADD", g.math("ABSOLUTE", g.math("SINE", turn)), 0.11, 0.03)
    ink = g.math("COMPARE", g.math("SUBTRACT", cell["Distance"], outline), 0.05, outline)
    return _wallpaper(g, colour, grain, ink)


def _wallpaper(g: Graph, colour: Value, grain: Value, ink: Value) -> Value:
    return _matte(g, _mottled(g, g.mix(ink, colour, _CREAM), g.noise(grain, (70, 25, 1), 0, flat=True), 0.1))


def _wood(g: Graph, colour: Value, grain: Value) -> Value:
    rings = g.math("FRACT", g.math("MULTIPLY", g.noise(grain, (0.7, 9, 9), 0), 11))
    fibres = g.noise(grain, (7, 170, 170), 1, 0.8)
    return _glossy(g, _mottled(g, colour, g.math("MULTIPLY_ADD", rings, -0.17, fibres), 0.3), 0.38)


def _fabric(g: Graph, colour: Value, grain: Value) -> Value:
    weave = g.math("MULTIPLY_ADD", _total(g, _waves(g, grain, 0.004)), 0.06, g.noise(grain, 70, 1, 1.0))
    return _matte(g, _mottled(g, colour, weave, 0.25))


def _plaid(g: Graph, colour: Value, grain: Value) -> Value:
    x, y, z = (g.math("GREATER_THAN", wave, 0.45) for wave in g.axes(_waves(g, grain, 0.075)))
    stripes = g.math("MULTIPLY", g.math("ADD", g.math("ADD", x, y), z), 0.27)
    return _fabric(g, g.mix(stripes, colour, _CREAM), grain)


def _print(g: Graph, colour: Value, grain: Value) -> Value:
    figure = g.math("ABSOLUTE", g.math("SUBTRACT", g.noise(grain, 24, 0), 0.5))
    return _fabric(g, g.mix(g.remap(figure, (0.04, 0.03), (0, 0.8)), colour, _CREAM), grain)


def _glaze(g: Graph, colour: Value, grain: Value) -> Value:
    return _glossy(g, _mottled(g, colour, g.noise(grain, (25, 70, 70)), 0.14), 0.2)


def _metal(g: Graph, colour: Value, grain: Value) -> Value:
    return _glossy(g, _mottled(g, colour, g.noise(grain, (6, 500, 500), 0), 0.1), 0.36, metallic=1)


def _marble(g: Graph, colour: Value, grain: Value) -> Value:
    veins = g.math("ABSOLUTE", g.math("SUBTRACT", g.noise(grain, (2, 4, 4), 3, 0.45), 0.5))
    return _glossy(g, g.vector("MULTIPLY", colour, g.remap(veins, (0, 0.03), (0.66, 1))), 0.27)


def _masonry(g: Graph, colour: Value, grain: Value) -> Value:
    return _matte(g, _mottled(g, colour, g.noise(grain, 22, 2.5, 0.9), 0.42))


def _glow(g: Graph, colour: Value, grain: Value) -> Value:
    linen = _mottled(g, colour, g.noise(grain, (300, 60, 60), 0), 0.15)
    return g.node("ShaderNodeEmission", {"Color": linen, "Strength": 1.7})[0]


def _thin(g: Graph, colour: Value, front: Callable[[Value], Value]) -> Value:
    """A surface that light shines through, a little different on each instance."""
    own = g.node("ShaderNodeObjectInfo")["Random"]
    colour = g.vector("MULTIPLY", colour, g.mix(own, (0.72, 0.8, 0.9), (1.05, 0.98, 0.95)))
    through = g.node("ShaderNodeBsdfTranslucent", {"Color": g.vector("MULTIPLY", colour, (0.55, 0.58, 0.45))})
    return g.node("ShaderNodeAddShader", {0: front(colour), 1: through[0]})[0]


def _leaf(g: Graph, colour: Value, grain: Value) -> Value:
    """A leaf's grain runs from 0 at its stalk to 1 at its tip, with the midrib at y = 0."""
    along, across, _ = g.axes(g.vector("ABSOLUTE", grain))
    ribs = g.math("PINGPONG", g.math("SUBTRACT", along, across), 0.07)
    veins = g.remap(g.math("MINIMUM", ribs, across), (0.002, 0.014), (1.4, 0.97))
    return _thin(g, g.vector("MULTIPLY", colour, veins), lambda shade: _glossy(g, shade, 0.48))


def _blade(g: Graph, colour: Value, grain: Value) -> Value:
    return _thin(g, colour, lambda shade: _matte(g, shade))


def _bark(g: Graph, colour: Value, grain: Value) -> Value:
    furrows = g.math("ABSOLUTE", g.math("SUBTRACT", g.noise(grain, (20, 20, 3.5), 2, 0.4), 0.5))
    ridges = g.remap(furrows, (0, 0.1), (0.35, 1.15))
    flecked = _mottled(g, g.vector("MULTIPLY", colour, ridges), g.noise(grain, (160, 160, 90), 0), 0.3)
    return _rough(g, flecked, ridges, 0.007)


def _birch(g: Graph, colour: Value, grain: Value) -> Value:
    scars = g.remap(g.noise(grain, (5, 5, 17), 3, 0.75), (0.54, 0.6))
    return _matte(g, g.mix(scars, colour, rgb("2e2823")))


def _rock(g: Graph, colour: Value, grain: Value) -> Value:
    noise = g.noise(grain, 6, 3, 0.75)
    lichen = g.remap(noise, (0.57, 0.6), (0, 0.6))
    return _rough(g, g.mix(lichen, _mottled(g, colour, noise, 0.6), rgb("b5b58f")), noise, 0.012)


def _soil(g: Graph, colour: Value, grain: Value) -> Value:
    clods = g.noise(grain, 14, 3, 0.7, flat=True)
    patchy = _mottled(g, colour, g.noise(grain, 0.25, 2, 0.9, flat=True), 0.4)
    return _rough(g, _mottled(g, patchy, clods, 0.45), clods, 0.016)


def _snow(g: Graph, colour: Value, grain: Value) -> Value:
    crystals = _mottled(g, colour, g.noise(grain, 90, 1, 1.0, flat=True), 0.12)
    return _rough(g, crystals, g.noise(grain, 2.5, 4, 0.42, flat=True), 0.13)


def _water(g: Graph, colour: Value, grain: Value) -> Value:
    ripples = _bumps(g, g.noise(grain, (2, 5, 1), 1, 0.3, flat=True), 0.012)
    return g.node("ShaderNodeBsdfPrincipled", {"Base Color": colour, "Roughness": 0.04, "Normal": ripples})[0]


def _scuffed(g: Graph, colour: Value, grain: Value) -> Value:
    return _matte(g, _mottled(g, colour, g.noise(grain, (4, 14, 14), 1, 0.9), 0.1))


def _concrete(g: Graph, colour: Value, grain: Value) -> Value:
    return _matte(g, _mottled(g, colour, g.noise(grain, 2.2, 3, 0.9, flat=True), 0.2))


_SHADERS: dict[Finish, Shader] = {
    Finish.SATIN: _satin,
    Finish.PLASTER: _plaster,
    Finish.TRELLIS: _trellis,
    Finish.STRIPES: _stripes,
    Finish.FLORAL: _floral,
    Finish.WOOD: _wood,
    Finish.FABRIC: _fabric,
    Finish.PLAID: _plaid,
    Finish.PRINT: _print,
    Finish.GLAZE: _glaze,
    Finish.METAL: _metal,
    Finish.MARBLE: _marble,
    Finish.MASONRY: _masonry,
    Finish.GLOW: _glow,
    Finish.LEAF: _leaf,
    Finish.BLADE: _blade,
    Finish.BARK: _bark,
    Finish.BIRCH: _birch,
    Finish.ROCK: _rock,
    Finish.SOIL: _soil,
    Finish.SNOW: _snow,
    Finish.WATER: _water,
    Finish.SCUFFED: _scuffed,
    Finish.CONCRETE: _concrete,
}
