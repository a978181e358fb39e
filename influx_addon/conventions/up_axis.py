"""Whether a scene lies on its side. Things stand on a floor, and few hang from a wall or a ceiling."""

import numpy as np

from ..arrays import Floats, unit
from .probe import LEVEL, Probe, X, Y, Z
from .room import find_room

_AXES = ("z", "y", "-z", "-y")
_MIN_TERRAIN_M = 30.0
_FLAT = 0.33
_LINES = 40
_BORDER = 0.04


def turn_between(now: str, then: str) -> Floats:
    """The rotation that raises a file's axis `then`, where `now` has been made Blender's Z."""
    quarter = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
    return np.linalg.matrix_power(quarter, (_AXES.index(then) - _AXES.index(now)) % 4)


def guess_up(probe: Probe, axis: str, stated: bool) -> str:
    """The file's axis that points up, for a scene that was read with `axis` up."""
    other = "y" if axis == "z" else "z"
    # Photogrammetry often has y down, but nothing else does, so that takes the stronger evidence.
    options = {other: stated} if stated else {other: False, f"-{other}": True}
    better = [up for up, strict in options.items() if lies_on_its_side(probe, turn_between(axis, up), strict)]
    return max(better, key=lambda up: _standing(probe.turned(turn_between(axis, up))), default=axis)


def lies_on_its_side(probe: Probe, turn: Floats, stated: bool) -> bool:
    """Whether the scene clearly stands better after `turn`. An axis that is `stated` takes more to overrule."""
    turned = probe.turned(turn)
    if probe.sides.min() <= 1e-6 * probe.sides.max():
        return False
    if not stated and _is_terrain(turned):
        return True
    (now, floor_now), (then, floor_then) = _standing(probe), _standing(turned)
    if not (stated or floor_now) and floor_then > 0.9 and _slenderness(turned) < _FLAT:
        # A roof has more outlines than the walls under it, but a house on a lawn has only one side to stand on.
        return _outlines(turned, _floor(turned)[0] + 0.1) > 0.08
    if then < 0.08 or (now > 0.08 and _slenderness(probe) < _FLAT):
        return False
    # Partitions stand on an outer wall as much as on the floor, so for a storey the proportions decide.
    is_storey = _slenderness(turned) < _FLAT and _is_furnished_room(turned)
    is_low = _slenderness(turned) < 0.9
    # The backs of a row of houses are no floor, if the ground covers clearly more.
    ratio = now / then if floor_now > floor_then - 0.2 else 0
    if stated:
        # A flatter thing with no floor may be a facade or a relief.
        is_place = not floor_now and floor_then > 0.85 and then > 0.5 and _slenderness(turned) > 0.2
        return is_storey or (
            is_low and then > 0.2 and ratio < 0.3 and (is_place or _is_furnished_room(turned))
        )
    return is_storey or (ratio < 0.8 if is_low else now < 0.03 and then > 0.2)


def _slenderness(probe: Probe) -> float:
    return float(probe.sides[2] / probe.sides[:2].min())


def _is_furnished_room(probe: Probe) -> bool:
    room = find_room(probe)
    return room is not None and room.furnished and not room.cutaway


def _standing(probe: Probe) -> tuple[float, float]:
    """How many more outlines a level cut has just over the floor than high up, and the floor's cover."""
    floor, cover = _floor(probe := _levelled(probe))
    if not cover:
        return 0.0, 0.0
    low, high = (
        np.mean([_outlines(probe, floor + share * (1 - floor)) for share in shares])
        for shares in ((0.02, 0.06), (0.8, 0.92))
    )
    return max(float(low - high), 0.0), cover


def _levelled(probe: Probe) -> Probe:
    """Without the few degrees by which a scan's floor is tilted."""
    normals = probe.cast(probe.grid(16, -0.1), Z).normal
    normals = normals[np.abs(normals[:, 2]) > LEVEL]
    if len(normals) < 50:
        return probe
    up = unit(np.median(normals * np.sign(normals[:, 2:]), axis=0))
    side = unit(np.cross(up, X))
    return probe.turned(np.array([np.cross(side, up), side, up]))


def _floor(probe: Probe) -> tuple[float, float]:
    """The floor's top as a share of the height, and the share of the footprint that it covers, if enough."""
    layers = probe.layers(probe.grid(16, -0.1), Z, 0.4 * probe.sides[2])
    shares = layers.distance / probe.sides[2] - 0.1
    steps = np.linspace(-0.1, 0.3, 41)
    level = np.abs(layers.normal[..., 2]) > LEVEL
    at_step = (np.abs(shares - steps[:, None, None]) < 0.02) & level
    cover = at_step.any(axis=2).mean(axis=1)
    if cover.max() < 0.45:
        return 0.0, 0.0
    top = np.flatnonzero(cover > 0.8 * cover.max())[-1]
    return float(np.median(shares[at_step[top]])), float(cover.max())


def _outlines(probe: Probe, share: float) -> float:
    """The length of the outlines in a level cut, over that of the footprint. Those at its border do not count."""
    spread, counts = np.linspace(1.13 * _BORDER, 1 - 1.07 * _BORDER, _LINES)[:, None], []
    for along, across in ((X, Y), (Y, X)):
        starts = probe.low + (_BORDER * along + spread * across + share * Z) * probe.sides
        counts.append(probe.layers(starts, along, (1 - 2 * _BORDER) * float(probe.sides @ along)).found.sum())
    return float(np.mean(counts)) / (2 * _LINES)


def _is_terrain(probe: Probe) -> bool:
    """Whether it is one wide, uneven sheet. A small one may be a wall or a relief."""
    width = probe.sides[:2].min()
    if width < _MIN_TERRAIN_M or probe.sides[2] > 0.4 * width:
        return False
    layers = probe.layers(probe.grid(16, 1.01), -Z)
    single = layers.found.sum(axis=1) == 1
    return bool(single.mean() > 0.6 and (np.abs(layers.normal[single, 0, 2]) < 0.9999).mean() > 0.5)
