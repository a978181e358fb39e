"""Whether an image is its own frame's."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ..depth_reprojection import MIN_POINTS, DepthReprojection
from ..labels import Label
from .reprojection import Shot

_THUMBNAIL_PX = (48, 32)
_SAMPLES = 600
_ALIKE = 0.9
_UNLIKE = 0.4


@dataclass(frozen=True)
class Thumbnail:
    """What is kept of an image."""

    digest: bytes
    grey: NDArray[Any]
    """So small that defocus, noise and motion blur hardly change it."""


def make_thumbnail(image: NDArray[Any]) -> Thumbnail:
    grey = cv2.resize(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), _THUMBNAIL_PX, interpolation=cv2.INTER_AREA)
    return Thumbnail(hashlib.sha256(image.data).digest(), cv2.blur(grey, (3, 3)))


def mismatched_images(
    thumbnails: dict[int, Thumbnail], labels: dict[int, Label], shot: Shot
) -> Iterator[tuple[int, str]]:
    """Only for a still scene: in another a lamp may flash, and a screen may show anything."""
    first_with: dict[bytes, int] = {}
    for number, seen in thumbnails.items():
        other = first_with.setdefault(seen.digest, number)
        if np.abs(labels[number].T - labels[other].T).max() > 1e-3:
            yield number, f"its image is the same as that of frame {other}, though the camera has moved"
            yield other, f"its image is the same as that of frame {number}, though the camera has moved"

    def likeness(first: int, second: int) -> float:
        """The correlation of brightness over the surfaces that both frames see."""
        overlap = DepthReprojection(shot.view(first), shot.view(second), _SAMPLES)
        shared = np.abs(overlap.labelled.rough_error) < 0.05
        if shared.sum() < 5 * MIN_POINTS:
            return np.nan
        places = {first: overlap.pixels[shared], second: overlap.labelled.pixels[shared]}
        cells = {n: (pixels / labels[n].size * _THUMBNAIL_PX).astype(int) for n, pixels in places.items()}
        return float(np.corrcoef([thumbnails[n].grey[at[:, 1], at[:, 0]] for n, at in cells.items()])[0, 1])

    usable = thumbnails.keys() & shot.labels.keys()
    for n in sorted(usable):
        between = {n - 1, n + 1} <= usable
        if between and likeness(n - 1, n) < _UNLIKE > likeness(n, n + 1) and likeness(n - 1, n + 1) > _ALIKE:
            yield n, "its image does not show what its neighbours' images show of the same surfaces"
