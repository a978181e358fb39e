"""Statistics over square blocks of pixels. Arrays are (rows, columns, ...)."""

from typing import Any

import numpy as np

from ..arrays import Floats

BLOCK = 4
"""Motion and weights are found for blocks of this many pixels a side."""


def padded(image: Floats, side: int = BLOCK) -> Floats:
    """The image, mirrored on to a whole number of blocks."""
    extra = [(0, -length % side) for length in image.shape[:2]]
    return np.pad(image, extra + [(0, 0)] * (image.ndim - 2), "symmetric") if np.any(extra) else image


def block_means(image: Floats, side: int = BLOCK) -> Floats:
    whole: Any = padded(image, side)
    rows: Any = sum(whole[start::side] for start in range(side))
    total: Any = sum(rows[:, start::side] for start in range(side))
    return total / side**2


def repeated(blocks: Floats, side: int = BLOCK) -> Floats:
    return blocks.repeat(side, axis=1).repeat(side, axis=0)


def interpolated(blocks: Floats, side: int = BLOCK) -> Floats:
    """Each pixel's value, linear between the centres of blocks and beyond the outermost."""
    for axis in (1, 0):
        along = np.moveaxis(blocks, axis, 0)
        steps = np.diff(along, axis=0) if len(along) > 1 else np.zeros_like(along)
        before, after = np.concatenate([steps[:1], steps]), np.concatenate([steps, steps[-1:]])
        offsets = ((np.arange(side) + 0.5) / side - 0.5).tolist()
        parts = [along + offset * (before if offset < 0 else after)[: len(along)] for offset in offsets]
        shape = list(blocks.shape)
        shape[axis] *= side
        blocks = np.stack([np.moveaxis(part, 0, axis) for part in parts], axis + 1).reshape(shape)
    return blocks


def smoothed(values: Floats, reach: int = 1) -> Floats:
    """The mean over each element's neighbourhood."""
    return _over_neighbourhood(np.add, values, reach) / (2 * reach + 1) ** 2


def dilated(values: Floats, reach: int = 1) -> Floats:
    """The maximum over each element's neighbourhood."""
    return _over_neighbourhood(np.maximum, values, reach)


def _over_neighbourhood(combine: np.ufunc, values: Floats, reach: int) -> Floats:
    height, width = values.shape[:2]
    wide = np.pad(values, [(reach, reach)] * 2 + [(0, 0)] * (values.ndim - 2), "symmetric")
    rows = wide[:height].copy()
    for start in range(1, 2 * reach + 1):
        combine(rows, wide[start : start + height], out=rows)
    result = rows[:, :width].copy()
    for start in range(1, 2 * reach + 1):
        combine(result, rows[:, start : start + width], out=result)
    return result
