"""The fisheye of one video: its coefficients, and the prime that takes the place of a perspective zoom."""

import numpy as np

from ..arrays import Floats
from ..errors import InfluxError
from ..optics.lens_profile import LensProfile
from ..optics.models import OPENCV_FISHEYE
from ..optics.models.opencv_fisheye import image_radius
from ..optics.sampled_lens import sample_fisheye
from ..preset.kinds import coefficients_for
from ..preset.relations import fisheye_views_deg
from ..preset.schema import Preset


def drawn_fisheye(preset: Preset) -> LensProfile | None:
    """None for a video whose lens is perspective or a real one."""
    if preset.draw("lens.model") != "fisheye" or preset.lens.profile != "thin":
        return None
    k1, k2, k3, k4 = _coefficients(preset).tolist()
    rows = ((preset.zoom.min_mm, k1, k2, k3, k4),)
    return LensProfile("Fisheye", "", preset.draw("sensor.width_mm"), 0.0, rows, projection="fisheye")


def with_fisheye_prime(preset: Preset) -> Preset:
    """The preset with its zoom held at the focal length that gives this video's fisheye its field of view."""
    if not ((views := fisheye_views_deg(preset)) and (fisheye := drawn_fisheye(preset))):
        return preset
    view_deg, video = preset.rng("lens.fisheye_view_deg").uniform(*views), preset.video
    k, half_rad = fisheye.coefficients(fisheye.min_mm), np.radians(view_deg) / 2
    if half_rad > (limit_rad := float(OPENCV_FISHEYE.max_radius(k))):
        raise InfluxError(
            f"This fisheye's distortion ends its view at {2 * np.degrees(limit_rad):.0f}°, short of "
            f"{view_deg:.0f}°. Weaken lens.distortion or lower lens.fisheye_view_deg."
        )
    side_mm = fisheye.sensor_width_mm * max(1, video.height / video.width / video.pixel_aspect)
    lfl_mm = round(side_mm / 2 / float(image_radius(half_rad, k)), 4)
    if lfl_mm < 1:
        raise InfluxError(
            f"A fisheye of {view_deg:.0f}° on this sensor has a focal length of {lfl_mm:.2f} mm, and Blender's "
            "shortest is 1 mm. Raise sensor.width_mm."
        )
    return preset.changed({"zoom.min_mm": lfl_mm, "zoom.max_mm": lfl_mm})


def _coefficients(preset: Preset) -> Floats:
    if preset.lens.distortion == "sampled":
        return sample_fisheye(preset.rng("distortion"))
    return np.array(coefficients_for(preset.lens.distortion, OPENCV_FISHEYE.coefficients))
