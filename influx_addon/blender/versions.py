"""Everything that differs between Blender 4.3, 4.5 and 5.x."""

from importlib import import_module
from pathlib import Path
from typing import Any

import bpy

from .changes import Changes

HAS_CUSTOM_CAMERAS = bpy.app.version >= (4, 5, 0)
_HAS_SLOTS = bpy.app.version >= (4, 4, 0)
_IS_5 = bpy.app.version >= (5, 0, 0)
EMISSION_PASS, ENVIRONMENT_PASS = ("Emission", "Environment") if _IS_5 else ("Emit", "Env")
OBJECT_INDEX_PASS = "Object Index" if _IS_5 else "IndexOB"
DIFFUSE_COLOUR_PASS = "Diffuse Color" if _IS_5 else "DiffCol"
BAKED_SPAN = 1.0 if bpy.app.version >= (5, 2, 0) else 0.5
"""The width, in its image's pixels, that a bake takes a pixel to have."""
HAS_BUMP_FILTER_WIDTH = bpy.app.version >= (4, 5, 0)
BUMP_REACH = 0.1 if bpy.app.version >= (4, 4, 0) else 1.0
"""How far apart a bump takes its heights by default, as a share of the ray's footprint."""
RELATIVE_PATH_OPTIONS: set[Any] = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5, 0) else set()


def fcurves(block: Any) -> Any:
    """The F-curves that animate a datablock: a collection, or an empty tuple."""
    animation = block.animation_data
    if animation is None or animation.action is None:
        return ()
    if not _HAS_SLOTS:
        return animation.action.fcurves
    anim_utils: Any = import_module("bpy_extras.anim_utils")
    bag = anim_utils.action_get_channelbag_for_slot(animation.action, animation.action_slot)
    return bag.fcurves if bag else ()


def assign_action(block: Any, action: Any, like: Any) -> None:
    """Animate `block` with `action`, through the slot that the animation data `like` uses."""
    slot = like.action_slot.identifier if _HAS_SLOTS and like.action_slot else None
    animation = block.animation_data_create()
    animation.action = action
    if action and slot:
        animation.action_slot = action.slots[slot]


def nodes_enabled(owner: Any) -> bool:
    return _IS_5 or owner.use_nodes


def compositor_tree(scene: Any) -> Any:
    """The compositor's node tree, if a render goes through it."""
    if not scene.render.use_compositing:
        return None
    return scene.compositing_node_group if _IS_5 else scene.node_tree if scene.use_nodes else None


def sequencer_strips(scene: Any) -> list[Any]:
    editor = scene.sequence_editor
    return list(editor.strips_all if _HAS_SLOTS else editor.sequences_all) if editor else []


def new_image_strip(scene: Any, path: Path) -> Any:
    """A strip in the scene's sequencer that starts at frame 1."""
    editor = scene.sequence_editor_create()
    strips = editor.strips if _HAS_SLOTS else editor.sequences
    return strips.new_image(path.stem, str(path), 1, 1)


def choose_movie_format(settings: Any) -> None:
    if _IS_5:
        settings.media_type = "VIDEO"
    settings.file_format = "FFMPEG"


def choose_file_format(changes: Changes, settings: Any, file_format: str) -> None:
    """Set an image format. Blender adjusts depth and mode to each format, so those are put back too."""
    for name in ("color_depth", "color_mode", "file_format"):
        if before := getattr(settings, name):
            changes.callback(setattr, settings, name, before)
    multilayer = file_format == "OPEN_EXR_MULTILAYER"
    if _IS_5:
        changes.set(settings, media_type="MULTI_LAYER_IMAGE" if multilayer else "IMAGE")
    settings.file_format = file_format
    if _IS_5 and multilayer:
        changes.set(settings, use_exr_interleave=True)


def without_pixel_jitter(changes: Changes, scene: Any) -> None:
    if hasattr(scene.cycles, "use_pixel_jitter"):
        changes.set(scene.cycles, use_pixel_jitter=False)
    if hasattr(scene.cycles, "use_sample_subset"):
        changes.set(scene.cycles, use_sample_subset=False)
    changes.set(scene.cycles, sample_offset=0)


def without_first_sample(changes: Changes, scene: Any, left: int) -> None:
    """Trace the `left` samples after the first, which lies at the pixel's centre whatever the seed."""
    if hasattr(scene.cycles, "use_sample_subset"):
        changes.set(scene.cycles, samples=left + 1, use_sample_subset=True, sample_subset_length=left)
    else:
        changes.set(scene.cycles, samples=left)
    changes.set(scene.cycles, sample_offset=1)


def modifier_inputs(modifier: Any) -> list[Any]:
    """The values that a geometry nodes modifier passes to its group. Anything else has none."""
    if not isinstance(modifier, bpy.types.NodesModifier) or modifier.node_group is None:
        return []
    items: Any = modifier.node_group.interface.items_tree
    names = [item.identifier for item in items if getattr(item, "in_out", "") == "INPUT"]
    if hasattr(modifier, "properties"):
        return [getattr(getattr(modifier.properties.inputs, name, None), "value", None) for name in names]
    return [modifier.get(name) for name in names]


def expose_bundled_modules() -> None:
    """Let Cycles import the OSL compiler's module, which the `bpy` wheel hides at first."""
    if not bpy.app.binary_path:
        bpy.utils.expose_bundled_modules()
