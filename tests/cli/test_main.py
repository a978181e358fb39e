"""The command as users call it."""

import subprocess
import sys
from pathlib import Path

import av
import bpy
import numpy as np
import pytest
import yaml
from staging import add_room, sidecar

from influx_addon.cli.main import main

ROOT = Path(__file__).parents[2]
TINY = ["--set", "video={frames: 3, width: 48, height: 27}", "--set", "render={samples: 1, denoise: no}"]


@pytest.fixture
def room(scene, tmp_path):
    add_room()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "room.blend"))
    return tmp_path / "room.blend"


def call(*arguments):
    return main([str(argument) for argument in arguments])


def test_a_render_writes_the_synth_layout_and_leaves_its_input_and_standard_output_alone(room, tmp_path):
    before, out = room.read_bytes(), tmp_path / "vidéo 1"
    command = [sys.executable, "-m", "influx_addon", "render", room, *TINY, "--out", out]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stdout) == (0, "")
    assert "3/3" in result.stderr
    assert "Fra:" not in result.stderr
    assert sorted(str(path.relative_to(out)) for path in out.rglob("[!.]*.*")) == [
        *(f"Image/Image_1_0_000{number}_0.png" for number in (1, 2, 3)),
        *(f"camview/camview_1_0_000{number}_0.npz" for number in (1, 2, 3)),
        "preview.mp4",
        "video.json",
    ]
    with av.open(str(out / "preview.mp4")) as movie:
        assert len(list(movie.decode(video=0))) == 3
    assert room.read_bytes() == before
    assert str(tmp_path).encode() not in (out / "Image/Image_1_0_0001_0.png").read_bytes()


def test_the_same_seed_gives_the_same_labels_and_another_gives_others(room, tmp_path):
    for name, seed in (("a", 7), ("b", 7), ("c", 8)):
        assert call("plan", room, *TINY, "--seed", seed, "--out", tmp_path / name) == 0
    a, b, c = (sidecar(tmp_path / name, 3) for name in "abc")
    np.testing.assert_equal(a, b)
    assert a["LFL"] != c["LFL"]
    assert not np.allclose(a["T"], c["T"])


def test_a_saved_plan_is_rendered_again_as_it_was_keyed(room, tmp_path):
    assert call("plan", room, *TINY, "--out", tmp_path / "a", "--save-blend", tmp_path / "rig.blend") == 0
    keep = ["--set", "path.style=keep", "--set", "lens.animation=keep", "--seed", 5]
    assert call("plan", tmp_path / "rig.blend", *TINY, *keep, "--out", tmp_path / "b") == 0
    np.testing.assert_equal(sidecar(tmp_path / "a", 2), sidecar(tmp_path / "b", 2))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["room.blend", "--set", "zoom.max=50"], "Did you mean zoom.max_mm?"),
        (["room.blend", "--set", "video.frames=0"], "video.frames is '0', but must be a whole number from 1"),
        (["room.blend", "--preset", "preveiw"], "Did you mean preview?"),
        (["room.blend", "--seed", "-1"], "video.seed"),
        (["room.blend", "--set", "lens.distortion={k1: -0.3}"], "folds the picture"),
        (["room.blend", "--set", "path.clearance_m=3"], "No path with 3 m clearance"),
        (["room.blend", "--set", "path.style=keep"], "no active camera"),
        (["room.blend", "--set", "render.device=oneapi"], "no such GPU"),
        (["room.blend", "--out", "room.blend/video"], "Cannot write to"),
        (["absent.blend"], "neither a file nor a built-in world"),
        (["junk.blend"], "Cannot read junk.blend"),
        (["junk.glb"], "Cannot read junk.glb"),
        (["junk.fbx"], "Cannot read junk.fbx"),
        (["junk.usda"], "Cannot read junk.usda"),
        (["junk.obj"], "junk.obj is empty"),
        (["junk.txt"], "not a .blend, glTF, USD, OBJ, FBX, PLY, STL or Alembic file"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(room, monkeypatch, capfd, arguments, cause):
    monkeypatch.chdir(room.parent)
    if arguments[0].startswith("junk"):
        Path(arguments[0]).write_text("not a scene")
    capfd.readouterr()
    assert call("render", *TINY, "--out", "video", *arguments) == 1
    (line,) = [line for line in capfd.readouterr().err.splitlines() if line.strip()][-1:]
    assert line.startswith("influx-rig: ")
    assert cause in line
    assert not Path("video").exists()


def test_a_folder_with_another_video_is_refused_and_untouched(room, tmp_path, capfd):
    assert call("plan", room, *TINY, "--out", tmp_path / "a") == 0
    before = {path: path.read_bytes() for path in (tmp_path / "a").rglob("*.*")}
    assert call("render", room, *TINY, "--seed", 1, "--out", tmp_path / "a") == 1
    assert "different video (video.seed is 0 there)" in capfd.readouterr().err
    assert {path: path.read_bytes() for path in (tmp_path / "a").rglob("*.*")} == before
    (tmp_path / "a" / "video.json").unlink()
    assert call("render", room, *TINY, "--out", tmp_path / "a") == 1


def test_the_scene_is_never_saved_over(room, tmp_path):
    assert call("plan", room, *TINY, "--out", tmp_path / "a", "--save-blend", room) == 1


def test_a_wrong_call_exits_with_2():
    assert call("render") == call("frobnicate") == 2


def test_presets_lists_and_shows(capsys):
    assert call("presets") == 0
    assert {"influx-synth", "preview", "training"} <= {
        line.split()[0] for line in capsys.readouterr().out.splitlines()
    }
    assert call("presets", "preview", "--set", "video.fps=30") == 0
    assert yaml.safe_load(capsys.readouterr().out)["video"]["fps"] == 30


# The command presses Ctrl-C itself, since a signal from outside might come after a quick render has ended.
IMPATIENT = """
import runpy, signal
from influx_addon.progress import TerminalProgress

def press(*_):
    signal.raise_signal(signal.SIGINT)

def count(self, task, done, total):
    if (task, done) == ("Rendering", {done}):
        import bpy
        {action}

TerminalProgress.count = count
runpy.run_module("influx_addon", run_name="__main__")
"""


@pytest.mark.parametrize(
    ("samples", "done", "action"),
    [(1, 1, "press()"), (2**20, 0, "bpy.app.handlers.render_pre.append(press)")],
    ids=["between", "within"],
)
def test_ctrl_c_stops_a_render_between_frames_or_within_a_long_one(room, tmp_path, samples, done, action):
    script, out = IMPATIENT.format(done=done, action=action), tmp_path / "video"
    options = [*TINY, "--set", f"render.samples={samples}", "--out", out]
    command = [sys.executable, "-c", script, "render", room, *options]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=120)
    assert result.returncode == 1
    assert "Run the same command again" in result.stderr
    assert len(list(out.glob("Image/Image*"))) == done
