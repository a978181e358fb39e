"""Lens values that are both a slider on the camera and a setting. What the artist dials in becomes the setting."""

import json
from typing import Any

from ...optics.lut import Lut
from ..rig import controls
from ..rig.camera_rig import STAMPS
from ..scene import keys
from ..scene.timeline import decimal
from .readout import is_pinhole
from .settings import STORED, group_of, read_value, write_values

DIALS = {
    "lens.f_number": controls.path("f_number"),
    "lens.breathing": controls.path("breathing"),
    "lens.vignetting": controls.path("vignetting"),
    "lens.chromatic_aberration": controls.path("chromatic_aberration"),
    "lens.iris_blades": "dof.aperture_blades",
    "lens.motion_blur": controls.path("shutter"),
}
"""Each setting's property on the camera's data."""


def dial_value(data: Any, key: str) -> float:
    return decimal(data.path_resolve(DIALS[key]))


def setting_span(scene: Any, key: str) -> list[float]:
    return STORED[key].read(group_of(scene, key))


def note_dials(scene: Any) -> None:
    """Take the camera's present values for the product's own, so that only a later change counts as dialled."""
    if controls.is_rigged(scene.camera) and (data := scene.camera.data).is_editable:
        now = {key: [dial_value(data, key), setting_span(scene, key)] for key in DIALS}
        if data.get(STAMPS, {}).get("dials") != (text := json.dumps(now)):
            data[STAMPS] = {**data.get(STAMPS, {}), "dials": text}


def keep_dialled(scene: Any) -> None:
    """Fix each setting whose slider has moved at the slider's value, unless the setting has changed too."""
    if not controls.is_rigged(scene.camera):
        return
    data = scene.camera.data
    noted = json.loads(data.get(STAMPS, {}).get("dials", "{}"))
    for key, path in DIALS.items():
        value, span, kind = dial_value(data, key), setting_span(scene, key), STORED[key].kind
        if key in noted:
            dialled = value != noted[key][0] and span == noted[key][1]
        else:
            # Nothing says who set it, but settings that were never touched did not draw a value outside their range.
            untouched = kind.parse(span) == STORED[key].setting.default
            dialled = untouched and not (span[0] <= value <= span[1] or is_pinhole(value))
        if not dialled or keys.curves(data, [path]) or keys.drivers(data, [path]):
            continue
        if key != "lens.breathing" or not isinstance(read_value(scene, "lens.profile"), Lut):
            write_values(scene, {key: kind.parse(min(max(value, kind.low), kind.high))})
    note_dials(scene)
