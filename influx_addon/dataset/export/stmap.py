"""STMaps: for each pixel of the result, where to read the input, from (0, 0) at bottom left to (1, 1)."""

import av
import numpy as np

from ...arrays import Floats
from ...errors import InfluxError
from ...optics.distortion import folds, monotonic_radius, project
from ...optics.ray_map import ray_map
from ..labels import Label
from .folders import Files
from .source import Source

_NOWHERE = -1.0


def stmap_files(source: Source) -> Files:
    """The undistorted plate has the frame's own size and K."""
    for number, label in source.labels.items():
        height, width = label.HW
        if folds(label.K, label.distortion, width, height):
            raise InfluxError(f"The distortion of frame {number} of {source.video.folder} has no inverse.")
        for name, lookup in (("undistort", _undistorting), ("redistort", _redistorting)):
            yield f"{name}/{name}.{number:04d}.exr", _exr(lookup(label))


def _undistorting(label: Label) -> Floats:
    rays = _rays(label, np.zeros(4))
    # Past this radius the formula turns back, and would show the picture a second time.
    reached = np.hypot(rays[..., 0], rays[..., 1]) < monotonic_radius(label.distortion)
    return np.where(reached[..., None], _st(project(label.K, label.distortion, rays), label), _NOWHERE)


def _redistorting(label: Label) -> Floats:
    return _st(project(label.K, np.zeros(4), _rays(label, label.distortion)), label)


def _rays(label: Label, distortion: Floats) -> Floats:
    x, y = ray_map(label.K, distortion, *label.HW[::-1])
    return np.stack([x, y, np.ones_like(x)], axis=-1)


def _st(pixels: Floats, label: Label) -> Floats:
    height, width = label.HW
    return pixels / [width, -height] + [0, 1]


def _exr(st: Floats) -> bytes:
    """32-bit floats: half floats would be out by up to a pixel in a 4K frame."""
    rgb = np.zeros((*st.shape[:2], 3), np.float32)
    rgb[..., :2] = st
    frame = av.VideoFrame.from_ndarray(rgb, format="gbrpf32le")
    encoder = av.CodecContext.create("exr", "w")
    assert isinstance(encoder, av.VideoCodecContext)
    encoder.width, encoder.height, encoder.pix_fmt = frame.width, frame.height, "gbrpf32le"
    encoder.options = {"compression": "zip16", "format": "float"}
    return b"".join(map(bytes, [*encoder.encode(frame), *encoder.encode(None)]))
