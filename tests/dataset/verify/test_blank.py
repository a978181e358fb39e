from types import SimpleNamespace

import numpy as np
import pytest

from influx_addon.dataset.loader import TYPICAL_SENSOR
from influx_addon.dataset.loader.sensor import sensor_preset
from influx_addon.dataset.verify.blank import check_shows_something
from influx_addon.optics.aberrations import apply_aberrations
from influx_addon.optics.cameras import Camera, intrinsic_matrix
from influx_addon.optics.sensor.control import Ambient
from influx_addon.optics.sensor.processing import develop
from influx_addon.preset.sensor import draw_sensor

SIZE = (160, 90)
CAMERA = Camera(intrinsic_matrix(100, 100, 80, 45), np.zeros(4), SIZE)


def check(light, seed):
    """Through a typical sensor, by day or by night, and with vignetting at odd seeds."""
    label = SimpleNamespace(camera=CAMERA, K=CAMERA.K, vignetting=0.4 * (seed % 2))
    light = apply_aberrations(light * np.ones((*SIZE[::-1], 3)), label.K, 0, label.vignetting)
    model = draw_sensor(sensor_preset(TYPICAL_SENSOR).changed({"video.seed": seed}))
    capture = model.capture(light, Ambient(seed % 5))
    check_shows_something(develop(light, capture, np.random.default_rng(seed + 1), None), label, capture)


@pytest.mark.parametrize("light", [0, 0.01, (0.1, 0.2, 0.4)])
def test_noise_does_not_pass_for_a_picture(light):
    for seed in range(10):
        with pytest.raises(ValueError, match=r"blank|black"):
            check(np.array(light), seed)


def test_a_faint_edge_a_lone_lamp_and_a_fine_texture_are_pictures():
    edge, lamp = np.full((2, *SIZE[::-1], 1), 0.18)
    edge[:, 100:] = 0.24
    lamp /= 100
    lamp[20:22, 30:32] = 5
    gravel = np.random.default_rng(0).uniform(0.02, 0.4, edge.shape)
    for seed in range(10):
        for light in (edge, lamp, gravel):
            check(light, seed)
