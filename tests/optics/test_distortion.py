import cv2
import numpy as np
import pytest

from influx_addon.optics.cameras import Camera
from influx_addon.optics.models.opencv import distort, monotonic_radius, undistort

SIZE = 1280, 720


def camera(focal, cx=640.0, cy=360.0):
    return np.array([[focal, 0, cx], [0, focal, cy], [0, 0, 1.0]])


def test_projection_is_opencvs():
    rng = np.random.default_rng(0)
    K = np.array([[900, 0, 610], [0, 950, 380], [0, 0, 1.0]])
    for coefficients in rng.normal(0, [0.3, 0.1, 0.01, 0.01], (20, 4)):
        points = rng.uniform([-1, -1, 1], [1, 1, 3], (50, 3))
        expected = cv2.projectPoints(points, np.zeros(3), np.zeros(3), K, coefficients)[0][:, 0]
        np.testing.assert_allclose(Camera(K, coefficients, SIZE).project(points), expected, atol=1e-8)


@pytest.mark.parametrize(
    ("k1", "k2", "expected"),
    [
        (-1 / 3, 0, 1),
        (0, -0.2, 1),
        (-5 / 12, 0.05, 1),
        (0.25, -0.05, 2),
        (0, 0, np.inf),
        (0.2, 0.001, np.inf),
        (-0.3, 0.1, np.inf),
    ],
)
def test_monotonic_radius_is_the_first_root_worked_by_hand(k1, k2, expected):
    assert monotonic_radius(np.array([k1, k2, 0, 0])) == pytest.approx(expected)


def test_the_inverse_finds_every_point_up_to_the_fold_of_any_radial_lens():
    rng = np.random.default_rng(1)
    reach = np.exp(rng.uniform(np.log(0.02), np.log(3), (3000, 1)))
    coefficients = rng.normal(0, [1, 1, 0, 0], (3000, 1, 4)) / reach[..., None] ** [2, 4, 0, 0]
    radius = np.minimum(reach, monotonic_radius(coefficients)) * np.array([0, 0.1, 0.5, 0.8, 0.95, 0.999])
    angle = rng.uniform(0, 2 * np.pi, radius.shape)
    points = radius[..., None] * np.stack([np.cos(angle), np.sin(angle)], axis=-1)
    np.testing.assert_allclose(undistort(distort(points, coefficients), coefficients), points, atol=1e-8)


def test_the_inverse_holds_with_tangential_terms_wherever_the_lens_is_one_to_one():
    rng = np.random.default_rng(2)
    coefficients = rng.normal(0, [0.4, 0.3, 0.02, 0.02], (2000, 1, 4))
    points = rng.uniform(-1, 1, (2000, 1, 2)) * np.linspace(0, 1, 60)[:, None]
    images = distort(points, coefficients)
    dx, dy = ((distort(points + step, coefficients) - images) / 1e-6 for step in 1e-6 * np.eye(2))
    stretch = dx[..., 0] * dy[..., 1] - dx[..., 1] * dy[..., 0]
    inside = np.linalg.norm(points, axis=-1) < monotonic_radius(coefficients)
    regular = np.logical_and.accumulate((stretch > 0.02) & inside, axis=1)
    assert 0.5 < regular.mean() < 0.99
    np.testing.assert_allclose(undistort(images, coefficients)[regular], points[regular], atol=1e-8)


def test_a_point_that_no_ray_reaches_is_nan_and_not_a_root_past_the_fold():
    # This lens rises to 0.633 at r = 1, falls, and passes 0.7 again beyond r = 2.
    found = undistort(np.array([[0.7, 0], [0.6, 0]]), np.array([-5 / 12, 0.05, 0, 0]))
    assert np.isnan(found[0]).all()
    assert 0.6 < found[1, 0] < 1


@pytest.mark.parametrize("k1", [0, -0.1])
def test_rays_broadcast_frames_against_pixels(k1):
    K = np.stack([camera(1000), camera(2000), camera(4000)])
    coefficients = np.tile([k1, 0, 0, 0], (3, 1))
    # The ray (0.5, 0, 1) of the first frame, and the principal point.
    pixels = np.array([[640 + 500 * (1 + k1 / 4), 360], [640, 360]])
    rays = Camera(K, coefficients, SIZE)[:, None].unproject(pixels)
    assert rays.shape == (3, 2, 3)
    np.testing.assert_allclose(rays[0], [[0.5, 0, 1], [0, 0, 1]], atol=1e-12)


def test_a_lens_folds_once_the_corner_lies_past_its_largest_radius():
    # With k1 = -1/3 the image of r* = 1 is 2/3.
    limit = np.hypot(640, 360) * 1.5
    K = np.stack([camera(limit * 1.001), camera(limit * 0.999), camera(limit * 1.001, cx=630)])
    assert Camera(K, np.array([-1 / 3, 0, 0, 0]), SIZE).folds().tolist() == [False, True, True]


def test_tangential_terms_alone_can_fold_a_lens():
    # Along x the lens is x + 3·p2·x², which reaches no further than -1 / (12·p2).
    coefficients = np.array([[0, 0, 0, 0.14], [0, 0, 0, 0.05], [0, 0, 0, 0]])
    assert Camera(camera(1000), coefficients, SIZE).folds().tolist() == [True, False, False]
