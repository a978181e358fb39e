"""A stand-in for a file that an importer would misread as it is."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def clean_copy(path: Path, content: bytes) -> Iterator[Path]:
    """A temporary file with `content`, alone in its folder. It has the name of `path`, which objects are given."""
    with tempfile.TemporaryDirectory(prefix="influx-") as folder:
        copy = Path(folder, path.name)
        copy.write_bytes(content)
        yield copy
