"""Importing a file of any known format into the open, empty scene."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy

from ....errors import InfluxError
from .alembic import import_alembic
from .fbx import import_fbx
from .formats import ALEMBIC, FBX, GLTF, OBJ, PLY, STL, USD, SceneFormat
from .gltf import import_gltf
from .obj import import_obj
from .ply import import_ply
from .point_clouds import mesh_point_clouds
from .stl import import_stl
from .usd import import_usd
from .vertex_colours import rescale_byte_colours, show_vertex_colours

_IMPORTERS: dict[SceneFormat, Callable[[Path], None]] = {
    GLTF: import_gltf,
    USD: import_usd,
    OBJ: import_obj,
    FBX: import_fbx,
    PLY: import_ply,
    STL: import_stl,
    ALEMBIC: import_alembic,
}


def import_file(path: Path, scene_format: SceneFormat) -> None:
    built: Any = bpy.app.build_options
    if not {USD: built.usd, ALEMBIC: built.alembic}.get(scene_format, True):
        raise InfluxError(f"This Blender was built without {scene_format.name}. Use one from blender.org.")
    _IMPORTERS[scene_format](path)
    if scene_format in (OBJ, PLY):
        rescale_byte_colours()
    mesh_point_clouds(path.name)
    # glTF and USD say how a material and vertex colours combine, and their importers follow that.
    show_vertex_colours(over_materials=scene_format not in (GLTF, USD))
