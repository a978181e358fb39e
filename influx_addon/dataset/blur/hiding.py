"""Writing a video anew with its faces smoothed away. The pixels stay as they are stored: unturned, and in YUV."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

from ...arrays import Floats
from ...errors import InfluxError
from ...io.containers import open_container
from ...io.video import h264_stream
from ...progress import Progress
from .detection import display_matrix, upright_turns

_CRF = 14
# Without B-frames the file holds each frame's own time and length. Captions may hold names.
_OPTIONS = {"bf": "0", "a53cc": "0"}
_FORMATS = {f"yuv{chroma}p{depth}" for chroma in (420, 422, 444) for depth in ("", "10le")}
_FULL_RANGE = 2
# An ellipse through a box's corners is √2 times its size. The rest takes in hair and ears.
_COVER, _FEATHER = 1.55, 1.2
_CELLS = 4


def write_hidden(
    source: Path,
    faces: Sequence[Floats],
    stamps: Sequence[int],
    out: Path,
    progress: Progress,
    *,
    keep_audio: bool,
) -> None:
    """No tag and no other stream of the source is copied, so neither its place nor its date."""
    # Real files repeat a stamp now and then, but the times of decoding must rise.
    numbers = np.arange(len(stamps))
    decoded = (np.minimum.accumulate((np.array(stamps) - numbers)[::-1])[::-1] + numbers).tolist()
    with open_container(source) as movie:
        video = movie.streams.video[0]
        with h264_stream(out, video.guessed_rate or 30, _CRF, **_OPTIONS) as stream:
            # The start is written in the movie's own scale of time, by default of milliseconds.
            stream.container.container_options["movie_timescale"] = str(video.time_base.denominator)
            sounds = _sound_streams(movie, stream.container) if keep_audio else {}
            held: list[Any] = []
            frames = _frames(movie, sounds, held)
            _take_settings(stream, video, first := next(frames))
            timing = {}
            for number, (frame, boxes) in enumerate(zip(chain([first], frames), faces, strict=True)):
                if (frame.width, frame.height) != (first.width, first.height):
                    raise InfluxError(f"{source.name} changes its size at frame {number}. Cut it there.")
                hidden = _hidden(frame, _as_stored(boxes, frame), stream.codec_context.pix_fmt)
                hidden.pts, hidden.time_base = decoded[number], video.time_base
                timing[hidden.pts] = stamps[number], frame.duration
                for packet in chain(
                    stream.encode(hidden), stream.encode() if number + 1 == len(faces) else ()
                ):
                    packet.pts, packet.duration = timing.pop(packet.pts)
                    held.append(packet)
                stream.container.mux(held)
                held.clear()
                progress.count("Blurring", number + 1, len(faces))
            stream.container.mux(held)


def _sound_streams(movie: Any, out: Any) -> dict[int, Any]:
    try:
        return {sound.index: out.add_stream_from_template(sound) for sound in movie.streams.audio}
    except ValueError:
        raise InfluxError("An MP4 cannot hold this video's sound. Leave out --keep-audio.") from None


def _frames(movie: Any, sounds: dict[int, Any], held: list[Any]) -> Iterator[Any]:
    """The packets of `sounds` that come meanwhile are added to `held`."""
    video = movie.streams.video[0]
    video.codec_context.thread_type = "AUTO"
    for packet in movie.demux():
        if packet.stream.index == video.index:
            yield from packet.decode()
        elif packet.stream.index in sounds and packet.dts is not None:
            packet.stream = sounds[packet.stream.index]
            held.append(packet)


def _take_settings(stream: Any, video: Any, first: Any) -> None:
    codec, name = stream.codec_context, first.format.name.replace("yuvj", "yuv")
    codec.width, codec.height, codec.time_base = first.width, first.height, video.time_base
    # Halved chroma needs even sides.
    if name not in _FORMATS or first.width % 2 or first.height % 2:
        name = "yuv444p10le" if first.format.components[0].bits > 8 else "yuv444p"
    codec.pix_fmt, stream.time_base = name, video.time_base
    stored = _hidden(first, np.empty((0, 4)), name)
    codec.colorspace, codec.color_range = stored.colorspace, stored.color_range
    codec.color_primaries, codec.color_trc = (
        video.codec_context.color_primaries,
        video.codec_context.color_trc,
    )
    if video.sample_aspect_ratio:
        codec.sample_aspect_ratio = video.sample_aspect_ratio
    stream.set_display_matrix(display_matrix(first))


def _as_stored(boxes: Floats, frame: Any) -> Floats:
    for _ in range(upright_turns(frame)):
        boxes = boxes[:, (1, 0, 3, 2)] * [-1, 1, 1, 1] + [1, 0, 0, 0]
    return boxes


def _hidden(frame: Any, boxes: Floats, pixel_format: str) -> Any:
    if frame.format.is_rgb or frame.format.has_palette:
        frame = frame.reformat(format=pixel_format, dst_colorspace="ITU709", dst_color_range="MPEG")
    else:
        levels = "JPEG" if frame.color_range == _FULL_RANGE else "MPEG"
        frame = frame.reformat(format=pixel_format, src_color_range=levels, dst_color_range=levels)
    # The decoder still predicts from its own copy.
    frame.make_writable()
    frame.pict_type = av.video.frame.PictureType.NONE
    for plane in frame.planes:
        values = np.frombuffer(plane, np.uint16 if "10" in pixel_format else np.uint8)
        for box in boxes:
            _smooth(values.reshape(plane.height, -1)[:, : plane.width], box)
    return frame


def _smooth(plane: Any, box: Floats) -> None:
    """Of all that the ellipse held, only the means of a few cells are left, so no deconvolution brings it back."""
    size = np.array(plane.shape[::-1])
    centre, radii = box[:2] * size, np.maximum(_COVER * box[2:] * size / 2, 1)
    ends = np.floor(centre - _FEATHER * radii), np.ceil(centre + _FEATHER * radii)
    (left, top), (right, bottom) = np.clip(ends, 0, size).astype(int)
    if (patch := plane[top:bottom, left:right]).size:
        means = cv2.resize(patch.astype(np.float32), (_CELLS, _CELLS), interpolation=cv2.INTER_AREA)
        smooth = cv2.resize(
            cv2.GaussianBlur(means, (3, 3), 0), patch.shape[::-1], interpolation=cv2.INTER_LINEAR
        )
        rows, columns = np.ogrid[top:bottom, left:right]
        reach = np.hypot((columns + 0.5 - centre[0]) / radii[0], (rows + 0.5 - centre[1]) / radii[1])
        patch[:] = np.round(patch + np.clip((_FEATHER - reach) / (_FEATHER - 1), 0, 1) * (smooth - patch))
