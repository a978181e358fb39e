"""Turns off all that would put something in a frame which its labels do not describe."""

import hashlib
import json
from collections.abc import Iterator
from typing import Any

from ..changes import Changes
from ..scene import keys
from ..scene.timeline import view_layer


def mattes(scene: Any) -> list[tuple[Any, str]]:
    """Each switch that is on and gives the frames an alpha, as its owner and its name."""
    surfaces = [obj for obj in scene.objects if obj.type != "LIGHT"]
    switches = [(scene.render, "film_transparent")]
    switches += [(obj, name) for obj in surfaces for name in ("is_holdout", "is_shadow_catcher")]
    switches += [(each, "holdout") for each in _collections(view_layer(scene).layer_collection)]
    return [(owner, name) for owner, name in switches if getattr(owner, name)]


def mattes_hash(scene: Any) -> str:
    names = sorted(f"{getattr(owner, 'name', '')}.{name}" for owner, name in mattes(scene))
    return hashlib.sha256(json.dumps(names).encode()).hexdigest()[:16]


def drawings(scene: Any) -> list[Any]:
    return [obj for obj in scene.objects if obj.type == "GREASEPENCIL" and not obj.hide_render]


def disable_unlabelled_effects(
    changes: Changes, scene: Any, *, with_drawings: bool, with_alpha: bool
) -> list[str]:
    """Returns a note for each thing that will look otherwise than in Blender's own render."""
    render, layer, notes = scene.render, view_layer(scene), []
    changes.set(render, use_border=False, use_multiview=False, use_freestyle=False)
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
    if with_alpha:
        # As a pass of their own, the shadows would be missing from the alpha.
        changes.set(layer.cycles, use_pass_shadow_catcher=False)
    else:
        # In an opaque frame these would be holes in the picture or in the depth, but not in both.
        found = mattes(scene)
        for owner, name in found:
            changes.set(owner, **{name: False})
        if any(owner != render for owner, _ in found):
            notes.append("Holdouts and shadow catchers are rendered as ordinary surfaces")
    if drawings(scene) and not with_drawings:
        notes.append("Grease Pencil is left out, since it has no distortion, depth or normals in Cycles")
        for obj in drawings(scene):
            keys.mute(changes, obj, "hide_render")
            changes.set(obj, hide_render=True)
    return notes


def _collections(root: Any) -> Iterator[Any]:
    for child in root.children:
        yield child
        yield from _collections(child)
