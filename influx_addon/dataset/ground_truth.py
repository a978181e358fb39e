"""InFlux's ground-truth file: `{video: {"0": {intrinsics_gt, intrinsics_gt_extrapolated, lens_metadata}}}`.

Each frame also has our `image_size`, `[width, height]`: any key beside the videos would be taken for a video.
Frames count from 0. Focus is measured from the sensor, as on a real lens's scale. The format names no pixel
convention, so centres stay at +0.5.
"""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ..io.atomic import atomic_write
from ..optics.lut import INTRINSICS
from .labels import Label


def named_intrinsics(label: Label) -> dict[str, float]:
    values = (*label.K[(0, 1, 0, 1), (0, 1, 2, 2)], *label.distortion)
    return dict(zip(INTRINSICS, map(float, values), strict=True))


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
        "image_size": [int(side) for side in label.HW[::-1]],
    }
