"""Curves over frames: Bézier keys, bounded random walks and smoothing. Time is the frame's index."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints

_HOLD_S = (1.5, 5.0)
_RAMP_S = (1.0, 3.0)
_SNAP_S = (0.15, 0.35)
_SNAPS = 0.3
_TO_THE_ENDS = 0.06


@dataclass(frozen=True)
class Keys:
    """A cubic Bézier curve whose handles reach a third of the way to the neighbouring keys."""

    times: Ints
    values: Floats
    slopes: Floats

    @classmethod
    def eased(cls, times: Ints, values: Floats) -> "Keys":
        """A curve that rests at every key."""
        return cls(times, values, np.zeros(len(values)))

    @classmethod
    def monotone(cls, times: Ints, values: Floats) -> "Keys":
        """A curve that flows through its keys, and between two of them never leaves their range."""
        secants = np.diff(values) / np.diff(times)
        before, after = secants[:-1], secants[1:]
        slopes = np.zeros(len(values))
        np.divide(2 * before * after, before + after, out=slopes[1:-1], where=before * after > 0)
        return cls(times, values, slopes)

    @classmethod
    def flowing(cls, times: Ints, values: Floats) -> "Keys":
        """A curve that keeps its pace through its keys, and may overshoot them."""
        return cls(times, values, np.gradient(values, times) if len(times) > 1 else np.zeros(1))

    def sample(self, count: int) -> Floats:
        """The curve at frames 0 to `count` − 1."""
        if len(self.times) == 1:
            return np.full(count, self.values[0])
        frames = np.clip(np.arange(count), self.times[0], self.times[-1])
        left = np.minimum(np.searchsorted(self.times, frames, side="right") - 1, len(self.times) - 2)
        span = self.times[left + 1] - self.times[left]
        t = (frames - self.times[left]) / span
        bend = span * t * (1 - t) * ((1 - t) * self.slopes[left] - t * self.slopes[left + 1])
        return self.values[left] + (self.values[left + 1] - self.values[left]) * ease(t) + bend


def ease(t: Floats) -> Floats:
    """From 0 to 1 as t goes from 0 to 1, at rest at both ends."""
    t = np.clip(t, 0, 1)
    return t * t * (3 - 2 * t)


def fade_out(offset: Floats, speed: Floats, span: int) -> Floats:
    """Frames 0 to `span` of a curve that leaves `offset` at `speed` per frame, and comes to rest at zero."""
    t = np.linspace(0, 1, span + 1)
    return np.multiply.outer(1 - ease(t), offset) + np.multiply.outer(span * t * (1 - t) ** 2, speed)


def key_times(rng: np.random.Generator, frames: int, spacing: Floats) -> Ints:
    """Keys from frame 0 to at least the last, a random number of frames within `spacing` apart."""
    times = [0]
    while times[-1] < frames - 1:
        times.append(times[-1] + max(1, round(rng.uniform(*spacing))))
    return np.array(times)


def bounded_walk(
    rng: np.random.Generator, count: int, step: float, allowed: Callable[[float, float], bool]
) -> Floats:
    """A random walk in [0, 1] that is uniform at every index.

    It reflects at the ends and rests where a step is not `allowed`. Clipping or redrawing would skew it.
    """
    walk = [rng.random()]
    for move in rng.uniform(-1, 1, count - 1) * min(step, 1):
        reflected = 1 - abs(1 - abs(walk[-1] + move))
        walk.append(reflected if allowed(walk[-1], reflected) else walk[-1])
    return np.array(walk)


def operated_keys(rng: np.random.Generator, frames: int, fps: float) -> tuple[Ints, Floats]:
    """Keys in [0, 1] of a control in someone's hand: it is held, and then ramped or snapped to another place.

    Over many draws it spends equal time everywhere.
    """
    times, places = [0], [rng.random()]
    while times[-1] < frames - 1:
        # The video begins anywhere in a hold.
        if hold := int(rng.uniform(*_HOLD_S) * fps * (1 if len(times) > 1 else rng.random())):
            times.append(times[-1] + hold)
            places.append(places[-1])
        span = max(1, round(rng.uniform(*(_SNAP_S if rng.random() < _SNAPS else _RAMP_S)) * fps))
        goal = 1 - abs(1 - abs(places[-1] + rng.choice([-1, 1]) * rng.uniform(0.15, 0.7)))
        steps = np.unique(np.ceil(np.linspace(0, span, 5)[1:]).astype(int))
        times += (times[-1] + steps).tolist()
        places += (places[-1] + (goal - places[-1]) * ease(steps / span)).tolist()
    # Moves pass through the middle and never through an end, which this makes up for.
    even = np.array(places)
    return np.array(times), even - _TO_THE_ENDS * np.sin(2 * np.pi * even) / (2 * np.pi)


def smooth(values: Floats, sigma: float, *, hold_ends: bool = False) -> Floats:
    """A Gaussian blur along the first axis. With `hold_ends`, both ends keep their value and their pace."""
    radius = int(3 * sigma)
    if radius < 1 or len(values) < 2:
        return values
    kernel = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    widths = [(radius, radius)] + [(0, 0)] * (values.ndim - 1)
    padded = np.pad(values, widths, "reflect", reflect_type="odd" if hold_ends else "even")
    return np.apply_along_axis(np.convolve, 0, padded, kernel / kernel.sum(), "valid")


def rate_limited(values: Floats, rate: float) -> Floats:
    """The values with every jump spread, evenly before and after it, to at most `rate` per frame."""
    ramp = rate * np.arange(len(values))

    def lower_envelope(curve: Floats) -> Floats:
        forwards = np.minimum.accumulate(curve - ramp) + ramp
        return np.minimum(forwards, np.minimum.accumulate((curve + ramp)[::-1])[::-1] - ramp)

    return (lower_envelope(values) - lower_envelope(-values)) / 2


def smooth_noise(rng: np.random.Generator, frames: int, sigma: float, spread: float = 0.5) -> Floats:
    """(frames, 3) smooth noise within ±1 that changes over about `sigma` frames.

    It keeps mostly to the middle. With a `spread` of 0.85 it is about even, and with more it keeps to the ends.
    """
    margin = int(3 * sigma)
    noise = smooth(rng.normal(size=(frames + 2 * margin, 3)), sigma)[margin : margin + frames]
    return np.tanh(spread * noise * np.sqrt(max(1.0, 3.5 * sigma)))
