"""A solution as a COLMAP model, with a camera and a pose for each frame."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ...arrays import length
from ...dataset.export.colmap import model_files
from ...dataset.export.points import Point
from ...errors import InfluxError
from ...io.atomic import atomic_write
from ...optics.cameras import Camera
from ...progress import Progress
from .solution import Shot, Solution

_GREY = (128, 128, 128)


def model_paths(folder: Path) -> list[Path]:
    """The files that will be written."""
    for name in ("cameras.bin", "images.bin", "points3D.bin", "frames.txt", "rigs.txt"):
        if (folder / name).exists():
            raise InfluxError(
                f"COLMAP would read {folder / name} in preference to this model. Choose another folder."
            )
    return [folder / f"{name}.txt" for name in ("cameras", "images", "points3D")]


def write_model(solution: Solution | None, folder: Path, progress: Progress) -> None:
    if solution is None:
        raise InfluxError(
            "EXIF gives no poses, so there is no COLMAP model. Give a video or photos that overlap."
        )
    views = {
        frame + 1: (solution.photos[frame] if solution.photos else f"{frame:06}.png", solution.cameras[frame])
        for frame in np.flatnonzero(~solution.failed).tolist()
    }
    cloud = (point for shot in solution.shots for point in _points(shot, solution.cameras))
    for name, content in model_files(views, cloud):
        with atomic_write(folder / name) as partial:
            partial.write_bytes(content)
    if len(solution.shots) > 1:
        progress.note(
            f"The model holds {len(solution.shots)} shots, each with an origin and a scale of its own."
        )
    if not solution.focal_known[~solution.failed].all():
        progress.note(
            "Where the focal length is unknown, the model holds a guess that fits its poses and points."
        )


def _points(shot: Shot, cameras: Camera) -> Iterator[Point]:
    misses_px = np.zeros(len(shot.seen_px))
    for frame in np.unique(shot.seen_frame):
        seen = np.flatnonzero(shot.seen_frame == frame)
        pixels, _ = cameras[frame].from_world(shot.points[shot.seen_point[seen]])
        misses_px[seen] = np.nan_to_num(length(pixels - shot.seen_px[seen]))
    edges = np.searchsorted(shot.seen_point, np.arange(len(shot.points) + 1))
    for position, start, end in zip(shot.points, edges, edges[1:], strict=False):
        numbers = (shot.seen_frame[start:end] + 1).tolist()
        track = dict(zip(numbers, shot.seen_px[start:end], strict=True))
        yield Point(position, _GREY, track, float(misses_px[start:end].mean()))
