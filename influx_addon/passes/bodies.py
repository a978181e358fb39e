"""A scene's geometry at one frame, and where a point of its surfaces lies at another.

A *phase* is the time within a rolling shutter's readout. Under a global shutter it makes no difference.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from ..arrays import Bools, Floats, Ints, dot, unit
from ..optics.cameras import Camera
from .interpolation import matrices_between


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
    triangles: Ints
    content: int
    """Equal for equal meshes."""
    topology: int
    """Equal for meshes whose vertices correspond."""
    flexes: bool
    """It deforms during the readout."""

    @property
    def box(self) -> Floats:
        """The lowest and the highest corner."""

    def vertices_at(self, corners: Ints, phase: Floats) -> Floats:
        """(n, 3, 3): the places of each three vertices."""

    def nearest(self, points: Floats, reach: Floats, phase: Floats) -> tuple[Ints, Floats]:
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
    ends: Floats | None = None
    """(rows, 2, 3, 4): the matrices as a rolling shutter's readout begins and ends."""
    reach: float = 1.0
    """The phase at which the second of the `ends` holds, as the first does at its negative."""

    @cached_property
    def sweeps(self) -> Bools:
        """Whether each row's matrix changes during the readout."""
        ends = self.matrix[:, None] if self.ends is None else self.ends
        return np.asarray((ends != self.matrix[:, None]).any(axis=(1, 2, 3)))

    def matrix_at(self, rows: Ints, phase: Floats) -> Floats:
        matrix, sweeps = self.matrix[rows], self.sweeps[rows]
        if self.ends is not None and sweeps.any():
            used, which = np.unique(rows[sweeps], return_inverse=True)
            matrix[sweeps] = matrices_between(
                self.matrix[used], self.ends[used], which, phase[sweeps] / self.reach
            )
        return matrix

    @cached_property
    def content(self) -> Ints:
        return np.array([mesh.content for mesh in self.meshes], np.int64)[self.mesh]

    def rows_of(self, bodies: Ints) -> Ints:
        """-1 for a body that this frame lacks, and for the body -1."""
        rows = np.full(len(self.bodies) + 1, -1)
        rows[self.body] = np.arange(len(self.body))
        return rows[bodies]

    def to_local(self, rows: Ints, points_m: Floats, phase: Floats) -> Floats:
        # Whole rows of pixels share a phase, and so an inverse.
        timed = rows + (phase + 2) / 4 * self.sweeps[rows]
        _, first, which = np.unique(timed, return_index=True, return_inverse=True)
        matrix = self.matrix_at(rows[first], phase[first])
        # A plane is often scaled to nothing along its normal, which leaves its matrix with no inverse.
        return dot(np.linalg.pinv(matrix[..., :3])[which], (points_m - matrix[which, :, 3])[:, None])

    def to_world(self, rows: Ints, local: Floats, phase: Floats) -> Floats:
        matrix = self.matrix_at(rows, phase)
        return dot(matrix[..., :3], local[:, None]) + matrix[..., 3]


class SurfacePoints:
    """Points that stay on their bodies: by the matrix, and on a mesh that deforms by barycentric coordinates."""

    def __init__(self, geometry: Geometry, body: Ints, position_m: Floats, phase: Floats) -> None:
        self.geometry, self.body, self.position_m, self.phase = geometry, body, position_m, phase
        self._corners, self._weights = np.full((len(body), 3), -1), np.zeros((len(body), 3))

    def __getitem__(self, which: Ints | slice) -> "SurfacePoints":
        return SurfacePoints(self.geometry, self.body[which], self.position_m[which], self.phase[which])

    def at(self, other: Geometry, camera: Camera) -> Floats:
        """Each point in the world as another frame's camera reads it. NaN if its body is gone, or is meshed anew."""
        own, carried = self.geometry, np.full_like(self.position_m, np.nan)
        targets = other.rows_of(self.body)
        present = np.flatnonzero(targets >= 0)
        rows, targets = own.rows_of(self.body[present]), targets[present]
        used, first, which = np.unique(rows, return_index=True, return_inverse=True)
        flexes = np.array([mesh.flexes for mesh in own.meshes], bool)[own.mesh[rows]]
        deformed = flexes | (own.content[rows] != other.content[targets])
        moved = deformed | (own.matrix[used] != other.matrix[targets[first]]).any(axis=(1, 2))[which]
        moved |= own.sweeps[rows] | other.sweeps[targets]
        carried[present[~moved]] = self.position_m[present[~moved]]
        present, rows, targets, deformed = present[moved], rows[moved], targets[moved], deformed[moved]
        local = own.to_local(rows, self.position_m[present], self.phase[present])
        pairs = own.mesh[rows] * len(other.meshes) + other.mesh[targets]
        changes = [
            (group, own.meshes[pair // len(other.meshes)], other.meshes[pair % len(other.meshes)])
            for pair, group in groups(np.where(deformed, pairs, -1))
            if pair >= 0
        ]

        def placed(phase: Floats) -> Floats:
            phase, later = np.broadcast_to(phase, len(local)), local.copy()
            for group, before, after in changes:
                later[group] = self._deformed(present[group], local[group], before, after, phase[group])
            return other.to_world(targets, later, phase)

        carried[present] = placed(camera.phase_seeing(placed))
        return carried

    def _deformed(self, which: Ints, local: Floats, before: Mesh, after: Mesh, phase: Floats) -> Floats:
        if before.topology != after.topology:
            return np.full_like(local, np.nan)
        if (self._corners[which] < 0).any():
            self._corners[which], distance = before.nearest(
                local, np.full(len(local), np.inf), self.phase[which]
            )
            origin, axes = _triangle_frames(before.vertices_at(self._corners[which], self.phase[which]))
            dual = np.cross(np.roll(axes, -1, axis=1), np.roll(axes, -2, axis=1))
            volume = np.where(np.isfinite(distance), dot(dual[:, 0], axes[:, 0]), np.nan)
            self._weights[which] = dot(dual, (local - origin)[:, None]) / volume[:, None]
        origin, axes = _triangle_frames(after.vertices_at(self._corners[which], phase))
        return origin + np.einsum("nk,nki->ni", self._weights[which], axes)


def _triangle_frames(triangles: Floats) -> tuple[Floats, Floats]:
    """A corner, and two sides and the normal. The normal carries what a material displaces."""
    a, b, c = np.moveaxis(triangles.astype(float), 1, 0)
    return a, np.stack([b - a, c - a, unit(np.cross(b - a, c - a))], axis=1)


def groups(keys: Ints) -> Iterator[tuple[int, Ints]]:
    """Each key, and the places that have it."""
    order = np.argsort(keys, kind="stable")
    values, starts = np.unique(keys[order], return_index=True)
    return zip(values.tolist(), np.split(order, starts[1:]), strict=False)
