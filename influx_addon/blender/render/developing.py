"""The sensor over a video's frames. Each frame's sidecar holds all that the next one needs to go on from it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ...arrays import Floats
from ...dataset import layout
from ...dataset.record import frame_rate
from ...dataset.sensor_labels import ambient_of, read_capture
from ...dataset.sidecars import DAMAGE
from ...errors import InfluxError
from ...optics.cameras import Camera
from ...optics.sensor.control import Capture
from ...optics.sensor.processing import Picture, develop
from ...preset.schema import Preset
from ...preset.sensor import draw_sensor, has_sensor

ViewTransform = Callable[[Floats], Picture]
Develop = Callable[[Floats, float, ViewTransform], tuple[Picture, Capture]]
"""Takes linear RGB, the scene's exposure in stops, and what shows linear RGB at that exposure."""
_MAX_LIGHT = 1e6


def stored_capture(folder: Path, number: int) -> Capture | None:
    try:
        return read_capture(layout.frame_path(folder, layout.CAMVIEW, number, ".npz"))
    except DAMAGE:
        return None


def frame_sensor(
    preset: Preset, folder: Path, record: dict[str, Any], number: int, camera: Camera
) -> Develop | None:
    """A frame depends on the seed, its own pixels and the last frame's sidecar, and so not on where a run began."""

    def through_sensor(linear: Floats, stops: float, show: ViewTransform) -> tuple[Picture, Capture]:
        last = stored_capture(folder, number - 1)
        if number > 1 and not last:
            raise InfluxError(f"Frame {number - 1} of {folder} has lost its sidecar meanwhile. Run again.")
        scale = np.float32(2**stops)
        # Glare would spread one NaN over the frame, and the meter would hand it on to every later frame.
        light = np.fmin(np.fmax(linear * scale, 0), _MAX_LIGHT)
        circle = None if camera.model.perspective else camera.lit_pixels()
        capture = draw_sensor(preset).capture(light, ambient_of(record), last, 1 / frame_rate(record), circle)
        rng = preset.rng(f"sensor noise {number}")
        return develop(light, capture, rng, lambda signal: show(signal / scale), circle), capture

    return through_sensor if has_sensor(preset) else None
