"""Blender's own Focus on Object, made to drive the rig.

Cycles focuses on that object whatever the rig says, so the focal length has to breathe with its depth too.
"""

from typing import Any

from ..scene import keys
from . import controls

# The object's depth along the camera's axis, which is the third column of the quaternion's rotation.
_DEPTH = "abs((tx-cx)*2*(x*z+w*y) + (ty-cy)*2*(y*z-w*x) + (tz-cz)*(1-2*(x*x+y*y))) * unit_m"
_RANGE = "sqrt((tx-cx)*(tx-cx) + (ty-cy)*(ty-cy) + (tz-cz)*(tz-cz)) * unit_m"
_DEPTH_PATH = controls.path(controls.FOLLOWED["focus_m"])


def follow_focus_object(camera: Any) -> None:
    """Have a rigged camera's drivers read its focus object or, if it has none, the focus controls."""
    data, dof = camera.data, camera.data.dof
    bone = dof.focus_subtarget if dof.focus_object and dof.focus_object.type == "ARMATURE" else ""
    depth = _RANGE if controls.is_fisheye(data) else _DEPTH
    if _followed(data) == ((camera, dof.focus_object, bone, depth) if dof.focus_object else None):
        return
    controls.stop_following(data)
    if dof.focus_object:
        for name in controls.FOLLOWED.values():
            data[name] = 1.0
        curve = controls.drive(data, _DEPTH_PATH, depth)
        curve.data_path = keys.ordered(curve.data_path)
        for axis in "xyz":
            _add_channel(curve.driver, f"c{axis}", camera, f"LOC_{axis.upper()}")
            _add_channel(curve.driver, f"t{axis}", dof.focus_object, f"LOC_{axis.upper()}", bone)
        for axis in "wxyz":
            _add_channel(curve.driver, axis, camera, f"ROT_{axis.upper()}")
        controls.connect_focus(data)


def release_focus_object(camera: Any) -> None:
    if camera.data.dof.focus_object:
        camera.data.dof.focus_object = None
    controls.stop_following(camera.data)


def _followed(data: Any) -> tuple[Any, Any, str, str] | None:
    for curve in keys.drivers(data, [_DEPTH_PATH]):
        own, other = (curve.driver.variables[name].targets[0] for name in ("cx", "tx"))
        return own.id, other.id, other.bone_target, curve.driver.expression
    return None


def _add_channel(driver: Any, name: str, obj: Any, channel: str, bone: str = "") -> None:
    variable = driver.variables.new()
    variable.name, variable.type = name, "TRANSFORMS"
    source = variable.targets[0]
    source.id, source.bone_target, source.transform_type = obj, bone, channel
    source.transform_space, source.rotation_mode = "WORLD_SPACE", "QUATERNION"
