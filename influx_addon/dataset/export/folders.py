"""An export that is a folder: which files in it are an earlier export's, and putting a new one in their place."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...errors import InfluxError
from ...io.atomic import PARTIAL, atomic_write, remove_partials
from ...io.locking import locked
from ...io.outputs import check_replaceable, check_writable
from ...io.signatures import is_output_of, sign
from .. import layout
from ..completeness import file_names

Files = Iterator[tuple[str, bytes]]
"""Each file's path from the export's folder, and its content."""

_FRAME = r"Image_1_0_\d+_0\.png"
_STMAPS = ("undistort", "redistort", "undistort_overscan", "redistort_overscan")
_MODELS = ("colmap", "nerfstudio")
_STAGED = f"{PARTIAL}export-"
_LOCK = ".influx-export.lock"


@dataclass(frozen=True)
class _FileNames:
    """The names that a format takes, as patterns."""

    top: str
    folders: dict[str, str]


_SHAPES = {
    # COLMAP would read its binary files, or its rigs and frames, in preference to ours.
    "colmap": _FileNames(r"(cameras|images|points3D|frames|rigs)\.(txt|bin)", {"images": _FRAME}),
    "nerfstudio": _FileNames(r"points\.ply", {"images": _FRAME, "depths": _FRAME, "masks": _FRAME}),
    "stmap": _FileNames(r"overscan\.json", {name: rf"{name}\.\d+\.exr" for name in _STMAPS}),
    "frames": _FileNames(r"STEM\.\d+\.exr", {}),
}


@dataclass(frozen=True)
class ExportFolder:
    path: Path
    to: str
    transforms: str = "transforms.json"
    stem: str = ""
    """What a sequence of frames is called, so that several can share a folder. By default, anything."""

    def check(self, *, overwrite: bool) -> None:
        for folder in (self.path, *(self.path / name for name in _SHAPES[self.to].folders)):
            protect_videos(folder)
            check_writable(folder)
        own = self._own()
        for path in sorted(self._taken(), key=lambda path: (len(path.parts), path)):
            check_replaceable(path, f"export --to {self.to}", allowed=overwrite or path in own)

    def write(self, files: Iterable[tuple[str, bytes]]) -> None:
        """An earlier export stays until the new one is whole."""
        was_there = self.path.exists()
        try:
            with locked(self.path, _LOCK, wait=True):
                try:
                    self._swap_in(self._staged(files))
                finally:
                    for leftover in self.path.glob(f"{_STAGED}*"):
                        leftover.unlink()
        finally:
            if not was_there:
                _remove_if_empty(self.path)

    def remove(self, *, with_folder: bool = False) -> bool:
        """Delete the export that lies here. Returns whether there was one."""
        own = self._own() | self._sharers()
        self._delete(own)
        if own and with_folder:
            _remove_if_empty(self.path)
        return bool(own)

    def _staged(self, files: Iterable[tuple[str, bytes]]) -> dict[Path, Path]:
        staged: dict[Path, Path] = {}
        for name, content in files:
            staged[self.path / name] = self.path / f"{_STAGED}{len(staged)}"
            with atomic_write(staged[self.path / name]) as partial:
                partial.write_bytes(content)
                if name.endswith((".txt", ".json")):
                    sign(partial, f"export --to {self.to}")
        return staged

    def _swap_in(self, staged: dict[Path, Path]) -> None:
        old, images = self._taken(), self.path / "images"
        frames = {path for path in old | set(staged) if path.parent == images}
        # Another format's model may stay if these are its frames too.
        if not all(path in old and path in staged and _same(path, staged[path]) for path in frames):
            old |= self._sharers()
        # At no moment are two videos' files there, or frames without the model by which they are known.
        self._delete({path for path in old if path.parent != self.path or path not in staged})
        for path in sorted(staged, key=lambda path: len(path.parts)):
            path.parent.mkdir(exist_ok=True)
            staged[path].replace(path)

    def _taken(self) -> set[Path]:
        """The files that have one of this format's names, whoever wrote them."""
        shape = _SHAPES[self.to]
        top = shape.top.replace("STEM", re.escape(self.stem) or ".*")
        top += f"|{re.escape(self.transforms)}" * (self.to == "nerfstudio")
        return {
            folder / name
            for folder, pattern in [(self.path, top), *((self.path / f, p) for f, p in shape.folders.items())]
            for name in file_names(folder)
            if re.fullmatch(pattern, name, re.IGNORECASE)
        }

    def _own(self) -> set[Path]:
        taken, command = self._taken(), f"export --to {self.to}"
        # Frames and depths are plain PNGs, which are known by the model beside them.
        has_model = self.to in _MODELS and any(map(self._models, _MODELS))
        own = {path for path in taken if is_output_of(path, command) or (has_model and path.suffix == ".png")}
        return own if self._models("nerfstudio") else own - {self.path / "points.ply"}

    def _models(self, to: str) -> set[Path]:
        suffix = ".txt" if to == "colmap" else ".json"
        paths = (self.path / name for name in file_names(self.path) if name.endswith(suffix))
        return {path for path in paths if is_output_of(path, f"export --to {to}")}

    def _sharers(self) -> set[Path]:
        """Our files, of either format, that describe the frames in `images`."""
        if self.to not in _MODELS:
            return set()
        depths = ExportFolder(self.path, "nerfstudio")._own() if self._models("nerfstudio") else set()
        return self._models("colmap") | self._models("nerfstudio") | depths

    def _delete(self, paths: set[Path]) -> None:
        folders = {path.parent for path in paths} - {self.path}
        for folder in folders:
            protect_videos(folder)
        remove_partials(*folders)
        for path in sorted(paths, key=lambda path: -len(path.parts)):
            path.unlink()
        for folder in folders:
            _remove_if_empty(folder)


def protect_videos(out: Path) -> None:
    """Refuse a place among the files of any video, which are an export's inputs."""
    names = [name.lower() for name in (*layout.KINDS, layout.RECORD, layout.PREVIEW)]
    for place in (out.resolve(), out.parent.resolve() / out.name):
        for part in (place, *place.parents):
            if part.name.lower() in names and (part.parent / layout.CAMVIEW).is_dir():
                raise InfluxError(f"{out} is among a video's own files. Choose another place.")


def _same(first: Path, second: Path) -> bool:
    return first.is_file() and first.read_bytes() == second.read_bytes()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
