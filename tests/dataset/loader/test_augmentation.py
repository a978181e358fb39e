import json

import cv2
import numpy as np
import pytest
from blob_videos import FLOOR_M, project, write_video

from influx_addon.dataset.loader import Augmentation, VideoDataset
from influx_addon.errors import InfluxError

EVERYTHING = {"distort": True, "min_crop": 0.6, "max_offset": 0.2}


def epochs(dataset, count):
    for epoch in range(count):
        dataset.set_epoch(epoch)
        yield from enumerate(dataset)


def centroid_errors(image, expected, reach):
    """How far the light around each expected pixel lies from it, for the blobs that the image holds whole."""
    height, width = image.shape
    errors = []
    for at in expected[
        ((expected > reach) & (expected < [width - reach - 1, height - reach - 1])).all(axis=1)
    ]:
        left, top = at.astype(int) - reach
        moments = cv2.moments(image[top : top + 2 * reach + 1, left : left + 2 * reach + 1].astype(float))
        errors.append(
            np.array([moments["m10"], moments["m01"]]) / moments["m00"] + [left + 0.5, top + 0.5] - at
        )
    return np.linalg.norm(errors, axis=-1)


@pytest.mark.parametrize(
    ("distortion", "augment"),
    [
        ((0, 0, 0, 0), Augmentation(distort=True)),
        ((0, 0, 0, 0), Augmentation(**EVERYTHING)),
        ((0, 0, 0, 0), Augmentation(**EVERYTHING, size=(427, 270))),
        ((0, 0, 0, 0), Augmentation(**EVERYTHING, size=(400, 500))),
        ((-0.3, 0, 0.002, -0.001), Augmentation(**EVERYTHING, size=(640, 360))),
        ((0.2, 0, -0.001, 0.002), Augmentation(**EVERYTHING)),
    ],
)
def test_blobs_lie_within_a_tenth_of_a_pixel_of_opencvs_projection(tmp_path, distortion, augment):
    focals = (1200, 4000) if any(distortion) else (320, 4000)
    blobs = write_video(tmp_path, focals, (1280, 720), distortion, centre=(0.51, 0.48))
    for index, sample in epochs(VideoDataset(tmp_path, augment=augment, rays=False), 6):
        assert sample["distortion"].any()
        expected = project(blobs[index], sample["K"], sample["distortion"])
        errors = centroid_errors(sample["image"][..., 1], expected, reach=10)
        assert len(errors) >= 10
        assert errors.max() < 0.1


def test_rays_project_onto_their_pixels_and_all_come_from_inside_the_source(tmp_path):
    focals = (16, 60, 200)
    write_video(tmp_path, focals, centre=(0.55, 0.45))
    pixels = np.stack(np.meshgrid(np.arange(64), np.arange(36)), axis=-1).reshape(-1, 2) + 0.5
    for _, clip in epochs(VideoDataset(tmp_path, clip=3, augment=Augmentation(distort=True)), 60):
        nearest_edge = np.inf
        for focal, rays, K, distortion in zip(
            focals, clip["rays"], clip["K"], clip["distortion"], strict=True
        ):
            rays = rays.reshape(-1, 3).astype(float)
            np.testing.assert_allclose(project(rays, K, distortion), pixels, atol=0.01)
            source = rays[:, :2] * [focal, focal * 1.01] + [64 * 0.55, 36 * 0.45]
            nearest_edge = min(nearest_edge, source.min(), ([64, 36] - source).min())
        assert nearest_edge > 0
        # The crop is no tighter than the border makes it.
        assert nearest_edge < 1.5 or clip["K"][0, 0, 0] == focals[0]
        assert (clip["image"][..., 0] == 200).all()


def test_a_clip_keeps_one_draw_of_pixel_shifts_and_one_crop_while_it_zooms(tmp_path):
    write_video(tmp_path, focals=(20, 50, 200))
    clip = VideoDataset(tmp_path, clip=3, augment=Augmentation(**EVERYTHING))[0]
    focal = clip["K"][:, 0, 0]
    in_pixels = clip["distortion"] / focal[:, None] ** [2, 4, 0, 0]
    np.testing.assert_allclose(in_pixels, in_pixels[[0, 0, 0]], rtol=1e-9)
    np.testing.assert_allclose(focal / focal[0], [1, 2.5, 10])
    np.testing.assert_allclose(clip["K"][:, :, 2], clip["K"][[0, 0, 0], :, 2])


def test_cropping_away_the_border_keeps_the_papers_share_of_barrel_lenses(tmp_path):
    write_video(tmp_path, focals=(16,))
    dataset = VideoDataset(tmp_path, augment=Augmentation(distort=True), rays=False)
    k = np.array([sample["distortion"] for _, sample in epochs(dataset, 300)])
    r2 = (32**2 + 18**2) / 16.08**2
    # A normal with mean 17.5 and σ 50, cut to [-50, 80], has 34% of its mass below zero.
    assert np.mean(k[:, 0] + k[:, 1] * r2 < 0) == pytest.approx(0.34, abs=0.07)


def test_a_distorted_video_keeps_its_own_lens(tmp_path):
    write_video(tmp_path, focals=(60, 90), distortion=(-0.2, 0.05, 1e-3, 0))
    plain = VideoDataset(tmp_path)[0]
    np.testing.assert_equal(VideoDataset(tmp_path, augment=Augmentation(distort=True))[0], plain)
    cropped = VideoDataset(tmp_path, augment=Augmentation(**EVERYTHING))[0]
    assert cropped["distortion"].tolist() == [-0.2, 0.05, 1e-3, 0]


def test_a_frame_at_which_a_real_lens_happens_to_be_straight_is_not_distorted(tmp_path):
    write_video(tmp_path)
    record = json.loads((tmp_path / "video.json").read_text())
    (tmp_path / "video.json").write_text(json.dumps(record | {"preset": {"lens": {"distortion": "sampled"}}}))
    assert not VideoDataset(tmp_path, augment=Augmentation(distort=True))[0]["distortion"].any()


def test_depth_and_normals_follow_the_rays_and_are_never_blended(tmp_path):
    write_video(tmp_path, focals=(200,), size=(320, 180), passes=True)
    stored = VideoDataset(tmp_path)[0]
    dataset = VideoDataset(tmp_path, augment=Augmentation(**EVERYTHING, size=(200, 130)))
    for _, sample in epochs(dataset, 10):
        floor = np.isfinite(sample["depth"])
        assert 0.05 < floor.mean() < 0.95
        assert np.isin(sample["depth"], stored["depth"]).all()
        np.testing.assert_array_equal(sample["normal"], floor[..., None] * np.float32([0, -0.8, -0.6]))
        rows_off = (FLOOR_M / sample["depth"] - sample["rays"][..., 1])[floor] * 202
        assert np.abs(rows_off).max() < 0.51
        assert abs(rows_off.mean()) < 0.1


def test_crops_stay_within_their_limits_and_use_them(tmp_path):
    write_video(tmp_path, focals=(50,))
    dataset = VideoDataset(tmp_path, augment=Augmentation(min_crop=0.5, max_offset=0.1), rays=False)
    K = np.array([sample["K"] for _, sample in epochs(dataset, 200)])
    assert 50 <= K[:, 0, 0].min() < 52
    assert 96 < K[:, 0, 0].max() <= 100
    np.testing.assert_allclose(K[:, 1, 1] / K[:, 0, 0], 1.01)
    offsets = np.abs(K[:, :2, 2] / [64, 36] - 0.5).max(axis=0)
    assert ((offsets > 0.09) & (offsets <= 0.1)).all()


def test_shrinking_averages_fine_stripes_away(tmp_path):
    write_video(tmp_path, focals=(50,), size=(300, 150))
    cv2.imwrite(str(tmp_path / "Image/Image_1_0_0001_0.png"), np.tile(np.uint8([0, 200]), (150, 150)))
    image = VideoDataset(tmp_path, augment=Augmentation(size=(100, 50)))[0]["image"]
    assert np.abs(image[:, 2:-2].astype(int) - 100).max() <= 3


@pytest.mark.parametrize(
    "settings",
    [
        {"min_crop": 0},
        {"min_crop": 1.5},
        {"max_offset": -1},
        {"size": 224},
        {"size": (0, 5)},
        {"size": (1.5, 5)},
    ],
)
def test_a_setting_out_of_range_is_refused_by_name(settings):
    with pytest.raises(InfluxError, match=next(iter(settings))):
        Augmentation(**settings)
