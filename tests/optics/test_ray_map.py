import cv2
import numpy as np
import pytest

from influx_addon.optics.cameras import Camera
from influx_addon.optics.ray_map import ray_map


@pytest.mark.parametrize(
    ("size", "focal", "coefficients"),
    [
        ((1280, 720), 900, (0, 0, 0, 0)),
        ((1280, 720), 1200, (-0.3, 0, 0.002, -0.001)),
        ((1280, 720), 320, (0.2, 0.05, 0, 0)),
        ((1280, 720), 4000, (17, -410, 1e-4, 0)),
        ((320, 180), 288.3, (-1 / 3, 0, 0, 0)),  # its far corner is on the brink of the fold
        ((3, 1), 4, (-0.1, 0, 0, 0)),
    ],
)
def test_opencv_projects_each_ray_onto_its_pixels_centre(size, focal, coefficients):
    width, height = size
    K = np.array([[focal, 0, width * 0.52], [0, focal, height * 0.47], [0, 0, 1]])
    x, y, z = ray_map(Camera(K, np.array(coefficients, float), size))
    assert (x.shape, x.dtype) == ((height, width), np.float32)
    rng = np.random.default_rng(0)
    u = np.r_[0, 0, width - 1, width - 1, rng.integers(width, size=5000)]
    v = np.r_[0, height - 1, 0, height - 1, rng.integers(height, size=5000)]
    rays = np.column_stack([x[v, u], y[v, u], z[v, u]])
    pixels = cv2.projectPoints(rays, np.zeros(3), np.zeros(3), K, np.array(coefficients, float))[0][:, 0]
    assert np.abs(pixels - np.column_stack([u, v]) - 0.5).max() < 0.01
