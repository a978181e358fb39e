"""Unit shading normals in the camera's OpenCV axes, and zero for the sky."""

import numpy as np

from ..arrays import unit
from .declaration import PIXELS, Array, Pass

_BLENDER_AXES = np.array([1, -1, -1], np.float32)

PASS = Pass(
    "Surface normals, with and without defocus",
    lambda frame: 0.5 + 0.5 * frame.values * _BLENDER_AXES,
    folder="SurfaceNormalSharp",
    defocused_folder="SurfaceNormal",
    arrays=Array(shape=(*PIXELS, 3)),
    compute=lambda hits: unit(hits.normal @ hits.rotation) * ~hits.sky[..., None],
    fault=lambda normal: None if np.isfinite(normal).all() else "it holds normals that are not numbers",
    checksummed=False,
    from_synth=lambda normal: normal * _BLENDER_AXES,
)
