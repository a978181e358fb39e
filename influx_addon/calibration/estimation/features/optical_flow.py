"""Corner detection and sparse optical flow. Pixel centres lie at whole numbers here, as in OpenCV."""

from typing import Any

import cv2
import numpy as np

from ....arrays import Bools, Floats, length
from ....dataset.footage import Grey
from .patch_alignment import RADIUS_PX, Patches, align_patches

_MIN_EIGENVALUE = 2e-6
_MIN_OF_STRONG = 0.025
_MAX_UNEXPLAINED = 0.15
_MAX_CORRECTION_PX = 2.0
_LUCAS_KANADE: dict[str, Any] = {
    "winSize": (16, 16),
    "criteria": (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 0.03),
    "flags": cv2.OPTFLOW_USE_INITIAL_FLOW,
}


def smoothed(grey: Grey) -> Floats:
    """What corners and patches are taken from."""
    return np.asarray(cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 0.8))


def normalise_contrast(grey: Grey) -> Any:
    """Without slow changes of brightness and with faint texture raised, which suits Lucas-Kanade."""
    image = grey.astype(np.float32)
    detail = image - cv2.blur(image, (41, 41))
    return cv2.convertScaleAbs(np.clip(128 + 50 * detail / (cv2.blur(np.abs(detail), (41, 41)) + 6), 0, 255))


def apply_homography(homography: Floats, pixels: Floats) -> tuple[Floats, Floats]:
    """Where a homography takes each pixel, and its 2×2 slope there."""
    mapped = pixels @ homography[:, :2].T + homography[:, 2]
    depth = np.where(np.abs(mapped[:, 2:]) < 1e-6, 1e-6, mapped[:, 2:])
    ends = mapped[:, :2] / depth
    slopes = (homography[:2, :2] - ends[..., None] * homography[2, :2]) / depth[..., None]
    return ends.astype(np.float32), slopes.astype(np.float32)


def lucas_kanade(
    before: Grey, now: Grey, pixels: Floats, homography: Floats, levels: int, parallax: Floats | float = 0.0
) -> tuple[Floats, Bools]:
    """Where each pixel went, and whether it tracks back to its start.

    The earlier image is warped by the homography first, so that only parallax is left to be found.
    """
    alike = cv2.warpPerspective(before, homography, now.shape[::-1], borderValue=(128,))
    starts, shift = apply_homography(homography, pixels)[0], np.asarray(parallax, np.float32)
    ends, there, _ = cv2.calcOpticalFlowPyrLK(
        alike, now, starts, starts + shift, maxLevel=levels, **_LUCAS_KANADE
    )
    returns, back, _ = cv2.calcOpticalFlowPyrLK(
        now, alike, ends, ends - shift, maxLevel=levels, **_LUCAS_KANADE
    )
    return np.asarray(ends), np.logical_and(there, back).ravel() & (length(returns - starts) < 1)


def refine_patches(
    image: Floats, patches: Patches, guess: Floats, homography: Floats
) -> tuple[Patches, Bools]:
    """The patches aligned near where Lucas-Kanade put them, and whether each still looks like itself."""
    moved, unexplained = align_patches(
        image, patches, guess, apply_homography(homography, patches.pixels)[1] @ patches.warps
    )
    alike = (unexplained < _MAX_UNEXPLAINED) & (length(moved.pixels - guess) < _MAX_CORRECTION_PX)
    return moved, alike & inside(moved.pixels, image)


def inside(pixels: Floats, image: Any) -> Bools:
    return np.asarray(
        ((pixels > RADIUS_PX) & (pixels < np.array(image.shape[::-1]) - 1 - RADIUS_PX)).all(axis=1)
    )


def detect_corners(image: Floats, taken: Floats, cell_count: int, usable: Bools | None = None) -> Floats:
    """The best corner of each cell that has none yet. Cells keep strong texture from crowding out the faint."""
    side = max(round(np.sqrt(image.size / cell_count)), 6)
    rows, columns = (-(-extent // side) for extent in image.shape)
    response = np.zeros((rows * side, columns * side), np.float32)
    inner = tuple(slice(RADIUS_PX + 2, max(extent - RADIUS_PX - 2, 0)) for extent in image.shape)
    cornerness = cv2.cornerMinEigenVal(image / 255, 7)
    if usable is not None:
        cornerness *= usable
    response[inner] = (cornerness * (cornerness >= cv2.dilate(cornerness, np.ones((5, 5)))))[inner]
    # A codec moves the faint blotches of a sky or a blank wall as it likes, so they count only where all is faint.
    strong = np.quantile(response.reshape(rows, side, columns, side).max(axis=(1, 3)), 0.8)
    for x, y in taken.round().astype(int).tolist():
        cv2.circle(response, (x, y), round(0.7 * side), (0,), -1)
    cells = response.reshape(rows, side, columns, side).transpose(0, 2, 1, 3).reshape(rows * columns, -1)
    strength = cells.max(axis=1)
    strength[(taken[:, 1] // side * columns + taken[:, 0] // side).astype(int)] = 0
    chosen = np.flatnonzero(strength > max(_MIN_EIGENVALUE, _MIN_OF_STRONG * strong))
    y, x = np.divmod(cells[chosen].argmax(axis=1), side)
    return np.column_stack([chosen % columns * side + x, chosen // columns * side + y]).astype(np.float32)
