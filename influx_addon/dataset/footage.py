"""A folder of photos or a video, read as grey pictures of one size, one at a time."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from ..errors import InfluxError
from ..io.containers import count_frames, open_container
from ..progress import Progress
from . import layout
from .record import read_record

if TYPE_CHECKING:
    from ..io.photos import Photo

Grey = NDArray[np.uint8]

_PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp")
_APPLES_FOCAL = "com.apple.quicktime.camera.focal_length.35mm_equivalent"
_SHARPNESS_SIDE_PX = 1280
_MAX_SQUEEZE = 10


@dataclass(frozen=True)
class Picture:
    index: int
    """Its place among the photos or frames, from 0."""
    name: str
    grey: Grey


@dataclass(frozen=True)
class Footage:
    """What `open_footage` found. The size is that of the pictures as they are handed out, upright."""

    path: Path
    width: int
    height: int
    count: int
    photos: tuple["Photo", ...] = ()
    """Empty for a video."""
    pixel_aspect: float = 1.0
    """An upright pixel's width over its height, and so fy over fx."""
    is_cut_short: bool = False
    equivalent_mm: float = 0
    """The 35 mm equivalent focal length that a video's metadata states, or 0."""

    def pictures(self, progress: Progress, most: int | None = None) -> Iterator[Picture]:
        """Every picture in order or, if there are more than `most`, the sharpest of each equal run of them."""
        pictures = _read_photos(self.photos, progress) if self.photos else _read_video(self, progress)
        if most is None or self.count <= most:
            return pictures
        runs = groupby(pictures, lambda picture: picture.index * most // self.count)
        return (max(run, key=lambda picture: sharpness(picture.grey)) for _, run in runs)


def open_footage(path: Path, progress: Progress) -> Footage:
    """A photo, a folder of them, one of our video folders, or a video. What is left out is noted by name."""
    if not path.exists():
        raise InfluxError(f"{path} does not exist. Give a folder of photos or a video.")
    if not path.is_dir() and path.suffix.lower() not in _PHOTO_SUFFIXES:
        return _open_video(path, progress)
    # Blender has no Pillow, and a video needs none.
    from ..io.photos import list_photos, read_header

    if not path.is_dir():
        photo = read_header(path)
        return Footage(path, *photo.size(), 1, (photo,)) if photo else _open_video(path, progress)
    folder = photo_folder(path)
    photos = list_photos(path, folder, progress)
    return Footage(path, *photos[0].size(), len(photos), tuple(photos), _rendered_aspect(folder))


def photo_folder(path: Path) -> Path:
    """One of our videos keeps its frames in a folder of their own."""
    return path / layout.IMAGE if (path / layout.IMAGE).is_dir() else path


def _rendered_aspect(folder: Path) -> float:
    """The pixel aspect of our own frames, which their video's record states."""
    try:
        record = read_record(folder.resolve().parent) if folder.resolve().name == layout.IMAGE else None
        aspect = float(record["preset"]["video"]["pixel_aspect"]) if record else 1.0
    except (InfluxError, KeyError, TypeError, ValueError):
        return 1.0
    return _plausible(aspect, folder)


def _plausible(pixel_aspect: float, path: Path) -> float:
    if not 1 / _MAX_SQUEEZE <= pixel_aspect <= _MAX_SQUEEZE:
        raise InfluxError(
            f"{path} states a pixel aspect of {pixel_aspect:g}, and the most is {_MAX_SQUEEZE} either way. "
            "Export it again with the right one."
        )
    return pixel_aspect


def sharpness(grey: Grey) -> float:
    """How much of the edges' energy a slight blur would take, in the direction where that is least.

    It does not depend on contrast, and it sees motion blur, which spares the edges along the motion.
    A flat picture has 0, and crisp edges about 2.
    """
    picture = downscaled(grey, _SHARPNESS_SIDE_PX).astype(np.float32)
    tensors = []
    for sigma in (0.8, 2.0):
        smooth = cv2.GaussianBlur(picture, (0, 0), sigma)
        x, y = (cv2.Sobel(smooth, cv2.CV_32F, *order, ksize=1).ravel() for order in ((1, 0), (0, 1)))
        tensors.append(np.array([[x @ x, x @ y], [x @ y, y @ y]], float) + np.eye(2))
    return float(np.linalg.eigvals(np.linalg.solve(tensors[1], tensors[0])).real.min() - 1)


def downscaled(grey: Any, longest_px: int) -> Any:
    """The picture, made smaller by a whole factor if its longer side is over `longest_px`."""
    factor = math.ceil(max(grey.shape) / longest_px)
    if factor == 1 or min(grey.shape) < factor:
        return grey
    return cv2.resize(grey, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)


def _read_photos(photos: Sequence["Photo"], progress: Progress) -> Iterator[Picture]:
    for index, photo in enumerate(photos):
        if (grey := photo.grey()) is None:
            progress.note(f"Left out, as damaged: {photo.path.name}")
        else:
            yield Picture(index, photo.path.name, grey)
        progress.count("Reading", index + 1, len(photos))


def _upright(frame: Any) -> Grey:
    return np.ascontiguousarray(np.rot90(frame.to_ndarray(format="gray"), round(frame.rotation / 90)))


def _open_video(path: Path, progress: Progress) -> Footage:
    try:
        with open_container(path) as movie:
            first = next(movie.decode(video=0))
            aspect = _plausible(float(movie.streams.video[0].sample_aspect_ratio or 1), path)
            height, width = _upright(first).shape
            told = {**movie.metadata, **movie.streams.video[0].metadata}.get(_APPLES_FOCAL, "")
        count, cut = count_frames(path)
    except PermissionError:
        raise
    except (av.FFmpegError, OSError, IndexError, StopIteration) as error:
        raise InfluxError(
            f"{path.name} is cut short, or is not a video that can be read. "
            "Give a whole video, or the folder that holds the photos."
        ) from error
    if cut:
        progress.note(f"{cut}. Copy it again to use the rest.")
    upright_aspect = 1 / aspect if round(first.rotation / 90) % 2 else aspect
    equivalent_mm = float(told) if re.fullmatch(r"[0-9]{1,4}(\.[0-9]+)?", told) else 0
    return Footage(path, width, height, count, (), upright_aspect, bool(cut), equivalent_mm)


def _read_video(footage: Footage, progress: Progress) -> Iterator[Picture]:
    name, index = footage.path.name, -1
    with open_container(footage.path) as movie:
        movie.streams.video[0].codec_context.thread_type = "AUTO"
        # The decoder would drop the whole frames that it holds back along with a torn one.
        packets = (
            packet for packet in movie.demux(video=0) if not (footage.is_cut_short and packet.is_corrupt)
        )
        frames = (frame for packet in packets for frame in packet.decode())
        try:
            for index, frame in enumerate(islice(frames, footage.count if footage.is_cut_short else None)):
                grey = _upright(frame)
                if grey.shape != (footage.height, footage.width):
                    raise InfluxError(
                        f"{name} has frames of mixed sizes: {footage.width}×{footage.height}, and from frame "
                        f"{index} {grey.shape[1]}×{grey.shape[0]}. Cut it there."
                    )
                yield Picture(index, f"frame {index}", grey)
                progress.count("Reading", min(index + 1, footage.count), footage.count)
        except av.FFmpegError:
            progress.note(f"{name} is damaged after {index + 1} frames, so the rest is left out")
