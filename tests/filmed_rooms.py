"""Pictures of a speckled room through a known lens, ray-traced by hand, and exact tracks through a cloud of points."""

from functools import cache

import cv2
import numpy as np

from influx_addon.calibration.estimation.features.tracks import Tracks
from influx_addon.calibration.estimation.focal_search import GRID
from influx_addon.calibration.estimation.sfm.priors import Prior
from influx_addon.calibration.estimation.solution import in_footage, joined
from influx_addon.calibration.estimation.solver import solve_shot
from influx_addon.calibration.estimation.square_pixels import SquarePixels
from influx_addon.progress import Progress

SIZE = 320, 200
# Each wall is an axis, its place on that axis, and its extent on the other two. The last two stand in the room.
ROOM = (
    *((axis, side * half, 99) for axis, half in enumerate((2.5, 1.5, 5.0)) for side in (-1, 1)),
    (2, 3.0, 0.5),
)
WALL = ((2, 4.0, 99),)


@cache
def speckles():
    rng, texture = np.random.default_rng(0), np.zeros((1024, 1024), np.float32)
    for cells in (32, 96, 256):
        texture += cv2.resize(
            rng.normal(size=(cells, cells)).astype(np.float32), (1024, 1024), interpolation=cv2.INTER_CUBIC
        )
    return 128 + 30 * texture


def turned(pitch, yaw, roll=0.0):
    """Camera to world."""
    return cv2.Rodrigues(np.array([pitch, yaw, roll], float))[0]


def photograph(focal_px, turn, place, k1=0.0, walls=ROOM, size=SIZE):
    pixels = np.stack(np.meshgrid(np.arange(size[0]), np.arange(size[1])), -1) + 0.5
    bent = plane = ((pixels - np.array(size) / 2) / focal_px).astype(np.float32)
    for _ in range(12 * bool(k1)):
        plane = bent / (1 + k1 * (plane**2).sum(axis=-1, keepdims=True))
    rays = np.dstack([plane, np.ones(size[::-1])]) @ turn.T + 1e-12
    nearest, spots = np.full(size[::-1], np.inf), np.zeros((*size[::-1], 2))
    for number, (axis, level, extent) in enumerate(walls):
        depth = (level - place[axis]) / rays[..., axis]
        u, v = (place[other] + depth * rays[..., other] for other in range(3) if other != axis)
        hit = (depth > 0) & (depth < nearest) & (np.maximum(abs(u), abs(v)) < extent)
        nearest[hit], spots[hit] = (
            depth[hit],
            np.column_stack([u[hit], v[hit]]) * 80 + [512 + 190 * number, 330 * number],
        )
    picture = cv2.remap(speckles(), (spots % 1023).astype(np.float32), None, cv2.INTER_LINEAR)
    return np.clip(picture, 0, 255).astype(np.uint8)


def stroll(time):
    """A turn and a place, for times from 0 to 1."""
    turn = turned(0.15 * np.sin(5 * time), 0.3 - 0.6 * time, 0.1 * np.cos(4 * time))
    return turn, np.array([1.2 * time - 0.6, 0.2 * np.sin(4 * time), 0.5 * time])


def pan(time):
    return turned(0.15 * np.sin(5 * time), 0.6 * time - 0.3), np.zeros(3)


def slide(time):
    return np.eye(3), np.array([1.2 * time - 0.6, 0.3 * np.sin(4 * time), 0.6 * time])


def hover(time):
    """Square on to the far wall, however it moves and rolls."""
    return turned(0, 0, 0.4 * time), slide(time)[1]


def cloud_tracks(
    poses, focals_px, rng, k1=0.0, flat=False, per_view=25, noise_px=0.15, size=(640, 400), placed_from=None
):
    """Each view adds points of its own, and OpenCV projects them all."""
    half, points = np.array(size) / 2, []
    for (turn, place), focal in zip(placed_from or poses, focals_px, strict=True):
        rays = np.column_stack([rng.uniform(-half, half, (per_view, 2)) / focal, np.ones(per_view)]) @ turn.T
        depths = (4 - place[2]) / rays[:, 2] if flat else rng.uniform(3, 8, per_view)
        points.append(place + rays * depths[:, None])
    points, rows = np.concatenate(points), []
    for view, ((turn, place), focal) in enumerate(zip(poses, focals_px, strict=True)):
        local, K = (points - place) @ turn, np.diag([focal, focal, 1.0])
        pixels = cv2.projectPoints(local, np.zeros(3), np.zeros(3), K, np.array([k1, 0, 0, 0]))[0][:, 0]
        ahead = (abs(local[:, :2]) * focal < 1.3 * half * local[:, 2:]).all(axis=1)
        seen = np.flatnonzero(ahead & (abs(pixels) < half).all(axis=1))
        rows.append((np.full(len(seen), view), seen, pixels[seen] + rng.normal(0, noise_px, (len(seen), 2))))
    return Tracks.of(*map(np.concatenate, zip(*rows, strict=True)), len(poses), size)


def as_video(tracks, focals_px):
    return Tracks.of_video(
        tracks.view, tracks.point, tracks.pixels, tracks.frames, np.log(focals_px), tracks.size
    )


def solution_of(tracks, grid=GRID[1:5]):
    shot = solve_shot(tracks, Prior(np.log(0.9 * 640)), grid * 640, Progress(), lambda _: None)
    return joined([(shot.seen.frames, in_footage(shot, SquarePixels(1, 1, 640), tracks.size))], tracks.views)
