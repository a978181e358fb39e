"""The trajectories among the predictions of `influx-rig score`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ...dataset.inventory import named_folders, take_inventory
from ...errors import InfluxError
from ...formats.trajectory import Trajectory, is_trajectory, read_trajectory
from ...progress import Progress
from ...scoring.trajectory import paired_poses, trajectory_errors
from ..columns import aligned, printable

_COLUMNS = {
    "frames": "frames",
    "posed": "posed",
    "path_length": "path",
    "ate": "ATE",
    "ate_percent": "ATE %",
    "rotation_deg": "rotation °",
    "rpe_translation": "RPE",
    "rpe_rotation_deg": "RPE °",
}


def score_paths(truth: Path, paths: Sequence[Path], progress: Progress) -> dict[str, dict[str, Any]]:
    results = {}
    for path in paths:
        errors = trajectory_errors(*paired_poses(_true_path(truth, path), read_trajectory(path)))
        if errors.posed < errors.frames:
            progress.note(
                f"{path} has a pose for {errors.posed:,} of {errors.frames:,}, and only those count"
            )
        results[str(path)] = asdict(errors)
    return results


def paths_table(results: Mapping[str, dict[str, Any]]) -> str:
    def shown(value: float | None) -> str:
        return "-" if value is None else str(value) if isinstance(value, int) else f"{round(value, 6):.3g}"

    rows = [[printable(name), *(shown(result[key]) for key in _COLUMNS)] for name, result in results.items()]
    return aligned([["Trajectory", *_COLUMNS.values()], *rows])


def _true_path(truth: Path, estimate: Path) -> Trajectory:
    if is_trajectory(truth):
        return read_trajectory(truth)
    if not truth.is_dir():
        raise InfluxError(
            f"{truth} has no poses for {estimate}. Give a video's folder, or a TUM or KITTI file."
        )
    folders = [*named_folders(truth).values()]
    if len(folders) > 1 and len(folders := [each for each in folders if each.name == estimate.stem]) != 1:
        raise InfluxError(f"{truth} holds several videos. Give one's folder, or name {estimate} after it.")
    held = take_inventory(folders[0])
    frames = np.arange(held.frames)
    return Trajectory(np.array([held.label(n + 1).T for n in range(held.frames)]), frames, frames / held.fps)
