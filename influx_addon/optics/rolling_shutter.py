"""A camera's motion while its rows are read out.

A row's *phase* runs from -1 at the image's top edge, through 0 at its middle, to 1 at its bottom edge. From the
middle to each edge the camera moves along a straight line and turns about one axis, both at a steady pace.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, length, unit

_SECANT_STEPS, _MAX_STEPS = 8, 30
_LAST_STEP = 1e-5
"""The error that is left after a secant step of this size is about its square."""


@dataclass(frozen=True)
class ReadoutMotion:
    """From the middle row's pose to the top's and the bottom's, in the middle row's frame."""

    axis: Floats
    """(..., 2, 3)."""
    angle: Floats
    """(..., 2, 1), in radians."""
    shift: Floats
    """(..., 2, 3)."""

    @classmethod
    def between(cls, T: Floats, T_edges: Floats) -> "ReadoutMotion":
        relative = np.linalg.inv(T)[..., None, :, :] @ T_edges
        return cls(*axis_angle(relative[..., :3, :3]), relative[..., :3, 3])

    def matrix(self, phase: Floats) -> Floats:
        """(..., 4, 4), from the frame of the row to the middle row's. Past an edge, the motion goes on."""
        axis, angle, shift = self._at(phase)
        matrix = np.zeros((*shift.shape[:-1], 4, 4))
        columns = rotated(np.eye(3), axis[..., None, :], angle[..., None, :])
        matrix[..., :3, :3], matrix[..., :3, 3], matrix[..., 3, 3] = np.swapaxes(columns, -1, -2), shift, 1
        return matrix

    def to_middle(self, points: Floats, phase: Floats) -> Floats:
        axis, angle, shift = self._at(phase)
        return rotated(points, axis, angle) + shift

    def from_middle(self, points: Floats, phase: Floats) -> Floats:
        axis, angle, shift = self._at(phase)
        return rotated(points - shift, axis, -angle)

    def _at(self, phase: Floats) -> tuple[Floats, Floats, Floats]:
        above, share = np.less(phase, 0), np.abs(phase)[..., None]
        axis, angle, shift = (
            _vectors(*(np.where(above, *halves) for halves in np.moveaxis(both, (-1, -2), (0, 1))))
            for both in (self.axis, self.angle, self.shift)
        )
        return axis, angle * share, shift * share


def phase_of(rows: Floats, height: int) -> Floats:
    """Rows beyond an edge have that edge's phase, and NaN has the middle's."""
    return np.where(np.isnan(rows), 0, np.clip(np.multiply(rows, 2 / height) - 1, -1, 1))


def solve_phase(lands_at: Callable[[Floats], Floats]) -> Floats:
    """The phase at which each point lies on the very row that is being read.

    `lands_at` gives the phase of the row on which each lies at a phase. This is the secant method, kept within
    a bracket, so that it also ends for a point that outruns the readout.
    """
    before: Floats = np.zeros(())
    phase = miss_before = lands_at(before)
    low, high = np.where(phase > 0, 0.0, -1.0), np.where(phase > 0, 1.0, 0.0)
    for step in range(_MAX_STEPS):
        miss = lands_at(phase) - phase
        low, high = np.where(miss > 0, phase, low), np.where(miss < 0, phase, high)
        settled = (np.abs(miss) < _LAST_STEP) | (high - low < _LAST_STEP)
        with np.errstate(all="ignore"):
            secant = np.clip(phase - miss * (phase - before) / (miss - miss_before), -1, 1)
        sound = (low <= secant) & (secant <= high) & (secant != before) & (secant != phase)
        sound &= np.where(settled, np.abs(secant - phase) < 10 * _LAST_STEP, step < _SECANT_STEPS)
        before, miss_before = phase, miss
        phase = np.where(sound, secant, np.where(settled, phase, (low + high) / 2))
        if settled.all():
            break
    return phase


def axis_angle(rotation: Floats) -> tuple[Floats, Floats]:
    """(..., 3) unit axes and (..., 1) angles of rotations by less than half a turn."""
    sine = (rotation[..., (2, 0, 1), (1, 2, 0)] - rotation[..., (1, 2, 0), (2, 0, 1)]) / 2
    cosine = (np.trace(rotation, axis1=-2, axis2=-1) - 1) / 2
    return unit(sine), np.arctan2(length(sine), cosine)[..., None]


def rotated(points: Floats, axis: Floats, angle: Floats) -> Floats:
    """Rodrigues' formula."""
    (x, y, z), (a, b, c) = np.moveaxis(points, -1, 0), np.moveaxis(axis, -1, 0)
    cos, sin = np.cos(angle[..., 0]), np.sin(angle[..., 0])
    along = (a * x + b * y + c * z) * (1 - cos)
    return _vectors(
        x * cos + (b * z - c * y) * sin + a * along,
        y * cos + (c * x - a * z) * sin + b * along,
        z * cos + (a * y - b * x) * sin + c * along,
    )


def _vectors(*coordinates: Floats) -> Floats:
    """With each coordinate contiguous in memory, which is several times as fast."""
    return np.moveaxis(np.array(coordinates), 0, -1)
