"""Trees and bushes, grown branch by branch. Leaves are finest near the ground, where a camera can be."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from ...arrays import Floats, length, unit
from .foliage import WHITE, along, arches, leaf, leaves
from .mesh import UP, Mesh, aim, join, xyz
from .paint import Finish, Paint, shades
from .sampling import NoiseField, directions, heading
from .shapes import polygons, tubes

_WITHIN_REACH_M = 3.5


@dataclass(frozen=True)
class Species:
    """`spread` is the longest bough over the height, and `crown` the share of the trunk below the first."""

    height_m: float
    radius_m: float
    spread: float
    crown: float
    angle_rad: float
    droop: float
    bark: Paint
    leaf_m: float = 0.12
    leaf_width: float = 0.62
    needles: bool = False


OAK = Species(8.5, 0.27, 0.5, 0.22, 1.15, 0.0, Paint.of(Finish.BARK, "75634f"), 0.14)
MAPLE = Species(9.5, 0.18, 0.36, 0.2, 0.95, 0.1, Paint.of(Finish.BARK, "7a7065"), 0.13, 0.8)
BIRCH = Species(10.5, 0.12, 0.25, 0.24, 0.75, 0.9, Paint.of(Finish.BIRCH, "d8d3c6"), 0.1, 0.7)
CHERRY = Species(4.4, 0.12, 0.58, 0.3, 1.0, 0.1, Paint.of(Finish.BARK, "5e473c"), 0.075, 0.85)
OLIVE = Species(4.6, 0.2, 0.55, 0.28, 0.9, -0.2, Paint.of(Finish.BARK, "8a8070"), 0.12, 0.32)
POPLAR = Species(13, 0.19, 0.2, 0.12, 0.42, -0.4, Paint.of(Finish.BARK, "858070"), 0.12, 0.75)
SPRUCE = Species(10, 0.17, 0.23, 0.1, 1.7, 0.35, Paint.of(Finish.BARK, "66503f"), needles=True)
PINE = Species(12, 0.2, 0.27, 0.5, 1.35, -0.3, Paint.of(Finish.BARK, "946748"), needles=True)


@dataclass(frozen=True)
class _Limbs:
    paths: Floats
    radii_m: Floats

    def wood(self, paint: Paint, sides: int) -> Mesh:
        return tubes(
            paint, self.paths, self.radii_m[:, None] * np.linspace(1, 0.2, self.paths.shape[1]), sides
        )

    def sprout(
        self, rng: Generator, shares: Floats, lengths_m: Floats, angle_rad: float, lift: float, steps: int
    ) -> "_Limbs":
        """Limbs that leave these at (limbs, n) shares of their length and curve up by `lift`."""
        starts, tangents = along(self.paths, shares)
        count = len(starts)
        outward = unit(np.cross(tangents, heading(2.4 * np.arange(count)) + 0.5 * directions(rng, count)))
        angles = angle_rad * rng.uniform(0.8, 1.15, (count, 1))
        first = np.cos(angles) * tangents + np.sin(angles) * outward
        wander = np.cumsum(rng.normal(0, 0.13, (count, steps, 3)), axis=1)
        strides = unit(first[:, None] + wander + lift * np.linspace(0, 1, steps)[:, None] * UP)
        strides *= lengths_m.reshape(-1, 1, 1) / steps * rng.uniform(0.75, 1.15, (count, 1, 1))
        paths = starts[:, None] + np.pad(np.cumsum(strides, axis=1), ((0, 0), (1, 0), (0, 0)))
        parent_m = (self.radii_m[:, None] * (1 - 0.8 * shares)).ravel()
        return _Limbs(paths, np.minimum(0.6 * parent_m, 0.002 + 0.02 * lengths_m.ravel()))

    def fork(self, rng: Generator, count: int, ratio: float, lift: float, steps: int) -> "_Limbs":
        shares = np.linspace(0.25, 0.97, count) + rng.uniform(-0.05, 0.03, (len(self.paths), count))
        reach_m = length(self.paths[:, -1] - self.paths[:, 0])[:, None]
        return self.sprout(rng, shares, reach_m * ratio * (1.2 - 0.6 * shares), 0.85, lift, steps)


def tree(rng: Generator, species: Species, colours: Floats | None, distant: bool = False) -> Mesh:
    """A tree rooted at the origin, bare without `colours`. A distant one has a twentieth of the triangles."""
    t = np.linspace(0, 1, 5 if distant else 26) ** 1.7
    sway = np.column_stack([*(NoiseField.draw(rng, 1.3)(xyz(t, 0, 0)) for _ in "xy"), 0 * t]) * (
        0.05 if species.needles else 0.16
    )
    spine = xyz(0, 0, t * (species.height_m + 0.4) - 0.4) + sway - sway[0]
    girth_m = species.radius_m * (1 - 0.93 * t + 0.9 * np.exp(-spine[:, 2].clip(0) / 0.22))
    trunk = tubes(species.bark, spine, girth_m, 5 if distant else 20)
    knots = NoiseField.draw(rng, 0.45)(trunk.points * [1, 1, 0.25])[:, None]
    axis = np.repeat(spine, len(trunk.points) // len(spine), axis=0)
    trunk = replace(trunk, points=axis + (trunk.points - axis) * (1 + 0.06 * knots)).tinted(1 + 0.15 * knots)
    even = xyz(*(np.interp(np.linspace(0, 1, 24), t, spine[:, i]) for i in range(3)))
    stem = _Limbs(even[None], np.array([species.radius_m]))
    grow = _conifer if species.needles else _broadleaf
    return join([trunk, *grow(rng, species, stem, colours, distant)])


def bush(rng: Generator, height_m: float, colours: Floats | None, berries: Floats | None = None) -> Mesh:
    bark = Paint.of(Finish.BARK, "66523d")
    stems = _Limbs(arches(rng, np.tile(-0.05 * UP, (16, 1)), height_m, 0.95, 0.5, 5), np.full(16, 0.011))
    twigs = stems.fork(rng, 8, 0.4, 0.3, 2)
    parts = [stems.wood(bark, 5), twigs.wood(bark, 3)]
    if colours is not None:
        parts += _clothe(rng, twigs, 12, leaf(0.58, 3), 0.045 + 0.03 * height_m, colours)
    if berries is not None:
        tips = np.repeat(twigs.paths[:, -1], 5, axis=0)
        tints = shades(rng, berries, len(tips))
        parts.append(
            leaves(rng, leaf(0.9, 2, finish=Finish.BLADE), tips, directions(rng, len(tips)), 0.035, tints)
        )
    return join(parts)


def _broadleaf(
    rng: Generator, species: Species, stem: _Limbs, colours: Floats | None, distant: bool
) -> list[Mesh]:
    rise = np.linspace(0, 1, 20)[None]
    lengths_m = species.height_m * species.spread * (1 - 0.68 * rise**2)
    shares = species.crown + (0.98 - species.crown) * rise
    boughs = stem.sprout(rng, shares, lengths_m, species.angle_rad, 0.45, 2 if distant else 6)
    branches = boughs.fork(rng, 7, 0.48, 0.2 - species.droop, 3)
    twig_bark = Paint.of(Finish.BARK, "54463a")
    if distant:
        if colours is None:
            return [boughs.wood(species.bark, 3), branches.wood(twig_bark, 3)]
        clumps = _clothe(rng, branches, 9, leaf(0.7, 1), 0.06 * species.height_m, colours)
        return [boughs.wood(species.bark, 3), *clumps]
    twigs = branches.fork(rng, 5, 0.55, -1.5 * species.droop, 2)
    parts = [boughs.wood(species.bark, 7), branches.wood(twig_bark, 4), twigs.wood(twig_bark, 3)]
    if colours is None:
        return [*parts, twigs.fork(rng, 4, 0.6, 0.2, 1).wood(twig_bark, 3)]
    low = twigs.paths[:, -1, 2] < min(_WITHIN_REACH_M, float(np.quantile(twigs.paths[:, -1, 2], 0.33)))
    for chosen, segments, size in ((low, 3, 0.85), (~low, 1, 1.35)):
        shape = leaf(species.leaf_width, segments)
        some = _Limbs(twigs.paths[chosen], twigs.radii_m[chosen])
        parts += _clothe(rng, some, 16, shape, species.leaf_m * size, colours)
    return parts


def _clothe(
    rng: Generator, twigs: _Limbs, each: int, shape: Mesh, leaf_m: float, colours: Floats
) -> list[Mesh]:
    """Leaves along twigs. Those of one twig share a colour, so that the crown is dappled."""
    if not len(twigs.paths):
        return []
    stalks, tangents = along(twigs.paths, np.tile(np.linspace(0.15, 1, each), (len(twigs.paths), 1)))
    forward = 0.5 * tangents + directions(rng, len(stalks)) * [1, 1, 0.6] - 0.25 * UP
    tints = np.repeat(shades(rng, colours, len(twigs.paths)), each, axis=0)
    return [leaves(rng, shape, stalks, forward, leaf_m, tints * rng.uniform(0.8, 1.2, (len(stalks), 1)))]


def _conifer(
    rng: Generator, species: Species, stem: _Limbs, colours: Floats | None, distant: bool
) -> list[Mesh]:
    assert colours is not None, "conifers keep their needles"
    rise = np.linspace(0, 1, int(115 * (1 - species.crown)))[None]
    lengths_m = species.height_m * species.spread * (1.06 - rise ** (0.85 + 2 * species.crown))
    shares = species.crown + (0.995 - species.crown) * rise
    boughs = stem.sprout(rng, shares, lengths_m, species.angle_rad, 0.35, 4)
    if distant:
        return _clothe(rng, boughs, 9, leaf(0.42, 1), 0.085 * species.height_m, colours * 0.85)
    twigs = boughs.fork(rng, 14, 0.34, -species.droop, 1)
    starts, ends = twigs.paths[:, 0], twigs.paths[:, 1]
    tints = shades(rng, colours, len(starts))
    low = ends[:, 2] < _WITHIN_REACH_M
    reach_m = length(ends - starts)[:, None, None]
    frames = aim(ends - starts, UP + 0.5 * directions(rng, len(starts))) * np.maximum(reach_m, 0.25)
    fine, coarse = _spray(rng, 3, 8, 0.1, 0.008), _spray(rng, 0, 20, 0.42, 0.04)
    sprays = (shape.copies(starts[k], frames[k], tints[k]) for shape, k in ((fine, low), (coarse, ~low)))
    return [replace(boughs, radii_m=boughs.radii_m / 2).wood(species.bark.dimmed(0.6), 4), *sprays]


def _spray(rng: Generator, pairs: int, each: int, needle: float, half_width: float) -> Mesh:
    """A white shoot of length 1 along +x with `pairs` of side shoots, set with `each` needles per third."""
    forks = np.repeat(np.linspace(0.15, 0.65, pairs), 2)
    sides = np.tile([-1, 1], pairs) * (0.4 - 0.3 * forks)
    starts = np.vstack([np.zeros((1, 3)), xyz(forks, 0, 0)])
    shoots = np.stack([starts, np.vstack([xyz(1, 0, 0), xyz(forks + 0.28, sides, -0.05)])], axis=1)
    per_shoot = each * 2 if pairs else each
    shares = np.tile(np.linspace(0, 1, per_shoot), (len(shoots), 1))
    roots, tangents = along(shoots, shares)
    outward = unit(np.cross(tangents, directions(rng, len(roots))))
    tips = roots + needle * unit(outward + 0.9 * tangents) * (1.15 - 0.45 * shares.reshape(-1, 1))
    corners = np.stack([roots - 2 * half_width * tangents, roots + 2 * half_width * tangents, tips], axis=1)
    needles = polygons(Paint(Finish.BLADE, WHITE * (0.75 + 0.6 * shares.reshape(-1, 1))), corners)
    cores = np.stack([starts - [0, 0.014, 0], shoots[:, 1], starts + np.array([0, 0.014, 0])], axis=1)
    return needles + polygons(Paint(Finish.BLADE, WHITE * 0.6), cores)
