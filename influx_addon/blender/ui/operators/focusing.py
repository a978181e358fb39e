"""Operators that focus by hand."""

from typing import Any

import numpy as np
from bpy import props
from bpy_extras.view3d_utils import region_2d_to_origin_3d, region_2d_to_vector_3d

from ....errors import InfluxError
from ...rig import controls
from ...rig.camera_rig import refuse_nla, rigged_cameras
from ...rig.focus_object import follow_focus_object
from ...rig.manual_focus import focus_on_point, set_focus_mode
from ...scene import keys
from .. import shot
from ..lens_mount import add_depth_of_field
from ..readout import is_pinhole, metres
from .base import EditOperator

_NAVIGATION = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF", "NUMPAD")


class INFLUX_OT_click_to_focus(EditOperator):
    """Click a surface in the 3D view to focus on it. Ctrl-click keeps its object in focus as things move"""

    bl_idname = "influx.click_to_focus"
    bl_label = "Click to Focus"
    bl_options = {"UNDO"}

    point: props.FloatVectorProperty(
        name="Point", description="What to focus on, in the scene's coordinates", options={"SKIP_SAVE"}
    )
    follow: props.StringProperty(
        name="Follow", description="An object to keep in focus, in place of the point", options={"SKIP_SAVE"}
    )

    def invoke(self, context: Any, event: Any) -> set[Any]:
        if self.follow or self.properties.is_property_set("point"):
            return self.execute(context)
        context.window.cursor_modal_set("EYEDROPPER")
        context.workspace.status_text_set(
            "Click: focus there     Ctrl-click: follow the object     Esc: cancel"
        )
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[Any]:
        if event.type.startswith(_NAVIGATION):
            return {"PASS_THROUGH"}
        if event.value == "PRESS" and event.type in ("ESC", "RIGHTMOUSE"):
            self.cancel(context)
            return {"CANCELLED"}
        if event.value == "PRESS" and event.type == "LEFTMOUSE":
            if hit := _surface_at(context, event.mouse_x, event.mouse_y):
                self.cancel(context)
                self.point, self.follow = hit[0], hit[1].name if event.ctrl else ""
                # Blender redraws after a button's operator, but not after one that waited for a click.
                for area in context.window.screen.areas:
                    area.tag_redraw()
                return self.execute(context)
            self.report({"INFO"}, "No surface is there. Click one in a 3D view, or press Esc.")
        return {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        context.window.cursor_modal_restore()
        context.workspace.status_text_set(None)

    def act(self, context: Any) -> str:
        scene = context.scene
        if self.follow not in scene.objects if self.follow else not self.properties.is_property_set("point"):
            raise InfluxError("Name a point, or an object of this scene to follow")
        if not controls.is_rigged(scene.camera):
            shot.ensure_rig(scene)
        refuse_nla(scene)
        camera: Any = scene.camera
        if self.follow:
            camera.data.dof.focus_object = scene.objects[self.follow]
            follow_focus_object(camera)
            done = f"Focus follows {self.follow}"
        else:
            depth_m, keyed = focus_on_point(scene, camera, np.array(self.point))
            done = f"Focused at {metres(depth_m)}" + keyed * f", with a key at frame {scene.frame_current}"
        if is_pinhole(camera.data["f_number"]) and not shot.artist_parts(scene, ["aperture"]):
            return f"{done}. {add_depth_of_field(scene)}"
        return done


class INFLUX_OT_set_focus_mode(EditOperator):
    """Choose whether focus is a distance, or a place between the nearest and the farthest things in view"""

    bl_idname = "influx.set_focus_mode"
    bl_label = "Focus Mode"
    bl_options = {"UNDO"}

    mode: props.EnumProperty(
        name="Mode",
        items=[
            ("distance", "By Distance", "Focus at a distance from the lens, as a focus ring does"),
            ("relative", "Near to Far", "Focus between the nearest and the farthest surfaces in view (α)"),
        ],
    )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return properties.bl_rna.properties["mode"].enum_items[properties.mode].description

    def warning(self, scene: Any) -> str:
        keyed = controls.is_rigged(scene.camera) and keys.curves(
            scene.camera.data, [controls.path("manual_focus")]
        )
        return "The mode changes along this shot. This makes it one for all frames." if keyed else ""

    def act(self, context: Any) -> str:
        refuse_nla(context.scene)
        set_focus_mode(context.scene, rigged_cameras(context.scene)[0], by_distance=self.mode == "distance")
        return ""


def _surface_at(context: Any, x: int, y: int) -> tuple[Any, Any] | None:
    """The point and the object that a 3D view shows at a pixel of the window."""
    for area in context.window.screen.areas:
        under = [r for r in area.regions if 0 <= x - r.x < r.width and 0 <= y - r.y < r.height]
        views = [region for region in under if region.type == "WINDOW"]
        if area.type == "VIEW_3D" and views and not any(region.type == "UI" for region in under):
            view = views[0], views[0].data, (x - views[0].x, y - views[0].y)
            origin, direction = region_2d_to_origin_3d(*view), region_2d_to_vector_3d(*view)
            found, point, _, _, obj, _ = context.scene.ray_cast(
                context.evaluated_depsgraph_get(), origin, direction
            )
            return (point, obj) if found else None
    return None


CLASSES = (INFLUX_OT_click_to_focus, INFLUX_OT_set_focus_mode)
