"""The street plan: a crossroads at the origin, four blocks, and a ring road whose far side ends every view.

The main street runs along x. Traffic keeps to the right.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from ....arrays import Floats, length
from ..mesh import rotation, xyz
from ..sampling import heading

LANE_M = 3.4
PARKING_M = 2.2
HALF_ROAD_M = LANE_M + PARKING_M
KERB_M = 0.12
PAVEMENT_M = 5.0
CORNER_M = 4.5
WALK_M = (1.6, 3.4)
"""How far behind the kerb the strip lies on which nothing stands."""
_TURN_M = 6.5
_CENTRE_M = 42.0


@dataclass(frozen=True)
class Side:
    """A straight kerb. Its own x runs along it, the way the traffic goes, and its +y faces the road."""

    origin: Floats
    angle_rad: float
    length_m: float

    def at(self, along_m: ArrayLike, back_m: ArrayLike, z: ArrayLike = KERB_M) -> Floats:
        return self.origin + xyz(along_m, -np.asarray(back_m), z) @ rotation(self.angle_rad).T

    def strip(self, along_m: tuple[float, float], back_m: tuple[float, float], z: float = KERB_M) -> Floats:
        """The corners of a rectangle, anticlockwise."""
        return self.at(np.array(along_m)[[0, 0, 1, 1]], np.array(back_m)[[0, 1, 1, 0]], z)

    @property
    def inner(self) -> bool:
        """Whether it is on one of the two streets that cross at the origin."""
        return bool(length(self.at([0, self.length_m], 0)).min() < 2 * HALF_ROAD_M)

    def central(self, along_m: float) -> bool:
        """Whether a place is in the part of town that has all the detail."""
        return self.inner and bool(length(self.at(along_m, 0)) < _CENTRE_M)


@dataclass(frozen=True)
class Block:
    low: Floats
    high: Floats

    @property
    def centre(self) -> Floats:
        return (self.low + self.high) / 2

    @property
    def size(self) -> Floats:
        return self.high - self.low

    def inset(self, by_m: float) -> "Block":
        return Block(self.low + xyz(by_m, by_m, 0), self.high - xyz(by_m, by_m, 0))

    def corners(self, z: float = 0) -> Floats:
        """Clockwise from the north-west."""
        return self.centre + self.size * xyz([-1, 1, 1, -1], [1, 1, -1, -1], 0) / 2 + xyz(0, 0, z)

    def sides(self) -> list[Side]:
        """North, east, south and west, facing out."""
        return [Side(corner, -k * np.pi / 2, self.size[k % 2]) for k, corner in enumerate(self.corners())]

    def outline(self, radius_m: float, steps: int = 9) -> Floats:
        """Clockwise, with round corners, and ending where it starts."""
        angles = np.pi - np.pi / 2 * (np.arange(4)[:, None] + np.linspace(0, 1, steps))
        points = (self.inset(radius_m).corners()[:, None] + radius_m * heading(angles)).reshape(-1, 3)
        return np.concatenate([points, points[:1]])


@dataclass(frozen=True)
class Layout:
    west_m: float
    east_m: float
    south_m: float
    north_m: float
    """Where the middle of each side of the ring road lies."""

    @classmethod
    def draw(cls, rng: Generator) -> "Layout":
        return cls(*(rng.uniform((66, 66, 52, 52), (76, 76, 60, 60)) * [-1, 1, -1, 1]))

    @property
    def ring(self) -> Block:
        return Block(xyz(self.west_m, self.south_m, 0), xyz(self.east_m, self.north_m, 0))

    def blocks(self) -> list[Block]:
        """From kerb to kerb."""
        corners = (
            xyz([0, x], [0, y], 0)
            for x, y in product((self.west_m, self.east_m), (self.south_m, self.north_m))
        )
        return [Block(*np.sort(pair, axis=0)).inset(HALF_ROAD_M) for pair in corners]

    def rim(self) -> list[Side]:
        """The far kerbs of the ring road, facing in."""
        sides = self.ring.inset(-HALF_ROAD_M).sides()
        return [Side(side.at(side.length_m, 0, 0), side.angle_rad + np.pi, side.length_m) for side in sides]

    def lanes(self) -> list[Floats]:
        """Two loops that never cross: each goes down the main street, and back round its half of the ring."""
        halves = ((self.south_m, 0), (0, self.north_m))
        loops = (Block(xyz(self.west_m, low, 0), xyz(self.east_m, high, 0)) for low, high in halves)
        return [loop.inset(LANE_M / 2).outline(_TURN_M, 25) for loop in loops]
