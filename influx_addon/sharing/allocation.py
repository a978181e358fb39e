"""Where a frame's further samples go: to the tiles where they take the most error out of the denoised picture."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from .blocks import BLOCK, block_means
from .buffers import tone
from .merging import Merged

TILE = 2 * BLOCK
# Fitted to denoised tiles against converged ones: squared error = scale · detail^0.7 / samples^0.6.
_SCALE, _DETAIL_POWER, _POWER = 0.08, 0.7, 0.6
_MIN_DETAIL = 3e-6
_FAINT_NOISE = 3e-3
_MAX_NOISE_RATIO = 1.5
_PRICES = 2.0 ** np.arange(0, 16, 0.25)


@dataclass(frozen=True)
class Target:
    samples: int
    """The frame's mean error is to be that of plain Cycles with so many samples."""
    noise: float
    """The RMS noise that they leave before denoising, as a share of white."""
    negligible: float
    """An RMS error after denoising on which no samples are spent."""

    @property
    def levels(self) -> list[int]:
        """The counts of its own samples that a tile can have. All have the first, which are those shared."""
        return sorted({2 * max(1, self.samples // 16), *(max(2, self.samples // part) for part in (4, 2, 1))})


def allocate(merged: Merged, denoised: Floats, gain: float, target: Target, *, by_tile: bool = True) -> Ints:
    """Each tile's own samples, from a rough denoising of what it has so far."""
    levels = np.array(target.levels)
    noise = block_means(merged.noise, TILE // BLOCK) / 3
    at_one_sample = _error_at_one_sample(tone(denoised, gain), noise)
    extra = (levels - levels[0])[:, None, None]
    samples = 1 / block_means(1 / merged.samples, TILE) + extra
    error = at_one_sample / samples**_POWER
    # However smooth it comes out, a tile with too few samples would shimmer from frame to frame.
    needed = np.minimum(noise / target.noise**2, target.samples) / _MAX_NOISE_RATIO**2
    lowest = (samples[:-1] < needed).sum(axis=0)
    allowed = float(at_one_sample.mean()) / target.samples**_POWER
    if not by_tile:
        worse = error.mean(axis=(1, 2))[:-1] > max(allowed, target.negligible**2)
        return np.full(noise.shape, levels[max(worse.sum(), int(np.median(lowest)))])
    # The dearer a sample is held to be, the fewer are bought. The dearest that still meets the target wins.
    chosen = lowest
    for price in _PRICES[::-1] * _POWER * target.negligible**2 / target.samples:
        chosen = np.maximum((error + price * extra).argmin(axis=0), lowest)
        if np.take_along_axis(error, chosen[None], 0).mean() <= allowed:
            break
    return levels[chosen]


def _error_at_one_sample(shown: Floats, noise: Floats) -> Floats:
    steps = np.zeros_like(shown)
    steps[1:] = np.square(np.diff(shown, axis=0))
    steps[:, 1:] += np.square(np.diff(shown, axis=1))
    detail = block_means(steps, TILE).mean(axis=-1) + _MIN_DETAIL
    return _SCALE * detail**_DETAIL_POWER * np.sqrt(np.minimum(noise / _FAINT_NOISE, 1))
