"""What planning needs from a scene. Lengths are in metres, and `frames` are indices into the video."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ...arrays import Bools, Floats, Ints, length, unit
from .loose_parts import LooseParts

UP = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True)
class Hits:
    distance: Floats
    """Along each ray, and infinite where it meets nothing."""
    normal: Floats
    """Out of the face's front, and zero where the ray meets nothing."""

    @property
    def found(self) -> Bools:
        return np.isfinite(self.distance)


class Surfaces(Protocol):
    """Arguments broadcast against each other: (..., 3) for vectors, and (...) for frames."""

    def cast(self, origins: Floats, directions: Floats, frames: Ints | int) -> Hits:
        """The first surface along each unit direction."""

    def clear(self, points: Floats, frames: Ints | int, radius: float) -> Bools:
        """Whether no surface lies within `radius` of each point."""

    def landmarks(self, rng: np.random.Generator, count: int) -> Floats:
        """Points on edges at the first frame, most of them where the scene has detail."""

    def loose_parts(self) -> LooseParts:
        """At the first frame. An instance, or an object that moves, counts as one."""


def in_sight(surfaces: Surfaces, eyes: Floats, points: Floats, frames: Ints | int) -> Bools:
    """Whether no surface lies between each eye and its point."""
    return surfaces.cast(eyes, unit(points - eyes), frames).distance >= length(points - eyes)


@dataclass(frozen=True)
class ViewHits:
    """What a grid of rays finds in each of several views. Arrays are (views, rays, ...)."""

    directions: Floats
    hits: Hits
    depth: Floats
    """As the camera model measures it, and infinite for sky."""


def view_extent(rays: Floats) -> Floats:
    """(views, 2): the width and height that each grid of rays spans at a depth of 1 m."""
    return np.ptp(rays[..., :2], axis=1)


def cast_views(
    surfaces: Surfaces,
    positions: Floats,
    rotation: Floats,
    rays: Floats,
    frames: Ints,
    clip_start_m: float = 0.0,
) -> ViewHits:
    """Cast each view's camera-space `rays`, which end at depth 1, from its position and rotation."""
    reach = length(rays)
    world = rays @ np.swapaxes(rotation, -1, -2)
    directions = world / reach[..., None]
    hits = surfaces.cast(positions[:, None] + clip_start_m * world, directions, frames[:, None])
    return ViewHits(directions, hits, clip_start_m + hits.distance / reach)
