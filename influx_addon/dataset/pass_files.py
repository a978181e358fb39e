"""Reading any pass's files as the pass declares them. What cannot be read raises one of `sidecars.DAMAGE`."""

import json
import math
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ..arrays import Size
from ..passes import STORED
from ..passes.declaration import Array, Frame, Pass, Values
from ..passes.files import preview_pixels
from . import layout
from .frame_files import memory_map_pass, read_png
from .sidecars import npy_content, npz_entries, read_bytes

_MAX_JSON_BYTES = 2**30
_HEADER_BYTES = 2**16


def values_path(video: Path, stored: Pass, number: int) -> Path:
    """The file that holds a frame's values."""
    if stored.folder:
        return layout.frame_path(video, stored.folder, number, stored.suffix)
    return video / stored.video_file


def read_values(path: Path, stored: Pass, size: Size, frames: int) -> Values:
    if path.suffix == ".json":
        return json.loads(read_bytes(path, _MAX_JSON_BYTES))
    if not isinstance(array := stored.arrays, Array):
        return _read_arrays(path, dict(array), size, frames)
    if path.suffix == ".npy":
        return memory_map_pass(path, size, array.shape_in(size, frames)[2:])
    values = read_png(path, size, cv2.IMREAD_UNCHANGED)
    if values.dtype != array.dtype or values.ndim != 2:
        raise ValueError("it is not a grey PNG of 16 bits")
    return values


def read_preview(video: Path, name: str, number: int, size: Size, frames: int) -> NDArray[Any]:
    """A picture of one frame of the pass that the loader knows by `name`: `(H, W, 3)` 8-bit RGB."""
    stored = STORED[name]
    values = read_values(values_path(video, stored, number), stored, size, frames)
    return preview_pixels(stored, Frame(number, size, lambda _: values))


def _read_arrays(path: Path, arrays: dict[str, Array], size: Size, frames: int) -> Values:
    shapes = {key: array.shape_in(size, frames) for key, array in arrays.items()}
    max_bytes = _HEADER_BYTES + 8 * sum(map(math.prod, shapes.values()))
    entries, values = npz_entries(path, arrays, max_bytes), {}
    for key, array in arrays.items():
        if key not in entries:
            raise ValueError(f"it lacks {key}")
        values[key] = npy_content(key, entries[key], math.prod(shapes[key]))
        if (values[key].shape, values[key].dtype) != (shapes[key], array.dtype):
            raise ValueError(f"its {key} is not {np.dtype(array.dtype)} of the shape {shapes[key]}")
    return values
