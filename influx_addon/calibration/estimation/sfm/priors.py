"""What is assumed of a lens before the images are seen."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from ....arrays import Floats, Ints
from ..features.tracks import Tracks
from .reconstruction import FOCAL, LENS

# Standard deviations. They are loose enough to hold real lenses, and they enter the stated uncertainty.
_LOG_FOCAL = 3.0
_CENTRE_OF_CORNER = 0.02
_RADIAL = np.array([0.05, 0.02])
_ZOOM_RATE = 0.1
ZOOM_ACCELERATION = 0.004
"""Of the log focal length, per frame²."""
_CENTRE_DRIFT_OF_CORNER = 0.006
_RADIAL_DRIFT = np.array([0.03, 0.012])
_KNOT_SPACING = 0.5


@dataclass(frozen=True)
class LensPrior:
    """The views' lenses `(views, 5)` are `mean` + `basis` @ θ, with θ drawn from a standard normal."""

    mean: Floats
    basis: Floats

    def lenses(self, theta: Floats) -> Floats:
        return self.mean + self.basis @ theta

    def nearest(self, lenses: Floats) -> Floats:
        """The θ that comes closest to these lenses."""
        units = np.abs(self.basis).max(axis=(0, 2), initial=0) * [0.01, 1, 1, 1, 1] + 1e-12
        design = (self.basis / units[:, None]).reshape(self.mean.size, -1) * 100
        wanted = ((lenses - self.mean) / units).ravel() * 100
        return np.linalg.solve(design.T @ design + np.eye(design.shape[1]), design.T @ wanted)


def fixed_lens(tracks: Tracks, log_focal: float, *, held: bool) -> LensPrior:
    """One lens for all views. Its focal length is held at `log_focal`, or else free."""
    return _prior(log_focal, np.ones((tracks.views, 1)) * _LOG_FOCAL * (not held), *_shared(tracks))


def per_view_focals(tracks: Tracks, log_focal: float) -> LensPrior:
    """A focal length of its own for each view."""
    return _prior(log_focal, np.eye(tracks.views) * _LOG_FOCAL, *_shared(tracks))


def zoom_lens(tracks: Tracks, frames: Ints, log_focals: Floats) -> LensPrior:
    """A log focal length that is smooth in time, and distortion and a centre that follow it.

    `log_focals` are the views' present values, and tell which views are at alike settings of the zoom.
    """
    time = (frames - frames[0]).astype(float)
    gaps = np.diff(time)
    kicks = np.maximum(time[:, None] - time[1:-1], 0) * np.sqrt((gaps[1:] + gaps[:-1]) / 2)
    focal = np.column_stack([np.full(len(time), _LOG_FOCAL), _ZOOM_RATE * time, ZOOM_ACCELERATION * kicks])
    zoom = log_focals - log_focals.mean()
    knots = np.arange(zoom.min() - _KNOT_SPACING, zoom.max() + 1.5 * _KNOT_SPACING, _KNOT_SPACING)
    bumps = np.exp(-0.5 * ((zoom[:, None] - knots) / _KNOT_SPACING) ** 2)
    bumps /= np.linalg.norm(bumps, axis=1, keepdims=True)
    shapes = zoom[:, None], zoom[:, None], bumps, bumps
    wanders = (*[_CENTRE_DRIFT_OF_CORNER * tracks.corner_px] * 2, *_RADIAL_DRIFT)
    others = zip(_shared(tracks), shapes, wanders, strict=True)
    return _prior(
        np.log(tracks.size[0]), focal, *(np.hstack([one, shape * far]) for one, shape, far in others)
    )


def _shared(tracks: Tracks) -> list[Floats]:
    """The bases of a centre and of radial coefficients that all views have in common."""
    return [np.full((tracks.views, 1), sd) for sd in (*[_CENTRE_OF_CORNER * tracks.corner_px] * 2, *_RADIAL)]


def _prior(log_focal: float, *bases: Floats) -> LensPrior:
    """From a `(views, any)` basis for each of a lens's numbers."""
    views = len(bases[0])
    mean = np.zeros((views, LENS))
    mean[:, FOCAL] = log_focal
    return LensPrior(mean, block_diag(*bases).reshape(LENS, views, -1).transpose(1, 0, 2))
