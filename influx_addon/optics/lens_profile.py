"""A lens whose distortion follows its zoom ring."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats
from .cameras import Camera, intrinsic_matrix
from .models import OPENCV, OPENCV_FISHEYE, CameraModel

Row = tuple[float, float, float, float, float]

# Dividing k1, k2, p1 and p2 by these powers of the focal length gives them in the sensor's millimetres.
FOCAL_POWERS = np.array([2, 4, 1, 1])

RECTILINEAR = "rectilinear"
PROJECTIONS = {
    RECTILINEAR: "tan θ",
    "fisheye": "No named projection",
    "equidistant": "θ",
    "equisolid": "2 sin(θ / 2)",
    "stereographic": "2 tan(θ / 2)",
    "orthographic": "sin θ",
}
"""What a lens is designed for: how many focal lengths from the centre it puts a ray at θ from its axis."""


@dataclass(frozen=True)
class LensProfile:
    """`rows` are (LFL in mm, k1, k2, p1, p2), in rising order of LFL.

    `fit_error` is the worst distance from the model that the rows were fitted to, as a fraction of the
    image's width, over the zoom range and a 3:2 frame that is `sensor_width_mm` wide.

    `focal_scales` holds each row's real focal length over its LFL, and is empty where the two are equal. A row's
    coefficients refer to a focal length of LFL all the same, so they alone fix the distortion on the sensor.

    Any `projection` but the rectilinear is a fisheye's. Its rows hold k1 to k4, which need no focal length.
    """

    name: str
    credit: str
    sensor_width_mm: float
    fit_error: float
    rows: tuple[Row, ...]
    focal_scales: tuple[float, ...] = ()
    projection: str = RECTILINEAR

    @property
    def model(self) -> CameraModel:
        return OPENCV if self.projection == RECTILINEAR else OPENCV_FISHEYE

    @property
    def _powers(self) -> Floats:
        return FOCAL_POWERS * float(self.model.perspective)

    @property
    def min_mm(self) -> float:
        return self.rows[0][0]

    @property
    def max_mm(self) -> float:
        return self.rows[-1][0]

    def focal_scale(self, lfl_mm: Floats | float) -> Floats:
        """CFL at infinity over LFL. It is linear between rows, as the rig's F-curve is."""
        lengths = [row[0] for row in self.rows]
        return np.asarray(np.interp(lfl_mm, lengths, self.focal_scales or np.ones(len(lengths))))

    def coefficients(self, lfl_mm: Floats | float) -> Floats:
        """The model's, as `(..., 4)`, for the real focal length. Past either end, that end's row holds."""
        return self._between_rows(lfl_mm) * self.focal_scale(lfl_mm)[..., None] ** self._powers

    def _between_rows(self, lfl_mm: Floats | float) -> Floats:
        table = np.array(self.rows, float)
        lfl = np.clip(np.asarray(lfl_mm, float), self.min_mm, self.max_mm)
        if len(table) == 1:
            return np.tile(table[0, 1:], (*lfl.shape, 1))
        # The same distortion takes a k2 that grows as LFL⁴, which a spline would follow badly.
        on_sensor = table[:, 1:] / table[:, :1] ** self._powers
        return _spline(np.log(table[:, 0]), on_sensor, np.log(lfl)) * lfl[..., None] ** self._powers

    def folds(self, lfl_mm: Floats | float, width_mm: float, height_mm: float) -> Bools:
        """Whether the lens, at each LFL and focused at infinity, folds on a centred sensor of this size."""
        focal_mm = lfl_mm * self.focal_scale(lfl_mm)
        K = intrinsic_matrix(focal_mm / width_mm, focal_mm / height_mm, 0.5, 0.5)
        return Camera(K, self.coefficients(lfl_mm), (1, 1), self.model).folds()


def _spline(knots: Floats, values: Floats, at: Floats) -> Floats:
    """The cubic Hermite curve through the rows of `values`, with slopes from each row's neighbours."""
    slopes = np.gradient(values, knots, axis=0)
    left = np.clip(np.searchsorted(knots, at) - 1, 0, len(knots) - 2)
    span = np.diff(knots)[left, None]
    t = (at[..., None] - knots[left, None]) / span
    rise = values[left + 1] - values[left]
    bulge = (1 - t) * (span * slopes[left] - rise) + t * (rise - span * slopes[left + 1])
    return values[left] + t * rise + t * (1 - t) * bulge
