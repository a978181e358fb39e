"""Pallets, what they carry, and the racks that hold them. Each stands on z = 0, centred on the origin."""

from functools import cache

import numpy as np
from numpy.random import Generator

from ....arrays import Floats
from ..mesh import Mesh, join, lattice, xyz
from ..paint import Finish, Paint, palette
from ..sampling import pick
from ..shapes import box, lathe, patches, tubes
from .hall import Hall
from .signs import BLACK, BRIGHT, WHITE, YELLOW, paint

BAY_M = 2.75
RACK_DEPTH_M = 1.1
RACK_HEIGHT_M = 4.7
_LEVELS_M = (0.0, 1.65, 3.3)
_PALLET_M = 0.14
_CARDBOARD = Paint(Finish.SCUFFED, palette("b98d58 a87b48 c69e6b b98d58 d9d4c7"))


@cache
def pallet() -> Mesh:
    """1.2 m along x, and 1 m deep."""
    wood = paint("b79b6d")
    deck = box(wood, (0.14, 1.0, 0.022), xyz(np.linspace(-0.53, 0.53, 6), 0, _PALLET_M - 0.022))
    runners = box(wood.dimmed(0.85), (1.2, 0.1, 0.02), xyz(0, [[-0.45], [0.0], [0.45]], [0, 0.098]))
    blocks = box(wood.dimmed(0.7), (0.13, 0.098, 0.078), lattice([-0.53, 0, 0.53], [-0.45, 0, 0.45], 0.02))
    return join([deck, runners, blocks])


def empty_pallets(rng: Generator, count: int) -> Mesh:
    places = xyz(rng.normal(0, 0.02, count), rng.normal(0, 0.02, count), np.arange(count) * _PALLET_M)
    return pallet().copies(places, tints=np.repeat(rng.uniform(0.65, 1.1, (count, 1)), 3, axis=1))


def loaded_pallet(rng: Generator, max_height_m: float = 1.3) -> Mesh:
    load = pick(rng, (_cartons, _cartons, _cartons, _cartons, _crates, _wrapped, drums))
    return pallet() + load(rng, rng.uniform(0.65, 1) * (max_height_m - _PALLET_M)).at(z=_PALLET_M)


def _stack(rng: Generator, height_m: float, counts: tuple[int, int, int]) -> tuple[Floats, Floats]:
    """The size and places of boxes that fill a pallet, apart from some of the top layer."""
    pitch = np.array([1.16, 0.98, height_m]) / counts
    cells = np.indices(counts).reshape(3, -1).T
    cells = cells[(cells[:, 2] < counts[2] - 1) | (rng.random(len(cells)) < 0.8)]
    places = (cells - (np.array(counts) - 1) * (0.5, 0.5, 0)) * pitch
    return pitch - (0.02, 0.02, 0.004), places + rng.uniform(-0.008, 0.008, places.shape) * (1, 1, 0)


def _cartons(rng: Generator, height_m: float) -> Mesh:
    size, places = _stack(rng, height_m, pick(rng, ((2, 2, 2), (3, 2, 2), (2, 2, 3), (3, 2, 3))))
    card = _CARDBOARD.varied(rng, 1, 0.08)
    tape = patches(card.dimmed(0.6), (0.06, size[1], 0), (0, 0, size[2] + 0.001))
    label = patches(pick(rng, (WHITE, WHITE, *BRIGHT[:3])), (0.14, 0.1, 0), (size[0] / 5, size[2] / 2, 0))
    label = label.upright().at(y=size[1] / 2 + 0.001)
    carton = join([box(card, size, bevel_m=0.008), tape, label, label.turned(np.pi)])
    return carton.copies(places, tints=np.repeat(rng.uniform(0.82, 1.1, (len(places), 1)), 3, axis=1))


def _crates(rng: Generator, height_m: float) -> Mesh:
    size, places = _stack(rng, height_m, (2, 2, 3))
    plastic = pick(rng, BRIGHT[:4]).dimmed(0.8)
    rim = box(plastic.dimmed(0.7), size * (1, 1, 0.15), (0, 0, 0.85 * size[2]))
    return (box(plastic, size * (0.93, 0.93, 0.9)) + rim).copies(places)


def _wrapped(rng: Generator, height_m: float) -> Mesh:
    film = paint(pick(rng, ("d5dade", "bccfdd", "34363a")))
    straps = box(BLACK, (0.025, 0.97, height_m + 0.004), xyz([-0.33, 0.33], 0, 0), 0.04)
    band = box(pick(rng, BRIGHT), (1.146, 0.966, 0.2), (0, 0, height_m / 2), 0.02)
    return join([box(film, (1.14, 0.96, height_m), bevel_m=0.04), straps, band])


def drums(rng: Generator, height_m: float) -> Mesh:
    height_m = min(height_m, 0.88)
    hoops = [
        (r, share * height_m + z)
        for share in (0.33, 0.66)
        for r, z in ((0.23, -0.02), (0.245, 0), (0.23, 0.02))
    ]
    lid = [(0.23, height_m), (0.215, height_m), (0.215, height_m - 0.02), (0, height_m - 0.02)]
    drum = lathe(pick(rng, (*BRIGHT[:4], YELLOW)).dimmed(0.8), [(0.23, 0), *hoops, *lid], 14)
    return drum.copies(lattice([-0.28, 0.28], [-0.25, 0.25]))


def rack(rng: Generator, hall: Hall, bays: int) -> Mesh:
    """A row of `bays` along x, with two pallets to a bay on each level, and a few gaps."""
    frames = (np.arange(bays + 1) - bays / 2) * BAY_M
    faces = np.array([-0.5, 0.5]) * (RACK_DEPTH_M - 0.06)
    zigzag = xyz(frames[:, None], faces[np.arange(7) % 2], np.linspace(0.3, RACK_HEIGHT_M - 0.1, 7))
    parts = [
        box(hall.uprights, (0.09, 0.08, RACK_HEIGHT_M), lattice(frames, faces)),
        box(YELLOW, (0.15, 0.14, 0.4), lattice(frames, faces), 0.02),
        tubes(hall.uprights, np.stack([zigzag[:, :-1], zigzag[:, 1:]], axis=2), 0.022, 4),
        box(hall.beams, (bays * BAY_M, 0.05, 0.12), xyz(0, faces[:, None], np.array(_LEVELS_M[1:]) - 0.12)),
    ]
    for x in (frames[:-1, None] + BAY_M * np.array([0.26, 0.74])).ravel():
        # The floor's places are all taken, so that nobody's route leads under a beam.
        parts += [loaded_pallet(rng).at(x, 0, z) for z in _LEVELS_M if not z or rng.random() < 0.85]
    return join(parts)
