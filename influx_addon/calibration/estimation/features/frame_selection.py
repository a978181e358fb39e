"""Which frames of a video to estimate one shared lens from."""

import cv2
import numpy as np

from ....arrays import Floats, Ints, length
from .klt_tracking import Keyframes
from .tracks import Tracks

MAX_VIEWS = 16
_WIDEST_GAP_OF_CORNER = 0.5
# A pixel of parallax tells as much as several of plain motion.
_PARALLAX_WEIGHT = 5.0


def choose_frames(keys: Keyframes) -> Ints:
    """The sharpest keyframe from each of some equal lengths of motion.

    Where the video moves too far for these to overlap, they come from the part with the most parallax.
    """
    steps = np.array([(0.0, 0.0), *(_step(keys.tracks, view) for view in range(1, keys.tracks.views))])
    way = np.cumsum(steps[:, 0] + 1e-6)
    bins = (way / min(1.001 * way[-1] / MAX_VIEWS, _WIDEST_GAP_OF_CORNER)).astype(int)
    worth = np.bincount(bins, steps[:, 1], MAX_VIEWS)
    first = int(np.convolve(worth, np.ones(MAX_VIEWS), "valid").argmax())
    runs = (np.flatnonzero(bins == number) for number in range(first, first + MAX_VIEWS))
    return np.array([keys.frames[run[keys.sharpness[run].argmax()]] for run in runs if run.size])


def _step(tracks: Tracks, view: int) -> Floats:
    """How far the image has moved since the view before, and how much that is worth, in corner radii."""
    a, b = (tracks.pixels[rows] for rows in tracks.pair(view - 1, view))
    homography = cv2.findHomography(a, b, cv2.LMEDS)[0] if len(a) >= 8 else None
    if homography is None:
        return np.array([_WIDEST_GAP_OF_CORNER, 0])
    parallax = _PARALLAX_WEIGHT * np.quantile(
        length(cv2.perspectiveTransform(a[None], homography)[0] - b), 0.75
    )
    travel = np.median(length(b - a))
    return np.array([travel + parallax, 0.2 * travel + parallax]) / tracks.corner_px
