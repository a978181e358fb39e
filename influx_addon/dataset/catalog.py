"""Finding the finished videos under a folder, ours and InFlux++ Synth's, and splitting them by scene."""

import hashlib
import os
import warnings
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InfluxError
from ..optics.sensor.control import Ambient
from ..passes import STORED
from . import layout
from .completeness import IMAGES, LITTER, SIDECARS, FileKind, file_kinds, file_names, first_missing
from .provenance import place_of
from .record import frame_rate, read_record
from .sensor_labels import ambient_of

SPLITS = ("train", "val", "test")
SHARES = (80, 10, 10)
"""The percent of scenes in each split, unless a video's recipe gave others."""


@dataclass(frozen=True)
class Video:
    """One finished video. `name` is its path from the root, and `scene` is equal for videos of one scene."""

    path: Path
    name: str
    scene: str
    frames: int
    passes: tuple[str, ...]
    released: bool
    """From InFlux++ Synth, which has no video.json."""
    distorted: bool
    """Its preset asked for a lens that distorts."""
    shares: tuple[int, ...] = SHARES
    fps: float = frame_rate({})
    ambient: Ambient = Ambient()
    has_sensor: bool = False
    """Its frames were rendered through one."""
    rolls: bool = False
    """Its preset asked for a rolling shutter."""

    @property
    def split(self) -> str:
        return split_of(self.scene, self.shares)


def split_of(scene: str, shares: Sequence[int]) -> str:
    """By the scene alone, so that its videos stay together and adding videos moves none."""
    tens, units = divmod(stable_hash(scene) % 100, 10)
    return SPLITS[bisect_right([shares[0], shares[0] + shares[1]], 10 * units + tens)]


def distorts(preset: dict[str, Any]) -> bool:
    """Whether a preset, as plain data, asks for a lens that distorts."""
    lens = preset.get("lens", {})
    plain = {"model": "perspective", "distortion": "none", "profile": "thin"}
    return any(lens.get(name, value) != value for name, value in plain.items())


def stable_hash(text: str) -> int:
    """A number that, unlike `hash`, is the same in every process."""
    return int.from_bytes(hashlib.sha256(os.fsencode(text)).digest()[:8], "big")


def find_videos(root: Path) -> list[Video]:
    """The videos at or under `root`, in order of name. Unfinished ones are left out with a warning."""
    if not root.is_dir():
        raise InfluxError(f"{root} is not a folder. Give a video's folder, or one that holds videos.")
    videos, faults = [], []
    for folder in video_folders(root):
        try:
            videos.append(_read_video(folder, folder.relative_to(root).as_posix()))
        except InfluxError as fault:
            faults.append(fault)
    if not videos:
        why = faults[0] if faults else f"A video is a folder with {layout.IMAGE}/ and {layout.CAMVIEW}/."
        raise InfluxError(f"{root} holds no finished video. {why}")
    if faults:
        total = len(faults) + len(videos)
        warnings.warn(f"Left out {len(faults)} of {total} videos. The first: {faults[0]}", stacklevel=3)
    return videos


def video_folders(root: Path) -> Iterator[Path]:
    return (folder for folder, is_video in _walk(root) if is_video)


def dataset_folders(root: Path) -> Iterator[Path]:
    """The folders that are no video and lie in none."""
    return (folder for folder, is_video in _walk(root) if not is_video)


def _walk(root: Path) -> Iterator[tuple[Path, bool]]:
    seen = set()
    for parent, folders, files in os.walk(root, followlinks=True):
        path = Path(parent)
        # Links may lead to one folder twice, or round in a circle.
        is_new = path.resolve() not in seen
        seen.add(path.resolve())
        is_video = layout.RECORD in files or layout.CAMVIEW in folders or layout.IMAGE in folders
        if is_new:
            yield path, is_video
        folders[:] = (
            sorted(name for name in folders if not name.startswith((".", *LITTER)))
            if is_new and not is_video
            else []
        )


def _read_video(folder: Path, name: str) -> Video:
    files = {kind: file_names(folder / kind) for kind in layout.KINDS}

    def count(kind: str, suffix: str) -> int:
        return sum(file.startswith(kind) and file.endswith(suffix) for file in files[kind])

    record = read_record(folder)
    released = record is None
    if record is None:
        scene, distorted = folder.resolve().name, False
        shares: tuple[int, ...] = SHARES
        asked: list[FileKind] = []
        filming = frame_rate({}), Ambient(), False, False
        frames = max(count(layout.IMAGE, ".png"), count(layout.CAMVIEW, ".npz"))
    else:
        scene, frames, distorted, shares, asked, filming = _summarise(folder, record)
    if count(layout.IMAGE, ".exr") and not count(layout.IMAGE, ".png"):
        raise InfluxError(f"{folder} has only EXR images, and the loader reads PNG. Render it as PNG.")

    present = {
        key: (each.folder, each.suffix) if each.folder else ("", each.video_file)
        for key, each in STORED.items()
        if (count(each.folder, each.suffix) if each.folder else ("", each.video_file) in asked)
    }
    if file := first_missing(
        folder, max(frames, 1), dict.fromkeys([IMAGES, SIDECARS, *present.values(), *asked])
    ):
        way_out = "Extract it again." if released else "Render it to the end."
        raise InfluxError(f"{folder} is unfinished: it lacks {file}. {way_out}")
    return Video(folder, name, scene, frames, tuple(present), released, distorted, shares, *filming)


def _summarise(
    folder: Path, record: dict[str, Any]
) -> tuple[str, int, bool, tuple[int, ...], list[FileKind], tuple[float, Ambient, bool, bool]]:
    """The fingerprint, frames, whether the lens distorts, splits' shares, files, and how it was filmed."""
    try:
        train, val, test = map(int, record.get("batch", {}).get("splits", SHARES))
        scene, frames = place_of(record), int(record["frames"])
        rolls = bool(np.any(record["preset"].get("sensor", {}).get("readout", 0)))
        filming = frame_rate(record), ambient_of(record), "sensor" in record, rolls
        return scene, frames, distorts(record["preset"]), (train, val, test), file_kinds(record), filming
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InfluxError(f"{folder / layout.RECORD} is damaged ({error!r}). Render it again.") from None
