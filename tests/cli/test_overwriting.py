"""One rule for every command that writes."""

import json
import os
import shutil

import cv2
import numpy as np
import pytest
from batches import contents
from board_pictures import capture, save_photos, save_video
from measured_lenses import FOCI_M, ZOOMS_MM, write_calibrations
from room_videos import write_room

from influx_addon.calibration.estimation import Estimate, ZoomEstimate
from influx_addon.cli.main import _parser, main
from influx_addon.io.signatures import is_output_of

# The command up to its output, the output's name, and one of its inputs.
FILES = [
    ("board make --out", "board.pdf", None),
    ("board make --screen 320x240 --tags 2x2 --out", "board.png", None),
    ("board calibrate take.mp4 --out", "out.json", "take.mp4"),
    ("board calibrate photos --plot", "out.png", "photos/0.png"),
    ("lut build boards --sensor-mm 32x18 --out", "out.json", "boards/first.json"),
    ("lut check lut.json --plot", "out.svg", "lut.json"),
    ("lut label lut.json log.csv --out", "out.json", "log.csv"),
    ("estimate take.mp4 --out", "out.json", "take.mp4"),
    ("estimate photos --plot", "out.png", "photos/0.png"),
    ("score room table.csv --plot", "out.pdf", "room/Image/Image_1_0_0001_0.png"),
    ("report room --out", "out.html", None),
    ("export room --to influx --out", "out.json", "room/camview/camview_1_0_0001_0.npz"),
    ("export room --to csv --out", "out.csv", "room/video.json"),
    ("export room --to mp4 --out", "out.mp4", "room/Image/Image_1_0_0001_0.png"),
    ("blur take.mp4 --out", "out.mp4", "take.mp4"),
    ("multicam rectify take.mp4 lens.yaml --out", "out.mp4", "take.mp4"),
    ("multicam rectify photos/0.png lens.yaml --out", "out.jpg", "photos/0.png"),
    ("multicam rectify points.json lens.yaml --out", "out.json", "lens.yaml"),
]
# The command, and a file that it would write.
FOLDERS = [
    ("export room --to colmap --out out", "out/cameras.txt"),
    ("export room --to nerfstudio --out out", "out/transforms.json"),
    ("export room --to stmap --out out", "out/undistort/undistort.0001.exr"),
    ("batch tiny --out out", "out/splits.json"),
    ("batch tiny --out out", "out/split_manifest.json"),
    ("render --out out", "out/preview.mp4"),
    ("plan --out out", "out/preview.mp4"),
    ("plan --out out --save-blend mine.blend", "mine.blend"),
    ("board simulate --out out", "out/preview.mp4"),
    ("board calibrate photos --out lens.json", "lens.coverage.png"),
    ("multicam render --out out", "out/cam_00.mp4"),
]
ALL = [(f"{words} {name}", name) for words, name, _ in FILES] + FOLDERS
SLOW = ("estimate", "board calibrate", "score")


def run(line):
    return main(line.split())


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    save_photos(folder / "photos", capture(4))
    save_video(folder / "take.mp4", [np.full((32, 48), 99, np.uint8)] * 2)
    write_room(folder / "room", frames=2, size=(32, 18), depth=False)
    boards = write_calibrations(folder / "boards", [(zoom, focus) for zoom in ZOOMS_MM for focus in FOCI_M])
    min(boards.iterdir()).rename(boards / "first.json")
    assert main(["lut", "build", str(boards), "--sensor-mm", "32x18", "--out", str(folder / "lut.json")]) == 0
    assert main(["export", str(folder / "room"), "--to", "csv", "--out", str(folder / "table.csv")]) == 0
    (folder / "log.csv").write_text("frame,focal_length_mm,focus_distance_m\n0,30.5,1.5\n")
    (folder / "lens.yaml").write_text("model: simple_radial\nk1: 1.0e-8\n")
    (folder / "points.json").write_text("[[[900, 500], [3, 4]]]")
    return folder


@pytest.fixture
def here(inputs, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(inputs, tmp_path, dirs_exist_ok=True))
    return tmp_path


def refusal(line, folder, capsys):
    before = contents(folder)
    capsys.readouterr()
    assert run(line) == 1
    (message,) = capsys.readouterr().err.splitlines()
    assert contents(folder) == before
    return message


def leaves(parser):
    groups = [action.choices for action in parser._actions if isinstance(action.choices, dict)]
    return [leaf for group in groups for child in group.values() for leaf in leaves(child)] or [parser]


def test_every_command_that_writes_has_the_option_and_is_in_these_tables():
    for parser in leaves(_parser("x")):
        usage = parser.format_usage()
        if "--out" in usage or "--plot" in usage:
            assert "--overwrite" in usage
            assert any(line.startswith(parser.prog.removeprefix("x ")) for line, _ in ALL), parser.prog


@pytest.mark.parametrize(("line", "name"), ALL)
def test_a_users_file_is_refused_at_once_and_kept(here, capsys, line, name):
    (here / name).parent.mkdir(parents=True, exist_ok=True)
    (here / name).write_text('{"train": ["mine"], "val": [], "test": []}')
    assert "--overwrite" in refusal(line, here, capsys)


@pytest.mark.parametrize(("words", "name", "source"), [row for row in FILES if row[2]])
def test_no_input_is_replaced_under_any_name_even_with_overwrite(here, capsys, words, name, source):
    (here / "alias").symlink_to((here / source).parent)
    (here / name).symlink_to(here / source)
    outs = [name] + [source, f"alias/{(here / source).name}"] * ("--plot" not in words or "png" in source)
    for out in outs:
        message = refusal(f"{words} {out} --overwrite", here, capsys)
        assert "the input" in message or "own files" in message


@pytest.mark.parametrize(("line", "name"), ALL)
def test_a_place_that_cannot_be_written_is_refused_before_any_work(here, capsys, line, name):
    *words, out = line.split()
    assert "Cannot write to" in refusal(" ".join([*words, f"log.csv/{out}"]), here, capsys)


@pytest.mark.parametrize(("words", "name"), [row[:2] for row in FILES if not row[0].startswith(SLOW)])
def test_overwrite_replaces_a_users_file_and_a_commands_own_output_needs_none(here, words, name):
    (here / name).write_text("mine")
    assert run(f"{words} {name} --overwrite") == 0
    # The link keeps the inode from being used again.
    os.link(here / name, here / "first")
    first = (here / name).stat()
    assert first.st_size > 4
    assert run(f"{words} {name}") == 0
    assert not os.path.samestat(first, (here / name).stat())
    assert not list(here.glob(".partial*"))


def test_estimates_are_known_as_their_commands_own(tmp_path):
    Estimate(4, 3, np.ones(8), 1.0, 0.5, ("a",)).write(tmp_path / "one.json")
    ZoomEstimate("take", 4, 3, np.ones((2, 8)), np.ones(2)).write(tmp_path / "zoom.json")
    assert all(is_output_of(path, "estimate") for path in tmp_path.iterdir())


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("lut label lut.json log.csv --out a.json", "export room --to influx --out a.json"),
        ("export room --to influx --out a.json", "lut label lut.json log.csv --out a.json"),
        ("export room --to mp4 --out a.mp4", "multicam rectify take.mp4 lens.yaml --out a.mp4"),
        ("board make --out a.png", "multicam rectify photos/0.png lens.yaml --out a.png"),
    ],
)
def test_one_commands_output_is_not_anothers(here, capsys, first, second):
    assert run(first) == 0
    assert "--overwrite" in refusal(second, here, capsys)


def test_an_output_that_its_user_saved_anew_is_the_users(here, capsys):
    picture, table = (
        "multicam rectify photos/0.png lens.yaml --out a.png",
        "export room --to influx --out a.json",
    )
    assert run(picture) == run(table) == 0
    cv2.imwrite("a.png", cv2.imread("a.png"))
    (here / "a.json").write_text(json.dumps(json.loads((here / "a.json").read_text())))
    assert all("--overwrite" in refusal(line, here, capsys) for line in (picture, table))


@pytest.mark.parametrize(("line", "name"), ALL)
def test_a_path_through_a_missing_folder_is_held_to_the_rule(here, capsys, line, name):
    (here / name).parent.mkdir(parents=True, exist_ok=True)
    (here / name).write_text('{"train": ["mine"], "val": [], "test": []}')
    *words, out = line.split()
    assert "--overwrite" in refusal(" ".join([*words, f"missing/../{out}"]), here, capsys)


@pytest.mark.parametrize(
    ("line", "name", "old", "new"),
    [
        ("export room --to csv --out a.csv", "a.csv", b"\r\n", b",1\r\n"),
        ("export room --to csv --out a.csv", "a.csv", b"\nroom,2", b"\nmy note\nroom,2"),
        ("export room --to nerfstudio --out a", "a/transforms.json", b"\n}", b', "mine": 1\n}'),
        ("export room --to colmap --out a", "a/cameras.txt", b"\n2 ", b"\n7 "),
        ("lut label lut.json log.csv --out a.json", "a.json", b"30.5", b"30.6"),
    ],
)
def test_an_edited_text_output_is_the_users(here, capsys, line, name, old, new):
    assert run(line) == run(line) == 0
    (here / name).write_bytes((here / name).read_bytes().replace(old, new))
    assert "--overwrite" in refusal(line, here, capsys)


@pytest.mark.parametrize("line", ["export set --to colmap --out a", "score set table.csv"])
def test_a_video_that_a_batch_lacks_is_named(here, capsys, line):
    shutil.copytree(here / "room", here / "set/room")
    (here / "set/splits.json").write_text('{"train": ["room", "gone"]}')
    assert run(line) == 0
    notes = capsys.readouterr().err
    assert "Left out gone" in notes
    assert ("render.passes" in notes) == ("colmap" in line)


def test_a_calibration_may_lie_among_its_photos_and_be_made_again(here):
    assert [run("board calibrate photos --out photos/lens.json") for _ in range(2)] == [0, 0]


def test_two_outputs_cannot_have_one_name(here, capsys):
    assert "both named" in refusal("estimate photos --out a.png --plot photos/../a.png", here, capsys)


def test_hidden_files_do_not_stop_lut_build(here):
    (here / "boards/._first.json").write_bytes(b"\0\5\26\7Mac OS X")
    (here / "boards/.settings.json").write_text("[]")
    assert run("lut build boards --sensor-mm 32x18 --name lut --out again.json") == 0
    assert (here / "again.json").read_bytes() == (here / "lut.json").read_bytes()


def render(line, frames):
    tiny = f"video.frames={frames} video.width=64 video.height=36 render.samples=1 render.denoise=no"
    return run(line + "".join(f" --set {setting}" for setting in tiny.split()))


@pytest.mark.program
def test_a_render_keeps_a_users_preview_and_the_frames_that_its_scene_reads(scene, here, capsys):
    import bpy
    from yards import add_yard

    add_yard()
    bpy.ops.wm.save_as_mainfile(filepath=str(here / "scene.blend"))
    assert render("plan scene.blend --out out", 1) == 0
    (here / "out/preview.mp4").write_text("mine")
    assert render("render scene.blend --out out", 1) == 0
    assert (here / "out/preview.mp4").read_text() == "mine"
    bpy.data.images.load(str(here / "out/Image/Image_1_0_0001_0.png")).use_fake_user = True
    bpy.ops.wm.save_as_mainfile(filepath=str(here / "scene.blend"))
    before = contents(here / "out")
    assert render("render scene.blend --out out --overwrite", 2) == 1
    assert contents(here / "out") == before


def save_scene_that_reads(picture, here):
    import bpy

    bpy.data.images.load(str(picture)).use_fake_user = True
    bpy.ops.wm.save_as_mainfile(filepath=str(here / "scene.blend"))


@pytest.mark.parametrize(
    ("line", "name"),
    [
        pytest.param("multicam render scene.blend", "layout.png", marks=pytest.mark.program),
        ("batch recipe.yaml", "mine/scene_000000/Image/Image_1_0_0001_0.png"),
    ],
)
def test_overwrite_keeps_a_texture_that_lies_among_another_runs_files(scene, here, capsys, line, name):
    from yards import add_yard

    add_yard()
    (here / "recipe.yaml").write_text("videos: [{partition: mine, scenes: scene.blend}]\n")
    texture = here / "out" / name
    texture.parent.mkdir(parents=True)
    cv2.imwrite(str(texture), np.zeros((4, 4, 3), np.uint8))
    save_scene_that_reads(texture, here)
    small = ["--set", "multicam={cameras: 2, walkers: 2}"] if "multicam" in line else []
    tiny = ["--set", "video={frames: 2, width: 64, height: 36}", *small]
    assert main([*line.split(), *tiny, "--out", "out", "--overwrite"]) == 1
    assert "would overwrite the input" in "".join(capsys.readouterr())
    assert texture.exists()


@pytest.mark.program
@pytest.mark.parametrize(
    "line",
    [
        "render scene.blend",
        "plan scene.blend --save-blend rigged.blend",
        "board simulate",
        "multicam render scene.blend --set multicam.cameras=2 --set multicam.walkers=2",
    ],
)
def test_overwrite_leaves_of_another_video_only_the_users_files(scene, here, line):
    import bpy
    from yards import add_yard

    add_yard()
    bpy.ops.wm.save_as_mainfile(filepath=str(here / "scene.blend"))
    assert render(f"{line} --out out", 3) == render(f"{line} --out fresh", 2) == 0
    (here / "out/notes.txt").write_text("mine")
    assert render(f"{line} --out out", 2) == 1
    assert render(f"{line} --out out --overwrite", 2) == 0
    assert contents(here / "out") == contents(here / "fresh") | {"notes.txt": b"mine"}
