"""STMaps: for each pixel of the result, where to read the input, from (0, 0) at bottom left to (1, 1)."""

import json
from dataclasses import replace

import numpy as np

from ...arrays import Floats
from ...errors import InfluxError
from ...io.exr import encode_exr
from ...optics.cameras import Camera, frame_outline
from ...optics.ray_map import ray_map
from ..labels import cameras_of
from .folders import Files
from .source import Source

_NOWHERE = -1.0
_OUTLINE_POINTS = 64
_FILTER_PX = 2
_MAX_MARGIN = 1
"""Of the frame's side. A lens that sees 180° would need a plate without end."""


def stmap_files(source: Source) -> Files:
    """One pair whose undistorted plate has the frame's own size and K, and one with overscan if it needs any."""
    lenses, numbers = cameras_of(list(source.labels.values())), range(1, len(source.labels) + 1)
    check_invertible(lenses, numbers, str(source.video.folder))
    yield from stmap_pairs(lenses, lenses.pinhole(), numbers)
    if (wide := with_overscan(lenses)).size != lenses.size:
        yield from stmap_pairs(lenses, wide, numbers, "_overscan")
        margin = (np.subtract(wide.size, lenses.size) // 2).tolist()
        yield "overscan.json", json.dumps({"size": wide.size, "margin": margin}).encode()


def stmap_pairs(lenses: Camera, undistorted: Camera, numbers: range, ending: str = "") -> Files:
    for index, number in enumerate(numbers):
        lens, pinhole = lenses[index], undistorted[index]
        for name, cameras in (
            (f"undistort{ending}", (lens, pinhole)),
            (f"redistort{ending}", (pinhole, lens)),
        ):
            s, t = np.moveaxis(_st(*cameras), -1, 0)
            channels, aspect = {"R": s, "G": t, "B": np.zeros_like(s)}, lens.K[1, 1] / lens.K[0, 0]
            yield (
                f"{name}/{name}.{number:04d}.exr",
                encode_exr(channels, "influx-rig export --to stmap", aspect),
            )


def check_invertible(lenses: Camera, numbers: range, name: str) -> None:
    for index in lenses.folding_frames():
        raise InfluxError(f"The distortion of frame {numbers[index]} of {name} has no inverse.")


def with_overscan(lenses: Camera) -> Camera:
    """The pinhole cameras whose frame has grown evenly, by whole pixels, to hold all that any frame shows."""
    needed = _margin_px(lenses)
    margin = np.where(needed > 0.01, np.ceil(needed) + _FILTER_PX, 0)
    left, top = np.minimum(margin, _MAX_MARGIN * np.array(lenses.size)).astype(int).tolist()
    K, (width, height) = lenses.K.copy(), lenses.size
    K[:, :2, 2] += left, top
    return replace(lenses.pinhole(), K=K, size=(width + 2 * left, height + 2 * top))


def overscan_notes(lenses: Camera, undistorted: Camera) -> list[str]:
    if (_margin_px(lenses) <= _MAX_MARGIN * np.array(lenses.size)).all():
        return []
    width, height = undistorted.size
    return [f"The lens sees more than an undistorted plate of {width}×{height} holds, so its edges are cut."]


def _margin_px(lenses: Camera) -> Floats:
    rays = lenses[:, None].unproject(frame_outline(lenses.size, _OUTLINE_POINTS))
    pinholes, half = lenses.pinhole()[:, None], np.array(lenses.size) / 2
    beyond = np.abs(pinholes.project(rays) - half) - half
    return np.where(pinholes.sees(rays)[..., None], beyond, np.inf).max(axis=(0, 1))


def _st(source: Camera, result: Camera) -> Floats:
    rays, (width, height) = np.moveaxis(ray_map(result), 0, -1), source.size
    st = source.project(rays.astype(float)) / [width, -height] + [0, 1]
    # Past its limit a lens's formula turns back, and would show the picture a second time.
    return np.where(source.sees(rays)[..., None], st, _NOWHERE)
