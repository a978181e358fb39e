import av
import cv2
import numpy as np
import pytest
from batches import contents
from board_pictures import save_video
from PIL import Image
from room_videos import write_room

from influx_addon.dataset.record import DifferentVideo
from influx_addon.dataset.replacing import replacing_video
from influx_addon.errors import InfluxError
from influx_addon.io.atomic import atomic_write
from influx_addon.io.signatures import is_output_of, sign


def test_partial_files_match_no_pattern_of_their_format_and_share_no_name(tmp_path):
    with atomic_write(tmp_path / "a.png") as first, atomic_write(tmp_path / "b.png") as second:
        first.write_text("a")
        second.write_text("b")
        assert not list(tmp_path.rglob("*.png"))
    assert contents(tmp_path) == {"a.png": b"a", "b.png": b"b"}


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".bmp", ".webp"])
def test_a_signed_picture_reads_as_before(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    cv2.imwrite(str(path), np.random.default_rng(0).integers(0, 255, (9, 16, 3), np.uint8))
    before = cv2.imread(str(path)), np.array(Image.open(path))
    assert not is_output_of(path, "score")
    sign(path, "score")
    assert is_output_of(path, "score") and not is_output_of(path, "estimate")
    assert np.array_equal(before, (cv2.imread(str(path)), np.array(Image.open(path))))
    Image.open(path).verify()


def test_a_signed_movie_plays(tmp_path):
    sign(path := save_video(tmp_path / "a.mp4", [np.zeros((32, 48), np.uint8)] * 3), "score")
    with av.open(path) as movie:
        assert is_output_of(path, "score") and len(list(movie.decode(video=0))) == 3


@pytest.mark.parametrize("compress", [False, True])
def test_a_signed_scene_opens_and_is_the_artists_once_saved(scene, tmp_path, compress):
    import bpy

    scene.frame_end, path = 77, tmp_path / "a.blend"
    bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=compress, copy=True)
    sign(path, "plan")
    assert is_output_of(path, "plan")
    with bpy.data.libraries.load(str(path)) as (held, _):
        assert len(held.scenes) == 1
    bpy.ops.wm.open_mainfile(filepath=str(path))
    assert bpy.context.scene.frame_end == 77
    bpy.ops.wm.save_mainfile()
    assert not is_output_of(path, "plan")


@pytest.fixture
def video(tmp_path):
    (write_room(tmp_path / "video", frames=2, size=(16, 9)) / "notes.txt").write_text("mine")
    return tmp_path / "video"


def replace(video, inputs=()):
    def write():
        if (video / "video.json").exists():
            raise DifferentVideo

    replacing_video(video, write, inputs=inputs, overwrite=True)


def test_a_replaced_video_leaves_only_the_users_files(video):
    replace(video)
    assert [path.name for path in video.glob("[!.]*")] == ["notes.txt"]


@pytest.mark.parametrize(("name", "inputs"), [("Image/holiday.jpg", []), ("preview.mp4", ["preview.mp4"])])
def test_a_video_is_not_replaced_at_the_cost_of_a_users_file_or_an_input(video, name, inputs):
    (video / name).write_text("mine")
    before = contents(video)
    with pytest.raises(InfluxError, match=name.split("/")[-1]):
        replace(video, [video / name for name in inputs])
    assert contents(video) == before
