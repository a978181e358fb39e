"""Walls with their windows, doors and balconies."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from ....arrays import Floats
from ..mesh import Mesh, join, lattice, xyz
from ..paint import Finish, Paint, palette, shades
from ..sampling import pick
from ..shapes import polygons
from .parts import GLASS, IRON, STEEL, WHITE, aligned, any_of, bars, panels, slabs

_REVEAL_M = 0.2
_LIT_SHARE = 0.4
_CURTAINS = palette("b9b3a4 c9c6bd 9c927c 8f9aa0 96705c c2b08a")
DOOR_COLOURS = "1f3a5f 7a1f1f 1f4a35 26282b 5a3a22 2f6b78"


@dataclass(frozen=True)
class Facade:
    """`panes` counts columns and rows, and `head` is what crowns a window: lintel, hood, pediment or nothing."""

    wall: Paint
    trim: Paint
    frame: Paint
    bay_m: float
    storey_m: float
    window_m: tuple[float, float]
    sill_m: float
    panes: tuple[int, int]
    head: str = ""
    shutters: Paint | None = None
    balconies: bool = False
    glass: Paint = GLASS
    relief: bool = True
    """Whether frames and lintels are solid. Side and back walls save the triangles."""

    @classmethod
    def draw(cls, rng: Generator, kind: str) -> "Facade":
        """`kind` is brick, render, stone, siding, concrete or glass."""
        base = cls(
            wall=any_of(rng, Finish.BRICK, "8f4630 7a3a2c a35c3a b08d5c 5e4036 9a4f3c"),
            trim=any_of(rng, Finish.PLASTER, "d9d2c0 e2ded2 c9bfa8"),
            frame=WHITE if rng.random() < 0.7 else any_of(rng, Finish.SATIN, "26302b 3b2a20 2a2d31"),
            bay_m=rng.uniform(2.4, 3),
            storey_m=rng.uniform(3, 3.4),
            window_m=(rng.uniform(1.05, 1.3), rng.uniform(1.65, 1.9)),
            sill_m=0.75,
            panes=pick(rng, ((2, 2), (2, 3), (2, 1), (3, 4))),
            head="lintel",
            balconies=rng.random() < 0.45,
        )
        shutters = (
            any_of(rng, Finish.SATIN, "3f6650 48657d 6b4630 8a9a94 7d3530") if rng.random() < 0.6 else None
        )
        if kind == "render":
            wall = any_of(rng, Finish.STUCCO, "dcb36a d79c82 e0d6bd a3b7a0 9db2c4 c9774f e2c98f c7867c")
            return replace(base, wall=wall, head="hood", shutters=shutters)
        if kind == "siding":
            wall = any_of(rng, Finish.SIDING, "d9d6cb 8ba3b5 a8b596 d9c58c 96483a 6f7f8c")
            return replace(base, wall=wall, head="hood", shutters=shutters, frame=WHITE)
        if kind == "stone":
            wall = any_of(rng, Finish.ASHLAR, "c9b893 b8b0a0 c4a67e a39d94")
            return replace(base, wall=wall, trim=Paint(Finish.PLASTER, wall.colour * 1.15), head="pediment")
        if kind == "concrete":
            wall = pick(rng, (base.wall, any_of(rng, Finish.ASHLAR, "c9c6bd 9a9892 b5714d")))
            return replace(base, wall=wall, head="", frame=IRON, bay_m=3.0, window_m=(2.4, 1.8), panes=(3, 1))
        if kind == "glass":
            wall = any_of(rng, Finish.SATIN, "39434b 9aa1a6 2b3036")
            glass = any_of(rng, Finish.GLASS, "3a6580 3f7073 4a6684")
            window_m = (2.86, base.storey_m - 0.55)
            return cls(wall, wall, wall, 3.0, base.storey_m, window_m, 0.3, (2, 2), glass=glass)
        return base


def bay_centres(facade: Facade, width_m: float) -> Floats:
    count = max(1, round(width_m / facade.bay_m))
    return (np.arange(count) + 0.5) * width_m / count - width_m / 2


def wall(rng: Generator, facade: Facade, width_m: float, storeys: int, door: int | None = None) -> Mesh:
    """Storeys of windows from z = 0. The lowest has a door in the bay `door`."""
    xs = bay_centres(facade, width_m)
    bay_m = width_m / len(xs)
    facade = replace(facade, window_m=(min(facade.window_m[0], bay_m - 0.14), facade.window_m[1]))
    places = xyz(xs, 0, facade.storey_m * np.arange(storeys)[:, None]).reshape(-1, 3)
    parts = []
    if door is not None:
        parts.append(_doorway(rng, facade, bay_m).at(*places[door]))
        places = np.delete(places, door, axis=0)
    bay = _pierced(facade, bay_m, *facade.window_m, facade.sill_m) + _window(facade, bay_m)
    return aligned(join([*parts, bay.copies(places), _glazing(rng, facade, places)]))


def _pierced(facade: Facade, bay_m: float, width_m: float, height_m: float, sill_m: float) -> Mesh:
    """One bay of wall round an opening, and the opening's reveals."""
    across, up = np.array([0.5, -0.5, -0.5, 0.5]), np.array([0, 0, 1, 1])
    outer, inner = (
        xyz(across * bay_m, 0, up * facade.storey_m),
        xyz(across * width_m, 0, sill_m + up * height_m),
    )
    rings = ((outer, inner), (inner, inner - xyz(0, _REVEAL_M, 0)))
    quads = [np.stack([a, np.roll(a, -1, 0), np.roll(b, -1, 0), b], axis=1) for a, b in rings]
    return polygons(facade.wall, np.array(quads))


def _window(facade: Facade, bay_m: float) -> Mesh:
    (width_m, height_m), (columns, rows) = facade.window_m, facade.panes
    y, trim = 0.02 - _REVEAL_M, facade.trim
    xs, zs = np.linspace(-0.5, 0.5, columns + 1) * (width_m - 0.07), np.linspace(0, height_m - 0.07, rows + 1)
    posts, rails = [0.07, *[0.045] * (columns - 1), 0.07], [0.07, *[0.03] * (rows - 1), 0.07]
    if facade.relief:
        parts = [
            slabs(facade.frame, xyz(posts, 0.07, height_m), xyz(xs, y, 0)),
            slabs(facade.frame, xyz(width_m, 0.05, rails), xyz(0, y, zs)),
        ]
    else:
        parts = [
            panels(facade.frame, posts, height_m, xyz(xs, y + 0.005, 0)),
            panels(facade.frame, width_m, rails, xyz(0, y, zs)),
        ]
    if facade.head:
        parts.append(slabs(trim, (width_m + 0.24, 0.28, 0.09), (0, -0.04, -0.08)))
    if facade.head and not facade.relief:
        parts.append(panels(trim, width_m + 0.3, 0.22, (0, 0.01, height_m)))
    elif facade.head == "lintel":
        sizes = [(width_m + 0.3, 0.04, 0.22), (0.17, 0.08, 0.3)]
        parts.append(slabs(trim, sizes, xyz(0, [0.02, 0.04], [height_m, height_m - 0.02])))
    elif facade.head:
        parts.append(
            slabs(trim, (0.13, 0.05, height_m), xyz([-width_m / 2 - 0.065, width_m / 2 + 0.065], 0.025, 0))
        )
        sizes = [(width_m + 0.26, 0.06, 0.17), (width_m + 0.44, 0.18, 0.07)]
        parts.append(slabs(trim, sizes, xyz(0, [0.03, 0.09], [height_m, height_m + 0.17])))
    if facade.head == "pediment":
        gable = xyz(np.array([1, -1, 0]) * (width_m / 2 + 0.2), 0.12, height_m + np.array([0.24, 0.24, 0.52]))
        back = gable * [1, 0, 1]
        parts += [
            polygons(trim, gable),
            polygons(
                trim,
                np.array([[gable[2], gable[1], back[1], back[2]], [gable[0], gable[2], back[2], back[0]]]),
            ),
        ]
    if facade.shutters and bay_m > 2 * width_m + 0.1:
        leaf_m = width_m / 2 - 0.1
        louvres = panels(
            facade.shutters.dimmed(0.35),
            leaf_m - 0.12,
            0.03,
            xyz(0, 0.022, np.arange(0.1, height_m - 0.1, 0.09)),
        )
        shutter = slabs(facade.shutters, (leaf_m, 0.04, height_m)) + louvres
        parts.append(shutter.copies(xyz(np.array([-1, 1]) * (width_m / 2 + leaf_m / 2 + 0.14), 0.04, 0.012)))
    return join(parts).at(z=facade.sill_m)


def _glazing(rng: Generator, facade: Facade, places: Floats) -> Mesh:
    """Panes, some with curtains or a blind. These lie on the glass and shine as it does."""
    width_m, height_m = facade.window_m
    parts = []
    for place in places + xyz(0, -_REVEAL_M, facade.sill_m):
        finish = Finish.LIT_GLASS if rng.random() < _LIT_SHARE else Finish.GLASS
        parts.append(
            panels(Paint(finish, facade.glass.colour * rng.uniform(0.6, 1.5)), width_m, height_m, place)
        )
        cloth, dressing = shades(rng, _CURTAINS, 1) * 0.7, rng.random()
        if dressing < 0.3:
            drop_m = height_m * rng.uniform(0.15, 0.6)
            parts.append(
                panels(Paint(finish, cloth), width_m, drop_m, place + xyz(0, 0.004, height_m - drop_m))
            )
        elif dressing < 0.7 and facade.head and facade.relief:
            pleat_m = width_m * rng.uniform(0.04, 0.09)
            xs = np.outer([-1, 1], width_m / 2 - pleat_m * (np.arange(4) + 0.5)).ravel()
            pleats = Paint(finish, cloth * np.tile([1, 0.6], 4)[:, None])
            parts.append(panels(pleats, pleat_m, height_m, place + xyz(xs, 0.004, 0)))
    return join(parts)


def _doorway(rng: Generator, facade: Facade, bay_m: float) -> Mesh:
    paint, y = any_of(rng, Finish.SATIN, DOOR_COLOURS), -_REVEAL_M
    parts = [
        _pierced(facade, bay_m, 1.15, 2.5, 0.001),
        panels(paint, 1.15, 2.5, (0, y, 0)),
        slabs(paint.dimmed(0.7), (0.34, 0.03, 0.72), xyz([[-0.23], [0.23]], y, [0.3, 1.25])),
        panels(Paint(Finish.LIT_GLASS, GLASS.colour), 0.95, 0.25, (0, y + 0.004, 2.17)),
        slabs(STEEL, [(0.26, 0.03, 0.06), (0.03, 0.12, 0.16)], [(0, y, 1.1), (0.47, y, 1.05)]),
        slabs(facade.trim, (0.18, 0.1, 2.5), xyz([-0.665, 0.665], 0.05, 0)),
        slabs(facade.trim, [(1.8, 0.5, 0.14), (1.7, 0.7, 0.13)], [(0, 0.25, 2.5), (0, 0.14, 0)]),
    ]
    return join(parts)


def balcony(facade: Facade, width_m: float) -> Mesh:
    depth_m = 0.7
    x, y = width_m / 2 - 0.04, depth_m - 0.04
    feet = np.concatenate(
        [xyz(np.linspace(-x, x, int(width_m / 0.13)), y, 0), lattice([-x, x], np.arange(0.1, y - 0.05, 0.13))]
    )
    rail = xyz([-x, -x, x, x], [0, y, y, 0], [[0.1], [0.82], [1.0]])
    parts = [
        slabs(facade.trim, (width_m, depth_m, 0.13), (0, depth_m / 2, -0.13)),
        slabs(facade.trim, (0.14, 0.5, 0.22), xyz([0.2 - x, x - 0.2], 0.25, -0.35)),
        bars(IRON, np.stack([feet, feet + xyz(0, 0, 1)], axis=1), 0.011, 3),
        bars(IRON, np.stack([rail[:, :-1], rail[:, 1:]], axis=2), 0.02, 4),
    ]
    return join(parts)
