"""PNG files from Blender's raw pixels. Blender's own writer would hold up the next frame while it compresses."""

import struct
import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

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
