"""A shot's camera over its frames, and what of it a format cannot hold."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ...arrays import Floats
from ...optics.cameras import Camera

Feature = Literal["principal point", "distortion", "changing sensor or shift"]

_TOLERANCE_PX = 0.01


@dataclass(frozen=True)
class CameraTrack:
    name: str
    frames: range
    """The scene's own numbers."""
    fps: float
    cameras: Camera
    """One for each frame, in a world with Z up and in metres."""
    cfl_mm: Floats
    focus_m: Floats
    f_number: Floats
    """CFL over the entrance pupil's diameter, which gives a pinhole model the lens's blur."""

    @property
    def rotation(self) -> Floats:
        return self.cameras.pose_at()[:, :3, :3]

    @property
    def position_m(self) -> Floats:
        return self.cameras.pose_at()[:, :3, 3]

    @property
    def pixel_mm(self) -> Floats:
        """(frames, 2): a pixel's width and height."""
        return self.cfl_mm[:, None] / self.cameras.focal_px

    @property
    def sensor_mm(self) -> Floats:
        return self.pixel_mm * self.cameras.size

    @property
    def pixel_aspect(self) -> float:
        return round(float(self.pixel_mm[0, 0] / self.pixel_mm[0, 1]), 7)

    @property
    def offset_px(self) -> Floats:
        """(frames, 2): from the frame's centre to the principal point, right and down."""
        return self.cameras.K[:, :2, 2] - np.array(self.cameras.size) / 2

    @property
    def shift(self) -> Floats:
        """(frames, 2): from the optical axis to the frame's centre, right and up, in sensor widths."""
        return self.offset_px * self.pixel_mm * [-1, 1] / self.sensor_mm[:, :1]

    def with_cameras(self, cameras: Camera) -> "CameraTrack":
        return replace(self, cameras=cameras)

    def losses(self, format_name: str, lacks: Collection[Feature]) -> list[str]:
        """A sentence for each feature that this shot has and the format lacks."""
        notes, offset_px = [], np.abs(self.offset_px).max()
        if "principal point" in lacks and offset_px > _TOLERANCE_PX:
            notes.append(
                f"{format_name} cannot hold a principal point, so its picture is off by up to "
                f"{offset_px:.3g} px. A .nk, USD or Alembic camera holds it."
            )
        if "distortion" in lacks and not self.cameras.is_pinhole:
            notes.append(
                f"{format_name} cannot hold this lens's distortion, so its camera matches the undistorted "
                "frames. A .nk comes with the STMaps that make them."
            )
        change_px = np.ptp(np.hstack([self.offset_px, self.sensor_mm / self.pixel_mm[0]]), axis=0).max()
        if "changing sensor or shift" in lacks and change_px > _TOLERANCE_PX:
            notes.append(
                f"{format_name} cannot hold a sensor or a principal point that changes, so it has the first "
                "frame's. A .nk, USD or Alembic camera holds them."
            )
        return notes


def euler_degrees(rotation: Floats, axes: str) -> Floats:
    """(frames, 3) angles about X, Y and Z whose rotations, multiplied in the order of `axes`, give `rotation`.

    No angle jumps from one frame to the next, which would show as motion blur.
    """
    i, j, k = ("XYZ".index(axis) for axis in axes)
    sign = 1 if (j - i) % 3 == 1 else -1
    first = np.arctan2(-sign * rotation[:, j, k], rotation[:, k, k])
    across = np.hypot(rotation[:, j, k], rotation[:, k, k])
    second = np.arctan2(sign * rotation[:, i, k], across)
    # In gimbal lock any first angle will do, since the third makes up for it.
    for frame in np.flatnonzero(across < 1e-6):
        first[frame] = first[frame - 1] if frame else 0
    row = np.cos(first)[:, None] * rotation[:, j] + sign * np.sin(first)[:, None] * rotation[:, k]
    angles = np.column_stack([first, second, np.arctan2(sign * row[:, i], row[:, j])])
    # Past a pole, the other triple of the same rotation is the nearer one.
    flipped = np.cumsum(np.cos(np.diff(angles[:, ::2], axis=0, prepend=angles[:1, ::2])).sum(axis=1) < -1) % 2
    angles = np.where(flipped[:, None], np.pi + angles * [1, -1, 1], angles)
    return np.degrees(np.unwrap(angles, axis=0))[:, np.argsort([i, j, k])]


def quaternion(rotation: Floats) -> Floats:
    """w, x, y, z. The matrix below is 4·q·qᵀ, and its largest row loses no precision at any angle."""
    trace, skew = np.trace(rotation), rotation - rotation.T
    outer = np.empty((4, 4))
    outer[0] = outer[:, 0] = 1 + trace, skew[2, 1], skew[0, 2], skew[1, 0]
    outer[1:, 1:] = rotation + rotation.T + (1 - trace) * np.eye(3)
    row = outer[outer.diagonal().argmax()]
    return row / np.copysign(np.linalg.norm(row), row[0])
