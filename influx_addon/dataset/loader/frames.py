"""Reading one frame's files into our conventions, from our videos and from InFlux++ Synth's."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...arrays import Floats
from ...passes import Pass
from .. import layout
from ..catalog import Video
from ..frame_files import memory_map_pass, read_png
from ..inventory import readable
from ..labels import Label
from ..sidecars import as_label, read_sidecar


def read_labels(video: Video, number: int) -> Label:
    with readable(layout.frame_path(video.path, layout.CAMVIEW, number, ".npz")) as path:
        return as_label(read_sidecar(path))


def read_image(video: Video, number: int, labels: Label) -> NDArray[Any]:
    """`(H, W, 3)` 8-bit RGB."""
    with readable(layout.frame_path(video.path, layout.IMAGE, number, ".png")) as path:
        return read_png(path, labels.size)


def read_pass(video: Video, number: int, labels: Label, stored: Pass) -> Floats:
    with readable(layout.frame_path(video.path, stored.folder, number, stored.suffix)) as path:
        values = np.array(memory_map_pass(path, labels.size, stored.channels), np.float32)
    return stored.from_synth(values) if video.released else values
