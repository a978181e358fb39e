"""The shapes that everything is made of. Normals point out, and `at` is the middle of a shape's base."""

from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Floats, Ints, dot, length, unit
from .mesh import UP, Mesh, aim, xyz
from .paint import Paint
from .sampling import heading


def box(paint: Paint, size: ArrayLike, at: ArrayLike = (0, 0, 0), bevel_m: float = 0.003) -> Mesh:
    """Bevelled boxes. `size` and `at` broadcast, so one call lays a whole floor."""
    sizes, bases = (a.reshape(-1, 1, 3) for a in np.broadcast_arrays(np.asarray(size, float), np.asarray(at)))
    corners, insets, triangles = _bevelled_cube()
    bevel = np.minimum(bevel_m, sizes.min(axis=-1, keepdims=True) * 0.4)
    local = corners * sizes / 2 - insets * bevel
    # The grain follows each box's longest side, and starts somewhere else in each.
    grain = np.take_along_axis(local, np.argsort(-sizes, axis=-1, kind="stable"), axis=-1)
    grain = grain + 7.3 * (bases + np.roll(bases, 1, axis=-1))
    return Mesh.batch(paint, local + bases + sizes * UP / 2, triangles, grain, smooth=False)


def cushion(
    paint: Paint, size: ArrayLike, at: ArrayLike = (0, 0, 0), radius_m: float = 0.04, puff_m: float = 0.015
) -> Mesh:
    """An upholstered block: round at the edges, and swelling by `puff_m` in the middle of each side."""
    lattice, triangles = _lattice_cube(4)
    half = np.asarray(size) / 2
    radius_m = min(radius_m, half.min() * 0.95)
    rim = np.sign(lattice) * np.array([0, 0, 0, 0.45, 1])[np.abs(lattice)]
    local = np.clip(lattice / 2, -1, 1) * (half - radius_m) + unit(rim) * radius_m
    slack = 1 - (local / half) ** 2
    local = local + unit(rim) * puff_m * np.roll(slack, 1, axis=1) * np.roll(slack, 2, axis=1)
    return Mesh.batch(paint, (local + half * UP + np.asarray(at))[None], triangles)


def ball(paint: Paint, radius_m: float, at: ArrayLike = (0, 0, 0), detail: int = 2) -> Mesh:
    """A sphere of 48·detail² triangles."""
    lattice, triangles = _lattice_cube(detail)
    points = (unit(np.tan(lattice / detail * np.pi / 4)) + UP) * radius_m + np.asarray(at)
    return Mesh.batch(paint, points[None], triangles)


def sheet(paint: Paint, points: Floats, grain: Floats | None = None, wrap: bool = False) -> Mesh:
    """Smooth surfaces through (..., rows, columns, 3) points. Columns along x and rows along y face up."""
    rows, columns = points.shape[-3:-1]
    return Mesh.batch(paint, points.reshape(-1, rows * columns, 3), _grid(rows, columns, wrap), grain)


def polygons(paint: Paint, corners: Floats) -> Mesh:
    """Flat convex polygons from (..., corners, 3) points, which run anticlockwise seen from the front."""
    count = corners.shape[-2]
    fan = np.array([(0, i, i + 1) for i in range(1, count - 1)])
    return Mesh.batch(paint, corners.reshape(-1, count, 3), fan, smooth=False)


def patches(paint: Paint, size: ArrayLike, at: ArrayLike) -> Mesh:
    """Rectangles that face up, for print and pattern. `size` is (..., 3) with no height, and broadcasts."""
    corners = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) / 2
    return polygons(paint, np.asarray(at)[..., None, :] + np.asarray(size)[..., None, :] * corners)


def lathe(paint: Paint, profile: ArrayLike, sides: int = 24) -> Mesh:
    """A (radius, z) profile spun about z. It runs from the base, up the outside. Sharp corners stay sharp."""
    outline = np.asarray(profile, float)
    steps = unit(np.diff(outline, axis=0))
    sharp = np.pad(dot(steps[:-1], steps[1:]) < 0.6, 1)
    outline = np.repeat(outline, 1 + sharp, axis=0)
    points = outline[:, :1, None] * _circle(sides) + outline[:, 1:, None] * UP
    spun = sheet(paint, points, points[..., ::-1], wrap=True)
    corners = spun.points[spun.triangles]
    return spun.only(length(corners - corners[:, [1, 2, 0]]).min(axis=1) > 1e-9)


def cylinder(paint: Paint, radius_m: float, height_m: float, sides: int = 24) -> Mesh:
    return lathe(paint, [(0, 0), (radius_m, 0), (radius_m, height_m), (0, height_m)], sides)


def rod(paint: Paint, start: ArrayLike, end: ArrayLike, radius_m: float, taper: float = 1.0) -> Mesh:
    """A closed round bar whose radius at `end` is `taper` times that at `start`."""
    span = np.asarray(end, float) - np.asarray(start)
    reach = float(length(span))
    bar = lathe(paint, [(0, 0), (radius_m, 0), (radius_m * taper, reach), (0, reach)], 10)
    frame = aim(span, np.array([0.31, 0.83, 0.47]))[:, [1, 2, 0]]
    return replace(bar, points=bar.points @ frame.T + np.asarray(start))


def tubes(paint: Paint, paths: Floats, radii_m: ArrayLike, sides: int = 6) -> Mesh:
    """Open-ended tubes along (..., points, 3) paths. The radii broadcast to (..., points)."""
    tangents = unit(np.gradient(paths, axis=-2))
    # The axis that a path follows least gives it a frame that does not flip.
    across = np.eye(3)[np.abs(tangents).max(axis=-2).argmin(axis=-1)][..., None, :]
    ring = _circle(sides)[:, [2, 0, 1]] @ np.swapaxes(aim(tangents, across), -1, -2)
    return sheet(paint, paths[..., None, :] + np.asarray(radii_m)[..., None, None] * ring, wrap=True)


def pillow(paint: Paint, width_m: float, depth_m: float, thickness_m: float) -> Mesh:
    """Two sewn sheets with pointed corners, centred on the origin."""
    u, v = np.meshgrid(*[np.sin(np.linspace(-np.pi / 2, np.pi / 2, 15))] * 2)
    swell = np.abs((1 - u**2) * (1 - v**2)) ** 0.42 * (1 + 0.06 * np.sin(7 * u + 5 * v * u))
    top = xyz(u * (0.92 + 0.08 * v**2) * width_m, v * (0.92 + 0.08 * u**2) * depth_m, swell * thickness_m) / 2
    return sheet(paint, np.stack([top, top * [-1, 1, -1]]))


def rounded(line: ArrayLike, passes: int = 2) -> Floats:
    """A polyline with its corners cut, keeping both ends."""
    points = np.asarray(line, float)
    for _ in range(passes):
        cuts = np.stack([0.75 * points[:-1] + 0.25 * points[1:], 0.25 * points[:-1] + 0.75 * points[1:]], 1)
        points = np.concatenate([points[:1], cuts.reshape(-1, points.shape[1])[1:-1], points[-1:]])
    return points


@cache
def _circle(sides: int) -> Floats:
    return heading(np.linspace(0, 2 * np.pi, sides, endpoint=False))


@cache
def _grid(rows: int, columns: int, wrap: bool) -> Ints:
    index = np.arange(rows * columns).reshape(rows, columns)
    if wrap:
        index = np.hstack([index, index[:, :1]])
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    return np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)


def _facing_out(points: Floats, triangles: Ints) -> Ints:
    """The triangles of a convex solid around the origin, each wound to face away from it."""
    inward = np.linalg.det(points[triangles]) < 0
    return np.where(inward[:, None], triangles[:, ::-1], triangles)


@cache
def _bevelled_cube() -> tuple[Floats, Floats, Ints]:
    """Each corner of a cube split in three, one vertex for each side: corners, insets and triangles."""
    corners = np.repeat(np.array(list(product((-1.0, 1.0), repeat=3))), 3, axis=0)
    insets = corners * np.tile(1 - np.eye(3), (8, 1))
    points = corners - insets / 4
    faces = []
    for normal in np.array([n for n in product((-1, 0, 1), repeat=3) if any(n)]):
        heights = points @ normal
        face = np.flatnonzero(heights == heights.max())
        flat = points[face] @ aim(normal.astype(float), np.array([0.1, 0.3, 0.9]))
        ring = face[np.argsort(np.arctan2(flat[:, 2], flat[:, 1]))]
        faces += [(ring[0], ring[i], ring[i + 1]) for i in range(1, len(ring) - 1)]
    return corners, insets, np.array(faces)


@cache
def _lattice_cube(half: int) -> tuple[Ints, Ints]:
    """The whole-numbered points on the surface of a cube, and the triangles that join them."""
    count = 2 * half + 1
    u, v = np.meshgrid(*[np.arange(-half, half + 1)] * 2)
    sides = [np.roll(xyz(u, v, z), shift, axis=-1) for z in (-half, half) for shift in range(3)]
    points, merged = np.unique(np.reshape(sides, (-1, 3)), axis=0, return_inverse=True)
    triangles = merged.reshape(6, -1)[:, _grid(count, count, False)].reshape(-1, 3)
    return points.astype(int), _facing_out(points, triangles)
