"""Shake for a path that is not planned: noise with the spectrum of whatever carries the camera."""

import numpy as np

from ..arrays import Floats
from .styles import STYLES

LOOP_S = 60
_RMS = 0.35
"""As a share of a style's `shake_rad` and `sway_m`, which are peaks."""
# Bands of a centre in Hz, a width in octaves and a relative amplitude.
_BANDS = {
    # Posture drifts, the arms correct it, and muscles tremble at 8 to 12 Hz.
    "handheld": ((0.25, 1.0, 1.0), (1.2, 0.8, 0.4), (3.5, 0.6, 0.1), (9, 0.25, 0.035)),
    "walking": ((0.25, 1.0, 0.8), (2.5, 0.9, 0.25), (9, 0.25, 0.03)),
    # The body on its springs, and the wheels on the road.
    "vehicle": ((0.3, 0.8, 0.5), (1.4, 0.3, 1.0), (10, 0.4, 0.6)),
}


def shake_loop(rng: np.random.Generator, name: str, fps: float) -> Floats:
    """(frames, 6) that repeat without a seam: metres along the world's axes, then pitch, yaw and roll."""
    style, count = STYLES[name], max(round(LOOP_S * fps), 8)
    hertz = np.fft.rfftfreq(count, 1 / fps)[1:]

    def noise(channels: int, *bands: tuple[float, float, float]) -> Floats:
        power = sum(
            size**2 / width * np.exp(-0.5 * (np.log2(hertz / centre) / width) ** 2) / hertz
            for centre, width, size in bands
        )
        spectrum = np.sqrt(power + 1e-30) * np.exp(2j * np.pi * rng.random((channels, len(hertz))))
        waves = np.fft.irfft(np.pad(spectrum, [(0, 0), (1, 0)]), count).T
        return waves / waves.std(axis=0)

    # A camera's mass keeps the fastest band out of its position.
    sway, angles = noise(3, *_BANDS[name][:-1]), noise(3, *_BANDS[name])
    if style.steps_hz:
        # The body rises at each step and rolls at each pair of them. No two steps are alike.
        pace, force = noise(2, (0.15, 0.7, 1.0)).T
        pairs = round(style.steps_hz * count / fps / 2)
        phase = 4 * np.pi * pairs * np.arange(count) / count + 0.4 * pace
        bounce = (np.sin(phase) + 0.2 * np.sin(2 * phase + 1)) * (1 + 0.15 * force)
        sway[:, 2] = 0.3 * sway[:, 2] + 2 * bounce
        angles += 0.7 * np.column_stack([np.cos(phase), 0.6 * np.cos(phase / 2), np.sin(phase / 2)])
    return _RMS * np.column_stack([sway * style.sway_m, angles * style.shake_rad])
