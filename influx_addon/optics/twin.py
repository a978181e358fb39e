"""A measured lens as the rig follows it: by LFL, the zoom ring, and by LTO, the focus from the lens.

A LUT's focus is FD = LTO + CFL, which depends on the answer. So the LUT is sampled finely, once, into one
line of values that numpy and Blender's F-curves read alike. Zoom number `column` starts on that line at
`STRIDE · column`, focused at infinity, and reaches the nearest focus `STRIDE / 2` further on.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from ..arrays import Floats, Size
from .cameras import Camera, intrinsic_matrix
from .lens_profile import FOCAL_POWERS
from .lut import Lut

STRIDE = 2000
_LOG_STEP = 0.06


@dataclass(frozen=True)
class Twin:
    zooms_mm: Floats
    nearest_m: float
    places: Floats
    values: Floats
    """(places, 7): CFL, and the principal point right of and below the centre, in mm; then k1, k2, p1, p2."""

    def at(self, lfl_mm: Floats | float, focus_m: Floats | float) -> Floats:
        """(..., 7) as in `values`. Past either end of the zoom, CFL follows the ring and the distortion holds."""
        column, share = np.divmod(np.interp(lfl_mm, self.zooms_mm, np.arange(len(self.zooms_mm))), 1)
        place = STRIDE * (column + np.minimum(self.nearest_m / focus_m, 1) / 2)
        wide, long = (
            np.stack([np.interp(place + step, self.places, line) for line in self.values.T], axis=-1)
            for step in (0, STRIDE)
        )
        beyond = np.asarray(lfl_mm / np.clip(lfl_mm, *self.zooms_mm[[0, -1]]))[..., None]
        return (wide + (long - wide) * share[..., None]) * beyond ** np.array([1, 0, 0, *FOCAL_POWERS])

    def thin_terms(self, lfl_mm: float, focus_m: float, cfl_mm: float) -> tuple[float, float]:
        """The scale and the breathing for which `cfl_mm` is scale · `camera_focal_length`. Scale is per zoom."""
        at_infinity = float(self.at(lfl_mm, np.inf)[0])
        return at_infinity / lfl_mm, (cfl_mm / at_infinity - 1) * (1000 * focus_m / lfl_mm - 1)

    def mean_breathing(self) -> float:
        """About how much the lens breathes, where 1 is a thin lens."""
        nearest = self.at(self.zooms_mm, self.nearest_m)[:, 0]
        terms = [
            self.thin_terms(lfl, self.nearest_m, cfl) for lfl, cfl in zip(self.zooms_mm, nearest, strict=True)
        ]
        return float(np.mean(terms, axis=0)[1])

    def intrinsics(
        self,
        lfl_mm: Floats,
        focus_m: Floats | float,
        sensor_width_mm: float,
        size: Size,
        aspect: float,
    ) -> Camera:
        """On a centred sensor of `size` pixels, each of which is `aspect` times as wide as it is high."""
        values, (width, height) = self.at(lfl_mm, focus_m), size
        fx, right, down = values[:, :3].T * width / sensor_width_mm
        K = intrinsic_matrix(fx, fx * aspect, width / 2 + right, height / 2 + down * aspect)
        return Camera(K, values[:, 3:], size)


@lru_cache(maxsize=8)
def twin_of(lut: Lut) -> Twin:
    """Nearer than the table, all values hold. Farther, CFL goes on from its edge as the thin lens's does."""
    zooms = _refined(lut.zooms_mm)
    samples = [_column(lut, *limits) for limits in zip(zooms, *lut.focus_range(zooms), strict=True)]
    nearest_m = 1 / max(dioptres.max() for dioptres, _ in samples)
    places, lines = [], []
    for column, (dioptres, values) in enumerate(samples):
        # Blender's 32 bits could not tell places apart that lie closer.
        along = np.unique(np.round(np.append(dioptres * nearest_m, 1) * STRIDE / 2, 1))
        order = np.argsort(dioptres)
        places.append(STRIDE * column + along)
        lines.append(
            [np.interp(along / (STRIDE / 2) / nearest_m, dioptres[order], v[order]) for v in values.T]
        )
    return Twin(zooms, float(nearest_m), np.concatenate(places), np.concatenate(lines, axis=1).T)


def _column(lut: Lut, zoom_mm: float, nearest_mm: float, farthest_mm: float) -> tuple[Floats, Floats]:
    """1/LTO in dioptres and the values, at one zoom, from the nearest focus out to infinity."""
    rows = np.array([vertex.row for vertex in lut.vertices])
    marks = [np.interp(zoom_mm, *_rising(lut.settings[rows == row]).T) for row in np.unique(rows)]
    if not np.isnan(nearest_mm):
        marks = list(np.clip([*marks, 0, np.inf], nearest_mm, farthest_mm))
    focus_mm = _refined(np.unique(marks))
    values = lut.held(np.full(len(focus_mm), zoom_mm), focus_mm)
    with np.errstate(divide="ignore"):
        beyond_mm = focus_mm[-1] / np.linspace(1, 0, 5)
    thin = np.nan_to_num(lut.thin_cfl_mm(np.full(5, zoom_mm), beyond_mm), nan=0)
    beyond = np.tile(values[-1], (5, 1))
    beyond[:, 0] *= thin / thin[0] if thin[0] else 1
    values, focus_mm = np.concatenate([values, beyond[1:]]), np.append(focus_mm, beyond_mm[1:])
    on_sensor = (values[:, [0, 2, 3]] - [0, lut.image_px[0] / 2, lut.image_px[1] / 2]) * lut.pitch_mm[0]
    return 1000 / (focus_mm - on_sensor[:, 0]), np.column_stack([on_sensor, values[:, 4:]])


def _rising(settings: Floats) -> Floats:
    return settings[np.argsort(settings[:, 0])]


def _refined(marks: Floats) -> Floats:
    """Rising marks, with more between them."""
    spans = [np.geomspace(a, b, int(np.log(b / a) / _LOG_STEP) + 2)[1:] for a, b in pairwise(marks)]
    return np.concatenate([marks[:1], *spans])
