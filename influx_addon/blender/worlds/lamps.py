"""What is lit after dark. Worlds mark their bulbs and glowing materials, and `switch_on` lights them."""

from typing import Any

import bpy

from .conditions import Conditions
from .nodes import Graph

GLOW = "influx_glow"
"""On a material: red, green, blue and strength."""
GLOW_TINT = "influx_glow_tint"
"""On such a material, if its glow shines through print: the name of the attribute that holds that colour."""
LAMP = "influx_lamp"
"""On an empty at a bulb: red, green, blue and watts."""

_MAX_BOUNCED_GLOW = 1.2
_BULB_RADIUS_M = 0.08


def switch_on(scene: bpy.types.Scene) -> None:
    """Unless it is day. What is on already stays as it is."""
    if Conditions.of(scene).time_of_day == "day":
        return
    for bulb in [obj for obj in scene.objects if obj.get(LAMP)]:
        _light(scene, bulb, *bulb.pop(LAMP))
    for material in bpy.data.materials:
        if material.get(GLOW) and material.is_editable and material.users:
            _glow(material, *material.pop(GLOW))


def _light(scene: bpy.types.Scene, bulb: Any, red: float, green: float, blue: float, power_w: float) -> None:
    light: Any = bpy.data.lights.new("Lamp", "POINT")
    light.color, light.energy, light.shadow_soft_size = (red, green, blue), power_w, _BULB_RADIUS_M
    lamp = bpy.data.objects.new("Lamp", light)
    lamp.parent, lamp.visible_camera = bulb, False
    scene.collection.objects.link(lamp)


def _glow(material: Any, red: float, green: float, blue: float, strength: float) -> None:
    g = Graph(material.node_tree)
    surface = material.node_tree.get_output_node("ALL").inputs["Surface"]
    colour: Any = (red, green, blue)
    if GLOW_TINT in material:
        tint = g.node("ShaderNodeAttribute", attribute_name=material[GLOW_TINT])["Color"]
        colour = g.vector("MULTIPLY", tint, colour)
    elif strength < _MAX_BOUNCED_GLOW:
        # What glows this faintly is a window, and no two are lit alike.
        rooms = g.noise(g.node("ShaderNodeNewGeometry")["Position"], 0.45, 0)
        shades = [(0, (0.25, 0.16, 0.1)), (0.5, (0.8, 0.72, 0.62)), (1, (1, 1.25, 1.9))]
        colour = g.vector("MULTIPLY", g.ramp(g.remap(rooms, (0.25, 0.75)), shades), colour)
    # Found only by chance, a small bright glass would speckle all that it lights.
    seen = g.node("ShaderNodeLightPath")["Is Camera Ray"]
    power = g.remap(seen, (0, 1), (min(strength, _MAX_BOUNCED_GLOW), strength))
    emission = g.node("ShaderNodeEmission", {"Color": colour, "Strength": power})[0]
    both = g.node("ShaderNodeAddShader", {0: surface.links[0].from_socket, 1: emission})[0]
    material.node_tree.links.new(both, surface)
