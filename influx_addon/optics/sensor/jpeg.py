"""What a baseline JPEG with 4:2:0 chroma loses, without writing one. Blender's Python has no codec in memory."""

import numpy as np
from numpy.typing import NDArray

from ...arrays import Floats
from .pyramid import double, halve
from .response import quantise

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
# The quantisation tables of ITU-T T.81, annex K.
_LUMA_STEPS = np.array(
    [
        [16, 11, 10, 16, 24, 40, 51, 61],
        [12, 12, 14, 19, 26, 58, 60, 55],
        [14, 13, 16, 24, 40, 57, 69, 56],
        [14, 17, 22, 29, 51, 87, 80, 62],
        [18, 22, 37, 56, 68, 109, 103, 77],
        [24, 35, 55, 64, 81, 104, 113, 92],
        [49, 64, 78, 87, 103, 121, 120, 101],
        [72, 92, 95, 98, 112, 100, 103, 99],
    ]
)
_CHROMA_STEPS = np.pad(
    [[17, 18, 24, 47], [18, 21, 26, 66], [24, 26, 56, 99], [47, 66, 99, 99]], (0, 4), constant_values=99
)
_DCT = np.cos(np.pi / 8 * np.outer(np.arange(8), np.arange(8) + 0.5)).astype(np.float32) / 2
_DCT[0] = 8**-0.5


def compressed(image: NDArray[np.uint8], quality: int) -> NDArray[np.uint8]:
    """RGB as it would be decoded. `quality` has libjpeg's scale."""
    red, green, blue = (image[..., channel].astype(np.float32) for channel in range(3))
    luma = LUMA[0] * red + LUMA[1] * green + LUMA[2] * blue

    def chroma(plane: Floats, weight: float) -> Floats:
        span = 2 * (1 - weight)
        return double(span * _coded(halve(plane - luma) / span, _CHROMA_STEPS, quality), luma.shape)

    red, blue = chroma(red, float(LUMA[0])), chroma(blue, float(LUMA[2]))
    green = -(LUMA[0] * red + LUMA[2] * blue) / LUMA[1]
    luma = _coded(luma - 128, _LUMA_STEPS, quality) + 128
    return np.dstack([quantise(luma + difference) for difference in (red, green, blue)])


def _coded(plane: Floats, table: NDArray[np.int_], quality: int) -> Floats:
    percent = 5000 // quality if quality < 50 else 200 - 2 * quality
    steps = np.clip((table * percent + 50) // 100, 1, 255).astype(np.float32)[..., None]
    height, width = plane.shape
    padded = np.pad(plane, ((0, -height % 8), (0, -width % 8)), "edge")
    blocks = padded.reshape(len(padded) // 8, 8, -1, 8).transpose(1, 3, 0, 2)
    coefficients = _transformed(_DCT, blocks.reshape(8, 8, -1))
    decoded = _transformed(_DCT.T, np.rint(coefficients / steps) * steps)
    return decoded.reshape(blocks.shape).transpose(2, 0, 3, 1).reshape(padded.shape)[:height, :width]


def _transformed(matrix: Floats, blocks: Floats) -> Floats:
    """Not by BLAS, whose last bits may depend on its threads."""
    return np.einsum("vx,uxn->uvn", matrix, np.einsum("uy,yxn->uxn", matrix, blocks))
