"""`influx-rig board` as users call it."""

import json

import cv2
import numpy as np
import pytest
from board_pictures import capture, photograph, save_photos, save_video
from staging import projected

from influx_addon.calibration.boards.aprilgrid import AprilGrid, tag_corners
from influx_addon.calibration.boards.corner_detection import find_tags
from influx_addon.cli.main import main
from influx_addon.dataset import layout


def board(*arguments):
    return main(["board", *map(str, arguments)])


def test_the_real_chessboard_photos_give_the_published_focal_length(shared_data, tmp_path, capsys):
    out, setting = tmp_path / "24mm.json", ["--zoom-mm", 24, "--focus-m", "inf"]
    assert board("calibrate", shared_data / "boards" / "chessboard", *setting, "--out", out, "--json") == 0
    result = json.loads(capsys.readouterr().out)
    assert result == json.loads(out.read_text())
    assert [result["fx"], result["fy"]] == pytest.approx([535.92] * 2, rel=0.01)
    assert [result["cx"], result["cy"]] == pytest.approx([342.78, 236.07], abs=3)
    assert [result[key] for key in ("width", "height", "zoom_mm", "focus_m", "views")] == [
        640,
        480,
        24,
        -1,
        13,
    ]
    assert list(result["sigma"]) == ["fx", "fy", "cx", "cy", "k1", "k2", "p1", "p2"]
    assert cv2.imread(str(tmp_path / "24mm.coverage.png")).std() > 10


def test_a_video_of_a_partly_visible_grid_with_shaken_and_empty_frames_gives_its_camera(tmp_path, capsys):
    shaken = [cv2.blur(picture, (7, 1)) for picture in capture(2, seed=1)]
    frames = [np.zeros_like(shaken[0]), *shaken, *capture(10)]
    assert board("calibrate", save_video(tmp_path / "clip.mp4", frames), "--json") == 0
    result = json.loads(capsys.readouterr().out)
    assert [result[key] for key in ("fx", "fy", "cx", "cy")] == pytest.approx([500, 500, 246, 176], abs=1)


def test_bad_captures_get_one_line_that_says_what_to_do_and_no_file(tmp_path, capsys):
    bits = AprilGrid(5, 4).bits()
    wide = [1 + 2 * (at % 13 == 4) for at in range(max(bits.shape))]
    wide_gaps = bits.repeat(wide[: bits.shape[0]], 0).repeat(wide[: bits.shape[1]], 1)
    one = capture(1)
    cases = [
        (capture(5, tilt_deg=0), [], "tilted by 20° to 45°"),
        (one * 4, [], "this has 1"),
        ([np.zeros((40, 60), np.uint8)], [], "no AprilGrid or chessboard"),
        ([np.zeros((1, 1), np.uint8)], [], "no AprilGrid or chessboard"),
        ([np.zeros((2, 2), np.uint8)], ["--chessboard", "9x6"], "no whole chessboard of 9×6"),
        (one, ["--aprilgrid", "6x6"], "5 tags in a row"),
        ([photograph(np.eye(3), bits=wide_gaps)[0]], [], "about 0.50 of a tag"),
    ]
    for number, (pictures, options, words) in enumerate(cases):
        folder = save_photos(tmp_path / str(number), pictures)
        assert board("calibrate", folder, *options, "--out", tmp_path / "lens.json") == 1
        assert words in capsys.readouterr().err.splitlines()[-1]
    assert not (tmp_path / "lens.json").exists()


@pytest.mark.parametrize(
    ("call", "status", "words"),
    [
        ("make --out a.pdf", 0, "22.5 mm on a page of 210×297"),
        ("make --out a.png --tags 11x6 --screen 1520x870 --screen-width-mm 380", 0, "100 px, or 25 mm"),
        ("make --out a.pdf --page A4 --tag-mm 40", 1, "up to 22.5 mm"),
        ("make --out a.png --screen 64x48", 1, "do not fit"),
        ("make --out a.png --tag-mm 20", 1, "--screen-width-mm"),
        ("make --out a.pdf --tags 30x30", 1, "at most 587"),
        ("make --out a.svg", 1, ".pdf"),
        ("make --out a.pdf --tag-mm nan", 2, "above 0"),
        ("simulate --out a --zoom-mm 300", 1, "from 8 to 100 mm"),
    ],
)
def test_a_call_says_what_it_made_or_why_not(call, status, words, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert board(*call.split()) == status
    assert words in capsys.readouterr().err
    assert len(list(tmp_path.iterdir())) == (status == 0)


def test_a_simulated_sweep_calibrates_to_its_own_sidecars(scene, tmp_path, capsys):
    lens = ["--preset", "canon-24-70", "--set", "lens.decentring=0.02", "--zoom-mm", 26, "--focus-m", 4]
    small = ["--tags", "7x4", "--set", "video={frames: 8, width: 320, height: 180}"]
    assert board("simulate", *lens, *small, "--out", tmp_path) == 0
    labels = [np.load(layout.frame_path(tmp_path, layout.CAMVIEW, n + 1, ".npz")) for n in range(8)]
    assert len({tuple(label["T"][:3, 3].round(3)) for label in labels}) == 4
    assert labels[0]["LFL"] == 26
    assert labels[0]["focus_distance"] + labels[0]["CFL"] / 1000 == pytest.approx(4, rel=1e-5)
    assert board("calibrate", tmp_path, "--json") == 0
    result, K = json.loads(capsys.readouterr().out), labels[0]["K"]
    assert [result["fx"], result["fy"]] == pytest.approx(np.diag(K)[:2], rel=0.005)
    for name, true in (("cx", K[0, 2]), ("cy", K[1, 2]), ("k1", labels[0]["distortion"][0])):
        assert abs(result[name] - true) < 4 * result["sigma"][name]
    misses = []
    for number, label in enumerate(labels, 1):
        image = layout.frame_path(tmp_path, layout.IMAGE, number, ".png")
        tags = find_tags(cv2.imread(str(image), cv2.IMREAD_GRAYSCALE))
        # With its margin the grid is 100 × 61 bits, and as high as the screen.
        x, z = (tag_corners(tags.ids, 7, 0.3).reshape(-1, 2) * 10 + 6 - [50, 30.5]).T * 3.06 / 61
        misses += list(tags.pixels.reshape(-1, 2) + 0.5 - projected(label, np.column_stack([x, 0 * x, z])))
    assert np.abs(np.mean(misses, axis=0)).max() < 0.05
    assert np.median(np.linalg.norm(misses, axis=1)) < 0.2


def test_a_focus_that_no_lens_reaches_is_refused(scene, tmp_path, capsys):
    assert (
        board("simulate", "--zoom-mm", 100, "--focus-m", 0.3, "--set", "video.frames=1", "--out", tmp_path)
        == 1
    )
    assert "cannot focus 0.3 m" in capsys.readouterr().err
