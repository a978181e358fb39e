"""Judging a planned shot by its probe frames, and planning it again where they show nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from ...arrays import Floats
from ...dataset.record import read_record
from ...dataset.replacing import delete_video
from ...errors import InfluxError
from ...progress import Progress

Result = TypeVar("Result")
_MAX_TAKES = 4
# As shares of white on a display.
_BLACK, _WHITE = 0.03, 0.99
_MIN_CONTRAST = 0.004
_MORE_THAN_NOISE = 0.06
_WAYS_OUT = {
    "black": "Light the scene, or raise render.exposure",
    "white": "Lower render.exposure",
    "blank": "See that no fog, invisible surface or even glow hides the scene, or give path.box",
}


class BlankShot(InfluxError):
    """The probe frames show nothing."""


@dataclass(frozen=True)
class Take:
    """One of the paths that a seed gives."""

    number: int = 0
    is_last: bool = True
    """The last one may have a few blank frames, since no other can take its place."""

    def judge(self, name: str, frames: Floats, stops: float, again: Callable[[], Floats]) -> None:
        """Refuse linear (frames, height, width, 3) probes that show nothing. `again` gives them with other noise."""
        first = _displayed(frames, stops)
        pooled = first.reshape(len(first), -1, 4, first.shape[2] // 4, 4, 3).mean(axis=(2, 4))
        plain = pooled.std(axis=(1, 2)).max(axis=1) < _MORE_THAN_NOISE
        if plain.any():
            # What two renders have in common is the picture, however fine its texture.
            a, b = (
                both - both.mean(axis=(1, 2), keepdims=True) for both in (first, _displayed(again(), stops))
            )
            by_chance = ((a - b) ** 2).mean(axis=(1, 2, 3)) / np.sqrt(a[0, ..., 0].size)
            plain &= (a * b).mean(axis=(1, 2, 3)) < _MIN_CONTRAST**2 + by_chance
        if plain.sum() > (len(plain) // 3 if self.is_last else 0):
            level = first[plain].mean()
            cause = "black" if level < _BLACK else "white" if level > _WHITE else "blank"
            raise BlankShot(
                f"The shot planned in {name} is {cause} in {plain.sum()} of {len(plain)} probe frames. "
                f"{_WAYS_OUT[cause]}."
            )


ONLY_TAKE = Take()


def recorded_take(folder: Path) -> int:
    number = (read_record(folder) or {}).get("take")
    return number if number in range(_MAX_TAKES) and isinstance(number, int) else 0


def with_retakes(folder: Path, shoot: Callable[[Take], Result], progress: Progress) -> Result:
    """Call `shoot` with the folder's own take, and with the next ones for as long as they are blank."""
    number = recorded_take(folder)
    while True:
        take = Take(number, is_last=number == _MAX_TAKES - 1)
        try:
            return shoot(take)
        except BlankShot as blank:
            # It was judged before any pixel was written, so only its labels go.
            delete_video(folder)
            if take.is_last:
                raise
            progress.note(f"{str(blank).rpartition('. ')[0]}, so it is planned again")
            number += 1


def _displayed(linear: Floats, stops: float) -> Floats:
    """Roughly as a view transform shows it."""
    exposed = np.maximum(linear, 0) * 2.0**stops
    return np.asarray((exposed / (1 + exposed)) ** (1 / 2.2))
