"""A camera's per-frame log of zoom and focus: a table, such as ARRI's, RED's or Canon's, or OpenTrackIO."""

from pathlib import Path

from ...io.input_files import read_text
from ...io.tables import MAX_BYTES
from .log import LensLog
from .opentrackio import is_opentrackio, read_samples
from .tables import is_log_table, read_table

_HEAD_BYTES = 2**18


def read_lens_log(path: Path, video: str) -> list[LensLog]:
    """`video` is the name for a log that has no column of names."""
    text = read_text(path, MAX_BYTES, "a table")
    return (read_samples if is_opentrackio(text) else read_table)(text, path, video)


def is_lens_log(path: Path) -> bool:
    """Rather than a file of intrinsics, which may be large."""
    with path.open("rb") as file:
        # Headings and keys are ASCII, in whatever encoding.
        head = file.read(_HEAD_BYTES).replace(b"\0", b"").decode("ascii", "ignore")
    return is_opentrackio(head) or (not head.lstrip().startswith("{") and is_log_table(head))
