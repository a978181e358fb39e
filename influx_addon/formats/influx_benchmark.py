"""Reading the InFlux benchmark's files: the truth, a method's predictions and a split.

Ours: a lens that has k3 and k4 in place of p1 and p2 is OpenCV's fisheye. InFlux has no such model.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Floats, Ints, Size
from ..errors import InfluxError
from ..io.input_files import malformed, parse_json, read_text
from ..io.tables import FRAME, VIDEO, parse_table
from ..optics.intrinsics import intrinsic_names
from ..optics.lut import INTRINSICS
from ..optics.models import OPENCV, OPENCV_FISHEYE, CameraModel

MAX_BYTES = 1_000_000_000
MAX_FRAMES = 2_000_000
_METADATA = "submission_metadata"
_MEI = (*INTRINSICS[:4], "xi")
_SIDES = ("width", "height")
_FISHEYE = intrinsic_names(OPENCV_FISHEYE)
_LENSES = (INTRINSICS, _FISHEYE, _MEI)
_GETTERS = tuple(itemgetter(*names) for names in _LENSES)
_TYPES: dict[str, list[tuple[str, ...]]] = {
    "rad-tan": [INTRINSICS],
    "mei": [_MEI],
    "fisheye": [_FISHEYE],
    "mixed": [INTRINSICS, _FISHEYE],
}


@dataclass(frozen=True)
class Truth:
    """One video. Frames rise, and intrinsics are (frames, 8), NaN where they are not known."""

    frames: Ints
    intrinsics: Floats
    zoom_mm: Floats
    focus_mm: Floats
    """From the sensor."""
    size: Size | None
    """None where the file does not give it."""
    fixed: bool = False
    """Whether its one row is a lens that holds for every frame."""
    model: CameraModel = OPENCV


@dataclass(frozen=True)
class Prediction:
    method: str
    videos: Mapping[str, tuple[Ints, Floats]]
    """Each video's rising frames, and their (frames, 8) intrinsics. With `mei`, xi stands for k1."""
    mei: bool = False
    from_table: bool = False
    sizes: Mapping[str, Size] = field(default_factory=dict)
    """Of the videos for which the file gives one."""
    fixed: bool = False
    """Whether its one row is a lens that holds for every frame."""
    doubt: InfluxError | None = None
    """Set if a table's empty rows were taken for failed frames, which only the truth's length can confirm."""
    models: Mapping[str, CameraModel] = field(default_factory=dict)

    def model_of(self, video: str) -> CameraModel:
        return self.models.get(video, OPENCV)


def read_truth_file(path: Path, size: Size | None = None, *, extrapolated: bool = False) -> dict[str, Truth]:
    """An InFlux ground-truth file or one lens's calibration. `size` is for videos that give none."""
    text = _read(path)
    if _is_truth(text):
        return _truths(text, path, size, extrapolated)
    if _is_json(text, path) and (lens := _estimates(text, path, "InFlux ground truth")).fixed:
        unknown, name = np.full(1, np.nan), path.stem
        size, model = lens.sizes[name], lens.model_of(name)
        return {name: Truth(*lens.videos[name], unknown, unknown, size, fixed=True, model=model)}
    raise InfluxError(
        f"{path} is not InFlux ground truth, which has intrinsics_gt for each frame. "
        "`export --to influx` and `lut label` write it."
    )


def read_prediction(path: Path) -> Prediction:
    """An InFlux submission or ground-truth file, what `estimate` or `board calibrate` writes, or a CSV."""
    found = read_intrinsics(path)
    if isinstance(found, Prediction):
        return found
    videos = {name: (video.frames, video.intrinsics) for name, video in found.items()}
    sizes = {name: video.size for name, video in found.items() if video.size}
    return Prediction(path.stem, videos, sizes=sizes, models={name: found[name].model for name in found})


def read_intrinsics(path: Path, *, extrapolated: bool = False) -> dict[str, Truth] | Prediction:
    """Any file of intrinsics, as the kind that it is."""
    text = _read(path)
    if _is_truth(text):
        return _truths(text, path, None, extrapolated)
    return _estimates(text, path, "an InFlux submission") if _is_json(text, path) else _table(text, path)


def read_split(path: Path, split: str) -> Mapping[str, int | None]:
    """The videos of one split, with their numbers of frames in InFlux's file. A batch's lists give none."""
    with malformed(f"{path} is not a split file", "an entry"):
        data = parse_json(_read(path), str(path))
        chosen: Mapping[str, int | None] = (
            dict.fromkeys(data.get(split, ()))
            if all(isinstance(names, list) for names in data.values())
            else {name: int(entry["frame_count"]) for name, entry in data.items() if entry["split"] == split}
        )
    if not chosen:
        raise InfluxError(f"{path} has no video in the split {split}. Choose another --split.")
    return chosen


def _read(path: Path) -> str:
    text = read_text(path, MAX_BYTES, "a file of intrinsics")
    # A frame of ground truth with its provenance has nine objects and four lists, and any other has fewer.
    frames = max(
        text.count('"intrinsics_gt"') or text.count('"fx"'), (text.count("{") + text.count("[")) // 13
    )
    if frames > MAX_FRAMES:
        raise InfluxError(f"{path} has over {MAX_FRAMES:,} frames. Split it into smaller files.")
    return text


def _is_truth(text: str) -> bool:
    return '"intrinsics_gt"' in text


def _is_json(text: str, path: Path) -> bool:
    return path.suffix.lower() == ".json" or text[:1000].lstrip().startswith("{")


def _truths(text: str, path: Path, size: Size | None, extrapolated: bool) -> dict[str, Truth]:
    key = "intrinsics_gt_extrapolated" if extrapolated else "intrinsics_gt"

    def packed(entry: dict[str, Any]) -> Any:
        if "intrinsics_gt" not in entry:
            return entry
        lens, size = entry.get("lens_metadata") or {}, entry.get("image_size") or (None, None)
        zoom_mm, focus_m = lens.get("focal_length_mm"), lens.get("focus_distance_m")
        return *_lens(entry[key]), zoom_mm, focus_m, size[0], size[1]

    videos = {}
    with malformed(f"{path} is not InFlux ground truth", "an entry"):
        for name, (frames, rows) in _videos(_load(text, path, packed), path.stem, "intrinsics_gt").items():
            if (wrong := np.isinf(rows[:, :8]).any(axis=1) | (rows[:, :2] <= 0).any(axis=1)).any():
                raise ValueError(f"frame {frames[wrong.argmax()]} of {name} is no camera")
            focus_mm = np.where(rows[:, 10] < 0, np.inf, 1000 * rows[:, 10])
            own_size = _one_size(rows[:, 11:], name) or size
            if (names := _one_lens(rows, name)) == _MEI:
                raise ValueError(f"{name} has Mei's model, which only a prediction may have")
            videos[name] = Truth(frames, rows[:, :8], rows[:, 9], focus_mm, own_size, model=_model(names))
    return videos


def _lens(entry: dict[str, Any]) -> Any:
    """Eight values, and then which of `_LENSES` they are."""
    if "xi" in entry:
        return *_GETTERS[2](entry), 0, 0, 0, 2
    which = int(_is_fisheye(entry))
    return *_GETTERS[which](entry), which


def _is_fisheye(entry: dict[str, Any]) -> bool:
    return ("k4" in entry and "p1" not in entry) or entry.get("model") == OPENCV_FISHEYE.name


def _one_lens(rows: Floats, name: str) -> tuple[str, ...]:
    """The names of a video's values, from rows that `_lens` began. A failed frame may have any."""
    kinds = rows[np.isfinite(rows[:, 0]), 8]
    if (kinds != kinds[:1]).any():
        raise ValueError(f"the frames of {name} differ in their lens model")
    return _LENSES[int(kinds[0] if len(kinds) else rows[0, 8])]


def _model(names: tuple[str, ...]) -> CameraModel:
    return OPENCV_FISHEYE if names == _FISHEYE else OPENCV


def _estimates(text: str, path: Path, what: str) -> Prediction:
    """A submission, or one video as `estimate` and `board calibrate` give it: a number or a list for each value."""

    def packed(entry: dict[str, Any]) -> Any:
        # A whole estimate has fx and fy as a frame has, and only its size tells them apart.
        return _lens(entry) if "fx" in entry and "fy" in entry and "width" not in entry else entry

    with malformed(f"{path} is not {what}", "an entry"):
        data = _load(text, path, packed)
        if "fx" in data:
            return _one_video(data, path)
        metadata = data.pop(_METADATA, {})
        kind = str(metadata.get("intrinsics_type", "mixed")).lower()
        if kind not in _TYPES:
            raise ValueError(f"intrinsics_type is {kind}, and not one of {', '.join(_TYPES)}")
        videos, models = _videos(data, path.stem, "fx"), {}
        for name, (frames, rows) in videos.items():
            if (names := _one_lens(rows, name)) not in _TYPES[kind]:
                raise ValueError(f"intrinsics_type is {kind}, so {name} needs {', '.join(_TYPES[kind][0])}")
            videos[name], models[name] = (frames, rows[:, :8]), _model(names)
        sizes = {
            name: _size(width, height) for name, (width, height) in metadata.get("image_sizes", {}).items()
        }
        method = str(metadata.get("method_name") or path.stem)
        return Prediction(method, videos, mei=kind == "mei", sizes=sizes, models=models)


def _one_video(data: dict[str, Any], path: Path) -> Prediction:
    with malformed(f"{path} is not an estimate", "an entry"):
        sizes = {path.stem: _size(data["width"], data["height"])}
        names = _FISHEYE if _is_fisheye(data) else INTRINSICS
        columns = [np.array(value, float) for value in itemgetter(*names)(dict.fromkeys(names[4:], 0) | data)]
        if (rows := np.stack(np.broadcast_arrays(*columns), axis=-1)).ndim > 2 or not rows.size:
            raise ValueError("its intrinsics are neither numbers nor lists of them")
    fixed, rows = rows.ndim == 1, np.atleast_2d(rows)
    videos, models = {path.stem: (np.arange(len(rows)), rows)}, {path.stem: _model(names)}
    return Prediction(path.stem, videos, sizes=sizes, fixed=fixed, models=models)


def _size(width: Any, height: Any) -> Size:
    size = int(width), int(height)
    if not 1 <= min(size) <= max(size) <= 1_000_000:
        raise ValueError("its width and height are not those of a picture")
    return size


def _one_size(sizes: Floats, name: str) -> Size | None:
    """From each frame's width and height, which are NaN where it has none."""
    given = sizes[~np.isnan(sizes).any(axis=1)]
    if (given != given[:1]).any():
        raise ValueError(f"the frames of {name} differ in size")
    return _size(*given[0]) if len(given) else None


def _table(text: str, path: Path) -> Prediction:
    numeric = (*INTRINSICS, "k3", "k4", "xi", *_SIDES)
    headings = {"frame": FRAME, "video": VIDEO} | {name: (name,) for name in numeric}
    table = parse_table(text, path, headings, INTRINSICS[:4])
    mei = "xi" in table.columns
    if mei and not set(table.columns).isdisjoint(INTRINSICS[4:]):
        raise InfluxError(f"{path} has both xi and Brown-Conrady's coefficients. Keep one model's columns.")
    names = _MEI if mei else (*INTRINSICS, "k3", "k4")
    given = [name for name in names if name in table.columns]
    for column in (table.columns[name] for name in given):
        if column.unit not in ("", "px"):
            raise InfluxError(f"{path}: the column {column.heading} is in {column.unit}. Give it in pixels.")
    values = np.zeros((len(table.lines), 10))
    values[:, [names.index(name) for name in given]] = table.numbers(given)
    sides = table.numbers(_SIDES) if set(_SIDES) <= set(table.columns) else np.full((len(values), 2), np.nan)
    fisheye = np.isfinite(values[:, 9]) & ("k4" in given) & (np.isnan(values[:, 6]) | ("p1" not in given))
    values[fisheye, 6:8] = values[fisheye, 8:]
    values[:, 8] = fisheye
    videos, sizes, models = {}, {}, {}
    for name, rows, frames in table.videos(path.stem):
        with malformed(f"{path} is not a table of intrinsics", "a row"):
            videos[name], models[name] = (frames, values[rows, :8]), _model(_one_lens(values[rows], name))
        # Separate photos may each have a size of their own, and then the video has none.
        with suppress(ValueError, OverflowError):
            if size := _one_size(sides[rows], name):
                sizes[name] = size
    return Prediction(
        path.stem, videos, mei=mei, from_table=True, sizes=sizes, doubt=table.doubt, models=models
    )


def _load(text: str, path: Path, packed: Callable[[dict[str, Any]], Any]) -> dict[str, Any]:
    """Each frame is packed as it is parsed, since half a million of them would fill gigabytes as dicts."""
    data = parse_json(text, str(path), packed)
    if isinstance(data, tuple):
        raise ValueError(
            "it is one frame alone. Add its width and height to give it as the lens of every frame"
        )
    if not isinstance(data, dict):
        raise ValueError("it is not an object of videos")
    return data


def _videos(data: dict[str, Any], only_name: str, key: str) -> dict[str, tuple[Ints, Floats]]:
    """Each video's rising frames and their rows, with NaN for null. One video may come without its name."""
    if any(isinstance(entry, tuple) or (isinstance(entry, dict) and key in entry) for entry in data.values()):
        data = {only_name: data}
    videos: dict[str, tuple[Ints, Floats]] = {}
    for name, entries in data.items():
        if not isinstance(entries, dict):
            raise ValueError(f"{name} is not a video")
        for frame, entry in entries.items():
            if key == "fx" and isinstance(entry, dict) and key in entry:
                entries[frame] = entry = _lens(entry)
            if not (isinstance(entry, tuple) and frame.isdecimal()):
                raise ValueError(f"{frame!r} in {name} is not a frame's number with {key}")
        frames, order = np.unique(np.array(list(map(int, entries)), np.int64), return_index=True)
        if len(frames) < len(entries):
            raise ValueError(f"{name} has a frame twice")
        if entries:
            videos[name] = frames, np.array(list(entries.values()), float).reshape(len(frames), -1)[order]
    if not videos:
        raise ValueError("it has no frame")
    return videos
