"""Texel density: rays along the camera's path tell how often each material is hit, and how finely it is seen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from mathutils.bvhtree import BVHTree

from ....arrays import Floats, Ints, dot, length, unit
from ....dataset.labels import Label
from . import tiles
from .material_nodes import UV_NAME
from .meshes import TriangleSurface

TEXEL_PX = 0.8
"""The most that a texel may span in any frame. Levels halve it, so the least is half of that."""
_TEXELS_PER_BLUR = 8
_VEILED = 8
"""How much coarser a surface may be behind each layer of cloth."""
_SPACING_PX = 14
_MIN_VIEWS = 8
_SHARE_RAYS = 4000
_BOUNCES = 3
_SURVIVAL = 0.7

Part = tuple[int, int]
"""The index of a skin, and one of its material slots."""


@dataclass(frozen=True)
class Detail:
    """What a part needs beyond the base."""

    tiles: Ints
    pixel_uv: float
    """The smallest that a pixel is on it, in UV units."""


@dataclass(frozen=True)
class _Hits:
    ray: Ints
    triangle: Ints
    point: Floats
    normal: Floats
    distance: Floats


class DensitySurvey:
    def __init__(
        self, skins: Sequence[TriangleSurface], passes_on: Callable[[Any], tuple[bool, ...]], unit_m: float
    ) -> None:
        self._skins, self._unit_m = skins, unit_m
        vertices = np.cumsum([0, *(len(skin.vertices) for skin in skins)])
        self._first = np.cumsum([0, *(len(skin.triangles) for skin in skins)])
        self._vertices = np.concatenate([skin.world for skin in skins])
        self._triangles = np.concatenate([skin.triangles + vertices[n] for n, skin in enumerate(skins)])
        self._tree: Any = BVHTree.FromPolygons(
            self._vertices.tolist(), self._triangles.tolist(), all_triangles=True
        )
        self.parts = [(n, slot) for n, skin in enumerate(skins) for slot in range(skin.slot.max() + 1)]
        self._part = np.concatenate([skin.slot + self.parts.index((n, 0)) for n, skin in enumerate(skins)])
        self._passes_on = np.zeros((len(self.parts), 3), bool)
        for index, (n, slot) in enumerate(self.parts):
            obj = skins[n].obj
            self._passes_on[index] = passes_on(
                obj.material_slots[slot].material if obj.material_slots else None
            )
            self._passes_on[index, 0] |= not obj.visible_camera

    def hits_per_sample(self, labels: Sequence[Label], rng: np.random.Generator) -> dict[Part, float]:
        """How often a path from the camera meets each part, bounces included."""
        chosen = [labels[n] for n in np.linspace(0, len(labels) - 1, 40).astype(int)]
        rays = [self._rays(label, rng.random((_SHARE_RAYS // 40, 2)) * label.size) for label in chosen]
        origins, directions = (np.concatenate(column) for column in zip(*rays, strict=True))
        counts = np.zeros(len(self.parts))
        for bounce in range(_BOUNCES + 1):
            hits = self._cast(origins, directions)
            counts += _SURVIVAL**bounce * np.bincount(self._part[hits.triangle], minlength=len(counts))
            facing = -hits.normal * np.sign((hits.normal * directions[hits.ray]).sum(axis=1, keepdims=True))
            origins, directions = hits.point, unit(facing + unit(rng.normal(size=facing.shape)))
        return dict(zip(self.parts, (counts / _SHARE_RAYS).tolist(), strict=True))

    def details(
        self, labels: Sequence[Label], parts: Sequence[Part], rng: np.random.Generator
    ) -> dict[Part, Detail]:
        """The tiles that the frames need, directly, through glass and in mirrors."""
        found: dict[Part, list[Ints]] = {part: [] for part in parts}
        smallest = dict.fromkeys(parts, 1.0)
        # A long video's frames fill the gaps between each other's rays.
        labels = list(labels) * -(-_MIN_VIEWS // len(labels))
        for first in range(0, len(labels), 40):
            seen = [view for label in labels[first : first + 40] for view in self._seen(label, rng)]
            triangle, point, pixel, slant, texel = map(np.concatenate, zip(*seen, strict=True))
            for part in parts:
                mine = self._part[triangle] == self.parts.index(part)
                uv, uv_per_unit = self._uv(part[0], triangle[mine], point[mine])
                pixel_uv = pixel[mine] * uv_per_unit
                reach = 0.6 * _SPACING_PX * pixel_uv / slant[mine]
                found[part].append(tiles.tiles_for(uv, texel[mine] * uv_per_unit, reach))
                smallest[part] = pixel_uv.min(initial=smallest[part])
        return {part: Detail(tiles.uncovered(np.concatenate(found[part])), smallest[part]) for part in parts}

    def _seen(self, label: Label, rng: np.random.Generator) -> list[tuple[Any, ...]]:
        """Triangles and points, with a pixel's size there, the surface's slant and the texel that they call for."""
        size = np.array(label.size)
        cells = np.ceil(size / _SPACING_PX).astype(int)
        pixels = (np.indices(tuple(cells)).reshape(2, -1).T + rng.random(2)) / cells * size
        origins, directions = self._rays(label, pixels)
        focal_px, forward = (
            label.K[[0, 1], [0, 1]].max(),
            label.camera.model.depth(directions @ label.T[:3, :3]),
        )
        aperture_m, travelled, seen = label.LFL / label.f_number / 1000, np.zeros(len(pixels)), []
        texel_px = np.full(len(pixels), TEXEL_PX)
        for step in range(5):
            hits = self._cast(origins, directions)
            travelled = travelled[hits.ray] + hits.distance
            forward = forward[hits.ray]
            directions = directions[hits.ray]
            depth_m = travelled * forward * self._unit_m
            pixel_m = depth_m / focal_px
            blur_m = aperture_m * np.abs(depth_m / label.focus_distance - 1)
            texel_px = texel_px[hits.ray]
            texel_m = texel_px * np.maximum(pixel_m, blur_m / _TEXELS_PER_BLUR)
            slant = np.sqrt(np.maximum(np.abs(dot(hits.normal, directions)), 0.25))
            seen.append((hits.triangle, hits.point, pixel_m / self._unit_m, slant, texel_m / self._unit_m))
            through, woven, mirrors = self._passes_on[self._part[hits.triangle]].T
            on = np.concatenate([np.flatnonzero(through), np.flatnonzero(mirrors & (step < 2))])
            mirrored = directions - 2 * hits.normal * (hits.normal * directions).sum(axis=1, keepdims=True)
            directions = np.concatenate([directions[through], mirrored[mirrors & (step < 2)]])
            texel_px = (texel_px * np.where(woven, _VEILED, 1))[on]
            origins, travelled, forward = hits.point[on], travelled[on], forward[on]
        return seen

    def _rays(self, label: Label, pixels: Floats) -> tuple[Floats, Floats]:
        directions = label.camera.rays(label.camera.into_image_circle(pixels)) @ label.T[:3, :3].T
        return np.broadcast_to(label.T[:3, 3] / self._unit_m, directions.shape), directions

    def _cast(self, origins: Floats, directions: Floats) -> _Hits:
        starts = origins + directions * (2e-4 / self._unit_m)
        results = list(map(self._tree.ray_cast, starts.tolist(), directions.tolist()))
        ray = np.array([n for n, result in enumerate(results) if result[2] is not None], int)
        triangle, distance = np.array([results[n][2:] for n in ray], float).reshape(-1, 2).T
        a, b, c = self._vertices[self._triangles[triangle.astype(int)]].swapaxes(0, 1)
        point = starts[ray] + distance[:, None] * directions[ray]
        return _Hits(
            ray, triangle.astype(int), point, unit(np.cross(b - a, c - a)), distance + 2e-4 / self._unit_m
        )

    def _uv(self, skin: int, triangle: Ints, point: Floats) -> tuple[Floats, Floats]:
        """The UV of points, and how fast it changes there."""
        corners = self._vertices[self._triangles[triangle]] - point[:, None]
        weights = length(np.cross(np.roll(corners, 1, axis=1), np.roll(corners, 2, axis=1))) + 1e-30
        uv = self._skins[skin].attributes[UV_NAME][triangle - self._first[skin]].astype(float)
        (u1, v1), (u2, v2) = (uv[:, 1] - uv[:, 0]).T, (uv[:, 2] - uv[:, 0]).T
        area, uv_area = weights.sum(axis=1), np.abs(u1 * v2 - u2 * v1)
        mapped = uv_area > 1e-14
        # A triangle that the map has squashed to nothing asks for no detail.
        return (weights[..., None] * uv).sum(axis=1) / area[:, None], np.where(
            mapped, np.sqrt(uv_area / area), 1e9
        )
