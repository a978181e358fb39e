"""Where objects are at each frame, and the subject that `path.look_at` names."""

import difflib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...arrays import Floats
from ...errors import InfluxError
from ...motion.geometry.rays import Surfaces
from ...motion.subject import Subject
from ...preset.schema import Preset
from ..changes import Changes
from ..scene.timeline import frame_numbers, metres_per_unit, scene_name, set_frame, view_layer

_SHAPES = ("MESH", "CURVE", "CURVES", "SURFACE", "META", "FONT", "POINTCLOUD", "VOLUME")


def find_subject(scene: Scene, preset: Preset, surfaces: Surfaces) -> Subject | None:
    target, frames = preset.path.look_at, frame_numbers(scene)
    if target is None:
        return None
    if not isinstance(target, str):
        name = "the point [{:g}, {:g}, {:g}]".format(*target)
        return Subject.still(name, np.array([target] * 2), len(frames)).with_its_solid(surfaces)
    obj, camera = scene.objects.get(target), scene.camera
    if obj is None:
        names = {name.lower(): name for name in scene.objects.keys()}  # noqa: SIM118
        alike = [names[name] for name in difflib.get_close_matches(target.lower(), names)]
        hint = (
            f"Did you mean {' or '.join(alike)}?" if alike else "Name an object, or give a point [x, y, z]."
        )
        raise InfluxError(
            f"path.look_at is {target[:80]!r}, but {scene_name(scene)} has no such object. {hint}"
        )
    if camera and obj in (camera, *camera.children_recursive):
        raise InfluxError(
            f"{obj.name} moves with the camera, so it cannot be path.look_at. Name another object."
        )
    if (shapes := _shapes(obj)) and all(shape.hide_render for shape in shapes):
        raise InfluxError(
            f"{obj.name} is disabled in renders, so it cannot be seen. Enable it, or change path.look_at."
        )
    boxes = bounds_over(scene, obj, frames)
    return Subject(obj.name, boxes.mean(axis=1), np.ptp(boxes, axis=1) / 2).with_its_solid(surfaces)


def bounds_over(scene: Scene, obj: Object, frames: Sequence[int]) -> Floats:
    """(frames, 2, 3) corners in metres of the box around an object, its children and their instances."""
    shapes = [shape for shape in _shapes(obj) if not shape.hide_render]
    instancers = {
        each for each in (obj, *obj.children_recursive) if each.is_instancer and not each.hide_render
    }

    def box(evaluated: Any) -> Floats:
        depsgraph = view_layer(scene).depsgraph
        parts = (shape.evaluated_get(depsgraph) for shape in shapes)
        corners = [_corners(part, part.matrix_world) for part in parts if part.is_evaluated]
        corners += [
            _corners(instance.object, instance.matrix_world)
            for instance in (depsgraph.object_instances if instancers else ())
            if instance.parent and instance.parent.original in instancers and instance.object.type in _SHAPES
        ]
        points = np.concatenate(corners) if corners else np.array([evaluated.matrix_world.translation])
        return np.array([points.min(axis=0), points.max(axis=0)])

    return evaluated_over(scene, obj, box, frames) * metres_per_unit(scene)


def evaluated_over(scene: Scene, obj: Object, read: Callable[[Any], Any], frames: Sequence[int]) -> Floats:
    """What `read` gives for the evaluated object at each frame."""
    values = []
    with Changes() as changes:
        changes.keep_frame(scene)
        for frame in frames:
            set_frame(scene, frame)
            evaluated = obj.evaluated_get(view_layer(scene).depsgraph)
            if not evaluated.is_evaluated:
                raise InfluxError(
                    f"{obj.name} is disabled in viewports or not in this scene. Enable it first."
                )
            values.append(np.array(read(evaluated), float))
    return np.array(values)


def _shapes(obj: Object) -> list[Any]:
    return [each for each in (obj, *obj.children_recursive) if each.type in _SHAPES]


def _corners(obj: Any, matrix: Any) -> Floats:
    placed = np.array(matrix)
    return np.array(obj.bound_box) @ placed[:3, :3].T + placed[:3, 3]
