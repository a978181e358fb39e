"""A dataset's lists of splits, which name its finished videos as the loader splits them."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..dataset.catalog import SPLITS, split_of
from ..dataset.layout import ALL_SPLITS
from ..dataset.sidecars import DAMAGE, read_bytes
from ..io.atomic import remove_partials, write_bytes
from ..io.outputs import check_replaceable, protect_inputs
from .recipe import PAPER_PARTITIONS

PAPER_SPLITS = "split_manifest.json"
_MAX_BYTES = 2**26


@dataclass(frozen=True)
class SplitLists:
    """`scenes` below gives each finished video's scene's fingerprint."""

    root: Path
    videos: frozenset[str]
    """All that the recipe asks for."""
    shares: Sequence[int]
    inputs: Sequence[Path]
    overwrite: bool

    def check(self, scenes: Mapping[str, str]) -> None:
        """Refuse a user's own list where one of ours is to go."""
        for name in (ALL_SPLITS, PAPER_SPLITS):
            if (path := self.root / name).exists() and any(_belongs(video, name) for video in self.videos):
                protect_inputs(path, self.inputs)
                check_replaceable(path, "batch", allowed=self.overwrite or self._is_ours(path, scenes))

    def write(self, scenes: Mapping[str, str]) -> None:
        # Again, since a run takes days, in which its user may make a list.
        self.check(scenes)
        remove_partials(self.root)
        for name in (ALL_SPLITS, PAPER_SPLITS):
            splits: dict[str, list[str]] = {split: [] for split in SPLITS}
            for video in scenes:
                if _belongs(video, name):
                    splits[split_of(scenes[video], self.shares)].append(video)
            path, content = self.root / name, _as_bytes(splits)
            if not any(splits.values()):
                if self._is_ours(path, scenes):
                    path.unlink()
            elif not path.exists() or path.read_bytes() != content:
                write_bytes(path, content)

    def _is_ours(self, path: Path, scenes: Mapping[str, str]) -> bool:
        """Laid out as we do, about this dataset, and with no finished video in another split than its own."""
        try:
            content = read_bytes(path, _MAX_BYTES)
            splits = json.loads(content)
            listed = [(video, split) for split in SPLITS for video in splits[split]]
            return (
                content == _as_bytes(splits)
                and all(re.fullmatch(r"[^/]+/[^/]*_\d{6,}[^/]*", video) for video, _ in listed)
                and any(video in self.videos or (self.root / video).exists() for video, _ in listed)
                and all(
                    split_of(scenes[video], self.shares) == split
                    for video, split in listed
                    if video in scenes
                )
            )
        except DAMAGE:
            return False


def _belongs(video: str, list_name: str) -> bool:
    """The paper's reader refuses a list that names a video outside its partitions."""
    return list_name == ALL_SPLITS or video.partition("/")[0] in PAPER_PARTITIONS


def _as_bytes(splits: Mapping[str, Sequence[str]]) -> bytes:
    return json.dumps({split: sorted(splits[split]) for split in SPLITS}, indent=1).encode()
