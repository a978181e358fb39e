"""A preset and its settings. YAML checks, `--set`, Blender's properties and the reference derive from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from operator import attrgetter
from typing import Any

import numpy as np

from .kinds import (
    DrawnChoice,
    DrawnNumber,
    Kind,
    Span,
)
from .sections.camera import Focus, Lens, Sensor, Zoom
from .sections.output import Render, Video
from .sections.staging import CameraPath, Multicam, SceneSettings

DRAWN_AT_ONCE = ("video.fps", "zoom.style", "focus.style", "path.style", "path.speed_m_s", "render.exposure")
"""Settings that are drawn before a video is begun, so that its record holds what was drawn."""


@dataclass(frozen=True)
class Preset:
    video: Video = Video()
    sensor: Sensor = Sensor()
    zoom: Zoom = Zoom()
    focus: Focus = Focus()
    lens: Lens = Lens()
    path: CameraPath = CameraPath()
    scene: SceneSettings = SceneSettings()
    render: Render = Render()
    multicam: Multicam = Multicam()
    chosen: frozenset[str] = field(default=frozenset(), compare=False, repr=False)
    """The keys that the user set, as against a bundled preset."""

    def changed(self, values: Mapping[str, Any]) -> "Preset":
        """A copy with already parsed values put at dotted keys. `load_preset` is the checked way in."""
        preset = self
        for key, value in values.items():
            section, name = key.split(".")
            preset = replace(preset, **{section: replace(getattr(preset, section), **{name: value})})
        return preset

    def rng(self, purpose: str) -> np.random.Generator:
        """A generator of its own for each purpose, so that one setting never shifts another's draws."""
        return np.random.default_rng([self.video.seed, *purpose.encode()])

    def draw(self, key: str) -> Any:
        """This seed's value of a setting that may be a range or a list to draw from."""
        kind, held, rng = SETTINGS[key].kind, SETTINGS[key].of(self), self.rng(key)
        if isinstance(kind, Span) and held:
            low, high = held
            return int(rng.integers(low, high + 1)) if kind.whole else float(rng.uniform(low, high))
        if isinstance(kind, DrawnChoice) and isinstance(held, tuple):
            return held[rng.integers(len(held))]
        if isinstance(kind, DrawnNumber) and isinstance(held, tuple):
            return round(float(rng.uniform(*held)), 3) if len(held) == 2 else held[rng.integers(len(held))]
        return held

    def drawn(self) -> "Preset":
        """One video's preset, in which each setting of `DRAWN_AT_ONCE` is a single value."""
        return self.changed({key: self.draw(key) for key in DRAWN_AT_ONCE})


@dataclass(frozen=True)
class Setting:
    key: str
    kind: Kind
    label: str
    help: str
    default: Any

    def of(self, preset: Preset) -> Any:
        return attrgetter(self.key)(preset)


SETTINGS = {
    key: Setting(key, default=entry.default, **entry.metadata)
    for section in fields(Preset)
    if is_dataclass(section.default)
    for entry in fields(getattr(Preset(), section.name))
    for key in [f"{section.name}.{entry.name}"]
}
