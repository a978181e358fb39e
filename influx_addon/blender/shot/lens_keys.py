"""Random zoom and focus as keys on the rig."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...arrays import Floats
from ...dataset.labels import Label, cameras_of, column
from ...motion.focus import autofocus, centre_depth, draw_alpha, draw_pull, near_and_far
from ...motion.geometry.rays import Surfaces
from ...motion.lens import DrawnLens, draw_lens, draw_zoom
from ...motion.subject import Subject
from ...optics.thin_lens import camera_focal_length, reachable_focus, sharp_dioptres
from ...preset.schema import Preset
from ..rig import authorship, controls
from ..rig.camera_rig import cast_view_rays, key_control, refuse_nla, rigged_cameras, surfaces_for
from ..rig.readback import fitted_sensor, read_labels
from ..rig.twin_drivers import set_twin
from ..scene import keys
from ..scene.timeline import frame_rate, frame_size, metres_per_unit, time_step, update_depsgraph
from .subjects import find_subject, is_following

LENS_PARTS = ("glass", "zoom", "focus")


def key_lens(
    scene: Scene,
    preset: Preset,
    surfaces: Surfaces | None = None,
    parts: Collection[str] = LENS_PARTS,
    subject: Subject | None = None,
) -> None:
    """Draw the lens anew, or only some parts: its fixed properties (`glass`), its `zoom` or its `focus`.

    Focus prefers the `subject`, which by default is that of `path.look_at`.
    """
    cameras = rigged_cameras(scene)
    refuse_nla(scene)
    lens = draw_lens(preset) if "glass" in parts else None
    surfaces = surfaces or surfaces_for(scene)
    if "focus" in parts and preset.path.style != "keep":
        subject = subject or find_subject(scene, preset, surfaces)
    for camera in cameras:
        key_control(scene, camera, "unit_m", metres_per_unit(scene))
        if lens:
            set_lens_properties(scene, camera, lens)
            key_control(scene, camera, "f_number", lens.f_number)
        if "zoom" in parts:
            zoom = draw_zoom(preset)
            keys.write_keys(camera.data, controls.path("lfl"), scene.frame_start, zoom, time_step(scene))
            authorship.mark_generated(camera, "zoom")
        if "focus" in parts:
            _key_focus(scene, camera, preset, surfaces, subject)
        else:
            key_near_and_far(scene, camera, surfaces)
        if set(parts) == set(LENS_PARTS):
            authorship.mark_settings(scene, camera, preset, "lens")
    update_depsgraph(scene)


def set_lens_properties(scene: Scene, camera: Any, lens: DrawnLens) -> None:
    """Give the camera a lens's sensor and aberrations. The sensor's fit stays, since shift is measured by it."""
    data = camera.data
    set_sensor_width(scene, data, lens.sensor_width_mm)
    keys.set_value(data, "dof.aperture_blades", lens.iris_blades)
    data.dof.use_dof = True
    for name in ("breathing", "chromatic_aberration", "vignetting"):
        key_control(scene, camera, name, getattr(lens, name))
    key_control(scene, camera, "shutter", lens.motion_blur)
    controls.set_distortion(data, lens.profile)
    set_twin(data, lens.lut)
    to_shift = np.array([-1, 1]) / fitted_sensor(data, scene)[2]
    controls.decentre(data, lens.centre * to_shift, lens.wander * to_shift)


def set_sensor_width(scene: Scene, data: Any, width_mm: float) -> None:
    """Make the sensor this wide along the image's width, whichever side its fit goes by."""
    side = "sensor_height" if data.sensor_fit == "VERTICAL" else "sensor_width"
    keys.set_value(data, side, width_mm * (getattr(data, side) / fitted_sensor(data, scene)[0]))


def refresh_near_and_far(scene: Scene) -> None:
    """Measure near and far again for the cameras as they now move and zoom."""
    refuse_nla(scene)
    cameras, surfaces = rigged_cameras(scene), surfaces_for(scene)
    for camera in cameras:
        key_control(scene, camera, "unit_m", metres_per_unit(scene))
        key_near_and_far(scene, camera, surfaces)
    update_depsgraph(scene)


def key_near_and_far(
    scene: Scene, camera: Object, surfaces: Surfaces
) -> tuple[list[Label], Floats, Floats, Floats]:
    """Key near and far. Returns the labels that the rays were cast for, their depths, and both curves."""
    labels = at_infinity(read_labels(scene, camera))
    depth = cast_view_rays(scene, camera, labels, surfaces).depth
    near, far = near_and_far(depth, frame_rate(scene))
    key_control(scene, camera, "near", near)
    key_control(scene, camera, "far", far)
    return labels, depth, near, far


def at_infinity(labels: Sequence[Label]) -> list[Label]:
    """The same cameras focused at infinity, so that what their rays find does not depend on focus."""
    return [label.with_cfl(label.LFL * label.focal_scale) for label in labels]


def _key_focus(
    scene: Scene, camera: Object, preset: Preset, surfaces: Surfaces, subject: Subject | None
) -> None:
    held = preset.focus.distance_m
    # From a known focus, so that no rounding of the earlier one reaches the new keys.
    key_control(scene, camera, "manual_focus", 1)
    key_control(scene, camera, "focus_m", held or controls.CONTROLS["focus_m"].default)
    key_control(scene, camera, "alpha", controls.CONTROLS["alpha"].default)
    labels, depth, near, far = key_near_and_far(scene, camera, surfaces)
    if held is None:
        lfl = column(labels, "LFL")
        cfl = camera_focal_length(lfl, reachable_focus(near, lfl), column(labels, "breathing").clip(0, 2))
        sharp = sharp_dioptres(lfl, cfl, column(labels, "f_number"), column(labels, "sensor_mm")[:, 0])
        subject_m = subject.depths(surfaces, cameras_of(labels)) if subject else None
        if preset.draw("focus.style") == "autofocus":
            target_m = centre_depth(depth, frame_size(scene)) if subject_m is None else subject_m
            key_control(
                scene, camera, "focus_m", autofocus(preset.rng("focus"), target_m, sharp, frame_rate(scene))
            )
        else:
            alpha = draw_alpha(preset, depth, near, far, lfl, sharp, subject_m)
            keys.write_keys(camera.data, controls.path("alpha"), scene.frame_start, alpha, time_step(scene))
            key_control(scene, camera, "manual_focus", 0)
            if subject_m is not None and is_following(camera):
                for name, values in zip(
                    ("manual_focus", "focus_m"), draw_pull(preset, subject_m), strict=True
                ):
                    key_control(scene, camera, name, values)
    authorship.mark_generated(camera, "focus")
