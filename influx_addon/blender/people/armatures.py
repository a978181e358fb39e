"""A person as a mesh on an armature with a key at each frame."""

from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...arrays import Floats, dot
from ...motion.people import skeleton as bones
from ...motion.people.crowd import Person
from ...motion.people.meshes import Figure
from ...motion.people.patches import MATERIALS
from ..scene import keys
from ..scene.stand_ins import BONE_ATTRIBUTE, HEAD
from ..scene.timeline import metres_per_unit, time_step, view_layer
from ..worlds.stage import triangle_mesh
from .materials import CHART, COLOUR, HEM

_LIMBS = {"thigh": -0.42, "shin": -0.42, "foot": -0.07, "upper_arm": -0.26, "forearm": -0.3}
# In the skeleton's order: each bone's name, and how far up from its joint it is drawn.
_BONES = {"pelvis": 0.16, "chest": 0.36, HEAD: 0.2} | {
    f"{n}.{s}": up for n, up in _LIMBS.items() for s in "LR"
}
_WEIGHT_STEPS = 64


def add_person(
    scene: Any, collection: Any, name: str, person: Person, materials: Mapping[str, Any]
) -> tuple[Any, Any]:
    """The mesh and its armature, whose origin goes along under the pelvis."""
    unit_m = metres_per_unit(scene)
    armature: Any = bpy.data.objects.new(f"{name} armature", bpy.data.armatures.new(name))
    body: Any = bpy.data.objects.new(name, _mesh(name, person.figure, unit_m, materials))
    for obj in (armature, body):
        collection.objects.link(obj)
    _add_bones(scene, armature, person.figure.scale * person.figure.joints / unit_m, unit_m)
    steps = np.rint(person.figure.weights * _WEIGHT_STEPS)
    for bone, column in zip(_BONES, steps.T, strict=True):
        group = body.vertex_groups.new(name=bone)
        for step in np.unique(column[column > 0]):
            group.add(np.flatnonzero(column == step).tolist(), step / _WEIGHT_STEPS, "REPLACE")
    body.parent, body["influx_class"] = armature, "person"
    body.modifiers.new("Armature", "ARMATURE").object = armature
    _key(scene, armature, person, unit_m)
    return body, armature


def _mesh(name: str, figure: Figure, unit_m: float, materials: Mapping[str, Any]) -> Any:
    mesh = triangle_mesh(name, figure.points / unit_m, figure.triangles)
    for attribute, kind, field, values in (
        (COLOUR, "FLOAT_COLOR", "color", np.pad(figure.colours, ((0, 0), (0, 1)), constant_values=1)),
        (CHART, "FLOAT_VECTOR", "vector", figure.chart),
        (HEM, "FLOAT", "value", figure.hem_m),
    ):
        mesh.attributes.new(attribute, kind, "POINT").data.foreach_set(
            field, values.astype(np.float32).ravel()
        )
    owners = figure.weights.argmax(axis=1).astype(np.int32)
    mesh.attributes.new(BONE_ATTRIBUTE, "INT", "POINT").data.foreach_set("value", owners)
    used, slots = np.unique(figure.materials, return_inverse=True)
    for number in used:
        mesh.materials.append(materials[MATERIALS[number]])
    mesh.polygons.foreach_set("material_index", slots.astype(np.int32))
    mesh.shade_smooth()
    mesh.update(calc_edges=True)
    return mesh


def _add_bones(scene: Any, armature: Any, joints: Floats, unit_m: float) -> None:
    """No bone has a parent, so a planted foot stays where it is between frames too."""
    layer = view_layer(scene)
    active, layer.objects.active = layer.objects.active, armature
    with bpy.context.temp_override(scene=scene, view_layer=layer, active_object=armature, object=armature):
        bpy.ops.object.mode_set(mode="EDIT")
        for (name, up_m), joint in zip(_BONES.items(), joints, strict=True):
            bone = armature.data.edit_bones.new(name)
            bone.head, bone.tail = joint, np.add(joint, (0, 0, up_m / unit_m))
        bpy.ops.object.mode_set(mode="OBJECT")
    armature.select_set(False, view_layer=layer)
    layer.objects.active = active
    armature.data.display_type = "STICK"


def _key(scene: Any, armature: Any, person: Person, unit_m: float) -> None:
    world = np.tile(np.eye(4), (*person.bones.shape[:2], 1, 1))
    world[..., :3, :] = person.bones / (1, 1, 1, unit_m)
    pelvis = person.figure.scale * bones.JOINTS_M[bones.PELVIS] / unit_m
    origin = world[:, bones.PELVIS, :3] @ (*pelvis, 1) - pelvis
    world[..., :3, 3] -= origin[:, None]
    curves = {"location": origin}
    for name, moves in zip(_BONES, world.swapaxes(0, 1), strict=True):
        rest = np.array(armature.data.bones[name].matrix_local)
        basis = np.linalg.inv(rest) @ moves @ rest
        turns = np.array([Matrix(turn).to_quaternion()[:] for turn in basis[:, :3, :3].tolist()])
        turns[1:] *= np.cumprod(np.where(dot(turns[1:], turns[:-1]) < 0, -1, 1))[:, None]
        curves |= {
            f'pose.bones["{name}"].location': basis[:, :3, 3],
            f'pose.bones["{name}"].rotation_quaternion': turns,
        }
    for path, vectors in curves.items():
        keys.write_vectors(armature, path, scene.frame_start, vectors, time_step(scene))
