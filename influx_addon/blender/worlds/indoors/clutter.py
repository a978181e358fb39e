"""Small things, each standing on the origin with its front to +y, and rows of them for shelves and tables."""

from collections.abc import Callable, Sequence

import numpy as np

from ....arrays import Floats
from ..mesh import Mesh, join, xyz
from ..paint import Finish, Paint, palette, shades
from ..sampling import heading, pick
from ..shapes import ball, box, cushion, cylinder, lathe, patches, rod, rounded, tubes
from .art import picture, writing
from .decor import BLACK, PAPER, STEEL, Decor
from .plants import bouquet, small_plant

Thing = Callable[[Decor], Mesh]
_LETTERING = (Paint.of(Finish.SATIN, "d9bd72"), PAPER, PAPER, BLACK)


def row(
    decor: Decor, things: Sequence[Thing], width_m: float, depth_m: float, headroom_m: float = 0.6
) -> list[Mesh]:
    """Things side by side on a surface centred on the origin. What is too large for it is shrunk."""
    rng, placed = decor.rng, []
    x, misses = -width_m / 2 + rng.uniform(0, 0.04), 0
    while misses < 3 and x < width_m / 2 - 0.06:
        thing = pick(rng, things)(decor)
        thing = thing.scaled(min(1, depth_m / thing.size[1], headroom_m / thing.size[2]))
        low, high = thing.bounds
        if x + high[0] - low[0] > width_m / 2:
            misses += 1
            continue
        y = rng.uniform(-0.3, 0.3) * (depth_m - high[1] + low[1]) - (low[1] + high[1]) / 2
        placed.append(thing.at(x - low[0], y))
        x += high[0] - low[0] + rng.uniform(0.015, 0.09)
    return placed


def books(decor: Decor) -> Mesh:
    """A run of upright books with their spines in line."""
    rng, count = decor.rng, int(decor.rng.integers(5, 13))
    sizes = xyz(
        rng.uniform(0.016, 0.045, count), rng.uniform(0.14, 0.18, count), rng.uniform(0.19, 0.27, count)
    )
    xs = np.cumsum(sizes[:, 0]) - sizes[:, 0] / 2
    return join(
        _book(decor, size, colour).at(x, rng.uniform(0, 0.012))
        for size, colour, x in zip(sizes, decor.assorted(count), xs, strict=True)
    )


def book_pile(decor: Decor) -> Mesh:
    rng, pile, z = decor.rng, [], 0.0
    for k, colour in enumerate(decor.assorted(int(rng.integers(2, 6)))):
        size = np.array([rng.uniform(0.018, 0.04), 0.18 - 0.01 * k, 0.26 - 0.015 * k])
        flat = _book(decor, size, colour).at(0, size[1] / 2, -size[2] / 2).turned(np.pi / 2, "y")
        pile.append(flat.turned(rng.normal(0, 0.1)).at(z=z + size[0] / 2))
        z += size[0]
    return join([*pile, writing(rng, PAPER, 0.12, 3, 0.022).at(z=z + 0.0003)])


def _book(decor: Decor, size: Floats, colour: Floats) -> Mesh:
    """Its spine lies at y = 0. The block of pages stands just proud of the cover at the top and the back."""
    rng, (thick, deep, tall) = decor.rng, size
    ink = pick(rng, _LETTERING)
    title = writing(rng, ink, tall * rng.uniform(0.25, 0.55), 1, min(0.6 * thick, 0.017)).turned(np.pi / 2)
    bands = patches(
        ink, (thick - 0.006, rng.uniform(0.002, 0.012), 0), xyz(0, np.array([-0.4, 0.4]) * tall, 0)
    )
    return join(
        [
            box(Paint(Finish.SATIN, colour), size, (0, -deep / 2, 0)),
            box(PAPER, (thick - 0.007, deep - 0.004, tall), (0, -deep / 2 - 0.0025, 0.0005), 0.0005),
            (title + bands).upright().at(0, 0.0003, tall / 2),
        ]
    )


def vase(decor: Decor) -> Mesh:
    rng = decor.rng
    radii = rng.uniform([0.025, 0.05, 0.03, 0.012, 0.02], [0.045, 0.085, 0.08, 0.03, 0.04])
    heights = np.array([0, 0.25, 0.6, 0.82, 1]) * rng.uniform(0.15, 0.32)
    outline = rounded(np.column_stack([radii, heights]))
    pot = lathe(decor.pottery(), [(0, 0), *outline, (radii[-1] - 0.004, heights[-1]), (0, heights[-2])], 20)
    return pot.tinted(1 - pick(rng, (0, 0.6)) * (np.sin(pot.points[:, 2:] * 130) > 0.3))


def bottle(decor: Decor) -> Mesh:
    rng = decor.rng
    glass = Paint(Finish.GLAZE, rng.choice(palette("1c3a1e 4a2410 28404f 7a6a1c")))
    shoulder = rounded([(0.036, 0.15), (0.036, 0.19), (0.013, 0.215), (0.013, 0.25)])
    body = lathe(glass, [(0, 0), (0.036, 0), *shoulder], 16)
    label = lathe(PAPER, [(0.0366, 0.045), (0.0366, 0.13)], 16)
    stripe = lathe(decor.accent(Finish.SATIN), [(0.037, 0.085), (0.037, 0.11)], 16)
    return join([body, label, stripe, cylinder(decor.metal, 0.0145, 0.04, 12).at(z=0.25)]).scaled(
        rng.uniform(0.7, 1.05)
    )


def mug(decor: Decor) -> Mesh:
    glaze = decor.accent(Finish.GLAZE)
    cup = lathe(
        glaze,
        [(0, 0), (0.035, 0), (0.041, 0.015), (0.042, 0.095), (0.038, 0.095), (0.036, 0.01), (0, 0.01)],
        20,
    )
    handle = 0.028 * heading(np.linspace(-1.6, 1.6, 9))[:, [0, 2, 1]] + [0.04, 0, 0.052]
    return (cup + tubes(glaze, handle, 0.0055)).turned(decor.rng.uniform(0, 6))


def dish(paint: Paint, radius_m: float, height_m: float) -> Mesh:
    outside = rounded([(0.45, 0), (0.85, 0.3), (1, 1)], 1) * [radius_m, height_m]
    inside = outside[::-1] * [0.95, 0.85] + [0, 0.15 * height_m]
    return lathe(paint, [(0, 0), *outside, *inside, (0, inside[-1, 1])])


def crockery(decor: Decor) -> Mesh:
    radius_m, height_m = pick(decor.rng, ((0.11, 0.02), (0.075, 0.06)))
    return dish(decor.pottery(), radius_m, height_m).copies(
        xyz(0, 0, 0.013 * np.arange(decor.rng.integers(3, 7)))
    )


def fruit_bowl(decor: Decor) -> Mesh:
    rng = decor.rng
    places = np.vstack([0.064 * heading(np.arange(5) * 1.257) + [0, 0, 0.022], [0, 0, 0.062]])
    colours = shades(rng, palette("d9731a b52a1e 9cb53a e3c22a"), len(places))
    fruit = ball(Paint(Finish.GLAZE, np.ones(3)), 0.036) + rod(
        decor.wood, (0, 0, 0.07), (0.003, 0, 0.082), 0.0015
    )
    return dish(decor.pottery(), 0.135, 0.07) + fruit.copies(places, tints=colours)


def jar(decor: Decor) -> Mesh:
    radius_m, height_m = decor.rng.uniform((0.04, 0.09), (0.06, 0.2))
    lid = cylinder(decor.wood, radius_m + 0.003, 0.014) + ball(decor.wood, 0.011, (0, 0, 0.012), 1)
    band = lathe(PAPER, [(radius_m + 0.0005, 0.35 * height_m), (radius_m + 0.0005, 0.65 * height_m)])
    return join([cylinder(decor.pottery(), radius_m, height_m), band, lid.at(z=height_m)])


def candles(decor: Decor) -> Mesh:
    def one(height_m: float) -> Mesh:
        stem = [
            (0, 0),
            (0.032, 0),
            (0.03, 0.006),
            (0.006, 0.02),
            (0.011, height_m / 2),
            (0.005, height_m - 0.02),
        ]
        holder = lathe(decor.metal, [*stem, (0.016, height_m), (0, height_m)], 14)
        wick = rod(BLACK, (0, 0, height_m), (0, 0, height_m + 0.13), 0.001)
        return join([holder, wick, cylinder(PAPER, 0.01, 0.12, 10).at(z=height_m)])

    return one(0.09) + one(0.15).at(0.075, 0.02)


def photo(decor: Decor) -> Mesh:
    frame = picture(decor, *pick(decor.rng, ((0.13, 0.18), (0.2, 0.15)))).turned(0.2, "x")
    return (frame + rod(BLACK, (0, -0.02, 0.11), (0, -0.08, 0.003), 0.004)).turned(decor.rng.normal(0, 0.25))


def carton(decor: Decor) -> Mesh:
    """A labelled box with a lid."""
    width, depth, height = decor.rng.uniform((0.12, 0.1, 0.08), (0.26, 0.18, 0.17))
    card = decor.accent(pick(decor.rng, (Finish.SATIN, Finish.FABRIC, Finish.PRINT)))
    label = patches(PAPER, (0.07, 0.035, 0), (0, 0, 0)) + writing(decor.rng, BLACK, 0.055, 2, 0.011).at(
        z=0.0002
    )
    lid = box(card.dimmed(0.7), (width + 0.008, depth + 0.008, 0.025), (0, 0, height - 0.02))
    return join(
        [box(card, (width, depth, height)), lid, label.upright().at(0, depth / 2 + 0.0004, 0.4 * height)]
    )


def carton_stack(decor: Decor) -> Mesh:
    lower = carton(decor).scaled(2.1)
    upper = carton(decor)
    return lower + upper.scaled(0.8 * lower.size / upper.size).turned(decor.rng.normal(0, 0.15)).at(
        z=lower.size[2]
    )


def basket(decor: Decor) -> Mesh:
    """Woven from wicker hoops, with a rolled blanket or two standing in it."""
    wicker, turn = Paint.of(Finish.WOOD, "b8935c"), np.linspace(0, 2 * np.pi, 37)
    hoop = np.arange(16)[:, None]
    radii = 0.16 + 0.003 * hoop + 0.005 * np.cos(18 * turn + np.pi * hoop)
    hoops = tubes(
        wicker.varied(decor.rng, 16),
        radii[..., None] * heading(turn) + xyz(0, 0, 0.011 + 0.02 * hoop),
        0.011,
        4,
    )
    rolls = (
        cushion(decor.cloth(), (0.13, 0.15, h), (x, 0, 0.01), 0.06, 0)
        for x, h in ((-0.068, 0.46), (0.068, 0.4))
    )
    return join([hoops, cylinder(wicker, 0.16, 0.01), *rolls])


def pencil_pot(decor: Decor) -> Mesh:
    cup = lathe(
        decor.pottery(), [(0, 0), (0.036, 0), (0.036, 0.1), (0.033, 0.1), (0.033, 0.01), (0, 0.01)], 16
    )
    pencils = (
        rod(Paint(Finish.SATIN, colour), way * 0.012 + [0, 0, 0.01], way * 0.038 + [0, 0, 0.17], 0.0036)
        for colour, way in zip(decor.assorted(6), heading(decor.rng.uniform(0, 6, 6)), strict=True)
    )
    return join([cup, *pencils])


def saucepan(decor: Decor) -> Mesh:
    enamel = pick(decor.rng, (STEEL, decor.accent(Finish.GLAZE)))
    pan = lathe(
        enamel, [(0, 0), (0.09, 0), (0.095, 0.1), (0.1, 0.1), (0.1, 0.106), (0.06, 0.122), (0, 0.127)]
    )
    return join(
        [pan, ball(BLACK, 0.014, (0, 0, 0.124), 1), rod(BLACK, (0.09, 0, 0.085), (0.21, 0.05, 0.1), 0.009)]
    )


ORNAMENTS = (
    vase,
    vase,
    book_pile,
    book_pile,
    photo,
    photo,
    candles,
    small_plant,
    small_plant,
    bouquet,
    carton,
)
LIBRARY = (books,) * 9 + (book_pile, vase, photo, carton, small_plant)
PANTRY = (jar, jar, bottle, bottle, mug, mug, crockery, crockery, small_plant, carton)
TABLEWARE = (mug, mug, fruit_bowl, book_pile, book_pile, bouquet, candles, small_plant)
STATIONERY = (pencil_pot, book_pile, mug, photo, small_plant)
