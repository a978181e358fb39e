"""STMaps: for each pixel of the result, where to read the input, from (0, 0) at bottom left to (1, 1)."""

import av
import numpy as np

from ...arrays import Floats
from ...errors import InfluxError
from ...optics.cameras import Camera
from ...optics.ray_map import ray_map
from .folders import Files
from .source import Source

_NOWHERE = -1.0


def stmap_files(source: Source) -> Files:
    """The undistorted plate has the frame's own size and K."""
    for number, label in source.labels.items():
        lens, pinhole = label.camera, label.camera.pinhole()
        if lens.folds():
            raise InfluxError(f"The distortion of frame {number} of {source.video.folder} has no inverse.")
        for name, st in (("undistort", _st(lens, pinhole)), ("redistort", _st(pinhole, lens))):
            yield f"{name}/{name}.{number:04d}.exr", _exr(st)


def _st(source: Camera, result: Camera) -> Floats:
    rays, (width, height) = np.moveaxis(ray_map(result), 0, -1), source.size
    st = source.project(rays.astype(float)) / [width, -height] + [0, 1]
    # Past its limit a lens's formula turns back, and would show the picture a second time.
    return np.where(source.sees(rays)[..., None], st, _NOWHERE)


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
