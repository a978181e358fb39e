"""Carrying each face along its optical flow, forwards and backwards, through frames where it is not detected."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np

from ...arrays import Floats
from ...optics.cameras import pixel_centres
from .detection import View

# A face is carried for longer the more often it was seen, so that one false alarm soon ends.
_CARRIED_S, _CARRIED_PER_HIT_S, _MAX_CARRIED_FRAMES = 2.0, 0.25, 120
# A carried box grows, as its place gets less sure.
_GROWTH_PER_S, _MAX_GROWTH = 0.6, 0.4
_GRID = 0.7 * (pixel_centres((5, 5)).reshape(-1, 2) / 5 - 0.5)
_FLOW: dict[str, Any] = {"winSize": (15, 15), "maxLevel": 3}
_ROUND_TRIP_PX, _MIN_POINTS = 1.5, 4


@dataclass
class _Face:
    box: Floats
    hits: int = 0
    unseen: int = 0
    velocity: Floats = field(default_factory=lambda: np.zeros(2))


class _Follower:
    """Follows faces through views in the order that it gets them. A weak detection only renews a known face."""

    def __init__(self, fps: float, threshold: float) -> None:
        self._fps, self._threshold = fps, threshold
        self._faces: list[_Face] = []
        self._grey: Any = None

    def step(self, view: View) -> Floats:
        if self._faces and view.grey.shape == self._grey.shape:
            self._move(view.grey)
        self._grey, waiting = view.grey, list(self._faces)
        for face in waiting:
            face.unseen += 1
        for box, score in zip(view.boxes, view.scores, strict=True):
            near = [(gap, n) for n, each in enumerate(waiting) if (gap := _mismatch(each.box, box)) < 1]
            if near:
                face = waiting.pop(min(near)[1])
                face.box, face.unseen, face.hits = box, 0, face.hits + int(score >= self._threshold)
            elif score >= self._threshold:
                self._faces.append(_Face(box, hits=1))
        self._faces = list(filter(self._lasts, self._faces))
        boxes = np.array([face.box for face in self._faces]).reshape(-1, 4)
        unseen_s = np.array([face.unseen for face in self._faces]) / self._fps
        boxes[:, 2:] *= 1 + np.minimum(_GROWTH_PER_S * unseen_s, _MAX_GROWTH)[:, None]
        return boxes

    def _lasts(self, face: _Face) -> bool:
        in_frame = (np.abs(face.box[:2] - 0.5) < 0.5 + face.box[2:]).all()
        return bool(in_frame) and face.unseen <= self._fps * min(_CARRIED_PER_HIT_S * face.hits, _CARRIED_S)

    def _move(self, grey: Any) -> None:
        """By the median flow of the points that come back to their start. A face that has none coasts."""
        size = np.array(grey.shape[::-1])
        grids = [(face.box[:2] + _GRID * face.box[2:]) * size for face in self._faces]
        start: Any = np.vstack(grids).astype(np.float32)
        there, found, _ = cv2.calcOpticalFlowPyrLK(self._grey, grey, start, start.copy(), **_FLOW)
        back, found_back, _ = cv2.calcOpticalFlowPyrLK(grey, self._grey, there, start.copy(), **_FLOW)
        good = (found & found_back).ravel().astype(bool) & (np.abs(back - start).max(axis=1) < _ROUND_TRIP_PX)
        flows = ((there - start) / size).reshape(-1, len(_GRID), 2)
        for face, flow, kept in zip(self._faces, flows, good.reshape(-1, len(_GRID)), strict=True):
            if kept.sum() >= _MIN_POINTS:
                face.velocity = np.median(flow[kept], axis=0)
            face.box = face.box + np.append(face.velocity, [0, 0])


def follow_faces(views: Iterable[View], fps: float, threshold: float) -> list[Floats]:
    """Each frame's boxes. Going backwards needs the views again, so the last few seconds' are kept."""
    reach = int(np.clip(round(_CARRIED_S * fps), 1, _MAX_CARRIED_FRAMES))
    recent: deque[View] = deque(maxlen=2 * reach)
    forwards = _Follower(fps, threshold)
    faces: list[Floats] = []

    def go_back() -> None:
        backwards = _Follower(fps, threshold)
        for age, view in enumerate(reversed(recent), 1):
            faces[-age] = np.unique(np.vstack([faces[-age], backwards.step(view)]), axis=0)

    for view in views:
        recent.append(view)
        faces.append(forwards.step(view))
        if len(faces) % reach == 0:
            go_back()
    go_back()
    return faces


def _mismatch(first: Floats, second: Floats) -> float:
    """Under 1 for two boxes that may be one face."""
    apart = np.abs(first[:2] - second[:2]) / (0.6 * np.maximum(first[2:], second[2:]))
    return float(max(apart.max(), abs(np.log2(first[2:].prod() / second[2:].prod())) / 1.5))
