"""Reading a pass between the centres of its pixels, with no blend across an edge."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Bools, Floats, Ints, Size


@dataclass(frozen=True)
class Sample:
    value: Floats
    slope: Floats
    """The change from pixel to pixel, across plus down."""
    step: Floats
    """How far the pixels on the place's other sides depart from that slope. It is large at an edge."""


def in_frame(pixels: Floats, size: Size) -> Bools:
    return np.asarray(((pixels >= 0) & (pixels <= size)).all(axis=-1))


def nearest(values: NDArray[Any], pixels: Floats) -> NDArray[Any]:
    x, y = _cells(values, pixels)
    return values[y, x]


def sample(values: Floats, pixels: Floats) -> Sample:
    """The nearest pixel's value, carried on along the gentler of its slopes. Exact where values are linear."""
    x, y = _cells(values, pixels)
    channels = values.shape[2:]
    padded = np.pad(values, [(1, 1), (1, 1), *[(0, 0) for _ in channels]], "reflect", reflect_type="odd")
    flat, row = padded.reshape(-1, *channels), padded.shape[1]
    index = (y + 1) * row + x + 1
    centre = flat.take(index, axis=0)
    value, slopes, step = centre.astype(float), np.zeros_like(centre), np.zeros_like(centre)
    for stride, offset in ((1, pixels[..., 0] - x - 0.5), (row, pixels[..., 1] - y - 0.5)):
        along = offset.reshape(offset.shape + (1,) * len(channels))
        ahead, behind = flat.take(index + stride, axis=0) - centre, centre - flat.take(index - stride, axis=0)
        slope = np.nan_to_num(np.where(np.isnan(behind) | (np.abs(ahead) < np.abs(behind)), ahead, behind))
        # A ridge, or a thing one pixel wide, has no slope of its own.
        slope[(ahead * behind < 0) & (5 * np.abs(slope) > np.abs(ahead - behind))] = 0
        value += slope * along
        slopes += np.abs(slope)
        step += np.abs(np.where(along > 0, ahead, behind) - slope)
    return Sample(value, slopes, step)


def _cells(values: NDArray[Any], pixels: Floats) -> Ints:
    """Rounded as cv2.remap does, so that all passes agree on the pixel at a tie."""
    cells = np.clip(np.rint(np.nan_to_num(pixels) - 0.5), 0, np.array(values.shape[1::-1]) - 1)
    return np.moveaxis(cells.astype(int), -1, 0)
