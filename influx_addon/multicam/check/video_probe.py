"""What a video file shows about itself. Only a few of its frames are decoded."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

from ...arrays import Floats, Size
from ...dataset.frame_files import is_complete_mp4
from ...errors import InfluxError
from ...io.containers import open_container

_THUMBNAILS = 6
_THUMBNAIL_SIZE = (480, 270)
_CHANGE_LEVELS = 20
# Walkers change a few percent of a frame, and a camera that turns changes every edge in it.
_STILL_SHARE, _MOVED_SHARE = 1e-4, 0.03


@dataclass(frozen=True)
class Clip:
    name: str
    size: Size
    times_s: Floats
    """When each frame is shown, from the first."""
    fps: float
    shift_px: float | None = None
    """The farthest that the whole image moves. None with fewer than two key frames to compare."""
    is_still: bool = False

    @property
    def frames(self) -> int:
        return len(self.times_s)


def read_clip(path: Path) -> Clip:
    fault = InfluxError(
        f"{path.name} is damaged, cut short or not an MP4. Export it again as MP4 with H.264."
    )
    if not is_complete_mp4(path):
        raise fault
    try:
        with open_container(path) as movie:
            stream = movie.streams.video[0]
            packets = [(p.pts, p.is_keyframe, p.is_discard) for p in movie.demux(stream) if p.size]
            # A cut without re-encoding leaves frames before its start, which players skip.
            stamps = np.sort([stamp for stamp, _, skipped in packets if not skipped])
            keys = np.sort([stamp for stamp, is_key, _ in packets if is_key])
            chosen = keys[np.linspace(0, len(keys) - 1, _THUMBNAILS).astype(int)]
            frames = []
            for stamp in dict.fromkeys(chosen.tolist()):
                movie.seek(stamp, stream=stream)
                frames.append(next(movie.decode(video=0)))
            times_s = (stamps - stamps[0]) * float(stream.time_base)
            # The mean rate, since a coarse clock rounds each frame's time.
            fps = (len(stamps) - 1) / times_s[-1] if times_s[-1] else float(stream.guessed_rate or 30)
            first, *others = (frame.reformat(*_THUMBNAIL_SIZE, "gray").to_ndarray() for frame in frames)
    except (av.FFmpegError, IndexError, StopIteration, TypeError):
        raise fault from None
    size = frames[0].width, frames[0].height
    changes = [float(np.mean(cv2.absdiff(first, other) > _CHANGE_LEVELS)) for other in others]
    shifts = [
        _shift(first, other) for other, change in zip(others, changes, strict=True) if change > _MOVED_SHARE
    ]
    return Clip(
        path.name,
        size[::-1] if round(frames[0].rotation / 90) % 2 else size,
        times_s,
        float(fps),
        max(shifts, default=0) * size[0] / _THUMBNAIL_SIZE[0] if others else None,
        len(frames) > 2 and max(changes) < _STILL_SHARE,
    )


def _shift(first: Any, other: Any) -> float:
    """How far the image's corners move, by their median, which those on people do not sway."""
    corners = cv2.goodFeaturesToTrack(first, 300, 0.01, 10)
    if corners is None or len(corners) < 50:
        return 0.0
    moved = cv2.calcOpticalFlowPyrLK(first, other, corners, corners.copy())[0]
    return float(np.median(np.linalg.norm(moved - corners, axis=-1)))
