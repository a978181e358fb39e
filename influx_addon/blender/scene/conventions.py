"""Giving a scene from a file its unit and its up axis, and saying so."""

from collections.abc import Callable
from typing import Any

import bpy
from mathutils import Matrix

from ...conventions.probe import Probe, probe_of
from ...conventions.unit import find_scale_mismatch
from ...conventions.up_axis import guess_up, turn_between
from ...motion.geometry.rays import Surfaces
from ...preset.schema import Preset
from ...progress import Progress
from ..world_names import WORLDS
from .importing.formats import imported_format
from .timeline import SOURCE_NAME, metres_per_unit, scene_name, set_unit, update_depsgraph, view_layer

_UP = "influx_up"
_UNIT_NAMES = {1: "metres", 0.1: "decimetres", 0.01: "centimetres", 0.001: "millimetres", 0.0254: "inches"}


def settle_conventions(
    scene: Any, preset: Preset, progress: Progress, read: Callable[[], Surfaces], *, planned: bool
) -> Surfaces:
    """Turn the scene upright and give it a believable unit. Returns its surfaces, which `read` gives.

    Only a file that `open_scene` opened is judged, and only for `planned` cameras. Any other gets a warning.
    """
    settings, surfaces, source = preset.scene, read(), scene.get(SOURCE_NAME)
    if source in WORLDS:
        return surfaces
    if not (planned and source):
        if warning := size_warning(scene, preset, surfaces):
            progress.note(warning)
        return surfaces
    probe, unit_m, axis = probe_of(surfaces), metres_per_unit(scene), up_axis(scene)
    scene[_UP] = _choose_up(scene, probe, progress) if settings.up == "auto" else settings.up
    if turned := scene[_UP] != axis:
        rotation = turn_between(axis, scene[_UP])
        _turn(scene, Matrix(rotation.tolist()).to_4x4())
        probe = probe.turned(rotation)
    # The camera cannot come near enough to a model that is smaller than its clearance.
    if settings.metres_per_unit is None and (misfit := find_scale_mismatch(probe, preset.path.clearance_m)):
        set_unit(scene, taken := misfit.likeliest_unit_m(unit_m))
        progress.note(
            f"{source} reads as {misfit.describe()}, so it is taken to be in {_unit_name(taken)}: "
            f"{misfit.describe(taken / unit_m)}. To choose another unit than {taken:g} m, set scene.metres_per_unit."
        )
    return read() if turned or metres_per_unit(scene) != unit_m else surfaces


def size_warning(scene: Any, preset: Preset, surfaces: Surfaces) -> str:
    """For a scene that must stay as it is: why its size is not believable, or nothing."""
    if preset.scene.metres_per_unit is not None or not (misfit := find_scale_mismatch(probe_of(surfaces))):
        return ""
    return (
        f"Warning: {scene_name(scene)} reads as {misfit.describe()}, so distances and blur may be wrong. "
        f"If one unit is {misfit.likeliest_unit_m(metres_per_unit(scene)):g} m, set scene.metres_per_unit to that."
    )


def up_axis(scene: Any) -> str:
    """The axis of the scene's file that points up now."""
    source = imported_format(scene)
    return scene.get(_UP) or (source and source.up) or "z"


def taken_conventions(scene: Any) -> dict[str, Any]:
    """What a record says of them."""
    return {"metres_per_unit": metres_per_unit(scene), "up": up_axis(scene)}


def _choose_up(scene: Any, probe: Probe, progress: Progress) -> str:
    source, axis = imported_format(scene), up_axis(scene)
    if source is None or _UP in scene:
        return axis
    name, other = scene_name(scene), guess_up(probe, axis, source.states_up)
    if other != axis:
        progress.note(
            f"{name} lies on its side with {axis} up, so {other} is taken as up. To undo that, set scene.up to {axis}."
        )
        return other
    if not source.states_up:
        progress.note(f"{name} names no up axis, so {axis} is taken. If it is not upright, set scene.up.")
    return axis


def _unit_name(unit_m: float) -> str:
    return _UNIT_NAMES.get(unit_m, f"units of {unit_m:g} m")


def _turn(scene: Any, rotation: Matrix) -> None:
    """Hang everything from one turned parent, which leaves all keys as they are."""
    # Importers keep the prototypes of instances in hidden collections, and each instance is turned already.
    shown = (
        _rendered_objects(view_layer(scene).layer_collection)
        if imported_format(scene)
        else set(scene.objects)
    )
    roots = [obj for obj in scene.objects if obj in shown and obj.parent is None and obj.is_editable]
    moved = {obj for root in roots for obj in (root, *root.children_recursive)}
    instancers = [obj for obj in bpy.data.objects if obj.instance_collection and obj.is_editable]
    for obj in instancers:
        if not moved.isdisjoint(obj.instance_collection.all_objects):
            obj.instance_collection = _turned_back(obj.instance_collection, rotation)
    parent = bpy.data.objects.new("Up axis", None)
    parent.matrix_basis = rotation
    scene.collection.objects.link(parent)
    for obj in roots:
        obj.parent = parent
    update_depsgraph(scene)


def _rendered_objects(layer: Any) -> set[Any]:
    if layer.exclude or layer.collection.hide_render:
        return set()
    return set(layer.collection.objects).union(*map(_rendered_objects, layer.children))


def _turned_back(collection: Any, rotation: Matrix) -> Any:
    """A collection that shows `collection` as it was before its own objects were turned."""
    offset = Matrix.Translation(collection.instance_offset)
    holder: Any = bpy.data.objects.new(collection.name, None)
    holder.instance_type, holder.instance_collection = "COLLECTION", collection
    holder.matrix_basis = offset.inverted() @ rotation.inverted() @ offset
    wrapper = bpy.data.collections.new(collection.name)
    wrapper.objects.link(holder)
    return wrapper
