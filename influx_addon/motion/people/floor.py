"""The level floor of a scene, as a map of how much room a walker has."""

from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Bools, Floats, Ints, length
from ...errors import InfluxError
from ...preset.sections.staging import CameraPath
from ..free_space import FreeSpace, find_free_space
from ..geometry.rays import UP, Hits, Surfaces
from ..styles import STYLES
from . import grids

HEADROOM_M = 1.95
CLEARANCE_M = 0.34
"""From a route to the nearest obstacle."""
_CELL_M = 0.1
_MAX_SIDE_M = 30.0
_OPEN_SIDE_M = 20.0
_MIN_AREA_M2 = 2.0
# A rug or a threshold is walked over.
_LEVEL_M = 0.03
_PROBE_M = 0.16


@dataclass(frozen=True)
class FloorSurfaces:
    """A scene's surfaces at its first frame, with the floor moved to Z = 0."""

    surfaces: Surfaces
    floor_z_m: float

    def cast(self, origins: Floats, directions: Floats) -> Hits:
        return self.surfaces.cast(origins + self.floor_z_m * UP, directions, 0)

    def clear(self, points: Floats, radius: float) -> Bools:
        return self.surfaces.clear(points + self.floor_z_m * UP, 0, radius)

    def sees(self, eyes: Floats, points: Floats) -> Bools:
        """Whether nothing lies between each eye and its point, which may itself be on a surface."""
        reach = length(points - eyes)
        return self.cast(eyes, (points - eyes) / reach[..., None]).distance > reach - 0.02


@dataclass(frozen=True)
class Floor:
    scene: FloorSurfaces
    corner_m: Floats
    """X and Y of the first cell's centre. The first axis of a map runs along X."""
    room_m: Floats
    """From each cell to the nearest obstacle or edge."""
    walkable: Bools
    """One connected region."""
    indoors: bool
    cell_m: float = _CELL_M

    @property
    def area_m2(self) -> float:
        return float(self.walkable.sum()) * self.cell_m**2

    def places(self, cells: Bools) -> Floats:
        """(count, 2) centres of the chosen cells."""
        return self.corner_m + np.argwhere(cells) * self.cell_m

    def cells(self, places_m: Floats) -> tuple[Ints, Ints]:
        """An index into the maps, whose border is never walkable."""
        index = np.rint((places_m[..., :2] - self.corner_m) / self.cell_m).astype(int)
        index = np.clip(index, 0, np.array(self.room_m.shape) - 1)
        return index[..., 0], index[..., 1]

    def without(self, places_m: Floats, radius_m: float) -> "Floor":
        """The floor with something standing at each place."""
        everywhere = self.places(np.ones_like(self.walkable))
        gap = length(everywhere[:, None] - places_m[:, :2]).min(axis=1, initial=np.inf) - radius_m
        room = np.minimum(self.room_m, gap.reshape(self.room_m.shape))
        return replace(self, room_m=room, walkable=_largest(self.walkable & (room >= CLEARANCE_M), 1.0))


def on_floor(places_m: Floats, height_m: Floats | float = 0.0) -> Floats:
    """Points at a height over places on the floor."""
    return np.stack(np.broadcast_arrays(places_m[..., 0], places_m[..., 1], height_m), axis=-1)


def find_floor(
    surfaces: Surfaces, rng: np.random.Generator, name: str, around: Floats | None = None
) -> Floor:
    """The largest stretch of level floor: near the places `around`, or else where the scene has detail."""
    where, way_out = ("", "Add one") if around is None else (" in view of its cameras", "Turn them to one")
    refusal = InfluxError(
        f"{name} has no level floor{where} for people to walk on. {way_out}, or correct scene.metres_per_unit."
    )
    walking = STYLES["walking"]
    try:
        space = next(find_free_space(surfaces, CameraPath(height_m=walking.height_m), walking, rng, name))
    except InfluxError:
        raise refusal from None
    starts = space.stations if around is None else around
    below = surfaces.cast(starts, -UP, 0)
    feet = (starts - np.nan_to_num(below.distance, posinf=0)[:, None] * UP)[
        np.abs(below.normal[:, 2]) > 0.9999
    ]
    if not len(feet):
        raise refusal
    heights = np.sort(feet[:, 2])
    height = heights[(np.abs(heights[:, None] - heights) < 0.001).sum(axis=1).argmax()]
    # Rays are good to a few micrometres, and a floor at zero should leave the scene's axes as they are.
    scene = FloorSurfaces(surfaces, round(float(height), 4) + 0.0)
    feet = feet[np.abs(feet[:, 2] - height) < _LEVEL_M, :2]
    centre, half = np.median(feet, axis=0), (_MAX_SIDE_M if space.indoors else _OPEN_SIDE_M) / 2
    low, high = (
        np.maximum(feet.min(axis=0) - 8, centre - half),
        np.minimum(feet.max(axis=0) + 8, centre + half),
    )
    shape = tuple(np.ceil((high - low) / _CELL_M).astype(int))
    places = low + np.moveaxis(np.indices(shape), 0, -1) * _CELL_M
    level = np.abs(scene.cast(on_floor(places, HEADROOM_M), -UP).distance - HEADROOM_M) < _LEVEL_M
    room = room_map(scene, on_floor(places), np.pad(level[1:-1, 1:-1], 1), _CELL_M)
    floor = Floor(scene, low, room, room >= CLEARANCE_M, space.indoors)
    walkable = floor.walkable
    if space.indoors:
        walkable = walkable & indoor_cells(space, on_floor(places, height + 2), walkable)
    # The floor goes on inside a solid, so a region counts by the places that are known to be in the open.
    votes = np.full(shape, 1e-4)
    np.add.at(votes, floor.cells(feet), 1)
    floor = replace(floor, walkable=_largest(walkable, votes))
    if floor.area_m2 < _MIN_AREA_M2:
        raise refusal
    return floor


def room_map(scene: FloorSurfaces, feet: Floats, level: Bools, cell_m: float) -> Floats:
    """From each cell of a map of points on the ground to the nearest obstacle, or cell that is not `level`."""
    # Rays from above miss walls and thin things. Spheres find them, and one large sphere spares many small ones.
    free, doubtful = level.copy(), level.copy()
    doubtful[level] = ~scene.clear(feet[level] + UP, 0.95)
    for height in np.arange(_PROBE_M + 2 * _LEVEL_M, HEADROOM_M, 1.6 * _PROBE_M):
        free[doubtful] = scene.clear(feet[doubtful] + height * UP, _PROBE_M)
        doubtful &= free
    to_edge, to_sphere = (grids.distance_transform(cells) * cell_m for cells in (level, free | ~level))
    if (free | ~level).all():
        return to_edge - cell_m / 2
    return np.minimum(to_edge - cell_m / 2, to_sphere + _PROBE_M - cell_m) * free


def indoor_cells(space: FreeSpace, points: Floats, wanted: Bools) -> Bools:
    """The test is costly, so it is made at every fourth point and smoothed. Open doors let a few rays out."""
    coarse = wanted[::4, ::4]
    failed = np.zeros(coarse.shape)
    failed[coarse] = ~space.within_walls(points[::4, ::4][coarse], 0)
    failures, tests = (grids.windows(cells * 1.0, 5).mean(axis=(2, 3)) for cells in (failed, coarse))
    passed = failures <= 0.7 * tests + 1e-9
    return passed.repeat(4, axis=0).repeat(4, axis=1)[: wanted.shape[0], : wanted.shape[1]]


def _largest(cells: Bools, votes: Floats | float) -> Bools:
    regions = grids.regions(cells)
    totals = np.bincount(regions.ravel(), np.broadcast_to(votes, cells.shape).ravel())
    return regions == 1 + totals[1:].argmax() if cells.any() else cells
