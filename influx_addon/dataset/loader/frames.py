"""Reading one frame's files into our conventions, from our videos and from InFlux++ Synth's."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ...arrays import Floats
from ...errors import InfluxError
from ...passes import Pass
from .. import layout
from ..catalog import Video
from ..labels import Label
from ..sidecars import DAMAGE, as_label, read_sidecar

_DAMAGE: tuple[type[Exception], ...] = (*DAMAGE, cv2.error)


def read_labels(video: Video, number: int) -> Label:
    path = layout.frame_path(video.path, layout.CAMVIEW, number, ".npz")
    with _reading(path):
        return as_label(read_sidecar(path))


def read_image(video: Video, number: int, labels: Label) -> NDArray[Any]:
    """`(H, W, 3)` 8-bit RGB."""
    path = layout.frame_path(video.path, layout.IMAGE, number, ".png")
    with _reading(path):
        image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR_RGB)
        if image is None:
            raise ValueError("it is not a whole PNG")
        _check_shape(image, (*labels.HW, 3))
    return image


def read_pass(video: Video, number: int, labels: Label, stored: Pass) -> Floats:
    path = layout.frame_path(video.path, stored.folder, number, stored.suffix)
    with _reading(path):
        values = np.load(path, allow_pickle=False).astype(np.float32, copy=False)
        _check_shape(values, (*labels.HW, *stored.channels))
    return stored.from_synth(values) if video.released else values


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
