"""Importing OBJ."""

import mmap
import os
import re
from codecs import BOM_UTF8
from pathlib import Path

import bpy

from ...errors import InfluxError
from .clean_copy import clean_copy

_MATERIALS_LINE = re.compile(rb"mtllib[ \t]+([^\r\n]*\S)")


def import_obj(path: Path) -> None:
    libraries = _material_libraries(path)
    if any(map(_has_bom, (path, *libraries))):
        _import_clean_copy(path, libraries)
    else:
        bpy.ops.wm.obj_import(filepath=str(path))


def _material_libraries(path: Path) -> list[Path]:
    """The .mtl files. Blender imports an OBJ whose materials are gone, and says nothing."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        lines = [match[1] for match in _MATERIALS_LINE.finditer(text) if _starts_line(text, match.start())]
    names = [os.fsdecode(line).strip('"') for line in lines]
    # Blender also takes the file that has the OBJ's own name.
    namesake = path.with_suffix(".mtl")
    for name in names:
        if not (path.parent / name).is_file() and not namesake.is_file():
            raise InfluxError(f"{path.name} needs its materials in {name}, which is missing. Put it back.")
    return [
        file for file in dict.fromkeys([*(path.parent / name for name in names), namesake]) if file.is_file()
    ]


def _starts_line(text: mmap.mmap, place: int) -> bool:
    """Asked of each match, since a pattern that begins with `^` is many times slower on a large scan."""
    return not text[text.rfind(b"\n", 0, place) + 1 : place].removeprefix(BOM_UTF8).strip()


def _has_bom(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(BOM_UTF8)) == BOM_UTF8


def _import_clean_copy(path: Path, libraries: list[Path]) -> None:
    """Blender skips a line that begins with a byte order mark, which loses a material or renumbers all vertices."""
    with clean_copy(path, _MATERIALS_LINE.sub(b"", path.read_bytes().removeprefix(BOM_UTF8))) as copy:
        materials = (library.read_bytes().removeprefix(BOM_UTF8) for library in libraries)
        copy.with_suffix(".mtl").write_bytes(b"\n".join(materials))
        bpy.ops.wm.obj_import(filepath=str(copy))
    for image in bpy.data.images:
        named = Path(image.filepath.replace("\\", "/"))
        places = [library.parent / place for library in libraries for place in (named, named.name)]
        image.filepath = str(next((place for place in places if place.is_file()), named))
