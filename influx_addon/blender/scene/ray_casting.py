"""Rays against a scene's triangles: one BVH for what is unique and still, and shared ones for the rest."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np
from mathutils.bvhtree import BVHTree

from ...arrays import Bools, Floats, Ints, length, unit
from ...motion.geometry.bvh import Bvh
from ...motion.geometry.loose_parts import LooseParts, loose_parts
from ...motion.geometry.rays import Hits

ALWAYS = 2**24
"""The last frame of what never moves or vanishes."""

_COPIED_TRIANGLES = 20_000
_MERGED_TRIANGLES = 600_000
_HELD_SHAPES = 2048
_RAYS_AT_ONCE = 8192
_FAR = 1e30
_LOW_FOLIAGE_M = 1.0


@dataclass(frozen=True, eq=False)
class Shape:
    vertices: Floats
    triangles: Ints

    def tree(self) -> BVHTree:
        build: Any = BVHTree.FromPolygons
        return build(
            *(list(zip(*table.T.tolist(), strict=True)) for table in (self.vertices, self.triangles)),
            all_triangles=True,
        )

    def normals(self, triangles: Ints) -> Floats:
        a, b, c = np.moveaxis(self.vertices[self.triangles[triangles]].astype(float), 1, 0)
        return np.cross(b - a, c - a)

    def is_foliage(self) -> bool:
        """Whether it is many scraps of surface, as blades and leaves are."""
        parts = loose_parts(self.vertices, self.triangles).triangles
        return len(parts) >= 8 and float(np.median(parts)) < 12


@dataclass(frozen=True)
class Placements:
    """Where shapes stand, and when."""

    shape: Ints
    matrix: Floats
    """(count, 3, 4), from the shape's own space to the world in metres."""
    first: Ints
    last: Ints

    def where(self, which: Bools) -> "Placements":
        return Placements(self.shape[which], self.matrix[which], self.first[which], self.last[which])


class RayScene:
    """The `Surfaces` that planning asks for."""

    def __init__(self, shapes: Sequence[Shape], placements: Placements) -> None:
        self._shapes, self._all = shapes, placements
        self._sizes = np.array([len(shape.triangles) for shape in shapes])
        boxes = np.array(
            [[shape.vertices.min(axis=0), shape.vertices.max(axis=0)] for shape in shapes], float
        )
        corners = boxes[:, list(product((0, 1), repeat=3)), range(3)][placements.shape]
        corners = _transform(placements.matrix[:, None], corners)
        # BVHTree holds 32-bit floats, which are too coarse for a scene far from the origin.
        self._origin = np.median(corners.mean(axis=1), axis=0)
        merged = self._worth_merging()
        self._merged = self._merge(placements.where(merged)) if merged.any() else None
        self._merged_tree = self._merged.tree() if self._merged else None
        self._tree = lru_cache(_HELD_SHAPES)(lambda index: shapes[index].tree())
        self._share(placements.where(~merged), corners[~merged])

    def _share(self, shared: Placements, corners: Floats) -> None:
        self._shared, self._shared_corners = shared, corners
        self._boxes = None
        self._parts: LooseParts | None = None
        if len(shared.shape):
            corners = corners - self._origin
            self._boxes = Bvh(
                corners.min(axis=1) - 1e-3, corners.max(axis=1) + 1e-3, shared.first, shared.last
            )
            inverse = np.linalg.inv(shared.matrix[..., :3])
            back = inverse @ (self._origin - shared.matrix[..., 3])[..., None]
            self._inverse = np.concatenate([inverse, back], axis=2)
            self._min_scale = np.linalg.svd(shared.matrix[..., :3], compute_uv=False)[:, 2]

    def _with_only(self, shared: Bools) -> "RayScene":
        """The same trees, with some of the shared placements."""
        scene = copy(self)
        scene._share(self._shared.where(shared), self._shared_corners[shared])
        return scene

    def without_low_foliage(self) -> "RayScene":
        """Without the instances of grass, flowers and fallen leaves, which a person wades through."""
        # Neighbouring corners differ along the shape's own z, which a slope leaves as long as it was.
        low = length(self._shared_corners[:, 1] - self._shared_corners[:, 0]) < _LOW_FOLIAGE_M
        shapes = self._shared.shape
        leafy = [index for index in np.unique(shapes[low]) if self._shapes[index].is_foliage()]
        return self._with_only(~(low & np.isin(shapes, leafy))) if leafy else self

    def movers(self) -> "RayScene | None":
        """Only what moves, if anything does."""
        if not (moving := (self._shared.first > 0) | (self._shared.last < ALWAYS)).any():
            return None
        scene = self._with_only(moving)
        scene._merged = scene._merged_tree = None
        return scene

    def cast(self, origins: Floats, directions: Floats, frames: Ints | int) -> Hits:
        origins, directions, when = np.broadcast_arrays(origins, directions, np.asarray(frames)[..., None])
        shape = when.shape[:-1]
        origins, directions = origins.reshape(-1, 3) - self._origin, directions.reshape(-1, 3)
        when = when[..., 0].ravel()
        distance, normal = np.full(len(when), np.inf), np.zeros((len(when), 3))
        for start in range(0, len(when), _RAYS_AT_ONCE):
            part = slice(start, start + _RAYS_AT_ONCE)
            if self._merged and self._merged_tree:
                found, triangles, reach = _hits(
                    self._merged_tree, origins[part], directions[part], distance[part]
                )
                distance[part][found], normal[part][found] = reach, self._merged.normals(triangles)
            if self._boxes:
                self._cast_shared(origins[part], directions[part], when[part], distance[part], normal[part])
        return Hits(distance.reshape(shape), unit(normal).reshape(*shape, 3))

    def clear(self, points: Floats, frames: Ints | int, radius: float) -> Bools:
        shape = points.shape[:-1]
        when, points = np.broadcast_to(frames, shape).ravel(), points.reshape(-1, 3) - self._origin
        free = np.ones(len(points), bool)
        if self._merged_tree:
            nearest = self._merged_tree.find_nearest
            free[:] = [nearest(point, radius)[2] is None for point in points.tolist()]
        if self._boxes:
            which, placed, _ = self._boxes.around(points, when, radius)
            local = _transform(self._inverse[placed], points[which])
            # Under uneven scale this radius errs towards more clearance.
            radii = radius / self._min_scale[placed]
            for index, shape_index, point, reach in zip(
                which.tolist(),
                self._shared.shape[placed].tolist(),
                local.tolist(),
                radii.tolist(),
                strict=True,
            ):
                if free[index] and self._tree(shape_index).find_nearest(point, reach)[2] is not None:
                    free[index] = False
        return free.reshape(shape)

    def landmarks(self, rng: np.random.Generator, count: int) -> Floats:
        placed = self._all.where(self._all.first == self._all.first.min())
        # The root keeps one dense statue from outweighing the room that it stands in.
        weight = np.sqrt(self._sizes[placed.shape])
        picks = rng.choice(len(weight), count, p=weight / weight.sum())
        local = np.empty((count, 3))
        for row, index in enumerate(placed.shape[picks]):
            shape = self._shapes[index]
            corners = shape.vertices[shape.triangles[rng.integers(len(shape.triangles))]].astype(float)
            sides = np.roll(corners, 1, axis=0) - corners
            # The longest side is most often a diagonal across a flat face.
            side = np.argsort(length(sides))[rng.integers(2)]
            local[row] = corners[side] + rng.random() * sides[side]
        return _transform(placed.matrix[picks], local)

    def loose_parts(self) -> LooseParts:
        if self._parts is None:
            present = self._shared.first == self._all.first.min()
            corners, shapes = self._shared_corners[present], self._shared.shape[present]
            columns = [(corners.min(axis=1), corners.max(axis=1), self._sizes[shapes])]
            if self._merged:
                parts = loose_parts(self._merged.vertices, self._merged.triangles)
                columns.append((parts.low + self._origin, parts.high + self._origin, parts.triangles))
            self._parts = LooseParts(*map(np.concatenate, zip(*columns, strict=True)))
        return self._parts

    def _worth_merging(self) -> Bools:
        placed = self._all
        still = (placed.first == 0) & (placed.last == ALWAYS)
        copies = np.bincount(placed.shape[still], minlength=len(self._shapes))
        extra = np.maximum(copies - 1, 0) * self._sizes
        order = np.argsort(extra, kind="stable")
        cheap = np.zeros(len(extra), bool)
        cheap[order] = (extra[order] <= _COPIED_TRIANGLES) & (np.cumsum(extra[order]) <= _MERGED_TRIANGLES)
        return still & cheap[placed.shape]

    def _merge(self, placed: Placements) -> Shape:
        vertices, triangles, count = [], [], 0
        for index, matrix in zip(placed.shape, placed.matrix, strict=True):
            shape = self._shapes[index]
            vertices.append(
                (shape.vertices @ matrix[:, :3].T + matrix[:, 3] - self._origin).astype(np.float32)
            )
            triangles.append(shape.triangles[:, :: 1 if np.linalg.det(matrix[:, :3]) > 0 else -1] + count)
            count += len(shape.vertices)
        return Shape(np.concatenate(vertices), np.concatenate(triangles))

    def _cast_shared(
        self, origins: Floats, directions: Floats, frames: Ints, distance: Floats, normal: Floats
    ) -> None:
        """Shorten `distance` and set `normal` where a shared shape is nearer, nearest boxes first."""
        assert self._boxes is not None
        rays, placed, entry = self._boxes.along(origins, directions, frames, distance)
        order = np.lexsort((entry, rays))
        rays, placed, entry = rays[order], placed[order], entry[order]
        rank = np.arange(len(rays)) - np.searchsorted(rays, rays)
        winner, triangle = np.full(len(origins), -1), np.zeros(len(origins), int)
        done = 0
        while done <= rank.max(initial=-1):
            upto = 2 * done + 2
            wave = np.flatnonzero((rank >= done) & (rank < upto) & (entry < distance[rays]))
            # Rays that visit one tree in a row find it in the processor's cache.
            wave = wave[np.argsort(self._shared.shape[placed[wave]], kind="stable")]
            ray, place, done = rays[wave], placed[wave], upto
            inverse, shapes = self._inverse[place], self._shared.shape[place]
            heading = np.einsum("nij,nj->ni", inverse[..., :3], directions[ray])
            stretch = length(heading)
            trees = list(map(self._tree, shapes.tolist()))
            found, faces, reach = _hits(
                trees, _transform(inverse, origins[ray]), heading, np.minimum(distance[ray], _FAR) * stretch
            )
            # Of several hits on one ray the nearest is written last.
            nearest_last = np.argsort(-(reach := reach / stretch[found]), kind="stable")
            ray, place = ray[found][nearest_last], place[found][nearest_last]
            distance[ray], winner[ray], triangle[ray] = reach[nearest_last], place, faces[nearest_last]
        won = np.flatnonzero(winner >= 0)
        shapes = self._shared.shape[winner[won]]
        for index in np.unique(shapes):
            ray = won[shapes == index]
            local = self._shapes[index].normals(triangle[ray])
            normal[ray] = np.einsum("nji,nj->ni", self._inverse[winner[ray], :, :3], local)


def _transform(matrix: Floats, points: Floats) -> Floats:
    return np.einsum("...ij,...j->...i", matrix[..., :3], points) + matrix[..., 3]


def _hits(
    trees: BVHTree | list[BVHTree], origins: Floats, directions: Floats, reach: Floats
) -> tuple[Ints, Ints, Floats]:
    """The rays that hit within their reach, with the triangle and the distance for each of those."""
    each = trees if isinstance(trees, list) else [trees] * len(origins)
    # Flat lists and no container per ray, or Python's garbage collector takes a third of the time.
    starts, headings = (zip(*vectors.T.tolist(), strict=True) for vectors in (origins, directions))
    table: list[Any] = []
    for ray, hit in enumerate(
        map(BVHTree.ray_cast, each, starts, headings, np.minimum(reach, _FAR).tolist())
    ):
        if hit[2] is not None:
            table += ray, hit[2], hit[3]
    rays, triangles, distance = np.array(table).reshape(-1, 3).T
    return rays.astype(int), triangles.astype(int), distance
