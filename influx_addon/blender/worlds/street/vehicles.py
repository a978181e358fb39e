"""Cars, vans and buses. Each faces +x, with its origin on the road under the middle of the rear axle."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from ....arrays import Floats, length, unit
from ..mesh import Mesh, join, rotation, xyz
from ..paint import Finish, Paint
from ..sampling import pick
from ..shapes import ball, box, lathe, rounded, sheet, tubes
from .parts import GLASS, IRON, RUBBER, STEEL, WHITE, any_of, panels, slabs, words
from .props import Props

_CAR_COLOURS = (
    "d9dadb a9adb2 8d9196 1b1d21 1b1d21 3a3f47 5b6068 9c1a1a 1c3f7a 1f4a3c c9a227 7fa3bd b5501e e2dfd3"
)
_GLASS = Paint(Finish.LACQUER, GLASS.colour * 0.7)


@dataclass(frozen=True)
class Design:
    """A body is a stack of rounded rectangles. `sections` has a row for each: z, front, rear, half width, corner.

    Places on it are given by a height, and a turn round its left half: 0 to 1 crosses the front from the
    middle, 1 to 2 is the corner, 2 to 3 the side, 3 to 4 the rear corner and 4 to 5 the back.
    """

    name: str
    sections: tuple[tuple[float, ...], ...]
    wheelbase_m: float
    wheel_m: float
    """The radius."""
    glazing_m: tuple[float, float]
    windows: tuple[tuple[float, float], ...]
    """Where each side window starts and ends, as shares of the side."""
    seams_m: tuple[float, ...]
    lights_m: float
    colours: str = _CAR_COLOURS

    @cached_property
    def profile(self) -> Floats:
        return rounded(self.sections)

    @property
    def bounds(self) -> tuple[float, float, float]:
        """The front, the rear and half the width."""
        return self.profile[:, 1].max(), self.profile[:, 2].min(), self.profile[:, 3].max()

    @property
    def hubs(self) -> Floats:
        """Rear right, rear left, front right and front left."""
        y = self.bounds[2] - 0.11
        return xyz([0, 0, self.wheelbase_m, self.wheelbase_m], [-y, y, -y, y], self.wheel_m)

    def section(self, z: ArrayLike) -> list[Floats]:
        return [np.interp(np.asarray(z), self.profile[:, 0], column) for column in self.profile.T[1:]]

    def skin(self, turn: ArrayLike, z: ArrayLike) -> Floats:
        front, rear, half, corner = self.section(z)
        turns = np.asarray(turn)
        angle = np.interp(turns, [1, 2, 3, 4], [0, 0.5, 0.5, 1]) * np.pi
        y = (half - corner) * np.interp(turns, [0, 1, 4, 5], [0, 1, 1, 0]) + corner * np.sin(angle)
        back = np.interp(turns, [2, 3], [0, 1])
        x = (front - corner) * (1 - back) + (rear + corner) * back + corner * np.cos(angle)
        return xyz(x - 0.13 * (1 - 2 * back) * (y / self.bounds[2]) ** 2, y, z)


HATCHBACK = Design(
    "Hatchback",
    ((0.19, 3.3, -0.58, 0.8, 0.35), (0.3, 3.43, -0.72, 0.88, 0.4), (0.58, 3.44, -0.73, 0.9, 0.4),
     (0.78, 3.34, -0.68, 0.89, 0.4), (0.9, 2.8, -0.67, 0.87, 0.3), (0.96, 2.42, -0.65, 0.84, 0.2),
     (1.0, 2.35, -0.62, 0.81, 0.14), (1.4, 1.6, -0.32, 0.67, 0.12), (1.47, 1.3, -0.2, 0.56, 0.12),
     (1.49, 0.7, 0.3, 0.001, 0.001)),
    2.55, 0.32, (1.0, 1.37), ((0.0, 0.47), (0.5, 0.8), (0.82, 0.93)), (2.08, 0.92), 0.68,
)  # fmt: skip
SALOON = Design(
    "Saloon",
    ((0.18, 3.5, -0.85, 0.82, 0.35), (0.3, 3.64, -1.0, 0.9, 0.4), (0.58, 3.66, -1.03, 0.92, 0.4),
     (0.77, 3.56, -1.0, 0.91, 0.4), (0.89, 3.0, -0.98, 0.89, 0.3), (0.96, 2.5, -0.92, 0.86, 0.22),
     (1.0, 2.42, -0.42, 0.82, 0.14), (1.37, 1.68, 0.25, 0.67, 0.12), (1.43, 1.42, 0.45, 0.56, 0.12),
     (1.45, 1.0, 0.85, 0.001, 0.001)),
    2.75, 0.33, (1.02, 1.34), ((0.0, 0.5), (0.54, 0.96)), (2.25, 1.03), 0.67,
)  # fmt: skip
SUV = Design(
    "SUV",
    ((0.27, 3.45, -0.72, 0.84, 0.3), (0.4, 3.6, -0.88, 0.92, 0.35), (0.72, 3.62, -0.89, 0.94, 0.35),
     (0.98, 3.54, -0.86, 0.93, 0.35), (1.07, 2.95, -0.85, 0.91, 0.3), (1.12, 2.52, -0.84, 0.88, 0.2),
     (1.16, 2.46, -0.82, 0.85, 0.14), (1.61, 1.85, -0.6, 0.74, 0.12), (1.68, 1.6, -0.5, 0.62, 0.12),
     (1.7, 0.8, 0.3, 0.001, 0.001)),
    2.7, 0.37, (1.16, 1.57), ((0.0, 0.4), (0.43, 0.71), (0.74, 0.96)), (2.18, 1.08), 0.86,
)  # fmt: skip
VAN = Design(
    "Van",
    ((0.25, 3.9, -0.9, 0.88, 0.3), (0.36, 4.02, -1.0, 0.96, 0.3), (0.75, 4.04, -1.0, 0.98, 0.3),
     (1.02, 3.94, -1.0, 0.98, 0.3), (1.2, 3.42, -1.0, 0.97, 0.2), (1.26, 3.33, -0.99, 0.96, 0.14),
     (1.95, 2.7, -0.96, 0.9, 0.12), (2.16, 2.5, -0.94, 0.87, 0.12), (2.22, 2.2, -0.85, 0.75, 0.12),
     (2.24, 0.9, 0.5, 0.001, 0.001)),
    3.15, 0.35, (1.3, 1.86), ((0.0, 0.22),), (2.0, 0.6), 0.88, "e2e2de e2e2de d9b526 27508c",
)  # fmt: skip
BUS = Design(
    "Bus",
    ((0.3, 7.3, -2.7, 1.2, 0.2), (0.4, 7.4, -2.8, 1.25, 0.22), (1.1, 7.42, -2.8, 1.25, 0.22),
     (2.7, 7.28, -2.76, 1.22, 0.22), (2.95, 7.22, -2.72, 1.2, 0.22), (3.05, 7.0, -2.55, 1.05, 0.2),
     (3.08, 3.0, 2.0, 0.001, 0.001)),
    5.2, 0.48, (1.3, 2.5), tuple((k / 7 + 0.005, k / 7 + 0.138) for k in range(7)), (3.6, 2.2, 0.8), 0.68,
    "b01e1e 1d5aa0 1f7a4d d9a520",
)  # fmt: skip
CARS = (HATCHBACK, HATCHBACK, SALOON, SALOON, SUV, SUV, VAN)


class Garage:
    """Makes vehicles: a body, with its four wheels and its plates as children."""

    def __init__(self, props: Props, rng: Generator, driven: bool) -> None:
        self._props, self._rng, self._driven = props, rng, driven
        self._wheel = cache(lambda radius_m: props.model("Wheel", "vehicle", _wheel(radius_m)))

    def put(
        self, design: Design, place: ArrayLike = (0, 0, 0), angle_rad: float = 0
    ) -> tuple[Any, list[Any]]:
        """The body, and its wheels in the order of `Design.hubs`. Only a driven one has lights that glow."""
        props = self._props
        paint = any_of(self._rng, Finish.LACQUER, design.colours)
        body = props.put(
            props.model(design.name, "vehicle", _body(design, paint, self._driven)), place, angle_rad
        )
        # Without their lettering, all bodies of a design are one shape to the planner's rays.
        props.put(props.model("Plates", "vehicle", _lettering(self._rng, design, paint)), parent=body)
        return body, [props.put(self._wheel(design.wheel_m), hub, parent=body) for hub in design.hubs]


def _body(design: Design, paint: Paint, driven: bool) -> Mesh:
    left = _shell(design, paint) + _fittings(design, paint, driven)
    right = replace(left.scaled((1, -1, 1)), triangles=left.triangles[:, ::-1])
    front, rear, half = design.bounds
    floor_m = design.profile[0, 0]
    chassis = slabs(
        RUBBER,
        (front - rear - 0.6, 2 * half - 0.5, 2 * design.wheel_m - floor_m + 0.08),
        ((front + rear) / 2, 0, floor_m),
    )
    return join([left, right, chassis])


def _lettering(rng: Generator, design: Design, paint: Paint) -> Mesh:
    letters = "".join(rng.choice(list("ABCDEFGHKLNPRSTVXZ"), 4))
    plate = slabs(WHITE, (0.52, 0.04, 0.115), (0, -0.02, -0.057)) + panels(
        Paint.of(Finish.SATIN, "1d3f9c"), 0.04, 0.115, (0.24, 0.001, -0.057)
    )
    plate += words(RUBBER, f"{letters[:2]} {rng.integers(10, 100)} {letters[2:]}", 0.075, 0.43).at(
        -0.02, 0.002
    )
    parts = []
    for turn, z, sign in ((0, design.profile[0, 0] + 0.25, 1), (5, design.lights_m - 0.08, -1)):
        parts.append(plate.turned(-sign * np.pi / 2).at(*design.skin(turn, z) + xyz(sign * 0.025, 0, 0)))
    if design is BUS:
        route = words(
            Paint.of(Finish.SIGN, "ffb020"),
            f"{rng.integers(2, 99)} {pick(rng, ('STATION', 'HARBOUR', 'AIRPORT'))}",
            0.17,
            1.6,
        )
        parts.append(
            (slabs(RUBBER, (1.8, 0.2, 0.3), (0, -0.103, -0.15)) + route).turned(-np.pi / 2).at(7.33, 0, 2.72)
        )
    if design in (BUS, VAN):
        ink = WHITE if paint.colour.mean() < 0.3 else Paint.of(Finish.SATIN, "1d3560")
        z, x = (0.95, 2.6) if design is BUS else (1.5, 0.55)
        name = "CITY LINES" if design is BUS else pick(rng, ("PARCELS", "PLUMBING", "FRESH FISH", "REMOVALS"))
        livery = words(ink, name, 0.26, 2.3).at(z=z)
        livery = replace(
            livery, points=livery.points + xyz(0, design.section(livery.points[:, 2])[2] + 0.008, 0)
        )
        parts += [livery.at(x), livery.turned(np.pi).at(x)]
    return join(parts)


def _shell(design: Design, paint: Paint) -> Mesh:
    """The left half, with its wheel arches."""
    side = np.linspace(2, 3, int(design.wheelbase_m * 13))
    turns = np.concatenate(
        [[0, 0.3, 0.65], np.linspace(1, 2, 5)[:-1], side, np.linspace(3, 4, 5)[1:], [4.35, 4.7, 5]]
    )
    points = design.skin(turns, design.profile[:, :1])
    arch_m = design.wheel_m + 0.05
    for axle_m in (0, design.wheelbase_m):
        # Points within an arch move out to its edge.
        off = (points - xyz(axle_m, 0, design.wheel_m)) * [1, 0, 1]
        off[..., 2] = off[..., 2].clip(0)
        inside = length(off) < arch_m
        moved = points + (unit(off) * arch_m - off) * inside[..., None]
        points = np.where(
            inside[..., None], xyz(moved[..., 0], design.section(moved[..., 2])[2], moved[..., 2]), points
        )
    shell = sheet(paint, points)
    middles = shell.points[shell.triangles].mean(axis=1)
    gaps = np.minimum(np.abs(middles[:, 0]), np.abs(middles[:, 0] - design.wheelbase_m))
    shell = shell.only(np.hypot(gaps, (middles[:, 2] - design.wheel_m).clip(0)) > arch_m)
    angles = np.linspace(-0.3, np.pi + 0.3, 16)
    zs = design.wheel_m + arch_m * np.sin(angles)
    lips = xyz(
        np.array([[0], [design.wheelbase_m]]) + arch_m * np.cos(angles), design.section(zs)[2] - 0.008, zs
    )
    return shell + tubes(IRON if design in (SUV, VAN, BUS) else paint, lips, 0.028, 5)


def _patch(
    design: Design, paint: Paint, turns: tuple[float, float], zs: tuple[float, float], lift_m: float = 0.006
) -> Mesh:
    """A panel that lies on the body."""
    flat = turns[0] >= 2 and turns[1] <= 3
    points = design.skin(np.linspace(*turns, 2 if flat else 9), np.linspace(*zs, 6)[:, None])
    normals = unit(np.cross(np.gradient(points, axis=1), np.gradient(points, axis=0)))
    normals[..., 1] *= points[..., 1] > 1e-6
    return sheet(paint, points + lift_m * normals)


def _fittings(design: Design, paint: Paint, driven: bool) -> Mesh:
    (low, high), z, floor_m = design.glazing_m, design.lights_m, design.profile[0, 0]
    head = Paint.of(Finish.HEAD_LIGHT if driven else Finish.GLASS, "c9d0d6")
    tail = Paint.of(Finish.TAIL_LIGHT if driven else Finish.LACQUER, "8f0d0d")
    glass = Paint(Finish.LIT_GLASS if driven and design is BUS else Finish.GLASS, GLASS.colour)
    parts = [
        _patch(design, _GLASS, (0, 1.3), (low, high + 0.02), 0.01),
        _patch(design, _GLASS, (3.9, 5), (low + 0.04, high), 0.01),
        _patch(
            design,
            RUBBER,
            (2 + design.windows[0][0], 2.01 + design.windows[-1][1]),
            (low - 0.015, high + 0.015),
        ),
        *(_patch(design, glass, (2.008 + a, 2 + b), (low, high), 0.01) for a, b in design.windows),
        _patch(design, IRON, (0, 1.75), (z - 0.045, z + 0.075), 0.007),
        _patch(design, head, (0.85, 1.68), (z - 0.025, z + 0.06), 0.016),
        _patch(design, RUBBER, (0, 1.15), (floor_m + 0.08, floor_m + 0.27), 0.008),
        *(_patch(design, STEEL, (0, 0.72), (z + dz, z + dz + 0.012), 0.014) for dz in (-0.02, 0.025)),
        _patch(design, tail, (3.15, 4.3), (z + 0.06, z + 0.19), 0.012),
        _patch(design, RUBBER, (3.3, 5), (floor_m, floor_m + 0.17), 0.008),
    ]
    zs = np.linspace(floor_m + 0.06, low - 0.02, 9)
    seams = xyz(np.array(design.seams_m)[:, None], design.section(zs)[2], zs)
    parts.append(tubes(RUBBER, seams[:, :-1], 0.005, 4))
    if design is not BUS:
        grips = xyz(design.seams_m[-1] + np.array([0.16, -0.72]), design.section(low - 0.15)[2], low - 0.15)
        parts.append(slabs(STEEL, (0.17, 0.05, 0.028), grips[: 1 if design is VAN else 2]))
    else:
        parts.append(_patch(design, WHITE, (2, 3), (2.6, 2.68)))
    mirror = (
        box(IRON, (0.09, 0.2, 0.36), bevel_m=0.03)
        if design is BUS
        else ball(paint, 1, (0, 0, -1)).scaled((0.055, 0.11, 0.065))
    )
    return join(
        [*parts, mirror.at(*design.skin(2.02, low + (0.7 if design is BUS else 0.05)) + xyz(0, 0.09, 0))]
    )


def _wheel(radius_m: float) -> Mesh:
    """It turns about y, and looks the same from both sides."""
    rim_m = 0.68 * radius_m
    tyre = lathe(
        RUBBER,
        [(radius_m, 0), (radius_m, 0.075), (radius_m - 0.025, 0.105), (rim_m + 0.03, 0.112), (rim_m, 0.1)],
        24,
    )
    rim = lathe(STEEL, [(rim_m, 0.102), (rim_m - 0.018, 0.1), (rim_m - 0.022, 0.05)], 24)
    well = lathe(RUBBER, [(rim_m, 0.05), (0, 0.05)], 12)
    hub = lathe(STEEL, [(0.06, 0.06), (0.05, 0.104), (0, 0.108)], 10)
    spoke = slabs(Paint.of(Finish.SATIN, "b9bcc0"), (rim_m - 0.03, 0.045, 0.025), (rim_m / 2, 0, 0.072))
    spokes = spoke.copies(np.zeros((5, 3)), rotation(np.arange(5) * 2 * np.pi / 5))
    face = join([tyre, rim, well, hub, spokes])
    return face.turned(np.pi / 2, "x") + face.turned(-np.pi / 2, "x")
