"""Lens logs that are tables: a plain one, or what a camera maker's tool writes."""

import math
import re
import struct
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ...arrays import Floats
from ...errors import InfluxError
from ...io.tables import FRAME, VIDEO, Table, heading_words, parse_table, unit_of
from ...optics.lut import INFINITY_MM
from .log import LensLog, on_every_frame

_ZOOM, _FOCUS, _UNIT = "focal_length_mm", "focus_distance_m", "unit"
_HEADINGS = {
    "frame": FRAME,
    "video": VIDEO,
    _ZOOM: ("focallength", "lensfocallength", "focal", "lfl", "zoom"),
    _FOCUS: ("focusdistance", "lensfocusdistance", "focusdist", "focus", "fd"),
}
_MM = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "ft": 304.8, "in": 25.4}
_ALL_ONES = (2**16 - 1, 2**32 - 1)


def _from_fraction(cell: str) -> str:
    if not (parts := re.fullmatch(r"(\d{1,10}) ?/ ?(\d{1,10})", cell)):
        return cell
    above, below = map(int, parts.groups())
    return repr(above / below if below and above not in _ALL_ONES else math.nan)


def _from_hexadecimal(cell: str) -> str:
    if bits := re.fullmatch(r"(?:0x)?([\da-f]{8})", cell.lower()):
        return repr(struct.unpack(">f", bytes.fromhex(bits[1]))[0])
    if cell.strip("0") and re.search(r"\d", cell) and not cell.startswith("#"):
        raise ValueError("but Canon writes eight hexadecimal digits. Give the file as its tool wrote it.")
    return cell


def _from_thousandths(cell: str) -> str:
    """ARRI counts thousandths of its unit, and -1 of them for infinity."""
    return "inf" if cell in ("-0.001", "-0,001") else cell


@dataclass(frozen=True)
class _Dialect:
    marks: frozenset[str]
    """Headings that together tell this maker's tool."""
    headings: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    focus_unit: str = ""
    """For a heading that has none."""
    decoders: Mapping[str, Callable[[str], str]] = field(default_factory=dict)


_PLAIN = _Dialect(frozenset())
_ARRI = _Dialect(
    frozenset({"lensdistanceunit"}),
    {"frame": (*FRAME, "index"), _UNIT: ("lensdistanceunit",)},
    decoders={_FOCUS: _from_thousandths},
)
_RED = _Dialect(frozenset({"frameno", "timecode", "timestamp", "focusdistance"}), focus_unit="mm")
_CANON = _Dialect(
    frozenset({"focusposition", "focallength"}),
    {_FOCUS: ("focusposition",)},
    "m",
    {_ZOOM: _from_fraction, _FOCUS: _from_hexadecimal},
)


def _dialect(words: set[str]) -> _Dialect:
    # Beside a distance, a focus position is a motor's.
    makers = (_ARRI, _RED) if words.intersection(_HEADINGS[_FOCUS]) else (_CANON,)
    return next((maker for maker in makers if maker.marks <= words), _PLAIN)


def is_log_table(text: str) -> bool:
    words = heading_words(text)
    return "fx" not in words and bool(words.intersection(_HEADINGS[_ZOOM]))


def read_table(text: str, path: Path, video: str) -> list[LensLog]:
    dialect = _dialect(heading_words(text))
    table = parse_table(text, path, {**_HEADINGS, **dialect.headings}, (_ZOOM, _FOCUS))
    if table.doubt:
        raise table.doubt
    # A lens's focal length is in mm wherever it is written. A zoom may be a ratio.
    zoom_unit = _unit_mm(table, _ZOOM, "" if "zoom" in table.columns[_ZOOM].heading.lower() else "mm")
    settings = _decoded(table, dialect).numbers([_ZOOM, _FOCUS])
    # Cameras, and the authors, write -1 for infinity, and 0 while the lens sends nothing.
    settings[settings[:, 1] == -1, 1] = np.inf
    settings[settings == 0] = np.nan
    for name, wrong in (
        (_ZOOM, (settings[:, 0] < 0) | np.isinf(settings[:, 0])),
        (_FOCUS, settings[:, 1] < 0),
    ):
        if wrong.any():
            raise table.fault(int(wrong.argmax()), name, "which no lens can be set to")
    settings[:, 0] *= zoom_unit
    if _UNIT in table.columns and not table.columns[_FOCUS].unit:
        settings[:, 1] *= _units_by_row(table, settings[:, 1])
    else:
        settings[:, 1] *= _unit_mm(table, _FOCUS, dialect.focus_unit)
    # Others write the largest number that they can.
    settings[settings[:, 1] >= INFINITY_MM, 1] = np.inf
    videos = list(table.videos(video))
    filled = on_every_frame([(frames, settings[rows]) for _, rows, frames in videos], path)
    return [
        LensLog(name, int(frames[0]), *whole.T)
        for (name, _, frames), whole in zip(videos, filled, strict=True)
    ]


def _decoded(table: Table, dialect: _Dialect) -> Table:
    columns = dict(table.columns)
    for name, decode in dialect.decoders.items():
        cells: list[str] = []
        try:
            for cell in columns[name].cells:
                cells.append(decode(cell.strip()))
        except ValueError as error:
            raise table.fault(len(cells), name, str(error)) from None
        columns[name] = replace(columns[name], cells=cells)
    return replace(table, columns=columns)


def _unit_mm(table: Table, name: str, default: str) -> float:
    column = table.columns[name]
    if (unit := column.unit or default) not in _MM:
        raise InfluxError(
            f"{table.path}: the column {column.heading} has no unit of length. Name it {name}, or end its "
            f"name with one of {', '.join(_MM)}."
        )
    return _MM[unit]


def _units_by_row(table: Table, focus: Floats) -> Floats:
    cells = table.columns[_UNIT].cells
    known = {cell: _MM.get(unit_of(cell), math.nan) for cell in set(cells)}
    units = np.array([known[cell] for cell in cells])
    if (wrong := np.isnan(units) & np.isfinite(focus)).any():
        raise table.fault(
            int(wrong.argmax()), _UNIT, "which is no unit of length. Write Meter, Foot or Inch."
        )
    return np.nan_to_num(units, nan=1)
