"""Baked tiles on disk, named by a hash of all that went into them."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import uuid4
from zipfile import BadZipFile

import numpy as np

LIMIT_BYTES = 8 * 2**30


def cache_folder() -> Path:
    if chosen := os.environ.get("INFLUX_CACHE"):
        return Path(chosen) / "bake"
    usual = {"win32": "AppData/Local", "darwin": "Library/Caches"}.get(sys.platform, ".cache")
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / usual) / "influx-rig" / "bake"


class TileCache:
    """Any number of processes may share one folder. An entry that cannot be read or written is a miss."""

    def __init__(self, folder: Path, limit_bytes: int = LIMIT_BYTES) -> None:
        self.folder, self._limit_bytes = folder, limit_bytes
        self.failure: OSError | None = None

    def get(self, key: str) -> Any:
        path = self.folder / f"{key}.npz"
        try:
            with path.open("rb") as file:
                texels = np.load(file, allow_pickle=False)["texels"]
        except (OSError, ValueError, LookupError, EOFError, BadZipFile):
            return None
        with suppress(OSError):
            os.utime(path)
        return texels

    def put(self, key: str, texels: Any) -> None:
        # Workers on different hosts may have the same process number, so the name is random.
        partial = self.folder / f"{uuid4().hex}.partial.npz"
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            np.savez(partial, texels=texels)
            partial.replace(self.folder / f"{key}.npz")
        except OSError as error:
            self.failure = error
            with suppress(OSError):
                partial.unlink()

    def trim(self) -> None:
        """Delete the entries that were used longest ago, down to the limit."""
        entries = []
        for path in self.folder.glob("*.npz"):
            with suppress(OSError):
                entries.append((path.stat().st_mtime, path.stat().st_size, path))
        total = 0
        for _, size, path in sorted(entries, reverse=True):
            if (total := total + size) > self._limit_bytes:
                with suppress(OSError):
                    path.unlink()
