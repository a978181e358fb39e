"""What a preset adds to an open scene before a shot is planned in it: vehicles, and then people."""

from collections.abc import Callable
from typing import Any

import bpy

from ...motion.geometry.rays import Surfaces
from ...preset.schema import SETTINGS, Preset
from ..people.adding import add_people
from ..scene.timeline import scene_name, update_depsgraph
from ..scene.traffic import add_traffic
from ..worlds.conditions import Conditions
from ..worlds.lamps import switch_on
from ..worlds.street import LANES

_TRAFFIC = "influx_traffic"
_NEEDS = {
    "wind": "a built-in world with plants, as it is built",
    "rooms": "the indoors world, as it is built",
    "vehicles": "a scene with lanes, such as the street world",
}


def bring_to_life(
    scene: Any, preset: Preset, read_surfaces: Callable[[], Surfaces], note: Callable[[str], None]
) -> Surfaces:
    """Returns the surfaces, with those of what was added. `note` is told what the preset asks for in vain.

    Vehicles that were added before stay if the preset asks for none, or keeps the camera that films them.
    """
    drawn = Conditions.draw(preset)
    kept = preset.path.style == "keep" and Conditions.of(scene).vehicles
    if LANES in scene and preset.scene.vehicles[1] and not kept:
        remove_traffic(scene)
        _drive(scene, preset, drawn.vehicles)
    for name, needs in _NEEDS.items():
        low, high = SETTINGS[f"scene.{name}"].of(preset)
        has = getattr(Conditions.of(scene), name)
        if name in drawn.unusual() and not (low <= has <= high or (name == "vehicles" and kept)):
            note(f"scene.{name} is ignored in {scene_name(scene)}: it is for {needs}")
    return add_people(scene, preset, read_surfaces(), note)


def remove_traffic(scene: Any) -> None:
    """The vehicles that are still in the collection that they were added in. An artist keeps one by moving it out."""
    for collection in [each for each in scene.collection.children if _TRAFFIC in each and each.is_editable]:
        objects = {obj for obj in collection.objects if _TRAFFIC in obj and len(obj.users_collection) == 1}
        objects = {obj for obj in objects if obj.parent is None or obj.parent in objects}
        data = {obj.data for obj in objects} | {o.animation_data.action for o in objects if o.animation_data}
        materials = {slot.material for obj in objects for slot in obj.material_slots}
        bpy.data.batch_remove(objects)
        for blocks in (data, materials):
            bpy.data.batch_remove([block for block in blocks if block and not block.users])
        if not (collection.objects or collection.children):
            bpy.data.collections.remove(collection)
    Conditions.of(scene).store(scene, vehicles=0)


def _drive(scene: Any, preset: Preset, count: int) -> None:
    if bodies := add_traffic(scene, count, preset.rng("traffic"), preset.video.frames, preset.video.fps):
        collection = bpy.data.collections.new("Traffic")
        scene.collection.children.link(collection)
        collection[_TRAFFIC] = True
        for obj in [part for body in bodies for part in (body, *body.children_recursive)]:
            obj[_TRAFFIC] = True
            collection.objects.link(obj)
            scene.collection.objects.unlink(obj)
        Conditions.of(scene).store(scene, vehicles=count)
        switch_on(scene)
    update_depsgraph(scene)
