"""What a video's folder should hold and what it does hold, whether or not the video is finished."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from ..errors import InfluxError
from ..passes import STORED
from . import layout
from .catalog import video_folders
from .completeness import IMAGES, SIDECARS, FileKind, file_kinds, file_names, video_files
from .frame_files import read_png
from .labels import Label
from .record import frame_rate, read_record
from .sidecars import DAMAGE, as_label, read_bytes, read_sidecar

_MAX_FRAMES = 100_000
_MAX_RECORD_BYTES = 2**24
_RECORD_DAMAGE: tuple[type[Exception], ...] = (*DAMAGE, InfluxError)


@dataclass(frozen=True)
class Inventory:
    folder: Path
    record: dict[str, Any]
    """Empty for InFlux++ Synth, which has no video.json."""
    frames: int
    fps: float
    kinds: tuple[FileKind, ...]
    files: dict[str, set[str]]
    """The names in each kind's folder."""
    video_files: tuple[str, ...] = ()
    """Of passes, such as `tracks.npz`."""

    @property
    def only_planned(self) -> bool:
        """No render has begun, so there are sidecars and no pixels."""
        return self.kinds == (SIDECARS,)

    def path(self, kind: FileKind, number: int) -> Path:
        return self.folder / self.name(kind, number)

    @staticmethod
    def name(kind: FileKind, number: int) -> str:
        """The file's path from the video's folder."""
        return f"{kind[0]}/{_file_name(kind, number)}"

    def has(self, kind: FileKind, number: int) -> bool:
        return _file_name(kind, number) in self.files[kind[0]]

    def lacking(self) -> Iterator[tuple[int, FileKind]]:
        for number in range(1, self.frames + 1):
            yield from ((number, kind) for kind in self.kinds if not self.has(kind, number))

    def strays(self) -> Iterator[Path]:
        """Files that a reader would take for frames, though they are none of this video's."""
        for kind, suffix in self.kinds:
            own = {_file_name((kind, suffix), number) for number in range(1, self.frames + 1)}
            for name in sorted(self.files[kind] - own):
                if name.startswith(kind) and name.endswith(suffix):
                    yield self.folder / kind / name

    def label(self, number: int) -> Label:
        with readable(self.path(SIDECARS, number)) as path:
            return as_label(read_sidecar(path))

    def pixels(self, number: int, label: Label) -> NDArray[Any]:
        with readable(self.path(IMAGES, number)) as path:
            return read_png(path, label.size)


@contextmanager
def readable(path: Path) -> Iterator[Path]:
    """Turns what a damaged file raises into a message that names it."""
    try:
        yield path
    except DAMAGE as error:
        raise InfluxError(f"Cannot read {path}: {error}. `influx-rig verify` lists every fault.") from None


def named_folders(root: Path) -> dict[str, Path]:
    """Each video's folder by its path from `root`. A video that is the root goes by the folder's name."""
    if not root.is_dir():
        raise InfluxError(f"{root} is not a folder. Give a video's folder, or one that holds videos.")
    folders = {
        root.resolve().name if folder == root else folder.relative_to(root).as_posix(): folder
        for folder in video_folders(root)
    }
    if not folders:
        raise InfluxError(
            f"{root} holds no video. A video is a folder with {layout.IMAGE}/ and {layout.CAMVIEW}/."
        )
    return folders


def take_inventory(folder: Path) -> Inventory:
    files = {kind: file_names(folder / kind) for kind in layout.KINDS}
    if not (path := folder / layout.RECORD).exists():
        return _without_record(folder, files)
    try:
        read_bytes(path, _MAX_RECORD_BYTES)
        record = read_record(folder) or {}
        frames, fps = record["frames"], frame_rate(record)
        if not (type(frames) is int and 1 <= frames <= _MAX_FRAMES and 0.1 <= fps <= 1000):
            raise ValueError("its number of frames or its frame rate is out of range")
        # A render notes its device and exposure before it writes any pixels.
        begun = record.keys() & {"device", "exposure"} or any(
            files[kind] for kind in files if kind != layout.CAMVIEW
        )
        kinds = file_kinds(record) if begun else [SIDECARS]
    except _RECORD_DAMAGE as error:
        cause = f" ({error})" if type(error) is ValueError else ""
        raise InfluxError(f"{path} is damaged{cause}. Remove the folder and render it again.") from None
    of_frames = tuple(dict.fromkeys(kind for kind in kinds if kind[0]))
    return Inventory(folder, record, frames, fps, of_frames, files, tuple(video_files(kinds)))


@lru_cache(maxsize=2**14)
def _file_name(kind: FileKind, number: int) -> str:
    return layout.frame_path(Path(), kind[0], number, kind[1]).name


def _without_record(folder: Path, files: dict[str, set[str]]) -> Inventory:
    numbers = (
        int(match[1])
        for kind in (layout.IMAGE, layout.CAMVIEW)
        for name in files[kind]
        if (match := re.fullmatch(rf"{kind}_1_0_(\d{{4,5}})_0\.(png|npz)", name))
    )
    passes = [(each.folder, each.suffix) for each in STORED.values() if files.get(each.folder)]
    return Inventory(folder, {}, max([1, *numbers]), frame_rate({}), (SIDECARS, IMAGES, *passes), files)
