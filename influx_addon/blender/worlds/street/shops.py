"""Shop fronts, which stand against a blank ground floor. A display is too shallow for a camera to enter."""

import numpy as np
from numpy.random import Generator

from ..mesh import Mesh, join, xyz
from ..paint import Finish, Paint, palette, shades
from ..sampling import pick
from ..shapes import lathe, polygons
from ..warehouse.signs import disc
from .parts import GLASS, IRON, STEEL, WHITE, any_of, bars, panels, slabs, two_sided, words

WIDTH_M = 6.0
DEPTH_M = 0.5
NAMES = (
    "BAKERY", "CORNER BOOKS", "PHARMACY", "CAFÉ ROMA", "FLOWERS", "HARDWARE", "OPTICIAN", "DELI 24",
    "RECORDS", "NOODLE BAR", "TOYS & GAMES", "GROCER", "WINE CELLAR", "CAMERAS", "TEA ROOM", "BARBER",
    "PIZZERIA", "ANTIQUES", "POST OFFICE", "GALLERY", "CHEESE SHOP", "LAUNDRY", "BISTRO", "STATIONERY",
)  # fmt: skip
_NOTICES = ("OPEN", "SALE", "PUSH", "9 TO 6")
_FRONTS = "173a2c 6b1820 16294a 222326 1d5a63 a8741c 4a2647 d9d2bd 9c3320 3f5f7d"
_GOODS = palette("c9402e e0b030 2f6db0 e8e2d2 3f8f5a d97a2b 7a3f8a 30343a e8e2d2 d98fa0")
_HEAD_M = 2.95
_DOOR_X = 2.15
_WINDOW_X, _WINDOW_M = -0.6, 4.2


def shop_front(rng: Generator, name: str) -> tuple[Mesh, Mesh]:
    """The front, and its signs."""
    paint = any_of(rng, Finish.SATIN, _FRONTS)
    ink = any_of(rng, Finish.SIGN, "2a2420 6b1820" if paint.colour.mean() > 0.3 else "f0ead8 e8c565 ffffff")
    y, piers = DEPTH_M / 2, [0.15 - WIDTH_M / 2, WIDTH_M / 2 - 0.15]
    mullions = _WINDOW_X + np.linspace(-0.5, 0.5, rng.integers(3, 5)) * (_WINDOW_M - 0.06)
    parts = [
        slabs(paint, (0.3, DEPTH_M + 0.06, _HEAD_M), xyz(piers, y + 0.03, 0)),
        slabs(paint.dimmed(0.7), (0.16, 0.02, 2.2), xyz(piers, DEPTH_M + 0.06, 0.55)),
        slabs(paint, (0.12, DEPTH_M, _HEAD_M), (1.56, y, 0)),
        slabs(
            paint, [(_WINDOW_M, DEPTH_M, 0.5), (_WINDOW_M, DEPTH_M + 0.1, 0.05)], xyz(_WINDOW_X, y, [0, 0.5])
        ),
        slabs(
            paint.dimmed(0.65),
            (0.85, 0.02, 0.28),
            xyz(_WINDOW_X + np.linspace(-1.55, 1.55, 4), DEPTH_M, 0.12),
        ),
        slabs(paint, (0.06, 0.06, _HEAD_M - 0.55), xyz(mullions, DEPTH_M - 0.03, 0.55)),
        slabs(paint, (_WINDOW_M, 0.04, 0.05), (_WINDOW_X, DEPTH_M - 0.03, 2.45)),
        slabs(paint, (WIDTH_M, DEPTH_M + 0.08, 0.85), (0, y + 0.04, _HEAD_M)),
        slabs(paint.dimmed(0.8), (WIDTH_M, DEPTH_M + 0.24, 0.12), (0, y + 0.12, _HEAD_M + 0.85)),
        _display(rng).at(_WINDOW_X, 0, 0.55),
        _door(rng, paint).at(_DOOR_X, 0.1),
    ]
    if rng.random() < 0.6:
        parts.append(_awning(rng, paint).at(0, DEPTH_M + 0.08, _HEAD_M + 0.08))
    signs = [words(ink, name, 0.42, WIDTH_M - 0.9).at(0, DEPTH_M + 0.09, _HEAD_M + 0.48)]
    if rng.random() < 0.6:
        signs.append(_hanging_sign(paint, ink, name[0]).at(piers[0], DEPTH_M + 0.08, _HEAD_M + 0.75))
    return join(parts), join(signs)


def _display(rng: Generator) -> Mesh:
    """Shelves of packets, books or bottles."""
    back, shelf = (
        any_of(rng, Finish.DISPLAY, "5e5040 3a4448 8a8070 4a3028"),
        Paint.of(Finish.DISPLAY, "c9bda3"),
    )
    levels = np.linspace(0, 1.5, rng.integers(3, 5))
    parts = [
        panels(back, _WINDOW_M, _HEAD_M - 0.55, (0, 0.01, 0)),
        slabs(shelf, (_WINDOW_M, 0.36, 0.03), xyz(0, 0.2, levels)),
    ]
    colours = rng.choice(_GOODS, 5)
    white = Paint(Finish.DISPLAY, np.ones(3))
    bottle = lathe(white, [(0.05, 0), (0.05, 0.19), (0.017, 0.25), (0.017, 0.33)], 6)
    for z in levels + 0.03:
        kind = rng.integers(3)
        pitch_m = (0.26, 0.09, 0.17)[kind]
        xs = np.arange(0.2 - _WINDOW_M / 2, _WINDOW_M / 2 - 0.15, pitch_m)
        tints = np.repeat(shades(rng, colours, len(xs)), (2, 1, 3)[kind], axis=0)[: len(xs)]
        kept = rng.random(len(xs)) < 0.85
        places, tints = xyz(xs[kept], 0.28, z), tints[kept]
        if kind == 2:
            parts.append(bottle.copies(places, tints=tints))
            continue
        heights_m = rng.uniform(0.18, 0.36, len(places))
        parts.append(slabs(Paint(Finish.DISPLAY, tints), xyz(0.85 * pitch_m, 0.16, heights_m), places))
        parts.append(panels(shelf, 0.6 * pitch_m, 0.06, places + xyz(0, 0.083, heights_m / 2)))
    return join(parts)


def _door(rng: Generator, paint: Paint) -> Mesh:
    parts = [
        panels(Paint(Finish.LIT_GLASS, GLASS.colour), 1.1, _HEAD_M, (0, 0, 0)),
        slabs(paint, (0.12, 0.06, _HEAD_M), xyz([-0.48, 0.49], 0, 0)),
        slabs(paint, xyz(1.08, 0.05, [0.45, 0.16]), xyz(0, 0, [0, 2.15])),
        bars(STEEL, xyz(-0.46, 0.09, [0.9, 1.4]), 0.015),
        panels(WHITE, 0.5, 0.22, (0, 0.005, 1.45)),
        words(Paint.of(Finish.SIGN, "a8201a"), pick(rng, _NOTICES), 0.1, 0.42).at(0, 0.008, 1.56),
    ]
    return join(parts)


def _awning(rng: Generator, paint: Paint) -> Mesh:
    # One that is flatter or reaches further would pass for a floor.
    count, reach_m, drop_m = 27, rng.uniform(0.8, 0.95), 0.6
    colour = pick(rng, (paint.colour * 1.5, *palette("a8281f 1f6b45 1f4a8a d99a26")))
    second = WHITE.colour if rng.random() < 0.65 else colour
    cloth = Paint(Finish.FABRIC, np.where(np.arange(count)[:, None] % 2, second, colour))
    stripe_m = (WIDTH_M - 0.7) / count
    xs = (np.arange(count)[:, None] - (count - 1) / 2) * stripe_m
    top = xyz(
        xs + np.array([-1, 1, 1, -1]) * stripe_m / 2, [0, 0, reach_m, reach_m], [0, 0, -drop_m, -drop_m]
    )
    across, hang = np.array([[-0.5, 0.5, 0.5, 0.25, -0.25, -0.5], [0, 0, 0.14, 0.2, 0.2, 0.14]])
    valance = xyz(xs + across * stripe_m, reach_m, -drop_m - hang)
    arms = bars(IRON, xyz([[xs[0, 0]], [xs[-1, 0]]], [0, reach_m], [-drop_m - 0.1, -drop_m - 0.02]), 0.014)
    return join([polygons(cloth, top), polygons(cloth, valance), arms])


def _hanging_sign(paint: Paint, ink: Paint, letter: str) -> Mesh:
    rings = disc(ink, 0.33, 24).at(z=0.012) + disc(paint, 0.3, 24).at(z=0.014)
    face = rings.upright() + words(ink, letter, 0.34, 0.4).at(y=0.016)
    bracket = bars(IRON, xyz(0, [[0, 0.95], [0.55, 0.55]], [[0.0, 0.0], [0.0, -0.1]]), 0.018)
    return two_sided(face).turned(np.pi / 2).at(0, 0.55, -0.4) + bracket


def pavement_board(rng: Generator) -> Mesh:
    """A chalked A-board."""
    lines = (("TODAY", "SOUP 4.50", "CAKE 3.20"), ("FRESH", "COFFEE", "TO GO"), ("SALE", "ALL MUST", "GO"))
    chalk = (
        words(WHITE, line, 0.09, 0.44).at(0, 0.018, 0.78 - 0.18 * k)
        for k, line in enumerate(pick(rng, lines))
    )
    board = slabs(Paint.of(Finish.WOOD, "94663c"), (0.6, 0.025, 1)) + panels(
        IRON, 0.5, 0.75, (0, 0.015, 0.19)
    )
    return two_sided(join([board, *chalk]).turned(0.22, "x").at(y=0.23))
