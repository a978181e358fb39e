"""The building: its size and colours, and its floor, walls and roof."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ....arrays import Floats
from ..mesh import Mesh, join, lattice, xyz
from ..paint import Finish, Paint, rgb
from ..sampling import NoiseField, pick
from ..shapes import box, lathe, patches, sheet, tubes
from .signs import BRIGHT, COAT_M, STEEL, paint

# In the order of quarter turns.
SOUTH, EAST, NORTH, WEST = range(4)
_RACKS = (("1c4f9c", "e86f14"), ("2f6b45", "e5b511"), ("6d747c", "c22f22"), ("1c4f9c", "e5b511"))
_CLADDING = Paint.of(Finish.SCUFFED, "c2c5c3")
_FRAME = paint("4c5866")
_PLINTH_M = 2.4
_PANES = {"day": ("d5e6fa", "e2edfb"), "dusk": ("6b4438", "262f4d"), "night": ("04070f", "03050c")}
"""The sky in the windows and in the skylights."""


@dataclass(frozen=True)
class Hall:
    width_m: float
    depth_m: float
    height_m: float
    colours: tuple[Paint, ...]
    """Bright ones in the seed's order. The first four mark the walls."""
    uprights: Paint
    beams: Paint

    @classmethod
    def draw(cls, rng: Generator, kind: int) -> "Hall":
        width_m, depth_m, height_m = rng.uniform((24, 20.5, 7.5), (28, 23, 8.5)).tolist()
        colours = tuple(BRIGHT[n] for n in rng.permutation(len(BRIGHT)))
        return cls(width_m, depth_m, height_m, colours, *map(paint, _RACKS[kind % len(_RACKS)]))

    def length_m(self, wall: int) -> float:
        return self.depth_m if wall % 2 else self.width_m

    def against(self, wall: int, mesh: Mesh) -> Mesh:
        """Move what was drawn against the wall y = 0, facing +y, to the middle of one of the hall's."""
        return mesh.at(y=-self.length_m(wall + 1) / 2).turned(wall * np.pi / 2)


def floor(rng: Generator, hall: Hall) -> Mesh:
    """Stained slabs of concrete."""
    xs, ys = (np.linspace(-side / 2 - 0.3, side / 2 + 0.3, 81) for side in (hall.width_m, hall.depth_m))
    concrete = Paint(Finish.CONCRETE, rgb(pick(rng, ("83837f", "88847c", "7d8186"))))
    slab = sheet(concrete, xyz(xs, ys[:, None], 0))
    spills = np.clip(NoiseField.draw(rng, 3.5, 2, 0.7)(slab.points) - 1.5, 0, 1)
    shade = 1 + 0.055 * NoiseField.draw(rng, 9, 3, 0.7)(slab.points) - 0.22 * spills
    joint = concrete.dimmed(0.45)
    across = patches(joint, (0.02, hall.depth_m, 0), xyz(xs[16:-1:16], 0, COAT_M / 2))
    along = patches(joint, (hall.width_m, 0.02, 0), xyz(0, ys[20:-1:20], COAT_M))
    return join([slab.tinted(shade[:, None]), across, along])


def walls(hall: Hall, time_of_day: str) -> Mesh:
    return join(hall.against(wall, _wall(hall, wall, _PANES[time_of_day][0])) for wall in range(4))


def _wall(hall: Hall, wall: int, pane: str) -> Mesh:
    """Painted blockwork with a band of the wall's own colour, and above it ribbed cladding and windows."""
    length_m, top_m = hall.length_m(wall), hall.height_m
    ribs = np.arange(-length_m / 2 + 0.25, length_m / 2, 0.5)
    panes = np.arange(-length_m / 2 + 1.5, length_m / 2 - 1, 1.2)
    return join(
        [
            box(_CLADDING, (length_m + 0.4, 0.2, top_m), (0, -0.25, 0)),
            box(_CLADDING.dimmed(0.8), (0.09, 0.05, top_m - _PLINTH_M), xyz(ribs, -0.13, _PLINTH_M), 0.02),
            box(paint("cfccc2"), (length_m + 0.1, 0.2, _PLINTH_M), (0, -0.105, 0)),
            box(hall.colours[wall], (length_m, 0.02, 0.45), (0, -0.012, 1.5)),
            box(paint("55585c"), (length_m, 0.02, 0.3), (0, -0.012, 0)),
            box(_FRAME, (np.ptp(panes) + 1.3, 0.08, 1.1), (panes.mean(), -0.12, top_m - 2.1)),
            box(Paint.of(Finish.GLOW, pane), (1.1, 0.02, 0.94), xyz(panes, -0.08, top_m - 2.02)),
            box(_FRAME, (length_m, 0.1, 0.14), xyz(0, -0.07, [_PLINTH_M, 5.1])),
        ]
    )


def lamp_places(hall: Hall) -> Floats:
    across, along = (
        np.linspace(-side / 2, side / 2, n) for side, n in ((hall.width_m, 6), (hall.depth_m, 25))
    )
    return lattice(across[1:-1], along[3::6], hall.height_m - 1.45)


def roof(hall: Hall, time_of_day: str) -> Mesh:
    """A deck with skylights, on trusses from which lamps hang."""
    width_m, depth_m, top_m = hall.width_m, hall.depth_m, hall.height_m
    trusses = np.linspace(-width_m / 2, width_m / 2, 6)[1:-1]
    bays = (np.arange(5) - 2) * width_m / 5
    knots = np.linspace(-depth_m / 2, depth_m / 2, 25)
    web = xyz(trusses[:, None], knots, top_m - 0.25 - 0.65 * (np.arange(25) % 2))
    shade = lathe(STEEL, [(0.3, 0), (0.1, 0.22), (0.015, 0.24), (0.015, 0.5)], 12)
    lamp = shade + lathe(Paint.of(Finish.GLOW, "fff6e4"), [(0, -0.07), (0.2, -0.05), (0.29, 0)], 12)
    return join(
        [
            box(_CLADDING, (width_m + 0.8, depth_m + 0.8, 0.2), (0, 0, top_m)),
            box(STEEL, (width_m, 0.08, 0.16), xyz(0, knots[::2], top_m - 0.16)),
            box(_FRAME, (0.14, depth_m, 0.1), xyz(trusses[:, None], 0, [top_m - 0.27, top_m - 0.97])),
            tubes(_FRAME, np.stack([web[:, :-1], web[:, 1:]], axis=2), 0.035, 4),
            box(
                Paint.of(Finish.GLOW, _PANES[time_of_day][1]),
                (1.2, depth_m * 0.7, 0.02),
                xyz(bays, 0, top_m - 0.03),
            ),
            lamp.copies(lamp_places(hall)),
        ]
    )
