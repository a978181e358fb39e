"""Importing a file of any known format into the open, empty scene."""

from importlib import import_module
from pathlib import Path
from typing import Any

import bpy

from ....errors import InfluxError
from .formats import ALEMBIC, GLTF, OBJ, PLY, USD, SceneFormat
from .point_clouds import mesh_point_clouds
from .vertex_colours import rescale_byte_colours, show_vertex_colours


def import_file(path: Path, scene_format: SceneFormat) -> None:
    """Each format has a module of its name here, with a function `import_NAME`."""
    built: Any = bpy.app.build_options
    if not {USD: built.usd, ALEMBIC: built.alembic}.get(scene_format, True):
        raise InfluxError(f"This Blender was built without {scene_format.name}. Use one from blender.org.")
    name = scene_format.name.lower()
    getattr(import_module(f".{name}", __package__), f"import_{name}")(path)
    if scene_format in (OBJ, PLY):
        rescale_byte_colours()
    mesh_point_clouds(path.name)
    # glTF and USD say how a material and vertex colours combine, and their importers follow that.
    show_vertex_colours(over_materials=scene_format not in (GLTF, USD))
