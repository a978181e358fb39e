"""What the overlay shows, as lines and faces in the scene's units. None of it casts a ray or changes the frame."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ....arrays import Floats
from ....dataset.labels import Label
from ....errors import InfluxError
from ...scene import keys
from ...scene.timeline import metres_per_unit
from ...shot.path_keys import rejected_views
from ..readout import is_pinhole, metres, sharp_range_m, shown_camera
from ..selection import CUBE
from ..settings import read_value

_MAX_PATH_POINTS = 300
_MAX_REJECTED = 200
_MARK_M = 0.05
_AIMS = ("TRACK_TO", "DAMPED_TRACK", "LOCKED_TRACK", "COPY_ROTATION", "LIMIT_ROTATION")
_FISHEYE_CELLS = 16
_FACE = np.array([[0, 1, 2], [0, 2, 3]])
_CUBE_EDGES = np.array([[a, a | bit] for a in range(8) for bit in (1, 2, 4) if not a & bit])


@dataclass(frozen=True)
class Guides:
    """By name: the ends of segments (n, 2, 3), triangles (n, 3, 3), and texts with their places."""

    lines: dict[str, Floats] = field(default_factory=dict)
    faces: dict[str, Floats] = field(default_factory=dict)
    texts: dict[str, tuple[str, Floats]] = field(default_factory=dict)


def guides_of(scene: Any, label: Label) -> Guides:
    guides, unit_m = Guides(), metres_per_unit(scene)
    _add_planes(guides, label, unit_m)
    guides.lines["path"] = _strip(_path(scene))
    views = rejected_views(scene.camera)[:_MAX_REJECTED]
    gazes = np.stack([views[:, :3], views[:, :3] + views[:, 3:] * 4 * _MARK_M / unit_m], axis=1)
    guides.lines["rejected"] = np.concatenate([_crosses(views[:, :3], _MARK_M / unit_m), gazes])
    # The panel reports a setting that does not parse.
    with suppress(InfluxError):
        waypoints, box = (
            np.reshape(read_value(scene, f"path.{k}"), (-1, 3)) / unit_m for k in ("waypoints", "box")
        )
        guides.lines["waypoints"] = _crosses(waypoints, 2 * _MARK_M / unit_m)
        if len(box):
            guides.lines["box"] = np.where(CUBE < 0, box[0], box[1])[_CUBE_EDGES]
    return guides


def frame_corners(label: Label, depth_m: float, unit_m: float) -> Floats:
    """The corners of Blender's camera view at a depth, clockwise from its top left."""
    width, height = label.size
    corners = np.array([[0, 0, 1], [width, 0, 1], [width, height, 1], [0, height, 1]])
    return (label.T[:3, 3] + corners @ np.linalg.inv(label.K).T @ label.T[:3, :3].T * depth_m) / unit_m


def veils_of(scene: Any, label: Label) -> Guides:
    """For camera view: the planes before which (`near`) and behind which (`far`) a surface is blurred."""
    guides, unit_m, data = Guides(), metres_per_unit(scene), scene.camera.data
    if not is_pinhole(label.f_number):
        for name, depth_m in zip(("near", "far"), sharp_range_m(label), strict=True):
            if data.clip_start < depth_m / unit_m < data.clip_end:
                guides.faces[name] = _triangles((label.T[:3, 3] + _ray_mesh(label) * depth_m) / unit_m)
    return guides


def _add_planes(guides: Guides, label: Label, unit_m: float) -> None:
    rays, eye = _ray_mesh(label) / unit_m, label.T[:3, 3] / unit_m
    outline = np.concatenate([rays[0, :-1], rays[:-1, -1], rays[-1, :0:-1], rays[:0:-1, 0], rays[:1, 0]])
    corners = outline[: -1 : len(rays) - 1]
    depths = {"near": label.near, "focus": label.focus_distance, "far": label.far}
    for corner, (name, depth_m) in zip((3, 0, 1), depths.items(), strict=True):
        guides.lines[name] = _strip(eye + outline * depth_m)
        guides.texts[name] = f"{name.title()} {metres(depth_m)}", eye + corners[corner] * depth_m
    guides.faces["focus"] = _triangles(eye + rays * label.focus_distance)
    end_m = max(depths.values())
    guides.lines["frustum"] = eye + corners[:, None] * [[0], [end_m]]
    if not label.camera.model.perspective:
        # An outline alone does not show that the focus lies on a sphere.
        middle = len(rays) // 2
        arcs = [_strip(eye + arc * label.focus_distance) for arc in (rays[middle], rays[:, middle])]
        guides.lines["focus"] = np.concatenate([guides.lines["focus"], *arcs])
    if not is_pinhole(label.f_number):
        first_m, last_m = sharp_range_m(label)
        ends = np.array([[first_m], [min(last_m, 1.25 * end_m)]])
        sides = eye + outline * ends[..., None]
        guides.lines["sharp"] = np.concatenate(
            [_strip(sides[0]), eye + corners[:, None] * ends, _strip(sides[1])]
        )
        guides.faces["sharp"] = _triangles(sides)


def _ray_mesh(label: Label) -> Floats:
    """From the camera to a square grid over the picture at a depth of 1: a plane, or a fisheye's part of a sphere."""
    camera = shown_camera(label)
    shares = np.linspace(0, 1, 2 if camera.model.perspective else _FISHEYE_CELLS + 1)
    pixels = np.stack(np.meshgrid(shares, shares), axis=-1) * camera.size
    return camera.unproject(camera.into_image_circle(pixels)) @ label.T[:3, :3].T


def _triangles(mesh: Floats) -> Floats:
    quads = np.stack([mesh[:-1, :-1], mesh[:-1, 1:], mesh[1:, 1:], mesh[1:, :-1]], axis=2)
    return quads[:, :, _FACE].reshape(-1, 3, 3)


def _path(scene: Any) -> Floats:
    """The camera's location keys over the scene's frames. A parent or a constraint would need each frame set."""
    camera = scene.camera
    curves = keys.curves(camera, ["location"])
    if (
        not curves
        or camera.parent
        or any(constraint.enabled and constraint.type not in _AIMS for constraint in camera.constraints)
    ):
        return np.empty((0, 3))
    count = min(scene.frame_end - scene.frame_start + 1, _MAX_PATH_POINTS)
    frames = np.linspace(scene.frame_start, scene.frame_end, count).tolist()
    points = np.tile(camera.location, (count, 1))
    for curve in curves:
        points[:, curve.array_index] = list(map(curve.evaluate, frames))
    return points + camera.delta_location


def _strip(points: Floats) -> Floats:
    return np.stack([points[:-1], points[1:]], axis=1)


def _crosses(points: Floats, size: float) -> Floats:
    arms = np.stack([-np.eye(3), np.eye(3)], axis=1) * size
    return (points[:, None, None] + arms).reshape(-1, 2, 3)
