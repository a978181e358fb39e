"""Hashes of what a scene reads from outside its own data: tiles, sequences, volumes, caches, fonts and scripts."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import bpy
import numpy as np

_TILE = re.compile("<UDIM>|<UVTILE>")
_LAST_NUMBER = re.compile(r"\d+(?=\D*$)")

Source = tuple[str, Iterable[bytes]]
"""A name for the user, and the content in pieces."""


def file_hashes(structs: Iterable[Any]) -> dict[str, str]:
    """By each file's name without its folder, so that a project may move."""
    found: dict[str, set[str]] = {}
    for struct in structs:
        for name, pieces in _sources(struct):
            content = hashlib.sha256()
            for piece in pieces:
                content.update(piece)
            found.setdefault(name, set()).add(content.hexdigest()[:16])
    return {name: " ".join(sorted(found[name])) for name in sorted(found)}


def files_near(scene_file: Path) -> list[str]:
    """The open scene's textures, libraries and caches, by their paths from its file.

    Those further away are left out, since their paths would tell of this machine.
    """
    folder = scene_file.resolve().parent
    near = (file for file in files_read() if file.is_relative_to(folder.parent))
    return sorted(Path(os.path.relpath(file, folder)).as_posix() for file in near)


def files_read() -> set[Path]:
    """The open scene's textures, libraries and caches."""
    written = bpy.utils.blend_paths(absolute=True) + bpy.utils.blend_paths(absolute=True, packed=True)
    return {
        file.resolve()
        for path in map(Path, written)
        for file in _files(path, _TILE if _TILE.search(path.name) else None)
    }


def _sources(struct: Any) -> Iterator[Source]:
    types = bpy.types
    if isinstance(struct, types.Image):
        yield from _image(struct)
    elif isinstance(struct, types.Text):
        yield struct.name, [struct.as_string().encode()]
    elif packed := getattr(struct, "packed_file", None):
        yield struct.name, [packed.data]
    elif isinstance(struct, types.FluidModifier):
        # A cache that is replayed is written anew whenever the frame changes.
        if (domain := struct.domain_settings) and domain.cache_type != "REPLAY":
            yield _on_disk(struct, domain.cache_directory)
    elif isinstance(struct, types.NodesModifier):
        own = [bake.directory for bake in struct.bakes if bake.use_custom_path]
        on_disk = [_on_disk(struct, folder) for folder in (struct.bake_directory, *own) if folder]
        yield from ((name, pieces) for name, pieces in on_disk if pieces)
    elif simulation := getattr(struct, "point_cache", None):
        if simulation.use_external and simulation.filepath:
            yield _on_disk(struct, simulation.filepath)
        elif simulation.use_disk_cache and simulation.is_baked:
            yield "the physics cache", _on_disk(struct, f"//blendcache_{Path(bpy.data.filepath).stem}")[1]
    else:
        numbered = getattr(struct, "is_sequence", False) or getattr(struct, "source", "") == "SEQUENCE"
        for name in _path_properties(struct.__class__):
            if (path := getattr(struct, name)) and path != "<builtin>":
                yield _on_disk(struct, path, _LAST_NUMBER if numbered else None)


def _image(image: Any) -> Iterator[Source]:
    """Only what the fingerprint leaves out. It holds a single file's bytes itself."""
    if image.is_dirty:
        pixels = np.empty(len(image.pixels), np.float32)
        image.pixels.foreach_get(pixels)
        yield image.name, [pixels.tobytes()]
    elif len(image.packed_files) > 1:
        yield image.name, [tile.packed_file.data for tile in image.packed_files]
    elif image.source in ("TILED", "SEQUENCE") and not image.packed_file:
        yield _on_disk(image, image.filepath_raw, _TILE if image.source == "TILED" else _LAST_NUMBER)


@cache
def _path_properties(kind: Any) -> list[str]:
    return [prop.identifier for prop in kind.bl_rna.properties if prop.subtype == "FILE_PATH"]


def _on_disk(owner: Any, written: str, varying: re.Pattern[str] | None = None) -> Source:
    """A file, its like, or all of a folder."""
    path = Path(bpy.path.abspath(written, library=owner.id_data.library))
    files = filter(Path.is_file, path.rglob("[!.]*")) if path.is_dir() else _files(path, varying)
    return path.name, [_digest(file) for file in sorted(files, key=Path.as_posix)]


def _files(path: Path, varying: re.Pattern[str] | None) -> list[Path]:
    """The files that are named like `path`, but for the `varying` part of its stem."""
    if not (varying and path.parent.is_dir()):
        return [path] * path.is_file()
    alike = re.compile(r"[\duv_]+".join(map(re.escape, varying.split(path.stem))) + re.escape(path.suffix))
    return [file for file in path.parent.iterdir() if alike.fullmatch(file.name) and file.is_file()]


def _digest(file: Path) -> bytes:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").digest()
