"""Lamps. Each has one glowing shade, inside which the room puts a light."""

import numpy as np

from ..mesh import UP, Mesh, join
from ..paint import Finish, Paint, rgb
from ..sampling import heading, pick
from ..shapes import cylinder, lathe, rod, rounded
from .decor import BLACK, Decor


def floor_lamp(decor: Decor) -> Mesh:
    top = 1.36 * UP
    if decor.rng.random() < 0.5:
        stand = [rod(decor.wood, 0.24 * way, top, 0.011, 1.3) for way in heading(np.arange(3) * 2.094)]
    else:
        stand = [cylinder(decor.metal, 0.15, 0.025), rod(decor.metal, (0, 0, 0), top, 0.011)]
    return join([*stand, _shade(decor, 0.22, 0.3).at(z=1.33)])


def table_lamp(decor: Decor) -> Mesh:
    belly_m = decor.rng.uniform(0.05, 0.11)
    base = lathe(
        decor.pottery(), [(0, 0), *rounded([(0.05, 0), (belly_m, 0.08), (0.04, 0.2), (0.012, 0.25)])]
    )
    return join(
        [base, rod(decor.metal, (0, 0, 0.2), (0, 0, 0.3), 0.008), _shade(decor, 0.15, 0.21).at(z=0.28)]
    )


def pendant(decor: Decor, drop_m: float) -> Mesh:
    """It hangs from the origin, and reaches `drop_m` below it."""
    cord = rod(BLACK, (0, 0, 0.23 - drop_m), (0, 0, 0), 0.004)
    rose = cylinder(decor.metal, 0.055, 0.025).at(z=-0.025)
    return join([cord, rose, _shade(decor, decor.rng.uniform(0.2, 0.3), 0.24).at(z=-drop_m)])


def _shade(decor: Decor, radius_m: float, height_m: float) -> Mesh:
    t = np.linspace(0, 1, 9)
    taper = pick(decor.rng, (1 - 0.04 * t, 1 - 0.4 * t, np.sqrt(1 - 0.9 * t**2)))
    shade = lathe(Paint(Finish.GLOW, rgb("ffe0ad")), np.column_stack([radius_m * taper, height_m * t]), 48)
    x, y, z = shade.points.T
    # Brightest level with the bulb, and pleated.
    glow = (0.4 + 0.6 * np.sin(np.pi * z / height_m)) * (0.9 + 0.1 * np.cos(24 * np.arctan2(y, x)))
    return shade.tinted(glow[:, None] ** np.array([1, 1.2, 1.5]))
