"""The panels, each in the 3D view's sidebar and in the camera's properties."""

from collections.abc import Callable
from typing import Any

from bpy.types import Menu, Panel

from ...errors import InfluxError
from ..render import native_sidecars
from ..rig import controls
from ..scene.splicing import uses_nla
from .background.status_panel import draw_render_button, shown_status
from .fields import labelled_row
from .layouts import big_row, draw_section, draw_setting, paragraph, subpanel
from .readout import is_pinhole, label_now, readout
from .settings import SECTIONS, output_folder, read_preset
from .shot import has_camera

_RINGS = ("lfl", "f_number", "manual_focus", "alpha", "focus_m")
_MEASURED = ("near", "far", "unit_m")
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


def _rig(layout: Any, context: Any) -> None:
    scene = context.scene
    row = layout.row(align=True)
    row.menu("INFLUX_MT_presets", text=scene.influx.preset_name or "Presets", icon="PRESET", translate=False)
    row.prop(scene.influx, "show_overlay", text="", icon="OVERLAY")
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


def _path(layout: Any, context: Any) -> None:
    scene, first = context.scene, ("path.style", "path.waypoints", "path.box")
    draw_setting(layout, scene, *first)
    buttons = layout.column(align=True)
    buttons.active = scene.influx.path.style != "keep"
    row = buttons.row(align=True)
    row.operator("influx.plan_path", icon="ANIM_DATA").own_lens = True
    row.operator("influx.reroll", text="Reroll", icon="FILE_REFRESH").part = "path"
    buttons.operator("influx.replan_frames", text="Replan Frames...", icon="PREVIEW_RANGE")
    if body := subpanel(layout, "Limits"):
        draw_section(body, scene, "path", but=first)


def _zoom_and_focus(layout: Any, context: Any) -> None:
    scene = context.scene
    data = scene.camera.data if controls.is_rigged(scene.camera) else None
    if data:
        _rings(layout, context, data)
    else:
        paragraph(layout, context, "Attach the rig to zoom and focus by hand.")
    layout.operator("influx.browse_intrinsics", text="Match Footage...", icon="TRACKER")
    if has_camera(scene) and (body := subpanel(layout, "This Frame", closed=False)):
        _readout(body, context)
    if body := subpanel(layout, "Moves"):
        grid = body.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        for move in ("rack_focus", "follow_focus", "crash_zoom", "dolly_zoom"):
            grid.operator(f"influx.{move}", text=f"{move.replace('_', ' ').title()}...")
    for part in ("zoom", "focus"):
        if body := subpanel(layout, f"Random {part.title()}"):
            draw_section(body, scene, part)
            row = body.row(align=True)
            row.operator("influx.key_lens", text=f"Key {part.title()}", icon="KEY_HLT").parts = {part}
            row.operator("influx.reroll", text="Reroll", icon="FILE_REFRESH").part = part
    if body := subpanel(layout, "Random Lens"):
        draw_section(body, scene, "sensor")
        draw_section(body, scene, "lens")
        body.operator("influx.key_lens", text="Apply Lens", icon="CAMERA_DATA").parts = {"glass"}
    if data and (body := subpanel(layout, "Lens on the Camera")):
        _glass(body, context, data)


def _control(layout: Any, data: Any, name: str, *, active: bool = True) -> None:
    control, row = controls.CONTROLS[name], layout.row()
    row.active, row.use_property_decorate = active, True
    row.prop(data, controls.path(name), text=control.label, slider=control.limits == (0, 1))


def _rings(layout: Any, context: Any, data: Any) -> None:
    column, manual = layout.column(), data["manual_focus"]
    for name in _RINGS:
        _control(column, data, name, active={"alpha": manual < 1, "focus_m": manual > 0}.get(name, True))
    if uses_nla(data):
        paragraph(layout, context, "The NLA overrides these sliders.", "ERROR")
    if is_pinhole(data["f_number"]):
        box = layout.box()
        paragraph(box, context, "This camera had no depth of field, so nothing blurs.")
        box.operator("influx.add_depth_of_field", icon="ADD")


def _readout(layout: Any, context: Any) -> None:
    try:
        lines = readout(label_now(context))
    except InfluxError as error:
        paragraph(layout, context, str(error), "ERROR", alert=True)
        return
    column = layout.column(align=True)
    column.scale_y = 0.85
    for name, text in lines.items():
        labelled_row(column, name).label(text=text, translate=False)
    if controls.is_rigged(context.scene.camera):
        layout.operator("influx.refresh_near_and_far", icon="DRIVER_DISTANCE")


def _glass(layout: Any, context: Any, data: Any) -> None:
    column = layout.column()
    for name in controls.CONTROLS:
        if name not in (*_RINGS, *_MEASURED) and not (name == "breathing" and controls.TWIN in data):
            _control(column, data, name)
    row = column.row()
    row.use_property_decorate = True
    row.prop(data.dof, "aperture_blades", text="Iris Blades")
    for name in controls.KEYED_DISTORTION if controls.has_keyed_distortion(data) else ():
        row = column.row()
        row.use_property_decorate = True
        row.prop(data, controls.path(name), text=name.removeprefix("influx_"))
    paragraph(
        layout,
        context,
        "Distortion and decentring come from Random Lens or Match Footage. The viewport cannot show distortion, "
        "chromatic aberration or vignetting: Render Clip adds them.",
    )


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
                # An open scene is never turned.
                draw_section(body, scene, section, but=["scene.up"])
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


_PANELS = {"Rig": _rig, "Path": _path, "Zoom and Focus": _zoom_and_focus, "Output": _output}
_CLOSED = {"bl_options": {"DEFAULT_CLOSED"}}
_SIDEBAR = {"bl_space_type": "VIEW_3D", "bl_region_type": "UI", "bl_category": "InFlux"}
_PROPERTIES = {"bl_space_type": "PROPERTIES", "bl_region_type": "WINDOW", "bl_context": "data"}
_PARENT = _panel("InFlux Rig", "camera", _whose, **_PROPERTIES, poll=classmethod(_in_camera_properties))

CLASSES = (
    INFLUX_MT_rig,
    _PARENT,
    *(
        _panel(name, place, draw, **options, **(_CLOSED if name in ("Path", "Output") else {}))
        for place, options in (
            ("view", _SIDEBAR),
            ("camera", {**_PROPERTIES, "bl_parent_id": _PARENT.__name__}),
        )
        for name, draw in _PANELS.items()
    ),
)
