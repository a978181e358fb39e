"""Which enclosed places are rooms, and which are the insides of solids and hollow models.

Normals alone cannot tell: a downloaded room's may point outwards, and a solid's inwards. What lies in the
enclosure can. Furniture stands on its floor and under its ceiling, where a beam that passes through sticks out.
"""

from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Floats, Ints, dot, length, unit
from .loose_parts import grown
from .rays import UP, Hits, Surfaces, in_sight

_NEIGHBOURS = 10
_MAX_LOOKOUTS = 24
_MAX_THINGS = 400
_WELL_FURNISHED = 6
_MAX_BARE_ASPECT = 12


def ring(count: int, rise: float = 0.0) -> Floats:
    """Unit directions evenly round the vertical, with the slope `rise`."""
    turn = (np.arange(count) + 0.3) * 2 * np.pi / count
    return unit(np.column_stack([np.cos(turn), np.sin(turn), np.full(count, rise)]))


_LEVEL = ring(12)
_AROUND = np.concatenate([_LEVEL, ring(5, 1.2), ring(7, -0.6)])
_SKYWARDS = np.concatenate([ring(19, 0.2), ring(17, 0.6), ring(9, 2), [UP]])
_ALL_ROUND = np.concatenate(
    [_SKYWARDS[::3], ring(23), ring(29, -0.2), ring(19, -0.45), ring(7, -1.5), ring(3, -9), ring(3, 9)]
)


@dataclass(frozen=True)
class Surroundings:
    """What rays in all directions say of each of some points."""

    walled: Bools
    behind_faces: Bools
    """Nearly every ray meets the back of a face: a solid, or a room whose normals point outwards."""
    reach_m: Floats
    open_sky: Floats


def surroundings(surfaces: Surfaces, points: Floats, frames: Ints | int) -> Surroundings:
    hits = surfaces.cast(points[:, None], _AROUND, np.reshape(frames, (-1, 1)))
    level, above = slice(len(_LEVEL)), slice(len(_LEVEL) + 5)
    return Surroundings(
        walled=_walled(Hits(hits.distance[:, level], hits.normal[:, level])),
        behind_faces=(dot(hits.normal, _AROUND)[:, above] > 0).mean(axis=1) > 0.8,
        reach_m=np.median(hits.distance, axis=1),
        open_sky=1 - hits.found[:, above].mean(axis=1),
    )


def within_walls(surfaces: Surfaces, points: Floats, frames: Ints | int) -> Bools:
    return _walled(surfaces.cast(points[:, None], _LEVEL, np.reshape(frames, (-1, 1))))


def rooms_and_open_air(
    surfaces: Surfaces, points: Floats, around: Surroundings, landmarks: Floats, headroom_m: float
) -> tuple[Bools, Bools]:
    """Which points lie in a room, and which lie in no solid, at the first frame.

    An enclosure lower than `headroom_m`, such as a car's, is no room.
    """
    enclosed = around.walled | (around.open_sky < 0.2)
    sky = np.ones(len(points))
    sky[enclosed] = 1 - surfaces.cast(points[enclosed, None], _SKYWARDS, 0).found.mean(axis=1)
    enclosed &= around.walled | (sky < 0.1)
    rooms, free = np.zeros(len(points), bool), ~around.behind_faces
    for members in _groups(surfaces, points, np.flatnonzero(enclosed)):
        cell = _Cell(surfaces, points[members], landmarks)
        low = cell.roofed and cell.sides[2] < headroom_m
        if not low and cell.is_room(walled=bool(around.walled[members].mean() > 0.3)):
            rooms[members] = free[members] = True
        elif sky[members].mean() < 0.002 or (sky[members].mean() < 0.1 and cell.is_holed_solid()):
            free[members] = False
    return rooms, free


def _walled(hits: Hits) -> Bools:
    """Whether each ring of `_LEVEL` rays is closed in, and mostly by upright faces."""
    upright = hits.found & (np.abs(hits.normal[..., 2]) < 0.1)
    return (hits.found.mean(axis=1) > 0.8) & (upright.mean(axis=1) > 0.55)


def _groups(surfaces: Surfaces, points: Floats, which: Ints) -> list[Ints]:
    """The points `which`, in groups that lines of sight join."""
    places = points[which]
    nearest = np.argsort(length(places[:, None] - places), axis=1)
    # A few far ones too, which join the clusters that trials form in one room.
    others = np.column_stack([nearest[:, 1 : _NEIGHBOURS + 1], nearest[:, _NEIGHBOURS :: 4 * _NEIGHBOURS]])
    a, column = np.nonzero(in_sight(surfaces, places[:, None], places[others], 0))
    b, group = others[a, column], np.arange(len(which))
    while (group[a] != group[b]).any():
        np.minimum.at(group, a, group[b])
        np.minimum.at(group, b, group[a])
    return [which[group == name] for name in np.unique(group)]


class _Cell:
    """The space that a group of enclosed points sees."""

    def __init__(self, surfaces: Surfaces, points: Floats, landmarks: Floats) -> None:
        self.surfaces, self.parts = surfaces, surfaces.loose_parts()
        lookouts = points[:_MAX_LOOKOUTS]
        hits = surfaces.cast(lookouts[:, None], _ALL_ROUND, 0)
        lookout, ray = np.nonzero(hits.found)
        self.directions = _ALL_ROUND[ray]
        self.seen = lookouts[lookout] + self.directions * hits.distance[hits.found][:, None]
        self.backs = float((dot(hits.normal, _ALL_ROUND)[hits.found] > 0).mean())
        below = surfaces.cast(lookouts[:, None], ring(5, -9), 0)
        # The ground that shows through a window may lie lower.
        self.floor_m = float(np.percentile(lookouts[:, 2] - np.minimum(below.distance.min(axis=1), 1e6), 30))
        self.floored = bool((np.abs(below.normal[..., 2]) > 0.97).mean() > 0.5)
        self.roofed = bool(surfaces.cast(lookouts, UP, 0).found.mean() > 0.5)
        # What shows through a window is no part of it.
        self.box = np.percentile(self.seen, [1.5, 98.5], axis=0)
        self.sides = self.box[1] - self.box[0]
        self.slack = 0.01 * float(length(self.sides))
        within = (landmarks > self.box[0] - 3 * self.slack) & (landmarks < self.box[1] + 3 * self.slack)
        self.detail = float(within.all(axis=1).mean())
        """Its share of the scene's landmarks."""

    def is_room(self, *, walled: bool) -> bool:
        things, inwards = self._things(), self.backs < 0.3
        if not (walled or self.floored):
            return False
        if things >= _WELL_FURNISHED and (inwards or (walled and self.detail > 0.15)):
            return True
        if things and walled and self.detail > 0.5:
            return True
        # With nothing in it, it must be most of the scene, and made to be seen from within.
        roomy = self.floored and self.sides.max() < _MAX_BARE_ASPECT * self.sides.min()
        return bool(roomy and self.backs < 0.1 and self.detail > 0.6 and not self._has_outer_shell())

    def is_holed_solid(self) -> bool:
        """A tree's crown is one instance too, but its leaves face both ways."""
        return abs(self.backs - 0.5) > 0.3 and self._is_one_part()

    def _is_one_part(self) -> bool:
        """Whether one loose part holds it closely."""
        holds = (self.parts.low < self.box[0] + self.slack) & (self.parts.high > self.box[1] - self.slack)
        return bool((holds.all(axis=1) & (self.parts.diagonal < 2.5 * length(self.sides))).any())

    def _things(self) -> int:
        """How many loose parts stand in it, in sight."""
        parts, floor = self.parts, max(self.floor_m, self.box[0, 2])
        things = parts.where(
            (parts.share_within(grown(self.box, self.slack)) > 0.75)
            & (parts.sides[:, :2] < 0.7 * self.sides[:2]).all(axis=1)
            & (parts.low[:, 2] < floor + max(0.3, 0.08 * self.sides[2]))
            & (parts.high[:, 2] > floor + min(0.2, 0.05 * self.sides[2]))
        )
        things = things.where(np.argsort(-things.diagonal)[:_MAX_THINGS])
        low, high = things.low[:, None] - 1e-3, things.high[:, None] + 1e-3
        above_floor = self.seen[self.seen[:, 2] > floor + 0.02 * self.sides[2]]
        counted = ((above_floor > low) & (above_floor < high)).all(axis=2).any(axis=1)
        if self.roofed:
            # The trim of a façade shows from within too, but part of it is under the open sky.
            corners = np.where([[0, 0, 1], [0, 1, 1], [1, 0, 1], [1, 1, 1]], high, low)
            corners[..., 2] = np.minimum(corners[..., 2], self.box[1, 2] - 0.1 * self.sides[2])
            corners[..., :2] += 0.4 * ((low + high)[..., :2] / 2 - corners[..., :2])
            counted &= self.surfaces.cast(corners, UP, 0).found.all(axis=1)
        return int(counted.sum())

    def _has_outer_shell(self) -> bool:
        upwards = self.directions[:, 2] >= 0
        directions = self.directions[upwards]
        beyond = self.surfaces.cast(self.seen[upwards] + 1e-4 * directions, directions, 0)
        return bool(beyond.found.mean() > 0.7) and self._is_one_part()
