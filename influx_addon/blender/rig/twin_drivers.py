"""A measured lens on the rig, held by simple drivers whose F-curves are its table.

So Blender's own camera follows the lens through any edit of zoom or focus, without the add-on and with
scripts off. `optics.twin` lays the table out.
"""

import json
from functools import lru_cache
from typing import Any

import numpy as np

from ...arrays import Floats
from ...optics.lut import Lut
from ...optics.twin import STRIDE, Twin, twin_of
from ...preset.kinds import Profile
from ..scene import keys
from . import controls
from .controls import TWIN


def twin_on(data: Any) -> Twin | None:
    return _stored(data[TWIN]) if TWIN in data else None


@lru_cache(maxsize=8)
def _stored(text: str) -> Twin:
    return twin_of(Profile().parse(json.loads(text)))


def set_twin(data: Any, lut: Lut | None) -> None:
    """Have a rigged camera follow a LUT, or the thin lens again. `controls.decentre` then sets its shift."""
    if TWIN in data:
        controls.remove_twin(data)
        controls.add_controls(data)
    if lut:
        data[TWIN] = json.dumps(Profile().dump(lut))
        _drive_lens(data, twin_of(lut))


def resume_twin(data: Any, first_frame: int, step: float, lfl_mm: Floats, focus_m: Floats) -> None:
    """Drive a baked twin again, at these settings. Its keyed shift holds the twin's part, which is taken out."""
    if twin := twin_on(data):
        offsets = twin.at(lfl_mm, focus_m)[:, 1:3] * controls.shift_per_mm(data)
        for shift, offset in zip(controls.SHIFTS, offsets.T, strict=True):
            baked = getattr(data, shift)
            for curve in keys.curves(data, [shift]):
                baked = np.array(
                    [curve.evaluate(step * (first_frame + frame)) for frame in range(len(offset))]
                )
            keys.write_samples(data, shift, first_frame, np.round(baked - offset, 6), step)
        _drive_lens(data, twin)
        controls.decentre(data, np.zeros(2), np.zeros(2))


def _drive_lens(data: Any, twin: Twin) -> None:
    zooms = twin.zooms_mm
    controls.look_up(data, "twin_column", "lfl", zooms, np.arange(len(zooms), dtype=float))
    place = f"{STRIDE} * (floor(twin_column) + min({twin.nearest_m!r} / {controls.LTO}, 1) / 2)"
    for name, line in zip(("cfl", "x", "y"), twin.values.T, strict=False):
        controls.look_up(data, f"twin_{name}_wide", place, twin.places, line)
        controls.look_up(data, f"twin_{name}_long", f"{place} + {STRIDE}", twin.places, line)
    cfl_over_lfl = f"{controls.twin_value('cfl')} / clamp(lfl, {float(zooms[0])!r}, {float(zooms[-1])!r})"
    for target, expression in controls.lens_drivers(cfl_over_lfl).items():
        controls.drive(data, target, expression)
    data.update_tag()
