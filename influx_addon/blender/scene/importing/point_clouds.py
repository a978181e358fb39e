"""A surface for a scan that has only points: a small cube, or voxel, wherever there are some."""

from itertools import product
from typing import Any

import bpy
import numpy as np

from ....arrays import Floats
from ....errors import InfluxError
from ..surfaces import read_values
from .vertex_colours import colour_attribute, read_colours

MIN_POINTS = 1000
MAX_VOXELS = 100_000
# With this many points in the average voxel, few voxels of a scanned wall stay empty.
POINTS_PER_VOXEL = 4
_GRID = 2**20
_STRIDES = np.array([_GRID**2, _GRID, 1])


def mesh_point_clouds(name: str) -> None:
    """Do nothing where the file has a surface of its own, beside which loose points are only leftovers."""
    clouds = [mesh for mesh in bpy.data.meshes if mesh.vertices and not mesh.edges]
    if not clouds or any(mesh.polygons for mesh in bpy.data.meshes):
        return
    if (count := sum(len(mesh.vertices) for mesh in clouds)) < MIN_POINTS:
        raise InfluxError(
            f"{name} has {count} points and no faces, and a point cloud needs {MIN_POINTS:,} to show a surface. "
            "Export it with its faces."
        )
    for mesh in clouds:
        _voxelise(mesh, MAX_VOXELS * len(mesh.vertices) / count)


def _voxelise(mesh: Any, max_voxels: float) -> None:
    points = read_values(mesh.vertices, "co", 3, np.float32)
    attribute = colour_attribute(mesh)
    colours = read_colours(attribute) if attribute else np.ones((len(points), 4))
    colour_name = attribute.name if attribute else "Col"
    # Depth cameras write NaN where they saw nothing.
    finite = np.isfinite(points).all(axis=1)
    places, colours = points[finite].astype(float), colours[finite]
    if not len(places) or not np.ptp(places, axis=0).any():
        return
    size = _voxel_size(places, max_voxels)
    origin = places.min(axis=0) - 1.5 * size
    voxels, owner, counts = np.unique(_keys(places, origin, size), return_inverse=True, return_counts=True)
    means = np.column_stack([np.bincount(owner, channel) / counts for channel in colours.T])
    kept = _have_neighbours(voxels)
    voxels, means = voxels[kept], means[kept]
    quads, sources = _open_sides(voxels)
    corners, indices = np.unique(quads.ravel(), return_inverse=True)
    mesh.clear_geometry()
    mesh.from_pydata(
        (origin + size * (corners[:, None] // _STRIDES % _GRID)).tolist(), [], indices.reshape(-1, 4).tolist()
    )
    painted = mesh.attributes.new(colour_name, "FLOAT_COLOR", "CORNER")
    painted.data.foreach_set("color", means[sources].repeat(4, axis=0).astype(np.float32).ravel())


def _keys(points: Floats, origin: Floats, size: float) -> np.ndarray:
    return ((points - origin) / size).astype(np.int64) @ _STRIDES


def _voxel_size(points: Floats, max_voxels: float) -> float:
    """The finest that leaves few holes and at most `max_voxels`, to within 3%."""
    origin, extent = points.min(axis=0), np.ptp(points, axis=0).max()
    # This many points find nearly every voxel, in a fraction of the time.
    points = points[:: max(1, len(points) // (2 * POINTS_PER_VOXEL * MAX_VOXELS))]
    fine, coarse = extent / (_GRID - 4), extent
    while coarse > 1.03 * fine:
        size = (fine * coarse) ** 0.5
        count = len(np.unique(_keys(points, origin, size)))
        too_fine = count > min(max_voxels, len(points) / POINTS_PER_VOXEL)
        fine, coarse = (size, coarse) if too_fine else (fine, size)
    return coarse


def _have_neighbours(voxels: np.ndarray) -> np.ndarray:
    """A voxel that touches no other is the scanner's noise."""
    steps = [_STRIDES @ step for step in product((-1, 0, 1), repeat=3) if any(step)]
    return np.any([np.isin(voxels + step, voxels) for step in steps], axis=0)


def _open_sides(voxels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The corners of each side that touches no other voxel, wound to face outwards, and the voxel it belongs to."""
    quads, sources = [], []
    for axis in range(3):
        normal, u, v = np.roll(_STRIDES, -axis)
        for step, corners in (
            (normal, normal + np.array([0, u, u + v, v])),
            (-normal, np.array([0, v, u + v, u])),
        ):
            (exposed,) = np.nonzero(~np.isin(voxels + step, voxels))
            quads.append(voxels[exposed, None] + corners)
            sources.append(exposed)
    return np.concatenate(quads), np.concatenate(sources)
