"""Halving, doubling and glare. Each kernel keeps a spot's light and its centroid, wherever the spot lies."""

import numpy as np

from ...arrays import Floats

GLARE_SIDE_PX = 128
"""Glare is the mean of the pyramid's levels from this size down, so it looks alike at any resolution."""
_COARSEST_SIDE_PX = 12


def halve(image: Floats) -> Floats:
    """Each new pixel lies in the middle of four old ones. An odd side gains a pixel first."""
    for _ in range(2):
        rows = np.concatenate([image[:1], image, *[image[-1:]] * (1 + len(image) % 2)])
        image = (0.375 * (rows[1:-1:2] + rows[2::2]) + 0.125 * (rows[:-3:2] + rows[3::2])).swapaxes(0, 1)
    return image


def double(image: Floats, shape: tuple[int, ...]) -> Floats:
    """Back to the `shape` that was halved."""
    for side in (shape[1], shape[0]):
        image = image.swapaxes(0, 1)
        far, near = 0.25 * np.concatenate([image[:1], image, image[-1:]]), 0.75 * image
        rows = np.empty((2 * len(image), *image.shape[1:]), image.dtype)
        np.add(near, far[:-2], out=rows[::2])
        np.add(near, far[2:], out=rows[1::2])
        image = rows[:side]
    return image


def with_glare(light: Floats, share: float) -> Floats:
    """Linear light, of which `share` is scattered into a halo with a long tail."""
    levels = [light, halve(light)]
    while max(levels[-1].shape[:2]) > _COARSEST_SIDE_PX:
        levels.append(halve(levels[-1]))
    halo, count = levels.pop(), 1
    while len(levels) > 1:
        level = levels.pop()
        halo = double(halo, level.shape)
        if max(level.shape[:2]) <= GLARE_SIDE_PX:
            halo, count = halo + level, count + 1
    return (1 - share) * light + double(share / count * halo, light.shape)
