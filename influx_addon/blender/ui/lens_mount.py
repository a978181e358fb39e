"""Changing the lens on the camera, and nothing else of the shot."""

from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...errors import InfluxError
from ...motion.lens import draw_lens
from ...preset.kinds import RealLens
from ...preset.relations import implied_by
from ..render.osl_camera import check_support
from ..rig import authorship, controls
from ..rig.camera_rig import key_control, refuse_nla, rigged_cameras
from ..rig.twin_drivers import set_twin, twin_on
from ..scene import keys
from ..scene.timeline import shot_cameras, update_depsgraph
from ..shot.lens_keys import key_lens, set_lens_properties
from .dials import DIALS, dial_value
from .settings import write_values
from .shot import ensure_rig, has_camera

_PLAIN_F_NUMBER = 2.8
_ZOOM = controls.path("lfl")


def mount_lens(scene: Any, profile: RealLens | None, model: str = "perspective") -> list[str]:
    """Take a real lens, or the thin one of this `model`, into the settings and onto the camera. Returns notes."""
    refuse_nla(scene)
    write_values(
        scene,
        {"lens.profile": profile, **implied_by(profile)}
        if profile
        else {"lens.profile": "thin", "lens.model": model},
    )
    if not has_camera(scene):
        return []
    preset, notes = ensure_rig(scene), []
    lens = draw_lens(preset)
    cameras: list[Any] = rigged_cameras(scene)
    for camera in cameras:
        dialled: Any = {key.removeprefix("lens."): dial_value(camera.data, key) for key in DIALS}
        dialled["iris_blades"] = camera.data.dof.aperture_blades
        if lens.lut or twin_on(camera.data):
            del dialled["breathing"]
        set_lens_properties(scene, camera, replace(lens, **dialled))
    if profile:
        outside = [camera for camera in cameras if not _zooms_within(camera.data, profile)]
        for camera in outside:
            if authorship.is_hand_edited(camera, "zoom"):
                notes.append(
                    f"{camera.name}'s zoom keys leave the {profile.min_mm:g} to {profile.max_mm:g} mm of this "
                    "lens. They stay, and beyond an end the lens distorts as it does at that end."
                )
            elif not keys.curves(camera.data, [_ZOOM]):
                key_control(scene, camera, "lfl", np.clip(camera.data["lfl"], profile.min_mm, profile.max_mm))
        if not notes and any(keys.curves(camera.data, [_ZOOM]) for camera in outside):
            key_lens(scene, preset, parts=["zoom"])
    update_depsgraph(scene)
    return notes


def _zooms_within(data: Any, profile: RealLens) -> bool:
    keyed = [point.co.y for curve in keys.curves(data, [_ZOOM]) for point in curve.keyframe_points]
    return all(profile.min_mm - 1e-3 <= mm <= profile.max_mm + 1e-3 for mm in keyed or [data["lfl"]])


def add_depth_of_field(scene: Any) -> str:
    refuse_nla(scene)
    key_control(scene, rigged_cameras(scene)[0], "f_number", _PLAIN_F_NUMBER)
    return f"Opened the aperture to f/{_PLAIN_F_NUMBER}"


def remove_distortion(scene: Any) -> None:
    write_values(scene, {"lens.profile": "thin", "lens.model": "perspective", "lens.distortion": "none"})
    for camera in shot_cameras(scene):
        controls.set_distortion(camera.data, None)
        set_twin(camera.data, None)
    update_depsgraph(scene)


def distortion_obstacle(scene: Any) -> str:
    """Why this Blender cannot render the camera's lens, or nothing."""
    cameras = shot_cameras(scene) if has_camera(scene) else []
    if not any(_distorts(camera.data) for camera in cameras):
        return ""
    try:
        check_support()
    except InfluxError:
        version = "{}.{}".format(*bpy.app.version)
        return (
            f"This lens distorts, which Blender {version} cannot render: that takes 4.5 or later, with OSL. "
            "Open the file there, or click Remove Distortion."
        )
    return ""


def _distorts(data: Any) -> bool:
    if twin := twin_on(data):
        return bool(twin.values[:, 3:].any())
    if controls.is_fisheye(data):
        return True
    profile = controls.profile_on(data)
    return controls.has_keyed_distortion(data) or bool(profile and np.array(profile.rows)[:, 1:].any())
