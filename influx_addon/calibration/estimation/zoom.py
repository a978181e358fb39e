"""A lens for every frame of a video.

Overlapping windows of keyframes are solved apart, so the work grows with the length and no faster. Each gives
its log focal lengths and their covariance. Where the camera does not turn, that fixes only their ratios, and
joining the windows carries the level over from where it does.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count, pairwise

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.linalg import cho_solve_banded, cholesky_banded

from ...arrays import Floats, Ints
from ...progress import Progress
from . import degeneracy
from .features.klt_tracking import Keyframes
from .pure_rotation import fit_pure_rotation
from .sfm.bundle_adjustment import Fit, lens_covariance
from .sfm.incremental_sfm import IncrementalSfm, adjust_to_convergence, best_of
from .sfm.reconstruction import FOCAL, LENS

_WINDOW_VIEWS = 30
_MIN_SHOT_VIEWS = 4
_PER_VIEW = 170
_MIN_LINK = 8
# Windows overlap by half, so each observation counts twice. The rest covers errors that tracks have in common.
_VARIANCE_FACTOR = 4.0
_AGREEMENT = 0.02
_DRIFT_PER_VIEW = 0.001
_FOLLOW_WIDTH = 0.1
_CLEAR_SIGMAS = 2.0


@dataclass(frozen=True)
class _Solution:
    views: Ints
    lenses: Floats
    variances: Floats
    covariance: Floats
    """Of the log focal lengths."""


def solve_zoom(keys: Keyframes, progress: Progress) -> tuple[Floats, Floats]:
    """Each frame's lens, and the standard deviation of its log focal length. A failed frame's are NaN."""
    shots, log_scales = _shots(keys), np.nancumsum(keys.growth)
    if not shots:
        is_blank = len(keys.growth) > 20 or not keys.tracks.view.size
        raise degeneracy.blank() if is_blank else degeneracy.too_short()
    lenses, sigmas = np.full((len(log_scales), LENS), np.nan), np.full(len(log_scales), np.inf)
    done, total = count(), sum(2 * len(_windows(shot)) - 1 for shot in shots)
    for shot in shots:
        spans = _windows(shot)
        fits = _solved(keys, spans, lambda: progress.count("Solving", next(done), total))
        solved = [_summary(*each) for each in zip(spans, fits, strict=True)]
        log_focals, sigma = _fuse_windows(solved)
        frames = keys.frames[shot]
        every = np.arange(frames[0], frames[-1] + 1)
        # Between keyframes the measured change of scale gives the curve its shape.
        lenses[every, FOCAL] = log_scales[every] + PchipInterpolator(frames, log_focals - log_scales[frames])(
            every
        )
        sigmas[every] = np.interp(every, frames, sigma)
        lenses[every, 1:] = _following(solved, log_focals, lenses[every, FOCAL])
    progress.count("Solving", total, total)
    failed = ~(sigmas <= degeneracy.MAX_SIGMA)
    if failed.all():
        raise degeneracy.undetermined(
            best_of(fits[-1]), f"no frame fixes it to within {degeneracy.MAX_SIGMA:.0%}"
        )
    lenses[failed], sigmas[failed] = np.nan, np.nan
    return lenses, sigmas


def check_no_zoom(keys: Keyframes, progress: Progress) -> None:
    """Refuse a video whose focal length clearly changes.

    In a few views, a zoom passes for travel through a far longer lens. Followed frame by frame, it does not.
    """
    if np.ptp(np.nancumsum(keys.growth)) <= degeneracy.MAX_SPREAD:
        return
    try:
        lenses, sigmas = solve_zoom(keys, progress)
    except degeneracy.Unknowable:
        # One lens for all views may still be known, and that search has its own refusals.
        return
    log_focals, reach = lenses[:, FOCAL], _CLEAR_SIGMAS * sigmas
    if np.nanmax(log_focals - reach) - np.nanmin(log_focals + reach) > degeneracy.MAX_SPREAD:
        raise degeneracy.zooming(log_focals, [f"frame {frame}" for frame in range(len(log_focals))])


def _shots(keys: Keyframes) -> list[Ints]:
    """Runs of keyframes that tracks hold together. A cut ends one, and so does a blank or blurred spell."""
    tracks = keys.tracks
    links = np.bincount(tracks.view[1:][np.diff(tracks.point) == 0], minlength=tracks.views)
    edges = [*np.flatnonzero(links < _MIN_LINK), tracks.views]
    return [np.arange(start, end) for start, end in pairwise(edges) if end - start >= _MIN_SHOT_VIEWS]


def _windows(shot: Ints) -> list[Ints]:
    halves = np.array_split(shot, max(round(2 * len(shot) / _WINDOW_VIEWS), 2))
    return [np.concatenate(pair) for pair in pairwise(halves)]


def _solved(keys: Keyframes, spans: list[Ints], tick: Callable[[], None]) -> list[list[Fit]]:
    """Each window's fits: from scratch, and from the best of each neighbour unless the two already agree."""
    log_scales = np.nancumsum(keys.growth)[keys.frames]
    windows: list[IncrementalSfm] = []
    fits: list[list[Fit]] = []

    def carry(source: int, target: int) -> None:
        _, there, here = np.intersect1d(spans[source], spans[target], return_indices=True)
        known = best_of(fits[source]).scene.in_views(there)
        gaps = known.lenses[:, FOCAL] - best_of(fits[target]).scene.lenses[here, FOCAL]
        if np.abs(gaps).max() > _AGREEMENT:
            fits[target].append(
                (windows[target].from_start if source < target else windows[target].from_end)(known)
            )

    for index, views in enumerate(spans):
        tick()
        tracks = keys.tracks.in_views(views).thinned(_PER_VIEW)
        windows.append(IncrementalSfm(tracks, keys.frames[views], log_scales[views]))
        fits.append(windows[-1].from_scratch())
        if index:
            carry(index - 1, index)
    for index in range(len(spans) - 1, 0, -1):
        tick()
        carry(index, index - 1)
    return fits


def _summary(views: Ints, fits: list[Fit]) -> _Solution:
    best = best_of(fits)
    fit = adjust_to_convergence(best)
    fits = [fit, *(other for other in fits if other is not best)]
    if pan := fit_pure_rotation(fit.tracks, fit.scene.lenses, fit.prior):
        fit, fits = pan, [pan]
    covariance = _VARIANCE_FACTOR * lens_covariance(fit)
    focal, steps = covariance[:, FOCAL, :, FOCAL], np.arange(len(views))
    gaps = [
        other.scene.lenses[:, FOCAL] - fit.scene.lenses[:, FOCAL] for other in fits if fit.rivalled_by(other)
    ]
    gap = max(gaps, key=lambda gap: gap @ gap)
    focal = focal + np.outer(gap, gap) / 2
    # Noise alone seems to say a little about the level. Many such windows must not add up to an answer.
    doubt = np.diag(focal).min() ** 3 / (2 * degeneracy.MAX_SIGMA) ** 4
    drift = _DRIFT_PER_VIEW**2 * (1 + np.minimum.outer(steps, steps))
    return _Solution(
        views, fit.scene.lenses, np.einsum("vivi->vi", covariance), focal + min(doubt, 100) + drift
    )


def _fuse_windows(windows: list[_Solution]) -> tuple[Floats, Floats]:
    """The log focal lengths that agree best with all windows, and their standard deviations.

    A window that disagrees with the rest by more than its own covariance allows is trusted that much less.
    """
    first, band = windows[0].views[0], max(len(window.views) for window in windows)
    total = windows[-1].views[-1] + 1 - first
    informations = [_information(window.covariance) for window in windows]
    trust = np.ones(len(windows))
    for _ in range(10):
        matrix, pull = np.zeros((band, total)), np.zeros(total)
        for window, information, weight in zip(windows, informations, trust, strict=True):
            row, column = np.tril_indices(len(window.views))
            matrix[row - column, window.views[column] - first] += weight * information[row, column]
            pull[window.views - first] += weight * information @ window.lenses[:, FOCAL]
        factor = cholesky_banded(matrix, lower=True), True
        log_focals = cho_solve_banded(factor, pull)
        for index, window in enumerate(windows):
            misses = log_focals[window.views - first] - window.lenses[:, FOCAL]
            worst = max(
                np.mean(misses**2 / np.diag(window.covariance)),
                misses @ informations[index] @ misses / len(misses),
            )
            trust[index] = 1 / max(worst, 1)
    variances = [cho_solve_banded(factor, 1.0 * (np.arange(total) == view))[view] for view in range(total)]
    return log_focals, np.sqrt(variances)


def _information(covariance: Floats) -> Floats:
    """The inverse. Where nothing fixes the level, rounding can leave the covariance short of positive."""
    variances, axes = np.linalg.eigh((covariance + covariance.T) / 2)
    return np.asarray(axes / np.clip(np.abs(variances), 1e-7, 1e4) @ axes.T)


def _following(windows: list[_Solution], log_focals: Floats, wanted: Floats) -> Floats:
    """The centre and the radial coefficients as smooth functions of the log focal length."""
    known = log_focals[np.concatenate([window.views for window in windows]) - windows[0].views[0]]
    values = np.concatenate([window.lenses[:, 1:] for window in windows])
    weights = 1 / np.concatenate([window.variances[:, 1:] for window in windows])
    knots = np.linspace(wanted.min(), wanted.max() + 1e-6, 64)
    nearness = np.exp(-np.minimum(0.5 * ((knots[:, None] - known) / _FOLLOW_WIDTH) ** 2, 50))
    return np.asarray(PchipInterpolator(knots, nearness @ (weights * values) / (nearness @ weights))(wanted))
