"""Reading a camera's poses: a COLMAP model, or a file of TUM's or KITTI's."""

import re
import struct
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..arrays import Floats, Ints, length
from ..errors import InfluxError
from ..io.input_files import malformed, read_bytes, read_text

_MAX_BYTES = 2_000_000_000
_HEAD_BYTES = 2**14
_TUM_COLUMNS, _KITTI_COLUMNS = 8, 12
_MODEL_FOLDERS = (".", "sparse", "sparse/0", "0")
_RIGID = 0.01


@dataclass(frozen=True)
class Trajectory:
    poses: Floats
    """(n, 4, 4), from the camera to the world, with OpenCV's axes."""
    frames: Ints | None = None
    """Counted from 0."""
    times_s: Floats | None = None
    names: tuple[str, ...] = ()
    """Of a COLMAP model's images, in the order of the numbers in them."""


def is_trajectory(path: Path) -> bool:
    if path.is_dir() or path.name in ("images.txt", "images.bin"):
        return _images_file(path) is not None
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES).replace(b"\0", b"").decode("ascii", "ignore")
    rows = _rows(head)
    return bool(rows) and len(rows[0][1]) in (_TUM_COLUMNS, _KITTI_COLUMNS) and _is_numbers(rows[0][1])


def read_trajectory(path: Path) -> Trajectory:
    if images := _images_file(path):
        with malformed(f"{images} is not a COLMAP model's list of images"):
            return _colmap(images)
    rows = _rows(read_text(path, _MAX_BYTES, "a trajectory"))
    width = len(rows[0][1]) if rows else 0
    for line, cells in rows or [(1, [])]:
        if len(cells) != width or width not in (_TUM_COLUMNS, _KITTI_COLUMNS) or not _is_numbers(cells):
            raise InfluxError(f"{path}, line {line} is not a pose: TUM's has 8 numbers, and KITTI's 12.")
    values = np.array([cells for _, cells in rows], float)
    # Trackers write NaN or zeros where they were lost.
    kept = np.flatnonzero(np.isfinite(values).all(axis=1) & values[:, 4:].any(axis=1))
    if width == _TUM_COLUMNS:
        kept = kept[np.argsort(values[kept, 0], kind="stable")]
        poses = _poses(_rotations(values[kept][:, (7, 4, 5, 6)]), values[kept, 1:4])
        wrong = np.abs(length(values[kept, 4:]) - 1) > _RIGID
    else:
        matrices = values[kept].reshape(-1, 3, 4)
        left, scales, right = np.linalg.svd(matrices[..., :3])
        poses, wrong = _poses(left @ right, matrices[..., 3]), np.abs(scales - 1).max(axis=1) > _RIGID
    if wrong.any():
        raise InfluxError(
            f"{path}, line {rows[kept[wrong.argmax()]][0]} holds no rotation. Give TUM's "
            "`timestamp tx ty tz qx qy qz qw`, or KITTI's 3×4 matrix row by row."
        )
    return Trajectory(poses, times_s=values[kept, 0]) if width == _TUM_COLUMNS else Trajectory(poses, kept)


def _rows(text: str) -> list[tuple[int, list[str]]]:
    lines = enumerate((line.partition("#")[0] for line in text.splitlines()), 1)
    return [(number, cells) for number, line in lines if (cells := line.replace(",", " ").split())]


def _is_numbers(cells: list[str]) -> bool:
    try:
        np.array(cells, float)
    except ValueError:
        return False
    return True


def _images_file(path: Path) -> Path | None:
    if not path.is_dir():
        return path if path.name in ("images.txt", "images.bin") else None
    files = (path / folder / f"images.{kind}" for folder in _MODEL_FOLDERS for kind in ("txt", "bin"))
    return next((file for file in files if file.is_file()), None)


def _colmap(path: Path) -> Trajectory:
    images = _binary_images(path) if path.suffix == ".bin" else _text_images(path)
    names = sorted(images, key=lambda name: ([*map(int, re.findall(r"\d+", name))], name))
    values = np.array([images[name] for name in names], float).reshape(-1, 7)
    if not (np.abs(length(values[:, :4]) - 1) < _RIGID).all() or not np.isfinite(values).all():
        raise ValueError("an image has no pose")
    return Trajectory(np.linalg.inv(_poses(_rotations(values[:, :4]), values[:, 4:])), names=tuple(names))


def _text_images(path: Path) -> dict[str, list[float]]:
    lines = read_text(path, _MAX_BYTES, "a COLMAP model").splitlines()
    rows = (line.split(maxsplit=9) for line in lines if not line.startswith("#"))
    # An image's line ends in its name, and the line of its points in a number.
    return {
        row[9].strip(): [*map(float, row[1:8])]
        for row in rows
        if len(row) == 10 and row[0].isdigit() and not _is_numbers(row[9].split()[-1:])
    }


def _binary_images(path: Path) -> dict[str, list[float]]:
    data, images, at = read_bytes(path, _MAX_BYTES, "a COLMAP model"), {}, 8
    try:
        for _ in range(struct.unpack_from("<Q", data)[0]):
            end = data.index(b"\0", at + 64)
            images[data[at + 64 : end].decode()] = [*struct.unpack_from("<7d", data, at + 4)]
            at = end + 9 + 24 * struct.unpack_from("<Q", data, end + 1)[0]
    except struct.error:
        raise ValueError("it is cut short") from None
    return images


def _rotations(quaternions: Floats) -> Floats:
    """From (n, 4) w, x, y, z."""
    w, axis = np.split(quaternions / length(quaternions)[:, None], [1], axis=1)
    cross = np.cross(np.eye(3), axis[:, None])
    return np.eye(3) + 2 * w[..., None] * cross + 2 * cross @ cross


def _poses(rotations: Floats, positions: Floats) -> Floats:
    poses = np.tile(np.eye(4), (len(rotations), 1, 1))
    poses[:, :3, :3], poses[:, :3, 3] = rotations, positions
    return poses
