"""A town being built: its plan, its stock of models, and where people may walk."""

from collections.abc import Callable
from typing import Any

import bpy
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from ....arrays import Floats, length
from ..mesh import Mesh
from ..paint import Finish
from ..trees import OAK, tree
from . import furniture
from .greenery import avenue_species, season
from .layout import Layout
from .parts import any_of
from .props import Model, Props
from .vehicles import Garage

_FINE_TREES_M = 50.0


class Town:
    def __init__(self, scene: bpy.types.Scene, rng: Generator) -> None:
        self.rng, self.layout, self.props = rng, Layout.draw(rng), Props(scene)
        self.garage = Garage(self.props, rng, driven=False)
        self.ironwork = any_of(rng, Finish.SATIN, "23272a 1d3329 1f2a3d 4a4f54")
        self.trees: list[Any] = []
        self.walkways: list[Floats] = []
        self._leaves, self._species = season(rng), avenue_species(rng)
        self._lamp = (furniture.lantern if rng.random() < 0.65 else furniture.mast_lamp)(self.ironwork)
        self._stock: dict[tuple[str, int], Model] = {}

    def put(
        self,
        name: str,
        category: str,
        make: Callable[[], Mesh],
        place: ArrayLike,
        angle_rad: float = 0,
        scale: ArrayLike = 1,
        variants: int = 1,
    ) -> Any:
        """One of so many `variants` of the thing called `name`. Each is made when it is first needed."""
        key = name, int(self.rng.integers(variants))
        if key not in self._stock:
            self._stock[key] = self.props.model(name, category, make())
        placed = self.props.put(self._stock[key], place, angle_rad, scale)
        if category == "tree":
            self.trees.append(placed)
        return placed

    def lamp(self, place: Floats, angle_rad: float) -> None:
        mesh, bulb = self._lamp
        post = self.put("Street lamp", "lamp", lambda: mesh, place, angle_rad)
        self.props.mark_bulb(post, bulb, round(14 * float(bulb[2]) ** 2))

    def tree(self, place: Floats, scale: float = 1) -> None:
        rng, far = self.rng, bool(length(place) > _FINE_TREES_M)
        name = "Far tree" if far else "Tree"
        turn_rad, size = rng.uniform(0, 2 * np.pi), scale * rng.uniform(0.92, 1.1)
        self.put(name, "tree", lambda: tree(rng, self._species, self._leaves, far), place, turn_rad, size)

    def grove(self, place: Floats) -> None:
        """A big, coarse tree for the edge of town."""
        rng = self.rng
        turn_rad, size = rng.uniform(0, 2 * np.pi), rng.uniform(1.3, 1.9)
        self.put("Wood", "tree", lambda: tree(rng, OAK, self._leaves * 0.8, True), place, turn_rad, size)
