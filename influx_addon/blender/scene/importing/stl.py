"""Importing STL."""

from pathlib import Path

import bpy

from .clean_copy import clean_copy

_HEADER_BYTES, _TRIANGLE_BYTES = 84, 50


def import_stl(path: Path) -> None:
    """Blender reads nothing from a file with padding or in capitals, and half of one that is cut short."""
    content = path.read_bytes()
    # A binary file may begin with `solid` too, but no text holds a zero byte.
    if b"\0" in content[: _HEADER_BYTES + _TRIANGLE_BYTES]:
        triangles = int.from_bytes(content[_HEADER_BYTES - 4 : _HEADER_BYTES], "little")
        length = _HEADER_BYTES + _TRIANGLE_BYTES * triangles
        if len(content) < length:
            raise ValueError(f"it ends after {len(content):,} of {length:,} bytes")
        content = content[:length]
    else:
        content = content.lower()
        _, any_triangle, rest = content.rpartition(b"endfacet")
        if not any_triangle or (rest.strip() and not rest.lstrip().startswith(b"end")):
            raise ValueError("it has no triangles, or ends in the middle of one")
    with clean_copy(path, content) as copy:
        bpy.ops.wm.stl_import(filepath=str(copy))
