"""The scene formats that are imported, and what each says of its axes."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import bpy
from bpy.types import Scene

from ..timeline import SOURCE_NAME

STATED_UP = "influx_stated_up"
"""The scene property that holds the up axis that a USD or FBX file names."""


@dataclass(frozen=True)
class SceneFormat:
    name: str
    suffixes: tuple[str, ...]
    up: Literal["y", "z"] | None
    """The file's axis that becomes Blender's +Z, or None where each file names its own."""
    states_up: bool
    """Whether the format or the file says which way is up. Otherwise `up` is only the importer's habit."""


GLTF = SceneFormat("glTF", (".glb", ".gltf"), "y", states_up=True)
USD = SceneFormat("USD", (".usd", ".usda", ".usdc", ".usdz"), None, states_up=True)
OBJ = SceneFormat("OBJ", (".obj",), "y", states_up=False)
FBX = SceneFormat("FBX", (".fbx",), None, states_up=True)
PLY = SceneFormat("PLY", (".ply",), "z", states_up=False)
STL = SceneFormat("STL", (".stl",), "z", states_up=False)
ALEMBIC = SceneFormat("Alembic", (".abc",), "y", states_up=False)
FORMATS = (GLTF, USD, OBJ, FBX, PLY, STL, ALEMBIC)


def format_of(path: Path) -> SceneFormat | None:
    return next((known for known in FORMATS if path.suffix.lower() in known.suffixes), None)


def imported_format(scene: Scene) -> SceneFormat | None:
    """The format that `open_scene` imported this scene from. A .blend or a built-in world has none."""
    # A .blend that was saved from an import still carries the name of its source.
    known = None if bpy.data.filepath else format_of(Path(scene.get(SOURCE_NAME, "")))
    return known and replace(known, up=scene.get(STATED_UP, known.up))
