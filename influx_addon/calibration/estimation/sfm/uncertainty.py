"""How far a fit's focal lengths can be trusted."""

from dataclasses import replace

import numpy as np

from ....arrays import Floats, length
from .bundle_adjustment import Adjustment, Fit, bundle_adjust
from .normal_equations import VIEW
from .priors import redundancy
from .reconstruction import POSE

_REGIONS = 3
_PROBES = 16
_ZOOM_VIEWS = 6
_VAGUE = 0.15
_DOUBTFUL, _FAR, _HELD, _STEPS = 0.06, 0.4, 0.01, 20
_DRIFT_PER_PX = 0.12
_LOCAL_REDUNDANCY = 4.0
# No number of tracks averages away what the model leaves out, such as pixels that are not quite square.
_MODEL_SIGMA = 0.002


def variances(fit: Fit, contrasts: Floats) -> tuple[Floats, Floats]:
    """Of the sums of log focal lengths that are the rows of `contrasts`: under white noise, and by regions.

    Tracks drift, and a whole region errs alike where the lens is not as modelled or something moves a little.
    The second is the spread of the regions' pulls on the solution (a sandwich estimate), which has all that in it.
    """
    tracks, problem = fit.tracks, Adjustment(fit)
    system = problem.linearised(fit, fit.noise_px)
    right = np.zeros((len(system.gradient), len(contrasts)))
    right[POSE - VIEW * tracks.views :: VIEW] = contrasts.T
    responses = problem.solve(system, fit, right)
    places = tracks.summed(tracks.pixels.T).T / tracks.lengths[:, None] / tracks.size + 0.5
    region = np.clip(places * _REGIONS, 0, _REGIONS - 1).astype(int) @ [1, _REGIONS]
    pulls = np.array([np.bincount(region, system.pulls(response)) for response in responses.T])
    return np.abs((right * responses).sum(axis=0)), pulls.var(axis=1) * _REGIONS**2


def ratio_sigmas(fit: Fit, contrasts: Floats) -> Floats:
    """For contrasts that add up to 0."""
    white, regional = variances(fit, contrasts)
    # Tracks slide as their surroundings change in perspective, and that adds up along the way like a zoom.
    near = [
        np.median(fit.scene.points[fit.tracks.owner[rows], 2]) if len(rows) else 0
        for rows in fit.tracks.rows_of_view
    ]
    travel = length(np.diff(fit.scene.centres, axis=0)) * np.abs(near[1:]) * fit.tracks.is_video
    drift = np.cumsum(contrasts, axis=1)[:, :-1] ** 2 @ (travel * np.asarray(fit.prior.zooming))
    return np.sqrt(_LOCAL_REDUNDANCY * white + regional + drift * (_DRIFT_PER_PX * fit.noise_px) ** 2)


def focal_sigmas(fit: Fit) -> tuple[Floats, Floats]:
    """The standard deviation of each view's log focal length, and of its difference from their mean."""
    views = np.arange(fit.tracks.views)
    probes = np.unique(np.linspace(0, views[-1], _PROBES).round())
    mean = np.full((1, len(views)), 1 / len(views))
    ratios = np.interp(views, probes, ratio_sigmas(fit, (probes[:, None] == views) - mean))
    # Where the lens is held, a zoom may have gone unseen. One that keeps exact pace with the travel, which is the
    # hardest to see, is too rare to cast doubt on the ratio.
    span = min(_ZOOM_VIEWS, views[-1] // 2)
    before, middle, after = (
        probes.clip(span, views[-1] - span)[:, None] + step == views for step in (-span, 0, span)
    )
    free = replace(fit, prior=replace(fit.prior, zooming=True))
    contrasts = np.r_[(1.0 * after - before) / 2, middle - (1.0 * after + before) / 2]
    steady, uneven = (np.interp(views, probes, each) for each in ratio_sigmas(free, contrasts).reshape(2, -1))
    ratios = np.maximum(ratios, uneven)
    white, regional = variances(fit, mean)
    level = redundancy(fit.tracks) * white + regional + _MODEL_SIGMA**2
    if level[0] > _DOUBTFUL**2:
        level = np.maximum(level, profile_sigma(fit) ** 2)
    if level[0] > _VAGUE**2:
        # So little evidence does not rule out a usual lens, wherever noise has led the fit.
        level = np.maximum(level, (fit.log_focals.min() - fit.prior.log_focal) ** 2 / 4)
    return np.sqrt(level + np.maximum(ratios, steady) ** 2), ratios


def profile_sigma(fit: Fit) -> float:
    """Of the log focal length, from how little worse a far one fits. A long valley is flatter than its floor shows."""
    widest = fit.log_focals.min()
    step = np.copysign(max(abs(fit.prior.log_focal - widest), _FAR), fit.prior.log_focal - widest)
    far = bundle_adjust(
        fit.tracks, fit.scene, replace(fit.prior, log_focal=widest + step, sigma=_HELD), _STEPS
    )
    rise = max(far.loss(fit.noise_px) - fit.loss(fit.noise_px), 0) / redundancy(fit.tracks)
    return float((rise / (far.log_focals.min() - widest) ** 2 + fit.prior.sigma**-2) ** -0.5)
