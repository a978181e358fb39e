"""A rolling shutter's camera, against the manual's own code."""

import re
from pathlib import Path

import cv2
import numpy as np
import pytest

from influx_addon.optics.cameras import Camera, intrinsic_matrix
from influx_addon.optics.models import MODELS

SIZE = (640, 360)
PAGE = Path(__file__).parents[2] / "docs" / "reference" / "rolling-shutter.md"


def moved(rng, T, turn):
    step = np.eye(4)
    step[:3, :3], step[:3, 3] = cv2.Rodrigues(rng.uniform(-turn, turn, 3))[0], rng.uniform(-turn, turn, 3)
    return T @ step


def rolling_camera(rng, model="OPENCV", turn=0.05):
    T = moved(rng, np.eye(4), 2)
    edges = np.array([moved(rng, T, turn), moved(rng, T, turn)])
    distortion = rng.uniform(-1, 1, 4) * [0.05, 0.005, 0.001, 0.001]
    return Camera(intrinsic_matrix(400, 410, 325, 170), distortion, SIZE, MODELS[model], T, edges)


@pytest.mark.parametrize("seed", range(5))
def test_poses_and_pixels_are_those_that_the_manual_s_code_gives(seed):
    manual, rng = {}, np.random.default_rng(seed)
    exec(re.search(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)[1], manual)
    camera = rolling_camera(rng)
    label = vars(camera) | {"HW": SIZE[::-1], "T_top": camera.T_edges[0], "T_bottom": camera.T_edges[1]}
    pixels = rng.uniform(-0.1, 1.1, (12, 2)) * SIZE
    points = camera.to_world(pixels, rng.uniform(1, 9, 12))
    assert camera.pose_at(pixels[:, 1]) == pytest.approx(
        np.array([manual["pose_at"](label, y) for _, y in pixels])
    )
    assert np.array([manual["project"](label, point) for point in points]) == pytest.approx(pixels, abs=1e-4)


@pytest.mark.parametrize("model", MODELS)
def test_from_world_finds_each_point_s_row_in_every_frame_of_a_stack(model):
    rng = np.random.default_rng(0)
    cameras = Camera.stack([rolling_camera(rng, model) for _ in range(6)])[:, None]
    pixels, depth = rng.uniform(0, 1, (6, 200, 2)) * SIZE, rng.uniform(1, 50, (6, 200))
    found, found_depth = cameras.from_world(cameras.to_world(pixels, depth))
    assert np.abs(found - pixels).max() < 1e-4
    assert found_depth == pytest.approx(depth)


def test_in_a_turn_that_outruns_the_readout_a_pixel_still_sees_its_point():
    rng = np.random.default_rng(1)
    for camera in (rolling_camera(rng, turn=0.6) for _ in range(8)):
        points = camera.to_world(rng.uniform(0, 1, (300, 2)) * SIZE, np.full(300, 5.0))
        pixels, depth = camera.from_world(points)
        inside = ((pixels > 0) & (pixels < SIZE)).all(axis=1)
        assert camera.to_world(pixels[inside], depth[inside]) == pytest.approx(points[inside], abs=1e-3)


def test_points_behind_the_camera_or_unknown_have_no_pixel():
    camera = rolling_camera(np.random.default_rng(0))
    points = np.array([(camera.T @ [0, 0, -3, 1])[:3], [np.nan] * 3])
    assert np.isnan(camera.from_world(points)[0]).all()
