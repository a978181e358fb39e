import numpy as np
import pytest
from blob_videos import draw_blobs, write_video
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from influx_addon.dataset.loader import Augmentation, VideoDataset, fit_picture, uncrop
from influx_addon.errors import InfluxError


@pytest.mark.parametrize("size", [(28, 28), (42, 14), (200, 90)])
def test_a_label_mapped_back_through_crop_and_resize_is_the_original(tmp_path, size):
    write_video(tmp_path, focals=(40, 60, 90), centre=(0.52, 0.47))
    original = [[[f, 0, 64 * 0.52], [0, 1.01 * f, 36 * 0.47], [0, 0, 1]] for f in (40, 60, 90)]
    augment = Augmentation(distort=True, min_crop=0.4, max_offset=0.3, size=size)
    clips = VideoDataset(tmp_path, clip=3, augment=augment)
    for epoch in range(5):
        clips.set_epoch(epoch)
        clip = clips[0]
        assert not np.allclose(clip["K"], original, atol=1)
        np.testing.assert_allclose(uncrop(clip["K"], clip["crop"]), original, atol=1e-9)


def test_fitting_an_influx_frame_crops_its_height_evenly():
    view = fit_picture(np.zeros((1101, 1712, 3), np.uint8), (214, 120))
    assert view["image"].shape == (120, 214, 3)
    K = uncrop([[100, 0, 107], [0, 100, 0], [0, 0, 1]], view["crop"])
    np.testing.assert_allclose(K, [[800, 0, 856], [0, 800, (1101 - 960) / 2], [0, 0, 1]], atol=1e-9)


@given(st.integers(100, 300), st.integers(100, 300), st.integers(60, 150), st.integers(60, 150))
def test_a_point_seen_in_a_fitted_picture_maps_back_to_where_it_was_drawn(width, height, across, down):
    drawn = np.array([width / 2 + 3.3, height / 2 - 2.6])
    view = fit_picture(draw_blobs(drawn[None], width, height, sigma=4), (across, down))
    light = view["image"] / view["image"].sum()
    u, v = light.sum(axis=0) @ (np.arange(across) + 0.5), light.sum(axis=1) @ (np.arange(down) + 0.5)
    np.testing.assert_allclose(
        uncrop([[1, 0, u], [0, 1, v], [0, 0, 1]], view["crop"])[:2, 2], drawn, atol=0.2
    )


def test_a_pillow_image_is_fitted_by_its_width_and_height():
    view = fit_picture(Image.new("RGB", (40, 80)), (20, 10))
    np.testing.assert_allclose(view["crop"], [[0.5, 0, 0], [0, 0.5, -15], [0, 0, 1]], atol=1e-9)


@pytest.mark.parametrize("picture", [None, np.zeros((3, 30, 40), np.uint8), np.zeros((0, 40), np.uint8)])
def test_an_unread_picture_or_one_with_its_channels_first_is_refused(picture):
    with pytest.raises(InfluxError, match="height, width"):
        fit_picture(picture, (20, 10))


def test_three_numbers_are_not_taken_for_a_camera_matrix():
    with pytest.raises(InfluxError, match="3×3"):
        uncrop([200, 112, 63], np.eye(3))
