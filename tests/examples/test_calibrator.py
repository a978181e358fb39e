import json
import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from blob_videos import write_video
from PIL import ExifTags, Image

from influx_addon.cli.main import main

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.skipif(
    not (find_spec("torch") and find_spec("transformers")), reason="the train extra is not installed"
)
# A world that is easy to learn: a frame's brightness tells its lens. Each is (grey, focal length in px).
LENSES = ((30, 60.0), (225, 240.0))
SIZE = (120, 90)


class Commands:
    def __init__(self, process, backbone):
        self.process, self.backbone = process, backbone

    def call(self, name, *words, stop_at=None):
        """The exit status or message, and what was printed."""
        words = [f"examples.{name}", *map(str, words), "--device", "cpu"]
        print(json.dumps([words, stop_at]), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def train(self, data, out, *words, stop_at=None):
        options = "--backbone", self.backbone, "--size", "56x28", "--batch", 4
        return self.call("train", data, "--out", out, *options, *words, stop_at=stop_at)

    def predict(self, run, *words):
        status, printed = self.call("predict", run, *words, "--out", run / "submission.json")
        assert status == 0, printed
        return json.loads((run / "submission.json").read_text())


@pytest.fixture(scope="module")
def commands(tmp_path_factory):
    backbone = tmp_path_factory.mktemp("backbone")
    with subprocess.Popen(
        [sys.executable, Path(__file__).with_name("commands.py"), backbone],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env={**os.environ, "PYTHONPATH": str(ROOT)},
    ) as process:
        yield Commands(process, backbone)


def flat(grey, size=SIZE):
    return np.full((size[1], size[0], 3), grey, np.uint8)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    for split, shares, frames in (("train", [100, 0, 0], 12), ("val", [0, 100, 0], 2)):
        write_video(root / split, [LENSES[n % 2][1] for n in range(frames)], SIZE, scene=split)
        for n, file in enumerate(sorted((root / split / "Image").iterdir())):
            cv2.imwrite(str(file), flat(LENSES[n % 2][0]))
        record = json.loads((root / split / "video.json").read_text())
        (root / split / "video.json").write_text(json.dumps(record | {"batch": {"splits": shares}}))
    return root


@pytest.fixture(scope="module")
def run(commands, data, tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    status, printed = commands.train(data, out, "--epochs", 12)
    assert status == 0, printed
    (out / "log.txt").write_text(printed)
    return out


def tensors(path):
    from safetensors.numpy import load_file

    return load_file(path)


@pytest.mark.program
def test_the_path_from_a_recipe_to_a_score_runs(commands, tmp_path, capsys):
    pytest.importorskip("bpy")
    for seed, shares in enumerate(("train: 100, val: 0", "train: 0, val: 100")):
        (recipe := tmp_path / f"{seed}.yaml").write_text(
            f"seed: {seed}\nsplits: {{{shares}, test: 0}}\n"
            "set: {video: {frames: 2, width: 64, height: 36}, render: {samples: 1, device: cpu, denoise: false}}\n"
            "videos: [{partition: rooms, scenes: indoors}]"
        )
        assert main(["batch", str(recipe), "--out", str(tmp_path / "data" / str(seed))]) == 0
    assert commands.train(tmp_path / "data", tmp_path / "run", "--epochs", 1)[0] == 0
    commands.predict(tmp_path / "run", tmp_path / "data")
    capsys.readouterr()
    assert main(["score", str(tmp_path / "data"), str(tmp_path / "run" / "submission.json"), "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["frames"], set(result)) == (4, {"frames", "recall"})


def assert_learnt(video, scale=1):
    """The lenses differ by a factor of 4, and the crops of each by 1.4."""
    assert list(video) == ["0", "1"]
    for entry, (_, focal) in zip(video.values(), LENSES, strict=True):
        assert entry["fx"] == entry["fy"] == pytest.approx(scale * focal, rel=0.4)
        assert (entry["cx"], entry["cy"]) == pytest.approx(scale * np.array(SIZE) / 2, rel=0.1)


def test_what_was_learnt_comes_back_in_the_frames_own_pixels(commands, data, run):
    submission = commands.predict(run, data, "--split", "val")
    assert list(submission) == ["submission_metadata", "val"]
    assert_learnt(submission["val"])
    assert_learnt(commands.predict(run, data / "val")["val"])


def test_photos_and_a_video_of_twice_the_size_get_twice_the_focal_length(commands, run, tmp_path):
    (tmp_path / "photos").mkdir()
    with av.open(tmp_path / "take.mp4", "w") as movie:
        stream = movie.add_stream("h264", 24, width=240, height=180)
        for n, (grey, _) in enumerate(LENSES):
            cv2.imwrite(str(tmp_path / "photos" / f"{n}.jpg"), picture := flat(grey, (240, 180)))
            movie.mux(stream.encode(av.VideoFrame.from_ndarray(picture)))
        movie.mux(stream.encode())
    submission = commands.predict(run, tmp_path / "photos", tmp_path / "take.mp4")
    assert_learnt(submission["photos"], scale=2)
    assert_learnt(submission["take"], scale=2)


def test_each_photo_keeps_its_number_its_size_and_its_orientation(commands, run, tmp_path):
    dark, exif = Image.fromarray(flat(30)), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    dark.save(tmp_path / "1.jpg")
    (tmp_path / "2.jpg").write_bytes(b"")
    dark.save(tmp_path / "3.JPG", exif=exif)
    dark.resize((360, 270)).save(tmp_path / "10.png")
    (tmp_path / "notes.txt").write_text("no frame")
    frames = list(commands.predict(run, tmp_path)[tmp_path.name].values())
    _, printed = commands.call("predict", run, tmp_path, "--out", run / "submission.json")
    assert "notes.txt" in printed
    assert "2.jpg, so frame 1 gets null" in printed
    assert set(frames.pop(1).values()) == {None}
    centres = [(frame["cx"], frame["cy"]) for frame in frames]
    np.testing.assert_allclose(centres, [(60, 45), (45, 60), (180, 135)], rtol=0.1)
    # All are of one grey, so the network sees the same in each.
    assert [frame["fx"] / frames[0]["fx"] for frame in frames] == pytest.approx([1, 0.75, 3], rel=0.01)


def test_a_run_resumes_on_data_that_has_moved_but_not_on_other_cameras(commands, data, run, tmp_path):
    moved = shutil.copytree(data, tmp_path / "data")
    options = "--epochs", 12, "--cache", tmp_path / "features"
    assert commands.train(moved, run, *options)[0] == 0
    record = (moved / "val" / "video.json").read_text()
    write_video(moved / "val", [70, 80], SIZE, scene="val")
    (moved / "val" / "video.json").write_text(record)
    assert "begun on other videos" in commands.train(moved, run, *options)[0]


def test_the_checkpoint_is_the_epoch_with_the_least_focal_error_on_validation(commands, data, run):
    least = min(map(float, re.findall(r"focal error (\S+)", (run / "log.txt").read_text())))
    focals = [entry["fx"] for entry in commands.predict(run, data / "val")["val"].values()]
    assert np.abs(np.log(np.divide(focals, [60, 240]))).mean() == pytest.approx(least, abs=0.005)


@pytest.mark.parametrize("mode", [["--no-end-to-end"], ["--end-to-end", "--precision", "bf16"]])
def test_a_run_that_is_stopped_and_resumed_ends_as_one_that_is_not(commands, data, tmp_path, mode):
    options = "--epochs", 3, "--views", 1, *mode
    assert commands.train(data, tmp_path / "whole", *options)[0] == 0
    assert "resume" in commands.train(data, tmp_path / "parts", *options, stop_at="Epoch 1")[0]
    status, printed = commands.train(data, tmp_path / "parts", *options)
    assert (status, re.findall(r"Epoch (\d)", printed)) == (0, ["2", "3"])
    whole, parts = (tensors(tmp_path / name / "last.safetensors") for name in ("whole", "parts"))
    np.testing.assert_equal(parts, whole)


def test_end_to_end_training_moves_the_backbone_and_frozen_training_does_not_save_it(
    commands, data, run, tmp_path
):
    assert commands.train(data, tmp_path, "--epochs", 1, "--end-to-end")[0] == 0
    name = "embeddings.patch_embeddings.projection.weight"
    before = tensors(commands.backbone / "model.safetensors")[name]
    assert (tensors(tmp_path / "best.safetensors")[f"0.model.{name}"] != before).any()
    assert not any("embeddings" in key for key in tensors(run / "best.safetensors"))
    assert list(commands.predict(tmp_path, data / "val")["val"]) == ["0", "1"]


def test_a_fisheye_is_left_out_of_training(commands, data, tmp_path):
    mixed = shutil.copytree(data, tmp_path / "data")
    for sidecar in (shutil.copytree(data / "train", mixed / "wide") / "camview").iterdir():
        np.savez(sidecar, **dict(np.load(sidecar)), model="OPENCV_FISHEYE")
    for root, name in ((data, "alone"), (mixed, "mixed")):
        status, printed = commands.train(root, tmp_path / name, "--epochs", 1, "--views", 1)
        assert (status, "fisheyes: 1" in printed) == (0, root == mixed)
    np.testing.assert_equal(*(tensors(tmp_path / name / "last.safetensors") for name in ("alone", "mixed")))


def test_a_run_whose_head_has_no_pooled_probe_predicts(commands, data, run, tmp_path):
    from safetensors import safe_open
    from safetensors.numpy import save_file

    with safe_open(run / "best.safetensors", "numpy") as file:
        notes = file.metadata()
    settings = {k: v for k, v in json.loads(notes["settings"]).items() if k not in ("sensor", "pooled")}
    kept = {name: value for name, value in tensors(run / "best.safetensors").items() if "pooled" not in name}
    save_file(kept, tmp_path / "best.safetensors", notes | {"settings": json.dumps(settings)})
    dark, bright = commands.predict(tmp_path, data / "val")["val"].values()
    assert dark["fx"] < bright["fx"]


def test_a_wrong_call_ends_with_one_line_that_names_the_way_out(commands, data, run, tmp_path):
    out = "--out", tmp_path / "submission.json"
    (tmp_path / "cut.safetensors").write_bytes((run / "best.safetensors").read_bytes()[:500])
    for (message, _), expected in (
        (commands.train(data, run, "--epochs", 21), "begun with epochs = 12"),
        (commands.train(data / "train", tmp_path), "falls in the val split"),
        (commands.train(data, tmp_path, "--size", "50x28"), "multiples"),
        (commands.train(data, tmp_path, "--backbone", tmp_path), "Give --backbone"),
        (commands.call("predict", tmp_path / "cut.safetensors", data, *out), "not a checkpoint"),
        (commands.call("predict", run, data / "val", data / "val", *out), "Two videos are named val"),
        (commands.call("predict", run, tmp_path / "nothing", *out), "does not exist"),
        (commands.call("predict", data, run, *out), "Give the --out of a training"),
        (commands.call("predict", run, tmp_path, *out), "folders of photos inside it"),
        (commands.train(data, tmp_path / "cut.safetensors"), "Give --out a folder"),
    ):
        assert expected in message
        assert "\n" not in message
