"""A fisheye's labels against its pixels, and what reads them."""

import csv
import json
import shutil

import bpy
import cv2
import numpy as np
import pytest
from room_videos import command, frame_file
from staging import add_box, add_camera, add_emitter, centroid, link, pixels, preset, render, sidecar

from influx_addon.blender.rig.camera_rig import attach_rig
from influx_addon.blender.rig.readback import read_labels
from influx_addon.blender.scene.timeline import set_scene_values
from influx_addon.blender.shot.lens_keys import key_lens
from influx_addon.dataset.loader import Augmentation, VideoDataset
from influx_addon.dataset.sidecars import as_label, checksum

K = np.array([-0.03, 0.008, -0.002, 0.0002])
FISHEYE = ("lens.model=fisheye", "lens.distortion={k1: -0.03, k2: 0.008, k3: -0.002, k4: 0.0002}")
ROOM = np.array([3, 2.5, 1.3])


def mount(scene, *overrides, **options):
    settings = preset("path.style=keep", *FISHEYE, *overrides, **options)
    set_scene_values(scene, settings)
    attach_rig(scene)
    key_lens(scene, settings)
    return settings


def towards(off_axis_deg, around_deg):
    angle, around = np.radians([off_axis_deg, around_deg])
    return np.array([np.sin(angle) * np.cos(around), np.sin(angle) * np.sin(around), np.cos(angle)])


def by_formula(matrix, k, points):
    across = np.hypot(points[..., 0], points[..., 1])
    angle = np.arctan2(across, points[..., 2])
    radius = angle * np.polyval([*k[::-1], 1], angle**2)
    return points[..., :2] * (radius / across)[..., None] * matrix.diagonal()[:2] + matrix[:2, 2]


def test_emitters_land_where_opencv_projects_them_and_by_its_formula_past_90_degrees(scene, tmp_path):
    add_camera((1, 2, 1.5), (1.3, 0.2, 0.7))
    add_box((1, 2, -3), (1, 1, 1))
    lens = ("lens.fisheye_view_deg=216", "lens.decentring=0.01", "focus.distance_m=2", "lens.f_number=2")
    settings = mount(scene, *lens, "render.image_format=exr", frames=1, size=(144, 81), samples=256)
    places = [(2, 0), (25, 100), (45, 260), (60, 140), (75, 325), (88, 200), (92, 25), (100, 175), (100, 350)]
    label, local = read_labels(scene)[0], np.array([2 * towards(*place) for place in places])
    for point in local @ label.T[:3, :3].T + label.T[:3, 3]:
        add_emitter(point, 2 * 0.7 / label.K[0, 0])
    render(scene, settings, tmp_path)
    stored, green = sidecar(tmp_path), pixels(tmp_path)[..., 1]
    assert (stored["model"], stored["distortion"].tolist()) == ("OPENCV_FISHEYE", K.tolist())
    expected = by_formula(stored["K"], K, local)
    expected[:6] = cv2.fisheye.projectPoints(local[None, :6], np.zeros(3), np.zeros(3), stored["K"], K)[0][0]
    misses = [np.hypot(*(centroid(green, at, 4) - at)) for at in expected]
    print(f"worst miss {max(misses[:6]):.4f} px, and past 90° {max(misses[6:]):.4f} px")
    assert max(misses) < 0.05


def test_a_point_at_90_degrees_blurs_to_a_disc_that_faces_it(scene, tmp_path):
    add_camera((0, 0, 0))
    add_emitter((0.2, 0, 0), 0.004)
    lens = ("lens.fisheye_view_deg=220", "lens.distortion=none", "lens.f_number=0.5", "focus.distance_m=100")
    settings = mount(
        scene, *lens, "sensor.width_mm=64", "render.image_format=exr", frames=1, size=(160, 24), samples=256
    )
    render(scene, settings, tmp_path)
    image, label = pixels(tmp_path)[..., 1], sidecar(tmp_path)
    y, x = np.indices(image.shape) + 0.5
    focal = label["K"][0, 0]
    variances = [(image * gap**2).sum() / image.sum() - 0.17 for gap in (x - 80 - focal * np.pi / 2, y - 12)]
    # A disc's variance is d²/16. At 90°, an equidistant lens stretches angles around the axis by π/2.
    diameter = focal * np.hypot(label["LFL"] / 0.5 / 1000, 0.008) / 0.2
    assert 4 * np.sqrt(variances) == pytest.approx([diameter, diameter * np.pi / 2], rel=0.06)


def test_a_focus_object_beside_the_camera_is_in_focus_at_its_range(scene):
    add_camera((0, 0, 0))
    add_box((0, 5, 0), (1, 1, 1))
    mount(scene, "lens.fisheye_view_deg=200", frames=1)
    lfl = read_labels(scene)[0].LFL
    scene.camera.data.dof.focus_object = link("Subject", location=(0.4, -0.03, 0.3))
    attach_rig(scene)
    label = read_labels(scene)[0]
    assert (label.focus_distance, label.LFL) == pytest.approx((np.hypot(0.5, 0.03), lfl))


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """An empty room under the sky's light, through a lens whose image circle leaves the corners black."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene, folder = bpy.context.scene, tmp_path_factory.mktemp("fisheye") / "clip"
    add_box((0, 0, 0), 2 * ROOM, inward=True).visible_shadow = False
    link("Sun", bpy.data.lights.new("Sun", "SUN")).rotation_euler = (0.5, 0.4, 0)
    camera = add_camera((0, 0, 0))
    for frame in (1, 4):
        camera.location.x, camera.rotation_euler.z = 0.2 * frame, 0.1 * frame
        camera.keyframe_insert("location", frame=frame)
        camera.keyframe_insert("rotation_euler", frame=frame)
    settings = mount(
        scene, "lens.fisheye_view_deg=218", "render.passes=[depth, flow]", frames=4, size=(128, 72)
    )
    render(scene, settings, folder)
    return folder


def test_rays_times_depth_lie_on_the_walls_and_both_are_nan_where_the_frame_is_black(video):
    sample = VideoDataset(video, passes=["depth", "flow"])[1]
    rays, depth, T = sample["rays"], sample["depth"], sample["T"]
    lit, (y, x) = np.isfinite(depth), np.indices(depth.shape) + 0.5
    rim = by_formula(sample["K"], K, towards(110, 0))[0] - 64
    assert (lit == (np.hypot(x - 64, y - 36) < rim - 0.02)).all()
    assert (lit == np.isfinite(rays[..., 0])).all() and (rays[lit, 2] < -0.3).any()
    assert sample["image"][np.hypot(x - 64, y - 36) > rim + 2].max() <= 1
    assert not sample["flow_forward_visible"][~lit].any()
    points = (rays * depth[..., None])[lit] @ T[:3, :3].T + T[:3, 3]
    assert np.abs(points / ROOM).max(axis=1) == pytest.approx(1, abs=1e-3)
    onward, seen = np.linalg.inv(sidecar(video, 3)["T"]), sample["flow_forward_visible"][lit]
    ends = by_formula(sidecar(video, 3)["K"], K, points @ onward[:3, :3].T + onward[:3, 3])
    assert seen.mean() > 0.8
    assert (np.stack([x, y], -1) + sample["flow_forward"])[lit][seen] == pytest.approx(ends[seen], abs=0.02)


def test_a_cropped_sample_stays_a_fisheye_whose_rays_are_its_labels(video):
    augment = Augmentation(distort=True, min_crop=0.8, max_offset=0.1, size=(48, 32))
    sample = VideoDataset(video, augment=augment)[0]
    lit, centres = np.isfinite(sample["rays"][..., 0]), np.indices((32, 48))[::-1].transpose(1, 2, 0) + 0.5
    assert (sample["model"], sample["distortion"].tolist()) == ("OPENCV_FISHEYE", K.tolist())
    assert by_formula(sample["K"], K, sample["rays"][lit]) == pytest.approx(centres[lit], abs=0.01)


@pytest.mark.parametrize(("key", "factor", "message"), [("K", 1.03, "image circle"), ("T", 1.2, "frame 2")])
def test_verify_passes_it_and_catches_a_wrong_label_by_the_depth(
    video, tmp_path, capsys, key, factor, message
):
    assert command("verify", video) == 0
    assert "3 of 3 pairs" in "".join(capsys.readouterr())
    folder = shutil.copytree(video, tmp_path / "clip")
    arrays = sidecar(folder, 2)
    if key == "K":
        arrays["K"][[0, 1], [0, 1]] *= factor
        arrays["sensor_mm"] /= factor
    else:
        arrays["T"][:3, 3] += factor - 1
    np.savez(frame_file(folder, "camview", 2, ".npz"), **arrays)
    record = json.loads((folder / "video.json").read_text(encoding="utf-8"))
    record["checksums"][1] = checksum(as_label(arrays))
    (folder / "video.json").write_text(json.dumps(record), encoding="utf-8")
    assert command("verify", folder) == 1
    assert message in capsys.readouterr().err


def test_nerfstudio_gets_the_model_a_mask_and_planar_depth(video, tmp_path):
    for _ in range(2):
        assert command("export", video, "--to", "nerfstudio", "--out", tmp_path) == 0
    transforms = json.loads((tmp_path / "transforms.json").read_text(encoding="utf-8"))
    frame = transforms["frames"][0]
    assert (transforms["camera_model"], frame["k4"], "p1" in frame) == ("OPENCV_FISHEYE", K[3], False)
    mask, depth_mm = (cv2.imread(str(tmp_path / frame[key]), -1) for key in ("mask_path", "depth_file_path"))
    sample = VideoDataset(video)[0]
    assert ((mask == 255) == np.isfinite(sample["depth"])).all()
    assert depth_mm == pytest.approx(1000 * np.fmax(sample["rays"][..., 2] * sample["depth"], 0), abs=0.6)


@pytest.mark.parametrize(("to", "name"), [("csv", "lens.csv"), ("influx", "lens.json")])
def test_a_table_has_no_brown_conrady_terms_for_it_and_scores_as_the_truth(video, tmp_path, capsys, to, name):
    assert command("export", video, "--to", to, "--out", tmp_path / name) == 0
    text = (tmp_path / name).read_text(encoding="utf-8")
    lens = (
        next(csv.DictReader(text.splitlines()))
        if to == "csv"
        else json.loads(text)["clip"]["0"]["intrinsics_gt"]
    )
    assert (float(lens["k3"]), lens.get("p1", "")) == (K[2], "")
    capsys.readouterr()
    assert command("score", video, tmp_path / name, "--json") == 0
    assert json.loads(capsys.readouterr().out)["recall"]["epe"]["10"] == 100


def test_an_stmap_undistorts_as_opencv_does_and_reads_nothing_past_90_degrees(video, tmp_path):
    from influx_addon.io.exr import read_channels

    assert command("export", video, "--to", "stmap", "--out", tmp_path) == 0
    matrix = sidecar(video)["K"] - [[0, 0, 0.5], [0, 0, 0.5], [0, 0, 0]]
    x, y = cv2.fisheye.initUndistortRectifyMap(matrix, K, np.eye(3), matrix, (128, 72), cv2.CV_32FC1)
    found = read_channels(tmp_path / "undistort/undistort.0001.exr")
    assert (found["R"] * 128, (1 - found["G"]) * 72) == (
        pytest.approx(x + 0.5, abs=0.01),
        pytest.approx(y + 0.5, abs=0.01),
    )
    assert (read_channels(tmp_path / "redistort/redistort.0001.exr")["R"][:, :5] == -1).all()
