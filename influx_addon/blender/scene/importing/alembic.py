"""Importing Alembic."""

import struct
from pathlib import Path

import bpy

# The signature, a byte that is set when the writer closes the file, the version, and where the root group lies.
_OGAWA_HEADER = struct.Struct("<5s?2xQ")


def import_alembic(path: Path) -> None:
    """Blender aborts on an archive that was cut short. The root group, a count and its children, is written last."""
    size = path.stat().st_size
    with path.open("rb") as file:
        signature, closed, root = _OGAWA_HEADER.unpack(
            file.read(_OGAWA_HEADER.size).ljust(_OGAWA_HEADER.size)
        )
        if signature != b"Ogawa":
            raise ValueError("it is not an Alembic archive of the Ogawa kind")
        file.seek(min(root, size))
        if not closed or root + 8 + 8 * int.from_bytes(file.read(8), "little") > size:
            raise ValueError("it is cut short")
    bpy.ops.wm.alembic_import(filepath=str(path), validate_meshes=True)
