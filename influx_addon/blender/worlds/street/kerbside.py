"""What stands along a kerb: lamps, trees, signals, furniture and parked cars."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ....arrays import length
from ..mesh import Mesh
from ..sampling import pick
from . import furniture, greenery
from .ground import CROSSING_M
from .layout import HALF_ROAD_M, PARKING_M, WALK_M, Side
from .town import Town
from .vehicles import CARS

BUSY = ("bench", "bin", "bicycles", "bicycles", "planter", "planter", "sign", "hydrant", "post", "bench")
QUIET = ("", "", "", "", "", "", "sign", "hydrant", "post", "bin")
_SLOT_M = 3.1
_BACK_M = 0.8
_CLEAR_OF_CROSSING_M = CROSSING_M + 4.5 - HALF_ROAD_M
# A bus cuts the corners of the ring road, and takes this long to straighten.
_CLEAR_OF_RING_M = 24.0


def line_kerb(town: Town, side: Side, things: tuple[str, ...], parked: float, bus_stop: bool) -> None:
    """`things` are drawn for the gaps between lamps and trees, and `parked` is the share of bays taken."""
    town.walkways.append(side.strip((WALK_M[0], side.length_m - WALK_M[0]), WALK_M))
    if not side.inner:
        for along_m in np.arange(10, side.length_m - 8, 26):
            town.lamp(side.at(along_m, _BACK_M), side.angle_rad)
        return
    leaving = bool(length(side.at(0, 0)) < length(side.at(side.length_m, 0)))

    def along(from_crossroads_m: float) -> float:
        return from_crossroads_m if leaving else side.length_m - from_crossroads_m

    _crossing(town, side, along, leaving)
    for slot, out_m in enumerate(np.arange(_CLEAR_OF_CROSSING_M + 1, side.length_m - 6, _SLOT_M)):
        along_m = along(out_m)
        if bus_stop and slot in (2, 3):
            if slot == 2:
                shelter = partial(furniture.bus_stop, town.rng, town.ironwork)
                town.put("Bus stop", "furniture", shelter, side.at(along(out_m + 1.5), 0.9), side.angle_rad)
        elif slot % 6 == (0 if leaving else 4):
            town.lamp(side.at(along_m, 0.55), side.angle_rad)
        elif slot % 6 == (3 if leaving else 1):
            town.tree(side.at(along_m, 0.9))
            town.put("Tree pit", "ground", greenery.tree_pit, side.at(along_m, 0.9), side.angle_rad)
        elif side.central(along_m):
            furnish(town, pick(town.rng, things), side, along_m, _BACK_M)
    for out_m in np.arange(_CLEAR_OF_CROSSING_M + 3, side.length_m - _CLEAR_OF_RING_M + 3, 6.0):
        if town.rng.random() < parked and not (bus_stop and out_m < 27):
            design = pick(town.rng, CARS)
            front_m, rear_m, _ = design.bounds
            place = side.at(
                along(out_m) - (front_m + rear_m) / 2 + town.rng.uniform(-0.3, 0.3), 0.05 - PARKING_M / 2, 0
            )
            town.garage.put(design, place, side.angle_rad + town.rng.normal(0, 0.008))


def _crossing(town: Town, side: Side, along: Callable[[float], float], leaving: bool) -> None:
    middle_m = CROSSING_M - HALF_ROAD_M
    for out_m in (middle_m - 1.8, middle_m + 1.8):
        town.put(
            "Bollard", "furniture", partial(furniture.bollard, town.ironwork), side.at(along(out_m), 0.45)
        )
    place = side.at(along(middle_m + 2.7), 0.55)
    on_main = abs(np.cos(side.angle_rad)) > 0.5
    if not leaving:
        name = "Green light" if on_main else "Red light"
        town.put(name, "traffic light", partial(furniture.traffic_light, on_main), place, side.angle_rad)
    elif on_main:
        town.put("Street name", "sign", partial(furniture.name_post, town.rng), place, side.angle_rad + np.pi)


def furnish(town: Town, thing: str, side: Side, along_m: float, back_m: float) -> None:
    """One of `BUSY`, at most 2.8 m long and 1.2 m deep. It has its back to the road."""
    rng, iron = town.rng, town.ironwork

    def put(
        name: str, category: str, make: Callable[[], Mesh], variants: int = 1, turn_rad: float = 0
    ) -> None:
        town.put(name, category, make, side.at(along_m, back_m), side.angle_rad + turn_rad, 1, variants)

    if thing == "bench":
        put("Bench", "furniture", partial(furniture.bench, rng, iron), turn_rad=np.pi)
    elif thing == "bin":
        put("Bin", "furniture", partial(furniture.litter_bin, iron))
    elif thing == "planter":
        put("Planter", "plant", partial(greenery.planter, rng), 2, rng.uniform(0, 6))
    elif thing == "sign":
        put("Road sign", "sign", lambda: furniture.road_sign(rng, int(rng.integers(3))), 4)
    elif thing == "hydrant":
        put("Hydrant", "furniture", furniture.hydrant)
    elif thing == "post":
        put("Post box", "furniture", partial(furniture.post_box, rng))
    elif thing == "bicycles":
        put("Cycle stand", "furniture", furniture.cycle_stand)
        for sign in (-1, 1)[: rng.integers(1, 3)]:
            place = side.at(along_m + rng.uniform(-0.15, 0.15), back_m + 0.2 * sign)
            town.put(
                "Bicycle",
                "bicycle",
                partial(furniture.bicycle, rng),
                place,
                side.angle_rad + np.pi * (sign < 0),
                1,
                4,
            )
