"""Roads with their markings, pavements with their kerbs, and the land beyond."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from ....arrays import Floats, length
from ..mesh import UP, Mesh, join, lattice, xyz
from ..paint import Finish, Paint, blend, rgb
from ..sampling import NoiseField, heading, smoothstep
from ..shapes import lathe, patches, polygons, sheet
from ..warehouse.signs import arrow, disc, lettering
from .layout import CORNER_M, HALF_ROAD_M, KERB_M, LANE_M, Block, Layout, Side
from .parts import aligned, any_of, slabs

CROSSING_M = 12.0
"""From the origin to the middle of each crossing."""
COAT_M = 0.002
"""Faces that share a plane render black, so each layer on the ground lies this far above the last."""
LAWN = Paint.of(Finish.LAWN, "4f6e28")
_KERB_WIDTH_M = 0.2
_OUTSKIRTS_M = 40.0
_KERBSTONE = Paint.of(Finish.ASHLAR, "aaa69e")
_MARKING = Paint.of(Finish.ASPHALT, "d2d0c8")
_CAST_IRON = Paint.of(Finish.MASONRY, "45403c")


def road(rng: Generator, layout: Layout) -> Mesh:
    asphalt = any_of(rng, Finish.ASPHALT, "565658 5e5d5c 4c4d50")
    parts = [polygons(asphalt, layout.ring.inset(-HALF_ROAD_M - 1).corners()[::-1])]
    reaches_m = (layout.east_m, layout.north_m, -layout.west_m, -layout.south_m)
    parts += [_arm(rng, asphalt, reach_m).turned(k * np.pi / 2) for k, reach_m in enumerate(reaches_m)]
    for side in layout.ring.sides():
        dashes = patches(_MARKING, (2, 0.12, 0), xyz(np.arange(9, side.length_m - 8, 5), 0, COAT_M))
        parts.append(dashes.turned(side.angle_rad).at(*side.origin))
    return aligned(join(parts))


def _arm(rng: Generator, asphalt: Paint, reach_m: float) -> Mesh:
    """What lies on the street that leaves the crossroads along +x."""
    stop_m, edge_m = CROSSING_M + 3, HALF_ROAD_M - 0.25
    marks = [
        patches(_MARKING, (3, 0.5, 0), xyz(CROSSING_M, np.arange(-5, 5.1), 0)),
        patches(_MARKING, (0.35, LANE_M - 0.1, 0), (stop_m, LANE_M / 2 + 0.05, 0)),
        patches(_MARKING, (10, 0.12, 0), (stop_m + 4.8, 0, 0)),
        patches(_MARKING, (2, 0.12, 0), xyz(np.arange(stop_m + 13, reach_m - 7, 5), 0, 0)),
        patches(
            _MARKING, (0.6, 0.1, 0), lattice(np.arange(stop_m + 1, reach_m - 24, 1.2), [-LANE_M, LANE_M])
        ),
        arrow(_MARKING, 1).scaled((-3.6, -1.2, 1)).at(stop_m + 4, LANE_M / 2),
        lettering(_MARKING, "SLOW", 0.6).scaled((1, 2.8, 1)).turned(np.pi / 2).at(stop_m + 17, LANE_M / 2),
    ]
    yellow = Paint.of(Finish.ASPHALT, "c9a23a")
    marks.append(
        patches(
            yellow, (18, 0.09, 0), lattice(reach_m - 19.5, np.outer([-1, 1], [edge_m, edge_m - 0.2]).ravel())
        )
    )
    xs = np.arange(6, reach_m - 6, 8.0)
    sizes = xyz(rng.uniform(1, 5, len(xs)), rng.uniform(0.6, 1.8, len(xs)), 0)
    repairs = patches(asphalt.varied(rng, len(xs), 0.22), sizes, xyz(xs, rng.uniform(-4, 4, len(xs)), COAT_M))
    covers = _manhole().copies(
        xyz([rng.uniform(3, 8), rng.uniform(25, 29)], rng.uniform(-2.6, -0.8, 2), 3 * COAT_M)
    )
    grate = slabs(_CAST_IRON, (0.03, 0.36, 0.006), xyz(np.linspace(-0.24, 0.24, 9), 0, 0))
    drain = grate + patches(_CAST_IRON.dimmed(0.1), (0.5, 0.36, 0), (0, 0, 0))
    drains = drain.copies(lattice([17, 35], [-edge_m, edge_m], 3 * COAT_M))
    return join([repairs, join(marks).at(z=2 * COAT_M), covers, drains])


def _manhole() -> Mesh:
    studs = lattice(np.linspace(-0.24, 0.24, 7), np.linspace(-0.24, 0.24, 7))
    rim = lathe(_CAST_IRON, [(0.38, 0), (0.37, 0.006), (0.33, 0.006), (0.32, 0)])
    tread = patches(_CAST_IRON.dimmed(1.6), (0.05, 0.05, 0), studs[length(studs) < 0.28] + 0.003 * UP)
    return join([disc(_CAST_IRON.dimmed(0.6), 0.33, 24), rim, tread])


def pavement(block: Block, paving: Paint) -> Mesh:
    outer, inner = block.outline(CORNER_M), block.inset(_KERB_WIDTH_M).outline(CORNER_M - _KERB_WIDTH_M)
    return polygons(paving, inner[:0:-1] + KERB_M * UP) + _kerb(outer, inner)


def rim_pavement(side: Side, paving: Paint) -> Mesh:
    """It runs on past one end, to fill the corner."""
    span_m = (-_OUTSKIRTS_M, side.length_m + _KERB_WIDTH_M)
    slab = polygons(paving, side.strip((span_m[0], span_m[1]), (_KERB_WIDTH_M, _OUTSKIRTS_M)))
    return slab + _kerb(
        side.at([0, side.length_m], 0, 0), side.at([-_KERB_WIDTH_M, span_m[1]], _KERB_WIDTH_M, 0)
    )


def _kerb(outer: Floats, inner: Floats) -> Mesh:
    profile = ((0, -0.01), (0.04, KERB_M - 0.025), (0.16, KERB_M), (1, KERB_M))
    points = np.stack([outer + share * (inner - outer) + z * UP for share, z in profile], axis=1)
    along_m = np.append(0, np.cumsum(length(np.diff(outer, axis=0))))
    stones = sheet(_KERBSTONE, points, xyz(np.repeat(along_m, len(profile)), 0, 0.2))
    return replace(stones, smooth=~stones.smooth)


def hills(rng: Generator) -> Mesh:
    """The land under the town, which rises all round to hide the horizon."""
    radii_m = np.array([0, 150, 200, 260, 330, 420, 520, 640, 800])
    points = radii_m[::-1, None, None] * heading(np.linspace(0, 2 * np.pi, 72, endpoint=False))
    rise = smoothstep(length(points), 150, 700)
    points[..., 2] = rise * (42 + 9 * NoiseField.draw(rng, 420)(points)) - 0.05
    land = sheet(LAWN, points, wrap=True)
    return replace(land, colours=blend(land.colours * 0.7, rgb("5d7480"), rise.ravel() ** 0.6))
