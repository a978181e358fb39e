"""The solver: one shot's tracks become its cameras and points. A fixed lens is the zoom that never moves."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...progress import Progress
from . import degeneracy
from .features.klt_tracking import choose_keyframes
from .features.tracks import Tracks
from .focal_search import choose_seed, search_focal
from .model_selection import MIN_ZOOM, choose_projection, choose_zooms, fit_pan, is_pan
from .sfm.bundle_adjustment import MIN_SHARED, TRUNCATION_PX, Fit, best_of, bundle_adjust
from .sfm.incremental_sfm import register_views
from .sfm.initialisation import log_scales
from .sfm.priors import HELD, Prior
from .sfm.reconstruction import FOCAL, Reconstruction, triangulated
from .sfm.resection import resect
from .sfm.uncertainty import focal_sigmas

_SPAN = 28
_MAPPING_PER_VIEW, _FINAL_PER_VIEW, _FINAL_PER_PHOTO = 130, 260, 1500
_STEPS = 20
_HELD_SIGMA, _AS_WELL = 0.01, 1.05
_HOPELESS_PAN, _HOPELESS_FIXED_LENS = 3.0, 1.3
_OUTLIER_OF_NOISE = 5.0
_ZOOM_BETWEEN_KEYFRAMES = 0.004
_RESECTED_AT_ONCE = 100


@dataclass(frozen=True)
class SolvedShot:
    fit: Fit
    """Of the keyframes, without outliers."""
    seen: Tracks
    """The observations of its points in every view that has a camera."""
    cameras: Reconstruction
    focal_sigma: Floats
    zoom_sigma: Floats


def solve_shot(
    every: Tracks, prior: Prior, focals_px: Floats, progress: Progress, on_scores: Callable[[Floats], None]
) -> SolvedShot:
    """`focals_px` are where the search starts."""
    keys = choose_keyframes(every) if every.is_video else np.arange(every.views)
    every = every.cut(keys, _SPAN)
    tracks = every.in_views(keys)
    views, mapped = _mapped(tracks, prior, focals_px, progress, on_scores)
    tracks = tracks.in_views(views).thinned(_FINAL_PER_VIEW if every.is_video else _FINAL_PER_PHOTO)
    free = bundle_adjust(tracks, triangulated(tracks, mapped.scene), mapped.prior, _STEPS)
    if (fitting := free.fitting()).sum() < degeneracy.MIN_VIEWS:
        raise degeneracy.no_rigid_scene()
    free = _without_outliers(free, np.arange(len(views)) if every.is_video else np.flatnonzero(fitting))
    fit = choose_zooms(free)
    focal_sigma, zoom_sigma = focal_sigmas(fit)
    # What the choice of holds has overruled stays in doubt.
    overruled = fit.log_focals - free.log_focals
    doubt = overruled.std()
    if degeneracy.is_travel_before_a_wall(fit):
        doubt, focal_sigma = max(doubt, np.ptp(log_scales(tracks)) / 2), np.maximum(focal_sigma, prior.sigma)
    elif focal_sigma.min() > degeneracy.MAX_SIGMA:
        # Noise alone has chosen the focal length, so a usual one is the better guess if it fits as well.
        usual = bundle_adjust(fit.tracks, fit.scene, replace(fit.prior, sigma=_HELD_SIGMA), _STEPS)
        fit = usual if usual.noise_px < _AS_WELL * fit.noise_px else fit
    if every.is_video:
        frames, cameras = _in_every_frame(
            every, fit, np.interp(every.frames, tracks.frames, fitting, 0, 0) > 0.5
        )
    else:
        frames, cameras = fit.tracks.frames, fit.scene
    if len(frames) < degeneracy.MIN_VIEWS:
        raise degeneracy.no_rigid_scene()
    seen = every.rows(np.isin(every.point, fit.tracks.point) & np.isin(every.frames, frames)[every.view])
    seen = replace(
        seen,
        view=np.searchsorted(frames, every.frames[seen.view]),
        frames=frames,
        growth=every.growth[np.isin(every.frames, frames)],
    )
    sigmas = (
        np.interp(frames, fit.tracks.frames, np.hypot(each, doubt)) for each in (focal_sigma, zoom_sigma)
    )
    return SolvedShot(fit, seen, cameras, *sigmas)


def _mapped(
    every: Tracks, prior: Prior, focals_px: Floats, progress: Progress, on_scores: Callable[[Floats], None]
) -> tuple[Ints, Fit]:
    """The views that could be placed, and their fit."""
    seed = choose_seed(every)
    first, scores = search_focal(every.in_views(seed), prior, focals_px, progress)
    on_scores(scores)
    thinned = every.thinned(_MAPPING_PER_VIEW if every.is_video else 3 * _MAPPING_PER_VIEW)

    def grown(seed: Ints, start: Fit) -> tuple[Ints, Fit]:
        views, scene = register_views(
            thinned, seed, start, lambda done: progress.count("Solving", done, every.views)
        )
        tracks = thinned.in_views(views)
        return views, bundle_adjust(tracks, triangulated(tracks, scene), prior, _STEPS)

    views, fit = grown(seed, first)
    tracks, others = fit.tracks, []
    # A map that has gone astray mostly shows as a zoom. So that is checked against a fixed lens, and another seed.
    if np.ptp(fit.log_focals) > MIN_ZOOM:
        usual = np.exp([prior.log_focal])
        fixed = search_focal(every.in_views(seed), replace(prior, zooming=False), usual, Progress())[0]
        others += [grown(seed, fixed)] if fixed.noise_px < _HOPELESS_FIXED_LENS * first.noise_px else []
    if (
        every.is_video
        and every.views >= 2 * len(seed)
        and (np.ptp(fit.log_focals) > MIN_ZOOM or _is_uneven(fit))
    ):
        seed = choose_seed(every, unlike=seed)
        near = np.exp([prior.log_focal, fit.log_focals[np.minimum(seed, len(views) - 1)].min()])
        others.append(grown(seed, search_focal(every.in_views(seed), prior, near, Progress())[0]))
    fit = best_of([fit, *(other for placed, other in others if np.array_equal(placed, views))])
    pan = best_of(
        [fit_pan(first.tracks, prior, level) for level in (first.log_focals.min(), prior.log_focal)]
    )
    if pan.noise_px < _HOPELESS_PAN * first.noise_px:
        widest = pan.log_focals.min()
        pan = choose_projection(fit_pan(tracks, prior, widest))
        fit = best_of([fit, bundle_adjust(tracks, pan.scene, prior, _STEPS, rough=True)])
        if is_pan(pan, fit):
            return views, pan
    return views, choose_projection(fit)


def _is_uneven(fit: Fit) -> bool:
    """Whether some views fit far worse than the rest."""
    errors = [np.median(fit.errors_px[rows]) for rows in fit.tracks.rows_of_view if len(rows)]
    return bool(np.quantile(errors, 0.9) > 2 * np.quantile(errors, 0.3))


def _without_outliers(fit: Fit, views: Ints) -> Fit:
    tracks, most_px = fit.tracks, max(_OUTLIER_OF_NOISE * fit.noise_px, TRUNCATION_PX / 3)
    sound = tracks.summed(np.minimum(fit.errors_px, 3 * most_px)) < most_px * tracks.lengths
    tracks = tracks.where(sound[tracks.owner] & (fit.errors_px < 2 * most_px)).in_views(views)
    return bundle_adjust(tracks, triangulated(tracks, fit.scene.in_views(views)), fit.prior, _STEPS)


def _in_every_frame(every: Tracks, fit: Fit, wanted: Bools) -> tuple[Ints, Reconstruction]:
    """The frames that the keyframes' points place, and their cameras."""
    keys, frames = fit.tracks.frames, every.frames
    link = np.clip(np.searchsorted(keys, frames) - 1, 0, len(keys) - 2)
    zooming = np.asarray(fit.prior.zooming)[link] & ~np.isin(frames, keys)
    scene = fit.scene.in_views(np.interp(frames, keys, np.arange(len(keys))).round().astype(int))
    for values, known in ((scene.centres, fit.scene.centres), (scene.lenses, fit.scene.lenses)):
        values[:] = np.transpose([np.interp(frames, keys, column) for column in known.T])
    # Between keyframes the measured change of scale gives a zoom its shape.
    scales = np.cumsum(every.growth) - every.growth / 2
    scene.lenses[:, FOCAL] += zooming * (scales - np.interp(frames, keys, np.interp(keys, frames, scales)))
    points, world = fit.tracks.point[fit.tracks.starts], fit.scene.homogeneous(fit.tracks)
    tracks, placed = every.rows(np.isin(every.point, points)), np.zeros(len(frames), bool)
    for views in np.array_split(np.arange(len(frames)), -(-len(frames) // _RESECTED_AT_ONCE)):
        some = tracks.in_views(views, lone=True)
        cameras, errors = resect(
            some,
            scene.in_views(views),
            world[np.searchsorted(points, some.point)],
            0.1 if fit.prior.parallax else 1e-9,
            np.where(zooming[views], _ZOOM_BETWEEN_KEYFRAMES, HELD / 1e3),
        )
        scene.place(views, cameras)
        fitting = np.bincount(some.view[errors < 2 * TRUNCATION_PX], minlength=len(views))
        placed[views] = fitting >= np.maximum(MIN_SHARED // 2, some.per_view / 2)
    return frames[placed & wanted], scene.in_views(np.flatnonzero(placed & wanted))
