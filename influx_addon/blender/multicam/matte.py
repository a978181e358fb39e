"""Matte meshes that join the scene for a while: the walkers, and the probes that measure light."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ...arrays import Floats, Ints
from ...motion.people.meshes import Figure
from ...multicam.compositing.bodies import Body
from ..changes import Changes
from ..worlds.nodes import Graph
from ..worlds.stage import triangle_mesh
from .fixed_camera import FixedCamera

COLOUR = "colour"


def add_matte(
    changes: Changes, fixed_camera: FixedCamera, points_m: Floats, triangles: Ints, colours: Floats
) -> Any:
    mesh = changes.own(triangle_mesh("InFlux matte", points_m, triangles))
    rgba = np.column_stack([colours, np.ones(len(colours))]).astype(np.float32)
    mesh.color_attributes.new(COLOUR, "FLOAT_COLOR", "POINT").data.foreach_set("color", rgba.ravel())
    material = changes.own(bpy.data.materials.new("InFlux matte"))
    graph = Graph.of(material)
    colour = graph.node("ShaderNodeAttribute", attribute_name=COLOUR)["Color"]
    graph.node(
        "ShaderNodeOutputMaterial", {"Surface": graph.node("ShaderNodeBsdfDiffuse", {"Color": colour})[0]}
    )
    mesh.materials.append(material)
    obj = changes.own(bpy.data.objects.new("InFlux matte", mesh))
    _move(obj, fixed_camera.in_scene(points_m))
    mesh.update(calc_edges=True)
    fixed_camera.scene.collection.objects.link(obj)
    return obj


class Crowd:
    """The walkers as objects, for frames that are traced whole."""

    def __init__(self, changes: Changes, fixed_camera: FixedCamera, figures: Sequence[Figure]) -> None:
        self._fixed_camera = fixed_camera
        self.objects = [add_matte(changes, fixed_camera, f.points, f.triangles, f.colours) for f in figures]

    def pose(self, bodies: Sequence[Body]) -> None:
        for obj, body in zip(self.objects, bodies, strict=True):
            _move(obj, self._fixed_camera.in_scene(body.points))


def _move(obj: Any, points: Floats) -> None:
    obj.data.vertices.foreach_set("co", points.astype(np.float32).ravel())
    obj.data.update()
