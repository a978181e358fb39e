"""Optical flow: from each pixel's centre to where its surface point lies in the next and in the last frame.

Cycles' Vector pass knows nothing of an OSL lens, so the points are carried and projected here.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..arrays import Bools, Floats, length
from ..optics.cameras import pixel_centres
from ..optics.ray_map import ray_map
from .colours import hue
from .declaration import PIXELS, Array, Frame, Pass, Values
from .hits import Hits
from .sampling import in_frame, nearest, sample

_STEPS = {"forward": 1, "backward": -1}
# The digits beyond are noise, which does not compress.
_STEPS_PER_PX = 128
_EDGE_PX = 0.1
_FAR_M = 1e15


def _compute(hits: Hits) -> Values:
    size, sky, points = hits.camera.size, hits.sky.ravel(), hits.points()
    rays = np.moveaxis(ray_map(hits.camera), 0, -1) @ np.swapaxes(hits.rotation, -1, -2)
    sky_m = _FAR_M * rays[hits.sky]

    def observe(frame: Hits, points_m: Floats) -> tuple[Floats, Bools]:
        pixels, visible = frame.observe(points_m, points.body)
        pixels[sky] = frame.camera.from_world(sky_m)[0]
        visible[sky] = in_frame(pixels[sky], size) & nearest(frame.sky, pixels[sky])
        return pixels.reshape(*hits.sky.shape, 2), visible.reshape(hits.sky.shape)

    # A ray misses its pixel's centre by a trace, which would show as flow.
    start = points.position_m.copy()
    start[sky] = sky_m
    start = hits.camera.from_world(start)[0].reshape(*hits.sky.shape, 2)
    values: Values = {}
    for name, step in _STEPS.items():
        end, visible = np.full_like(start, np.nan), np.zeros_like(hits.sky)
        if other := hits.neighbour(step):
            end, visible = observe(other, points.at(other.geometry, other.camera))
        values[name] = np.rint((end - start) * _STEPS_PER_PX) / _STEPS_PER_PX + 0.0
        values[f"{name}_visible"] = visible & np.isfinite(values[name]).all(axis=-1)
    return values


def _resample(clip: Sequence[Frame], index: int) -> Values:
    """Flow leads to the clip's neighbouring frames. At its ends it leads to the video's, warped as the end is."""
    frame, values = clip[index], dict[str, Any]()
    for name, step in _STEPS.items():
        other = clip[int(np.clip(index + step, 0, len(clip) - 1))]
        flow, visible = frame.values[name], frame.values[f"{name}_visible"]
        between = range(frame.number + step, other.number, step)
        if between or not (frame.warp.unchanged and other.warp.unchanged):
            end = frame.warp.source_pixels()
            end, visible = end + sample(flow, end).value, nearest(visible, end)
            for later in map(frame.read, between):
                onward = sample(later[name], end)
                # The flow at a hidden point is another surface's, and at an edge it may be.
                known = visible & (onward.step.max(axis=-1) < _EDGE_PX)
                visible = known & nearest(later[f"{name}_visible"], end)
                end = np.where(known[..., None], end + onward.value, np.nan)
            end, size = other.warp.move(end), frame.warp.camera.size
            flow, visible = (end - pixel_centres(size)).astype(np.float32), visible & in_frame(end, size)
        values |= {name: flow, f"{name}_visible": visible}
    return values


def _preview(frame: Frame) -> Floats:
    """Hue for the direction and saturation for the speed, darker where the next frame hides the point."""
    last = np.isnan(frame.values["forward"]).all()
    name, sign = ("backward", -1) if last else ("forward", 1)
    flow, visible = np.nan_to_num(sign * frame.values[name]), frame.values[f"{name}_visible"]
    speed = length(flow)
    strength = np.minimum(speed / max(float(np.quantile(speed, 0.99)), 1e-3), 1)[..., None]
    colour = 1 - strength * (1 - hue(np.arctan2(flow[..., 1], flow[..., 0]) / (2 * np.pi)))
    return colour * np.where(visible, 1, 0.6)[..., None]


def _fault(values: Values) -> str | None:
    sound = all(np.isfinite(values[name][values[f"{name}_visible"]]).all() for name in _STEPS)
    return None if sound else "it holds visible points whose flow is not a number"


PASS = Pass(
    "Optical flow, forward and backward, with visibility",
    _preview,
    folder="Flow",
    suffix=".npz",
    arrays={name: Array(shape=(*PIXELS, 2)) for name in _STEPS}
    | {f"{name}_visible": Array(np.bool_) for name in _STEPS},
    compute=_compute,
    follows_surfaces=True,
    fault=_fault,
    resample=_resample,
)
