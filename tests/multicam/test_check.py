import json
import zipfile

import cv2
import numpy as np
import pytest
from camera_rings import FRAMES, Dataset, K, formula, looking, ring, sensor, write_repeated, write_video

from influx_addon.cli.main import main
from influx_addon.multicam.check import check_folder
from influx_addon.multicam.check.findings import RULES
from influx_addon.multicam.check.video_probe import read_clip


@pytest.fixture(scope="module")
def still(tmp_path_factory):
    path = tmp_path_factory.mktemp("still") / "still.mp4"
    write_video(path, [np.full((1080, 1920, 3), 90, np.uint8)] * 2)
    return path


def found(folder, state):
    return {f.rule: f.message for f in check_folder(folder).findings if f.state == state}


@pytest.mark.parametrize("cameras", [1, 3])
def test_a_sound_dataset_passes_with_its_counts(cameras, still, tmp_path, capsys):
    assert main(["multicam", "check", str(Dataset.sound(cameras).write(tmp_path, still)), "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["passed"], result["people"]) == (True, [10] * cameras)
    assert result["matched_tracklets"] == [10] * (cameras - 1)
    assert [finding["rule"] for finding in result["findings"]] == list(RULES)
    assert [f["rule"] for f in result["findings"] if f["state"] == "advice"] == ["duration"]
    assert max(result["alignment_error_px"].values()) < 1e-6


def hide(data, camera, **which):
    for boxes in data.observations(**which):
        del boxes[camera]


def turn_away(data):
    data.sensors[2] = sensor("cam_02", looking((-5, 4, 4), (-9, 8, 0)))
    hide(data, "cam_02")


def shift_boxes(data, by):
    for boxes in data.observations():
        boxes["cam_01"] = np.add(boxes["cam_01"], by).tolist()


def stand_still(data):
    for frame in data.truth.values():
        frame[0] = data.truth["0"][0]


def split_between_cameras(data):
    """Twice the people, of whom only five are ever in cam_01 and cam_02 at once."""
    for frame in data.truth.values():
        for entry in frame[5:]:
            boxes = entry["2d bounding box visible"]
            frame.append(
                entry
                | {
                    "object id": entry["object id"] + 50,
                    "2d bounding box visible": {"cam_02": boxes.pop("cam_02")},
                }
            )


def move_point(data, view, by):
    data.alignment[4][view] = np.add(data.alignment[4][view], by).tolist()


def set_points(data, change):
    data.alignment = change(np.array(data.alignment)).tolist()


SPOILT_CONTENT = {
    "three sets": (lambda d: set_points(d, lambda p: p[:3]), {"alignment": "3 of the 4"}),
    "one camera's sets": (lambda d: set_points(d, lambda p: p[:, 1:]), {"alignment": "two or more cameras"}),
    "a point per camera": (
        lambda d: set_points(d, lambda p: p[:, [0, 1, 1, 2]]),
        {"alignment": "set 1 must"},
    ),
    "a point off the map": (lambda d: move_point(d, 2, (400, 0)), {"alignment": "set 5 cannot"}),
    "points in a row": (lambda d: set_points(d, lambda p: np.linspace(p[0], p[1], 5)), {"alignment": "line"}),
    "a slipped click": (lambda d: move_point(d, 1, (40, 0)), {"alignment-agreement": "set 5 miss"}),
    "a slip on the map": (lambda d: move_point(d, 2, (15, 0)), {"alignment-agreement": "map, set 5"}),
    "a mirrored map": (
        lambda d: set_points(d, lambda p: np.abs(p - [[0, 0], [0, 0], [0, 340]])),
        {"alignment-agreement": "other way in the map"},
    ),
    "a wrong origin": (lambda d: d.scale.update(origin_m=[-9, -9]), {"alignment-agreement": "20 px"}),
    "a wrong scale": (lambda d: d.scale.update(pixels_per_metre=25), {"layout-scale": "has 20 pixels"}),
    "no scale": (lambda d: d.scale.update(pixels_per_metre=0), {"layout-scale": "above 0"}),
    "a stale matrix": (
        lambda d: d.sensors[2].update(intrinsicMatrix=(K * [[1.02], [1.02], [1]]).tolist()),
        {"calibration": "cam_02's cameraMatrix"},
    ),
    "a transposed K": (lambda d: d.sensors[2].update(intrinsicMatrix=K.T.tolist()), {"calibration": "[[fx"}),
    "a mirrored pose": (
        lambda d: d.sensors[2].update(sensor("cam_02", -ring(3)[2])),
        {"calibration": "mirroring"},
    ),
    "Z down": (
        lambda d: d.sensors[2].update(sensor("cam_02", ring(3)[2] * (1, -1, -1, 1))),
        {"calibration": "Z = -4"},
    ),
    "a quoted number": (
        lambda d: d.sensors[0].update(intrinsicMatrix=K.astype(str).tolist()),
        {"calibration": "quotes"},
    ),
    "no frame size": (lambda d: d.sensors[0].pop("attributes"), {"calibration": "frameWidth"}),
    "another frame size": (
        lambda d: d.sensors[0].update(sensor("cam_00", ring(1)[0], size=(2048, 1080))),
        {"calibration": "2048×1080"},
    ),
    "a free id": (lambda d: d.sensors[2].update(id="lobby"), {"sensor-ids": "lobby"}),
    "a stray box": (lambda d: d.observations()[0].update(cam_07=[0, 0, 9, 9]), {"sensor-ids": "cam_07"}),
    "a short box": (lambda d: d.observations()[75].update(cam_00=[0, 0, 9]), {"ground-truth": "frame 7:"}),
    "frames from 1": (lambda d: d.truth.update({"100": d.truth.pop("0")}), {"ground-truth": "from 0"}),
    "one id twice": (lambda d: d.truth["99"].append(d.truth["99"][3]), {"ground-truth": "id 3 twice"}),
    "width and height": (
        lambda d: d.observations()[30].update(cam_00=[900, 500, 50, 200]),
        {"boxes": "frame 3"},
    ),
    "shifted boxes": (lambda d: shift_boxes(d, (200, 0, 200, 0)), {"boxes": "cam_01's boxes are not"}),
    "nine people": (
        lambda d: hide(d, "cam_01", people=[4]),
        {"people": "cam_01's view for 90 frames on end: 9"},
    ),
    "89 frames": (lambda d: hide(d, "cam_01", people=[4], frames=range(11)), {"people": "cam_01"}),
    "90 frames": (lambda d: hide(d, "cam_01", people=[4], frames=range(10)), {}),
    "a bystander": (stand_still, {"people": ": 9"}),
    "a forklift": (
        lambda d: [f[0].update({"object type": "Forklift"}) for f in d.truth.values()],
        {"people": ": 9"},
    ),
    "five shared": (split_between_cameras, {"matched-tracklets": "cam_01 and cam_02 share 5"}),
    "a blink": (
        lambda d: hide(d, "cam_02", frames=[50]),
        {"people": "cam_02", "tracklets": "cam_02", "matched-tracklets": "share 0"},
    ),
    "no overlap": (
        turn_away,
        {
            "overlap": "of cam_01's floor",
            "people": "cam_02",
            "tracklets": "cam_02",
            "matched-tracklets": "share 0",
        },
    ),
}


def assert_breaks(folder, expected):
    broken = found(folder, "broken")
    assert set(broken) == set(expected), broken
    assert all(words in broken[rule] for rule, words in expected.items()), broken


@pytest.mark.parametrize("case", SPOILT_CONTENT)
def test_spoilt_labels_break_their_rule_and_no_other(case, still, tmp_path):
    spoil, expected = SPOILT_CONTENT[case]
    spoil(data := Dataset.sound())
    assert_breaks(data.write(tmp_path, still), expected)


def cut(path):
    path.write_bytes(path.read_bytes()[:-40])


def zip_folder(folder):
    with zipfile.ZipFile(folder / "ground_truth.zip", "w") as archive:
        archive.writestr("truth/calibration.json", "{}")


def film_small(folder):
    (folder / "ground_truth.zip").unlink()
    write_video(folder / "cam_02.mp4", [np.zeros((36, 64, 3), np.uint8)] * FRAMES)


SPOILT_FILES = {
    "a gap": (
        lambda f, _: (f / "cam_02.mp4").rename(f / "cam_03.mp4"),
        {"video-names": "cam_03.mp4 (as cam_02.mp4)"},
    ),
    "a lost video": (lambda f, _: (f / "cam_02.mp4").unlink(), {"sensor-ids": "Videos: 2"}),
    "a cut video": (lambda f, _: cut(f / "cam_01.mp4"), {"video-format": "cam_01.mp4"}),
    "a small video": (lambda f, _: film_small(f), {"resolution": "cam_02.mp4 is 64×36"}),
    "a short video": (
        lambda f, s: write_repeated(f / "cam_00.mp4", s, range(95)),
        {"synchronised": "cam_00.mp4 has 95"},
    ),
    "another rate": (
        lambda f, s: write_repeated(f / "cam_01.mp4", s, range(100), 25),
        {"synchronised": "25 fps"},
    ),
    "a dropped frame": (
        lambda f, s: write_repeated(f / "cam_01.mp4", s, [*range(40), *range(41, 101)]),
        {"synchronised": "from frame 40"},
    ),
    "no map": (lambda f, _: (f / "layout.png").unlink(), {"layout": "no layout.png"}),
    "a cut map": (lambda f, _: cut(f / "layout.png"), {"layout": "cut short"}),
    "no points": (lambda f, _: (f / "alignment_data.json").unlink(), {"alignment": "There is no"}),
    "a cut ZIP": (lambda f, _: cut(f / "ground_truth.zip"), {"ground-truth": "damaged"}),
    "a zipped folder": (lambda f, _: zip_folder(f), {"ground-truth": "not their folder"}),
    "OpenCV's k1": (
        lambda f, _: (f / "distortion.yaml").write_text("model: simple_radial\nk1: -0.2"),
        {"distortion": "not in pixels"},
    ),
}


@pytest.mark.parametrize("case", SPOILT_FILES)
def test_spoilt_files_break_their_rule_and_no_other(case, still, tmp_path):
    spoil, expected = SPOILT_FILES[case]
    spoil(Dataset.sound().write(tmp_path, still), still)
    assert_breaks(tmp_path, expected)


def test_every_rule_that_can_break_is_broken_by_some_test():
    broken = {rule for _, rules in (*SPOILT_CONTENT.values(), *SPOILT_FILES.values()) for rule in rules}
    assert set(RULES) - broken == {"duration", "fixed-cameras"}


def test_the_command_fails_and_names_the_rules_of_an_empty_folder(tmp_path, capsys):
    assert main(["multicam", "check", str(tmp_path)]) == 1
    out, err = capsys.readouterr()
    assert "BROKEN    video-names" in out
    assert err.endswith("breaks: video-names, layout, alignment.\n")


def test_alignment_points_are_read_as_raw(still, tmp_path):
    data, lens = Dataset.sound(), {"model": "simple_divisional", "k1": -9e-7}
    set_points(data, lambda p: np.concatenate([formula(p[:, :2], lens, 1920, 1080), p[:, 2:]], axis=1))
    assert found(data.write(tmp_path, still), "broken")
    (tmp_path / "distortion.yaml").write_text(json.dumps(lens))
    assert check_folder(tmp_path).measures["alignment_error_px"]["cameras"] < 1e-6


def test_a_lens_that_turns_back_inside_the_frame_gets_advice(still, tmp_path):
    (Dataset.sound().write(tmp_path, still) / "cam_02").mkdir()
    (tmp_path / "cam_02" / "distortion.yaml").write_text("model: simple_divisional\nk1: 1e-6")
    assert "cam_02's lens model turns back 500 px" in found(tmp_path, "advice")["distortion"]


def test_a_recording_with_no_truth_is_judged_by_its_hand_picked_points(still, tmp_path):
    data = Dataset.sound(2)
    set_points(
        data, lambda p: np.round(p + np.random.default_rng(0).normal(0, [[1.5], [1.5], [0.3]], p.shape))
    )
    exact = check_folder(data.write(tmp_path, still))
    for name in ("ground_truth.zip", "layout.json"):
        (tmp_path / name).unlink()
    assert not exact.broken + check_folder(tmp_path).broken
    assert set(found(tmp_path, "advice")) == {"duration", "layout-scale"}
    share = int(found(tmp_path, "passed")["overlap"].split("about ")[1].split("%")[0])
    assert share == pytest.approx(100 * exact.measures["overlaps"][0], abs=5)
    move_point(data, 0, (90, 0))
    (tmp_path / "alignment_data.json").write_text(json.dumps(data.alignment))
    assert "cam_00" in found(tmp_path, "advice")["alignment-agreement"]


def test_cameras_out_of_order_are_told_an_order_that_overlaps(tmp_path):
    row = [sensor(f"cam_{n:02}", looking((x, 0, 5), (x, 0.1, 0))) for n, x in enumerate((0, 9, 4.5))]
    (tmp_path / "calibration.json").write_text(json.dumps({"sensors": row}))
    assert "order cam_00, cam_02, cam_01" in found(tmp_path / "calibration.json", "broken")["overlap"]


def test_a_bumped_camera_and_an_empty_room_are_told_from_people_walking(tmp_path):
    room = cv2.resize(np.random.default_rng(0).integers(0, 255, (27, 50, 3), np.uint8), (500, 270))

    def clip(shift_px, step_px):
        images = [room[:, shift_px * (n > 2) :][:, :480].copy() for n in range(6)]
        for n, image in enumerate(images):
            image[80:200, step_px * n :][:, :60] = 0
        write_video(tmp_path / "cam_00.mp4", images, g="1")
        return read_clip(tmp_path / "cam_00.mp4").shift_px, found(tmp_path, "advice").keys() & {
            "fixed-cameras",
            "people",
        }

    assert clip(0, 70) == (pytest.approx(0, abs=0.5), set())
    assert clip(8, 70) == (pytest.approx(8, abs=0.5), {"fixed-cameras"})
    assert clip(0, 0) == (0, {"people"})


def test_nvidias_own_sample_is_read_and_breaks_no_rule_about_it(shared_data, tmp_path):
    sample = shared_data / "nvidia" / "calibration.sample.json"
    assert main(["multicam", "check", str(sample), "--against", str(sample)]) == 0
    assert {"calibration", "sensor-ids"} <= set(found(sample, "passed"))
    (tmp_path / "calibration.json").symlink_to(sample)
    assert set(found(tmp_path, "broken")) == {"video-names", "layout", "alignment"}


def test_a_recording_too_short_for_a_tracklet_is_told_only_to_go_on_longer(still, tmp_path):
    data = Dataset.sound()
    data.truth = {key: frame for key, frame in data.truth.items() if int(key) < 89}
    data.write(tmp_path, still)
    for camera in range(3):
        write_repeated(tmp_path / f"cam_{camera:02}.mp4", still, range(89))
    broken = [f for f in check_folder(tmp_path).findings if f.state == "broken"]
    assert [f.rule for f in broken] == ["people", "tracklets", "matched-tracklets"]
    assert all(f.message.endswith("has 89. Record for longer.") for f in broken)


def test_a_misnamed_map_and_a_video_that_is_left_out_are_both_named(tmp_path):
    for name in ("Cam1.MP4", "door.mov", "layout.jpg", "layout.json"):
        (tmp_path / name).touch()
    assert "Export layout.jpg" in found(tmp_path, "broken")["layout"]
    assert "Cam1.MP4 (as cam_00.mp4)" in found(tmp_path, "broken")["video-names"]
    assert "door.mov" in found(tmp_path, "advice")["video-names"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("cam_00.mp4", "or its folder"),
        ("alignment_data.json", "or its folder"),
        ("calibration.json --against .", "is a folder. Give --against"),
        (".", "is not finished"),
    ],
)
def test_what_is_no_dataset_is_refused_in_one_line(arguments, words, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".unfinished").mkdir()
    for name in ("cam_00.mp4", "alignment_data.json", "calibration.json"):
        (tmp_path / name).touch()
    assert main(["multicam", "check", *arguments.split()]) == 1
    out, err = capsys.readouterr()
    assert not out and words in err
