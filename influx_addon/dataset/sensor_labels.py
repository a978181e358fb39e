"""What a video's files say to a sensor: how much light there was, and what was applied to each frame."""

from pathlib import Path
from typing import Any

import numpy as np

from ..optics.sensor.control import LABEL_KEYS, Ambient, Capture
from .sidecars import npy_content, npz_entries

_MAX_BYTES = 2**20
_TIMES_OF_DAY = {"dusk": Ambient(2, key=-0.7), "night": Ambient(4, key=-1.5)}
"""Our nights are lit as a film's are, about as brightly as day, so their exposure does not tell their darkness."""


def ambient_of(record: dict[str, Any]) -> Ambient:
    nominal = _TIMES_OF_DAY.get(record["scene"].get("time_of_day"), Ambient())
    return Ambient(nominal.stops + float(np.clip(record.get("exposure", 0), -32, 32)), nominal.key)


def read_capture(path: Path) -> Capture | None:
    """None for a frame without a sensor, or one that is only planned. Raises one of `DAMAGE`."""
    if not (entries := npz_entries(path, LABEL_KEYS, _MAX_BYTES)):
        return None
    values: dict[str, Any] = {}
    for key, neutral in Capture().arrays().items():
        if key not in entries:
            raise ValueError(f"it lacks {key}")
        held = npy_content(key, entries[key], neutral.size).reshape(neutral.shape)
        if held.dtype.kind not in "fiub" or not np.isfinite(held).all():
            raise ValueError(f"{key} should hold {neutral.size} number(s)")
        plain: Any = held.astype(neutral.dtype).tolist()
        values[LABEL_KEYS[key]] = tuple(plain) if neutral.ndim else plain
    return Capture(**values)
