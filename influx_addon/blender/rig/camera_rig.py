"""Putting the rig on a scene's cameras, baking it to plain keys, and taking it off again."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...arrays import Floats
from ...dataset.labels import Label, cameras_of, column
from ...errors import InfluxError
from ...motion.focus import near_and_far
from ...motion.geometry.rays import Surfaces, ViewHits, cast_views
from ...motion.view_filter import FINE_RAYS
from ...optics.thin_lens import PINHOLE_F_NUMBER, lens_focal_length
from ..changes import Changes
from ..scene import keys
from ..scene.splicing import uses_nla
from ..scene.surfaces import EmptyScene, read_surfaces
from ..scene.timeline import (
    active_camera,
    frame_numbers,
    frame_rate,
    metres_per_unit,
    shot_cameras,
    time_step,
    update_depsgraph,
    view_layer,
)
from . import controls, originals
from .focus_object import follow_focus_object, release_focus_object
from .readback import read_labels
from .twin_drivers import resume_twin

STAMPS = "influx_stamps"
OWN_PATH = "own path"
"""The stamp of a camera whose motion a named move has edited, and that is otherwise the artist's."""
LENS_VALUES = (
    *(
        "type",
        "lens",
        "sensor_fit",
        "sensor_width",
        "sensor_height",
        "clip_start",
        "clip_end",
        *controls.SHIFTS,
    ),
    *("dof.use_dof", "dof.focus_object", "dof.focus_distance", "dof.aperture_fstop", "dof.aperture_blades"),
)
MOTION_VALUES = (
    *("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "rotation_mode", "scale"),
    *("delta_location", "delta_rotation_euler", "delta_rotation_quaternion", "delta_scale"),
)
_UNDRIVEN = (
    *("sensor_width", "sensor_height", "clip_start", "clip_end", *controls.SHIFTS),
    *("dof.aperture_rotation", "dof.aperture_ratio"),
)
_PARENTING = ("parent", "parent_type", "parent_bone", "matrix_parent_inverse")


def has_planned_path(camera: Any) -> bool:
    return originals.ORIGINAL in camera and OWN_PATH not in camera.get(STAMPS, {})


def surfaces_for(scene: Scene, *, planned: bool | None = None) -> Surfaces:
    """The scene's surfaces. On a planned path, what is parented to the camera goes with it and is left out."""
    camera = scene.camera
    planned = bool(camera) and has_planned_path(camera) if planned is None else planned
    return read_surfaces(scene, camera.children_recursive if camera and planned else ())


def cast_view_rays(scene: Scene, camera: Object, labels: Sequence[Label], surfaces: Surfaces) -> ViewHits:
    """What a grid of rays through each label's field of view finds, between the camera's clipping planes."""
    T, unit_m = column(labels, "T"), metres_per_unit(scene)
    frames = column(labels, "scene_frame").astype(int) - scene.frame_start
    rays = cameras_of(labels).ray_grid(FINE_RAYS)
    data: Any = camera.data
    sight = cast_views(surfaces, T[:, :3, 3], T[:, :3, :3], rays, frames, data.clip_start * unit_m)
    sight.depth[sight.depth > data.clip_end * unit_m] = np.inf
    return sight


def key_control(scene: Scene, camera: Object, name: str, values: Floats | float) -> None:
    """Give a control one value, or a value for each frame. Keying the focus takes it from a focus object."""
    if name in ("alpha", "focus_m", "manual_focus"):
        release_focus_object(camera)
    keys.write_samples(
        camera.data, controls.path(name), scene.frame_start, np.atleast_1d(values), time_step(scene)
    )


def attach_rig(scene: Scene, surfaces: Surfaces | None = None, *, measure: bool = True) -> None:
    """Rig the scene's camera, and those that its markers switch to, without changing the picture.

    A caller that goes on to key the whole lens need not `measure` near and far first.
    """
    for camera in shot_cameras(scene):
        if controls.is_rigged(camera):
            key_control(scene, camera, "unit_m", metres_per_unit(scene))
            follow_focus_object(camera)
            continue
        if not (camera.is_editable and camera.data.is_editable):
            raise InfluxError(f"{camera.name} is linked from another file. Make it local first.")
        labels = read_labels(scene, camera)
        depth: Floats = np.full((len(labels), 1), np.inf)
        with suppress(EmptyScene):
            if measure:
                surfaces = surfaces or surfaces_for(scene)
                depth = cast_view_rays(scene, camera, labels, surfaces).depth
        _adopt(scene, camera, labels, *near_and_far(depth, frame_rate(scene)))
    update_depsgraph(scene)


def _adopt(scene: Scene, camera: Any, labels: Sequence[Label], near: Floats, far: Floats) -> None:
    data = camera.data
    cfl, focus = column(labels, "CFL"), column(labels, "focus_distance")
    blurs = data.dof.use_dof or (column(labels, "f_number") < PINHOLE_F_NUMBER).any()
    # The aperture, in mm, stays what Cycles made it.
    aperture = column(labels, "LFL") / column(labels, "f_number")
    if np.allclose(near, near[0], rtol=1e-6) and np.allclose(far, far[0], rtol=1e-6):
        near, far = near[:1], far[:1]
    steady = len(near) == 1 and np.ptp(focus) == 0 and data.dof.focus_object is None
    if steady and not blurs:
        focus = np.full(len(focus), (near[0] + far[0]) / 2)
    focus = np.maximum(focus, cfl / 1000)
    alpha = (focus[0] - near[0]) / (far[0] - near[0])
    lfl = lens_focal_length(cfl / column(labels, "focal_scale"), focus, column(labels, "breathing"))
    originals.remember_lens(camera)
    data = camera.data
    _leave_nla(scene, camera)
    keys.clear(data, ["dof.use_dof"])
    data.dof.use_dof, focus_object = True, data.dof.focus_object
    if not controls.has_controls(data):
        # Properties of the artist's that have a control's name wait in the remembered copy.
        controls.remove_controls(data)
    controls.add_controls(data)
    adopted: dict[str, Any] = {
        "lfl": lfl,
        "f_number": lfl / aperture if blurs else column(labels, "f_number"),
        "near": near,
        "far": far,
        "alpha": np.clip(alpha, 0, 1),
        "focus_m": focus,
        "manual_focus": float(not (steady and 0 <= alpha <= 1)),
        "shutter": data["shutter"] or scene.render.motion_blur_shutter * scene.render.use_motion_blur,
        "unit_m": metres_per_unit(scene),
    }
    for name, values in adopted.items():
        key_control(scene, camera, name, values)
    resume_twin(data, scene.frame_start, time_step(scene), lfl, focus)
    data.dof.focus_object = focus_object
    follow_focus_object(camera)


def key_focus_object(scene: Scene, camera: Any) -> None:
    """Replace a focus object with keys of its depth."""
    if camera.data.dof.focus_object:
        key_control(scene, camera, "focus_m", column(read_labels(scene, camera), "focus_distance"))
        key_control(scene, camera, "manual_focus", 1)
        update_depsgraph(scene)


def _leave_nla(scene: Scene, camera: Any) -> None:
    """Key what the NLA makes of the lens, and turn it off: it would blend or ignore the controls' keys."""
    data = camera.data
    if data.animation_data and data.animation_data.use_nla and data.animation_data.nla_tracks:
        values = _sampled(scene, camera, [path for path in _UNDRIVEN if not keys.drivers(data, [path])])
        data.animation_data.use_nla = False
        for path, samples in values.items():
            keys.write_samples(data, path, scene.frame_start, samples, time_step(scene))


def refuse_nla(scene: Scene) -> None:
    """Raise if the NLA would override new values of a rig, as it does once the rig's action is pushed down."""
    for camera in shot_cameras(scene) if controls.is_rigged(scene.camera) else ():
        if controls.is_rigged(camera) and uses_nla(camera.data):
            raise InfluxError(
                f"The NLA overrides the lens of {camera.name}, so new values would not show. "
                "Mute or delete its tracks in the NLA editor. To keep their keys, assign their action again."
            )


def free_camera(camera: Any) -> None:
    """Take a camera out of its parent, constraints and animation, all of which `detach_rig` gives back."""
    originals.remember(camera)
    camera.get(STAMPS, {}).pop(OWN_PATH, None)
    keys.clear(camera, MOTION_VALUES)
    if camera.animation_data:
        camera.animation_data.use_nla = False
    for constraint in camera.constraints:
        keys.clear(camera, [constraint.path_from_id("enabled"), constraint.path_from_id("mute")])
        constraint.enabled = False
    camera.parent, camera.rotation_mode = None, "XYZ"
    camera.scale = camera.delta_scale = (1, 1, 1)
    camera.delta_location = camera.delta_rotation_euler = (0, 0, 0)


def bake_rig(scene: Scene) -> None:
    """Turn the drivers into plain keys, which exporters carry. The controls stay, as a record for labels."""
    for camera in rigged_cameras(scene):
        data: Any = camera.data
        key_focus_object(scene, camera)
        controls.remove_properties(data, controls.DRIVEN_FOCUS)
        driven = [curve.data_path for curve in keys.drivers(data, [*controls.DRIVERS, *controls.SHIFTS])]
        values = _sampled(scene, camera, driven)
        controls.free_shifts(data)
        for path, samples in values.items():
            keys.write_samples(data, path, scene.frame_start, samples, time_step(scene))
    update_depsgraph(scene)


def _sampled(scene: Scene, camera: Object, paths: Sequence[str]) -> dict[str, Floats]:
    """Settings of a camera's data at each frame."""
    values = []
    with Changes() as changes:
        changes.keep_frame(scene)
        for frame in frame_numbers(scene):
            scene.frame_set(frame)
            evaluated: Any = camera.evaluated_get(view_layer(scene).depsgraph).data
            values.append([evaluated.path_resolve(path) for path in paths])
    return dict(zip(paths, np.transpose(values), strict=True))


def detach_rig(scene: Scene) -> None:
    """Give the cameras back their own lens, path and animation."""
    originals.rebind_markers(scene)
    cameras: list[Any] = [camera for camera in shot_cameras(scene) if camera.data.get(originals.ORIGINAL)]
    if not cameras:
        raise InfluxError(f"{active_camera(scene).name} has no rig")
    for camera in cameras:
        if originals.ORIGINAL in camera.data:
            controls.remove_controls(camera.data)
            originals.restore(camera.data, LENS_VALUES, controls.CONTROLS)
        if originals.ORIGINAL in camera:
            for constraint in camera[originals.ORIGINAL].constraints:
                if constraint.name in camera.constraints:
                    camera.constraints[constraint.name].enabled = constraint.enabled
            parenting = _PARENTING if camera[originals.ORIGINAL].parent else ()
            originals.restore(camera, (*parenting, "rotation_mode", *MOTION_VALUES))
        for block in (camera, camera.data):
            block.pop(STAMPS, None)
        originals.share_lens_again(camera)
        scene.camera = camera.pop(originals.REPLACED, None) or scene.camera
    update_depsgraph(scene)


def rigged_cameras(scene: Scene) -> list[Object]:
    if not controls.is_rigged(active_camera(scene)):
        raise InfluxError(f"{active_camera(scene).name} has no rig. Attach one first.")
    return [camera for camera in shot_cameras(scene) if controls.is_rigged(camera)]
