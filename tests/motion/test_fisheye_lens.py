import numpy as np
import pytest

from influx_addon.errors import InfluxError
from influx_addon.motion.lens import draw_lens, draw_zoom
from influx_addon.preset.files import load_preset


def drawn(*overrides):
    preset = load_preset("influx-synth", ["video.frames=48", *overrides])
    return draw_lens(preset).intrinsics(preset, draw_zoom(preset).sample(48))


def test_a_fisheye_drawn_beside_zooms_is_a_prime_of_110_to_200_degrees():
    settings = (
        "lens.model=[perspective, fisheye]",
        "lens.distortion=sampled",
        "zoom={min_mm: 10, max_mm: 200}",
    )
    cameras = [drawn(*settings, f"video.seed={seed}") for seed in range(12)]
    assert {camera.model.name for camera in cameras} == {"OPENCV", "OPENCV_FISHEYE"}
    for camera in cameras:
        assert (np.ptp(camera.K[:, 0, 0]) > 0) == camera.model.perspective
        if not camera.model.perspective:
            angles = np.radians([55, 100])
            low, high = camera.K[0, 0, 0] * angles * np.polyval([*camera.distortion[0, ::-1], 1], angles**2)
            assert low < 640 < high


def test_the_view_is_along_the_longer_side_and_without_one_a_fisheye_follows_the_zoom():
    upright = drawn("lens.model=fisheye", "lens.fisheye_view_deg=180", "video={width: 720, height: 1280}")
    assert upright.K[0, 1, 1] == pytest.approx(1280 / np.pi, rel=1e-5)
    assert drawn("lens.model=fisheye", "zoom={min_mm: 9, max_mm: 9}").K[0, 0, 0] == pytest.approx(360)


@pytest.mark.parametrize("model", ["perspective", "fisheye"])
def test_a_list_of_coefficients_is_in_opencv_s_order_for_the_model(model):
    camera = drawn("lens.distortion=[0.03, 0.004, 0.0002, 0.0001]", f"lens.model={model}", "zoom.min_mm=30")
    assert camera.distortion[0] == pytest.approx([0.03, 0.004, 0.0002, 0.0001])


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("lens.distortion={p1: 0.01}", "only k1, k2, k3, k4"),
        ("lens.distortion={k1: -0.2}", "ends its view at 148°"),
        ("sensor.width_mm=2", "Raise sensor.width_mm"),
        ("lens.profile=canon 24-70 2.8 II", "is a perspective lens"),
    ],
)
def test_a_fisheye_that_cannot_be_is_refused(setting, message):
    with pytest.raises(InfluxError, match=message):
        drawn(setting, "lens.model=fisheye", "lens.fisheye_view_deg=180")
