"""The first fit, of a few views: it is tried at each focal length of a grid, from starts that no map is needed for."""

from dataclasses import replace

import numpy as np

from ...arrays import Floats, Ints, length
from ...optics.models import OPENCV, OPENCV_FISHEYE, CameraModel
from ...progress import Progress
from .features.tracks import Tracks
from .sfm.bundle_adjustment import MIN_SHARED, Fit, best_of, bundle_adjust
from .sfm.initialisation import (
    at_rest,
    depth_guesses,
    depth_reversed,
    init_pure_rotation,
    log_scales,
    parallax_px,
)
from .sfm.priors import Prior

GRID = np.geomspace(0.25, 8, 7)
"""Focal length over the image's longer side."""
_SEED_FRAMES, _SEED_PHOTOS = 8, 4
_PER_VIEW = 90
_STEPS = 10
_HELD = 0.003
_FIRST_TRIED = (0.2, 0.55)
_MIN_ZOOM = 0.03
_MIN_FISHEYE_RAD = 0.85
_USEFUL_TRAVEL_OF_CORNER = 0.25


def choose_seed(tracks: Tracks, unlike: Ints | None = None) -> Ints:
    """Views that share many tracks, with as much parallax between them as there is."""
    if tracks.is_video:
        count = min(_SEED_FRAMES, tracks.views)
        half = np.array([0, count // 2])
        firsts = np.arange(0, tracks.views - count + 1, 2)
        worth = [
            np.sqrt(parallax_px(tracks, first + half) * parallax_px(tracks, first + count - 1 - half) + 1e-3)
            * (len(tracks.pair(first, first + count - 1)[0]) + 5)
            for first in firsts.tolist()
        ]
        far = 1 if unlike is None else np.abs(firsts - unlike[0]) ** 2
        return np.asarray(firsts[np.argmax(np.multiply(worth, far))] + np.arange(count))
    shared, apart = tracks.shared(), np.ones((tracks.views, tracks.views))
    for first, second in np.argwhere(shared >= MIN_SHARED):
        a, b = tracks.pair(first, second)
        travel = np.median(length(tracks.pixels[a] - tracks.pixels[b])) / tracks.corner_px
        apart[first, second] = np.clip(travel / _USEFUL_TRAVEL_OF_CORNER, 1e-3, 1)
    order = [int((shared * apart).sum(axis=1).argmax())]
    while len(order) < min(_SEED_PHOTOS, tracks.views):
        gain = np.sqrt(shared[order].max(axis=0)) * apart[order].min(axis=0)
        gain[shared[order].max(axis=0) < MIN_SHARED], gain[order] = 0, -1
        order.append(int(gain.argmax()))
    return np.sort(order)


def search_focal(seed: Tracks, prior: Prior, focals_px: Floats, progress: Progress) -> tuple[Fit, Floats]:
    """The best fit, with its focal length set free, and the score at each of those given for the widest view."""
    tracks, log_focals = seed.thinned(_PER_VIEW), np.log(focals_px)

    def fitted(log_focal: float, zoom: Floats, near: Floats, model: CameraModel = OPENCV) -> Fit:
        start = init_pure_rotation(tracks, at_rest(log_focal + zoom - zoom.min(), model), near)
        return bundle_adjust(
            tracks, start, replace(prior, log_focal=log_focal, sigma=_HELD), _STEPS, rough=True
        )

    # The image may grow because the lens zooms, or because the camera comes closer.
    scales = log_scales(tracks)
    zooms = [0 * scales] + [scales] * bool(scales.max() > _MIN_ZOOM and prior.zooming is not False)
    leads = []
    for log_focal in np.quantile(log_focals, _FIRST_TRIED) if len(log_focals) > 2 else log_focals:
        starts = ((zoom, near) for zoom in zooms for near in depth_guesses(tracks, at_rest(log_focal + zoom)))
        fit = best_of([fitted(log_focal, *start) for start in starts])
        leads += [fit, depth_reversed(fit, _STEPS)]
    lead = best_of(leads)
    near, fits = np.clip(lead.scene.points[:, 2], 0, np.quantile(lead.scene.points[:, 2], 0.95)), []
    for log_focal in log_focals:
        models = [OPENCV] + [OPENCV_FISHEYE] * may_be_fisheye(tracks, log_focal)
        fits.append(best_of([fitted(log_focal, lead.log_focals, near, model) for model in models]))
        progress.count("Trying focal lengths", len(fits), len(focals_px))
    leading = [lead, *sorted(fits, key=lambda fit: fit.loss(lead.noise_px))[:2]]
    best = best_of([bundle_adjust(tracks, fit.scene, prior, 2 * _STEPS) for fit in leading])
    return best, np.array([fit.score for fit in fits])


def may_be_fisheye(tracks: Tracks, log_focal: float) -> bool:
    """A narrower fisheye is a perspective lens with barrel distortion."""
    return bool(tracks.corner_px > _MIN_FISHEYE_RAD * np.exp(log_focal))
