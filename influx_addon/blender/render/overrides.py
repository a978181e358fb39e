"""Turns off all that would put something in a frame which its labels do not describe."""

from collections.abc import Iterator
from typing import Any

from ..changes import Changes
from ..scene import keys
from ..scene.timeline import view_layer


def disable_unlabelled_effects(changes: Changes, scene: Any, *, with_drawings: bool) -> list[str]:
    """Returns a note for each thing that will look otherwise than in Blender's own render."""
    render, layer, notes = scene.render, view_layer(scene), []
    changes.set(render, film_transparent=False, use_border=False, use_multiview=False, use_freestyle=False)
    changes.set(render, use_compositing=False, use_sequencer=False)
    # Stamps would burn text into the frames, and put the scene's path and the host's name in their files.
    stamps = [prop.identifier for prop in render.bl_rna.properties if prop.identifier.startswith("use_stamp")]
    changes.set(render, **dict.fromkeys(stamps, False))
    # Asking a render for one layer of several would merge it into the last result, passes and all.
    changes.set(render, use_single_layer=False)
    changes.set(layer, use=True)
    if others := [other for other in scene.view_layers if other != layer and other.use]:
        notes.append(f"Only the first view layer, {layer.name}, is rendered")
    for other in others:
        changes.set(other, use=False)
    # Frames are opaque, so these would be holes in the picture or in the depth, but not in both.
    mattes = [
        obj for obj in scene.objects if obj.type != "LIGHT" and (obj.is_holdout or obj.is_shadow_catcher)
    ]
    masks = [collection for collection in _collections(layer.layer_collection) if collection.holdout]
    for obj in mattes:
        changes.set(obj, is_holdout=False, is_shadow_catcher=False)
    for collection in masks:
        changes.set(collection, holdout=False)
    if mattes or masks:
        notes.append("Holdouts and shadow catchers are rendered as ordinary surfaces")
    drawings = [obj for obj in scene.objects if obj.type == "GREASEPENCIL" and not obj.hide_render]
    if drawings and not with_drawings:
        notes.append("Grease Pencil is left out, since it has no distortion, depth or normals in Cycles")
        for obj in drawings:
            keys.mute(changes, obj, "hide_render")
            changes.set(obj, hide_render=True)
    return notes


def _collections(root: Any) -> Iterator[Any]:
    for child in root.children:
        yield child
        yield from _collections(child)
