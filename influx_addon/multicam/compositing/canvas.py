"""The pinhole image that a camera's frames are drawn on, and the lens that turns it into the video's."""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ...optics.cameras import frame_outline, pixel_centres
from .. import rules
from ..calibration_file import Sensor
from ..lens_models import Distortion

Pixels = NDArray[np.uint8]
Window = tuple[slice, slice]
"""Rows and columns."""

SAMPLES = 2
"""Along each side of a pixel, for the edges of people and of what hides them."""
_SHADOW_PIXELS = 500_000
_FILTER_PX = 3


class Canvas:
    """It holds the rectified frame, and under barrel distortion the wider view that the raw frame shows."""

    def __init__(self, sensor: Sensor, distortion: Distortion | None = None) -> None:
        size = self.frame_size = sensor.size
        self.stride = max(1, round(np.sqrt(size[0] * size[1] / _SHADOW_PIXELS)))
        """Pixels from one point that receives shadows to the next."""
        low, high = np.zeros(2, int), np.array(size)
        if distortion:
            outline = distortion.to_rectified(frame_outline(size, 16), size)
            low = np.minimum(low, np.floor(outline.min(axis=0)).astype(int) - _FILTER_PX)
            high = np.maximum(high, np.ceil(outline.max(axis=0)).astype(int) + _FILTER_PX)
        width, height = (high - low + (low - high) % (2 * self.stride)).tolist()
        K = sensor.K.copy()
        K[:2, 2] -= low
        self.sensor, self.corner_px = replace(sensor, K=K, size=(width, height)), low
        filmed = rules.inside(centres := pixel_centres((width, height)) + low, size)
        self._sources: Any = None
        if distortion:
            filmed &= rules.inside(distortion.to_raw(centres, size), size)
            sources = (distortion.to_rectified(pixel_centres(size), size) - low - 0.5).astype(np.float32)
            self._sources = cv2.convertMaps(sources[..., 0], sources[..., 1], cv2.CV_16SC2)
        self.filmed = filmed
        """The pixels that are in the video, and also in its rectified frame."""

    def frame(self, image: Pixels) -> Any:
        """The video's frame."""
        if self._sources is None:
            return image[: self.frame_size[1], : self.frame_size[0]]
        return cv2.remap(image, self._sources[0], self._sources[1], cv2.INTER_CUBIC)
