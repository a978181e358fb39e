"""The rule for all that a command writes.

No input is ever replaced. Another file is replaced only if it is that command's own output, or with `overwrite`.
"""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..errors import InfluxError
from .atomic import partial_path
from .signatures import is_output_of, sign

Inputs = Iterable[Path | str | None]
"""An option that was left out, or a name that is no file's, such as a bundled preset's, may be among them."""


@contextmanager
def output_files(
    command: str,
    *paths: Path | None,
    inputs: Inputs = (),
    overwrite: bool = False,
    suffixes: Collection[str] = (),
) -> Iterator[None]:
    """Hold `paths` to the rule before the block does its work, and sign those that it writes."""
    check_outputs(command, *paths, inputs=inputs, overwrite=overwrite, suffixes=suffixes)
    before = {path: _identity(path) for path in paths if path}
    try:
        yield
    finally:
        # A plot may be drawn by a run that then fails.
        for path, identity in before.items():
            if _identity(path) not in (identity, None):
                sign(path, command)


def check_outputs(
    command: str,
    *paths: Path | None,
    inputs: Inputs = (),
    overwrite: bool = False,
    suffixes: Collection[str] = (),
) -> None:
    """A folder among `inputs` stands for the files below it, or those with `suffixes`, but for the command's own."""
    files, sources = [path for path in paths if path], existing(inputs)
    if len({os.path.normcase(os.path.realpath(path)) for path in files}) < len(files):
        raise InfluxError(f"Two outputs are both named {files[-1]}. Give each a name of its own.")
    for path in files:
        if path.is_dir():
            raise InfluxError(f"{path} is a folder, which the output would replace. Give a file's name.")
        check_writable(path.parent)
        if os.path.lexists(path):
            own = is_output_of(path, command)
            is_read = not own and (not suffixes or path.suffix.lower() in suffixes)
            protect_inputs(path, [source for source in sources if is_read or not source.is_dir()])
            check_replaceable(path, command, allowed=own or overwrite)


def direct_path(path: Path) -> Path:
    """Without `..`. Through a folder that is yet to be made, a path names no file until the output is written."""
    if path.name == "..":
        return Path(os.path.realpath(path))
    return Path(os.path.realpath(path.parent), path.name) if ".." in path.parts else path


def existing(inputs: Inputs) -> list[Path]:
    return [Path(source) for source in inputs if source and Path(source).exists()]


def protect_inputs(path: Path, sources: Sequence[Path]) -> None:
    """Refuse a file that is one of `sources` or lies in one, under whatever link or letter case."""
    if not path.exists():
        return
    places = [path, *path.resolve().parents, *path.parent.resolve().joinpath(path.name).parents]
    for source in sources:
        linked = [entry for entry in source.iterdir() if entry.is_file()] if source.is_dir() else []
        if any(map(source.samefile, places)) or any(map(path.samefile, linked)):
            raise InfluxError(f"Writing {path} would overwrite the input. Choose another name.")


def delete_outputs(paths: Sequence[Path], inputs: Inputs) -> None:
    """In this order, and none of them if any is an input."""
    sources = existing(inputs)
    for path in paths:
        protect_inputs(path, sources)
    for path in paths:
        path.unlink(missing_ok=True)


def check_replaceable(path: Path, command: str, *, allowed: bool) -> None:
    """`path` exists, and `allowed` says whether the rule lets it go."""
    if path.exists() and not path.is_file():
        raise InfluxError(f"{path} is not a plain file. Choose another name.")
    if not allowed:
        raise InfluxError(
            f"{path} exists, and is not as `{command}` writes it. Choose another place, or give --overwrite."
        )
    if path.exists() and not os.access(path, os.W_OK):
        raise InfluxError(f"{path} is read-only. Choose another name.")


def check_writable(folder: Path) -> None:
    """Refuse a folder that can neither be written nor made. Nothing is left behind."""
    try:
        nearest = next(place for place in (folder, *folder.absolute().parents) if os.path.lexists(place))
        # One try: where Windows denies access, tempfile tries two billion names.
        probe = partial_path(nearest)
        probe.touch(exist_ok=False)
        probe.unlink(missing_ok=True)
    except StopIteration:
        raise InfluxError(
            f"Cannot write to {folder}: there is no such drive. Choose another folder."
        ) from None
    except OSError as error:
        raise InfluxError(f"Cannot write to {folder}: {error.strerror}. Choose another folder.") from error


def _identity(path: Path) -> tuple[int, int, int] | None:
    if not path.is_file():
        return None
    status = path.stat()
    return status.st_ino, status.st_mtime_ns, status.st_size
