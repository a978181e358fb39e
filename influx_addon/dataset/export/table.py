"""Every frame's labels as one CSV, under the sidecar's own names."""

import csv
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from ...io.atomic import atomic_write
from ...optics.lut import INTRINSICS
from ..ground_truth import focus_from_sensor_m, named_intrinsics
from .source import Source

_LABELS = ("LFL", "CFL", "focus_distance", "near", "far", "alpha", "f_number", "scene_frame")
_POSE, _TOP, _BOTTOM = (
    tuple(f"{name}{row}{column}" for row in range(3) for column in range(4))
    for name in ("T", "T_top", "T_bottom")
)
_FISHEYE = ("k3", "k4")
_COLUMNS = (
    *("video", "frame", "time_s", "width", "height", *INTRINSICS),
    *(*_LABELS, "focus_from_sensor", *_POSE, "readout", *_TOP, *_BOTTOM, *_FISHEYE, "model"),
)


def write_table(sources: Iterable[Source], path: Path) -> None:
    with (
        atomic_write(path) as partial,
        partial.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(_COLUMNS)
        for source in sources:
            name = _as_text(source.name)
            for number, label in source.labels.items():
                values: list[Any] = [number, (number - 1) / source.video.fps, *label.size]
                lens = dict.fromkeys((*INTRINSICS, *_FISHEYE), math.nan) | named_intrinsics(label)
                values += [*(lens[key] for key in INTRINSICS), *(getattr(label, key) for key in _LABELS)]
                values += [focus_from_sensor_m(label), *label.T[:3].flat, label.readout]
                values += [
                    value
                    for row in (0, label.HW[0])
                    for value in label.camera.pose_at(np.array(row))[:3].flat
                ]
                values += map(lens.get, _FISHEYE)
                writer.writerow([name, *(_as_number(float(value)) for value in values), label.model])


def _as_number(value: float) -> str:
    return repr(value).removesuffix(".0") if math.isfinite(value) else ""


def _as_text(name: str) -> str:
    """A spreadsheet runs a cell that starts as a formula does, and some split cells at a semicolon or a tab."""
    parts = "".join(letter if letter.isprintable() else "?" for letter in name).split(";")
    return ";".join(f"'{part}" if part.lstrip(' "').startswith(tuple("=+-@")) else part for part in parts)
