"""Who made a camera's keys: the product, from which settings, or the artist."""

import hashlib
from typing import Any

from bpy.types import Scene

from ...preset.files import as_yaml
from ...preset.schema import Preset
from ...preset.sections.output import Render
from ..scene import keys
from ..scene.splicing import uses_nla
from ..scene.timeline import shot_cameras
from . import controls
from .camera_rig import MOTION_VALUES, STAMPS, has_planned_path

PARTS = {
    "path": ("location", "rotation_euler"),
    "zoom": (controls.path("lfl"),),
    "focus": tuple(map(controls.path, ("alpha", "focus_m", "manual_focus"))),
    "aperture": (controls.path("f_number"),),
}
_WHOLE_LENS = [*map(controls.path, controls.CONTROLS), "sensor_width", "sensor_height", "dof.aperture_blades"]


def _owner(camera: Any, part: str) -> Any:
    return camera if part == "path" else camera.data


def mark_generated(camera: Any, *parts: str) -> None:
    """Note that the present keys of these parts are generated, and may be replaced without asking."""
    for part in parts:
        _stamp(_owner(camera, part), part, keys.digest(_owner(camera, part), PARTS[part]))


def is_hand_edited(camera: Any, part: str) -> bool:
    """Whether a part of `PARTS` has animation that the artist made or edited."""
    owner = _owner(camera, part)
    paths = MOTION_VALUES if part == "path" else PARTS[part]
    if part == "focus" and owner.dof.focus_object:
        return True
    if keys.drivers(owner, paths) or (part == "path" and uses_nla(camera)):
        return True
    if part == "path" and not has_planned_path(camera):
        return bool(keys.curves(owner, paths) or camera.constraints or camera.parent)
    return bool(keys.curves(owner, paths)) and owner.get(STAMPS, {}).get(part) != keys.digest(
        owner, PARTS[part]
    )


def mark_settings(scene: Scene, camera: Any, preset: Preset, part: str) -> None:
    """Note that the whole `path` or the whole `lens` has just been drawn from these settings."""
    _stamp(_owner(camera, part), f"{part} recipe", _recipe(scene, camera, preset, part))


def is_reproducible_from(scene: Scene, preset: Preset) -> bool:
    """Whether the settings alone give the shot as it stands, so that the command would draw it again."""
    cameras: list[Any] = shot_cameras(scene)
    if len(cameras) > 1 or not controls.is_rigged(camera := cameras[0]):
        return False
    if camera.data.dof.focus_object or (preset.path.style == "keep" and has_planned_path(camera)):
        return False
    # The command's planned path would mute them, and a shake layer with them.
    if preset.path.style != "keep" and any(constraint.enabled for constraint in camera.constraints):
        return False
    return all(
        _owner(camera, part).get(STAMPS, {}).get(f"{part} recipe") == _recipe(scene, camera, preset, part)
        for part in (("lens",) if preset.path.style == "keep" else ("path", "lens"))
    )


def _recipe(scene: Scene, camera: Any, preset: Preset, part: str) -> str:
    shot = Preset(**{**vars(preset), "render": Render()})
    content = [as_yaml(shot), scene.frame_start, keys.digest(camera, PARTS["path"])]
    if part == "lens":
        shifts = [path for path in controls.SHIFTS if not keys.drivers(camera.data, [path])]
        content.append(keys.digest(camera.data, [*_WHOLE_LENS, *shifts]))
    return hashlib.sha1(repr(content).encode()).hexdigest()


def _stamp(block: Any, name: str, value: str) -> None:
    block[STAMPS] = {**block.get(STAMPS, {}), name: value}
