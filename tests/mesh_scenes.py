"""Scenes as lists of (vertices, triangles), in metres with z up."""

import numpy as np

from influx_addon.blender.scene.ray_casting import ALWAYS, Placements, RayScene, Shape

_FACES = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])


def _triangles(quads):
    return np.concatenate([quads[:, [0, 1, 2]], quads[:, [0, 2, 3]]])


def box(foot, size, faces=range(6)):
    """It stands on `foot`. Its faces are -x, +x, -y, +y, the bottom and the top."""
    corners = np.array([[x, y, z] for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (0, 1)])
    return corners * size + foot, _triangles(_FACES[list(faces)])


def sheet(x, y, z):
    index = np.arange(x.size).reshape(x.shape)
    quads = np.stack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]], axis=-1)
    return np.stack([x, y, z], axis=-1).reshape(-1, 3), _triangles(quads.reshape(-1, 4))


def ground(width, cuts=1, hills=0.0):
    x, y = np.meshgrid(*[np.linspace(-width / 2, width / 2, cuts + 1)] * 2)
    return sheet(x, y, hills * np.sin(9 * x / width) * np.cos(7 * y / width))


def ball(radius, centre=(0, 0, 0), lowest=-np.pi / 2, cuts=32):
    turn, rise = np.meshgrid(np.linspace(0, 2 * np.pi, cuts), np.linspace(lowest, np.pi / 2, cuts))
    vertices, triangles = sheet(np.cos(turn) * np.cos(rise), np.sin(turn) * np.cos(rise), np.sin(rise))
    return vertices * radius + centre, triangles


def scatter(count, area, widths, heights, seed=0):
    rng = np.random.default_rng(seed)
    return [
        box([*rng.uniform(-0.5, 0.5, 2) * area, 0], [*rng.uniform(*widths, 2), rng.uniform(*heights)])
        for _ in range(count)
    ]


def room(size=(6, 5, 2.7), faces=range(6), seed=0, pieces=5):
    return [box(0, size, faces), *scatter(pieces, np.array(size[:2]) - 1.6, (0.6, 1.4), (0.4, 1.8), seed)]


def street():
    houses = [box([x, 7, 0], [5, 6, 7 + x % 4]) for x in range(-12, 13, 6)]
    return [box([0, 0, -0.5], [30, 20, 0.5]), *houses, *scatter(8, 10, (0.5, 2), (0.5, 1.6))]


def city(heights, blocks=8):
    rng, places = np.random.default_rng(1), (np.arange(blocks) - blocks / 2) * 80
    towers = [box([x, y, 0], [60, 60, rng.uniform(*heights)]) for x in places for y in places]
    return [ground(100 * blocks), *towers]


def chair():
    legs = [box([x, y, 0], [0.04, 0.04, 0.45]) for x in (-0.2, 0.2) for y in (-0.2, 0.2)]
    return [*legs, box([0, 0, 0.45], [0.45, 0.45, 0.04]), box([0, 0.2, 0.49], [0.45, 0.04, 0.45])]


def joined(parts):
    starts = np.cumsum([0, *(len(vertices) for vertices, _ in parts)])
    triangles = [triangles + start for (_, triangles), start in zip(parts, starts, strict=False)]
    return [(np.concatenate([vertices for vertices, _ in parts]), np.concatenate(triangles))]


def yaw(degrees):
    c, s = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[c, -s, 0], [s, c, 0], [0, 0, 1]])


def surfaces(parts, scale=1.0, rotation=None):
    count, linear = len(parts), scale * (np.eye(3) if rotation is None else rotation)
    matrices = np.tile(np.column_stack([linear, np.zeros(3)]), (count, 1, 1))
    placements = Placements(np.arange(count), matrices, np.zeros(count, int), np.full(count, ALWAYS))
    return RayScene([Shape(*part) for part in parts], placements)


def write_obj(path, parts, scale=1.0, up="y"):
    ((vertices, triangles),) = joined(parts)
    vertices = scale * (vertices if up == "z" else vertices[:, [0, 2, 1]] * [1, 1, -1])
    lines = [f"v {x} {y} {z}" for x, y, z in vertices] + [f"f {a} {b} {c}" for a, b, c in triangles + 1]
    path.write_text("\n".join(lines))
    return path
