"""Tracing one camera's empty room: its image, its depth, and which lamp lights each pixel."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from ...arrays import Floats, unit
from ...multicam.compositing.canvas import SAMPLES, Canvas, Pixels
from ...multicam.compositing.plates import Plate
from ..changes import Changes
from ..render.passes import first_hits_only
from ..versions import EMISSION_PASS, ENVIRONMENT_PASS
from .fixed_camera import FixedCamera

_SKY = 1e9
_WINDOW_PX = 11
_MIN_CONTRAST = 0.05


def trace_plate(fixed_camera: FixedCamera, canvas: Canvas, lamps: Sequence[Any]) -> Plate:
    fixed_camera.take(canvas.sensor)
    shown, linear = fixed_camera.shown_pixels(), np.nan_to_num(fixed_camera.linear_pixels())
    exposed = fixed_camera.gain * cv2.resize(
        linear, None, fx=1 / canvas.stride, fy=1 / canvas.stride, interpolation=cv2.INTER_AREA
    )
    normals, shares = _direct_light(fixed_camera, canvas, lamps, exposed / fixed_camera.gain)
    return Plate(shown, trace_inverse_depth(fixed_camera, canvas), exposed, normals, shares)


def trace_inverse_depth(fixed_camera: FixedCamera, canvas: Canvas) -> Floats:
    with Changes() as changes:
        first_hits_only(changes, fixed_camera.scene, fixed_camera.layer)
        changes.set(fixed_camera.layer, use_pass_position=False, use_pass_normal=False)
        fixed_camera.take(canvas.sensor, SAMPLES)
        depth = fixed_camera.passes()["Depth.Z"]
    return np.where(
        (depth > 0) & (depth < _SKY), 1 / np.maximum(depth * fixed_camera.unit_m, 1e-6), 0
    ).astype(np.float32)


def _direct_light(
    fixed_camera: FixedCamera, canvas: Canvas, lamps: Sequence[Any], whole: Floats
) -> tuple[Floats, Pixels]:
    """The normals, and the shares of `whole`, from a render with no bounces and a light group for each lamp."""
    layer, names = fixed_camera.layer, [f"influx{number}" for number in range(len(lamps))]
    with Changes() as changes:
        # The fewest samples with which one lamp of many is found in most pixels.
        samples = max(fixed_camera.samples, min(2 * len(lamps), 4 * fixed_camera.samples))
        changes.set(fixed_camera.scene.cycles, max_bounces=0, use_denoising=False, samples=samples)
        changes.set(layer, use_pass_normal=True, use_pass_emit=True, use_pass_environment=True)
        for lamp, name in zip(lamps, names, strict=True):
            changes.callback(layer.lightgroups.remove, layer.lightgroups.add(name=name))
            changes.set(lamp, lightgroup=name)
            # Cycles 4 would not notice the group by itself.
            lamp.data.update_tag()
        fixed_camera.take(canvas.sensor, 1 / canvas.stride)
        channels = fixed_camera.passes()

    def colour(name: str) -> Floats:
        return np.nan_to_num(np.stack([channels[f"{name}.{band}"] for band in "RGB"], axis=-1))

    glow, shares = colour("Combined") - colour(EMISSION_PASS) - colour(ENVIRONMENT_PASS), []
    for name in names:
        glow -= (direct := colour(f"Combined_{name}"))
        shares.append(_share(direct, whole))
    normals = unit(np.nan_to_num(np.stack([channels[f"Normal.{axis}"] for axis in "XYZ"], axis=-1)))
    return normals, np.array([*shares, _share(glow, whole)])


def _share(noisy: Floats, whole: Floats) -> Pixels:
    """A guided filter: nearby, a part of the light is close to a straight-line function of the denoised whole."""

    def mean(values: Floats) -> Any:
        return cv2.blur(values, (_WINDOW_PX, _WINDOW_PX))

    part, whole = noisy.astype(float), whole.astype(float) + 1e-12
    mean_part, mean_whole = mean(part), mean(whole)
    # Where the whole hardly varies, the line goes through zero.
    prior = _MIN_CONTRAST**2 * mean_whole
    slope = mean(part * whole) - mean_part * (mean_whole - prior)
    slope /= np.maximum(mean(whole * whole) - mean_whole * (mean_whole - prior), 1e-24)
    fitted = mean(slope) + mean(mean_part - slope * mean_whole) / whole
    return np.rint(255 * np.clip(fitted, 0, 1)).astype(np.uint8)
