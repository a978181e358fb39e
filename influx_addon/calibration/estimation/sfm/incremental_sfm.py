"""Incremental structure from motion: from a seed, views are placed and adjusted a few at a time."""

from collections.abc import Callable

import numpy as np

from ....arrays import Bools, Ints
from ..features.tracks import Tracks
from .bundle_adjustment import MIN_SHARED, Fit, bundle_adjust
from .initialisation import relative_rotation
from .priors import HELD, Prior
from .reconstruction import Projection, Reconstruction, triangulated
from .resection import resect

_NEW_VIEWS, _NEIGHBOURS, _FIXED_NEIGHBOURS = 3, 8, 3
_GROWTH_BETWEEN_ADJUSTMENTS = 1.7
_SLACK_PX = 1.0


def register_views(
    tracks: Tracks, seed: Ints, fit: Fit, tick: Callable[[int], None]
) -> tuple[Ints, Reconstruction]:
    """The views that could be reached from the `seed`, of which `fit` is, and their cameras."""
    scene, known = fit.scene.in_views(np.zeros(tracks.views, int)), np.isin(np.arange(tracks.views), seed)
    scene.place(seed, fit.scene)
    adjusted = len(seed)
    while not known.all():
        support = np.where(known, 0, tracks.shared_with(np.flatnonzero(known)))
        if support.max() < (1 if tracks.is_video else MIN_SHARED):
            break
        shared = tracks.shared_with([int(support.argmax())])
        order = np.argsort(-shared, kind="stable")
        order = order[shared[order] > 0]
        new = order[support[order] >= 0.5 * support.max()][: _NEW_VIEWS if tracks.is_video else 1]
        _register(tracks, scene, order[known[order]][:_NEIGHBOURS], new, fit.prior)
        known[new] = True
        if adjusted * _GROWTH_BETWEEN_ADJUSTMENTS < known.sum() < tracks.views / 1.2:
            adjusted = _adjust(tracks, scene, np.flatnonzero(known), fit.prior, 6, None)
        tick(int(known.sum()))
    return np.flatnonzero(known), scene.in_views(np.flatnonzero(known))


def _register(tracks: Tracks, scene: Reconstruction, neighbours: Ints, new: Ints, prior: Prior) -> None:
    """`neighbours` are known views, the nearest first."""
    views = np.sort(np.r_[neighbours, new])
    local = tracks.in_views(views)
    is_new, cameras = np.isin(views, new), scene.in_views(views)
    nearest, fresh = int(np.searchsorted(views, neighbours[0])), np.flatnonzero(is_new)
    cameras.place(fresh, cameras.in_views(np.full(len(fresh), nearest)))
    for view in fresh.tolist():
        cameras.rotations[view] = (
            relative_rotation(local, cameras, nearest, view) @ cameras.rotations[nearest]
        )
    old = local.where(~is_new[local.view])
    if len(old.starts) >= MIN_SHARED:
        mapped = triangulated(old, cameras)
        errors = old.summed(Projection(old, mapped).errors_px) / old.lengths
        sound = errors < 3 * np.median(errors) + 0.1
        points, world = old.point[old.starts][sound], mapped.homogeneous(old)[sound]
        seen = local.rows(is_new[local.view] & np.isin(local.point, points))
        reach = 0.3 / max(float(np.quantile(world[:, 3], 0.7)), 1e-6)
        zoom_sigma = HELD if prior.zooming is False else 0.3
        cameras = resect(seen, cameras, world[np.searchsorted(points, seen.point)], reach, zoom_sigma)[0]
    scene.place(views, cameras)
    _adjust(tracks, scene, views, prior, 3, np.isin(views, neighbours[-_FIXED_NEIGHBOURS:]))


def _adjust(
    tracks: Tracks, scene: Reconstruction, views: Ints, prior: Prior, steps: int, fixed: Bools | None
) -> int:
    some = tracks.in_views(views)
    start = triangulated(some, scene.in_views(views))
    scene.place(views, bundle_adjust(some, start, prior, steps, slack_px=_SLACK_PX / 2, fixed=fixed).scene)
    return len(views)
