"""The rules about the floor map, and the points that tie it to the cameras."""

from itertools import combinations

import cv2
import numpy as np

from ...arrays import Bools, Floats, length
from ...errors import name_list
from .. import files, rules
from ..calibration_file import Sensor, project
from .cameras import is_sound, percent
from .contents import Contents
from .findings import Report

# These are our own limits, wide enough for points that were picked by hand.
_MAX_MISS_SHARE = 0.005
"""Of the frame's width."""
_MAX_MAP_MISS_M = 0.3
_MAX_SCALE_ERROR = 0.05
_MIN_FLATNESS = 0.02
_MAX_SETS_COMPARED = 16


def check_alignment(contents: Contents, report: Report) -> None:
    if contents.map_size:
        report.passes("layout", "{}×{} px.".format(*contents.map_size))
        if contents.pixels_per_metre:
            report.passes("layout-scale", f"{contents.pixels_per_metre:.5g} pixels per metre.")
        else:
            report.advises(
                "layout-scale",
                f'Measure the map\'s scale, and save it in {files.LAYOUT_SCALE} as {{"pixels_per_metre": 50}}.',
            )
    if contents.alignment is None or not _is_usable(contents.alignment, contents, report):
        return
    points = contents.alignment.copy()
    cameras = range(points.shape[1] - 1)
    for index in set(cameras) & set(contents.distortions):
        lens, size = contents.distortions[index], contents.frame_size(index)
        points[:, index] = files.rectified_alignment(points[:, index], lens, size)
    sensors = contents.sensors[: len(cameras)]
    if (lost := np.isnan(points[:, 0, 0] + points[:, -2, 0])).any():
        report.breaks(
            "alignment-agreement",
            f"The lens model has no ray for {_sets(lost)}. Correct {files.DISTORTION}, or pick points farther in.",
        )
    elif _same_winding(points, report):
        if len(sensors) == len(cameras) and all(map(is_sound, sensors)):
            _check_with_cameras(points, sensors, contents, report)
        else:
            _check_as_planes(points, contents, report)


def _view_names(points: Floats) -> list[str]:
    return [*map(files.camera_name, range(points.shape[1] - 1)), "the map"]


def _sets(which: Bools) -> str:
    return f"set{'s' * int(which.sum() > 1)} {name_list([str(n + 1) for n in np.flatnonzero(which)])}"


def _is_usable(points: Floats, contents: Contents, report: Report) -> bool:
    sets, views = points.shape[:2]
    faults = []
    if sets < rules.MIN_ALIGNMENT_SETS:
        faults.append(f"It has {sets} of the {rules.MIN_ALIGNMENT_SETS} point sets that it needs. Add more.")
    if contents.camera_count and views != min(contents.camera_count, 2) + 1:
        form = "[[cam_00], [map]]" if views == 3 else "[[cam_00], [cam_01], [map]]"
        faults.append(
            f"With {'one camera' if views == 3 else 'two or more cameras'}, write each set as {form}."
        )
    sizes = [*map(contents.frame_size, range(views - 1)), contents.map_size]
    for name, view, size in zip(_view_names(points), points.swapaxes(0, 1), sizes, strict=True):
        if size and (outside := ~rules.inside(view, size)).any():
            faults.append(
                f"{name} is {size[0]}×{size[1]} px, so {_sets(outside)} cannot be in it. Pick again."
            )
        elif sets >= rules.MIN_ALIGNMENT_SETS and not _is_spread(view):
            faults.append(
                f"In {name}, no four points are free of three on a line. Spread them over the floor."
            )
    for fault in faults:
        report.breaks("alignment", f"{files.ALIGNMENT}: {fault}")
    report.passes("alignment", f"{sets} point sets.")
    return not faults


def _flatness(triangles: Floats) -> Floats:
    """Each `(..., 3, 2)` triangle's height over its longest side, signed by the way that it turns."""
    sides = triangles - np.roll(triangles, 1, axis=-2)
    return np.linalg.det(sides[..., :2, :]) / np.maximum(length(sides).max(axis=-1) ** 2, 1e-30)


def _groups(count: int, size: int) -> list[tuple[int, ...]]:
    chosen = np.linspace(0, count - 1, min(count, _MAX_SETS_COMPARED)).round().astype(int).tolist()
    return list(combinations(chosen, size))


def _is_spread(view: Floats) -> bool:
    """Whether some four of the points fix a homography."""
    fours = view[np.array(_groups(len(view), 4))]
    return bool((np.abs(_flatness(fours[:, np.array(_groups(4, 3))])) > _MIN_FLATNESS).all(axis=1).any())


def _same_winding(points: Floats, report: Report) -> bool:
    """Every view of the floor from above sees three points go round the same way. It needs no calibration."""
    triples = np.array(_groups(len(points), 3))
    turns = _flatness(points[triples].transpose(2, 0, 1, 3))
    # An unknown lens can bend a thin triangle over.
    clear = (np.abs(turns) > 5 * _MIN_FLATNESS).all(axis=0)
    for name, view in zip(_view_names(points)[1:], turns[1:], strict=True):
        if (opposed := clear & (view * turns[0] < 0)).any():
            sets = np.isin(np.arange(len(points)), triples[opposed][0])
            report.breaks(
                "alignment-agreement",
                f"The points of {_sets(sets)} go round one way in cam_00 and the other way in {name}. Check "
                "that each set is one spot, that points are [x, y] with y down, and that nothing is mirrored.",
            )
            return False
    return True


def _check_with_cameras(
    points: Floats, sensors: tuple[Sensor, ...], contents: Contents, report: Report
) -> None:
    seen = list(zip(sensors, points.swapaxes(0, 1), strict=False))
    guesses = np.array([sensor.on_floor(view) for sensor, view in seen])
    misses = np.max([length(sensor.project(guesses) - view) for sensor, view in seen], axis=0)
    misses = np.nan_to_num(misses, nan=np.inf, posinf=np.inf)
    # The camera that is nearer to a point places it better.
    floor_m, miss_px = guesses[misses.argmin(axis=0), np.arange(len(points))], misses.min(axis=0)
    if (wrong := miss_px > _MAX_MISS_SHARE * sensors[0].size[0]).any():
        worst_px = miss_px.max()
        by = (
            f"miss one spot on the floor by up to {worst_px:.0f} px"
            if worst_px < np.inf
            else "miss the floor"
        )
        report.breaks(
            "alignment-agreement",
            f"By {files.CALIBRATION}, the rays of {_sets(wrong)} {by}. Pick them again on the floor itself, in the "
            f"raw images, and give each distorted camera its {files.DISTORTION}.",
        )
        return
    # As complex numbers, a similarity with no mirroring is a straight line.
    floor, on_map = floor_m @ (1, 1j), points[:, -1] @ (1, -1j)
    floor, on_map = floor - floor.mean(), on_map - on_map.mean()
    factor = np.vdot(floor, on_map) / max(np.vdot(floor, floor).real, 1e-30)
    scale, layout, map_miss_px = float(abs(factor)), contents.layout, np.abs(factor * floor - on_map)
    stated = contents.pixels_per_metre
    if map_miss_px.max() > _MAX_MAP_MISS_M * scale:
        report.breaks(
            "alignment-agreement",
            f"On the map, set {map_miss_px.argmax() + 1} is {map_miss_px.max():.0f} px from where the cameras put "
            "it. Pick it again, and check that the map is not stretched.",
        )
    elif stated and abs(stated / scale - 1) > _MAX_SCALE_ERROR:
        report.breaks(
            "layout-scale",
            f"The map has {scale:.4g} pixels per metre by the alignment points, not {stated:.4g}. Correct it.",
        )
    elif layout:
        map_miss_px = length(layout.to_pixels(floor_m) - points[:, -1])
        if map_miss_px.max() > _MAX_MAP_MISS_M * scale:
            report.breaks(
                "alignment-agreement",
                f"The map's points lie up to {map_miss_px.max():.0f} px from where {files.LAYOUT_SCALE} puts them. "
                "Pick them again, or correct or remove its origin_m.",
            )
    worst = {"cameras": float(miss_px.max()), "map": float(map_miss_px.max())}
    report.measures["alignment_error_px"] = worst
    report.passes(
        "alignment-agreement",
        "Within {cameras:.1f} px in the cameras, and {map:.1f} px on the map.".format(**worst),
    )


def _check_as_planes(points: Floats, contents: Contents, report: Report) -> None:
    """With no calibration, each camera must still see the map through one homography."""
    report.passes("alignment-agreement", "The points fit one flat floor in every view.")
    on_map, framed = points[:, -1], []
    grid = (np.indices((100, 100)).reshape(2, -1).T + 0.5) / 100 * (contents.map_size or 0)
    for index, view in enumerate(points.swapaxes(0, 1)[:-1]):
        size, matrix = contents.frame_size(index), _homography(on_map, view)
        misses = length(project(matrix, on_map) - view)
        if not misses.max() <= 2 * _MAX_MISS_SHARE * size[0]:
            report.advises(
                "alignment-agreement",
                f"No flat floor fits the points in {files.camera_name(index)} and on the map. Check each set, "
                f"beginning with set {np.argmax(misses) + 1}, or give the camera its {files.DISTORTION}.",
            )
            return
        framed.append(rules.inside(project(matrix, grid), size))
    if len(framed) == 2 and contents.map_size and not contents.calibration:
        share = float((framed[0] & framed[1]).sum() / max(framed[0].sum(), 1))
        found = f"By the alignment points, cam_01 sees about {percent(share)} of what cam_00 sees of the map"
        if share < rules.MIN_OVERLAP:
            report.advises(
                "overlap", f"{found}. Unless walls hide the rest, turn them to share {rules.MIN_OVERLAP:.0%}."
            )
        report.passes(
            "overlap", f"{found}." + " Later pairs take a calibration." * (contents.camera_count > 2)
        )


def _homography(source: Floats, target: Floats) -> Floats:
    """Signed so that the first source point lies in front of the camera. NaN if none fits."""
    matrix = cv2.findHomography(source, target)[0]
    return np.full((3, 3), np.nan) if matrix is None else matrix * np.sign(matrix[2] @ [*source[0], 1])
