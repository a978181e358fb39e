"""A scene's geometry at one frame, and where a point of its surfaces lies at another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from ..arrays import Floats, Ints, dot, unit


@dataclass(frozen=True)
class Body:
    """An object, or one instance of it."""

    name: str
    category: str
    instance: int
    """Its number among the bodies of this name."""
    whole: tuple[str, int]
    """The name and number of what it is a part of, as a wheel is of a car, or else its own."""


class Mesh(Protocol):
    vertices: Floats
    content: int
    """Equal for equal meshes."""
    topology: int
    """Equal for meshes whose vertices correspond."""

    def nearest(self, points: Floats, reach: Floats) -> tuple[Ints, Floats]:
        """The three vertices of the triangle nearest to each point, and its distance, or inf past `reach`."""


@dataclass(frozen=True)
class Geometry:
    """One row for each body that a frame has."""

    bodies: Sequence[Body]
    """All that the video has had so far."""
    body: Ints
    meshes: Sequence[Mesh]
    mesh: Ints
    matrix: Floats
    """(rows, 3, 4), from the mesh's own space to the world in metres."""

    @cached_property
    def content(self) -> Ints:
        return np.array([mesh.content for mesh in self.meshes], np.int64)[self.mesh]

    def rows_of(self, bodies: Ints) -> Ints:
        """-1 for a body that this frame lacks, and for the body -1."""
        rows = np.full(len(self.bodies) + 1, -1)
        rows[self.body] = np.arange(len(self.body))
        return rows[bodies]

    def to_local(self, rows: Ints, points_m: Floats) -> Floats:
        used, which = np.unique(rows, return_inverse=True)
        # A plane is often scaled to nothing along its normal, which leaves its matrix with no inverse.
        inverse = np.linalg.pinv(self.matrix[used, :, :3])
        return dot(inverse[which], (points_m - self.matrix[rows, :, 3])[:, None])


class SurfacePoints:
    """Points that stay on their bodies: by the matrix, and on a mesh that deforms by barycentric coordinates."""

    def __init__(self, geometry: Geometry, body: Ints, position_m: Floats) -> None:
        self.geometry, self.body, self.position_m = geometry, body, position_m
        self._corners, self._weights = np.full((len(body), 3), -1), np.zeros((len(body), 3))

    def at(self, other: Geometry) -> Floats:
        """Each point in the world at another frame. NaN if its body is gone, or is meshed anew."""
        own, carried = self.geometry, np.full_like(self.position_m, np.nan)
        targets = other.rows_of(self.body)
        present = np.flatnonzero(targets >= 0)
        rows, targets = own.rows_of(self.body[present]), targets[present]
        used, first, which = np.unique(rows, return_index=True, return_inverse=True)
        deformed = own.content[rows] != other.content[targets]
        moved = deformed | (own.matrix[used] != other.matrix[targets[first]]).any(axis=(1, 2))[which]
        carried[present[~moved]] = self.position_m[present[~moved]]
        present, rows, targets, deformed = present[moved], rows[moved], targets[moved], deformed[moved]
        local = own.to_local(rows, self.position_m[present])
        pairs = own.mesh[rows] * len(other.meshes) + other.mesh[targets]
        for pair, group in groups(np.where(deformed, pairs, -1)):
            if pair >= 0:
                before, after = own.meshes[pair // len(other.meshes)], other.meshes[pair % len(other.meshes)]
                local[group] = self._deformed(present[group], local[group], before, after)
        carried[present] = dot(other.matrix[targets, :, :3], local[:, None]) + other.matrix[targets, :, 3]
        return carried

    def _deformed(self, which: Ints, local: Floats, before: Mesh, after: Mesh) -> Floats:
        if before.topology != after.topology:
            return np.full_like(local, np.nan)
        if (self._corners[which] < 0).any():
            self._corners[which], distance = before.nearest(local, np.full(len(local), np.inf))
            origin, axes = _triangle_frames(before.vertices, self._corners[which])
            dual = np.cross(np.roll(axes, -1, axis=1), np.roll(axes, -2, axis=1))
            volume = np.where(np.isfinite(distance), dot(dual[:, 0], axes[:, 0]), np.nan)
            self._weights[which] = dot(dual, (local - origin)[:, None]) / volume[:, None]
        origin, axes = _triangle_frames(after.vertices, self._corners[which])
        return origin + np.einsum("nk,nki->ni", self._weights[which], axes)


def _triangle_frames(vertices: Floats, corners: Ints) -> tuple[Floats, Floats]:
    """A corner, and two sides and the normal. The normal carries what a material displaces."""
    a, b, c = np.moveaxis(vertices[corners].astype(float), 1, 0)
    return a, np.stack([b - a, c - a, unit(np.cross(b - a, c - a))], axis=1)


def groups(keys: Ints) -> Iterator[tuple[int, Ints]]:
    """Each key, and the places that have it."""
    order = np.argsort(keys, kind="stable")
    values, starts = np.unique(keys[order], return_index=True)
    return zip(values.tolist(), np.split(order, starts[1:]), strict=False)
