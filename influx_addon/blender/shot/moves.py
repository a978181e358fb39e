"""Named moves, which the coupling of zoom and focus makes exact. Each returns notes for the artist.

`frames` are the scene's first and last frame of the move. An object's place is the centre of its bounds.
Keys outside the range stay. A move eases into the frames between it and those keys, and where nothing
happens after it, it holds its last value.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...arrays import Floats, length, unit
from ...dataset.labels import Label, cameras_of, column
from ...errors import InfluxError
from ...motion.focus import near_and_far
from ...motion.geometry.rays import Surfaces
from ...motion.moves import dolly_points, joined, progress, zoom_between
from ...optics.cameras import Camera
from ...optics.twin import Twin
from ..changes import Changes
from ..rig import controls, originals
from ..rig.camera_rig import (
    MOTION_VALUES,
    OWN_PATH,
    STAMPS,
    cast_view_rays,
    has_planned_path,
    rigged_cameras,
    surfaces_for,
)
from ..rig.readback import BLENDER_AXES, fitted_sensor, read_labels
from ..rig.twin_drivers import twin_on
from ..scene import keys
from ..scene.splicing import free_frames, obeys_keys, splice
from ..scene.surfaces import EmptyScene
from ..scene.timeline import (
    frame_numbers,
    frame_rate,
    metres_per_unit,
    time_step,
    update_depsgraph,
    view_layer,
)
from .lens_keys import at_infinity
from .path_keys import key_poses

Notes = tuple[str, ...]

_JOIN_S = 0.5
_TWIN_ROUNDS = 8
_ZOOM = [controls.path("lfl")]
_FOCUS = [controls.path("focus_m"), controls.path("manual_focus")]


@dataclass(frozen=True)
class _Shot:
    """The camera as it was before the move. Arrays run over all of the scene's frames."""

    scene: Scene
    camera: Any
    first: int
    last: int
    labels: list[Label]

    def span(self, lead: int = 0, tail: int = 0) -> slice:
        return slice(
            self.first - self.scene.frame_start - lead, self.last - self.scene.frame_start + tail + 1
        )

    def during(self, name: str) -> Floats:
        return column(self.labels[self.span()], name)

    def changes_later(self, name: str) -> bool:
        later = column(self.labels[self.span().stop - 1 :], name)
        return not np.allclose(later, later[0], rtol=1e-6, atol=1e-6)

    @property
    def join(self) -> int:
        return round(_JOIN_S * frame_rate(self.scene))

    def tail(self, block: Any, paths: Collection[str], *, resumes: bool = False) -> int | None:
        """The frames in which to ease back, or None to hold. With `resumes`, more than these keys goes on."""
        free = free_frames(block, paths, self.first, self.last)[1]
        if free is None and not resumes:
            return None
        return min(self.join if free is None else free, self.scene.frame_end - self.last)

    def refuse(self, where: Any, reason: str) -> None:
        """Raise at the first of the move's frames that `where` marks. `reason` has `{}` for its number."""
        if where.any():
            raise InfluxError(reason.replace("{}", str(self.first + int(np.argmax(where)))))


def rack_focus(scene: Scene, first_object: Object, second_object: Object, frames: tuple[int, int]) -> Notes:
    """Pull focus from one object to another, evenly in blur."""
    shot = _shot(scene, frames, _FOCUS)
    start, end = (_in_view(shot, obj)[:, 2] for obj in (first_object, second_object))
    weight = progress(len(start))
    return _key_focus(shot, 1 / ((1 - weight) / start + weight / end), shot.labels)


def follow_focus(scene: Scene, target: Object, frames: tuple[int, int]) -> Notes:
    """Keep one object in focus."""
    shot = _shot(scene, frames, _FOCUS)
    return _key_focus(shot, _in_view(shot, target)[:, 2], shot.labels)


def crash_zoom(scene: Scene, lfl_mm: float, frames: tuple[int, int]) -> Notes:
    """Zoom to `lfl_mm`. Focus stays where it was, and so do near and far, which it may follow."""
    shot = _shot(scene, frames, _ZOOM)
    return (*_key_zoom(shot, _zoom(shot, lfl_mm)), "Refresh near and far to measure them for the new view")


def dolly_zoom(scene: Scene, subject: Object, lfl_mm: float, frames: tuple[int, int]) -> Notes:
    """Zoom to `lfl_mm` and move so that the subject keeps its size, its place in the picture and its focus.

    The camera keeps the direction that it has at the first frame.
    """
    shot = _shot(scene, frames, [*_ZOOM, *_FOCUS, controls.path("near"), controls.path("far")])
    camera, lfl, unit_m = shot.camera, _zoom(shot, lfl_mm), metres_per_unit(scene)
    if subject in camera.children_recursive:
        raise InfluxError(f"{subject.name} is parented to the camera, so no dolly changes its distance")
    start, rotation = _in_view(shot, subject, slice(1))[0], shot.during("T")[0, :3, :3]
    lens = _lens_at(shot, lfl)
    pixel = lens[0].project(start)
    if not (0 <= pixel[0] <= lens.size[0] and 0 <= pixel[1] <= lens.size[1]):
        raise InfluxError(f"{subject.name} is outside the picture at frame {shot.first}. Aim at it first.")
    if twin := twin_on(camera.data):
        points = _twin_dolly_points(shot, twin, start, lfl)
    else:
        points = dolly_points(start, lens, lfl, shot.during("breathing"))
    nearest = np.maximum(lfl / 500, camera.data.clip_start * unit_m)
    shot.refuse(
        ~((points[:, 2] > nearest) & (points[:, 2] < camera.data.clip_end * unit_m)),
        f"At frame {{}} {subject.name} would be too near to focus on, or clipped. Zoom less far.",
    )
    positions = _centres(shot, subject) - points @ rotation.T
    try:
        surfaces = surfaces_for(scene, planned=True)
    except EmptyScene:
        surfaces = None
    shot.refuse(
        _crossings(shot, surfaces, positions),
        "The camera would pass through a surface at frame {}. Zoom less far, or start where there is more room.",
    )
    notes = [*_key_pose(shot, positions, rotation), *_key_zoom(shot, lfl)]
    moved = read_labels(scene, camera)
    if surfaces:
        _measure_changed_views(shot, moved, surfaces)
        crossed = _crossings(shot, surfaces, column(moved[shot.span().start :], "T")[:, :3, 3])
        if crossed.any():
            notes.append(
                f"After the move, the camera meets a surface at frame {shot.first + crossed.argmax()}"
            )
    return (*notes, *_key_focus(shot, points[:, 2], read_labels(scene, camera)))


def _shot(scene: Scene, frames: tuple[int, int], paths: Collection[str]) -> _Shot:
    camera, (first, last) = rigged_cameras(scene)[0], frames
    if not scene.frame_start <= first < last <= scene.frame_end:
        raise InfluxError(f"Choose two or more frames from {scene.frame_start} to {scene.frame_end}")
    if time_step(scene) != 1:
        raise InfluxError("A move needs a key on each frame. Make Old and New equal under Time Stretching.")
    if not obeys_keys(camera.data, paths):
        raise InfluxError(
            f"A driver, an NLA strip or a muted or modified curve overrides {camera.name}'s keys. Remove it first."
        )
    return _Shot(scene, camera, first, last, read_labels(scene, camera))


def _evaluated(shot: _Shot, obj: Object, read: Any, frames: Sequence[int]) -> Floats:
    values = []
    with Changes() as changes:
        changes.keep_frame(shot.scene)
        for frame in frames:
            shot.scene.frame_set(frame)
            depsgraph: Any = view_layer(shot.scene).depsgraph
            evaluated = obj.evaluated_get(depsgraph)
            if not evaluated.is_evaluated:
                raise InfluxError(
                    f"{obj.name} is disabled in viewports or not in this scene. Enable it first."
                )
            values.append(np.array(read(evaluated), float))
    return np.array(values)


def _centres(shot: _Shot, obj: Object) -> Floats:
    def centre(evaluated: Any) -> Floats:
        return np.array(evaluated.matrix_world)[:3] @ [*np.mean(evaluated.bound_box, axis=0), 1]

    return _evaluated(shot, obj, centre, range(shot.first, shot.last + 1)) * metres_per_unit(shot.scene)


def _in_view(shot: _Shot, obj: Object, part: slice = slice(None)) -> Floats:
    """An object's place in the camera's frame, in metres, where the lens can focus on it."""
    T = shot.during("T")
    points = np.einsum("nij,ni->nj", T[:, :3, :3], _centres(shot, obj) - T[:, :3, 3])[part]
    shot.refuse(
        points[:, 2] < shot.during("LFL")[part] / 500,
        f"At frame {{}} {obj.name} is behind the camera, or too near to focus on. Choose other frames.",
    )
    return points


def _zoom(shot: _Shot, lfl_mm: float) -> Floats:
    low, high = controls.CONTROLS["lfl"].limits
    if not low <= lfl_mm <= high:
        raise InfluxError(f"The zoom must end between {low:g} and {high:g} mm, not at {lfl_mm:g} mm")
    before = shot.during("LFL")
    return zoom_between(before[0], lfl_mm, len(before))


def _lens_at(shot: _Shot, lfl_mm: Floats) -> Camera:
    """The intrinsics that the camera will have at these zooms, focused at infinity."""
    data = shot.camera.data
    lens = cameras_of(
        [
            label.with_cfl(mm * controls.focal_scale_at(data, mm))
            for label, mm in zip(shot.labels[shot.span()], lfl_mm, strict=True)
        ]
    )
    wander = np.array([-data.get("wander_x", 0), data.get("wander_y", 0)])
    shift_px = (
        fitted_sensor(data, shot.scene)[2] * lens.size[0] * np.array([1, lens.K[0, 1, 1] / lens.K[0, 0, 0]])
    )
    lens.K[:, :2, 2] += np.log(lfl_mm / shot.during("LFL"))[:, None] * wander * shift_px
    if controls.has_keyed_distortion(data):
        return lens
    distortion = np.array([controls.distortion_at(data, mm) for mm in lfl_mm])
    return Camera(lens.K, distortion, lens.size, lens.model)


def _twin_dolly_points(shot: _Shot, twin: Twin, start_m: Floats, lfl_mm: Floats) -> Floats:
    """A measured lens breathes by no formula, so look it up at the depths found, and solve again."""
    K = shot.during("K")
    frame = shot.labels[0].sensor_mm[0], shot.labels[0].size, K[0, 1, 1] / K[0, 0, 0]
    own_shift = K - twin.intrinsics(shot.during("LFL"), shot.during("focus_distance"), *frame).K
    points = start_m * (lfl_mm / lfl_mm[0])[:, None]
    for _ in range(_TWIN_ROUNDS):
        lens = twin.intrinsics(lfl_mm, points[:, 2], *frame)
        lens.K[:, :2, 2] += own_shift[:, :2, 2]
        points = dolly_points(start_m, lens, lfl_mm, np.zeros(len(lfl_mm)))
    return points


def _crossings(shot: _Shot, surfaces: Surfaces | None, positions: Floats) -> Any:
    """Whether the step to each position meets a surface. Positions start at the move's first frame."""
    steps, crossed = np.diff(positions, axis=0), np.zeros(len(positions), bool)
    moving = np.flatnonzero(length(steps) > 0)
    if surfaces and moving.size:
        frames = shot.span().start + moving + np.array([[0], [1]])
        distance = surfaces.cast(positions[moving], unit(steps[moving]), frames).distance
        # What moves along with the camera lies on its step at one of the two frames only.
        crossed[moving + 1] = (distance <= length(steps[moving])).all(axis=0)
    return crossed


def _measure_changed_views(shot: _Shot, moved: list[Label], surfaces: Surfaces) -> None:
    changed = np.zeros(len(moved), bool)
    changed[shot.span()] = True
    for name in ("T", "LFL"):
        same = np.isclose(column(moved, name), column(shot.labels, name), rtol=1e-5, atol=1e-5)
        changed |= ~same.reshape(len(moved), -1).all(axis=1)
    views = at_infinity(moved[shot.span().start : np.flatnonzero(changed)[-1] + 1])
    depth = cast_view_rays(shot.scene, shot.camera, views, surfaces).depth
    for name, values in zip(("near", "far"), near_and_far(depth, frame_rate(shot.scene)), strict=True):
        splice(shot.camera.data, controls.path(name), shot.first, values)


def _cut(shot: _Shot, what: str, tail: int | None, new: Floats, old: Floats) -> Notes:
    """A note if a key right after the move leaves no frame in which to ease back."""
    if tail != 0 or shot.last == shot.scene.frame_end or np.allclose(new[-1], old[-1], rtol=0.01, atol=1e-3):
        return ()
    return (f"The {what} jumps to its key at frame {shot.last + 1}. Delete some keys there to ease it.",)


def _key_zoom(shot: _Shot, lfl_mm: Floats) -> Notes:
    tail = shot.tail(shot.camera.data, _ZOOM)
    old = column(shot.labels[shot.span(0, tail or 0)], "LFL")
    values = np.exp(joined(np.log(old), np.log(lfl_mm), 0, tail or 0))
    splice(shot.camera.data, _ZOOM[0], shot.first, values, hold=tail is None)
    update_depsgraph(shot.scene)
    return _cut(shot, "zoom", tail, lfl_mm, old)


def _key_focus(shot: _Shot, focus_m: Floats, labels: list[Label]) -> Notes:
    data = shot.camera.data
    free = free_frames(data, _FOCUS, shot.first, shot.last)[0]
    lead = min(shot.join, shot.first - shot.scene.frame_start, shot.join if free is None else free)
    tail = shot.tail(data, _FOCUS, resumes=shot.changes_later("focus_distance"))
    old = column(labels[shot.span(lead, tail or 0)], "focus_distance")
    values = 1 / joined(1 / old, 1 / focus_m, lead, tail or 0)
    splice(data, _FOCUS[0], shot.first - lead, values, hold=tail is None)
    splice(data, _FOCUS[1], shot.first - lead, np.ones(len(values)), hold=tail is None)
    update_depsgraph(shot.scene)
    notes = _cut(shot, "focus", tail, focus_m, old)
    if not lead and shot.first > shot.scene.frame_start and not np.isclose(old[0], focus_m[0], rtol=0.01):
        return (f"The focus jumps from its key at frame {shot.first - 1}", *notes)
    return notes


def _key_pose(shot: _Shot, positions_m: Floats, rotation: Floats) -> Notes:
    scene, camera, planned = shot.scene, shot.camera, has_planned_path(shot.camera)
    originals.remember(camera)
    notes: Notes = ()
    if not _takes_poses(shot):
        _bake_path(shot)
        notes = (f"{camera.name}'s motion became plain keys. Detaching the rig gives it back.",)
    if not planned:
        camera[STAMPS] = {**camera.get(STAMPS, {}), OWN_PATH: True}
    turn = "rotation_quaternion" if camera.rotation_mode == "QUATERNION" else "rotation_euler"
    tail = shot.tail(camera, ["location", turn])
    frames = frame_numbers(scene)[shot.span(0, tail or 0)]
    old = _evaluated(shot, camera, lambda obj: [*obj.location, *getattr(obj, turn)], frames)
    world = np.tile(np.eye(4), (len(positions_m), 1, 1))
    world[:, :3, :3], world[:, :3, 3] = rotation @ BLENDER_AXES, positions_m / metres_per_unit(scene)
    new, before = [], getattr(camera, turn).copy()
    before[:] = old[0, 3:]
    for local in np.linalg.inv(_parent_spaces(shot)) @ world:
        basis = Matrix(local[:3, :3].tolist()).normalized()
        if turn == "rotation_euler":
            before = basis.to_euler(camera.rotation_mode, before)
        else:
            turned: Any = basis.to_quaternion()
            before = turned if turned.dot(before) >= 0 else -turned
        new.append([*local[:3, 3], *before])
    values = joined(old, np.array(new), 0, tail or 0)
    for path, part in (("location", slice(3)), (turn, slice(3, None))):
        if not np.allclose(values[:, part], old[:, part], rtol=0, atol=1e-6):
            for index, channel in enumerate(values[:, part].T):
                splice(camera, path, shot.first, channel, hold=tail is None, index=index)
    return (*notes, *_cut(shot, "camera", tail, values, old))


def _parent_spaces(shot: _Shot) -> Floats:
    def space(obj: Any) -> Floats:
        return np.array(obj.matrix_world) @ np.linalg.inv(obj.matrix_basis)

    return _evaluated(shot, shot.camera, space, range(shot.first, shot.last + 1))


def _takes_poses(shot: _Shot) -> bool:
    """Whether keys on the camera's own location and rotation can give it any pose."""
    camera = shot.camera
    deltas = [path for path in MOTION_VALUES if path.startswith("delta_")]
    offset = any(
        (*camera.delta_location, *camera.delta_rotation_euler, *camera.delta_rotation_quaternion[1:])
    )
    if (
        offset
        or keys.curves(camera, deltas)
        or camera.rotation_mode == "AXIS_ANGLE"
        or min(camera.scale) <= 0
    ):
        return False
    if any(constraint.enabled for constraint in camera.constraints) or not obeys_keys(camera, MOTION_VALUES):
        return False
    scales = np.linalg.svd(_parent_spaces(shot)[:, :3, :3], compute_uv=False)
    return np.allclose(scales[:, 0], scales[:, 2], rtol=1e-5, atol=0)


def _bake_path(shot: _Shot) -> None:
    """Key the camera's poses as they are, but for those after the move, which it needs to ease back or hold."""
    T = column(shot.labels, "T")
    key_poses(shot.scene, shot.camera, T[:, :3, 3], T[:, :3, :3])
    resume = min(shot.last + shot.join + 1, shot.scene.frame_end) if shot.changes_later("T") else np.inf
    for curve in keys.curves(shot.camera, MOTION_VALUES):
        for point in reversed(curve.keyframe_points.values()):
            if shot.last < point.co.x < resume:
                curve.keyframe_points.remove(point)
