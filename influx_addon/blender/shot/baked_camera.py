"""A camera with a key on every frame, written by Blender's own exporters from a scene of its own."""

import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...errors import InfluxError
from ...formats.cameras.track import CameraTrack, Feature, euler_degrees
from ...io.atomic import atomic_write
from ...io.outputs import output_files
from ...io.signatures import FBX_SCENE
from ..changes import Changes
from ..rig.readback import BLENDER_AXES
from ..scene.keys import write_samples, write_vectors


@dataclass(frozen=True)
class BakedFormat:
    suffixes: tuple[str, ...]
    title: str
    available: Callable[[], bool]
    export: Callable[[str, range], Any]
    lacks: tuple[Feature, ...] = ("distortion",)


_built: Any = bpy.app.build_options
BAKED_FORMATS = {
    "usd": BakedFormat(
        (".usd", ".usda", ".usdc"),
        "USD",
        lambda: _built.usd,
        lambda path, _: bpy.ops.wm.usd_export(filepath=path, export_animation=True, export_materials=False),
    ),
    "alembic": BakedFormat(
        (".abc",),
        "Alembic",
        lambda: _built.alembic,
        lambda path, frames: bpy.ops.wm.alembic_export(
            filepath=path, start=frames[0], end=frames[-1], init_scene_frame_range=False
        ),
    ),
    "fbx": BakedFormat(
        (".fbx",),
        "FBX",
        lambda: "fbx" in dir(bpy.ops.export_scene),
        lambda path, _: bpy.ops.export_scene.fbx(
            filepath=path,
            bake_anim_simplify_factor=0,
            bake_anim_use_all_actions=False,
            bake_anim_use_nla_strips=False,
        ),
        ("distortion", "changing sensor or shift"),
    ),
}


def write_baked_camera(track: CameraTrack, to: str, path: Path, *, overwrite: bool) -> list[str]:
    """Returns what the user should know about the file."""
    chosen = BAKED_FORMATS[to]
    if not chosen.available():
        raise InfluxError(
            f"This Blender has no {chosen.title} exporter. Choose another format, or use a Blender from "
            "blender.org with its add-ons enabled."
        )
    with output_files(f"export --to {to}", path, overwrite=overwrite), Changes() as changes:
        scene = _baked_scene(changes, track)
        folder = changes.enter_context(tempfile.TemporaryDirectory(prefix="influx-"))
        scratch = Path(folder, f"camera{path.suffix.lower()}")
        try:
            with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
                chosen.export(str(scratch), track.frames)
        except RuntimeError as error:
            raise InfluxError(f"Blender could not write {chosen.title}: {str(error).strip()}") from error
        with atomic_write(path) as partial:
            shutil.copyfile(scratch, partial)
    return track.losses(chosen.title, chosen.lacks)


def _baked_scene(changes: Changes, track: CameraTrack) -> Any:
    scene: Any = changes.own(bpy.data.scenes.new(FBX_SCENE))
    first, render = track.frames[0], scene.render
    scene.frame_end, scene.frame_start, scene.frame_current = track.frames[-1], first, first
    render.resolution_x, render.resolution_y = track.cameras.size
    render.pixel_aspect_x, render.pixel_aspect_y = max(track.pixel_aspect, 1), max(1 / track.pixel_aspect, 1)
    render.fps = max(1, round(track.fps))
    render.fps_base = render.fps / track.fps
    data: Any = changes.own(bpy.data.cameras.new(f"{track.name}_baked"))
    scene.camera = camera = changes.own(bpy.data.objects.new(data.name, data))
    scene.collection.objects.link(camera)
    data.sensor_fit, data.clip_start, data.dof.use_dof = "HORIZONTAL", 0.01, True
    write_vectors(camera, "location", first, track.position_m, 1)
    angles = np.radians(euler_degrees(track.rotation @ BLENDER_AXES, "ZYX"))
    write_vectors(camera, "rotation_euler", first, angles, 1)
    curves = {
        "lens": track.cfl_mm,
        "sensor_width": track.sensor_mm[:, 0],
        "sensor_height": track.sensor_mm[:, 1],
        "shift_x": track.shift[:, 0],
        "shift_y": track.shift[:, 1],
        "dof.focus_distance": track.focus_m,
        "dof.aperture_fstop": track.f_number,
    }
    for name, values in curves.items():
        write_samples(data, name, first, values)
    animations: list[Any] = [camera.animation_data, data.animation_data]
    for action in {each.action for each in animations if each and each.action}:
        changes.own(action)
    return scene
