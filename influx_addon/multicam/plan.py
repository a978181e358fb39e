"""From a scene's surfaces to all that a dataset holds but its pixels and boxes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree

from ..arrays import Bools, Floats, Size, length
from ..errors import InfluxError, counted
from ..motion.geometry.rays import UP, Surfaces
from ..motion.people.floor import HEADROOM_M, Floor, find_floor, on_floor
from ..motion.people.gait import Walk
from ..motion.people.meshes import Figure, draw_figures
from ..motion.people.walks import plan_walks
from ..preset.schema import Preset
from . import rules
from .calibration_file import Layout, Sensor
from .files import Labels, alignment_of, camera_name
from .lens_models import Distortion
from .placement import Coverage, best_order, coverage, place_cameras
from .truth_file import GroundTruth

_MAP_MARGIN_M = 1.5
_ALIGNMENT_SETS = 8
_ON_FLOOR_M = 0.001
_TRIPOD_M = 0.3


@dataclass(frozen=True)
class Plan:
    """Its world is the scene's in metres, moved so that the floor is at Z = 0."""

    floor: Floor
    layout: Layout
    sensors: tuple[Sensor, ...]
    distortions: tuple[Distortion, ...]
    overlaps: Floats
    """The share of each camera's visible floor that the next one sees."""
    marks_m: Floats
    """The alignment points."""
    figures: tuple[Figure, ...]
    walks: tuple[Walk, ...]
    fps: float
    frames: int
    own_cameras: tuple[str, ...] = ()
    """The scene's camera behind each sensor, unless they are planned."""

    def locations_m(self) -> Floats:
        """(frames, people, 3)."""
        return np.stack([walk.place(np.arange(self.frames) / self.fps) for walk in self.walks], axis=1)

    def labels(self, boxes_px: Floats) -> Labels:
        """With the boxes of each frame, person and camera."""
        truth = GroundTruth.of_walkers([sensor.id for sensor in self.sensors], self.locations_m(), boxes_px)
        alignment = alignment_of(self.marks_m, self.sensors, self.layout, self.distortions)
        return Labels(self.sensors, self.fps, self.layout, alignment, truth, self.distortions)

    def notes(self) -> list[str]:
        """What the user should know before the long wait."""
        notes = [f"{counted(len(self.walks), 'walker')} on {self.floor.area_m2:.0f} m² of floor"]
        unmet = {
            "{}×{} px".format(*rules.FRAME_SIZE): self.sensors[0].size != rules.FRAME_SIZE,
            f"{rules.TRACKLET_FRAMES} frames or more": self.frames < rules.TRACKLET_FRAMES,
            f"{rules.MIN_PEOPLE} walkers or more": len(self.walks) < rules.MIN_PEOPLE,
        }
        if needs := [need for need, is_unmet in unmet.items() if is_unmet]:
            notes.append(f"This dataset breaks Auto Calibration's rules, which ask for: {', '.join(needs)}")
        if self.own_cameras:
            notes.append(f"The videos are, in order, from {', '.join(self.own_cameras)}")
        if height := self.floor.scene.floor_z_m:
            notes.append(f"The floor is at Z = {height:g} m in the scene, and at Z = 0 in the ground truth")
        for sensor, share in zip(self.sensors, self.overlaps, strict=False):
            if share < rules.MIN_OVERLAP:
                notes.append(
                    f"The next camera sees only {share:.0%} of the floor that {sensor.id} sees, "
                    f"and Auto Calibration needs {rules.MIN_OVERLAP:.0%}"
                )
        return notes

    def shortfalls(self, seen: Bools) -> list[str]:
        """A note if the people who are `seen`, by frame, person and camera, are too few to calibrate from."""
        if self.frames < rules.TRACKLET_FRAMES or len(self.walks) < rules.MIN_PEOPLE:
            # `notes` has named the cause.
            return []
        places = self.locations_m()
        walkers, matched = rules.walkers_per_view(seen, places), rules.matched_tracklets(seen, places)
        if walkers.min() >= rules.MIN_PEOPLE and (matched >= rules.MIN_MATCHED_TRACKLETS).all():
            return []
        return [
            "Too few people walk through these views for Auto Calibration. Raise video.frames or "
            "multicam.walkers. `multicam check` says more."
        ]


def make_plan(surfaces: Surfaces, preset: Preset, name: str, own: Sequence[Sensor] = ()) -> Plan:
    """`own` are the scene's cameras, in its own world, if it is to be filmed through those."""
    settings, video, rng = preset.multicam, preset.video, preset.rng("multicam.cameras")
    size = video.width, video.height
    floor = find_floor(surfaces, preset.rng("multicam.floor"), name, _in_view(surfaces, own) if own else None)
    layout = _layout(floor, size)
    if own:
        sensors, seen = _ordered(floor, layout, own, rng)
    else:
        sensors, seen = place_cameras(floor, layout, settings, size, rng)
    names = tuple(sensor.id for sensor in sensors if own)
    sensors = [replace(sensor, id=camera_name(index)) for index, sensor in enumerate(sensors)]
    eyes = np.array([sensor.position_m for sensor in sensors])
    floor = floor.without(eyes[eyes[:, 2] < HEADROOM_M + 0.1], _TRIPOD_M)
    distortions = _distortions(preset, size, len(sensors))
    figures = draw_figures(preset.rng("multicam.figures"), settings.walkers)
    scales = np.array([figure.scale for figure in figures])
    walks = plan_walks(
        floor, _goal_weights(floor, seen), scales, video.frames / video.fps, preset.rng("multicam.walks")
    )
    marks = _marks(floor, sensors[:2], distortions[:2], preset.rng("multicam.marks"))
    overlaps = np.diagonal(seen.overlaps(), 1)
    return Plan(
        floor,
        layout,
        tuple(sensors),
        distortions,
        overlaps,
        marks,
        tuple(figures),
        tuple(walks),
        video.fps,
        video.frames,
        names,
    )


def _in_view(surfaces: Surfaces, sensors: Sequence[Sensor]) -> Floats:
    """Points just off the surfaces that the cameras look at."""
    shares = (np.indices((12, 12)).reshape(2, -1).T + 0.5) / 12
    points = []
    for sensor in sensors:
        rays = sensor.camera.rays(shares * sensor.size) @ sensor.extrinsic[:, :3]
        reach = surfaces.cast(sensor.position_m, rays, 0).distance
        near = reach < rules.FLOOR_RANGE_M
        points.append(sensor.position_m + rays[near] * (reach[near, None] - 0.05))
    return np.concatenate(points)


def _ordered(
    floor: Floor, layout: Layout, own: Sequence[Sensor], rng: Generator
) -> tuple[list[Sensor], Coverage]:
    raised = np.eye(4)
    raised[2, 3] = floor.scene.floor_z_m
    sensors = [replace(sensor, extrinsic=sensor.extrinsic @ raised) for sensor in own]
    seen = coverage(floor, layout, sensors, rng)
    for sensor, people in zip(sensors, seen.people, strict=True):
        if not people.any():
            raise InfluxError(
                f"{sensor.id} does not see the floor that people walk on. Turn it, or hide it from renders."
            )
    order = best_order(seen.overlaps())
    return [sensors[camera] for camera in order], seen.of(order)


def _layout(floor: Floor, size: Size) -> Layout:
    """A map no larger than a frame, with a whole number of pixels to the metre."""
    places = floor.places(floor.walkable)
    low, high = np.floor(places.min(axis=0) - _MAP_MARGIN_M), np.ceil(places.max(axis=0) + _MAP_MARGIN_M)
    scale = max(4, int(min(max(size) / max(high - low), np.sqrt(np.prod(size) / np.prod(high - low)))))
    width, height = (int(side) * scale for side in high - low)
    return Layout(scale, (float(low[0]), float(low[1])), (width, height))


def _goal_weights(floor: Floor, seen: Coverage) -> Floats:
    """Goals lie in the views, each view and each overlap getting its share, and away from narrow places."""
    regions = np.concatenate([seen.people, seen.people[:-1] & seen.people[1:]])
    weights = (regions / np.maximum(regions.sum(axis=1, keepdims=True), 1)).sum(axis=0)
    nearest = KDTree(seen.places_m).query(floor.places(floor.walkable))[1]
    return (weights[nearest] + 1e-6) * np.minimum(floor.room_m[floor.walkable], 1)


def _distortions(preset: Preset, size: Size, count: int) -> tuple[Distortion, ...]:
    """For each camera a lens that moves the rectified frame's corners by a share drawn from the settings."""
    model, corner_px = preset.multicam.distortion, float(np.hypot(*size)) / 2
    if model == "none":
        return ()
    shifts = preset.rng("multicam.distortion").uniform(*preset.multicam.corner_shift, count)
    terms = {
        "simple_radial": (shifts, 0 * shifts),
        "radial": (1.2 * shifts, -0.2 * shifts),
        "simple_divisional": (shifts / (1 + shifts) ** 2, 0 * shifts),
    }
    return tuple(
        Distortion.of_normalised(model, k1, k2, corner_px) for k1, k2 in zip(*terms[model], strict=True)
    )


def _marks(
    floor: Floor, sensors: Sequence[Sensor], distortions: Sequence[Distortion], rng: Generator
) -> Floats:
    """Points of the bare floor, far apart, which the first two cameras see."""
    walkable = floor.places(floor.walkable)
    places = rng.choice(walkable, min(1500, len(walkable)), replace=False)
    good = np.abs(floor.scene.cast(on_floor(places, 1.0), -UP).distance - 1) < _ON_FLOOR_M
    for index, sensor in enumerate(sensors):
        views = [sensor.project(places)]
        views += [lens.to_raw(views[0], sensor.size) for lens in distortions[index : index + 1]]
        good &= (np.abs(np.array(views) / sensor.size - 0.5) < 0.47).all(axis=(0, 2))
        good[good] = floor.scene.sees(sensor.position_m, on_floor(places[good]))
    places = places[good]
    if len(places) < rules.MIN_ALIGNMENT_SETS:
        raise InfluxError(
            "The first cameras share no bare floor for alignment points. "
            "Turn them towards one place, or try another --seed."
        )
    chosen = [int(length(places - places.mean(axis=0)).argmax())]
    while len(chosen) < min(_ALIGNMENT_SETS, len(places)):
        chosen.append(int(length(places[:, None] - places[chosen]).min(axis=1).argmax()))
    return places[chosen]
