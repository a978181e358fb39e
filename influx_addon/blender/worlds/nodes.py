"""Node trees written as expressions."""

from collections.abc import Mapping, Sequence
from typing import Any

import bpy
import numpy as np

# An output socket, or a constant for the input that it is given to.
Value = Any


class Graph:
    """Adds nodes to a tree. Each method returns the socket that holds its result."""

    def __init__(self, tree: bpy.types.NodeTree) -> None:
        self.tree = tree

    @classmethod
    def of(cls, owner: bpy.types.Material | bpy.types.World) -> "Graph":
        """The emptied shader tree of a new material or world."""
        if owner.node_tree is None:  # From Blender 5 it is there already, and `use_nodes` is deprecated.
            owner.use_nodes = True
        assert owner.node_tree is not None
        owner.node_tree.nodes.clear()
        return cls(owner.node_tree)

    @classmethod
    def modifier(cls, name: str) -> tuple["Graph", Value]:
        """A new tree of geometry nodes, and the geometry that comes into it."""
        tree: Any = bpy.data.node_groups.new(name, "GeometryNodeTree")
        for side in ("INPUT", "OUTPUT"):
            tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
        graph = cls(tree)
        return graph, graph.node("NodeGroupInput")[0]

    def attach(self, obj: Any, geometry: Value, name: str) -> None:
        """End a tree of geometry nodes, and make it the object's last modifier."""
        self.node("NodeGroupOutput", {0: geometry})
        obj.modifiers.new(name, "NODES").node_group = self.tree

    def node(self, kind: str, inputs: Mapping[Any, Value] | None = None, **settings: Any) -> Any:
        """Add a node and return its outputs. Inputs go by name or by position."""
        node = self.tree.nodes.new(kind)
        for name, setting in settings.items():
            setattr(node, name, setting)
        for key, value in (inputs or {}).items():
            socket: Any = node.inputs[key]
            if isinstance(value, bpy.types.NodeSocket):
                self.tree.links.new(value, socket)
            else:
                socket.default_value = _opaque(value) if socket.type == "RGBA" else value
        return node.outputs

    def math(self, operation: str, *values: Value) -> Value:
        return self.node("ShaderNodeMath", dict(enumerate(values)), operation=operation)[0]

    def vector(self, operation: str, *values: Value) -> Value:
        outputs = self.node("ShaderNodeVectorMath", dict(enumerate(values)), operation=operation)
        return outputs["Value" if operation in ("DOT_PRODUCT", "LENGTH") else "Vector"]

    def axes(self, vector: Value) -> Any:
        return self.node("ShaderNodeSeparateXYZ", {0: vector})

    def remap(self, value: Value, source: tuple[float, float], target: tuple[float, float] = (0, 1)) -> Value:
        """A straight line from one range to the other, level beyond their ends."""
        return self.node("ShaderNodeMapRange", dict(enumerate((value, *source, *target))))[0]

    def mix(self, share: Value, a: Value, b: Value) -> Value:
        return self.node("ShaderNodeMix", {0: share, 6: a, 7: b}, data_type="RGBA")[2]

    def mix_shaders(self, share: Value, a: Value, b: Value) -> Value:
        return self.node("ShaderNodeMixShader", {0: share, 1: a, 2: b})[0]

    def ramp(self, value: Value, stops: Sequence[tuple[float, Any]]) -> Value:
        """Colours at rising positions from 0 to 1."""
        colour = self.node("ShaderNodeValToRGB", {0: value})[0]
        elements = colour.node.color_ramp.elements
        for position, _ in stops[1:-1]:
            elements.new(position)
        for element, (_, shade) in zip(elements, stops, strict=True):
            element.color = _opaque(shade)
        return colour

    def noise(
        self, place: Value, per_m: Any, detail: float = 1, roughness: float = 0.65, flat: bool = False
    ) -> Value:
        """Noise around 0.5. `per_m` is one frequency or three. `flat` ignores z and costs half."""
        stretched = self.vector("MULTIPLY", place, np.broadcast_to(per_m, 3))
        inputs = {"Vector": stretched, "Scale": 1, "Detail": detail, "Roughness": roughness, "Lacunarity": 3}
        return self.node("ShaderNodeTexNoise", inputs, noise_dimensions="2D" if flat else "3D")[0]


def _opaque(colour: Any) -> tuple[float, ...]:
    return (*np.broadcast_to(colour, 3), 1.0)
