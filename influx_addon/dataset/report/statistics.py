"""The figures whose spread over a dataset the report shows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ...arrays import Floats, length
from ...optics.intrinsics import field_of_view_deg
from ..labels import Label, cameras_of, column

_BINS = 28


@dataclass(frozen=True)
class Measure:
    title: str
    unit: str
    meaning: str
    logarithmic: bool = False

    def edges(self, values: Floats) -> Floats:
        """Bins over nearly all of the values. The outer two take in the rest, which would flatten the plot."""
        scaled = np.log(values[values > 0]) if self.logarithmic else values
        low, high = np.percentile(scaled, [0.2, 99.8]) if scaled.size else (0.0, 0.0)
        if high - low < 1e-3:
            low, high = low - (_BINS + 1) / _BINS, low + (_BINS - 1) / _BINS
        edges = np.linspace(low, high, _BINS + 1)
        return np.exp(edges) if self.logarithmic else edges


MEASURES = {
    "focal": Measure("Focal length", "mm", "CFL: the one in K, with breathing", logarithmic=True),
    "fov": Measure("Field of view", "°", "From the left edge to the right"),
    "focus": Measure("Focus distance", "m", "From the lens to the sharp plane", logarithmic=True),
    "distortion": Measure(
        "Distortion",
        "%",
        "How far the lens moves the corners, a fisheye's from equidistant. Barrel is negative",
    ),
    "parallax": Measure("Parallax", "°/s", "Speed × (1/near − 1/far)", logarithmic=True),
    "sharpness": Measure("Sharpness", "%", "Share of the contrast between pixels that a slight blur removes"),
}


def label_measures(labels: Sequence[Label], times_s: Floats) -> dict[str, Floats]:
    """All but sharpness, for each frame. NaN where the labels do not say."""
    cameras = cameras_of(labels)[:, None]
    corners = cameras.into_image_circle(
        np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * column(labels, "size")[:, None]
    )
    ideal = replace(cameras, distortion=0 * cameras.distortion).project(cameras.unproject(corners))
    centre = cameras.K[..., :2, 2]
    positions = column(labels, "T")[:, :3, 3]
    speed = length(np.gradient(positions, times_s, axis=0)) if len(labels) > 1 else np.full(1, np.nan)
    return {
        "focal": column(labels, "CFL"),
        "fov": field_of_view_deg(cameras)[:, 0, 0],
        "focus": column(labels, "focus_distance"),
        "distortion": 100 * (length(corners - centre) / length(ideal - centre) - 1).mean(axis=1),
        "parallax": np.degrees(speed * (1 / column(labels, "near") - 1 / column(labels, "far"))),
    }


def sharpness(image: NDArray[Any]) -> float:
    """In percent. A soft frame hardly changes when it is blurred once more."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32)
    before, after = (
        cv2.norm(each[1:], each[:-1], cv2.NORM_L2SQR) + cv2.norm(each[:, 1:], each[:, :-1], cv2.NORM_L2SQR)
        if min(each.shape) > 1
        else 0.0
        for each in (grey, cv2.GaussianBlur(grey, (0, 0), 1))
    )
    return 100 * (1 - (after / before) ** 0.5) if before else 0.0
