"""OpenEXR files of one part, with 32-bit scan lines that are uncompressed or zipped.

Blender's Python gives no access to a render's pixels, and not every build has an EXR library.
"""

import struct
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ..arrays import Floats, Size

_MAGIC = b"v/1\x01\x02\0\0\0"
_CHANNEL_FIELDS = 16
_FLOAT = struct.pack("<i", 2)
_ZIP = b"\3"
_ROWS_PER_BLOCK = {b"\0": 1, b"\2": 1, _ZIP: 16}
_MAX_CHANNELS = 256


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
    """Each channel of a render by its name without the view layer's."""
    return {".".join(name.split(".")[-2:]): rows for name, rows in decode_exr(path.read_bytes()).items()}


def decode_exr(data: bytes, size: Size | None = None) -> dict[str, Floats]:
    """Each channel as (height, width), top row first. A file of another `size` is refused unread."""
    header, table = read_header(data)
    names, listing = [], header[b"channels"][1]
    step = _ROWS_PER_BLOCK.get(header[b"compression"][1])
    while listing[0]:
        name, _, listing = listing.partition(b"\0")
        names.append(name.decode())
        step, listing = listing.startswith(_FLOAT) and step, listing[_CHANNEL_FIELDS:]
        if len(names) > _MAX_CHANNELS:
            raise ValueError(f"it has more than {_MAX_CHANNELS} channels")
    if not step:
        raise ValueError("it is not as a render saves it, in 32 bits with ZIP compression")
    left, top, right, bottom = struct.unpack("<4i", header[b"dataWindow"][1])
    width, height = right - left + 1, bottom - top + 1
    if size not in (None, (width, height)):
        raise ValueError(f"it has {width}×{height} pixels, unlike its sidecar")
    rows = np.empty((height, len(names), width), "<f4")
    for index, start in enumerate(struct.unpack_from(f"<{-(-height // step)}Q", data, table)):
        block, (length,) = rows[index * step :][:step], struct.unpack_from("<I", data, start + 4)
        content = data[start + 8 : start + 8 + length]
        whole = content if length == block.nbytes else _unzipped(content, block.nbytes)
        block[:] = np.frombuffer(whole, "<f4").reshape(block.shape)
    return dict(zip(names, np.moveaxis(rows, 1, 0), strict=True))


def encode_exr(channels: Mapping[str, Floats], writer: str, pixel_aspect: float = 1) -> bytes:
    """From (height, width) channels, top row first. Half floats would put an STMap out by a pixel at 4K."""
    names = sorted(channels)
    rows = np.stack([channels[name] for name in names], axis=1).astype("<f4")
    height, _, width = rows.shape
    window = struct.pack("<4i", 0, 0, width - 1, height - 1)
    listing = b"".join(name.encode() + b"\0" + _FLOAT + struct.pack("<3i", 0, 1, 1) for name in names)
    attributes = (
        ("channels", "chlist", listing + b"\0"),
        ("compression", "compression", _ZIP),
        ("dataWindow", "box2i", window),
        ("displayWindow", "box2i", window),
        ("lineOrder", "lineOrder", b"\0"),
        ("pixelAspectRatio", "float", struct.pack("<f", np.clip(pixel_aspect, 1e-3, 1e3))),
        ("screenWindowCenter", "v2f", struct.pack("<2f", 0, 0)),
        ("screenWindowWidth", "float", struct.pack("<f", 1)),
        ("writer", "string", writer.encode()),
    )
    header = _MAGIC + b"".join(
        f"{name}\0{kind}\0".encode() + struct.pack("<i", len(value)) + value
        for name, kind, value in attributes
    )
    blocks, step = [], _ROWS_PER_BLOCK[_ZIP]
    for row in range(0, height, step):
        content = _zipped(rows[row : row + step].tobytes())
        blocks.append(struct.pack("<2i", row, len(content)) + content)
    starts = np.cumsum([len(header) + 1 + 8 * len(blocks), *map(len, blocks[:-1])], dtype="<u8")
    return b"".join([header, b"\0", starts.tobytes(), *blocks])


def _zipped(raw: bytes) -> bytes:
    """The even bytes and then the odd ones, each as its step from the last. A block that would grow stays raw."""
    parted = np.frombuffer(raw, np.uint8).reshape(-1, 2).T.ravel()
    packed = zlib.compress((np.diff(parted, prepend=np.uint8(128)) + np.uint8(128)).tobytes(), 1)
    return packed if len(packed) < len(raw) else raw


def _unzipped(packed: bytes, length: int) -> bytes:
    steps = np.frombuffer(zlib.decompressobj().decompress(packed, length + 1), np.uint8)
    return (np.cumsum(steps - np.uint8(128), dtype=np.uint8) + np.uint8(128)).reshape(2, -1).T.tobytes()
