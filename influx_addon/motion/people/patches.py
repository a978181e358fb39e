"""Pieces of a detailed figure: triangle meshes whose vertex data survives cutting, smoothing and extruding."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...arrays import Bools, Floats, Ints, dot, unit
from . import skeleton as bones

MATERIALS = ("skin", "hair", "gloss", "leather", "plain", "knit", "denim", "stripes", "check")
_PER_VERTEX = ("points", "weights", "chart", "colours", "hem_m")


@dataclass(frozen=True)
class Patch:
    points: Floats
    weights: Floats
    """(vertices, bones)."""
    chart: Floats
    """Where each vertex lies on the mean body, so that one outline or pattern fits every body."""
    colours: Floats
    hem_m: Floats
    """How far each vertex is from a cut edge."""
    triangles: Ints
    material: str = "skin"

    @classmethod
    def of(
        cls, points: Floats, triangles: Ints, weights: Floats | int, chart: Floats | None = None
    ) -> "Patch":
        """`weights` may be the one bone that carries it all."""
        if isinstance(weights, int):
            weights = np.tile(np.eye(bones.BONES)[weights], (len(points), 1))
        chart = points if chart is None else chart
        return cls(points, weights, chart, np.ones_like(points), np.ones(len(points)), triangles)

    @classmethod
    def of_grids(cls, grids: Floats, bone: int, *, closed: bool = False) -> "Patch":
        """Sheets through (..., rows, columns, 3) points. With `closed`, each row is a ring."""
        index = np.arange(grids.size // 3).reshape(-1, *grids.shape[-3:-1])
        index = np.concatenate([index, index[..., :1]], axis=-1) if closed else index
        a, b, c, d = index[:, :-1, :-1], index[:, :-1, 1:], index[:, 1:, 1:], index[:, 1:, :-1]
        return cls.of(grids.reshape(-1, 3), np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3), bone)

    def painted(self, material: str, colours: Any) -> "Patch":
        return replace(self, material=material, colours=np.broadcast_to(colours, self.points.shape))

    def moved(self, points: Floats) -> "Patch":
        return replace(self, points=points)

    def mirrored(self) -> "Patch":
        """The same piece on the body's other side."""
        other = np.arange(bones.BONES)
        for pair in (bones.THIGH, bones.SHIN, bones.FOOT, bones.ARM, bones.FOREARM):
            other[list(pair)] = pair[::-1]
        points, weights = self.points * [1, -1, 1], self.weights[:, other]
        return replace(self, points=points, weights=weights, triangles=self.triangles[:, ::-1])

    def share(self, *of_bones: int) -> Floats:
        return self.weights[:, list(of_bones)].sum(axis=1)

    def normals(self) -> Floats:
        a, b, c = np.moveaxis(self.points[self.triangles], 1, 0)
        return unit(_sums(self.triangles.ravel(), np.cross(b - a, c - a).repeat(3, axis=0), len(self.points)))

    def where(self, kept: Bools) -> "Patch":
        """Only some of the triangles."""
        used, triangles = np.unique(self.triangles[kept], return_inverse=True)
        return self._with(lambda values: values[used], triangles.reshape(-1, 3))

    def cut(self, inside_m: Floats) -> "Patch":
        """The part where a field over the vertices is positive, cut cleanly along its zero."""
        inside = inside_m[self.triangles] > 0
        count = inside.sum(axis=1)
        split = (count == 1) | (count == 2)
        tip = count[split] == 1
        # Each split triangle is turned to start at the corner that is alone on its side.
        lone = np.argmax(inside[split] == tip[:, None], axis=1)
        a, b, c = np.take_along_axis(self.triangles[split], (lone[:, None] + np.arange(3)) % 3, axis=1).T
        edges, new = np.unique(np.sort([np.tile(a, 2), np.append(b, c)], axis=0), axis=1, return_inverse=True)
        ab, ac = new.reshape(2, -1) + len(self.points)
        share = inside_m[edges[0]] / (inside_m[edges[0]] - inside_m[edges[1]])
        pieces = [((a, ab, ac), tip), ((ab, b, c), ~tip), ((ab, c, ac), ~tip)]
        triangles = np.vstack([self.triangles[count == 3], *(np.column_stack(t)[on] for t, on in pieces)])
        whole = replace(self, hem_m=np.minimum(self.hem_m, inside_m))._with(
            lambda v: np.concatenate([v, (v[edges[0]].T * (1 - share) + v[edges[1]].T * share).T]), triangles
        )
        whole.hem_m[len(self.points) :] = 0
        return whole.where(np.ones(len(triangles), bool))

    def relaxed(self, rounds: int, freedom: Floats | float = 1.0, *, shrink: bool = True) -> "Patch":
        """Laplacian smoothing. Unless it may `shrink`, it only fills hollows."""
        starts, ends = self._edges()
        counts = np.maximum(np.bincount(starts, minlength=len(self.points)), 1)[:, None]
        points, normals = self.points, self.normals()
        pace = 0.8 * np.broadcast_to(freedom, len(points))[:, None]
        for _ in range(rounds):
            step: Floats = _sums(starts, points[ends] - points[starts], len(points)) / counts
            if not shrink:
                step = normals * np.maximum(dot(step, normals), 0)[:, None]
            points = np.add(points, pace * step)
        # A pattern or a hem would wander with the vertices that slide along the surface.
        return replace(self, points=points, chart=self.chart + (points - self.points) * shrink)

    def flap(self, rows: Sequence[Floats], along: Bools | bool = True) -> "Patch":
        """A strip that starts at the open edges, or at those `along` some vertices, and runs through `rows`.

        Each row has a point for every vertex of this patch.
        """
        starts, ends = self._edges()
        count, along = len(self.points), np.broadcast_to(along, len(self.points))
        rim = ~np.isin(starts * count + ends, ends * count + starts) & along[starts] & along[ends]
        a, b = (corner[rim] + count * np.arange(len(rows))[:, None] for corner in (starts, ends))
        triangles = np.stack([b, a, a + count, b, a + count, b + count], axis=-1).reshape(-1, 3)
        used, triangles = np.unique(triangles, return_inverse=True)
        strip = self._with(lambda values: values[used % count], triangles.reshape(-1, 3))
        points = np.concatenate([self.points, *rows])[used]
        return replace(strip, points=points, chart=strip.chart + points - strip.points)

    def _edges(self) -> tuple[Ints, Ints]:
        return self.triangles.ravel(), np.roll(self.triangles, -1, axis=1).ravel()

    def _with(self, change: Callable[[Floats], Floats], triangles: Ints) -> "Patch":
        changed: dict[str, Any] = {name: change(getattr(self, name)) for name in _PER_VERTEX}
        return replace(self, triangles=triangles, **changed)


def tube(line: Floats, radius_m: Floats | float, bone: int, sides: int = 6) -> Patch:
    """Round, along (..., points, 3) lines."""
    along = unit(np.gradient(line, axis=-2))
    across = unit(np.cross(along, [0.9, 0.1, 0.42]))
    turn = np.linspace(0, 2 * np.pi, sides, endpoint=False)[:, None]
    rings = across[..., None, :] * np.cos(turn) + np.cross(along, across)[..., None, :] * np.sin(turn)
    return Patch.of_grids(line[..., None, :] + rings * np.reshape(radius_m, (-1, 1, 1)), bone, closed=True)


def ball(centre: Floats, radii_m: Any, bone: int, polar_rad: Floats, sides: int = 16) -> Patch:
    """An ellipsoid with a ring at each angle from +x."""
    turn, polar = np.linspace(0, -2 * np.pi, sides, endpoint=False), polar_rad[:, None]
    rings = np.broadcast_arrays(np.cos(polar), np.sin(polar) * np.cos(turn), np.sin(polar) * np.sin(turn))
    return Patch.of_grids(centre + np.stack(rings, axis=-1) * radii_m, bone, closed=True)


def nearest(points: Floats, among: Floats) -> Ints:
    """The index of the nearest of `among` to each point."""
    return np.argmin(dot(among, among) - 2 * np.einsum("ai,ib->ab", points, among.T.copy()), axis=1)


def _sums(index: Ints, vectors: Floats, count: int) -> Floats:
    return np.column_stack([np.bincount(index, axis, count) for axis in vectors.T])
