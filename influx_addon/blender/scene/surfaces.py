"""The surfaces that Cycles would render, at every frame of the scene's range."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from itertools import takewhile
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object, RenderEngine, Scene

from ...arrays import Floats
from ...errors import InfluxError
from ...motion.geometry.rays import Surfaces
from ..changes import Changes
from ..versions import fcurves
from ..worlds.wind import hold_at_rest
from .ray_casting import ALWAYS, Placements, RayScene, Shape
from .shading import is_transparent
from .stand_ins import added_people, skip_skinning, with_people
from .timeline import frame_numbers, metres_per_unit, scene_name, set_frame, view_layer

PROBE_ENGINE = "INFLUX_PROBE"
_OCTAHEDRON = Shape(
    np.concatenate([np.eye(3), -np.eye(3)]),
    np.array([[0, 1, 2], [1, 3, 2], [3, 4, 2], [4, 0, 2], [1, 0, 5], [3, 1, 5], [4, 3, 5], [0, 4, 5]]),
)

Standing = dict[Object, list[tuple[int, Any]]]
"""The shape and the matrix of everything that each object puts in the picture."""


class EmptyScene(InfluxError):
    """There is nothing to cast rays at."""


def read_surfaces(scene: Scene, without: Iterable[Object] = ()) -> Surfaces:
    """The scene's surfaces in metres, leaving out the objects `without`."""
    reader = _Reader(frame_numbers(scene), {*without, *added_people(scene)})
    with Changes() as changes:
        changes.keep_frame(scene)
        skip_skinning(changes, scene)
        hold_at_rest(changes)
        scene.frame_set(scene.frame_start)
        set_frame(scene, scene.frame_end)
        scene.frame_set(scene.frame_start)
        _as_rendered(scene, changes, reader.read)
    placements = reader.placements(metres_per_unit(scene))
    if not len(placements.shape):
        raise EmptyScene(f"{scene_name(scene)} is empty: it has no surface that is visible in renders")
    return with_people(scene, RayScene(reader.shapes, placements))


def stands_still(scene: Scene) -> bool:
    """Whether nothing that a camera can see depends on time: no surface, lamp, material or sky."""
    changing: list[bool] = []

    def read(engine: RenderEngine, depsgraph: Any) -> None:
        engine.frame_set(scene.frame_start + 1, 0.0)
        changing.extend(_is_seen(update.id.original) for update in depsgraph.updates)

    with Changes() as changes:
        changes.keep_frame(scene)
        scene.frame_set(scene.frame_start)
        _as_rendered(scene, changes, read)
    return not (any(changing) or fcurves(scene))


def _is_seen(block: Any) -> bool:
    if isinstance(block, Object):
        return bool(
            block.type not in ("CAMERA", "ARMATURE", "EMPTY") or block.is_instancer or block.modifiers
        )
    return block.id_type not in ("SCENE", "CAMERA", "ACTION", "ARMATURE", "COLLECTION")


def _coarsen(changes: Changes, subdivision: Any) -> None:
    """A final subdivision can make millions of triangles, and moves the surface little. It stays as in the viewport."""
    if not subdivision.show_viewport:
        changes.set(subdivision, show_render=False)
    changes.set(subdivision, render_levels=min(subdivision.levels, subdivision.render_levels))


def _as_rendered(scene: Scene, changes: Changes, read: Callable[[RenderEngine, Depsgraph], None]) -> None:
    """Call `read` with the scene evaluated for rendering, which Blender hands only to a render engine."""
    failures: list[BaseException] = []

    class Probe(RenderEngine):
        bl_idname = bl_label = PROBE_ENGINE

        def render(self, depsgraph: Any) -> None:  # type: ignore[override]
            try:
                read(self, depsgraph)
            except BaseException as failure:
                failures.append(failure)

    for obj in scene.objects:
        for modifier in takewhile(lambda m: m.type == "SUBSURF", reversed(obj.modifiers.values())):
            _coarsen(changes, modifier)
    bpy.utils.register_class(Probe)
    changes.callback(bpy.utils.unregister_class, Probe)
    if scene.camera is None:
        stand_in = changes.own(bpy.data.objects.new("Probe", changes.own(bpy.data.cameras.new("Probe"))))
        changes.set(scene, camera=stand_in)
    for image in bpy.data.images:
        if image.type == "RENDER_RESULT" and not bpy.app.background:
            # The artist's last render stays in its slot.
            slots = image.render_slots
            if slots[-1].name != "InFlux":
                slots.new(name="InFlux")
            changes.set(slots, active_index=len(slots) - 1)
    changes.set(
        scene.render, engine=PROBE_ENGINE, use_compositing=False, use_sequencer=False, use_border=False
    )
    changes.set(scene.render, use_freestyle=False, use_multiview=False, use_persistent_data=False)
    bpy.ops.render.render(scene=scene.name, layer=view_layer(scene).name)
    if failures:
        raise failures[0]


class _Reader:
    def __init__(self, frames: range, without: set[Object]) -> None:
        self.frames, self.without = frames, without
        self.shapes: list[Shape] = []
        self._by_content: dict[bytes, int] = {}
        self._runs: list[list[Any]] = []
        self._see_through = cache(is_transparent)

    def read(self, engine: RenderEngine, depsgraph: Any) -> None:
        changing: set[Any] = set()
        if len(self.frames) > 1:
            engine.frame_set(self.frames[1], 0.0)
            changing = {u.id.original for u in depsgraph.updates if isinstance(u.id, Object)}
            engine.frame_set(self.frames[0], 0.0)
        standing = self._everything(depsgraph, changing, None)
        moving = {obj for obj in changing - self.without if obj.type != "LIGHT" and _is_seen(obj)}
        self._runs += [
            [*self._arrays(items), 0, ALWAYS] for obj, items in standing.items() if obj not in moving
        ]
        # Walking all instances at every frame is slow, and plain meshes can be read without that.
        plain = all(obj in standing and _is_plain(obj) for obj in moving)
        current: dict[Object, list[Any]] = {}
        for index, frame in enumerate(self.frames if moving else ()):
            if index:
                engine.frame_set(frame, 0.0)
                standing = (
                    self._plain(depsgraph, moving, standing)
                    if plain
                    else self._everything(depsgraph, set(), moving)
                )
            for obj in sorted(moving, key=lambda obj: obj.name_full):
                shapes, matrices = self._arrays(standing.get(obj, []))
                run = current.get(obj)
                if run is None or not (np.array_equal(run[0], shapes) and np.array_equal(run[1], matrices)):
                    if run:
                        run[3] = index - 1
                    current[obj] = [shapes, matrices, index, ALWAYS]
                    self._runs.append(current[obj])

    def placements(self, unit_m: float) -> Placements:
        runs = [*self._runs, [*self._arrays([]), 0, 0]]
        counts = [len(run[0]) for run in runs]
        shape, matrix = (np.concatenate([run[column] for run in runs]) for column in (0, 1))
        first, last = (np.repeat([run[column] for run in runs], counts) for column in (2, 3))
        placed = Placements(shape, matrix * unit_m, first, last)
        # A plane is often scaled to nothing along its normal, which leaves its matrix with no inverse.
        axes = placed.matrix[..., :3]
        spare = np.cross(np.roll(axes, -1, axis=2), np.roll(axes, -2, axis=2), axis=1)
        axes += 1e-6 * spare * ~axes.any(axis=1, keepdims=True)
        return placed.where(np.abs(np.linalg.det(axes)) > 0)

    @staticmethod
    def _arrays(items: list[tuple[int, Any]]) -> tuple[np.ndarray, Floats]:
        matrices = np.array([matrix for _, matrix in items], float).reshape(-1, 4, 4)
        return np.array([shape for shape, _ in items], int), matrices[:, :3]

    def _everything(self, depsgraph: Any, changing: set[Object], only: set[Object] | None) -> Standing:
        """What all objects or `only` some show now. Instancers of anything `changing` join that set."""
        standing: Standing = defaultdict(list)
        known: dict[int, int | None] = {}
        for instance in depsgraph.object_instances:
            obj, parent = instance.object, instance.parent
            owner = (parent or obj).original
            if (only is not None and owner not in only) or owner in self.without:
                continue
            if obj.type not in ("MESH", "POINTCLOUD") or not instance.show_self:
                continue
            if not (obj.visible_camera and owner.visible_camera):
                continue
            if parent and changing and obj.original in changing:
                changing.add(owner)
            if obj.type == "POINTCLOUD":
                standing[owner] += self._points(obj.data, np.array(instance.matrix_world))
                continue
            key = obj.data.as_pointer() + (0 if parent else obj.as_pointer())
            if key not in known:
                known[key] = self._mesh(obj)
            if (shape := known[key]) is not None:
                standing[owner].append((shape, [row[:] for row in instance.matrix_world]))
        return standing

    def _plain(self, depsgraph: Any, moving: set[Any], before: Standing) -> Standing:
        deformed = {update.id.original for update in depsgraph.updates if update.is_updated_geometry}
        standing: Standing = {}
        for original in moving:
            obj = original.evaluated_get(depsgraph)
            if obj.visible_camera and not obj.hide_render:
                shape = (
                    self._mesh(obj)
                    if original in deformed or original not in before
                    else before[original][0][0]
                )
                if shape is not None:
                    standing[original] = [(shape, [row[:] for row in obj.matrix_world])]
        return standing

    def _mesh(self, obj: Any) -> int | None:
        mesh = obj.data
        triangles = read_values(mesh.loop_triangles, "vertices", 3, np.int32)
        clear = np.array(
            [self._see_through(slot.material and slot.material.original) for slot in obj.material_slots]
        )
        if clear.any():
            slots = read_values(mesh.loop_triangles, "material_index", 1, np.int32)[:, 0]
            triangles = triangles[~clear[np.minimum(slots, len(clear) - 1)]]
        if not len(triangles):
            return None
        return self._index(
            Shape(read_values(mesh.attributes["position"].data, "vector", 3, np.float32), triangles)
        )

    def _points(self, cloud: Any, matrix: Floats) -> list[tuple[int, Any]]:
        local = np.tile(np.eye(4), (len(cloud.points), 1, 1))
        radius = cloud.attributes.get("radius")
        local[:, :3, :3] *= read_values(radius.data, "value", 1, np.float32)[..., None] if radius else 0.01
        local[:, :3, 3] = read_values(cloud.attributes["position"].data, "vector", 3, np.float32)
        shape = self._index(_OCTAHEDRON)
        return [(shape, placed) for placed in matrix @ local]

    def _index(self, shape: Shape) -> int:
        content = hashlib.sha1(shape.vertices.tobytes() + shape.triangles.tobytes()).digest()
        if content not in self._by_content:
            self._by_content[content] = len(self.shapes)
            self.shapes.append(shape)
        return self._by_content[content]


def _is_plain(obj: Object) -> bool:
    spawns = any(modifier.type in ("NODES", "PARTICLE_SYSTEM") for modifier in obj.modifiers)
    return obj.type == "MESH" and not obj.is_instancer and not spawns


def read_values(collection: Any, name: str, width: int, dtype: type) -> Any:
    values: Any = np.empty(len(collection) * width, dtype)
    collection.foreach_get(name, values)
    return values.reshape(-1, width)
