"""Taking a lens's distortion out of images: bilinear, at the same size, and black where the raw frame ends."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from ..arrays import Floats, Size
from ..errors import InfluxError
from ..io.atomic import atomic_write, write_bytes
from ..io.containers import count_frames, open_container
from ..io.image_sequence import BAD_IMAGE, IMAGE_SUFFIXES
from ..io.video import h264_stream
from ..progress import Progress
from .lens_models import Distortion

# OpenCV's remap counts pixels in 16 bits.
_MAX_SIDE_PX = 32_000
_FULL_RANGE = 2
_CRF = 16


def source_map(distortion: Distortion, size: Size) -> Floats:
    """For each rectified pixel, the raw pixel's column and row: `(2, height, width)`."""
    if max(size) > _MAX_SIDE_PX:
        raise InfluxError(f"A side of {max(size):,} px is too long to rectify. The most is {_MAX_SIDE_PX:,}.")
    raw = np.empty((2, size[1], size[0]), np.float32)
    columns = np.arange(size[0]) + 0.5
    for row in range(size[1]):
        centres = np.column_stack([columns, np.full(size[0], row + 0.5)])
        raw[:, row] = np.clip(distortion.to_raw(centres, size).T - 0.5, -2, _MAX_SIDE_PX + 2)
    return raw


def resampled(image: NDArray[Any], sources: Floats, border: float = 0) -> NDArray[Any]:
    return cv2.remap(image, sources[0], sources[1], cv2.INTER_LINEAR, borderValue=[border] * 4)


def rectify_image(source: Path, distortion: Distortion, out: Path) -> None:
    """Depth and alpha are kept, as far as `out`'s format has them. The image is turned upright first."""
    if out.suffix.lower() not in IMAGE_SUFFIXES:
        raise InfluxError(
            f"--out must end in one of {', '.join(IMAGE_SUFFIXES)}, as {source.name} is an image."
        )
    try:
        image = cv2.imdecode(np.fromfile(source, np.uint8), cv2.IMREAD_UNCHANGED)
        if image is None:
            raise cv2.error
        image = _upright(image, source)
        rectified = resampled(image, source_map(distortion, (image.shape[1], image.shape[0])))
    except cv2.error:
        raise InfluxError(
            f"{source.name} is not an image that can be read. Export it again as a PNG."
        ) from None
    deep = {".png": (np.uint16,), ".tif": (image.dtype,), ".tiff": (image.dtype,)}.get(out.suffix.lower(), ())
    if image.dtype not in (np.uint8, *deep):
        raise InfluxError(f"A {out.suffix} file cannot hold {source.name}'s {image.dtype} pixels. Use .tif.")
    write_bytes(out, cv2.imencode(out.suffix, rectified)[1].tobytes())


def _upright(image: NDArray[Any], source: Path) -> NDArray[Any]:
    """Where OpenCV keeps alpha, it obeys no EXIF orientation but a TIFF's."""
    try:
        with Image.open(source) as photo:
            orientation = 1 if photo.format == "TIFF" else photo.getexif().get(ExifTags.Base.Orientation, 1)
    except BAD_IMAGE:
        return image
    if orientation == 1:
        return image
    # One by one, since Pillow has no colour image of 16 bits.
    planes = [Image.fromarray(plane) for plane in cv2.split(image)]
    for plane in planes:
        plane.getexif()[ExifTags.Base.Orientation] = orientation
    return cv2.merge([np.asarray(ImageOps.exif_transpose(plane), image.dtype) for plane in planes])


def rectify_video(source: Path, distortion: Distortion, out: Path, progress: Progress) -> None:
    """H.264 with the same frame times, colours and pixel aspect, and no sound."""
    if out.suffix.lower() != ".mp4":
        raise InfluxError(f"--out must end in .mp4, as {source.name} is taken for a video.")
    with source.open("rb"), atomic_write(out) as unfinished:
        try:
            if fault := count_frames(source)[1]:
                raise InfluxError(f"{fault}. Copy it again.")
            with open_container(source) as raw:
                rate = raw.streams.video[0].guessed_rate or 30
                with h264_stream(unfinished, rate, _CRF) as stream:
                    _transcode(raw, distortion, stream, rate, progress)
        except (av.FFmpegError, IndexError, StopIteration):
            raise InfluxError(
                f"{source.name} is damaged, or is not a video, an image or a .json of points. Export it again."
            ) from None


def _transcode(raw: Any, distortion: Distortion, stream: Any, rate: Any, progress: Progress) -> None:
    source = raw.streams.video[0]
    source.codec_context.thread_type = "AUTO"
    frames: Iterator[Any] = raw.decode(source)
    first = next(frames)
    turns = round(first.rotation / 90)
    size = (first.height, first.width) if turns % 2 else (first.width, first.height)
    sources = source_map(distortion, size)
    codec, stored = stream.codec_context, _planes_of(first, first)
    codec.width, codec.height = size
    if aspect := source.sample_aspect_ratio:
        codec.sample_aspect_ratio = 1 / aspect if turns % 2 else aspect
    # Halved chroma needs even sides.
    codec.pix_fmt = "yuv444p" if size[0] % 2 or size[1] % 2 else "yuv420p"
    codec.time_base = source.time_base
    codec.colorspace = stored.colorspace
    codec.color_range = stored.color_range
    codec.color_primaries = source.codec_context.color_primaries
    codec.color_trc = source.codec_context.color_trc
    black = (0 if stored.color_range == _FULL_RANGE else 16, 128, 128)
    for number, frame in enumerate(chain([first], frames)):
        # Resampled as they are stored, the colours go through no matrix and back.
        planes = np.rot90(_planes_of(frame, first).to_ndarray(), turns, (1, 2))
        moved = np.stack(
            [resampled(plane, sources, level) for plane, level in zip(planes, black, strict=True)]
        )
        rectified = av.VideoFrame.from_ndarray(moved, format="yuv444p")
        rectified.colorspace, rectified.color_range = stored.colorspace, stored.color_range
        # An AVI's stamps follow the order of decoding, not that of showing.
        stamped = None not in (frame.pts, first.pts) and raw.format.name != "avi"
        rectified.pts = frame.pts - first.pts if stamped else round(number / rate / source.time_base)
        rectified.time_base = source.time_base
        stream.container.mux(stream.encode(rectified))
        if number < source.frames:
            progress.count("Rectifying", number + 1, source.frames)


def _planes_of(frame: Any, first: Any) -> Any:
    """With full chroma, and the first frame's size."""
    reformat = partial(frame.reformat, first.width, first.height, "yuv444p")
    if frame.format.is_rgb:
        return reformat(dst_colorspace="ITU709", dst_color_range="MPEG")
    levels = "JPEG" if frame.color_range == _FULL_RANGE else "MPEG"
    return reformat(src_color_range=levels, dst_color_range=levels)
