"""Importing FBX."""

import re
from pathlib import Path
from typing import Any

import bpy

from .formats import STATED_UP

_SETTINGS_BYTES = 2**20
# The global setting UpAxis where it is 2, in a binary file and in a text file.
_Z_UP = re.compile(rb'\x00UpAxisS.{4}intS.{4}IntegerS.{4}I\x02|"UpAxis",[^\n]*,\s*2\s', re.DOTALL)


def import_fbx(path: Path) -> None:
    operators: Any = bpy.ops.wm
    try:
        bpy.ops.import_scene.fbx(filepath=str(path))
    except RuntimeError as error:
        # The importer that came with Blender 4.5 also reads text FBX and versions before 7.1.
        if "fbx_import" not in dir(operators) or not re.search("ASCII|unsupported", str(error)):
            raise
        operators.fbx_import(filepath=str(path))
    # Exporters disagree on what FBX's transparency means, and no one ships a model that is all invisible.
    trees = [material.node_tree for material in bpy.data.materials if material.node_tree]
    alphas: list[Any] = [
        n.inputs["Alpha"] for tree in trees for n in tree.nodes if n.type == "BSDF_PRINCIPLED"
    ]
    if not any(alpha.is_linked or alpha.default_value for alpha in alphas):
        for alpha in alphas:
            alpha.default_value = 1
    scene: Any = bpy.context.scene
    with path.open("rb") as file:
        scene[STATED_UP] = "z" if _Z_UP.search(file.read(_SETTINGS_BYTES)) else "y"
