"""What goes where: docks to the south, racks to the north, landmarks on the side walls, and open floor between."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from ..mesh import Mesh, join, xyz
from ..sampling import pick
from ..shapes import patches
from . import goods, landmarks
from .hall import EAST, SOUTH, WEST, Hall
from .signs import (
    BLACK,
    COAT_M,
    WHITE,
    YELLOW,
    arrow,
    badge,
    hazard,
    lettering,
    on_floor,
    outline,
    paint,
    sign,
)

Pieces = Iterator[tuple[str, Mesh]]

_BAYS = 2
_BACK_AISLE_M = 1.9
_MARKING = "Marking"
_NAMES = ("NORTHGATE FREIGHT", "HARBOUR SUPPLY", "KESTREL DEPOT", "RIVERSIDE STORES")


def furnish(rng: Generator, hall: Hall) -> Pieces:
    front_y = hall.depth_m / 2 - _BACK_AISLE_M - _BAYS * goods.BAY_M
    office_wall, bench_wall = pick(rng, ((EAST, WEST), (WEST, EAST)))
    pieces = [*_racks(rng, hall, front_y), *_open_floor(rng, hall, front_y)]
    for wall, zone in ((SOUTH, _docks), (office_wall, _office_side), (bench_wall, _bench_side)):
        # Along a side wall, x runs north on one and south on the other.
        pieces += [
            (name, hall.against(wall, mesh)) for name, mesh in zone(rng, hall, 1 if wall == EAST else -1)
        ]
    yield from (piece for piece in pieces if piece[0] != _MARKING)
    yield "Floor markings", on_floor(join(mesh for name, mesh in pieces if name == _MARKING))


def _racks(rng: Generator, hall: Hall, front_y: float) -> Pieces:
    """Rows that run north: one along each side wall, and three pairs back to back."""
    depth_m, length_m = goods.RACK_DEPTH_M + 0.1, _BAYS * goods.BAY_M
    backs = np.linspace(-hall.width_m / 2, hall.width_m / 2, 5)
    for index, letter in enumerate("ABCD"):
        left, right = backs[index : index + 2]
        for x in (left + depth_m / 2 + 0.02, right - depth_m / 2 - 0.02):
            row = goods.rack(rng, hall, _BAYS).turned(np.pi / 2).at(y=length_m / 2)
            plate = sign(hall.colours[index], letter, 0.5).turned(np.pi).at(y=-0.05, z=2.7)
            yield "Rack", (row + plate).at(x, front_y)
        middle = (left + right) / 2
        yield _MARKING, lettering(hall.colours[index], letter, 1.1).at(middle, front_y + 1.0)
        yield _MARKING, arrow(WHITE, 1.3).turned((-1) ** index * np.pi / 2).at(middle, front_y + 3.5)
        edges = xyz([left + depth_m + 0.2, right - depth_m - 0.2], front_y + length_m / 2, 0)
        yield _MARKING, patches(YELLOW, (0.1, length_m, 0), edges)


def _open_floor(rng: Generator, hall: Hall, front_y: float) -> Pieces:
    """A walkway with a crossing, two columns, lettered badges, and a few low loads to hide people's legs."""
    width_m, walk_y, south_y = hall.width_m - 0.4, front_y - 1.1, -hall.depth_m / 2
    yield _MARKING, patches(paint("35694b"), (width_m, 1.2, 0), (0, walk_y, 0))
    yield _MARKING, patches(YELLOW, (width_m, 0.1, 0), xyz(0, [walk_y - 0.65, walk_y + 0.65], 0))
    for x in (-0.3 * width_m, 0.08 * width_m, 0.35 * width_m):
        yield _MARKING, arrow(WHITE, 1.1).at(x, walk_y, COAT_M)
    cross_x, middle_y = rng.uniform(-1, 1), (south_y + walk_y) / 2 + 0.6
    yield _MARKING, patches(WHITE, (1.6, 0.4, 0), xyz(cross_x, np.arange(walk_y - 1.2, south_y + 3, -0.8), 0))
    for number, side in enumerate((-1, 1)):
        x = side * hall.width_m * 0.3
        yield (
            "Column",
            landmarks.column(hall.colours[4 + number], f"{number + 1}", hall.height_m).at(x, middle_y),
        )
        yield _MARKING, outline(YELLOW, 1.2, 1.2).at(x, middle_y)
        x, near = side * rng.uniform(3.4, 5), rng.uniform(1.8, 2.6)
        colour, sides = hall.colours[5 + number], (40, 6)[number]
        yield _MARKING, badge(colour, f"{rng.integers(10, 100)}", sides).at(x, middle_y + side * near)
        yield (
            "Pallet",
            goods.loaded_pallet(rng, 1.15).turned(rng.normal(0, 0.08)).at(x, middle_y - side * near),
        )
        yield _MARKING, outline(WHITE, 1.8, 1.6, 0.08).at(x, middle_y - side * near)


def _docks(rng: Generator, hall: Hall, _: int) -> Pieces:
    count = int(rng.integers(3, 5))
    xs = np.linspace(1, -1, count) * (hall.width_m / 2 - 3.6)
    for index, x in enumerate(xs):
        yield "Dock", landmarks.dock_door(hall.colours[-1 - index], index + 1).at(x)
        yield _MARKING, hazard(3.4, 0.45).at(x, 0.6)
        yield _MARKING, lettering(YELLOW, f"{index + 1}", 1.0).turned(np.pi).at(x, 1.7)
    for x in (xs[:-1] + xs[1:]) / 2:
        stack = goods.empty_pallets(rng, int(rng.integers(4, 11))) if rng.random() < 0.4 else None
        yield "Pallet", (stack or goods.loaded_pallet(rng, 1.7)).at(x, 0.8)
        yield _MARKING, outline(WHITE, 1.6, 1.4, 0.08).at(x, 0.8)


def _office_side(rng: Generator, hall: Hall, north: int) -> Pieces:
    x = north * (rng.uniform(5.4, 6) - hall.depth_m / 2)
    yield "Office", landmarks.office(hall.colours[1]).at(x)
    yield "Lockers", landmarks.lockers(hall.colours[2:]).at(x + north * 4.3)
    yield "Clock", landmarks.clock(rng).at(x, 0, 4.1)
    yield _MARKING, hazard(1.6, 0.3).at(x + 1.55, 2.9)


def _bench_side(rng: Generator, hall: Hall, north: int) -> Pieces:
    bench, truck, way_out = north * (np.array([4.2, 7.6, 11]) + rng.uniform(-0.2, 0.2, 3) - hall.depth_m / 2)
    yield "Workbench", landmarks.workbench(rng, hall.colours[0]).at(bench)
    yield "Exit", landmarks.fire_exit().at(way_out)
    yield "Name", sign(WHITE, pick(rng, _NAMES), 0.6, BLACK).at(truck, 0, 3.9)
    forklift = landmarks.forklift(pick(rng, (YELLOW, hall.beams))).at(y=-0.5).turned(north * np.pi / 2)
    yield "Forklift", forklift.at(truck, 1.0)
    yield _MARKING, outline(YELLOW, 3.7, 1.7).at(truck, 1.0)
    yield "Cones", landmarks.cone().copies(xyz(truck + np.array([-1.5, 1.5]), 2.1, 0))
