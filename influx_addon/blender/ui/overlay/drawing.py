"""Draws the guides in the 3D view."""

from contextlib import ExitStack
from typing import Any

import blf
import bpy
import gpu
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from gpu_extras.batch import batch_for_shader

from ....arrays import Floats
from ....errors import InfluxError
from ...rig.controls import has_controls
from ..readout import label_now
from ..shot import has_camera
from .guides import Guides, guides_of

_STYLES = {
    "frustum": ((0.9, 0.9, 0.9, 0.35), 1),
    "sharp": ((0.4, 0.9, 0.45, 0.8), 1),
    "near": ((0.35, 0.8, 1.0, 1), 1.5),
    "far": ((0.7, 0.55, 1.0, 1), 1.5),
    "focus": ((1.0, 0.8, 0.2, 1), 2),
    "rejected": ((1.0, 0.3, 0.25, 0.9), 1.5),
    "box": ((1.0, 0.5, 0.85, 0.8), 1.5),
    "waypoints": ((1.0, 0.5, 0.85, 1), 2),
    "path": ((1.0, 1.0, 1.0, 1), 2.5),
}
"""Each guide's colour, and its width in pixels."""

_FACE_OPACITY = {"focus": 0.12, "sharp": 0.04}
# Blender calls the two handlers in turn for each view. The first leaves its texts for the second.
_texts: dict[str, tuple[str, Floats]] = {}


def install(undo: ExitStack) -> None:
    space: Any = bpy.types.SpaceView3D
    for draw, stage in ((_draw_guides, "POST_VIEW"), (_draw_texts, "POST_PIXEL")):
        undo.callback(space.draw_handler_remove, space.draw_handler_add(draw, (), "WINDOW", stage), "WINDOW")


def _shown(context: Any) -> Guides | None:
    scene = context.scene
    wanted = scene.influx.show_overlay and context.space_data.overlay.show_overlays
    # Through the camera the planes would only tint the picture.
    outside = context.region_data.view_perspective != "CAMERA"
    if not (wanted and outside and has_camera(scene) and has_controls(scene.camera.data)):
        return None
    try:
        return guides_of(scene, label_now(context))
    except InfluxError:
        return None


def _draw_guides() -> None:
    _texts.clear()
    if (guides := _shown(bpy.context)) is None:
        return
    _texts.update(guides.texts)
    gpu.state.blend_set("ALPHA")
    gpu.state.depth_test_set("LESS_EQUAL")
    shader: Any = gpu.shader.from_builtin("UNIFORM_COLOR")
    for name, triangles in guides.faces.items():
        shader.uniform_float("color", (*_STYLES[name][0][:3], _FACE_OPACITY[name]))
        _batch(shader, "TRIS", triangles).draw(shader)
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    shader.uniform_float("viewportSize", (bpy.context.region.width, bpy.context.region.height))
    # Faces show where a plane cuts the scene. Lines show through it, since indoors they lie behind walls.
    gpu.state.depth_test_set("NONE")
    for name, (colour, width) in _STYLES.items():
        if len(segments := guides.lines.get(name, ())):
            shader.uniform_float("lineWidth", width * bpy.context.preferences.system.pixel_size)
            shader.uniform_float("color", colour)
            _batch(shader, "LINES", segments).draw(shader)
    gpu.state.blend_set("NONE")


def _batch(shader: Any, kind: str, points: Any) -> Any:
    positions: Any = np.ascontiguousarray(points, np.float32).reshape(-1, 3)
    return batch_for_shader(shader, kind, {"pos": positions})


def _draw_texts() -> None:
    context: Any = bpy.context
    scale = context.preferences.system.ui_scale
    blf.size(0, 11 * scale)
    blf.enable(0, blf.SHADOW)
    blf.shadow(0, 6, 0, 0, 0, 0.8)
    for name, (text, place) in _texts.items():
        if pixel := location_3d_to_region_2d(context.region, context.region_data, place.tolist()):
            blf.color(0, *_STYLES[name][0])
            blf.position(0, pixel.x + 5 * scale, pixel.y + 5 * scale, 0)
            blf.draw(0, text)
    blf.disable(0, blf.SHADOW)
