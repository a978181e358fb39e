"""Depth in metres: infinite for the sky, and NaN outside a fisheye's image circle."""

import numpy as np

from ..arrays import Floats
from .declaration import Frame, Pass


def _preview(frame: Frame) -> Floats:
    dioptres = np.nan_to_num(1 / np.maximum(frame.values, 1e-6))
    return np.repeat(np.sqrt(dioptres / max(dioptres.max(), 1e-9))[..., None], 3, axis=-1)


PASS = Pass(
    "Depth in metres (planar, or a fisheye's range), with and without defocus",
    _preview,
    folder="DepthSharp",
    defocused_folder="Depth",
    compute=lambda hits: hits.depth_m,
    fault=lambda depth: None if depth.min() > 0 else "it holds depths that are not positive numbers",
    nan_where_unlit=True,
    checksummed=False,
    # Cycles gives 1e10 where a ray meets nothing.
    from_synth=lambda depth: np.where(depth > 1e9, np.float32(np.inf), depth),
)
