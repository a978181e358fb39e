"""Random sampling, and smooth noise fields."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from ...arrays import Floats, unit

T = TypeVar("T")


def pick(rng: Generator, options: Sequence[T]) -> T:
    """One of the options, left as it is: numpy's own choice would turn it into an array."""
    return options[int(rng.integers(len(options)))]


def heading(angles_rad: Floats) -> Floats:
    """Level unit vectors, anticlockwise from +x."""
    return np.stack([np.cos(angles_rad), np.sin(angles_rad), np.zeros_like(angles_rad)], axis=-1)


def in_disc(rng: Generator, count: int, radius_m: float, inner_m: float = 0.0) -> Floats:
    """Points spread evenly over a disc or ring at z = 0."""
    radii = np.sqrt(rng.uniform(inner_m**2, radius_m**2, (count, 1)))
    return radii * heading(rng.uniform(0, 2 * np.pi, count))


def directions(rng: Generator, count: int) -> Floats:
    """Unit vectors spread evenly over the sphere."""
    return unit(rng.normal(size=(count, 3)))


def smoothstep(values: Floats, start: float, end: float) -> Floats:
    """0 at `start`, 1 at `end`, and level at both."""
    t = np.clip((values - start) / (end - start), 0, 1)
    return t * t * (3 - 2 * t)


@dataclass(frozen=True)
class NoiseField:
    """A smooth random function of position: a sum of plane waves, with mean 0 and deviation about 1."""

    waves: Floats
    phases: Floats
    weights: Floats

    @classmethod
    def draw(
        cls, rng: Generator, wavelength_m: float, octaves: int = 2, falloff: float = 0.5
    ) -> "NoiseField":
        octave = np.linspace(0, octaves, 7 * octaves, endpoint=False)
        waves = directions(rng, len(octave)) * (2 * np.pi / wavelength_m * 2**octave)[:, None]
        weights = falloff**octave
        return cls(waves, rng.uniform(0, 2 * np.pi, len(octave)), weights / np.sqrt((weights**2).sum() / 2))

    def __call__(self, points: Floats) -> Floats:
        # Single precision makes the sines several times faster.
        angles = (np.einsum("...i,wi->...w", points, self.waves) + self.phases).astype(np.float32)
        return np.einsum("...w,w->...", np.sin(angles), self.weights)
