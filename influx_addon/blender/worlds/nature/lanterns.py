"""Lanterns on posts, which line the trail after dark."""

import numpy as np

from ..mesh import UP, Mesh, join
from ..paint import Finish, Paint
from ..shapes import box, cylinder, lathe, rod
from ..stage import Stage
from .terrain import Terrain

_FLAME = np.array([1.0, 0.62, 0.28])
_POWER_W = 70.0
_POST_M = 1.15
_IRON = Paint.of(Finish.SATIN, "1d1c1b")


def line_trail(stage: Stage, terrain: Terrain) -> None:
    """They stand at its edges, where nothing grows tall."""
    ahead_m = np.arange(-28, 29, 7.0)
    places = terrain.trail(ahead_m, 0.75 * (-1) ** np.arange(len(ahead_m)))
    places += terrain.height(places)[:, None] * UP
    places = places[places[:, 2] > 0.1]
    stage.add("Lantern posts", _post().copies(places))
    glass = lathe(Paint.of(Finish.GLOW, "ffd9a0"), [(0.05, 0.02), (0.075, 0.2)], 6).at(z=_POST_M)
    frame = _frame().at(z=_POST_M)
    stage.add("Lanterns", (glass + frame).copies(places)).visible_shadow = False
    for place in places:
        stage.mark_bulb(place + (_POST_M + 0.35) * UP, _FLAME, _POWER_W)


def _post() -> Mesh:
    return box(Paint.of(Finish.WOOD, "6e5039"), (0.07, 0.07, _POST_M + 0.2), (0, 0, -0.2), 0.006)


def _frame() -> Mesh:
    bar = rod(_IRON, (0.052, 0, 0.02), (0.077, 0, 0.2), 0.005)
    roof = lathe(_IRON, [(0, 0.2), (0.1, 0.2), (0.02, 0.27), (0, 0.3)], 6)
    return join([cylinder(_IRON, 0.06, 0.02, 6), roof, *(bar.turned(k * np.pi / 3) for k in range(6))])
