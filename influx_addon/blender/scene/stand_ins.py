"""What rays meet of the people that `scene.people` adds: for each bone, a rigid hull around what it carries."""

from typing import Any

import bmesh
import numpy as np

from ...arrays import Floats
from ...motion.geometry.enclosure import ring
from ...motion.geometry.rays import UP, Surfaces
from ...motion.people.peopled import Peopled
from ..changes import Changes
from .ray_casting import ALWAYS, Placements, RayScene, Shape
from .timeline import frame_numbers, metres_per_unit, view_layer

BONE_ATTRIBUTE = "influx_bone"
"""On a person's vertices: the number of the vertex group that has most weight there."""
HEAD = "head"
_DIRECTIONS = np.vstack(
    [UP, -UP, *(np.cos(up) * ring(12) + np.sin(up) * UP for up in np.linspace(-1.3, 1.3, 9))]
)


def added_people(scene: Any) -> list[Any]:
    """Their meshes. One that an artist has given other modifiers is an object like any other."""
    return [
        obj
        for obj in scene.objects
        if obj.type == "MESH"
        and BONE_ATTRIBUTE in obj.data.attributes
        and [modifier.type for modifier in obj.modifiers] == ["ARMATURE"]
        and obj.modifiers[0].object
        and obj.is_editable
    ]


def skip_skinning(changes: Changes, scene: Any) -> None:
    """People's bones still move but their meshes do not, which makes a change of frame many times as quick."""
    for person in added_people(scene):
        changes.set(person.modifiers[0], show_viewport=False, show_render=False)


def with_people(scene: Any, place: Surfaces) -> Surfaces:
    """The surfaces of the `place`, and of the scene's people if it has any."""
    shown = set(view_layer(scene).objects)
    people = [
        obj
        for obj in added_people(scene)
        if obj in shown and not (obj.hide_render or all(c.hide_render for c in obj.users_collection))
    ]
    if not people:
        return place
    hulls = [_hulls(person) for person in people]
    with Changes() as changes:
        changes.keep_frame(scene)
        skip_skinning(changes, scene)
        poses = []
        for frame in frame_numbers(scene):
            scene.frame_set(frame)
            poses.append([_poses(person, view_layer(scene).depsgraph) for person in people])
    moved, faces = [], []
    for person, own, posed in zip(people, hulls, zip(*poses, strict=True), strict=True):
        rest = person.modifiers[0].object.data.bones
        numbers = [rest.find(name) for name in own]
        unposed = np.linalg.inv([np.array(rest[name].matrix_local) for name in own])
        moved.append((np.array(posed)[:, numbers] @ unposed)[..., :3, :] * metres_per_unit(scene))
        if HEAD in own:
            # The eyes lie a little behind the front of the head, about as high as its joint is below its top.
            x, _, z = own[HEAD].vertices.max(axis=0)
            size = z - rest[HEAD].head_local.z
            faces.append(moved[-1][:, list(own).index(HEAD)] @ [x - 0.15 * size, 0, z - 0.6 * size, 1])
    matrices = np.concatenate(moved, axis=1)
    frames, shapes = np.indices(matrices.shape[:2]).reshape(2, -1)
    placed = Placements(
        shapes, matrices.reshape(-1, 3, 4), frames, np.where(frames == frames.max(), ALWAYS, frames)
    )
    return Peopled(
        place,
        RayScene([hull for own in hulls for hull in own.values()], placed),
        np.reshape(faces, (-1, len(matrices), 3)),
    )


def _poses(person: Any, depsgraph: Any) -> Floats:
    """(bones, 4, 4), from each bone's own space to the world."""
    armature = person.modifiers[0].object.evaluated_get(depsgraph)
    columns = np.empty(16 * len(armature.pose.bones), np.float32)
    armature.pose.bones.foreach_get("matrix", columns)
    return np.array(armature.matrix_world) @ columns.reshape(-1, 4, 4).swapaxes(1, 2)


def _hulls(person: Any) -> dict[str, Shape]:
    """By the bone's name, in the armature's space."""
    mesh, armature = person.data, person.modifiers[0].object
    points, owners = np.empty((len(mesh.vertices), 3), np.float32), np.empty(len(mesh.vertices), np.int32)
    mesh.attributes["position"].data.foreach_get("vector", points.ravel())
    mesh.attributes[BONE_ATTRIBUTE].data.foreach_get("value", owners)
    placed = np.array(armature.matrix_world.inverted_safe() @ person.matrix_world)
    points = points @ placed[:3, :3].T + placed[:3, 3]
    return {
        group.name: _hull(own)
        for group in person.vertex_groups
        if len(own := points[owners == group.index]) > 3 and group.name in armature.data.bones
    }


def _hull(points: Floats) -> Shape:
    outermost = points[np.unique(np.einsum("pi,di->dp", points, _DIRECTIONS).argmax(axis=1))]
    mesh: Any = bmesh.new()
    bmesh.ops.convex_hull(mesh, input=[mesh.verts.new(point) for point in outermost.tolist()])
    bmesh.ops.recalc_face_normals(mesh, faces=mesh.faces)
    mesh.verts.index_update()
    triangles = np.array([[loop.vert.index for loop in corners] for corners in mesh.calc_loop_triangles()])
    mesh.free()
    return Shape(outermost, triangles)
