"""From footage to views of a board: which board it is, and which views are worth fitting."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ...arrays import Floats, Size, length
from ...dataset.footage import Footage, Grey, sharpness
from ...errors import InfluxError
from ...progress import Progress
from .aprilgrid import tag_corners
from .corner_detection import Tags, chessboard_size, find_chessboard, find_tags

MAX_SEARCHED = 300
_MIN_TAGS = 4
_MAX_PROBED_FRAMES = 60
_MIN_VOTES = 4
_BLURRED = 0.5
_SAME_DESCRIPTOR = 0.005
_GAP_TOLERANCE = 0.04
_SHOW_IT = "Shoot the board in focus, unmirrored, and so near that a tag or a square is 20 px wide or more."


@dataclass(frozen=True)
class View:
    name: str
    board: Floats
    """(corners, 2) on the board, in tags or squares. Intrinsics do not depend on the board's size."""
    pixels: Floats
    """(corners, 2), with pixel centres at whole numbers."""
    sharpness: float


def find_views(
    footage: Footage, aprilgrid: Size | None, chessboard: Size | None, gap: float, progress: Progress
) -> tuple[str, list[View]]:
    """The board in words, and a view for each image that shows enough of it.

    `aprilgrid` counts tags and `chessboard` inner corners, as columns and rows. Without them the images tell.
    """
    inner = chessboard or (None if aprilgrid else _chessboard_in(footage))
    images = footage.pictures(progress, MAX_SEARCHED)
    if inner:
        board = np.indices(inner[::-1], float)[::-1].reshape(2, -1).T
        views = [
            View(image.name, board, corners, _sharpness_at(image.grey, corners))
            for image in images
            if (corners := find_chessboard(image.grey, inner)) is not None
        ]
        kind = f"chessboard of {inner[0]}×{inner[1]} inner corners"
        if not views:
            raise InfluxError(
                f"{footage.path} shows no whole {kind}. Give --chessboard the corners where four squares meet."
            )
        return f"a {kind}", views
    grids = [
        (image.name, tags, _sharpness_at(image.grey, tags.pixels))
        for image in images
        if len((tags := find_tags(image.grey)).ids) >= _MIN_TAGS
    ]
    if not grids:
        raise InfluxError(f"{footage.path} shows no AprilGrid. {_SHOW_IT}")
    return _grid_views(grids, aprilgrid, gap)


def _chessboard_in(footage: Footage) -> tuple[int, int] | None:
    """The inner corners of the chessboard that the first images show, or None if they show an AprilGrid."""
    sizes: Counter[tuple[int, int]] = Counter()
    for image in footage.pictures(Progress(), _MAX_PROBED_FRAMES):
        if len(find_tags(image.grey).ids) >= _MIN_TAGS:
            return None
        if size := chessboard_size(image.grey):
            sizes[size] += 1
            if sizes[size] == _MIN_VOTES:
                break
    if not sizes:
        raise InfluxError(f"{footage.path} shows no AprilGrid or chessboard. {_SHOW_IT}")
    return max(sizes, key=lambda size: sizes[size] * size[0] * size[1])


def choose_views(views: Sequence[View], size: Size, most: int) -> list[View]:
    """Up to `most` sharp views, each as unlike those before it as can be, in their own order."""
    typical = np.median([view.sharpness for view in views])
    sharp = [view for view in views if view.sharpness >= min(typical, _BLURRED * typical)]
    looks = np.array([_view_descriptor(view, size) for view in sharp])
    merit = np.array([max(view.sharpness, 1e-3) * len(view.pixels) ** 0.25 for view in sharp])
    chosen: list[int] = []
    distance = np.full(len(sharp), 1e3)
    # A repeated view tells nothing new, and would only make the result look surer.
    while len(chosen) < most and distance.max() > _SAME_DESCRIPTOR:
        chosen.append(int(np.argmax(merit * distance * (distance > _SAME_DESCRIPTOR))))
        distance = np.minimum(distance, length(looks - looks[chosen[-1]]))
    return [sharp[index] for index in sorted(chosen)]


def _view_descriptor(view: View, size: Size) -> Floats:
    """Where the board lies in the frame, how large it is, and how it slants, each of about unit range."""
    places = view.pixels / size
    middle = view.board.mean(axis=0)
    homography = cv2.findHomography(places - places.mean(axis=0), view.board - middle, cv2.LMEDS)[0]
    slant = np.zeros(2) if homography is None else np.clip(homography[2, :2], -1, 1)
    return np.concatenate([places.mean(axis=0), 2 * places.std(axis=0), slant])


def _sharpness_at(grey: Grey, pixels: Floats) -> float:
    left, top, width, height = cv2.boundingRect(np.maximum(pixels, 0).reshape(-1, 2).astype(np.int32))
    return sharpness(grey[top : top + height, left : left + width])


def _grid_views(
    grids: Sequence[tuple[str, Tags, float]], aprilgrid: Size | None, gap: float
) -> tuple[str, list[View]]:
    richest = sorted((tags for _, tags, _ in grids), key=lambda tags: -len(tags.ids))[:10]
    steps, gaps = map(np.concatenate, zip(*(tags.neighbours() for tags in richest), strict=True))
    columns = Counter(steps.tolist()).most_common(1)[0][0] if len(steps) else 0
    if columns < 2:
        raise InfluxError(
            "The tags are not laid out as on an AprilGrid, or no picture shows two rows of them. "
            "Shoot more of the board, or make one with `influx-rig board make`."
        )
    # Which side a user calls the columns does not matter, since the tags tell.
    if aprilgrid and columns not in aprilgrid:
        raise InfluxError(
            f"The AprilGrid has {columns} tags in a row, so it is not {aprilgrid[0]}×{aprilgrid[1]}. "
            "Leave --aprilgrid out."
        )
    if abs((measured := float(np.median(gaps))) - gap) > _GAP_TOLERANCE:
        raise InfluxError(
            f"The gaps between the tags are about {measured:.2f} of a tag, not {gap:g}. "
            "Give the exact ratio with --gap."
        )
    views = [
        View(name, tag_corners(tags.ids, columns, gap).reshape(-1, 2), tags.pixels.reshape(-1, 2), sharp)
        for name, tags, sharp in grids
    ]
    read = sum(len(tags.ids) for _, tags, _ in grids)
    return f"an AprilGrid of {columns} columns ({read} tags read)", views
