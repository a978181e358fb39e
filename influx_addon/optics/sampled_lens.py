"""The `sampled` lens: a made-up zoom that distorts as measured ones do.

A lens's corner shift is how far it moves the frame's corner outwards, as a fraction of the corner's radius. The
figures follow the zooms in the Lensfun database, whose median shift is -3.8% at the wide end, -0.4% a
quarter of the way in (on a log scale), +0.7% halfway and +1.6% at the long end.
"""

import numpy as np

from ..arrays import Floats
from ..errors import InfluxError
from .lens_profile import LensProfile, Row
from .models.opencv_fisheye import MAX_ANGLE_RAD, image_radius

_FULL_FRAME_CORNER_MM = 21.63
_SPANS = 12
_MAX_DRAWS = 100
# Room for a principal point 5% of the frame off centre, and as much again so that no corner is near a fold.
_FOLD_MARGIN = 1.2
_MIN_FISHEYE_SLOPE = 0.25


def sample_profile(
    rng: np.random.Generator, min_mm: float, max_mm: float, sensor_width_mm: float, sensor_height_mm: float
) -> LensProfile:
    """A lens that is barrel when wide and pincushion when long, and nowhere folds on this sensor."""
    corner_mm = float(np.hypot(sensor_width_mm, sensor_height_mm)) / 2
    room_mm = _FOLD_MARGIN * sensor_width_mm, _FOLD_MARGIN * sensor_height_mm
    checked_mm = np.geomspace(min_mm, max_mm, 2 * _SPANS + 1)
    for _ in range(_MAX_DRAWS):
        profile = LensProfile("sampled", "", sensor_width_mm, 0.0, _draw_rows(rng, min_mm, max_mm, corner_mm))
        if not profile.folds(checked_mm, *room_mm).any():
            return profile
    raise InfluxError(
        f"Every lens drawn for {min_mm:g} to {max_mm:g} mm folds on a sensor of "
        f"{sensor_width_mm:g} × {sensor_height_mm:g} mm. Check the zoom range and the sensor's size."
    )


def sample_fisheye(rng: np.random.Generator) -> Floats:
    """k1 to k4 of a lens from a little past equisolid (k1 = -1/24) to nearly stereographic (k1 = 1/12)."""
    angles = np.linspace(0, MAX_ANGLE_RAD, 64)
    while True:
        k = np.array([rng.uniform(-0.055, 0.07), *rng.normal(0, [6e-3, 1e-3, 1e-4])])
        if np.gradient(image_radius(angles, k), angles).min() > _MIN_FISHEYE_SLOPE:
            return k


def _draw_rows(rng: np.random.Generator, min_mm: float, max_mm: float, corner_mm: float) -> tuple[Row, ...]:
    equivalent_mm = min_mm * _FULL_FRAME_CORNER_MM / corner_mm

    # A range under 2× is a stretch of a 2× zoom: of its wide end if the view is wide, else of its long end.
    stretch = min(np.log2(max_mm / min_mm), 1.0)
    start = (1 - stretch) * np.interp(equivalent_mm, [60, 180], [0, 1])
    lfl_mm = np.geomspace(min_mm, max_mm, 1 + int(np.ceil(round(_SPANS * stretch, 9))))
    travel = start + stretch * np.linspace(0, 1, len(lfl_mm))

    # Telephoto zooms start with less barrel, and primes have about half a zoom's.
    barrel = np.interp(equivalent_mm, [35, 70], [0.042, 0.014]) * (0.55 + 0.45 * stretch)
    wide = -min(barrel * rng.lognormal(0, 0.55), 0.14)
    long = min(0.016 * rng.lognormal(0, 0.55), 0.05)
    # The r⁴ term's share of the shift. Most wide ends relax towards the corner, which draws a moustache.
    wide_share, long_share = rng.normal([-0.4, 0.0], [0.3, 0.2])
    rate = rng.uniform(2.5, 4.5)
    wideness = np.expm1(rate * (1 - travel)) / np.expm1(rate)
    shift = wideness * wide + (1 - wideness) * long
    quartic = wideness * wide * wide_share + (1 - wideness) * long * long_share
    decentring = np.stack([1 - travel, travel], axis=-1) @ rng.normal(0, 2e-4, (2, 2))

    radius = corner_mm / lfl_mm
    columns = lfl_mm, (shift - quartic) / radius**2, quartic / radius**4, decentring / radius[:, None]
    return tuple(map(tuple, np.column_stack(columns).tolist()))
