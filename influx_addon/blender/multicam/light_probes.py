"""Light probes: tiny white facets all over the floor, which measure the light that walkers meet."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from scipy import ndimage

from ...arrays import Floats, length, unit
from ...interrupts import deferred_interrupt
from ...motion.people.floor import on_floor
from ...multicam.compositing.plates import (
    LUMINANCE,
    PROBE_HEIGHTS_M,
    PROBE_NORMALS,
    Light,
    spherical_harmonics,
    tone_lattice,
)
from ...multicam.plan import Plan
from ..changes import Changes
from ..scene.surfaces import read_values
from ..scene.timeline import view_layer
from .fixed_camera import FixedCamera
from .matte import add_matte

MAX_LAMPS = 32
"""Lamps past this many, the faintest, count as part of the glow."""
_MIN_CELL_M = 0.2
_PIXELS_PER_CELL = 600
_MIN_CELLS = 60
_FACET_M = 0.004
_MAX_SAMPLES = 32
_RAYS = ("visible_shadow", "visible_diffuse", "visible_glossy", "visible_transmission")


def key_lights(fixed_camera: FixedCamera, plan: Plan) -> list[Any]:
    """The lamps that cast shadows of their own."""
    places = on_floor(plan.floor.places(plan.floor.walkable)[::50], 1.0)

    def brightness(lamp: Any) -> float:
        *place, finite, _ = _lamp_row(fixed_camera, lamp)
        spread = 40 * (length(places - place).min() / fixed_camera.unit_m) ** 2 + 1e-6
        return float(lamp.data.energy / (spread if finite else 1))

    lamps = [
        obj for obj in view_layer(fixed_camera.scene).objects if obj.type == "LIGHT" and not obj.hide_render
    ]
    return sorted(
        (lamp for lamp in lamps if lamp.data.energy > 0), key=lambda lamp: (-brightness(lamp), lamp.name)
    )[:MAX_LAMPS]


def trace_light(fixed_camera: FixedCamera, plan: Plan, lamps: Sequence[Any]) -> Light:
    floor, (width, height) = plan.floor, plan.sensors[0].size
    cells = max(width * height / _PIXELS_PER_CELL, _MIN_CELLS)
    step = round(max(np.sqrt(floor.area_m2 / cells), _MIN_CELL_M) / floor.cell_m)
    # Each cell is measured at the walkable place nearest to its centre, and cells far from any take a neighbour's.
    gaps, nearest = ndimage.distance_transform_edt(~floor.walkable, return_indices=True)
    measured = gaps[::step, ::step] <= 0.75 * step
    places = floor.corner_m + nearest[:, ::step, ::step][:, measured].T * floor.cell_m
    filled = tuple(ndimage.distance_transform_edt(~measured, return_distances=False, return_indices=True))

    def map_of(heights_m: Floats, *kinds: str) -> Floats:
        sent = _radiance(fixed_camera, on_floor(places[:, None], heights_m), set(kinds))
        table = np.zeros((*measured.shape, len(heights_m), 9, 3), np.float32)
        table[measured] = np.linalg.pinv(spherical_harmonics(PROBE_NORMALS)) @ sent
        # Noise from cell to cell would make a walker flicker.
        return ndimage.gaussian_filter(table[filled], (0.8, 0.8, 0, 0, 0), mode="nearest")

    harmonics = fixed_camera.gain * map_of(PROBE_HEIGHTS_M, "DIRECT", "INDIRECT")
    with Changes() as changes:
        for lamp in lamps:
            changes.set(lamp, hide_render=True)
        glow = map_of(PROBE_HEIGHTS_M[1:2], "DIRECT")[:, :, 0] @ LUMINANCE
    rows = np.reshape([_lamp_row(fixed_camera, lamp) for lamp in lamps], (-1, 5))
    lean = glow[..., 1:4] / np.maximum(2 * glow[..., :1], 1e-12)
    tone = fixed_camera.shown_colours(tone_lattice())
    return Light(rows, floor.corner_m, np.array(step * floor.cell_m), harmonics, lean, tone)


def _radiance(fixed_camera: FixedCamera, points_m: Floats, kinds: Any) -> Floats:
    """(..., normals, 3): the light that a white facet at each point sends out, as it faces each way."""
    across = unit(np.cross(PROBE_NORMALS, [0.1, 0.2, 0.9]))
    corners = (
        np.stack([across, np.cross(PROBE_NORMALS, across), -across], axis=1) + 5 * PROBE_NORMALS[:, None]
    )
    vertices = (points_m[..., None, None, :] + _FACET_M * corners).reshape(-1, 3)
    layer = view_layer(fixed_camera.scene)
    with Changes() as changes:
        # A bake comes out black if it follows a render whose data is kept.
        changes.set(fixed_camera.scene.render, use_persistent_data=False)
        triangles = np.arange(len(vertices)).reshape(-1, 3)
        facets = add_matte(changes, fixed_camera, vertices, triangles, np.ones_like(vertices))
        changes.set(facets, **dict.fromkeys(_RAYS, False))
        colours = facets.data.color_attributes
        colours.active_color = colours.new("light", "FLOAT_COLOR", "POINT")
        changes.set(
            fixed_camera.scene.cycles,
            use_denoising=False,
            samples=min(2 * fixed_camera.samples, _MAX_SAMPLES),
        )
        context: Any = {
            "view_layer": layer,
            "active_object": facets,
            "object": facets,
            "selected_objects": [facets],
        }
        layer.update()
        facets.select_set(True, view_layer=layer)
        with deferred_interrupt(), bpy.context.temp_override(**context):
            outcome = bpy.ops.object.bake(
                type="DIFFUSE", pass_filter=kinds, target="VERTEX_COLORS", use_selected_to_active=False
            )
        if outcome != {"FINISHED"}:
            raise KeyboardInterrupt
        rgba = read_values(colours["light"].data, "color", 4, np.float32)
    return np.nan_to_num(rgba).reshape(*points_m.shape[:-1], len(PROBE_NORMALS), 3, 4)[..., :3].mean(axis=-2)


def _lamp_row(fixed_camera: FixedCamera, lamp: Any) -> list[float]:
    """A row of `Light.lamps`."""
    data, matrix = lamp.data, np.array(lamp.evaluated_get(fixed_camera.layer.depsgraph).matrix_world)
    if data.type == "SUN":
        return [*unit(matrix[:3, 2]), 0, float(np.tan(min(data.angle, 2) / 2))]
    radius = getattr(data, "shadow_soft_size", 0)
    if data.type == "AREA":
        sides = [data.size, data.size_y if data.shape in ("RECTANGLE", "ELLIPSE") else data.size]
        # The disc that blurs a shadow as much.
        radius = 0.4 * length(sides * length(matrix[:3, :2].T))
    x, y, z = matrix[:3, 3] * fixed_camera.unit_m
    return [x, y, z - fixed_camera.floor_z_m, 1, float(radius) * fixed_camera.unit_m]
