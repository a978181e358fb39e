"""A frame's way through the camera, in order."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...arrays import Bools, Floats
from . import jpeg
from .control import Capture
from .pyramid import with_glare
from .response import quantise, respond, tone_curve

Picture = NDArray[np.uint8]
_BAND_ROWS = 16


class Kernels:
    """The steps on 8-bit RGB, in numpy. A caller that has an image library may put faster ones in their place."""

    def mix_channels(self, image: Picture, matrix: Floats) -> Picture:
        planes = np.moveaxis(image, -1, 0).astype(np.float32, order="C")
        return np.dstack(list(quantise(np.einsum("ij,jyx->iyx", matrix, planes))))

    def unsharp_mask(self, image: Picture, amount: float) -> Picture:
        """Add `amount` times what a 3×3 binomial blur takes away."""
        rows = np.pad(image, ((1, 1), (1, 1), (0, 0)), "edge").astype(np.int16)
        rows = rows[:-2] + 2 * rows[1:-1] + rows[2:]
        detail = 16 * image.astype(np.int16) - (rows[:, :-2] + 2 * rows[:, 1:-1] + rows[:, 2:])
        return quantise(image + np.float32(amount / 16) * detail)

    def jpeg(self, image: Picture, quality: int) -> Picture:
        return jpeg.compressed(image, quality)


def develop(
    light: Floats,
    capture: Capture,
    rng: np.random.Generator,
    view_transform: Callable[[Floats], Picture],
    circle: Bools | None = None,
) -> Picture:
    """Exposed linear light as the camera would save it. `view_transform` serves if it has no curve of its own."""
    if capture.glare:
        light = np.dstack([with_glare(light[..., channel], capture.glare) for channel in range(3)])
    bands = []
    # Bands stay in the processor's cache.
    for top in range(0, len(light), _BAND_ROWS):
        band = light[top : top + _BAND_ROWS]
        deviates = rng.standard_normal(band.shape, np.float32) if any(capture.noise) else None
        signal = respond(band, capture, deviates)
        bands.append(quantise(tone_curve(signal, capture.headroom)) if capture.camera_curve else signal)
    joined: Any = np.concatenate(bands)
    return finish(joined if capture.camera_curve else view_transform(joined), capture, Kernels(), circle)


def finish(image: Picture, capture: Capture, kernels: Kernels, circle: Bools | None = None) -> Picture:
    """What follows the tone curve. Outside a fisheye's image `circle`, which has no labels, it stays black."""
    if capture.saturation != 1:
        matrix = capture.saturation * np.eye(3, dtype=np.float32) + (1 - capture.saturation) * jpeg.LUMA
        image = kernels.mix_channels(image, matrix)
    if capture.sharpening:
        image = kernels.unsharp_mask(image, capture.sharpening)
    if capture.jpeg_quality < 100:
        image = kernels.jpeg(image, capture.jpeg_quality)
    return image if circle is None else image * circle[..., None]
