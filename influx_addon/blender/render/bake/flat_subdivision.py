"""Subdivision that only cuts flat faces into smaller ones, which costs Cycles gigabytes and changes no pixel."""

from typing import Any

import numpy as np

from ....arrays import Floats
from ...changes import Changes
from ...scene.shading import upstream_nodes, uses_nodes
from ...scene.surfaces import read_values
from .meshes import ATTRIBUTE_FIELDS, ScratchScene, static_objects

_TRIED_LEVEL = 2
_MIN_SAVED_FACES, _MAX_FACES = 30_000, 5000
_TOLERANCE = 2e-5


def skip_flat_subdivision(changes: Changes, scene: Any) -> list[str]:
    """Subdivide such objects only once, until `changes` ends. Returns their names."""
    suspects = {obj for obj in scene.objects if obj.type == "MESH" and _is_suspect(obj)}
    if not suspects:
        return []
    with Changes() as bench:
        scratch_scene = ScratchScene(bench)
        flat = [obj for obj in static_objects(scene) if obj in suspects and _stays_flat(scratch_scene, obj)]
    for obj in flat:
        changes.set(obj.modifiers[0], render_levels=1)
    return [obj.name_full for obj in flat]


def _is_suspect(obj: Any) -> bool:
    if len(obj.modifiers) != 1 or (modifier := obj.modifiers[0]).type != "SUBSURF":
        return False
    adaptive = getattr(modifier, "use_adaptive_subdivision", None)
    materials = [slot.material for slot in obj.material_slots if uses_nodes(slot.material)]
    return (
        modifier.show_render
        and modifier.use_limit_surface
        and not (obj.cycles.use_adaptive_subdivision if adaptive is None else adaptive)
        and modifier.render_levels > _TRIED_LEVEL
        and _MIN_SAVED_FACES / 4**modifier.render_levels < len(obj.data.polygons) <= _MAX_FACES
        and all(m.displacement_method == "BUMP" and not _sees_triangles(m) for m in materials)
    )


def _sees_triangles(material: Any) -> bool:
    return any(
        node.type in ("WIREFRAME", "SCRIPT")
        or any(socket.is_linked and socket.name in ("Pointiness", "Parametric") for socket in node.outputs)
        for node in upstream_nodes(material, "Surface", "Volume", "Displacement")
    )


def _stays_flat(scratch_scene: ScratchScene, obj: Any) -> bool:
    """Whether each face keeps its plane, area and normal, and its attributes are linear across it."""
    with Changes() as changes:
        twin = obj.copy()
        twin.parent, twin.hide_viewport = None, False
        twin.modifiers[0].levels, twin.modifiers[0].show_viewport = _TRIED_LEVEL, True
        scratch_scene.enter(changes, twin)
        mesh = twin.evaluated_get(scratch_scene.layer.depsgraph).data
        vertex = read_values(mesh.loops, "vertex_index", 1, np.int32)[:, 0]
        points = read_values(mesh.vertices, "co", 3, np.float32)[vertex].astype(float)
        normals = read_values(mesh.corner_normals, "vector", 3, np.float32)
        areas = read_values(mesh.polygons, "area", 1, np.float32)
        values = np.hstack([np.zeros((len(vertex), 1)), *_blended_attributes(mesh, vertex)])
    slack = _TOLERANCE * np.abs(points).max()
    # The quads of one face follow each other, and each of its corners gives as many.
    quads = 4 ** (_TRIED_LEVEL - 1)
    for face in obj.data.polygons:
        first, last = quads * face.loop_start, quads * (face.loop_start + face.loop_total)
        offsets, mine = points[4 * first : 4 * last] - face.center, values[4 * first : 4 * last]
        basis = np.column_stack([offsets, np.ones(len(offsets))])
        if (
            np.abs(offsets @ face.normal).max() > slack
            or np.abs(normals[4 * first : 4 * last] - face.normal).max() > 1e-3
            or abs(areas[first:last].sum() - face.area) > slack * np.sqrt(face.area)
            or np.abs(basis @ np.linalg.lstsq(basis, mine, rcond=1e-6)[0] - mine).max() > _TOLERANCE
        ):
            return False
    return True


def _blended_attributes(mesh: Any, vertex: Any) -> list[Floats]:
    """Those that vary across a face, at the corners, each scaled to at most 1."""
    found = []
    for attribute in mesh.attributes:
        kind = ATTRIBUTE_FIELDS.get(attribute.data_type)
        if kind and attribute.domain in ("POINT", "CORNER") and not attribute.is_internal:
            values = read_values(attribute.data, *kind, np.float32)
            values = values[vertex] if attribute.domain == "POINT" else values
            found.append(values / max(np.abs(values).max(), 1))
    return found
