"""KLT tracking of corners through every frame of a video, its division into shots, and the choice of keyframes."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import cv2
import numpy as np

from ....arrays import Bools, Floats, Ints, length
from ....dataset.footage import Grey
from .optical_flow import detect_corners, inside, lucas_kanade, normalise_contrast, refine_patches, smoothed
from .patch_alignment import extract_patches
from .tracks import Tracks

MAX_SHOT_FRAMES = 4000
"""A longer shot is solved in parts, so that memory does not grow with it."""
_CORNERS = 450
_MIN_CORNERS = 12
_MAX_STRETCH = 1.35
_MAX_LOST_FRAMES = 4
_BLURRED_SURVIVORS, _BEYOND_CHANCE = 0.15, 0.25
_AT_REST_PX = 0.3
_KEY_TRAVEL_OF_CORNER = 0.12
_KEY_SURVIVORS = 0.7
# Of the usual variance: what no patch is surer than, since outlines slide and surfaces are not flat.
_FLOOR = 0.5
_KEY_GAP = 8
_MIN_KEYFRAMES = 24


def track_shots(images: Iterable[tuple[int, Grey, Bools | None]]) -> Iterator[Tracks]:
    """From each frame's number, picture and usable pixels. A cut ends a shot, but a flash or a short blur does not."""
    shots: list[_Shot] = []
    for number, grey, usable in images:
        frame = number, smoothed(grey), normalise_contrast(grey), usable
        # The oldest is asked first, since those after it may be only the frames that interrupted it.
        going = next((index for index, shot in enumerate(shots) if shot.follow(*frame)), None)
        if going is None:
            shots.append(_Shot(grey.shape))
            shots[-1].follow(*frame)
        else:
            del shots[going + 1 :]
        while shots and (number - shots[0].frames[-1] > _MAX_LOST_FRAMES or shots[0].is_full):
            yield shots.pop(0).tracks()
    yield from (shot.tracks() for shot in shots)


def choose_keyframes(tracks: Tracks) -> Ints:
    """The views at which enough has changed since the one before, and both ends."""
    keys, gap = [0], np.clip(tracks.views // _MIN_KEYFRAMES, 1, _KEY_GAP)
    for view in range(1, tracks.views):
        old, new = tracks.pair(keys[-1], view)
        if len(old) < _KEY_SURVIVORS / 2 * tracks.per_view[keys[-1]] and view - 1 > keys[-1]:
            keys.append(view - 1)
            old, new = tracks.pair(keys[-1], view)
        travel = np.median(length(tracks.pixels[new] - tracks.pixels[old])) if len(old) else np.inf
        if (
            (view - keys[-1] >= gap and travel > _AT_REST_PX)
            or view == tracks.views - 1
            or len(old) <= _KEY_SURVIVORS * tracks.per_view[keys[-1]]
            or travel > _KEY_TRAVEL_OF_CORNER * tracks.corner_px
        ):
            keys.append(view)
    return np.array(keys) if len(keys) > 3 else np.linspace(0, tracks.views - 1, 4).astype(int)


class _Shot:
    def __init__(self, shape: tuple[int, ...]) -> None:
        self.frames: list[int] = []
        self._size, self._count = (shape[1], shape[0]), 0
        self._before: Grey | None = None
        self._motion: Floats = np.eye(3)
        self._patches = extract_patches(np.zeros((1, 1), np.float32), np.empty((0, 2), np.float32))
        self._points: list[Ints] = []
        self._pixels: list[Floats] = []
        self._covariances: list[Floats] = []
        self._log_scales = [0.0]

    @property
    def is_full(self) -> bool:
        return len(self.frames) >= MAX_SHOT_FRAMES

    def follow(self, number: int, image: Floats, crisp: Grey, usable: Bools | None) -> bool:
        """Add a frame, if it continues the shot."""
        patches, points = self._patches, self._points[-1] if self._points else np.empty(0, int)
        kept = stale = np.zeros(0, bool)
        if self._before is not None:
            flow = _flow(self._before, crisp, patches.pixels, self._motion)
            if flow is None:
                return False
            motion, guess, sound = flow
            patches, alike = refine_patches(image, patches, guess, motion)
            kept = sound & alike
            stale = np.abs(np.log(np.linalg.svd(patches.warps, compute_uv=False) + 1e-9)).max(axis=1)
            stale = stale > np.log(_MAX_STRETCH)
            if (
                kept.sum() < max(_BLURRED_SURVIVORS * len(kept), 2 * _MIN_CORNERS)
                and sound.mean() > _BEYOND_CHANCE
            ):
                # A sudden blur changes every look at once, so the tracks go on from Lucas-Kanade with new ones.
                patches.pixels[~alike] = guess[~alike]
                kept, stale = sound & inside(patches.pixels, image), stale | ~alike
            if usable is not None:
                kept[kept] = usable[tuple(patches.pixels[kept].round().astype(int).T[::-1])]
            if kept.sum() < _MIN_CORNERS:
                return False
            self._motion = motion
            self._log_scales.append(self._log_scales[-1] + float(np.log(np.linalg.det(motion))) / 2)
        fresh = detect_corners(image, patches.pixels[kept], _CORNERS, usable)
        same, renewed = kept & ~stale, kept & stale
        self._patches = patches[same] + extract_patches(image, np.r_[patches.pixels[renewed], fresh])
        self._points.append(np.r_[points[same], points[renewed], self._count + np.arange(len(fresh))])
        self._pixels.append(self._patches.pixels)
        known = patches.covariances
        self._covariances.append(np.r_[known[same], known[renewed], np.zeros((len(fresh), 2, 2), np.float32)])
        self.frames.append(number)
        self._before, self._count = crisp, self._count + len(fresh)
        return True

    def tracks(self) -> Tracks:
        frames = np.array(self.frames)
        view = np.repeat(np.arange(len(frames)), [len(points) for points in self._points])
        pixels = np.concatenate(self._pixels) + 0.5 - np.array(self._size) / 2
        point = np.concatenate(self._points)
        tracks = Tracks.of_video(view, point, pixels, frames, self._log_scales, self._size)
        sums = np.zeros((self._count, 2, 2))
        np.add.at(sums, point, np.concatenate(self._covariances))
        covariances = sums[tracks.point[tracks.starts]] / (tracks.lengths - 1)[:, None, None]
        return (
            replace(tracks, weights=_weights(covariances, tracks.lengths)[tracks.owner])
            if len(covariances)
            else tracks
        )


def _weights(covariances: Floats, lengths: Ints) -> Floats:
    """A track on an edge is sure only across it, and a faint or a changing one in no direction."""
    variances, axes = np.linalg.eigh(covariances)
    variances = np.abs(variances) + 1e-12
    usual = np.median(np.repeat(np.sqrt(variances.prod(axis=1)), lengths))
    scales = ((1 + _FLOOR) / (variances / usual + _FLOOR)) ** 0.5
    return np.asarray(axes.transpose(0, 2, 1) * scales[..., None], np.float32)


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
