import json

import cv2
import numpy as np
import pytest

from influx_addon.dataset.loader import Augmentation, RealDataset, uncrop
from influx_addon.errors import InfluxError

NAMES = ("fx", "fy", "cx", "cy", "k1", "k2", "p1", "p2")


def camera(frame):
    return [100.0 + frame, 101.0 + frame, 33, 19, -0.1, 0.01, 0, 0]


def entries(count, unknown=()):
    def entry(frame):
        named = dict(zip(NAMES, camera(frame), strict=True))
        return {
            "intrinsics_gt": dict.fromkeys(NAMES, float("nan")) if frame in unknown else named,
            "intrinsics_gt_extrapolated": named,
            # A 50 mm lens at 300 mm has its sensor 60 mm behind it.
            "lens_metadata": {"focal_length_mm": 50, "focus_distance_m": 0.36},
        }

    return {str(frame): entry(frame) for frame in range(count)}


def write_frames(folder, count, size=(64, 40)):
    """16-bit TIFFs with no leading zeros in their names, whose red is ten times their index."""
    folder.mkdir(parents=True, exist_ok=True)
    for frame in range(count):
        picture = np.full((size[1], size[0], 3), [0, 0, 257 * 10 * frame], np.uint16)
        cv2.imwrite(str(folder / f"frame{frame}.tiff"), picture)


@pytest.fixture
def truth(tmp_path):
    (path := tmp_path / "truth.json").write_text(
        json.dumps({"street": entries(12, {0, 5}), "hall": entries(2)})
    )
    write_frames(tmp_path / "frames" / "street", 12)
    write_frames(tmp_path / "frames" / "hall", 2)
    return path


def test_each_real_frame_gets_its_own_label_and_those_without_one_are_left_out(truth):
    samples = list(RealDataset(truth))
    expected = [("street", n) for n in range(12) if n not in (0, 5)] + [("hall", 0), ("hall", 1)]
    assert [(sample["video"], sample["frame"] - 1) for sample in samples] == expected
    for sample, (_, frame) in zip(samples, expected, strict=True):
        assert sample["image"].dtype == np.uint8
        assert sample["image"][0, 0].tolist() == [10 * frame, 0, 0]
        assert [*sample["K"][(0, 1, 0, 1), (0, 1, 2, 2)], *sample["distortion"]] == camera(frame)
        assert (sample["LFL"], sample["focus_distance"]) == pytest.approx((50, 0.3))
    assert len(RealDataset(truth, extrapolated=True)) == 14


def test_a_real_frame_is_cropped_anew_each_epoch_and_keeps_its_lens(truth):
    dataset = RealDataset(truth, augment=Augmentation(distort=True, min_crop=0.5, size=(32, 18)))
    first = dataset[0]
    dataset.set_epoch(1)
    assert first["K"][0, 0] != dataset[0]["K"][0, 0]
    assert first["distortion"].tolist() == camera(1)[4:]
    np.testing.assert_allclose(uncrop(first["K"], first["crop"]), [[101, 0, 33], [0, 102, 19], [0, 0, 1]])


def test_a_file_of_one_nameless_video_takes_the_folder_of_its_pictures(tmp_path):
    (tmp_path / "take.json").write_text(json.dumps(entries(3)))
    write_frames(tmp_path / "pictures", 3)
    assert [sample["K"][0, 0] for sample in RealDataset(tmp_path / "take.json", tmp_path / "pictures")] == [
        100,
        101,
        102,
    ]


def test_a_video_that_is_not_extracted_is_left_out_with_a_warning(truth):
    (truth.parent / "frames" / "street").rename(truth.parent / "elsewhere")
    with pytest.warns(UserWarning, match="Left out 1 of 2 videos.*street"):
        assert len(RealDataset(truth)) == 2


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda hall: (hall / "frame0.tiff").unlink(), "holds 1 pictures, but hall has 2"),
        (lambda hall: (hall / "frame1.tiff").write_bytes(b""), "Cannot read .*frame1.tiff"),
        (lambda hall: write_frames(hall, 2, size=(32, 20)), "size that they were labelled at"),
        (lambda hall: hall.parent.rename(hall.parents[1] / "videos"), "Extract each video's frames"),
        (lambda hall: (hall.parents[1] / "truth.json").write_text("[]"), "not InFlux ground truth"),
        (lambda hall: (hall.parents[1] / "truth.json").unlink(), "is not a file"),
    ],
)
def test_frames_that_cannot_be_those_of_the_labels_are_refused(truth, damage, message):
    damage(truth.parent / "frames" / "hall")
    with pytest.raises(InfluxError, match=message):
        RealDataset(truth)[-1]


def test_a_real_frame_gets_a_second_sensor_only_on_request(truth):
    once, twice = (
        RealDataset(truth, augment=Augmentation(sensor={"exposure_bias": 1}, sensor_again=again))[3]
        for again in (False, True)
    )
    assert (once["image"][0, 0, 0], once["sensor_exposure"]) == (40, 0)
    # Twice the light of sRGB's level 40.
    assert (twice["image"][0, 0, 0], twice["sensor_exposure"]) == (58, 1)
