"""Vehicles that drive round a scene's lanes, by keys on their bodies and wheels."""

import json
from dataclasses import dataclass

import bpy
import numpy as np
from numpy.random import Generator

from ...arrays import Floats, length, unit
from ...errors import InfluxError
from ..worlds.mesh import rotation, xyz
from ..worlds.sampling import pick
from ..worlds.street import LANES
from ..worlds.street.props import Props
from ..worlds.street.vehicles import BUS, CARS, Design, Garage
from .keys import write_vectors
from .timeline import scene_name, time_step

MAX_PER_LANE = 20

_STEP_M = 0.1
_CORNER_M_S = 4.0
_BRAKING_M_S2 = 1.5
_GAP_M = 2.0
_BUS_SHARE = 0.12
_IN_VIEW_S = 2.0


@dataclass(frozen=True)
class _Lane:
    """A lap that starts nearest the origin. All drive it alike, so a gap in time is kept for ever."""

    points: Floats
    times_s: Floats

    @classmethod
    def of(cls, line: Floats, cruise_m_s: float) -> "_Lane":
        along_m = np.append(0, np.cumsum(length(np.diff(line, axis=0))))
        even_m, step_m = np.linspace(0, along_m[-1], int(along_m[-1] / _STEP_M), endpoint=False, retstep=True)
        points = _resampled(even_m, along_m, line)
        points = np.roll(points, -int(np.argmin(length(points))), axis=0)
        bends = length(np.roll(points, 10, axis=0) + np.roll(points, -10, axis=0) - 2 * points) > 0.05
        apart_m = np.abs(even_m[:, None] - even_m[bends][::5])
        to_bend_m = np.minimum(apart_m, along_m[-1] - apart_m).min(axis=1, initial=np.inf)
        speeds = np.minimum(cruise_m_s, np.sqrt(_CORNER_M_S**2 + 2 * _BRAKING_M_S2 * to_bend_m))
        return cls(np.concatenate([points, points[:1]]), np.append(0, np.cumsum(step_m / speeds)))

    def drive(self, design: Design, times_s: Floats) -> tuple[Floats, Floats]:
        """The rear axle's places and the body's headings. The nose follows the lane, and the axle trails it."""
        reach_m = design.bounds[0] - 0.5
        x, y, _ = self.points[0] - reach_m * unit(self.points[1] - self.points[0])
        trail = []
        for nose_x, nose_y, _ in self.points.tolist():
            share = reach_m / ((nose_x - x) ** 2 + (nose_y - y) ** 2) ** 0.5
            x, y = nose_x + (x - nose_x) * share, nose_y + (y - nose_y) * share
            trail.append((x, y))
        axles = np.column_stack([trail, self.points[:, 2]])
        now_s = times_s % self.times_s[-1]
        places = _resampled(now_s, self.times_s, axles)
        ahead = _resampled(now_s, self.times_s, self.points) - places
        return places, np.unwrap(np.arctan2(ahead[:, 1], ahead[:, 0]))


def add_traffic(
    scene: bpy.types.Scene, count: int, rng: Generator, frames: int, fps: float
) -> list[bpy.types.Object]:
    """Drive `count` vehicles for `frames` frames from the scene's first, and return their bodies.

    As many as the lanes have room for pass the origin in that time.
    """
    if not count:
        return []
    lines = json.loads(scene.get(LANES, "[]"))
    if not lines:
        raise InfluxError(
            f"{scene_name(scene)} has no lanes to drive on. Use the street world, or no vehicles."
        )
    if count > MAX_PER_LANE * len(lines):
        raise InfluxError(f"The lanes hold {MAX_PER_LANE * len(lines)} vehicles, not {count}. Ask for fewer.")
    garage, bodies = Garage(Props(scene), rng, driven=True), []
    # One frame more gives even a still the direction in which its wheels roll.
    times_s = np.arange(frames + 1) / fps
    for index, line in enumerate(rng.permutation(len(lines))[:count]):
        lane = _Lane.of(np.array(lines[line], float), rng.uniform(6.5, 8.5))
        designs = [pick(rng, CARS) for _ in range(index, count, len(lines))]
        if rng.random() < _BUS_SHARE * len(designs):
            designs[rng.integers(len(designs))] = BUS
        for design, passing_s in zip(
            designs, _timetable(rng, designs, frames / fps, lane.times_s[-1]), strict=True
        ):
            bodies.append(_key(scene, garage, design, *lane.drive(design, times_s - passing_s)))
    return bodies


def _timetable(rng: Generator, designs: list[Design], video_s: float, lap_s: float) -> Floats:
    """When each vehicle passes the origin: far enough behind the last to stay clear of it at a corner."""
    headways_s = np.array([design.bounds[0] - design.bounds[1] + _GAP_M for design in designs]) / _CORNER_M_S
    if headways_s.sum() > lap_s:
        raise InfluxError(f"A lane is too short for {len(designs)} vehicles. Ask for fewer.")
    spare_s = max(0, min(video_s + _IN_VIEW_S, lap_s) - headways_s.sum())
    starts_s = np.cumsum(headways_s) - headways_s + np.sort(rng.uniform(0, spare_s, len(designs)))
    return starts_s + (video_s - spare_s - headways_s[:-1].sum()) / 2


def _key(
    scene: bpy.types.Scene, garage: Garage, design: Design, places: Floats, headings_rad: Floats
) -> bpy.types.Object:
    body, wheels = garage.put(design, places[0], headings_rad[0])
    first, step = scene.frame_start, time_step(scene)
    write_vectors(body, "location", first, places, step)
    write_vectors(body, "rotation_euler", first, xyz(0, 0, headings_rad), step)
    turned = rotation(headings_rad)
    for wheel, hub in zip(wheels, design.hubs, strict=True):
        track = places + turned @ hub
        rolled_rad = np.append(0, np.cumsum(length(np.diff(track, axis=0)))) / design.wheel_m
        going = np.einsum("nji,nj->ni", turned, np.gradient(track, axis=0))
        steered_rad = np.arctan2(going[:, 1], going[:, 0]) * (hub[0] > 0)
        write_vectors(wheel, "rotation_euler", first, xyz(0, rolled_rad, steered_rad), step)
    return body


def _resampled(at: Floats, known: Floats, points: Floats) -> Floats:
    return np.column_stack([np.interp(at, known, column) for column in points.T])
