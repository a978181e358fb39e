"""The errors of an estimated path, which is known only up to a similarity."""

import re
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, length, nearest_rotation
from ..errors import InfluxError
from ..formats.trajectory import Trajectory

_MIN_POSES = 3
_STILL = 1e-6
# TUM's own tools pair poses that lie within this.
_MAX_GAP_S = 0.02


@dataclass(frozen=True)
class TrajectoryErrors:
    """Root mean squares over the frames that have a pose. Lengths are in the truth's unit."""

    frames: int
    posed: int
    path_length: float
    """Of the truth, over the posed frames, so that leaving frames out earns nothing."""
    ate: float
    ate_percent: float | None
    """Of the path's length. None for a camera that stays in place."""
    rotation_deg: float
    rpe_translation: float
    rpe_rotation_deg: float
    """Both relative errors are from one posed frame to the next."""


def trajectory_errors(truth: Floats, estimate: Floats) -> TrajectoryErrors:
    """Both are (frames, 4, 4) from the camera to the world, and the estimate is NaN where it has no pose."""
    posed = np.isfinite(estimate).all(axis=(1, 2))
    if posed.sum() < _MIN_POSES:
        raise InfluxError(f"A path needs {_MIN_POSES} poses to be scored, and {posed.sum()} match the truth.")
    (true_turns, true_places), (turns, places) = (
        (T[posed, :3, :3], T[posed, :3, 3] - T[posed, :3, 3].mean(axis=0)) for T in (truth, estimate)
    )
    # Umeyama's alignment.
    aligned = places @ nearest_rotation(true_places.T @ places).T
    scale = np.sum(aligned * true_places) / max(np.sum(places**2), 1e-300)
    ate, path_length = _rms(length(scale * aligned - true_places)), length(np.diff(true_places, axis=0)).sum()
    # A straight path leaves the turn about itself open, so orientations get an alignment of their own.
    offsets = true_turns @ _inverse(turns)
    true_steps, steps = (
        np.einsum("nji,nj->ni", R[:-1], np.diff(p, axis=0))
        for R, p in ((true_turns, true_places), (turns, scale * places))
    )
    return TrajectoryErrors(
        frames=len(truth),
        posed=int(posed.sum()),
        path_length=float(path_length),
        ate=ate,
        ate_percent=float(100 * ate / path_length) if path_length > _STILL * len(places) else None,
        rotation_deg=_rms(_degrees(offsets @ nearest_rotation(offsets.sum(axis=0)).T)),
        rpe_translation=_rms(length(steps - true_steps)),
        rpe_rotation_deg=_rms(_degrees(offsets[1:] @ _inverse(offsets[:-1]))),
    )


def paired_poses(truth: Trajectory, estimate: Trajectory) -> tuple[Floats, Floats]:
    """The truth's poses, and for each the estimate's or NaN."""
    rows = _truth_rows(truth, estimate)
    poses = np.full_like(truth.poses, np.nan)
    poses[rows[rows >= 0]] = estimate.poses[rows >= 0]
    return truth.poses, poses


def _truth_rows(truth: Trajectory, estimate: Trajectory) -> Ints:
    """For each pose of the estimate, or -1."""
    count, times_s = len(truth.poses), estimate.times_s
    if truth.names and set(truth.names) & set(estimate.names):
        rows = {name: row for row, name in enumerate(truth.names)}
        return np.array([rows.get(name, -1) for name in estimate.names])
    if len(estimate.poses) == count and (truth.frames is not None or times_s is None):
        return np.arange(count)
    if estimate.names and truth.frames is None:
        # TUM's images are named by their times.
        stamps = [re.search(r"\d+\.\d+", name) for name in estimate.names]
        times_s = np.array([float(stamp[0]) for stamp in stamps if stamp]) if all(stamps) else None
    # Some trackers write the frame's number for its time.
    numbered = times_s is not None and truth.frames is not None and not (times_s % 1).any()
    if times_s is not None and truth.times_s is not None and not numbered and count > 1:
        return _nearest(truth.times_s, times_s, min(float(np.median(np.diff(truth.times_s))) / 2, _MAX_GAP_S))
    frames = times_s if numbered else _numbered(estimate.names, count) if estimate.names else estimate.frames
    if frames is None or not count:
        raise InfluxError(
            f"The {len(estimate.poses):,} poses cannot be paired with the truth's {count:,}. Give one for each "
            "frame, or number the images or the timestamps by frame, from 0."
        )
    return _nearest(np.arange(count) if truth.frames is None else truth.frames, frames, 0)


def _numbered(names: tuple[str, ...], count: int) -> Ints | None:
    """The frame of each image, by the one number that differs among their names."""
    numbers = [[*map(int, re.findall(r"\d{1,15}", name))] for name in names]
    differing = [column for column in zip(*numbers, strict=False) if len(set(column)) == len(names)]
    if len(differing) != 1:
        return None
    frames = np.array(differing[0])
    return frames - (frames.min() > 0 and (frames.max() == count or "Image_1_0_" in names[0]))


def _nearest(rising: Floats | Ints, wanted: Floats | Ints, tolerance: float) -> Ints:
    rows = np.searchsorted((rising[1:] + rising[:-1]) / 2, wanted)
    return np.where(np.abs(rising[rows] - wanted) <= tolerance, rows, -1)


def _inverse(rotations: Floats) -> Floats:
    return rotations.transpose(0, 2, 1)


def _degrees(rotations: Floats) -> Floats:
    """By the chord, which unlike the trace keeps its precision at small angles."""
    chords = np.linalg.norm(rotations - np.eye(3), axis=(1, 2))
    return np.degrees(2 * np.arcsin(np.minimum(chords / np.sqrt(8), 1)))


def _rms(values: Floats) -> float:
    return float(np.sqrt(np.mean(values**2)))
