"""Reading a frame's images and passes, which may be cut, or far larger than their sidecar says.

A function that cannot read a file raises one of `sidecars.DAMAGE`. Blender's Python lacks OpenCV and
Pillow, so only the functions that need them import them.
"""

import struct
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Size
from ..io.exr import read_header
from .sidecars import read_bytes

_PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
_PNG_END = b"\0\0\0\0IEND\xaeB`\x82"
_HEADER_BYTES = 2**20
_MAX_BYTES_PER_PIXEL = 32


def checked_png_bytes(path: Path, size: Size) -> bytes:
    """The file's content, once every chunk is known to be there and unchanged."""
    from PIL.PngImagePlugin import PngImageFile

    data = frame_bytes(path, size)
    if not data.startswith(_PNG):
        raise ValueError("it is not a PNG" if data else "it is empty")
    if data.rfind(_PNG_END) < 0:
        raise ValueError("it is cut short")
    try:
        image = PngImageFile(BytesIO(data))
        image.verify()
    except (SyntaxError, OSError):
        raise ValueError("its bytes have changed") from None
    _check_shape(image.size[::-1], size[::-1])
    return data


def read_png(path: Path, size: Size, mode: int | None = None) -> NDArray[Any]:
    """`(H, W, 3)` 8-bit RGB, unless `mode` says otherwise."""
    import cv2

    flags = (cv2.IMREAD_COLOR_RGB if mode is None else mode) | cv2.IMREAD_IGNORE_ORIENTATION
    image = cv2.imdecode(np.frombuffer(checked_png_bytes(path, size), np.uint8), flags)
    if image is None:
        raise ValueError("its pixels cannot be decoded")
    return image


def check_exr(path: Path, size: Size) -> None:
    """Every block of rows is there."""
    data = frame_bytes(path, size)
    try:
        header, table = read_header(data)
        left, top, right, bottom = struct.unpack("<4i", header[b"dataWindow"][1])
        _check_shape((bottom - top + 1, right - left + 1), size[::-1])
        (first,) = struct.unpack_from("<Q", data, table)
        for start in struct.unpack_from(f"<{min(first - table, len(data)) // 8}Q", data, table):
            (length,) = struct.unpack_from("<I", data, min(start + 4, len(data)))
            if start + 8 + length > len(data):
                raise ValueError("it is cut short")
    except (struct.error, LookupError):
        raise ValueError("it is cut short, or not an EXR") from None


def is_complete_mp4(path: Path) -> bool:
    """Whether it has frames and their index, in boxes whose sizes add up to the file's."""
    if not path.is_file():
        return False
    at, names = 0, set[bytes]()
    with path.open("rb") as file:
        while len(box := file.read(16)) >= 8 and len(names) < 16 and box[4:8] not in names:
            size = int.from_bytes(box[:4])
            names.add(box[4:8])
            at += int.from_bytes(box[8:]) if size == 1 else size
            file.seek(min(at, path.stat().st_size))
    return at == path.stat().st_size and names >= {b"moov", b"mdat"}


def memory_map_pass(path: Path, size: Size, channels: tuple[int, ...] = ()) -> Floats:
    """A pass, mapped and not read, so that its header cannot ask for memory."""
    if not path.is_file():
        raise ValueError("it is not a file")
    try:
        values = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, OverflowError):
        raise ValueError("it is cut short, or not an array of numbers") from None
    if values.dtype.kind != "f":
        raise ValueError("it does not hold floats")
    _check_shape(values.shape, (*size[::-1], *channels))
    return np.asarray(values)


def frame_bytes(path: Path, size: Size) -> bytes:
    return read_bytes(path, _HEADER_BYTES + _MAX_BYTES_PER_PIXEL * size[0] * size[1])


def _check_shape(found: tuple[int, ...], wanted: tuple[int, ...]) -> None:
    if found != wanted:
        raise ValueError(f"its shape is {found}, where the sidecar says {wanted}")
