"""Hands meshes, instances and lamps to a Blender scene."""

from collections.abc import Callable
from functools import cache
from typing import Any, Literal

import bpy
import numpy as np
from mathutils import Vector

from ...arrays import Floats, Ints
from .conditions import Conditions
from .lamps import LAMP
from .materials import COLOUR_ATTRIBUTE, GRAIN_ATTRIBUTE, make_material
from .mesh import Mesh, xyz
from .nodes import Graph
from .paint import Finish
from .sampling import heading
from .sky import Sky, make_sun, make_world
from .wind import Wind

DOORWAY = "influx_doorway"
"""On an empty at the foot of an open doorway, whose y axis leads through it."""
Sway = Literal["whole", "with twigs"]


class Stage:
    """A scene being filled under one sky. It makes each material when a mesh first needs it.

    The scene's `Conditions` set the sky's time of day, and the wind.
    """

    def __init__(
        self, scene: bpy.types.Scene, sky: Sky, hazy: bool = False, fill: Floats | None = None
    ) -> None:
        self._scene, conditions = scene, Conditions.of(scene)
        self.time_of_day, sky = conditions.time_of_day, sky.at(conditions.time_of_day)
        # Its direction follows from the clouds, so that wind takes no draw from the world's generator.
        self.wind = Wind(conditions.wind, heading(np.array(sky.cloud_seed))) if conditions.wind else None
        self._material = cache(lambda finish: make_material(finish, sky if hazy else None, fill))
        scene.world = make_world(sky)
        self.sun = self._link(make_sun(sky))

    def add(self, name: str, mesh: Mesh) -> bpy.types.Object:
        return self._link(self._object(name, mesh))

    def scatter(
        self,
        name: str,
        mesh: Mesh | bpy.types.Mesh,
        places: Floats,
        eulers_rad: Floats,
        scales: Floats,
        sways: Sway | None = None,
    ) -> bpy.types.Object:
        """Instances of one mesh. Each has a place, XYZ Euler angles and a scale."""
        points = bpy.data.meshes.new(name)
        points.vertices.add(len(places))
        for attribute, values in (
            ("position", places),
            ("turn", eulers_rad),
            ("size", xyz(scales, scales, scales)),
        ):
            _store(points, attribute, values)
        holder = self._link(bpy.data.objects.new(name, points))
        holder["influx_class"] = name.lower()
        called = f"{name} model"
        model = self._object(called, mesh) if isinstance(mesh, Mesh) else bpy.data.objects.new(called, mesh)
        _instance(holder, model)
        if self.wind and sways:
            self.wind.bend(holder, model, flutters=sways == "with twigs")
        return holder

    def mark_bulb(self, place: Floats, colour: Floats, power_w: float) -> None:
        """A lamp that is on after dark."""
        bulb = self._link(bpy.data.objects.new("Bulb", None))
        bulb.location, bulb[LAMP] = tuple(place), (*colour.tolist(), power_w)

    def mark_doorway(self, foot: Floats, angle_rad: float) -> None:
        mark = self._link(bpy.data.objects.new("Passage", None))
        mark.location, mark.rotation_euler, mark[DOORWAY] = tuple(foot), (0, 0, angle_rad), True

    def bulb(self, place: Floats, colour: Floats, power_w: float) -> None:
        self._lamp("Bulb", "POINT", place, colour, power_w).data.shadow_soft_size = 0.07

    def panel(self, place: Floats, facing: Floats, size_m: Floats, colour: Floats, power_w: float) -> None:
        """An upright rectangle of light, `size_m` wide and high."""
        lamp = self._lamp("Daylight", "AREA", place, colour, power_w)
        lamp.rotation_euler = Vector(tuple(facing)).to_track_quat("-Z", "Y").to_euler()
        lamp.data.shape = "RECTANGLE"
        lamp.data.size, lamp.data.size_y = size_m

    def _lamp(self, name: str, kind: Any, place: Floats, colour: Floats, power_w: float) -> Any:
        light: Any = bpy.data.lights.new(name, kind)
        light.color, light.energy = tuple(colour), power_w
        lamp = bpy.data.objects.new(name, light)
        lamp.location = tuple(place)
        lamp.visible_camera = False
        return self._link(lamp)

    def _link(self, obj: bpy.types.Object) -> bpy.types.Object:
        self._scene.collection.objects.link(obj)
        return obj

    def _object(self, name: str, mesh: Mesh) -> bpy.types.Object:
        return bpy.data.objects.new(name, mesh_data(name, mesh, self._material))


def mesh_data(name: str, mesh: Mesh, material: Callable[[Finish], bpy.types.Material]) -> bpy.types.Mesh:
    data = triangle_mesh(name, mesh.points, mesh.triangles)
    _store(data, COLOUR_ATTRIBUTE, np.clip(mesh.colours, 0, 0.92))
    _store(data, GRAIN_ATTRIBUTE, mesh.grain)
    finishes, slots = np.unique(mesh.finishes, return_inverse=True)
    for finish in map(Finish, finishes):
        data.materials.append(material(finish))
    data.attributes.new("material_index", "INT", "FACE").data.foreach_set("value", slots.astype(np.int32))
    data.attributes.new("sharp_face", "BOOLEAN", "FACE").data.foreach_set("value", ~mesh.smooth)
    data.update(calc_edges=True)
    return data


def triangle_mesh(name: str, points: Floats, triangles: Ints) -> Any:
    """It has no edges until `update(calc_edges=True)`."""
    data: Any = bpy.data.meshes.new(name)
    data.vertices.add(len(points))
    data.loops.add(triangles.size)
    data.polygons.add(len(triangles))
    data.polygons.foreach_set("loop_start", np.arange(0, triangles.size, 3, dtype=np.int32))
    data.attributes[".corner_vert"].data.foreach_set("value", triangles.astype(np.int32).ravel())
    _store(data, "position", points)
    return data


def _store(data: bpy.types.Mesh, name: str, vectors: Floats) -> None:
    attribute: Any = data.attributes.get(name) or data.attributes.new(name, "FLOAT_VECTOR", "POINT")
    attribute.data.foreach_set("vector", vectors.astype(np.float32).ravel())


def _instance(holder: bpy.types.Object, model: bpy.types.Object) -> None:
    """Geometry nodes that put `model` on every point. The model itself stays out of the scene."""
    g, points = Graph.modifier(model.name)
    turn, size = (
        g.node("GeometryNodeInputNamedAttribute", {"Name": name}, data_type="FLOAT_VECTOR")[0]
        for name in ("turn", "size")
    )
    inputs = {
        "Points": points,
        "Instance": g.node("GeometryNodeObjectInfo", {"Object": model, "As Instance": True})["Geometry"],
        "Rotation": turn,
        "Scale": size,
    }
    g.attach(holder, g.node("GeometryNodeInstanceOnPoints", inputs)[0], "Scatter")
