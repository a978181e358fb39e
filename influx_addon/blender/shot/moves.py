"""Named moves, which the coupling of zoom and focus makes exact. Each returns notes for the artist.

`frames` are the scene's first and last frame of the move. An object's place is the centre of its bounds.
The half second before a move leads into it. Afterwards it holds its end or, with `ease_back_s`, returns to
the shot as it was within that time.
"""

from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...arrays import Floats, length, unit
from ...dataset.labels import cameras_of, column
from ...errors import InfluxError
from ...motion.geometry.rays import Surfaces
from ...motion.moves import dolly_points, progress, zoom_between
from ...optics.cameras import Camera
from ...optics.twin import Twin
from ..rig import controls
from ..rig.camera_rig import (
    rigged_cameras,
    surfaces_for,
)
from ..rig.readback import fitted_sensor, read_labels
from ..rig.twin_drivers import twin_on
from ..scene.surfaces import EmptyScene
from ..scene.timeline import (
    metres_per_unit,
)
from .move_keys import FOCUS, ZOOM, Move, Notes, begin_move
from .shake_layer import steadied
from .subjects import bounds_over

_TWIN_ROUNDS = 8


def rack_focus(
    scene: Scene, first_object: Object, second_object: Object, frames: tuple[int, int], ease_back_s: float = 0
) -> Notes:
    """Pull focus from one object to another, evenly in blur."""
    move = begin_move(scene, frames, ease_back_s, FOCUS)
    start, end = (
        _depths(move, _in_view(move, first_object, slice(1)))[0],
        _depths(move, _in_view(move, second_object, slice(-1, None)))[0],
    )
    weight = progress(move.last - move.first + 1)
    return move.key_focus(1 / ((1 - weight) / start + weight / end))


def follow_focus(scene: Scene, target: Object, frames: tuple[int, int], ease_back_s: float = 0) -> Notes:
    """Keep one object in focus."""
    move = begin_move(scene, frames, ease_back_s, FOCUS)
    return move.key_focus(_depths(move, _in_view(move, target)), at_rest=False)


def crash_zoom(scene: Scene, lfl_mm: float, frames: tuple[int, int], ease_back_s: float = 0) -> Notes:
    """Zoom to `lfl_mm`. Focus stays where it was, and so do near and far, which it may follow."""
    move = begin_move(scene, frames, ease_back_s, ZOOM)
    return (*move.key_zoom(_zoom(move, lfl_mm)), "Refresh near and far to measure them for the new view")


def dolly_zoom(
    scene: Scene, subject: Object, lfl_mm: float, frames: tuple[int, int], ease_back_s: float = 0
) -> Notes:
    """Zoom to `lfl_mm` and move so that the subject keeps its size, its place in the picture and its focus.

    The camera keeps the direction that it has at the first frame. A shake layer stays on top.
    """
    with steadied(rigged_cameras(scene)[0]):
        return _dolly_zoom(scene, subject, lfl_mm, frames, ease_back_s)


def _dolly_zoom(
    scene: Scene, subject: Object, lfl_mm: float, frames: tuple[int, int], ease_back_s: float
) -> Notes:
    move = begin_move(
        scene, frames, ease_back_s, [*ZOOM, *FOCUS, controls.path("near"), controls.path("far")]
    )
    camera, lfl, unit_m = move.camera, _zoom(move, lfl_mm), metres_per_unit(scene)
    if subject in camera.children_recursive:
        raise InfluxError(f"{subject.name} is parented to the camera, so no dolly changes its distance")
    start, rotation = _in_view(move, subject, slice(1))[0], move.during("T")[0, :3, :3]
    lens = _lens_at(move, lfl)
    pixel = lens[0].project(start)
    if not (0 <= pixel[0] <= lens.size[0] and 0 <= pixel[1] <= lens.size[1]):
        raise InfluxError(f"{subject.name} is outside the picture at frame {move.first}. Aim at it first.")
    if twin := twin_on(camera.data):
        points = _twin_dolly_points(move, twin, start, lfl)
    else:
        points = dolly_points(start, lens, lfl, move.during("breathing"))
    nearest, depths = np.maximum(lfl / 500, camera.data.clip_start * unit_m), _depths(move, points)
    move.refuse(
        ~((depths > nearest) & (depths < camera.data.clip_end * unit_m)),
        f"At frame {{}} {subject.name} would be too near to focus on, or clipped. Zoom less far.",
    )
    centres = _centres(move, subject)
    positions = centres - points @ rotation.T
    try:
        surfaces = surfaces_for(scene, planned=True)
    except EmptyScene:
        surfaces = None
    move.refuse(
        _crossings(move, surfaces, positions),
        "The camera would pass through a surface at frame {}. Zoom less far, or start where there is more room.",
    )
    notes = [
        *move.key_pose(positions, rotation, at_rest=not np.ptp(centres, axis=0).any()),
        *move.key_zoom(lfl),
    ]
    moved = read_labels(scene, camera)
    if surfaces:
        move.key_near_and_far(moved, surfaces)
        crossed = _crossings(move, surfaces, column(moved[move.span().start :], "T")[:, :3, 3])
        if crossed.any():
            notes.append(
                f"After the move, the camera meets a surface at frame {move.first + crossed.argmax()}"
            )
    return (*notes, *move.key_focus(depths))


def _centres(move: Move, obj: Object) -> Floats:
    return bounds_over(move.scene, obj, range(move.first, move.last + 1)).mean(axis=1)


def _depths(move: Move, points: Floats) -> Floats:
    return move.labels[0].camera.model.depth(points)


def _in_view(move: Move, obj: Object, part: slice = slice(None)) -> Floats:
    """An object's place in the camera's frame, in metres, where the lens can focus on it."""
    T = move.during("T")
    points = np.einsum("nij,ni->nj", T[:, :3, :3], _centres(move, obj) - T[:, :3, 3])[part]
    too_near = np.zeros(len(T), bool)
    too_near[part] = _depths(move, points) < move.during("LFL")[part] / 500
    move.refuse(
        too_near,
        f"At frame {{}} {obj.name} is behind the camera, or too near to focus on. Choose other frames.",
    )
    return points


def _zoom(move: Move, lfl_mm: float) -> Floats:
    low, high = controls.CONTROLS["lfl"].limits
    if not low <= lfl_mm <= high:
        raise InfluxError(f"The zoom must end between {low:g} and {high:g} mm, not at {lfl_mm:g} mm")
    before = move.during("LFL")
    return zoom_between(before[0], lfl_mm, len(before))


def _lens_at(move: Move, lfl_mm: Floats) -> Camera:
    """The intrinsics that the camera will have at these zooms, focused at infinity."""
    data = move.camera.data
    lens = cameras_of(
        [
            label.with_cfl(mm * controls.focal_scale_at(data, mm))
            for label, mm in zip(move.labels[move.span()], lfl_mm, strict=True)
        ]
    )
    wander = np.array([-data.get("wander_x", 0), data.get("wander_y", 0)])
    shift_px = (
        fitted_sensor(data, move.scene)[2] * lens.size[0] * np.array([1, lens.K[0, 1, 1] / lens.K[0, 0, 0]])
    )
    lens.K[:, :2, 2] += np.log(lfl_mm / move.during("LFL"))[:, None] * wander * shift_px
    if controls.has_keyed_distortion(data):
        return lens
    distortion = np.array([controls.distortion_at(data, mm) for mm in lfl_mm])
    return Camera(lens.K, distortion, lens.size, lens.model)


def _twin_dolly_points(move: Move, twin: Twin, start_m: Floats, lfl_mm: Floats) -> Floats:
    """A measured lens breathes by no formula, so look it up at the depths found, and solve again."""
    K = move.during("K")
    frame = move.labels[0].sensor_mm[0], move.labels[0].size, K[0, 1, 1] / K[0, 0, 0]
    own_shift = K - twin.intrinsics(move.during("LFL"), move.during("focus_distance"), *frame).K
    points = start_m * (lfl_mm / lfl_mm[0])[:, None]
    for _ in range(_TWIN_ROUNDS):
        lens = twin.intrinsics(lfl_mm, points[:, 2], *frame)
        lens.K[:, :2, 2] += own_shift[:, :2, 2]
        points = dolly_points(start_m, lens, lfl_mm, np.zeros(len(lfl_mm)))
    return points


def _crossings(move: Move, surfaces: Surfaces | None, positions: Floats) -> Any:
    """Whether the step to each position meets a surface. Positions start at the move's first frame."""
    steps, crossed = np.diff(positions, axis=0), np.zeros(len(positions), bool)
    moving = np.flatnonzero(length(steps) > 0)
    if surfaces and moving.size:
        frames = move.span().start + moving + np.array([[0], [1]])
        distance = surfaces.cast(positions[moving], unit(steps[moving]), frames).distance
        # What moves along with the camera lies on its step at one of the two frames only.
        crossed[moving + 1] = (distance <= length(steps[moving])).all(axis=0)
    return crossed
