"""What every lens log comes to."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...arrays import Floats, Ints, Size
from ...errors import InfluxError

_MAX_SKIPPED = 100_000


@dataclass(frozen=True)
class Pinhole:
    """A tracker's model of the lens on each frame, NaN where it has none. Its x is right and its y down."""

    cfl_mm: Floats
    sensor_mm: Floats
    offset_mm: Floats
    distortion: Floats
    """OpenCV's k1, k2, p1 and p2."""
    size: Size | None


@dataclass(frozen=True)
class LensLog:
    """One video's settings on each frame, NaN where the log has none. Focus is from the sensor."""

    video: str
    first_frame: int
    """The log's own number for frame 0."""
    zoom_mm: Floats
    focus_mm: Floats
    pinhole: Pinhole | None = None

    @property
    def sensor_mm(self) -> tuple[float, float] | None:
        """The first that the log names."""
        logged = self.pinhole.sensor_mm if self.pinhole else np.empty((0, 2))
        sizes = logged[logged.prod(axis=1) > 0]
        return (float(sizes[0][0]), float(sizes[0][1])) if len(sizes) else None

    @property
    def unlogged(self) -> Ints:
        no_cfl = np.isnan(self.pinhole.cfl_mm) if self.pinhole else True
        return np.flatnonzero((np.isnan(self.zoom_mm) & no_cfl) | np.isnan(self.focus_mm))


def on_every_frame(videos: list[tuple[Ints, Floats]], path: Path) -> list[Floats]:
    """From each video's rising frames and their rows: a row for every frame, NaN where the log skips one."""
    skipped = sum(int(frames[-1] - frames[0]) + 1 - len(frames) for frames, _ in videos)
    if skipped > _MAX_SKIPPED:
        raise InfluxError(
            f"{path} skips {skipped:,} frames. Its column of frames must count them one by one."
        )
    filled = [np.full((frames[-1] - frames[0] + 1, rows.shape[1]), np.nan) for frames, rows in videos]
    for whole, (frames, rows) in zip(filled, videos, strict=True):
        whole[frames - frames[0]] = rows
    return filled
