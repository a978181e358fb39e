"""Street furniture. Each piece stands on the origin and faces +y, which is towards the road."""

import numpy as np
from numpy.random import Generator

from ....arrays import Floats
from ..mesh import Mesh, join, lattice, rotation, xyz
from ..paint import Finish, Paint
from ..sampling import heading, pick
from ..shapes import ball, box, cushion, cylinder, lathe, polygons, rounded, tubes
from ..warehouse.signs import disc
from .parts import (
    IRON,
    RUBBER,
    STEEL,
    STONE,
    TIMBER,
    WHITE,
    ZINC,
    aligned,
    any_of,
    bars,
    panels,
    pipe,
    slabs,
    two_sided,
    words,
)

_LAMP_GLASS = Paint.of(Finish.LAMP_GLASS, "d9d8cf")
_RED, _BLUE = Paint.of(Finish.SATIN, "b81d18"), Paint.of(Finish.SATIN, "1a4c9c")
_STREETS = (
    "HIGH STREET",
    "MILL LANE",
    "PARK ROAD",
    "KING STREET",
    "ELM AVENUE",
    "STATION ROAD",
    "BRIDGE WAY",
)


def lantern(paint: Paint) -> tuple[Mesh, Floats]:
    """A cast-iron lamp, and the place just under its glass from which it shines."""
    post = [
        (0.16, 0),
        (0.16, 0.12),
        (0.11, 0.2),
        (0.1, 0.9),
        (0.125, 0.95),
        (0.06, 1.1),
        (0.042, 3.9),
        (0.07, 3.95),
        (0, 4.1),
    ]
    arm = pipe(paint, [(0, 0, 3.7), (0, 0.05, 4.6), (0, 0.7, 4.7), (0, 0.7, 4.3)], 0.025)
    cap = lathe(paint, [(0, 4.05), (0.28, 4.05), (0.1, 4.22), (0.04, 4.34)], 6)
    glass = lathe(_LAMP_GLASS, [(0, 3.65), (0.12, 3.65), (0.22, 4.05)], 6)
    around = heading(np.arange(6) * np.pi / 3)[:, None]
    ribs = bars(paint, around * np.array([[0.12], [0.22]]) + xyz(0, 0, [3.65, 4.05]), 0.012, 4)
    return join([lathe(paint, post, 12), arm, join([cap, glass, ribs]).at(y=0.7)]), xyz(0, 0.7, 3.5)


def mast_lamp(paint: Paint) -> tuple[Mesh, Floats]:
    """A modern lamp that reaches over the road, and the place from which it shines."""
    post = lathe(paint, [(0.1, 0), (0.1, 1.1), (0.07, 1.2), (0.045, 5.8)], 12)
    arm = pipe(paint, [(0, 0, 5.7), (0, 0, 6.7), (0, 1.3, 6.8)], 0.04)
    head = box(paint, (0.28, 0.75, 0.1), (0, 1.6, 6.74), 0.03) + slabs(
        _LAMP_GLASS, (0.2, 0.5, 0.03), (0, 1.65, 6.715)
    )
    return join([post, arm, head]), xyz(0, 1.65, 6.55)


def traffic_light(go: bool) -> Mesh:
    """Its lamps face −x, where the traffic comes from."""
    parts = [
        box(IRON, (0.3, 0.22, 0.95), (0, 0.16, 2.3), 0.03),
        slabs(WHITE, (0.46, 0.012, 1.1), (0, 0.07, 2.225)),
    ]
    hood = lathe(IRON, [(0.115, 0), (0.115, 0.16)], 12)
    hood = hood.only(hood.points[hood.triangles].mean(axis=1)[:, 1] > -0.04)
    for z, code, lit in ((3.07, "ff2410", not go), (2.78, "ffa010", False), (2.49, "10ff90", go)):
        lens = Paint.of(Finish.GLOW, code) if lit else Paint.of(Finish.LACQUER, code).dimmed(0.04)
        parts.append((disc(lens, 0.1, 16).at(z=0.004) + hood).upright().at(0, 0.27, z))
    button = box(Paint.of(Finish.SATIN, "d9ac1a"), (0.12, 0.09, 0.2), (0, -0.09, 1.05), 0.015)
    return join([*parts, button, cylinder(ZINC, 0.055, 3.3, 12)]).turned(np.pi / 2)


def road_sign(rng: Generator, kind: int) -> Mesh:
    """A speed limit, a parking sign or a warning, facing −x."""
    if kind == 0:
        coats, text = (
            [disc(_RED, 0.3), disc(WHITE, 0.235)],
            words(RUBBER, pick(rng, ("20", "30")), 0.22, 0.34),
        )
    elif kind == 1:
        coats = [
            disc(paint, radius_m, 4).turned(np.pi / 4) for paint, radius_m in ((WHITE, 0.38), (_BLUE, 0.35))
        ]
        text = words(WHITE, "P", 0.33, 0.3)
    else:
        coats, text = [disc(_RED, 0.42, 3), disc(WHITE, 0.3, 3)], words(RUBBER, "!", 0.24, 0.2).at(z=0.02)
    layers = [coat.at(z=0.002 * k).upright() for k, coat in enumerate(coats)]
    back = layers[0].scaled((-1, 1, 1)).at(y=-0.004)
    face = join(
        [*layers, text.at(y=0.005), Mesh.batch(ZINC, back.points[None], back.triangles, smooth=False)]
    )
    return (face.at(0, 0.04, 2.5) + cylinder(ZINC, 0.032, 2.75, 10)).turned(np.pi / 2)


def name_post(rng: Generator) -> Mesh:
    paint, parts = any_of(rng, Finish.SATIN, "173f7a 1b5236"), [cylinder(IRON, 0.035, 2.95, 10)]
    for k, name in enumerate(rng.choice(_STREETS, 2, replace=False)):
        blade = slabs(paint, (1, 0.02, 0.2), (0, 0, -0.1)) + two_sided(
            words(WHITE, str(name), 0.1, 0.9).at(y=0.012)
        )
        parts.append(blade.at(0.53, 0, 2.55 + 0.24 * k).turned(k * np.pi / 2))
    return join(parts)


def bench(rng: Generator, paint: Paint) -> Mesh:
    seat = box(TIMBER.varied(rng, 4), (1.8, 0.09, 0.035), xyz(0, np.linspace(-0.13, 0.2, 4), 0.42), 0.008)
    back = box(
        TIMBER.varied(rng, 3), (1.8, 0.03, 0.09), xyz(0, [-0.2, -0.225, -0.25], [0.52, 0.64, 0.76]), 0.008
    )
    lines = (
        [(0, -0.3, 0), (0, -0.19, 0.4), (0, -0.29, 0.86)],
        [(0, 0.26, 0), (0, 0.24, 0.66), (0, 0.1, 0.66), (0, -0.25, 0.64)],
    )
    end = join(
        [*(pipe(paint, line, 0.022, 6) for line in lines), slabs(paint, (0.04, 0.48, 0.04), (0, 0.01, 0.38))]
    )
    return join([seat, back, end.copies(xyz([-0.8, 0.8], 0, 0))])


def litter_bin(paint: Paint) -> Mesh:
    around = np.linspace(0, 2 * np.pi, 20, endpoint=False)
    ribs = slabs(paint, (0.015, 0.045, 0.72), (0.24, 0, 0.08)).copies(np.zeros((20, 3)), rotation(around))
    lid = lathe(paint, [(0.25, 0.78), (0.265, 0.8), (0.25, 0.86), (0.15, 0.9), (0.14, 0.8)], 20)
    return join([cylinder(RUBBER, 0.22, 0.81, 16), ribs, lid, cylinder(paint, 0.255, 0.09, 20)])


def wheelie_bin(rng: Generator) -> Mesh:
    paint = any_of(rng, Finish.SATIN, "2c5234 30343a 27457d")
    wheels = cylinder(RUBBER, 0.1, 0.56, 12).turned(np.pi / 2, "y").at(-0.28, -0.26, 0.1)
    tub = box(paint, (0.48, 0.55, 0.92), (0, 0, 0.03), 0.04) + box(
        paint.dimmed(1.3), (0.55, 0.64, 0.06), (0, 0, 0.95), 0.02
    )
    return join([tub, wheels, words(WHITE, str(rng.integers(2, 99)), 0.13, 0.3).at(0, 0.278, 0.7)])


def bollard(paint: Paint) -> Mesh:
    profile = [
        (0.09, 0),
        (0.09, 0.1),
        (0.065, 0.14),
        (0.055, 0.74),
        (0.075, 0.77),
        (0.045, 0.81),
        (0.065, 0.87),
        (0.045, 0.92),
        (0, 0.935),
    ]
    return lathe(paint, profile, 12) + lathe(WHITE, [(0.059, 0.62), (0.058, 0.69)], 12)


def hydrant() -> Mesh:
    profile = [
        (0.14, 0),
        (0.14, 0.04),
        (0.09, 0.05),
        (0.09, 0.55),
        (0.125, 0.56),
        (0.12, 0.6),
        (0.07, 0.7),
        (0.025, 0.72),
        (0.025, 0.77),
        (0, 0.77),
    ]
    outlets = cylinder(STEEL, 0.05, 0.32, 8).turned(np.pi / 2, "y").at(-0.16, 0, 0.44)
    return lathe(_RED, profile, 14) + outlets


def post_box(rng: Generator) -> Mesh:
    paint = any_of(rng, Finish.SATIN, "b01b17 d9a814 1d4590")
    body = box(paint, (0.5, 0.4, 0.75), (0, 0, 0.55), 0.05) + slabs(IRON, (0.16, 0.16, 0.56))
    face = panels(RUBBER, 0.32, 0.04, (0, 0.202, 1.12)) + words(WHITE, "POST", 0.09, 0.36).at(0, 0.202, 0.95)
    return body + two_sided(face)


def bus_stop(rng: Generator, paint: Paint) -> Mesh:
    """A shelter 1.2 m deep, with a poster at one end and a flag at the other."""
    ground = any_of(rng, Finish.SIGN, "d9482b 1f7fa8 e0ad25")
    ink = Paint.of(Finish.SIGN, "f2efe4")
    lines = pick(rng, (("JAZZ", "IN THE PARK"), ("VISIT", "THE COAST"), ("CIRCUS", "12 TO 20 MAY")))
    poster = [
        panels(ground, 0.92, 1.6, (0, 0.052, 0.45)),
        disc(ink, 0.3).upright().at(0, 0.054, 1.6),
        disc(ground.dimmed(0.3), 0.2).upright().at(0.08, 0.056, 1.55),
        *(words(ink, line, 0.2 - 0.1 * k, 0.8).at(0, 0.054, 1.02 - 0.28 * k) for k, line in enumerate(lines)),
    ]
    flag = slabs(WHITE, (0.45, 0.02, 0.5), (0, 0, -0.25)) + two_sided(
        words(_RED, "BUS", 0.14, 0.38).at(0, 0.012, 0.1)
        + words(RUBBER, "4 17 23", 0.07, 0.38).at(0, 0.012, -0.1)
    )
    parts = [
        slabs(paint, (0.07, 0.07, 2.4), lattice([-1.8, -0.6, 0.6, 1.8], [-0.55])),
        box(paint, (3.9, 1.3, 0.1), (0, 0.03, 2.4), 0.03),
        slabs(paint, (3.6, 0.03, 0.05), xyz(0, -0.55, [0.25, 1.05, 2.2])),
        slabs(Paint.of(Finish.GLASS, "6f8f8f"), (3.6, 0.012, 0.76), (0, -0.55, 0.3)),
        box(TIMBER, (2.2, 0.34, 0.05), (-0.3, -0.34, 0.47), 0.01),
        (slabs(paint, (1.04, 0.1, 2.4)) + two_sided(join(poster))).turned(np.pi / 2).at(1.83, 0.02),
        flag.turned(np.pi / 2).at(-2.4, 0.17, 2.7) + cylinder(ZINC, 0.035, 3, 10).at(-2.4, 0.42),
    ]
    return join(parts)


def cycle_stand() -> Mesh:
    return pipe(STEEL, xyz([-0.35, -0.35, -0.35, 0.35, 0.35, 0.35], 0, [0, 0.55, 0.8, 0.8, 0.55, 0]), 0.024)


def bicycle(rng: Generator) -> Mesh:
    """It points along +x, and leans towards +y."""
    paint = any_of(rng, Finish.LACQUER, "b5231c 1d5aa0 2f8a70 d9b526 e2dfd3 202225")
    circle = heading(np.linspace(0, 2 * np.pi, 25))[:, [0, 2, 1]]
    spokes = bars(
        STEEL, np.stack([0.02 * np.roll(circle[:-1], 5, axis=0), 0.31 * circle[:-1]], axis=1), 0.0018, 3
    )
    wheel = join([tubes(RUBBER, 0.325 * circle, 0.019, 5), tubes(STEEL, 0.303 * circle, 0.01, 4), spokes])
    rear, front, crank = (-0.52, 0, 0.345), (0.55, 0, 0.345), (-0.08, 0, 0.29)
    seat, top, low = (-0.23, 0, 0.8), (0.38, 0, 0.86), (0.42, 0, 0.72)
    stays = [
        (np.add(hub, (0, y, 0)), end)
        for y in (-0.05, 0.05)
        for hub, end in ((rear, crank), (rear, seat), (front, low))
    ]
    parts = [
        wheel.copies(np.array([rear, front])),
        bars(paint, [(crank, seat), (seat, top), (crank, low), (low, top)], 0.018),
        bars(paint, np.array(stays), 0.01),
        bars(
            STEEL,
            [(seat, (-0.27, 0, 0.94)), (top, (0.35, 0, 1.02)), ((-0.18, -0.07, 0.16), (0.02, -0.07, 0.42))],
            0.012,
        ),
        pipe(STEEL, xyz([0.22, 0.36, 0.36, 0.22], [-0.28, -0.22, 0.22, 0.28], 1.02), 0.012, 5),
        ball(RUBBER, 1, detail=1).scaled((0.14, 0.075, 0.03)).at(-0.27, 0, 0.93),
        cylinder(IRON, 0.095, 0.01, 14).turned(np.pi / 2, "x").at(-0.08, -0.05, 0.29),
    ]
    return join(parts).turned(-0.09, "x")


def cafe_table(rng: Generator) -> Mesh:
    """With a chair on each side along x."""
    paint = any_of(rng, Finish.SATIN, "23272a 9c2a22 2c5a48")
    table = lathe(paint, [(0.2, 0), (0.03, 0.04), (0.02, 0.7), (0.32, 0.705)], 14) + cylinder(
        WHITE, 0.33, 0.025
    ).at(z=0.705)
    legs = bars(paint, xyz([[-0.17], [0.17]], [0.2, 0.16], [0, 0.44]), 0.011)
    hoop = pipe(
        paint,
        xyz(
            [-0.18, -0.18, -0.2, 0.2, 0.18, 0.18],
            [-0.22, -0.16, -0.24, -0.24, -0.16, -0.22],
            [0, 0.45, 0.9, 0.9, 0.45, 0],
        ),
        0.011,
        5,
    )
    chair = join(
        [
            legs,
            hoop,
            cylinder(TIMBER, 0.21, 0.025, 14).at(z=0.44),
            slabs(TIMBER, (0.36, 0.015, 0.1), (0, -0.21, 0.68)),
        ]
    )
    cups = lathe(WHITE, [(0.06, 0), (0.025, 0.01), (0.04, 0.07), (0.03, 0.03)], 10).copies(
        xyz([-0.16, 0.15], [0.05, -0.08], 0.732)
    )
    return join([table, cups, two_sided(chair.turned(-np.pi / 2).at(-0.6))])


def parasol(rng: Generator) -> Mesh:
    cloth = lathe(any_of(rng, Finish.FABRIC, "e2dac4 a8281f 1f5a45"), [(1.4, 2.1), (1.4, 2.24), (0, 2.8)], 8)
    flat = polygons(Paint(Finish.FABRIC, cloth.colours[0]), cloth.points[cloth.triangles])
    return flat + cylinder(TIMBER, 0.022, 2.86, 8)


def market_stall(rng: Generator) -> Mesh:
    cloth = any_of(rng, Finish.FABRIC, "a8281f 1f6b45 1f4a8a d99a26")
    stripes = Paint(Finish.FABRIC, np.where(np.arange(13)[:, None] % 2, WHITE.colour, cloth.colour))
    xs = np.linspace(-1.32, 1.32, 13)
    slope = polygons(
        stripes,
        xyz(xs[:, None] + np.array([-0.11, 0.11, 0.11, -0.11]), [0, 0, 1.1, 1.1], [2.75, 2.75, 2.25, 2.25]),
    )
    parts = [
        two_sided(slope + panels(stripes, 0.22, 0.18, xyz(xs, 1.1, 2.07))),
        slabs(ZINC, (0.04, 0.04, 2.3), lattice([-1.35, 1.35], [-0.95, 0.95])),
        cushion(cloth, (2.6, 1, 0.78), (0, 0.4, 0), 0.02, 0.005),
    ]
    fruit = lathe(Paint(Finish.SATIN, np.ones(3)), [(0, 0), (0.043, 0.02), (0.043, 0.06), (0, 0.08)], 6)
    for x in np.linspace(-0.96, 0.96, 4):
        heap = lattice(np.linspace(-0.22, 0.22, 6), np.linspace(-0.18, 0.18, 5), 0.1) + rng.normal(
            0, 0.008, (30, 3)
        )
        tints = any_of(rng, Finish.SATIN, "c92a1c e8821a 7fae2c e0c22a 5a2a5e").varied(rng, 30).colour
        price = panels(WHITE, 0.16, 0.09, (0, 0.245, 0.02)) + words(
            RUBBER, f"{rng.integers(1, 5)}.50", 0.045, 0.13
        ).at(0, 0.248, 0.065)
        crate = join([slabs(TIMBER, (0.56, 0.48, 0.12)), fruit.copies(heap, tints=tints), price])
        parts.append(crate.turned(-0.25, "x").at(x, 0.6, 0.84))
    return join(parts)


def fountain() -> Mesh:
    """3 m in radius."""
    basin = [(3, 0), (3, 0.1), (2.85, 0.12), (2.85, 0.45), (2.95, 0.5), (2.95, 0.6), (2.55, 0.6), (2.55, 0.2)]
    stem = [
        (0.6, 0.2),
        (0.6, 0.7),
        (0.25, 0.9),
        (0.2, 1.4),
        (1.2, 1.7),
        (1.25, 1.85),
        (0.2, 1.75),
        (0.12, 2.5),
        (0.65, 2.7),
        (0.66, 2.8),
        (0.08, 2.75),
        (0.2, 3.2),
        (0, 3.5),
    ]
    arc = np.linspace(0, 1, 9)
    jets = heading(np.arange(12) * np.pi / 6)[:, None] * (1.2 + 0.7 * arc)[:, None] + xyz(
        0, 0, 1.82 - 1.4 * arc**2
    )
    water = disc(Paint.of(Finish.WATER, "2f5a58"), 2.6).at(z=0.43) + tubes(
        Paint.of(Finish.GLASS, "c9dade"), jets, 0.012, 4
    )
    return aligned(join([lathe(STONE, basin, 40), lathe(STONE, rounded(stem, 1), 20), water]))


def fence(rng: Generator, length_m: float) -> Mesh:
    """Pickets along x."""
    paint = any_of(rng, Finish.SCUFFED, "e2e0d6 e2e0d6 86643f")
    xs = np.arange(0.06 - length_m / 2, length_m / 2, 0.125)
    rails = slabs(paint, (length_m, 0.035, 0.06), xyz(0, -0.028, [0.22, 0.66]))
    tips = polygons(paint, xyz(xs[:, None] + np.array([0.037, -0.037, 0]), 0.01, [0.85, 0.85, 0.91]))
    return join([slabs(paint.varied(rng, len(xs), 0.05), (0.075, 0.02, 0.85), xyz(xs, 0, 0)), rails, tips])
