"""Reading a sidecar back, from anyone, and the checksum by which `video.json` knows each frame's."""

import io
import math
import struct
import zlib
from collections.abc import Container
from dataclasses import fields
from functools import lru_cache
from pathlib import Path
from tokenize import TokenError
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..optics.models import MODELS, OPENCV
from .labels import ROLLING_KEYS, Label

SHAPES = {"K": (3, 3), "T": (4, 4), "HW": (2,), "distortion": (4,), "sensor_mm": (2,)}
SHAPES |= {"T_top": (4, 4), "T_bottom": (4, 4)}
"""Every other label is one number, but for the name of the `model`."""
MAX_SIDE_PX = 16384
DAMAGE: tuple[type[Exception], ...] = (
    OSError,
    EOFError,
    ValueError,
    LookupError,
    TypeError,
    RuntimeError,
    SyntaxError,
)
DAMAGE += (AttributeError, OverflowError, BadZipFile, TokenError, struct.error, zlib.error)
"""What reading a damaged file raises."""

_KEYS = (*(field.name for field in fields(Label)), "focal_length")
_NEEDED = ("K", "HW", "LFL", "focus_distance")
CORE_KEYS = (*_NEEDED, "T", "distortion", "CFL", "near", "far", "alpha", "f_number", "scene_frame")
"""What each of our own sidecars has, whichever version wrote it."""
_MAX_BYTES = 2**20
_RELEASED_SENSOR_MM = (32.0, 18.0)


def read_bytes(path: Path, max_bytes: int) -> bytes:
    """The content of a plain file that is no larger than it can rightly be."""
    if not path.is_file():
        raise ValueError("it is not a file" if path.exists() else "it is missing")
    if (size := path.stat().st_size) > max_bytes:
        raise ValueError(f"at {size:,} bytes it is too large")
    return path.read_bytes()


def npz_entries(path: Path, keys: Container[str], max_bytes: int) -> dict[str, bytes]:
    """The content of those of an archive's arrays that are among `keys`."""
    entries = {}
    with ZipFile(io.BytesIO(read_bytes(path, max_bytes))) as archive:
        for entry in archive.infolist():
            if (key := entry.filename.removesuffix(".npy")) in keys:
                # Python inflates the other methods without a limit.
                if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                    raise ValueError("it is compressed in a way that numpy never uses")
                with archive.open(entry) as file:
                    entries[key] = file.read(max_bytes)
    return entries


def npy_content(key: str, data: bytes, count: int) -> NDArray[Any]:
    """np.load would allocate whatever a header asks for, and takes most of its time to parse it."""
    start = 10 + int.from_bytes(data[8:10], "little")
    shape, fortran, dtype = _header(data[:start])
    if dtype.hasobject:
        raise ValueError(f"{key} holds pickled objects")
    if math.prod(shape) != count:
        raise ValueError(f"{key} should hold {count} number(s)")
    return np.frombuffer(data, dtype, offset=start).reshape(shape, order="F" if fortran else "C")


def read_sidecar(path: Path) -> dict[str, Floats]:
    """The labels that a sidecar holds, as floats of the right shapes. Raises one of `DAMAGE`."""
    arrays = {key: _array(key, data) for key, data in npz_entries(path, _KEYS, _MAX_BYTES).items()}
    needed = (*_NEEDED, "T", *ROLLING_KEYS) if arrays.get("readout") else _NEEDED
    if lacking := [key for key in needed if key not in arrays]:
        raise ValueError(f"it lacks {', '.join(lacking)}")
    K, size = arrays["K"], arrays["HW"]
    finite = np.isfinite([*K.flat, *arrays.get("distortion", ())]).all()
    if not (finite and min(K[0, 0], K[1, 1]) > 0 and ((size >= 1) & (size <= MAX_SIDE_PX)).all()):
        raise ValueError("K, distortion and HW are not those of a camera")
    return arrays


def as_label(arrays: dict[str, Floats]) -> Label:
    """A sidecar's labels, with NaN for those that it lacks. InFlux++ Synth's have only a few."""
    known: dict[str, Any] = {"distortion": np.zeros(4), "sensor_mm": np.array(_RELEASED_SENSOR_MM)} | arrays
    known.setdefault("CFL", known["K"][0, 0] * known["sensor_mm"][0] / known["HW"][1])
    values: dict[str, Any] = {}
    for name in (field.name for field in fields(Label) if field.name not in ("model", *ROLLING_KEYS)):
        if name in SHAPES:
            values[name] = known[name] if name in known else np.full(SHAPES[name], np.nan)
        else:
            values[name] = float(known.get(name, math.nan))
    values.update(HW=tuple(map(int, known["HW"])), sensor_mm=tuple(known["sensor_mm"]))
    if readout := float(known.get("readout", 0)):
        values.update(readout=readout, T_top=known["T_top"], T_bottom=known["T_bottom"])
    return Label(**values, model=str(known.get("model", OPENCV.name)))


def is_rigid(T: Floats) -> bool:
    rotation = T[:3, :3]
    if not np.isfinite(T).all() or T[3].tolist() != [0, 0, 0, 1]:
        return False
    return bool(np.abs(rotation.T @ rotation - np.eye(3)).max() < 1e-5 and np.linalg.det(rotation) > 0)


def checksum(label: Label) -> str:
    """Of the labels at 32 bits, which is all that Blender has, so that every machine agrees on it."""
    values = [np.ravel(getattr(label, key)) for key in CORE_KEYS + ROLLING_KEYS * bool(label.readout)]
    model = zlib.crc32(b"" if label.model == OPENCV.name else label.model.encode())
    with np.errstate(over="ignore"):
        return f"{zlib.crc32(np.concatenate(values).astype('<f4').tobytes(), model):08x}"


def _array(key: str, data: bytes) -> Floats:
    wanted = SHAPES.get(key, ())
    values = npy_content(key, data, math.prod(wanted))
    if key == "model":
        if str(name := values.reshape(())) not in MODELS:
            raise ValueError(f"its model is none of {', '.join(MODELS)}")
        return name
    if values.dtype.kind not in "fiu":
        raise ValueError(f"{key} should hold {math.prod(wanted)} number(s)")
    return values.astype(float).reshape(wanted)


@lru_cache(maxsize=32)
def _header(data: bytes) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    file = io.BytesIO(data)
    np.lib.format.read_magic(file)
    return np.lib.format.read_array_header_1_0(file)
