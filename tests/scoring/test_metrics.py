"""Each metric, worked by hand."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from influx_addon.optics.cameras import pixel_grid
from influx_addon.optics.models import OPENCV, OPENCV_FISHEYE
from influx_addon.optics.models.opencv import undistort
from influx_addon.scoring.metrics import endpoint_counts, endpoint_errors, percent_errors


def camera(f=1000, cx=800, cy=800, k1=0, k2=0):
    return np.array([[f, f, cx, cy, k1, k2, 0, 0]], float)


def along_x(*offsets):
    return np.array([800 + np.array(offsets, float), np.full(len(offsets), 800)])


def test_percent_error_is_relative_to_the_truth_and_a_failed_frame_is_infinitely_wrong():
    assert percent_errors(camera(), camera(1100, 792, 1000)).tolist() == [[10, 10, 1, 25]]
    assert np.isposinf(percent_errors(camera(), np.full((1, 8), np.nan))).all()


def test_endpoint_recall_counts_the_grid_points_within_each_distance():
    # 16 × 16 points lie at odd multiples of 50 px from the centre, and 12% more focal length moves each by
    # 0.12 of its radius. Within 83 px lie 4 points, and within 417 px 4 · (4 + 4 + 3 + 2) = 52.
    assert endpoint_counts(camera(), camera(1120), (1600, 1600)).tolist() == [[4, 52, 256, 256]]
    assert endpoint_counts(camera(), camera(cx=830, cy=839), (1600, 1600)).tolist() == [[0, 256, 256, 256]]
    assert endpoint_counts(camera(), np.full((1, 8), np.nan), (1600, 1600)).tolist() == [[0, 0, 0, 256]]


def test_a_true_lens_that_folds_drops_the_points_past_its_turn():
    # k1 = -1/3 turns at r* = 1, which lands at 2/3. The ray at 0.6 lands at 0.6 − 0.072 = 0.528.
    truth = camera(k1=-1 / 3)
    errors = endpoint_errors(truth, camera(), along_x(528, 666, 667))[0]
    assert errors[0] == pytest.approx(72, abs=0.02)
    assert np.isnan(errors).tolist() == [False, False, True]
    # Within 667 px of the centre lie 4 · (7 + 6 + 6 + 6 + 5 + 4 + 1) = 140 of the grid's points.
    assert endpoint_counts(truth, truth, (1600, 1600)).tolist() == [[140] * 4]


def test_an_estimate_that_folds_misses_past_its_turn_even_where_it_lands_on_the_point():
    # 1 − 1.5·r² + 0.96·r⁴ is 1 again at r = 1.25, but the lens has turned at r* = 0.60.
    errors = endpoint_errors(camera(), camera(k1=-1.5, k2=0.96), along_x(500, 1250))[0]
    assert errors == pytest.approx([500 * (1.5 / 4 - 0.96 / 16), np.inf], abs=0.01)


def test_mei_divides_by_z_plus_xi_times_the_distance():
    # The ray (3, 0, 4) is 5 long, so xi = 0.4 puts it at 3 / (4 + 2), where a pinhole has 3 / 4.
    assert endpoint_errors(camera(), camera(k1=0.4), along_x(750), mei=True) == pytest.approx(250, abs=0.01)


@given(st.integers(0, 999))
def test_endpoint_errors_agree_with_opencv_on_any_lens(seed):
    rng, pixels = np.random.default_rng(seed), pixel_grid((3424, 2202), 256).T
    truth = rng.normal([2200, 2200, 1712, 1101, -0.1, 0, 0, 0], [200, 200, 30, 30, 0.25, 0.1, 3e-3, 3e-3])
    fx, fy, cx, cy, *distortion = estimate = np.array([2300, 2250, 1700, 1111, 0.05, 0.01, 1e-3, -1e-3])
    rays = undistort((pixels.T - truth[2:4]) / truth[:2], truth[4:])
    K, none = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]), np.zeros(3)
    landed = cv2.projectPoints(np.insert(rays, 2, 1, axis=1), none, none, K, np.array(distortion))[0][:, 0]
    errors = endpoint_errors(truth[None], estimate[None], pixels)[0]
    np.testing.assert_allclose(errors, np.hypot(*(landed - pixels.T).T), rtol=2e-3, atol=0.05)


def test_a_pinhole_misses_what_a_fisheye_sees_past_90_degrees_and_the_black_corners_do_not_count():
    # At f = 400 these are rays at 1, 1.75 and 1.95 rad, and the image circle ends at 1.92.
    truth, pixels = camera(400), along_x(400, 700, 780)
    for model, focal, expected in (
        (OPENCV, 400, [400 * (np.tan(1) - 1), np.inf, np.nan]),
        (OPENCV_FISHEYE, 440, [40, 70, np.nan]),
    ):
        errors = endpoint_errors(truth, camera(focal), pixels, models=(OPENCV_FISHEYE, model))
        np.testing.assert_allclose(errors[0], expected)
