"""Presets in the window: menus, files, and the equivalent command line."""

from itertools import product
from pathlib import Path
from typing import Any, get_args

import bpy
from bpy import props
from bpy.types import FileHandler, Menu

from ....errors import InfluxError
from ....io.atomic import atomic_write
from ....preset.bundled import bundled_presets, menu_entry, summary
from ....preset.files import as_overrides, as_yaml, load_preset
from ....preset.schema import Preset
from ....shell_quoting import USUAL_SHELL, Shell, join_for
from ...rig.authorship import is_reproducible_from
from ..settings import (
    kept,
    output_folder,
    plain_camera_values,
    portable,
    read_preset,
    unused_folder,
    write_look,
    write_preset,
)
from ..shot import has_camera
from .base import BaseOperator, EditOperator, FileOperator
from .lenses import draw_bundled_lenses

_SUFFIXES = (".yaml", ".yml")


def personal_folder() -> Path:
    return Path(bpy.utils.user_resource("SCRIPTS", path="presets/influx_rig"))


def personal_presets() -> list[Path]:
    return [path for path in sorted(personal_folder().glob("[!.]*")) if path.suffix in _SUFFIXES]


def is_directed(scene: Any) -> bool:
    """Whether the shot holds more than its settings say."""
    return has_camera(scene) and not is_reproducible_from(scene, read_preset(scene))


def save_settings(preset: Preset, path: Path) -> None:
    with atomic_write(path) as partial:
        partial.write_text(as_yaml(preset), encoding="utf-8")


def command_line(scene: Any, *, through_blender: bool = False, shell: Shell = USUAL_SHELL) -> str:
    """The command that gives this shot's labels from the saved file."""
    if not bpy.data.filepath:
        raise InfluxError("The command reads the scene from its file. Save the .blend first.")
    preset = read_preset(scene)
    words = [bpy.app.binary_path, "-c", "influx_rig"] if through_blender else ["influx-rig"]
    words += ["render", bpy.data.filepath]
    for override in as_overrides(kept(preset) if is_directed(scene) else preset):
        words += ["--set", override]
    words += ["--out", str(unused_folder(output_folder(scene)))]
    return join_for(shell, words)


class _PresetFile(FileOperator):
    filter_glob: props.StringProperty(default="*.yaml;*.yml", options={"HIDDEN"})


class INFLUX_OT_load_preset(_PresetFile, EditOperator):
    """Take all settings from a YAML file, with the scene's length, frame rate and resolution"""

    bl_idname = "influx.load_preset"
    bl_label = "Import Preset"
    bl_options = {"UNDO"}

    look_only: props.BoolProperty(
        name="Look Only",
        description="Take only the lens and how the camera moves. Resolution, frame rate, range and render stay",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        path = Path(properties.filepath)
        return summary(path) if path.is_file() else ""

    def act(self, context: Any) -> str:
        preset, name = load_preset(self.path()), menu_entry(Path(self.path()))[1]
        if self.look_only:
            write_look(context.scene, preset, name)
            return f"Loaded {name}. Random Shot draws a shot with it"
        write_preset(context.scene, preset, name)
        video = preset.drawn().video
        return f"Loaded {name}: {video.frames} frames of {video.width} × {video.height} at {video.fps:g} fps"


class INFLUX_OT_save_preset(_PresetFile, BaseOperator):
    """Write all settings to a YAML file, which the command takes with --preset"""

    bl_idname = "influx.save_preset"
    bl_label = "Export Preset"

    check_existing: props.BoolProperty(default=True, options={"HIDDEN"})
    keep_shot: props.BoolProperty(
        name="Keep This Shot",
        description="Have the command render the saved .blend's camera as it is keyed, and draw nothing anew",
        options={"SKIP_SAVE"},
    )
    with_scene: props.BoolProperty(
        name="For This Scene",
        description="Also save the resolution's percentage, the waypoints, the box and what the camera looks at",
        options={"SKIP_SAVE"},
    )

    def invoke(self, context: Any, event: Any) -> set[Any]:
        self.filepath = self.filepath or f"{Path(bpy.data.filepath).stem or 'untitled'}.yaml"
        return self.browse(context)

    def check(self, context: Any) -> bool:
        # So that a name picked in the browser never overwrites a .blend.
        if unfit := not self.filepath.lower().endswith(_SUFFIXES):
            self.filepath += ".yaml"
        return unfit

    def act(self, context: Any) -> str:
        path = Path(self.path())
        # A script's call does not pass through `check`.
        if path.exists() and path.suffix.lower() not in _SUFFIXES:
            raise InfluxError(f"{path.name} exists and is no preset. Give a name that ends in .yaml.")
        scene = context.scene
        whole = read_preset(scene).changed(plain_camera_values(scene))
        preset = whole if self.with_scene or self.keep_shot else portable(scene)
        save_settings(kept(preset) if self.keep_shot else preset, path)
        if preset != whole:
            return f"Saved {path.name}, without this scene's places and preview size"
        differs = not self.keep_shot and is_directed(scene)
        return f"Saved {path.name}" + differs * ". It draws another shot than the one that is keyed now."


class INFLUX_OT_add_preset(BaseOperator):
    """Put the settings and the lens values that you dialled in into this menu, for all your files"""

    bl_idname = "influx.add_preset"
    bl_label = "Save Preset"
    bl_options = {"UNDO"}
    bl_property = "name"

    name: props.StringProperty(name="Name", description="What the menu calls the preset", default="my-preset")

    def _path(self) -> Path:
        return personal_folder() / f"{bpy.path.clean_name(self.name.strip(), replace='-')}.yaml"

    def invoke(self, context: Any, event: Any) -> set[Any]:
        return context.window_manager.invoke_props_dialog(self, confirm_text="Save")

    def draw(self, context: Any) -> None:
        self.layout.prop(self, "name")
        if self._path().exists():
            self.layout.label(text="This replaces your preset of that name.", icon="ERROR")

    def act(self, context: Any) -> str:
        if not self.name.strip():
            raise InfluxError("Give the preset a name")
        save_settings(portable(context.scene), self._path())
        context.scene.influx.preset_name = self._path().stem
        return f"Saved {self._path()}"


class INFLUX_OT_copy_command(BaseOperator):
    """Copy the command line that renders this shot with the same labels"""

    bl_idname = "influx.copy_command"
    bl_label = "Copy Command"

    through_blender: props.BoolProperty(
        name="Through Blender",
        description="Call this Blender, where influx-rig is not installed",
        options={"SKIP_SAVE"},
    )
    shell: props.EnumProperty(
        name="Shell",
        description="Where the line will be pasted",
        items=[(shell, shell, f"Quote it for {shell}") for shell in get_args(Shell)],
        default=USUAL_SHELL,
        options={"SKIP_SAVE"},
    )

    def act(self, context: Any) -> str:
        context.window_manager.clipboard = command_line(
            context.scene, through_blender=self.through_blender, shell=self.shell
        )
        if is_directed(context.scene):
            return "Copied. The command takes the camera's keys from the .blend, so save it first."
        return "Copied the command" + bpy.data.is_dirty * ". Save the .blend before you run it."


class INFLUX_MT_presets(Menu):
    bl_label = "Presets"
    bl_description = "Load, save, import and export settings"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        personal = personal_presets()
        layout.operator_context = "INVOKE_DEFAULT"
        columns = layout.row()
        entries = {path: menu_entry(path) for path in bundled_presets().values()}
        entries |= {path: ("Yours", path.stem) for path in personal}
        for heading in ("Looks", "Lenses", "Datasets", "Yours"):
            layout = columns.column()
            layout.label(text=heading)
            layout.separator()
            if heading == "Lenses":
                draw_bundled_lenses(layout)
                continue
            for path, (group, title) in entries.items():
                if group == heading:
                    button = layout.operator("influx.load_preset", text=title, translate=False)
                    button.filepath, button.look_only = str(path), group == "Looks"
        layout.operator("influx.add_preset", text="Save...", icon="ADD")
        layout.operator("influx.load_preset", text="Import...", icon="IMPORT")
        layout.operator("influx.save_preset", text="Export...", icon="EXPORT")
        if personal:
            layout.operator("wm.path_open", text="Open Folder", icon="FILE_FOLDER").filepath = str(
                personal_folder()
            )
        layout.separator()
        shells = ("sh",) if USUAL_SHELL == "sh" else ("PowerShell", "cmd")
        for shell, through_blender in product(shells, (False, True)):
            text = "Copy Command" + " for Blender" * through_blender + f" ({shell})" * (len(shells) > 1)
            button = layout.operator(
                "influx.copy_command", text=text, icon="NONE" if through_blender else "COPYDOWN"
            )
            button.shell, button.through_blender = shell, through_blender


class INFLUX_FH_preset(FileHandler):
    bl_idname = "INFLUX_FH_preset"
    bl_label = "InFlux Rig Preset"
    bl_import_operator = "influx.load_preset"
    bl_file_extensions = ";".join(_SUFFIXES)

    @classmethod
    def poll_drop(cls, context: Any) -> bool:
        return context.area is not None and context.area.type not in ("TEXT_EDITOR", "CONSOLE")


CLASSES = (
    INFLUX_OT_load_preset,
    INFLUX_OT_save_preset,
    INFLUX_OT_add_preset,
    INFLUX_OT_copy_command,
    INFLUX_MT_presets,
    INFLUX_FH_preset,
)
