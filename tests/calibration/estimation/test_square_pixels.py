import json
from fractions import Fraction

import cv2
import numpy as np
import pytest
from board_pictures import Notes, save_photos, save_video
from filmed_rooms import pan, photograph, stroll

from influx_addon.calibration.estimation import estimate, estimate_zoom
from influx_addon.dataset.footage import open_footage


def squeezed(focal_px, pose):
    """From 320×200 to 240×200, so that a pixel is 4/3 as wide as it is high."""
    return cv2.resize(photograph(focal_px, *pose), (240, 200), interpolation=cv2.INTER_AREA)


@pytest.mark.parametrize(
    ("degrees", "lens"),
    [(90, (260, 195, 100, 120)), pytest.param(0, (195, 260, 120, 100), marks=pytest.mark.program)],
)
def test_an_anamorphic_video_has_two_focal_lengths_in_its_own_upright_pixels(tmp_path, degrees, lens):
    frames = [squeezed(260, pan(time)) for time in np.linspace(0, 1, 4)]
    found = estimate(
        save_video(tmp_path / "clip.mp4", frames, degrees, Fraction(4, 3)), focal_px=1.1 * lens[0]
    )
    assert (found.width, found.height) == (2 * lens[2], 2 * lens[3])
    assert found.intrinsics[:2] == pytest.approx(lens[:2], rel=0.01)
    assert found.intrinsics[2:4] == pytest.approx(lens[2:], abs=2)


@pytest.mark.program
def test_so_has_each_frame_of_a_zoom(tmp_path):
    times = np.linspace(0, 0.7, 30)
    focals = 220 * 1.8**times
    frames = [squeezed(focal, stroll(time)) for focal, time in zip(focals, times, strict=True)]
    found = estimate_zoom(save_video(tmp_path / "clip.mkv", frames, pixel_aspect=Fraction(4, 3)))
    assert found.intrinsics[:, :2] == pytest.approx(np.outer(focals, [0.75, 1]), rel=0.02)


def test_our_own_frames_have_the_pixel_aspect_of_their_record(tmp_path):
    (tmp_path / "Image").mkdir()
    save_photos(tmp_path / "Image", np.zeros((2, 8, 8), np.uint8))
    record = {"format": 1, "scene": {}, "preset": {"video": {"pixel_aspect": 2}}}
    (tmp_path / "video.json").write_text(json.dumps(record))
    assert [open_footage(path, Notes()).pixel_aspect for path in (tmp_path, tmp_path / "Image")] == [2, 2]
