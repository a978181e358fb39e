"""The walk cycle. Each foot is planted on the route and the leg is bent to reach it, so no foot slides."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, length, unit
from ..curves import ease
from ..geometry.rays import UP
from . import skeleton as bones
from .gestures import Gestures

_STANCE = 0.6
"""The share of a cycle, from the heel's strike, for which a foot is on the floor."""
_MID_STANCE = 0.28
_FULL_STRIDE_M = 1.3
# The foot's pitch over a cycle, toes down. It turns about the heel below zero, and about the toes above.
_FOOT_ROLL = (0, 0.1, 0.33, 0.48, 0.6, 0.7, 0.88, 1), np.radians([-16, 0, 0, 14, 42, 52, 2, -16])
_SOLE_M = np.array([(bones.HEEL_M, 0), (bones.TOE_M, 0), (0.065, 0.04), (0.065, -0.04)])
_SHIFTS_M = np.array([0, -0.07, 0.07, -0.15, 0.15])

Heights = Callable[[Floats], Floats]
"""The ground's height at (..., 2) places."""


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


def bone_matrices(
    walk: Walk,
    scale: float,
    times_s: Floats,
    joints_m: Floats = bones.JOINTS_M,
    ground: Heights | None = None,
    gestures: Gestures | None = None,
) -> Floats:
    """(times, bones, 3, 4), from the rest pose of a figure of that `scale` to the world.

    Without a `ground`, the floor is level at Z = 0.
    """
    rest, gestures = scale * joints_m, gestures or Gestures.none(len(times_s))
    turns, joints = np.empty((bones.BONES, len(times_s), 3, 3)), np.empty((bones.BONES, len(times_s), 3))

    def hang(bone: int, parent: int, turn: Floats) -> None:
        turns[bone], joints[bone] = turn, joints[parent] + turns[parent] @ (rest[bone] - rest[parent])

    cycles, heading = times_s / walk.cycle_s + walk.phase, walk.facing(times_s)
    stride = length(walk.place(times_s + walk.cycle_s / 2) - walk.place(times_s - walk.cycle_s / 2))
    vigour, beat = stride / (_FULL_STRIDE_M * scale), 2 * np.pi * cycles
    sink = 0.004 + vigour**2 * (0.026 + 0.02 * np.cos(2 * beat - 0.4))
    sway = _turned(heading)[..., 1] * (0.018 * vigour * np.sin(beat) + gestures.sway_m)[:, None]
    joints[bones.PELVIS] = walk.place(times_s) + sway + (rest[bones.PELVIS, 2] - scale * sink)[:, None] * UP
    turns[bones.PELVIS] = _turned(heading - 0.1 * vigour * np.cos(beat))
    feet = [_foot(walk, scale, cycles, n, ground) for n in range(2)]
    if ground:
        joints[bones.PELVIS, :, 2] += (feet[0][2] + feet[1][2]) / 2 + 0.5 * scale * sink
        # The hips ride high, and come down only to where both legs reach: in a long step, downhill or off a kerb.
        for hip, (_, ankle, _) in zip(bones.THIGH, feet, strict=True):
            leg = joints[bones.PELVIS] + turns[bones.PELVIS] @ (rest[hip] - rest[bones.PELVIS]) - ankle
            longest = 0.999 * (rest[hip, 2] - rest[bones.FOOT[0], 2])
            upright = np.sqrt(np.maximum(longest**2 - length(leg[:, :2]) ** 2, 0))
            joints[bones.PELVIS, :, 2] -= np.maximum(leg[:, 2] - upright, 0)
    chest = _turned(
        heading + 0.08 * vigour * np.cos(beat) + gestures.chest_rad, 0.06 * vigour, 0.8 * gestures.sway_m
    )
    hang(bones.CHEST, bones.PELVIS, chest)
    glance, nod = gestures.head_rad
    hang(bones.HEAD, bones.CHEST, _turned(0.5 * (heading + walk.facing(times_s + 0.4)) + glance, nod))
    for n, side in enumerate(bones.SIDES):
        back = side * vigour * np.cos(beat)
        raised, spread, inwards, bent, palm = gestures.arms_rad[n]
        shoulder = (
            chest @ _turned(0 * back, 0.33 * back - raised, (0.09 + spread) * side) @ _turned(-side * inwards)
        )
        hang(bones.ARM[n], bones.CHEST, shoulder)
        elbow = _turned(0 * back, 0.16 * back - 0.2 - 0.15 * vigour - bent) @ _turned(side * palm)
        hang(bones.FOREARM[n], bones.ARM[n], shoulder @ elbow)
        thigh, shin, foot = bones.THIGH[n], bones.SHIN[n], bones.FOOT[n]
        turns[foot], joints[foot], _ = feet[n]
        hang(thigh, bones.PELVIS, turns[bones.PELVIS])
        forward = _turned(heading)[..., 0]
        joints[shin] = _knee(joints[thigh], joints[foot], forward, float(length(rest[thigh] - rest[foot])))
        turns[thigh] = _hanging(joints[thigh] - joints[shin], forward)
        turns[shin] = _hanging(joints[shin] - joints[foot], forward)
    shifts = joints - np.einsum("btij,bj->bti", turns, rest)
    return np.concatenate([turns, shifts[..., None]], axis=-1).swapaxes(0, 1)


def _foot(
    walk: Walk, scale: float, cycles: Floats, n: int, ground: Heights | None
) -> tuple[Floats, Floats, Floats]:
    """A foot's turn, its ankle's place and its level. The right foot is half a cycle behind the left."""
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
    if ground:
        prints[1:], normals = _footing(ground, prints[1:], headings[1:] + 0.08 * bones.SIDES[n], scale)
    under = prints[1] + (prints[2] - prints[1]) * ease(swing)[:, None]
    ankle = (
        pivot * (_turned(heading) - turn)[..., 0] + scale * bones.JOINTS_M[bones.FOOT[n], 2] * turn[..., 2]
    )
    lift = 0.035 * np.minimum(3 * after, 1)
    if ground:
        tilt = _tilted(unit(normals[0] + (normals[1] - normals[0]) * ease(swing)[:, None]))
        rise = prints[2, :, 2] - prints[1, :, 2]
        # A foot rises early and comes down late, which takes it over a kerb.
        under[:, 2] = prints[1, :, 2] + rise * ease((swing - 0.35 * (rise < 0)) / 0.65)
        # From close by, even the smallest step or turn would show as a slide.
        lift = 0.04 * np.tanh(30 * after + 8 * np.abs(headings[2] - headings[1])) + 0.2 * np.abs(rise)
        turn, ankle = tilt @ turn, np.einsum("tij,tj->ti", tilt, ankle)
    return turn, under + ankle + (lift * np.sin(np.pi * swing))[:, None] * UP, under[:, 2]


def _footing(ground: Heights, prints: Floats, headings: Floats, scale: float) -> tuple[Floats, Floats]:
    """The prints on the ground, and its normal there.

    One that would straddle a kerb moves along to either side of it, or else lies level on the higher side.
    """
    axes = _turned(headings)[..., :2]
    tried = prints + _SHIFTS_M[:, None, None, None] * axes[..., 0]
    heights = ground(tried[..., None, :2] + scale * _SOLE_M @ axes[..., :2, :].swapaxes(-1, -2))
    heel, toe, left, right = np.moveaxis(heights, -1, 0)
    slopes = np.stack([(toe - heel) / (bones.TOE_M - bones.HEEL_M), (left - right) / 0.08], axis=-1) / scale
    even = (np.abs(heel + toe - left - right) < 0.03) & (length(slopes) < 0.5)
    tried[..., 2] = np.where(even, heel - slopes[..., 0] * scale * bones.HEEL_M, heights.max(axis=-1))
    best = even.argmax(axis=0), *np.indices(headings.shape)
    return tried[best], unit(UP - np.einsum("...ij,...j->...i", axes, (slopes * even[..., None])[best]))


def _tilted(up: Floats) -> Floats:
    """The least rotations that take +z to `up`."""
    axis = np.cross(np.eye(3), np.cross(UP, up)[:, None])
    return np.eye(3) + axis + axis @ axis / (1 + up[:, 2, None, None])


def _knee(hip: Floats, ankle: Floats, forward: Floats, leg_m: float) -> Floats:
    """Thigh and shin are equally long."""
    down = unit(ankle - hip)
    bend = np.sqrt(np.maximum(leg_m**2 - length(ankle - hip) ** 2, 0)) / 2
    return (hip + ankle) / 2 + unit(np.cross(np.cross(down, forward), down)) * bend[:, None]


def _hanging(up: Floats, forward: Floats) -> Floats:
    z = unit(up)
    y = unit(np.cross(z, forward))
    return np.stack([np.cross(y, z), y, z], axis=-1)


def _turned(yaw: Floats, pitch: Floats | float = 0.0, roll: Floats | float = 0.0) -> Floats:
    """Rotations about x by `roll`, then about y by `pitch`, then about z by `yaw`."""
    angles = np.array(np.broadcast_arrays(roll, pitch, yaw))
    (cx, cy, cz), (sx, sy, sz) = np.cos(angles), np.sin(angles)
    rows = [
        (cz * cy, cz * sy * sx - sz * cx, cz * sy * cx + sz * sx),
        (sz * cy, sz * sy * sx + cz * cx, sz * sy * cx - cz * sx),
        (-sy, cy * sx, cy * cx),
    ]
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))
