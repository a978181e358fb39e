"""Materials that show the vertex colours of imported meshes, which Blender's importers store and leave unused."""

from functools import cache
from typing import Any

import bpy
import numpy as np

from ....arrays import Floats
from ..shading import upstream_nodes, uses_nodes
from ..surfaces import read_values

MAX_GREY_SPREAD = 0.02
MAX_LINEAR_COLOUR = 4


def show_vertex_colours(over_materials: bool) -> None:
    """Colour the faces that have no material, and with `over_materials` those whose material is a plain grey."""
    coloured = cache(_coloured)
    for mesh in (*bpy.data.meshes, *bpy.data.pointclouds):
        if (attribute := colour_attribute(mesh)) is None or _is_unpainted(read_colours(attribute)):
            continue
        if not mesh.materials:
            mesh.materials.append(None)
        for slot, material in enumerate(mesh.materials):
            if material is None or (over_materials and _is_plain_grey(material)):
                mesh.materials[slot] = coloured(material, attribute.name)


def rescale_byte_colours() -> None:
    """Some scanners write colours from 0 to 255 as floats, which Blender takes for sRGB from 0 to 1."""
    attributes = [attribute for mesh in bpy.data.meshes if (attribute := colour_attribute(mesh))]
    if any(read_colours(attribute)[:, :3].max(initial=0) > MAX_LINEAR_COLOUR for attribute in attributes):
        for attribute in attributes:
            colours = read_colours(attribute, "color_srgb")
            colours[:, :3] /= 255
            attribute.data.foreach_set("color_srgb", colours.clip(0, 1).ravel())


def colour_attribute(mesh: Any) -> Any:
    found = [attribute for attribute in mesh.attributes if attribute.data_type.endswith("_COLOR")]
    return next((a for a in found if a.name == "displayColor"), found[0] if found else None)


def read_colours(attribute: Any, space: str = "color") -> Floats:
    return read_values(attribute.data, space, 4, np.float32)


def new_material(name: str) -> Any:
    material: Any = bpy.data.materials.new(name)
    if not uses_nodes(material):
        material.use_nodes = True
    return material


def feed_base_colour(material: Any, node_type: str) -> Any:
    """A new node that is wired to the material's base colour."""
    node = material.node_tree.nodes.new(node_type)
    material.node_tree.links.new(node.outputs["Color"], _base_colour(material))
    return node


def _is_unpainted(colours: Floats) -> bool:
    """Exporters fill a layer that nobody painted with white or with black."""
    return bool((colours[:, :3] > 0.999).all() or (colours[:, :3] == 0).all())


def _base_colour(material: Any) -> Any:
    shaders = (node for node in upstream_nodes(material, "Surface") if node.type == "BSDF_PRINCIPLED")
    return next((shader.inputs["Base Color"] for shader in shaders), None)


def _is_plain_grey(material: Any) -> bool:
    """Such as the material that a scanning program writes because the format wants one."""
    if not uses_nodes(material):
        return np.ptp(material.diffuse_color[:3]) < MAX_GREY_SPREAD
    base = _base_colour(material)
    return base is not None and not base.is_linked and np.ptp(base.default_value[:3]) < MAX_GREY_SPREAD


def _coloured(material: Any, attribute_name: str) -> Any:
    # A copy, since meshes with no colours may share the material.
    made = material.copy() if uses_nodes(material) else new_material("Vertex colours")
    feed_base_colour(made, "ShaderNodeAttribute").attribute_name = attribute_name
    return made
