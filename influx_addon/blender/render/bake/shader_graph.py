"""Which inputs of a material can be read from a texture, and what that would save."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from typing import Any

import bpy

from ...scene.shading import is_emissive, uses_nodes

Place = tuple[tuple[Any, ...], Any]
"""A socket or a node, after the group nodes that lead to it."""

ACTIVE_UV = ""
MAX_LAYERS = 8
_LOOKUP_US, _NORMAL_US = 0.15, 0.4
_WIRING = {"GROUP", "GROUP_INPUT", "REROUTE"}
_TEXTURES = {f"TEX_{name}" for name in ("NOISE", "VORONOI", "WAVE", "MAGIC", "BRICK", "GABOR")}
# Anything that is not listed may depend on the view, on time or on a file, and stays in the material.
_STATIC = {
    *_TEXTURES,
    *("TEX_WHITE_NOISE", "TEX_CHECKER", "TEX_GRADIENT", "VALUE", "RGB", "UVMAP", "DISPLACEMENT"),
    *("MATH", "VECT_MATH", "MIX", "MIX_RGB", "MAP_RANGE", "CLAMP", "MAPPING", "VECTOR_ROTATE"),
    *("SEPXYZ", "COMBXYZ", "SEPARATE_COLOR", "COMBINE_COLOR", "RGBTOBW", "VALTORGB", "INVERT"),
    *("CURVE_FLOAT", "CURVE_RGB", "CURVE_VEC", "HUE_SAT", "GAMMA", "BRIGHTCONTRAST"),
}
_STATIC_OUTPUTS = {"TEX_COORD": ("Generated", "UV", "Object"), "NEW_GEOMETRY": ("Position",)}
_NODE_BASICS = {prop.identifier for prop in bpy.types.Node.bl_rna.properties} - {"mute", "name", "bl_idname"}


@dataclass(frozen=True)
class BakeTarget:
    """One value to bake, and the inputs that take it. The Displacement output's bump has neither."""

    kind: str
    """VALUE, RGBA or NORMAL."""
    source: Place | None
    inputs: tuple[Place, ...]


@dataclass(frozen=True)
class BakeRecipe:
    layers: tuple[tuple[BakeTarget, ...], ...]
    """What each RGB texture holds: a colour, a normal or up to three values."""
    attributes: frozenset[str]
    distances: tuple[Place, ...]
    """Camera Data outputs that do no more than choose how many octaves a texture has."""
    bumps: tuple[Place, ...]
    """The Bump nodes that are baked."""
    saved_us: float
    """Estimated CPU time that the textures save whenever a ray hits the material."""
    texel_us: float
    lookup_us: float
    """What reading the textures costs at each hit, which `saved_us` allows for."""

    @property
    def normal_layers(self) -> list[int]:
        return [index for index, layer in enumerate(self.layers) if layer[0].kind == "NORMAL"]


class ShaderGraphs:
    """Reads materials through their groups. No material may be edited while it is in use."""

    def __init__(self) -> None:
        self._links = cache(_links)
        self._moves = cache(self._moves_uncached)
        self._octave_counts: set[Place] = set()
        self._slopes: set[Place] = set()
        self.recipe = cache(self._recipe)
        self.digest = cache(self._digest)
        self.passes_on = cache(self._passes_on)

    def _recipe(self, material: Any) -> BakeRecipe | None:
        output = material.node_tree.get_output_node("CYCLES") if uses_nodes(material) else None
        if output is None:
            return None
        surface, displacement = (((), output.inputs[name]) for name in ("Surface", "Displacement"))
        nodes = self._nodes([surface, displacement])
        if not any(node.type in _TEXTURES for _, node in nodes) or is_emissive(material):
            return None
        # True displacement and cut-outs are geometry, which the labels describe.
        if displacement[1].is_linked and material.displacement_method != "BUMP":
            return None
        clear = any(node.type == "BSDF_TRANSPARENT" for _, node in nodes)
        cuts = [(path, node.inputs["Alpha"]) for path, node in nodes if node.type == "BSDF_PRINCIPLED"]
        cuts += [(path, node.inputs[0]) for path, node in nodes if clear and node.type == "MIX_SHADER"]
        # Infinigen's wood drops octaves with distance, which is a level of detail and not a look.
        details = [(path, node.inputs.get("Detail")) for path, node in nodes if node.type in _TEXTURES]
        self._octave_counts |= {self._origin(end)[0] for end in details if end[1]}
        # Its cracked plaster computes a height from the face's own normal, which no view changes.
        sums = [end for end in self._upstream([displacement]) if end[1].node.type == "VECT_MATH"]
        sources = [source for source in map(self._source, sums) if source and source[1].name == "Normal"]
        self._slopes |= {source for source in sources if source[1].node.type == "NEW_GEOMETRY"}
        try:
            taps = self._taps(surface, displacement, cuts)
        except RecursionError:
            return None
        values = [tap for tap in taps if tap.kind == "VALUE"]
        layers: list[tuple[BakeTarget, ...]] = [(tap,) for tap in taps if tap.kind != "VALUE"]
        layers += [tuple(values[first : first + 3]) for first in range(0, len(values), 3)]
        if not 0 < len(layers) <= MAX_LAYERS:
            return None
        feeds = [[tap.inputs[0] if tap.source else displacement for tap in layer] for layer in layers]
        plain = [tap.inputs[0] for tap in taps if tap.kind != "NORMAL"]
        bumps = [end for ends in feeds for end in ends if end not in plain]
        # A bump evaluates its height three times.
        bump_us = 3 * self._cost_us(bumps)
        baked = self._nodes(plain + bumps)
        lookup_us = _LOOKUP_US * (len(layers) + 1) + _NORMAL_US * sum(tap.kind == "NORMAL" for tap in taps)
        return BakeRecipe(
            tuple(layers),
            frozenset(name for _, node in baked for name in _attributes(node)),
            tuple((path, node.outputs["View Distance"]) for path, node in baked if node.type == "CAMERA"),
            tuple((path, node) for path, node in baked if node.type == "BUMP"),
            self._cost_us(plain) + bump_us - lookup_us,
            bump_us + sum(2 + self._cost_us([end for end in ends if end in plain]) for ends in feeds),
            lookup_us,
        )

    def _taps(self, surface: Place, displacement: Place, cuts: list[Place]) -> list[BakeTarget]:
        found: dict[Any, list[Place]] = defaultdict(list)
        bumped = self._is_costly(displacement) and not self._moves(displacement)
        heights = [] if bumped else [displacement]
        waiting, seen = [surface], set()
        while waiting:
            if (end := waiting.pop()) in seen:
                continue
            seen.add(end)
            source, socket = self._source(end), end[1]
            node = source[1].node if source else None
            if node is None:
                continue
            if node.type == "BUMP" and not node.mute:
                if self._is_still_bump(end) and self._is_costly(end):
                    found["NORMAL", source].append(end)
                else:
                    heights.append(end)
            elif self._moves(end) or socket.type == "SHADER":
                waiting += self._before(end)
            elif socket.type in ("VALUE", "RGBA") and self._is_costly(end):
                found[socket.type, self._origin(end)].append(end)
        # The slope of a texture's flat texels is useless to a bump that stays.
        kept = self._upstream(heights + cuts)
        free = [(kind, tuple(end for end in ends if end not in kept)) for (kind, _), ends in found.items()]
        taps = [BakeTarget(kind, self._source(ends[0]), ends) for kind, ends in free if ends]
        return taps + [BakeTarget("NORMAL", None, ())] * bumped

    def _source(self, end: Place) -> Place | None:
        socket = self._links(end[1].id_data).get(end[1])
        return None if socket is None else (end[0], socket)

    def _before(self, end: Place) -> list[Place]:
        """The inputs that the value at an input is computed from."""
        if (source := self._source(end)) is None:
            return []
        path, socket = source
        node = socket.node
        if node.mute:
            return [(path, link.from_socket) for link in node.internal_links if link.to_socket == socket]
        if node.type == "GROUP":
            inner = node.node_tree.nodes if node.node_tree else ()
            ends = [n.inputs for n in inner if n.type == "GROUP_OUTPUT" and n.is_active_output]
            return [
                ((*path, node), s) for inputs in ends for s in inputs if s.identifier == socket.identifier
            ]
        if node.type == "GROUP_INPUT":
            return (
                [(path[:-1], s) for s in path[-1].inputs if s.identifier == socket.identifier] if path else []
            )
        return [(path, s) for s in node.inputs if s.enabled]

    def _origin(self, end: Place) -> Any:
        """Equal for inputs that get one value. Each socket on the way converts it to its own type."""
        types = set()
        while (source := self._source(end)) and source[1].node.type in _WIRING and self._before(end):
            end = self._before(end)[0]
            types.add(end[1].type)
        return source, frozenset(types - {source[1].type} if source else ())

    def _moves_uncached(self, end: Place, octaves: bool = False) -> bool:
        if end[1].id_data.animation_data:
            return True
        if (source := self._source(end)) is None or source in self._slopes:
            return False
        if source[1].node.type == "CAMERA":
            return not (octaves and source[1].name == "View Distance")
        octaves |= source in self._octave_counts
        return not _is_static(source[1]) or any(self._moves(before, octaves) for before in self._before(end))

    def _is_still_bump(self, end: Place) -> bool:
        source = self._source(end)
        if source is None or source[1].node.type != "BUMP":
            return source is None
        return all(
            self._is_still_bump(before) if before[1].name == "Normal" else not self._moves(before)
            for before in self._before(end)
        )

    def _upstream(self, ends: list[Place]) -> set[Place]:
        seen, waiting = set(ends), list(ends)
        while waiting:
            fresh = set(self._before(waiting.pop())) - seen
            seen |= fresh
            waiting += fresh
        return seen

    def _nodes(self, ends: list[Place]) -> set[Place]:
        sources = filter(None, map(self._source, self._upstream(ends)))
        return {(path, socket.node) for path, socket in sources if not socket.node.mute}

    def _is_costly(self, end: Place) -> bool:
        return any(node.type in _TEXTURES for _, node in self._nodes([end]))

    def _cost_us(self, ends: list[Place]) -> float:
        # Whole nanoseconds add up to the same in any order.
        return sum(round(1000 * _node_us(node)) for _, node in self._nodes(ends)) / 1000

    def _passes_on(self, material: Any) -> tuple[bool, bool, bool]:
        """Whether other things show through the material, whether only through a weave, and whether in it."""
        output = material.node_tree.get_output_node("CYCLES") if uses_nodes(material) else None
        through = woven = mirrors = False
        for path, node in self._nodes([((), output.inputs["Surface"])]) if output else ():
            if node.type.startswith("BSDF_"):
                smooth = "Roughness" in node.inputs and not _may_exceed(node, "Roughness", 0.25)
                glass = node.type in ("BSDF_GLASS", "BSDF_REFRACTION")
                weave = "Alpha" in node.inputs and self._is_costly((path, node.inputs["Alpha"]))
                woven |= weave
                through |= (
                    glass or (_cuts_out(node) and not weave) or _may_exceed(node, "Transmission Weight", 0)
                )
                mirrors |= smooth and node.type not in ("BSDF_DIFFUSE", "BSDF_SHEEN")
        return through or woven, woven and not through, mirrors

    def _digest(self, tree: Any) -> bytes:
        """Changes with anything in a node tree that could change a baked value."""
        content: list[Any] = [
            tuple((s.node.name, s.identifier) for s in link) for link in self._links(tree).items()
        ]
        for node in tree.nodes:
            sockets = (*node.inputs, *node.outputs)
            values = [(s.identifier, s.type, _plain(getattr(s, "default_value", None))) for s in sockets]
            inner = self.digest(node.node_tree) if node.type == "GROUP" and node.node_tree else b""
            content.append((_plain(node), (values, inner, getattr(node, "is_active_output", None))))
        return hashlib.sha256(repr(content).encode()).digest()


def _links(tree: Any) -> dict[Any, Any]:
    return {link.to_socket: link.from_socket for link in tree.links if link.is_valid and not link.is_muted}


def _plain(value: Any) -> Any:
    """Settings as nested lists, ramps and curves included."""
    if isinstance(value, bpy.types.ID):
        return None
    if isinstance(value, bpy.types.bpy_struct):
        skipped = _NODE_BASICS if isinstance(value, bpy.types.Node) else {"rna_type", "select"}
        names = [prop.identifier for prop in value.bl_rna.properties]
        return [_plain(getattr(value, name)) for name in names if name not in skipped]
    if isinstance(value, set):
        return sorted(value)
    if hasattr(value, "__len__") and not isinstance(value, str):
        return [_plain(item) for item in value]
    return value


def _is_static(socket: Any) -> bool:
    node = socket.node
    if node.mute or node.type in _WIRING:
        return True
    if getattr(node, "from_instancer", False) or getattr(node, "object", None):
        return False
    if node.type == "ATTRIBUTE":
        return node.attribute_type == "GEOMETRY"
    if node.type == "VERTEX_COLOR":
        return bool(node.layer_name)
    return node.type in _STATIC or socket.name in _STATIC_OUTPUTS.get(node.type, ())


def _attributes(node: Any) -> list[str]:
    if node.type == "TEX_COORD":
        return [ACTIVE_UV] * node.outputs["UV"].is_linked
    return [getattr(node, name) for name in ("attribute_name", "layer_name", "uv_map") if hasattr(node, name)]


def _may_exceed(node: Any, name: str, value: float) -> bool:
    return name in node.inputs and (node.inputs[name].is_linked or node.inputs[name].default_value > value)


def _cuts_out(node: Any) -> bool:
    alpha = node.inputs["Alpha"] if node.type == "BSDF_PRINCIPLED" else None
    return node.type == "BSDF_TRANSPARENT" or bool(alpha and (alpha.is_linked or alpha.default_value < 1))


def _node_us(node: Any) -> float:
    """Roughly what one evaluation costs one core."""
    if node.type not in _TEXTURES:
        return 0.01 * (node.type not in _WIRING)
    detail = node.inputs.get("Detail")
    octaves = 1 + (0 if detail is None else 3 if detail.is_linked else min(max(detail.default_value, 0), 15))
    if node.type == "TEX_VORONOI":
        cells = (5 if node.feature == "SMOOTH_F1" else 3) ** int(node.voronoi_dimensions[0])
        return 0.012 * cells * octaves * (2 if node.feature in ("DISTANCE_TO_EDGE", "N_SPHERE_RADIUS") else 1)
    if node.type == "TEX_NOISE":
        channels = 3 if node.outputs["Color"].is_linked else 1
        return 0.005 * 2 ** int(node.noise_dimensions[0]) * octaves * channels
    return 3.0 if node.type == "TEX_GABOR" else 0.05 * octaves
