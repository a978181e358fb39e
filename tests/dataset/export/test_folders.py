"""Exports into folders that already hold something."""

import json
import shutil

import numpy as np
import pycolmap
import pytest
from batches import contents
from board_pictures import save_video
from room_videos import command, frame_file, write_room

from influx_addon.io.video import encode_video

FORMATS = ("colmap", "nerfstudio", "stmap")


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    root = tmp_path_factory.mktemp("videos")
    write_room(root / "both/long", frames=3, size=(32, 18))
    write_room(root / "both/short", frames=2, size=(16, 9), depth=False)
    shutil.copytree(root / "both/short", root / "one/short")
    return root


def export(folder, to, out, *more):
    return command("export", folder, "--to", to, "--out", out, *more)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        *((("both/long", to), ("both/short", to)) for to in FORMATS),
        *((("both", to), ("one", to)) for to in (*FORMATS, "mp4")),
        (("both/long", "colmap"), ("both/short", "nerfstudio")),
        (("both/long", "nerfstudio"), ("both/short", "colmap")),
        (("both", "colmap"), ("both/short", "colmap")),
        (("both/long", "nerfstudio"), ("one", "colmap")),
    ],
)
def test_a_second_export_leaves_what_a_first_one_would_and_the_users_files(videos, tmp_path, first, second):
    used, fresh = tmp_path / "used", tmp_path / "fresh"
    assert export(videos / first[0], first[1], used) == 0
    assert export(videos / second[0], second[1], fresh) == 0
    mine = dict.fromkeys(("notes.txt", "images/mask.png", "long/notes.json"), b"mine")
    for name, content in mine.items():
        (used / name).parent.mkdir(exist_ok=True)
        (used / name).write_bytes(content)
    assert export(videos / second[0], second[1], used) == 0
    assert contents(used) == contents(fresh) | mine


def test_two_formats_of_one_video_share_a_folder(videos, tmp_path):
    assert [export(videos / "both/long", to, tmp_path) for to in (*FORMATS, "colmap")] == [0] * 4
    assert pycolmap.Reconstruction(tmp_path).num_images() == 3
    frames = json.loads((tmp_path / "transforms.json").read_text())["frames"]
    assert all(
        (tmp_path / frame[key]).exists() for frame in frames for key in ("file_path", "depth_file_path")
    )


@pytest.mark.parametrize("form", ["write_text", "write_binary"])
def test_a_model_that_colmap_saved_over_ours_goes_only_with_overwrite(videos, tmp_path, form):
    assert export(videos / "both/long", "colmap", tmp_path) == 0
    getattr(pycolmap.Reconstruction(tmp_path), form)(tmp_path)
    before = contents(tmp_path)
    assert export(videos / "both/short", "colmap", tmp_path) == 1
    assert contents(tmp_path) == before
    assert export(videos / "both/short", "colmap", tmp_path, "--overwrite") == 0
    assert pycolmap.Reconstruction(tmp_path).num_images() == len(list(tmp_path.glob("images/*"))) == 2


def test_an_export_that_fails_leaves_the_one_before(videos, tmp_path):
    damaged = shutil.copytree(videos / "both/short", tmp_path / "damaged")
    frame_file(damaged, "Image", 2, ".png").write_bytes(b"cut")
    assert export(videos / "both/long", "colmap", tmp_path / "out") == 0
    before = contents(tmp_path / "out")
    assert export(damaged, "colmap", tmp_path / "out") == 1
    assert contents(tmp_path / "out") == before


def test_a_link_from_the_export_to_the_frames_does_not_expose_them(videos, tmp_path):
    video = shutil.copytree(videos / "both/long", tmp_path / "video")
    (tmp_path / "images").symlink_to(video / "Image")
    assert export(videos / "both/short", "colmap", tmp_path, "--overwrite") == 1
    assert contents(video) == contents(videos / "both/long")


@pytest.mark.parametrize("name", ["Image/Image_1_0_0002_0.png", "Image", "camview", "video.json", ""])
def test_no_link_is_followed_out_of_the_dataset(videos, tmp_path, capsys, name):
    root = shutil.copytree(videos / "both", tmp_path / "data")
    (root / "short" / name).rename(tmp_path / "private")
    (root / "short" / name).symlink_to(tmp_path / "private")
    assert export(root, "colmap", tmp_path / "out") == 0
    assert "link that leads out" in capsys.readouterr().err
    assert [path.name for path in (tmp_path / "out").glob("[!.]*")] == ["long"]


def test_links_within_the_dataset_and_to_it_are_followed(videos, tmp_path):
    video = shutil.copytree(videos / "both/short", tmp_path / "video")
    (video / "Image").rename(video / "frames")
    (video / "Image").symlink_to("frames")
    (tmp_path / "link").symlink_to(video)
    assert export(tmp_path / "link", "colmap", tmp_path / "out") == 0


def test_a_strangers_list_of_videos_removes_nothing_outside_the_folder(videos, tmp_path):
    assert export(videos / "both/short", "colmap", tmp_path / "kept") == 0
    assert export(videos / "one", "colmap", tmp_path / "out") == 0
    (listing,) = (tmp_path / "out").glob(".*")
    listing.write_text(json.dumps(["../kept", str(tmp_path / "kept")]))
    assert export(videos / "one", "colmap", tmp_path / "out") == 0
    assert pycolmap.Reconstruction(tmp_path / "kept").num_images() == 2


def test_a_movie_without_a_trailer_is_known_by_its_encoding(videos, tmp_path):
    encode_video(sorted(videos.glob("both/long/Image/*.png")), 12, tmp_path / "old.mp4")
    assert export(videos / "both/short", "mp4", tmp_path / "old.mp4") == 0
    theirs = save_video(tmp_path / "take.mp4", [np.zeros((18, 32), np.uint8)])
    assert export(videos / "both/short", "mp4", theirs) == 1
