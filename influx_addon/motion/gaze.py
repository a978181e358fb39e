"""Where the camera looks: a beam search over yaw and pitch, for given positions and a given zoom."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, length, unit
from ..optics.cameras import bearings, rotations
from .curves import Keys, smooth_noise
from .free_space import FreeSpace
from .geometry.rays import UP, cast_views, in_sight, view_extent
from .people.peopled import Peopled
from .styles import Style
from .view_filter import ViewFilter

_KNOT_SPACING_S = 0.6
_BEAM = 3
_OPTIONS = 8
_FIRST_OPTIONS = 48
_PEOPLE_MERIT = 1.0
_PEOPLE_NEAR_M = 12.0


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
    forwards: bool = False
    """Whether the camera must not face the way that it came."""

    def aim(self, positions: Floats, frames: Ints, ahead: Floats, ends: Floats | None = None) -> Floats:
        """(frames, 2) yaw and pitch. Styles that look `ahead` are drawn to it, and `ends` pins one or both."""
        count = len(frames)
        knots = np.unique(
            np.linspace(0, count - 1, 2 + int(count / self.fps / _KNOT_SPACING_S)).round().astype(int)
        )
        gaze = self._first_options(positions[0], frames[0], ahead[0]) if ends is None else ends[:1]
        merit, depth = self._judge(gaze, positions[0], frames[0], ahead[0])
        trails = gaze[:, None]
        whims = smooth_noise(self.rng, len(knots), 2.5)[:, :2] * [2.2, 0.5] / (1 + self.style.ahead**2)
        for before, knot, whim in zip(knots, knots[1:], whims, strict=False):
            # Where even the best view is poor, search wider and turn faster.
            width = 2 if merit.max() < -0.5 else 1
            best = np.argsort(-merit)[: _BEAM * width]
            trails, merit, depth = trails[best], merit[best] - merit.max(), depth[best]
            seconds = (knot - before) / self.fps
            stride = self._stride(frames[knot]) * seconds
            parent = np.repeat(np.arange(len(trails)), _OPTIONS)
            last = trails[parent, -1]
            # Holding a subject while the camera moves is what gives parallax without a blur of motion.
            subject = positions[before] + _forward(last) * depth[parent, None]
            held = last + wrap_angles(bearings(subject - positions[knot]) - last)
            wished = held + whim * stride
            drift = last - trails[parent, -2] if trails.shape[1] > 1 else held - last
            gaze = self._options(held, wished, last + drift, positions[knot], ahead[knot], stride * width)
            if len(people := self._people(positions[knot], frames[knot])):
                turns = wrap_angles(bearings(people) - last[6::_OPTIONS, None])
                turn = turns[np.arange(len(turns)), length(turns).argmin(axis=1)]
                turn *= np.minimum(1, 1.5 * stride / (length(turn) + 1e-9))[:, None]
                gaze[6::_OPTIONS] = self._levelled(last[6::_OPTIONS] + turn)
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
            passing, _ = self._judge((last + gaze) / 2, positions[middle], frames[middle], ahead[middle])
            arriving, depth = self._judge(gaze, positions[knot], frames[knot], ahead[knot])
            merit = merit[parent] + (passing + arriving) / 2 - 0.5 * cost
            trails = np.concatenate([trails[parent], gaze[:, None]], axis=1)
        trail = trails[np.argmax(merit)]
        return np.column_stack([Keys.flowing(knots, angle).sample(count) for angle in trail.T])

    def toward_landmarks(self, gaze: Floats, position: Floats, reach: float) -> Floats:
        """For each gaze, the turn to a random landmark, most often one within about `reach` radians."""
        turns = wrap_angles(bearings(self.space.landmarks - position) - gaze[:, None])
        closeness = -((length(turns) / reach) ** 2) + self.rng.gumbel(size=turns.shape[:2])
        return turns[np.arange(len(gaze)), closeness.argmax(axis=1)]

    def _stride(self, frame: int) -> float:
        """Radians per second that look unhurried through this frame's lens."""
        return self.style.turn_rad_s * float(np.clip(half_view(self.rays[[frame]])[0] / 0.5, 0.4, 1))

    def _first_options(self, position: Floats, frame: int, ahead: Floats) -> Floats:
        gaze = self.rng.uniform([-np.pi, -0.45], [np.pi, 0.1], (_FIRST_OPTIONS, 2))
        gaze[::2] = bearings(self.rng.choice(self.space.landmarks, _FIRST_OPTIONS // 2) - position)
        if self.style.ahead:
            gaze[::3] = ahead + self.rng.normal(size=(_FIRST_OPTIONS // 3, 2)) * 0.15
        return self._levelled(np.vstack([gaze, bearings(self._people(position, frame))]))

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
        return self._levelled(held + turn * np.minimum(1, 2.5 * stride / (length(turn) + 1e-9))[:, None])

    def _levelled(self, gaze: Floats) -> Floats:
        low, high = (-1.2, 1.0) if self.space.height_m is None else (-0.9, 0.45)
        return np.column_stack([gaze[:, 0], np.clip(gaze[:, 1], low, high)])

    def _judge(self, gaze: Floats, position: Floats, frame: int, ahead: Floats) -> tuple[Floats, Floats]:
        """Each gaze's merit, and the depth of its subject."""
        frames = np.full(len(gaze), frame)
        rays = self.rays[frames]
        turned = rotations(np.column_stack([gaze, np.zeros(len(gaze))]))
        sight = cast_views(self.space.filmed, np.tile(position, (len(gaze), 1)), turned, rays, frames)
        merit = self.view_filter.appeal(sight, rays, self.sharp_dioptres[frames])
        merit -= self.style.ahead * length(wrap_angles(gaze - ahead)) + 0.8 * (gaze[:, 1] + 0.12) ** 2
        if self.forwards:
            merit -= 8 * np.maximum(np.abs(wrap_angles(gaze[:, 0] - ahead[0])) - 0.9, 0)
        if len(people := self._people(position, frame)):
            # People draw the eye, from beside the picture too, so that the search finds its way to them.
            off = length(wrap_angles(bearings(people) - gaze[:, None])) / half_view(rays)[:, None]
            drawing = np.minimum(1, _PEOPLE_NEAR_M / length(people)) / (1 + 0.7 * off**2)
            merit += _PEOPLE_MERIT * drawing.max(axis=1)
        depth = np.median(np.minimum(sight.depth, 1e4), axis=1)
        return merit + self.rng.normal(size=len(gaze)) * 0.08, depth


def _forward(gaze: Floats) -> Floats:
    return rotations(np.column_stack([gaze, np.zeros(len(gaze))]))[..., 2]
