"""The bake's awkward case: a closed room of pale boxes, whose bumps have grain at every size of a pixel."""

from typing import Any

import bpy
import numpy as np
from speed_mirror import box, marble


def _grainy(rng: np.random.Generator) -> Any:
    material = marble()
    tree = material.node_tree
    noise = tree.nodes["Noise Texture"]
    noise.noise_dimensions = "4D"
    for name, value in {"Detail": 12, "Scale": rng.uniform(2, 6), "W": rng.uniform(0, 10)}.items():
        noise.inputs[name].default_value = value
    tree.links.new(tree.nodes.new("ShaderNodeNewGeometry").outputs["Position"], noise.inputs["Vector"])
    tree.nodes["Voronoi Texture"].inputs["Scale"].default_value = 20
    tree.nodes["Bump"].inputs["Distance"].default_value = 0.02
    return material


def boxes_scene(seed: int) -> Any:
    """36 boxes in a room under one lamp. Each, and the room, has a material of its own."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    rng = np.random.default_rng(seed)
    box((0, 0, 1.5), (9, 9, 3), _grainy(rng))
    for cell in np.ndindex(6, 6):
        size = rng.uniform((0.3, 0.3, 0.3), (0.8, 0.8, 1.2))
        box((*(1.4 * (np.array(cell) - 2.5)), size[2] / 2), size, _grainy(rng))
    bpy.ops.object.light_add(type="AREA", radius=2, location=(0, 0, 2.9))
    bpy.context.object.data.energy = 400
    return bpy.context.scene
