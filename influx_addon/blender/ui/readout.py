"""This frame's camera, in the terms that the panels and the overlay show."""

import math
from typing import Any

from ...dataset.labels import Label
from ...optics.cameras import Camera
from ...optics.intrinsics import field_of_view_deg
from ...optics.thin_lens import PINHOLE_F_NUMBER, sharp_dioptres
from ..rig.readback import read_label


def label_now(context: Any) -> Label:
    return read_label(context.scene, context.evaluated_depsgraph_get())


def shown_camera(label: Label) -> Camera:
    """A perspective lens as the viewport has it, undistorted. No pinhole stands for a fisheye."""
    return label.camera.pinhole() if label.camera.model.perspective else label.camera


def sharp_range_m(label: Label) -> tuple[float, float]:
    """The depths between which a surface is sharp. The far one may be infinite."""
    reach = float(sharp_dioptres(label.LFL, label.CFL, label.f_number, label.sensor_mm[0]))
    dioptres = 1 / label.focus_distance
    return 1 / (dioptres + reach), 1 / (dioptres - reach) if dioptres > reach else math.inf


def is_pinhole(f_number: float) -> bool:
    return f_number >= PINHOLE_F_NUMBER * 0.999


def metres(distance_m: float) -> str:
    return (
        "∞"
        if math.isinf(distance_m)
        else f"{distance_m:.2f} m"
        if distance_m < 100
        else f"{distance_m:.0f} m"
    )


def readout(label: Label) -> dict[str, str]:
    """Each line's name and text. A perspective lens's field of view is that of K, before distortion."""
    (fx, _, cx), (_, fy, cy) = label.K[:2]
    across, down = field_of_view_deg(shown_camera(label))
    lines = {
        "CFL": f"{label.CFL:.2f} mm",
        "Focus": metres(label.focus_distance),
        "Breathing": f"{label.CFL / (label.LFL * label.focal_scale) - 1:+.2%}",
        "Field of View": f"{across:.1f}° × {down:.1f}°",
        "Depth of Field": "All sharp"
        if is_pinhole(label.f_number)
        else " – ".join(map(metres, sharp_range_m(label))),
        "fx, fy": f"{fx:.1f}, {fy:.1f} px",
        "cx, cy": f"{cx:.1f}, {cy:.1f} px",
    }
    if label.distortion.any():
        lines["k1, k2"] = f"{label.distortion[0]:+.4f}, {label.distortion[1]:+.4f}"
        if not label.camera.model.perspective:
            lines["k3, k4"] = f"{label.distortion[2]:+.5f}, {label.distortion[3]:+.5f}"
    return lines
