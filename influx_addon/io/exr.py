"""Reads the uncompressed 32-bit OpenEXR files through which Blender hands over its passes.

Blender's Python gives no access to a render's pixels, and not every build has an EXR library.
"""

import struct
from pathlib import Path

import numpy as np

from ..arrays import Floats

_CHANNEL_FIELDS = 16


def read_header(data: bytes) -> tuple[dict[bytes, tuple[bytes, bytes]], int]:
    """The type and the value of each attribute by its name, and the place where the header ends."""
    header, at = {}, 8
    while data[at]:
        name_end = data.index(0, at)
        type_end = data.index(0, name_end + 1)
        (size,) = struct.unpack_from("<I", data, type_end + 1)
        header[data[at:name_end]] = data[name_end + 1 : type_end], data[type_end + 5 : type_end + 5 + size]
        at = type_end + 5 + size
    return header, at + 1


def read_channels(path: Path) -> dict[str, Floats]:
    """Each channel as (height, width), top row first, by its name without the view layer's."""
    data = path.read_bytes()
    header, at = read_header(data)
    names, listing = [], header[b"channels"][1]
    while listing[0]:
        name, _, listing = listing.partition(b"\0")
        names.append(".".join(name.decode().split(".")[-2:]))
        listing = listing[_CHANNEL_FIELDS:]
    left, top, right, bottom = struct.unpack("<4i", header[b"dataWindow"][1])
    width, height = right - left + 1, bottom - top + 1
    # A table of 8 bytes per row comes first, and each row starts with its number and its size.
    rows = np.frombuffer(data, "<f4", offset=at + 8 * height).reshape(height, -1)[:, 2:]
    return dict(zip(names, np.moveaxis(rows.reshape(height, len(names), width), 1, 0), strict=True))
