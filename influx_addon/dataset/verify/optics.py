"""Whether a sidecar's labels agree with each other, and with what the video's record says of that frame."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ...arrays import Floats
from ...optics.thin_lens import lens_focal_length
from ...preset.schema import SETTINGS, Preset
from ..labels import Label
from ..sidecars import CORE_KEYS, DAMAGE, checksum, is_rigid

# A hundred times the rounding of Blender's 32-bit floats.
_TOLERANCE = 1e-5


def optical_faults(label: Label, arrays: dict[str, Floats], *, ours: bool) -> Iterator[str]:
    """`arrays` is what the sidecar holds. InFlux++ Synth's are held only to the keys that they have."""
    if ours and (lacking := [key for key in CORE_KEYS if key not in arrays]):
        yield f"its sidecar lacks {', '.join(lacking)}"
        return
    lengths = [key for key in ("LFL", "CFL", "focus_distance", "f_number") if key in arrays]
    if wrong := [key for key in lengths if not 0 < arrays[key] < math.inf]:
        yield f"{wrong[0]} is {arrays[wrong[0]]:g}, and not a positive number"
        return
    K = label.K
    if K[0, 1] or K[1, 0] or K[2].tolist() != [0, 0, 1]:
        yield "K has a skew, or a last row other than 0, 0, 1"
    if "sensor_mm" in arrays:
        for name, focal, pixels, side in zip("xy", K.diagonal(), label.size, label.sensor_mm, strict=False):
            if not _close(focal * side, label.CFL * pixels):
                yield f"f{name} is {focal:.6g} px, but CFL and the sensor give {label.CFL * pixels / side:.6g}"
                break
    if "breathing" in arrays:
        thin_mm = label.CFL / arrays.get("focal_scale", 1.0)
        lfl_mm = float(lens_focal_length(thin_mm, label.focus_distance, label.breathing))
        if not _close(label.LFL, lfl_mm):
            yield f"LFL is {label.LFL:.6g} mm, but CFL and focus_distance give {lfl_mm:.6g}"
    if not _close(float(arrays.get("focal_length", label.LFL)), label.LFL):
        yield "focal_length differs from LFL"
    # A camera without the rig has no near and far.
    if abs(label.far - label.near) > 0:
        focus_m = label.near + (label.far - label.near) * label.alpha
        if not abs(focus_m - label.focus_distance) <= _TOLERANCE * max(label.near, label.focus_distance):
            yield f"focus_distance is {label.focus_distance:.6g} m, but near, far and alpha give {focus_m:.6g}"
    if "T" in arrays and not is_rigid(label.T):
        yield "T is not a rigid pose"
    if not 0 <= label.readout <= 1:
        yield f"readout is {label.readout:g}, and not from 0 to 1 frame"
    elif (edges := label.camera.T_edges) is not None and not all(map(is_rigid, edges)):
        yield "T_top or T_bottom is not a rigid pose"
    if label.camera.folds():
        yield "its distortion folds the picture over itself"


def misplaced(labels: dict[int, Label], record: dict[str, Any]) -> Iterator[tuple[int, str]]:
    """The frames whose sidecar is another frame's, or has changed since it was written."""
    written = record.get("checksums")
    if isinstance(written, list) and len(written) == record["frames"]:
        owners = {str(value): number for number, value in enumerate(written, 1)}
        for number, label in labels.items():
            if (found := checksum(label)) != written[number - 1]:
                whose = f"is that of frame {owners[found]}" if found in owners else "has been changed"
                yield number, f"its sidecar {whose}, by the checksums in video.json"
        return
    offsets = {n: label.scene_frame - n for n, label in labels.items() if math.isfinite(label.scene_frame)}
    for usual, _ in Counter(offsets.values()).most_common(1):
        for number, offset in offsets.items():
            if offset != usual:
                yield (
                    number,
                    f"scene_frame is {number + offset:g}, where the others lead to {number + usual:g}",
                )


def wrong_readouts(labels: dict[int, Label], record: dict[str, Any]) -> Iterator[tuple[int, str]]:
    """The frames whose readout is not the one that the record's settings draw."""
    try:
        span = SETTINGS["sensor.readout"].kind.parse(record["preset"]["sensor"]["readout"])
        drawn = (
            Preset().changed({"sensor.readout": span, "video.seed": record["seed"]}).draw("sensor.readout")
        )
    except DAMAGE:
        return
    for number, label in labels.items():
        if not _close(label.readout, drawn):
            yield number, f"readout is {label.readout:.6g}, but the settings in video.json give {drawn:.6g}"


def _close(a: float, b: float) -> bool:
    return math.isclose(a, b, rel_tol=_TOLERANCE)
