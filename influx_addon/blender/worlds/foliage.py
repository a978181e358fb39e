"""Leaves, blades, fronds and flowers, for wild plants and potted ones."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from ...arrays import Floats, unit
from .mesh import UP, Mesh, aim, join, rotation, xyz
from .paint import Finish, Paint, rgb, shades
from .sampling import directions, heading
from .shapes import lathe, polygons, sheet, tubes

WHITE = np.ones(3)


def leaf(width: float, segments: int, droop: float = 0.2, finish: Finish = Finish.LEAF) -> Mesh:
    """A white leaf of length 1 along +x, folded at the midrib: 4·(segments − 1) triangles, or 2 for 1."""
    if segments == 1:
        outline = np.array([(0, 0, 0), (0.42, -0.6 * width, 0.1), (1, 0, -droop), (0.42, 0.6 * width, 0.1)])
        return polygons(Paint(Finish.BLADE, WHITE), outline)
    t = (0.5 - 0.5 * np.cos(np.linspace(0.15, np.pi - 0.6, segments + 1)))[:, None]
    t = (t - t[0]) / (t[-1] - t[0])
    across = np.sin(np.pi * t**0.8) * width / 2 * np.array([1, 0, -1])
    ripple = 0.08 * np.sin(14 * t)
    blade = sheet(Paint(finish, WHITE), xyz(t, across, (0.3 + ripple) * np.abs(across) - droop * t**2))
    corners = blade.points[blade.triangles]
    return blade.only(np.abs(corners[..., 1]).max(axis=1) > 1e-6)


def leaves(
    rng: Generator, shape: Mesh, stalks: Floats, forward: Floats, length_m: Floats | float, colours: Floats
) -> Mesh:
    """Copies of a leaf that point `forward` from their stalks and roughly face the sky. One colour each."""
    count = len(stalks)
    frames = aim(forward, UP + 0.7 * directions(rng, count))
    sizes = length_m * rng.uniform(0.7, 1.2, count)
    return shape.copies(stalks, frames * sizes[:, None, None], colours)


def along(paths: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """Points and unit tangents at (paths, n) shares of the way along (paths, points, 3), as flat lists."""
    position = shares * (paths.shape[1] - 1)
    index = np.minimum(position.astype(int), paths.shape[1] - 2)
    rows = np.arange(len(paths))[:, None]
    step = paths[rows, index + 1] - paths[rows, index]
    points = paths[rows, index] + step * (position - index)[..., None]
    return points.reshape(-1, 3), unit(step).reshape(-1, 3)


def arches(
    rng: Generator, roots: Floats, length_m: float, lean_rad: float, bend_rad: float, steps: int
) -> Floats:
    """Paths that rise from their roots, leaning up to `lean_rad` and bending over by about `bend_rad`."""
    count = len(roots)
    tilt = lean_rad * rng.uniform(0.15, 1, (count, 1))
    tilt = tilt + bend_rad * rng.uniform(0.3, 1.3, (count, 1)) * np.linspace(0, 1, steps) ** 1.5
    # Turning by the golden angle spreads a few stems evenly around their plant.
    outward = heading(2.4 * np.arange(count) + rng.uniform(0, 1, count) + rng.uniform(0, 6))[:, None]
    strides = np.sin(tilt)[..., None] * outward + np.cos(tilt)[..., None] * UP
    strides *= length_m / steps * rng.uniform(0.55, 1.15, (count, 1, 1))
    return roots[:, None] + np.pad(np.cumsum(strides, axis=1), ((0, 0), (1, 0), (0, 0)))


def blades(paths: Floats, width_m: float, colours: Floats) -> Mesh:
    """Pointed ribbons along arched paths, darker at the root. One colour each."""
    t = np.linspace(0, 1, paths.shape[1])[:, None]
    side = (
        unit(np.cross(UP, paths[:, -1] - paths[:, 0]))[:, None] * width_m / 2 * (0.7 + 1.3 * t - 1.95 * t**2)
    )
    ribbons = sheet(Paint(Finish.BLADE, colours), np.stack([paths - side, paths + side], axis=2))
    return ribbons.tinted(np.tile(np.repeat(0.6 + t * [0.75, 0.6, 0.5], 2, axis=0), (len(paths), 1)))


def fronds(
    rng: Generator, paths: Floats, pairs: int, leaflet: Mesh, leaflet_m: float, colours: Floats
) -> Mesh:
    """Stems with paired leaflets that shorten towards the tip, as on a fern or a palm."""
    shares = np.tile(np.linspace(0.25, 0.99, pairs), (len(paths), 1))
    points, tangents = along(paths, shares)
    side = np.repeat(unit(np.cross(UP, paths[:, -1] - paths[:, 0])), pairs, axis=0)
    sizes = leaflet_m * (0.12 + np.sin(np.pi * shares.ravel() ** 1.2))[:, None, None]
    tints = np.repeat(shades(rng, colours, len(paths)), pairs, axis=0)
    stems = tubes(Paint(Finish.BLADE, tints[::pairs]), paths, np.linspace(0.004, 0.001, paths.shape[1]), 3)
    frames = (aim(sign * side + 0.45 * tangents, np.cross(tangents, side)) for sign in (-1, 1))
    return join([stems, *(leaflet.copies(points, frame * sizes, tints) for frame in frames)])


def blossom(rng: Generator, colour: Floats) -> Mesh:
    """A flower head of radius 1 that faces up: a daisy, a cup or a spike."""
    kind = int(rng.integers(3))
    if kind == 2:
        count = 36
        height = np.linspace(0, 1, count)
        frames = rotation(2.4 * np.arange(count)) @ rotation(-0.5, "y") * (0.8 - 0.5 * height)[:, None, None]
        return leaf(0.7, 1).copies(xyz(0, 0, 4 * height - 0.5), frames, shades(rng, colour, count))
    count, width, lift = ((13, 0.28, 0.2), (6, 0.85, 0.55))[kind]
    frames = rotation(np.linspace(0, 2 * np.pi, count, endpoint=False)) @ rotation(-lift, "y")
    petal = leaf(width, 2 + kind, 0.1, Finish.BLADE)
    # Mirrored end for end, a leaf is widest near its tip, as a petal is.
    petal = replace(petal, points=petal.points * [-1, -1, 1] + [1, 0, 0.1])
    heart = lathe(Paint(Finish.BLADE, rgb("d9a514")), [(0.26, 0.08), (0.18, 0.24), (0, 0.28)], 6)
    return petal.copies(np.zeros((count, 3)), frames, shades(rng, colour, count, 0.05)) + heart


def flowers(rng: Generator, stems: Floats, radius_m: float, colour: Floats, green: Floats) -> Mesh:
    """One kind of flower on the tips of arched stems, with a few leaves below."""
    count = len(stems)
    frames = aim(stems[:, -1] - stems[:, -2], directions(rng, count))[..., [1, 2, 0]]
    heads = blossom(rng, colour).copies(
        stems[:, -1], frames * rng.uniform(0.7, 1.2, (count, 1, 1)) * radius_m
    )
    stalks, tangents = along(stems, rng.uniform(0.3, 0.8, (count, 3)))
    forward = tangents + directions(rng, len(stalks))
    greenery = leaves(rng, leaf(0.25, 2), stalks, forward, 0.07, shades(rng, green, len(stalks)))
    return join([heads, greenery, tubes(Paint(Finish.BLADE, green), stems, 0.0016, 3)])
