"""Where the cameras hang, and their order."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ..arrays import Bools, Floats, Size, length, unit
from ..errors import InfluxError
from ..motion.geometry.rays import UP
from ..motion.people.floor import Floor, on_floor
from ..optics.cameras import bearings, intrinsic_matrix, pixel_grid, rotations
from ..preset.sections.staging import Multicam
from . import rules
from .calibration_file import Layout, Sensor

_SAMPLES = 500
_MOUNTS = 70
_AIMS = 8
_CHAINS = 12
_MOUNT_CLEARANCE_M = 0.2
_WAIST_M = 1.0
# Well over the rule's share, since people must also be followed for a while in both views.
_WANTED_OVERLAP = 0.5
_MAP_SIDE = 48


@dataclass(frozen=True)
class Coverage:
    """What some cameras see. The first axis of each array counts them."""

    places_m: Floats
    """Samples of the walkable floor."""
    floor: Bools
    """Whether each sample is in the frame, with nothing in front of it."""
    people: Bools
    """Whether the waist of someone who stands there is."""
    framed: Bools
    """Whether each point of a grid over the whole map is in the frame."""

    def overlaps(self) -> Floats:
        """The share of each camera's floor that each other one sees: the lower of `check`'s and the true one."""
        shares = [
            (seen * 1.0) @ seen.T / np.maximum(seen.sum(axis=1), 1)[:, None]
            for seen in (self.floor, self.framed)
        ]
        return np.minimum(*shares)

    def of(self, cameras: Sequence[int]) -> "Coverage":
        which = list(cameras)
        return Coverage(self.places_m, self.floor[which], self.people[which], self.framed[which])


def coverage(floor: Floor, layout: Layout, sensors: Sequence[Sensor], rng: Generator) -> Coverage:
    walkable = floor.places(floor.walkable)
    places = rng.choice(walkable, min(_SAMPLES, len(walkable)), replace=False)
    points = np.stack([on_floor(places, 0.03), on_floor(places, _WAIST_M)])
    eyes, which = np.unique(
        np.round([sensor.position_m for sensor in sensors], 6), axis=0, return_inverse=True
    )
    unhidden = floor.scene.sees(eyes[:, None, None], points)[which.ravel()]
    shares = pixel_grid((1, 1), _MAP_SIDE**2)
    grid = layout.to_floor(shares * layout.size)
    seen = unhidden & np.array([rules.floor_in_view(sensor, points) for sensor in sensors])
    return Coverage(
        places, seen[:, 0], seen[:, 1], np.array([rules.floor_in_view(sensor, grid) for sensor in sensors])
    )


def place_cameras(
    floor: Floor, layout: Layout, settings: Multicam, size: Size, rng: Generator
) -> tuple[list[Sensor], Coverage]:
    """A chain of cameras that sees much of the floor, each from another side than the one before."""
    trials = _trials(floor, settings, size, rng)
    if len(trials) < settings.cameras * _AIMS:
        raise InfluxError(
            f"There is no room to hang {settings.cameras} cameras over this floor. "
            "Lower multicam.cameras or multicam.height_m."
        )
    seen = coverage(floor, layout, trials, rng)
    overlaps = seen.overlaps()
    eyes = np.array([trial.position_m for trial in trials])
    gazes = unit(np.array([trial.extrinsic[2, :2] for trial in trials]))
    # A view is good where floor fills it, and not the back of a shelf.
    ranges = length(on_floor(seen.places_m) - eyes[:, None])
    filled = (seen.floor * eyes[:, 2:] / ranges**3).sum(axis=1)
    extent = (seen.floor & seen.people).mean(axis=1)
    quality = np.sqrt(extent / max(extent.max(), 1e-9)) + 0.5 * np.sqrt(filled / max(filled.max(), 1e-9))
    apart_m = 0.5 * np.sqrt(floor.area_m2)

    def chain_from(first: int) -> tuple[float, list[int]]:
        chain, total = [first], quality[first] + seen.people[first].mean()
        while len(chain) < settings.cameras:
            shared = np.minimum(overlaps[chain[-1]], overlaps[:, chain[-1]])
            gap = length(eyes[:, None] - eyes[chain]).min(axis=1)
            merit = quality + (seen.people & ~seen.people[chain].any(axis=0)).mean(axis=1)
            merit += np.minimum(gap / apart_m, 1) - 0.25 * np.maximum(gazes @ gazes[chain].T, 0).max(axis=1)
            merit -= 8 * np.maximum(_WANTED_OVERLAP - shared, 0) + 100 * (gap < 0.01)
            chain.append(int(merit.argmax()))
            total += merit.max()
        return total, chain

    chain = max(chain_from(int(first)) for first in np.argsort(-quality, kind="stable")[: 3 * _CHAINS : 3])[1]
    return [trials[camera] for camera in chain], seen.of(chain)


def best_order(overlaps: Floats) -> list[int]:
    """An order whose weakest link is strong. The given one stays if it keeps the rule."""

    def weakest(order: list[int]) -> float:
        return float(overlaps[order[:-1], order[1:]].min(initial=1))

    everyone = list(range(len(overlaps)))
    if weakest(everyone) >= rules.MIN_OVERLAP:
        return everyone
    # A beam search, which tries every order of up to six cameras.
    orders = [[first] for first in everyone]
    for _ in everyone[1:]:
        longer = ([*order, camera] for order in orders for camera in everyone if camera not in order)
        orders = sorted(longer, key=weakest, reverse=True)[:720]
    return orders[0]


def _trials(floor: Floor, settings: Multicam, size: Size, rng: Generator) -> list[Sensor]:
    """Cameras high up, most of them near the floor's rim, which look across it."""
    scene, places = floor.scene, floor.places(floor.walkable)
    count = max(_MOUNTS, 3 * settings.cameras)
    out = length(places - places.mean(axis=0)) ** 2 + 1e-6
    feet = on_floor(rng.choice(places, 2 * count, p=out / out.sum()), 1.0)
    ceiling = 1 + scene.cast(feet, UP).distance
    heights = np.minimum(rng.uniform(*settings.height_m, len(feet)), ceiling - 1.3 * _MOUNT_CLEARANCE_M)
    eyes = on_floor(feet, heights)
    # Over the furniture there is often room to back away further, towards a wall.
    away = unit(eyes - on_floor(places.mean(axis=0), heights))
    eyes += away * np.clip(scene.cast(eyes, away).distance - 2 * _MOUNT_CLEARANCE_M, 0, 1.5)[:, None]
    eyes = eyes[scene.clear(eyes, _MOUNT_CLEARANCE_M) & (heights >= min(1.8, settings.height_m[0]))][:count]
    targets = on_floor(rng.choice(places, (len(eyes), 4 * _AIMS)))
    weights = scene.sees(eyes[:, None], targets + 0.03 * UP) + 1e-3
    trials = []
    for eye, target, weight in zip(eyes, targets, weights, strict=True):
        for group, share in zip(np.split(target, _AIMS), np.split(weight, _AIMS), strict=True):
            yaw, pitch = bearings(np.average(group, axis=0, weights=share) + 0.5 * UP - eye)
            focal = size[0] / 2 / np.tan(np.radians(rng.uniform(*settings.view_deg)) / 2)
            angles = yaw, np.clip(pitch, -0.75, -0.3) + rng.normal(0, 0.03), rng.normal(0, 0.012)
            T = np.eye(4)
            T[:3, :3], T[:3, 3] = rotations(np.array(angles)), eye
            trials.append(Sensor.of_pose("", intrinsic_matrix(focal, focal, *np.divide(size, 2)), T, size))
    return trials
