"""One lens for all views: the search, then every view with the focal length free, then the checks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse.csgraph import connected_components

from ...arrays import Floats, Ints, length
from ...progress import Progress
from . import degeneracy
from .constant_focal_test import PerViewFocals, fit_per_view_focals
from .features.tracks import Tracks
from .focal_search import GRID, RIVAL_DISTANCE, Search, search_focal
from .pure_rotation import fit_pure_rotation
from .sfm.bundle_adjustment import TRUNCATION_PX, Fit, bundle_adjust, lens_covariance
from .sfm.colmap_mapper import MIN_SHARED, map_views
from .sfm.incremental_sfm import adjust_to_convergence
from .sfm.initialisation import init_pure_rotation, pinhole_lenses
from .sfm.priors import fixed_lens
from .sfm.reconstruction import FOCAL, Reconstruction, triangulated

_SEARCH_VIEWS = (5, 10)
_MAPPING_PER_VIEW = 250
_STEPS = 30
_FINAL_OBSERVATIONS = 20000
_USEFUL_TRAVEL_OF_CORNER = 0.25
_VARIANCE_FACTOR = 2.0
# No number of tracks averages away what the model leaves out, such as pixels that are not quite square.
_MODEL_SIGMA = 0.001


@dataclass(frozen=True)
class SharedLens:
    lens: Floats
    sigma: float
    """Of the log focal length."""
    views: Ints
    rms_px: float


def connected_views(tracks: Tracks) -> Ints:
    """The largest group of views that matches hold together."""
    groups = connected_components(tracks.shared() >= MIN_SHARED, directed=False)[1]
    views = np.flatnonzero(groups == np.bincount(groups).argmax())
    if len(views) == 1:
        raise degeneracy.blank()
    if len(views) < degeneracy.MIN_VIEWS:
        raise degeneracy.too_few_views(len(views), "the pictures that overlap are")
    return views


def search_views(tracks: Tracks, focals_px: Floats, progress: Progress) -> tuple[Ints, Search]:
    """The search on five views, or on twice as many if those leave it open."""
    order, few, guess = _by_usefulness(tracks), tracks.thinned(_MAPPING_PER_VIEW), np.log(max(tracks.size))
    if fit_pure_rotation(
        few, pinhole_lenses(np.full(tracks.views, guess)), fixed_lens(few, guess, held=False)
    ):
        tracks = replace(tracks, parallax=False)
    for count in _SEARCH_VIEWS:
        views = np.sort(order[:count])
        search = search_focal(tracks.in_views(views), focals_px, progress)
        if count >= tracks.views or not (search.at_an_end or search.rivals):
            break
    return views, search


def refine_shared_lens(
    tracks: Tracks, searched: Ints, search: Search, scale: float, names: Sequence[str]
) -> SharedLens:
    """The lens that the search points to, refined on all views. `scale` and `names` are for messages."""
    best = search.fits[search.best]
    tracks = replace(tracks, parallax=best.tracks.parallax)
    if search.rivals or search.at_an_end:
        own = fit_per_view_focals(tracks.in_views(searched), best)
        _check_no_zoom(own, [names[view] for view in searched], tracks.size)
        rivals = scale * np.exp(search.log_focals[[search.best, *search.rivals]])
        raise degeneracy.undetermined(
            best,
            f"{rivals.min():.0f} and {rivals.max():.0f} px fit about equally well"
            if search.rivals
            else f"the best fit, {rivals[0]:.0f} px, is at the end of the range tried",
        )
    near = bundle_adjust(best.tracks, best.scene, fixed_lens(best.tracks, search.vertex(), held=True), _STEPS)
    tracks = tracks.thinned(_FINAL_OBSERVATIONS // tracks.views)
    views, fit = _on_all_views(tracks, searched, near)
    # Before any view is left out, since another focal length may be why it does not fit.
    own = fit_per_view_focals(fit.tracks, fit)
    _check_no_zoom(own, [names[view] for view in views], tracks.size)
    fitting = np.flatnonzero(fit.fitting())
    if len(fitting) < max(degeneracy.MIN_VIEWS, len(views) / 2):
        raise degeneracy.no_rigid_scene()
    if len(fitting) < len(views):
        views = views[fitting]
        fit = adjust_to_convergence(
            _fitted(tracks.in_views(views), near.scene.lenses[0], fit.scene.in_views(fitting))
        )
    log_focal = fit.scene.lenses[0, FOCAL]
    sigma = float(np.sqrt(_VARIANCE_FACTOR * lens_covariance(fit)[0, FOCAL, 0, FOCAL] + _MODEL_SIGMA**2))
    if not sigma <= degeneracy.MAX_SIGMA:
        raise degeneracy.undetermined(fit, f"it is uncertain by {sigma:.0%}")
    sigma = own.widened(log_focal, sigma) if own else sigma
    if sigma > degeneracy.MAX_SIGMA:
        raise degeneracy.perhaps_zooming(sigma)
    if abs(log_focal - search.vertex()) > search.step + RIVAL_DISTANCE:
        raise degeneracy.undetermined(
            fit, "all the pictures together disagree with the few that were searched"
        )
    kept = fit.errors_px[fit.errors_px < TRUNCATION_PX]
    return SharedLens(fit.scene.lenses[0], sigma, views, float(np.sqrt(np.mean(kept**2))))


def _by_usefulness(tracks: Tracks) -> Ints:
    """Views in turn, each sharing much with those before it while being a copy of none."""
    shared, apart = tracks.shared(), np.ones((tracks.views, tracks.views))
    for first, second in np.argwhere(shared >= MIN_SHARED):
        a, b = tracks.pair(first, second)
        travel = np.median(length(tracks.pixels[a] - tracks.pixels[b])) / tracks.corner_px
        apart[first, second] = np.clip(travel / _USEFUL_TRAVEL_OF_CORNER, 1e-3, 1)
    order = [int((shared * apart).sum(axis=1).argmax())]
    while len(order) < tracks.views:
        worth = np.sqrt(shared[order].max(axis=0)) * apart[order].min(axis=0)
        worth[shared[order].max(axis=0) < MIN_SHARED] = 0
        worth[order] = -1
        order.append(int(worth.argmax()))
    return np.array(order)


def _on_all_views(tracks: Tracks, searched: Ints, near: Fit) -> tuple[Ints, Fit]:
    """Whichever start explains the most observations, adjusted with the focal length free."""
    lens = near.scene.lenses[0]
    starts: list[tuple[Ints, Reconstruction | None]] = [(searched, near.scene)]
    if len(searched) < tracks.views:
        mapped = tracks.parallax and map_views(tracks.thinned(_MAPPING_PER_VIEW), lens)
        starts += [mapped] if mapped else []
        if not mapped or len(mapped[0]) < tracks.views:
            starts.append((np.arange(tracks.views), None))
    fits = ((views, _fitted(tracks.in_views(views), lens, poses)) for views, poses in starts)
    # The sum of τ² − min(e², τ²) compares fits of different views, since an observation left out adds 0.
    views, fit = max(fits, key=lambda each: len(each[1].errors_px) * (TRUNCATION_PX**2 - each[1].score))
    return views, adjust_to_convergence(fit)


def _fitted(tracks: Tracks, lens: Floats, poses: Reconstruction | None) -> Fit:
    scene = (
        triangulated(tracks, poses) if poses else init_pure_rotation(tracks, np.tile(lens, (tracks.views, 1)))
    )
    held = bundle_adjust(tracks, scene, fixed_lens(tracks, lens[FOCAL], held=True), 6, rough=not poses)
    return bundle_adjust(tracks, held.scene, fixed_lens(tracks, lens[FOCAL], held=False), _STEPS)


def _check_no_zoom(own: PerViewFocals | None, names: Sequence[str], size: tuple[float, float]) -> None:
    if own and own.differ:
        # A fit that has left the range of real lenses has failed, and its figures would mislead.
        shares = np.exp(own.log_focals) / max(size)
        if np.nanmin(shares) < GRID[0] or np.nanmax(shares) > GRID[-1]:
            raise degeneracy.no_rigid_scene()
        raise degeneracy.zooming(own.log_focals, names)
