"""PNG files from Blender's raw pixels. Blender's own writer would hold up the next frame while it compresses."""

import struct
import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..arrays import Size
from .atomic import write_bytes

_TARGA_HEADER = 18
_FROM_ROW_ABOVE = 2


def read_targa(path: Path) -> NDArray[np.uint8]:
    """An uncompressed 24-bit Targa file as (height, width, 3) RGB, top row first."""
    data = path.read_bytes()
    width, height = struct.unpack_from("<HH", data, 12)
    return np.frombuffer(data, np.uint8, 3 * width * height, _TARGA_HEADER).reshape(height, width, 3)[
        ::-1, :, ::-1
    ]


def write_png(path: Path, pixels: NDArray[np.uint8] | NDArray[np.uint16]) -> None:
    """Write (height, width, 3) RGB or (height, width) grey, top row first."""
    height, width = pixels.shape[:2]
    octets = pixels.astype(f">u{pixels.itemsize}", order="C").reshape(height, -1).view(np.uint8)
    rows = np.full((height, 1 + octets.shape[1]), _FROM_ROW_ABOVE, np.uint8)
    rows[:, 1:] = np.diff(octets, axis=0, prepend=np.uint8(0))
    packer = zlib.compressobj(strategy=zlib.Z_RLE)
    chunks = (
        b"IHDR"
        + struct.pack(">IIBBBBB", width, height, 8 * pixels.itemsize, 2 * (pixels.ndim == 3), 0, 0, 0),
        b"IDAT" + packer.compress(rows.tobytes()) + packer.flush(),
        b"IEND",
    )
    framed = (
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )
    write_bytes(path, b"\x89PNG\r\n\x1a\n" + b"".join(framed))


def decode_own_png(data: bytes, size: Size) -> NDArray[np.uint8] | None:
    """The RGB that `write_png` wrote at this size, with no image library. None for any other PNG."""
    width, height = size
    if data[12:29] != b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0):
        return None
    (length,) = struct.unpack_from(">I", data, 33)
    if data[37:41] != b"IDAT" or data[49 + length : 53 + length] == b"IDAT":
        return None
    unpacker = zlib.decompressobj()
    rows = np.frombuffer(unpacker.decompress(data[41 : 41 + length], height * (1 + 3 * width) + 1), np.uint8)
    if not unpacker.eof:
        raise ValueError("it is cut short")
    rows = rows.reshape(height, 1 + 3 * width)
    if (rows[:, 0] != _FROM_ROW_ABOVE).any():
        return None
    return np.cumsum(rows[:, 1:], axis=0, dtype=np.uint8).reshape(height, width, 3)
