"""Photos as cameras save them: their EXIF, and their upright grey pixels."""

from collections import Counter
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from ..errors import InfluxError, name_list
from ..progress import Progress
from .image_sequence import BAD_IMAGE, natural_order
from .input_files import visible_files

_PHOTO_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "PPM")
# Each EXIF orientation as a mirroring, and then quarter turns anticlockwise.
_ORIENTATIONS = {1: (0, 0), 2: (1, 0), 3: (0, 2), 4: (1, 2), 5: (1, 1), 6: (0, 3), 7: (1, 3), 8: (0, 1)}


@dataclass(frozen=True)
class Photo:
    path: Path
    stored_size: tuple[int, int]
    orientation: int
    zoom: tuple[float, float]
    """EXIF's focal length in mm, and its 35 mm equivalent, which counts digital zoom. 0 where it is not given."""

    def size(self) -> tuple[int, int]:
        width, height = self.stored_size
        return (height, width) if _ORIENTATIONS[self.orientation][1] % 2 else (width, height)

    def grey(self) -> NDArray[np.uint8] | None:
        """None if it is damaged."""
        try:
            # Given a name, Pillow maps a plain TIFF into memory and then fails to turn it.
            with self.path.open("rb") as file, Image.open(file, formats=_PHOTO_FORMATS) as image:
                if image.mode[0] in "IF":
                    # Pillow would clip these, and a 12-bit camera fills only part of their range.
                    deep = np.asarray(image, np.float32)
                    grey = cv2.convertScaleAbs(deep, alpha=255 / max(float(deep.max()), 1e-9))
                else:
                    grey = np.asarray(image.convert("L"))
        except BAD_IMAGE:
            return None
        mirrored, quarters = _ORIENTATIONS[self.orientation]
        return np.ascontiguousarray(np.rot90(grey[:, ::-1] if mirrored else grey, quarters))


def list_photos(path: Path, folder: Path, progress: Progress) -> list[Photo]:
    """Those of one size in `folder`, in order. `path` is what the user named."""
    files = filter(Path.is_file, visible_files(folder))
    headers = {file: read_header(file) for file in sorted(files, key=lambda file: natural_order(file.name))}
    photos = [photo for photo in headers.values() if photo]
    if not photos:
        raise InfluxError(
            f"{path} holds no JPEG, PNG, TIFF, BMP or WebP photos. Export raw and HEIC files as one of those, "
            "and give a video by its own name."
        )
    if stray := [file.name for file, photo in headers.items() if not photo]:
        progress.note(f"Left out, as not photos: {name_list(stray)}")
    return _of_one_size(path, _common_orientation(photos), progress)


def read_header(file: Path) -> Photo | None:
    try:
        with Image.open(file, formats=_PHOTO_FORMATS) as image:
            # Pillow turns a TIFF itself, and would decode a whole PNG in search of EXIF that is not there.
            tagged = image.format != "TIFF" and "exif" in image.info
            exif = image.getexif() if tagged else Image.Exif()
            orientation, shot = exif.get(ExifTags.Base.Orientation), exif.get_ifd(ExifTags.IFD.Exif)
            tags = ExifTags.Base.FocalLength, ExifTags.Base.FocalLengthIn35mmFilm
            real, equivalent = (float(mm) if isinstance(mm := shot.get(tag), Real) else 0 for tag in tags)
            return Photo(
                file, image.size, orientation if orientation in _ORIENTATIONS else 1, (real, equivalent)
            )
    except BAD_IMAGE:
        return None


def _common_orientation(photos: list[Photo]) -> list[Photo]:
    """Give all photos the commonest orientation, since the principal point turns with the sensor.

    Where only their own orientations bring them to one size, an editor has turned the pixels, and those stay.
    """
    usual = Counter(photo.orientation for photo in photos).most_common(1)[0][0]
    alike = [replace(photo, orientation=usual) for photo in photos]
    return max(alike, photos, key=lambda each: max(Counter(photo.size() for photo in each).values()))


def _of_one_size(path: Path, photos: list[Photo], progress: Progress) -> list[Photo]:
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
