"""Real footage as folders of pictures, paired with the labels of an InFlux ground-truth file."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...arrays import Floats, Ints
from ...errors import InfluxError
from ...formats.influx_benchmark import Truth
from ...io.image_sequence import image_names, read_image_file
from ...optics.cameras import intrinsic_matrix
from ..ground_truth import read_truth
from ..labels import Label
from ..sidecars import as_label

# Of the picture's side. A real lens's principal point lies within a few percent of the middle.
_OFF_CENTRE = 0.15


@dataclass(frozen=True)
class RealVideo:
    """The frames of one video that have a label."""

    path: Path
    name: str
    numbers: Ints
    """From 1, as in our folders. The ground-truth file counts from 0."""
    files: tuple[str, ...]
    intrinsics: Floats
    lfl_mm: Floats
    sensor_focus_mm: Floats
    size: tuple[int, int] | None
    """Of the labelled frames, where the file gives it."""
    model: str

    def read(self, place: int) -> tuple[NDArray[Any], Label]:
        """The 8-bit RGB picture and the labels of `numbers[place]`."""
        path, (fx, fy, cx, cy, *distortion) = self.path / self.files[place], self.intrinsics[place]
        if (image := read_image_file(path)) is None:
            raise InfluxError(f"Cannot read {path} as a picture. Extract that video again.")
        height, width = image.shape[:2]
        if self.size and self.size != (width, height):
            raise InfluxError(
                f"{path} is {width}×{height}, but its label is for {self.size[0]}×{self.size[1]}. "
                "Give the frames at the size that they were labelled at."
            )
        if not self.size and max(abs(cx / width - 0.5), abs(cy / height - 0.5)) > _OFF_CENTRE:
            raise InfluxError(
                f"{path} is {width}×{height}, but its label's principal point is ({cx:.0f}, {cy:.0f}). "
                "Give the frames at the size that they were labelled at."
            )
        lfl_mm = float(self.lfl_mm[place])
        focus_m = _focus_from_lens_mm(lfl_mm, self.sensor_focus_mm[place]) / 1000
        known: dict[str, Any] = {"HW": (height, width), "LFL": lfl_mm, "focus_distance": focus_m}
        known.update(K=intrinsic_matrix(fx, fy, cx, cy), distortion=np.array(distortion), model=self.model)
        return image, as_label(known)


def _focus_from_lens_mm(lfl_mm: float, from_sensor_mm: Any) -> float:
    """The LTO of the thin lens with LTO + CFL = `from_sensor_mm`, or NaN if there is none."""
    with np.errstate(all="ignore"):
        return float(from_sensor_mm / 2 * (1 + np.sqrt(1 - 4 * lfl_mm / from_sensor_mm)))


def find_real_videos(file: Path, frames: Path, extrapolated: bool) -> list[RealVideo]:
    """The file's videos that have a folder in `frames`. The pictures of an only video may lie in `frames`."""
    if not file.is_file():
        raise InfluxError(f"{file} is not a file. Give an InFlux ground-truth file.")
    truths = read_truth(file, extrapolated=extrapolated)
    folders = {name: frames / name for name in truths if (frames / name).is_dir()}
    if len(truths) == 1 and not folders and frames.is_dir():
        folders = dict.fromkeys(truths, frames)
    if not folders:
        raise InfluxError(
            f"{frames} has no folder for a video of {file.name}, such as {next(iter(truths))}. "
            "Extract each video's frames into a folder of its name."
        )
    if absent := [name for name in truths if name not in folders]:
        message = f"Left out {len(absent)} of {len(truths)} videos. The first: {absent[0]} is not in {frames}"
        warnings.warn(message, stacklevel=3)
    videos = [_paired(folder, name, truths[name]) for name, folder in folders.items()]
    if not any(video.files for video in videos):
        raise InfluxError(f"{file} has only NaN for these frames. Try its extrapolated labels.")
    return videos


def _paired(folder: Path, name: str, truth: Truth) -> RealVideo:
    files = image_names(folder)
    # One picture more or less would give every later one the label of its neighbour.
    if len(files) != truth.frames[-1] + 1:
        raise InfluxError(
            f"{folder} holds {len(files)} pictures, but {name} has {truth.frames[-1] + 1} frames. "
            "Extract that video again."
        )
    known = ~np.isnan(truth.intrinsics).any(axis=1)
    frames = truth.frames[known]
    labels = truth.intrinsics[known], truth.zoom_mm[known], truth.focus_mm[known]
    return RealVideo(
        folder,
        name,
        frames + 1,
        tuple(files[frame] for frame in frames),
        *labels,
        truth.size,
        truth.model.name,
    )
