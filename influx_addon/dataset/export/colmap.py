"""A COLMAP model as text. Its camera axes and pixel centres are ours, and its poses go from world to camera."""

import numpy as np

from ...arrays import Floats
from .folders import Files
from .points import surface_points
from .source import Source


def colmap_files(source: Source) -> Files:
    source.need_poses()
    yield from source.images()
    seen: dict[int, list[str]] = {number: [] for number in source.labels}
    points = ["# POINT3D_ID X Y Z R G B ERROR, then IMAGE_ID POINT2D_IDX for each observation"]
    for identity, point in enumerate(surface_points(source), 1):
        track = []
        for number, (x, y) in point.track.items():
            track += [number, len(seen[number])]
            seen[number].append(f"{x:.4f} {y:.4f} {identity}")
        points.append(_line(identity, *point.position_m.tolist(), *point.colour, 0, *track))

    pinhole = all(label.camera.is_pinhole for label in source.labels.values())
    cameras = ["# CAMERA_ID MODEL WIDTH HEIGHT PARAMS"]
    images = [
        "# IMAGE_ID QW QX QY QZ TX TY TZ CAMERA_ID NAME, and on the next line X Y POINT3D_ID for each point"
    ]
    for number, label in source.labels.items():
        lens = list(label.camera.parameters().values())
        model, lens = ("PINHOLE", lens[:4]) if pinhole else (label.model, lens)
        cameras.append(_line(number, model, *label.size, *lens))
        rotation = label.T[:3, :3].T
        pose = [*_quaternion(rotation).tolist(), *(-rotation @ label.T[:3, 3]).tolist()]
        images += [_line(number, *pose, number, source.image_name(number)), _line(*seen[number])]
    for name, lines in (("points3D", points), ("images", images), ("cameras", cameras)):
        yield f"{name}.txt", "".join(f"{line}\n" for line in lines).encode("ascii")


def _quaternion(rotation: Floats) -> Floats:
    """w, x, y, z. The matrix below is 4·q·qᵀ, and its largest row loses no precision at any angle."""
    trace, skew = np.trace(rotation), rotation - rotation.T
    outer = np.empty((4, 4))
    outer[0] = outer[:, 0] = 1 + trace, skew[2, 1], skew[0, 2], skew[1, 0]
    outer[1:, 1:] = rotation + rotation.T + (1 - trace) * np.eye(3)
    row = outer[outer.diagonal().argmax()]
    return row / np.copysign(np.linalg.norm(row), row[0])


def _line(*values: object) -> str:
    return " ".join(map(str, values))
