"""How many samples a scene needs for a named level of noise."""

from collections.abc import Sequence

import numpy as np

from ...dataset.labels import Label
from ...preset.sections.output import NOISE_LEVELS, Render
from .lighting import PROBE_SAMPLES, probe_renders
from .renderer import Renderer

_MIN_SAMPLES = {"draft": 2, "standard": 4, "reference": 256}
_MAX_SAMPLES = {"draft": 8, "standard": 128, "reference": 4096}


def sample_count(renderer: Renderer, labels: Sequence[Label], settings: Render) -> int:
    """Samples per pixel that bring the noise before denoising down to the quality's level."""
    if settings.samples:
        return settings.samples
    wanted = (noise_at_one_sample(renderer, labels) / NOISE_LEVELS[settings.quality]) ** 2
    # Cycles' sample patterns are most even at powers of two.
    return int(
        np.clip(
            2 ** round(np.log2(max(wanted, 1))),
            _MIN_SAMPLES[settings.quality],
            _MAX_SAMPLES[settings.quality],
        )
    )


def noise_at_one_sample(renderer: Renderer, labels: Sequence[Label]) -> float:
    """The RMS noise of a displayed pixel as a share of white, from two renders of the same views."""
    first, second = (
        np.array(probe_renders(renderer, labels, seed, renderer.shown_pixels)) / 255 for seed in (0, 1)
    )
    return float(np.sqrt(np.mean((first - second) ** 2) / 2 * PROBE_SAMPLES))
