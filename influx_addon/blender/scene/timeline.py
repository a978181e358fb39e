"""A scene's frames, size, units and cameras, and how they map to a preset's settings."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...errors import InfluxError
from ...preset.schema import Preset

SOURCE_NAME = "influx_source"
_SIMULATIONS = {"CLOTH", "SOFT_BODY", "PARTICLE_SYSTEM", "DYNAMIC_PAINT", "FLUID"}


def decimal(value: float) -> float:
    """The short decimal that one of Blender's 32-bit floats stands for."""
    return float(str(np.float32(value)))


def frame_numbers(scene: Scene) -> range:
    return range(scene.frame_start, scene.frame_end + 1)


def set_frame(scene: Scene, frame: int) -> None:
    """Set the frame. A simulation runs only one frame at a time, and a render only reads its cache."""
    if frame - scene.frame_current not in (0, 1) and simulates(scene):
        for earlier in range(scene.frame_start, frame):
            scene.frame_set(earlier)
    scene.frame_set(frame)


def simulates(scene: Scene) -> bool:
    return scene.rigidbody_world is not None or any(
        modifier.type in _SIMULATIONS or len(getattr(modifier, "bakes", ()))
        for obj in scene.objects
        for modifier in obj.modifiers
    )


def time_step(scene: Scene) -> float:
    """How far animation advances from one frame to the next: 1, but for Time Stretching."""
    return scene.render.frame_map_old / scene.render.frame_map_new


def update_depsgraph(scene: Scene) -> None:
    """Bring the scene up to date with new keys, where the playhead is."""
    scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)


def frame_size(scene: Scene) -> tuple[int, int]:
    render = scene.render
    width, height = (
        side * render.resolution_percentage // 100 for side in (render.resolution_x, render.resolution_y)
    )
    return max(width, 1), max(height, 1)


def pixel_aspect(scene: Scene) -> float:
    return scene.render.pixel_aspect_x / scene.render.pixel_aspect_y


def frame_rate(scene: Scene) -> float:
    return round(scene.render.fps / scene.render.fps_base, 4)


def metres_per_unit(scene: Scene) -> float:
    return 1.0 if scene.unit_settings.system == "NONE" else decimal(scene.unit_settings.scale_length)


def scene_name(scene: Scene) -> str:
    return scene.get(SOURCE_NAME) or Path(bpy.data.filepath).name or "the scene"


def view_layer(scene: Scene) -> Any:
    """The layer that videos are rendered from: the first that is enabled."""
    return next((layer for layer in scene.view_layers if layer.use), scene.view_layers[0])


def active_camera(scene: Scene) -> Object:
    if scene.camera is None or scene.camera.type != "CAMERA":
        raise InfluxError(
            f"{scene_name(scene)} has no active camera. Add one, or choose a planned path.style."
        )
    return scene.camera


def shot_cameras(scene: Scene) -> list[Object]:
    """The scene's camera, and every other that its markers switch to."""
    bound = [
        marker.camera for marker in scene.timeline_markers if marker.camera and marker.camera.type == "CAMERA"
    ]
    return list(dict.fromkeys([active_camera(scene), *bound]))


def scene_values(scene: Scene) -> dict[str, Any]:
    """The settings that Blender's scene itself holds, by their keys in a preset."""
    width, height = frame_size(scene)
    return {
        "video.frames": len(frame_numbers(scene)),
        "video.fps": frame_rate(scene),
        "video.width": width,
        "video.height": height,
        "video.pixel_aspect": round(pixel_aspect(scene), 5),
    }


def set_scene_values(scene: Scene, preset: Preset) -> None:
    """Give the scene the preset's length, rate, size and unit. What already agrees is left as it is."""
    video, render, now = preset.drawn().video, scene.render, scene_values(scene)
    scene.frame_end = scene.frame_start + video.frames - 1
    if now["video.fps"] != video.fps:
        render.fps = max(1, round(video.fps))
        render.fps_base = render.fps / video.fps
    if frame_size(scene) != (video.width, video.height):
        render.resolution_x, render.resolution_y, render.resolution_percentage = (
            video.width,
            video.height,
            100,
        )
    if now["video.pixel_aspect"] != video.pixel_aspect:
        render.pixel_aspect_x, render.pixel_aspect_y = (
            max(video.pixel_aspect, 1),
            max(1 / video.pixel_aspect, 1),
        )
    if preset.scene.metres_per_unit is not None:
        set_unit(scene, preset.scene.metres_per_unit)


def set_unit(scene: Scene, unit_m: float) -> None:
    """Say how long one unit is. Nothing moves, so lights, keys and simulations stay as they are."""
    if unit_m != metres_per_unit(scene):
        if scene.unit_settings.system == "NONE":
            scene.unit_settings.system = "METRIC"
        scene.unit_settings.scale_length = unit_m
