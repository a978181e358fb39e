"""A dataset's folder: its names, and its small files. `write_labels` writes all but the videos and the map."""

import json
import math
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml

from ..arrays import Floats, Size
from ..errors import InfluxError
from ..io.atomic import atomic_write, write_text
from ..io.input_files import numbers, parse_json, read_bytes
from ..preset.files import read_yaml, settings_in, suggestion
from .calibration_file import Calibration, Layout, Sensor, calibration_json, parse_calibration
from .lens_models import MODELS, Distortion
from .truth_file import GroundTruth, parse_truth, truth_json

LAYOUT_IMAGE = "layout.png"
LAYOUT_SCALE = "layout.json"
ALIGNMENT = "alignment_data.json"
TRUTH_ZIP = "ground_truth.zip"
CALIBRATION = "calibration.json"
TRUTH = "ground_truth.json"
DISTORTION = "distortion.yaml"
_MAX_UNPACKED_BYTES = 2**30
MAX_SMALL_BYTES = 20_000_000
# Any more would double a radius of 10 px, so it is in focal lengths, as OpenCV's coefficients are.
_MAX_COEFFICIENTS = {"k1": 1e-2, "k2": 1e-4}
_BAD_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


def camera_name(index: int) -> str:
    """The camera's sensor id, and the stem of its video."""
    return f"cam_{index:02}"


def video_path(folder: Path, index: int) -> Path:
    return folder / f"{camera_name(index)}.mp4"


def distortion_path(folder: Path, index: int) -> Path:
    return folder / camera_name(index) / DISTORTION


def find_distortion(folder: Path, index: int | None) -> Path | None:
    """The camera's own file, or else one at the top that stands for all cameras."""
    own = [] if index is None else [distortion_path(folder, index)]
    return next(filter(Path.exists, [*own, folder / DISTORTION]), None)


def find_truth(path: Path, member: str) -> Path | None:
    """The ZIP or loose file that holds `member`, given a dataset's folder, its ZIP or a `calibration.json`."""
    if not path.exists():
        raise InfluxError(f"{path} does not exist. Give a dataset's folder.")
    if path.is_dir():
        return next(filter(Path.exists, (path / TRUTH_ZIP, path / member)), None)
    if path.suffix.lower() not in (".zip", ".json") or path.name in (ALIGNMENT, LAYOUT_SCALE, TRUTH):
        raise InfluxError(f"{path.name} is not a {CALIBRATION} or a {TRUTH_ZIP}. Give one, or its folder.")
    return path if path.suffix.lower() == ".zip" or member == CALIBRATION else None


@dataclass(frozen=True)
class Labels:
    """All that a made dataset says about its videos."""

    sensors: tuple[Sensor, ...]
    """In the videos' order, each with `camera_name` as its id."""
    fps: float
    layout: Layout
    alignment: Floats
    """As `alignment_of` gives it."""
    truth: GroundTruth
    distortions: tuple[Distortion, ...] = ()
    """One for each sensor, or none."""


def write_labels(folder: Path, labels: Labels) -> None:
    layout = labels.layout
    scale = {
        "pixels_per_metre": float(layout.pixels_per_metre),
        "origin_m": list(map(float, layout.origin_m)),
    }
    write_text(folder / LAYOUT_SCALE, json.dumps(scale) + "\n")
    write_alignment(folder / ALIGNMENT, labels.alignment)
    for index, distortion in enumerate(labels.distortions):
        write_distortion(distortion_path(folder, index), distortion)
    members = {
        CALIBRATION: calibration_json(labels.sensors, layout, labels.fps),
        TRUTH: truth_json(labels.truth),
    }
    with atomic_write(folder / TRUTH_ZIP) as partial, zipfile.ZipFile(partial, "w") as archive:
        for name, text in members.items():
            # A bare ZipInfo has a fixed date, so the same labels give the same bytes.
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o644 << 16
            archive.writestr(member, text, zipfile.ZIP_DEFLATED, compresslevel=3)


def read_calibration(path: Path) -> Calibration:
    """From a JSON file, or from the ZIP that holds one."""
    return parse_calibration(*read_member(path, CALIBRATION))


def read_truth(path: Path) -> GroundTruth:
    """From a JSON file, or from the ZIP that holds one."""
    return parse_truth(*read_member(path, TRUTH))


def read_member(path: Path, member: str) -> tuple[bytes, str]:
    """The content and name of `member` in a ZIP, or of any other file itself."""
    if path.suffix.lower() != ".zip":
        return read_bytes(path, _MAX_UNPACKED_BYTES, f"a {member}"), path.name
    try:
        with zipfile.ZipFile(path) as archive:
            if member not in archive.namelist():
                raise InfluxError(f"{path.name} has no {member} at its top. Zip the files, not their folder.")
            if archive.getinfo(member).file_size > _MAX_UNPACKED_BYTES:
                raise InfluxError(f"{member} in {path.name} is over 1 GiB. Use a shorter recording.")
            return archive.read(member), member
    except _BAD_ZIP:
        raise InfluxError(f"{path.name} is damaged, encrypted or not a ZIP. Make it again.") from None


def read_layout_scale(path: Path) -> tuple[float, tuple[float, float] | None]:
    """The floor map's pixels per metre and, if the file gives it, `Layout.origin_m`."""
    root = parse_json(read_bytes(path, MAX_SMALL_BYTES, "a map's scale"), path.name)
    fault = f'{path.name} needs a number above 0, as in {{"pixels_per_metre": 50}}.'
    root = root if isinstance(root, dict) else {}
    scale = float(numbers(root.get("pixels_per_metre", root.get("pixels_per_meter")), (), fault))
    if scale < 1e-6:
        raise InfluxError(fault)
    if "origin_m" not in root:
        return scale, None
    x, y = numbers(root["origin_m"], (2,), f"{path.name}: origin_m must be [x, y].").tolist()
    return scale, (x, y)


def alignment_of(
    floor_m: Floats, sensors: Sequence[Sensor], layout: Layout, distortions: Sequence[Distortion] = ()
) -> Floats:
    """`(sets, views, 2)`: each floor point in the first two cameras' raw images, and then on the map."""
    views = [sensor.project(floor_m) for sensor in sensors[:2]]
    for index, distortion in enumerate(distortions[:2]):
        views[index] = distortion.to_raw(views[index] + 0.5, sensors[index].size) - 0.5
    return np.stack([*views, layout.to_pixels(floor_m)], axis=1)


def rectified_alignment(points: Floats, distortion: Distortion, size: Size) -> Floats:
    """One camera's alignment points, rectified.

    The formulas take the file's numbers as they stand, with no half pixel for the pixels' centres, so that
    whoever applies them to the file gets the same points. `alignment_of` is the inverse.
    """
    return distortion.to_rectified(points + 0.5, size) - 0.5


def write_alignment(path: Path, alignment: Floats) -> None:
    sets = (json.dumps(points, allow_nan=False) for points in np.round(alignment, 4).tolist())
    write_text(path, "[\n  " + ",\n  ".join(sets) + "\n]\n")


def read_alignment(path: Path) -> Floats:
    """`(sets, views, 2)`, where the last of the 2 or 3 views is the map."""
    sets = parse_json(read_bytes(path, MAX_SMALL_BYTES, "alignment points"), path.name)
    form = "[[x, y] in cam_00, [x, y] in cam_01, [x, y] on the map], or two such points with one camera"
    if not (isinstance(sets, list) and sets):
        raise InfluxError(f"{path.name} must be a list of point sets, each {form}.")
    views = 2 if isinstance(sets[0], list) and len(sets[0]) == 2 else 3
    return np.stack(
        [
            numbers(points, (views, 2), f"{path.name}: set {n} must be {form}.")
            for n, points in enumerate(sets, 1)
        ]
    )


def write_distortion(path: Path, distortion: Distortion) -> None:
    values = {"model": distortion.model, "k1": float(distortion.k1)}
    if distortion.model == "radial":
        values["k2"] = float(distortion.k2)
    write_text(path, yaml.safe_dump(values, sort_keys=False))


def read_distortion(path: Path) -> Distortion:
    root = read_yaml(path, "lens's distortion")
    entries = settings_in(root, path.name) if isinstance(root, yaml.MappingNode) else {}
    if not {"model", "k1"} <= set(entries):
        raise InfluxError(f"{path.name} needs lines such as `model: simple_divisional` and `k1: -1.5e-7`.")
    _, typed, place = entries["model"]
    model = str(typed).strip().lower()
    if model not in MODELS:
        hint = suggestion(model, MODELS) or f" The models are {', '.join(MODELS)}."
        raise InfluxError(f"{place}: there is no model {model[:40]!r}.{hint}")
    if model == "radial" and "k2" not in entries:
        raise InfluxError(f"{path.name}: the model radial needs a k2. Add it, or use simple_radial.")
    k1, k2 = (_coefficient(*entries[key]) if key in entries else 0.0 for key in ("k1", "k2"))
    if k2 and model != "radial":
        raise InfluxError(f"{entries['k2'][2]}: the model {model} has no k2. Remove it, or use radial.")
    return Distortion(model, k1, k2)


def _coefficient(key: str, typed: object, place: str) -> float:
    try:
        value = float(str(typed))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InfluxError(f"{place}: {key} must be a number such as -1.5e-7, not {str(typed)[:40]!r}.")
    if abs(value) > _MAX_COEFFICIENTS[key]:
        raise InfluxError(
            f"{place}: {key} is {value:g}, which is not in pixels. Divide k1 by f², and k2 by f⁴."
        )
    return value
