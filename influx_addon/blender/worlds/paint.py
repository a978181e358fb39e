"""What a surface looks like: a finish, which is a shader, and a colour, which the mesh carries."""

from dataclasses import dataclass
from enum import IntEnum, auto

import numpy as np
from numpy.random import Generator

from ...arrays import Floats


class Finish(IntEnum):
    SATIN = auto()
    PLASTER = auto()
    TRELLIS = auto()
    STRIPES = auto()
    FLORAL = auto()
    WOOD = auto()
    FABRIC = auto()
    PLAID = auto()
    PRINT = auto()
    GLAZE = auto()
    METAL = auto()
    MARBLE = auto()
    MASONRY = auto()
    GLOW = auto()
    LEAF = auto()
    BLADE = auto()
    BARK = auto()
    BIRCH = auto()
    ROCK = auto()
    SOIL = auto()
    SNOW = auto()
    WATER = auto()
    SCUFFED = auto()
    CONCRETE = auto()
    BRICK = auto()
    ASHLAR = auto()
    STUCCO = auto()
    SIDING = auto()
    ROOFING = auto()
    ASPHALT = auto()
    PAVING = auto()
    SETTS = auto()
    LAWN = auto()
    LACQUER = auto()
    GLASS = auto()
    LIT_GLASS = auto()
    DISPLAY = auto()
    SIGN = auto()
    LAMP_GLASS = auto()
    HEAD_LIGHT = auto()
    TAIL_LIGHT = auto()


def rgb(code: str) -> Floats:
    """Linear RGB of an sRGB hex code."""
    encoded = np.frombuffer(bytes.fromhex(code), np.uint8) / 255
    return np.where(encoded < 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)


def palette(codes: str) -> Floats:
    """One linear RGB row for each hex code in a space-separated list."""
    return np.array([rgb(code) for code in codes.split()])


def blend(a: Floats, b: Floats, share: Floats | float) -> Floats:
    """`a` where `share` is 0 and `b` where it is 1. `share` has no axis for the channels."""
    return a + (b - a) * np.asarray(share)[..., None]


def shades(rng: Generator, colours: Floats, count: int, spread: float = 0.15) -> Floats:
    """Colours drawn from one colour or from a palette, each a little off in lightness and less in hue."""
    drawn = rng.choice(np.atleast_2d(colours), count)
    drift = rng.normal(0, spread, (count, 1)) + rng.normal(0, spread / 6, (count, 3))
    return np.minimum(drawn * np.exp(drift), 0.9)


@dataclass(frozen=True)
class Paint:
    """`colour` is linear RGB: one row, or one for each shape of a batch."""

    finish: Finish
    colour: Floats

    @classmethod
    def of(cls, finish: Finish, code: str) -> "Paint":
        return cls(finish, rgb(code))

    def dimmed(self, factor: float) -> "Paint":
        return Paint(self.finish, self.colour * factor)

    def varied(self, rng: Generator, count: int, spread: float = 0.15) -> "Paint":
        return Paint(self.finish, shades(rng, self.colour, count, spread))
