"""The ray of every pixel of a frame, without inverting the lens at every pixel."""

from functools import lru_cache

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander

from ..arrays import Floats, Ints
from .cameras import Camera

TOLERANCE_PX = 0.005
_NODE_COUNTS = (16, 32, 64, 128)
_BAND_ROWS = 48
_ANGLES = 2048


def ray_map(camera: Camera) -> Floats:
    """`camera.unproject` of each pixel's centre, as `(3, height, width)` float32. NaN outside the image circle.

    A lens's inverse is smooth, so a Chebyshev series through a few hundred exact rays holds the whole frame.
    The series grows until it is within `TOLERANCE_PX` of exact rays between its nodes and along the edges.
    """
    if not camera.model.perspective:
        return _radial(camera)
    width, height = camera.size
    for count in _NODE_COUNTS:
        nodes = (chebpts1(count) + 1) / 2
        known = _exact(camera, nodes * width, nodes * height)
        (across, columns), (down, rows) = _weights(count, width), _weights(count, height)
        error = down[rows] @ known @ across[columns].T - _exact(camera, columns + 0.5, rows + 0.5)
        if np.abs(error).max() * camera.focal_px.max() < TOLERANCE_PX:
            # A pixel's three values lie together, as callers want them. One more term makes z exactly 1.
            terms = np.zeros((count + 1, width, 3), np.float32)
            terms[:-1, :, :2], terms[-1, :, 2] = np.moveaxis(known[:2] @ across.T, 0, -1), 1
            weights = np.column_stack([down, np.ones(height)]).astype(np.float32)
            rays = np.empty((height, 3 * width), np.float32)
            # BLAS passes over its result twice, which costs less while that stays in the cache.
            for top in range(0, height, _BAND_ROWS):
                band = slice(top, top + _BAND_ROWS)
                np.matmul(weights[band], terms.reshape(count + 1, -1), rays[band])
            return np.moveaxis(rays.reshape(height, width, 3), -1, 0)
    # Only a lens on the brink of folding comes this far.
    return _exact(camera, np.arange(width) + 0.5, np.arange(height) + 0.5).astype(np.float32)


def _radial(camera: Camera) -> Floats:
    """A fisheye is the same all round its axis, so a table of angles holds it, up to the image circle's rim."""
    angles = np.linspace(0, camera.model.max_radius(camera.distortion), _ANGLES)
    across = np.column_stack([np.sin(angles), 0 * angles, np.cos(angles)])
    x, y = (
        ((np.arange(side) + 0.5 - centre) / focal).astype(np.float32)
        for side, centre, focal in zip(camera.size, camera.K[:2, 2], camera.focal_px, strict=True)
    )
    radius = np.sqrt(x * x + y[:, None] ** 2 + np.float32(1e-30))
    angle = np.interp(radius, camera.model.project(across, camera.distortion)[:, 0], angles).astype(
        np.float32
    )
    angle[~camera.lit_pixels()] = np.nan
    gain = np.sin(angle) / radius
    return np.stack([x * gain, y[:, None] * gain, np.cos(angle)])


def _exact(camera: Camera, u: Floats, v: Floats) -> Floats:
    return np.moveaxis(camera.unproject(np.stack(np.meshgrid(u, v), axis=-1)), -1, 0).copy()


@lru_cache(maxsize=32)
def _weights(count: int, pixels: int) -> tuple[Floats, Ints]:
    """Each node's weight in each pixel along one axis, and the pixels at which the series errs the most."""
    centres = (2 * np.arange(pixels) + 1) / pixels - 1
    weights = chebvander(centres, count - 1) @ np.linalg.inv(chebvander(chebpts1(count), count - 1))
    extremes = (1 - np.cos(np.linspace(0, np.pi, count + 1))) / 2
    return weights, np.unique(np.round(extremes * (pixels - 1)).astype(int))
