"""Which files a video needs, and whether it has them all. It looks at names alone, and so is quick."""

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from ..passes import PASSES
from . import layout

FileKind = tuple[str, str]
"""One file per frame: its folder, such as `Image`, and its suffix. With no folder, the name of one for all."""
SIDECARS, IMAGES = (layout.CAMVIEW, ".npz"), (layout.IMAGE, ".png")
DEPTHS = (PASSES["depth"].folder, PASSES["depth"].suffix)
LINEAR_IMAGES = (layout.IMAGE, ".exr")
LITTER = ("._", ".DS_Store", "Thumbs.db", "desktop.ini", "__MACOSX")
"""How the names begin that macOS and Windows put into a folder that they show, copy or zip."""


def file_kinds(record: dict[str, Any]) -> list[FileKind]:
    """The files of the video that a `video.json` describes."""
    render = record["preset"].get("render", {})
    return [*image_kinds(render.get("image_format")), SIDECARS, *pass_kinds(render.get("passes", ()))]


def image_kinds(image_format: str | None) -> list[FileKind]:
    return [IMAGES] + [LINEAR_IMAGES] * (image_format in ("exr", "exr_alpha"))


def pass_kinds(passes: Iterable[str]) -> list[FileKind]:
    chosen = [PASSES[name] for name in passes]
    of_frames = [(kind, suffix) for each in chosen for kind in each.folders for suffix in each.suffixes]
    return of_frames + [("", each.video_file) for each in chosen if each.video_file]


def video_files(kinds: Iterable[FileKind]) -> list[str]:
    return [name for folder, name in kinds if not folder]


def is_finished(folder: Path, record: dict[str, Any]) -> bool:
    """False from the moment that any frame's file is deleted or set aside, until it is rendered again."""
    return first_missing(folder, record["frames"], file_kinds(record)) is None


def has_pixels(folder: Path) -> bool:
    kinds = (kind for kind in layout.KINDS if kind != layout.CAMVIEW)
    return any(name.startswith(kind) for kind in kinds for name in file_names(folder / kind))


def first_missing(folder: Path, frames: int, kinds: Iterable[FileKind]) -> str | None:
    """A file that the video lacks, by its path from the video's folder."""
    listed: dict[str, set[str]] = {}
    for kind, suffix in kinds:
        present = listed[kind] = listed.get(kind) or file_names(folder / kind)
        if not present.issuperset(names := _frame_names(kind, frames, suffix)):
            return Path(kind, next(name for name in names if name not in present)).as_posix()
    return None


# InFlux++ Synth has two million files, so no Path is made for each.
def file_names(folder: Path) -> set[str]:
    try:
        return {name for name in os.listdir(folder) if not name.startswith(LITTER)}  # noqa: PTH208
    except (FileNotFoundError, NotADirectoryError):
        return set()


@cache
def _frame_names(kind: str, frames: int, suffix: str) -> tuple[str, ...]:
    if not kind:
        return (suffix,)
    return tuple(layout.frame_path(Path(), kind, number + 1, suffix).name for number in range(frames))
