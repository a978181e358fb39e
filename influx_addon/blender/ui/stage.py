"""Adding a built-in world to the artist's scene. Nothing of theirs is deleted."""

from typing import Any

import bpy
import numpy as np

from ..scene.timeline import metres_per_unit, set_unit, view_layer
from ..shot.life import remove_traffic
from ..worlds import build_world
from ..worlds.conditions import Conditions

_BUILT = "influx_world"
"""On all that a world brought: its name then. A duplicate has another name, and so is the artist's."""
_KINDS = (
    "objects",
    "meshes",
    "curves",
    "lights",
    "materials",
    "node_groups",
    "worlds",
    "actions",
    "collections",
)
_UNSEEN = ("CAMERA", "LIGHT", "LIGHT_PROBE", "SPEAKER", "ARMATURE", "LATTICE", "EMPTY")
_FACTORY_PLACES = {"Cube": (0, 0, 0), "Light": (4.0762, 1.0055, 5.9039), "Camera": (7.3589, -6.9258, 4.9583)}


def is_factory_object(obj: Any) -> bool:
    """Whether it is the cube, the light or the camera of Blender's default file, as it came."""
    if (
        obj.name not in _FACTORY_PLACES
        or obj.animation_data
        or obj.parent
        or obj.modifiers
        or obj.constraints
    ):
        return False
    if obj.type == "MESH":
        vertices = obj.data.vertices
        if len(vertices) != 8 or any(abs(side) != 1 for vertex in vertices for side in vertex.co):
            return False
    return np.allclose([obj.location, obj.scale], [_FACTORY_PLACES[obj.name], (1, 1, 1)], atol=1e-3)


def has_nothing_to_film(scene: Any) -> bool:
    return not any(
        (obj.type not in _UNSEEN or obj.instance_collection)
        and not (obj.hide_render or is_factory_object(obj))
        for obj in scene.objects
    )


def has_world(scene: Any) -> bool:
    return any(_BUILT in collection for collection in scene.collection.children)


def add_world(scene: Any, name: str, seed: int, conditions: Conditions | None = None) -> list[str]:
    """Build a world in a collection of its own, in place of one that was added before. Returns notes."""
    notes = []
    if has_nothing_to_film(scene):
        set_unit(scene, 1)
    elif metres_per_unit(scene) != 1:
        notes.append(f"The world is built in metres, but this scene's unit is {metres_per_unit(scene):g} m")
    earlier = [collection for collection in scene.collection.children if _BUILT in collection]
    if scene.world and not _is_built(scene.world):
        scene.world.use_fake_user = True
    for obj in scene.objects:
        if obj.type != "CAMERA" and is_factory_object(obj):
            obj.hide_render = True
            if obj.name in view_layer(scene).objects:
                obj.hide_set(True, view_layer=view_layer(scene))
    remove_traffic(scene)
    _remove(scene, earlier)
    before = _blocks()
    build_world(name, seed, conditions)
    collection = bpy.data.collections.new(f"{name.title()} {seed}")
    scene.collection.children.link(collection)
    for obj in set(scene.collection.objects) - before:
        collection.objects.link(obj)
        scene.collection.objects.unlink(obj)
    for block in _blocks() - before:
        block[_BUILT] = block.name
    return notes


def _blocks() -> set[Any]:
    return {block for kind in _KINDS for block in getattr(bpy.data, kind)}


def _is_built(block: Any) -> bool:
    return block.get(_BUILT) == block.name


def _remove(scene: Any, collections: list[Any]) -> None:
    """Remove what a world brought, but for what the artist has renamed, linked elsewhere or parented to."""
    for collection in collections:
        for obj in list(collection.objects):
            if _is_built(obj) and all(map(_is_built, obj.children_recursive)):
                collection.objects.unlink(obj)
        if collection.objects or collection.children:
            del collection[_BUILT]
        else:
            scene.collection.children.unlink(collection)
    scene.world = None
    while unused := [block for block in _blocks() if _is_built(block) and not block.users]:
        bpy.data.batch_remove(unused)
