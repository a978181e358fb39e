"""A scene's surfaces together with those of the people who were added to it."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Floats, Ints
from ..geometry.loose_parts import LooseParts
from ..geometry.rays import Hits, Surfaces


@dataclass(frozen=True)
class Peopled:
    """People block rays and cameras. They are no landmarks or parts, so the place is judged as without them."""

    place: Surfaces
    people: Surfaces
    faces: Floats
    """(people, frames, 3)."""

    def cast(self, origins: Floats, directions: Floats, frames: Ints | int) -> Hits:
        place, people = (part.cast(origins, directions, frames) for part in (self.place, self.people))
        nearer = (people.distance < place.distance)[..., None]
        return Hits(
            np.minimum(place.distance, people.distance), np.where(nearer, people.normal, place.normal)
        )

    def clear(self, points: Floats, frames: Ints | int, radius: float) -> Bools:
        return self.place.clear(points, frames, radius) & self.people.clear(points, frames, radius)

    def landmarks(self, rng: np.random.Generator, count: int) -> Floats:
        return self.place.landmarks(rng, count)

    def loose_parts(self) -> LooseParts:
        return self.place.loose_parts()
