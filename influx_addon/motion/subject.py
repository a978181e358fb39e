"""What the camera is told to look at: whether it is seen, and the gaze that frames it."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Bools, Floats, Ints, dot, length, unit
from ..optics.cameras import Camera, bearings
from .curves import smooth
from .geometry.enclosure import ring
from .geometry.rays import UP, Surfaces

_SKIN_M = 0.02
_AIM_SMOOTHING_S = 0.2
_MAX_LAG = 0.12
"""As a share of half the view."""
_PROBES = np.array([[0, 0], [0.6, 0], [-0.6, 0], [0, 0.6], [0, -0.6]])


@dataclass(frozen=True)
class Subject:
    """An upright box at each frame of the video, in metres. Any surface inside it is the subject's own."""

    name: str
    centres: Floats
    """(frames, 3)"""
    half_sizes: Floats
    """(frames, 3), and zero for a point."""

    @classmethod
    def still(cls, name: str, box: Floats, frames: int) -> "Subject":
        """From its low and high corner."""
        return cls(
            name, np.tile(box.mean(axis=0), (frames, 1)), np.tile(np.ptp(box, axis=0) / 2, (frames, 1))
        )

    def with_its_solid(self, surfaces: Surfaces) -> "Subject":
        """A point inside a solid stands for that solid, which would otherwise hide it."""
        if self.half_sizes.any():
            return self
        directions = np.concatenate([ring(8), ring(5, 0.8), ring(5, -0.8), [UP, -UP]])
        hits = surfaces.cast(self.centres[0], directions, 0)
        if not (dot(hits.normal, directions) > 0).all():
            return self
        parts = surfaces.loose_parts()
        parts = parts.where(((parts.low <= self.centres[0]) & (parts.high >= self.centres[0])).all(axis=1))
        if not len(parts.low):
            return self
        reach = np.maximum(parts.high - self.centres[0], self.centres[0] - parts.low)
        return replace(self, half_sizes=self.half_sizes + reach[np.argmin(parts.diagonal)])

    def shown(self, surfaces: Surfaces, eyes: Floats, frames: Ints) -> Floats:
        """The share of it that nothing hides from each eye, and 0 where its centre is hidden."""
        centres, half = self.centres[frames], self.half_sizes[frames]
        across = unit(np.cross(centres - eyes, UP))
        points = centres[:, None] + (_PROBES[:, :1] * across[:, None] + _PROBES[:, 1:] * UP) * half[:, None]
        toward = points - eyes[:, None]
        directions = unit(toward)
        near_faces = (centres - eyes)[:, None] - np.sign(directions) * (half[:, None] + _SKIN_M)
        with np.errstate(divide="ignore", invalid="ignore"):
            entry = np.where(directions != 0, near_faces / directions, -np.inf).max(axis=-1)
        # From inside the box, as of a room, nothing counts as its own.
        needed = np.where(entry > 0, entry, length(toward) - _SKIN_M)
        clear = surfaces.cast(eyes[:, None], directions, frames[:, None]).distance >= needed
        return clear.mean(axis=1) * clear[:, 0]

    def seen_from(self, surfaces: Surfaces, eyes: Floats, frames: Ints) -> Bools:
        return self.shown(surfaces, eyes, frames) > 0.5

    def depths(self, surfaces: Surfaces, cameras: Camera) -> Floats:
        """The depth of its near side from each frame's camera."""
        T = cameras.pose_at()
        toward = self.centres - T[:, :3, 3]
        front = surfaces.cast(T[:, :3, 3], unit(toward), np.arange(len(T))).distance
        reach = np.clip(front, length(toward) - length(self.half_sizes), length(toward))
        return np.maximum(
            reach * cameras.model.depth(np.einsum("nij,ni->nj", T[:, :3, :3], unit(toward))), 1e-3
        )

    def spans(self, half_view: Floats) -> tuple[Floats, float]:
        """From how far its outline fills each frame of (frames, 2) slopes, and how far that is from its centre."""
        half = np.median(self.half_sizes, axis=0)
        width = half[:2].max()
        return np.maximum(width / half_view[:, 0], half[2] / half_view[:, 1]), 0.7 * width

    def heads_right(self, eyes: Floats, frames: Ints) -> bool:
        """Whether it mostly moves to the right of the picture."""
        centres = self.centres[frames]
        return bool(dot(np.diff(centres, axis=0), unit(np.cross(centres - eyes, UP))[1:]).sum() >= 0)

    def aim(self, eyes: Floats, frames: Ints, spots: Floats, half_view: Floats, fps: float) -> Floats:
        """(frames, 2) yaw and pitch that put it on the camera-space rays `spots`, less its own small jolts."""
        x, y = spots[:, 0] / spots[:, 2], spots[:, 1] / spots[:, 2]
        toward = unit(self.centres[frames] - eyes)
        pitch = np.arcsin(np.clip(toward[:, 2] * np.sqrt(1 + x * x / (1 + y * y)), -1, 1)) + np.arctan(y)
        yaw = np.unwrap(bearings(toward)[:, 0]) + np.arctan2(x, np.cos(pitch) + y * np.sin(pitch))
        exact = np.column_stack([yaw, pitch])
        lag = _MAX_LAG * np.arctan(half_view)
        return exact + lag * np.tanh((smooth(exact, _AIM_SMOOTHING_S * fps, hold_ends=True) - exact) / lag)
