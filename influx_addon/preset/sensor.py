"""A preset's camera, as drawn for its seed."""

from dataclasses import fields

from ..optics.sensor.control import SensorModel
from .schema import SETTINGS, Preset

PROCESSING = tuple(f"sensor.{field.name}" for field in fields(SensorModel))
_IDLE_ALONE = ("sensor.max_gain", "sensor.lag_s", "sensor.headroom")


def has_sensor(preset: Preset) -> bool:
    return any(
        SETTINGS[key].of(preset) != SETTINGS[key].default for key in PROCESSING if key not in _IDLE_ALONE
    )


def draw_sensor(preset: Preset) -> SensorModel:
    return SensorModel(*map(preset.draw, PROCESSING))
