"""Hiding the faces in a video. It is read twice: to find them, and to write it anew without them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av

from ...errors import InfluxError
from ...io.atomic import atomic_write
from ...io.containers import count_frames, open_container
from ...progress import Progress
from .detection import WEAK, View, require_detector, view_of
from .hiding import write_hidden
from .tracking import follow_faces

_MAX_THRESHOLD = 0.9


def blur_video(
    source: Path, out: Path, progress: Progress, *, threshold: float, keep_audio: bool = False
) -> tuple[int, int]:
    """Returns the number of frames in which something is hidden, and that of all."""
    if out.suffix.lower() != ".mp4":
        raise InfluxError(f"--out must end in .mp4, and is {out.name}.")
    if not WEAK <= threshold <= _MAX_THRESHOLD:
        raise InfluxError(f"--threshold is {threshold:g}. Give one from {WEAK} to {_MAX_THRESHOLD}.")
    require_detector()
    stamps: list[int] = []
    with source.open("rb"), atomic_write(out) as partial:
        try:
            count, fault = count_frames(source)
            if fault:
                raise InfluxError(f"{fault}. Copy it again.")
            with open_container(source) as movie:
                video = movie.streams.video[0]
                faces = follow_faces(
                    _views(video, stamps, count, progress), float(video.guessed_rate or 30), threshold
                )
            if len(faces) < max(count, 1):
                progress.note(f"Only {len(faces):,} of the {count:,} frames of {source.name} can be decoded")
            write_hidden(source, faces, stamps, partial, progress, keep_audio=keep_audio)
        except (av.FFmpegError, IndexError, StopIteration):
            raise InfluxError(f"{source.name} is damaged, or is not a video. Export it again.") from None
    return sum(len(boxes) > 0 for boxes in faces), len(faces)


def _views(video: Any, stamps: list[int], count: int, progress: Progress) -> Iterator[View]:
    """Adds each frame's time to `stamps`."""
    for number, frame in enumerate(video.container.decode(video), 1):
        # An AVI's stamps follow the order of decoding, not that of showing.
        even = frame.pts is None or video.container.format.name == "avi"
        stamps.append(
            round((number - 1) / (video.guessed_rate or 30) / video.time_base) if even else frame.pts
        )
        yield view_of(frame, float(video.sample_aspect_ratio or 1))
        progress.count("Finding faces", number, max(count, number))
