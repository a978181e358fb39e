"""The clip as the viewport would have filmed it: through a pinhole, all rows at once, upright and evenly timed."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from ...arrays import Floats
from ...io.containers import open_container
from ...io.video import encoder
from ...optics.cameras import Camera, pixel_centres, pixel_grid
from ...progress import Progress

_CELL_PX = 8
_UNSEEN_PX = 0.25
_UNEVEN = 0.25
# Blender decodes from the last key frame at every jump of the playhead.
_KEY_FRAME_EVERY = "12"


@dataclass(frozen=True)
class Timing:
    fps: float
    quarter_turns: int
    is_even: bool
    """Blender finds a frame by its time, so only then does it show each frame on its own number."""


def read_timing(clip: Path) -> Timing:
    with open_container(clip) as movie:
        turns = round(next(movie.decode(video=0)).rotation / 90) % 4
    with open_container(clip) as movie:
        video = movie.streams.video[0]
        fps = float(video.guessed_rate or 24)
        stamps = [p.pts for p in movie.demux(video) if p.size and p.pts is not None and not p.is_discard]
        times_s = np.sort(stamps or [0]) * float(video.time_base)
    if np.abs((times_s - times_s[0]) * fps - np.arange(len(times_s))).max() < _UNEVEN:
        return Timing(fps, turns, True)
    return Timing((len(times_s) - 1) / float(np.ptp(times_s) or 1), turns, False)


def differs(cameras: Camera, depths: Sequence[float]) -> bool:
    """Whether the plate would lie visibly apart from the clip."""
    pixels = pixel_grid(cameras.size, 150)
    shifts = (_sources(cameras[frame], pixels, depth) - pixels for frame, depth in enumerate(depths))
    return any(np.abs(shift).max() > _UNSEEN_PX for shift in shifts)


def write_plate(
    clip: Path, cameras: Camera, depths: Sequence[float], timing: Timing, path: Path, progress: Progress
) -> None:
    """With the same K. A rolling shutter's motion is taken out exactly only at each frame's typical depth."""
    cells = np.ceil(np.divide(cameras.size, _CELL_PX)).astype(int) + 2
    grid = (pixel_centres(tuple(cells)) - 1) * _CELL_PX
    inner = np.s_[_CELL_PX : _CELL_PX + cameras.size[1], _CELL_PX : _CELL_PX + cameras.size[0]]
    with open_container(clip) as movie, encoder(path, timing.fps, g=_KEY_FRAME_EVERY) as add:
        for number, frame in enumerate(islice(movie.decode(video=0), len(depths))):
            image = np.ascontiguousarray(np.rot90(frame.to_ndarray(format="rgb24"), timing.quarter_turns))
            coarse = (_sources(cameras[number], grid, depths[number]) - 0.5).astype(np.float32)
            x, y = cv2.split(cv2.resize(coarse, None, fx=_CELL_PX, fy=_CELL_PX)[inner])
            add(np.asarray(cv2.remap(image, x, y, cv2.INTER_CUBIC), np.uint8))
            progress.count("Undistorting", number + 1, len(depths))


def _sources(camera: Camera, pixels: Floats, depth: float) -> Floats:
    """Where the clip has what a pinhole sees at these pixels."""
    pinhole = Camera(camera.K, np.zeros(4), camera.size, T=camera.T)
    world = pinhole.to_world(pixels, np.full(pixels.shape[:-1], depth))
    return np.nan_to_num(camera.from_world(world)[0], nan=-1e4)
