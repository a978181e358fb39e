"""Shake as a layer: an empty that shakes, and a constraint that adds its motion to the camera's own.

Keys and simple drivers do all of it, so it plays in a Blender without the add-on and with scripts off.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...errors import InfluxError
from ...motion.curves import Keys
from ...motion.shake import shake_loop
from ...preset.schema import SETTINGS, Preset
from ..changes import Changes
from ..scene import keys
from ..scene.timeline import frame_rate, metres_per_unit, shot_cameras, time_step, update_depsgraph

NAME = "InFlux Shake"
AMOUNT = "amount"
"""The empty's property that scales the shake, and may be keyed."""
_AMOUNTS, _STYLES = (SETTINGS[key].kind for key in ("path.shake", "path.shake_style"))
MAX_AMOUNT: float = vars(_AMOUNTS)["high"]
_CHANNELS = [(path, axis) for path in ("location", "rotation_euler") for axis in range(3)]


def shake_layer(camera: Any) -> Object | None:
    """The empty that shakes a camera, if it has one."""
    constraint = camera.constraints.get(NAME) if camera else None
    return constraint.target if constraint and constraint.target and AMOUNT in constraint.target else None


def add_shake(scene: Scene, style: str = "handheld", amount: float = 1.0, seed: int = 0) -> None:
    """Shake the scene's cameras, in place of any earlier layer."""
    try:
        style, amount = _STYLES.parse(style) or "handheld", _AMOUNTS.parse(amount)
    except ValueError as error:
        raise InfluxError(f"The shake {error}") from None
    cameras: list[Any] = shot_cameras(scene)
    if linked := [camera.name for camera in cameras if not camera.is_editable]:
        raise InfluxError(f"{linked[0]} is linked from another file. Make it local first.")
    remove_shake(scene)
    layer: Any = bpy.data.objects.new(NAME, None)
    scene.collection.objects.link(layer)
    layer.empty_display_size, layer[AMOUNT] = 0.01, float(amount)
    layer.id_properties_ui(AMOUNT).update(
        description="A multiple of the style's own shake", default=1.0, min=0.0, max=MAX_AMOUNT, soft_max=4.0
    )
    loop = shake_loop(np.random.default_rng([seed, *b"shake"]), style, frame_rate(scene))
    loop[:, :3] /= metres_per_unit(scene)
    for (path, axis), wave in zip(_CHANNELS, loop.T, strict=True):
        _drive(scene, layer, path, axis, wave)
    for camera in cameras:
        constraint = camera.constraints.new("COPY_TRANSFORMS")
        # Split channels: it sways along the world's axes and turns about the camera's, whatever their scale.
        constraint.name, constraint.target, constraint.mix_mode = NAME, layer, "AFTER_SPLIT"
    update_depsgraph(scene)


def remove_shake(scene: Scene) -> bool:
    """Take the layer off the scene's cameras. Returns whether they had one."""
    cameras: list[Any] = [camera for camera in shot_cameras(scene) if NAME in camera.constraints]
    layers: set[Any] = {shake_layer(camera) for camera in cameras} - {None}
    for camera in cameras:
        camera.constraints.remove(camera.constraints[NAME])
    # A duplicate of the camera may still be shaken by it.
    for layer in layers - {shake_layer(obj) for obj in bpy.data.objects if obj.users_collection}:
        action = layer.animation_data and layer.animation_data.action
        bpy.data.objects.remove(layer)
        if action and not action.users:
            bpy.data.actions.remove(action)
    update_depsgraph(scene)
    return bool(cameras)


def shake_kept_path(scene: Scene, preset: Preset) -> bool:
    """Give the scene's own path the shake of `path.shake`, if that is set. Returns whether anything changed."""
    if preset.path.shake:
        add_shake(scene, preset.path.shake_style or "handheld", preset.path.shake, preset.video.seed)
        return True
    return preset.path.shake == 0 and remove_shake(scene)


@contextmanager
def steadied(camera: Any) -> Iterator[None]:
    """Without its layer, so that what is read and keyed again is not shaken twice."""
    with Changes() as changes:
        if constraint := camera.constraints.get(NAME):
            changes.set(constraint, enabled=False)
        yield


def _drive(scene: Scene, layer: Any, path: str, axis: int, wave: np.ndarray) -> None:
    name, closed = f"{path}_{'xyz'[axis]}", np.append(wave, wave[0])
    slopes = (np.roll(wave, -1) - np.roll(wave, 1)) / 2
    loop = Keys(np.arange(len(closed)), closed, np.append(slopes, slopes[0]))
    keys.write_keys(layer, f'["{name}"]', scene.frame_start, loop, time_step(scene))
    curve = keys.curves(layer, [f'["{name}"]'])[0]
    curve.modifiers.new("CYCLES")
    # Out of the way of the artist, who keys the amount.
    curve.hide = curve.lock = True
    driven = layer.driver_add(path, axis)
    driven.keyframe_points.clear()
    for source in (AMOUNT, name):
        variable = driven.driver.variables.new()
        variable.name = source
        variable.targets[0].id, variable.targets[0].data_path = layer, f'["{source}"]'
    driven.driver.expression = f"{AMOUNT} * {name}"
