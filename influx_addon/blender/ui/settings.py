"""A scene's settings, `scene.influx`, and their way to and from a preset."""

import json
import re
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any

import bpy
from bpy import props
from bpy.types import PropertyGroup

from ...errors import InfluxError
from ...preset.relations import check
from ...preset.schema import SETTINGS, Preset
from ..render.native_sidecars import ENABLED
from ..rig.controls import has_controls
from ..rig.readback import fitted_sensor
from ..scene import keys
from ..scene.timeline import decimal, metres_per_unit, scene_values, set_scene_values
from ..versions import RELATIVE_PATH_OPTIONS
from .fields import FIELDS

OF_THE_SCENE = ("video.frames", "video.fps", "video.width", "video.height", "video.pixel_aspect")
"""Settings that are the scene's own properties."""

STORED = {key: field for key, field in FIELDS.items() if key not in OF_THE_SCENE}
_STORED_SECTIONS = list(dict.fromkeys(field.section for field in STORED.values()))
SECTIONS = [section for section in _STORED_SECTIONS if section != "multicam"]
"""Those that the panels show. Only the command films walkers, so their settings just pass through."""
_SENSOR = "sensor.width_mm"
_LOOK = ("sensor", "zoom", "focus", "lens", "path")
_PLACES = ("path.waypoints", "path.box", "path.look_at")


def _section_class(section: str) -> Any:
    fields = [field for field in STORED.values() if field.section == section]
    properties = {name: made for field in fields for name, made in field.properties().items()}
    return type(f"InfluxSettings{section.title()}", (PropertyGroup,), {"__annotations__": properties})


_GROUPS = {section: _section_class(section) for section in _STORED_SECTIONS}


def _is_for_compositing(settings: Any) -> bool:
    return settings.render.image_format != "png" and "depth" in settings.render.passes


def _set_for_compositing(settings: Any, wanted: bool) -> None:
    render = settings.render
    if not wanted or render.image_format == "png":
        render.image_format = "exr" if wanted else "png"
    render.passes = render.passes | {"depth"} if wanted else render.passes - {"depth"}


class InfluxSettings(PropertyGroup):
    folder: props.StringProperty(
        name="Folder",
        description="Where the frames and their labels go. Left empty, it is beside the .blend file",
        subtype="DIR_PATH",
        options=RELATIVE_PATH_OPTIONS,
    )
    show_overlay: props.BoolProperty(
        name="Overlay",
        description="Show the path, the views that planning turned down, and near, focus and far. "
        "In camera view, show the lens's readout",
        default=True,
        options=set(),
    )
    show_sharp_range: props.BoolProperty(
        name="Sharp Range",
        description="In camera view, tint what is too near to be sharp blue, and what is too far violet",
        default=True,
        options=set(),
    )
    native_labels: props.BoolProperty(
        name="Write Labels",
        description="Have Blender's own Render Animation write a sidecar beside each frame of a rigged camera",
        options=set(),
        get=lambda settings: bool(settings.id_data.get(ENABLED)),
        set=lambda settings, value: settings.id_data.__setitem__(ENABLED, value),
    )
    for_compositing: props.BoolProperty(
        name="For Compositing",
        description="Also render the scene-linear colour and the depth that exported frames need",
        options=set(),
        get=_is_for_compositing,
        set=_set_for_compositing,
    )
    preset_name: props.StringProperty(options={"HIDDEN"})
    size_warning: props.StringProperty(options={"HIDDEN"})
    # Those of the latest edit, one on each line.
    warnings: props.StringProperty(options={"HIDDEN"})
    adopted_sensor_mm: props.FloatProperty(options={"HIDDEN"})
    # JSON of the values that 32 bits would round: each key's value as Blender holds it, and as it was given.
    unrounded: props.StringProperty(default="{}", options={"HIDDEN"})


InfluxSettings.__annotations__.update(
    {section: props.PointerProperty(type=group) for section, group in _GROUPS.items()}
)
CLASSES = (*_GROUPS.values(), InfluxSettings)


def group_of(scene: Any, key: str) -> Any:
    return getattr(scene.influx, FIELDS[key].section)


def read_value(scene: Any, key: str) -> Any:
    data = scene_values(scene)[key] if key in OF_THE_SCENE else STORED[key].read(group_of(scene, key))
    rounded, given = json.loads(scene.influx.unrounded).get(key, (None, None))
    return parsed(key, given if data == rounded else data)


def parsed(key: str, data: Any) -> Any:
    try:
        return SETTINGS[key].kind.parse(data)
    except ValueError as error:
        raise InfluxError(f"{key} {error}") from error


def read_preset(scene: Any) -> Preset:
    return check(Preset().changed({key: read_value(scene, key) for key in SETTINGS}))


def write_values(scene: Any, values: Mapping[str, Any]) -> None:
    """Store parsed values by their dotted keys."""
    unrounded = json.loads(scene.influx.unrounded)
    for key, value in values.items():
        field, group = STORED[key], group_of(scene, key)
        field.write(group, value)
        unrounded.pop(key, None)
        if field.kind.parse(held := field.read(group)) != value:
            unrounded[key] = held, field.kind.dump(value)
    scene.influx.unrounded = json.dumps(unrounded)
    if _SENSOR in values:
        scene.influx.adopted_sensor_mm = 0


def plain_camera_values(scene: Any) -> dict[str, Any]:
    """The f-number, blades and shutter that the artist gave a camera with no rig, unless the settings have theirs."""
    camera, render = scene.camera, scene.render
    if not camera or camera.type != "CAMERA" or has_controls(camera.data):
        return {}
    dof, values = camera.data.dof, {}
    f_number = decimal(dof.aperture_fstop) / metres_per_unit(scene)
    for key, block, path, value in (
        ("lens.f_number", camera.data, "dof.aperture_fstop", dof.use_dof and f_number),
        ("lens.iris_blades", camera.data, "dof.aperture_blades", dof.aperture_blades),
        (
            "lens.motion_blur",
            scene,
            "render.motion_blur_shutter",
            render.use_motion_blur and decimal(render.motion_blur_shutter),
        ),
    ):
        chosen, kind = group_of(scene, key).is_property_set(key.partition(".")[2]), STORED[key].kind
        if value and not (chosen or keys.curves(block, [path]) or keys.drivers(block, [path])):
            values[key] = kind.parse(min(max(value, kind.low), kind.high))
    return values


def portable(scene: Any) -> Preset:
    """The settings for use in other scenes: at the full resolution, and without places in this one."""
    render = scene.render
    size = {"video.width": render.resolution_x, "video.height": render.resolution_y}
    return read_preset(scene).changed(
        {key: parsed(key, side) for key, side in size.items()}
        | {key: SETTINGS[key].default for key in _PLACES}
        | plain_camera_values(scene)
    )


def write_look(scene: Any, preset: Preset, name: str) -> None:
    """Take how the camera moves and what its lens does. The video, the render and the places stay."""
    taken = [key for key, field in STORED.items() if field.section in _LOOK and key not in _PLACES]
    write_values(scene, {key: SETTINGS[key].of(preset) for key in taken})
    scene.influx.preset_name = name


def write_preset(scene: Any, preset: Preset, name: str) -> None:
    write_values(scene, {key: SETTINGS[key].of(preset) for key in STORED})
    set_scene_values(scene, preset)
    scene.influx.preset_name = name


def adopt_camera(scene: Any) -> None:
    """Take a plain camera's sensor, iris and shutter into the settings, unless a preset or the artist chose them."""
    write_values(scene, plain_camera_values(scene))
    settings, kind = scene.influx, STORED[_SENSOR].kind
    adopted = tuple(settings.sensor.width_mm) == (settings.adopted_sensor_mm,) * 2
    if adopted or not settings.sensor.is_property_set("width_mm"):
        width_mm = min(max(decimal(fitted_sensor(scene.camera.data, scene)[0]), kind.low), kind.high)
        write_values(scene, {_SENSOR: (width_mm, width_mm)})
        settings.adopted_sensor_mm = width_mm


def kept(preset: Preset) -> Preset:
    """The settings under which the command renders a saved file's camera as it stands."""
    return preset.changed({"path.style": "keep", "path.shake": None, "lens.animation": "keep"})


def output_folder(scene: Any, typed: str = "") -> Path:
    """`typed`, or else the panel's folder. In a file that was never saved, `//` is the user's home."""
    blend = Path(bpy.data.filepath or Path.home() / "untitled")
    typed = typed or scene.influx.folder or f"//influx/{blend.stem}"
    return Path(bpy.path.abspath(typed, start=str(blend.parent))).expanduser().resolve()


def unused_folder(folder: Path) -> Path:
    """`folder` if there is none yet, or else the first of `name_002`, `name_003`… that is free."""
    stem = re.sub(r"_\d{3}$", "", folder.name)
    takes = (folder.parent / f"{stem}_{number:03}" for number in count(2))
    return next(take for take in takes if not take.exists()) if folder.exists() else folder


def in_panel_words(message: str) -> str:
    """A message with each setting called by its label in the panels."""

    def label(match: re.Match[str]) -> str:
        field = FIELDS.get(match[0])
        return f"{field.section.title()} › {field.setting.label}" if field else match[0]

    return re.sub(r"\b[a-z]+\.[a-z_]+\b", label, message)
