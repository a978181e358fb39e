"""Furniture for storage and work, with things on it. Each has its back at y = 0 and faces +y."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..mesh import Mesh, join, lattice, xyz
from ..paint import Finish, Paint
from ..sampling import pick
from ..shapes import ball, box, cylinder, patches, rod
from . import clutter
from .art import border, design, writing
from .clutter import Thing, row
from .decor import BLACK, PAPER, STEEL, Decor
from .lamps import table_lamp
from .seating import legs


def fronts(decor: Decor, paint: Paint, width_m: float, height_m: float, columns: int, rows: int) -> Mesh:
    """Panelled doors, or drawers if there are several rows, on the plane y = 0 from z = 0 up."""
    w, h = width_m / columns, height_m / rows
    panel = box(paint, (w - 0.006, h - 0.006, 0.012)) + border(paint, w - 0.006, h - 0.006, 0.045, 0.008).at(
        z=0.012
    )
    parts = []
    for column in range(columns):
        if rows > 1 or h < 0.3:
            handle = box(decor.metal, (0.11, 0.012, 0.026), (0, 0, 0.012))
        else:
            handle = ball(decor.metal, 0.014, ((-1) ** column * (w / 2 - 0.028), 0, 0.018), 1)
        places = xyz((column + 0.5) * w - width_m / 2, (np.arange(rows) + 0.5) * h, 0)
        parts.append((panel + handle).copies(places))
    return join(parts).upright()


def cabinet(decor: Decor, size_m: tuple[float, float, float], columns: int, rows: int) -> Mesh:
    """A bare chest on legs."""
    (width, depth, height), paint = size_m, decor.joinery()
    return join(
        [
            legs(decor.wood, width - 0.12, depth - 0.14, 0.14).at(y=depth / 2),
            box(paint, (width - 0.02, depth - 0.03, height - 0.165), (0, depth / 2 - 0.015, 0.14)),
            box(decor.wood, (width, depth, 0.025), (0, depth / 2, height - 0.025), 0.006),
            fronts(decor, paint, width - 0.04, height - 0.185, columns, rows).at(0, depth - 0.03, 0.15),
        ]
    )


def sideboard(decor: Decor, things: Sequence[Thing] = clutter.ORNAMENTS) -> Mesh:
    rng = decor.rng
    width, height = rng.uniform((1.0, 0.72), (1.7, 0.95))
    chest = cabinet(decor, (width, 0.43, height), *pick(rng, ((2, 3), (3, 1), (4, 1), (3, 2))))
    return chest + join(row(decor, things, width - 0.06, 0.36)).at(0, 0.21, height)


def nightstand(decor: Decor) -> Mesh:
    return cabinet(decor, (0.46, 0.4, 0.55), 1, 2) + table_lamp(decor).at(0, 0.19, 0.55)


def wardrobe(decor: Decor) -> Mesh:
    doors = int(decor.rng.integers(2, 4))
    boxes = join(row(decor, (clutter.carton,), 0.45 * doors, 0.4)).at(0, 0.35, 2.0)
    return cabinet(decor, (0.5 * doors, 0.58, 2.0), doors, 1) + boxes


def bookcase(decor: Decor, things: Sequence[Thing] = clutter.LIBRARY) -> Mesh:
    rng, paint = decor.rng, decor.joinery()
    width, depth, shelves = rng.uniform(0.8, 1.25), 0.3, int(rng.integers(5, 7))
    levels = 0.06 + 0.335 * np.arange(shelves + 1)
    parts = [
        box(paint, (0.026, depth, levels[-1] + 0.03), xyz(np.array([-1, 1]) * width / 2, depth / 2, 0)),
        box(paint, (width - 0.026, depth - 0.01, 0.024), xyz(0, depth / 2, levels)),
        box(paint.dimmed(0.8), (width - 0.026, 0.01, levels[-1]), (0, 0.007, 0)),
    ]
    for z in levels[:-1] + 0.024:
        parts += [thing.at(0, 0.18, z) for thing in row(decor, things, width - 0.04, 0.22, 0.29)]
    return join(parts)


def wall_shelves(decor: Decor, width_m: float, things: Sequence[Thing], count: int = 2) -> Mesh:
    """Boards on brackets. The lowest board's top is at z = 0.1."""
    parts = []
    for z in 0.1 + 0.36 * np.arange(count):
        parts.append(box(decor.wood, (width_m, 0.22, 0.028), (0, 0.11, z - 0.028)))
        parts += [
            rod(decor.metal, (x, 0.005, z - 0.1), (x, 0.17, z - 0.028), 0.006)
            for x in (-0.42 * width_m, 0.42 * width_m)
        ]
        parts += [thing.at(0, 0.115, z) for thing in row(decor, things, width_m - 0.03, 0.2, 0.25)]
    return join(parts)


def table(decor: Decor, width_m: float, depth_m: float, height_m: float) -> Mesh:
    """A bare table, centred on the origin."""
    boards = round(depth_m / 0.18)
    ys = (np.arange(boards) - (boards - 1) / 2) * depth_m / boards
    top = box(
        decor.wood.varied(decor.rng, boards, 0.07),
        (width_m, depth_m / boards, 0.032),
        xyz(0, ys, height_m - 0.032),
        0.002,
    )
    apron = border(decor.wood, width_m - 0.14, depth_m - 0.14, 0.02, 0.06).at(z=height_m - 0.092)
    return join([top, apron, legs(decor.wood, width_m - 0.16, depth_m - 0.16, height_m - 0.034, 0.028)])


def coffee_table(decor: Decor) -> Mesh:
    width = decor.rng.uniform(0.9, 1.2)
    return table(decor, width, 0.56, 0.42) + join(row(decor, clutter.TABLEWARE, width - 0.1, 0.45)).at(z=0.42)


def side_table(decor: Decor) -> Mesh:
    top = cylinder(pick(decor.rng, (decor.wood, Paint.of(Finish.MARBLE, "e3e0da"))), 0.24, 0.025, 36)
    thing = pick(decor.rng, (table_lamp, table_lamp, clutter.bouquet))(decor)
    return join([legs(decor.metal, 0.26, 0.26, 0.52, 0.012), top.at(z=0.52), thing.at(z=0.545)]).at(y=0.25)


def desk(decor: Decor) -> Mesh:
    rng = decor.rng
    keys = lattice(0.02 * np.arange(-7, 8), 0.02 * np.arange(-2, 3), 0.008)
    keyboard = box(STEEL, (0.32, 0.115, 0.008)) + box(BLACK, (0.017, 0.017, 0.005), keys, 0.001)
    letter = patches(PAPER, (0.21, 0.29, 0), (0, 0, 0.0005)) + writing(rng, BLACK, 0.17, 26, 0.009).at(
        z=0.0008
    )
    things = [
        _screen(decor, 0.56).at(0, 0.16),
        keyboard.turned(rng.normal(0, 0.06)).at(0, 0.48),
        letter.turned(rng.normal(0, 0.15)).at(0.42, 0.5),
        table_lamp(decor).at(-0.6, 0.19),
        clutter.mug(decor).at(-0.38, 0.5),
        *(thing.at(0.54, 0.16) for thing in row(decor, clutter.STATIONERY, 0.46, 0.26)),
    ]
    return table(decor, 1.6, 0.7, 0.75).at(y=0.35) + join(things).at(z=0.75)


def television(decor: Decor) -> Mesh:
    sides = (
        thing.at(x, 0.22, 0.5) for x in (-0.72, 0.72) for thing in row(decor, clutter.ORNAMENTS, 0.3, 0.3)
    )
    return join([cabinet(decor, (1.8, 0.42, 0.5), 4, 1), _screen(decor, 1.1).at(0, 0.2, 0.5), *sides])


def _screen(decor: Decor, width_m: float) -> Mesh:
    height_m = width_m * 9 / 16
    image = design(decor).scaled((width_m - 0.02, height_m - 0.02, 0.3)).upright()
    glass = replace(image, finishes=np.full_like(image.finishes, Finish.GLAZE)).at(
        0, 0.0125, 0.1 + height_m / 2
    )
    stand = box(decor.metal, [(0.4 * width_m, 0.16, 0.008), (0.05, 0.015, 0.2)], [(0, 0, 0), (0, -0.02, 0)])
    return join([box(BLACK, (width_m, 0.024, height_m), (0, 0, 0.1)), glass, stand])
