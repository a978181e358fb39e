"""Focusing by hand: on a distance, on a point, and with Blender's own Focus Distance and its eyedropper."""

import math
from typing import Any

import numpy as np

from ...arrays import Floats
from ...errors import InfluxError
from ..scene import keys
from ..scene.timeline import frame_rate, metres_per_unit, time_step, view_layer
from . import controls
from .camera_rig import key_control
from .focus_object import release_focus_object
from .readback import read_label

_EASE_S = 0.5
_DISTANCE = "dof.focus_distance"
_BY_HAND = [controls.path("focus_m"), controls.path("manual_focus")]


def focus_at(scene: Any, camera: Any, distance_m: float) -> bool:
    """Focus at a distance. Returns whether that took a key, as it does with Auto Keying or a keyed distance."""
    data = camera.data
    release_focus_object(camera)
    keyed = bool(scene.tool_settings.use_keyframe_insert_auto or keys.curves(data, _BY_HAND))
    now = scene.frame_current * time_step(scene)
    for name, value in (("focus_m", distance_m), ("manual_focus", 1.0)):
        data[name], curves = float(value), keys.curves(data, [controls.path(name)])
        for curve in curves:
            _thin_out(curve, now, time_step(scene), _EASE_S * frame_rate(scene))
        if curves or (keyed and name == "focus_m"):
            keys.new_curve(data, controls.path(name), -1, now)
    data.update_tag()
    return keyed


def focus_on_point(scene: Any, camera: Any, point: Floats) -> tuple[float, bool]:
    """Focus on a point given in the scene's units. Returns its depth in metres, and whether that took a key."""
    label = read_label(scene, view_layer(scene).depsgraph, camera)
    depth_m = float(label.camera.depth_of(np.asarray(point) * metres_per_unit(scene)))
    if depth_m < label.LFL / 500:
        raise InfluxError("That point is behind the camera, or too near to focus on. Pick one ahead of it.")
    return depth_m, focus_at(scene, camera, depth_m)


def set_focus_mode(scene: Any, camera: Any, *, by_distance: bool) -> None:
    """Focus by distance or by α throughout. A control with no keys takes over this frame's focus."""
    label = read_label(scene, view_layer(scene).depsgraph, camera)
    name, value = ("focus_m", label.focus_distance) if by_distance else ("alpha", min(max(label.alpha, 0), 1))
    if not keys.curves(camera.data, [controls.path(name)]):
        camera.data[name] = float(value)
    key_control(scene, camera, "manual_focus", float(by_distance))


def watch_focus_distance(data: Any) -> None:
    """Drive a second property as Focus Distance is driven. They differ only once someone has set that one."""
    if controls.DRIVEN_FOCUS not in data:
        data[controls.DRIVEN_FOCUS] = data.dof.focus_distance
        curve = controls.drive(data, controls.path(controls.DRIVEN_FOCUS), controls.DRIVERS[_DISTANCE])
        curve.data_path = keys.ordered(curve.data_path)


def take_focus_distance(scene: Any, camera: Any) -> None:
    """Focus where Blender's Focus Distance has just been set, before its driver overrides that."""
    data, distance = camera.data, camera.data.dof.focus_distance
    if math.isclose(data.get(controls.DRIVEN_FOCUS, distance), distance, rel_tol=1e-5, abs_tol=1e-6):
        return
    curves = keys.drivers(data, [_DISTANCE, controls.path(controls.DRIVEN_FOCUS)])
    if [curve.driver.expression for curve in curves if not curve.mute] == [controls.DRIVERS[_DISTANCE]] * 2:
        data[controls.DRIVEN_FOCUS] = distance
        if not data.dof.focus_object:
            focus_at(scene, camera, max(distance * metres_per_unit(scene), 1e-3))


def _thin_out(curve: Any, now: float, step: float, reach_frames: float) -> None:
    """Beside a key on every frame a new one would be a jump, so such keys make way around it."""
    points = curve.keyframe_points
    if any(0 < abs(point.co.x - now) < 1.5 * step for point in points):
        for index in reversed(range(len(points))):
            if abs(points[index].co.x - now) < reach_frames * step:
                points.remove(points[index])
