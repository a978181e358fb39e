"""What is assumed of a lens before the images are seen."""

from dataclasses import dataclass

import numpy as np

from ....arrays import Bools, Floats
from ..features.tracks import Tracks
from .reconstruction import FOCAL, LENS

_INDEPENDENT_OBSERVATIONS = 1000
# Standard deviations of the centre, in corner radii, the radial coefficients and the readouts; and of their change
# from the widest setting to a far longer one.
_AT_THE_WIDEST = np.array([0.015, 0.015, 0.06, 0.025, 0.5, 0.5, 0.3])
_OVER_THE_ZOOM = np.array([0.015, 0.015, 0.06, 0.025, 0.5, 0, 0])
_BEND_OVER_THE_ZOOM = np.array([0, 0, 0.02, 0, 0, 0, 0])
_HOLDING_RATE = 3e-4
_HOLDING_WEIGHT, _HOLDING_FRAMES = 3.0, 5
_ZOOM_RATE = 0.15
_FRAMES_BETWEEN_PHOTOS = 20
HELD = 1e-5
"""As a standard deviation of the log focal length."""


@dataclass(frozen=True)
class Prior:
    log_focal: float
    """Of the widest view."""
    sigma: float = 0.8
    zooming: Bools | bool | None = None
    """Whether the lens may zoom between each view and the next. If that is not known, it mostly holds still."""
    parallax: bool = True
    """Without it, all views are from one spot."""

    def links(self, tracks: Tracks, log_focals: Floats) -> tuple[float, Floats]:
        """The cost of the zoom in units of χ², and the weight of each step's square that has the same slope."""
        steps = np.diff(log_focals)
        gaps = np.diff(tracks.frames) if tracks.is_video else np.full(len(steps), _FRAMES_BETWEEN_PHOTOS)
        if self.zooming is None:
            still = (_HOLDING_RATE * gaps) ** 2
            weights = _HOLDING_WEIGHT * np.minimum(gaps, _HOLDING_FRAMES) / _HOLDING_FRAMES
            return float(weights @ np.log1p(steps**2 / still)), weights / (still + steps**2)
        weights = np.where(self.zooming, _ZOOM_RATE * gaps, HELD) ** -2.0
        return float(weights @ steps**2), weights


def redundancy(tracks: Tracks) -> float:
    """How many observations count as one, for what all views share: real ones err together."""
    return max(len(tracks.view) / _INDEPENDENT_OBSERVATIONS, 1)


def lens_basis(tracks: Tracks, lenses: Floats) -> Floats:
    """`(views, 8, any)`. All but the focal length is this times θ, with θ drawn from a standard normal."""
    zoom = 1 - np.exp(lenses[:, FOCAL].min() - lenses[:, FOCAL])
    zooms, is_upright = zoom.max() > 0.05, tracks.size[1] > tracks.size[0]
    # Only a camera that is held upright reads across the picture.
    units = [tracks.corner_px] * 2 + [1, 1] + [tracks.is_video * each for each in (1, is_upright, zooms)]
    shapes = [
        (_AT_THE_WIDEST, 1 + 0 * zoom),
        (_OVER_THE_ZOOM, zoom),
        (_BEND_OVER_THE_ZOOM, 4 * zoom * (1 - zoom)),
    ]
    columns = [
        np.outer(shape, np.eye(LENS)[1 + number] * sigma)
        for sigmas, shape in shapes[: 3 if zooms else 1]
        for number, sigma in enumerate(sigmas * units)
        if sigma
    ]
    return np.stack(columns, axis=-1)


def nearest_theta(basis: Floats, lenses: Floats) -> Floats:
    units = (np.abs(basis).max(axis=(0, 2)) + 1e-12) / 30
    design = (basis / units[:, None])[:, 1:].reshape(-1, basis.shape[2])
    wanted = (lenses[:, 1:] / units[1:]).ravel()
    return np.linalg.solve(design.T @ design + np.eye(basis.shape[2]), design.T @ wanted)
