"""From light to a display's levels, one value at a time. Light is linear and exposed, so that 1 is white."""

import numpy as np
from numpy.typing import NDArray

from ...arrays import Floats
from .control import MIDDLE_GREY, Capture

SCENE_HEADROOM = 3.0
"""A frame with no curve of ours is taken to show light by this one, whose shoulder is about that of AgX."""
_KNEE = 0.5


def respond(light: Floats, capture: Capture, deviates: Floats | None) -> Floats:
    """RGB light after exposure, noise, white balance and contrast. `deviates` are standard normal."""
    signal = light * np.float32(2**capture.exposure)
    if deviates is not None:
        shot, read = capture.noise
        signal = np.maximum(signal + deviates * np.sqrt(shot * signal + read), 0)
    for channel, gain in enumerate(capture.white_balance):
        signal[..., channel] *= gain
    if capture.contrast != 1:
        signal = MIDDLE_GREY ** (1 - capture.contrast) * signal**capture.contrast
    return signal


def tone_curve(light: Floats, headroom: float) -> Floats:
    """Levels from 0 to 255: sRGB, with a shoulder from half of white that ends `headroom` stops above white."""
    over = np.clip(light - _KNEE, 0, 2**headroom - _KNEE) / (1 - _KNEE)
    # Reinhard's curve with a white point, which is a straight line at no headroom.
    shoulder = over * (1 + over / _white_point(headroom) ** 2) / (1 + over)
    shown = np.minimum(light, _KNEE) + (1 - _KNEE) * shoulder
    return np.where(shown <= 0.0031308, 255 * 12.92 * shown, 255 * 1.055 * shown ** (1 / 2.4) - 255 * 0.055)


def light_of_levels(headroom: float) -> Floats:
    """The light that `tone_curve` shows as each of the 256 levels."""
    levels = np.arange(256) / 255
    shown = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    shoulder, square = np.maximum(shown - _KNEE, 0) / (1 - _KNEE), _white_point(headroom) ** 2
    over = square / 2 * (np.sqrt((1 - shoulder) ** 2 + 4 * shoulder / square) - (1 - shoulder))
    return (np.minimum(shown, _KNEE) + (1 - _KNEE) * over).astype(np.float32)


def quantise(levels: Floats) -> NDArray[np.uint8]:
    return np.clip(levels + 0.5, 0, 255).astype(np.uint8)


def _white_point(headroom: float) -> float:
    return float((2**headroom - _KNEE) / (1 - _KNEE))
