"""Tests the assumption that all views share one focal length, by giving each view its own.

A zoom passes for travel through a much longer lens, and a fit that has taken it so does not find its way back
once it is freed. So the free fit also starts from cameras that stay in one spot and zoom as the images grow.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Floats, dot, length
from . import degeneracy
from .features.tracks import Tracks
from .pure_rotation import fit_pure_rotation
from .sfm.bundle_adjustment import Fit, bundle_adjust, lens_covariance
from .sfm.colmap_mapper import MIN_SHARED
from .sfm.incremental_sfm import best_of
from .sfm.initialisation import depth_reversed, init_from_depths, init_wide_to_long, pinhole_lenses
from .sfm.priors import fixed_lens, per_view_focals
from .sfm.reconstruction import FOCAL, triangulated

_OBSERVATIONS = 3000
_STEPS = 20
# Tracks err together, so a fixed lens too gains from the freedom: mostly by a z of 1 to 2, and at worst by 3.5.
_USUAL_Z, _SURE_Z = 2.0, 5.0
_CLEAR_SIGMAS = 3.0


@dataclass(frozen=True)
class PerViewFocals:
    """A log focal length for each view, and what that says of one for all."""

    log_focals: Floats
    """NaN for a view that does not fit this way either."""
    variances: Floats
    doubt: float
    """How far these are to be believed before one lens, from 0 to 1."""
    differ: bool
    """Whether they surely differ by more than those of one lens may."""

    def widened(self, log_focal: float, sigma: float) -> float:
        """The standard deviation of one value for all, once the doubt is counted in."""
        missed = np.nanmean((self.log_focals - log_focal) ** 2 + self.variances)
        return float(np.sqrt(sigma**2 + self.doubt * max(missed - sigma**2, 0)))


def fit_per_view_focals(every: Tracks, shared: Fit) -> PerViewFocals | None:
    """None if too few views fit even so. `shared` is a fit of some of the tracks, in the same views."""
    tracks = replace(every.thinned(_OBSERVATIONS // every.views), parallax=shared.tracks.parallax)
    prior = fixed_lens(tracks, shared.scene.lenses[0, FOCAL], held=False)
    held = bundle_adjust(tracks, triangulated(tracks, shared.scene), prior, _STEPS)
    tracks = replace(tracks, parallax=True)
    one = held if held.tracks.parallax else bundle_adjust(tracks, held.scene, prior, _STEPS)
    free = _with_free_focals(one)
    pan = fit_pure_rotation(tracks, free.scene.lenses, free.prior)
    if pan and not held.tracks.parallax:
        one, free = held, best_of([pan, bundle_adjust(held.tracks, held.scene, free.prior, _STEPS)])
    if free.fitting().sum() < degeneracy.MIN_VIEWS:
        return None
    log_focals = np.where(free.fitting(), free.scene.lenses[:, FOCAL], np.nan)
    covariance = lens_covariance(free)[:, FOCAL, :, FOCAL]
    variances = np.diag(covariance)
    reach = _CLEAR_SIGMAS * np.sqrt(np.abs(variances[:, None] + variances - 2 * covariance))
    lead, differ = free.lead_over(one), False
    if np.nanmax(log_focals[:, None] - log_focals - reach) > degeneracy.MAX_SPREAD:
        # The free fit may only have found a better scene, which one lens can have too.
        differ = min(lead, free.lead_over(bundle_adjust(free.tracks, free.scene, prior, _STEPS))) > _SURE_Z
        # Made-up depths can let one lens fit a zooming pan just as well, but the zoom needs none.
        differ |= pan is not None and one.tracks.parallax
    doubt = 1 if _scales_without_parallax(one) else float(np.interp(lead, (_USUAL_Z, _SURE_Z), (0, 1)))
    return PerViewFocals(log_focals, variances, doubt, differ)


def _scales_without_parallax(fit: Fit) -> bool:
    """Travel towards points that are all equally far is what a zoom looks like, so no fit can be the better."""
    ahead = dot(fit.scene.rotations[:, 2], fit.scene.centres - fit.scene.centres.mean(axis=0))
    return not fit.tracks.parallax and bool(np.ptp(ahead) > degeneracy.MAX_SPREAD)


def _with_free_focals(one: Fit) -> Fit:
    tracks, log_focal, zoom = one.tracks, one.scene.lenses[0, FOCAL], _log_scales(one.tracks)
    prior = per_view_focals(tracks, log_focal)
    fits = [
        bundle_adjust(tracks, start, prior, _STEPS, rough=True) for start in init_wide_to_long(tracks, zoom)
    ]
    fits.append(depth_reversed(best_of(fits), prior, _STEPS))
    known = init_from_depths(tracks, pinhole_lenses(zoom + log_focal), one.scene.points[:, 2])
    fits += [
        bundle_adjust(tracks, known, prior, _STEPS, rough=True),
        bundle_adjust(tracks, one.scene, prior, _STEPS),
    ]
    return bundle_adjust(tracks, best_of(fits).scene, prior, _STEPS)


def _log_scales(tracks: Tracks) -> Floats:
    """How large each view shows the scene, about a mean of 0."""
    shared, growth = tracks.shared(), np.zeros((tracks.views, tracks.views))
    links = shared * (shared >= MIN_SHARED)
    for first, second in np.argwhere(np.triu(links)):
        seen = (tracks.pixels[rows] for rows in tracks.pair(first, second))
        a, b = (length(pixels - np.roll(pixels, len(pixels) // 2, axis=0)) + 1e-9 for pixels in seen)
        growth[first, second] = np.median(np.log(b / a))
    laplacian = np.diag(links.sum(axis=0)) - links
    return np.linalg.lstsq(laplacian, (links * (growth - growth.T)).sum(axis=0), rcond=None)[0]
