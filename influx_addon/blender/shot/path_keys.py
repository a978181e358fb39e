"""A planned path as keys on the camera."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from bpy.types import Scene
from mathutils import Matrix

from ...arrays import Floats, unit
from ...dataset.labels import Label, cameras_of, column
from ...errors import InfluxError
from ...motion.geometry.rays import Surfaces
from ...motion.lens import Optics, draw_lens, draw_zoom
from ...motion.path_check import NoPath
from ...motion.people.peopled import Peopled
from ...motion.planner import Plan, Planner, first_plan, planners
from ...motion.subject import Subject
from ...optics.cameras import angles_of, rotations
from ...preset.schema import Preset
from ..rig import authorship, controls
from ..rig.camera_rig import STAMPS, free_camera, has_planned_path, refuse_nla, rigged_cameras, surfaces_for
from ..rig.readback import BLENDER_AXES, fitted_sensor, read_labels
from ..scene import keys
from ..scene.surfaces import EmptyScene
from ..scene.timeline import frame_numbers, metres_per_unit, scene_name, time_step
from ..worlds.stage import DOORWAY
from .lens_keys import at_infinity, key_near_and_far
from .shake_layer import shake_kept_path, steadied
from .subjects import find_subject, set_followed

_CLIP_END_M = 1e5
_THROUGH_A_DOORWAY = 0.7


def plan_path(
    scene: Scene,
    preset: Preset,
    surfaces: Surfaces | None = None,
    *,
    own_lens: bool = False,
    frames: tuple[int, int] | None = None,
    refresh: bool = True,
    sharing: Sequence[Preset] = (),
    take: int = 0,
    subject: Subject | None = None,
) -> tuple[str, ...]:
    """Plan the camera's path, or only the stretch between two of the scene's `frames`. Returns notes.

    The path fits the lens that `key_lens` will draw or, with `own_lens`, the rig's as it is. With
    `refresh`, near and far are measured for the new path. With `sharing`, it fits those presets' lenses.
    Each `take` of one seed is another path. A `subject` stands in for `path.look_at`.
    """
    camera: Any = rigged_cameras(scene)[0]
    if preset.path.style == "keep" and frames is None:
        if shake_kept_path(scene, preset) and refresh:
            with suppress(EmptyScene):
                key_near_and_far(scene, camera, surfaces or surfaces_for(scene))
        return ()
    refuse_nla(scene)
    first, last = (frame - scene.frame_start for frame in frames or (scene.frame_start, scene.frame_end))
    if frames and not 0 <= first < last - 1 < len(frame_numbers(scene)) - 1:
        raise InfluxError(
            f"Choose three or more frames from {scene.frame_start} to {scene.frame_end} to replan"
        )
    surfaces = surfaces or surfaces_for(scene, planned=True)
    labels = _steady_labels(scene, camera) if own_lens or frames else []
    lenses = [_own_optics(labels)] if labels else [_drawn_optics(each) for each in sharing or [preset]]

    def ways(subject: Subject | None) -> Iterator[Planner]:
        return planners(surfaces, preset, lenses, scene_name(scene), take, subject)

    if frames:
        subject = subject or find_subject(scene, preset, surfaces)
        plan = first_plan(ways(subject), lambda planner: planner.replan(_poses(labels), first, last))
    else:
        if not subject and preset.path.look_at is not None:
            subject = find_subject(scene, preset, surfaces)
        following = None if subject else _following(surfaces, preset, take, ways)
        doorways = _doorways(scene, preset, take)
        person, plan = following or (None, first_plan(ways(subject), lambda planner: planner.plan(doorways)))
        set_followed(camera, person)
    by_artist = frames is not None and authorship.is_hand_edited(camera, "path")
    muted = key_poses(scene, camera, plan.poses[:, :3], rotations(plan.poses[:, 3:]))
    _fit_camera(scene, camera.data, preset, centred=not labels)
    _keep_rejected(scene, camera, plan)
    if not by_artist:
        authorship.mark_generated(camera, "path")
    if not labels:
        authorship.mark_settings(scene, camera, preset, "path")
    if refresh:
        key_near_and_far(scene, camera, surfaces)
    return (*plan.notes, *muted)


def _doorways(scene: Scene, preset: Preset, take: int) -> list[Floats]:
    """In a share of the shots: the foot of each marked doorway, and the way through it."""
    if preset.path.box or preset.rng("doorways" + "+" * take).random() > _THROUGH_A_DOORWAY:
        return []
    placed = [np.array(obj.matrix_world)[:3] for obj in scene.objects if obj.get(DOORWAY)]
    return [np.array([each[:, 3] * metres_per_unit(scene), unit(each[:, 1])]) for each in placed]


def _following(
    surfaces: Surfaces, preset: Preset, take: int, ways: Callable[[Subject], Iterator[Planner]]
) -> tuple[int, Plan] | None:
    """In a share of the shots that have people: one of them, and a path that follows them if there is one."""
    if not isinstance(surfaces, Peopled) or preset.path.waypoints or preset.draw("path.style") == "vehicle":
        return None
    if (person := surfaces.draw_followed(preset.rng("people.followed" + "+" * take))) is None:
        return None
    planner = next(ways(surfaces.subject(person)))
    try:
        plan = planner.plan()
    except NoPath:
        return None
    # No one chose this view, so it must pass the view filter like any other.
    return None if planner.check.view_faults(plan.poses, planner.frames).any() else (person, plan)


def unplanned_frames(scene: Scene) -> int:
    """How many of the scene's frames lie before or after its planned path, where the camera holds."""
    first, last = _planned_frames(scene)
    return len(frame_numbers(scene)) - max(last - first + 1, 0)


def hold_path_ends(scene: Any) -> None:
    """Stop a planned path that runs on past its keys, as those of version 0.1.0 do, once frames lie there."""
    camera = scene.camera
    if not (controls.is_rigged(camera) and camera.is_editable and has_planned_path(camera)):
        return
    step = time_step(scene)
    found = {path: keys.curves(camera, [path]) for path in authorship.PARTS["path"]}
    if not all(each and all(_runs_on(curve, step) for curve in each) for each in found.values()):
        return
    if not unplanned_frames(scene) or authorship.is_hand_edited(camera, "path"):
        return
    for path, curves in found.items():
        curves.sort(key=lambda curve: curve.array_index)
        vectors = np.transpose([[point.co.y for point in curve.keyframe_points] for curve in curves])
        keys.write_vectors(camera, path, round(curves[0].range()[0] / step), vectors, step)
    authorship.mark_generated(camera, "path")


def _runs_on(curve: Any, step: float) -> bool:
    """Whether a curve has one key a frame, and none that ends its pace."""
    first, last = curve.range()
    return curve.extrapolation == "LINEAR" and len(curve.keyframe_points) == round((last - first) / step) + 1


def plan_rest(scene: Scene, preset: Preset) -> tuple[str, ...]:
    """Carry the planned path on over the `unplanned_frames`, through the lens as it is. Returns notes."""
    camera: Any = rigged_cameras(scene)[0]
    first, last = (frame - scene.frame_start for frame in _planned_frames(scene))
    if not unplanned_frames(scene):
        raise InfluxError(
            "No frame lies outside a planned path. Lengthen the timeline, or plan a path first."
        )
    if first > last:
        raise InfluxError("The planned path lies outside the scene's frames. Plan a new path.")
    refuse_nla(scene)
    preset = preset.changed({"path.waypoints": ()})
    surfaces, labels = surfaces_for(scene, planned=True), _steady_labels(scene, camera)
    subject = find_subject(scene, preset, surfaces)
    ways = planners(surfaces, preset, [_own_optics(labels)], scene_name(scene), subject=subject)
    plan = first_plan(ways, lambda planner: planner.extend(_poses(labels), first, last))
    by_artist = authorship.is_hand_edited(camera, "path")
    muted = key_poses(scene, camera, plan.poses[:, :3], rotations(plan.poses[:, 3:]))
    if not by_artist:
        authorship.mark_generated(camera, "path")
    key_near_and_far(scene, camera, surfaces)
    return (*muted, "Zoom and focus hold over the new frames until they are keyed or drawn again")


def _planned_frames(scene: Any) -> tuple[int, int]:
    """The scene's first and last frame that the path covers: all of them, unless it is a planned one."""
    found = keys.curves(scene.camera, ["location"]) if scene.camera and has_planned_path(scene.camera) else []
    if not found:
        return scene.frame_start, scene.frame_end
    times = np.array([curve.range() for curve in found]) / time_step(scene)
    return (
        max(math.ceil(times.min() - 1e-3), scene.frame_start),
        min(math.floor(times.max() + 1e-3), scene.frame_end),
    )


def _steady_labels(scene: Scene, camera: Any) -> list[Label]:
    with steadied(camera):
        return read_labels(scene, camera)


def _poses(labels: Sequence[Label]) -> Floats:
    T = column(labels, "T")
    return np.column_stack([T[:, :3, 3], angles_of(T[:, :3, :3])])


def key_poses(scene: Scene, camera: Any, positions_m: Floats, rotation: Floats) -> tuple[str, ...]:
    """Replace the camera's motion with a position and an OpenCV camera-to-world rotation for each frame.

    A shake layer stays on top. Returns a note of the constraints that had to be muted.
    """
    with steadied(camera):
        muted = ", ".join(constraint.name for constraint in camera.constraints if constraint.enabled)
        free_camera(camera)
    eulers: list[Any] = []
    for matrix in rotation @ BLENDER_AXES:
        eulers.append(Matrix(matrix.tolist()).to_euler("XYZ", *eulers[-1:]))
    motion = {"location": positions_m / metres_per_unit(scene), "rotation_euler": np.array(eulers)}
    for path, vectors in motion.items():
        keys.write_vectors(camera, path, scene.frame_start, vectors, time_step(scene))
    return (f"Muted {muted} on {camera.name}. Detaching the rig turns that on again.",) if muted else ()


def rejected_views(camera: Any) -> Floats:
    """(views, 6): the position in scene units and the direction of each view that planning turned down."""
    return np.reshape(list(camera.get(STAMPS, {}).get("rejected", ())), (-1, 6))


def _keep_rejected(scene: Scene, camera: Any, plan: Plan) -> None:
    views = [plan.rejected[:, :3] / metres_per_unit(scene), rotations(plan.rejected[:, 3:])[..., 2]]
    camera[STAMPS] = {**camera.get(STAMPS, {}), "rejected": np.column_stack(views).ravel().tolist()}


def _drawn_optics(preset: Preset) -> Optics:
    lens, lfl = draw_lens(preset), draw_zoom(preset).sample(preset.video.frames)
    return Optics.of(lens.intrinsics(preset, lfl), lfl, lens.breathing, lens.f_number, lens.sensor_width_mm)


def _own_optics(labels: Sequence[Label]) -> Optics:
    lfl, breathing, f_number, sensor = (
        column(labels, key) for key in ("LFL", "breathing", "f_number", "sensor_mm")
    )
    return Optics.of(cameras_of(at_infinity(labels)), lfl, breathing.clip(0, 2), f_number, sensor[:, 0])


def _fit_camera(scene: Scene, data: Any, preset: Preset, *, centred: bool) -> None:
    """Clipping that cuts nothing off the new path and, if `centred`, no lens shift of the artist's."""
    unit_m = metres_per_unit(scene)
    keys.set_value(data, "clip_start", min(0.01, preset.path.clearance_m / 10) / unit_m)
    keys.set_value(data, "clip_end", _CLIP_END_M / unit_m)
    if centred:
        controls.free_shifts(data)
        for shift in controls.SHIFTS:
            keys.set_value(data, shift, 0)
        data.sensor_width, data.sensor_fit = fitted_sensor(data, scene)[0], "HORIZONTAL"
        controls.decentre(data, np.zeros(2), np.zeros(2))
