"""What a camera was before the rig, kept in the .blend so that it can always be put back."""

from collections.abc import Collection, Sequence
from typing import Any

import bpy

from ...errors import InfluxError
from ..versions import assign_action

ORIGINAL = "influx_original"
_CUTS = "influx_cuts"
_SHARED = "influx_shared"
REPLACED = "influx_replaced"
"""On a camera that was added for a planned path: the scene's earlier one, which could not take it."""


def remember(block: Any) -> None:
    """Keep a copy of a camera or its object, once, and go on with a copy of its action."""
    if block.get(ORIGINAL):
        return
    if block.animation_data and block.animation_data.use_tweak_mode:
        raise InfluxError(f"An NLA strip of {block.name} is being tweaked. Leave tweak mode first.")
    original = block.copy()
    original.name = f".{block.name} before InFlux Rig"
    if (animation := block.animation_data) and (action := animation.action):
        # The preference to duplicate actions may have given the copy a new one, which is not the artist's.
        assign_action(original, action, animation)
        assign_action(block, action.copy(), original.animation_data)
    block[ORIGINAL] = original


def remember_lens(camera: Any) -> None:
    """Remember a camera's data. If other cameras use it too, go on with a copy, so that they stay as they are."""
    data = camera.data
    if data.get(ORIGINAL) or not any(
        obj.data == data and obj != camera and obj.users_collection for obj in bpy.data.objects
    ):
        remember(data)
        return
    own = data.copy()
    remember(own)
    camera.data, own[_SHARED] = own, data


def share_lens_again(camera: Any) -> None:
    own = camera.data
    if shared := own.pop(_SHARED, None):
        camera.data = shared
        if not own.users:
            bpy.data.cameras.remove(own)


def restore(block: Any, paths: Sequence[str], properties: Collection[str] = ()) -> None:
    """Put back the remembered animation, drivers, values at `paths`, and these ID `properties`."""
    original = block[ORIGINAL]
    for name in properties:
        if name in original:
            block[name] = original[name]
    working = block.animation_data.action if block.animation_data else None
    if before := original.animation_data:
        assign_action(block, before.action, before)
        drivers = block.animation_data.drivers
        for curve in before.drivers:
            if not drivers.find(curve.data_path, index=curve.array_index):
                _retarget(drivers.from_existing(src_driver=curve), original, block)
        block.animation_data.use_nla = before.use_nla
    elif block.animation_data:
        block.animation_data.action = None
        if not block.animation_data.drivers and not block.animation_data.nla_tracks:
            block.animation_data_clear()
    for path in paths:
        parent, _, name = path.rpartition(".")
        setattr(block.path_resolve(parent) if parent else block, name, original.path_resolve(path))
    del block[ORIGINAL]
    # A duplicate of the camera shares the remembered copy.
    bpy.data.batch_remove([spare for spare in (original, working) if spare and not spare.users])
    block.update_tag()


def unbind_markers(scene: Any) -> None:
    """Stop markers from switching cameras, and remember which they switched to."""
    for marker in scene.timeline_markers:
        if marker.camera:
            # On the scene, since Blender 5 lets a marker hold no ID properties.
            cut = {"name": marker.name, "frame": marker.frame, "camera": marker.camera}
            scene[_CUTS] = [*(earlier.to_dict() for earlier in scene.get(_CUTS, ())), cut]
            marker.camera = None


def rebind_markers(scene: Any) -> None:
    """Give markers their cameras back, also those that have since been either moved or renamed."""
    cuts = [cut.to_dict() for cut in scene.get(_CUTS, ())]
    for traits in (("name", "frame"), ("name",), ("frame",)):
        for marker in scene.timeline_markers:
            fitting = [cut for cut in cuts if all(cut[trait] == getattr(marker, trait) for trait in traits)]
            if fitting and not marker.camera:
                marker.camera = fitting[-1].get("camera")
                cuts.remove(fitting[-1])
    scene.pop(_CUTS, None)


def _retarget(curve: Any, original: Any, block: Any) -> None:
    for variable in curve.driver.variables:
        for target in variable.targets:
            if target.id == original:
                target.id = block
