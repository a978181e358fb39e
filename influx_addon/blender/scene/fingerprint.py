"""A hash of what a scene looks like, which tells whether a folder's frames came from it."""

import hashlib
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Scene

from ..changes import Changes
from ..versions import fcurves, modifier_inputs
from ..worlds.conditions import Conditions
from . import keys
from .conventions import taken_conventions
from .external_files import file_hashes
from .timeline import scene_name, view_layer

_PLAIN = {"BOOLEAN", "INT", "FLOAT", "STRING", "ENUM"}
_INTERFACE = (
    "select",
    "show_",
    "active",
    "is_active",
    "use_pin",
    "open_",
    "preview",
    "paint_",
    "bl_",
    "hide_s",
)
_NODE_LAYOUT = {prop.identifier for prop in bpy.types.Node.bl_rna.properties} - {"mute", "name"}
_BOOKKEEPING = {prop.identifier for prop in bpy.types.ID.bl_rna.properties} | {
    "persistent_uid",
    "bake_directory",
    "use_nodes",
}
_ATTRIBUTE_VALUES = {
    "FLOAT": ("value", 1, np.float32),
    "INT": ("value", 1, np.int32),
    "BOOLEAN": ("value", 1, bool),
    "FLOAT2": ("vector", 2, np.float32),
    "FLOAT_VECTOR": ("vector", 3, np.float32),
    "FLOAT_COLOR": ("color", 4, np.float32),
    "BYTE_COLOR": ("color", 4, np.float32),
}
_PARTS = ("splines", "key_blocks", "elements")
_OBJECT_LOOKS = (
    "type",
    "hide_render",
    "visible_camera",
    "visible_shadow",
    "is_holdout",
    "instance_type",
    "color",
)
# What the scene decides and no preset does, and the fingerprint leaves out.
_RENDER_SETTINGS = re.compile(
    r".*bounces(_render)?|sample_clamp_.*|caustics_.*|blur_glossy|film_exposure|filter_width|pixel_filter_type"
    r"|use_light_tree|light_sampling_threshold|use_fast_gi|fast_gi_method|volume_step_rate|dicing_rate"
    r"|use_simplify|simplify_.*_render|texture_limit_render|dither_intensity"
)
_ADDED_LIFE = ("influx_people", "influx_traffic")
"""Either marks a collection of what a preset has added."""
_RAY_VISIBILITY = ("visible_diffuse", "visible_glossy", "visible_transmission", "visible_volume_scatter")


def fingerprint(scene: Scene) -> str:
    """The same for any camera, selection and current frame."""
    return _read(scene).hash.hexdigest()


def scene_identity(scene: Scene) -> dict[str, Any]:
    """What a record holds under `scene`.

    Stored records and the splits depend on the fingerprint as it is, so all else gets a key of its own.
    """
    content = _read(scene)
    added = [each for each in scene.collection.children_recursive if any(map(each.get, _ADDED_LIFE))]
    return {
        "name": scene_name(scene),
        "fingerprint": content.hash.hexdigest(),
        "files": file_hashes(content.structs),
        "settings": _settings_hash(scene, content.structs),
        **({"place": _read(scene, added).hash.hexdigest()} if added else {}),
        **taken_conventions(scene),
        **Conditions.of(scene).unusual(),
    }


def _settings_hash(scene: Any, structs: list[Any]) -> str:
    content = _Content()
    for owner in (scene.render, scene.cycles):
        names = sorted(prop.identifier for prop in owner.bl_rna.properties)
        content.add(*(getattr(owner, name) for name in names if _RENDER_SETTINGS.fullmatch(name)))
    for obj in sorted(view_layer(scene).objects, key=lambda obj: obj.name_full):
        content.add(*(getattr(obj, name) for name in _RAY_VISIBILITY if obj.type != "CAMERA"))
    for struct in structs:
        content.add(getattr(struct, "alpha_mode", None))
        if user := getattr(struct, "image_user", None):
            content.add(user.frame_start, user.frame_offset, user.frame_duration, user.use_cyclic)
    return content.hash.hexdigest()[:16]


def _read(scene: Scene, without: Sequence[Any] = ()) -> "_Content":
    """`without` are collections to leave out."""
    content = _Content()
    with Changes() as changes:
        changes.keep_frame(scene)
        scene.frame_set(scene.frame_start)
        content.skipped = {obj for obj in scene.objects if obj.type == "CAMERA"}
        content.skipped |= {obj for collection in without for obj in collection.objects}
        view = scene.view_settings
        content.settings(view)
        content.curves(view.curve_mapping if view.use_curve_mapping else None)
        content.add(scene.display_settings.display_device, view_layer(scene).name)
        content.add(
            [(c.name, c.hide_render) for c in scene.collection.children_recursive if c not in without]
        )
        content.block(scene.world)
        content.block(view_layer(scene).material_override)
        for obj in sorted(view_layer(scene).objects, key=lambda obj: obj.name_full):
            content.block(obj)
        while content.waiting:
            content.read(content.waiting.pop())
    return content


@cache
def _properties(kind: Any) -> list[tuple[str, str]]:
    layout = _NODE_LAYOUT if issubclass(kind, bpy.types.Node) else set()
    return [
        (prop.identifier, prop.type)
        for prop in kind.bl_rna.properties
        if prop.identifier not in _BOOKKEEPING | layout
        and not prop.identifier.startswith(_INTERFACE)
        and not prop.is_readonly
    ]


class _Content:
    def __init__(self) -> None:
        self.hash = hashlib.sha256()
        self.skipped: set[Any] = set()
        self.waiting: list[Any] = []
        self.structs: list[Any] = []
        """All that was read and may name a file."""

    def add(self, *values: Any) -> None:
        for value in values:
            if isinstance(value, bpy.types.ID):
                self.hash.update(value.name.encode())
                self.block(value)
            elif isinstance(value, set):
                self.hash.update(repr(sorted(value)).encode())
            elif isinstance(value, str | list) or not hasattr(value, "__len__"):
                self.hash.update(repr(value).encode())
            else:
                self.hash.update(np.array(value, float).tobytes())

    def block(self, block: Any) -> None:
        if block is not None and block not in self.skipped and not isinstance(block, Scene):
            self.skipped.add(block)
            self.waiting.append(block)

    def settings(self, struct: Any) -> None:
        self.structs.append(struct)
        for name, kind in _properties(struct.__class__):
            value = getattr(struct, name)
            if kind in _PLAIN or isinstance(value, bpy.types.ID):
                self.add(value)

    def read(self, block: Any) -> None:
        if isinstance(block, bpy.types.Object):
            self._object(block)
        elif isinstance(block, bpy.types.NodeTree):
            self._nodes(block)
        elif isinstance(block, bpy.types.Image):
            self._image(block)
        elif isinstance(block, bpy.types.Collection):
            self.add(*block.all_objects)
        elif hasattr(block, "attributes"):
            self._geometry(block)
        else:
            self.settings(block)
            self.add(getattr(block, "node_tree", None), *getattr(block, "materials", ()))
            for name in _PARTS:
                for part in getattr(block, name, ()):
                    self._part(part)
        if hasattr(block, "animation_data"):
            self.add(keys.digest(block, sorted({curve.data_path for curve in fcurves(block)})))

    def _part(self, part: Any) -> None:
        """A bone, spline, shape key or the like, with its points."""
        self.settings(part)
        for points in (getattr(part, name, []) for name in ("points", "bezier_points")):
            for name in ("co", "handle_left", "handle_right") if len(points) else ():
                if hasattr(points[0], name):
                    values = np.empty(len(points) * len(getattr(points[0], name)), np.float32)
                    points.foreach_get(name, values)
                    self.hash.update(values.tobytes())

    def curves(self, mapping: Any) -> None:
        for curve in getattr(mapping, "curves", ()):
            self.add(*(point.location for point in curve.points))

    def _object(self, obj: Any) -> None:
        self.add(obj.matrix_basis, obj.matrix_parent_inverse, obj.parent, obj.data, obj.instance_collection)
        self.add(
            *(getattr(obj, name) for name in _OBJECT_LOOKS), *(slot.material for slot in obj.material_slots)
        )
        for bone in obj.pose.bones if obj.pose else ():
            self.add(bone.matrix_basis)
        for part in (*obj.modifiers, *obj.constraints, *obj.particle_systems):
            self.settings(part)
            self.add(getattr(part, "show_render", True), *modifier_inputs(part))

    def _nodes(self, tree: Any) -> None:
        for node in sorted(tree.nodes, key=lambda node: node.name):
            self.add(node.bl_idname, node.name)
            self.settings(node)
            sockets = (*node.inputs, *node.outputs)
            self.add(*(socket.default_value for socket in sockets if hasattr(socket, "default_value")))
            for stop in node.color_ramp.elements if hasattr(node, "color_ramp") else ():
                self.add(stop.position, stop.color)
            self.curves(getattr(node, "mapping", None))
        ends = [
            (k.from_node.name, k.from_socket.identifier, k.to_node.name, k.to_socket.identifier)
            for k in tree.links
        ]
        self.add(sorted(ends))

    def _geometry(self, data: Any) -> None:
        self.add(*data.materials, getattr(data, "shape_keys", None))
        for attribute in sorted(data.attributes, key=lambda attribute: attribute.name):
            shown = not attribute.name.startswith(".") or attribute.name == ".corner_vert"
            if shown and attribute.data_type in _ATTRIBUTE_VALUES:
                name, width, dtype = _ATTRIBUTE_VALUES[attribute.data_type]
                values = np.empty(len(attribute.data) * width, dtype)
                attribute.data.foreach_get(name, values)
                self.hash.update(values.tobytes())

    def _image(self, image: Any) -> None:
        self.structs.append(image)
        self.add(image.source, image.colorspace_settings.name, image.generated_type, image.generated_color)
        file = Path(bpy.path.abspath(image.filepath, library=image.library))
        if image.packed_file:
            self.hash.update(image.packed_file.data)
        elif image.source != "GENERATED" and file.is_file():
            with file.open("rb") as opened:
                self.hash.update(hashlib.file_digest(opened, "sha256").digest())
