"""Paints, lettering, and what is painted on the floor. Flat things are drawn at z = 0, facing up."""

from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ..mesh import Mesh, join, xyz
from ..paint import Finish, Paint, palette
from ..sampling import heading
from ..shapes import box, patches, polygons

# Cycles turns faces that share a plane black, so each coat of paint lies this far above the last.
COAT_M = 0.0002


def paint(code: str) -> Paint:
    return Paint.of(Finish.SCUFFED, code)


WHITE, BLACK, STEEL, YELLOW, RED, GREEN = map(
    paint, ["e6e6e0", "202124", "8b9096", "f2bd0c", "c4231b", "23874e"]
)
BRIGHT = [
    Paint(Finish.SCUFFED, colour) for colour in palette("b5342b 245da3 d9741a 33854a 644586 1c8a91 8f2f55")
]


def lettering(ink: Paint, words: str, height_m: float, bold: bool = True) -> Mesh:
    """Capitals `height_m` high in Blender's built-in font, centred on the origin."""
    curve: Any = bpy.data.curves.new("Lettering", "FONT")
    curve.body, curve.resolution_u, curve.offset, curve.space_character = words, 4, 0.018 * bold, 1.12
    holder = bpy.data.objects.new("Lettering", curve)
    data: Any = holder.to_mesh()
    points = np.array([vertex.co for vertex in data.vertices])
    triangles = np.array([triangle.vertices for triangle in data.loop_triangles])
    bpy.data.objects.remove(holder)
    bpy.data.curves.remove(curve)
    points = (points - (points.min(axis=0) + points.max(axis=0)) / 2) * height_m / np.ptp(points[:, 1])
    return Mesh.batch(ink, points[None], triangles, smooth=False)


def sign(ground: Paint, words: str, height_m: float, ink: Paint = WHITE) -> Mesh:
    """A board on the wall y = 0, centred on the origin."""
    text = lettering(ink, words, height_m)
    board = box(ground, (text.size[0] + 0.8 * height_m, 1.6 * height_m, 0.02))
    return (board + text.at(z=0.021)).upright()


def disc(ink: Paint, radius_m: float, sides: int = 40) -> Mesh:
    return polygons(ink, radius_m * heading(np.linspace(0, 2 * np.pi, sides, endpoint=False) + np.pi / 2))


def outline(ink: Paint, width_m: float, depth_m: float, line_m: float = 0.1) -> Mesh:
    sizes = [(width_m, line_m, 0)] * 2 + [(line_m, depth_m - 2 * line_m, 0)] * 2
    x, y = (width_m - line_m) / 2, (depth_m - line_m) / 2
    return patches(ink, sizes, [(0, -y, 0), (0, y, 0), (-x, 0, 0), (x, 0, 0)])


def hazard(width_m: float, depth_m: float) -> Mesh:
    """A strip of slanting yellow and black."""
    count = max(2, round((width_m - depth_m) / 0.45))
    pitch = (width_m - depth_m) / (count - 0.5)
    x = (
        np.arange(count)[:, None] * pitch
        + np.array([0, pitch / 2, pitch / 2 + depth_m, depth_m])
        - width_m / 2
    )
    stripes = polygons(BLACK, xyz(x, np.array([-1, -1, 1, 1]) * depth_m / 2, COAT_M))
    return patches(YELLOW, (width_m, depth_m, 0), (0, 0, 0)) + stripes


def arrow(ink: Paint, length_m: float) -> Mesh:
    """It points along +x."""
    head = polygons(ink, xyz([0.1, 0.5, 0.1], [-0.26, 0, 0.26], 0))
    return (head + patches(ink, (0.6, 0.2, 0), (-0.2, 0, 0))).scaled(length_m)


def badge(ground: Paint, words: str, sides: int) -> Mesh:
    """A lettered polygon, 1.8 m across, in a white rim."""
    coats = [disc(WHITE, 0.9, sides), disc(ground, 0.78, sides), lettering(WHITE, words, 0.62)]
    return join(coat.at(z=n * COAT_M) for n, coat in enumerate(coats))


def on_floor(mesh: Mesh) -> Mesh:
    """As paint on the concrete, whose grain shows through it."""
    finishes = np.full_like(mesh.finishes, Finish.CONCRETE.value)
    return replace(mesh, grain=mesh.points, finishes=finishes).at(z=2 * COAT_M)
