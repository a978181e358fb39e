"""Whether a scene is a room, with or without a ceiling, and how large."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..motion.geometry.rays import Hits
from .probe import AFAR, LEVEL, UPRIGHT, Probe, Z, ring

_AROUND = ring(12)


@dataclass(frozen=True)
class Room:
    height: float
    width: float
    furnished: bool
    """Things stand on its floor. Without them it may as well be the inside of a solid."""
    furniture_heights: tuple[float, float]
    """Of the lower and the taller pieces, or 0 if none was met."""
    cutaway: bool
    """It has only two walls, as a model's backdrop may."""


def find_room(probe: Probe) -> Room | None:
    """The furnished room around the landmarks, or else the one that they span."""
    around = _spanned_room(wide) if (wide := probe.widened()) else None
    return around if around and around.furnished and not around.cutaway else _spanned_room(probe)


def _spanned_room(probe: Probe) -> Room | None:
    """The room, if most places high over the floor have walls around them. Among houses they do not."""
    stations = np.concatenate([probe.grid(9, 0.65), probe.grid(10, 0.85)])
    below = probe.cast(stations, -Z)
    stations, drop = stations[below.found], below.distance[below.found]
    level = np.abs(below.normal[below.found, 2]) > LEVEL
    if len(stations) < 20:
        return None
    walls = probe.cast(stations[:, None], _AROUND)
    walls = Hits(np.where(walls.distance < AFAR * probe.sides.max(), walls.distance, np.inf), walls.normal)
    upright = walls.found & (np.abs(walls.normal[..., 2]) < UPRIGHT)
    walled = (walls.found.mean(axis=1) > 0.65) & (upright.mean(axis=1) > 0.55)
    if cutaway := bool(walled.mean() < 0.55):
        # Its walls reach the top all along, which a few towers do not.
        rim = probe.cast(probe.grid(6, 0.95)[:, None], _AROUND)
        if (rim.found & (np.abs(rim.normal[..., 2]) < UPRIGHT)).mean() < 0.38:
            return None
        walled = (upright.mean(axis=1) > 0.3) & (drop > 0.2 * probe.sides[2])
    if walled.mean() < (0.8 if cutaway else 0.55) or level[walled].mean() < 0.5:
        return None
    stations, drop, reach = stations[walled], drop[walled], walls.distance[walled]
    above = probe.cast(stations, Z)
    across = reach[:, :6] + reach[:, 6:]
    width = max(float(probe.sides[:2].max()), _percentile(across[np.isfinite(across)], 75))
    # What lies far over the walls is a sky dome.
    is_curved = np.abs(above.normal[:, 2]) < 0.9999
    rise = np.where(
        above.distance < 2 * np.where(is_curved, probe.sides[2], width),
        above.distance,
        probe.low[2] + probe.sides[2] - stations[:, 2],
    )
    height = float(np.percentile(drop + rise, 70))
    over_floor = np.abs(drop + rise - height) < 0.1 * height
    low_down = stations[over_floor] - (drop[over_floor, None] - 0.1 * height) * Z
    blocked = probe.cast(low_down[:, None], _AROUND).distance < 0.85 * reach[over_floor]
    tops = height - (drop + rise)
    tops = tops[tops > 0.02 * height]
    return Room(
        height=height,
        width=width,
        furnished=bool(blocked.sum() > 0.03 * blocked.size),
        furniture_heights=(_percentile(tops, 25), _percentile(tops, 95)),
        cutaway=cutaway,
    )


def _percentile(values: Floats, percent: float) -> float:
    return float(np.percentile(values, percent)) if len(values) else 0.0
