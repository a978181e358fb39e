"""Depth comes from positions, since the depth pass of an OSL camera is radial."""

import numpy as np

from ..arrays import Floats
from .declaration import Pass


def _preview(depth: Floats) -> Floats:
    dioptres = 1 / np.maximum(depth, 1e-6)
    return np.repeat(np.sqrt(dioptres / max(dioptres.max(), 1e-9))[..., None], 3, axis=-1)


PASS = Pass(
    "Planar depth in metres",
    folder="DepthSharp",
    defocused_folder="Depth",
    compute=lambda hits: np.where(hits.sky, np.inf, hits.camera.depth_of(hits.position_m)),
    preview=_preview,
    fault=lambda depth: None if depth.min() > 0 else "it holds depths that are not positive numbers",
    # Cycles gives 1e10 where a ray meets nothing.
    from_synth=lambda depth: np.where(depth > 1e9, np.float32(np.inf), depth),
)
