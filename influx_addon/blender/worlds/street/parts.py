"""Cheap shapes and common paints. What stands against a wall has that wall at y = 0, and faces +y."""

from dataclasses import replace
from itertools import product

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from ..mesh import Mesh, xyz
from ..paint import Finish, Paint, palette
from ..sampling import pick
from ..shapes import polygons, rounded, tubes
from ..warehouse.signs import lettering

IRON = Paint.of(Finish.SATIN, "23272a")
RUBBER = Paint.of(Finish.SCUFFED, "1d1d1f")
STEEL = Paint.of(Finish.METAL, "b9bcc0")
ZINC = Paint.of(Finish.SATIN, "7d8489")
WHITE = Paint.of(Finish.SATIN, "e9e7e0")
GLASS = Paint.of(Finish.GLASS, "161c20")
STONE = Paint.of(Finish.MASONRY, "a8a296")
TIMBER = Paint.of(Finish.WOOD, "94663c")

_CORNERS = np.array(list(product((-0.5, 0.5), (-0.5, 0.5), (0, 1))))
_SIDES = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])


def any_of(rng: Generator, finish: Finish, codes: str) -> Paint:
    return Paint(finish, pick(rng, list(palette(codes))))


def slabs(paint: Paint, size: ArrayLike, at: ArrayLike = (0, 0, 0)) -> Mesh:
    """As `box`, with sharp edges and a quarter of the triangles."""
    sizes, bases = (a.reshape(-1, 1, 3) for a in np.broadcast_arrays(np.asarray(size), np.asarray(at)))
    triangles = _SIDES[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    return Mesh.batch(paint, (_CORNERS * sizes + bases).astype(float), triangles, smooth=False)


def panels(paint: Paint, width_m: ArrayLike, height_m: ArrayLike, at: ArrayLike) -> Mesh:
    """Upright rectangles that face +y. `at` is the middle of the lower edge, and all three broadcast."""
    corners = xyz([0.5, -0.5, -0.5, 0.5], 0, [0, 0, 1, 1])
    return polygons(paint, np.asarray(at)[..., None, :] + xyz(width_m, 0, height_m)[..., None, :] * corners)


def pipe(paint: Paint, line: ArrayLike, radius_m: float, sides: int = 8) -> Mesh:
    """A tube with smooth bends."""
    return tubes(paint, rounded(line), radius_m, sides)


def bars(paint: Paint, ends: ArrayLike, radius_m: float, sides: int = 6) -> Mesh:
    """Straight tubes between (..., 2, 3) points."""
    return tubes(paint, np.asarray(ends, float), radius_m, sides)


def words(ink: Paint, text: str, height_m: float, max_width_m: float) -> Mesh:
    """Upright lettering, centred on the origin, and shrunk if it would be too wide."""
    # Thickening the outline of an M fills it in.
    line = lettering(ink, text, height_m, bold="M" not in text)
    return line.scaled(min(1, max_width_m / line.size[0])).upright()


def aligned(mesh: Mesh, axes: ArrayLike = 1) -> Mesh:
    """With its grain taken from where it now is, so that courses run on from one part to the next."""
    return replace(mesh, grain=mesh.points * np.asarray(axes))


def two_sided(mesh: Mesh) -> Mesh:
    return mesh + mesh.turned(np.pi)
