"""Made-up measured lenses whose values between the vertices are known in closed form."""

import json

import numpy as np

from influx_addon.calibration.lut.building import build_lut
from influx_addon.formats.lut import write_lut

NAMES = ("fx", "fy", "cx", "cy", "k1", "k2", "p1", "p2")
ZOOMS_MM, FOCI_M = (24, 35, 50, 70), (0.6, 1.0, 2.0, 5.0)
SENSOR_MM, IMAGE_PX = (32.0, 18.0), (1280, 720)


def bilinear_lens(zoom_mm, focus_m):
    """Eight intrinsics, each bilinear in zoom and in focus from the sensor. No thin lens breathes so."""
    fx = 40 * zoom_mm * (1.12 - 0.016 * focus_m)
    centre = 640 + 0.5 * zoom_mm - 3 * focus_m, 350 - 0.2 * zoom_mm + 2 * focus_m
    return np.array([fx, fx * 1.0002, *centre, 0.004 * zoom_mm - 0.25 + 0.01 * focus_m, 0.03, 1e-3, -2e-3])


def write_calibrations(folder, settings=None, lens=bilinear_lens):
    folder.mkdir(exist_ok=True)
    for zoom, focus in settings or [(zoom, focus) for zoom in ZOOMS_MM for focus in FOCI_M]:
        data = {"width": IMAGE_PX[0], "height": IMAGE_PX[1], "zoom_mm": zoom, "focus_m": focus}
        data |= dict(zip(NAMES, lens(zoom, focus).tolist(), strict=True))
        (folder / f"{zoom}mm {focus}m.json").write_text(json.dumps(data))
    return folder


def lut_file(folder, settings=None, lens=bilinear_lens):
    lut = build_lut([write_calibrations(folder / "calibrations", settings, lens)], "Zoom", SENSOR_MM)
    write_lut(lut, folder / "lens.json")
    return folder / "lens.json"
