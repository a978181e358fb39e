"""Reading one frame's files into our conventions, from our videos and from InFlux++ Synth's."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ...arrays import Floats
from ...errors import InfluxError
from .. import layout
from ..catalog import PASSES, Video
from ..sidecars import DAMAGE, as_label, read_sidecar

# InFlux++ Synth has Infinigen's layout, and is taken to have its conventions: Blender's camera axes for
# normals (y up, z backward), and Cycles' depth of 1e10 where a ray meets nothing.
_RELEASED_AXES = np.array([1, -1, -1], np.float32)
_RELEASED_SKY_M = 1e9
_DAMAGE: tuple[type[Exception], ...] = (*DAMAGE, cv2.error)


@dataclass(frozen=True)
class Labels:
    """What the loader takes from a sidecar. `T` is NaN where the sidecar has no pose."""

    K: Floats
    distortion: Floats
    T: Floats
    lfl_mm: float
    focus_m: float
    width: int
    height: int


def read_labels(video: Video, number: int) -> Labels:
    path = layout.frame_path(video.path, layout.CAMVIEW, number, ".npz")
    with _reading(path):
        label = as_label(read_sidecar(path))
    return Labels(label.K, label.distortion, label.T, label.LFL, label.focus_distance, *label.HW[::-1])


def read_image(video: Video, number: int, labels: Labels) -> NDArray[Any]:
    """`(H, W, 3)` 8-bit RGB."""
    path = layout.frame_path(video.path, layout.IMAGE, number, ".png")
    with _reading(path):
        image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR_RGB)
        if image is None:
            raise ValueError("it is not a whole PNG")
        _check_shape(image, (labels.height, labels.width, 3))
    return image


def read_pass(video: Video, number: int, labels: Labels, name: str) -> Floats:
    """float32 planar depth in metres with an infinite sky, or normals in the camera's OpenCV axes."""
    path = layout.frame_path(video.path, PASSES[name], number, ".npy")
    with _reading(path):
        values = np.load(path, allow_pickle=False).astype(np.float32, copy=False)
        _check_shape(values, pass_shape(name, labels.width, labels.height))
    if video.released and values.ndim == 3:
        values *= _RELEASED_AXES
    elif video.released:
        values[values > _RELEASED_SKY_M] = np.inf
    return values


def pass_shape(name: str, width: int, height: int) -> tuple[int, ...]:
    return (height, width, 3) if name.startswith("normal") else (height, width)


def _check_shape(array: NDArray[Any], shape: tuple[int, ...]) -> None:
    if array.shape != shape:
        raise ValueError(f"its shape is {array.shape}, where the sidecar says {shape}")


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        cause = " ".join(str(error).split())
        raise InfluxError(f"Cannot read {path}: {cause}. Render or extract that video again.") from None
