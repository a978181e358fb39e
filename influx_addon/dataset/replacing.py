"""Putting a video in the place of another one, as `--overwrite` asks."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from ..errors import InfluxError
from ..io.atomic import PARTIAL
from ..io.locking import locked
from ..io.outputs import Inputs, delete_outputs
from . import layout
from .completeness import LITTER, file_kinds, video_files
from .record import DifferentVideo, read_record
from .sidecars import DAMAGE

Result = TypeVar("Result")


def replacing_video(folder: Path, write: Callable[[], Result], *, inputs: Inputs, overwrite: bool) -> Result:
    """Call `write`. With `overwrite`, a different video that stops it is deleted, and the same one is resumed."""
    try:
        return write()
    except DifferentVideo:
        if not overwrite:
            raise
    delete_video(folder, inputs)
    return write()


def delete_video(folder: Path, inputs: Inputs = ()) -> None:
    """Its record, frames and preview, and nothing else."""
    with locked(folder):
        kinds = [folder / kind for kind in layout.KINDS if (folder / kind).exists()]
        frames = [path for kind in kinds for path in kind.iterdir()]
        for path in (*kinds, *frames):
            if path.is_symlink() if path in kinds else not _is_frame(path):
                raise InfluxError(f"{path} is no part of a video. Move it, or choose another folder.")
        # Only the record tells such a file from a user's of the same name.
        with suppress(InfluxError, *DAMAGE):
            frames += [folder / name for name in video_files(file_kinds(read_record(folder) or {}))]
        delete_outputs([folder / layout.PREVIEW, *frames, folder / layout.RECORD], inputs)
        for kind in kinds:
            kind.rmdir()


def _is_frame(path: Path) -> bool:
    named = re.fullmatch(rf"{path.parent.name}_\d+_0_\d+_0\.\w+", path.name) or path.name.startswith(
        (PARTIAL, *LITTER)
    )
    return bool(named) and not path.is_dir()
