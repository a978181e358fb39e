"""Finding the floor among a shot's points, and a world that stands on it."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, length, unit

_TRIALS, _MAX_POINTS, _NEIGHBOURS, _REFITS = 600, 2000, 60, 5
# A point lies on a plane within this share of the camera's height over it: the second is for uneven ground.
_THICKNESSES = (0.025, 0.08)
_MIN_SIGMAS = 3
_MIN_POINTS, _MIN_SHARE = 12, 0.02
_MIN_BREADTH = 0.1
# A floor is found within the first angle of the camera's own up. Up to the second it must fill the view, since a
# wall that is filmed from below looks the same.
_TILT, _STEEP_TILT, _ROLL = np.radians([55, 80, 25])
_STEEP_SHARE = 0.5
_BELOW_PENALTY = 8
_LOWEST_PERCENTILE = 2
PAN_DISTANCE_M = 10.0


@dataclass(frozen=True)
class Ground:
    """A similarity into a world in metres whose floor is z = 0, and whose +Y is the way that the camera looks."""

    rotation: Floats
    origin: Floats
    scale: float
    found: bool
    """Otherwise the camera is taken to be held level."""

    def points(self, points: Floats) -> Floats:
        return self.scale * (points - self.origin) @ self.rotation.T

    def poses(self, T: Floats) -> Floats:
        moved = T.copy()
        moved[:, :3, :3], moved[:, :3, 3] = self.rotation @ T[:, :3, :3], self.points(T[:, :3, 3])
        return moved


def find_ground(T: Floats, points: Floats, camera_height_m: float, *, parallax: bool) -> Ground:
    """`T` are the solved poses. With no `parallax`, the points lie at a distance of 1 and tell nothing."""
    centres, up = T[:, :3, 3], _level_up(T)
    centre = np.median(centres, axis=0)
    floors = (_floor(T, points, thickness) for thickness in _THICKNESSES if parallax)
    if floor := next(filter(None, floors), None):
        up, origin = floor
    elif parallax and len(points):
        middle, reach = np.median(points, axis=0), np.median(length(points - centre))
        lowest = min(np.percentile(points @ up, _LOWEST_PERCENTILE), (centres @ up).min() - reach / 20)
        origin = middle + (lowest - middle @ up) * up
    else:
        ahead = T[:, :3, 2].mean(axis=0)
        origin = centre + (ahead - (ahead @ up) * up) / 2 - up * camera_height_m / PAN_DISTANCE_M
    right = np.cross(T[len(T) // 2, :3, 2] - T[len(T) // 2, :3, 1], up)
    if length(right) < 0.1:
        right = T[len(T) // 2, :3, 0]
    right = unit(right - (right @ up) * up)
    scale = camera_height_m / np.median((centres - origin) @ up)
    return Ground(np.array([right, np.cross(up, right), up]), origin, float(scale), floor is not None)


def _level_up(T: Floats) -> Floats:
    """Square to the picture's horizontal in every frame and, where that leaves a choice, to the view."""
    right, down, ahead = np.moveaxis(T[:, :3, :3], -1, 0)
    up = np.linalg.eigh(right.T @ right + 0.01 * ahead.T @ ahead)[1][:, 0]
    return up if up @ down.mean(axis=0) < 0 else -up


def _floor(T: Floats, points: Floats, thickness: float) -> tuple[Floats, Floats] | None:
    """The normal and a point of the plane under the cameras that holds most points and has fewest beneath it."""
    rng, centres = np.random.default_rng(0), T[:, :3, 3]
    points = rng.permutation(points)[:_MAX_POINTS]
    best, best_score = None, 0.0
    # A floor may hold few of the points, and then three at random rarely all lie on it.
    low = points[(points - np.median(centres, axis=0)) @ _level_up(T) < 0]
    if len(low) < _MIN_POINTS:
        return None
    for trial, seed in enumerate(rng.choice(low, _TRIALS)):
        pool = np.argsort(length(low - seed))[: _NEIGHBOURS if trial % 2 else None]
        normal = unit(np.cross(*(low[rng.choice(pool, 2, replace=False)] - seed)))
        plane = normal * np.sign(normal @ (centres.mean(axis=0) - seed)), seed
        if _score(T, points, *plane, thickness) > 0.5 * best_score:
            plane = _refitted(centres, points, *plane, thickness)
            if (score := _score(T, points, *plane, thickness)) > best_score:
                best, best_score = plane, score
    return best


def _offsets(centres: Floats, points: Floats, normal: Floats, place: Floats, thickness: float) -> Floats:
    """In thicknesses of the plane."""
    return (points - place) @ normal / max(thickness * np.median((centres - place) @ normal), 1e-12)


def _score(T: Floats, points: Floats, normal: Floats, place: Floats, thickness: float) -> float:
    centres, right = T[:, :3, 3], abs(T[:, :3, 0].mean(axis=0) @ normal)
    up = -T[:, :3, 1].mean(axis=0)
    tilt = np.arccos(np.clip(unit(up) @ normal, -1, 1))
    if tilt > _STEEP_TILT or right > np.sin(_ROLL) or ((centres - place) @ normal).min() <= 0:
        return 0
    offsets = _offsets(centres, points, normal, place, thickness)
    on = np.abs(offsets) < 1
    # Walls put as many points beside any plane as on it.
    near = np.count_nonzero(np.abs(offsets) < 3)
    excess = (3 * on.sum() - near) / 2
    if excess < max(
        _MIN_POINTS, _MIN_SIGMAS * np.sqrt(near), (_MIN_SHARE if tilt < _TILT else _STEEP_SHARE) * len(points)
    ):
        return 0
    breadth = np.sqrt(max(np.linalg.eigvalsh(np.cov(points[on].T))[1], 0))
    if breadth < _MIN_BREADTH * np.median((centres - place) @ normal):
        return 0
    return float(excess * np.exp(-_BELOW_PENALTY * np.mean(offsets < -3)))


def _refitted(
    centres: Floats, points: Floats, normal: Floats, place: Floats, thickness: float
) -> tuple[Floats, Floats]:
    """By Tukey's weights. The place is the middle of the plane's points."""
    for _ in range(_REFITS):
        weights = np.maximum(1 - (_offsets(centres, points, normal, place, thickness) / 1.5) ** 2, 0) ** 2
        place = np.average(points, axis=0, weights=weights + 1e-300)
        fitted = np.linalg.eigh((points - place).T * weights @ (points - place))[1][:, 0]
        normal = fitted * np.copysign(1, fitted @ normal)
    middle = np.median(points[weights >= weights.max() / 2], axis=0)
    return normal, middle - (middle - place) @ normal * normal
