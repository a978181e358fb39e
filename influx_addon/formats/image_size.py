"""The size of frames whose file gives none. EPE is measured over the image, so a wrong size spoils it."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from ..arrays import Floats, Size
from ..errors import InfluxError
from .influx_benchmark import Truth

# Of the longer side. A real lens's principal point lies within about 1% of the centre.
_OFF_CENTRE = 0.03
# One video through a long or shifted lens may lie much farther off than the rest.
_FAR_OFF_CENTRE = 0.15


def is_centred_in(centre: Floats, size: Size) -> bool:
    return bool(np.abs(centre - np.divide(size, 2)).max() <= _OFF_CENTRE * max(size))


def is_far_off_centre(centres: Floats, size: Size) -> bool:
    return bool((np.abs(centres / size - 0.5) > _FAR_OFF_CENTRE).any())


def with_sizes(truth: Mapping[str, Truth], guesses: Iterable[Size]) -> dict[str, Truth]:
    """The truth, with the first guess that its principal points bear out for the videos that have no size."""
    unsized = {name: video.intrinsics[:, 2:4] for name, video in truth.items() if not video.size}
    known = {name: centres[~np.isnan(centres).any(axis=1)] for name, centres in unsized.items()}
    medians = {name: np.median(centres, axis=0) for name, centres in known.items() if len(centres)}
    centres = np.array(list(medians.values()))
    for size in guesses:
        if not medians or (
            is_centred_in(np.median(centres, axis=0), size) and not is_far_off_centre(centres, size)
        ):
            return {name: replace(video, size=video.size or size) for name, video in truth.items()}
    name = max(medians, key=lambda name: np.abs(2 * medians[name] - size).max())
    width, height = 2 * medians[name]
    raise InfluxError(
        f"The truth does not give its frames' size, and the principal points of {name} do not fit {size[0]}x{size[1]}: "
        f"they suggest about {width:.0f}x{height:.0f}. Give the size with --image."
    )
