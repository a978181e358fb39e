"""The `street` world: a small town round a crossroads at the origin, with its roads at z = 0."""

import json
from typing import Any

import bpy
import numpy as np
from numpy.random import Generator

from ..paint import Finish
from ..sky import Sky
from ..stage import Stage, Sway
from .districts import DISTRICTS
from .ground import hills, pavement, rim_pavement, road
from .kerbside import line_kerb
from .parts import any_of
from .props import CLASS
from .town import Town

LANES = "influx_lanes"
"""On the scene, as JSON: closed polylines of [x, y, z] in metres, in the order of driving. No two cross."""
WALKWAYS = "influx_walkways"
"""On the scene, as JSON: each has a convex `polygon` of [x, y] and a `height`, in metres. Those that join overlap."""


def build_street(scene: bpy.types.Scene, rng: Generator, kind: int) -> None:
    district, town = DISTRICTS[kind % len(DISTRICTS)], Town(scene, rng)
    layout, props = town.layout, town.props
    stage = Stage(scene, Sky.draw(rng, elevation_deg=(30, 60), max_cloud=0.75))
    sun: Any = stage.sun
    sun[CLASS] = "lamp"
    # Half of a street is in shade, which one exposure must hold too.
    sun.data.energy *= 0.35 if stage.time_of_day == "night" else 0.62
    props.add("Land", "ground", hills(rng))
    props.add("Road", "road", road(rng, layout))
    paving = any_of(rng, Finish.PAVING, "9c978c a39a88 8f8d8a")
    for block in layout.blocks():
        props.add("Pavement", "pavement", pavement(block, paving))
    for side in layout.rim():
        props.add("Pavement", "pavement", rim_pavement(side, paving))
    district.fill(town)
    sides = [side for block in layout.blocks() for side in block.sides()]
    main = [side for side in sides[::2] if side.inner]
    stop = main[rng.integers(len(main))]
    for side in (*sides, *layout.rim()):
        line_kerb(town, side, district.things, district.parked, bus_stop=side is stop)
    if stage.wind:
        _sway_trees(stage, town.trees)
    scene[LANES] = json.dumps([lane.round(4).tolist() for lane in layout.lanes()])
    scene[WALKWAYS] = json.dumps(
        [{"polygon": way[:, :2].round(3).tolist(), "height": float(way[0, 2])} for way in town.walkways]
    )
    scene.cycles.diffuse_bounces = scene.cycles.glossy_bounces = scene.cycles.transmission_bounces = 1


def _sway_trees(stage: Stage, trees: list[Any]) -> None:
    """Those that share a mesh become its instances, which the wind can move without copying it."""
    for data in dict.fromkeys(tree.data for tree in trees):
        alike = [tree for tree in trees if tree.data == data]
        places, turns, sizes = (
            np.array([getattr(tree, name) for tree in alike])
            for name in ("location", "rotation_euler", "scale")
        )
        sways: Sway = "with twigs" if data.name.startswith("Tree") else "whole"
        stage.scatter(f"{data.name}s", data, places, turns, sizes[:, 0], sways)[CLASS] = "tree"
    bpy.data.batch_remove(trees)
