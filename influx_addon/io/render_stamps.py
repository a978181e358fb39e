"""Takes the render times that Cycles stamps into an image out again, so that equal frames are equal files."""

import struct
from pathlib import Path

import numpy as np

from ..errors import InfluxError
from .exr import read_header

_STAMP = b"cycles."
_SIGNATURE = 8


def strip_timings(path: Path) -> None:
    """Rewrite an EXR of one part. Blender can cut a file short in silence, and that is refused."""
    try:
        path.write_bytes(_strip_exr(path.read_bytes()))
    except (struct.error, ValueError, IndexError) as error:
        raise InfluxError(
            f"Blender wrote only a part of an image in {path.parent}. Is the disk full?"
        ) from error


def _strip_exr(data: bytes) -> bytes:
    attributes, table = read_header(data)
    header = b"".join(
        b"\0".join([name, kind, struct.pack("<i", len(value)) + value])
        for name, (kind, value) in attributes.items()
        if not name.startswith(_STAMP)
    )
    # The table gives the place of each block in the file, and the first block follows it.
    (blocks,) = struct.unpack_from("<q", data, table)
    places = np.frombuffer(data[table:blocks], "<i8")
    (last_size,) = struct.unpack_from("<i", data, int(places[-1]) + 4)
    (pixels,) = struct.unpack_from(f"{places[-1] + 8 + last_size - blocks}s", data, blocks)
    start = data[:_SIGNATURE] + header + b"\0"
    return start + (places + len(start) - table).astype("<i8").tobytes() + pixels
