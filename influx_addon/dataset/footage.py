"""A folder of photos or a video, read as grey pictures of one size, one at a time."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice
from numbers import Real
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from ..errors import InfluxError, name_list
from ..io.containers import count_frames, open_container
from ..io.image_sequence import BAD_IMAGE, natural_order
from ..io.input_files import visible_files
from ..progress import Progress
from . import layout
from .record import read_record

Grey = NDArray[np.uint8]

_PHOTO_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "PPM")
# Each EXIF orientation as a mirroring, and then quarter turns anticlockwise.
_ORIENTATIONS = {1: (0, 0), 2: (1, 0), 3: (0, 2), 4: (1, 2), 5: (1, 1), 6: (0, 3), 7: (1, 3), 8: (0, 1)}
_SHARPNESS_SIDE_PX = 1280
_MAX_SQUEEZE = 10


@dataclass(frozen=True)
class Picture:
    index: int
    """Its place among the photos or frames, from 0."""
    name: str
    grey: Grey


@dataclass(frozen=True)
class _Photo:
    path: Path
    stored_size: tuple[int, int]
    orientation: int
    zoom: tuple[float, float]
    """EXIF's focal length in mm, and its 35 mm equivalent, which counts digital zoom. 0 where it is not given."""

    def size(self) -> tuple[int, int]:
        width, height = self.stored_size
        return (height, width) if _ORIENTATIONS[self.orientation][1] % 2 else (width, height)


@dataclass(frozen=True)
class Footage:
    """What `open_footage` found. The size is that of the pictures as they are handed out, upright."""

    path: Path
    width: int
    height: int
    count: int
    photos: tuple[_Photo, ...] = ()
    """Empty for a video."""
    pixel_aspect: float = 1.0
    """An upright pixel's width over its height, and so fy over fx."""
    is_cut_short: bool = False

    def pictures(self, progress: Progress, most: int | None = None) -> Iterator[Picture]:
        """Every picture in order or, if there are more than `most`, the sharpest of each equal run of them."""
        pictures = _read_photos(self.photos, progress) if self.photos else _read_video(self, progress)
        if most is None or self.count <= most:
            return pictures
        runs = groupby(pictures, lambda picture: picture.index * most // self.count)
        return (max(run, key=lambda picture: sharpness(picture.grey)) for _, run in runs)


def open_footage(path: Path, progress: Progress) -> Footage:
    """A folder of photos, one of our video folders, or a video file. What is left out is noted by name."""
    if not path.exists():
        raise InfluxError(f"{path} does not exist. Give a folder of photos or a video.")
    if not path.is_dir():
        return _open_video(path, progress)
    folder = photo_folder(path)
    files = filter(Path.is_file, visible_files(folder))
    headers = {file: _header(file) for file in sorted(files, key=lambda file: natural_order(file.name))}
    photos = [photo for photo in headers.values() if photo]
    if not photos:
        raise InfluxError(
            f"{path} holds no JPEG, PNG, TIFF, BMP or WebP photos. Export raw and HEIC files as one of those, "
            "and give a video by its own name."
        )
    if stray := [file.name for file, photo in headers.items() if not photo]:
        progress.note(f"Left out, as not photos: {name_list(stray)}")
    photos = _of_one_size(path, _common_orientation(photos), progress)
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


def _header(file: Path) -> _Photo | None:
    try:
        with Image.open(file, formats=_PHOTO_FORMATS) as image:
            # Pillow turns a TIFF itself, and would decode a whole PNG in search of EXIF that is not there.
            tagged = image.format != "TIFF" and "exif" in image.info
            exif = image.getexif() if tagged else Image.Exif()
            orientation, shot = exif.get(ExifTags.Base.Orientation), exif.get_ifd(ExifTags.IFD.Exif)
            tags = ExifTags.Base.FocalLength, ExifTags.Base.FocalLengthIn35mmFilm
            real, equivalent = (float(mm) if isinstance(mm := shot.get(tag), Real) else 0 for tag in tags)
            return _Photo(
                file, image.size, orientation if orientation in _ORIENTATIONS else 1, (real, equivalent)
            )
    except BAD_IMAGE:
        return None


def _common_orientation(photos: list[_Photo]) -> list[_Photo]:
    """Give all photos the commonest orientation, since the principal point turns with the sensor.

    Where only their own orientations bring them to one size, an editor has turned the pixels, and those stay.
    """
    usual = Counter(photo.orientation for photo in photos).most_common(1)[0][0]
    alike = [replace(photo, orientation=usual) for photo in photos]
    return max(alike, photos, key=lambda each: max(Counter(photo.size() for photo in each).values()))


def _of_one_size(path: Path, photos: list[_Photo], progress: Progress) -> list[_Photo]:
    sizes = Counter(photo.size() for photo in photos).most_common()
    (usual, count), *others = sizes

    def described(size: tuple[int, int]) -> str:
        return f"{size[0]}×{size[1]} ({name_list([photo.path.name for photo in photos if photo.size() == size])})"

    if count < 0.75 * len(photos):
        raise InfluxError(
            f"{path} holds photos of mixed sizes: {'; '.join(described(size) for size, _ in sizes[:3])}. "
            "Keep those of one camera and one size, neither cropped nor turned."
        )
    if others:
        rest = "; ".join(described(size) for size, _ in others[:3])
        progress.note(f"The photos are of mixed sizes. Left out, as not {usual[0]}×{usual[1]}: {rest}")
    return [photo for photo in photos if photo.size() == usual]


def _read_photos(photos: Sequence[_Photo], progress: Progress) -> Iterator[Picture]:
    for index, photo in enumerate(photos):
        try:
            # Given a name, Pillow maps a plain TIFF into memory and then fails to turn it.
            with photo.path.open("rb") as file, Image.open(file, formats=_PHOTO_FORMATS) as image:
                if image.mode[0] in "IF":
                    # Pillow would clip these, and a 12-bit camera fills only part of their range.
                    deep = np.asarray(image, np.float32)
                    grey = cv2.convertScaleAbs(deep, alpha=255 / max(float(deep.max()), 1e-9))
                else:
                    grey = np.asarray(image.convert("L"))
        except BAD_IMAGE:
            progress.note(f"Left out, as damaged: {photo.path.name}")
        else:
            yield Picture(index, photo.path.name, _oriented(grey, *_ORIENTATIONS[photo.orientation]))
        progress.count("Reading", index + 1, len(photos))


def _oriented(grey: Any, mirrored: int, quarters: int) -> Grey:
    return np.ascontiguousarray(np.rot90(grey[:, ::-1] if mirrored else grey, quarters))


def _upright(frame: Any) -> Grey:
    return _oriented(frame.to_ndarray(format="gray"), 0, round(frame.rotation / 90))


def _open_video(path: Path, progress: Progress) -> Footage:
    try:
        with open_container(path) as movie:
            first = next(movie.decode(video=0))
            aspect = _plausible(float(movie.streams.video[0].sample_aspect_ratio or 1), path)
            height, width = _upright(first).shape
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
    return Footage(path, width, height, count, (), upright_aspect, bool(cut))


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
