"""Copies of a material: one that emits what is to be baked, and one that reads it back from textures."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4

import bpy
import numpy as np

from ....arrays import Floats, Ints
from ...changes import Changes
from ...versions import BAKED_SPAN, BUMP_REACH
from ...worlds.nodes import Graph
from . import bumps, tiles
from .ladder import Ladder
from .shader_graph import BakeRecipe, BakeTarget, Place

UV_NAME = "InFlux bake"
NEAREST = "InFlux nearest"
"""An attribute: the least distance from which the camera sees a place."""
_BOWL = 256
"""Keeps the tangents of all rungs well within single precision."""


@dataclass(frozen=True)
class BakedTexels:
    held: Ints
    """The tiles that the material covers."""
    layers: Any
    """(layers, tiles, SIDE, SIDE, 4). A normal's are `bumps.tilts`."""
    ladder: Ladder


class _Copy:
    """A material with its own copy of each group that is edited."""

    def __init__(self, changes: Changes, material: Any) -> None:
        self.material = material.copy()
        self._blocks = [self.material]
        changes.callback(bpy.data.batch_remove, self._blocks)
        self._trees: dict[tuple[Any, ...], Any] = {(): self.material.node_tree}
        self.root = self.material.node_tree
        self.output = self.root.get_output_node("CYCLES")

    def tree(self, path: tuple[Any, ...]) -> Any:
        if path not in self._trees:
            group = self.tree(path[:-1]).nodes[path[-1].name]
            self._trees[path] = group.node_tree = group.node_tree.copy()
            self._blocks.append(group.node_tree)
        return self._trees[path]

    def socket(self, place: Place) -> Any:
        path, socket = place
        node = self.tree(path).nodes[socket.node.name]
        sockets = node.outputs if socket.is_output else node.inputs
        return next(mine for mine in sockets if mine.identifier == socket.identifier)

    def brought_out(self, place: Place, socket_type: str) -> Any:
        """An output in the material's own tree with the value of one inside groups."""
        path, socket = place[0], self.socket(place)
        while path:
            tree = self.tree(path)
            name = tree.interface.new_socket(uuid4().hex, in_out="OUTPUT", socket_type=socket_type).name
            end = next(node for node in tree.nodes if node.type == "GROUP_OUTPUT" and node.is_active_output)
            tree.links.new(socket, end.inputs[name])
            path, socket = path[:-1], self.tree(path[:-1]).nodes[path[-1].name].outputs[name]
        return socket


class Emitter:
    """A material that gives off one layer of a recipe at a time, into `target`'s image."""

    def __init__(self, changes: Changes, material: Any, recipe: BakeRecipe) -> None:
        copy = self._copy = _Copy(changes, material)
        self.material = copy.material
        self.material.cycles.emission_sampling = "NONE"
        height = next((link for link in copy.output.inputs["Displacement"].links if not link.is_muted), None)
        root = Graph(copy.root)
        geometry = root.node("ShaderNodeNewGeometry")
        # The Bump node that Cycles itself makes of a Displacement output.
        along = root.vector("DOT_PRODUCT", height.from_socket if height else (0, 0, 0), geometry["Normal"])
        bump = root.node("ShaderNodeBump", {"Distance": 1, "Height": along})[0].node
        self._values = [self._value(layer) or bump.outputs[0] for layer in recipe.layers]
        bump_nodes = [bump, *(copy.tree(path).nodes[node.name] for path, node in recipe.bumps)]
        # Before 4.5, a bump's reach is fixed.
        reaches = filter(None, (node.inputs.get("Filter Width") for node in bump_nodes))
        self._reaches = {socket: socket.default_value for socket in reaches}
        for place in recipe.distances:
            tree = copy.tree(place[0])
            nearest = Graph(tree).node("ShaderNodeAttribute", attribute_name=NEAREST)[2]
            for end in [link.to_socket for link in copy.socket(place).links if not link.is_muted]:
                tree.links.new(nearest, end)
        self._emission = root.node("ShaderNodeEmission")[0].node
        self._flat = geometry["True Normal"]
        for link in (*copy.output.inputs["Volume"].links, *copy.output.inputs["Displacement"].links):
            copy.root.links.remove(link)
        copy.root.links.new(self._emission.outputs[0], copy.output.inputs["Surface"])
        self.target = copy.root.nodes.active = root.node("ShaderNodeTexImage")[0].node
        self.target.select = True

    def _value(self, layer: Sequence[BakeTarget]) -> Any:
        kind = layer[0].kind
        socket_type = "NodeSocket" + {"VALUE": "Float", "RGBA": "Color", "NORMAL": "Vector"}[kind]
        sockets = [self._copy.brought_out(tap.source, socket_type) for tap in layer if tap.source]
        if kind == "VALUE":
            return Graph(self._copy.root).node("ShaderNodeCombineXYZ", dict(enumerate(sockets)))[0]
        return sockets[0] if sockets else None

    def fit_bumps(self, pixel_texels: float) -> None:
        """Have bumps measure their slope as they would for a footprint of this many texels."""
        for socket, share in self._reaches.items():
            socket.default_value = share * pixel_texels / BAKED_SPAN

    def show(self, layer: int | None) -> None:
        """Give off a layer, or with None the flat normal."""
        value = self._flat if layer is None else self._values[layer]
        self._copy.root.links.new(value, self._emission.inputs["Color"])


def baked_material(
    changes: Changes, material: Any, recipe: BakeRecipe, baked: BakedTexels, folder: Path
) -> Any:
    """A copy that reads its costly inputs from textures."""
    copy = _Copy(changes, material)
    table = _image(changes, tiles.page_table(baked.held), folder)
    places: dict[Any, Any] = {}
    for index, (layer, values) in enumerate(zip(recipe.layers, baked.layers, strict=True)):
        normal = index in recipe.normal_layers
        coded, span, start = tiles.quantise(values if normal else values[..., :3])
        image, read = _image(changes, tiles.to_atlas(coded), folder), {}
        if normal:
            gains = _gain_image(changes, bumps.gains(baked.held, values, baked.ladder.mean_square[index]))
        for channel, tap in enumerate(layer):
            for end in tap.inputs or [None]:
                graph = Graph(tree := copy.tree(end[0] if end else ()))
                if tree not in places:
                    places[tree] = _atlas_place(graph, table, len(baked.held))
                if tree not in read:
                    place, level = places[tree]
                    value, spread = _decoded(graph, _texel(graph, image, place), span, start)
                    if normal:
                        reach = _reach(graph, BUMP_REACH * baked.ladder.footprint, in_bump=not end)
                        value = _bump(graph, value, spread, _gains(graph, gains, reach, level), not end)
                    read[tree] = graph.axes(value) if tap.kind == "VALUE" else [value]
                tree.links.new(
                    read[tree][channel], copy.socket(end) if end else copy.output.inputs["Displacement"]
                )
    return copy.material


def _bump(graph: Graph, mean: Any, spread: Any, gains: Any, as_displacement: bool) -> Any:
    """The normal, or else the displacement whose bump gives it. A BSDF shades the two differently.

    Cycles takes a bump's slope from heights at points beside the hit, so the displacement is a ramp through it.
    """
    normal = graph.node("ShaderNodeNewGeometry")["Normal"]
    # A mean tilt alone would make a rough surface too bright, so each ray draws one of its own.
    noise = graph.node("ShaderNodeTexWhiteNoise", {0: _hit(graph)})["Color"]
    drawn = graph.vector("CROSS_PRODUCT", normal, graph.vector("SUBTRACT", noise, [0.5] * 3))
    drawn = graph.vector(
        "MULTIPLY", graph.vector("NORMALIZE", drawn), graph.math("MULTIPLY", spread, gains[1])
    )
    tilt = graph.vector("MULTIPLY_ADD", mean, gains[0], drawn)
    cosine = graph.math(
        "MAXIMUM", graph.math("MULTIPLY_ADD", graph.vector("DOT_PRODUCT", tilt, tilt), -0.5, 1), 0.02
    )
    sine = graph.vector("MULTIPLY", tilt, graph.math("SQRT", graph.math("MULTIPLY_ADD", cosine, 0.5, 0.5)))
    if not as_displacement:
        return graph.vector("NORMALIZE", graph.vector("MULTIPLY_ADD", normal, cosine, sine))
    height = graph.math("DIVIDE", graph.vector("DOT_PRODUCT", sine, _to_hit(graph)), cosine)
    return graph.vector("MULTIPLY", normal, height)


def _reach(graph: Graph, longest: float, *, in_bump: bool) -> Any:
    """How far beside the hit a bump looks, as a share of `longest`. No node gives a ray's footprint itself."""
    step = _to_hit(graph)
    if in_bump:
        return graph.math("DIVIDE", graph.vector("LENGTH", step), longest)
    # A bowl around the hit slopes by the length of the step, along each of two axes.
    bowl = {"Distance": _BOWL / longest / 2**0.5, "Height": graph.vector("DOT_PRODUCT", step, step)}
    tilted, normal = graph.node("ShaderNodeBump", bowl)[0], graph.node("ShaderNodeNewGeometry")["Normal"]
    sine = graph.vector("LENGTH", graph.vector("CROSS_PRODUCT", tilted, normal))
    return graph.math(
        "DIVIDE", sine, graph.math("MULTIPLY", graph.vector("DOT_PRODUCT", tilted, normal), _BOWL)
    )


def _gains(graph: Graph, image: Any, reach: Any, level: Any) -> Any:
    cell = graph.node("ShaderNodeCombineXYZ", {0: graph.math("LOGARITHM", reach, 0.5), 1: level})[0]
    size = np.array([*image.size, 1])
    place = graph.vector("MULTIPLY_ADD", cell, [bumps.STEPS_PER_RUNG, 1, 1] / size, 0.5 / size)
    return graph.axes(graph.node("ShaderNodeTexImage", {0: place}, image=image, extension="EXTEND")[0])


def _to_hit(graph: Graph) -> Any:
    spaces = {"vector_type": "POINT", "convert_from": "CAMERA", "convert_to": "WORLD"}
    hit = graph.node("ShaderNodeVectorTransform", {0: _hit(graph)}, **spaces)[0]
    return graph.vector("SUBTRACT", hit, graph.node("ShaderNodeNewGeometry")["Position"])


def _hit(graph: Graph) -> Any:
    """The hit in the camera's space. Unlike its Position, this stays put while a bump looks beside it."""
    camera = graph.node("ShaderNodeCameraData")
    return graph.vector("MULTIPLY", camera["View Vector"], camera["View Distance"])


def _atlas_place(graph: Graph, table: Any, count: int) -> tuple[Any, Any]:
    """The place in the atlas, and the level of its tile."""
    uv = graph.node("ShaderNodeUVMap", uv_map=UV_NAME)[0]
    entry = graph.vector(
        "FLOOR", graph.vector("MULTIPLY_ADD", _texel(graph, table, uv)[0], [255] * 3, [0.5] * 3)
    )
    level = graph.axes(entry)[2]
    across = graph.math("ROUND", graph.math("POWER", 2, level))
    within = graph.vector("FRACTION", graph.vector("MULTIPLY", uv, across))
    # Rounding must not carry a place over into the next tile.
    place = graph.vector("ADD", entry, graph.vector("MULTIPLY_ADD", within, [0.999] * 3, [0.0005] * 3))
    return graph.vector("DIVIDE", place, (*tiles.grid(count), 1)), level


def _texel(graph: Graph, image: Any, place: Any) -> Any:
    # Neighbours in the atlas need not be neighbours on the surface. The pixel filter does the blending.
    return graph.node(
        "ShaderNodeTexImage", {0: place}, image=image, interpolation="Closest", extension="EXTEND"
    )


def _decoded(graph: Graph, texel: Any, span: Floats, start: Floats) -> tuple[Any, Any]:
    """A texel's first three values, and the root of its last."""
    root = graph.vector("MULTIPLY_ADD", texel[0], span[:3], start[:3])
    value = graph.vector("MULTIPLY", root, graph.vector("ABSOLUTE", root))
    return value, graph.math("MULTIPLY_ADD", texel[1], span[-1], start[-1])


def _gain_image(changes: Changes, gains: Floats) -> Any:
    image: Any = bpy.data.images.new("InFlux gains", *gains.shape[1::-1], float_buffer=True, is_data=True)
    image.pixels.foreach_set(np.dstack([gains, np.ones_like(gains)]).astype(np.float32).ravel())
    return changes.own(image)


def _image(changes: Changes, pixels: Any, folder: Path) -> Any:
    """Cycles reads a file itself, whereas an image made in Blender would be in memory twice."""
    path = folder / f"{uuid4().hex}.tga"
    height, width, channels = pixels.shape
    header = struct.pack("<2xB9xHHBB", 2, width, height, 8 * channels, 8 * (channels - 3))
    path.write_bytes(header + pixels[..., [2, 1, 0, 3][:channels]].tobytes())
    image: Any = changes.own(bpy.data.images.load(str(path)))
    image.colorspace_settings.is_data, image.alpha_mode = True, "CHANNEL_PACKED"
    return image
