"""Incremental structure from motion over a window of a zooming video, a few keyframes at a time.

Through a long lens, a scene with reversed depths fits nearly as well as the true one: the camera then seems to back
away while it zooms in. So a window is solved from several initialisations, and the caller compares them.
"""

from dataclasses import dataclass, replace

import numpy as np

from ....arrays import Floats, Ints
from ..features.tracks import Tracks
from .bundle_adjustment import Fit, bundle_adjust
from .initialisation import depth_reversed, init_wide_to_long, relative_rotation
from .priors import LensPrior, zoom_lens
from .reconstruction import FOCAL, Reconstruction, triangulated

_FIRST_VIEWS = 8
_MORE_VIEWS = 3
_SLACK_PX = 1.5
_CONVERGENCE_ROUNDS, _CONVERGED = 6, 0.01


@dataclass(frozen=True)
class IncrementalSfm:
    tracks: Tracks
    frames: Ints
    log_scales: Floats
    """They add up the changes of scale between frames, and are the first guess at the zoom."""

    def from_scratch(self) -> list[Fit]:
        """Grown from the best fit of the first few views, and from its twin."""
        tracks, fits = self._first(_FIRST_VIEWS), []
        zoom = self.log_scales[: tracks.views] - self.log_scales[: tracks.views].mean()
        for scene in init_wide_to_long(tracks, zoom):
            fits.append(bundle_adjust(tracks, scene, self._prior(tracks, scene), 12, rough=True))
        best = best_of(fits)
        return [self._register_all(seed) for seed in (best, depth_reversed(best, best.prior, 12))]

    def from_start(self, known: Reconstruction) -> Fit:
        """Grown from the cameras that another window found for this one's first views."""
        return self._register_all(self._fitted(self._first(len(known.lenses)), known, 4))

    def from_end(self, known: Reconstruction) -> Fit:
        """The same from its last views."""
        tracks = self.tracks
        flipped = Tracks.of(
            tracks.views - 1 - tracks.view, tracks.point, tracks.pixels, tracks.views, tracks.size
        )
        backwards = IncrementalSfm(flipped, -self.frames[::-1], self.log_scales[::-1])
        fit = backwards.from_start(known.in_views(np.arange(len(known.lenses))[::-1]))
        return self._fitted(tracks, fit.scene.in_views(np.arange(tracks.views)[::-1]), 15)

    def _first(self, count: int) -> Tracks:
        return self.tracks.in_views(np.arange(min(count, self.tracks.views)))

    def _prior(self, tracks: Tracks, scene: Reconstruction) -> LensPrior:
        return zoom_lens(tracks, self.frames[: tracks.views], scene.lenses[:, FOCAL])

    def _fitted(self, tracks: Tracks, cameras: Reconstruction, steps: int) -> Fit:
        return bundle_adjust(
            tracks, triangulated(tracks, cameras), self._prior(tracks, cameras), steps, slack_px=_SLACK_PX / 2
        )

    def _register_all(self, fit: Fit) -> Fit:
        while fit.tracks.views < self.tracks.views:
            more = self._first(fit.tracks.views + _MORE_VIEWS)
            scene = self._register_next(fit, more)
            fit = bundle_adjust(more, scene, self._prior(more, scene), 5, slack_px=_SLACK_PX)
        return bundle_adjust(fit.tracks, fit.scene, self._prior(fit.tracks, fit.scene), 20)

    def _register_next(self, fit: Fit, tracks: Tracks) -> Reconstruction:
        """New views stand where the last one does, turned and zoomed as the image moves."""
        old, last = fit.scene, fit.tracks.views - 1
        kept = np.minimum(np.arange(tracks.views), last)
        scene = old.in_views(kept)
        scene.lenses[:, FOCAL] += self.log_scales[: tracks.views] - self.log_scales[kept]
        for view in range(last + 1, tracks.views):
            scene.rotations[view] = (
                relative_rotation(tracks, scene.lenses, view - 1, view) @ scene.rotations[view - 1]
            )
        recent = old.points[fit.tracks.owner[fit.tracks.rows_of_view[last]], 2]
        points = triangulated(
            tracks, scene, np.full(len(tracks.starts), np.median(recent) if recent.size else 1)
        ).points
        points[np.isin(tracks.point[tracks.starts], fit.tracks.point)] = old.points
        return replace(scene, points=points)


def adjust_to_convergence(fit: Fit) -> Fit:
    """Adjusted on, with its points placed anew, until its focal lengths move by under 1%.

    Through a long lens the fit creeps along a narrow valley, and where it is stopped early its σ means nothing.
    """
    for _ in range(_CONVERGENCE_ROUNDS):
        before = fit
        fit = best_of([fit, bundle_adjust(fit.tracks, triangulated(fit.tracks, fit.scene), fit.prior, 30)])
        if np.abs(fit.scene.lenses - before.scene.lenses)[:, FOCAL].max() < _CONVERGED:
            break
    return fit


def best_of(fits: list[Fit]) -> Fit:
    """Of fits of the same tracks."""
    noise_px = min(fit.noise_px for fit in fits)
    return min(fits, key=lambda fit: fit.losses(noise_px).sum())
