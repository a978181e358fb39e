"""Routes for all walkers, which touch neither the room nor each other.

Whoever reaches the end of their route adds a straight leg towards their goal that avoids every other route,
and the place where it ends. So waiting is always safe, and no choice ever has to be taken back.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ...arrays import Floats, length
from ...errors import InfluxError
from ..curves import smooth
from . import grids
from .floor import CLEARANCE_M, Floor
from .gait import Walk

SPACING_M = 0.75
"""Between two routes at any time, before their corners are rounded."""
_TICK_S = 0.1
_FINE = 3
_LEAD_S = 3.0
_ROUNDING_S = 0.2
_GOALS = 48
_ARRIVED_M = 0.9
_PATIENCE = 3
_AREA_EACH_M2 = 0.6
_TURNS_RAD = np.radians(
    [0, *(side * turn for turn in (8, 18, 30, 45, 62, 85, 115, 150) for side in (1, -1)), 180]
)
_LEG_TICKS = np.array([3, 6, 10, 16])


@dataclass
class _Walker:
    speed_m_s: float
    heading_rad: float
    goal: int
    tick: int = 0
    """Where their route ends so far."""
    setbacks: int = 0


def plan_walks(
    floor: Floor,
    appeal: Floats,
    scales: Floats,
    duration_s: float,
    rng: Generator,
    starts: Floats | None = None,
    goal_count: int = _GOALS,
) -> list[Walk]:
    """One walk for each figure's scale. `appeal` weighs each walkable cell as a place to go to."""
    places = floor.places(floor.walkable)
    starts = _starts(floor, places, appeal, len(scales), rng) if starts is None else starts
    goals = places[rng.choice(len(places), goal_count, p=appeal / appeal.sum())]
    to_goal = _distance_fields(floor, goals)
    ticks = int(np.ceil((duration_s + 2 * _LEAD_S) / _TICK_S))
    routes = np.repeat(starts[:, None], ticks + 2 * _LEG_TICKS[-1], axis=1)
    # People stroll where there is little room.
    pace = float(np.interp(floor.area_m2 / len(scales), (1, 8), (0.65, 1)))
    walkers = [
        _Walker(
            pace * scale * rng.uniform(1.05, 1.35), rng.uniform(-np.pi, np.pi), int(rng.integers(goal_count))
        )
        for scale in scales
    ]
    while (walker := walkers[index := int(np.argmin([w.tick for w in walkers]))]).tick < ticks:
        left = to_goal[:, *floor.cells(routes[index, walker.tick])]
        if left[walker.goal] < _ARRIVED_M or walker.setbacks >= _PATIENCE:
            odds = np.minimum(left, 8) ** 2 + 1e-6
            walker.goal, walker.setbacks = int(rng.choice(goal_count, p=odds / odds.sum())), 0
        _extend(floor, routes, index, walker, to_goal[walker.goal], rng)
    return [
        _rounded(route[:ticks], walker, scale, rng)
        for route, walker, scale in zip(routes, walkers, scales, strict=True)
    ]


def start_places(places: Floats, appeal: Floats, count: int, rng: Generator) -> Floats:
    """`count` of the places that lie well apart, or as many as there is room for."""
    chosen: list[Floats] = []
    odds = appeal.copy()
    while len(chosen) < count and odds.any():
        chosen.append(places[rng.choice(len(places), p=odds / odds.sum())])
        odds[length(places - chosen[-1]) < 1.1 * SPACING_M] = 0
    return np.array(chosen)


def _starts(floor: Floor, places: Floats, appeal: Floats, count: int, rng: Generator) -> Floats:
    chosen = start_places(places, appeal, min(count, int(np.ceil(floor.area_m2 / _AREA_EACH_M2))), rng)
    if len(chosen) < count:
        raise InfluxError(
            f"The free floor ({floor.area_m2:.0f} m²) has room for {len(chosen)} walkers, not {count}. "
            "Lower multicam.walkers."
        )
    return chosen


def _distance_fields(floor: Floor, goals: Floats) -> Floats:
    """For each goal, a map of the metres to it. A metre along a wall counts for more."""
    toll = np.where(floor.walkable, np.interp(floor.room_m, (CLEARANCE_M, 0.8), (1.6, 1)), np.inf)
    return grids.distance_fields(toll, floor.cell_m, floor.cells(goals)).astype(np.float32)


def _extend(
    floor: Floor, routes: Floats, index: int, walker: _Walker, to_goal: Floats, rng: Generator
) -> None:
    """Add the best leg that is free, or else a wait."""
    here, longest = routes[index, walker.tick].copy(), _LEG_TICKS[-1]
    headings = walker.heading_rad + _TURNS_RAD + rng.normal(0, 0.04)
    along = np.stack([np.cos(headings), np.sin(headings)], axis=-1)
    stride_m = walker.speed_m_s * _TICK_S
    lines = here + along[:, None] * (stride_m * np.arange(1, 2 * longest + 1) / 2)[:, None]
    open_to = np.cumprod(floor.walkable[floor.cells(lines)], axis=1)[:, 2 * _LEG_TICKS - 1]
    turn, leg = np.nonzero(open_to)
    ticks = _LEG_TICKS[leg]
    # A sharp turn is made on the spot, which also keeps the rounding from cutting the corner.
    pauses = np.rint(np.maximum(np.abs(_TURNS_RAD[turn]) - 0.7, 0) / 0.35).astype(int)
    gone = np.clip(np.arange(2 * longest) - pauses[:, None], 0, ticks[:, None]) * stride_m
    trials = here + along[turn, None] * gone[..., None]
    others = np.delete(routes[:, walker.tick : walker.tick + 2 * longest], index, axis=0)
    others = others[length(others - here).min(axis=1) < longest * stride_m + 2 * SPACING_M]
    gaps = length(trials[:, None] - others).min(axis=(1, 2), initial=np.inf)
    gain = to_goal[floor.cells(here)] - to_goal[floor.cells(trials[:, -1])]
    merit = gain / (ticks * stride_m + 0.4) - 0.3 * np.abs(_TURNS_RAD[turn]) + 0.5 * np.minimum(gaps, 1.2)
    if not (free := gaps >= SPACING_M).any():
        walker.tick, walker.setbacks = walker.tick + 3, walker.setbacks + 1
        return
    best = int(np.where(free, merit, -np.inf).argmax())
    routes[index, walker.tick :] = trials[best, -1]
    routes[index, walker.tick : walker.tick + 2 * longest] = trials[best]
    walker.tick += int(pauses[best] + ticks[best])
    walker.heading_rad = headings[turn[best]]
    walker.setbacks += int(gain[best] <= 0)


def _rounded(route: Floats, walker: _Walker, scale: float, rng: Generator) -> Walk:
    step_s = _TICK_S / _FINE
    fine = np.arange(_FINE * (len(route) - 1) + 1)
    places = np.column_stack([np.interp(fine, _FINE * np.arange(len(route)), axis) for axis in route.T])
    moves = np.diff(places, axis=0, append=places[-1:])
    moving = np.flatnonzero(length(moves) > 1e-9)
    headings = np.full(len(fine), walker.heading_rad)
    if len(moving):
        headings = np.interp(fine, moving, np.unwrap(np.arctan2(moves[moving, 1], moves[moving, 0])))
    # Steps quicken with the root of the speed.
    cycle_s = 1.06 * scale * np.sqrt(1.2 / walker.speed_m_s)
    sigma = _ROUNDING_S / step_s
    return Walk(
        fine * step_s - _LEAD_S, smooth(places, sigma), smooth(headings, sigma), cycle_s, rng.random()
    )
