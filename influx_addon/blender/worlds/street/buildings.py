"""Whole buildings. The front is at y = 0 and faces +y, centred on x = 0."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from ..mesh import Mesh, join, xyz
from ..paint import Finish, Paint
from ..shapes import cylinder, lathe, polygons
from .facades import Facade, balcony, bay_centres, wall
from .parts import IRON, STONE, WHITE, ZINC, aligned, any_of, bars, panels, slabs, two_sided, words

SHOP_STOREY_M = 4.1
# Every roof is steeper than 45°, so that the planner takes none for a floor.
_PITCH = 1.06
_TILES = "8f4a32 a35a38 4a4e56 3d4046 6b4a3c"


def building(
    rng: Generator, facade: Facade, width_m: float, depth_m: float, storeys: int, shops: bool = False
) -> Mesh:
    """With `shops`, the ground floor is left blank for them."""
    ground_m = SHOP_STOREY_M if shops else facade.storey_m
    eaves_m = ground_m + (storeys - 1) * facade.storey_m
    parts = [_underside(width_m, depth_m)]
    for k, (across_m, out_m) in enumerate([(width_m, depth_m), (depth_m, width_m)] * 2):
        face = _plain(facade) if k else facade
        if shops:
            floors = [panels(facade.wall, across_m, ground_m, (0, 0, 0))]
        else:
            floors = [wall(rng, face, across_m, 1, None if k else len(bay_centres(facade, across_m)) // 2)]
        if storeys > 1:
            floors.append(wall(rng, face, across_m, storeys - 1).at(z=ground_m))
        parts.append(aligned(join(floors)).at(y=out_m / 2).turned(k * np.pi / 2))
    parts.append(_band(facade.trim, width_m, depth_m, ground_m - rng.uniform(0, 0.05), 0.16, 0.07))
    if facade.balconies and storeys > 2:
        xs = bay_centres(facade, width_m)
        xs = xs[np.minimum(np.arange(len(xs)), np.arange(len(xs))[::-1]) % 2 == rng.integers(2)]
        zs = ground_m + facade.storey_m * np.arange(storeys - 1) + facade.sill_m - 0.1
        places = xyz(xs[:, None], depth_m / 2, zs).reshape(-1, 3)
        parts.append(balcony(facade, facade.window_m[0] + 0.5).copies(places))
    if facade.head:
        downpipe = xyz(width_m / 2 - 0.15, depth_m / 2 + 0.1, [0, eaves_m])
        parts += [bars(ZINC, downpipe, 0.05, 8), _pitched_roof(rng, facade, width_m, depth_m).at(z=eaves_m)]
    else:
        parts.append(_parapet_roof(facade, width_m, depth_m).at(z=eaves_m))
    return join(parts).at(y=-depth_m / 2)


def infill(width_m: float, depth_m: float) -> Mesh:
    """The low workshops that fill the inside of a town block, centred on the origin."""
    walls = slabs(Paint.of(Finish.BRICK, "7a4634"), (width_m, depth_m, 5), (0, 0, 0.02))
    return walls + _furrows(width_m, depth_m).at(z=5.03)


def portico(facade: Facade, name: str) -> Mesh:
    """The entrance of a hall, with its name."""
    shaft = lathe(
        facade.trim, [(0.3, 0), (0.3, 0.15), (0.22, 0.22), (0.18, 2.85), (0.28, 2.95), (0.28, 3.05)], 16
    )
    column = shaft if facade.head else cylinder(facade.trim, 0.1, 3.05, 12)
    ink = Paint.of(Finish.SIGN, "2a2622" if facade.trim.colour.mean() > 0.2 else "e9e7e0")
    parts = [
        slabs(STONE, [(8.6, 2.6, 0.08), (8, 2.3, 0.16)], [(0, 1.3, 0), (0, 1.15, -0.01)]),
        column.copies(xyz([-3.4, -1.6, 1.6, 3.4], 1.7, 0.15)),
        slabs(facade.trim, [(7.6, 2, 0.75), (8, 2.2, 0.14)], [(0, 1, 3.2), (0, 1.1, 3.95)]),
        words(ink, name, 0.42, 7).at(0, 2.004, 3.57),
    ]
    return join(parts)


def _plain(facade: Facade) -> Facade:
    return replace(facade, shutters=None, head=facade.head and "lintel", relief=False)


def _underside(width_m: float, depth_m: float) -> Mesh:
    """It closes the solid, so that from within no face is seen from the front."""
    return polygons(
        STONE, xyz(np.array([-1, -1, 1, 1]) * width_m / 2, np.array([-1, 1, 1, -1]) * depth_m / 2, 0.03)
    )


def _band(paint: Paint, width_m: float, depth_m: float, z: float, height_m: float, out_m: float) -> Mesh:
    """A moulding that runs round the walls."""
    sizes = [(width_m + 2 * out_m, out_m, height_m), (out_m, depth_m, height_m)]
    return two_sided(slabs(paint, sizes, [(0, (depth_m + out_m) / 2, z), ((width_m + out_m) / 2, 0, z)]))


def _gable(tiles: Paint, ends: Paint, width_m: float, depth_m: float, overhang_m: float) -> Mesh:
    """A roof whose ridge runs along x."""
    x, y, rise_m = width_m / 2, depth_m / 2, _PITCH * depth_m / 2
    verge, eave, low_m = x + overhang_m / 2, y + overhang_m, 0.1 - _PITCH * overhang_m
    corners = xyz(
        [verge, -verge, -verge, verge], [eave, eave, 0, 0], [low_m, low_m, rise_m + 0.1, rise_m + 0.1]
    )
    end = polygons(ends, xyz(x, [-y, y, y, 0, -y], [0, 0, 0.09, rise_m + 0.09, 0.09]))
    boards = bars(WHITE, corners[[[0, 3], [1, 2]]] - xyz(0, 0, 0.04), 0.07, 4)
    gutter = bars(ZINC, corners[:2], 0.07)
    return two_sided(join([aligned(polygons(tiles, corners), (1, 0, 1)), end, boards, gutter]))


def _pitched_roof(rng: Generator, facade: Facade, width_m: float, depth_m: float) -> Mesh:
    tiles, frieze_m = any_of(rng, Finish.ROOFING, _TILES), 0.5
    xs = np.arange(0.25 - width_m / 2, width_m / 2, 0.45)
    dormer_facade = replace(
        _plain(facade), wall=facade.trim, storey_m=1.5, window_m=(0.9, 1), sill_m=0.35, head=""
    )
    cheeks = slabs(ZINC, (0.04, 1.6, 1.5), xyz([-0.63, 0.63], -0.802, 0))
    cap = _gable(tiles, facade.trim, 2.2, 1.3, 0.12).turned(np.pi / 2).at(0, -1.1, 1.5)
    dormer = join([wall(rng, dormer_facade, 1.3, 1), cheeks, cap])
    bays = bay_centres(facade, width_m)
    pots = cylinder(Paint.of(Finish.MASONRY, "a8603c"), 0.11, 0.45, 8).copies(xyz(0, [-0.3, 0.3], 2.6))
    stack = slabs(
        Paint.of(Finish.BRICK, "80452f"), [(0.6, 1.2, 2.45), (0.72, 1.32, 0.15)], xyz(0, 0, [0, 2.45])
    )
    above = [
        _gable(tiles, facade.wall, width_m, depth_m, 0.3),
        dormer.copies(xyz(bays[:: 1 + len(bays) % 2], depth_m / 2 - 0.55, 0.5)),
        (stack + pots).at(rng.choice([-1, 1]) * (width_m / 2 - 0.9), 0, _PITCH * depth_m / 2 - 1.4),
    ]
    cornice = [
        slabs(facade.trim, (width_m + 0.08, depth_m + 0.08, frieze_m)),
        _band(facade.trim, width_m + 0.08, depth_m + 0.08, 0.2, 0.1, 0.2),
        slabs(facade.trim, (0.16, 0.15, 0.17), xyz(xs, depth_m / 2 + 0.115, 0.03)),
    ]
    return join([*cornice, join(above).at(z=frieze_m)])


def _furrows(width_m: float, depth_m: float) -> Mesh:
    """A ridge-and-furrow roof."""
    ys = np.linspace(-depth_m / 2, depth_m / 2, 2 * int(depth_m / 1.2) + 1)
    zs = np.arange(len(ys)) % 2 * _PITCH * (ys[1] - ys[0])
    rows = np.arange(len(ys) - 1)[:, None] + np.array([0, 0, 1, 1])
    return polygons(ZINC, xyz(np.array([-1, 1, 1, -1]) * width_m / 2, ys[rows], zs[rows]))


def _parapet_roof(facade: Facade, width_m: float, depth_m: float) -> Mesh:
    inner = width_m - 0.6, depth_m - 0.6
    parapet = aligned(_band(facade.wall, *inner, 0, 0.9, 0.3))
    return join([parapet, _band(IRON, *inner, 0.9, 0.06, 0.36), _furrows(*inner)])
