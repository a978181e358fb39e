"""A mesh as Cycles is handed it, and the search for its nearest triangles."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...arrays import Floats, Ints, dot, length
from ...passes.bodies import groups
from ..scene.ray_casting import Shape
from ..scene.surfaces import read_values

_FAR = 1e30
_MAX_SLICES = 16
_SLICE_IN_SIDES = 0.1


@dataclass(eq=False)
class RenderedMesh:
    vertices: Floats
    triangles: Ints
    """Empty for hair curves and point clouds."""
    content: int
    topology: int
    flexes: bool = False

    @cached_property
    def box(self) -> Floats:
        return np.array([np.nanmin(self.vertices, axis=0), np.nanmax(self.vertices, axis=0)], float)

    @cached_property
    def _search(self) -> tuple[Ints, Any]:
        normals = Shape(self.vertices, self.triangles).normals(np.arange(len(self.triangles)))
        triangles = self.triangles[dot(normals, normals) > 0]
        return triangles, Shape(self.vertices, triangles).tree()

    def vertices_at(self, corners: Ints, phase: Floats) -> Floats:
        return self.vertices[corners]

    def nearest(self, points: Floats, reach: Floats, phase: Floats) -> tuple[Ints, Floats]:
        triangles, tree = self._search
        table: list[Any] = []
        places = zip(*points.T.tolist(), strict=True)
        for index, hit in enumerate(map(tree.find_nearest, places, np.minimum(reach, _FAR).tolist())):
            if hit[2] is not None:
                table += index, hit[2], hit[3]
        found, triangle, gap = np.array(table).reshape(-1, 3).T
        corners, distance = np.zeros((len(points), 3), int), np.full(len(points), np.inf)
        corners[found.astype(int)], distance[found.astype(int)] = triangles[triangle.astype(int)], gap
        return corners, distance


class FlexingMesh(RenderedMesh):
    """It deforms while a rolling shutter reads out: each vertex goes straight from one sample to the next."""

    def __init__(
        self, first: RenderedMesh, middle: RenderedMesh, last: RenderedMesh, end_phase: float
    ) -> None:
        content = _digest(*(str(mesh.content).encode() for mesh in (first, middle, last)))
        super().__init__(middle.vertices, middle.triangles, content, middle.topology, flexes=True)
        self._moves, self._end = np.array([first.vertices, last.vertices], float) - middle.vertices, end_phase
        self._slices: dict[int, RenderedMesh] = {0: middle}

    @cached_property
    def box(self) -> Floats:
        places = np.concatenate([self.vertices, *(self.vertices + self._moves)])
        return np.array([np.nanmin(places, axis=0), np.nanmax(places, axis=0)])

    def vertices_at(self, corners: Ints, phase: Floats) -> Floats:
        time = phase[:, None] / self._end
        return self.vertices[corners] + np.abs(time)[..., None] * self._moves[(time > 0).astype(int), corners]

    def nearest(self, points: Floats, reach: Floats, phase: Floats) -> tuple[Ints, Floats]:
        """Searched in the mesh of a nearby time, which is off by a small part of a triangle."""
        count, slack = self._slicing
        corners, distance = np.zeros((len(points), 3), int), np.full(len(points), np.inf)
        for index, group in groups(np.rint(phase / self._end * count).astype(int)):
            if index not in self._slices:
                vertices = self.vertices + abs(index) / count * self._moves[int(index > 0)]
                self._slices[index] = RenderedMesh(
                    vertices.astype(np.float32), self.triangles, 0, self.topology
                )
            corners[group], distance[group] = self._slices[index].nearest(
                points[group], reach[group] + slack, phase[group]
            )
        return corners, distance

    @cached_property
    def _slicing(self) -> tuple[int, float]:
        """The times that are searched in each half of the readout, and how far a vertex may be from there."""
        farthest = float(np.nanmax(length(self._moves)))
        sides = length(self.vertices[self.triangles[:, 0]] - self.vertices[self.triangles[:, 1]])
        step = max(_SLICE_IN_SIDES * float(np.nanmedian(sides)), farthest / _MAX_SLICES, 1e-30)
        count = round(farthest / step)
        return count, farthest / max(2 * count, 0.5)


def through_readout(samples: Sequence[RenderedMesh], end_phase: float) -> RenderedMesh:
    """One mesh from its first, middle and last sample. Like Cycles, it ignores a sample that is meshed otherwise."""
    first, middle, last = (mesh if mesh.topology == samples[1].topology else samples[1] for mesh in samples)
    still = first.content == middle.content == last.content
    return middle if still else FlexingMesh(first, middle, last, end_phase)


def read_mesh(obj: Any, known: dict[int, RenderedMesh]) -> RenderedMesh | None:
    data, is_mesh = obj.data, obj.type == "MESH"
    if "position" not in data.attributes or (is_mesh and not len(data.polygons)):
        return None
    vertices = read_values(data.attributes["position"].data, "vector", 3, np.float32)
    # Triangles do not tell the topology, since a face that bends may be split otherwise.
    corners = read_values(data.attributes[".corner_vert"].data, "value", 1, np.int32) if is_mesh else vertices
    topology = _digest(corners.tobytes(), str(len(vertices)).encode())
    content = _digest(vertices.tobytes(), str(topology).encode())
    if content in known or not len(vertices):
        return known.get(content)
    triangles = (
        read_values(data.loop_triangles, "vertices", 3, np.int32) if is_mesh else np.empty((0, 3), int)
    )
    return RenderedMesh(vertices, triangles, content, topology)


def _digest(*parts: bytes) -> int:
    digest = hashlib.sha1()
    for part in parts:
        digest.update(part)
    return int.from_bytes(digest.digest()[:7])
