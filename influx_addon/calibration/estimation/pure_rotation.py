"""Tells a pure rotation, such as a pan, from a camera that translates.

Free depths can mimic much of what a wrong focal length does to a pan. So where they explain no more than noise,
they are held. The camera may still move before those even depths, which keeps a flat scene from passing for a pan.
"""

from dataclasses import replace

import numpy as np

from ...arrays import Floats
from .features.tracks import Tracks
from .sfm.bundle_adjustment import Fit, bundle_adjust
from .sfm.initialisation import init_pure_rotation
from .sfm.priors import LensPrior

_MAX_NOISE_PX = 0.7
_MAX_VARIANCE_RATIO = 1.4
_STEPS = 15


def fit_pure_rotation(tracks: Tracks, lenses: Floats, prior: LensPrior) -> Fit | None:
    """The fit with depths held, if the tracks show no parallax."""
    even = replace(tracks, parallax=False)
    pan = bundle_adjust(even, init_pure_rotation(even, lenses), prior, _STEPS)
    if pan.noise_px > _MAX_NOISE_PX:
        return None
    free = bundle_adjust(tracks, pan.scene, prior, _STEPS)
    max_px = 5 * pan.noise_px
    held, freed = (
        np.sum(np.minimum(fit.errors_px, max_px) ** 2) / fit.degrees_of_freedom.sum() for fit in (pan, free)
    )
    return pan if held < _MAX_VARIANCE_RATIO * freed + 0.04**2 else None
