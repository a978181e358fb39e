"""What Auto Calibration asks of a dataset, as numbers and measures. The planner and `check` share them."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Bools, Floats, Ints, length
from .calibration_file import Layout, Sensor

FRAME_SIZE = (1920, 1080)
ADVISED_S = 300
MIN_OVERLAP = 0.3
MIN_PEOPLE = 10
TRACKLET_FRAMES = 90
MIN_MATCHED_TRACKLETS = 6
MIN_ALIGNMENT_SETS = 4

# NVIDIA gives no numbers for these two.
MIN_WALK_M = 1.5
"""How far apart a tracklet's places must lie for its person to count as walking."""
FLOOR_RANGE_M = 30.0
"""Floor farther than this from a camera is not part of its view, which would else reach the horizon."""

_GRID_SIDE = 200


def floor_in_view(sensor: Sensor, floor_m: Floats) -> Bools:
    """Whether each floor point `(..., 2)` is within range and inside the frame. Nothing here hides it."""
    near = length(floor_m[..., :2] - sensor.position_m[:2]) <= FLOOR_RANGE_M
    return near & inside(sensor.project(floor_m), sensor.size)


def inside(pixels: Floats, size: tuple[int, int]) -> Bools:
    return np.asarray(((pixels >= 0) & (pixels <= size)).all(axis=-1))


def floor_samples(sensor: Sensor, layout: Layout | None = None) -> Floats:
    """Evenly spread points `(n, 2)` of the floor that the sensor frames, and that lies on the map."""
    low, high = sensor.position_m[:2] - FLOOR_RANGE_M, sensor.position_m[:2] + FLOOR_RANGE_M
    if layout:
        low = np.maximum(low, layout.origin_m)
        high = np.minimum(high, layout.to_floor(np.array([layout.size[0], 0])))
    shares = (np.indices((_GRID_SIDE, _GRID_SIDE)).reshape(2, -1).T + 0.5) / _GRID_SIDE
    points = low + shares * (high - low)
    return points[floor_in_view(sensor, points) & (high > low).all()]


def framed_overlaps(sensor: Sensor, others: Sequence[Sensor], layout: Layout | None) -> list[float]:
    """The share of the floor that a sensor frames which each other one frames too, whatever stands on it."""
    floor = floor_samples(sensor, layout)
    return [int(floor_in_view(other, floor).sum()) / max(len(floor), 1) for other in others]


def walking_tracklets(seen: Bools, locations_m: Floats) -> list[tuple[int, int]]:
    """The person and first frame of each unbroken run that is long enough, and in which they walk.

    `seen` is `(frames, people)`, and locations are `(frames, people, 2 or 3)`.
    """
    edges = np.diff(seen.T.astype(np.int8), axis=1, prepend=0, append=0)
    (people, starts), ends = np.nonzero(edges > 0), np.nonzero(edges < 0)[1]
    runs = np.column_stack([people, starts, ends])[ends - starts >= TRACKLET_FRAMES].tolist()
    return [(n, a) for n, a, b in runs if length(np.ptp(locations_m[a:b, n, :2], axis=0)) >= MIN_WALK_M]


def walkers_per_view(seen: Bools, locations_m: Floats) -> Ints:
    """How many people walk in each camera's view for a tracklet, from `(frames, people, cameras)`."""
    return np.array([len(dict(walking_tracklets(view, locations_m))) for view in np.moveaxis(seen, -1, 0)])


def matched_tracklets(seen: Bools, locations_m: Floats) -> Ints:
    """How many times each camera and the next both follow one walker for a tracklet."""
    shared = np.moveaxis(seen[..., :-1] & seen[..., 1:], -1, 0)
    return np.array([len(walking_tracklets(both, locations_m)) for both in shared], int)
