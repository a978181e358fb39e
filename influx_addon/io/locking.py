"""Locks that the system holds for a process, so that none outlives a run that was killed."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ..errors import InfluxError

LOCK = ".lock"
_RETRY_S = 0.2


class FolderInUse(InfluxError):
    """Another run holds the lock."""


@contextmanager
def locked(folder: Path, name: str = LOCK, *, wait: bool = False) -> Iterator[None]:
    """Be the only one in this block for `folder`, which is made if need be."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / name
    while (file := _acquire(path)) is None:
        if not wait:
            raise FolderInUse(f"Another run is writing to {folder}. Let it finish, or choose another folder.")
        time.sleep(_RETRY_S)
    with file:
        try:
            yield
        finally:
            # Windows deletes no open file, so there the last one to close it does.
            if sys.platform == "win32":
                file.close()
            with suppress(OSError):
                path.unlink()


def _acquire(path: Path) -> BinaryIO | None:
    while True:
        try:
            file = path.open("ab")
        except PermissionError:
            # Windows says so, too, in the moment that the last holder deletes the file.
            time.sleep(_RETRY_S)
            file = path.open("ab")
        if not _try_lock(file):
            file.close()
            return None
        # The last holder may have deleted the file between our opening and our locking it.
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(file.fileno()), path.stat()):
                return file
        file.close()


def _try_lock(file: BinaryIO) -> bool:
    if sys.platform == "win32":
        import msvcrt

        with suppress(OSError):
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
            return True
    else:
        import fcntl

        with suppress(BlockingIOError, PermissionError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
    return False
