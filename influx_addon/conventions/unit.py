"""Whether a scene's size is believable, and the likeliest unit where it is not.

Heights decide, since a plain may have any width and a ceiling or a house may not have any height.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from .probe import LEVEL, Probe, Z, ring
from .room import Room, find_room

MIN_OBJECT_M = 0.01
_MIN_ROOM_M = 1.7
_MAX_HOME_M = 18.0
_MAX_HALL_M = 60.0
_MAX_OBJECT_M = 50.0
_MAX_SKYLINE_M = 200.0
_MAX_TOWERS_M = 350.0
_MAX_LANDSCAPE_M = 1e6
_FLAT = 0.9999

_UNITS = {1: 0, 0.01: 0, 0.001: 0, 0.0254: 1, 0.1: 1, 10: 0.3, 100: 0, 1000: 0, 39.37: 0.8}
"""Metres per unit, and how rare each is as a negative log. Those above 1 undo a conversion made twice."""


@dataclass(frozen=True)
class ScaleMismatch:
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


@dataclass(frozen=True)
class _Tops:
    """The scene from above, on a grid over its footprint."""

    depths: Floats
    """Under the highest landmark, as shares of the height. Infinite where there is nothing."""
    normals_z: Floats

    @property
    def is_skyline(self) -> bool:
        """Whether it has flat roofs of many heights."""
        roofs = (self.normals_z > _FLAT) & (self.depths > 0.02) & (self.depths < 0.7)
        return bool(roofs.mean() > 0.15 and len(np.unique(self.depths[roofs].round(2))) >= 7)

    @property
    def flat_roof_share(self) -> float:
        high = self.depths < 0.5
        return float((self.normals_z[high] > _FLAT).sum() / max(high.sum(), 1))

    @property
    def has_open_ground(self) -> bool:
        return bool(((self.normals_z > LEVEL) & (self.depths > 0.8)).mean() > 0.06)


def find_scale_mismatch(probe: Probe, min_object_m: float = MIN_OBJECT_M) -> ScaleMismatch | None:
    """What is not believable in an upright scene, if anything. A lone object must measure `min_object_m`."""
    size = float(probe.sides.max())
    if not size:
        return None
    hits = probe.cast(probe.grid(16, 1.01), -Z)
    tops = _Tops(hits.distance / (probe.sides[2] or size), np.abs(hits.normal[:, 2]))
    room = find_room(probe)
    # Narrow streets have walls all round too.
    if room and not (tops.is_skyline and _MAX_HOME_M < room.height < _MAX_SKYLINE_M):
        if not _is_plausible(room, probe.sides):
            is_hall = room.width > 3 * room.height or 0 < room.furniture_heights[1] < 0.25 * room.height
            return ScaleMismatch("a room {} high", room.height, (2.1, 2.8, 12 if is_hall else 4.6))
        if _MIN_ROOM_M <= room.height < _MAX_HALL_M:
            return None
    lone_object = ScaleMismatch(
        "a model {} across", size, (max(0.4, min_object_m), max(1.5, min_object_m), 8)
    )
    if size < min_object_m:
        around = probe.low + probe.sides * [0.5, 0.5, 1] + ring(8) * 4 * min_object_m
        return None if probe.cast(around, -Z).found.mean() > 0.5 else lone_object
    if size < _MAX_OBJECT_M:
        return None
    height = _height_over_ground(probe)
    place = ScaleMismatch("a place with things {} tall", height, (0.8, 6, 40))
    if probe.sides[2] > _MAX_OBJECT_M and _is_lone_object(tops, height / size, probe.sides[2] / size):
        return place if tops.has_open_ground else lone_object
    has_towers = size > 3 * height and tops.flat_roof_share > 0.7
    if height > (_MAX_TOWERS_M if has_towers else _MAX_SKYLINE_M):
        return place
    return (
        ScaleMismatch("a landscape {} across", size, (100, 3000, 50_000)) if size > _MAX_LANDSCAPE_M else None
    )


def _is_lone_object(tops: _Tops, over_ground: float, height: float) -> bool:
    """Both heights are shares of the scene's longest side."""
    if tops.is_skyline:
        return False
    if tops.has_open_ground:
        return over_ground > 0.45 and tops.flat_roof_share < 0.3
    # Terrain has no level ground either, but it fills its footprint, which limbs and wings do not.
    cover = np.isfinite(tops.depths).mean()
    return bool(over_ground > 0.15 or (cover < 0.85 and height > (0.1 if cover < 0.4 else 0.5)))


def _is_plausible(room: Room, sides: Floats) -> bool:
    if not room.furnished:
        return room.height < _MAX_SKYLINE_M
    # An attic is low in a house that is not, and so is a wide yard's fence.
    if max(room.height, sides[2]) < _MIN_ROOM_M:
        # A cube with one thing in it is a model with an inner shell.
        is_case = room.width < 1.25 * room.height and np.ptp(room.furniture_heights) < 0.05 * room.height
        is_car = room.height > 0.9 and sides[:2].max() > 3 and sides[:2].min() < 2.4
        return bool(room.width > 6 or room.cutaway or is_case or is_car)
    # A hall has things of human size in it, or else is wide and has racks or machines of one size.
    lower, taller = room.furniture_heights
    is_homelike = room.width < 3 * room.height or taller > max(2.5 * lower, 0.55 * room.height)
    giants = room.height > _MAX_HOME_M and lower > 4 and is_homelike
    return room.height < _MAX_HALL_M and not giants


def _height_over_ground(probe: Probe) -> float:
    """How far the taller things rise over the ground under them. Hills are ground."""
    points, bottom = probe.landmarks[::3], probe.low[2] - 0.05 * probe.sides.max()
    layers = probe.layers(points * [1, 1, 0] + bottom * Z, Z)
    is_sheet = (layers.found.sum(axis=1) == 1).mean() > 0.8
    if not is_sheet and probe.sides[2] > 0.7 * probe.sides[:2].max():
        return float(np.ptp(np.percentile(probe.landmarks[:, 2], [3, 97])))
    flat = np.abs(layers.normal[:, :2, 2]) > _FLAT
    # Terrain may lie over a sea's plane, or on the base of a block.
    covered = flat[:, 0] & ~flat[:, 1] & layers.found[:, 1]
    ground = bottom + np.where(covered, layers.distance[:, 1], layers.distance[:, 0])
    return float(np.percentile(np.maximum(points[:, 2] - ground, 0), 92))
