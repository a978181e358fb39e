"""The lens of OpenTrackIO samples: one on each line, one after another, or in a list."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ...arrays import Floats, Ints, Size
from ...errors import InfluxError
from ...io.input_files import malformed
from ...optics.cameras import pixel_centres
from ...optics.lut import INFINITY_MM
from ...optics.models.opencv import distort
from .log import LensLog, Pinhole, on_every_frame

# With the separator of JSON text sequences.
_BETWEEN = re.compile(r"[\s\x1e,\[\]]*")
_KEYS = re.compile(r'"(?:OpenTrackIO|pinholeFocalLength|nominalFocalLength|focusDistance|sourceId)"')
_TO_DISTORTED, _TO_UNDISTORTED = "Brown-Conrady U-D", "Brown-Conrady D-U"
_GRID = pixel_centres((12, 8)).reshape(-1, 2) / (12, 8) - 0.5
_FULL_FRAME_MM = (36.0, 24.0)


@dataclass
class _Source:
    """One tracker's samples. What is static comes only now and then, so it is kept."""

    camera: dict[str, Any] = field(default_factory=dict)
    nominal_mm: float = math.nan
    sample_rate: float = math.nan
    numbers: list[float] = field(default_factory=list)
    rows: list[list[float]] = field(default_factory=list)

    def add(self, sample: dict[str, Any]) -> None:
        static, timing, lens = (sample.get(key) or {} for key in ("static", "timing", "lens"))
        self.camera |= static.get("camera") or {}
        self.nominal_mm = _positive((static.get("lens") or {}).get("nominalFocalLength") or self.nominal_mm)
        self.sample_rate = _rate(timing.get("sampleRate"))
        self.numbers.append(float(timing.get("sequenceNumber", math.nan)))
        cfl_mm = _positive(lens.get("pinholeFocalLength", lens.get("focalLength")))
        focus_mm = (
            math.inf if lens.get("focusDistance") == -1 else 1000 * _positive(lens.get("focusDistance"))
        )
        # With no offset the origin is the pinhole, as in our own export, and the sensor lies behind that.
        if lens.get("entrancePupilOffset") == 0 and cfl_mm > 0:
            focus_mm += cfl_mm
        width, height = (
            _positive(self.camera.get("activeSensorPhysicalDimensions", {}).get(side))
            for side in ("width", "height")
        )
        width *= np.nan_to_num(_rate(self.camera.get("anamorphicSqueeze")), nan=1)
        offset = [
            sum(float(lens.get(key, {}).get(axis, 0)) for key in ("projectionOffset", "distortionOffset"))
            for axis in "xy"
        ]
        sensor = (width, height) if width * height > 0 else _FULL_FRAME_MM
        distortion = _distortion(lens.get("distortion"), cfl_mm if cfl_mm > 0 else self.nominal_mm, sensor)
        focus_mm = math.inf if focus_mm >= INFINITY_MM else focus_mm
        self.rows.append([focus_mm, cfl_mm, width, height, *offset, *distortion])

    def by_frame(self) -> tuple[Ints, Floats]:
        numbers, rows = np.array(self.numbers), np.array(self.rows)
        # Some trackers' counters go round.
        if not (np.abs(numbers) < 2**32).all() or len(set(self.numbers)) < len(numbers):
            numbers = np.arange(len(numbers))
        # A tracker may send several samples in each frame.
        step = _rate(self.camera.get("captureFrameRate")) / self.sample_rate
        step = step if step < 1 else 1
        times = numbers.min() + (numbers - numbers.min()) * step
        misses = np.abs(times - np.round(times))
        order = np.argsort(misses, kind="stable")[: np.count_nonzero(misses < 0.51 * step)]
        frames, nearest = np.unique(np.round(times[order]).astype(int), return_index=True)
        return frames, rows[order[nearest]]

    @property
    def size(self) -> Size | None:
        width, height = (
            int(self.camera.get("activeSensorResolution", {}).get(s, 0)) for s in ("width", "height")
        )
        return (width, height) if 0 < min(width, height) <= max(width, height) <= 1_000_000 else None


def is_opentrackio(text: str) -> bool:
    head = text[:100_000].lstrip()
    return head[:1] in ("{", "[") and bool(_KEYS.search(head))


def read_samples(text: str, path: Path, video: str) -> list[LensLog]:
    sources: dict[str, _Source] = defaultdict(_Source)
    for line, sample in _samples(text, path):
        with malformed(f"{path}, line {line} is not an OpenTrackIO sample"):
            sources[f"{sample.get('sourceId', '')}/{sample.get('sourceNumber', '')}"].add(sample)
    logs: list[LensLog] = []
    # A source may track a prop, which has no lens.
    lenses = [
        each for each in sources.values() if each.nominal_mm > 0 or any(row[1] > 0 for row in each.rows)
    ]
    if not lenses:
        raise InfluxError(
            f"{path} has no pinholeFocalLength or nominalFocalLength. Record it with a calibrated lens."
        )
    for source in lenses:
        with malformed(f"{path} is not OpenTrackIO"):
            (frames, rows), size = source.by_frame(), source.size
        (whole,) = on_every_frame([(frames, rows)], path)
        pinhole = Pinhole(whole[:, 1], whole[:, 2:4], whole[:, 4:6], whole[:, 6:], size)
        name = f"{video}-{len(logs) + 1}" if len(lenses) > 1 else video
        logs.append(
            LensLog(name, int(frames[0]), np.full(len(whole), source.nominal_mm), whole[:, 0], pinhole)
        )
    return logs


def _samples(text: str, path: Path) -> Iterator[tuple[int, Any]]:
    decoder, line, start, end = json.JSONDecoder(), 1, 0, 0
    while (gap := _BETWEEN.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            sample, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            raise InfluxError(
                f"{path}, line {line}: the sample is not valid JSON. Mend or delete it."
            ) from None
        yield line, sample


def _positive(value: Any) -> float:
    """NaN for none, or for the 0 of a lens that sends nothing."""
    if (number := float(value or math.nan)) < 0:
        raise ValueError(f"a length is {number:g}")
    return number or math.nan


def _rate(rate: dict[str, int] | None) -> float:
    return rate["num"] / rate["denom"] if rate and rate["num"] and rate["denom"] else math.nan


def _distortion(models: Any, cfl_mm: float, sensor_mm: tuple[float, float]) -> tuple[float, ...]:
    if not (models and cfl_mm > 0):
        return 0, 0, 0, 0
    named = {each.get("model", _TO_UNDISTORTED): each for each in models}
    if not (model := named.get(_TO_DISTORTED) or named.get(_TO_UNDISTORTED)):
        raise ValueError(f"its distortion is {next(iter(named))}, and only Brown-Conrady is read")
    radial, tangential = (tuple(map(float, model.get(key, ()))) for key in ("radial", "tangential"))
    return _as_opencv(radial, tangential, _TO_DISTORTED in named, cfl_mm, sensor_mm)


@lru_cache(maxsize=16)
def _as_opencv(
    radial: tuple[float, ...],
    tangential: tuple[float, ...],
    to_distorted: bool,
    cfl_mm: float,
    sensor_mm: tuple[float, float],
) -> tuple[float, ...]:
    """The four coefficients that fit best over the sensor. Radial terms alternate between above and below."""
    points = _GRID * sensor_mm
    r2, p2_p1 = np.sum(points**2, axis=1, keepdims=True), np.array((*tangential, 0, 0)[1::-1])
    above, below = (np.polynomial.polynomial.polyval(r2, (1, *radial[first::2])) for first in (0, 1))
    moved = points * (above / below + 2 * (points @ p2_p1)[:, None]) + r2 * p2_p1
    ideal, seen = (each / cfl_mm for each in ((points, moved) if to_distorted else (moved, points)))
    terms = (distort(ideal, np.eye(4)[:, None]) - ideal).reshape(4, -1).T
    return tuple(np.linalg.lstsq(terms, (seen - ideal).ravel(), rcond=None)[0].round(12).tolist())
