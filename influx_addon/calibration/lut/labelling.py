"""From a lens log and a LUT to InFlux ground truth."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...formats.lens_log import LensLog
from ...formats.lut import trial_name
from ...io.atomic import atomic_write
from ...io.decimals import Text, as_bytes, decimal_column, joined
from ...io.tables import frame_ranges
from ...optics.lut import INTRINSICS, Lut

_CHUNK = 8_000
_PLACES = (8, 8, 8, 8, 12, 12, 12, 12)


def write_labels(lut: Lut, logs: Sequence[LensLog], path: Path, *, provenance: bool = False) -> list[str]:
    """Write the ground truth of each log. Returns notes on the frames that the table does not cover."""
    notes: list[str] = []
    with atomic_write(path) as partial, partial.open("wb") as file:
        for index, log in enumerate(logs):
            file.write(f"{',' if index else '{'}\n{json.dumps(log.video)}:{{".encode())
            inside = lut.interpolate(log.zoom_mm, log.focus_mm)
            values, outside = lut.extrapolate(log.zoom_mm, log.focus_mm, inside), np.isnan(inside[:, 0])
            for first in range(0, len(values), _CHUNK):
                part = slice(first, first + _CHUNK)
                zoom, focus = log.zoom_mm[part], log.focus_mm[part]
                more = np.array(list(_provenance(lut, zoom, focus)), "S") if provenance else None
                # The first frame follows no comma.
                file.write(
                    _frames(first, values[part], outside[part], zoom, focus, lut.image_px, more)[first == 0 :]
                )
            file.write(b"}")
            notes += _notes(log, np.flatnonzero(outside), np.flatnonzero(np.isnan(values[:, 0])))
        file.write(b"}\n")
    return notes


def _frames(
    first: int,
    values: Floats,
    outside: Bools,
    zoom_mm: Floats,
    focus_mm: Floats,
    size: tuple[int, int],
    more: Any,
) -> bytes:
    """Each frame's entry after a comma. `more` is None, or the bytes that end each entry."""
    rows = len(values)
    parts: list[Text | str] = []
    for name, column, places in zip(INTRINSICS, values.T, _PLACES, strict=True):
        parts += [f'{"," if parts else ""}"{name}":', decimal_column(column, places)]
    extrapolated = joined(parts, rows)
    nothing = ",".join(f'"{name}":NaN' for name in INTRINSICS).encode()
    interpolated = extrapolated.copy()
    interpolated[outside] = np.frombuffer(nothing.ljust(extrapolated.shape[1], b"\0"), np.uint8)
    parts = [
        *(',\n"', decimal_column(first + np.arange(rows, dtype=float), 0)),
        *('":{"intrinsics_gt":{', interpolated),
        *('},"intrinsics_gt_extrapolated":{', extrapolated),
        *('},"lens_metadata":{"focal_length_mm":', decimal_column(zoom_mm, 8)),
        *(',"focus_distance_m":', decimal_column(np.where(np.isinf(focus_mm), -1, focus_mm / 1000), 8)),
        *(
            f'}},"image_size":[{size[0]},{size[1]}]',
            "" if more is None else more[:, None].view(np.uint8),
            "}",
        ),
    ]
    return as_bytes(joined(parts, rows))


def _provenance(lut: Lut, zoom_mm: Floats, focus_mm: Floats) -> Iterator[str]:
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
        yield f',"lut_provenance":{json.dumps(entry)}'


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
            shown = (
                shown if len(shown) < 200 and len(frames) <= 1000 else f"{shown[:200].rsplit(',', 1)[0]}, …"
            )
            yield f"{log.video}: {len(frames):,} of {len(log.zoom_mm):,} frames are {what}: {shown}"
