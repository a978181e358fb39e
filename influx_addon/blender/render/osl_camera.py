"""Distortion without resampling: an OSL camera that sends each ray where the lens would."""

from typing import Any

import bpy

from ...dataset.labels import Label
from ...errors import InfluxError
from ...optics.distortion import monotonic_radius
from ..changes import Changes
from ..scene.timeline import metres_per_unit, shot_cameras
from ..versions import HAS_CUSTOM_CAMERAS, expose_bundled_modules

# The inverse of `optics.distortion.distort`, which has to run inside Cycles. The radial part comes first, held
# within the radius where it stops growing, and then a few steps of Newton's method take in the tangential.
SHADER = """
shader influx_lens(float fx = 1, float fy = 1, float cx = 0.5, float cy = 0.5,
                   float k1 = 0, float k2 = 0, float p1 = 0, float p2 = 0, float limit = 100,
                   output point position = 0, output vector direction = 0, output color throughput = 1)
{
  point raster = camera_shader_raster_position();
  float xd = (raster.x - cx) / fx, yd = (1 - raster.y - cy) / fy;
  float target = hypot(xd, yd), low = 0, high = limit, r = min(target, 0.9 * limit);
  for (int i = 0; i < 40; i++) {
    float r2 = r * r;
    float miss = r * (1 + r2 * (k1 + r2 * k2)) - target;
    if (abs(miss) <= 1e-4 * target) break;
    if (miss > 0) high = r; else low = r;
    r -= miss / (1 + r2 * (3 * k1 + 5 * r2 * k2));
    if (!(r > low && r < high)) r = (low + high) / 2;
  }
  float x = xd * r / target, y = yd * r / target;
  for (int i = 0; i < 8; i++) {
    float r2 = x * x + y * y;
    float gain = 1 + r2 * (k1 + r2 * k2), slope = 2 * k1 + 4 * k2 * r2;
    float ex = x * gain + 2 * p1 * x * y + p2 * (r2 + 2 * x * x) - xd;
    float ey = y * gain + 2 * p2 * x * y + p1 * (r2 + 2 * y * y) - yd;
    float a = gain + slope * x * x + 2 * p1 * y + 6 * p2 * x;
    float b = slope * x * y + 2 * p1 * x + 2 * p2 * y;
    float d = gain + slope * y * y + 6 * p1 * y + 2 * p2 * x;
    x -= (d * ex - b * ey) / (a * d - b * b);
    y -= (a * ey - b * ex) / (a * d - b * b);
    if (abs(ex) + abs(ey) <= 2e-4 * target) break;
  }
  float focus = 1;
  getattribute("cam:focal_distance", focus);
  getattribute("cam:aperture_position", position);
  direction = normalize(vector(x, -y, 1) * max(focus, 1e-6) - position);
}
"""


def check_support() -> None:
    import _cycles

    if not (HAS_CUSTOM_CAMERAS and _cycles.with_osl):
        raise InfluxError(
            f"Blender {bpy.app.version_string} cannot render distortion, which needs 4.5 or later with OSL. "
            "Set lens.distortion to none and lens.profile to thin, and let the loader distort (docs/guides/loader.md)."
        )


class OslCamera:
    """Camera data of our own that stands in for each camera's, since Cycles would apply their lens shift again."""

    def __init__(self, changes: Changes, scene: Any) -> None:
        expose_bundled_modules()
        self._scene = scene
        self._originals = {camera: camera.data for camera in shot_cameras(scene)}
        text = changes.own(bpy.data.texts.new("influx_lens.osl"))
        text.write(SHADER)
        self._data: Any = changes.own(bpy.data.cameras.new("InFlux lens"))
        self._data.type, self._data.custom_mode, self._data.custom_shader = "CUSTOM", "INTERNAL", text
        # Cycles would go on without the shader.
        if not self._data.custom_bytecode or self._data.cycles_custom.get("limit") is None:
            raise InfluxError(
                "The lens's OSL shader failed to compile, so distortion cannot be rendered here"
            )
        # Blender 4.5 multiplies the aperture by the focal length in metres and 5.x does not. At 1 m they agree.
        self._data.lens, self._data.dof.use_dof = 1000, True
        for camera in self._originals:
            changes.set(camera, data=self._data)

    def aim(self, label: Label) -> None:
        """Become the lens that `label` describes."""
        data, original, unit_m = self._data, self._originals[self._scene.camera], metres_per_unit(self._scene)
        data.clip_start, data.clip_end = original.clip_start, original.clip_end
        dof = data.dof
        dof.focus_distance = label.focus_distance / unit_m
        dof.aperture_fstop = label.f_number * unit_m * data.lens / label.LFL
        dof.aperture_blades = label.iris_blades
        dof.aperture_rotation, dof.aperture_ratio = (
            original.dof.aperture_rotation,
            original.dof.aperture_ratio,
        )
        (height, width), K = label.HW, label.K
        values = {
            "fx": K[0, 0] / width,
            "fy": K[1, 1] / height,
            "cx": K[0, 2] / width,
            "cy": K[1, 2] / height,
            **dict(zip(("k1", "k2", "p1", "p2"), label.distortion, strict=True)),
            "limit": min(float(monotonic_radius(label.distortion)), 100),
        }
        for name, value in values.items():
            data.cycles_custom[name] = float(value)
        data.update_tag()
