"""The rules about `calibration.json`, and the cameras' overlap."""

from itertools import pairwise

import numpy as np

from ...arrays import Floats, length
from ...errors import counted, name_list
from .. import rules
from ..calibration_file import Layout, Sensor, camera_index
from .contents import Contents
from .findings import Report

# Loose enough for a file whose numbers were rounded to four places.
_MATRIX_TOLERANCE = 2e-3
_ROOM_RADII_M = (8, 12, 18)
_WALK_MARGIN_M = 1.0


def check_cameras(contents: Contents, report: Report) -> None:
    if not (calibration := contents.calibration):
        return
    for sensor in calibration.sensors:
        if lacking := " and no ".join(sensor.lacks):
            report.breaks("calibration", f"{sensor.id} has no {lacking}. Add what is missing.")
    faults = [_fault(sensor, sensor.stated_matrix) for sensor in calibration.sensors]
    for fault in filter(None, faults):
        report.breaks("calibration", fault)
    sensors = contents.sensors
    report.passes("calibration", f"{counted(len(sensors), 'pinhole camera')} above the floor.")
    if _ids_match(contents, report):
        for index, clip in contents.clips.items():
            if clip.size != sensors[index].size and sensors[index].is_sized:
                sizes = "{}×{}, but {} is {}×{}".format(*sensors[index].size, clip.name, *clip.size)
                report.breaks(
                    "calibration", f"{sensors[index].id} is for {sizes}. Scale K and the frame size."
                )
    if len(sensors) > 1 and not any(faults):
        _check_overlap(contents, report)


def is_sound(sensor: Sensor) -> bool:
    """Whether other rules can rely on its geometry."""
    return not _fault(sensor, None)


def _fault(sensor: Sensor, stated: Floats | None) -> str:
    K, R = sensor.K, sensor.extrinsic[:, :3]
    if min(K[0, 0], K[1, 1]) <= 0 or np.abs(np.tril(K, -1) + np.diag([0, 0, K[2, 2] - 1])).max() > 1e-6:
        return f"{sensor.id}'s intrinsicMatrix must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]], with fx and fy above 0."
    if np.abs(R @ R.T - np.eye(3)).max() > _MATRIX_TOLERANCE or np.linalg.det(R) < 0:
        return f"{sensor.id}'s extrinsicMatrix is not [R t] with R a rotation. Remove its scale or mirroring."
    if stated is not None:
        # Without K, the rows are of one size.
        unscaled = np.linalg.solve(K, stated)
        unscaled /= np.cbrt(np.linalg.det(unscaled[:, :3]))
        if np.abs(unscaled - sensor.extrinsic).max() > _MATRIX_TOLERANCE * np.abs(sensor.extrinsic).max():
            return f"{sensor.id}'s cameraMatrix is not a multiple of K·[R t]. Compute it again from the other two."
    if sensor.position_m[2] <= 0:
        return (
            f"{sensor.id} is at Z = {sensor.position_m[2]:.3g}, not above the floor. [R t] must go from the world "
            "to the camera, with Z up and the floor at Z = 0."
        )
    if not len(rules.floor_samples(sensor)):
        return (
            f"{sensor.id} sees no floor within {rules.FLOOR_RANGE_M:g} m. Tilt it down, or give [R t] in metres "
            "with the camera's y down and z forward."
        )
    return ""


def _ids_match(contents: Contents, report: Report) -> bool:
    ids = [sensor.id for sensor in contents.sensors]
    if [camera_index(id) for id in ids] != list(range(len(ids))):
        report.breaks(
            "sensor-ids",
            f"The ids are {name_list(ids)}. Use Camera, Camera_01, … or cam_00, cam_01, …, with no gap.",
        )
    elif len(ids) != contents.camera_count:
        report.breaks(
            "sensor-ids",
            f"Sensors: {len(ids)}. Videos: {contents.video_count}. Give each video its own sensor.",
        )
    else:
        report.passes("sensor-ids", f"{name_list(ids)}.")
        return True
    return False


def _check_overlap(contents: Contents, report: Report) -> None:
    sensors, floor = contents.sensors, contents.layout or _walked_floor(contents)
    shares = report.measures["overlaps"] = [
        rules.framed_overlaps(a, [b], floor)[0] for a, b in pairwise(sensors)
    ]
    for (sensor, following), share in zip(pairwise(sensors), shares, strict=True):
        if share >= rules.MIN_OVERLAP:
            continue
        found = f"{following.id} sees {percent(share)} of {sensor.id}'s floor"
        if not contents.layout and _overlaps_in_some_room(sensor, following):
            report.advises(
                "overlap",
                f"{found}, but no file says where the walls are, and in a smaller room it would see the "
                f"{rules.MIN_OVERLAP:.0%} that it must. Give the floor map and its origin_m to be sure.",
            )
        else:
            report.breaks(
                "overlap", f"{found}, and must see {rules.MIN_OVERLAP:.0%}. {_way_out(sensors, floor)}"
            )
    report.passes("overlap", f"Each camera shares with the next: {', '.join(map(percent, shares))}.")


def percent(share: float) -> str:
    """Rounded down, so that a share under a limit never reads as the limit."""
    return f"{int(100 * share)}%"


def _walked_floor(contents: Contents) -> Layout | None:
    """Where no map says how far the floor reaches, the people's walks do."""
    if not (contents.truth and len(contents.truth.locations_m)):
        return None
    places = contents.truth.locations_m[:, :2]
    (x, y), (width, depth) = places.min(axis=0) - _WALK_MARGIN_M, np.ptp(places, axis=0) + 2 * _WALK_MARGIN_M
    return Layout(100, (x, y), (round(100 * width), round(100 * depth)))


def _overlaps_in_some_room(sensor: Sensor, following: Sensor) -> bool:
    floor = rules.floor_samples(sensor)
    away_m, shared = length(floor - sensor.position_m[:2]), rules.floor_in_view(following, floor)
    rooms = (shared[away_m < radius_m] for radius_m in _ROOM_RADII_M)
    return any(room.size and room.mean() >= rules.MIN_OVERLAP for room in rooms)


def _way_out(sensors: tuple[Sensor, ...], floor: Layout | None) -> str:
    """Another order, if going on from some camera to the best that is left gives one that passes."""
    shares = [rules.framed_overlaps(sensor, sensors, floor) for sensor in sensors if len(sensors) <= 16]
    for first in range(len(shares)):
        order = [first]
        while left := [index for index in range(len(shares)) if index not in order]:
            order.append(max(left, key=shares[order[-1]].__getitem__))
        if all(shares[a][b] >= rules.MIN_OVERLAP for a, b in pairwise(order)):
            return f"Number the cameras in the order {', '.join(sensors[index].id for index in order)}."
    return "Turn them towards the same floor, or add a camera between them."
