"""A rendered rolling shutter through verify, the exports and the loader."""

import csv
import json
import shutil

import numpy as np
import pytest
from rolling_truth import row_pose
from room_videos import command, edit, frame_file, read, seal, write_room

from influx_addon.dataset.loader import Augmentation, VideoDataset

FRAMES, SIZE = 4, (96, 54)


@pytest.fixture(scope="module")
def rendered(tmp_path_factory):
    """A still room, and a camera that speeds up as it pans, tilts and drives."""
    bpy = pytest.importorskip("bpy")
    import staging

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene, folder = bpy.context.scene, tmp_path_factory.mktemp("rolling") / "video"
    scene.frame_end, (scene.render.resolution_x, scene.render.resolution_y) = FRAMES, SIZE
    staging.add_room()
    camera = staging.add_camera()
    camera.data.lens = 18
    for frame in (-1, 9):
        camera.location, camera.rotation_euler = (0.1 * frame, -1, 1.2), (1.4 + 0.02 * frame, 0, 0.1 * frame)
        camera.keyframe_insert("location", frame=frame)
        camera.keyframe_insert("rotation_euler", frame=frame)
    more = ("path.style=keep", "render.passes=[depth, normal]", "sensor.readout=[0.6, 0.8]")
    staging.render(scene, staging.preset(*more, frames=FRAMES, size=SIZE), folder)
    return folder


@pytest.fixture
def video(rendered, tmp_path):
    return shutil.copytree(rendered, tmp_path / "video")


def test_true_row_poses_verify_and_reproject(rendered, capsys):
    assert command("verify", rendered) == 0
    assert "3 of 3 pairs of neighbours reproject" in "".join(capsys.readouterr())


def halved(label):
    return {"T_top": row_pose(label, 0.25 * SIZE[1]), "T_bottom": row_pose(label, 0.75 * SIZE[1])}


@pytest.mark.parametrize(
    ("numbers", "change", "said"),
    [
        (range(1, 5), halved, "moves 2 times as far"),
        ([3], halved, "frame 3: by the depth, the camera moves 2 times as far"),
        (
            range(1, 5),
            lambda label: {"T_top": label["T_bottom"], "T_bottom": label["T_top"]},
            "moves -1 times",
        ),
        (
            range(1, 5),
            lambda label: {"readout": 0.99 * label["readout"]},
            "but the settings in video.json give",
        ),
        (range(1, 5), lambda label: {"readout": 0.0}, "readout is 0, but"),
        ([2], lambda label: {"T_top": 2 * label["T_top"]}, "is not a rigid pose"),
    ],
)
def test_a_wrong_readout_is_caught_even_if_the_record_vouches_for_it(video, capsys, numbers, change, said):
    for number in numbers:
        edit(video, number, **change(read(video, number)))
    seal(video)
    assert command("verify", video) == 1
    assert said in "".join(capsys.readouterr())


def test_a_sidecar_that_lacks_an_edge_s_pose_is_named(video, capsys):
    np.savez(
        frame_file(video, "camview", 2, ".npz"), **{k: v for k, v in read(video, 2).items() if k != "T_top"}
    )
    assert command("verify", video) == 1
    assert "it lacks T_top" in "".join(capsys.readouterr())


def test_exports_carry_the_row_poses_or_say_that_they_cannot(rendered, tmp_path, capsys):
    label = read(rendered, 2)
    for to in ("csv", "nerfstudio", "opentrackio"):
        assert command("export", rendered, "--to", to, "--out", tmp_path / to) == 0
        assert ("has a rolling shutter" in "".join(capsys.readouterr())) == (to != "csv")
    row = list(csv.DictReader((tmp_path / "csv").read_text().splitlines()))[1]
    assert [float(row[key]) for key in ("readout", "T_top01", "T_bottom03")] == pytest.approx(
        [float(label["readout"]), label["T_top"][0, 1], label["T_bottom"][0, 3]]
    )
    frame = json.loads((tmp_path / "nerfstudio" / "transforms.json").read_text())["frames"][1]
    assert np.array(frame["transform_matrix_top"]) == pytest.approx(label["T_top"] * [1, -1, -1, 1])


def test_exported_normals_of_the_room_s_walls_lie_along_the_world_s_axes(rendered, tmp_path):
    from influx_addon.io.exr import decode_exr

    assert command("export", rendered, "--to", "frames", "--out", tmp_path / "out") == 0
    channels = decode_exr(sorted((tmp_path / "out").glob("*.exr"))[2].read_bytes(), SIZE)
    assert np.sort(np.abs([channels[f"normal.{axis}"] for axis in "XYZ"]), axis=0)[1].max() < 1e-3


def test_a_colmap_point_s_error_is_what_pycolmap_finds_under_the_middle_row_s_pose(rendered, tmp_path):
    pycolmap = pytest.importorskip("pycolmap")
    assert command("export", rendered, "--to", "colmap", "--out", tmp_path / "model") == 0
    model = pycolmap.Reconstruction(tmp_path / "model")
    stated = [point.error for point in model.points3D.values()]
    model.update_point_3d_errors()
    assert stated == pytest.approx([point.error for point in model.points3D.values()], abs=1e-3)
    assert np.mean(stated) > 0.5


def test_a_cropped_sample_s_rows_keep_their_poses(rendered):
    augment = Augmentation(distort=True, min_crop=0.5, max_offset=0.5, size=(60, 30))
    for sample in VideoDataset(rendered, augment=augment):
        label, to_source = read(rendered, sample["frame"]), np.linalg.inv(sample["crop"])
        poses = [sample["T_top"], sample["T"], sample["T_bottom"], *sample["T_rows"]]
        rows = [(to_source @ [0, row, 1])[1] for row in (0, 15, 30, *(np.arange(30) + 0.5))]
        assert np.array(poses) == pytest.approx(np.array([row_pose(label, row) for row in rows]))
        assert sample["readout"] == pytest.approx(label["readout"] * (rows[2] - rows[0]) / SIZE[1])
        assert not sample["distortion"].any()
        normals = np.einsum("hij,hwj->hwi", sample["T_rows"][:, :3, :3], sample["normal"])
        assert np.sort(np.abs(normals), axis=-1)[..., 1].max() < 2e-3


def test_rolling_and_global_videos_give_samples_that_stack(video):
    write_room(video.with_name("global"), size=SIZE)
    data = VideoDataset(video.parent, clip=2, passes=())
    frozen, rolling = data[0], data[-1]
    assert {key: np.shape(value) for key, value in frozen.items()} == {
        key: np.shape(value) for key, value in rolling.items()
    }
    assert (frozen["T_rows"] == frozen["T"][:, None]).all()
    assert not frozen["readout"].any()
    assert rolling["T_top"][0] == pytest.approx(read(video, 3)["T_top"])
