"""The ray of every pixel of a frame, without inverting the lens at every pixel."""

from functools import lru_cache

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander

from ..arrays import Floats, Ints
from .cameras import Camera

TOLERANCE_PX = 0.005
_NODE_COUNTS = (16, 32, 64, 128)


def ray_map(camera: Camera) -> Floats:
    """`camera.unproject` of each pixel's centre, as `(3, height, width)` float32.

    A lens's inverse is smooth, so a Chebyshev series through a few hundred exact rays holds the whole frame.
    The series grows until it is within `TOLERANCE_PX` of exact rays between its nodes and along the edges.
    """
    width, height = camera.size
    for count in _NODE_COUNTS:
        nodes = (chebpts1(count) + 1) / 2
        known = _exact(camera, nodes * width, nodes * height)
        (across, columns), (down, rows) = _weights(count, width), _weights(count, height)
        error = down[rows] @ known @ across[columns].T - _exact(camera, columns + 0.5, rows + 0.5)
        if np.abs(error).max() * camera.focal_px.max() < TOLERANCE_PX:
            rays, fitted = np.empty((3, height, width), np.float32), 2 if camera.model.perspective else 3
            np.matmul(down.astype(np.float32), (known[:fitted] @ across.T).astype(np.float32), rays[:fitted])
            rays[fitted:] = 1
            return rays
    # Only a lens on the brink of folding comes this far.
    return _exact(camera, np.arange(width) + 0.5, np.arange(height) + 0.5).astype(np.float32)


def _exact(camera: Camera, u: Floats, v: Floats) -> Floats:
    return np.moveaxis(camera.unproject(np.stack(np.meshgrid(u, v), axis=-1)), -1, 0).copy()


@lru_cache(maxsize=32)
def _weights(count: int, pixels: int) -> tuple[Floats, Ints]:
    """Each node's weight in each pixel along one axis, and the pixels at which the series errs the most."""
    centres = (2 * np.arange(pixels) + 1) / pixels - 1
    weights = chebvander(centres, count - 1) @ np.linalg.inv(chebvander(chebpts1(count), count - 1))
    extremes = (1 - np.cos(np.linspace(0, np.pi, count + 1))) / 2
    return weights, np.unique(np.round(extremes * (pixels - 1)).astype(int))
