"""Every registered camera model, held to the same claims."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from influx_addon.dataset.sidecars import as_label, checksum, read_sidecar
from influx_addon.errors import InfluxError
from influx_addon.optics.cameras import Camera
from influx_addon.optics.models import MODELS, OPENCV, OPENCV_FISHEYE
from influx_addon.optics.models.division import DIVISION

K = np.array([[900, 0, 610], [0, 950, 380], [0, 0, 1.0]])
SIZE = 1280, 720
STILL = np.zeros(3), np.zeros(3)
every_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
seeds = st.integers(0, 2**32 - 1)


def drawn(model, seed):
    """A posed camera with a lens that does not fold, and pixels all over its frame."""
    rng, T = np.random.default_rng(seed), np.eye(4)
    T[:3] = np.column_stack([cv2.Rodrigues(rng.normal(size=3))[0], rng.normal(size=3)])
    k = rng.uniform(-1, 1, 4) * [0.1, 0.02, 0.005, 0.005] * (np.arange(4) < len(model.coefficients))
    return Camera(K, k, SIZE, model, T), rng.uniform(0, SIZE, (30, 2))


@every_model
@settings(max_examples=25)
@given(seeds)
def test_a_pixel_comes_back_from_its_unit_ray_and_from_the_world(model, seed):
    camera, pixels = drawn(model, seed)
    rays, depth = camera.rays(pixels), np.geomspace(0.1, 50, len(pixels))
    assert not camera.folds()
    assert camera.sees(rays).all()
    np.testing.assert_allclose(np.linalg.norm(rays, axis=-1), 1)
    np.testing.assert_allclose(camera.project(rays), pixels, atol=1e-7)
    found, found_depth = camera.from_world(camera.to_world(pixels, depth))
    np.testing.assert_allclose(found, pixels, atol=1e-7)
    np.testing.assert_allclose(found_depth, depth)


@every_model
@settings(max_examples=25)
@given(seeds)
def test_the_jacobian_is_that_of_finite_differences(model, seed):
    camera, pixels = drawn(model, seed)
    points = 3 * camera.rays(pixels)
    slopes = [(camera.project(points + h) - camera.project(points - h)) / 2e-6 for h in 1e-6 * np.eye(3)]
    np.testing.assert_allclose(camera.jacobian(points), np.stack(slopes, axis=-1), atol=1e-4)


@every_model
def test_a_stack_of_cameras_does_what_each_does_alone(model):
    cameras, pixels, depth = (
        [drawn(model, seed)[0] for seed in range(3)],
        drawn(model, 0)[1],
        np.full(30, 2.0),
    )
    expected = [camera.to_world(pixels, depth) for camera in cameras]
    np.testing.assert_allclose(Camera.stack(cameras)[:, None].to_world(pixels, depth), expected)


@every_model
def test_a_point_straight_behind_the_camera_has_no_pixel(model):
    camera, _ = drawn(model, 0)
    assert np.isnan(camera.from_world(camera.T[:3, 3] - camera.T[:3, 2])[0]).all()


@settings(max_examples=25)
@given(seeds)
def test_opencvs_pixels_and_jacobian_are_ours(seed):
    camera, pixels = drawn(OPENCV, seed)
    points = 2 * camera.rays(pixels)
    expected, jacobian = cv2.projectPoints(points, *STILL, K, camera.distortion)
    np.testing.assert_allclose(expected[:, 0], pixels, atol=1e-7)
    np.testing.assert_allclose(camera.jacobian(points), jacobian[:, 3:6].reshape(-1, 2, 3), atol=1e-7)


@settings(max_examples=25)
@given(seeds)
def test_the_division_model_inverts_opencvs_rational_one(seed):
    camera, pixels = drawn(DIVISION, seed)
    image = np.column_stack([pixels, np.ones(len(pixels))]) @ np.linalg.inv(K).T
    rational = np.array([0, 0, 0, 0, 0, camera.distortion[0], 0, 0])
    expected = cv2.projectPoints(image, *STILL, np.eye(3), rational)[0][:, 0]
    np.testing.assert_allclose(camera.unproject(pixels)[:, :2], expected, atol=1e-12)


@settings(max_examples=25)
@given(seeds)
def test_the_fisheye_is_opencvs(seed):
    camera, pixels = drawn(OPENCV_FISHEYE, seed)
    expected, _ = cv2.fisheye.projectPoints(2 * camera.rays(pixels)[None], *STILL, K, camera.distortion)
    np.testing.assert_allclose(expected[0], pixels, atol=1e-7)


def fisheye(*k):
    return Camera(np.array([[300, 0, 640], [0, 300, 360], [0, 0, 1.0]]), np.array(k), SIZE, OPENCV_FISHEYE)


def test_a_fisheye_follows_its_formula_from_the_axis_to_behind_the_camera():
    camera, angle = fisheye(-0.03, 0.004, -0.001, 0.0001), np.radians([0, 45, 90, 100, 109])
    rays = np.column_stack([np.sin(angle), 0 * angle, np.cos(angle)])
    radius = angle - 0.03 * angle**3 + 0.004 * angle**5 - 0.001 * angle**7 + 0.0001 * angle**9
    pixels = np.column_stack([640 + 300 * radius, 360 + 0 * angle])
    assert camera.sees(rays).all()
    np.testing.assert_allclose(camera.project(rays), pixels, atol=1e-9)
    np.testing.assert_allclose(camera.unproject(pixels), rays, atol=1e-9)
    slopes = [(camera.project(rays + h) - camera.project(rays - h)) / 2e-6 for h in 1e-6 * np.eye(3)]
    np.testing.assert_allclose(camera.jacobian(rays), np.stack(slopes, axis=-1), atol=1e-4)


@pytest.mark.parametrize(("k1", "rim_px"), [(0, 300 * np.radians(110)), (-0.12, 300 * 2 / 3 / 0.6)])
def test_a_fisheyes_image_circle_ends_at_110_degrees_or_where_it_turns_and_is_no_fold(k1, rim_px):
    camera, pixels = fisheye(k1, 0, 0, 0.0), np.array([[639.9 + rim_px, 360], [640.1 + rim_px, 360]])
    assert camera.in_image_circle(pixels).tolist() == [True, False]
    assert np.isfinite(camera.rays(pixels)).all(axis=-1).tolist() == [True, False]
    assert not camera.folds()


def test_a_fisheye_that_turns_back_early_folds():
    assert fisheye(-0.4, 0, 0, 0.0).folds()


def test_the_frames_of_a_video_cannot_mix_models():
    with pytest.raises(InfluxError, match="DIVISION and OPENCV"):
        Camera.stack([drawn(OPENCV, 0)[0], drawn(DIVISION, 0)[0]])


def test_a_sidecar_names_any_model_but_opencv_and_its_checksum_tells_them_apart(tmp_path):
    sums, path = set(), tmp_path / "frame.npz"
    for name in MODELS:
        as_label({"K": K, "HW": SIZE[::-1], "model": name}).save(path)
        arrays = read_sidecar(path)
        assert ("model" in arrays) == (name != "OPENCV")
        assert as_label(arrays).camera.model is MODELS[name]
        sums.add(checksum(as_label(arrays)))
    assert len(sums) == len(MODELS)
    as_label({"K": K, "HW": SIZE[::-1], "model": "FOV"}).save(path)
    with pytest.raises(ValueError, match="model is none of"):
        read_sidecar(path)
