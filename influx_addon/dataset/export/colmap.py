"""A COLMAP model as text. Its camera axes and pixel centres are ours, and its poses go from world to camera."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from ...arrays import length
from ...formats.cameras.track import quaternion
from ...optics.cameras import Camera
from .folders import Files
from .points import Point, surface_points
from .source import Source


def colmap_files(source: Source) -> Files:
    source.need_poses()
    yield from source.images()
    views = {number: (source.image_name(number), label.camera) for number, label in source.labels.items()}
    yield from model_files(views, surface_points(source))


def model_files(views: Mapping[int, tuple[str, Camera]], cloud: Iterable[Point]) -> Files:
    """From each image's name and posed camera, by its number."""
    seen: dict[int, list[str]] = {number: [] for number in views}
    points = ["# POINT3D_ID X Y Z R G B ERROR, then IMAGE_ID POINT2D_IDX for each observation"]
    for identity, point in enumerate(cloud, 1):
        track = []
        for number, (x, y) in point.track.items():
            track += [number, len(seen[number])]
            seen[number].append(f"{x:.4f} {y:.4f} {identity}")
        points.append(
            _line(identity, *point.position_m.tolist(), *point.colour, _error_px(point, views), *track)
        )

    pinhole = all(camera.is_pinhole for _, camera in views.values())
    cameras = ["# CAMERA_ID MODEL WIDTH HEIGHT PARAMS"]
    images = [
        "# IMAGE_ID QW QX QY QZ TX TY TZ CAMERA_ID NAME, and on the next line X Y POINT3D_ID for each point"
    ]
    for number, (name, camera) in views.items():
        lens = list(camera.parameters().values())
        model, lens = ("PINHOLE", lens[:4]) if pinhole else (camera.model.name, lens)
        cameras.append(_line(number, model, *camera.size, *lens))
        rotation = camera.pose_at()[:3, :3].T
        pose = [*quaternion(rotation).tolist(), *(-rotation @ camera.pose_at()[:3, 3]).tolist()]
        images += [_line(number, *pose, number, name), _line(*seen[number])]
    for name, lines in (("points3D", points), ("images", images), ("cameras", cameras)):
        yield f"{name}.txt", "".join(f"{line}\n" for line in lines).encode("ascii")


def _error_px(point: Point, views: Mapping[int, tuple[str, Camera]]) -> float:
    """The mean reprojection error. Unless measured, it comes only of giving a rolling shutter one pose."""
    if point.error_px is not None:
        return round(point.error_px, 4)
    misses = [
        length(replace(camera, T_edges=None).from_world(point.position_m)[0] - pixel)
        for number, pixel in point.track.items()
        if (camera := views[number][1]).T_edges is not None
    ]
    return round(float(np.nansum(misses)) / len(point.track), 4) if misses else 0


def _line(*values: object) -> str:
    return " ".join(map(str, values))
