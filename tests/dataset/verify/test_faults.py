import io
import re
import shutil
import struct
import zipfile
import zlib

import cv2
import numpy as np
import pytest
from blob_videos import write_video
from room_videos import command, edit, edit_record, frame_file, optics, read, seal, write_room

from influx_addon.dataset.catalog import find_videos
from influx_addon.errors import InfluxError
from influx_addon.io.locking import locked
from influx_addon.io.video import encode_video


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return write_room(tmp_path_factory.mktemp("original"))


@pytest.fixture
def video(original, tmp_path):
    return shutil.copytree(original, tmp_path / "video")


@pytest.fixture
def verify(capsys):
    def run(folder, *options):
        status, text = command("verify", folder, *options), capsys.readouterr().err
        return status, sorted(map(int, re.findall(r", frame (\d+): ", text))), text

    return run


def content(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def lengthen(video, numbers):
    """K, CFL and LFL, 2% longer and still those of one thin lens."""
    for number in numbers:
        label = read(video, number)
        edit(video, number, **optics(1.02 * label["LFL"], label["focus_distance"], (80, 45)))


def shift(video):
    labels = [read(video, number) for number in range(1, 7)]
    for number in range(1, 7):
        edit(video, number, **labels[number % 6])


def test_a_clean_video_passes_with_every_pair_reprojected(video, verify):
    status, _, text = verify(video)
    assert status == 0
    assert "5 of 5 pairs" in text


def test_a_ball_that_rolls_past_a_distorting_lens_is_no_fault(tmp_path, verify):
    write_room(tmp_path, frames=4, distortion=(-0.08, 0.01, 1e-3, 0), ball=(-0.15, -0.4, 0))
    assert verify(tmp_path)[0] == 0


@pytest.mark.parametrize("seed", range(6))
def test_a_scene_that_moves_as_a_whole_is_no_fault(tmp_path, verify, seed):
    rng, move = np.random.default_rng(seed), np.eye(4)
    turn, slide = rng.normal(size=(2, 3)) * 10 ** rng.uniform(-4.5, -1.5, (2, 1))
    move[:3, :3], move[:3, 3] = cv2.Rodrigues(turn)[0], slide
    assert verify(write_room(tmp_path, frames=3, size=(48, 27), room=move))[0] == 0


@pytest.mark.parametrize("numbers", [[3], [1], [3, 4, 5, 6], [1, 2, 3, 4, 5, 6]])
def test_depth_alone_names_the_frames_whose_focal_length_is_2_percent_off(video, verify, numbers):
    lengthen(video, numbers)
    seal(video)
    status, named, text = verify(video)
    assert (status, named) == (1, numbers)
    assert "off by +2.0%" in text


def test_a_consistent_change_of_focal_length_is_named_without_depth(tmp_path, verify):
    lengthen(write_room(tmp_path, depth=False), [2, 5])
    assert verify(tmp_path)[:2] == (1, [2, 5])


def test_shifted_sidecars_are_named_without_depth(tmp_path, verify):
    shift(write_room(tmp_path, depth=False))
    status, named, text = verify(tmp_path)
    assert (status, named) == (1, [1, 2, 3, 4, 5, 6])
    assert "frame 3: its sidecar is that of frame 4" in text
    edit_record(tmp_path, checksums=None)
    assert "frame 6: scene_frame is 101" in verify(tmp_path)[2]


def test_depth_alone_shows_shifted_sidecars(video, verify):
    shift(video)
    seal(video)
    assert "frame 3: its depth fits the labels of frame 2" in verify(video)[2]


def test_depth_alone_names_a_frame_whose_pose_is_off(video, verify):
    T = read(video, 3)["T"]
    T[:3, 3] += 0.03
    edit(video, 3, T=T)
    seal(video)
    assert verify(video)[:2] == (1, [3])


@pytest.mark.parametrize(
    ("key", "change", "words"),
    [
        ("K", lambda K: K * [[1.02], [1], [1]] / [[1, 1, 1.02], [1, 1, 1], [1, 1, 1]], "fx is"),
        ("K", lambda K: K + np.eye(3, k=1), "skew"),
        ("K", lambda K: K * np.nan, "not those of a camera"),
        ("K", lambda K: K.astype(object), "pickled"),
        ("LFL", lambda lfl: lfl * 1.02, "LFL is"),
        ("alpha", lambda alpha: alpha + 0.1, "near, far and alpha"),
        ("f_number", lambda _: -1, "f_number is -1"),
        ("T", lambda T: T @ np.diag([-1, 1, 1, 1]), "rigid"),
        ("distortion", lambda _: [-2, 0, 0, 0], "folds"),
        ("HW", lambda _: [10**6, 10**6], "not those of a camera"),
    ],
)
def test_labels_that_contradict_each_other_are_named(video, verify, key, change, words):
    edit(video, 2, **{key: change(read(video, 2)[key])})
    edit_record(video, checksums=None)
    status, named, text = verify(video)
    assert (status, named) == (1, [2])
    assert words in text


def cut(data):
    return data[:-5]


def flipped(data):
    return data[:200] + bytes([data[200] ^ 1]) + data[201:]


def png_of(level, shape=(45, 80, 3)):
    return lambda _: cv2.imencode(".png", np.full(shape, level, np.uint8))[1].tobytes()


def giant_png(data):
    header = b"IHDR" + struct.pack(">2I", 60_000, 60_000) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def giant_array(_):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        file, {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    )
    return file.getvalue()


def giant_sidecar(data):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("K.npy", giant_array(data) + bytes(2**22))
    return file.getvalue()


@pytest.mark.parametrize(
    ("kind", "suffix", "damage", "words"),
    [
        ("Image", ".png", cut, "cut short"),
        ("Image", ".png", flipped, "bytes have changed"),
        ("Image", ".png", lambda _: b"", "empty"),
        ("Image", ".png", png_of(0), "black"),
        ("Image", ".png", png_of(130), "blank"),
        ("Image", ".png", png_of(9, (40, 80, 3)), "(40, 80)"),
        ("Image", ".png", giant_png, "(60000, 60000)"),
        ("Image", ".png", lambda data: data + bytes(2**21), "too large"),
        ("Depth", ".png", cut, "cut short"),
        ("DepthSharp", ".npy", cut, "cut short"),
        ("DepthSharp", ".npy", giant_array, "cut short"),
        ("DepthSharp", ".npy", lambda data: data[:-4] + struct.pack("<f", np.nan), "not positive"),
        ("camview", ".npz", cut, "cut short"),
        ("camview", ".npz", giant_sidecar, "K should hold 9"),
    ],
)
def test_a_damaged_file_is_named_and_nothing_changes(video, verify, kind, suffix, damage, words):
    path = frame_file(video, kind, 4, suffix)
    path.write_bytes(damage(path.read_bytes()))
    before = content(video)
    status, named, text = verify(video)
    assert (status, named) == (1, [4])
    assert words in text
    assert path.name in text
    assert content(video) == before


def test_in_a_built_in_world_another_frames_image_is_named(tmp_path, verify):
    write_room(tmp_path, scene="indoors")
    assert verify(tmp_path)[0] == 0
    path = frame_file(tmp_path, "Image", 3, ".png")
    cv2.imwrite(str(path), cv2.imread(str(path))[::-1])
    assert verify(tmp_path)[:2] == (1, [3])
    shutil.copy(frame_file(tmp_path, "Image", 2, ".png"), path)
    assert verify(tmp_path)[:2] == (1, [2, 3])


def test_a_missing_last_frame_and_a_stray_one_are_named(video, verify):
    for path in list(video.glob("*/*_0006_0.*")):
        path.rename(str(path).replace("0006", "0007"))
    status, named, text = verify(video)
    assert (status, named) == (1, [6])
    assert "Image_1_0_0007_0.png is not one of its 6 frames" in text


@pytest.mark.parametrize(
    "values",
    [{"frames": 10**12}, {"frames": "6"}, {"preset": {"render": {"passes": ["../x"]}}}, {"x": " " * 2**24}],
)
def test_a_damaged_record_fails_its_video_alone(video, original, verify, values):
    shutil.copytree(original, video.parent / "good")
    edit_record(video, **values)
    status, _, text = verify(video.parent)
    assert status == 1
    assert "video.json is damaged" in text
    assert "faults in 1 of 2 videos" in text


def test_a_lost_record_is_named(video, verify):
    (video / "video.json").unlink()
    status, _, text = verify(video)
    assert status == 1
    assert "video.json is missing" in text


def test_a_cut_preview_is_set_aside_alone(video, verify):
    preview = video / "preview.mp4"
    encode_video(sorted(video.glob("Image/*.png")), 12, preview)
    assert verify(video)[0] == 0
    preview.write_bytes(cut(preview.read_bytes()))
    assert "Set aside 1 file." in verify(video, "--repair")[2]
    assert verify(video)[0] == 0


def test_a_name_cannot_steer_the_terminal(video, verify):
    frame_file(video, "Image", 1, ".png").unlink()
    video.rename(video.with_name("a\x1b[2Jb"))
    assert r"a\x1b[2Jb, frame 1" in verify(video.parent)[2]


def test_a_batchs_unfinished_and_deleted_videos_are_named(video, verify):
    (video.parent / ".batch/work/nature.nature_000003").mkdir(parents=True)
    (video.parent / ".batch/failures").mkdir()
    (video.parent / ".batch/failures/mine.bad_000000").write_text("Cannot read bad.blend")
    (video.parent / "splits.json").write_text('{"train": ["video", "indoors/indoors_000001"]}')
    status, _, text = verify(video.parent)
    assert status == 1
    assert all(
        words in text
        for words in (
            "nature/nature_000003: it is unfinished",
            "mine/bad_000000: it failed",
            "indoors_000001",
            "3 of 4 videos",
        )
    )


def test_a_batch_that_stopped_between_two_videos_does_not_pass_as_whole(video, verify):
    assert verify(video.parent)[0] == 0
    (video.parent / ".batch/locks").mkdir(parents=True)
    status, _, text = verify(video.parent)
    assert status == 1
    assert "has not ended" in text
    assert verify(video)[0] == 0


@pytest.mark.parametrize("place", ["", "sets/one", "sets/one/indoors"])
def test_what_a_batch_lacks_is_seen_from_above_it_and_from_its_partition(tmp_path, verify, place):
    batch = tmp_path / "sets/one"
    write_video(batch / "indoors/a", scene=None)
    (tmp_path / "sets/splits.json").write_text('{"a user": ["has other lists"]}')
    (batch / "splits.json").write_text('{"train": ["indoors/a"]}')
    assert verify(tmp_path / place)[0] == 0
    (batch / "splits.json").write_text('{"train": ["indoors/a", "indoors/b"]}')
    status, _, text = verify(tmp_path / place)
    assert status == 1
    assert "b: splits.json lists it" in text


def test_what_macos_and_windows_leave_in_folders_is_no_fault(video, verify):
    (video.parent / ".batch/work").mkdir(parents=True)
    (video.parent / "__MACOSX/video/Image").mkdir(parents=True)
    for folder in [path for path in video.parent.rglob("*") if path.is_dir()]:
        for name in ("._Image_1_0_0001_0.png", ".DS_Store", "Thumbs.db"):
            (folder / name).write_bytes(b"\0\5\x16\7")
    assert verify(video.parent)[0] == 0


def test_the_papers_own_videos_are_checked_and_never_repaired(tmp_path, verify):
    write_video(tmp_path, scene=None, passes=True)
    assert verify(tmp_path)[0] == 0
    frame_file(tmp_path, "Image", 3, ".png").write_bytes(b"")
    before = content(tmp_path)
    assert verify(tmp_path, "--repair")[:2] == (1, [3])
    assert content(tmp_path) == before


def test_repair_moves_only_the_bad_frames_and_leaves_the_video_unfinished(video, verify):
    lengthen(video, [6])
    (video / "preview.mp4").write_bytes(b"stale")
    before = content(video)
    with locked(video):
        assert "Another run" in verify(video, "--repair")[2]
    assert verify(video, "--repair")[0] == 1
    after = content(video)
    assert before.keys() - after.keys() == {path for path in before if re.search("_0006_|preview", path.name)}
    assert sorted(after.values()) == sorted(before.values())
    with pytest.raises(InfluxError, match="unfinished"):
        find_videos(video)
    assert "frame 6: it is missing" in verify(video)[2]
