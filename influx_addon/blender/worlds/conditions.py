"""What a world is built with besides its seed. The scene keeps it, for all that is added or rendered later."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, fields, replace

from bpy.types import Scene

from ...errors import InfluxError
from ...preset.schema import SETTINGS, Preset

_PROPERTY = "influx_conditions"


@dataclass(frozen=True)
class Conditions:
    """One value of each `scene` setting of the same name."""

    time_of_day: str = "day"
    wind: float = 0.0
    rooms: int = 1
    vehicles: int = 0

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            try:
                if isinstance(value, list | tuple):
                    raise ValueError("must be one value here. Conditions.draw draws it from a preset")
                parsed = SETTINGS[f"scene.{name}"].kind.parse(value)
            except ValueError as error:
                raise InfluxError(f"{name} {error}") from None
            object.__setattr__(self, name, parsed[0] if isinstance(parsed, tuple) else parsed)

    @classmethod
    def draw(cls, preset: Preset) -> "Conditions":
        return cls(**{entry.name: preset.draw(f"scene.{entry.name}") for entry in fields(cls)})

    @classmethod
    def of(cls, scene: Scene) -> "Conditions":
        with suppress(InfluxError, TypeError, ValueError):
            return cls(**json.loads(scene.get(_PROPERTY, "{}")))
        return cls()

    def unusual(self) -> dict[str, str | float]:
        """Those that are not at their defaults."""
        return {name: value for name, value in asdict(self).items() if value != getattr(Conditions, name)}

    def store(self, scene: Scene, **changed: object) -> None:
        scene.pop(_PROPERTY, None)
        if unusual := replace(self, **changed).unusual():  # type: ignore[arg-type]
            scene[_PROPERTY] = json.dumps(unusual)
