"""The shot of `board simulate`: a rigged camera, at one zoom and focus, swept before a screen."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Scene

from ...calibration.boards.aprilgrid import AprilGrid
from ...calibration.boards.sweep import sweep_poses, viewing_distance_m
from ...dataset.labels import Label, cameras_of
from ...errors import InfluxError
from ...preset.schema import Preset
from ..rig.camera_rig import attach_rig, key_control, surfaces_for
from ..rig.readback import read_labels
from ..scene.opening import start_empty
from ..scene.timeline import SOURCE_NAME, set_scene_values
from ..worlds.screen import build_screen
from .lens_keys import at_infinity, key_lens, key_near_and_far
from .path_keys import key_poses
from .setup import ensure_perspective_camera

_FOCUS_STEPS = 40


def set_up_sweep(
    preset: Preset, grid: AprilGrid, screen_m: tuple[float, float], zoom_mm: float, focus_m: float | None
) -> Scene:
    """Replace what Blender has open. `focus_m` is from the sensor; with None, the screen's centre is sharp."""
    start_empty()
    scene: Any = bpy.context.scene
    scene[SOURCE_NAME] = "board"
    build_screen(scene, grid.bits(), screen_m)
    set_scene_values(scene, preset)
    ensure_perspective_camera(scene)
    camera, surfaces = scene.camera, surfaces_for(scene)
    attach_rig(scene, surfaces)
    # The glass is drawn for the preset's whole zoom range, so that every setting is of the same lens.
    key_control(scene, camera, "lfl", zoom_mm)
    key_lens(scene, preset, surfaces, ("glass",))
    key_control(scene, camera, "manual_focus", 1)
    distance_m = viewing_distance_m(cameras_of(at_infinity(read_labels(scene))), screen_m)
    camera.data.clip_start, camera.data.clip_end = distance_m / 100, distance_m * 100
    if focus_m is None:
        labels = _focused(scene, preset.focus.distance_m or distance_m)
    else:
        labels = _focused_from_sensor(scene, focus_m)
    key_poses(scene, camera, *sweep_poses(cameras_of(labels), distance_m))
    key_near_and_far(scene, camera, surfaces)
    return scene


def _focused(scene: Any, lto_m: float) -> list[Label]:
    key_control(scene, scene.camera, "focus_m", lto_m)
    return read_labels(scene)


def _focused_from_sensor(scene: Scene, focus_m: float) -> list[Label]:
    """Focus until LTO + CFL is `focus_m`. Asking the camera for its CFL serves a lens of any kind."""
    lto_m = focus_m
    for _ in range(_FOCUS_STEPS):
        labels = _focused(scene, lto_m)
        lto_m = focus_m - labels[0].CFL / 1000
        if np.isclose(labels[0].focus_distance, lto_m, rtol=1e-6, atol=0):
            return labels
    raise InfluxError(
        f"This lens cannot focus {focus_m:g} m from the sensor at {labels[0].LFL:g} mm. Raise --focus-m."
    )
