"""The Lens panel: which lens is on the camera, its rings, and what is drawn at random."""

from typing import Any

from ...errors import InfluxError
from ...optics.models import OPENCV, OPENCV_FISHEYE
from ...preset.sensor import PROCESSING
from ..rig import controls
from ..scene import keys
from ..scene.splicing import uses_nla
from .background.status_panel import draw_solve_button
from .dials import DIALS, dial_value, setting_span
from .fields.base import labelled_row
from .layouts import big_row, draw_section, draw_setting, paragraph, subpanel
from .readout import is_pinhole, label_now, metres, readout
from .settings import STORED, group_of
from .shot import has_camera

_APERTURE = "lens.f_number"


def draw_lens_panel(layout: Any, context: Any) -> None:
    scene = context.scene
    data = scene.camera.data if controls.is_rigged(scene.camera) else None
    profile = STORED["lens.profile"].read(scene.influx.lens)
    ideal = "Ideal Fisheye" if data and controls.is_fisheye(data) else "Ideal Lens"
    name = str(profile.get("name")) if isinstance(profile, dict) else ideal
    big_row(layout).menu("INFLUX_MT_lenses", text=name, icon="CAMERA_DATA", translate=False)
    if data:
        _rings(layout, context, data)
    else:
        paragraph(layout, context, "Attach the rig to zoom and focus by hand.")
        draw_setting(layout, scene, _APERTURE)
    if body := subpanel(layout, "Character"):
        _character(body, context, data)
    if body := subpanel(layout, "Sensor and Processing"):
        draw_setting(body.column(), scene, *PROCESSING)
        paragraph(body, context, "These show only in Render Clip's PNGs and its movie.")
    if has_camera(scene) and (body := subpanel(layout, "This Frame")):
        _readout(body, context)
    if body := subpanel(layout, "Random Zoom and Focus"):
        for part in ("zoom", "focus"):
            body.label(text=part.title())
            draw_section(body, scene, part)
            row = body.row(align=True)
            row.operator("influx.key_lens", text=f"Key {part.title()}", icon="KEY_HLT").parts = {part}
            row.operator("influx.reroll", text="Reroll", icon="FILE_REFRESH").part = part
    layout.operator("influx.browse_intrinsics", text="Match Footage...", icon="TRACKER")
    draw_solve_button(layout, context)


def _control(layout: Any, data: Any, name: str) -> None:
    control, row = controls.CONTROLS[name], layout.row()
    row.use_property_decorate = True
    row.prop(data, controls.path(name), text=control.label, slider=control.limits == (0, 1))


def _rings(layout: Any, context: Any, data: Any) -> None:
    column = layout.column()
    _control(column, data, "lfl")
    _dial(column, context.scene, data, _APERTURE)
    if is_pinhole(data["f_number"]):
        column.operator("influx.add_depth_of_field", icon="ADD")
    column.separator()
    by_distance, followed = data["manual_focus"] >= 0.5, data.dof.focus_object
    modes = column.row(align=True)
    for mode, text, chosen in (
        ("distance", "By Distance", by_distance),
        ("relative", "Near to Far", not by_distance),
    ):
        modes.operator("influx.set_focus_mode", text=text, depress=chosen and not followed).mode = mode
    if followed:
        labelled_row(column, "Focus").label(text=metres(data.get(controls.FOLLOWED["focus_m"], 0)))
    else:
        _control(column, data, "focus_m" if by_distance else "alpha")
    column.prop(data.dof, "focus_object", text="Follow")
    column.operator("influx.click_to_focus", icon="EYEDROPPER")
    if uses_nla(data):
        paragraph(layout, context, "The NLA overrides these sliders.", "ERROR")


def _dial(layout: Any, scene: Any, data: Any, key: str) -> None:
    """The camera's slider and, only where that is something else, what Random Shot will make of it."""
    field, group, (low, high) = STORED[key], group_of(scene, key), setting_span(scene, key)
    row = layout.row(align=True)
    row.use_property_decorate = True
    owner, name = (data.dof, "aperture_blades") if key == "lens.iris_blades" else (data, DIALS[key])
    row.prop(owner, name, text=field.label)
    varies = getattr(group, f"vary_{field.name}") or low != high
    if varies or (low != dial_value(data, key) and not keys.curves(data, [DIALS[key]])):
        ends = labelled_row(layout, "Next Shot")
        ends.use_property_split = False
        ends.prop(group, field.name if varies else f"fixed_{field.name}", text="")
        ends.prop(group, f"vary_{field.name}", text="", icon="ARROW_LEFTRIGHT")


def _character(layout: Any, context: Any, data: Any) -> None:
    scene, column = context.scene, layout.column()
    for key in DIALS:
        if key != _APERTURE and not data:
            draw_setting(column, scene, key)
        elif key != _APERTURE and not (key == "lens.breathing" and controls.TWIN in data):
            _dial(column, scene, data, key)
    if data and controls.has_keyed_distortion(data):
        model = OPENCV_FISHEYE if controls.is_fisheye(data) else OPENCV
        for name, text in zip(controls.KEYED_DISTORTION, model.coefficients, strict=True):
            row = column.row()
            row.use_property_decorate = True
            row.prop(data, controls.path(name), text=text)
    if data:
        layout.menu("INFLUX_MT_vary", icon="ARROW_LEFTRIGHT")
    layout.separator()
    draw_section(layout, scene, "sensor", but=PROCESSING)
    draw_section(layout, scene, "lens", but=[*DIALS, "lens.profile"])
    layout.operator("influx.key_lens", text="Apply Lens", icon="CAMERA_DATA").parts = {"glass"}
    paragraph(
        layout,
        context,
        "A fisheye, distortion, chromatic aberration and vignetting show only in Render Clip.",
    )


def draw_vary_menu(menu: Any, context: Any) -> None:
    for key in DIALS:
        field = STORED[key]
        menu.layout.prop(group_of(context.scene, key), f"vary_{field.name}", text=field.label)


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
