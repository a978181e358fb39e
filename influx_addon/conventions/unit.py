"""Whether a scene's size is believable, and the likeliest unit where it is not.

Heights decide, since a plain may have any width and a ceiling or a house may not have any height.
"""

from dataclasses import dataclass

import numpy as np

from .probe import LEVEL, Probe, Z, ring
from .room import Room, find_room

MIN_OBJECT_M = 0.01
_MIN_ROOM_M = 1.7
_MAX_HALL_M = 60.0
_MAX_OBJECT_M = 50.0
_MAX_SKYLINE_M = 200.0
_MAX_WIDE_SKYLINE_M = 350.0
_MAX_LANDSCAPE_M = 1e6

_UNITS = {1: 0, 0.01: 0, 0.001: 0, 0.0254: 1, 0.1: 1, 10: 0.3, 100: 0, 1000: 0, 39.37: 0.8}
"""Metres per unit, and how rare each is as a negative log. Those above 1 undo a conversion made twice."""


@dataclass(frozen=True)
class Misfit:
    """A length of the scene that cannot be right."""

    wording: str
    """What was measured, with a place for the length."""
    length_m: float
    usual_m: tuple[float, float, float]
    """The least, the typical and the greatest length of such a thing."""

    def describe(self, factor: float = 1.0) -> str:
        metres = self.length_m * factor
        value, unit = (metres / 1e3, "km") if metres >= 999.5 else (metres, "m")
        return self.wording.format(f"{float(f'{value:.3g}'):g} {unit}")

    def likeliest_unit_m(self, unit_m: float) -> float:
        """A known unit that gives a usual length, or else the factor that gives the typical one."""
        least, typical, greatest = self.usual_m
        units = self.length_m / unit_m
        costs = {
            known: abs(np.log(units * known / typical)) + rarity
            for known, rarity in _UNITS.items()
            if least <= units * known <= greatest
        }
        return float(min(costs, key=costs.__getitem__, default=f"{typical / units:.2g}"))


def find_misfit(probe: Probe, min_object_m: float = MIN_OBJECT_M) -> Misfit | None:
    """What is not believable in an upright scene, if anything. A lone object must measure `min_object_m`."""
    size = float(probe.sides.max())
    if not size:
        return None
    if room := find_room(probe):
        if not _is_believable(room, float(probe.sides[2])):
            greatest = 12 if room.width > 3 * room.height else 5.5
            return Misfit("a room {} high", room.height, (2.1, 2.8, greatest))
        if room.height >= _MIN_ROOM_M:
            return None
    lone_object = Misfit("a model {} across", size, (max(0.4, min_object_m), max(1.5, min_object_m), 8))
    if size < min_object_m:
        around = probe.low + probe.sides * [0.5, 0.5, 1] + ring(8) * 4 * min_object_m
        return None if probe.cast(around, -Z).found.mean() > 0.5 else lone_object
    if size < _MAX_OBJECT_M:
        return None
    height = _height_over_ground(probe)
    if not _has_open_ground(probe) and height > max(_MAX_OBJECT_M, 0.15 * size):
        return lone_object
    if height > np.clip(size / 4, _MAX_SKYLINE_M, _MAX_WIDE_SKYLINE_M):
        return Misfit("a place with things {} tall", height, (1.5, 6, 40))
    return Misfit("a landscape {} across", size, (100, 3000, 50_000)) if size > _MAX_LANDSCAPE_M else None


def _is_believable(room: Room, whole_height: float) -> bool:
    if not room.furnished:
        return room.height < _MAX_SKYLINE_M
    # An attic is low in a house that is not, and so is a wide yard's fence.
    if max(room.height, whole_height) < _MIN_ROOM_M:
        return room.width > 6
    # A hall has things of human size in it, or else is much wider than high.
    giants = room.height > 18 and room.furniture_height > 4 and room.width < 3 * room.height
    return room.height < _MAX_HALL_M and not giants


def _height_over_ground(probe: Probe) -> float:
    """How far the taller things rise over the ground under them. Hills are ground."""
    if probe.sides[2] > 0.7 * probe.sides[:2].max():
        return float(np.ptp(np.percentile(probe.landmarks[:, 2], [3, 97])))
    points, bottom = probe.landmarks[::3], probe.low[2] - 0.05 * probe.sides.max()
    layers = probe.layers(points * [1, 1, 0] + bottom * Z, Z)
    flat = np.abs(layers.normal[:, :2, 2]) > 0.9999
    # Terrain may lie over a sea's plane, or on the base of a block.
    covered = flat[:, 0] & ~flat[:, 1] & layers.found[:, 1]
    ground = bottom + np.where(covered, layers.distance[:, 1], layers.distance[:, 0])
    return float(np.percentile(np.maximum(points[:, 2] - ground, 0), 92))


def _has_open_ground(probe: Probe) -> bool:
    """Whether the sky sees level ground between the things that stand on it."""
    tops = probe.cast(probe.grid(16, 1.01), -Z)
    low = tops.found & (tops.distance > 0.8 * probe.sides[2])
    return bool((low & (np.abs(tops.normal[:, 2]) > LEVEL)).mean() > 0.12)
