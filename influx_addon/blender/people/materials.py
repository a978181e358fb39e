"""Skin, hair and fabrics. All people share them, since colours and patterns come from each mesh's attributes."""

from typing import Any

import bpy

from ..worlds.nodes import Graph, Value

COLOUR, CHART, HEM = "colour", "chart", "hem_m"
# Roughness, and how much it mirrors.
_SHINE = {"skin": (0.5, 0.3), "hair": (0.5, 0.12), "gloss": (0.12, 0.5), "leather": (0.45, 0.35)}
_MATTE = (0.9, 0.1)


def make_material(name: str, unit_m: float) -> Any:
    """One of `patches.MATERIALS`."""
    material: Any = bpy.data.materials.new(f"Person {name}")
    g = Graph.of(material)
    colour, chart, hem = (
        g.node("ShaderNodeAttribute", attribute_name=attribute)[output]
        for attribute, output in ((COLOUR, "Color"), (CHART, "Vector"), (HEM, "Fac"))
    )
    roughness, specular = _SHINE.get(name, _MATTE)
    inputs: dict[str, Value] = {"Roughness": roughness, "Specular IOR Level": specular}
    if name == "skin":
        colour = _shaded(g, colour, g.noise(chart, 130, 2, 0.8), 0.16)
    elif name == "hair":
        colour = _shaded(g, colour, g.noise(chart, 700, 0), 0.6)
    elif name != "gloss":
        colour, folds = _fabric(g, name, colour, chart, hem)
        bump = {"Height": folds, "Distance": 0.011 / unit_m, "Strength": 0.8}
        inputs["Normal"] = g.node("ShaderNodeBump", bump)[0]
    surface = g.node("ShaderNodeBsdfPrincipled", {**inputs, "Base Color": colour}, distribution="GGX")[0]
    g.node("ShaderNodeOutputMaterial", {"Surface": surface})
    return material


def _shaded(g: Graph, colour: Value, noise: Value, contrast: float) -> Value:
    return _scaled(g, colour, g.remap(noise, (0.25, 0.75), (1 - contrast, 1 + contrast)))


def _scaled(g: Graph, colour: Value, factor: Value) -> Value:
    return g.node("ShaderNodeVectorMath", {0: colour, "Scale": factor}, operation="SCALE")[0]


def _bars(g: Graph, along: Value, period_m: float, share: float) -> Value:
    return g.math("LESS_THAN", g.math("FRACT", g.math("DIVIDE", along, period_m)), share)


def _fabric(g: Graph, name: str, colour: Value, chart: Value, hem: Value) -> tuple[Value, Value]:
    """The colour with its weave, pattern and stitched hems, and the height of its folds."""
    x, y, z = g.axes(chart)
    around = g.math("ADD", g.math("ABSOLUTE", y), g.math("MULTIPLY", x, 0.6))
    if name == "stripes":
        colour = g.mix(_bars(g, z, 0.034, 0.35), colour, 0.55)
    elif name == "check":
        for along in (z, around):
            colour = _scaled(g, colour, g.remap(_bars(g, along, 0.046, 0.45), (0, 1), (1.25, 0.6)))
            colour = g.mix(g.math("MULTIPLY", _bars(g, along, 0.046, 0.06), 0.5), colour, 0.5)
    weave = {"denim": ((700, 700, 200), 0.28), "knit": ((520, 520, 200), 0.25)}.get(name, (600, 0.15))
    colour = _shaded(g, colour, g.noise(chart, weave[0], 0), weave[1])
    seam = g.remap(g.math("ABSOLUTE", g.math("SUBTRACT", hem, 0.016)), (0.0005, 0.002), (0.55, 1))
    # Folds run aslant, down and away from the body's middle.
    slanted = g.node("ShaderNodeCombineXYZ", {0: x, 1: y, 2: g.math("MULTIPLY_ADD", around, 0.7, z)})[0]
    folds = g.node(
        "ShaderNodeTexNoise",
        {"Vector": g.vector("MULTIPLY", slanted, (7, 7, 24)), "Scale": 1, "Detail": 0, "Distortion": 0.7},
    )[0]
    if name == "denim":
        colour = _shaded(g, colour, folds, 0.2)
    return _scaled(g, colour, seam), folds
