"""From a lens log and a LUT to InFlux ground truth."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count, repeat
from pathlib import Path

import numpy as np
import orjson

from ...arrays import Bools, Floats, Ints
from ...formats.lens_log import LensLog
from ...formats.lut import trial_name
from ...io.atomic import atomic_write
from ...io.tables import frame_ranges
from ...optics.lut import INTRINSICS, Lut

_CHUNK = 8_000
_BISECTIONS = 36
# A tracker and a table disagree a little, and a zoom often rests at its end.
_PAST_THE_END = 0.01
_PLACES = (8, 8, 8, 8, 12, 12, 12, 12)
_LENS = ",".join(f'"{name}":%b' for name in INTRINSICS).encode()
_NO_LENS = _LENS.replace(b"%b", b"NaN")
_FRAME = (
    b'\n"%d":{"intrinsics_gt":{%b},"intrinsics_gt_extrapolated":{%b},'
    b'"lens_metadata":{"focal_length_mm":%b,"focus_distance_m":%b},"image_size":[%d,%d]%b}'
)


def write_labels(lut: Lut, logs: Sequence[LensLog], path: Path, *, provenance: bool = False) -> list[str]:
    """Write the ground truth of each log. Returns notes on the frames that the table does not cover."""
    notes: list[str] = []
    with atomic_write(path) as partial, partial.open("wb") as file:
        for index, log in enumerate(_with_ring(lut, log) for log in logs):
            file.write(f"{',' if index else '{'}\n{json.dumps(log.video)}:{{".encode())
            inside = lut.interpolate(log.zoom_mm, log.focus_mm)
            values, outside = lut.extrapolate(log.zoom_mm, log.focus_mm, inside), np.isnan(inside[:, 0])
            for first in range(0, len(values), _CHUNK):
                part = slice(first, first + _CHUNK)
                zoom, focus = log.zoom_mm[part], log.focus_mm[part]
                more = _provenance(lut, zoom, focus) if provenance else repeat(b"")
                frames = _frames(first, values[part], outside[part], zoom, focus, lut.image_px, more)
                file.write(b"," * (first > 0) + b",".join(frames))
            file.write(b"}")
            notes += _notes(log, np.flatnonzero(outside), np.flatnonzero(np.isnan(values[:, 0])))
        file.write(b"}\n")
    return notes


def _with_ring(lut: Lut, log: LensLog) -> LensLog:
    """A tracker logs CFL in place of the zoom ring, so find the ring at which the table has that CFL."""
    if not log.pinhole:
        return log
    wanted_px, zooms = log.pinhole.cfl_mm / lut.pitch_mm[0], lut.zooms_mm
    low, high = (np.full(len(wanted_px), end) for end in (zooms[0], zooms[-1]))
    for _ in range(_BISECTIONS):
        ring = (low + high) / 2
        found_px = lut.extrapolate(ring, log.focus_mm)[:, 0]
        low, high = np.where(found_px < wanted_px, [ring, high], [low, ring])
    ring[~np.isclose(found_px, wanted_px, rtol=_PAST_THE_END, atol=0)] = np.nan
    return replace(log, zoom_mm=np.where(np.isnan(log.zoom_mm), ring, log.zoom_mm))


def _frames(
    first: int,
    values: Floats,
    outside: Bools,
    zoom_mm: Floats,
    focus_mm: Floats,
    size: tuple[int, int],
    more: Iterable[bytes],
) -> Iterator[bytes]:
    """Each frame's entry. `more` has the bytes that end each."""
    lenses = map(_LENS.__mod__, zip(*map(_json_numbers, values.T, _PLACES), strict=True))
    zooms = _json_numbers(zoom_mm, 8)
    focuses = _json_numbers(np.where(np.isinf(focus_mm), -1, focus_mm / 1000), 8)
    for frame, lens, is_outside, zoom, focus, end in zip(
        count(first), lenses, outside.tolist(), zooms, focuses, more
    ):
        yield _FRAME % (frame, _NO_LENS if is_outside else lens, lens, zoom, focus, *size, end)


def _json_numbers(values: Floats, places: int) -> list[bytes]:
    """Python's own formatting is five times as slow. InFlux's files have NaN where orjson writes null."""
    text = orjson.dumps(np.round(values, places), option=orjson.OPT_SERIALIZE_NUMPY)
    return text[1:-1].replace(b"null", b"NaN").split(b",")


def _provenance(lut: Lut, zoom_mm: Floats, focus_mm: Floats) -> Iterator[bytes]:
    described = [
        {
            "zoom_idx": v.column,
            "focus_distance_idx": v.row,
            "exp_name": name,
            "vertex_id": f"{lut.name}:{name}",
        }
        for v in lut.vertices
        for name in [trial_name(v)]
    ]
    for around, weights in zip(*(part.tolist() for part in lut.locate(zoom_mm, focus_mm)), strict=True):
        vertices = [described[index] for index in around if index >= 0]
        entry = {
            "lens": lut.name,
            "is_within_lut": bool(vertices),
            "region_type": {3: "triangular", 4: "quadrilateral"}.get(len(vertices)),
            "vertex_ids": [vertex["vertex_id"] for vertex in vertices],
            "vertices": vertices,
            "weights": weights[: len(vertices)],
            "reason": "normal_interpolation_region" if vertices else "no_normal_interpolation_region",
        }
        yield f',"lut_provenance":{json.dumps(entry)}'.encode()


def _notes(log: LensLog, outside: Ints, unknown: Ints) -> Iterator[str]:
    if log.first_frame:
        yield f"{log.video}: the log's frame {log.first_frame} is frame 0 of the ground truth"
    for frames, what in (
        (log.unlogged, "NaN, since the log lacks their zoom or focus"),
        (np.setdiff1d(unknown, log.unlogged), "NaN, beyond the LUT's zoom range or too near to focus"),
        (np.setdiff1d(outside, unknown), "only extrapolated, beyond the LUT's focus range"),
    ):
        if len(frames):
            shown = frame_ranges(frames[:1000])
            if len(shown) >= 200 or len(frames) > 1000:
                shown = f"{shown[:200].rsplit(',', 1)[0]}, …"
            yield f"{log.video}: {len(frames):,} of {len(log.zoom_mm):,} frames are {what}: {shown}"
