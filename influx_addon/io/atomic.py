"""Atomic writes: files that appear whole or not at all."""

import errno
import os
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

PARTIAL = ".partial-"


def partial_path(folder: Path) -> Path:
    """A hidden name that no other process on any host has, and that no pattern such as `*.png` matches."""
    return folder / f"{PARTIAL}{uuid4().hex}"


def remove_partials(*folders: Path) -> None:
    """Delete what a killed run left. The caller holds the folders' lock."""
    for folder in folders:
        for leftover in folder.glob(f"{PARTIAL}*"):
            leftover.unlink()


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """A hidden path to write to, which becomes `path` once the block ends without an error.

    It has no suffix, so a writer must be told the format, and numpy, which would add one, needs the open file.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = partial_path(path.parent)
    try:
        try:
            yield partial
        finally:
            check_disk_space(partial)
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        if is_disk_full(error):
            raise OSError(error.errno, f"{error.strerror}. Make room and run again.", str(path)) from error
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with atomic_write(path) as partial:
        partial.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    with atomic_write(path) as partial:
        partial.write_text(text, encoding="utf-8")


class BackgroundWriter:
    """Writes one thing at a time, in the background between the caller's `begin` and `settle`.

    Its thread runs at no other time, and lives only within the `with` block. On Python 3.11 Blender crashes
    if another thread holds the interpreter's lock while an operator reads an overridden context.
    """

    def __init__(self) -> None:
        self._waiting: Callable[[], None] | None = None
        self._writing: list[Future[None]] = []

    def __enter__(self) -> "BackgroundWriter":
        self._thread = ThreadPoolExecutor(1)
        return self

    def write(self, job: Callable[..., None], *arguments: Any) -> None:
        """Keep `job` for the next `begin`. The one before is finished first, and its error is raised here."""
        self._finish()
        self._waiting = lambda: job(*arguments)

    def begin(self, *_: object) -> None:
        job, self._waiting = self._waiting, None
        if job:
            self._writing.append(self._thread.submit(job))

    def settle(self, *_: object) -> None:
        wait(self._writing)

    def __exit__(self, *_: object) -> None:
        with self._thread:
            self._finish()

    def _finish(self) -> None:
        self.begin()
        if self._writing:
            self._writing.pop().result()


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def check_disk_space(partial: Path) -> None:
    """Blender and numpy hide a full disk, or report it as something else. One more byte shows it."""
    with suppress(FileNotFoundError), partial.open("rb+", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        file.write(b"\0")
        file.truncate(size)
