"""A user's masks, as COLMAP and OpenCV take them: what is black is ignored."""

from collections.abc import Iterator
from itertools import repeat
from pathlib import Path

import cv2
import numpy as np

from ...arrays import Bools
from ...dataset.footage import Footage, Grey, open_footage
from ...errors import InfluxError
from ...progress import Progress
from .features.patch_alignment import RADIUS_PX

_SHAPE_TOLERANCE = 0.02
_MIN_USABLE = 0.4


class Masks:
    """One picture for all frames, or a folder or a video with one for each."""

    def __init__(self, path: Path, footage: Footage, progress: Progress) -> None:
        masks = open_footage(path, progress)
        if masks.count not in (1, footage.count):
            raise InfluxError(
                f"{path.name} has {masks.count} masks for {footage.count} pictures. Give one for each, or one for all."
            )
        if abs(masks.width * footage.height / (masks.height * footage.width) - 1) > _SHAPE_TOLERANCE:
            raise InfluxError(
                f"The masks are {masks.width}×{masks.height}, and the pictures {footage.width}×{footage.height}. "
                "Give masks of the same shape."
            )
        self._path, self._progress, self._warned, self._for_all = path, progress, False, masks.count == 1
        pictures = masks.pictures(Progress())
        self._pictures: Iterator = repeat(next(pictures, None)) if self._for_all else pictures  # type: ignore[type-arg]

    def usable(self, index: int, grey: Grey) -> Bools:
        """Where a whole patch of a picture is clear of its mask. The pictures must come in order."""
        mask = next((each for each in self._pictures if self._for_all or each.index >= index), None)
        if mask is None or not (self._for_all or mask.index == index):
            raise InfluxError(f"The mask of picture {index} in {self._path.name} is damaged. Save it again.")
        # Masks come as 0 and 1 too, and compression leaves black a little grey.
        bright = (mask.grey > mask.grey.max() // 2).astype(np.uint8)
        bright = np.asarray(cv2.resize(bright, grey.shape[::-1], interpolation=cv2.INTER_NEAREST))
        if bright.mean() < _MIN_USABLE and not self._warned:
            self._warned = True
            self._progress.note(
                "The mask hides most of the picture. Black is ignored: invert it if movers are white."
            )
        return np.asarray(cv2.erode(bright, np.ones((RADIUS_PX + 1,) * 2, np.uint8))) > 0
