"""Walkers as they stand in one frame, lit. They are matte, so every camera sees the same colours."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints, dot, length
from ...motion.geometry.rays import UP
from ...motion.people import skeleton
from ...motion.people.gait import Walk, bone_matrices
from ...motion.people.meshes import Figure
from .plates import LUMINANCE, PROBE_HEIGHTS_M, Light, spherical_harmonics

# Spheres that block about as much light as the capsules do.
SPHERE_RADII_M = np.sqrt(
    skeleton.CAPSULE_RADII_M
    * (skeleton.CAPSULE_RADII_M + 0.35 * length(np.diff(skeleton.CAPSULE_ENDS_M, axis=1))[:, 0])
)
ALBEDO = 0.15
"""Of typical clothes."""
_FLOOR_SHADE = 0.2
_NEIGHBOURS_M = (1.5, 2.5)


@dataclass(frozen=True)
class Body:
    points: Floats
    triangles: Ints
    shown: Floats
    """Each vertex's colour, from 0 to 255."""
    capsules: Floats
    scale: float

    @property
    def centre(self) -> Floats:
        return self.capsules[skeleton.PELVIS].mean(axis=0)


def bodies_at(
    figures: Sequence[Figure], walks: Sequence[Walk], light: Light, times_s: Floats
) -> Iterator[list[Body]]:
    """Everyone, at each time in turn."""
    poses = [bone_matrices(walk, figure.scale, times_s) for figure, walk in zip(figures, walks, strict=True)]
    for matrices in zip(*poses, strict=True):
        capsules = np.array(
            [skeleton.posed_capsules(bones, f.scale) for f, bones in zip(figures, matrices, strict=True)]
        )
        yield [
            _body(figure, matrices[n], capsules[n], np.delete(capsules, n, axis=0), light)
            for n, figure in enumerate(figures)
        ]


def sphere_occlusion(
    points: Floats, normals: Floats, centres: Floats, radii_m: Floats
) -> tuple[Floats, Floats]:
    """The share of an even light from all sides that each sphere keeps from each surface, and their distance.

    Both are (spheres, points). All places must be near the origin, since the sums are of 32 bits.
    """
    centres, areas = centres.astype(np.float32), (radii_m[:, None] ** 2).astype(np.float32)
    squares = dot(points, points) + dot(centres, centres)[:, None] - 2 * _products(centres, points)
    distances = np.sqrt(squares := np.maximum(squares, areas))
    facing = np.maximum(_products(centres, normals) - dot(points, normals), 0)
    return areas * facing / (squares * distances), distances


def _products(few: Floats, many: Floats) -> Floats:
    # BLAS would start threads for this, which costs more than it saves.
    return np.einsum("ai,ib->ab", few, np.ascontiguousarray(many.T))


def _body(figure: Figure, bones: Floats, capsules: Floats, others: Floats, light: Light) -> Body:
    points, normals = figure.posed(bones)
    centre, normals = capsules[skeleton.PELVIS].mean(axis=0), normals.astype(np.float32)
    harmonics = light.at(light.harmonics, centre).astype(np.float32)
    levels = np.stack([np.interp(points[:, 2], PROBE_HEIGHTS_M, row) for row in np.eye(len(PROBE_HEIGHTS_M))])
    lit = np.einsum("hv,hvc->vc", levels.astype(np.float32), spherical_harmonics(normals) @ harmonics)
    # The probes saw the floor without this walker's shadow on it.
    lit -= (
        _FLOOR_SHADE * (1 - normals[:, 2:]) / 2 * (spherical_harmonics(-UP) @ harmonics[0]).astype(np.float32)
    )
    lit = np.maximum(lit, 0.05 * harmonics[1, 0])
    spheres, radii = _occluders(capsules, figure.scale, others)
    local = (points - centre).astype(np.float32)
    shares, distances = sphere_occlusion(local, normals, spheres - centre, radii)
    # A limb takes most from a surface where the light comes from its side, and gives a little back.
    mean, lean = harmonics[1, 0] @ LUMINANCE, 1.5 * harmonics[1, 1:4] @ LUMINANCE
    leaning = (((spheres - centre) @ lean).astype(np.float32)[:, None] - dot(local, lean)) / distances
    lost = (shares * np.maximum((1 - ALBEDO) * mean + leaning, 0)).sum(axis=0) / (lit @ LUMINANCE + 1e-9)
    shown = light.shown(figure.colours * lit * np.exp(-lost)[:, None])
    return Body(points, figure.triangles, shown.astype(np.float32), capsules, figure.scale)


def _occluders(capsules: Floats, scale: float, others: Floats) -> tuple[Floats, Floats]:
    """Centres and radii of spheres: one for each of a walker's own capsules, and a few for everyone near."""
    gaps = length(others[:, skeleton.PELVIS, 0] - capsules[skeleton.PELVIS, 0])
    near = gaps < _NEIGHBOURS_M[1]
    stacks = others[near][:, skeleton.PELVIS].mean(axis=1)[:, None] + np.array([-0.45, 0, 0.45])[:, None] * UP
    sizes = np.interp(gaps[near], _NEIGHBOURS_M, (0.23, 0)).repeat(3)
    return np.concatenate([capsules.mean(axis=1), stacks.reshape(-1, 3)]), np.append(
        scale * SPHERE_RADII_M, sizes
    )
