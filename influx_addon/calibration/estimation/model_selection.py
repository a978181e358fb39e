"""Lets the evidence choose: a pan or a camera that travels, a perspective lens or a fisheye, and where it zooms."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...arrays import Bools, Floats
from ...optics.models import OPENCV, OPENCV_FISHEYE
from .features.tracks import Tracks
from .focal_search import may_be_fisheye
from .sfm.bundle_adjustment import Fit, best_of, bundle_adjust
from .sfm.initialisation import at_rest, init_pure_rotation, log_scales
from .sfm.priors import Prior
from .sfm.reconstruction import FOCAL, RADIAL, triangulated
from .sfm.uncertainty import ratio_sigmas

MIN_ZOOM = 0.02
"""Of the log focal length. Views that differ by less share one lens."""
_STEPS = 20
_PAN_NOISE_RATIO = 1.25
_PAN_NOISE_PX = 0.03
_CLEAR_SIGMAS = 3.0
_OUTLIER, _MAX_LOST_BY_PAN = 6.0, 0.12
_CREEP = 0.08


def fit_pan(tracks: Tracks, prior: Prior, log_focal: float) -> Fit:
    """A camera that only turns and zooms, from a guess at its widest focal length."""
    start = init_pure_rotation(tracks, at_rest(log_focal + log_scales(tracks)))
    return bundle_adjust(tracks, start, replace(prior, parallax=False), _STEPS)


def is_pan(pan: Fit, travelling: Fit) -> bool:
    """Free depths can mimic what a zoom or a wrong focal length does to a pan, so they must explain more than noise."""
    most_px = np.hypot(_PAN_NOISE_RATIO * travelling.noise_px, _PAN_NOISE_PX)
    # Travel before one large wall passes for a pan too, if all that is nearer is taken for outliers.
    lost = np.mean(pan.errors_px > _OUTLIER * most_px) - np.mean(travelling.errors_px > _OUTLIER * most_px)
    return bool(pan.noise_px < most_px and lost < _MAX_LOST_BY_PAN)


def choose_projection(fit: Fit) -> Fit:
    """The fit, or that of the other kind of lens if it is better."""
    tracks, lenses = fit.tracks, fit.scene.lenses.copy()
    bend = np.minimum((tracks.corner_px / np.exp(lenses[:, FOCAL])) ** 2 / 4, 0.2)
    is_barrel = lenses[fit.log_focals.argmin(), RADIAL].sum() < -bend.max() / 3
    if fit.scene.model.perspective and not (
        is_barrel and may_be_fisheye(tracks, fit.log_focals.min() - 0.15)
    ):
        return fit
    lenses[:, RADIAL] = 0 if fit.scene.model.perspective else np.outer(bend, [-1, 0.2])
    other = replace(fit.scene, lenses=lenses, model=OPENCV_FISHEYE if fit.scene.model.perspective else OPENCV)
    other_fit = bundle_adjust(tracks, triangulated(tracks, other), fit.prior, _STEPS, slack_px=2)
    perspective, fisheye = (fit, other_fit) if fit.scene.model.perspective else (other_fit, fit)
    return (
        best_of([perspective, fisheye]) if may_be_fisheye(tracks, fisheye.log_focals.min()) else perspective
    )


def choose_zooms(fit: Fit) -> Fit:
    """From a fit whose focal length may creep, one in which it holds exactly still but for the zooms that are sure."""
    tracks, steps = fit.tracks, np.diff(fit.log_focals)
    rates, zooming = np.abs(steps) / np.diff(tracks.frames), np.zeros(len(steps), bool)
    runs: list[Bools] = []
    for start, end in pairwise(_turning_points(fit.log_focals)):
        # A zoom may pause or creep. Each such stretch has to show by itself that it moves.
        fast = rates[start:end] > _CREEP * np.average(rates[start:end], weights=np.abs(steps[start:end]))
        stretches = np.where(fast, 0, 1 + np.cumsum(fast))
        runs += [np.pad(stretches == each, (start, len(steps) - end)) for each in np.unique(stretches)]
    if runs:
        loose = replace(
            fit,
            prior=replace(
                fit.prior,
                zooming=np.any([run for run in runs if abs(steps[run].sum()) > MIN_ZOOM] or runs, axis=0),
            ),
        )
        sigmas = ratio_sigmas(loose, -np.diff(np.array(runs, float), axis=1, prepend=0, append=0))
        for run, sigma in zip(runs, sigmas, strict=True):
            zooming |= run & (abs(steps[run].sum()) > MIN_ZOOM + _CLEAR_SIGMAS * sigma)
    lenses, held = fit.scene.lenses.copy(), np.r_[0, np.cumsum(steps * zooming)]
    lenses[:, FOCAL] = held + np.mean(fit.log_focals - held)
    scene = triangulated(tracks, replace(fit.scene, lenses=lenses))
    return bundle_adjust(tracks, scene, replace(fit.prior, zooming=zooming), 2 * _STEPS, slack_px=1)


def _turning_points(values: Floats) -> list[int]:
    """The ends of the rises and falls of over `MIN_ZOOM`."""
    points, low, high, direction = [], 0, 0, 0
    for index, value in enumerate(values):
        low, high = index if value < values[low] else low, index if value > values[high] else high
        if direction <= 0 and value - values[low] > MIN_ZOOM:
            points.append(low)
            high, direction = index, 1
        elif direction >= 0 and values[high] - value > MIN_ZOOM:
            points.append(high)
            low, direction = index, -1
    return [*points, high if direction > 0 else low] if points else []
