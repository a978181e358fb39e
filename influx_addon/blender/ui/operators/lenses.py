"""The lens menu: Lensfun's zooms and primes, measured LUTs, and the ideal thin lens."""

from functools import cache
from pathlib import Path
from typing import Any

from bpy import props
from bpy.types import Menu

from ....calibration.lut_file import read_lut
from ....formats.lensfun import lensfun_profile, lensfun_profiles
from ....optics.lens_profile import LensProfile
from ....preset.bundled import bundled_presets, menu_entry
from ....preset.files import load_preset
from ..lens_mount import mount_lens, remove_distortion
from .base import EditOperator, FileOperator


@cache
def bundled_lenses() -> dict[str, LensProfile]:
    """The profiles of the lens presets, by their titles in the menus."""
    entries = {path: menu_entry(path) for path in bundled_presets().values()}
    profiles: Any = {
        title: load_preset(path).lens.profile for path, (group, title) in entries.items() if group == "Lenses"
    }
    return profiles


@cache
def _search_items() -> list[tuple[str, str, str]]:
    # Blender needs the texts of such a list kept alive, which the cache sees to.
    return [(profile.name, f"{profile.name}  ({_kind(profile)})", "") for profile in lensfun_profiles()]


def _kind(profile: LensProfile) -> str:
    kind = "prime" if profile.min_mm == profile.max_mm else "zoom"
    return kind if profile.model.perspective else f"{profile.projection} fisheye {kind}"


def _describe(profile: LensProfile) -> str:
    lengths = " to ".join(f"{mm:g}" for mm in sorted({profile.min_mm, profile.max_mm}))
    return f"{profile.name}: {lengths} mm, on a sensor {profile.sensor_width_mm:g} mm wide"


class _MountsLens(EditOperator):
    bl_options = {"UNDO"}

    def replaces(self, scene: Any) -> tuple[str, ...]:
        return ("lens",)

    def choose(self, scene: Any, name: str) -> str:
        if name == "thin":
            self.say("WARNING", *mount_lens(scene, None))
            return "The lens is an ideal thin lens"
        if name == "fisheye":
            self.say("WARNING", *mount_lens(scene, None, name))
            return "The lens is an ideal fisheye, which shows in Render Clip"
        profile = {each.name: each for each in bundled_lenses().values()}.get(name) or lensfun_profile(name)
        self.say("WARNING", *mount_lens(scene, profile))
        return _describe(profile)


class INFLUX_OT_choose_lens(_MountsLens):
    """Put this lens on the camera, with its zoom range, sensor and distortion"""

    bl_idname = "influx.choose_lens"
    bl_label = "Choose Lens"

    name: props.StringProperty(
        name="Lens", description="A lens of Lensfun's, thin or fisheye", default="thin"
    )

    def act(self, context: Any) -> str:
        return self.choose(context.scene, self.name)


class INFLUX_OT_search_lens(_MountsLens):
    """Search the zooms and primes of the Lensfun database (by its contributors, CC BY-SA 3.0)"""

    bl_idname = "influx.search_lens"
    bl_label = "Search Lenses"
    bl_property = "lens"

    lens: props.EnumProperty(name="Lens", items=lambda self, context: _search_items())

    def invoke(self, context: Any, event: Any) -> set[Any]:
        context.window_manager.invoke_search_popup(self)
        return {"INTERFACE"}

    def act(self, context: Any) -> str:
        # The search leaves no moment for the question.
        replaced = self.warning(context.scene)
        done = self.choose(context.scene, self.lens)
        self.say("WARNING", replaced and f"{replaced} Undo brings it back.")
        return done


class INFLUX_OT_load_lut(FileOperator, _MountsLens):
    """Follow a measured lens's breathing, principal point and distortion. Its table is kept in the .blend"""

    bl_idname = "influx.load_lut"
    bl_label = "Open LUT"

    filter_glob: props.StringProperty(default="*.json", options={"HIDDEN"})

    def act(self, context: Any) -> str:
        lut = read_lut(Path(self.path()))
        self.say("WARNING", *mount_lens(context.scene, lut))
        return f"Loaded {lut.name}"


class INFLUX_OT_remove_distortion(EditOperator):
    """Make the lens an ideal one with the same sensor, zoom and focus, which every Blender renders"""

    bl_idname = "influx.remove_distortion"
    bl_label = "Remove Distortion"

    def replaces(self, scene: Any) -> tuple[str, ...]:
        return ("distortion",)

    def act(self, context: Any) -> str:
        remove_distortion(context.scene)
        return "The lens no longer distorts"


def draw_bundled_lenses(layout: Any) -> None:
    for title, profile in bundled_lenses().items():
        layout.operator("influx.choose_lens", text=title, translate=False).name = profile.name


class INFLUX_MT_lenses(Menu):
    bl_label = "Lenses"
    bl_description = "A real lens, which sets the zoom range, the sensor and the distortion"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.operator_context = "INVOKE_DEFAULT"
        if count := len(_search_items()):
            layout.operator("influx.search_lens", text=f"Search {count:,} Lenses...", icon="VIEWZOOM")
            layout.separator()
        layout.operator("influx.choose_lens", text="Ideal Lens").name = "thin"
        layout.operator("influx.choose_lens", text="Ideal Fisheye").name = "fisheye"
        draw_bundled_lenses(layout)
        layout.separator()
        layout.operator("influx.load_lut", text="Measured LUT...", icon="FILEBROWSER")
        if count:
            layout.label(text="Lens data: Lensfun, CC BY-SA 3.0")


CLASSES = (
    INFLUX_OT_choose_lens,
    INFLUX_OT_search_lens,
    INFLUX_OT_load_lut,
    INFLUX_OT_remove_distortion,
    INFLUX_MT_lenses,
)
