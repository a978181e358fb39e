"""Where objects are at each frame, and the subject that `path.look_at` names or a path follows."""

import difflib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...arrays import Floats
from ...errors import InfluxError
from ...motion.geometry.rays import Surfaces
from ...motion.people.peopled import Peopled
from ...motion.subject import Subject
from ...preset.schema import Preset
from ..changes import Changes
from ..rig.camera_rig import STAMPS
from ..scene.timeline import frame_numbers, metres_per_unit, scene_name, set_frame, view_layer

_FOLLOWED = "followed"
_SHAPES = ("MESH", "CURVE", "CURVES", "SURFACE", "META", "FONT", "POINTCLOUD", "VOLUME")
_MAX_WALKED_INSTANCES = 2000


def find_subject(scene: Scene, preset: Preset, surfaces: Surfaces) -> Subject | None:
    target, frames = preset.path.look_at, frame_numbers(scene)
    if target is None:
        person = scene.camera.get(STAMPS, {}).get(_FOLLOWED) if scene.camera else None
        if person is None or not isinstance(surfaces, Peopled) or person not in range(len(surfaces.faces)):
            return None
        return surfaces.subject(person)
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


def is_following(camera: Any) -> bool:
    return _FOLLOWED in camera.get(STAMPS, {})


def set_followed(camera: Any, person: int | None) -> None:
    """Note which of the added people is the path's subject, for focus and for replanning."""
    stamps = camera.get(STAMPS, {})
    if person is not None:
        camera[STAMPS] = {**stamps, _FOLLOWED: person}
    elif _FOLLOWED in stamps:
        del stamps[_FOLLOWED]


def bounds_over(scene: Scene, obj: Object, frames: Sequence[int]) -> Floats:
    """(frames, 2, 3) corners in metres of the box around an object, its children and their instances."""
    family = [each for each in (obj, *obj.children_recursive) if not each.hide_render]
    instances: dict[Object, Floats] = {}

    def own_corners(part: Any) -> Floats:
        """In the part's own space. A mesh that only makes instances has no size itself."""
        corners = instances.get(part.original, np.zeros((0, 3)))
        spawns = part.is_instancer or any(modifier.type == "NODES" for modifier in part.modifiers)
        if spawns and part.original not in instances:
            corners, crowded = _instance_corners(view_layer(scene).depsgraph, part)
            if crowded:
                instances[part.original] = corners
        sized = part.type in _SHAPES and np.ptp(part.bound_box, axis=0).any()
        return np.concatenate([corners, part.bound_box]) if sized else corners

    def box(evaluated: Any) -> Floats:
        parts = [each.evaluated_get(view_layer(scene).depsgraph) for each in family]
        corners = [_placed(own_corners(part), part.matrix_world) for part in parts if part.is_evaluated]
        points = np.concatenate([np.zeros((0, 3)), *corners])
        points = points if len(points) else np.array([evaluated.matrix_world.translation])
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


def _instance_corners(depsgraph: Any, part: Any) -> tuple[Floats, bool]:
    """In the instancer's own space, and whether the scene has too many instances to walk at every frame."""
    to_own, found, count = part.matrix_world.inverted_safe(), [], 0
    for instance in depsgraph.object_instances:
        count += 1
        if instance.parent and instance.parent.original == part.original and instance.object.type in _SHAPES:
            found.append(_placed(instance.object.bound_box, to_own @ instance.matrix_world))
    return np.reshape(found, (-1, 3)), count > _MAX_WALKED_INSTANCES


def _shapes(obj: Object) -> list[Any]:
    return [each for each in (obj, *obj.children_recursive) if each.type in _SHAPES]


def _placed(points: Any, matrix: Any) -> Floats:
    placed = np.array(matrix)
    return np.array(points) @ placed[:3, :3].T + placed[:3, 3]
