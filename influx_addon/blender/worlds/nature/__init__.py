"""The `nature` world: a landscape that is most detailed within 25 m of the origin."""

import bpy
from numpy.random import Generator

from ..sky import Sky
from ..stage import Stage
from .biomes import BIOMES
from .lanterns import line_trail
from .planting import Planting
from .terrain import Terrain


def build_nature(scene: bpy.types.Scene, rng: Generator, kind: int) -> None:
    terrain = Terrain.draw(rng, list(BIOMES.values())[kind % len(BIOMES)])
    stage = Stage(scene, Sky.draw(rng), hazy=True)
    stage.add("Ground", terrain.ground())
    if terrain.lake_radius_m:
        stage.add("Lake", terrain.water())
    Planting(stage, terrain, rng).plant()
    if stage.time_of_day != "day":
        line_trail(stage, terrain)
    scene.cycles.diffuse_bounces = scene.cycles.transmission_bounces = 2
