"""The panels, each in the 3D view's sidebar and in the camera's properties."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from bpy.types import Menu, Panel

from ...errors import InfluxError
from ..render import native_sidecars
from ..rig import controls
from ..shot.path_keys import unplanned_frames
from ..shot.shake_layer import AMOUNT, shake_layer
from .background.status_panel import draw_render_button, has_clip, shown_status
from .layouts import big_row, draw_section, draw_setting, paragraph, subpanel
from .lens_mount import distortion_obstacle
from .lens_panel import draw_lens_panel, draw_vary_menu
from .settings import SECTIONS, STORED, output_folder, read_preset
from .shot import has_camera
from .stage import has_nothing_to_film

_PACKAGE = Path(__file__).parents[2]
_GUIDES = (_PACKAGE / "manual/guides/artist-guide.html", _PACKAGE.parent / "docs/guides/artist-guide.md")
"""The artist's guide in the extension, and in a checkout."""
_PLACED_SECTIONS = ("video", "path", "zoom", "focus", "lens", "sensor", "render")


class INFLUX_MT_rig(Menu):
    bl_label = "Rig"
    bl_description = "Bake the rig to plain keys, or take it off"

    def draw(self, context: Any) -> None:
        if controls.is_rigged(context.scene.camera):
            self.layout.operator("influx.bake_rig", icon="KEYINGSET")
        else:
            self.layout.operator("influx.attach_rig", icon="OUTLINER_OB_CAMERA")
        self.layout.operator_context = "INVOKE_DEFAULT"
        self.layout.operator("influx.detach_rig", icon="UNLINKED")


class INFLUX_MT_vary(Menu):
    bl_label = "Vary from Shot to Shot"
    bl_description = "Choose the lens values that Random Shot draws from a range"

    draw = draw_vary_menu


def _rig(layout: Any, context: Any) -> None:
    scene = context.scene
    row = layout.row(align=True)
    row.menu("INFLUX_MT_presets", text=scene.influx.preset_name or "Presets", icon="PRESET", translate=False)
    row.prop(scene.influx, "show_overlay", text="", icon="OVERLAY")
    row.prop(scene.influx, "show_sharp_range", text="", icon="CON_CAMERASOLVER")
    row = layout.row(align=True)
    row.operator("influx.add_world", text="Add World...", icon="WORLD", depress=has_nothing_to_film(scene))
    if guide := next((path for path in _GUIDES if path.is_file()), None):
        row.operator("wm.path_open", text="Help", icon="HELP").filepath = str(guide)
    if has_nothing_to_film(scene):
        paragraph(layout, context, "This scene has nothing to film yet. Add a world to start.")
    layout.prop(scene, "camera")
    draw_setting(layout, scene, "video.seed")
    try:
        read_preset(scene)
    except InfluxError as error:
        paragraph(layout, context, str(error), "ERROR", alert=True)
    if scene.influx.size_warning:
        paragraph(layout, context, scene.influx.size_warning.removeprefix("Warning: "), "ERROR", alert=True)
    # The three steps keep their places, so that a second click never lands on another.
    if has_camera(scene) and controls.has_controls(scene.camera.data):
        state = "Rig Attached" if controls.is_rigged(scene.camera) else "Rig Baked to Keys"
        big_row(layout).menu("INFLUX_MT_rig", text=state, icon="CHECKMARK")
    else:
        big_row(layout).operator("influx.attach_rig", icon="OUTLINER_OB_CAMERA")
    big_row(layout).operator("influx.random_shot", icon="FILE_REFRESH")
    draw_render_button(layout, context)
    row = layout.row()
    row.use_property_split = False
    row.prop(scene.influx, "for_compositing")
    row = layout.row(align=True)
    row.operator("influx.export_camera", text="Export Camera...")
    frames = row.row(align=True)
    frames.enabled = has_clip(scene)
    frames.operator("influx.export_frames", text="Frames...")
    _warnings(layout, context)


def _warnings(layout: Any, context: Any) -> None:
    scene = context.scene
    if obstacle := distortion_obstacle(scene):
        box = layout.box()
        paragraph(box, context, obstacle, "ERROR")
        box.operator("influx.remove_distortion", icon="X")
    if controls.is_rigged(scene.camera) and (count := unplanned_frames(scene)):
        box = layout.box()
        paragraph(
            box, context, f"The path is {count} frame{'s' * (count > 1)} short, so the camera holds there."
        )
        box.operator("influx.plan_rest", icon="ANIM_DATA")
    if warnings := scene.influx.warnings.splitlines():
        box = layout.box()
        for warning in warnings:
            paragraph(box, context, warning.removeprefix("Warning: "), "ERROR")
        box.operator("influx.dismiss_warnings", icon="X", emboss=False)


def _moves(layout: Any, context: Any) -> None:
    grid = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
    for move in ("rack_focus", "follow_focus", "crash_zoom", "dolly_zoom"):
        grid.operator(f"influx.{move}", text=f"{move.replace('_', ' ').title()}...")
    if layer := shake_layer(context.scene.camera):
        row = layout.row(align=True)
        row.prop(layer, controls.path(AMOUNT), text="Shake")
        row.operator("influx.remove_shake", text="", icon="X")
    else:
        layout.operator_menu_enum("influx.add_shake", "style", text="Add Shake", icon="MOD_NOISE")


def _path(layout: Any, context: Any) -> None:
    scene, column = context.scene, layout.column()
    draw_setting(column, scene, "path.style", "path.look_at")
    if STORED["path.look_at"].read(scene.influx.path) != "auto":
        draw_setting(column, scene, "path.framing", "path.subject_size")
    row = layout.row(align=True)
    row.active = scene.influx.path.style != "keep"
    row.operator("influx.plan_path", icon="ANIM_DATA").own_lens = True
    row.operator("influx.reroll", text="Reroll", icon="FILE_REFRESH").part = "path"
    if body := subpanel(layout, "Route and Limits"):
        route = ("path.waypoints", "path.box")
        draw_setting(body, scene, *route)
        body.operator("influx.replan_frames", text="Replan Frames...", icon="PREVIEW_RANGE")
        above = ("path.style", "path.look_at", "path.framing", "path.subject_size")
        draw_section(body, scene, "path", but=[*above, *route])


def _output(layout: Any, context: Any) -> None:
    scene = context.scene
    folder = output_folder(scene)
    layout.prop(scene.influx, "folder", text="", placeholder=str(folder))
    for owner, labels in (
        (scene.render, {"resolution_x": "Resolution X", "resolution_y": "Y", "resolution_percentage": "%"}),
        (scene, {"frame_start": "Frame Start", "frame_end": "End"}),
        (scene.render, {"fps": "Frame Rate", "fps_base": "Base"}),
    ):
        column = layout.column(align=True)
        for name, text in labels.items():
            column.prop(owner, name, text=text)
    if body := subpanel(layout, "Render", closed=False):
        draw_section(body, scene, "render")
    if body := subpanel(layout, "Scene"):
        column = body.column(align=True)
        column.prop(scene.render, "pixel_aspect_x", text="Pixel Aspect X")
        column.prop(scene.render, "pixel_aspect_y", text="Y")
        draw_section(body, scene, "video", but=["video.seed"])
        for section in SECTIONS:
            if section not in _PLACED_SECTIONS:
                # An open scene is never turned, and a world's wind and rooms are chosen as it is added.
                draw_section(body, scene, section, but=["scene.up", "scene.wind", "scene.rooms"])
    if body := subpanel(layout, "Blender's Own Render"):
        _native(body, context)
    if (status := shown_status(scene)) and status.notes and (body := subpanel(layout, "Notes", closed=False)):
        for note in status.notes:
            paragraph(body, context, note)


def _native(layout: Any, context: Any) -> None:
    scene = context.scene
    layout.prop(scene.influx, "native_labels")
    if scene.influx.native_labels and (obstacle := native_sidecars.unsupported_reason(scene)):
        paragraph(layout, context, obstacle, "ERROR", alert=True)


def _in_camera_properties(cls: Any, context: Any) -> bool:
    return context.camera is not None


def _panel(name: str, place: str, draw: Callable[[Any, Any], None], **options: Any) -> Any:
    def draw_split(self: Any, context: Any) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        draw(self.layout, context)

    identifier = f"INFLUX_PT_{place}_{name.lower().replace(' ', '_')}"
    return type(identifier, (Panel,), {"bl_label": name, "draw": draw_split, **options})


def _whose(layout: Any, context: Any) -> None:
    if not has_camera(context.scene) or context.scene.camera.data != context.camera:
        paragraph(layout, context, "These panels act on the scene's camera, which is not this one.")


_PANELS = {"Rig": _rig, "Lens": draw_lens_panel, "Path": _path, "Moves": _moves, "Output": _output}
_CLOSED = {"bl_options": {"DEFAULT_CLOSED"}}
_SIDEBAR = {"bl_space_type": "VIEW_3D", "bl_region_type": "UI", "bl_category": "InFlux"}
_PROPERTIES = {"bl_space_type": "PROPERTIES", "bl_region_type": "WINDOW", "bl_context": "data"}
_PARENT = _panel("InFlux Rig", "camera", _whose, **_PROPERTIES, poll=classmethod(_in_camera_properties))

CLASSES = (
    INFLUX_MT_rig,
    INFLUX_MT_vary,
    _PARENT,
    *(
        _panel(name, place, draw, **options, **(_CLOSED if name == "Output" else {}))
        for place, options in (
            ("view", _SIDEBAR),
            ("camera", {**_PROPERTIES, "bl_parent_id": _PARENT.__name__}),
        )
        for name, draw in _PANELS.items()
    ),
)
