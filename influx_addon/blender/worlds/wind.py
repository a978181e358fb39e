"""Wind, as geometry nodes that read the scene's time. They move vertices and instances, and add or remove none.

Nothing moves by more than `MAX_SWAY_M`, and under head height by less than half of that, so paths are
planned among things at rest.
"""

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...arrays import Floats, length
from ..changes import Changes
from .mesh import xyz
from .nodes import Graph, Value
from .sampling import smoothstep

MAX_SWAY_M = 0.25
_MODIFIER = "InFlux Wind"
_REACH_ATTRIBUTE = "sway"
_HALF_STRENGTH_M_S = 3.0


@dataclass(frozen=True)
class Wind:
    speed_m_s: float
    towards: Floats
    """A level unit vector."""

    @property
    def strength(self) -> float:
        """From 0 to 1: a stem that has bent far offers the wind less."""
        return self.speed_m_s / (self.speed_m_s + _HALF_STRENGTH_M_S)

    def bend(self, holder: Any, model: Any, flutters: bool = False) -> None:
        """Lean the instances of `model` that `holder` scatters, each in the gust where it stands.

        They are sheared, which keeps a whole patch of grass rooted. If it `flutters`, its twigs move too.
        """
        points = _points(model.data)
        height_m = float(points[:, 2].max())
        tip_m = min(0.16 * height_m, 0.07 + 0.008 * height_m, 0.65 * MAX_SWAY_M) * self.strength
        g, geometry = Graph.modifier(_MODIFIER)
        matrix = g.node("GeometryNodeInstanceTransform")[0]
        lean = g.vector("MULTIPLY", self._gust(g, 0.9 / height_m**0.45), [tip_m / height_m] * 3)
        inverse = g.node("FunctionNodeInvertMatrix", {0: matrix})[0]
        x, y, _ = g.axes(g.node("FunctionNodeTransformDirection", {0: lean, 1: inverse})[0])
        shear = g.node("FunctionNodeCombineMatrix", {"Column 3 Row 1": x, "Column 3 Row 2": y})[0]
        leant = g.node("FunctionNodeMatrixMultiply", {0: matrix, 1: shear})[0]
        g.attach(
            holder,
            g.node("GeometryNodeSetInstanceTransform", {0: geometry, "Transform": leant})[0],
            _MODIFIER,
        )
        if flutters:
            out_m = length(points[:, :2])
            freedom = smoothstep(out_m, 0.15 * out_m.max(), out_m.max())
            reach_m = 0.03 * freedom * smoothstep(points[:, 2], 0, 0.4 * height_m)
            self.ripple(model, reach_m[:, None] * np.ones(3), wavelength_m=0.25 * height_m + 0.5, hz=0.8)

    def ripple(self, obj: Any, reach_m: Floats, wavelength_m: float, hz: float, bias: float = 0) -> None:
        """Waves run through a mesh. Along each axis a vertex moves by up to `reach_m`, around `bias` of that."""
        attribute = obj.data.attributes.new(_REACH_ATTRIBUTE, "FLOAT_VECTOR", "POINT")
        attribute.data.foreach_set("vector", (reach_m * self.strength).astype(np.float32).ravel())
        g, geometry = Graph.modifier(_MODIFIER)
        offset: Value = [bias] * 3
        for share, pace, ways in ((0.65, 1, (1, 0.6, 0.3)), (0.35, 2.3, (-0.7, 1.6, 1.2))):
            waves = [np.roll(ways, axis) * 2 * np.pi / wavelength_m for axis in range(3)]
            sines = {k: self._wave(g, wave, pace * hz * (1 + 0.13 * k)) for k, wave in enumerate(waves)}
            sine = g.node("ShaderNodeCombineXYZ", sines)[0]
            offset = g.vector("MULTIPLY_ADD", sine, [share * (1 - bias)] * 3, offset)
        reach = g.node("GeometryNodeInputNamedAttribute", {0: _REACH_ATTRIBUTE}, data_type="FLOAT_VECTOR")[0]
        moved = g.node(
            "GeometryNodeSetPosition", {0: geometry, "Offset": g.vector("MULTIPLY", reach, offset)}
        )
        g.attach(obj, moved[0], _MODIFIER)

    def _gust(self, g: Graph, hz: float) -> Value:
        """A level vector of at most 1: broad gusts that travel downwind, and each plant's own swing."""
        across = xyz(-self.towards[1], self.towards[0], 0)
        gust_m = 9.0
        push: Value = 0.3 * self.towards
        for way, wave, pace in (
            (
                0.3 * self.towards,
                (self.towards + 0.3 * across) * 2 * np.pi / gust_m,
                0.4 * self.speed_m_s / gust_m,
            ),
            (0.36 * self.towards, 1.7 * self.towards + 2.9 * across, hz),
            (0.25 * across, 3.7 * self.towards - 2.3 * across, 1.37 * hz),
        ):
            push = g.vector("MULTIPLY_ADD", self._wave(g, wave, pace), way, push)
        return push

    def _wave(self, g: Graph, per_m: Floats, hz: float) -> Value:
        phase = g.vector("DOT_PRODUCT", g.node("GeometryNodeInputPosition")[0], per_m)
        seconds = g.node("GeometryNodeInputSceneTime")["Seconds"]
        return g.math("SINE", g.math("MULTIPLY_ADD", seconds, -2 * np.pi * hz, phase))


def hold_at_rest(changes: Changes) -> None:
    """For a reader of surfaces, which would otherwise go through every blade of grass at every frame."""
    for obj in bpy.data.objects:
        if (modifier := obj.modifiers.get(_MODIFIER)) and obj.is_editable:
            # Merely hidden, a modifier would still have its object evaluated at every frame.
            changes.set(modifier, node_group=None)


def _points(data: Any) -> Floats:
    points = np.empty(3 * len(data.vertices), np.float32)
    data.attributes["position"].data.foreach_get("vector", points)
    return points.reshape(-1, 3).astype(float)
