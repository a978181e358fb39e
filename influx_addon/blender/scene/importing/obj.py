"""Importing OBJ."""

import mmap
import os
import re
from codecs import BOM_UTF8
from itertools import chain
from pathlib import Path

import bpy

from ....errors import InfluxError
from .clean_copy import clean_copy

_MATERIALS_LINE = re.compile(rb"mtllib[ \t]+([^\r\n]*\S)")


def import_obj(path: Path) -> None:
    lines = _materials_lines(path)
    # Blender also takes the file that has the OBJ's own name.
    namesake = path.with_suffix(".mtl")
    found = {line: _libraries_in(line, path.parent) for line in lines}
    for line, files in found.items():
        # Blender imports an OBJ whose materials are gone, and says nothing.
        if not files and not namesake.is_file():
            raise InfluxError(f"{path.name} needs its materials in {line}, which is missing. Put it back.")
    libraries = [file for file in dict.fromkeys(chain(*found.values(), [namesake])) if file.is_file()]
    blender_finds_all = all((path.parent / line).is_file() for line, files in found.items() if files)
    if blender_finds_all and not any(map(_has_bom, (path, *libraries))):
        bpy.ops.wm.obj_import(filepath=str(path))
    else:
        _import_clean_copy(path, libraries)


def _materials_lines(path: Path) -> list[str]:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        lines = [match[1] for match in _MATERIALS_LINE.finditer(text) if _starts_line(text, match.start())]
    return [os.fsdecode(line).strip('"') for line in lines]


def _libraries_in(line: str, folder: Path) -> list[Path]:
    """A line holds one name, which may have spaces or be a path on its author's machine, or several names."""
    line = line.replace("\\", "/")
    for names in ([line], [line.rpartition("/")[2]], line.split()):
        if all((folder / name).is_file() for name in names):
            return [folder / name for name in names]
    return []


def _starts_line(text: mmap.mmap, place: int) -> bool:
    """Asked of each match, since a pattern that begins with `^` is many times slower on a large scan."""
    return not text[text.rfind(b"\n", 0, place) + 1 : place].removeprefix(BOM_UTF8).strip()


def _has_bom(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(BOM_UTF8)) == BOM_UTF8


def _import_clean_copy(path: Path, libraries: list[Path]) -> None:
    """Import a copy with one .mtl beside it.

    Neither has a byte order mark: Blender skips the line behind one, which loses a material or renumbers all vertices.
    """
    with clean_copy(path, _MATERIALS_LINE.sub(b"", path.read_bytes().removeprefix(BOM_UTF8))) as copy:
        materials = (library.read_bytes().removeprefix(BOM_UTF8) for library in libraries)
        copy.with_suffix(".mtl").write_bytes(b"\n".join(materials))
        bpy.ops.wm.obj_import(filepath=str(copy))
    for image in list(bpy.data.images):
        named = Path(image.filepath.replace("\\", "/"))
        places = [library.parent / place for library in libraries for place in (named, named.name)]
        if found := next((place for place in places if place.is_file()), None):
            # Early releases of Blender 4.5 never load a file into the placeholder of a missing one.
            loaded = bpy.data.images.load(str(found))
            loaded.colorspace_settings.name = image.colorspace_settings.name
            image.user_remap(loaded)
            bpy.data.images.remove(image)
