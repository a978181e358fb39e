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
from ....dataset.labels import Label
from ....errors import InfluxError
from ...rig.controls import has_controls
from ...scene.timeline import metres_per_unit
from ..readout import label_now
from ..shot import has_camera
from .guides import Guides, frame_corners, guides_of, veils_of
from .viewfinder import spread, viewfinder_texts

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

_FACE_OPACITY = {"focus": 0.12, "sharp": 0.04, "near": 0.08, "far": 0.08}
# Blender calls the two handlers in turn for each view. The first leaves its texts for the second.
_texts: dict[str, tuple[str, Floats]] = {}
_viewfinder: list[Label] = []


def install(undo: ExitStack) -> None:
    space: Any = bpy.types.SpaceView3D
    for draw, stage in ((_draw_guides, "POST_VIEW"), (_draw_texts, "POST_PIXEL")):
        undo.callback(space.draw_handler_remove, space.draw_handler_add(draw, (), "WINDOW", stage), "WINDOW")


def _shown(context: Any) -> Guides | None:
    scene = context.scene
    wanted = scene.influx.show_overlay and context.space_data.overlay.show_overlays
    if not (wanted and has_camera(scene) and has_controls(scene.camera.data)):
        return None
    try:
        label = label_now(context)
    except InfluxError:
        return None
    if context.region_data.view_perspective != "CAMERA":
        return guides_of(scene, label)
    if context.space_data.use_local_camera and context.space_data.camera != scene.camera:
        return None
    _viewfinder.append(label)
    # Without the scene's depth, as in wireframe, the veils would cover all.
    solid = context.space_data.shading.type != "WIREFRAME"
    return veils_of(scene, label) if scene.influx.show_sharp_range and solid else None


def _draw_guides() -> None:
    _texts.clear()
    _viewfinder.clear()
    if (guides := _shown(bpy.context)) is None:
        return
    _texts.update(guides.texts)
    gpu.state.blend_set("ALPHA")
    shader: Any = gpu.shader.from_builtin("UNIFORM_COLOR")
    for name, triangles in guides.faces.items():
        gpu.state.depth_test_set("GREATER" if name == "near" else "LESS_EQUAL")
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
    boxes = {
        (name, text): (
            pixel.x + 5 * scale,
            pixel.y + 5 * scale,
            blf.dimensions(0, text)[0] + 4 * scale,
            14 * scale,
        )
        for name, (text, place) in _texts.items()
        if (pixel := _pixel(context, place))
    }
    for (name, text), (left, bottom, *_) in zip(boxes, spread(list(boxes.values())), strict=True):
        _write(text, name, left, bottom)
    for label in _viewfinder:
        _draw_viewfinder(context, label, scale)
    blf.disable(0, blf.SHADOW)


def _draw_viewfinder(context: Any, label: Label, scale: float) -> None:
    """The readout, under the camera's frame or else at the foot of the view."""
    corner = _pixel(context, frame_corners(label, label.focus_distance, metres_per_unit(context.scene))[3])
    if corner:
        left, bottom = max(corner.x, 60 * scale), max(corner.y - 22 * scale, 12 * scale)
        blf.size(0, 14 * scale)
        for name, text in viewfinder_texts(label).items():
            _write(text, name, left, bottom)
            left += blf.dimensions(0, text)[0] + 18 * scale
        if not label.camera.model.perspective:
            _write("Fisheye: Render Clip sees wider than this view", "path", left, bottom)


def _pixel(context: Any, place: Floats) -> Any:
    return location_3d_to_region_2d(context.region, context.region_data, place.tolist())


def _write(text: str, style: str, left: float, bottom: float) -> None:
    blf.color(0, *_STYLES[style][0][:3], 1)
    blf.position(0, left, bottom, 0)
    blf.draw(0, text)
