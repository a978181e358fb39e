"""Reading one frame's files into our conventions, from our videos and from InFlux++ Synth's."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...arrays import Size
from ...optics.sensor.control import Capture
from ...passes import STORED
from ...passes.declaration import Array, Values
from ...passes.files import as_stored
from .. import layout
from ..catalog import Video
from ..frame_files import read_png
from ..inventory import readable
from ..labels import Label
from ..pass_files import read_values, values_path
from ..sensor_labels import read_capture
from ..sidecars import as_label, read_sidecar


def read_labels(video: Video, number: int) -> Label:
    with readable(layout.frame_path(video.path, layout.CAMVIEW, number, ".npz")) as path:
        return as_label(read_sidecar(path))


def rendered_capture(video: Video, number: int) -> Capture | None:
    with readable(layout.frame_path(video.path, layout.CAMVIEW, number, ".npz")) as path:
        return read_capture(path)


def read_image(video: Video, number: int, labels: Label) -> NDArray[Any]:
    """`(H, W, 3)` 8-bit RGB."""
    with readable(layout.frame_path(video.path, layout.IMAGE, number, ".png")) as path:
        return read_png(path, labels.size)


def pass_reader(video: Video, name: str, size: Size) -> Callable[[int], Values]:
    """Gives a frame's values by its number. For a pass that the video lacks they are NaN, or else zero."""
    stored = STORED[name]

    def blank(array: Array) -> NDArray[Any]:
        value = np.nan if np.issubdtype(array.dtype, np.floating) else 0
        return np.full(array.shape_in(size, video.frames), value, array.dtype)

    @lru_cache(maxsize=2)
    def read(path: Path) -> Values:
        if name not in video.passes:
            arrays = stored.arrays
            return blank(arrays) if isinstance(arrays, Array) else {key: blank(arrays[key]) for key in arrays}
        with readable(path):
            values = as_stored(stored, read_values(path, stored, size, video.frames))
        return stored.from_synth(values) if video.released else values

    return lambda number: read(values_path(video.path, stored, number))
