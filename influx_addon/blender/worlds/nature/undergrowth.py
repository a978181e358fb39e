"""What lies on the ground. Small things come in round patches, so that few instances cover much."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from ....arrays import Floats, dot, unit
from ..foliage import arches, blades, flowers, fronds, leaf, leaves
from ..mesh import UP, Mesh, join, rotation, xyz
from ..paint import Finish, Paint, blend, rgb, shades
from ..sampling import NoiseField, directions, heading, in_disc, smoothstep
from ..shapes import ball, lathe, rod, rounded, tubes
from .biomes import Biome

PATCH_RADIUS_M = 0.8


def grass(rng: Generator, biome: Biome, tufts: int, height_m: float) -> Mesh:
    """Tufts of blades, with a few taller stalks in seed."""
    each = 14
    centres = in_disc(rng, tufts, PATCH_RADIUS_M) - 0.03 * UP
    roots = np.repeat(centres, each, axis=0) + in_disc(rng, tufts * each, 0.06)
    paths = arches(rng, np.zeros_like(roots), height_m, 0.55, 1.3, 3)
    paths = paths * np.repeat(rng.uniform(0.55, 1.25, tufts), each)[:, None, None] + roots[:, None]
    colours = np.repeat(shades(rng, biome.grass, tufts, 0.1), each, axis=0) * rng.uniform(
        0.8, 1.2, (len(roots), 1)
    )
    stalks = arches(rng, centres[::5], 1.6 * height_m, 0.2, 0.45, 3)
    straw = blend(biome.grass[-1], rgb("c9b77e"), 0.6)
    ears = np.repeat(stalks[:, -1], 8, axis=0)
    rising = np.repeat(unit(stalks[:, -1] - stalks[:, -2]), 8, axis=0)
    ears = ears - rising * rng.uniform(0, 0.07, (len(ears), 1))
    seeds = leaves(
        rng,
        leaf(0.25, 1),
        ears,
        rising + 0.5 * directions(rng, len(ears)),
        0.018,
        shades(rng, straw, len(ears)),
    )
    return join([blades(paths, 0.0105, colours), tubes(Paint(Finish.BLADE, straw), stalks, 0.0011, 3), seeds])


def flower_patch(rng: Generator, biome: Biome, colour: Floats) -> Mesh:
    stems = arches(rng, in_disc(rng, 26, 0.6) - 0.02 * UP, biome.grass_m + 0.2, 0.25, 0.4, 4)
    return flowers(rng, stems, rng.uniform(0.028, 0.04), colour, biome.grass[0])


def fern(rng: Generator, biome: Biome) -> Mesh:
    return fronds(
        rng,
        arches(rng, np.zeros((14, 3)), 0.9, 0.7, 1.3, 7),
        22,
        leaf(0.2, 4, finish=Finish.BLADE),
        0.105,
        biome.ferns,
    )


def reeds(rng: Generator, biome: Biome) -> Mesh:
    roots = in_disc(rng, 110, 0.45) - 0.1 * UP
    stalks = arches(rng, roots[:9], 1.35, 0.12, 0.1, 3)
    heads = (rod(Paint.of(Finish.FABRIC, "4d3320"), tip - 0.14 * UP, tip, 0.012) for tip in stalks[:, -1])
    straps = blades(arches(rng, roots, 1.15, 0.25, 0.7, 5), 0.018, shades(rng, biome.grass, len(roots)))
    return join([straps, tubes(Paint(Finish.BLADE, biome.grass[-1]), stalks, 0.004, 3), *heads])


def litter(rng: Generator, biome: Biome, fallen: int) -> Mesh:
    """Fallen leaves, twigs and pebbles."""
    places = in_disc(rng, fallen, PATCH_RADIUS_M) + rng.uniform(0.012, 0.035, (fallen, 1)) * UP
    level = heading(rng.uniform(0, 2 * np.pi, fallen))
    dead = leaves(rng, leaf(0.62, 4, 0.1), places, level, 0.075, shades(rng, biome.litter, fallen, 0.25))
    sticks = in_disc(rng, 10, PATCH_RADIUS_M)[:, None] + 0.008 * UP
    strides = in_disc(rng, 10, 0.08, 0.03)[:, None] + rng.normal(0, 0.015, (10, 4, 3)) * [1, 1, 0.1]
    twigs = tubes(Paint.of(Finish.BARK, "6b5740"), sticks + np.cumsum(strides, axis=1), 0.004, 4)
    count = 130
    frames = rotation(rng.uniform(0, 6, count)) * rng.lognormal(-4.5, 0.55, (count, 1, 1))
    stone = _stone(rng, biome.rock[0], 1)
    pebbles = stone.copies(
        in_disc(rng, count, PATCH_RADIUS_M), frames, shades(rng, np.full(3, 0.75), count, 0.3)
    )
    return join([dead, twigs, replace(pebbles, grain=pebbles.points)])


def boulder(rng: Generator, biome: Biome) -> Mesh:
    """About 2 m across and half buried, with moss or snow on top."""
    stone = _stone(rng, biome.rock[0], 11)
    cap = smoothstep(stone.points[:, 2] + 0.13 * NoiseField.draw(rng, 0.9, 3, 0.7)(stone.points), 0.38, 0.55)
    growth = rgb("f0f2f5") if biome.ground is Finish.SNOW else blend(biome.ferns[0], biome.rock[0], 0.3) * 0.6
    return replace(stone, colours=blend(stone.colours, growth, 0.85 * cap), smooth=~stone.smooth)


def log(rng: Generator) -> Mesh:
    """A sawn trunk that lies along x, with the stubs of its branches."""
    reach_m, radius_m = rng.uniform(1.1, 1.7), rng.uniform(0.15, 0.22)
    bark = Paint.of(Finish.BARK, "6e5a45")
    stubs = (
        rod(bark, (0, 0, z), (-rng.uniform(0.25, 0.45), rng.normal(0, 0.2), z + 0.15), 0.045, 0.6)
        for z in rng.uniform(0.3, 2 * reach_m - 0.3, 3)
    )
    trunk = _sawn(rng, bark, np.full(16, radius_m), 2 * reach_m)
    return join([trunk, *stubs]).turned(np.pi / 2, "y").at(-reach_m, 0, 0.7 * radius_m)


def stump(rng: Generator) -> Mesh:
    radii_m = 0.22 + 0.22 * np.linspace(1, 0, 9) ** 3
    return _sawn(rng, Paint.of(Finish.BARK, "6e5a45"), radii_m, rng.uniform(0.5, 0.7)).at(z=-0.12)


def toadstools(rng: Generator) -> Mesh:
    stalk = lathe(Paint.of(Finish.PLASTER, "e0d6bd"), [(0.16, -0.2), (0.11, 0.4), (0.1, 1)], 8)
    dome = rounded([(0, 0.9), (0.7, 0.82), (0.45, 1.2), (0, 1.25)])
    cap = lathe(Paint(Finish.GLAZE, rgb("b5301a") if rng.random() < 0.5 else rgb("96632f")), dome, 14)
    frames = rotation(rng.normal(0, 0.2, 6), "x") * rng.uniform(0.05, 0.12, (6, 1, 1))
    return (stalk + cap).copies(in_disc(rng, 6, 0.25), frames)


def _stone(rng: Generator, colour: Floats, detail: int) -> Mesh:
    """A sphere cut by random planes, then roughened."""
    sphere = ball(Paint(Finish.ROCK, colour), 1, (0, 0, -1), detail)
    cuts = dot(sphere.points[:, None], directions(rng, 26)) / rng.uniform(0.62, 0.95, 26)
    points = sphere.points / np.maximum(cuts.max(axis=1), 0.9)[:, None]
    rough = NoiseField.draw(rng, 0.9, 4, 0.65)(points)[:, None]
    points = points * (1 + 0.022 * rough) * [1.25, 1, 0.8]
    return replace(sphere, points=points, grain=points).tinted(1 + 0.12 * rough)


def _sawn(rng: Generator, bark: Paint, radii_m: Floats, length_m: float) -> Mesh:
    """A knobbly trunk up z, with growth rings on both ends."""
    side = lathe(bark, np.column_stack([radii_m, np.linspace(0, length_m, len(radii_m))]), 20)
    parts = [side]
    for start, end, z in ((0, radii_m[0], 0), (radii_m[-1], 0, length_m)):
        face = lathe(Paint.of(Finish.MASONRY, "b8986a"), xyz(np.linspace(start, end, 16), z, 0)[:, :2], 20)
        parts.append(
            face.tinted(
                0.85 + 0.15 * np.cos(np.hypot(*face.points.T[:2]) / (start + end) * 15 * np.pi)[:, None]
            )
        )
    whole = join(parts)
    knobs = 1 + 0.05 * NoiseField.draw(rng, 0.5)(whole.points * [1, 1, 0.3])
    return replace(whole, points=whole.points * xyz(knobs, knobs, 1), grain=whole.points)
