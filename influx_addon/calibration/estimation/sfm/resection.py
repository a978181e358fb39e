"""Resection: each view's pose and focal length from points that are known."""

import numpy as np

from ....arrays import Floats
from ..features.tracks import Tracks
from .normal_equations import VIEW
from .reconstruction import FOCAL, POSE, Projection, Reconstruction

_STEPS = 6
_MIN_NOISE_PX = 0.1


def resect(
    tracks: Tracks, scene: Reconstruction, world: Floats, move_sigma: float, zoom_sigmas: Floats | float
) -> tuple[Reconstruction, Floats]:
    """The views, refined from `scene`, and the observations' errors. `world` is each one's homogeneous point.

    The standard deviations say how far a centre and a log focal length may be from their start.
    """
    start, stiffness = scene, np.ones((tracks.views, VIEW))
    stiffness[:, 3:6], stiffness[:, POSE] = move_sigma**-2, np.power(zoom_sigmas, -2.0)
    for _ in range(_STEPS):
        seen = Projection(tracks, scene, world)
        rows = np.concatenate([seen.jacobians()[0][:, :VIEW], seen.residuals[:, None]], axis=1).transpose(
            2, 0, 1
        )
        blocks = np.zeros((tracks.views, VIEW + 1, VIEW + 1))
        for view in np.flatnonzero(tracks.per_view):
            each = tracks.rows_of_view[view]
            errors = seen.errors_px[each]
            noise = max(np.partition(errors, len(each) // 2)[len(each) // 2], _MIN_NOISE_PX)
            weights = ~seen.lost[each] / np.hypot(noise, errors / 1.5)
            weighted = (rows[each] * weights[:, None, None]).reshape(-1, VIEW + 1)
            blocks[view] = weighted.T @ weighted
        away = np.zeros_like(stiffness)
        away[:, 3:6], away[:, POSE] = scene.centres - start.centres, (scene.lenses - start.lenses)[:, FOCAL]
        matrices = blocks[:, :VIEW, :VIEW] + stiffness[:, None] * np.eye(VIEW)
        change = np.linalg.solve(matrices, -(blocks[:, :VIEW, VIEW] + stiffness * away)[..., None])[..., 0]
        change[:, POSE] = np.clip(change[:, POSE], -0.5, 0.5)
        scene = scene.stepped(change)
    return scene, Projection(tracks, scene, world).errors_px
