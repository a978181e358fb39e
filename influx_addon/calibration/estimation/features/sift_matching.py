"""Tracks through separate photos, from SIFT features whose matches fit an epipolar geometry."""

from collections.abc import Sequence
from itertools import combinations

import cv2
import numpy as np

from ....arrays import Bools, Floats, Ints
from ....dataset.footage import Grey
from ....progress import Progress
from .tracks import Tracks

_FEATURES = 2500
_MIN_CONTRAST = 0.008
_RATIO = 0.8
_MIN_MATCHES = 15
_EPIPOLAR_PX = 2.0


def match_images(images: Sequence[Grey], masks: Sequence[Bools | None], progress: Progress) -> Tracks:
    (height, width), found = images[0].shape, []
    for grey, usable in zip(images, masks, strict=True):
        found.append(_features(grey, usable))
        progress.count("Finding features", len(found), len(images))
    view = np.repeat(np.arange(len(images)), [len(pixels) for pixels, _ in found])
    pairs, links = list(combinations(range(len(images)), 2)), [np.empty((0, 2), int)]
    for done, pair in enumerate(pairs, 1):
        links.append(_matches(*found[pair[0]], *found[pair[1]]) + np.searchsorted(view, pair))
        progress.count("Matching", done, len(pairs))
    # SIFT lists a spot once for each of its orientations.
    features = np.column_stack([view, np.concatenate([pixels for pixels, _ in found])])
    spots, spot = np.unique(features, axis=0, return_inverse=True)
    point, view = (
        connected_components(len(spots), spot.ravel()[np.concatenate(links)]),
        spots[:, 0].astype(int),
    )
    _, slot, counts = np.unique(point * len(images) + view, return_inverse=True, return_counts=True)
    # A track that passes through a view twice has a wrong match in it.
    sound = ~np.isin(point, point[counts[slot] > 1])
    pixels = spots[:, 1:] - np.array([width, height]) / 2
    return Tracks.of(view[sound], point[sound], pixels[sound], len(images), (width, height))


def connected_components(count: int, links: Ints) -> Ints:
    """For each node, the lowest that `(n, 2)` links join it to."""
    labels = np.arange(count)
    while (labels[links[:, 0]] != labels[links[:, 1]]).any():
        np.minimum.at(labels, links, labels[links[:, ::-1]])
    return labels


def _features(grey: Grey, usable: Bools | None) -> tuple[Floats, Floats]:
    """Pixels with centres at +0.5, and RootSIFT descriptors."""
    sift = cv2.SIFT.create(_FEATURES, contrastThreshold=_MIN_CONTRAST, enable_precise_upscale=True)
    keypoints, found = sift.detectAndCompute(grey, None if usable is None else usable.astype(np.uint8))
    descriptors = np.asarray(found if keypoints else np.empty((0, 128)))
    pixels = np.array([keypoint.pt for keypoint in keypoints]).reshape(-1, 2) + 0.5
    return pixels, np.sqrt(descriptors / np.maximum(descriptors.sum(axis=1, keepdims=True), 1))


def _matches(a: Floats, looks_a: Floats, b: Floats, looks_b: Floats) -> Ints:
    """Mutual nearest neighbours that pass Lowe's ratio test and the geometry."""
    matches = np.empty((0, 2), int)
    if min(len(a), len(b)) < _MIN_MATCHES:
        return matches
    likeness, rows = looks_a @ looks_b.T, np.arange(len(a))
    nearest = likeness.argmax(axis=1)
    best = likeness[rows, nearest]
    mutual = best >= likeness.max(axis=0)[nearest]
    likeness[rows, nearest] = 0
    found = np.column_stack([rows, nearest])[mutual & (1 - best < _RATIO**2 * (1 - likeness.max(axis=1)))]
    if len(found) < _MIN_MATCHES:
        return matches
    fits = epipolar_inliers(a[found[:, 0]], b[found[:, 1]], _EPIPOLAR_PX)
    return found[fits] if fits.sum() >= max(_MIN_MATCHES, len(found) / 4) else matches


def epipolar_inliers(a: Floats, b: Floats, limit_px: float) -> Bools:
    """All, where the two views are so alike that they have no epipolar geometry."""
    try:
        fits = cv2.findFundamentalMat(a, b, cv2.USAC_MAGSAC, limit_px)[1]
    except cv2.error:
        fits = None
    return np.ones(len(a), bool) if fits is None or not fits.any() else fits.ravel() > 0
