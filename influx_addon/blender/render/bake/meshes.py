"""The objects that stand still, as triangles with a UV map that has no overlaps."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, cast

import bpy
import numpy as np

from ....arrays import Floats, Ints
from ...changes import Changes
from ...scene.surfaces import read_values
from ...scene.timeline import view_layer
from .material_nodes import UV_NAME
from .shader_graph import ACTIVE_UV

_KEEP_UVS = {"SUBSURF", "TRIANGULATE", "EDGE_SPLIT", "WEIGHTED_NORMAL"}
_MAX_FACES = 100_000
_MAX_UV_MAPS = 8
ATTRIBUTE_FIELDS = {
    "FLOAT": ("value", 1),
    "INT": ("value", 1),
    "BOOLEAN": ("value", 1),
    "FLOAT2": ("vector", 2),
    "FLOAT_VECTOR": ("vector", 3),
    "FLOAT_COLOR": ("color", 4),
    "BYTE_COLOR": ("color", 4),
}


@dataclass(frozen=True)
class TriangleSurface:
    """An object's surface. Arrays are (triangles, 3, n), at the corners, unless they say otherwise."""

    obj: Any
    matrix: Floats
    vertices: Floats
    """(vertices, 3), in the object's own space."""
    triangles: Ints
    slot: Ints
    attributes: dict[str, Floats]
    base_uv: Floats | None
    """The new UV map at the corners of the object's own mesh, before its modifiers."""

    @property
    def world(self) -> Floats:
        return self.vertices @ self.matrix[:3, :3].T + self.matrix[:3, 3]


def static_objects(scene: Any) -> list[Any]:
    """Meshes that render once, in one place and one shape throughout, by name."""
    shown, waiting = set(), [view_layer(scene).layer_collection]
    while waiting:
        layer = waiting.pop()
        if not (layer.exclude or layer.collection.hide_render or layer.holdout):
            shown |= set(layer.collection.objects)
            waiting += layer.children
    plain = [obj for obj in shown if obj.type == "MESH" and _is_plain(obj) and _is_static(obj)]
    users = bpy.data.user_map()

    def is_used(block: Any) -> bool:
        """Files often keep node groups that nothing in the scene refers to."""
        seen, fresh = set(), {block}
        while fresh and scene not in fresh:
            seen |= fresh
            fresh = {user for each in fresh for user in users.get(each, ())} - seen
        return bool(fresh)

    def is_copied(block: Any) -> bool:
        harmless = (bpy.types.Scene, bpy.types.Camera)
        return any(
            is_copied(user)
            if isinstance(user, bpy.types.Collection)
            else not isinstance(user, harmless) and not _is_child(user, block) and is_used(user)
            for user in users[block]
        )

    return sorted((obj for obj in plain if not is_copied(obj)), key=lambda obj: obj.name_full)


def _is_child(user: Any, block: Any) -> bool:
    return getattr(user, "parent", None) == block and all(m.type in _KEEP_UVS for m in user.modifiers)


def _is_plain(obj: Any) -> bool:
    mesh = obj.data
    return (
        obj.is_editable
        and obj.mode == "OBJECT"
        and not obj.hide_render
        and 0 < len(mesh.polygons) <= 10 * _MAX_FACES
        and len(mesh.uv_layers) < _MAX_UV_MAPS
        and not (mesh.shape_keys or mesh.animation_data or mesh.texture_mesh)
        and all(modifier.type in _KEEP_UVS for modifier in obj.modifiers if modifier.show_render)
        and obj.matrix_world.to_3x3().normalized().is_orthogonal_axis_vectors
    )


def _is_static(obj: Any) -> bool:
    if obj.animation_data or obj.constraints or obj.rigid_body or obj.is_instancer:
        return False
    parent = obj.parent
    return parent is None or (
        obj.parent_type == "OBJECT" and parent.type in ("EMPTY", "MESH") and _is_static(parent)
    )


def has_attributes(obj: Any, names: Collection[str]) -> bool:
    """Cycles has attributes of its own, which only the real mesh would give."""
    held = obj.data.attributes
    return all(
        name == ACTIVE_UV
        or (name in held and held[name].data_type in ATTRIBUTE_FIELDS and held[name].domain != "EDGE")
        for name in names
    )


class ScratchScene:
    """A scene of its own, so that work on one object never evaluates the user's."""

    def __init__(self, changes: Changes) -> None:
        self.scene: Any = changes.own(bpy.data.scenes.new("InFlux bake"))
        self.layer = self.scene.view_layers[0]

    def enter(self, changes: Changes, obj: Any) -> None:
        """Make `obj` what operators act on, until `changes` ends and deletes it."""
        self.scene.collection.objects.link(changes.own(obj))
        self.layer.update()
        obj.select_set(True, view_layer=self.layer)
        self.layer.objects.active = obj
        chosen = {"selected_objects": [obj], "selected_editable_objects": [obj]}
        context: Any = bpy.context
        changes.enter_context(
            context.temp_override(
                scene=self.scene, view_layer=self.layer, active_object=obj, object=obj, **chosen
            )
        )

    def skin(self, scene: Any, obj: Any, attributes: Collection[str] | None) -> TriangleSurface:
        """`obj` as it renders in `scene`, less finely subdivided. With `attributes` it is unwrapped too."""
        base_uv = None if attributes is None else self._unwrap(obj)
        with Changes() as changes:
            twin = obj.copy()
            twin.parent, twin.hide_viewport = None, False
            if base_uv is not None:
                twin.data = changes.own(with_uv(obj.data, base_uv))
            faces = len(obj.data.loops) / 4
            for modifier in twin.modifiers:
                modifier.show_viewport = modifier.show_render
                if modifier.type == "SUBSURF" and modifier.show_render:
                    fine = base_uv is not None and modifier.subdivision_type != "SIMPLE"
                    most = max(1, int(np.log2(_MAX_FACES / faces) / 2)) if fine else 2
                    if scene.render.use_simplify:
                        most = min(most, scene.render.simplify_subdivision_render)
                    modifier.levels = min(modifier.render_levels, most)
                    faces *= 4**modifier.levels
            self.enter(changes, twin)
            self.layer.update()
            mesh = twin.evaluated_get(self.layer.depsgraph).data
            triangles = mesh.loop_triangles
            index = {
                "POINT": read_values(triangles, "vertices", 3, np.int32),
                "CORNER": read_values(triangles, "loops", 3, np.int32),
                "FACE": read_values(triangles, "polygon_index", 1, np.int32).repeat(3, axis=1),
            }
            active_uv = next((layer.name for layer in obj.data.uv_layers if layer.active_render), "")
            values = {}
            for name in () if attributes is None else sorted({UV_NAME, *attributes}):
                if attribute := mesh.attributes.get(name or active_uv):
                    stored = read_values(attribute.data, *ATTRIBUTE_FIELDS[attribute.data_type], np.float32)
                    values[name] = stored[index[attribute.domain]]
            slot = read_values(triangles, "material_index", 1, np.int32)[:, 0]
            return TriangleSurface(
                obj,
                np.array(obj.matrix_world),
                read_values(mesh.attributes["position"].data, "vector", 3, np.float32),
                index["POINT"],
                np.minimum(slot, max(len(obj.material_slots) - 1, 0)),
                values,
                base_uv,
            )

    def _unwrap(self, obj: Any) -> Floats:
        with Changes() as changes:
            mesh = changes.own(obj.data.copy())
            mesh.transform(obj.matrix_world)
            mesh.uv_layers.active = mesh.uv_layers.new(name=UV_NAME, do_init=False)
            self.enter(changes, bpy.data.objects.new("InFlux unwrap", mesh))
            bpy.ops.object.mode_set(mode="EDIT")
            try:
                with cast(Any, bpy.context).temp_override(edit_object=self.layer.objects.active):
                    bpy.ops.mesh.reveal()
                    bpy.ops.mesh.select_all(action="SELECT")
                    bpy.ops.uv.smart_project(angle_limit=1.0, island_margin=0.002, correct_aspect=False)
            finally:
                bpy.ops.object.mode_set(mode="OBJECT")
            uv = read_values(mesh.attributes[UV_NAME].data, "vector", 2, np.float32)
            return 0.001 + 0.998 * uv.clip(0, 1)


def with_uv(mesh: Any, uv: Any) -> Any:
    """A copy of a mesh with the bake's UV map."""
    copy = mesh.copy()
    if not copy.uv_layers:
        # The first map is the one that materials read unasked, and they must go on reading zeros.
        copy.attributes.new("UVMap", "FLOAT2", "CORNER")
        copy.uv_layers[0].active_render = True
    copy.attributes.new(UV_NAME, "FLOAT2", "CORNER").data.foreach_set("vector", uv.ravel())
    return copy
