"""`scene.people`: adding them to any scene, and taking them away."""

import json
from collections.abc import Callable
from typing import Any

import bpy
import numpy as np

from ...arrays import Floats, unit
from ...dataset.labels import cameras_of, column
from ...errors import InfluxError
from ...motion.geometry.rays import Surfaces, cast_views
from ...motion.people.crowd import KnownShot, plan_crowd
from ...motion.people.ground import Site
from ...motion.people.patches import MATERIALS
from ...motion.people.peopled import Peopled
from ...motion.view_filter import FINE_RAYS
from ...preset.schema import Preset
from ..rig.readback import read_labels
from ..scene.ray_casting import RayScene
from ..scene.shading import is_water
from ..scene.stand_ins import added_people, with_people
from ..scene.surfaces import EmptyScene, read_surfaces
from ..scene.timeline import metres_per_unit, scene_name, update_depsgraph
from ..worlds.street import WALKWAYS
from .armatures import add_person
from .materials import make_material

_ADDED = "influx_people"
_VIEWS = 8
_SEEN_TO_M = 25.0


def add_people(
    scene: Any, preset: Preset, surfaces: Surfaces, note: Callable[[str], None] = lambda _: None
) -> Surfaces:
    """Give the scene the preset's people in place of any added before. Returns the surfaces with theirs.

    Those added before stay if the preset asks for none, or keeps the camera that was made to film them.
    """
    fewest, most = map(int, preset.scene.people)
    if not most or (preset.path.style == "keep" and added_people(scene)):
        return surfaces
    surfaces = remove_people(scene, surfaces)
    if not (count := int(preset.rng("people").integers(fewest, most + 1))):
        return surfaces
    place = _place(surfaces)
    assert isinstance(place, RayScene)
    solid = place.without_low_foliage()
    kept = [surfaces.people] if isinstance(surfaces, Peopled) else []
    site = Site(solid, [*filter(None, [solid.movers()]), *kept], _water(scene), _walkways(scene))
    people = plan_crowd(site, preset, count, _known_shot(scene, preset, solid))
    if fewest and not people:
        where = "in the camera's view" if preset.path.style == "keep" else "for people to stand on"
        raise InfluxError(
            f"{scene_name(scene)} has no free ground {where}. Set scene.people to 0, or correct scene.metres_per_unit."
        )
    if len(people) < count:
        note(f"{scene_name(scene)} has room for {len(people)} of {count} people")
    if people:
        collection = bpy.data.collections.new("People")
        scene.collection.children.link(collection)
        used = {MATERIALS[number] for person in people for number in np.unique(person.figure.materials)}
        materials = {name: make_material(name, metres_per_unit(scene)) for name in sorted(used)}
        collection[_ADDED] = True
        for number, person in enumerate(people, 1):
            for obj in add_person(scene, collection, f"Person {number}", person, materials):
                obj[_ADDED] = True
        update_depsgraph(scene)
    return with_people(scene, place)


def remove_people(scene: Any, surfaces: Surfaces) -> Surfaces:
    """Those that are still in the collection that they were added in. An artist keeps one by moving it out.

    Returns the surfaces without theirs.
    """
    for collection in [
        child for child in scene.collection.children_recursive if _ADDED in child and child.is_editable
    ]:
        objects = [obj for obj in collection.objects if _ADDED in obj and len(obj.users_collection) == 1]
        kept = {obj.parent for obj in scene.objects if _ADDED in obj and obj not in objects}
        objects = [obj for obj in objects if obj not in kept]
        data = {obj.data for obj in objects}
        actions = {obj.animation_data.action for obj in objects if obj.animation_data}
        materials = {slot.material for obj in objects for slot in obj.material_slots}
        bpy.data.batch_remove(objects)
        for blocks in (data | actions, materials):
            bpy.data.batch_remove([block for block in blocks if block and not block.users])
        if not (collection.objects or collection.children):
            bpy.data.collections.remove(collection)
        update_depsgraph(scene)
    return with_people(scene, _place(surfaces))


def _place(surfaces: Surfaces) -> Surfaces:
    return surfaces.place if isinstance(surfaces, Peopled) else surfaces


def _water(scene: Any) -> Surfaces | None:
    dry = [obj for obj in scene.objects if not is_water(obj)]
    try:
        return read_surfaces(scene, dry) if len(dry) < len(scene.objects) else None
    except EmptyScene:
        return None


def _walkways(scene: Any) -> list[Floats]:
    try:
        listed = json.loads(scene.get(WALKWAYS, "[]"))
        polygons = [np.array([(x, y, way["height"]) for x, y in way["polygon"]], float) for way in listed]
        if any(len(polygon) < 3 or not np.isfinite(polygon).all() for polygon in polygons):
            raise ValueError
    except (ValueError, TypeError, KeyError, RecursionError):
        raise InfluxError(
            f'{WALKWAYS} of {scene_name(scene)} is not JSON like [{{"polygon": [[0, 0], [4, 0], [4, 2]], '
            '"height": 0}]. Correct that custom property of the scene, or delete it.'
        ) from None
    return [polygon * metres_per_unit(scene) for polygon in polygons]


def _known_shot(scene: Any, preset: Preset, surfaces: Surfaces) -> KnownShot:
    if preset.path.style != "keep":
        waypoints = np.reshape(preset.path.waypoints, (-1, 3))
        spread = preset.rng("people.waypoints").normal(0, (2, 2, 0), (30, len(waypoints), 3))
        reach = np.minimum(
            0.8 * surfaces.cast(waypoints, unit(spread), 0).distance, np.linalg.norm(spread, axis=-1)
        )
        return KnownShot(waypoints, (waypoints + unit(spread) * reach[..., None]).reshape(-1, 3))
    labels = read_labels(scene)
    passes, labels = column(labels, "T")[:, :3, 3], labels[:: 1 + len(labels) // _VIEWS]
    T, rays = column(labels, "T"), cameras_of(labels).ray_grid(FINE_RAYS)
    seen = cast_views(surfaces, T[:, :3, 3], T[:, :3, :3], rays, np.zeros(len(T), int))
    reach = np.minimum(seen.hits.distance, _SEEN_TO_M)[..., None, None] * np.array(
        [[0.3], [0.5], [0.7], [0.97]]
    )
    return KnownShot(passes, (T[:, None, None, :3, 3] + seen.directions[:, :, None] * reach).reshape(-1, 3))
