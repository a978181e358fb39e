"""InFlux's ground-truth file: `{video: {"0": {intrinsics_gt, intrinsics_gt_extrapolated, lens_metadata}}}`.

Each frame also has our `image_size`, `[width, height]`: any key beside the videos would be taken for a video.
Frames count from 0. Focus is measured from the sensor, as on a real lens's scale. The format names no pixel
convention, so centres stay at +0.5. A fisheye has k3 and k4 in place of p1 and p2, so that a reader which
knows only Brown-Conrady fails on it.
"""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Size
from ..errors import InfluxError
from ..formats.influx_benchmark import Truth, read_truth_file
from ..io.atomic import atomic_write
from ..optics.models import OPENCV, OPENCV_FISHEYE
from .inventory import named_folders, take_inventory
from .labels import Label, cameras_of


def named_intrinsics(label: Label) -> dict[str, float]:
    if label.model not in (OPENCV.name, OPENCV_FISHEYE.name):
        raise InfluxError(f"This format holds no {label.model} camera. Export to COLMAP.")
    return label.camera.parameters()


def focus_from_sensor_m(label: Label) -> float:
    """LTO + CFL."""
    return label.focus_distance + label.CFL / 1000


def write_ground_truth(videos: Iterable[tuple[str, Sequence[Label]]], path: Path) -> None:
    """One video at a time, since a whole dataset's entries would fill gigabytes of memory."""
    with atomic_write(path) as partial, partial.open("w", encoding="utf-8") as file:
        file.write("{")
        for index, (name, labels) in enumerate(videos):
            frames = {str(frame): _entry(label) for frame, label in enumerate(labels)}
            file.write(f"{',' * (index > 0)}\n{json.dumps(name)}: {json.dumps(frames)}")
        file.write("\n}\n")


def _entry(label: Label) -> dict[str, Any]:
    intrinsics = named_intrinsics(label)
    return {
        "intrinsics_gt": intrinsics,
        "intrinsics_gt_extrapolated": intrinsics,
        "lens_metadata": {"focal_length_mm": label.LFL, "focus_distance_m": focus_from_sensor_m(label)},
        "image_size": [int(side) for side in label.size],
    }


def read_truth(path: Path, size: Size | None = None, *, extrapolated: bool = False) -> dict[str, Truth]:
    """Our folders, an InFlux ground-truth file or one lens's calibration. `size` is for videos that give none."""
    if path.is_dir():
        return _folder_truths(path)
    return read_truth_file(path, size, extrapolated=extrapolated)


def _folder_truths(root: Path) -> dict[str, Truth]:
    inventories = ((name, take_inventory(folder)) for name, folder in named_folders(root).items())
    return {name: _truth_of([held.label(n + 1) for n in range(held.frames)]) for name, held in inventories}


def _truth_of(labels: list[Label]) -> Truth:
    return Truth(
        frames=np.arange(len(labels)),
        intrinsics=np.array([list(named_intrinsics(label).values()) for label in labels]),
        zoom_mm=np.array([label.LFL for label in labels]),
        focus_mm=1000 * np.array([focus_from_sensor_m(label) for label in labels]),
        size=labels[0].size,
        model=cameras_of(labels).model,
    )
