"""Waypoints and boxes, in metres, from the objects that the artist has selected."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from ...arrays import Floats, length
from ...errors import InfluxError
from ..scene.timeline import metres_per_unit, view_layer

_ALONG_A_CURVE = 12
CUBE = np.array(list(product((-1, 1), repeat=3)), float)


def waypoints_of(scene: Any, objects: Sequence[Any]) -> Floats:
    """Points along a curve, if one is among the objects, or else their origins in the order of their names."""
    if not objects:
        raise InfluxError("Select a curve, or some empties, for the camera to pass through")
    curves = [obj for obj in objects if obj.type == "CURVE"]
    if curves:
        points = _in_world(scene, curves[0], _along(curves[0]))
    else:
        ordered = sorted(objects, key=lambda obj: obj.name)
        points = np.concatenate([_in_world(scene, obj, np.zeros((1, 3))) for obj in ordered])
    return points.round(4)


def box_of(scene: Any, objects: Sequence[Any]) -> Floats:
    """Opposite corners of the objects' bounds. An empty's are those of the cube that it is drawn as."""
    if not objects:
        raise InfluxError("Select an object, such as a cube empty, whose bounds the camera stays in")
    corners = np.concatenate(
        [
            _in_world(
                scene, obj, CUBE * obj.empty_display_size if obj.type == "EMPTY" else np.array(obj.bound_box)
            )
            for obj in objects
        ]
    )
    return np.array([corners.min(axis=0), corners.max(axis=0)]).round(4)


def _in_world(scene: Any, obj: Any, points: Floats) -> Floats:
    view_layer(scene).update()
    matrix = np.array(obj.matrix_world)
    return (points @ matrix[:3, :3].T + matrix[:3, 3]) * metres_per_unit(scene)


def _along(curve: Any) -> Floats:
    """Evenly spaced points of a curve that is one plain line."""
    mesh = curve.to_mesh()
    points, plain = np.array([vertex.co for vertex in mesh.vertices]), not mesh.polygons
    curve.to_mesh_clear()
    if not plain or len(curve.data.splines) != 1 or len(points) < 2:
        raise InfluxError(f"{curve.name} must be a single spline, with no bevel, extrusion or fill")
    travelled = np.append(np.zeros(1), np.cumsum(length(np.diff(points, axis=0))))
    stops = np.linspace(0, travelled[-1], _ALONG_A_CURVE)
    return np.column_stack([np.interp(stops, travelled, axis) for axis in points.T])
