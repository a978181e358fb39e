"""What a preset adds to an open scene before a shot is planned in it."""

from bpy.types import Scene

from ...preset.schema import SETTINGS, Preset
from ..scene.timeline import scene_name
from ..worlds.conditions import Conditions

_FOUND_IN = {
    "wind": "built-in worlds with plants",
    "rooms": "the indoors world",
    "vehicles": "scenes with lanes, such as the street world",
}


def bring_to_life(scene: Scene, preset: Preset) -> list[str]:
    """Returns notes that name what the preset asks for in vain."""
    notes, has = [], Conditions.of(scene)
    for name, asked in Conditions.draw(preset).unusual().items():
        low, high = SETTINGS[f"scene.{name}"].of(preset) if name in _FOUND_IN else (None, None)
        if asked and low is not None and not (low <= getattr(has, name) <= high):
            notes.append(f"scene.{name} is ignored in {scene_name(scene)}: it is for {_FOUND_IN[name]}")
    return notes
