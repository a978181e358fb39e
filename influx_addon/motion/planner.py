"""A camera path fitted to a given zoom: route, gaze, a check of every frame, and local repair."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..arrays import Floats, Ints, length
from ..preset.schema import Preset
from .airspace import airspaces
from .curves import ease, fade_out
from .drafting import Drafter
from .free_space import FreeSpace, find_free_space
from .gaze import wrap_angles
from .geometry.rays import Surfaces
from .lens import Optics, narrowest
from .path_check import NoPath, PathCheck
from .routes import arc_lengths
from .styles import Style, style_of
from .subject import Subject

_ATTEMPTS = 24
_DOORWAY_ATTEMPTS = 6
_REPAIRS_PER_S = 4
_NUDGES = 10
_ROUNDS_TO_DETOUR = 8
_JOIN_S = 1.0
_JOIN_ACCELERATION_M_S2 = 3.0
_BACKWARDS_RAD = 1.75
_FORWARD_ATTEMPTS = 4
_SIZE_TOLERANCE = 1.3


@dataclass(frozen=True)
class Plan:
    poses: Floats
    """(frames, 6): position in metres, then yaw, pitch and roll."""
    rejected: Floats
    """Poses that the final check turned down on the way."""
    notes: tuple[str, ...]


def planners(
    surfaces: Surfaces,
    preset: Preset,
    lenses: Sequence[Optics],
    scene_name: str,
    take: int = 0,
    subject: Subject | None = None,
) -> Iterator["Planner"]:
    """One for each way to film the scene, the best first. The path must be good through all the `lenses`."""
    preset = preset.drawn()
    rng, path = preset.rng("path" + "+" * take), preset.path
    style = style_of(path)
    # A drone's places are found from the ground.
    lifts = style.flies and not path.waypoints
    surveyed = replace(path, height_m=path.height_m and style.height_m) if lifts else path
    for found in find_free_space(surfaces, surveyed, style, rng, scene_name):
        for space in airspaces(found, path.height_m, rng) if lifts else [found]:
            yield Planner(space, preset, style, lenses, scene_name, rng, subject)


def first_plan(ways: Iterable["Planner"], plan: Callable[["Planner"], Plan]) -> Plan:
    """The plan of the first way that has one."""
    failures = []
    for planner in ways:
        try:
            return plan(planner)
        except NoPath as failure:
            failures.append(failure)
    raise failures[0]


class Planner:
    def __init__(
        self,
        space: FreeSpace,
        preset: Preset,
        style: Style,
        lenses: Sequence[Optics],
        scene_name: str,
        rng: np.random.Generator,
        subject: Subject | None = None,
    ) -> None:
        self.path, self.fps, self.name = preset.path, preset.video.fps, scene_name
        self.rng, self.style, self.subject = rng, style, subject
        self._watching = partial(Planner, space, preset, style, lenses, scene_name, rng)
        self.space = space.unbound() if self.path.waypoints else space
        self.check = PathCheck(self.space, lenses, subject)
        self.drafter = Drafter(self.space, preset, style, narrowest(lenses), rng, subject)
        self.frames, self.router, self.follower = (
            self.drafter.frames,
            self.drafter.router,
            self.drafter.follower,
        )
        self.rejected: list[Floats] = []

    def plan(self, doorways: Sequence[Floats] = ()) -> Plan:
        """A whole path on which every frame keeps the clearance and passes the view filter.

        A camera that wanders first tries to pass one of the `doorways`, each a foot and a way through.
        """
        faults, plans = self.check.no_route(), []
        for attempt in range(_ATTEMPTS):
            tries_one = doorways and attempt < _DOORWAY_ATTEMPTS
            doorway = doorways[int(self.rng.integers(len(doorways)))] if tries_one else None
            if (poses := self.drafter.whole(attempt / _ATTEMPTS, doorway)) is None:
                continue
            faults = self._repair(poses, self.frames)
            if not faults.any():
                plans.append(poses)
                if not self._backwards(poses) or len(plans) == _FORWARD_ATTEMPTS:
                    break
        if plans:
            return self._finished(min(plans, key=self._backwards))
        raise self.check.failure(faults, str(self.path.style), self.name)

    def replan(self, poses: Floats, first: int, last: int) -> Plan:
        """The same path with another stretch between the frames `first` and `last`."""
        if first == 0 and last == len(poses) - 1:
            return self.plan()
        span = self.frames[first : last + 1]
        # The ends are not ours to change, so no more is asked of the frames next to them.
        excused = self.check.faults(poses[span], span).any(axis=1) & (self._blend(len(span))[:, 0] < 1)
        faults = self.check.no_route()
        for _ in range(_ATTEMPTS):
            if (stretch := self._detour(poses[span], span)) is not None:
                faults = self._repair(stretch, span, excused=excused)
                if not faults.any():
                    return self._finished(np.concatenate([poses[:first], stretch, poses[last + 1 :]]))
        raise self.check.failure(faults, str(self.path.style), self.name)

    def extend(self, poses: Floats, first: int, last: int) -> Plan:
        """The path between the frames `first` and `last`, carried on to both ends of the video."""
        if self.space.subject is not None and not self.subject:
            model = Subject.still(self.name, self.space.subject, len(poses))
            return self._watching(model).extend(poses, first, last)
        poses = poses.copy()
        for run in (self.frames[last:], self.frames[first::-1]):
            if len(run) > 1:
                behind = np.clip(2 * run[0] - run[1], first, last)
                poses[run] = self._onward(poses[run[0]], poses[run[0]] - poses[behind], run)
        return self._finished(poses)

    def _onward(self, pose: Floats, speed: Floats, frames: Ints) -> Floats:
        """Poses for a run of frames, forwards or backwards in time, that leave `pose` at `speed` per frame."""
        faults, join = self.check.no_route(), max(2, round(_JOIN_S * self.fps))
        begun = np.array([pose - speed, pose])[:, :3]
        # The frames that follow from the given pose and speed are asked only to keep their clearance.
        excused = np.arange(len(frames)) < join / 2
        for attempt in range(_ATTEMPTS):
            if (poses := self.drafter.onward(begun, pose[3:5], frames, attempt / _ATTEMPTS)) is None:
                continue
            # A shorter join strays less from the route, where there is little room.
            surplus = speed - (poses[1] - poses[0])
            # A fade's acceleration peaks at four times the speed that it sheds, over its length.
            gentle = 4 * float(length(surplus[:3])) * self.fps**2 / _JOIN_ACCELERATION_M_S2
            span = max(2, round(max(join, gentle) * (1 - 0.7 * attempt / _ATTEMPTS)))
            poses[: span + 1] += fade_out(pose - poses[0], surplus, span)[: len(poses)]
            faults = self._repair(poses, frames, excused, open_ended=True)
            if not faults.any() and not self.check.faults(poses[: span + 1], frames[: span + 1])[1:, 3].any():
                return poses
        raise self.check.failure(
            faults if faults.any() else self.check.no_route(), str(self.path.style), self.name
        )

    def _backwards(self, poses: Floats) -> int:
        """At how many frames a camera that is sent along waypoints faces the way that it came."""
        if self.subject or not self.path.waypoints:
            return 0
        return int(
            (np.abs(wrap_angles(poses[:, 3] - self.drafter.ahead(poses[:, :3])[:, 0])) > _BACKWARDS_RAD).sum()
        )

    def _repair(
        self, poses: Floats, frames: Ints, excused: np.ndarray | None = None, *, open_ended: bool = False
    ) -> Floats:
        """Replan each bad stretch of `poses` alone, in place, and return the faults that are left.

        With `excused`, the poses are a part of a path: their ends stay, and those frames may be bad.
        If it is `open_ended`, its last end is free.
        """
        counted = np.ones((len(frames), 1)) if excused is None else ~excused[:, None]
        freedom = (
            np.ones((len(frames), 1))
            if excused is None
            else self._blend(len(frames) * (1 + open_ended))[: len(frames)]
        )
        faults = self.check.faults(poses, frames) * counted
        self.rejected.append(poses[faults.any(axis=1)][:: max(1, round(self.fps / 6))])
        setbacks = 0
        for _ in range(8 + int(_REPAIRS_PER_S * len(frames) / self.fps)):
            bad = faults.max(axis=1) > 0
            if not bad.any() or setbacks > 6 or bad.mean() > 0.6 > self.fps / len(frames):
                break
            first = int(np.argmax(bad))
            last = first + int(np.argmin(np.append(bad[first:], False))) - 1
            ramp = max(2, round(self.fps * (0.5 + 0.2 * setbacks)))
            moving = faults[first : last + 1, 3:].any() or setbacks % 3 == 2
            reach = 2 * ramp if moving else ramp
            span = np.arange(max(0, first - reach), min(len(frames), last + reach + 1))
            stretch = None
            if not moving:
                weight = ease(1 - np.maximum(first - span, span - last) / ramp)[:, None] * freedom[span]
                stretch = self._nudged(poses[span], frames[span], weight, bad[span], setbacks)
            elif self.style.smoothing_s and not self.path.waypoints:
                stretch = self._detour(poses[span], frames[span])
            setbacks += 1
            if stretch is not None:
                after = self.check.faults(stretch, frames[span]) * counted[span]
                if _violation_cost(after) < _violation_cost(faults[span]):
                    poses[span], faults[span], setbacks = (
                        stretch,
                        after,
                        0 if not after.any() else setbacks - 1,
                    )
        return faults

    def _nudged(self, poses: Floats, frames: Ints, weight: Floats, bad: np.ndarray, setbacks: int) -> Floats:
        """The stretch with its gaze turned by `weight` times the best of some small turns."""
        probes = np.flatnonzero(bad)
        probes = np.unique(probes[[0, len(probes) // 2, -1]])
        middle = probes[len(probes) // 2]
        reach = min(self.drafter.half_view[frames[middle]], 0.4) * 0.3 * (1 + setbacks)
        turns = self.rng.normal(size=(_NUDGES, 2)) * reach
        gaze = np.tile(poses[middle, 3:5], (_NUDGES // 2, 1))
        turns[::2] = self.drafter.gazer.toward_landmarks(gaze, poses[middle, :3], reach)
        turns *= np.minimum(1, 3 * reach / (length(turns) + 1e-9))[:, None]
        options = np.tile(poses, (_NUDGES, 1, 1))
        options[..., 3:5] += turns[:, None] * weight
        tried = self.check.view_faults(options[:, probes].reshape(-1, 6), np.tile(frames[probes], _NUDGES))
        return options[np.argmin(tried.reshape(_NUDGES, -1).sum(axis=1) + 0.01 * length(turns) / reach)]

    def _detour(self, poses: Floats, frames: Ints) -> Floats | None:
        """A new route and gaze between the two ends of a stretch, which it joins smoothly."""
        if (positions := self._other_route(poses, frames)) is None:
            return None
        ahead = self.drafter.ahead(positions)
        change = self.drafter.posed(positions, frames, ahead, poses[[0, -1], 3:5]) - poses
        if abs(change[-1, 3]) > np.pi:
            return None
        return poses + self._blend(len(frames)) * change

    def _other_route(self, poses: Floats, frames: Ints) -> Floats | None:
        if self.style.stands:
            return poses[:, :3]
        start, end = poses[0, :3], poses[-1, :3]
        aside = max(0.25 * arc_lengths(poses[:, :3])[-1], 0.5 * self.space.clearance_m)
        vias = poses[len(poses) // 2, :3] + self.rng.normal(size=(12, 3)) * aside * [1, 1, 0.2]
        vias = vias[self.space.fits(vias, frames[len(frames) // 2], self.space.margin_m)]
        if not len(vias) or len(frames) < 3:
            return None
        legs = self.router.through([start, vias[0], end], _ROUNDS_TO_DETOUR, self.router.travelled[frames[0]])
        if len(legs) < 2:
            return None
        line = np.concatenate([legs[0], legs[1][1:]])
        progress = np.linspace(0, arc_lengths(line)[-1], len(frames))
        sigma = min(0.6 * self.fps, len(frames) / 6)
        return self.router.follow(line, progress, frames, sigma, np.zeros(0))

    def _blend(self, count: int) -> Floats:
        """(count, 1) weights that ease from 0 at both ends to 1 between them."""
        steps = np.arange(count)
        return ease(np.minimum(steps, steps[::-1]) / max(1, min(0.5 * self.fps, count / 3)))[:, None]

    def _finished(self, poses: Floats) -> Plan:
        notes: tuple[str, ...] = ()
        if self.follower and self.path.subject_size and not self.path.waypoints:
            low, high = np.percentile(self.follower.sizes(poses[:, :3]), [10, 90])
            if high and max(high / self.path.subject_size, self.path.subject_size / low) > _SIZE_TOLERANCE:
                notes = (
                    f"{self.follower.subject.name} fills {low:.2f} to {high:.2f} of the picture, since the room "
                    "or the zoom keeps it from path.subject_size. Change zoom.min_mm and zoom.max_mm.",
                )
        elif backwards := self._backwards(poses):
            notes = (
                f"The camera moves backwards at {backwards} frames, at a sharp turn or where the view ahead is poor",
            )
        elif self.space.subject is not None and not self.subject:
            notes = (
                f"{self.name} is filmed from outside, as a model that has no floor among its things to walk on",
            )
        return Plan(poses, np.concatenate([np.zeros((0, 6)), *self.rejected]), notes)


def _violation_cost(faults: Floats) -> float:
    return float(faults.sum() + 0.05 * faults.any(axis=1).sum())
