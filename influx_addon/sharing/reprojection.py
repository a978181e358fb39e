"""Which pixel of a neighbouring frame shows the same surface, and whether its lens and pose let it stand in.

Pixels are taken whole. Interpolation would correlate their noise, which the denoiser would then keep as detail.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints, dot, length
from .blocks import BLOCK, dilated, interpolated
from .buffers import Buffers

_SLIP_PX, _SLIP_IN_BLUR = 4.0, 0.25
"""Surfaces in one block may slide so far over each other. Stricter limits lose more than they save."""
_WIDTH_TOLERANCE = 0.25
"""Of the logarithm of the point spread's width. A steady change cancels between the two sides."""
_OUTSIDE_PX = -1e4


@dataclass(frozen=True)
class Reprojection:
    source: Ints
    """Each pixel's counterpart, numbered row by row."""
    taken: Bools
    """Whether it has one, and one that the pixels beside it have not taken."""
    offset_px: Floats
    """(2, rows, columns): how far the counterpart's centre lies from the exact place."""
    block: Ints
    """Each block's counterpart."""
    trust: Floats
    """From 0 to 1, for each block."""


def reproject(own: Buffers, other: Buffers) -> Reprojection:
    with np.errstate(all="ignore"):
        place, depth = other.view.camera.from_world(own.points_m[0])
        parallax = length(other.view.camera.from_world(own.points_m[1])[0] - place) / own.dioptre_step
        place = np.clip(np.nan_to_num(place - other.view.origin, nan=_OUTSIDE_PX), _OUTSIDE_PX, 1e5)
        rows, columns = other.dioptres.shape
        cell = np.clip(place / BLOCK, 0, (columns - 1, rows - 1)).astype(int)
        block = cell[..., 1] * columns + cell[..., 0]
        doubt = _slip(own, other, block, depth, parallax) ** 2 + _reshaping(own, other, block, depth) ** 2
        trust = np.nan_to_num(1 / (1 + doubt**2)).astype(np.float32)
    exact = np.stack([interpolated(place[..., axis].astype(np.float32)) for axis in (0, 1)])
    x, y = whole = np.floor(exact)
    taken = (x >= 0) & (x < other.shape[1]) & (y >= 0) & (y < other.shape[0])
    source = (y.astype(np.int32) * other.channels.shape[1] + x.astype(np.int32)) * taken
    taken[:, 1:] &= source[:, 1:] != source[:, :-1]
    taken[1:] &= source[1:] != source[:-1]
    whole -= exact - 0.5
    return Reprojection(source, taken, whole, block, trust)


def _slip(own: Buffers, other: Buffers, block: Ints, depth: Floats, parallax: Floats) -> Floats:
    """How far things slide against each block's surface, at an edge or where it is hidden. 1 is tolerated."""
    slope = (dilated(own.dioptres) - own.dioptres) / 2
    hidden = np.maximum(np.abs(other.dioptres.take(block) - 1 / depth) - slope, 0)
    slip_px = parallax * (np.maximum(own.relief, other.relief.take(block)) + hidden)
    return slip_px / (_SLIP_PX + _SLIP_IN_BLUR * own.view.blur_px(own.dioptres))


def _reshaping(own: Buffers, other: Buffers, block: Ints, depth: Floats) -> Floats:
    """How the point spread changes with magnification, defocus and motion blur. 1 is tolerated."""
    scale = other.view.camera.focal_px.mean() / own.view.camera.focal_px.mean() / (depth * own.dioptres)
    sharp = own.view.filter_px2 + 1 / 12
    mine = sharp + own.view.blur_px(own.dioptres) ** 2 / 16
    theirs = (sharp + other.view.blur_px(1 / depth) ** 2 / 16) / scale**2
    change = np.abs(np.log(theirs / mine))
    if own.smear_px is not None and other.smear_px is not None:
        a, b = own.smear_px, other.smear_px.reshape(-1, 2).take(block, axis=0) / scale[..., None]
        change += length(a - b) * length(a + b) / (12 * mine + np.abs(dot(a, b)))
    return change / (2 * _WIDTH_TOLERANCE)
