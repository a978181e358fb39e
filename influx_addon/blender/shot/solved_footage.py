"""A solved clip in a scene: the camera's path and lens, the clip behind it, and the points."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...arrays import Floats
from ...calibration.matchmove.result import Matchmove
from ...formats.footage_lens import take_of
from ...formats.influx_benchmark import Truth
from ..rig.camera_rig import OWN_PATH, STAMPS
from ..scene import keys
from ..scene.timeline import metres_per_unit, time_step
from .match_footage import Match
from .path_keys import key_poses
from .shake_layer import remove_shake

SOLVED = "influx_solved"
"""Marks what a solve has added, which the next one replaces."""
_CLIP_M = (0.01, 1e5)


def lens_of(solved: Matchmove, first_frame: int) -> Match:
    cameras = solved.cameras
    rows = np.hstack([cameras.focal_px, cameras.K[:, :2, 2], cameras.distortion])
    unlogged = np.full(len(rows), np.nan)
    video = Truth(np.arange(len(rows)), rows, unlogged, unlogged, cameras.size, model=cameras.model)
    return Match(take_of("the clip", video), cameras.size, first_frame)


def key_path(scene: Any, solved: Matchmove) -> list[str]:
    """Returns notes."""
    camera, T = scene.camera, solved.cameras.pose_at()
    notes = ["Removed the shake layer, since the clip's own shake is in the path"] * remove_shake(scene)
    notes += key_poses(scene, camera, T[:, :3, 3], T[:, :3, :3])
    camera[STAMPS] = {**camera.get(STAMPS, {}), OWN_PATH: True}
    for name, metres in zip(("clip_start", "clip_end"), _CLIP_M, strict=True):
        keys.set_value(camera.data, name, metres / metres_per_unit(scene))
    return notes


def show_behind(scene: Any, clip: Path, plate: Path | None) -> None:
    """The `plate` is shown in the clip's place, which stays in the list. Blender shifts both with the lens."""
    data = scene.camera.data
    for background in list(data.background_images):
        background.show_background_image = False
        if (earlier := background.clip) and earlier.get(SOLVED):
            data.background_images.remove(background)
            if not earlier.users:
                bpy.data.movieclips.remove(earlier)
    for path in filter(None, (clip, plate)):
        background = data.background_images.new()
        background.source, background.frame_method, background.alpha = "MOVIE_CLIP", "STRETCH", 1
        background.clip = movie = bpy.data.movieclips.load(str(path))
        movie[SOLVED], movie.frame_start, movie.use_fake_user = True, scene.frame_start, False
        background.show_background_image = path == (plate or clip)
    data.show_background_images = True


def add_points(scene: Any, solved: Matchmove) -> None:
    """As meshes of vertices, which can be snapped to and do not render. Each shows only during its shot."""
    for earlier in [each for each in scene.objects if each.get(SOLVED)]:
        mesh = earlier.data
        bpy.data.objects.remove(earlier)
        if not mesh.users:
            bpy.data.meshes.remove(mesh)
    for frames, points in solved.shots:
        cloud = _cloud(scene, points)
        if len(solved.shots) > 1:
            for frame, cloud.hide_viewport in (
                (frames.start - 1, True),
                (frames.start, False),
                (frames.stop, True),
            ):
                cloud.keyframe_insert("hide_viewport", frame=(scene.frame_start + frame) * time_step(scene))


def _cloud(scene: Any, points_m: Floats) -> Any:
    mesh = bpy.data.meshes.new("Solved Points")
    mesh.from_pydata((points_m / metres_per_unit(scene)).tolist(), [], [])
    cloud = bpy.data.objects.new(mesh.name, mesh)
    cloud[SOLVED], cloud.hide_render = True, True
    scene.collection.objects.link(cloud)
    # Selected, its points are orange, which shows on any picture.
    cloud.select_set(True)
    return cloud
