"""Distortion without resampling: an OSL camera that sends each ray where the lens would."""

from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np

from ...arrays import Bools, Size
from ...dataset.labels import Label
from ...errors import InfluxError
from ...optics.models import MODELS, CameraModel
from ..changes import Changes
from ..versions import HAS_CUSTOM_CAMERAS, expose_bundled_modules
from .stand_in_lens import StandInLens

_SHADER = """
vector unproject(float xd, float yd, float limit, {arguments}) {{ {body} }}

shader influx_lens(float fx = 1, float fy = 1, float cx = 0.5, float cy = 0.5, float limit = 100, {inputs},
                   string tiles = "", int columns = 0, int rows = 0, float left = 0, float top = 0,
                   float across = 1, float down = 1, float margin = 0,
                   output point position = 0, output vector direction = 0, output color throughput = 1)
{{
  point raster = camera_shader_raster_position();
  {mask}
  vector ray = unproject((raster.x - cx) / fx, (1 - raster.y - cy) / fy, limit, {names});
  float focus = 1;
  getattribute("cam:focal_distance", focus);
  getattribute("cam:aperture_position", position);
  if (ray == vector(0)) {{
    throughput = 0;
    ray = vector(0, 0, 1);
  }}
  ray = vector(ray.x, -ray.y, ray.z) / {depth};
  {pupil}
  direction = normalize(ray * max(focus, 1e-6) - position);
}}
"""
# Each character holds six tiles, row by row. A GPU cannot read a string, so its shader lacks this.
_MASK = """
  int wanted = columns == 0;
  for (int corner = 0; corner < 4 && !wanted; corner++) {
    float x = raster.x * across - left + (corner % 2 ? margin : -margin);
    float y = (1 - raster.y) * down - top + (corner / 2 ? margin : -margin);
    int tile = int(clamp(y, 0, rows - 1)) * columns + int(clamp(x, 0, columns - 1));
    wanted = ((getchar(tiles, tile / 6) - 48) >> (tile % 6)) & 1;
  }
  if (!wanted) {
    throughput = 0;
    direction = vector(0, 0, 1);
    return;
  }
"""
# A fisheye's entrance pupil turns to face each ray. Seen edge-on, it would blur to a line at 90°.
_TURNED_PUPIL = "position -= dot(position, ray) / (1 + ray.z) * (ray + vector(0, 0, 1));"
_FILTER_REACH = {"BOX": 0.0, "GAUSSIAN": 1.5, "BLACKMAN_HARRIS": 1.0}
"""How far from its pixel's centre a ray may start, in widths of the pixel filter."""


@dataclass(frozen=True)
class Mask:
    """The square tiles of a frame that are to be traced. Rays far from all of them end at once."""

    tiles: Bools
    origin: tuple[int, int]
    side_px: int


def _shader(model: CameraModel, masks: bool) -> str:
    return _SHADER.format(
        body=model.osl,
        names=", ".join(model.coefficients),
        arguments=", ".join(f"float {name}" for name in model.coefficients),
        inputs=", ".join(f"float {name} = 0" for name in model.coefficients),
        depth="ray.z" if model.perspective else "length(ray)",
        mask=_MASK if masks else "",
        pupil="" if model.perspective else _TURNED_PUPIL,
    )


def is_supported() -> bool:
    import _cycles

    return bool(HAS_CUSTOM_CAMERAS and _cycles.with_osl)


def check_support() -> None:
    if not is_supported():
        raise InfluxError(
            f"Blender {bpy.app.version_string} cannot render distortion, which needs 4.5 or later with OSL. "
            "Set lens.model to perspective, lens.distortion to none and lens.profile to thin, and let the loader "
            "distort (docs/guides/loader.md). "
            "With lens.animation keep, click Remove Distortion in the .blend instead."
        )


class OslCamera(StandInLens):
    """It stands in for each camera's own data, whose lens shift Cycles would apply again."""

    def __init__(self, changes: Changes, scene: Any, model: str) -> None:
        expose_bundled_modules()
        super().__init__(changes, scene)
        text = changes.own(bpy.data.texts.new("influx_lens.osl"))
        text.write(_shader(MODELS[model], masks=scene.cycles.device == "CPU"))
        self._data.type, self._data.custom_mode, self._data.custom_shader = "CUSTOM", "INTERNAL", text
        # Cycles would go on without the shader.
        if not self._data.custom_bytecode or self._data.cycles_custom.get("limit") is None:
            raise InfluxError(
                "The lens's OSL shader failed to compile, so distortion cannot be rendered here"
            )
        # Blender 4.5 multiplies the aperture by the focal length in metres and 5.x does not. At 1 m they agree.
        self._data.lens = 1000

    def limit_to(self, mask: Mask | None, size: Size) -> None:
        values: dict[str, Any] = {"tiles": "", "columns": 0}
        if mask:
            cycles, side, bits = self._scene.cycles, mask.side_px, mask.tiles.ravel()
            codes = np.pad(bits, (0, -len(bits) % 6)).reshape(-1, 6) @ 2 ** np.arange(6) + ord("0")
            reach_px = _FILTER_REACH[cycles.pixel_filter_type] * cycles.filter_width
            values = {
                "tiles": codes.astype(np.uint8).tobytes().decode(),
                "margin": max(reach_px - 0.5, 0) / side,
            }
            values["rows"], values["columns"] = mask.tiles.shape
            values["left"], values["top"] = (each / side for each in mask.origin)
            values["across"], values["down"] = (each / side for each in size)
        for name, value in values.items():
            self._data.cycles_custom[name] = value

    def _project_as(self, label: Label) -> None:
        camera, (width, height) = label.camera, label.size
        values = replace(camera, K=camera.K / [[width], [height], [1]]).parameters()
        values["limit"] = min(float(camera.model.max_radius(camera.distortion)), 100)
        for name, value in values.items():
            self._data.cycles_custom[name] = float(value)
