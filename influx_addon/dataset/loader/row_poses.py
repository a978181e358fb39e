"""A sample's poses under a rolling shutter. A crop keeps rows straight, and each keeps its pose."""

from typing import Any

import numpy as np

from ..labels import Label
from .augmentation import Warp


def row_poses(label: Label, warp: Warp) -> dict[str, Any]:
    """A global shutter has `T` for all of them."""
    height, (_, scale, offset) = warp.camera.size[1], warp.crop()[1]
    rows = np.concatenate([[0, height / 2, height], np.arange(height) + 0.5])
    poses = np.broadcast_to(label.camera.pose_at((rows - offset) / scale), (len(rows), 4, 4)).copy()
    readout = label.readout * height / scale / label.HW[0]
    return {"readout": readout, "T_top": poses[0], "T": poses[1], "T_bottom": poses[2], "T_rows": poses[3:]}
