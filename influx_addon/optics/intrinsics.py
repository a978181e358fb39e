"""Intrinsics as files and tables hold them: rows of fx, fy, cx, cy and a model's four coefficients."""

import numpy as np

from ..arrays import Floats, Size
from .cameras import Camera, intrinsic_matrix
from .models import OPENCV, CameraModel


def intrinsic_names(model: CameraModel) -> tuple[str, ...]:
    return ("fx", "fy", "cx", "cy", *model.coefficients)


def camera_from(intrinsics: Floats, size: Size, model: CameraModel = OPENCV) -> Camera:
    """From (..., 8) rows."""
    return Camera(
        intrinsic_matrix(*np.moveaxis(intrinsics[..., :4], -1, 0)), intrinsics[..., 4:], size, model
    )


def field_of_view_deg(camera: Camera) -> Floats:
    """(..., 2): across and down through the principal point, to the frame's edges or the image circle's rim."""
    lens = Camera(camera.K[..., None, :, :], camera.distortion[..., None, :], camera.size, camera.model)
    (width, height), centre = camera.size, lens.K[..., :2, 2]
    edges = centre * [[0, 1], [0, 1], [1, 0], [1, 0]] + [[0, 0], [width, 0], [0, 0], [0, height]]
    x, y, z = np.moveaxis(lens.unproject(lens.into_image_circle(edges)), -1, 0)
    angles = np.degrees(np.arctan2(np.where([True, True, False, False], x, y), z))
    return angles[..., 1::2] - angles[..., ::2]
