"""What a person looks like from afar, which every level of detail is built from. Colours are linear albedo."""

import colorsys
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ...arrays import Floats
from . import skeleton as bones

HAIRS = np.array([(0.012, 0.01, 0.01), (0.05, 0.025, 0.012), (0.3, 0.2, 0.08), (0.3, 0.3, 0.3)])
TROUSERS = np.array(
    [(0.015, 0.025, 0.06), (0.04, 0.08, 0.17), (0.015, 0.015, 0.017), (0.2, 0.15, 0.08), (0.05, 0.06, 0.03)]
)
_SKIN = np.array([(0.62, 0.4, 0.3), (0.5, 0.29, 0.18), (0.3, 0.15, 0.08), (0.12, 0.06, 0.035)])
_BRIGHT = np.array([(0.7, 0.75, 0.02), (0.85, 0.2, 0.01), (0.75, 0.75, 0.72)])


@dataclass(frozen=True)
class Appearance:
    """Heights are those on a figure of the skeleton's stature."""

    skin: Floats
    hair: Floats
    trousers: Floats
    top: Floats
    shoes: Floats
    hem_m: float
    cuff_m: float
    vest: Floats | None
    band: tuple[Floats, float] | None
    """The colour of a band across the chest, and the height at which it ends."""
    waist: float
    long_hair: bool
    hat: Floats | None
    shorts: bool
    scale: float


def draw_appearance(rng: Generator, hue: float) -> Appearance:
    """Stored multi-camera datasets depend on the order of these draws."""
    skin, hair, trousers = (
        rng.choice(colours) * rng.uniform(0.8, 1.2) for colours in (_SKIN, HAIRS, TROUSERS)
    )
    top = np.array(colorsys.hsv_to_rgb(hue, rng.uniform(0.45, 0.95), rng.uniform(0.1, 0.6)))
    shoes = np.full(3, rng.choice([0.015, 0.04, 0.55]))
    hem, cuff, style = rng.uniform(0.92, 1.02), rng.choice([0.86, 0.86, 1.02, 1.24]), rng.random()
    return Appearance(
        skin,
        hair,
        trousers,
        top,
        shoes,
        hem,
        cuff,
        vest=rng.choice(_BRIGHT[:2]) if style < 0.25 else None,
        band=(rng.choice([0.03, 0.65]) * np.ones(3), rng.uniform(1.3, 1.38)) if 0.25 <= style < 0.5 else None,
        waist=rng.uniform(0.92, 1.2),
        long_hair=rng.random() < 0.35,
        hat=rng.choice([*_BRIGHT, top]) if rng.random() < 0.35 else None,
        shorts=rng.random() < 0.12,
        scale=rng.uniform(1.58, 1.9) / bones.STATURE_M,
    )
