"""SMPTE's OpenTrackIO, one whole sample on each line. Its image plane is in mm, with x right and y down."""

import json
import math
from fractions import Fraction
from typing import Any

import numpy as np

from ...optics.models import OPENCV
from .track import CameraTrack, euler_degrees

_RIGHT_FORWARD_UP = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
_MAX_TIMECODE_FPS = 120


def opentrackio_text(track: CameraTrack) -> str:
    width, height = track.cameras.size
    tilt, roll, pan = euler_degrees(track.rotation @ _RIGHT_FORWARD_UP, "ZXY").T
    sensors, offsets = track.sensor_mm, track.offset_px * track.pixel_mm
    samples = (
        {
            "protocol": {"name": "OpenTrackIO", "version": [1, 0, 1]},
            "static": {
                "camera": {
                    "label": track.name[:1000] or "Camera",
                    "captureFrameRate": _rate(track.fps),
                    "activeSensorResolution": {"width": width, "height": height},
                    "activeSensorPhysicalDimensions": {"width": sensors[n, 0], "height": sensors[n, 1]},
                }
            },
            "timing": _timing(frame, track.fps),
            "lens": _lens(track, n) | {"projectionOffset": dict(zip("xy", offsets[n], strict=True))},
            "transforms": [
                {
                    "id": "Camera",
                    "translation": dict(zip("xyz", track.position_m[n], strict=True)),
                    "rotation": {"pan": pan[n], "tilt": tilt[n], "roll": roll[n]},
                }
            ],
        }
        for n, frame in enumerate(track.frames)
    )
    return "".join(json.dumps(sample) + "\n" for sample in samples)


def opentrackio_notes(track: CameraTrack) -> list[str]:
    return [] if track.cameras.model == OPENCV else track.losses("OpenTrackIO", ["distortion"])


def _lens(track: CameraTrack, index: int) -> dict[str, Any]:
    focal = track.cfl_mm[index]
    known = {"focusDistance": track.focus_m[index], "fStop": track.f_number[index]}
    # The transform is the pinhole's own, so the entrance pupil has no offset from it.
    lens = {"pinholeFocalLength": focal, "entrancePupilOffset": 0.0}
    lens |= {key: value for key, value in known.items() if 0 < value < math.inf}
    if track.cameras.model == OPENCV and not track.cameras.is_pinhole:
        k1, k2, p1, p2 = track.cameras.distortion[index]
        # Radial terms alternate between numerator and denominator. A tangential term is a shift, which grows
        # with F as its square does with F², so it takes 1/F, though SMPTE's note on OpenCV prints 1/F².
        radial, tangential = [k1 / focal**2, 0, k2 / focal**4, 0, 0, 0], [p1 / focal, p2 / focal]
        lens["distortion"] = [{"model": "Brown-Conrady U-D", "radial": radial, "tangential": tangential}]
    return lens


def _rate(fps: float) -> dict[str, int]:
    ntsc = Fraction(1000 * round(fps), 1001)
    rate = ntsc if abs(ntsc - fps) < 1e-3 < abs(round(fps) - fps) else Fraction(fps).limit_denominator(10_000)
    return {"num": rate.numerator, "denom": rate.denominator}


def _timing(frame: int, fps: float) -> dict[str, Any]:
    rate = _rate(fps)
    seconds, nanoseconds = divmod(frame * rate["denom"] * 10**9 // rate["num"], 10**9)
    timing = {
        "mode": "internal",
        "sampleRate": rate,
        "sequenceNumber": frame,
        "sampleTimestamp": {"seconds": seconds, "nanoseconds": nanoseconds},
    }
    if fps <= _MAX_TIMECODE_FPS:
        whole, frames = divmod(frame, math.ceil(fps))
        clock = {"hours": whole // 3600 % 24, "minutes": whole // 60 % 60, "seconds": whole % 60}
        timing["timecode"] = clock | {"frames": frames, "frameRate": rate}
    return timing
