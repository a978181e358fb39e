"""From one calibration for each zoom and focus setting to a LUT."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from ...errors import InfluxError
from ...formats.lut import is_infinity, read_json, with_triangles
from ...io.input_files import visible_files
from ...optics.lut import INFINITY_MM, INTRINSICS, Lut, Vertex
from ...optics.models import OPENCV_FISHEYE
from ..lut_file import read_lut

_SAME_ZOOM = 1.003
_SAME_ROW = 1.08
_SAME_SHAPE = 1.01
_NEAR_THE_RING = 1.25


def build_lut(
    sources: Sequence[Path],
    name: str,
    sensor_mm: tuple[float, float] | None,
    image_px: tuple[int, int] | None = None,
) -> Lut:
    """`sources` are the files that `board calibrate` writes and folders of them, or one trials file."""
    if len(sources) == 1 and sources[0].is_file() and "exp_details" in read_json(sources[0]):
        return replace(read_sized_lut(sources[0], sensor_mm, image_px), name=name)
    found = [file for path in sources for file in _json_files(path)]
    # An earlier LUT may lie among the calibrations.
    measured = {file: data for file in found if "exp_details" not in (data := read_json(file))}
    if not measured:
        raise InfluxError(f"{sources[0]} holds no calibration. `influx-rig board calibrate` writes them.")
    if not sensor_mm:
        raise InfluxError("Calibrations do not say how large the sensor is. Give --sensor-mm, such as 36x24.")
    settings: dict[tuple[float, float], tuple[Path, tuple[float, ...]]] = {}
    for file, data in measured.items():
        width, height, zoom_mm, focus_m, *intrinsics = _numbers(file, data)
        image_px = image_px or (int(width), int(height))
        if (width, height) != image_px:
            raise InfluxError(
                f"{file} is of {width:g}x{height:g} pixels, not {image_px[0]}x{image_px[1]}. "
                "Shoot every setting at one size."
            )
        if (setting := (zoom_mm, round(1000 * focus_m, 6))) in settings:
            raise InfluxError(f"{settings[setting][0]} and {file} are of the same setting. Keep one.")
        settings[setting] = file, tuple(intrinsics)
    vertices = [Vertex(*place, *at, settings[at][1]) for at, place in sorted(_grid(list(settings)).items())]
    assert image_px
    try:
        lut = with_triangles(Lut(name, image_px, sensor_mm, tuple(vertices)))
    except ValueError as error:
        raise InfluxError(f"These calibrations make no LUT: {error}") from None
    if not lut.regions:
        raise InfluxError("These settings span no part of a grid. Use the same focus marks at every zoom.")
    _check_shape(lut)
    return lut


def _json_files(source: Path) -> list[Path]:
    """On a card or a share, macOS puts a hidden `._name.json` of its own beside each file."""
    if not source.is_dir():
        return [] if source.name.startswith("._") else [source]
    return sorted(file for file in visible_files(source) if file.suffix.lower() == ".json")


def read_sized_lut(
    path: Path, sensor_mm: tuple[float, float] | None, image_px: tuple[int, int] | None
) -> Lut:
    """A LUT or a trials file, with the sizes that a user gave held to its own and to its measurements."""
    lut = read_lut(path, sensor_mm, image_px)
    for given, own in ((sensor_mm, lut.sensor_mm), (image_px, lut.image_px)):
        if given and given != own:
            raise InfluxError(f"{path} is for {own[0]:g}x{own[1]:g}, not {given[0]:g}x{given[1]:g}")
    _check_shape(lut)
    return lut


def sensor_warning(lut: Lut) -> str | None:
    """A warning if the focal lengths are far from the ring's. A teleconverter does that too, so it is no error."""
    ratio = float(np.median(lut.thin_cfl_mm(lut.zooms_mm, np.full(len(lut.zooms_mm), np.inf)) / lut.zooms_mm))
    if 1 / _NEAR_THE_RING < ratio < _NEAR_THE_RING:
        return None
    width, height = (side / ratio for side in lut.sensor_mm)
    return (
        f"The measured focal lengths are {ratio:.2g} times the zoom ring's. "
        f"Is --sensor-mm right? About {width:.3g}x{height:.3g} would fit."
    )


def _check_shape(lut: Lut) -> None:
    """Extrapolation averages fx and fy in mm, so a sensor of the wrong shape would spoil both."""
    ratio = float(np.median(lut.values[:, 0] / lut.values[:, 1]) * lut.pitch_mm[0] / lut.pitch_mm[1])
    if not 1 / _SAME_SHAPE < ratio < _SAME_SHAPE:
        (width, height), (columns, rows) = lut.sensor_mm, lut.image_px
        raise InfluxError(
            f"A sensor of {width:g}x{height:g} mm is not the shape of these {columns}x{rows} pictures. "
            f"Give --sensor-mm the part that they use, such as {width:g}x{height * ratio:.4g} "
            f"or {width / ratio:.4g}x{height:g}."
        )


def _numbers(file: Path, data: dict[str, object]) -> list[float]:
    if data.get("model") == OPENCV_FISHEYE.name:
        raise InfluxError(
            f"{file} is of a fisheye, which no LUT holds. Give its k1 to k4 in lens.distortion."
        )
    numbers = []
    for key in ("width", "height", "zoom_mm", "focus_m", *INTRINSICS):
        value = data.get(key)
        if key == "focus_m" and is_infinity(value):
            value = INFINITY_MM / 1000
        if not isinstance(value, int | float) or not abs(value) < 1e12:
            raise InfluxError(f"{file} has no number for {key}. Calibrate with the zoom and the focus given.")
        numbers.append(float(value))
    return numbers


def _grid(settings: list[tuple[float, float]]) -> dict[tuple[float, float], tuple[int, int]]:
    """The column and row of each (zoom, focus). A row's focus may differ a little from zoom to zoom."""
    counts = Counter(zoom for zoom, _ in settings)
    zooms = sorted(counts)
    for wide, long in pairwise(zooms):
        if long < wide * _SAME_ZOOM:
            raise InfluxError(f"The zooms {wide:g} and {long:g} mm are all but equal. Give them one value.")
    at_infinity = sum(focus >= INFINITY_MM for _, focus in settings)
    if len(set(counts.values())) == 1 and at_infinity in (0, len(zooms)):
        return {setting: divmod(rank, counts[zooms[0]]) for rank, setting in enumerate(sorted(settings))}
    places: dict[tuple[float, float], tuple[int, int]] = {}
    row, previous = -1, 0.0
    for zoom, focus in sorted(settings, key=lambda setting: setting[1]):
        column = zooms.index(zoom)
        row += focus > previous * _SAME_ROW or (column, row) in places.values()
        places[zoom, focus], previous = (column, row), focus
    return places
