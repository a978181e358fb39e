"""LUT files. Ours is the InFlux authors' trials file, with the camera's sizes and the triangles added."""

import json
import re
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InfluxError
from ..io.atomic import write_text
from ..io.input_files import malformed, parse_json, read_bytes
from ..optics.lut import INFINITY_MM, INTRINSICS, Lut, Vertex

FORMAT = 1
MAX_BYTES = 20_000_000
_MAX_INDEX = 999
_FORMAT_KEY = "influx_rig_lut"


def read_json(path: Path) -> dict[str, Any]:
    """A LUT, a trials file or a calibration, as plain data."""
    data = parse_json(read_bytes(path, MAX_BYTES, "a LUT or a calibration"), str(path))
    if not isinstance(data, dict):
        raise InfluxError(f"{path} is neither a LUT nor a calibration")
    return data


def lut_from_json(
    data: dict[str, Any],
    path: Path,
    sensor_mm: tuple[float, float] | None = None,
    image_px: tuple[int, int] | None = None,
) -> Lut:
    """The LUT in `data`, which `read_json` took from `path`. A trials file needs SciPy and the two sizes."""
    if "exp_details" not in data:
        raise InfluxError(f"{path} is not a LUT. Make one with `influx-rig lut build`.")
    if data.get(_FORMAT_KEY, FORMAT) != FORMAT:
        raise InfluxError(f"{path} is a LUT of format {data[_FORMAT_KEY]}, but this reads format {FORMAT}")
    sensor_mm, image_px = data.get("sensor_mm", sensor_mm), data.get("image_px", image_px)
    if not (sensor_mm and image_px):
        raise InfluxError(
            f"{path} does not say how large the sensor and the image are. Give `influx-rig lut` --sensor-mm "
            "and --image; InFlux's camera has 28.25x18.17 and 3424x2202."
        )
    with malformed(f"Cannot use {path}"):
        (width, height), (width_mm, height_mm) = map(int, image_px), map(float, sensor_mm)
        valid = (item for item in data["exp_details"].items() if item[1].get("selected_trial") != "invalid")
        vertices = [_vertex(name, trial) for name, trial in valid if trial["fx"] != -1]
        vertices.sort(key=lambda vertex: (vertex.column, vertex.row))
        lut = Lut(str(data.get("name", path.stem)), (width, height), (width_mm, height_mm), tuple(vertices))
        if "triangles" not in data:
            return with_triangles(lut)
        at = {trial_name(vertex): index for index, vertex in enumerate(vertices)}
        return replace(lut, triangles=tuple(tuple(at[name] for name in names) for names in data["triangles"]))


def write_lut(lut: Lut, path: Path) -> None:
    zooms = {vertex.column: vertex.zoom_mm for vertex in lut.vertices}
    foci: dict[int, list[float]] = {}
    for vertex in lut.vertices:
        foci.setdefault(vertex.row, []).append(vertex.focus_mm)
    columns, rows = range(max(zooms) + 1), range(max(foci) + 1)
    missing = {"selected_trial": "invalid"} | dict.fromkeys(("zoom", "focus_distance", "board_size"), -1)
    missing |= dict.fromkeys(INTRINSICS, -1)
    trials: dict[str, Any] = {_name(column, row): missing for column in columns for row in rows}
    for vertex in lut.vertices:
        trials[trial_name(vertex)] = {
            "selected_trial": "0",
            "zoom": vertex.zoom_mm,
            "focus_distance": vertex.focus_mm,
            "board_size": "drone" if vertex.loose else -1,
            **dict(zip(INTRINSICS, vertex.intrinsics, strict=True)),
        }
    data = {
        _FORMAT_KEY: FORMAT,
        "name": lut.name,
        "image_px": lut.image_px,
        "sensor_mm": lut.sensor_mm,
        "zooms": [zooms.get(column, -1) for column in columns],
        "focus_distances": [float(np.median(foci.get(row, -1))) for row in rows],
        "exp_details": trials,
        "triangles": [[trial_name(lut.vertices[index]) for index in corners] for corners in lut.triangles],
    }
    write_text(path, json.dumps(data, indent=1))


def with_triangles(lut: Lut) -> Lut:
    """The LUT with Delaunay triangles, on grid indices, over its loose vertices and those beside a hole."""
    beside = {index for cell in lut.cells.values() if min(cell) < 0 for index in cell if index >= 0}
    chosen = [index for index, vertex in enumerate(lut.vertices) if vertex.loose] + sorted(beside)
    places = np.array([(lut.vertices[index].column, lut.vertices[index].row) for index in chosen])
    if len(chosen) < 3 or np.linalg.matrix_rank(places - places[0]) < 2:
        return lut
    if not find_spec("scipy"):
        raise InfluxError("This file's triangles take SciPy. Make a LUT of it with `influx-rig lut build`.")
    from scipy.spatial import Delaunay

    triangles = np.array(chosen)[Delaunay(places).simplices]
    return replace(lut, triangles=tuple(map(tuple, triangles.tolist())))


def is_infinity(focus: object) -> bool:
    """InFlux's files write infinity as -1."""
    return focus in (-1, np.inf, "inf")


def trial_name(vertex: Vertex) -> str:
    return _name(vertex.column, vertex.row)


def _name(column: int, row: int) -> str:
    return f"zoom_{column}_focus_distance_{row}"


def _vertex(name: str, trial: dict[str, Any]) -> Vertex:
    place = re.fullmatch(r"zoom_(\d+)_focus_distance_(\d+)", name)
    if not place or max(map(int, place.groups())) > _MAX_INDEX:
        raise ValueError(f"{name} is not a place on the grid")
    return Vertex(
        column=int(place[1]),
        row=int(place[2]),
        zoom_mm=float(trial["zoom"]),
        focus_mm=INFINITY_MM if is_infinity(focus := trial["focus_distance"]) else float(focus),
        intrinsics=tuple(float(trial[key]) for key in INTRINSICS),
        loose=trial.get("board_size") == "drone",
    )
