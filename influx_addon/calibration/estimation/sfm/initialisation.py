"""Initial reconstructions for bundle adjustment, made without a map."""

from dataclasses import replace

import numpy as np

from ....arrays import Floats, length, unit
from ..features.tracks import Tracks
from .bundle_adjustment import Fit, bundle_adjust
from .priors import LensPrior
from .reconstruction import FOCAL, LENS, Reconstruction, rays, triangulated

_USUAL_DEPTHS = (0.05, 0.95)
_FOCALS_OF_CORNER = (0.8, 2.0, 5.0)


def pinhole_lenses(log_focals: Floats) -> Floats:
    lenses = np.zeros((len(log_focals), LENS))
    lenses[:, FOCAL] = log_focals
    return lenses


def relative_rotation(tracks: Tracks, lenses: Floats, first: int, second: int) -> Floats:
    """The rotation that best takes one view's rays to another's."""
    a, b = (unit(rays(tracks.pixels[rows], lenses[tracks.view[rows]])) for rows in tracks.pair(first, second))
    weights, turn = np.ones(len(a)), np.eye(3)
    for _ in range(4 if len(a) > 2 else 0):
        u, _, v = np.linalg.svd(b.T * weights @ a)
        turn = u * [1, 1, np.linalg.det(u @ v)] @ v
        misses = length(a @ turn.T - b)
        weights = 1 / (1 + (misses / (np.median(misses) + 1e-9)) ** 2)
    return turn


def init_pure_rotation(tracks: Tracks, lenses: Floats) -> Reconstruction:
    """A camera that only turns, before points that are all equally far."""
    shared = tracks.shared()
    rotations = np.tile(np.eye(3), (tracks.views, 1, 1))
    done = np.arange(tracks.views) == 0
    while not done.all():
        links = np.where(done[:, None] & ~done, shared, -1)
        old, new = map(int, np.unravel_index(links.argmax(), links.shape))
        rotations[new], done[new] = relative_rotation(tracks, lenses, old, new) @ rotations[old], True
    scene = Reconstruction(rotations, np.zeros((tracks.views, 3)), lenses)
    return triangulated(tracks, scene, np.ones(len(tracks.starts)))


def init_wide_to_long(tracks: Tracks, zoom: Floats) -> list[Reconstruction]:
    """Pure rotations through a wide, a normal and a long lens, whose log focal lengths vary by `zoom`."""
    levels = [np.log(focal * tracks.corner_px) for focal in _FOCALS_OF_CORNER]
    return [init_pure_rotation(tracks, pinhole_lenses(zoom + level)) for level in levels]


def init_from_depths(tracks: Tracks, lenses: Floats, near: Floats) -> Reconstruction:
    """A camera that only turns, before points at these inverse depths, less their extremes."""
    scene = init_pure_rotation(tracks, lenses)
    return replace(
        scene, points=np.column_stack([scene.points[:, :2], np.clip(near, *np.quantile(near, _USUAL_DEPTHS))])
    )


def depth_reversed(fit: Fit, prior: LensPrior, steps: int) -> Fit:
    """Depth reversal: the fit with near and far exchanged, which through a long lens gives almost the same images."""
    near = fit.scene.points[:, 2]
    scene = init_from_depths(fit.tracks, fit.scene.lenses, np.quantile(near, _USUAL_DEPTHS).sum() - near)
    return bundle_adjust(fit.tracks, scene, prior, steps, rough=True)
