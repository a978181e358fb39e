"""Finding a board's corners in one image. Pixel centres are whole numbers here, as in OpenCV."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import cv2
import numpy as np

from ...arrays import Floats, Ints, length, unit
from ...dataset.footage import Grey, downscaled
from .aprilgrid import BORDER_BITS, TAG_BITS, TAG_CORNERS, TAGS, tag_bits

_SEARCH_SIDE_PX = 2048
_MIN_TAG_PX = 11
_MIN_CONTRAST = 16
_CODE = slice(BORDER_BITS, -BORDER_BITS)
# Three wrong bits of 36 leave about 0.83, and the two closest codes are 0.4 alike.
_MIN_CORRELATION = 0.8
_REACH_OF_TAG = 0.17
_SMOOTHING_PX = 0.8
_TERMINATION = (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 40, 0.002)


@dataclass(frozen=True)
class Tags:
    ids: Ints
    pixels: Floats
    """(tags, 4, 2), in the order of `TAG_CORNERS`."""

    def neighbours(self) -> tuple[Ints, Floats]:
        """For each tag with another above it: how much higher that one's id is, and the gap in tags."""
        steps, gaps = [], []
        for tag, corners in zip(self.ids, self.pixels, strict=True):
            to_tag = cv2.getPerspectiveTransform(corners.astype(np.float32), TAG_CORNERS.astype(np.float32))
            lower_edges = cv2.perspectiveTransform(self.pixels[:, 2:].astype(float), to_tag).mean(axis=1)
            across, up = (lower_edges - [0.5, 1]).T
            above = (np.abs(across) < 0.3) & (up > 0) & (up < 0.9)
            steps += list(self.ids[above] - tag)
            gaps += list(up[above])
        return np.array(steps, int), np.array(gaps)


def find_tags(grey: Grey) -> Tags:
    """Every tag that is wholly in view, by rising id.

    OpenCV's detector reads a tag's bits before it refines the corners, and loses most tags that touch their
    squares. Here the corners come first.
    """
    smooth, searched = _smoothed(grey), downscaled(grey, _SEARCH_SIDE_PX)
    found: dict[int, Floats] = {}
    for mask in _dark_masks(searched):
        rough = _rescaled(_quadrilaterals(mask), searched, grey)
        known = np.reshape(list(found.values()), (-1, 4, 2)).mean(axis=1)
        edges = rough - np.roll(rough, 1, axis=1)
        # In a slanting view, this is less than the length of any side.
        heights = np.abs(np.linalg.det(edges[:, :2])) / length(edges).max(axis=1, initial=1)
        for quad, height in zip(rough, heights, strict=True):
            if height >= _MIN_TAG_PX and not (length(known - quad.mean(axis=0)) < height / 2).any():
                corners = _refine_corners(smooth, quad, _REACH_OF_TAG * height)
                if read := _read_tag(grey, corners):
                    found.setdefault(read[0], np.roll(corners, read[1], axis=0))
    ids = np.array(sorted(found), int)
    return Tags(ids, np.reshape([found[tag] for tag in ids], (-1, 4, 2)))


def _dark_masks(grey: Grey) -> Iterator[Any]:
    """What is darker than its surroundings, thinned more and more so that tags come free of their squares."""
    window = np.ones((max(grey.shape) // 80 * 2 + 9,) * 2, np.uint8)
    calm = cv2.GaussianBlur(grey, (3, 3), 0.6)
    darkest, lightest = cv2.erode(calm, window), cv2.dilate(calm, window)
    contrasty = lightest - darkest >= _MIN_CONTRAST
    for level, thinning in ((0.3, 1), (0.45, 3), (0.15, 1), (0.25, 3), (0.3, 7)):
        dark = contrasty & (calm < cv2.addWeighted(darkest, 1 - level, lightest, level, 0))
        yield cv2.erode(dark.view(np.uint8), np.ones((thinning, thinning), np.uint8))


def _quadrilaterals(mask: Any) -> Floats:
    """(n, 4, 2), clockwise: the patches with a four-sided outline that the frame does not cut."""
    quads = []
    for outline in cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        # A hole's outline runs the other way round.
        if len(outline) >= 3 * _MIN_TAG_PX and cv2.contourArea(outline, oriented=True) < 0:
            hull = cv2.convexHull(outline)
            quad = cv2.approxPolyDP(hull, 0.04 * cv2.arcLength(hull, True), True).reshape(-1, 2)
            if len(quad) == 4 and (quad > 1).all() and (quad < np.array(mask.shape[::-1]) - 2).all():
                quads.append(quad)
    return np.reshape(quads, (-1, 4, 2)).astype(float)


def _read_tag(grey: Grey, corners: Floats) -> tuple[int, int] | None:
    """The id, and by how many places the corners must roll to come in the order of `TAG_CORNERS`."""
    outline = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32) * TAG_BITS - 0.5
    to_image = cv2.getPerspectiveTransform(outline, corners.astype(np.float32))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    levels = cv2.warpPerspective(grey, to_image, (TAG_BITS, TAG_BITS), flags=flags)
    code = levels[_CODE, _CODE]
    if np.median(levels) > code.mean() or np.ptp(code) < _MIN_CONTRAST:
        return None
    # Grey levels are matched as they are, since a threshold loses lone bits to blur.
    correlation = _codes() @ unit(code.ravel() - code.mean())
    return divmod(int(correlation.argmax()), 4) if correlation.max() > _MIN_CORRELATION else None


@cache
def _codes() -> Floats:
    """Each tag's code in each of four turns, as rows of mean 0 and length 1."""
    turned = [np.rot90(tag_bits(tag)[_CODE, _CODE], turns) for tag in range(TAGS) for turns in range(4)]
    codes = np.reshape(turned, (len(turned), -1)) * -1.0
    return unit(codes - codes.mean(axis=1, keepdims=True))


def chessboard_size(grey: Grey) -> tuple[int, int] | None:
    """The inner corners along the long and the short side of a chessboard, or of as much as was made out."""
    image = downscaled(grey, _SEARCH_SIDE_PX // 2)
    found, _, meta = cv2.findChessboardCornersSBWithMeta(image, (4, 4), cv2.CALIB_CB_LARGER)
    return (max(meta.shape), min(meta.shape)) if found else None


def find_chessboard(grey: Grey, inner: tuple[int, int]) -> Floats | None:
    """The (corners, 2) inner corners, row by row, of a board that is wholly in view."""
    image = downscaled(grey, _SEARCH_SIDE_PX // 2)
    flags = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_NORMALIZE_IMAGE | cv2.CALIB_CB_FAST_CHECK
    found, corners = cv2.findChessboardCorners(image, inner, flags=flags)
    if not found:
        found, corners = cv2.findChessboardCornersSB(image, inner)
    if not found:
        return None
    rough = _rescaled(corners.reshape(*inner[::-1], 2), image, grey)
    square_px = min(length(np.diff(rough, axis=axis)).min() for axis in (0, 1))
    return _refine_corners(_smoothed(grey), rough.reshape(-1, 2), 0.3 * square_px)


def _rescaled(pixels: Any, searched: Grey, grey: Grey) -> Floats:
    return (pixels + 0.5) * np.divide(grey.shape, searched.shape)[::-1] - 0.5


def _smoothed(grey: Grey) -> Any:
    """Smoothing keeps refined corners from clinging to the pixel grid."""
    return cv2.GaussianBlur(grey.astype(np.float32), (0, 0), _SMOOTHING_PX)


def _refine_corners(smooth: Any, corners: Floats, reach_px: float) -> Floats:
    """The saddle within reach of each corner. A saddle stays put under blur and bloom, as no edge does."""
    inside = np.clip(corners, 0, np.array(smooth.shape[::-1]) - 1).astype(np.float32)
    reach = min(max(round(reach_px), 3), 30, (min(smooth.shape) - 5) // 2)
    refined = cv2.cornerSubPix(smooth, inside[:, None].copy(), (reach, reach), (-1, -1), _TERMINATION)
    return refined.reshape(-1, 2).astype(float)
