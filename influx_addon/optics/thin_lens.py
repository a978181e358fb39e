"""The thin lens that couples zoom and focus. Focus distances (LTO) are measured from the lens."""

import numpy as np

from ..arrays import Floats

PINHOLE_F_NUMBER = 10_000.0
"""Stands for no depth of field: the aperture is too small to blur a pixel."""

SHARP_SHARE_OF_WIDTH = 3 / 1280
"""A blur circle under this share of the image's width counts as sharp."""

Values = Floats | float


def reachable_focus(focus_m: Values, lfl_mm: Values) -> Floats:
    """The focus distance, held back to 2·LFL, where the image is as large as the object."""
    return np.maximum(focus_m, lfl_mm / 500)


def camera_focal_length(lfl_mm: Values, focus_m: Values, breathing: Values = 1.0) -> Floats:
    """CFL in mm. With `breathing` 1 it is LFL·LTO / (LTO − LFL), and with 0 it is LFL."""
    return np.asarray(lfl_mm * (1 + breathing * lfl_mm / (1000 * focus_m - lfl_mm)))


def lens_focal_length(cfl_mm: Values, focus_m: Values, breathing: Values = 1.0) -> Floats:
    """LFL in mm: the inverse of `camera_focal_length`."""
    lto_mm = 1000 * focus_m
    total = lto_mm + cfl_mm
    return 2 * cfl_mm * lto_mm / (total + np.sqrt(total**2 - 4 * (1 - breathing) * cfl_mm * lto_mm))


def focused_cfl(lfl_mm: Values, from_sensor_mm: Values) -> Floats:
    """CFL in mm at a focus that is measured from the sensor, as LTO + CFL. It ends at 2·LFL."""
    return np.asarray(2 * lfl_mm / (1 + np.sqrt(np.maximum(1 - 4 * lfl_mm / from_sensor_mm, 0))))


def sharp_dioptres(lfl_mm: Values, cfl_mm: Values, f_number: Values, sensor_width_mm: Values) -> Floats:
    """How far 1/depth may lie from 1/LTO, in 1/m, for a surface to be sharp.

    A point's blur circle has the diameter (LFL / N) · CFL · |1/depth − 1/LTO| on the sensor.
    """
    return np.asarray(1000 * SHARP_SHARE_OF_WIDTH * sensor_width_mm * f_number / (lfl_mm * cfl_mm))
