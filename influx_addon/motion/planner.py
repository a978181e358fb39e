"""A camera path fitted to a given zoom: route, gaze, a check of every frame, and local repair."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, length, unit
from ..errors import InfluxError
from ..optics.cameras import Camera, bearings, rotations
from ..optics.thin_lens import Values, sharp_dioptres
from ..preset.schema import Preset
from .curves import ease, smooth
from .framing import Framer
from .free_space import FreeSpace, find_free_space
from .gaze import GazePlanner, half_view
from .geometry.rays import Surfaces, cast_views
from .routes import Router, arc_lengths
from .styles import STYLES, Style
from .view_filter import COARSE_RAYS, FAULTS, FINE_RAYS

_ATTEMPTS = 24
_REPAIRS_PER_S = 4
_NUDGES = 10
_LEG_S = 5
_ROUNDS_TO_WAYPOINT = 150
_ROUNDS_TO_DETOUR = 8
_CAUSES = (*FAULTS, "too close to a surface")
_WAYS_OUT = (
    "Raise path.max_sky or zoom.min_mm",
    "Raise path.max_flat or lower zoom.max_mm",
    "Lower path.clearance_m",
    "Lower path.clearance_m",
)


class NoPath(InfluxError):
    """No path that was tried is good at every frame."""


@dataclass(frozen=True)
class Optics:
    """The lens at each frame, as far as planning needs it."""

    intrinsics: Camera
    """When focused at infinity."""
    breathing_m: Floats
    """Focus at depth d narrows the view by about the factor 1 + breathing_m / d."""
    sharp_dioptres: Floats

    @classmethod
    def of(
        cls,
        intrinsics: Camera,
        lfl_mm: Floats,
        breathing: Values,
        f_number: Values,
        sensor_width_mm: Values,
    ) -> "Optics":
        sharp = sharp_dioptres(lfl_mm, lfl_mm, f_number, sensor_width_mm)
        return cls(intrinsics, breathing * lfl_mm / 1000, sharp)


@dataclass(frozen=True)
class Plan:
    poses: Floats
    """(frames, 6): position in metres, then yaw, pitch and roll."""
    rejected: Floats
    """Poses that the final check turned down on the way."""
    notes: tuple[str, ...]


def planners(
    surfaces: Surfaces, preset: Preset, lenses: Sequence[Optics], scene_name: str, take: int = 0
) -> Iterator["Planner"]:
    """One for each way to film the scene, the best first. The path must be good through all the `lenses`."""
    rng, path = preset.rng("path" + "+" * take), preset.path
    style = STYLES["handheld" if path.style == "keep" else path.style]
    for space in find_free_space(surfaces, path, style, rng, scene_name):
        yield Planner(space, preset, style, lenses, scene_name, rng)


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
    ) -> None:
        self.lenses = [(lens, lens.intrinsics.ray_grid(FINE_RAYS)) for lens in lenses]
        optics = _narrowest(lenses)
        self.path, self.fps, self.name = preset.path, preset.video.fps, scene_name
        self.rng, self.style = rng, style
        self.space = space.unbound() if self.path.waypoints else space
        self.rays = optics.intrinsics.ray_grid(FINE_RAYS)
        self.half_view = half_view(self.rays)
        self.frames = np.arange(len(self.rays))
        self.limits = space.view_filter.with_margin(0.08)
        self.gazer = GazePlanner(
            self.space,
            self.style,
            space.view_filter.with_margin(0.18),
            self.rng,
            optics.intrinsics.ray_grid(COARSE_RAYS),
            optics.sharp_dioptres,
            self.fps,
        )
        self.router = Router(self.space, self.rng, self._pace())
        self.rejected: list[Floats] = []

    def plan(self) -> Plan:
        """A whole path on which every frame keeps the clearance and passes the view filter."""
        faults = np.array([[0, 0, 0, 1.0]])
        for attempt in range(_ATTEMPTS):
            if (poses := self._draft(attempt / _ATTEMPTS)) is None:
                continue
            faults = self._repair(poses, self.frames)
            if not faults.any():
                return self._finished(poses)
        raise self._failure(faults)

    def replan(self, poses: Floats, first: int, last: int) -> Plan:
        """The same path with another stretch between the frames `first` and `last`."""
        if first == 0 and last == len(poses) - 1:
            return self.plan()
        span = self.frames[first : last + 1]
        # The ends are not ours to change, so no more is asked of the frames next to them.
        excused = self._faults(poses[span], span).any(axis=1) & (self._blend(len(span))[:, 0] < 1)
        faults = np.array([[0, 0, 0, 1.0]])
        for _ in range(_ATTEMPTS):
            if (stretch := self._detour(poses[span], span)) is not None:
                faults = self._repair(stretch, span, excused=excused)
                if not faults.any():
                    return self._finished(np.concatenate([poses[:first], stretch, poses[last + 1 :]]))
        raise self._failure(faults)

    def _draft(self, modesty: float) -> Floats | None:
        """Poses that are yet to be checked, or None for a route that is too short."""
        if self.space.subject is not None and not self.path.waypoints:
            framer = Framer(self.space, self.space.subject, self.path, self.rng, self.gazer.rays, self.fps)
            return self._shaken(*framer.arc(), self.frames)
        positions, ahead = self._route()
        # The camera must travel, but a cramped scene gets what it has room for.
        wanted = min(self.router.travelled[-1], self.space.size_m) * 0.5 * (1 - modesty)
        if length(np.ptp(positions, axis=0)) < wanted and not self.path.waypoints:
            return None
        return self._posed(positions, self.frames, ahead, None)

    def _pace(self) -> Floats:
        """Metres gone by each frame. The camera slows through a long lens, and in a small place."""
        pace = smooth(np.clip(self.half_view / 0.45, 0.5, 1), 0.5 * self.fps)
        if self.path.speed_m_s is None:
            pace = pace * self.style.speed_m_s * min(1, self.space.size_m / 3)
        else:
            pace = pace * self.path.speed_m_s / pace.mean()
        return (np.cumsum(pace) - pace[0]) / self.fps

    def _route(self) -> tuple[Floats, Floats]:
        """The position at each frame, and the bearing that the style looks along."""
        router, subject = self.router, None
        pins: Floats = np.zeros(0)
        if self.path.waypoints:
            line, pins = self._through_waypoints()
        elif self.path.style == "dolly":
            line = router.track()
        elif self.path.style == "orbit":
            line, subject = router.arc()
        else:
            line = router.wander(
                self.style.doubles_back, _LEG_S * router.travelled[-1] * self.fps / len(self.frames)
            )
        available, wanted = arc_lengths(line)[-1], max(router.travelled[-1], 1e-9)
        progress = router.travelled * (available / wanted if len(pins) else min(1, available / wanted))
        sigma = (self.style.smoothing_s or 0.4 * bool(len(pins))) * self.fps
        positions = router.follow(line, progress, self.frames, sigma, pins)
        return positions, self._ahead(positions) if subject is None else bearings(subject - positions)

    def _through_waypoints(self) -> tuple[Floats, Floats]:
        points = np.array(self.path.waypoints)
        if len(points) < 2:
            raise InfluxError("path.waypoints needs at least two points")
        usable = self.space.fits(points, 0, 0) & self.space.outside_solids(points, 0)
        if not usable.all():
            raise InfluxError(
                f"Waypoint {np.argmin(usable) + 1} is inside a solid, outside path.box or within "
                f"{self.space.clearance_m:g} m of a surface. Move it, or lower path.clearance_m."
            )
        legs = self.router.through(list(points), _ROUNDS_TO_WAYPOINT)
        if len(legs) < len(points) - 1:
            raise InfluxError(
                f"No way with {self.space.clearance_m:g} m clearance leads from waypoint {len(legs) + 1} to "
                f"waypoint {len(legs) + 2}. Add one between them, or lower path.clearance_m."
            )
        pins = np.cumsum([0, *(arc_lengths(leg)[-1] for leg in legs)])
        return np.concatenate([points[:1], *(leg[1:] for leg in legs)]), pins

    def _ahead(self, positions: Floats) -> Floats:
        if len(positions) < 2:
            return np.zeros((1, 2))
        return bearings(smooth(np.gradient(positions, axis=0), 0.5 * self.fps)) * [1, 0.5] - [0, 0.12]

    def _posed(self, positions: Floats, frames: Ints, ahead: Floats, ends: Floats | None) -> Floats:
        return self._shaken(positions, self.gazer.aim(positions, frames, ahead, ends), frames)

    def _shaken(self, positions: Floats, gaze: Floats, frames: Ints) -> Floats:
        sway, shake = self.style.shake(self.rng, self.half_view[frames], self.fps, self.space.margin_m / 2)
        return np.column_stack([positions + sway, np.column_stack([gaze, np.zeros(len(gaze))]) + shake])

    def _faults(self, poses: Floats, frames: Ints) -> Floats:
        """(frames, 4): how badly each of a run of frames shows each of `_CAUSES`."""
        space, positions = self.space, poses[:, :3]
        blocked = ~space.fits(positions, frames, 0.01 * space.clearance_m)
        moves = np.diff(positions, axis=0)
        blocked[1:] |= space.surfaces.cast(positions[:-1], unit(moves), frames[1:]).distance < length(moves)
        blocked[::4] |= ~space.outside_solids(positions[::4], frames[::4])
        return np.column_stack([self._view_faults(poses, frames), blocked])

    def _view_faults(self, poses: Floats, frames: Ints) -> Floats:
        return np.max(
            [self._faults_through(lens, rays[frames], poses, frames) for lens, rays in self.lenses], axis=0
        )

    def _faults_through(self, lens: Optics, rays: Floats, poses: Floats, frames: Ints) -> Floats:
        surfaces, positions, turned = self.space.filmed, poses[:, :3], rotations(poses[:, 3:])
        sight = cast_views(surfaces, positions, turned, rays, frames)
        faults = self.limits.excess(sight)
        # Focus is drawn later, so the view must also pass as breathing narrows it at its nearest.
        narrowing = 1 + lens.breathing_m[frames] / np.maximum(sight.depth.min(axis=1), 0.1)
        if (close := narrowing > 1.04).any():
            rays = rays[close]
            rays[..., :2] /= narrowing[close, None, None]
            sight = cast_views(surfaces, positions[close], turned[close], rays, frames[close])
            faults[close] = np.maximum(faults[close], self.limits.excess(sight))
        return faults

    def _repair(self, poses: Floats, frames: Ints, excused: np.ndarray | None = None) -> Floats:
        """Replan each bad stretch of `poses` alone, in place, and return the faults that are left.

        With `excused`, the poses are a part of a path: their ends stay, and those frames may be bad.
        """
        counted = np.ones((len(frames), 1)) if excused is None else ~excused[:, None]
        freedom = np.ones((len(frames), 1)) if excused is None else self._blend(len(frames))
        faults = self._faults(poses, frames) * counted
        self.rejected.append(poses[faults.any(axis=1)][:: max(1, round(self.fps / 6))])
        setbacks = 0
        for _ in range(8 + int(_REPAIRS_PER_S * len(frames) / self.fps)):
            bad = faults.max(axis=1) > 0
            if not bad.any() or setbacks > 6 or bad.mean() > 0.6 > self.fps / len(frames):
                break
            first = int(np.argmax(bad))
            last = first + int(np.argmin(np.append(bad[first:], False))) - 1
            ramp = max(2, round(self.fps * (0.5 + 0.2 * setbacks)))
            moving = faults[first : last + 1, 3].any() or setbacks % 3 == 2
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
                after = self._faults(stretch, frames[span]) * counted[span]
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
        reach = min(self.half_view[frames[middle]], 0.4) * 0.3 * (1 + setbacks)
        turns = self.rng.normal(size=(_NUDGES, 2)) * reach
        gaze = np.tile(poses[middle, 3:5], (_NUDGES // 2, 1))
        turns[::2] = self.gazer.toward_landmarks(gaze, poses[middle, :3], reach)
        turns *= np.minimum(1, 3 * reach / (length(turns) + 1e-9))[:, None]
        options = np.tile(poses, (_NUDGES, 1, 1))
        options[..., 3:5] += turns[:, None] * weight
        tried = self._view_faults(options[:, probes].reshape(-1, 6), np.tile(frames[probes], _NUDGES))
        return options[np.argmin(tried.reshape(_NUDGES, -1).sum(axis=1) + 0.01 * length(turns) / reach)]

    def _detour(self, poses: Floats, frames: Ints) -> Floats | None:
        """A new route and gaze between the two ends of a stretch, which it joins smoothly."""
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
        positions = self.router.follow(line, progress, frames, sigma, np.zeros(0))
        change = self._posed(positions, frames, self._ahead(positions), poses[[0, -1], 3:5]) - poses
        if abs(change[-1, 3]) > np.pi:
            return None
        return poses + self._blend(len(frames)) * change

    def _blend(self, count: int) -> Floats:
        """(count, 1) weights that ease from 0 at both ends to 1 between them."""
        steps = np.arange(count)
        return ease(np.minimum(steps, steps[::-1]) / max(1, min(0.5 * self.fps, count / 3)))[:, None]

    def _finished(self, poses: Floats) -> Plan:
        notes: tuple[str, ...] = ()
        if self.space.subject is not None:
            notes = (
                f"{self.name} is filmed from outside, as a model that has no floor among its things to walk on",
            )
        return Plan(poses, np.concatenate(self.rejected), notes)

    def _failure(self, faults: Floats) -> InfluxError:
        cause = int(np.argmax((faults > 0).sum(axis=0)))
        return NoPath(
            f"No {self.path.style} path in {self.name} is good at every frame: some views stay "
            f"{_CAUSES[cause]}. {_WAYS_OUT[cause]}, or choose another path.style."
        )


def _narrowest(lenses: Sequence[Optics]) -> Optics:
    """At each frame the longest of the lenses, at the first one's size. That one is the hardest to aim."""
    first = lenses[0].intrinsics
    K = np.array([lens.intrinsics.K for lens in lenses])
    for matrices, lens in zip(K, lenses, strict=True):
        matrices[:, :2] *= np.divide(first.size, lens.intrinsics.size)[:, None]
    chosen = K[:, :, 0, 0].argmax(axis=0), np.arange(K.shape[1])
    distortion = np.array([lens.intrinsics.distortion for lens in lenses])[chosen]
    return Optics(
        Camera(K[chosen], distortion, first.size, first.model),
        np.array([lens.breathing_m for lens in lenses])[chosen],
        np.array([lens.sharp_dioptres for lens in lenses])[chosen],
    )


def _violation_cost(faults: Floats) -> float:
    return float(faults.sum() + 0.05 * faults.any(axis=1).sum())
