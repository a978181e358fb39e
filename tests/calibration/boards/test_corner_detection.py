import json

import cv2
import numpy as np
import pytest
from board_pictures import photograph, turn

from influx_addon.calibration.boards.aprilgrid import tag_corners
from influx_addon.calibration.boards.corner_detection import find_tags


def test_the_real_photos_give_every_recorded_tag_in_the_layout_that_we_print(shared_data):
    folder = shared_data / "boards" / "aprilgrid"
    for name, recorded in json.loads((folder / "detections.json").read_text())["images"].items():
        tags = find_tags(cv2.imread(str(folder / name), cv2.IMREAD_GRAYSCALE))
        assert set(tags.ids) >= set(recorded["ids"])
        board, pixels = tag_corners(tags.ids, 6, 0.3).reshape(-1, 1, 2), tags.pixels.reshape(-1, 1, 2)
        # A tag is over 70 px wide, so one that was turned or misplaced would miss by that much.
        assert (
            np.abs(cv2.perspectiveTransform(board, cv2.findHomography(board, pixels)[0]) - pixels).max() < 5
        )


@pytest.mark.parametrize(("seed", "blur_px", "noise"), [(0, 0.3, 0), (1, 0.8, 6), (2, 1.5, 2), (3, 0.5, 2)])
def test_corners_lie_where_the_camera_put_them_under_blur_noise_and_uneven_light(seed, blur_px, noise):
    rng = np.random.default_rng(seed)
    picture, to_pixels = photograph(turn(rng), (0, 0, 145))
    lit = cv2.GaussianBlur(picture, (0, 0), blur_px) * np.linspace(0.4, 1, picture.shape[1])
    tags = find_tags(np.clip(lit + rng.normal(0, noise, lit.shape), 0, 255).astype(np.uint8))
    assert list(tags.ids) == list(range(20))
    bits = [6, 55] + tag_corners(tags.ids, 5, 0.3) * [10, -10]
    misses = np.linalg.norm(cv2.perspectiveTransform(bits, to_pixels) - tags.pixels, axis=-1)
    assert np.median(misses) < 0.05 + 0.025 * noise + 0.04 * blur_px


def test_noise_a_mirrored_board_and_tiny_pictures_hold_no_tags():
    noise = np.random.default_rng(0).integers(0, 256, (60, 80), np.uint8).repeat(4, 0).repeat(4, 1)
    for picture in (noise, photograph(np.eye(3))[0][:, ::-1].copy(), noise[:1, :1], noise[:14, :14]):
        assert find_tags(picture).pixels.shape == (0, 4, 2)
