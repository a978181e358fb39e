"""Presets in the window: menus, files, and the equivalent command line."""

from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, get_args

import bpy
from bpy import props
from bpy.types import FileHandler, Menu

from ....calibration.lut_file import read_lut
from ....errors import InfluxError
from ....io.atomic import atomic_write
from ....optics.lens_profile import LensProfile
from ....preset.bundled import bundled_presets, summary
from ....preset.files import as_overrides, as_yaml, load_preset
from ....preset.relations import implied_by
from ....shell_quoting import USUAL_SHELL, Shell, join_for
from ...rig.authorship import is_reproducible_from
from ..settings import kept, output_folder, read_preset, unused_folder, write_preset, write_values
from ..shot import has_camera
from .base import BaseOperator, EditOperator

_SUFFIXES = (".yaml", ".yml")


def personal_folder() -> Path:
    return Path(bpy.utils.user_resource("SCRIPTS", path="presets/influx_rig"))


def personal_presets() -> list[Path]:
    return [path for path in sorted(personal_folder().glob("[!.]*")) if path.suffix in _SUFFIXES]


@cache
def bundled_lenses() -> dict[str, LensProfile]:
    profiles = (load_preset(name).lens.profile for name in bundled_presets())
    return {profile.name: profile for profile in profiles if isinstance(profile, LensProfile)}


def is_directed(scene: Any) -> bool:
    """Whether the shot holds more than its settings say."""
    return has_camera(scene) and not is_reproducible_from(scene, read_preset(scene))


def save_settings(scene: Any, path: Path, *, keep_shot: bool = False) -> None:
    preset = read_preset(scene)
    with atomic_write(path) as partial:
        partial.write_text(as_yaml(kept(preset) if keep_shot else preset), encoding="utf-8")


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


class _PresetFile:
    filepath: props.StringProperty(name="File", subtype="FILE_PATH", options={"SKIP_SAVE", "HIDDEN"})
    filter_glob: props.StringProperty(default="*.yaml;*.yml", options={"HIDDEN"})

    def path(self) -> str:
        if not self.filepath:
            raise InfluxError("No file was named. Pass filepath.")
        return bpy.path.abspath(self.filepath)

    def invoke(self: Any, context: Any, event: Any) -> set[Any]:
        return self.execute(context) if self.filepath else self.browse(context)


class INFLUX_OT_load_preset(_PresetFile, EditOperator):
    """Take all settings from a YAML file, with the scene's length, frame rate and resolution"""

    bl_idname = "influx.load_preset"
    bl_label = "Import Preset"
    bl_options = {"UNDO"}

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        path = Path(properties.filepath)
        return summary(path) if path.is_file() else ""

    def act(self, context: Any) -> str:
        preset, name = load_preset(self.path()), Path(self.filepath).stem
        write_preset(context.scene, preset, name)
        video = preset.video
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
        save_settings(context.scene, path, keep_shot=self.keep_shot)
        differs = not self.keep_shot and is_directed(context.scene)
        return f"Saved {path.name}" + differs * ". It draws another shot than the one that is keyed now."


class INFLUX_OT_add_preset(BaseOperator):
    """Put the present settings in this menu, for all your files"""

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
        save_settings(context.scene, self._path())
        context.scene.influx.preset_name = self._path().stem
        return f"Saved {self._path()}"


class INFLUX_OT_choose_lens(EditOperator):
    """Take this lens's zoom range, sensor and distortion into the settings"""

    bl_idname = "influx.choose_lens"
    bl_label = "Choose Lens"
    bl_options = {"UNDO"}

    name: props.StringProperty(name="Lens", description="A bundled lens, or thin", default="thin")

    def act(self, context: Any) -> str:
        profile = bundled_lenses().get(self.name)
        if profile is None and self.name != "thin":
            raise InfluxError(f"{self.name} is not bundled. Choose from thin, {', '.join(bundled_lenses())}.")
        values = {"lens.profile": profile, **implied_by(profile)} if profile else {"lens.profile": "thin"}
        write_values(context.scene, values)
        return "Apply Lens or Random Shot puts it on the camera"


class INFLUX_OT_load_lut(_PresetFile, EditOperator):
    """Follow a measured lens's breathing, principal point and distortion. Its table is kept in the .blend"""

    bl_idname = "influx.load_lut"
    bl_label = "Open LUT"
    bl_options = {"UNDO"}

    filter_glob: props.StringProperty(default="*.json", options={"HIDDEN"})

    def act(self, context: Any) -> str:
        lut = read_lut(Path(self.path()))
        write_values(context.scene, {"lens.profile": lut, **implied_by(lut)})
        return f"Loaded {lut.name}. Apply Lens or Random Shot puts it on the camera"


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
        for paths in filter(None, (list(bundled_presets().values()), personal)):
            for path in paths:
                layout.operator("influx.load_preset", text=path.stem, translate=False).filepath = str(path)
            layout.separator()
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


class INFLUX_MT_lenses(Menu):
    bl_label = "Lenses"
    bl_description = "A real lens, which sets the zoom range, the sensor and the distortion"

    def draw(self, context: Any) -> None:
        self.layout.operator("influx.choose_lens", text="Thin").name = "thin"
        self.layout.separator()
        for name in bundled_lenses():
            self.layout.operator("influx.choose_lens", text=name, translate=False).name = name
        self.layout.separator()
        self.layout.operator_context = "INVOKE_DEFAULT"
        self.layout.operator("influx.load_lut", text="Measured LUT...", icon="FILEBROWSER")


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
    INFLUX_OT_choose_lens,
    INFLUX_OT_load_lut,
    INFLUX_OT_copy_command,
    INFLUX_MT_presets,
    INFLUX_MT_lenses,
    INFLUX_FH_preset,
)
