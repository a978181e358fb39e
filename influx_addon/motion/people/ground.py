"""Where people can walk in any scene: on floors, over kerbs and across uneven ground, found by rays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Bools, Floats, length
from ..free_space import FreeSpace
from ..geometry.rays import UP, Surfaces
from . import grids
from .floor import HEADROOM_M, Floor, FloorSurfaces, indoor_cells, on_floor, room_map

CLEARANCE_M = 0.44
"""From a route to the nearest obstacle, which leaves room for a stout person's arms."""
_CELLS_M = (0.1, 0.15)
_CELLS_ACROSS = 170
_MARGIN_M = 4.0
_KERB_M = 0.19
_MAX_SLOPE = 0.35
_MOVER_CELLS = 3
_MOVER_M = 0.5


@dataclass(frozen=True)
class Site:
    """A scene as people meet it."""

    solid: Surfaces
    """All that they cannot wade through."""
    movers: Sequence[Surfaces] = ()
    water: Surfaces | None = None
    walkways: Sequence[Floats] = ()
    """(corners, 3) polygons. If there are any, people keep to them."""


@dataclass(frozen=True)
class Ground:
    floor: Floor
    """Its walkable cells may form several regions."""
    map_m: Floats
    """The ground's height at each cell."""

    def heights(self, places_m: Floats) -> Floats:
        """The exact height at (..., 2) places on or beside the walkable cells."""
        places, back = np.unique(places_m.reshape(-1, 2), axis=0, return_inverse=True)
        near = self.map_m[self.floor.cells(places)]
        drop = self.floor.scene.cast(on_floor(places, near + 1.5 * _KERB_M), -UP).distance - 1.5 * _KERB_M
        return (near - np.where(drop < 1.5 * _KERB_M, drop, 0))[back.ravel()].reshape(places_m.shape[:-1])


def survey_ground(
    site: Site, feet: Floats, centre: Floats, side_m: float, space: FreeSpace | None, frames: range
) -> Ground:
    """The ground in a square about `centre`. `feet` are points on it, and movers are looked for at `frames`."""
    low = np.maximum(feet[:, :2].min(axis=0) - _MARGIN_M, centre[:2] - side_m / 2)
    high = np.minimum(feet[:, :2].max(axis=0) + _MARGIN_M, centre[:2] + side_m / 2)
    cell_m = float(np.clip((high - low).max() / _CELLS_ACROSS, *_CELLS_M))
    places = low + np.moveaxis(np.indices(tuple(np.ceil((high - low) / cell_m).astype(int))), 0, -1) * cell_m
    scene = FloorSurfaces(site.solid, 0.0)
    if site.walkways:
        expected, slack_m = _walkway_heights(site.walkways, places), 2 * _KERB_M
    else:
        expected, slack_m = _interpolated(feet, places), HEADROOM_M - 0.1
    heights, level = _heights(scene, places, expected, slack_m, cell_m)
    if site.water:
        level[level] = ~(site.water.cast(on_floor(places, heights + 3)[level], -UP, 0).distance < 3.02)
    for movers in site.movers:
        level &= ~_swept(movers, on_floor(places, heights), level, frames)
    # The probes pass over a kerb, as a foot does.
    tops = grids.windows(np.where(level, heights, -np.inf), 3).max(axis=(2, 3))
    room = room_map(scene, on_floor(places, np.where(level, tops, 0)), level, cell_m)
    walkable = room >= CLEARANCE_M
    if space and space.indoors:
        walkable &= indoor_cells(space, on_floor(places, heights + 2), walkable)
    return Ground(Floor(scene, low, room, walkable, bool(space and space.indoors), cell_m), heights)


def keep_off(floor: Floor, places_m: Floats, radius_m: float) -> Floor:
    """The floor with something standing at each place. It may fall apart into regions."""
    room, everywhere = floor.room_m, floor.places(np.ones_like(floor.walkable))
    for place in np.unique(np.round(places_m[:, :2], 1), axis=0):
        room = np.minimum(room, length(everywhere - place).reshape(room.shape) - radius_m - 0.07)
    return replace(floor, room_m=room, walkable=floor.walkable & (room >= CLEARANCE_M))


def _interpolated(feet: Floats, places: Floats) -> Floats:
    weights = (length(places[::4, ::4, None] - feet[:, :2]) + 0.5) ** -6.0
    coarse = (weights * feet[:, 2]).sum(axis=-1) / weights.sum(axis=-1)
    return coarse.repeat(4, axis=0).repeat(4, axis=1)[: places.shape[0], : places.shape[1]]


def _walkway_heights(walkways: Sequence[Floats], places: Floats) -> Floats:
    """NaN off the walkways."""
    heights, (x, y) = np.full(places.shape[:2], np.nan), np.moveaxis(places, -1, 0)
    for polygon in walkways:
        near = ((places >= polygon[:, :2].min(axis=0)) & (places <= polygon[:, :2].max(axis=0))).all(axis=-1)
        inside = np.zeros(near.sum(), bool)
        for a, b in zip(polygon, np.roll(polygon, 1, axis=0), strict=True):
            if a[1] != b[1]:
                crossing = a[0] + (y[near] - a[1]) * (b[0] - a[0]) / (b[1] - a[1])
                inside ^= ((a[1] > y[near]) != (b[1] > y[near])) & (x[near] < crossing)
        heights[near] = np.where(inside, np.fmax(heights[near], polygon[:, 2].mean()), heights[near])
    return heights


def _heights(
    scene: FloorSurfaces, places: Floats, expected: Floats, slack_m: float, cell_m: float
) -> tuple[Floats, Bools]:
    """The height of each cell, and whether one can stand there and step to its neighbours."""
    asked, heights = np.isfinite(expected), np.full(expected.shape, np.nan)
    hits = scene.cast(on_floor(places, expected + HEADROOM_M)[asked], -UP)
    good = (np.abs(hits.distance - HEADROOM_M) < slack_m) & (np.abs(hits.normal[:, 2]) > 0.5)
    heights[asked] = np.where(good, expected[asked] + HEADROOM_M - hits.distance, np.nan)
    # An unknown neighbour is an edge already, and needs no wider berth.
    around = grids.windows(heights, 3) - heights[..., None, None]
    level = np.isfinite(heights) & (np.nan_to_num(np.abs(around)).max(axis=(2, 3)) < _KERB_M)
    # One kerb is walked over, but not stairs or a steep bank.
    reach = round(0.3 / cell_m)
    wider = grids.windows(np.where(level, heights, np.nan), 2 * reach + 1) - heights[..., None, None]
    ends = np.nan_to_num(wider[..., ::reach, ::reach]).reshape(*heights.shape, 9)
    gentle = np.abs(ends - ends[..., ::-1]).max(axis=-1) < 2 * 2**0.5 * reach * cell_m * _MAX_SLOPE
    return np.nan_to_num(heights), np.pad((level & gentle)[1:-1, 1:-1], 1)


def _swept(movers: Surfaces, feet: Floats, level: Bools, frames: range) -> Bools:
    """The cells that something passes over at any time."""
    n = _MOVER_CELLS
    asked = grids.windows(level * 1.0, n).max(axis=(2, 3))[1::n, 1::n] > 0
    free, points = asked.copy(), feet[1::n, 1::n, None] + np.array([0.55, 1.35])[:, None] * UP
    for frame in frames:
        free[free] = movers.clear(points[free], frame, _MOVER_M).all(axis=1)
    swept = np.pad(asked & ~free, (0, 1)).repeat(n, axis=0).repeat(n, axis=1)
    return swept[: level.shape[0], : level.shape[1]]
