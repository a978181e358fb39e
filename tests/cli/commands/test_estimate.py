import json

import numpy as np
import pytest
from board_pictures import save_video
from filmed_rooms import ROOM, WALL, hover, pan, photograph, slide, stroll
from PIL import Image

from influx_addon.calibration.estimation import Unknowable, estimate, estimate_zoom
from influx_addon.cli.main import main
from influx_addon.errors import InfluxError


def run(capsys, *arguments):
    status = main([str(argument) for argument in arguments])
    return status, *capsys.readouterr()


def views(path, count, focal_px=260, **options):
    return [photograph(focal_px, *path(time), **options) for time in np.linspace(0, 1, count)]


def save_photos(folder, pictures, orientation=1):
    exif = Image.Exif()
    exif[0x0112] = orientation
    for number, picture in enumerate(pictures):
        Image.fromarray(picture).save(folder / f"{number}.jpg", quality=95, exif=exif)
    return folder


def test_portrait_photos_among_stray_files_give_their_focal_length_and_distortion(tmp_path, capsys):
    save_photos(tmp_path, views(stroll, 4, k1=-0.11), orientation=6)
    (tmp_path / "notes.txt").write_text("no picture")
    files = "--out", tmp_path / "lens.json", "--plot", tmp_path / "curve.png"
    status, out, err = run(capsys, "estimate", tmp_path, "--json", "--curve", *files)
    found = json.loads(out)
    assert status == 0 and found == json.loads((tmp_path / "lens.json").read_text())
    assert (found["width"], found["height"]) == (200, 320)
    assert found["fx"] == found["fy"] == pytest.approx(260, rel=0.01)
    assert abs(found["fx"] - 260) < 4 * found["focal_sigma_px"]
    assert (found["cx"], found["cy"]) == pytest.approx((100, 160), abs=2)
    assert found["k1"] == pytest.approx(-0.11, abs=0.02)
    assert "notes.txt" in err and "Score" in err and "Trying focal lengths" in err
    assert (tmp_path / "curve.png").stat().st_size


@pytest.mark.program
def test_a_phones_zooming_video_becomes_a_submission_in_which_blank_frames_have_failed(tmp_path, capsys):
    focals = 220 * 1.8 ** np.sin(np.linspace(0, 2, 30))
    frames = [
        photograph(focal, *stroll(time)) for focal, time in zip(focals, np.linspace(0, 0.7, 30), strict=True)
    ]
    video = save_video(tmp_path / "clip.mp4", [*frames, *[np.full_like(frames[0], 90)] * 3], rotation_deg=90)
    files = "--out", tmp_path / "clip.json", "--plot", tmp_path / "zoom.png"
    status, out, err = run(capsys, "estimate", video, "--zoom", *files)
    assert status == 0 and "200×320 px, 30 of 33 frames" in out and "failed: 30-32" in err
    metadata, saved = map(
        json.loads((tmp_path / "clip.json").read_text()).get, ("submission_metadata", "clip")
    )
    assert metadata["image_sizes"] == {"clip": [200, 320]}
    assert metadata["method_name"] == "influx-rig-estimate"
    assert [saved[str(frame)]["fx"] for frame in range(30)] == pytest.approx(focals, rel=0.02)
    assert saved["32"] == dict.fromkeys(("fx", "fy", "cx", "cy", "k1", "k2", "p1", "p2"))
    lenses = [
        dict.fromkeys(saved["0"], 0) | {"fx": f, "fy": f, "cx": 100, "cy": 160} for f in [*focals, 1, 1, 1]
    ]
    truth = {"clip": {str(frame): {"intrinsics_gt": lens} for frame, lens in enumerate(lenses)}}
    (tmp_path / "truth.json").write_text(json.dumps(truth))
    _, out, _ = run(
        capsys, "score", tmp_path / "truth.json", tmp_path / "clip.json", "--image", "200x320", "--json"
    )
    assert json.loads(out)["recall"]["fx"]["10"] == pytest.approx(100 * 30 / 33, abs=0.1)


def test_a_zoom_from_a_camera_at_rest_gives_its_ratio_and_says_that_the_focal_length_is_unknown(
    tmp_path, capsys
):
    zooms = 1.4 ** np.linspace(0, 1, 4)
    save_photos(tmp_path, [photograph(260 * zoom, *pan(0)) for zoom in zooms])
    status, out, err = run(capsys, "estimate", tmp_path, "--zoom", "--json", "--plot", tmp_path / "zoom.svg")
    found = json.loads(out)
    assert status == 0 and "Only the zoom's ratio is known in frames 0-3" in err
    assert found["fx"] == [None] * 4 and found["zoom_ratio"] == pytest.approx(zooms, rel=0.005)


def test_a_given_focal_length_skips_the_search_and_is_refined(tmp_path):
    curves = []
    found = estimate(save_photos(tmp_path, views(pan, 4)), focal_px=290, on_curve=curves.append)
    assert found.intrinsics[0] == pytest.approx(260, rel=0.01) and len(curves[0].focals_px) == 3
    with pytest.raises(InfluxError, match="better than the given 560 px"):
        estimate(tmp_path, focal_px=560)


@pytest.mark.parametrize("options", [(), ("--zoom",)])
def test_a_blank_wall_is_refused_in_one_line_and_writes_nothing(tmp_path, capsys, options):
    noise = np.random.default_rng(0).normal(150, 2, (5, 120, 160)).astype(np.uint8)
    status, out, err = run(
        capsys, "estimate", save_photos(tmp_path, noise), *options, "--out", tmp_path / "a.json"
    )
    assert status == 1 and not out and "blank wall" in err.splitlines()[-1]
    assert not (tmp_path / "a.json").exists()


@pytest.mark.parametrize(("method", "count"), [(estimate, 1), (estimate, 2), (estimate_zoom, 2)])
def test_too_few_views_are_refused(tmp_path, method, count):
    with pytest.raises(Unknowable, match="Too few views"):
        method(save_photos(tmp_path, views(lambda time: pan(time / 20), count)))


def test_photos_of_mixed_sizes_are_named_as_such(tmp_path, capsys):
    pictures = [np.zeros(size, np.uint8) for size in [(90, 120)] * 2 + [(80, 120)] * 2]
    status, _, err = run(capsys, "estimate", save_photos(tmp_path, pictures))
    assert status == 1 and "mixed sizes" in err


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        (("--focal", "nan"), 2, "in pixels"),
        (("--focal", "100", "--zoom"), 2, "not allowed"),
        (("--focal", "4.2"), 1, "in pixels"),
        (("--zoom", "--curve"), 1, "no --curve"),
        (("--out", "."), 1, "would replace"),
    ],
)
def test_wrong_options_are_explained(tmp_path, capsys, options, status, words):
    result = run(capsys, "estimate", save_photos(tmp_path, np.zeros((3, 90, 120), np.uint8)), *options)
    assert result[0] == status and words in result[2]


@pytest.mark.program
def test_a_video_that_rests_at_first_gives_one_focal_length_from_its_later_frames(tmp_path):
    frames = views(stroll, 24)
    found = estimate(save_video(tmp_path / "clip.mp4", [frames[0]] * 20 + frames))
    assert found.intrinsics[0] == pytest.approx(260, rel=0.01)
    assert sum(int(name.split()[1]) < 20 for name in found.views) <= 1


@pytest.mark.program
@pytest.mark.parametrize(
    ("path", "walls", "cause"), [(slide, ROOM, "without turning"), (hover, WALL, "head-on")]
)
@pytest.mark.parametrize(("method", "count"), [(estimate, 5), (estimate_zoom, 40)])
def test_degenerate_pictures_are_refused(tmp_path, method, count, path, walls, cause):
    with pytest.raises(Unknowable, match=cause):
        method(save_photos(tmp_path, views(path, count, walls=walls)))


@pytest.mark.program
def test_a_zooming_video_gets_no_shared_lens(tmp_path):
    frames = [photograph(220 * 2**time, *stroll(0.7 * time)) for time in np.linspace(0, 1, 30)]
    with pytest.raises(Unknowable, match="Give --zoom"):
        estimate(save_video(tmp_path / "clip.mp4", frames))
