"""A scene's surfaces together with those of the people who were added to it."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Floats, Ints, length
from ..geometry.loose_parts import LooseParts
from ..geometry.rays import UP, Hits, Surfaces
from ..subject import Subject

_FOLLOWED_SHARE = 0.35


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

    def draw_followed(self, rng: np.random.Generator) -> int | None:
        """Whom a shot follows, if anyone: most often someone who goes somewhere."""
        if rng.random() >= _FOLLOWED_SHARE or not len(self.faces):
            return None
        odds = 0.5 + np.minimum(length(np.ptp(self.faces, axis=1)), 3)
        return int(rng.choice(len(odds), p=odds / odds.sum()))

    def subject(self, person: int) -> Subject:
        """From the waist up, and centred so high that focus on its middle holds the face too."""
        faces = self.faces[person]
        return Subject("a person", faces - 0.2 * UP, np.tile([0.3, 0.3, 0.5], (len(faces), 1)))
