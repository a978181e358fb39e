"""A body's matrix between two of the renderer's samples."""

import numpy as np

from ..arrays import Floats, Ints
from ..optics.rolling_shutter import axis_angle, rotated


def matrices_between(middle: Floats, ends: Floats, which: Ints, time: Floats) -> Floats:
    """(n, 3, 4) of the bodies `which`, whose (bodies, 2, 3, 4) `ends` hold at the times -1 and 1.

    As in Cycles, a body turns about one axis, and its place, scale and shear change linearly.
    """
    rotation, (rotations, stretches) = _factors(middle[..., :3])[0], _factors(ends[..., :3])
    axis, angle = axis_angle(rotations @ np.swapaxes(rotation, 1, 2)[:, None])
    unturned = np.concatenate([rotation[:, None] @ stretches, ends[..., 3:]], axis=-1)
    end, share = (which, (time > 0).astype(int)), np.abs(time)[:, None, None]
    matrix = middle[which] + share * (unturned[end] - middle[which])
    columns = rotated(np.swapaxes(matrix[..., :3], 1, 2), axis[end][:, None], share * angle[end][:, None])
    matrix[..., :3] = np.swapaxes(columns, 1, 2)
    return matrix


def _factors(axes: Floats) -> tuple[Floats, Floats]:
    """A rotation and an upper triangular matrix, whose last entry is negative for a mirrored body."""
    rotation, upper = np.linalg.qr(axes)
    rotation *= np.where(upper.diagonal(axis1=-2, axis2=-1) < 0, -1, 1)[..., None, :]
    rotation[..., 2] = np.cross(rotation[..., 0], rotation[..., 1])
    return rotation, np.swapaxes(rotation, -1, -2) @ axes
