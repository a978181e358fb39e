"""A pass's values as the content of a file, and the checksum by which `video.json` knows them."""

import io
import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from ..io.atomic import write_bytes
from ..io.png import write_png
from .declaration import Array, Frame, Pass, Values


def as_stored(stored: Pass, values: Values) -> Values:
    """A copy in the types that the pass declares."""
    if isinstance(stored.arrays, Array):
        return np.array(values, stored.arrays.dtype)
    return {key: np.array(values[key], array.dtype) for key, array in stored.arrays.items()}


def preview_pixels(stored: Pass, frame: Frame) -> Any:
    """(H, W, 3) 8-bit RGB."""
    return np.rint(255 * stored.preview(frame)).astype(np.uint8)


def write_values(path: Path, values: Values) -> None:
    file = io.BytesIO()
    if path.suffix == ".png":
        return write_png(path, values)
    if path.suffix == ".json":
        entries = (f" {json.dumps(key)}: {json.dumps(entry)}" for key, entry in values.items())
        file.write(("{\n" + ",\n".join(entries) + "\n}\n").encode())
    elif path.suffix == ".npz":
        np.savez_compressed(file, **values)
    else:
        np.save(file, values)
    return write_bytes(path, file.getvalue())


def checksum(path: Path, values: Values) -> str:
    """Of the values and not the file, which may be compressed or indented anew."""
    if path.suffix == ".json":
        return f"{zlib.crc32(json.dumps(values, sort_keys=True).encode()):08x}"
    crc = 0
    for array in values.values() if isinstance(values, dict) else [values]:
        crc = zlib.crc32(array.tobytes(), crc)
    return f"{crc:08x}"
