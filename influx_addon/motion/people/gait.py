"""The walk cycle. Each foot is planted on the route and the leg is bent to reach it, so no foot slides."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from ...arrays import Floats, length, unit
from ..curves import ease
from ..geometry.rays import UP
from . import skeleton as bones

_STANCE = 0.6
"""The share of a cycle, from the heel's strike, for which a foot is on the floor."""
_MID_STANCE = 0.28
_FULL_STRIDE_M = 1.3
# The foot's pitch over a cycle, toes down. It turns about the heel below zero, and about the toes above.
_FOOT_ROLL = (0, 0.1, 0.33, 0.48, 0.6, 0.7, 0.88, 1), np.radians([-16, 0, 0, 14, 42, 52, 2, -16])


@dataclass(frozen=True)
class Walk:
    """One person's route, sampled finely in time."""

    times_s: Floats
    places_m: Floats
    """(times, 2), on the floor under the pelvis."""
    headings_rad: Floats
    """From +x towards +y, with no jumps of a full turn."""
    cycle_s: float
    """The time of two steps."""
    phase: float

    def place(self, times_s: Floats) -> Floats:
        """(times, 3)."""
        x, y = (np.interp(times_s, self.times_s, axis) for axis in self.places_m.T)
        return np.stack([x, y, np.zeros_like(x)], axis=-1)

    def facing(self, times_s: Floats) -> Floats:
        return np.interp(times_s, self.times_s, self.headings_rad)


def bone_matrices(walk: Walk, scale: float, times_s: Floats) -> Floats:
    """(times, bones, 3, 4), from the rest pose of a figure of that `scale` to the world."""
    rest = scale * bones.JOINTS_M
    turns, joints = np.empty((bones.BONES, len(times_s), 3, 3)), np.empty((bones.BONES, len(times_s), 3))

    def hang(bone: int, parent: int, turn: Floats) -> None:
        turns[bone], joints[bone] = turn, joints[parent] + turns[parent] @ (rest[bone] - rest[parent])

    cycles, heading = times_s / walk.cycle_s + walk.phase, walk.facing(times_s)
    stride = length(walk.place(times_s + walk.cycle_s / 2) - walk.place(times_s - walk.cycle_s / 2))
    vigour, beat = stride / (_FULL_STRIDE_M * scale), 2 * np.pi * cycles
    sink = 0.004 + vigour**2 * (0.026 + 0.02 * np.cos(2 * beat - 0.4))
    sway = _turned(heading)[..., 1] * (0.018 * vigour * np.sin(beat))[:, None]
    joints[bones.PELVIS] = walk.place(times_s) + sway + (rest[bones.PELVIS, 2] - scale * sink)[:, None] * UP
    turns[bones.PELVIS] = _turned(heading - 0.1 * vigour * np.cos(beat))
    hang(bones.CHEST, bones.PELVIS, _turned(heading + 0.08 * vigour * np.cos(beat), 0.06 * vigour))
    hang(bones.HEAD, bones.CHEST, _turned(0.5 * (heading + walk.facing(times_s + 0.4))))
    for n, side in enumerate(bones.SIDES):
        back = side * vigour * np.cos(beat)
        shoulder = turns[bones.CHEST] @ _turned(0 * back, 0.33 * back, 0.09 * side)
        hang(bones.ARM[n], bones.CHEST, shoulder)
        hang(bones.FOREARM[n], bones.ARM[n], shoulder @ _turned(0 * back, 0.16 * back - 0.2 - 0.15 * vigour))
        thigh, shin, foot = bones.THIGH[n], bones.SHIN[n], bones.FOOT[n]
        turns[foot], joints[foot] = _foot(walk, scale, cycles, n)
        hang(thigh, bones.PELVIS, turns[bones.PELVIS])
        forward = _turned(heading)[..., 0]
        joints[shin] = _knee(joints[thigh], joints[foot], forward, float(length(rest[thigh] - rest[foot])))
        turns[thigh] = _hanging(joints[thigh] - joints[shin], forward)
        turns[shin] = _hanging(joints[shin] - joints[foot], forward)
    shifts = joints - np.einsum("btij,bj->bti", turns, rest)
    return np.concatenate([turns, shifts[..., None]], axis=-1).swapaxes(0, 1)


def _foot(walk: Walk, scale: float, cycles: Floats, n: int) -> tuple[Floats, Floats]:
    """The turn of a foot and the place of its ankle. The right foot is half a cycle behind the left."""
    step, within = np.divmod(cycles - n / 2, 1)
    swing = np.clip((within - _STANCE) / (1 - _STANCE), 0, 1)
    when = (step + np.array([[-1], [0], [1]]) + n / 2 + _MID_STANCE - walk.phase) * walk.cycle_s
    headings = walk.facing(when)
    prints = walk.place(when) + _turned(headings)[..., 1] * bones.SIDES[n] * 0.075 * scale
    before, after = length(np.diff(prints, axis=0)) / (_FULL_STRIDE_M * scale)
    pitch = np.interp(within, *_FOOT_ROLL) * np.minimum(np.where(within < _MID_STANCE, before, after), 1.1)
    heading = headings[1] + (headings[2] - headings[1]) * ease(swing) + 0.08 * bones.SIDES[n]
    pivot = scale * np.where(pitch > 0, bones.TOE_M, bones.HEEL_M)[:, None]
    turn = _turned(heading, pitch)
    ankle = prints[1] + (prints[2] - prints[1]) * ease(swing)[:, None]
    ankle += (
        pivot * (_turned(heading) - turn)[..., 0] + scale * bones.JOINTS_M[bones.FOOT[n], 2] * turn[..., 2]
    )
    return turn, ankle + (0.035 * np.minimum(3 * after, 1) * np.sin(np.pi * swing))[:, None] * UP


def _knee(hip: Floats, ankle: Floats, forward: Floats, leg_m: float) -> Floats:
    """Thigh and shin are equally long."""
    down = unit(ankle - hip)
    bend = np.sqrt(np.maximum(leg_m**2 - length(ankle - hip) ** 2, 0)) / 2
    return (hip + ankle) / 2 + unit(np.cross(np.cross(down, forward), down)) * bend[:, None]


def _hanging(up: Floats, forward: Floats) -> Floats:
    z = unit(up)
    y = unit(np.cross(z, forward))
    return np.stack([np.cross(y, z), y, z], axis=-1)


def _turned(yaw: Floats, pitch: Floats | float = 0.0, roll: float = 0.0) -> Floats:
    """Rotations about x by `roll`, then about y by `pitch`, then about z by `yaw`."""
    angles = np.stack(np.broadcast_arrays(roll, pitch, yaw), axis=-1)
    return Rotation.from_euler("xyz", angles.reshape(-1, 3)).as_matrix().reshape(*yaw.shape, 3, 3)
