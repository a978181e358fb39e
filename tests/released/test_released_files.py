"""What the released version wrote opens whole. `make_files.py` says what each file is."""

import csv
import json
import tarfile
from pathlib import Path

import numpy as np
import pytest
import yaml
from batches import batch, contents
from PIL import Image

import influx_addon
from influx_addon.calibration.lut_file import read_lut
from influx_addon.cli.main import main
from influx_addon.dataset.loader import VideoDataset

FRAMES = 4


@pytest.fixture
def files(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name("files.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def sidecars(video):
    stored = [dict(np.load(path)) for path in sorted(video.glob("camview/*.npz"))]
    assert len(stored) == FRAMES
    return stored


def assert_same_labels(video, released):
    for ours, theirs in zip(sidecars(video), sidecars(released), strict=True):
        for key, value in theirs.items():
            np.testing.assert_allclose(ours[key], value, rtol=1e-5, atol=1e-6, err_msg=key)


@pytest.mark.parametrize("folder", ["video", "shot", "twin", "batch-4.5/finished"])
def test_a_video_verifies(files, folder):
    assert main(["verify", folder]) == 0


def test_the_loader_gives_a_videos_stored_pixels_labels_and_passes(files):
    data, video = VideoDataset("video"), files / "video"
    images, depths = sorted(video.glob("Image/*.png")), sorted(video.glob("DepthSharp/*.npy"))
    assert len(data) == FRAMES
    for index, stored in enumerate(sidecars(video)):
        sample = data[index]
        assert np.array_equal(sample["image"], Image.open(images[index]))
        assert np.array_equal(sample["depth"], np.load(depths[index]))
        assert sample["has_normal"] and stored["distortion"].any()
        for key in ("K", "T", "distortion", "LFL", "focus_distance"):
            assert np.array_equal(sample[key], stored[key]), key


def test_a_video_exports_its_stored_labels(files):
    assert main(["export", "video", "--to", "csv", "--out", "labels.csv"]) == 0
    rows = csv.DictReader((files / "labels.csv").read_text(encoding="utf-8-sig").splitlines())
    for row, stored in zip(rows, sidecars(files / "video"), strict=True):
        exported = [float(row[key]) for key in ("fx", "cy", "k1")]
        assert exported == pytest.approx([stored["K"][0, 0], stored["K"][1, 2], stored["distortion"][0]])


def test_a_preset_keeps_every_setting(files, capsys):
    assert main(["presets", "preset.yaml"]) == 0
    shown = yaml.safe_load(capsys.readouterr().out)
    stored = yaml.safe_load((files / "preset.yaml").read_bytes())
    del stored["format"]
    assert {part: {key: shown[part][key] for key in keys} for part, keys in stored.items()} == stored


def test_a_lut_holds_the_calibrations_that_it_was_built_from(files):
    lut = read_lut(files / "lut.json")
    assert (lut.image_px, lut.sensor_mm) == ((1280, 720), (32, 18))
    calibrations = [json.loads(path.read_bytes()) for path in files.glob("calibrations/*.json")]
    names = ("fx", "fy", "cx", "cy", "k1", "k2", "p1", "p2")
    assert {(vertex.zoom_mm, vertex.focus_mm): vertex.intrinsics for vertex in lut.vertices} == {
        (one["zoom_mm"], 1000 * one["focus_m"]): tuple(one[name] for name in names) for one in calibrations
    }


def test_a_multicam_dataset_breaks_only_the_rules_that_it_broke_then(files, capsys):
    main(["multicam", "check", "multicam", "--json"])
    now, then = json.loads(capsys.readouterr().out), json.loads((files / "multicam-check.json").read_bytes())
    assert now["broken"] == then["broken"]


@pytest.mark.parametrize("name", ["shot", "twin"])
def test_a_rig_renders_with_the_labels_that_it_had(files, scene, name):
    import bpy

    influx_addon.register()
    try:
        bpy.ops.wm.open_mainfile(filepath=str(files / f"{name}.blend"))
        bpy.ops.influx.render(directory=str(files / "again"))
    finally:
        influx_addon.unregister()
    assert_same_labels(files / "again", files / name)


def test_a_batch_resumes_and_keeps_its_finished_video(files):
    bpy = pytest.importorskip("bpy")
    root = files / f"batch-{bpy.app.version[0]}.{bpy.app.version[1]}"
    finished = contents(root / "finished")
    status, messages = batch("recipe.yaml", "--out", root)
    assert status == 0, messages
    assert contents(root / "finished") == finished
    assert len(VideoDataset(root)) == 2 * FRAMES
    assert main(["verify", str(root)]) == 0
