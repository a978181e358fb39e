"""Puts things in the scene: an object with a class for each, and one mesh for all that look alike."""

from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import bpy
import numpy as np
from numpy.typing import ArrayLike

from ..conditions import Conditions
from ..lamps import LAMP
from ..mesh import Mesh
from ..stage import mesh_data
from .materials import street_material

CLASS = "influx_class"


@dataclass(frozen=True)
class Model:
    name: str
    category: str
    data: bpy.types.Mesh | None


class Props:
    def __init__(self, scene: bpy.types.Scene) -> None:
        self._scene = scene
        self._material = cache(partial(street_material, time_of_day=Conditions.of(scene).time_of_day))

    def model(self, name: str, category: str, mesh: Mesh) -> Model:
        return Model(name, category, mesh_data(name, mesh, self._material))

    def put(
        self,
        model: Model,
        place: ArrayLike = (0, 0, 0),
        angle_rad: float = 0,
        scale: ArrayLike = 1,
        parent: bpy.types.Object | None = None,
    ) -> Any:
        obj: Any = bpy.data.objects.new(model.name, model.data)
        obj.location, obj.scale = np.asarray(place, float), np.full(3, scale, float)
        obj.rotation_euler.z, obj.parent, obj[CLASS] = angle_rad, parent, model.category
        self._scene.collection.objects.link(obj)
        return obj

    def add(self, name: str, category: str, mesh: Mesh) -> Any:
        return self.put(self.model(name, category, mesh))

    def mark_bulb(self, lamp: bpy.types.Object, place: ArrayLike, power_w: float) -> None:
        self.put(Model("Bulb", "lamp", None), place, parent=lamp)[LAMP] = (1.0, 0.8, 0.55, power_w)
