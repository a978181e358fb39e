"""Unit shading normals in the camera's OpenCV axes, and zero for the sky."""

import numpy as np

from ..arrays import unit
from .declaration import Pass

_BLENDER_AXES = np.array([1, -1, -1], np.float32)

PASS = Pass(
    "Surface normals",
    folder="SurfaceNormalSharp",
    defocused_folder="SurfaceNormal",
    channels=(3,),
    compute=lambda hits: unit(hits.normal @ hits.camera.pose_at()[:3, :3]) * ~hits.sky[..., None],
    preview=lambda normal: 0.5 + 0.5 * normal * _BLENDER_AXES,
    fault=lambda normal: None if np.isfinite(normal).all() else "it holds normals that are not numbers",
    from_synth=lambda normal: normal * _BLENDER_AXES,
)
