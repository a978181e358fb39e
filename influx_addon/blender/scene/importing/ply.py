"""Importing PLY, with the textures that scanning programs name in its header."""

import os
import re
from codecs import BOM_UTF8
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ....errors import InfluxError
from .clean_copy import clean_copy
from .refusals import refuse_missing
from .vertex_colours import colour_attribute, feed_base_colour, new_material

MAX_HEADER_BYTES = 2**20
_VERTEX_UVS = (("s", "t"), ("u", "v"), ("texture_u", "texture_v"))
_BYTES = {"char": 1, "int8": 1, "short": 2, "int16": 2, "double": 8, "float64": 8}
_DIFFUSE = ("diffuse_red", "diffuse_green", "diffuse_blue")


def import_ply(path: Path) -> None:
    with path.open("rb") as file:
        start = file.read(MAX_HEADER_BYTES)
    header = os.fsdecode(start.partition(b"end_header")[0])
    if path.stat().st_size < len(os.fsencode(header)) + _shortest_body(header):
        raise ValueError("it is shorter than its header says")
    if start.startswith(BOM_UTF8):
        with clean_copy(path, path.read_bytes().removeprefix(BOM_UTF8)) as copy:
            _import(copy, header, path.parent)
    else:
        _import(path, header, path.parent)


def _shortest_body(header: str) -> int:
    """In bytes. Blender takes some files that are cut short, without their last faces."""
    is_text, total, count = "format ascii" in header, 0, 0
    for words in map(str.split, header.splitlines()):
        match words:
            case ["element", _, number]:
                count = int(number)
                continue
            case ["property", "list", length, item, name]:
                kinds = [length, *[item] * (3 if name.startswith("vertex_ind") else 0)]
            case ["property", kind, _]:
                kinds = [kind]
            case _:
                continue
        total += count * sum(2 if is_text else _BYTES.get(kind.removeprefix("u"), 4) for kind in kinds)
    return total


def _import(path: Path, header: str, texture_folder: Path) -> None:
    if re.search(r"^property \w+ (f_dc_0|packed_position)\s", header, re.MULTILINE):
        raise InfluxError(
            f"{path.name} holds Gaussian splats, which Cycles does not render. Export a mesh of it."
        )
    textures = re.findall(r"^comment +TextureFile +(.*\S)", header, re.MULTILINE | re.IGNORECASE)
    if textures and re.search(r"^property .* (texcoord|s|u|texture_u)\s", header, re.MULTILINE):
        _import_textured(path, [texture_folder / name.strip('"').replace("\\", "/") for name in textures])
    else:
        bpy.ops.wm.ply_import(filepath=str(path))
        for mesh in bpy.data.meshes:
            _gather_diffuse_colours(mesh)


def _gather_diffuse_colours(mesh: Any) -> None:
    """Multi-view stereo programs name the channels `diffuse_red` and so on, which Blender keeps as three numbers."""
    if colour_attribute(mesh) is None and all(name in mesh.attributes for name in _DIFFUSE):
        channels = np.full((4, len(mesh.vertices)), 255, np.float32)
        for name, channel in zip(_DIFFUSE, channels, strict=False):
            mesh.attributes[name].data.foreach_get("value", channel)
        colours = mesh.attributes.new("Col", "FLOAT_COLOR", "POINT")
        colours.data.foreach_set("color_srgb", channels.T.ravel() / 255)


def _import_textured(path: Path, textures: list[Path]) -> None:
    """Blender's importer reads neither the textures nor the coordinates that are stored with each face."""
    refuse_missing(path.name, {str(file) for file in textures if not file.is_file()})
    vertices, faces = _read_elements(path)
    fields = faces.dtype.names
    corners = faces["vertex_indices" if "vertex_indices" in fields else "vertex_index"]
    indices = np.concatenate(corners)
    if indices.min() < 0 or indices.max() >= len(vertices):
        raise ValueError("a face names a vertex that is not there")
    if "texcoord" in fields:
        # A face that no photograph saw may have no coordinates.
        pairs = zip(faces["texcoord"], corners, strict=True)
        uvs = np.concatenate([uv if len(uv) else np.zeros(2 * len(face)) for uv, face in pairs])
    else:
        names = next(pair for pair in _VERTEX_UVS if pair[0] in vertices.dtype.names)
        uvs = np.column_stack([vertices[name] for name in names])[indices]
    mesh: Any = bpy.data.meshes.new(path.stem)
    mesh.from_pydata(
        np.column_stack([vertices[axis] for axis in "xyz"]).tolist(), [], [c.tolist() for c in corners]
    )
    mesh.uv_layers.new().uv.foreach_set("vector", uvs.astype(np.float32).ravel())
    if "texnumber" in fields:
        mesh.polygons.foreach_set("material_index", faces["texnumber"].astype(np.int32).clip(0))
    for file in textures:
        material = new_material(file.stem)
        feed_base_colour(material, "ShaderNodeTexImage").image = bpy.data.images.load(str(file))
        mesh.materials.append(material)
    mesh.validate()
    bpy.context.scene.collection.objects.link(bpy.data.objects.new(path.stem, mesh))


def _read_elements(path: Path) -> tuple[Any, Any]:
    if not find_spec("plyfile"):
        raise InfluxError(f"{path.name} has textures, which take the Python package plyfile. Install it.")
    import plyfile

    try:
        ply = plyfile.PlyData.read(path, mmap=False)
    except plyfile.PlyParseError as error:
        raise ValueError(str(error)) from error
    return ply["vertex"].data, ply["face"].data
