import json

import cv2
import numpy as np
import pytest
from blob_videos import draw_blobs, write_video
from sensor_measures import srgb_light, stated_noise

from influx_addon.dataset import layout
from influx_addon.dataset.loader import TYPICAL_SENSOR, Augmentation, VideoDataset
from influx_addon.errors import InfluxError


def video_of(folder, images, **record):
    """The images are RGB, and `record` goes into video.json."""
    write_video(folder, focals=[100] * len(images), size=images[0].shape[1::-1])
    for number, image in enumerate(images, 1):
        cv2.imwrite(str(layout.frame_path(folder, layout.IMAGE, number, ".png")), image[..., ::-1])
    path = folder / layout.RECORD
    path.write_text(json.dumps(json.loads(path.read_text()) | record))
    return folder


def flat(colour, shape=(90, 160)):
    return np.full((*shape, 3), colour, np.uint8)


def load(folder, sensor, **options):
    return VideoDataset(folder, augment=Augmentation(sensor=sensor), rays=False, **options)


@pytest.mark.parametrize(
    ("record", "gain"),
    [
        ({"exposure": -2}, 1),
        ({"exposure": 2}, 4),
        ({"scene": {"fingerprint": "room", "time_of_day": "night"}}, 10),
    ],
)
def test_noise_on_flat_patches_follows_the_model_and_the_light(tmp_path, record, gain):
    levels = (60, 100, 140)
    folder = video_of(tmp_path, [flat(level) for level in levels], **record)
    data = load(folder, {"shot_noise": 0.02, "read_noise": 0.001, "max_gain": 10})
    for level, sample in zip(levels, data, strict=True):
        light = srgb_light(sample["image"])
        assert sample["sensor_gain"] == gain
        assert light.mean() == pytest.approx(srgb_light(level), rel=0.01)
        assert light.std() == pytest.approx(stated_noise(srgb_light(level), 0.02, 0.001, gain), rel=0.05)
        assert abs(np.corrcoef(light[..., 0].ravel(), light[..., 1].ravel())[0, 1]) < 0.03


def test_a_neutral_sensor_keeps_every_level(tmp_path):
    image = np.random.default_rng(0).integers(0, 256, (37, 53, 3), np.uint8)
    assert np.array_equal(load(video_of(tmp_path, [image]), {"contrast": 1})[0]["image"], image)


@pytest.mark.parametrize("size", [(640, 360), (333, 187)])
def test_no_draw_moves_a_blob(tmp_path, size):
    grid = np.stack(np.meshgrid(np.arange(30, size[0] - 30, 41), np.arange(30, size[1] - 30, 41)), -1)
    places = grid.reshape(-1, 2) + np.random.default_rng(0).uniform(0, 1, (grid.size // 2, 2))
    image = (60 + draw_blobs(places, *size, 2.5)[..., None] * [0.6, 0.4, 0.1]).astype(np.uint8)
    data = load(video_of(tmp_path, [image]), True)
    for epoch in range(6):
        data.set_epoch(epoch)
        red, errors = data[0]["image"][..., 0].astype(float), []
        for at in places:
            left, top = at.astype(int) - 8
            window = red[top : top + 17, left : left + 17]
            moments = cv2.moments(np.maximum(window - (0.75 * np.median(window) + 0.25 * window.max()), 0))
            errors.append(
                np.array([moments["m10"], moments["m01"]]) / moments["m00"] + [left, top] + 0.5 - at
            )
        assert np.abs(np.mean(errors, axis=0)).max() < 0.04
        assert np.sqrt(np.mean(np.square(errors))) < 0.15


def test_in_a_clip_exposure_and_white_balance_lag_behind_the_light(tmp_path):
    before, after = 118, (70, 60, 50)
    folder = video_of(tmp_path, [flat(before), *[flat(after)] * 6], preset={"video": {"fps": 10}})
    clip = load(folder, {"auto_exposure": 1, "auto_white_balance": 1, "lag_s": 0.3}, clip=7)[0]
    followed, light = 1 - np.exp(-np.arange(7) / 3), srgb_light(after)
    needed = np.log2(0.18 / (light @ [0.2126, 0.7152, 0.0722]))
    assert clip["sensor_exposure"] == pytest.approx(needed * followed, abs=0.02)
    gains = clip["sensor_white_balance"]
    assert gains[:, 2] / gains[:, 0] == pytest.approx((light[0] / light[2]) ** followed, rel=0.01)
    labelled = light * gains[1:] * 2 ** clip["sensor_exposure"][1:, None]
    assert srgb_light(clip["image"][1:, 0, 0]) == pytest.approx(labelled, rel=0.02)


def test_a_sensor_is_drawn_anew_for_each_sample_and_epoch_and_leaves_the_camera_alone(tmp_path):
    write_video(tmp_path)
    plain, data = (
        VideoDataset(tmp_path, augment=Augmentation(distort=True, min_crop=0.7, sensor=sensor))
        for sensor in (False, TYPICAL_SENSOR)
    )
    first = data[0]
    assert np.array_equal(first["K"], plain[0]["K"])
    assert np.array_equal(first["image"], data[0]["image"])
    assert first["sensor_contrast"] != data[1]["sensor_contrast"]
    data.set_epoch(1)
    assert first["sensor_contrast"] != data[0]["sensor_contrast"]


@pytest.mark.parametrize(
    ("sensor", "message"),
    [({"shot_nois": 1}, "shot_noise"), ({"glare": 7}, "sensor.glare is 7"), ("yes", "Give True")],
)
def test_a_bad_sensor_is_refused(sensor, message):
    with pytest.raises(InfluxError, match=message):
        Augmentation(sensor=sensor)
