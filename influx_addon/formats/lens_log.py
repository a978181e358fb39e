"""A camera's per-frame log of zoom and focus."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..arrays import Floats, Ints
from ..errors import InfluxError
from ..io.input_files import read_text
from ..io.tables import FRAME, MAX_BYTES, VIDEO, Table, parse_table

_ZOOM, _FOCUS = "focal_length_mm", "focus_distance_m"
_HEADINGS = {
    "frame": FRAME,
    "video": VIDEO,
    _ZOOM: ("focallength", "lensfocallength", "focal", "lfl", "zoom"),
    _FOCUS: ("focusdistance", "lensfocusdistance", "focusdist", "focus", "fd"),
}
_MM = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "ft": 304.8, "in": 25.4}
_MAX_SKIPPED = 100_000


@dataclass(frozen=True)
class LensLog:
    """One video's settings on each frame, NaN where the log has none. Focus is from the sensor."""

    video: str
    first_frame: int
    """The log's own number for frame 0."""
    zoom_mm: Floats
    focus_mm: Floats

    @property
    def unlogged(self) -> Ints:
        return np.flatnonzero(np.isnan(self.zoom_mm + self.focus_mm))


def read_lens_log(path: Path, video: str) -> list[LensLog]:
    """`video` is the name for a log that has no column of names."""
    table = parse_table(read_text(path, MAX_BYTES, "a table"), path, _HEADINGS, (_ZOOM, _FOCUS))
    if table.doubt:
        raise table.doubt
    scales = [_unit_mm(table, _ZOOM), _unit_mm(table, _FOCUS)]
    settings = table.numbers([_ZOOM, _FOCUS])
    # Cameras, and the authors, write -1 for infinity, and 0 while the lens sends nothing.
    settings[settings[:, 1] == -1, 1] = np.inf
    settings[settings == 0] = np.nan
    for name, wrong in (
        (_ZOOM, (settings[:, 0] < 0) | np.isinf(settings[:, 0])),
        (_FOCUS, settings[:, 1] < 0),
    ):
        if wrong.any():
            raise table.fault(int(wrong.argmax()), name, "which no lens can be set to")
    logs, skipped = [], 0
    for name, rows, frames in table.videos(video):
        count = frames[-1] - frames[0] + 1
        if (skipped := skipped + count - len(rows)) > _MAX_SKIPPED:
            raise InfluxError(
                f"{path} skips {skipped:,} frames. Its column of frames must count them one by one."
            )
        filled = np.full((count, 2), np.nan)
        filled[frames - frames[0]] = settings[rows] * scales
        logs.append(LensLog(name, int(frames[0]), filled[:, 0], filled[:, 1]))
    return logs


def _unit_mm(table: Table, name: str) -> float:
    column = table.columns[name]
    # A lens's focal length is in mm wherever it is written. A zoom may be a ratio.
    unit = column.unit or ("mm" if name == _ZOOM and "zoom" not in column.heading.lower() else "")
    if unit not in _MM:
        raise InfluxError(
            f"{table.path}: the column {column.heading} has no unit of length. Name it {name}, or end its "
            f"name with one of {', '.join(_MM)}."
        )
    return _MM[unit]
