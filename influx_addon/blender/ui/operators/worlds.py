"""Add World, with a picture of each built-in world."""

import zlib
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any

import bpy
import bpy.utils.previews
from bpy import props

from ....errors import InfluxError
from ...rig.camera_rig import has_planned_path
from ...world_names import WORLDS
from ...worlds.conditions import Conditions
from .. import shot, stage
from ..layouts import draw_setting, paragraph
from ..settings import read_preset
from .base import EditOperator

THUMBNAILS = Path(__file__).parents[1] / "thumbnails"
_COLUMN_PX = 170


@cache
def _pictures() -> Any:
    pictures = bpy.utils.previews.new()
    for name in WORLDS:
        pictures.load(name, str(THUMBNAILS / f"{name}.jpg"), "IMAGE")
    return pictures


def install(undo: ExitStack) -> None:
    def close() -> None:
        if _pictures.cache_info().currsize:
            bpy.utils.previews.remove(_pictures())
            _pictures.cache_clear()

    undo.callback(close)


class INFLUX_OT_add_world(EditOperator):
    """Add a room, a landscape or another built-in world to film. Your own objects stay"""

    bl_idname = "influx.add_world"
    bl_label = "Add World"
    bl_options = {"UNDO"}

    world: props.EnumProperty(
        name="World", items=[(name, name.title(), "", zlib.crc32(name.encode()) & 0xFFFF) for name in WORLDS]
    )
    seed: props.IntProperty(name="Seed", description="Each seed builds another world of its kind", min=0)

    def invoke(self, context: Any, event: Any) -> set[Any]:
        return context.window_manager.invoke_props_dialog(
            self, width=_COLUMN_PX * len(WORLDS), confirm_text="Add"
        )

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        row = layout.row()
        for name in WORLDS:
            column = row.column(align=True)
            column.box().template_icon(_pictures()[name].icon_id, scale=7.5)
            column.prop_enum(self, "world", name)
        layout.prop(self, "seed")
        draw_setting(layout.row(), context.scene, "scene.time_of_day")
        draw_setting(layout.row(), context.scene, "scene.wind", "scene.rooms")
        text = "It brings its own sky and AgX look. Your objects stay, and the default cube and light are hidden."
        if stage.has_world(context.scene):
            text = "It replaces the world that was added before, with any edits to it. Your own objects stay."
        paragraph(layout, context, text, width_px=_COLUMN_PX * len(WORLDS))

    def act(self, context: Any) -> str:
        scene, camera = context.scene, context.scene.camera
        unplaced = not camera or stage.is_factory_object(camera) or has_planned_path(camera)
        conditions = Conditions.draw(shot.seeded(read_preset(scene), self.seed))
        self.say("WARNING", *stage.add_world(scene, self.world, self.seed, conditions))
        if (
            unplaced
            and scene.influx.path.style != "keep"
            and not shot.artist_parts(scene, shot.drawn_parts(scene))
        ):
            try:
                self.say("WARNING", *shot.random_shot(scene, advance=False))
            except InfluxError as error:
                self.say("WARNING", f"The camera stays where it was. {error}")
            else:
                if context.area and context.area.type == "VIEW_3D":
                    context.area.spaces.active.region_3d.view_perspective = "CAMERA"
        return f"Added the {self.world} world of seed {self.seed}"


CLASSES = (INFLUX_OT_add_world,)
