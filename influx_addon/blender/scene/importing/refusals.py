"""The messages for a scene file that lacks something, or cannot be read."""

from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from struct import error as StructError

from ....errors import InfluxError, name_list

_BAD_STARTS = {
    b"version https://git-lfs": "a Git LFS pointer, not the scene. Fetch the scene with `git lfs pull`.",
    b"<!doctype html": "a web page, not the scene. Download the raw file.",
    b"<html": "a web page, not the scene. Download the raw file.",
    **dict.fromkeys((BOM_UTF16_LE, BOM_UTF16_BE), "saved as UTF-16. Save it as UTF-8."),
    BOM_UTF8 + b"#usda": "saved with a byte order mark, which USD forbids. Save it as UTF-8 without one.",
}
# Blender's operators raise the first. The rest is what parsing a malformed file raises.
_PARSE_ERRORS = (
    RuntimeError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    OSError,
    StructError,
    OverflowError,
)


def refuse_missing(scene: str, files: Collection[str], way_out: str = "Put them back.") -> None:
    if files:
        listed = name_list(sorted(files), 3)
        raise InfluxError(f"{scene} needs files that are missing or unreadable: {listed}. {way_out}")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn any failure to read the scene file into one line."""
    try:
        _check_start(path)
        yield
    except PermissionError as error:
        raise InfluxError(f"Cannot read {Path(error.filename or path).name}: {error.strerror}") from error
    except _PARSE_ERRORS as error:
        raise InfluxError(
            f"Cannot read {path.name}: {_cause(error)}. If it is damaged, download or export it again."
        ) from error


def _cause(error: Exception) -> str:
    if isinstance(error, KeyError):
        return f"it lacks {error}"
    lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("Location")]
    last = lines[-1].strip(" .") if lines else type(error).__name__
    return last.removeprefix("Error: ").removesuffix(", see console for detail")


def _check_start(path: Path) -> None:
    with path.open("rb") as file:
        start = file.read(256)
    if not start:
        raise InfluxError(f"{path.name} is empty: it has 0 bytes. Download or export it again.")
    for signature, what in _BAD_STARTS.items():
        if start.lstrip().lower().startswith(signature):
            raise InfluxError(f"{path.name} is {what}")
