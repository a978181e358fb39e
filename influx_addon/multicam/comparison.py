"""An estimated calibration against the true one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from ..arrays import Floats, length
from ..errors import InfluxError
from .calibration_file import Calibration, Layout, Sensor, camera_index, in_order
from .rules import floor_samples

_MIN_BASELINE_M = 0.1


@dataclass(frozen=True)
class PoseErrors:
    position_m: float
    rotation_deg: float
    floor_m: float
    """The median distance from a floor point in view to where the estimate puts its pixel on the floor."""
    floor_p95_m: float
    """Like the median, infinite if that many of the estimate's rays miss the floor."""


@dataclass(frozen=True)
class CameraErrors:
    id: str
    fx_percent: float
    fy_percent: float
    principal_point_px: float
    as_given: PoseErrors
    aligned: PoseErrors
    """Once the estimate's world is turned, scaled and shifted onto the true one."""


@dataclass(frozen=True)
class Comparison:
    cameras: tuple[CameraErrors, ...]
    missing: tuple[str, ...]
    """True sensors that the estimate lacks."""
    unknown: tuple[str, ...]
    """The estimate's sensors that the truth lacks."""
    turn_deg: float
    scale: float
    """True metres in each of the estimate's units."""
    shift_m: float


def compare(truth: Calibration, estimate: Calibration, layout: Layout | None = None) -> Comparison:
    """Sensors are paired by the video that their ids stand for. Floor points lie on `layout`, if given."""
    estimates = {_key(sensor): sensor for sensor in estimate.sensors}
    true = [sensor for sensor in in_order(truth.sensors) if _key(sensor) in estimates]
    if not true:
        raise InfluxError(
            f"The estimate has none of the true sensors. Name them alike, as in {truth.sensors[0].id!r}."
        )
    found = [_resized(estimates[_key(sensor)], sensor) for sensor in true]
    for sensor in (*true, *found):
        R = sensor.extrinsic[:, :3]
        if np.abs(R @ R.T - np.eye(3)).max() > 0.01 or np.linalg.det(R) < 0 or np.diag(sensor.K).min() <= 0:
            whose = "true" if any(sensor is other for other in true) else "estimated"
            raise InfluxError(
                f"The {whose} {sensor.id} is not a K with fx and fy above 0, and a rotation. Correct it."
            )
    turn, scale, shift = _world_fit(true, found)
    cameras = []
    for sensor, guess in zip(true, found, strict=True):
        R = guess.extrinsic[:, :3] @ turn.T
        position = scale * turn @ guess.position_m + shift
        moved = replace(guess, extrinsic=np.column_stack([R, -R @ position]))
        fx, fy = (100 * np.abs(np.diag(guess.K) / np.diag(sensor.K) - 1))[:2].tolist()
        centre_px, floor = float(length(guess.K[:2, 2] - sensor.K[:2, 2])), floor_samples(sensor, layout)
        poses = (_pose_errors(sensor, each, floor) for each in (guess, moved))
        cameras.append(CameraErrors(sensor.id, fx, fy, centre_px, *poses))
    missing = tuple(sensor.id for sensor in truth.sensors if _key(sensor) not in estimates)
    unknown = tuple(guess.id for key, guess in estimates.items() if key not in map(_key, true))
    return Comparison(tuple(cameras), missing, unknown, _angle_deg(turn), scale, float(length(shift)))


def _key(sensor: Sensor) -> int | str:
    index = camera_index(sensor.id)
    return sensor.id if index is None else index


def _resized(guess: Sensor, true: Sensor) -> Sensor:
    """An estimate from scaled videos, in the true frame's pixels."""
    factors = np.divide(true.size, guess.size) if true.is_sized and guess.is_sized else (1, 1)
    return replace(guess, K=np.diag([*factors, 1]) @ guess.K, size=true.size)


def _world_fit(true: Sequence[Sensor], found: Sequence[Sensor]) -> tuple[Floats, float, Floats]:
    """The rotation, scale and shift from the estimate's world to the true one.

    The rotation comes from the cameras' axes, since the positions of two cameras, or of a row, leave it open.
    """
    total = np.sum(
        [a.extrinsic[:, :3].T @ b.extrinsic[:, :3] for a, b in zip(true, found, strict=True)], axis=0
    )
    targets, places = (np.array([sensor.position_m for sensor in sensors]) for sensors in (true, found))
    spreads = [float(np.linalg.norm(points - points.mean(axis=0))) for points in (targets, places)]
    if spreads[0] > _MIN_BASELINE_M and spreads[1] > 0:
        left, _, right = np.linalg.svd(total)
        turn, scale = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right, spreads[0] / spreads[1]
    else:
        # A lone camera would fit exactly. Keeping the floor leaves its tilt and roll to be judged.
        angle = np.arctan2(total[1, 0] - total[0, 1], total[0, 0] + total[1, 1])
        turn = np.array([[np.cos(angle), -np.sin(angle), 0], [np.sin(angle), np.cos(angle), 0], [0, 0, 1]])
        scale = float(targets[0, 2] / places[0, 2]) if targets[0, 2] * places[0, 2] > 0 else 1.0
    return turn, scale, targets.mean(axis=0) - scale * turn @ places.mean(axis=0)


def _pose_errors(true: Sensor, guess: Sensor, floor_m: Floats) -> PoseErrors:
    misses = np.sort(length(guess.on_floor(true.project(floor_m)) - floor_m))
    # NaN, for a ray that misses the floor, sorts last.
    median, p95 = (misses[int(share * len(misses))] if len(misses) else np.nan for share in (0.5, 0.95))
    return PoseErrors(
        float(length(guess.position_m - true.position_m)),
        _angle_deg(guess.extrinsic[:, :3] @ true.extrinsic[:, :3].T),
        *(np.inf if np.isnan(miss) else float(miss) for miss in (median, p95)),
    )


def _angle_deg(rotation: Floats) -> float:
    return float(np.degrees(Rotation.from_matrix(rotation).magnitude()))
