"""Poses in a style, yet to be checked: the pace, the route, the gaze, the roll and the shake."""

from dataclasses import replace

import numpy as np

from ..arrays import Floats, Ints, length
from ..optics.cameras import bearings
from ..preset.schema import Preset
from .curves import smooth
from .following import Follower
from .framing import Framer
from .free_space import FreeSpace
from .gaze import GazePlanner, half_view, wrap_angles
from .lens import Optics
from .pans import pan_and_hold
from .routes import Router, arc_lengths, through_waypoints
from .styles import Style
from .subject import Subject
from .view_filter import COARSE_RAYS, FINE_RAYS

_LEG_S = 5
_SPARSE_FPS = 4


class Drafter:
    def __init__(
        self,
        space: FreeSpace,
        preset: Preset,
        style: Style,
        optics: Optics,
        rng: np.random.Generator,
        subject: Subject | None,
    ) -> None:
        self.space, self.style, self.rng = space, style, rng
        self.path, self.fps = preset.path, preset.video.fps
        self.half_view = half_view(optics.intrinsics.ray_grid(FINE_RAYS))
        self.frames = np.arange(len(self.half_view))
        self.gazer = GazePlanner(
            space,
            style,
            space.view_filter.with_margin(0.18),
            rng,
            optics.intrinsics.ray_grid(COARSE_RAYS),
            optics.sharp_dioptres,
            self.fps,
            pitch=style.draw_pitch(rng, len(self.frames), self.fps),
            roll=style.draw_roll(rng, len(self.frames), self.fps),
            forwards=bool(self.path.waypoints),
        )
        self.router = Router(replace(space, watched=subject), rng, self._pace())
        self.follower = subject and Follower(self.router, subject, self.path, optics.intrinsics, self.fps)

    def whole(self, modesty: float, doorway: Floats | None) -> Floats | None:
        """Poses for every frame, or None for a route that is too short."""
        if self.follower and not self.path.waypoints:
            route = self.follower.route(self.frames, modesty)
            return None if route is None else self.posed(route, self.frames, route[:, :2], None)
        if self.space.subject is not None and not self.path.waypoints:
            framer = Framer(self.space, self.space.subject, self.path, self.rng, self.gazer.rays, self.fps)
            return self._shaken(*framer.arc(), self.frames)
        positions, ahead = self._route(doorway)
        # The camera must travel, but a cramped scene gets what it has room for.
        wanted = min(self.router.travelled[-1], self.space.size_m) * 0.5 * (1 - modesty)
        if length(np.ptp(positions, axis=0)) < wanted and not self.path.waypoints:
            return None
        return self.posed(positions, self.frames, ahead, None)

    def onward(self, begun: Floats, gaze: Floats, frames: Ints, modesty: float) -> Floats | None:
        """Poses for a run of frames, forwards or backwards in time, that go on from two positions and a gaze."""
        if self.follower:
            positions = self.follower.route(frames, modesty, begun)
        else:
            travelled = np.abs(self.router.travelled[frames] - self.router.travelled[frames[0]])
            router = replace(self.router, travelled=travelled * (1 - modesty))
            line = router.wander(self.style.doubles_back, _LEG_S * self.style.speed_m_s, begun)[1:]
            progress = router.travelled * min(1, arc_lengths(line)[-1] / max(router.travelled[-1], 1e-9))
            positions = router.follow(
                line, self._spaced(line, progress, frames), frames, 0.6 * self.fps, np.zeros(0)
            )
        if positions is None:
            return None
        ahead = self.ahead(positions) if frames[1] > frames[0] else self.ahead(positions[::-1])[::-1]
        return self.posed(positions, frames, ahead, gaze[None])

    def ahead(self, positions: Floats) -> Floats:
        """The yaw and pitch that look along a route."""
        if len(positions) < 2:
            return np.zeros((1, 2))
        return bearings(smooth(np.gradient(positions, axis=0), 0.5 * self.fps)) * [1, 0.5] - [0, 0.12]

    def posed(self, positions: Floats, frames: Ints, ahead: Floats, ends: Floats | None) -> Floats:
        """Poses at given positions. `ends` pins the first gaze, or the first and the last."""
        if self.follower:
            gaze = self.follower.gaze(positions, frames)
            if ends is not None:
                gaze[:, 0] += ends[0, 0] + wrap_angles(gaze[0, 0] - ends[0, 0]) - gaze[0, 0]
        elif self.style.stands:
            gaze = pan_and_hold(self.gazer, positions, frames, ends)
        else:
            gaze = self.gazer.aim(positions, frames, ahead, ends)
        return self._shaken(positions, gaze, frames)

    def _pace(self) -> Floats:
        """Metres gone by each frame. The camera slows through a long lens, and in a small place."""
        style, size_m = self.style, self.space.size_m
        pace = smooth(np.clip(self.half_view / 0.45, 0.5, 1), 0.5 * self.fps)
        if self.path.speed_m_s is None or style.stands:
            pace = pace * style.speed_m_s * min(1, size_m / style.full_speed_m)
        else:
            pace = pace * self.path.speed_m_s / pace.mean()
        return (np.cumsum(pace) - pace[0]) / self.fps

    def _route(self, doorway: Floats | None) -> tuple[Floats, Floats]:
        """The position at each frame, and the bearing that the style looks along."""
        router, subject = self.router, None
        pins: Floats = np.zeros(0)
        if self.path.waypoints:
            line, pins = through_waypoints(np.array(self.path.waypoints), self.router)
        elif self.style.stands:
            line = router.spot()
        elif self.path.style == "dolly":
            line = router.track()
        elif self.path.style == "orbit":
            line, subject = router.arc()
        else:
            leg_m = _LEG_S * router.travelled[-1] * self.fps / len(self.frames)
            begun = None if doorway is None or self.style.flies else router.up_to_and_through(doorway)
            line = router.wander(self.style.doubles_back, leg_m, begun)
        available, wanted = arc_lengths(line)[-1], max(router.travelled[-1], 1e-9)
        if len(pins):
            progress = router.travelled * (available / wanted)
        else:
            progress = self._spaced(line, router.travelled * min(1, available / wanted), self.frames)
        sigma = (self.style.smoothing_s or 0.4 * bool(len(pins))) * self.fps
        positions = router.follow(line, progress, self.frames, sigma, pins)
        return positions, self.ahead(positions) if subject is None else bearings(subject - positions)

    def _spaced(self, line: Floats, progress: Floats, frames: Ints) -> Floats:
        if self.style.roves and self.fps < _SPARSE_FPS and progress[-1]:
            return self.router.without_shortcuts(line, progress, frames)
        return progress

    def _shaken(self, positions: Floats, gaze: Floats, frames: Ints) -> Floats:
        sway, shake = self.style.shake(self.rng, self.half_view[frames], self.fps, self.space.margin_m / 2)
        return np.column_stack([positions + sway, np.column_stack([gaze, self.gazer.roll[frames]]) + shake])
