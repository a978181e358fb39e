"""Sidecars for Blender's own Render Animation, read from the depsgraph that it renders.

`0001.png` gets `0001.png.npz`. The n-th frame of `shot.mp4` gets `shot.mp4.camview/000n.npz`.
Only `render_write` touches files, so our own renders and ray probes, which never cause it, are left alone.
"""

import sys
import zipfile
import zlib
from dataclasses import dataclass, field, replace
from itertools import filterfalse
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.app.handlers import persistent
from bpy.types import Scene

from ...dataset import layout
from ...dataset.labels import Label
from ...errors import InfluxError
from ...optics.models import OPENCV
from ..rig.controls import has_controls
from ..rig.readback import is_sheared, read_label
from ..scene.compositing import warping_node
from ..scene.timeline import shot_cameras
from ..versions import sequencer_strips

ENABLED = "influx_sidecars"
"""The scene's ID property that turns sidecars on."""


@dataclass
class _Render:
    """What one scene's running render has shown so far."""

    written: int = 0
    said: set[str] = field(default_factory=set)
    stamp: tuple[int, int] | None = None
    """The frame's file as it was before the frame was rendered."""
    outcome: Label | str | None = None
    """The frame's label, or why it has none."""


_renders: dict[str, _Render] = {}


def unsupported_reason(scene: Scene) -> str | None:
    """Why labels would not be true for Blender's own render of the scene as it stands, if they would not."""
    if scene.camera is None or scene.camera.type != "CAMERA":
        return "The scene has no camera"
    return _unsupported_scene(scene) or next(
        filter(None, map(_unsupported_camera, shot_cameras(scene))), None
    )


def _unsupported_scene(scene: Any) -> str | None:
    render = scene.render
    border = (render.border_min_x, render.border_min_y, render.border_max_x, render.border_max_y)
    if render.engine != "CYCLES" and not render.engine.startswith("BLENDER_EEVEE"):
        return "Only Cycles and EEVEE are known to obey the camera. Choose one of them."
    if render.use_border and render.use_crop_to_border and border != (0, 0, 1, 1):
        return "The render region is cropped. Turn Crop to Render Region off."
    if render.use_multiview:
        return "Stereoscopy moves the camera for each eye. Turn it off."
    if render.use_sequencer and any(strip.type != "SOUND" for strip in sequencer_strips(scene)):
        return "Sequencer strips replace the picture. Turn Sequencer off under Post Processing."
    if node := warping_node(scene):
        return f"The compositor's {node.name} node may warp the picture. Mute it, or turn Compositing off."
    if render.is_movie_format and render.ffmpeg.use_autosplit:
        return "The movie may be split into several files. Turn Autosplit Output off."
    if render.use_motion_blur:
        shape = np.array([point.location for point in render.motion_blur_shutter_curve.curves[0].points])
        even = np.allclose(shape, [1, 0] + shape[::-1] * [-1, 1], atol=1e-3)
        if render.motion_blur_position != "CENTER" or not even:
            return "The shutter is not centred on the frame. Centre Motion Blur's position and its curve."
        if render.engine == "CYCLES" and scene.cycles.rolling_shutter_type != "NONE":
            return "A rolling shutter gives each row a pose of its own. Turn it off under Motion Blur."
    return None


def _unsupported_camera(camera: Any) -> str | None:
    if camera.type != "CAMERA" or not has_controls(camera.data):
        return f"{camera.name} has no rig. Attach one first."
    if camera.data.type != "PERSP":
        return f"{camera.name} is not a perspective camera, so no K describes it"
    if camera.matrix_world.determinant() <= 0:
        return f"{camera.name} is mirrored or flattened by its scale, so no rigid pose describes it"
    if is_sheared(camera):
        return f"{camera.name} is sheared by an unevenly scaled parent, so no rigid pose describes it"
    return None


def _outcome(scene: Any, depsgraph: Any) -> Label | str:
    # Settings can be animated, and a render animates only its own copy of the scene.
    evaluated = depsgraph.scene_eval
    if reason := _unsupported_scene(evaluated) or _unsupported_camera(scene.camera.evaluated_get(depsgraph)):
        return reason
    try:
        label = read_label(scene, depsgraph, model=OPENCV.name)
    except InfluxError as error:
        return str(error)
    blurs = evaluated.render.use_motion_blur and depsgraph.view_layer.use_motion_blur
    shutter = evaluated.render.motion_blur_shutter if blurs else 0.0
    return replace(label, distortion=np.zeros(4), vignetting=0.0, chromatic_aberration=0.0, shutter=shutter)


def _output(scene: Scene) -> Path:
    return Path(scene.render.frame_path(frame=scene.frame_current))


def _sidecar(output: Path) -> Path:
    return output.with_name(f"{output.name}.npz")


def _is_foreign(path: Path) -> bool:
    """Whether another program keeps its arrays under a sidecar's name."""
    try:
        with zipfile.ZipFile(path) as archive:
            return not {"K.npy", "LFL.npy", "CFL.npy"} <= set(archive.namelist())
    except (OSError, zipfile.BadZipFile):
        return False


def _stamp(path: Path) -> tuple[int, int] | None:
    # Some disks date files to 2 s, so a frame whose sidecar could go stale is known by its content too.
    try:
        return path.stat().st_mtime_ns, zlib.crc32(path.read_bytes()) if _sidecar(path).exists() else 0
    except OSError:
        return None


@persistent
def _start_render(scene: Scene, *_: Any) -> None:
    _renders[scene.name_full] = _Render()


@persistent
def _start_frame(scene: Scene, *_: Any) -> None:
    if render := _renders.get(scene.name_full):
        render.stamp, render.outcome = _stamp(_output(scene)), None


@persistent
def _note_frame(scene: Scene, depsgraph: Any) -> None:
    render = _renders.get(scene.name_full)
    # The first evaluation is of the frame itself. Those that follow are the steps of its motion blur.
    if (
        render
        and render.outcome is None
        and depsgraph.mode == "RENDER"
        and scene.get(ENABLED)
        and scene.camera
    ):
        render.outcome = _outcome(scene, depsgraph)


@persistent
def _write_sidecar(scene: Scene, *_: Any) -> None:
    if (render := _renders.get(scene.name_full)) is None:
        return
    output, outcome = _output(scene), render.outcome
    render.written += 1
    if scene.render.is_movie_format:
        folder = output.with_name(f"{output.name}.{layout.CAMVIEW}")
        path = folder / f"{render.written:04d}.npz"
        stale = list(folder.glob("[0-9]*.npz")) if render.written == 1 else []
    elif _stamp(output) != render.stamp:
        path = _sidecar(output)
        stale = [path]
    elif isinstance(outcome, Label):
        # A single image, which Blender saves under another name than the animation's frame.
        return
    else:
        stale = []
    try:
        # Also with sidecars turned off: those of an earlier render would misdescribe the new frames.
        for old in filterfalse(_is_foreign, stale):
            old.unlink(missing_ok=True)
        if isinstance(outcome, Label) and _is_foreign(path):
            outcome = f"{path.name} is a file of another program. Move it, or choose another output."
        if isinstance(outcome, Label):
            outcome.save(path)
            return
    except OSError as error:
        outcome = f"Cannot write in {output.parent}: {error.strerror}"
    reason = outcome or unsupported_reason(scene) or "The frame was not rendered from this scene's camera"
    if scene.get(ENABLED) and reason not in render.said:
        render.said.add(reason)
        print(
            f"InFlux Rig wrote no sidecar for frame {scene.frame_current}. {reason}",
            file=sys.stderr,
            flush=True,
        )


@persistent
def _end_render(scene: Scene, *_: Any) -> None:
    _renders.pop(scene.name_full, None)


_HANDLERS = {
    "render_init": _start_render,
    "render_pre": _start_frame,
    "frame_change_post": _note_frame,
    "render_write": _write_sidecar,
    "render_complete": _end_render,
    "render_cancel": _end_render,
}


def register() -> None:
    unregister()
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).append(handler)


def unregister() -> None:
    _renders.clear()
    for event, handler in _HANDLERS.items():
        if handler in (handlers := getattr(bpy.app.handlers, event)):
            handlers.remove(handler)
