"""Where the camera looks: a beam search over yaw and pitch, for given positions and a given zoom."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, length, unit
from ..optics.cameras import bearings, rotations
from .curves import Keys, smooth_noise
from .free_space import FreeSpace
from .geometry.rays import UP, ViewHits, cast_views, in_sight, view_extent
from .people.peopled import Peopled
from .styles import Style
from .view_filter import ViewFilter

_KNOT_SPACING_S = 0.6
_BEAM = 3
_OPTIONS = 8
_FIRST_OPTIONS = 48
_PEOPLE_MERIT = 1.0
_PEOPLE_NEAR_M = 12.0
_PITCH_MERIT_PER_RAD = 2.0
_STALE_MERIT = 0.7
_REMEMBERED_VIEWS = 12
_FULL_VIEW_M = 4.0
"""A view that is narrower than this where it meets the scene counts as a close-up."""


def wrap_angles(angles: Floats) -> Floats:
    """The same angles within ±π."""
    return (angles + np.pi) % (2 * np.pi) - np.pi


def half_view(rays: Floats) -> Floats:
    """About half the field of view of each frame's grid of rays, in radians."""
    return np.arctan(view_extent(rays).max(axis=1) / 2)


@dataclass(frozen=True)
class GazePlanner:
    space: FreeSpace
    style: Style
    view_filter: ViewFilter
    rng: np.random.Generator
    rays: Floats
    """A coarse grid for each frame of the video."""
    sharp_dioptres: Floats
    fps: float
    pitch: Floats | None
    """What the gaze is drawn to at each frame, in a style that has a range of pitch."""
    roll: Floats
    forwards: bool = False
    """Whether the camera must not face the way that it came."""

    def aim(self, positions: Floats, frames: Ints, ahead: Floats, ends: Floats | None = None) -> Floats:
        """(frames, 2) yaw and pitch. Styles that look `ahead` are drawn to it, and `ends` pins one or both."""
        count, roves = len(frames), self.style.roves
        if self.pitch is not None:
            ahead = np.column_stack([ahead[:, 0], self.pitch[frames]])
        knots = np.unique(
            np.linspace(0, count - 1, 2 + int(count / self.fps / _KNOT_SPACING_S)).round().astype(int)
        )
        gaze = self.first_options(positions[0], frames[0], ahead[0]) if ends is None else ends[:1]
        merit, depth = self.judge(gaze, positions[0], frames[0], ahead[0])
        trails = gaze[:, None]
        whims = smooth_noise(self.rng, len(knots), 2.5)[:, :2] * [2.2, 0.5] / (1 + self.style.ahead**2)
        if roves:
            # It sweeps one way for a while, where a whim would turn back to the same wall.
            whims[:, 0] = smooth_noise(self.rng, len(knots), 5, 2)[:, 0] / (1 + self.style.ahead**2)
        for before, knot, whim in zip(knots, knots[1:], whims, strict=False):
            # Where even the best view is poor, search wider and turn faster.
            width = 2 if merit.max() < -0.5 else 1
            best = np.argsort(-merit)[: _BEAM * width]
            trails, merit, depth = trails[best], merit[best] - merit.max(), depth[best]
            seconds = (knot - before) / self.fps
            stride = self.stride(frames[knot]) * seconds
            parent = np.repeat(np.arange(len(trails)), _OPTIONS)
            last = trails[parent, -1]
            # Holding a subject while the camera moves is what gives parallax without a blur of motion.
            subject = positions[before] + _forward(last) * depth[parent, None]
            held = last if roves else last + wrap_angles(bearings(subject - positions[knot]) - last)
            wished = held + whim * stride
            if self.pitch is not None:
                wished[:, 1] = held[:, 1] + np.clip(ahead[knot, 1] - held[:, 1], -stride, stride)
            drift = last - trails[parent, -2] if trails.shape[1] > 1 else held - last
            gaze = self._options(held, wished, last + drift, positions[knot], ahead[knot], stride * width)
            if len(people := self._people(positions[knot], frames[knot])):
                turns = wrap_angles(bearings(people) - last[6::_OPTIONS, None])
                turn = turns[np.arange(len(turns)), length(turns).argmin(axis=1)]
                turn *= np.minimum(1, 1.5 * stride / (length(turn) + 1e-9))[:, None]
                gaze[6::_OPTIONS] = self.levelled(last[6::_OPTIONS] + turn)
            cost = (
                0.25 * length((gaze - last - drift) / stride) ** 2
                + 0.25 * length((gaze - wished) / stride) ** 2
            )
            if ends is not None and len(ends) > 1:
                remaining = wrap_angles(ends[1] - gaze)
                pull = (knot - before) / (count - 1 - before)
                gaze = gaze + remaining * pull**2
                cost += 0.3 * length(remaining * pull / stride)
            middle = (before + knot) // 2
            stops = [((last + gaze) / 2, middle), (gaze, knot)]
            # Between neighbouring frames nothing is filmed, so a roving gaze may sweep over anything.
            judged = [
                self.judge(view, positions[at], frames[at], ahead[at])
                for view, at in stops[int(roves and middle == before) :]
            ]
            merit = merit[parent] + np.mean([each for each, _ in judged], axis=0) - 0.5 * cost
            depth = judged[-1][1]
            if roves:
                merit -= self.staleness(gaze, trails[parent, -_REMEMBERED_VIEWS:], frames[knot])
            trails = np.concatenate([trails[parent], gaze[:, None]], axis=1)
        trail = trails[np.argmax(merit)]
        return np.column_stack([Keys.flowing(knots, angle).sample(count) for angle in trail.T])

    def toward_landmarks(self, gaze: Floats, position: Floats, reach: float) -> Floats:
        """For each gaze, the turn to a random landmark, most often one within about `reach` radians."""
        turns = wrap_angles(bearings(self.space.landmarks - position) - gaze[:, None])
        closeness = -((length(turns) / reach) ** 2) + self.rng.gumbel(size=turns.shape[:2])
        return turns[np.arange(len(gaze)), closeness.argmax(axis=1)]

    def staleness(self, gaze: Floats, trails: Floats, frame: int) -> Floats:
        """What each gaze loses by showing again what its own trail of (gazes, views, 2) has shown."""
        apart = length(wrap_angles(gaze[:, None] - trails[:, -_REMEMBERED_VIEWS:]))
        overlap = np.exp(-((apart / min(half_view(self.rays[[frame]])[0], 0.6)) ** 2))
        return _STALE_MERIT * np.sqrt(overlap.sum(axis=1))

    def faults(self, gaze: Floats, position: Floats, frame: int) -> Floats:
        """How far each gaze is over the view filter's limits."""
        return self.view_filter.excess(self._sight(gaze, position, frame)).sum(axis=1)

    def stride(self, frame: int) -> float:
        """Radians per second that look unhurried through this frame's lens."""
        return self.style.turn_rad_s * float(np.clip(half_view(self.rays[[frame]])[0] / 0.5, 0.4, 1))

    def first_options(self, position: Floats, frame: int, ahead: Floats) -> Floats:
        gaze = self.rng.uniform([-np.pi, -0.45], [np.pi, 0.1], (_FIRST_OPTIONS, 2))
        if self.pitch is not None:
            gaze[:, 1] += self.pitch[frame] + 0.175
        gaze[::2] = bearings(self.rng.choice(self.space.landmarks, _FIRST_OPTIONS // 2) - position)
        if self.style.ahead:
            gaze[::3] = ahead + self.rng.normal(size=(_FIRST_OPTIONS // 3, 2)) * 0.15
        return self.levelled(np.vstack([gaze, bearings(self._people(position, frame))]))

    def _people(self, position: Floats, frame: int) -> Floats:
        """(people, 3) from the camera to just below each face that it has in sight."""
        if not isinstance(surfaces := self.space.surfaces, Peopled):
            return np.zeros((0, 3))
        toward = surfaces.faces[:, frame] - 0.2 * UP - position
        return toward[in_sight(surfaces, position, position + toward - 0.4 * unit(toward), frame)]

    def _options(
        self, held: Floats, wished: Floats, coasting: Floats, position: Floats, ahead: Floats, stride: float
    ) -> Floats:
        """For each trail in turn: hold the subject, coast, turn to landmarks, ahead or as wished, or stray."""
        kind = np.arange(len(held)) % _OPTIONS
        turn = self.rng.normal(size=held.shape) * stride * [1, 0.5]
        seeking = (kind == 2) | (kind == 3)
        turn[seeking] = self.toward_landmarks(held[seeking], position, 1.5 * stride)
        turn[kind == 0] = 0
        turn[kind == 1] = (coasting - held)[kind == 1]
        turn[kind == 5] = (wished - held)[kind == 5]
        if self.style.ahead:
            turn[kind == 4] = wrap_angles(ahead - held[kind == 4])
        return self.levelled(held + turn * np.minimum(1, 2.5 * stride / (length(turn) + 1e-9))[:, None])

    def levelled(self, gaze: Floats) -> Floats:
        low, high = (-1.2, 1.0) if self.space.height_m is None else (-0.9, 0.45)
        if self.style.pitch_deg:
            low, high = np.radians(self.style.pitch_deg)
        return np.column_stack([gaze[:, 0], np.clip(gaze[:, 1], low, high)])

    def judge(self, gaze: Floats, position: Floats, frame: int, ahead: Floats) -> tuple[Floats, Floats]:
        """Each gaze's merit, and the depth of its subject."""
        frames = np.full(len(gaze), frame)
        rays = self.rays[frames]
        sight = self._sight(gaze, position, frame)
        merit = self.view_filter.appeal(sight, rays, self.sharp_dioptres[frames])
        if self.pitch is None:
            tilted = 0.8 * (gaze[:, 1] + 0.12) ** 2
        else:
            tilted = _PITCH_MERIT_PER_RAD * np.abs(gaze[:, 1] - self.pitch[frame])
            if self.space.indoors:
                # In a room, a long lens that tilts far finds only close-ups.
                tilted *= np.clip(half_view(rays) / 0.4, 0.3, 1)
        merit -= self.style.ahead * length(wrap_angles(gaze - ahead)) + tilted
        if self.style.roves:
            across_m = sight.depth * view_extent(rays)[:, :1]
            merit += 0.4 * np.log2(np.clip(across_m / _FULL_VIEW_M, 0.05, 1)).mean(axis=1)
        if self.forwards:
            merit -= 8 * np.maximum(np.abs(wrap_angles(gaze[:, 0] - ahead[0])) - 0.9, 0)
        if len(people := self._people(position, frame)):
            # People draw the eye, from beside the picture too, so that the search finds its way to them.
            off = length(wrap_angles(bearings(people) - gaze[:, None])) / half_view(rays)[:, None]
            drawing = np.minimum(1, _PEOPLE_NEAR_M / length(people)) / (1 + 0.7 * off**2)
            merit += _PEOPLE_MERIT * drawing.max(axis=1)
        depth = np.median(np.minimum(sight.depth, 1e4), axis=1)
        return merit + self.rng.normal(size=len(gaze)) * 0.08, depth

    def _sight(self, gaze: Floats, position: Floats, frame: int) -> ViewHits:
        frames = np.full(len(gaze), frame)
        turned = rotations(np.column_stack([gaze, self.roll[frames]]))
        return cast_views(
            self.space.filmed, np.tile(position, (len(gaze), 1)), turned, self.rays[frames], frames
        )


def _forward(gaze: Floats) -> Floats:
    return rotations(np.column_stack([gaze, np.zeros(len(gaze))]))[..., 2]
