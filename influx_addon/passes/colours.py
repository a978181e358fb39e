"""Colours for previews."""

import numpy as np

from ..arrays import Floats, Ints

_GOLDEN_TURN = (np.sqrt(5) - 1) / 2


def hue(turns: Floats) -> Floats:
    """Saturated RGB around the colour wheel, from red."""
    return np.clip(np.abs((6 * turns[..., None] + [0, 4, 2]) % 6 - 3) - 1, 0, 1)


def distinct(numbers: Ints) -> Floats:
    """RGB that differs clearly between numbers that are close."""
    brightness = 1 - 0.2 * (numbers % 3)
    return (0.25 + 0.75 * hue(numbers * _GOLDEN_TURN)) * brightness[..., None]
