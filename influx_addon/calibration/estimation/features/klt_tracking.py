"""KLT tracking of corners through every frame of a video, and the choice of keyframes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from ....arrays import Bools, Floats, Ints, length
from ....dataset.footage import Grey, sharpness
from .optical_flow import detect_corners, lucas_kanade, normalise_contrast, refine_patches, smoothed
from .patch_alignment import extract_patches
from .tracks import Tracks

_CORNERS = 400
_MIN_CORNERS = 12
_MAX_STRETCH = 1.35
_KEY_TRAVEL_OF_CORNER = 0.08
_KEY_SURVIVORS = 0.7
_KEY_GAP = 6
MAX_VIEWS = 16
_WIDEST_GAP_OF_CORNER = 0.5
# A pixel of parallax tells as much as several of plain motion.
_PARALLAX_WEIGHT = 5.0


@dataclass(frozen=True)
class _Frame:
    index: int
    points: Ints
    pixels: Floats
    growth: float
    """The logarithm of the change of scale since the frame before. NaN where nothing could be followed."""
    grey: Grey


@dataclass(frozen=True)
class Keyframes:
    tracks: Tracks
    frames: Ints
    """Each view's frame."""
    growth: Floats
    """For every frame, the logarithm of the change of scale since the one before; NaN at the start of a shot."""
    sharpness: Floats


def track_video(images: Iterable[Grey]) -> Keyframes:
    growth, keys, sharp, size = [], [], [], (1, 1)

    def keep(frame: _Frame) -> None:
        keys.append((frame.index, frame.points, frame.pixels))
        sharp.append(sharpness(frame.grey))

    key = before = None
    for frame in _follow(images):
        growth.append(frame.growth)
        size = frame.grey.shape[1], frame.grey.shape[0]
        if before is not key and before and np.isnan(frame.growth):
            keep(before)
        if key is None or np.isnan(frame.growth) or _is_new_keyframe(key, frame):
            keep(key := frame)
        before = frame
    if before is not key and before:
        keep(before)
    views = np.repeat(np.arange(len(keys)), [len(points) for _, points, _ in keys])
    points = np.concatenate([np.empty(0, int), *(points for _, points, _ in keys)])
    pixels = np.concatenate([np.empty((0, 2)), *(pixels for _, _, pixels in keys)]) + 0.5 - np.array(size) / 2
    tracks = Tracks.of(views, points, pixels, len(keys), size)
    return Keyframes(
        tracks, np.array([index for index, _, _ in keys], int), np.array(growth), np.array(sharp)
    )


def _is_new_keyframe(key: _Frame, frame: _Frame) -> bool:
    _, old, new = np.intersect1d(key.points, frame.points, assume_unique=True, return_indices=True)
    if frame.index - key.index >= _KEY_GAP or len(old) <= _KEY_SURVIVORS * len(key.points):
        return True
    travel = np.median(length(frame.pixels[new] - key.pixels[old]))
    return bool(travel > _KEY_TRAVEL_OF_CORNER * np.hypot(*frame.grey.shape) / 2)


def _follow(images: Iterable[Grey]) -> Iterator[_Frame]:
    motion: Floats = np.eye(3)
    before, count, points = None, 0, np.empty(0, int)
    patches = extract_patches(np.zeros((1, 1), np.float32), np.empty((0, 2), np.float32))
    for index, grey in enumerate(images):
        image, crisp, growth = smoothed(grey), normalise_contrast(grey), np.nan
        kept = np.zeros(len(points), bool)
        if before is not None and (flow := _flow(before, crisp, patches.pixels, motion)):
            motion, guess, sound = flow
            patches, alike = refine_patches(image, patches, guess, motion)
            kept = sound & alike
            if kept.sum() >= _MIN_CORNERS:
                growth = float(np.log(np.linalg.det(motion))) / 2
        if np.isnan(growth):
            kept[:], motion = False, np.eye(3)
        stretch = np.abs(np.log(np.linalg.svd(patches.warps[kept], compute_uv=False) + 1e-9)).max(axis=1)
        stale = np.zeros(len(kept), bool)
        stale[kept] = stretch > np.log(_MAX_STRETCH)
        fresh = detect_corners(image, patches.pixels[kept], _CORNERS)
        points = np.concatenate([points[kept & ~stale], points[stale], count + np.arange(len(fresh))])
        patches = patches[kept & ~stale] + extract_patches(
            image, np.concatenate([patches.pixels[stale], fresh])
        )
        before, count = crisp, count + len(fresh)
        yield _Frame(index, points, patches.pixels, growth, grey)


def _flow(before: Grey, now: Grey, pixels: Floats, last: Floats) -> tuple[Floats, Floats, Bools] | None:
    """The similarity between two frames, where each corner went, and whether it tracks back to its start."""
    if len(pixels) < _MIN_CORNERS:
        return None
    some, best = pixels[:: 1 + len(pixels) // 120], None
    for guess in (last, np.eye(3)):
        found, sound = lucas_kanade(before, now, some, guess, levels=4)
        if sound.sum() >= (best[1].sum() if best else 6):
            best = found, sound
        if sound.mean() > 0.5:
            break
    if best is None:
        return None
    found, sound = best
    affine, _ = cv2.estimateAffinePartial2D(some[sound], found[sound], ransacReprojThreshold=4)
    if affine is None or not 0.25 < np.linalg.det(affine[:, :2]) < 4:
        return None
    motion = np.vstack([affine, [0, 0, 1]])
    return motion, *lucas_kanade(before, now, pixels, motion, levels=2)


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
