"""Filming a single model from outside: an arc round it, at a distance that follows the zoom."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, length, unit
from ..optics.cameras import bearings, rotations
from ..preset.sections.staging import CameraPath
from .curves import smooth, smooth_noise
from .free_space import FreeSpace
from .geometry.rays import cast_views, view_extent

_ARCS = 24
_DETAILS = 60
_JUDGED_FRAMES = 5
_TURN_RAD_S = 0.3
_MAX_DOLLY_RAD = 0.9
_RISE_RAD = {"drone": (0.5, 1.0)}
_MIN_COSINE = 0.5
_ON_A_MOUNT = ("orbit", "dolly", "tripod")
_MAX_ACCELERATION_M_S2 = 3.0


@dataclass(frozen=True)
class Framer:
    space: FreeSpace
    subject: Floats
    """The low and high corner of what is filmed."""
    path: CameraPath
    rng: np.random.Generator
    rays: Floats
    """A coarse grid for each frame of the video."""
    fps: float

    def arc(self) -> tuple[Floats, Floats]:
        """The position at each frame, and the yaw and pitch, of one of the arcs that show the subject best."""
        count, space = len(self.rays), self.space
        frames = np.unique(np.linspace(0, count - 1, _JUDGED_FRAMES).round().astype(int))
        arcs, merits = [self._any_arc() for _ in range(_ARCS)], []
        details = space.landmarks[:_DETAILS]
        for positions, gaze, cramped in arcs:
            turned = rotations(np.column_stack([gaze[frames], np.zeros(len(frames))]))
            sight, whole = (
                cast_views(surfaces, positions[frames], turned, self.rays[frames], frames)
                for surfaces in (space.filmed, space.surfaces)
            )
            shown = sight.hits.found.mean(axis=1)
            eyes = positions[frames, None]
            reach = space.surfaces.cast(eyes, unit(details - eyes), 0).distance
            detail = (reach > 0.98 * length(details - eyes)).mean(axis=1)
            faults = space.view_filter.excess(sight).any(axis=1)
            faults |= ~space.fits(positions[frames], frames, 0)
            # Of a model before a backdrop, the front is the side that has the backdrop behind it.
            backed = whole.hits.found.mean(axis=1) - shown
            merits.append(
                np.mean(np.sqrt(np.minimum(shown, 0.5)) + detail + 0.6 * backed - 3 * faults) - cramped
            )
        return arcs[int(np.argmax(merits + 0.04 * self.rng.gumbel(size=_ARCS)))][:2]

    def _any_arc(self) -> tuple[Floats, Floats, float]:
        """Positions, gaze, and the share by which a backdrop keeps the camera from backing away."""
        rng, count, style = self.rng, len(self.rays), str(self.path.style)
        centre, half = self.subject.mean(axis=0), np.ptp(self.subject, axis=0) / 2
        seconds = (np.arange(count) - (count - 1) / 2) / self.fps
        # A fisheye's rays have length 1, so as they are they would span far less than it sees.
        half_view = view_extent(self.rays / np.maximum(self.rays[..., 2:], _MIN_COSINE)) / 2
        # A long lens crops the subject a little, which keeps the camera from running far. A slender one is
        # cropped at any focal length, or it would be a line in the sky.
        fill = np.interp(np.log(half_view[:, 1]), np.log([0.1, 0.6]), [1.15, 0.85]) * rng.uniform(0.9, 1.1)
        fill *= np.interp(np.median(half) / half.max(), [0.05, 0.18], [1.8, 1])
        flatness = 1 - half[2] / length(half)
        drift = smooth_noise(rng, count, 2 * self.fps)
        rise = (
            rng.uniform(*_RISE_RAD.get(style, (0.08, 0.35)))
            + 0.35 * flatness**2
            + 0.1 * drift[:, 2] * (style not in _ON_A_MOUNT)
        )
        width = float(np.mean([half[:2].max(), length(half[:2])]))
        height = half[2] * np.cos(rise) + 0.8 * width * np.sin(rise)
        distance = np.maximum(width / half_view[:, 0], height / half_view[:, 1]) / fill + 0.4 * width
        rate = self.path.speed_m_s / distance.mean() if self.path.speed_m_s else _TURN_RAD_S
        if style == "tripod":
            rate = 0
        elif style == "action" and not self.path.speed_m_s:
            rate *= 3
        if style == "dolly":
            rate = min(rate, _MAX_DOLLY_RAD * self.fps / count)
        turn = rng.uniform(-np.pi, np.pi) + rng.choice([-1, 1]) * rate * seconds
        outwards = rotations(np.column_stack([turn, rise, np.zeros(count)]))[..., 2]
        nearest = np.abs(outwards) @ half + 1.5 * self.space.clearance_m
        frames = np.arange(count)
        # A studio's walls leave only so much room.
        room = np.full(count, np.inf)
        room[::4] = self.space.surfaces.cast(
            (centre + outwards * nearest[:, None])[::4], outwards[::4], frames[::4]
        ).distance
        farthest = nearest.max() + 0.7 * room.min()
        cramped, distance = max(0.0, float(1 - farthest / distance.max())), np.minimum(distance, farthest)
        if style in _ON_A_MOUNT:
            distance = np.full(count, max(1 / np.mean(1 / distance), 1.12 * nearest.max()))
        else:
            easing_s = max(0.5, np.sqrt(np.ptp(distance) / _MAX_ACCELERATION_M_S2))
            distance = 1 / smooth(1 / np.maximum(distance, nearest), easing_s * self.fps)
        positions = centre + outwards * distance[:, None]
        if style == "dolly":
            positions = np.linspace(positions[0], positions[-1], count)
        wander = 0.12 * drift[:, :2] * np.arctan(smooth(half_view, 0.5 * self.fps))
        return positions, np.unwrap(bearings(centre - positions), axis=0) + wander, cramped
