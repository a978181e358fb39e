import tracemalloc

import cv2
import numpy as np
import pytest
from board_pictures import Notes, photograph, save_photos, save_video
from PIL import Image, ImageOps

from influx_addon.dataset.footage import open_footage, sharpness
from influx_addon.errors import InfluxError

BLOCKS = np.random.default_rng(0).integers(30, 220, (3, 4), np.uint8).repeat(16, 0).repeat(16, 1)


def read(path, most=None):
    notes = Notes()
    footage = open_footage(path, notes)
    pictures = list(footage.pictures(notes, most))
    assert {picture.grey.shape for picture in pictures} == {(footage.height, footage.width)}
    return pictures, notes.text


def save_tagged(path, pixels, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(pixels).save(path, exif=exif)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photo_is_turned_as_a_viewer_shows_it(tmp_path, orientation, suffix):
    save_tagged(tmp_path / f"a{suffix}", BLOCKS, orientation)
    save_tagged(tmp_path / ".shown.png", BLOCKS, orientation)
    with Image.open(tmp_path / ".shown.png") as image:
        shown = np.asarray(ImageOps.exif_transpose(image), int)
    assert np.abs(read(tmp_path)[0][0].grey - shown).max() <= 2


def test_photos_from_a_camera_held_in_different_ways_are_all_turned_with_its_sensor(tmp_path):
    for number, orientation in enumerate((6, 1, 6, 3)):
        save_tagged(tmp_path / f"{number}.png", BLOCKS, orientation)
    pictures, _ = read(tmp_path)
    assert [np.array_equal(picture.grey, np.rot90(BLOCKS, -1)) for picture in pictures] == [True] * 4


def test_photos_that_agree_only_once_upright_are_each_turned_by_their_own_tag(tmp_path):
    save_tagged(tmp_path / "a.png", BLOCKS, 1)
    save_tagged(tmp_path / "b.png", np.rot90(BLOCKS), 6)
    assert [np.array_equal(picture.grey, BLOCKS) for picture in read(tmp_path)[0]] == [True] * 2


def test_stray_damaged_and_odd_files_are_left_out_by_name_and_the_rest_come_in_natural_order(tmp_path):
    save_photos(tmp_path, [BLOCKS] * 11)
    (tmp_path / "notes.txt").write_text("f/4")
    (tmp_path / "._0.png").write_text("a Mac's")
    (tmp_path / "3.png").write_bytes((tmp_path / "3.png").read_bytes()[:70])
    cv2.imwrite(str(tmp_path / "thumb.JPG"), BLOCKS[:8, :10])
    pictures, notes = read(tmp_path)
    assert [picture.name for picture in pictures] == [f"{n}.png" for n in range(11) if n != 3]
    assert all(words in notes for words in ("not photos: notes.txt\n", "10×8 (thumb.JPG)", "damaged: 3.png"))


def test_a_folder_of_mixed_sizes_is_refused_as_such(tmp_path):
    with pytest.raises(InfluxError, match=r"mixed sizes: 64×48 \(0.png, 1.png\); 48×64 \(2.png\)"):
        read(save_photos(tmp_path, [BLOCKS, BLOCKS, BLOCKS.T]))


def test_a_twelve_bit_photo_keeps_its_contrast(tmp_path):
    grey = read(save_photos(tmp_path, [BLOCKS.astype(np.uint16) * 16]))[0][0].grey
    assert np.abs(grey - BLOCKS * (255 / BLOCKS.max())).max() <= 1


@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
def test_a_video_is_turned_as_opencv_plays_it(tmp_path, degrees):
    path = save_video(tmp_path / "clip.mov", [BLOCKS] * 2, degrees)
    player = cv2.VideoCapture(str(path))
    player.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    assert np.abs(read(path)[0][1].grey - player.read()[1][..., 1].astype(int)).mean() < 3


def test_a_long_video_gives_the_sharpest_frame_of_each_run_and_is_never_held_whole(tmp_path):
    sharp = np.tile(BLOCKS, (3, 3))
    frames = [sharp if number % 100 == 37 else cv2.blur(sharp, (7, 7)) for number in range(300)]
    path = save_video(tmp_path / "clip.mkv", frames)
    tracemalloc.start()
    pictures, _ = read(path, most=3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [picture.index for picture in pictures] == [37, 137, 237]
    assert peak < 100 * sharp.nbytes


def test_what_is_not_footage_is_refused_and_a_playlist_is_not_followed(tmp_path):
    save_video(tmp_path / "clip.mp4", [BLOCKS])
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile clip.mp4\n")
    (tmp_path / "empty.mp4").touch()
    cases = {"list.mp4": "not a video", "empty.mp4": "not a video", "gone": "not exist", ".": "holds no JPEG"}
    for name, words in cases.items():
        with pytest.raises(InfluxError, match=words):
            read(tmp_path / name)


def test_sharpness_falls_with_defocus_and_with_motion_but_not_with_contrast():
    picture = photograph(np.eye(3), (0, 0, 90))[0]
    assert sharpness(picture // 3) == pytest.approx(sharpness(picture), rel=0.02)
    for kernel in ((7, 7), (1, 7), (7, 1)):
        assert sharpness(cv2.blur(picture, kernel)) < 0.6 * sharpness(picture)
    assert sharpness(np.full((9, 9), 80, np.uint8)) == pytest.approx(0, abs=1e-3)
