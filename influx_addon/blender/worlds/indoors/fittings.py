"""What is built in. Each stands against the wall y = 0, faces +y and is centred on x = 0."""

import numpy as np

from ..mesh import Mesh, join, lattice, xyz
from ..paint import Finish, Paint
from ..sampling import pick
from ..shapes import ball, box, cylinder, rod, rounded, sheet, tubes
from . import clutter
from .art import border, picture
from .cabinets import fronts, wall_shelves
from .clutter import row
from .decor import BLACK, STEEL, Decor
from .surfaces import brickwork, courses, laid

WALL_M = 0.22


def window(decor: Decor, width_m: float, height_m: float) -> Mesh:
    """A frame from z = 0 up. It has no glass to block light, and its panes are too narrow for a camera."""
    columns, rows = int(np.ceil(width_m / 0.5)), 3
    xs, ys = (np.arange(1, n) * span / n - span / 2 for n, span in ((columns, width_m), (rows, height_m)))
    flat = [
        border(decor.trim, width_m, height_m, 0.055, 0.06).at(z=-0.16),
        box(decor.trim, (0.03, height_m - 0.1, 0.04), xyz(xs, 0, -0.15)),
        box(decor.trim, (width_m - 0.1, 0.022, 0.03), xyz(0, ys, -0.145)),
        border(decor.trim, width_m + 0.13, height_m + 0.13, 0.07, 0.024),
    ]
    sill = box(decor.trim, (width_m + 0.18, 0.17, 0.03), (0, -0.02, -0.02), 0.008)
    things = (clutter.small_plant, clutter.vase, clutter.small_plant, clutter.jar)
    on_sill = (thing.at(0.15 * width_m, -0.02, 0.01) for thing in row(decor, things, 0.45 * width_m, 0.16))
    return join([join(flat).upright().at(z=height_m / 2), sill, *on_sill])


def curtains(decor: Decor, cloth: Paint, width_m: float, top_m: float) -> Mesh:
    """A pair, drawn back to either side of a window `width_m` wide."""
    rng, reach = decor.rng, width_m / 2 + 0.3
    u, v = np.meshgrid(np.linspace(0, 1, 60), np.linspace(0, 1, 10))
    parts = [rod(decor.metal, (-reach - 0.04, 0.12, top_m), (reach + 0.04, 0.12, top_m), 0.011)]
    for side in (-1, 1):
        phase = 2 * np.pi * 5 * u + 1.3 * v * np.sin(7 * u + rng.uniform(0, 6))
        x = side * (reach - 0.2) + (u - 0.5) * (0.38 + 0.04 * np.sin(3 * v + rng.uniform(0, 6)))
        z = top_m - 0.01 - v * (top_m - 0.04)
        parts.append(sheet(cloth, xyz(x, 0.12 + (0.025 + 0.018 * v) * np.sin(phase), z), xyz(u * 0.8, z, 0)))
        parts.append(ball(decor.metal, 0.022, (side * (reach + 0.05), 0.12, top_m - 0.022)))
        parts.append(rod(decor.metal, (side * reach, 0, top_m), (side * reach, 0.12, top_m), 0.007))
    return join(parts)


def radiator(width_m: float) -> Mesh:
    enamel = Paint.of(Finish.SATIN, "e3e0d8")
    fins = box(
        enamel, (0.036, 0.07, 0.48), xyz(np.arange(-width_m / 2, width_m / 2, 0.052), 0.07, 0.14), 0.012
    )
    pipes = (rod(enamel, (-width_m / 2, 0.07, z), (width_m / 2, 0.07, z), 0.016) for z in (0.19, 0.57))
    return join([fins, *pipes, rod(STEEL, (width_m / 2, 0.07, 0), (width_m / 2, 0.07, 0.21), 0.01)])


def door(decor: Decor) -> Mesh:
    """A shut door with a light switch beside it."""
    paint = pick(decor.rng, (decor.trim, decor.wood))
    cells = lattice([-0.195, 0.195], [0.38, 1.02, 1.66], 0.03)
    panel = border(paint, 0.29, 0.52, 0.022, 0.012) + box(paint, (0.19, 0.42, 0.008), bevel_m=0.006)
    flat = [
        box(paint, (0.84, 2.03, 0.03), (0, 1.02, 0)),
        panel.copies(cells),
        box(
            decor.trim,
            [(0.08, 2.04, 0.045)] * 2 + [(1.01, 0.08, 0.045)],
            [(-0.465, 1.02, 0), (0.465, 1.02, 0), (0, 2.08, 0)],
            0.008,
        ),
        cylinder(decor.metal, 0.024, 0.008).at(0.378, 1.0, 0.03),
        tubes(decor.metal, rounded([(0.378, 1, 0.03), (0.378, 1, 0.085), (0.26, 1, 0.085)]), 0.009),
        box(decor.trim, [(0.085, 0.085, 0.028), (0.03, 0.045, 0.034)], (0.62, 1.25, 0)),
    ]
    return join(flat).upright()


def fireplace(decor: Decor, ceiling_m: float) -> Mesh:
    """A brick chimney breast with a hearth, logs, a mantelpiece and a picture."""
    rng, mortar = decor.rng, Paint.of(Finish.MASONRY, "a8a196")
    bricks = brickwork(rng, np.array([1.44, ceiling_m])).at(-0.72).upright().at(y=0.306)
    bark = Paint.of(Finish.BARK, "7d6548")
    logs = (
        rod(bark, (-0.24, y, z), (0.24, y + 0.01, z), 0.04)
        for y, z in ((0.37, 0.08), (0.45, 0.08), (0.41, 0.15))
    )
    return join(
        [
            box(mortar, (1.44, 0.3, ceiling_m), (0, 0.15, 0)),
            bricks,
            box(Paint.of(Finish.MASONRY, "1c1a18"), (0.8, 0.012, 0.8), (0, 0.312, 0.04)),
            box(
                decor.trim,
                [(0.17, 0.14, 1.0)] * 2 + [(0.8, 0.13, 0.22)],
                [(-0.485, 0.37, 0.04), (0.485, 0.37, 0.04), (0, 0.365, 0.82)],
                0.01,
            ),
            box(decor.wood, (1.36, 0.22, 0.05), (0, 0.41, 1.04), 0.008),
            box(Paint.of(Finish.MARBLE, "55575c"), (1.44, 0.4, 0.04), (0, 0.5, 0)),
            picture(decor, 0.95, 0.65).at(0, 0.308, 1.5),
            *logs,
            *(thing.at(0, 0.42, 1.09) for thing in row(decor, clutter.ORNAMENTS, 1.3, 0.18, 0.36)),
        ]
    )


def kitchen(decor: Decor, units: int) -> Mesh:
    """A run of 0.6 m units with a sink, a cooker, tiles, wall cupboards and shelves."""
    rng, width = decor.rng, 0.6 * units
    paint = pick(rng, (Paint(Finish.SATIN, decor.strong), decor.accent(Finish.SATIN), decor.wood))
    worktop = pick(
        rng, (Paint.of(Finish.MARBLE, "e3e0da"), Paint.of(Finish.MARBLE, "4a4c50"), decor.any_wood())
    )
    tiles = laid(rng, decor.pottery(), *courses(rng, np.array([width, 0.62]), (0.2, 0.1), 0.5), 0.004, 0.08)
    parts = [
        box(BLACK, (width - 0.02, 0.5, 0.1), (0, 0.25, 0)),
        box(paint, (width, 0.57, 0.77), (0, 0.285, 0.1)),
        box(worktop, (width + 0.02, 0.62, 0.035), (0, 0.31, 0.87), 0.005),
        tiles.at(-width / 2).upright().at(0, 0.008, 0.905),
    ]
    for k, x in enumerate((np.arange(units) - (units - 1) / 2) * 0.6):
        if k == units - 2:
            parts.append(_cooker(decor).at(x))
            continue
        parts.append(fronts(decor, paint, 0.6, 0.76, *((2, 1) if k % 2 else (1, 3))).at(x, 0.57, 0.105))
        on_top = (
            [_sink(decor)] if k == 1 else row(decor, (*clutter.PANTRY, clutter.fruit_bowl), 0.58, 0.36, 0.4)
        )
        parts += [thing.at(x, 0.27, 0.905) for thing in on_top]
        if k in (0, units - 1):
            parts.append(
                box(paint, (0.6, 0.32, 0.7), (x, 0.16, 1.53))
                + fronts(decor, paint, 0.6, 0.7, 2, 1).at(x, 0.32, 1.53)
            )
        else:
            parts.append(wall_shelves(decor, 0.59, clutter.PANTRY).at(x, 0, 1.53))
    return join(parts)


def fridge(decor: Decor) -> Mesh:
    enamel = pick(decor.rng, (STEEL, Paint.of(Finish.GLAZE, "e3dfd2"), decor.accent(Finish.GLAZE)))
    notes = (
        picture(decor, 0.13, 0.17).scaled((1, 0.2, 1)).at(x, 0.66, decor.rng.uniform(1.0, 1.5))
        for x in (-0.05, 0.15)
    )
    return join(
        [
            box(enamel, (0.66, 0.6, 1.8), (0, 0.3, 0), 0.012),
            box(
                enamel,
                [(0.66, 0.055, 0.6), (0.66, 0.055, 1.13)],
                [(0, 0.632, 0.05), (0, 0.632, 0.665)],
                0.015,
            ),
            box(STEEL, (0.022, 0.04, 0.32), [(-0.26, 0.675, 0.28), (-0.26, 0.675, 0.75)], 0.006),
            *notes,
        ]
    )


def _sink(decor: Decor) -> Mesh:
    tap = rounded([(0, -0.18, 0), (0, -0.18, 0.2), (0, -0.18, 0.33), (0, 0, 0.33), (0, 0, 0.22)], 3)
    basin = border(STEEL, 0.52, 0.4, 0.025, 0.008) + box(STEEL.dimmed(0.35), (0.48, 0.36, 0.002))
    return basin.at(y=0.07) + tubes(decor.metal, tap, 0.012, 10)


def _cooker(decor: Decor) -> Mesh:
    rings = lattice([-0.14, 0.14], [0.19, 0.44], 0.911)
    knobs = cylinder(BLACK, 0.016, 0.022, 12).upright().copies(xyz(np.linspace(-0.2, 0.2, 5), 0.595, 0.8))
    glass = Paint.of(Finish.GLAZE, "141416")
    return join(
        [
            box(STEEL, (0.59, 0.025, 0.76), (0, 0.583, 0.105)),
            box(glass, [(0.48, 0.006, 0.4), (0.57, 0.52, 0.006)], [(0, 0.597, 0.24), (0, 0.315, 0.905)]),
            box(STEEL, (0.5, 0.04, 0.02), (0, 0.615, 0.69), 0.006),
            knobs,
            cylinder(STEEL.dimmed(0.4), 0.075, 0.008).copies(rings),
            clutter.saucepan(decor).at(-0.14, 0.44, 0.919),
            box(STEEL, [(0.59, 0.46, 0.07), (0.26, 0.24, 0.6)], [(0, 0.23, 1.6), (0, 0.12, 1.67)], 0.008),
        ]
    )
