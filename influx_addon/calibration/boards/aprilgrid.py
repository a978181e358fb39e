"""Kalibr's AprilGrid: tag36h11 with a 2-bit border, and a black square on each crossing of the gaps.

Tag 0 is at the bottom left. Ids run to the right, and then upwards.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from ...arrays import Bools, Floats, Ints
from ...errors import InfluxError

BORDER_BITS = 2
TAG_BITS = 10
GAP_BITS = 3
GAP = GAP_BITS / TAG_BITS
MARGIN_BITS = 3
TAGS = 587
_FAMILY = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_APRILTAG_36h11)
TAG_CORNERS = np.array([[0.0, 1], [1, 1], [1, 0], [0, 0]])
"""A tag's corners, clockwise from its top left, in tags and with y up."""


def tag_bits(tag: int) -> Bools:
    """Which of a tag's bits are black, top row first."""
    marker = cv2.aruco.generateImageMarker(_FAMILY, tag, TAG_BITS, borderBits=BORDER_BITS)
    # OpenCV's tags are Kalibr's upside down.
    return marker[::-1, ::-1] == 0


@dataclass(frozen=True)
class AprilGrid:
    columns: int
    rows: int

    def __post_init__(self) -> None:
        if min(self.columns, self.rows) < 2 or self.columns * self.rows > TAGS:
            raise InfluxError(
                f"An AprilGrid has at least 2×2 tags and at most {TAGS}, not {self.columns}×{self.rows}"
            )

    def bits(self) -> Bools:
        """Which bits are black, top row first, with the white margin that the outer squares need."""
        pitch = TAG_BITS + GAP_BITS
        in_gap = [
            np.arange(count * pitch + GAP_BITS) % pitch < GAP_BITS for count in (self.rows, self.columns)
        ]
        black = np.outer(*in_gap)
        for tag in range(self.columns * self.rows):
            row, column = divmod(tag, self.columns)
            top, left = GAP_BITS + pitch * (self.rows - 1 - row), GAP_BITS + pitch * column
            black[top : top + TAG_BITS, left : left + TAG_BITS] = tag_bits(tag)
        return np.pad(black, MARGIN_BITS)


def runs_of(bits: Bools) -> Ints:
    """(n, 3): the row, the first column and the column past the last, of each run of set bits."""
    rows, columns = np.nonzero(np.diff(np.pad(bits, ((0, 0), (1, 1))), axis=1))
    return np.column_stack([rows[::2], columns[::2], columns[1::2]])


def tag_corners(ids: Ints, columns: int, gap: float) -> Floats:
    """(tags, 4, 2): where the corners of these tags lie on the board, in tags."""
    rows, across = np.divmod(ids, columns)
    return np.column_stack([across, rows])[:, None] * (1 + gap) + TAG_CORNERS
