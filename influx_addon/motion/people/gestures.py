"""What a person does besides walking: glances, shifts of weight, talk with the hands, a wave, a watch read."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ...arrays import Floats
from ..curves import Keys, key_times

_RATE_HZ = 30
# Radians for one arm: raised forwards, raised sideways, turned inwards, the elbow bent, and the palm turned up.
_HANGING = (-0.06, -0.035, 0.1, -0.03, 0)
_POSES = {
    "explaining": (0.1, 0.03, 0.1, 1.4, 0.7),
    "stressing": (0.2, 0.05, 0.45, 1.7, 0.2),
    "offering": (0.05, 0.02, -0.25, 1.15, 0.9),
    "watch": (0.45, 0.15, 0.95, 1.4, -0.8),
    "wave": (0.6, 0.2, -0.25, 2.05, -0.9),
}
ACTIVITIES = {
    "walking": (),
    "talking": ("explaining", "explaining", "stressing", "offering"),
    "waiting": ("watch", "watch", "wave"),
}
REACH_M = 0.6
"""No gesture takes a hand farther from where its person stands."""


@dataclass(frozen=True)
class Gestures:
    """What is added to the gait at each time."""

    head_rad: Floats
    """(2, times): to the left, and down."""
    chest_rad: Floats
    sway_m: Floats
    arms_rad: Floats
    """(sides, 5, times), in the order of `_POSES`."""

    @classmethod
    def none(cls, times: int) -> "Gestures":
        return cls(np.zeros((2, times)), np.zeros(times), np.zeros(times), np.zeros((2, 5, times)))


def draw_gestures(rng: Generator, activity: str, times_s: Floats) -> Gestures:
    ticks = np.arange(int(_RATE_HZ * (times_s[-1] + 8)))

    def held(spacing_s: tuple[float, float], change_s: float, options: Floats) -> Floats:
        """(columns, times): one of the `options` after another, each held until shortly before the next."""
        starts = key_times(rng, len(ticks), np.array(spacing_s) * _RATE_HZ)
        times = np.sort(np.append(starts, starts[1:] - round(change_s * _RATE_HZ)))
        picks = rng.choice(options, len(starts)).repeat(2, axis=0)[:-1]
        curves = [Keys.eased(times, values).sample(len(ticks)) for values in picks.T]
        return np.array([np.interp((times_s + 5) * _RATE_HZ, ticks, curve) for curve in curves])

    poses, talks = [_POSES[name] for name in ACTIVITIES[activity]], activity == "talking"
    head = held((1, 3), 0.55, rng.normal((0, 0.05), (0.15 if talks else 0.3, 0.06), (16, 2)).clip(-0.6, 0.6))
    head[1] += talks * held((0.3, 0.7), 0.25, rng.normal(0, 0.03, (8, 1)))[0]
    arms = []
    for side in range(2):
        own = poses if talks else poses[2 * side : 2 + side]
        arm = held((1.4, 3.2), 0.8, np.array([*own, *[_HANGING] * (2 if talks else 3)]))
        raised = (arm[3] - _HANGING[3]) / 1.4
        arm[2:4] += talks * raised * held((0.35, 0.7), 0.3, rng.normal(0, 0.13, (16, 2)))
        arm[2] += 0.25 * np.clip((arm[3] - 1.8) / 0.25, 0, 1) * np.sin(11 * times_s) * (not talks)
        arms.append(arm)
    reading = np.clip(-arms[0][4] / 0.8, 0, 1)
    head += reading * (np.array([[0.1], [0.45]]) - head)
    sway = bool(poses) * held((2.5, 6), 1.5, rng.uniform(-0.03, 0.03, (8, 1)))[0]
    return Gestures(head, 0.25 * head[0], sway, np.array(arms))
