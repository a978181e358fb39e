"""What the batches in or around a folder still lack."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..catalog import dataset_folders
from ..completeness import file_names
from ..layout import ALL_SPLITS, BATCH
from ..sidecars import DAMAGE, read_bytes

_MAX_SPLITS_BYTES = 2**26


@dataclass
class Shortfall:
    videos: dict[str, str] = field(default_factory=dict)
    """Why each video is not in its place, by its name."""
    faults: list[str] = field(default_factory=list)
    """What is wrong with a batch as a whole."""


def shortfall(root: Path, present: Collection[Path]) -> Shortfall:
    """`root` may be a batch, hold batches, or be one's partition. Names are compared, never opened."""
    found = Shortfall()
    if root in present:
        return found
    # The work folder writes a name's slash as a dot.
    flat = {".".join(folder.relative_to(root).parts) for folder in present}
    # Each batch, with what its names gain and lose to become paths from the root.
    batches = [(batch, _prefix(batch, root), "") for batch in dataset_folders(root)]
    if any(folder.parent == root for folder in present):
        batches.append((root.resolve().parent, "", f"{root.resolve().name}/"))
    for batch, gained, lost in batches:
        try:
            expected = dict(_expected(batch))
        except DAMAGE:
            expected = {}
            if batch == root or (batch / BATCH).exists():
                found.faults.append(f"{gained}{ALL_SPLITS} is damaged")
        for name, fault in sorted(expected.items()):
            own = gained + name.removeprefix(lost)
            # Below the root, a list that does not name partitions' videos is somebody else's.
            if (
                name.startswith(lost)
                and (batch == root or name.count("/") == 1)
                and own.replace("/", ".") not in flat
            ):
                found.videos[own[:200]] = fault
        # A batch keeps its locks' folder until it has every video. Those that it has not begun leave no other trace.
        if (batch / BATCH / "locks").exists():
            found.faults.append(
                f"The batch in {gained or ('..' if lost else 'this folder')} has not ended, so videos are yet to come"
            )
    return found


def absent_videos(root: Path, present: Collection[Path]) -> list[str]:
    """A note for each thing that a batch lacks, for commands that go on without it."""
    found = shortfall(root, present)
    return [f"Left out {name}: {why}" for name, why in found.videos.items()] + found.faults


def _prefix(batch: Path, root: Path) -> str:
    return "" if batch == root else f"{batch.relative_to(root).as_posix()}/"


def _expected(batch: Path) -> Iterator[tuple[str, str]]:
    """The videos that a batch listed or began, with what it means if one is absent. Later entries say more."""
    if (batch / ALL_SPLITS).exists():
        for names in json.loads(read_bytes(batch / ALL_SPLITS, _MAX_SPLITS_BYTES)).values():
            yield from ((str(name), f"{ALL_SPLITS} lists it, but it is missing") for name in names)
    for name in file_names(batch / BATCH / "work"):
        yield name.replace(".", "/", 1), "it is unfinished"
    for name in file_names(batch / BATCH / "failures"):
        yield name.replace(".", "/", 1), f"it failed, for the cause in {BATCH}/failures/{name}"
