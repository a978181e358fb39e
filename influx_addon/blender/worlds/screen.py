"""A glowing screen that shows a board, in an even grey. Its centre is the origin, and it faces -Y."""

from typing import Any

import bpy
import numpy as np

from ...arrays import Bools
from ...calibration.boards.aprilgrid import runs_of
from .nodes import Graph

_BLACK, _WHITE, _SURROUND = 0.02, 0.8, 0.1


def build_screen(scene: Any, bits: Bools, size_m: tuple[float, float]) -> None:
    """Fill an empty scene. The bits are faces and no texture, so that their edges are exact at any zoom."""
    half = np.array(size_m) / 2
    bit_m = (2 * half / bits.shape[::-1]).min()
    # The outermost bits are white, and stretch to the screen's rim.
    x, z = ((np.arange(count + 1) - count / 2) * bit_m for count in bits.shape[::-1])
    x[[0, -1]], z[[0, -1]] = np.outer(half, [-1, 1])
    for name, shown, level in (("Black", bits, _BLACK), ("White", ~bits, _WHITE)):
        quads = [
            [(x[start], 0, z[row]), (x[stop], 0, z[row]), (x[stop], 0, z[row + 1]), (x[start], 0, z[row + 1])]
            for row, start, stop in runs_of(shown[::-1])
        ]
        mesh = bpy.data.meshes.new(name)
        faces = np.arange(4 * len(quads)).reshape(-1, 4)
        mesh.from_pydata(np.reshape(quads, (-1, 3)).tolist(), [], faces.tolist())
        material: Any = bpy.data.materials.new(name)
        _glow(material, "ShaderNodeOutputMaterial", level)
        # Nothing here is lit, so Cycles need not treat thousands of faces as lamps.
        material.cycles.emission_sampling = "NONE"
        mesh.materials.append(material)
        scene.collection.objects.link(bpy.data.objects.new(name, mesh))
    scene.world = bpy.data.worlds.new("Hall")
    _glow(scene.world, "ShaderNodeOutputWorld", _SURROUND)
    scene.view_settings.view_transform = "Standard"


def _glow(owner: Any, output: str, level: float) -> None:
    graph = Graph.of(owner)
    graph.node(output, {"Surface": graph.node("ShaderNodeEmission", {"Color": level})[0]})
