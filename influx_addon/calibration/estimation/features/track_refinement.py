"""Track refinement: more tracks than SIFT finds, and more exact ones, by guided patch alignment.

A long lens bends its rays so little that tenths of a pixel decide the focal length, and a wide one stretches
its corners past what SIFT can match.
"""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from ....arrays import Bools, Floats, Ints, length
from ....dataset.footage import Grey
from ....progress import Progress
from .optical_flow import (
    apply_homography,
    detect_corners,
    inside,
    lucas_kanade,
    normalise_contrast,
    refine_patches,
    smoothed,
)
from .patch_alignment import Patches, extract_patches
from .sift_matching import epipolar_inliers
from .tracks import Tracks

_CORNERS = 1200
_NEIGHBOURS = 6
_MIN_GUIDES = 8
_ENOUGH_SHARED = 60
_EPIPOLAR_PX = 1.5


def refine_tracks(
    matched: Tracks, images: Sequence[Grey], masks: Sequence[Bools | None], progress: Progress
) -> Tracks:
    """SIFT's own tracks stay only where two neighbouring views would otherwise share too few."""
    crisp = [normalise_contrast(grey) for grey in images]
    middle = np.array(matched.size) / 2 - 0.5
    shared = matched.shared()
    smooth = [smoothed(grey) for grey in images]
    view, point, pixels = np.empty(0, int), np.empty(0, int), np.empty((0, 2))
    for first in range(matched.views):
        patches = extract_patches(
            smooth[first], detect_corners(smooth[first], pixels[view == first], _CORNERS, masks[first])
        )
        found: list[tuple[int, Ints, Floats]] = [(first, np.arange(len(patches.pixels)), patches.pixels)]
        for other in np.argsort(-shared[first], kind="stable")[:_NEIGHBOURS]:
            if shared[first, other] >= _MIN_GUIDES:
                a, b = (matched.pixels[rows] + middle for rows in matched.pair(first, other))
                found.append(
                    (other, *_guided_matches(patches, crisp[first], crisp[other], smooth[other], a, b))
                )
        count = point.max(initial=-1) + 1
        view = np.concatenate([view, *(np.full(len(which), each) for each, which, _ in found)])
        point = np.concatenate([point, *(count + which for _, which, _ in found)])
        pixels = np.concatenate([pixels, *(places for _, _, places in found)])
        progress.count("Aligning patches", first + 1, matched.views)
    aligned = Tracks.of(view, point, pixels - middle, matched.views, matched.size)
    needed = np.zeros(len(matched.starts), bool)
    for first, other in np.argwhere(aligned.shared() < np.minimum(shared, _ENOUGH_SHARED)):
        needed[matched.owner[matched.pair(first, other)[0]]] |= (
            shared[first, other] >= shared[first].max() / 4
        )
    rest = matched.where(needed[matched.owner])
    return Tracks.of(
        np.r_[aligned.view, rest.view],
        np.r_[aligned.point, rest.point + point.max(initial=-1) + 1],
        np.r_[aligned.pixels, rest.pixels],
        matched.views,
        matched.size,
    )


def _guided_matches(
    patches: Patches, before: Grey, now: Grey, smooth: Floats, a: Floats, b: Floats
) -> tuple[Ints, Floats]:
    """Which patches show in another image, and where. The matches from `a` to `b` lead the way."""
    nothing = np.empty(0, int), np.empty((0, 2))
    homography: Any = cv2.findHomography(a, b, cv2.USAC_MAGSAC, 0.03 * max(now.shape))[0]
    if homography is None or not len(patches.pixels):
        return nothing
    nearest = np.argpartition(length(patches.pixels[:, None] - a.astype(np.float32)), 3, axis=1)[:, :3]
    parallax = np.median(np.subtract(b, apply_homography(homography, a)[0])[nearest], axis=1)
    ends, slopes = apply_homography(homography, patches.pixels)
    area = np.linalg.det(slopes)
    tried = inside(ends + parallax, now) & (area > 0.1) & (area < 10)
    if tried.sum() < _MIN_GUIDES:
        return nothing
    some = patches[tried]
    guess, sound = lucas_kanade(before, now, some.pixels, homography, 2, parallax[tried])
    moved, alike = refine_patches(smooth, some, guess, homography)
    # Perspective is seldom that of the homography, so the warps get a second round to settle in.
    moved, still = refine_patches(smooth, moved, moved.pixels, np.eye(3))
    good = sound & still & (alike | (length(moved.pixels - guess) < 1))
    starts, places = some.pixels[good], moved.pixels[good]
    kept = epipolar_inliers(np.r_[starts, a], np.r_[places, b], _EPIPOLAR_PX)[: len(starts)]
    return np.flatnonzero(tried)[good][kept], places[kept]
