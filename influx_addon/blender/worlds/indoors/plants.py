"""Plants in pots and flowers in vases, standing on the origin."""

import numpy as np

from ....arrays import unit
from ..foliage import along, arches, flowers, fronds, leaf, leaves
from ..mesh import UP, Mesh, aim
from ..paint import Finish, Paint, palette, shades
from ..sampling import directions, heading, in_disc, pick
from ..shapes import cylinder, lathe, rounded, tubes
from .decor import Decor

_GREENS = palette("3d6e2c 4f8233 2f5c2e")
_PETALS = palette("f0ece0 e8b820 d1382c e07fa0 8a6cc9")
_STEM = Paint(Finish.BLADE, _GREENS[1])


def floor_plant(decor: Decor) -> Mesh:
    growth = pick(decor.rng, (_fig, _palm, _broad_leaves))(decor)
    return _pot(decor, 0.18, 0.36) + growth.at(z=0.32)


def small_plant(decor: Decor) -> Mesh:
    rng = decor.rng
    if rng.random() < 0.4:
        count = 26
        rise = np.linspace(0.5, 3, count)[:, None]
        frames = aim(heading(2.4 * np.arange(count)) + rise * UP, UP) * rng.uniform(0.11, 0.16, (count, 1, 1))
        growth = leaf(0.22, 4, 0.15).copies(np.zeros((count, 3)), frames, shades(rng, _GREENS, count))
    else:
        stems = arches(rng, in_disc(rng, 12, 0.02), 0.17, 0.7, 0.6, 3)
        stalks, _ = along(stems, rng.uniform(0.4, 1, (12, 5)))
        forward = unit(stalks) + directions(rng, 60) * [1, 1, 0.3]
        growth = leaves(rng, leaf(0.7, 4), stalks, forward, 0.045, shades(rng, _GREENS, 60))
        growth += tubes(_STEM, stems, 0.0015, 3)
    return _pot(decor, 0.055, 0.095) + growth.at(z=0.085)


def bouquet(decor: Decor) -> Mesh:
    rng = decor.rng
    outline = rounded([(0.035, 0), (0.075, 0.06), (0.02, 0.15), (0.033, 0.19)])
    jug = lathe(decor.pottery(), [(0, 0), *outline, (0.028, 0.19), (0, 0.15)])
    stems = arches(rng, in_disc(rng, 12, 0.008) + 0.15 * UP, 0.26, 0.35, 0.3, 4)
    return jug + flowers(rng, stems, 0.032, rng.choice(_PETALS), _GREENS[1])


def _pot(decor: Decor, radius_m: float, height_m: float) -> Mesh:
    foot = decor.rng.uniform(0.65, 0.95)
    outline = np.array([(0, 0), (foot, 0), (0.96, 0.84), (1.04, 0.85), (1.04, 1), (0.92, 1), (0.9, 0.8)])
    soil = cylinder(Paint.of(Finish.MASONRY, "3a2a1e"), 0.92 * radius_m, 0.02 * height_m).at(
        z=0.87 * height_m
    )
    return lathe(decor.pottery(), outline * [radius_m, height_m]) + soil


def _fig(decor: Decor) -> Mesh:
    rng = decor.rng
    stems = arches(rng, in_disc(rng, 4, 0.04), 1.35, 0.16, 0.15, 6)
    stalks, _ = along(stems, np.tile(np.linspace(0.3, 1, 20), (4, 1)))
    forward = heading(2.4 * np.arange(80)) + rng.uniform(0, 0.9, (80, 1)) * UP
    trunks = tubes(Paint.of(Finish.BARK, "7a664d"), stems, np.linspace(0.013, 0.004, 7))
    return trunks + leaves(rng, leaf(0.58, 8, 0.3), stalks, forward, 0.21, shades(rng, _GREENS, 80))


def _palm(decor: Decor) -> Mesh:
    stems = arches(decor.rng, in_disc(decor.rng, 13, 0.06), 1.2, 0.2, 0.65, 8)
    return fronds(decor.rng, stems, 20, leaf(0.13, 3, 0.35), 0.19, _GREENS)


def _broad_leaves(decor: Decor) -> Mesh:
    rng = decor.rng
    stems = arches(rng, in_disc(rng, 18, 0.06), 0.8, 0.22, 0.25, 5)
    forward = unit(stems[:, -1] * [1, 1, 0]) + 0.8 * UP
    blades = leaves(rng, leaf(0.6, 10, 0.45), stems[:, -1], forward, 0.3, shades(rng, _GREENS, 18))
    return blades + tubes(_STEM, stems, 0.005, 5)
