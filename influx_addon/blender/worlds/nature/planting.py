"""Where things grow and lie on a terrain."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ....arrays import Floats, length
from ..mesh import UP, Mesh, rotation, xyz
from ..paint import Finish
from ..sampling import NoiseField, heading, in_disc, smoothstep
from ..stage import Stage, Sway
from ..trees import bush, tree
from . import undergrowth
from .terrain import Terrain

_DETAIL_M = 27.0
_FULL_TREES_M = 60.0
_LOW_PLANTS = ("Grass", "Far grass", "Flowers", "Ferns", "Litter")
_SWAYING: dict[str, Sway] = {
    "Trees": "with twigs",
    **dict.fromkeys(("Bushes", "Grass", "Far grass", "Flowers", "Ferns", "Reeds"), "whole"),
}


@dataclass(frozen=True)
class Planting:
    """Points are at z = 0 until they are set on the ground."""

    stage: Stage
    terrain: Terrain
    rng: Generator

    def plant(self) -> None:
        self._trees()
        self._bushes()
        self._deadwood_and_rocks()
        self._grass()
        self._ground_cover()

    def _trees(self) -> None:
        rng, terrain = self.rng, self.terrain
        near = self._clear(self._spaced(6.5, _FULL_TREES_M, 0.28), 1.8)
        groves = 0.6 * terrain.wooded(near * 4) + 0.25 * terrain.biome.woodland
        outskirts = smoothstep(length(near), 14, 40)
        near = self._thinned(near, groves * (1 - outskirts * (0.4 + 0.6 * terrain.valley(near))))
        far: Floats = rng.uniform(_FULL_TREES_M**0.5, 900**0.5, (9000, 1)) ** 2 * heading(
            rng.uniform(0, 2 * np.pi, 9000)
        )
        view = terrain.valley(far) * smoothstep(length(far), 260, 120)
        far = self._clear(self._thinned(far, (0.03 + 0.97 * terrain.wooded(far)) * (1 - 0.95 * view)))
        stands = NoiseField.draw(rng, 120)
        for points, distant in ((near, False), (far, True)):
            kinds = np.digitize(stands(points) * distant + rng.normal(0, 1, len(points)), (0, 0.8))
            for kind, (species, colours) in enumerate(terrain.biome.trees):
                own = points[kinds == kind]
                # Far trees are fewer and larger, which keeps the hills covered.
                sizes = rng.uniform(0.7, 1.25, len(own)) * (1 + length(own) / 900)
                self._set(
                    "Far trees" if distant else "Trees", tree(rng, species, colours, distant), own, sizes
                )

    def _bushes(self) -> None:
        rng, biome = self.rng, self.terrain.biome
        for height_m, berries in ((1.5, None), (0.9, biome.flowers[0])):
            points = self._clear(
                np.vstack([in_disc(rng, 45, _DETAIL_M), in_disc(rng, 130, 80, _DETAIL_M)]), 1.7
            )
            sizes = rng.uniform(0.7, 1.3, len(points)) * (1 + length(points) / 90)
            self._set("Bushes", bush(rng, height_m, biome.bushes, berries), points, sizes)

    def _deadwood_and_rocks(self) -> None:
        rng, biome = self.rng, self.terrain.biome
        for _ in range(3):
            outcrops = np.vstack([in_disc(rng, biome.boulders // 14, r) for r in (_DETAIL_M, 70)])
            spread = np.repeat(outcrops, 4, axis=0) + in_disc(rng, 4 * len(outcrops), 1.8)
            points = self._clear(spread, 1.5, -0.3)
            sizes = rng.lognormal(-0.9, 0.6, len(points)).clip(0.12, 1.3) * (1 + length(points) / 70)
            self._set("Rocks", undergrowth.boulder(rng, biome), points, sizes, lean=1, skew=0.8)
        for name, model in (("Logs", undergrowth.log(rng)), ("Stumps", undergrowth.stump(rng))):
            points = self._clear(in_disc(rng, 16, _DETAIL_M), 2.2)
            self._set(name, model, points, rng.uniform(0.8, 1.25, len(points)), lean=1, skew=0.8)

    def _grass(self) -> None:
        rng, terrain, biome = self.rng, self.terrain, self.terrain.biome
        points = self._clear(self._spaced(1.3, _DETAIL_M + 5, 0.13), 0.8, 0.08)
        lush = terrain.grassy(points) * (biome.ground is not Finish.SNOW) > rng.uniform(0.2, 0.8, len(points))
        tall = NoiseField.draw(rng, 8)(points) > 0.3
        for own, tufts, height in (
            (points[lush & tall], 105, 1.15),
            (points[lush & ~tall], 135, 0.6),
            (self._thinned(points[~lush], 0.7), 16, 0.7),
        ):
            model = undergrowth.grass(rng, biome, tufts, height * biome.grass_m)
            self._set("Grass", model, own, rng.uniform(0.92, 1.12, len(own)), lean=1)
        # Beyond the detailed middle, wider patches fade out into the ground's own colour.
        outer = self._clear(self._spaced(3.0, 70, 0.2), 1.5)
        fade = smoothstep(length(outer), 72, 35) * (length(outer) > _DETAIL_M + 4) * biome.grassland
        outer = self._thinned(outer, fade)
        model = undergrowth.grass(rng, biome, int(60 * biome.grassland), biome.grass_m).scaled(
            (2.4, 2.4, 1.2)
        )
        self._set("Far grass", model, outer, np.ones(len(outer)), lean=1)

    def _ground_cover(self) -> None:
        rng, terrain, biome = self.rng, self.terrain, self.terrain.biome
        self._drifts("Ferns", undergrowth.fern(rng, biome), int(900 * biome.woodland))
        if terrain.lake_radius_m:
            points: Floats = terrain.lake_centre + in_disc(rng, 1500, terrain.lake_radius_m + 6)
            shore = (np.abs(terrain.height(points)) < 0.12) & (terrain.sward(points) > 0)
            self._set(
                "Reeds", undergrowth.reeds(rng, biome), points[shore], rng.uniform(0.7, 1.1, shore.sum())
            )
        if biome.ground is Finish.SNOW:
            return
        for colour in biome.flowers:
            self._drifts(
                "Flowers", undergrowth.flower_patch(rng, biome, colour), int(750 * biome.grassland**2)
            )
        self._drifts("Toadstools", undergrowth.toadstools(rng), 200)
        points = self._clear(self._spaced(1.25, _DETAIL_M + 3, 0.2), 0, 0)
        points = points[terrain.grassy(points) < 0.85]
        trodden = terrain.off_trail_m(points) < 1
        for own, fallen in ((points[trodden], 60), (points[~trodden], int(600 * biome.woodland))):
            self._set("Litter", undergrowth.litter(rng, biome, fallen), own, np.ones(len(own)), lean=1)

    def _drifts(self, name: str, model: Mesh, tries: int) -> None:
        """Plants of one kind gather: about a third of the tries take root."""
        points = self._clear(in_disc(self.rng, tries, _DETAIL_M + 3), 1.2)
        points = points[NoiseField.draw(self.rng, 14)(points) + self.rng.normal(0, 0.5, len(points)) > 0.5]
        self._set(name, model, points, self.rng.uniform(0.7, 1.2, len(points)), lean=1)

    def _spaced(self, step_m: float, radius_m: float, jitter: float) -> Floats:
        """A shaken honeycomb of points in a disc. Neighbours stay (1 − 2·jitter) steps apart."""
        reach = int(1.6 * radius_m / step_m)
        i, j = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1)
        points = step_m * (xyz(i + j / 2, j * 0.866, 0) + in_disc(self.rng, len(i), jitter))
        return points[length(points) < radius_m]

    def _thinned(self, points: Floats, chance: Floats | float) -> Floats:
        return points[self.rng.random(len(points)) < chance]

    def _clear(self, points: Floats, trail_m: float = 0, above_water_m: float = 0.2) -> Floats:
        """The points that are off the trail and out of the lake."""
        terrain = self.terrain
        return points[(terrain.off_trail_m(points) >= trail_m) & (terrain.height(points) > above_water_m)]

    def _set(
        self, name: str, model: Mesh, points: Floats, sizes: Floats, lean: float = 0.12, skew: float = 0
    ) -> None:
        """Instances on the ground, each turned at random. With a `lean` of 1 they follow the slope."""
        if not len(points):
            return
        # Quarter turns keep the instances' bounding boxes tight, and rays pay for each box that they cross.
        yaw = self.rng.integers(4, size=len(points)) * np.pi / 2 + self.rng.uniform(-skew, skew, len(points))
        x, y, z = np.einsum("nij,nj->in", rotation(-yaw), self.terrain.normal(points))
        eulers = xyz(-lean * np.arcsin(y), lean * np.arctan2(x, z), yaw)
        places = points + self.terrain.height(points)[:, None] * UP
        # Low plants cast shadows, but bounced light passes through them, which saves much tracing.
        holder = self.stage.scatter(name, model, places, eulers, sizes, _SWAYING.get(name))
        holder.visible_diffuse = name not in _LOW_PLANTS
