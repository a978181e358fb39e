"""Frames as an MP4 that browsers play, in the colours of the PNGs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from itertools import count
from pathlib import Path
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from ..errors import InfluxError
from .atomic import atomic_write
from .h264 import PREVIEW_CRF

# Without these a player guesses the matrix from the frame's size, and takes the curve for a television's.
# The matrix is BT.601's, since Chromium's software decoding of BT.709 dulls strong blues by 8 levels.
_SRGB = {
    "colorspace": "smpte170m",
    "color_primaries": "bt709",
    "color_trc": "iec61966-2-1",
    "color_range": "tv",
}
# Otherwise the same frames give other bytes with the number of cores and, under AVX-512, from run to run.
_REPEATABLE = {"x264-params": "cpu-independent=1:threads=4"}
_INDEX_FIRST = {"movflags": "faststart"}

Frame = av.VideoFrame | NDArray[np.uint8]
"""An array is (height, width, 3) RGB."""


def encode_video(images: Sequence[Path], fps: float, path: Path, pixel_aspect: float = 1.0) -> None:
    with atomic_write(path) as partial, encoder(partial, fps, pixel_aspect) as add:
        for image in images:
            add(_decoded(image))


@contextmanager
def h264_stream(path: Path, rate: Fraction | int, crf: int, **tags: str) -> Iterator[Any]:
    """The stream of a new MP4. The caller gives its codec a size and a pixel format before the first frame."""
    with av.open(str(path), "w", format="mp4", options=_INDEX_FIRST) as movie:
        stream = movie.add_stream(
            "libx264", rate, options={"crf": str(crf), "preset": "veryfast", **tags, **_REPEATABLE}
        )
        yield stream
        # A caller may have flushed it.
        with suppress(av.error.EOFError):
            movie.mux(stream.encode())


@contextmanager
def encoder(
    path: Path, fps: float, pixel_aspect: float = 1.0, crf: int = PREVIEW_CRF, **options: str
) -> Iterator[Callable[[Frame], None]]:
    """A function that adds one sRGB frame to a new video. H.264 needs even sides, so an odd one is stretched."""
    rate, numbers = Fraction(fps).limit_denominator(1001), count()
    with h264_stream(path, rate, crf, **_SRGB, **options) as stream:
        codec = stream.codec_context

        def add(image: Frame) -> None:
            frame = image if isinstance(image, av.VideoFrame) else av.VideoFrame.from_ndarray(image, "rgb24")
            if (number := next(numbers)) == 0:
                codec.width, codec.height = (side + side % 2 for side in (frame.width, frame.height))
                codec.pix_fmt = "yuv420p"
                codec.sample_aspect_ratio = Fraction(pixel_aspect).limit_denominator(1000)
            frame = frame.reformat(
                codec.width, codec.height, "yuv420p", dst_colorspace="ITU601", dst_color_range="MPEG"
            )
            frame.pts, frame.time_base = number, 1 / rate
            # A PNG counts as a key frame, which would make every frame one.
            frame.pict_type = av.video.frame.PictureType.NONE
            stream.container.mux(stream.encode(frame))

        yield add


def concatenate_videos(parts: Sequence[Path], path: Path) -> None:
    """Put videos that `encoder` made alike end to end, without encoding them again."""
    with (
        atomic_write(path) as partial,
        av.open(str(partial), "w", format="mp4", options=_INDEX_FIRST) as movie,
    ):
        stream, start = None, 0
        for part in parts:
            with av.open(str(part)) as source:
                video: Any = source.streams.video[0]
                stream = stream or movie.add_stream_from_template(video)
                end = start
                for packet in source.demux(video):
                    if packet.pts is not None and packet.dts is not None:
                        packet.pts, packet.dts, packet.stream = packet.pts + start, packet.dts + start, stream
                        end = max(end, packet.pts + (packet.duration or 0))
                        movie.mux(packet)
                start = end


def _decoded(image: Path) -> av.VideoFrame:
    try:
        with image.open("rb") as file, av.open(file, mode="r", format="png_pipe") as source:
            return next(source.decode(video=0))
    except (av.FFmpegError, StopIteration):
        raise InfluxError(
            f"{image} is damaged. Run `influx-rig verify --repair`, and render again."
        ) from None
