"""The list of the videos that a dataset's export put into a folder, by which the next export removes them."""

import json
from collections.abc import Collection
from pathlib import Path

from ...io.atomic import write_text
from ..sidecars import DAMAGE, read_bytes

_MAX_BYTES = 2**26


def listed_videos(out: Path, to: str) -> list[str]:
    """Only names that stay within `out`."""
    try:
        names = json.loads(read_bytes(_path(out, to), _MAX_BYTES))
        return [name for name in names if out.resolve() in (out / name).resolve().parents]
    except DAMAGE:
        return []


def list_videos(out: Path, to: str, names: Collection[str]) -> None:
    if not names:
        _path(out, to).unlink(missing_ok=True)
        return
    write_text(_path(out, to), json.dumps(sorted(names), indent=1))


def _path(out: Path, to: str) -> Path:
    # These two share their frames.
    return out / f".influx-export-{'models' if to in ('colmap', 'nerfstudio') else to}"
