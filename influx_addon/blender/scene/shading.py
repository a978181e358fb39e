"""What materials and worlds do, as far as their node graphs tell."""

import re
from collections.abc import Iterator
from typing import Any

import bpy

from ..versions import nodes_enabled


def upstream_nodes(owner: Any, *inputs: str) -> Iterator[Any]:
    """The nodes that feed the named inputs of the Cycles output of a material, world or light.

    A group counts with all that feeds its own output.
    """
    output = owner.node_tree.get_output_node("CYCLES") if uses_nodes(owner) else None
    sockets = [output.inputs[name] for name in inputs if name in output.inputs] if output else []
    sources: dict[Any, dict[Any, Any]] = {}
    seen = set()
    while sockets:
        socket = sockets.pop()
        tree = socket.id_data
        if tree not in sources:
            # `socket.links` searches the whole tree on every call.
            sources[tree] = {link.to_socket: link.from_node for link in tree.links if not link.is_muted}
        if (node := sources[tree].get(socket)) is None or node in seen:
            continue
        seen.add(node)
        yield node
        sockets.extend(node.inputs)
        if node.type == "GROUP" and node.node_tree:
            for inner in node.node_tree.nodes:
                if inner.type == "GROUP_OUTPUT" and inner.is_active_output:
                    sockets.extend(inner.inputs)


def uses_nodes(owner: Any) -> bool:
    return owner is not None and owner.node_tree is not None and nodes_enabled(owner)


def is_transparent(material: bpy.types.Material | None) -> bool:
    """Whether a material has no surface: fog, nothing but a Transparent BSDF, or an alpha of 0."""
    if not uses_nodes(material):
        return False
    wiring = {"BSDF_TRANSPARENT", "GROUP", "REROUTE", "GROUP_INPUT"}
    nodes = list(upstream_nodes(material, "Surface"))
    if any(map(_has_no_alpha, nodes)):
        # What colours an invisible shader does not matter.
        nodes = [node for node in nodes if _is_shader(node) and not _has_no_alpha(node)]
    if any(node.type not in wiring for node in nodes):
        return False
    # With nothing wired to either input, Cycles draws a black surface.
    return any(True for _ in upstream_nodes(material, "Surface", "Volume"))


def _has_no_alpha(node: Any) -> bool:
    if node.type != "BSDF_PRINCIPLED" or node.inputs["Alpha"].is_linked:
        return False
    # An alpha that is keyed or driven may be 0 on this frame only.
    return node.inputs["Alpha"].default_value == 0 and node.id_data.animation_data is None


def _is_shader(node: Any) -> bool:
    return any(socket.type == "SHADER" for socket in node.outputs)


def is_emissive(owner: Any) -> bool:
    """Whether a material or a world gives off light."""
    if not uses_nodes(owner):
        return isinstance(owner, bpy.types.World) and owner.color.v > 0
    sockets = {
        "EMISSION": ("Color", "Strength"),
        "BACKGROUND": ("Color", "Strength"),
        "BSDF_PRINCIPLED": ("Emission Color", "Emission Strength"),
        "PRINCIPLED_VOLUME": ("Emission Color", "Emission Strength"),
    }
    nodes = list(upstream_nodes(owner, "Surface", "Volume"))
    for node in nodes:
        if node.type in sockets:
            colour, strength = (node.inputs[name] for name in sockets[node.type])
            if (colour.is_linked or max(colour.default_value[:3]) > 0) and (
                strength.is_linked or strength.default_value > 0
            ):
                return True
    # A colour or a texture wired straight to the output is rendered as emission.
    return bool(nodes) and not any(map(_is_shader, nodes))


def is_water(obj: Any) -> bool:
    """A lake is the most level thing in a landscape, and only a name tells it from a polished floor."""
    names = [slot.name.lower() for slot in obj.material_slots]
    return bool(names) and all(re.search(r"(?<![a-z])water(?![a-z])", name) for name in names)
