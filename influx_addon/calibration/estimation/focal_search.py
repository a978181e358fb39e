"""The search for one shared focal length: a score for each value on a grid, over one common set of tracks."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from ...arrays import Floats
from ...progress import Progress
from .features.tracks import Tracks
from .sfm.bundle_adjustment import Fit, bundle_adjust
from .sfm.colmap_mapper import map_views
from .sfm.initialisation import depth_reversed, init_pure_rotation, pinhole_lenses
from .sfm.priors import fixed_lens
from .sfm.reconstruction import triangulated

GRID = np.geomspace(0.2, 10, 29)
"""Focal length over the image's longer side, in steps of 15%."""
RIVAL_DISTANCE = 0.35
"""In log focal length. A value this far from the best is another answer, and not the same one less exactly."""
_OBSERVATIONS = 900
_STEPS = 12


@dataclass(frozen=True)
class Search:
    log_focals: Floats
    fits: list[Fit]
    rivals: tuple[int, ...] = ()
    """Far candidates that are not clearly worse than the best."""

    @property
    def scores(self) -> Floats:
        return np.array([fit.score for fit in self.fits])

    @property
    def best(self) -> int:
        return int(self.scores.argmin())

    @property
    def at_an_end(self) -> bool:
        return self.best in (0, len(self.fits) - 1)

    @property
    def step(self) -> float:
        return float(self.log_focals[1] - self.log_focals[0])

    def vertex(self) -> float:
        """The log focal length at the foot of the parabola through the best score and its neighbours."""
        best = float(self.log_focals[self.best])
        if self.at_an_end:
            return best
        left, middle, right = self.scores[self.best - 1 : self.best + 2].tolist()
        return best + self.step * (left - right) / (2 * (left + right - 2 * middle) + 1e-18)


def search_focal(every: Tracks, focals_px: Floats, progress: Progress) -> Search:
    tracks = every.thinned(_OBSERVATIONS // every.views)
    log_focals, fits = np.log(focals_px), []
    for log_focal in log_focals:
        fits.append(_fit_at(tracks, log_focal))
        progress.count("Trying focal lengths", len(fits), len(log_focals))
    # A map that went astray would leave a false bump in the curve, so each also starts from its neighbours.
    last = len(fits) - 1
    for index, source in [*((n + 1, n) for n in range(last)), *((n - 1, n) for n in range(last, 0, -1))]:
        if fits[source].score < fits[index].score:
            prior = fixed_lens(tracks, log_focals[index], held=True)
            fit = bundle_adjust(tracks, fits[source].scene, prior, _STEPS)
            fits[index] = min(fits[index], fit, key=lambda fit: fit.score)
    search = Search(log_focals, fits)
    return replace(search, rivals=_rivals(search, every))


def _rivals(search: Search, tracks: Tracks) -> tuple[int, ...]:
    """On each side, the best of the far candidates that the few tracks leave open is tried again with all."""

    @cache
    def full(index: int) -> Fit:
        fit = search.fits[index]
        return bundle_adjust(tracks, triangulated(tracks, fit.scene), fit.prior, _STEPS)

    best, rivals = search.best, []
    for side in (-1, 1):
        far = np.flatnonzero(side * (search.log_focals - search.log_focals[best]) > RIVAL_DISTANCE).tolist()
        open_ = [index for index in far if search.fits[best].rivalled_by(search.fits[index])]
        if open_ and full(best).rivalled_by(full(min(open_, key=lambda index: search.scores[index]))):
            rivals += open_
    return tuple(rivals)


def _fit_at(tracks: Tracks, log_focal: float) -> Fit:
    """The best fit of all the views with the focal length held and distortion free."""
    prior, lenses = fixed_lens(tracks, log_focal, held=True), pinhole_lenses(np.full(tracks.views, log_focal))
    fits = [bundle_adjust(tracks, init_pure_rotation(tracks, lenses), prior, _STEPS, rough=True)]
    if not tracks.parallax:
        return fits[0]
    mapped = map_views(tracks, lenses[0])
    if mapped and len(mapped[0]) == tracks.views:
        fits.append(bundle_adjust(tracks, triangulated(tracks, mapped[1]), prior, _STEPS))
    else:
        fits.append(depth_reversed(fits[0], prior, _STEPS))
    return min(fits, key=lambda fit: fit.score)
