"""Dressed people as skinned triangle meshes, at two levels of detail.

The coarse level, for rasterising, is stacks of elliptical rings around the skeleton. `detailed` is the fine one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.random import Generator

from ...arrays import Floats, Ints, unit
from . import skeleton as bones
from .appearance import HAIRS, Appearance, draw_appearance
from .detailed import detailed_patches
from .patches import MATERIALS, Patch

# Each row is a ring: its height, its half depth, its half width, and how far forward it lies. Metres.
_TORSO = [
    (0.83, 0.03, 0.04, 0),
    (0.86, 0.085, 0.14, -0.005),
    (0.93, 0.115, 0.172, -0.012),
    (1.0, 0.11, 0.162, -0.005),
    (1.08, 0.103, 0.15, 0.003),
    (1.18, 0.11, 0.155, 0.005),
    (1.3, 0.122, 0.168, 0.008),
    (1.39, 0.105, 0.182, 0),
    (1.445, 0.078, 0.175, -0.008),
    (1.475, 0.062, 0.11, -0.01),
    (1.497, 0.053, 0.055, -0.008),
]
_LEG = [
    (0.07, 0.04, 0.038, 0),
    (0.13, 0.046, 0.043, 0),
    (0.25, 0.053, 0.049, -0.004),
    (0.38, 0.063, 0.057, -0.008),
    (0.46, 0.058, 0.055, 0),
    (0.5, 0.06, 0.057, 0.003),
    (0.55, 0.064, 0.061, 0.003),
    (0.68, 0.079, 0.073, 0.003),
    (0.82, 0.092, 0.083, 0),
    (0.92, 0.092, 0.08, -0.003),
    (0.99, 0.05, 0.04, 0),
]
_ARM = [
    (0.69, 0.015, 0.007, 0.008),
    (0.73, 0.036, 0.016, 0.006),
    (0.79, 0.042, 0.02, 0.003),
    (0.85, 0.028, 0.022, 0),
    (0.94, 0.036, 0.032, 0),
    (1.05, 0.044, 0.04, 0),
    (1.11, 0.042, 0.04, 0),
    (1.17, 0.046, 0.042, 0),
    (1.3, 0.053, 0.046, 0),
    (1.39, 0.056, 0.049, 0),
    (1.43, 0.045, 0.038, 0),
    (1.449, 0.02, 0.016, 0),
]
_HEAD = [
    (1.47, 0.052, 0.052, -0.008),
    (1.52, 0.052, 0.049, 0),
    (1.535, 0.072, 0.053, 0.017),
    (1.57, 0.086, 0.065, 0.014),
    (1.61, 0.094, 0.073, 0.007),
    (1.65, 0.098, 0.077, 0.003),
    (1.69, 0.091, 0.072, 0.001),
    (1.72, 0.069, 0.056, 0),
    (1.74, 0.03, 0.025, 0),
]
_SHOE = [
    (0, 0.125, 0.044, 0.065),
    (0.025, 0.13, 0.05, 0.065),
    (0.05, 0.118, 0.047, 0.055),
    (0.075, 0.075, 0.043, 0.017),
    (0.11, 0.048, 0.04, -0.002),
]
_HAIR = [
    (1.6, 0.055, 0.068, -0.042),
    (1.65, 0.086, 0.084, -0.02),
    (1.695, 0.098, 0.08, -0.002),
    (1.73, 0.076, 0.062, 0),
    (1.752, 0.03, 0.026, 0),
]
_LONG_HAIR = [(1.42, 0.025, 0.07, -0.085), (1.52, 0.05, 0.082, -0.055)]
_HAT = [
    (1.672, 0.13, 0.095, 0.018),
    (1.684, 0.108, 0.088, 0.002),
    (1.725, 0.093, 0.076, 0),
    (1.755, 0.062, 0.052, 0),
    (1.768, 0.02, 0.018, 0),
]
_SEAM_M = 0.002
_GOLDEN = 0.381966

Bands = Sequence[tuple[float, Floats]]
"""Colours, each from a height upwards. The first also covers all below."""


@dataclass(frozen=True)
class Figure:
    """A mesh at rest, in metres."""

    scale: float
    points: Floats
    normals: Floats
    colours: Floats
    """Linear albedo."""
    weights: Floats
    """(vertices, bones)."""
    triangles: Ints
    joints: Floats
    """Where each bone turns, before `scale`."""
    materials: Ints
    """Which of `MATERIALS` each triangle has. Those of the fine level go by `chart` and `hem_m`, as in `Patch`."""
    chart: Floats
    hem_m: Floats

    def posed(self, matrices: Floats) -> tuple[Floats, Floats]:
        """Points and normals under each bone's 3×4 matrix."""
        blended = np.einsum("vb,bk->vk", self.weights, matrices.reshape(-1, 12)).reshape(-1, 3, 4)
        points, normals = (np.einsum("vij,vj->vi", blended[..., :3], v) for v in (self.points, self.normals))
        return points + blended[..., 3], unit(normals)


def draw_figures(rng: Generator, count: int, detail: Literal["coarse", "fine"] = "coarse") -> list[Figure]:
    """People of several builds, whose tops are as far apart in hue as their number allows.

    One generator's state gives the same people at both levels of detail.
    """
    first = rng.random()
    looks = [draw_appearance(rng, (first + number * _GOLDEN) % 1) for number in range(count)]
    if detail == "fine":
        return [_joined(*detailed_patches(look, rng), look.scale) for look in looks]
    return [_joined(_coarse_patches(look), bones.JOINTS_M, look.scale) for look in looks]


def _coarse_patches(look: Appearance) -> list[Patch]:
    skin, trousers, top, hem = look.skin, look.trousers, look.top, look.hem_m
    shirt = [(0, trousers), (hem, top)]
    if (vest := look.vest) is not None:
        tape = np.full(3, 0.6)
        shirt += [(hem + 0.02, vest), (1.1, tape), (1.14, vest), (1.23, tape), (1.27, vest), (1.47, top)]
    elif look.band:
        shirt += [(1.24, look.band[0]), (look.band[1], top)]
    torso = np.array(_TORSO)
    torso[:, 1:3] *= np.interp(torso[:, :1], (0.86, 1.08, 1.44), (1, look.waist, 1))
    parts = [
        _loft(torso, 16, shirt, (bones.PELVIS, bones.CHEST), (1.0, 1.2)),
        _loft(_HEAD, 12, [(0, skin)], (bones.CHEST, bones.HEAD), (1.48, 1.53)),
        _loft([(1.595, 0.014, 0.016, 0.102), (1.645, 0.005, 0.007, 0.096)], 4, [(0, skin)], (bones.HEAD,)),
        _loft([*(_LONG_HAIR if look.long_hair else []), *_HAIR], 12, [(0, look.hair)], (bones.HEAD,)),
    ]
    if look.hat is not None:
        parts.append(_loft(_HAT, 12, [(0, look.hat)], (bones.HEAD,)))
    legs = [(0, skin), (0.56, trousers)] if look.shorts else [(0, trousers)]
    eye = [(1.638, 0.006, 0.013, 0.089), (1.654, 0.006, 0.015, 0.09)]
    for n, side in enumerate(bones.SIDES):
        hip, shoulder = side * bones.HIP_Y_M, side * bones.SHOULDER_Y_M
        parts += [
            _loft(_LEG, 10, legs, (bones.SHIN[n], bones.THIGH[n]), (0.45, 0.55), hip),
            _loft(_SHOE, 10, [(0, look.shoes)], (bones.FOOT[n],), y_m=hip),
            _loft(
                _ARM,
                8,
                [(0, skin), (look.cuff_m, top)],
                (bones.FOREARM[n], bones.ARM[n]),
                (1.06, 1.16),
                shoulder,
            ),
            _loft(eye, 4, [(0, HAIRS[1])], (bones.HEAD,), y_m=side * 0.032),
        ]
    return parts


def _loft(
    profile: Sequence[Sequence[float]] | Floats,
    sides: int,
    bands: Bands,
    lower_and_upper: tuple[int, ...],
    bend_m: tuple[float, float] = (0, 1),
    y_m: float = 0.0,
) -> Patch:
    """A closed tube that passes from its lower bone to its upper one between the heights `bend_m`."""
    table, edges = np.array(profile), np.array([height for height, _ in bands[1:]])
    # Two rings at each change of colour keep it sharp, and a ring of no size closes each end.
    heights = np.unique([*table[:, 0], *(edges - _SEAM_M), *(edges + _SEAM_M)])
    heights = np.pad(heights, 1, "edge")
    depth, width, forward = (np.interp(heights, table[:, 0], column)[:, None] for column in table.T[1:])
    turn = np.arange(sides) * 2 * np.pi / sides
    open_ring = np.pad(np.ones((len(heights) - 2, 1)), ((1, 1), (0, 0)))
    x, y = forward + open_ring * depth * np.cos(turn), y_m + open_ring * width * np.sin(turn)
    points = np.stack(np.broadcast_arrays(x, y, heights[:, None]), axis=-1).reshape(-1, 3)
    index = np.arange(len(points)).reshape(-1, sides)
    index[0], index[-1] = index[0, 0], index[-1, 0]
    ahead = np.roll(index, -1, axis=1)
    triangles = np.stack([index[:-1], ahead[:-1], ahead[1:], index[:-1], ahead[1:], index[1:]], -1).reshape(
        -1, 3
    )
    triangles = triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]
    used, triangles = np.unique(triangles.ravel(), return_inverse=True)
    points = points[used]
    upper = np.interp(points[:, 2], bend_m, (0, 1))
    weights = np.zeros((len(points), bones.BONES))
    weights[:, lower_and_upper[0]] += 1 - upper
    weights[:, lower_and_upper[-1]] += upper
    colours = np.array([colour for _, colour in bands])[np.searchsorted(edges, points[:, 2])]
    return Patch.of(points, triangles.reshape(-1, 3), weights).painted("plain", colours)


def _joined(parts: Sequence[Patch], joints: Floats, scale: float) -> Figure:
    starts = np.cumsum([0, *(len(part.points) for part in parts)])
    triangles = np.concatenate([part.triangles + start for part, start in zip(parts, starts, strict=False)])
    points = scale * np.concatenate([part.points for part in parts])
    a, b, c = np.moveaxis(points[triangles], 1, 0)
    normals = np.zeros_like(points)
    np.add.at(normals, triangles, unit(np.cross(b - a, c - a))[:, None])
    colours, weights, chart, hem_m = (
        np.concatenate([getattr(part, name) for part in parts])
        for name in ("colours", "weights", "chart", "hem_m")
    )
    materials = np.concatenate(
        [np.full(len(part.triangles), MATERIALS.index(part.material)) for part in parts]
    )
    return Figure(scale, points, unit(normals), colours, weights, triangles, joints, materials, chart, hem_m)
