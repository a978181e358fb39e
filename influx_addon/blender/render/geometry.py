"""The bodies of a frame as Cycles is handed them, and which of them each pixel shows."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...arrays import Floats, Ints, dot
from ...dataset.labels import Label
from ...motion.geometry.bvh import Bvh
from ...passes.bodies import Body, Geometry, groups
from ..changes import Changes
from ..scene.node_trees import is_output_linked
from .meshes import RenderedMesh, read_mesh, through_readout
from .rolling_shutter import sharp_reach

CLASS_PROPERTY = "influx_class"
_MAX_PASS_INDEX = 32767
_POINTS_AT_ONCE = 32768
_SEARCHES = 8


class _Kind:
    """What the instances of one object under one instancer have in common."""

    def __init__(self, obj: Any, instancer: Any, content: int) -> None:
        self.name, self.content, self.pass_index = _name(obj, instancer), content, obj.pass_index
        own = _given_class(whole := obj.original)
        self._category = own or _given_class(instancer and instancer.original) or _plain_name(obj.name)
        # An empty with a class may hold many things of that class, as a crowd does.
        ancestor = whole.parent
        while own and _given_class(ancestor) == own:
            whole, ancestor = whole if ancestor.type == "EMPTY" else ancestor, ancestor.parent
        self._copied = whole == obj.original or (instancer and instancer.original != obj.original)
        self._whole = _name(whole, instancer) if self._copied else whole.name_full

    def body(self, number: int) -> Body:
        return Body(self.name, self._category, number, (self._whole, number if self._copied else 0))


class GeometryReader:
    """Cycles' object index tells a pixel's object, and the pixel's position tells which instance of it."""

    def __init__(self, unit_m: float) -> None:
        self._unit_m = unit_m
        self._bodies: list[Body] = []
        self._numbers: dict[tuple[Any, ...], int] = {}
        self._copies = Counter[str]()
        self._meshes: dict[int, RenderedMesh] = {}
        self._pass_index: Ints = np.empty(0, int)
        self.geometry = Geometry([], self._pass_index, [], self._pass_index, np.empty((0, 3, 4)))
        """As it was last read."""

    def number_objects(self, changes: Changes, layer: Any) -> None:
        """Where a material reads the indices they stay, and positions tell objects apart too, more slowly."""
        changes.set(layer, use_pass_object_index=True)
        if not is_output_linked("Object Index"):
            for number, obj in enumerate(bpy.data.objects):
                changes.set(obj, pass_index=1 + number % _MAX_PASS_INDEX)

    @contextmanager
    def reading_a_render(self, label: Label) -> Iterator[None]:
        """Read what the render within this block evaluates, which may be finer than the viewport's."""
        samples: dict[int, tuple[Geometry, Ints]] = {}
        failures: list[Exception] = []
        meshes: dict[int, RenderedMesh] = {}

        def read(scene: Any, depsgraph: Any) -> None:
            side = int(np.sign(scene.frame_current - label.scene_frame + scene.frame_subframe))
            if depsgraph.mode == "RENDER" and side not in samples and not failures:
                # Blender would print a handler's error and go on.
                try:
                    samples[side] = self._read(depsgraph, meshes)
                except Exception as failure:
                    failures.append(failure)

        with Changes() as changes:
            changes.listen("frame_change_post", read)
            yield
        if failures:
            raise failures[0]
        self._meshes, (self.geometry, self._pass_index) = meshes, samples[0]
        if label.readout:
            first, last = (samples.get(side, samples[0])[0] for side in (-1, 1))
            self.geometry = _through_readout(first, self.geometry, last, sharp_reach(label))

    def _read(self, depsgraph: Any, meshes: dict[int, RenderedMesh]) -> tuple[Geometry, Ints]:
        """Also returns each row's pass index, and adds to `meshes`."""
        known = self._meshes | meshes
        kinds: dict[tuple[Any, ...], _Kind | None] = {}
        rows, matrices, taken = [], [], set()
        for instance in depsgraph.object_instances:
            obj, parent = instance.object, instance.parent
            if obj.type not in ("MESH", "POINTCLOUD", "CURVES"):
                continue
            source = obj.name_full, parent and parent.name_full, obj.data.as_pointer()
            if source not in kinds:
                kinds[source] = None
                if obj.visible_camera and (parent or obj).visible_camera and (mesh := read_mesh(obj, known)):
                    meshes[mesh.content] = mesh = meshes.get(mesh.content, mesh)
                    kinds[source] = _Kind(obj, parent, mesh.content)
            if (kind := kinds[source]) is None or not (instance.show_self or instance.show_particles):
                continue
            key = kind.name, (instance.persistent_id[:] if parent else ())
            while key in taken:
                key = key[0], (*key[1], 0)
            taken.add(key)
            if key not in self._numbers:
                self._numbers[key] = len(self._bodies)
                self._bodies.append(kind.body(self._copies[kind.name]))
                self._copies[kind.name] += 1
            rows.append((self._numbers[key], kind.content, kind.pass_index))
            matrices += [row[:] for row in instance.matrix_world[:3]]
        matrix = np.array(matrices, float).reshape(-1, 3, 4) * self._unit_m
        placed = np.isfinite(matrix).all(axis=(1, 2))
        body, content, pass_index = np.array(rows, np.int64).reshape(-1, 3)[placed].T
        used, which = np.unique(content, return_inverse=True)
        return Geometry(
            self._bodies, body, [meshes[key] for key in used.tolist()], which, matrix[placed]
        ), pass_index

    def bodies_at(self, pass_index: Floats, points_m: Floats, phase: Floats) -> Ints:
        """The body that each point lies on, or -1 on what has no geometry that Blender tells of."""
        bodies, rows_with = np.full(len(points_m), -1), dict(groups(self._pass_index))
        for index, which in groups(np.rint(pass_index).astype(int)):
            if (rows := rows_with.get(index)) is not None:
                found = rows if len(rows) == 1 else self._nearest_rows(rows, points_m[which], phase[which])
                bodies[which] = np.where(found < 0, -1, self.geometry.body[found])
        return bodies

    def _nearest_rows(self, rows: Ints, points_m: Floats, phase: Floats) -> Ints:
        geometry, origin = self.geometry, points_m.mean(axis=0)
        used, which = np.unique(geometry.mesh[rows], return_inverse=True)
        box = np.array([geometry.meshes[index].box for index in used])[which]
        matrix = geometry.matrix[None, rows]
        if geometry.ends is not None:
            matrix = np.concatenate([matrix, np.swapaxes(geometry.ends[rows], 0, 1)])
        centre, half = (
            dot(matrix[..., :3], box.mean(axis=1)[:, None]) + matrix[..., 3] - origin,
            dot(np.abs(matrix[..., :3]), np.diff(box, axis=1) / 2),
        )
        boxes = Bvh((centre - half).min(axis=0), (centre + half).max(axis=0), *np.zeros((2, len(rows)), int))
        found = np.full(len(points_m), -1)
        for start in range(0, len(points_m), _POINTS_AT_ONCE):
            left = np.arange(start, min(start + _POINTS_AT_ONCE, len(points_m)))
            # Positions have 32 bits. The search widens for what a material displaces.
            reach_m = 2e-6 * max(np.abs(points_m[left]).max(), np.abs(origin).max(), self._unit_m)
            for _ in range(_SEARCHES):
                point, candidate, _gap = boxes.around(
                    points_m[left] - origin, np.zeros(len(left), int), reach_m
                )
                point, candidate = left[point], rows[candidate]
                distance = self._distances(candidate, points_m[point], phase[point], reach_m)
                nearest_last = np.argsort(-distance, kind="stable")[np.isinf(distance).sum() :]
                found[point[nearest_last]] = candidate[nearest_last]
                left, reach_m = left[found[left] < 0], 8 * reach_m
                if not len(left):
                    break
        return found

    def _distances(self, rows: Ints, points_m: Floats, phase: Floats, reach_m: float) -> Floats:
        """From each point to its row's surface, or inf past the reach."""
        geometry = self.geometry
        local = geometry.to_local(rows, points_m, phase)
        scale = np.maximum(np.abs(geometry.matrix[rows, :, :3]).max(axis=(1, 2)), 1e-30)
        distance = np.full(len(rows), np.inf)
        for index, group in groups(geometry.mesh[rows]):
            mesh, reach = geometry.meshes[index], reach_m / scale[group]
            inside = (np.abs(local[group] - np.clip(local[group], *mesh.box)).max(axis=1)) <= reach
            near = group[inside]
            has_faces = len(mesh.triangles) > 0
            distance[near] = (
                mesh.nearest(local[near], reach[inside], phase[near])[1] * scale[near]
                if has_faces
                else reach_m
            )
        # A body that is scaled to nothing takes every point for its own.
        back = geometry.to_world(rows, local, phase)
        return np.where(np.abs(back - points_m).max(axis=1, initial=0) <= reach_m, distance, np.inf)


def _through_readout(first: Any, middle: Any, last: Any, reach: float) -> Geometry:
    """The middle geometry with its motion. A body that is missing at an end stays in place, as in Cycles."""
    meshes = [*middle.meshes, *first.meshes, *last.meshes]
    matrices, numbers = np.stack([middle.matrix] * 2, axis=1), np.stack([middle.mesh] * 3, axis=1)
    for side, (end, start) in enumerate(
        [(first, len(middle.meshes)), (last, len(meshes) - len(last.meshes))]
    ):
        rows = end.rows_of(middle.body)
        matrices[rows >= 0, side] = end.matrix[rows[rows >= 0]]
        numbers[rows >= 0, 2 * side] = start + end.mesh[rows[rows >= 0]]
    used, which = np.unique(numbers, axis=0, return_inverse=True)
    swept = [through_readout([meshes[number] for number in three], reach) for three in used.tolist()]
    return replace(middle, meshes=swept, mesh=which.ravel(), ends=matrices, reach=reach)


def _name(obj: Any, parent: Any) -> str:
    return "/".join(dict.fromkeys(each.name_full for each in (parent, obj) if each))


def _given_class(obj: Any) -> str:
    """The object's own, or its nearest parent's."""
    while obj and not obj.get(CLASS_PROPERTY):
        obj = obj.parent
    return str(obj[CLASS_PROPERTY]) if obj else ""


def _plain_name(name: str) -> str:
    return re.sub(r"[\s._-]*\d[\d\s._-]*$", "", name).lower() or "object"
