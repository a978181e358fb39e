"""Flat designs: pictures, rugs, clock faces and print. As geometry they stay sharp at any zoom."""

import numpy as np
from numpy.random import Generator

from ....arrays import Floats
from ..foliage import leaf
from ..mesh import UP, Mesh, join, lattice, rotation, xyz
from ..paint import Finish, Paint, blend, shades
from ..sampling import NoiseField, heading, pick
from ..shapes import box, cylinder, lathe, patches, polygons, sheet
from .decor import BLACK, PAPER, Decor

_LAYER_M = 0.0002


def picture(decor: Decor, width_m: float, height_m: float) -> Mesh:
    """A framed picture against the wall y = 0, with its lower edge at z = 0."""
    rng = decor.rng
    moulding_m = 0.012 + 0.025 * min(width_m, height_m)
    margin_m = moulding_m + pick(rng, (0.0, 0.12, 0.15)) * min(width_m, height_m)
    canvas = design(decor).scaled((width_m - 2 * margin_m, height_m - 2 * margin_m, 1)).at(z=0.0125)
    frame = border(pick(rng, (decor.wood, BLACK, decor.metal)), width_m, height_m, moulding_m, 0.026)
    mount = box(PAPER, (width_m - moulding_m, height_m - moulding_m, 0.012))
    return join([frame, mount, canvas]).upright().at(z=height_m / 2)


def design(decor: Decor) -> Mesh:
    """An image in the unit square around the origin, facing up."""
    return pick(decor.rng, (_landscape, _landscape, _shapes, _sprig, _poster))(decor)


def border(paint: Paint, width_m: float, height_m: float, bar_m: float, depth_m: float) -> Mesh:
    """A rectangular frame that lies on z = 0, centred on the origin."""
    x, y = (width_m - bar_m) / 2, (height_m - bar_m) / 2
    sizes = [(width_m, bar_m, depth_m)] * 2 + [(bar_m, height_m - 2 * bar_m, depth_m)] * 2
    return box(paint, sizes, [(0, -y, 0), (0, y, 0), (-x, 0, 0), (x, 0, 0)])


def writing(rng: Generator, ink: Paint, width_m: float, lines: int, line_m: float) -> Mesh:
    """Marks that pass for lines of print, centred on the origin and facing up."""
    letters = max(2, int(width_m / (0.5 * line_m)))
    row, column = np.nonzero((rng.random((lines, letters)) > 0.17) | (np.arange(letters) == 0))
    tall = rng.choice([0.4, 0.4, 0.62], len(row)) * line_m
    sizes = xyz(rng.uniform(0.4, 0.8, len(row)) * width_m / letters, tall, 0)
    return patches(
        ink, sizes, xyz(((column + 0.5) / letters - 0.5) * width_m, (row - lines / 2) * line_m + tall / 2, 0)
    )


def rug(decor: Decor, width_m: float, depth_m: float) -> Mesh:
    """A woven rug with a border, a repeating figure and fringes, centred on the origin."""
    rng, knot_m = decor.rng, 0.03
    nx, ny = int(width_m / knot_m / 2), int(depth_m / knot_m / 2)
    i, j = np.mgrid[-nx : nx + 1, -ny : ny + 1].reshape(2, -1)
    period = rng.integers(7, 15)
    u, v = (np.abs((k + period) % (2 * period) - period) for k in (i, j))
    figure = pick(rng, ((u + v) // 2, (np.abs(i) + v) // 3, np.minimum(u, v) + (u + v) // 4, (u * v) // 7))
    edge = np.minimum(nx - np.abs(i), ny - np.abs(j))
    yarns = np.vstack([decor.accents, decor.pale * 0.8, decor.strong])
    index = np.where(edge < 9, 20 + edge // 2 + 8 * ((edge // 2 == 2) & ((i + j) % 4 < 2)), figure % 7)
    dyed = blend(yarns[rng.integers(0, len(yarns), 40)][index], decor.pale * 0.6, rng.uniform(0, 0.3))
    wool = Paint(Finish.FABRIC, dyed * rng.uniform(0.9, 1.1, (len(i), 1)))
    size = np.array([2 * nx + 1, 2 * ny + 1, 0]) * knot_m
    ys = np.linspace(-0.5, 0.5, 4 * ny) * size[1]
    threads = xyz(np.array([[-1], [1]]) * (size[0] / 2 + 0.025), ys + rng.normal(0, 0.003, len(ys)), 0.002)
    return join(
        [
            box(Paint(Finish.FABRIC, decor.strong), size + 0.008 * UP),
            patches(wool, (knot_m, knot_m, 0), xyz(i * knot_m, j * knot_m, 0.0085)),
            patches(Paint(Finish.FABRIC, decor.pale), (0.05, 0.005, 0), threads),
        ]
    )


def clock(decor: Decor) -> Mesh:
    radius_m = decor.rng.uniform(0.14, 0.22)
    rim = lathe(pick(decor.rng, (decor.wood, decor.metal)), [(1.1, 0), (1.1, 0.2), (1, 0.2), (1, 0)], 40)
    turns = rotation(np.arange(60) * np.pi / 30)
    ticks = (
        patches(BLACK, size, (0, 0.84, 0.11)).copies(np.zeros((60 // every, 3)), turns[::every])
        for size, every in (((0.012, 0.06, 0), 1), ((0.045, 0.2, 0), 5))
    )
    hands = (
        box(BLACK, (0.045, reach, 0.01), (0, 0.4 * reach, z)).turned(decor.rng.uniform(0, 6))
        for reach, z in ((0.55, 0.13), (0.85, 0.15))
    )
    minutes, hours = ticks
    dial = join([rim, cylinder(PAPER, 1, 0.1, 40), minutes, hours.at(z=0.005), *hands])
    return dial.scaled(radius_m).upright().at(z=1.1 * radius_m)


def _ink(colours: Floats) -> Paint:
    return Paint(Finish.PLASTER, colours)


def _disc(colour: Floats, radius: float) -> Mesh:
    return polygons(_ink(colour), radius * heading(np.linspace(0, 2 * np.pi, 40, endpoint=False)))


def _stack(background: Floats, layers: list[Mesh]) -> Mesh:
    """Layers of a design in the unit square, each just above the last."""
    ground = patches(_ink(background), (1, 1, 0), (0, 0, 0))
    return join(layer.at(z=k * _LAYER_M) for k, layer in enumerate([ground, *layers]))


def _landscape(decor: Decor) -> Mesh:
    rng = decor.rng
    air, land, sun = shades(rng, decor.accents, 3)
    air, x = blend(air, decor.pale, 0.65), np.linspace(-0.5, 0.5, 60)
    layers = [_disc(sun, 0.1).at(rng.uniform(-0.3, 0.3), 0.27)]
    for k in range(5):
        ridge = 0.17 - 0.13 * k + 0.04 * NoiseField.draw(rng, 0.7, 3)(xyz(x, 0, 0))
        colour = blend(air, land * 0.4, (0.35, 0.6, 0.8, 0.92, 1.0)[k])
        layers.append(sheet(_ink(colour), xyz(x, np.stack([np.full(60, -0.5), ridge.clip(-0.49)]), 0)))
    return _stack(air, layers)


def _shapes(decor: Decor) -> Mesh:
    rng, cells = decor.rng, int(decor.rng.integers(2, 6))
    steps = (np.arange(cells) + 0.5) / cells - 0.5
    centres = lattice(steps, steps)
    inks = np.vstack([decor.accents, decor.pale, decor.pale, decor.strong * 0.3])
    fan = np.vstack([np.zeros(3), heading(np.linspace(0, np.pi / 2, pick(rng, (2, 14, 14))))]) - [0.5, 0.5, 0]
    turns = rotation(rng.integers(0, 4, len(centres)) * np.pi / 2) / cells
    tiles = patches(_ink(shades(rng, inks, len(centres))), (1 / cells, 1 / cells, 0), centres)
    return _stack(
        decor.pale,
        [tiles, polygons(_ink(np.ones(3)), fan).copies(centres, turns, shades(rng, inks, len(centres)))],
    )


def _sprig(decor: Decor) -> Mesh:
    rng, t = decor.rng, np.linspace(0, 1, 14)
    spine = xyz(rng.uniform(-0.15, 0.15) * t**2, 0.68 * t - 0.42, 0)
    green = blend(decor.strong, np.array([0.04, 0.1, 0.04]), 0.7)
    turns = rotation(np.pi / 2 + (-1) ** np.arange(14) * (1.15 - 0.7 * t)) * (0.3 - 0.13 * t)[:, None, None]
    blade = leaf(0.36, 7, finish=Finish.PLASTER).scaled((1, 1, 0))
    foliage = blade.copies(spine + t[:, None] * UP * _LAYER_M, turns, shades(rng, green, 14, 0.4))
    stem = sheet(_ink(green), spine[:, None] + np.array([(-0.005, 0, 0), (0.005, 0, 0)]))
    halo = _disc(blend(decor.accents[0], decor.pale, 0.4), 0.3).at(0.08, 0.1)
    return _stack(PAPER.colour, [halo, stem, foliage])


def _poster(decor: Decor) -> Mesh:
    rng = decor.rng
    radii = np.linspace(0.3, 0.06, 5)
    rings = [_disc(c, r).at((0.3 - r) * 0.6, 0.14) for c, r in zip(decor.assorted(5), radii, strict=True)]
    text = writing(rng, BLACK, 0.7, 1, 0.11).at(y=-0.23) + writing(rng, BLACK, 0.7, 4, 0.03).at(y=-0.38)
    return _stack(decor.pale, [*rings, text])
