"""Tells a pan from one spot from a camera that travels.

Free depths can mimic much of what a wrong focal length does to a pan. So where they explain no more than noise,
they are held. The camera may still move before those even depths, which keeps a flat scene from passing for a pan.
"""

from dataclasses import replace

import numpy as np

from ...arrays import Floats
from .features.tracks import Tracks
from .sfm.bundle_adjustment import Fit, adjust
from .sfm.initialisation import from_one_spot
from .sfm.priors import LensPrior

_MOST_NOISE_PX = 0.7
_MOST_VARIANCE_RATIO = 1.4
_STEPS = 15


def as_a_pan(tracks: Tracks, lenses: Floats, prior: LensPrior) -> Fit | None:
    """The fit with depths held, if the tracks show no parallax."""
    even = replace(tracks, parallax=False)
    pan = adjust(even, from_one_spot(even, lenses), prior, _STEPS)
    if pan.noise_px > _MOST_NOISE_PX:
        return None
    free = adjust(tracks, pan.scene, prior, _STEPS)
    most_px = 5 * pan.noise_px
    held, freed = (np.sum(np.minimum(fit.errors_px, most_px) ** 2) / fit.freedom.sum() for fit in (pan, free))
    return pan if held < _MOST_VARIANCE_RATIO * freed + 0.04**2 else None
