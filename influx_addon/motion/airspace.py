"""Where a drone flies: over the places where one could stand, under the ceiling or under the open sky."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..errors import InfluxError
from .free_space import FreeSpace
from .geometry.rays import UP

_ALTITUDE_M = (4.0, 50.0)
_BAND = np.array([0.7, 1.4])
_OPEN_MARGIN_M = 1.0
_MAX_ROOFLESS_ROOM_M = 20.0


def airspaces(
    ground: FreeSpace, height_m: tuple[float, float] | None, rng: np.random.Generator
) -> Iterator[FreeSpace]:
    """The `ground` space lifted to `height_m` or else to a drawn altitude, and then to lower ones."""
    if ground.height_m is None:
        yield ground
        return
    below, above = (ground.surfaces.cast(ground.stations, way, 0).distance for way in (-UP, UP))
    floors, headroom = ground.stations - below[:, None] * UP, below + above
    # A street has walls as a room has, but it is long and under the sky.
    street = np.isinf(above).mean() > 0.5 and ground.size_m > _MAX_ROOFLESS_ROOM_M
    if ground.indoors and not street:
        walls_m = np.percentile(ground.landmarks[:, 2], 99) - floors[:, 2]
        top = float(np.median(np.where(np.isinf(above), walls_m, headroom))) - 1.5 * ground.clearance_m
        space, bands = replace(ground, reaches_over=True), [np.array([0.7, 1]) * top]
    else:
        margin_m = max(ground.margin_m, min(_OPEN_MARGIN_M, ground.size_m / 30))
        space = replace(ground, indoors=False, flies=True, margin_m=margin_m)
        highest = float(np.clip(0.7 * ground.size_m, *_ALTITUDE_M))
        altitude = np.exp(rng.uniform(np.log(_ALTITUDE_M[0]), np.log(highest)))
        bands = [_BAND * altitude, _BAND * altitude / 2]
    lifted = [
        each
        for band in ([np.array(height_m)] if height_m else bands)
        if (each := _lifted(space, floors, headroom, band, rng))
    ]
    if height_m and not lifted:
        raise InfluxError(f"A drone has no room {height_m[0]:g} m over the floor. Change path.height_m.")
    yield from lifted if height_m else [*lifted, ground]


def _lifted(
    space: FreeSpace, floors: Floats, headroom: Floats, band: Floats, rng: np.random.Generator
) -> FreeSpace | None:
    low, high = map(float, band)
    heights = rng.uniform(low, high, len(floors))
    stations = (floors + heights[:, None] * UP)[heights < headroom]
    stations = stations[space.fits(stations, 0, space.margin_m)] if len(stations) else stations
    return replace(space, stations=stations, height_m=(low, high)) if len(stations) >= 3 else None
