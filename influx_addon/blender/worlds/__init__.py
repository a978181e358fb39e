"""The built-in scenes, made from a seed with no downloads. Metres, Z up."""

import bpy
import numpy as np

from ...errors import InfluxError
from ..world_names import WORLDS
from .conditions import Conditions
from .indoors import build_indoors
from .lamps import switch_on
from .nature import build_nature
from .street import LANES, WALKWAYS, build_street
from .warehouse import build_warehouse

_BUILDERS = dict(zip(WORLDS, (build_indoors, build_nature, build_warehouse, build_street), strict=True))
_ONLY_IN = {"rooms": {"indoors"}, "wind": {*WORLDS} - {"warehouse"}}


def build_world(name: str, seed: int, conditions: Conditions | None = None) -> None:
    """Fill the current, empty scene with geometry, lights and a sky. It gets no camera.

    Consecutive seeds take the kinds of room or landscape in turn, so that even a few videos cover them all.
    """
    if name not in _BUILDERS:
        raise InfluxError(f"There is no built-in world called {name!r}. Choose one of {', '.join(WORLDS)}.")
    scene = bpy.context.scene
    assert scene is not None
    for left_by_a_street in (LANES, WALKWAYS):
        scene.pop(left_by_a_street, None)
    # Vehicles come with a shot, whose length they need.
    lacking = {"vehicles": 0} | {
        key: getattr(Conditions, key) for key, has in _ONLY_IN.items() if name not in has
    }
    (conditions or Conditions()).store(scene, **lacking)
    _BUILDERS[name](scene, np.random.default_rng(seed), seed)
    switch_on(scene)
    scene.view_settings.view_transform = "AgX"  # type: ignore[assignment]
    scene.view_settings.look = "AgX - Medium High Contrast"  # type: ignore[assignment]
