import cv2
import numpy as np
import pytest
from room_videos import command, frame_file, write_room

from influx_addon.io.exr import decode_exr


def export(folder, out, *more):
    return command("export", folder, "--to", "frames", "--out", out, *more)


def test_any_png_comes_back_through_the_srgb_curve_with_its_depth(tmp_path):
    video = write_room(tmp_path / "room", frames=2, size=(32, 18))
    assert export(video, tmp_path / "out") == 0
    channels = decode_exr((tmp_path / "out/room.0102.exr").read_bytes())
    shown = 255 * (1.055 * channels["R"] ** (1 / 2.4) - 0.055)
    assert shown == pytest.approx(cv2.imread(str(frame_file(video, "Image", 2, ".png")))[..., 2], abs=0.01)
    assert channels["depth.Z"] == pytest.approx(np.load(frame_file(video, "DepthSharp", 2, ".npy")))


def test_a_sequence_replaces_its_own_frames_and_leaves_the_others(tmp_path):
    out = tmp_path / "out"
    for place, frames in (("long/a", 3), ("b", 1), ("short/a", 2)):
        assert export(write_room(tmp_path / place, frames=frames, size=(8, 6), depth=False), out) == 0
    assert sorted(path.name for path in out.iterdir()) == ["a.0101.exr", "a.0102.exr", "b.0101.exr"]
    (out / "b.0101.exr").write_text("mine")
    assert export(tmp_path / "b", out) == 1
    assert (out / "b.0101.exr").read_text() == "mine"
    assert export(tmp_path / "b", out, "--overwrite") == 0
