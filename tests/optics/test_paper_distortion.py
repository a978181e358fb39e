import cv2
import numpy as np
import pytest
from scipy import stats

from influx_addon.optics.cameras import Camera
from influx_addon.optics.models.opencv import distort, undistort
from influx_addon.optics.paper_distortion import draw_shifts


def camera(focal, width=1280, height=720):
    return np.array([[focal, 0, width / 2], [0, focal, height / 2], [0, 0, 1.0]])


def draw(focal, count, width=1280, height=720):
    rng, lens = np.random.default_rng(0), Camera(camera(focal, width, height), np.zeros(4), (width, height))
    return np.array([draw_shifts(rng, lens).coefficients(lens) for _ in range(count)])


def shift_px(coefficients, focal, radius_px):
    r = radius_px / focal
    return focal * (coefficients[:, 0] * r**3 + coefficients[:, 1] * r**5)


def truncated(mean, sigma, low, high):
    return stats.truncnorm((low - mean) / sigma, (high - mean) / sigma, mean, sigma)


@pytest.mark.parametrize(("focal", "mean_px"), [(320, 17.516), (1500, 20), (4000, 25.263), (30000, 80)])
def test_draws_follow_the_papers_distributions(focal, mean_px):
    coefficients = draw(focal, 4000)
    corner, top = (shift_px(coefficients, focal, radius) for radius in (np.hypot(640, 360), 360))
    for values, law in [
        (corner, truncated(mean_px, 50, -50, 80)),
        (top / corner, truncated(1 / 7, 0.15, -0.1, 0.5)),
        (coefficients[:, 2], stats.norm(0, 1e-4)),
        (coefficients[:, 3], stats.norm(0, 1e-4)),
    ]:
        assert stats.kstest(values, law.cdf).pvalue > 0.005
    assert stats.kstest(corner, truncated(mean_px + 10, 50, -50, 80).cdf).pvalue < 0.005
    assert -25 <= top.min() < top.max() <= 40
    correlations = np.corrcoef([corner, top / corner, *coefficients[:, 2:].T])
    assert np.abs(correlations - np.eye(4)).max() < 0.06


def test_a_draw_moves_the_corner_and_the_top_by_its_shifts_at_every_focal_length():
    K = np.stack([camera(focal) for focal in (320, 1000, 4000)])
    lens = Camera(K, np.zeros((3, 4)), (1280, 720))
    shifts = draw_shifts(np.random.default_rng(3), lens)
    for frame, coefficients in zip(K, shifts.coefficients(lens), strict=True):
        pixels = np.array([[640.0, 360, frame[0, 0]], [0, -360, frame[0, 0]]])
        moved = cv2.projectPoints(pixels, np.zeros(3), np.zeros(3), frame, coefficients * [1, 1, 0, 0])[0]
        radii = np.linalg.norm(moved[:, 0] - [640, 360], axis=-1)
        np.testing.assert_allclose(radii, [np.hypot(640, 360) + shifts.corner_px, 360 + shifts.top_px])


def test_the_same_view_at_another_resolution_draws_the_same_lens():
    np.testing.assert_allclose(draw(250, 20, 320, 180), draw(1000, 20))


def test_the_inverse_converges_on_long_lens_draws_out_to_the_corner():
    coefficients = draw(4000, 1000)[:, None]
    assert np.abs(coefficients[..., 0]).max() > 10
    points = np.linspace(-1, 1, 21)[:, None] * [640, 360] / 4000
    assert np.abs(undistort(distort(points, coefficients), coefficients) - points).max() * 4000 < 1e-6


def test_a_focal_length_far_past_the_papers_still_draws_within_its_limits():
    corner = shift_px(draw(1e6, 20), 1e6, np.hypot(640, 360))
    assert 0 < corner.min() < corner.max() <= 80
