"""A rolling shutter's labels against its pixels, and against the camera that Blender evaluates."""

import bpy
import cv2
import numpy as np
import pytest
from rolling_truth import row_pose, row_projection
from staging import (
    add_box,
    add_camera,
    add_emitter,
    centroid,
    link,
    pixels,
    preset,
    projected,
    render,
    sidecar,
)

from influx_addon.blender.render.video import write_plan
from influx_addon.blender.rig.camera_rig import attach_rig
from influx_addon.blender.scene import keys
from influx_addon.blender.scene.timeline import set_scene_values
from influx_addon.blender.shot.lens_keys import key_lens
from influx_addon.blender.shot.shake_layer import add_shake
from influx_addon.blender.versions import fcurves

SIZE = (120, 72)
GRID = [(x, y) for x in (16.3, 58.6, 103.4) for y in (9.2, 35.7, 62.5)]
FLIP = np.diag([1, -1, -1, 1])


def key_linear(owner, path, values):
    for frame, value in values.items():
        setattr(owner, path, value)
        owner.keyframe_insert(path, frame=frame)
    for curve in fcurves(owner):
        for point in curve.keyframe_points:
            point.interpolation = "LINEAR"


def panning(scene, *overrides, samples=128, tele=1):
    """A camera that pans by 10° a frame, tilts, rolls and drives, and whose lens zooms by a tenth a frame.

    A lens that is `tele` times as long moves as much in the picture.
    """
    camera, (turn, way) = add_camera(), np.array([[0.1, -0.1, -0.35], [0.25, 0.4, 0.1]]) / tele
    key_linear(camera, "rotation_euler", {-1: (1.55, 0, 0.2) - turn, 3: np.add((1.55, 0, 0.2), turn)})
    key_linear(camera, "location", {-1: (0, 0, 1.5) - way, 3: np.add((0, 0, 1.5), way)})
    add_box((0, -9, 0), (1, 1, 1))
    fixed = ("path.style=keep", "render.image_format=exr", "focus.distance_m=2", "sensor.readout=0.8")
    settings = preset(*fixed, "zoom.min_mm=28", *overrides, frames=1, size=SIZE, samples=samples)
    set_scene_values(scene, settings)
    attach_rig(scene)
    key_lens(scene, settings)
    keys.write_samples(camera.data, '["lfl"]', 0, 28 * tele * 1.1 ** np.arange(-1, 3))
    return settings


def misses(scene, settings, folder, radius_px=0.8, reach=6):
    """How far emitters all over the first frame lie from the per-row projection, and from that through T alone."""
    label = write_plan(scene, settings, folder / "plan")[0]
    points = label.camera.to_world(np.array(GRID), np.full(len(GRID), 2.0))
    for point in points:
        add_emitter(point, 2 * radius_px / label.K[0, 0])
    render(scene, settings, folder / "video")
    label, green = sidecar(folder / "video"), pixels(folder / "video")[..., 1]
    expected = np.array([row_projection(label, point) for point in points])
    assert expected == pytest.approx(np.array(GRID), abs=1e-3)
    found = np.array([centroid(green, at, reach) for at in expected])
    rolling, frozen = (np.hypot(*(found - at).T).max() for at in (expected, projected(label, points)))
    print(f"worst miss {rolling:.4f} px, and {frozen:.1f} px through T alone")
    return rolling, frozen


@pytest.mark.parametrize(
    "lens",
    [
        ("lens.decentring=0.04", "video.pixel_aspect=1.2"),
        ("lens.distortion={k1: -0.2, k2: 0.03, p1: 0.004}",),
        ("lens.model=fisheye", "lens.distortion={k1: 0.05, k2: -0.01}"),
    ],
    ids=["pinhole", "distorted", "fisheye"],
)
def test_emitters_lie_on_the_per_row_projection_in_a_fast_pan(scene, tmp_path, lens):
    rolling, frozen = misses(scene, panning(scene, *lens), tmp_path)
    assert rolling < 0.05
    assert frozen > 4


def test_motion_blur_is_centred_on_each_row_s_pose(scene, tmp_path):
    """A wide lens stretches a streak's outer end, which moves its centroid under any shutter."""
    settings = panning(scene, "lens.motion_blur=0.3", "lens.distortion={k1: -0.1}", samples=512, tele=8)
    assert misses(scene, settings, tmp_path, radius_px=2, reach=11)[0] < 0.05
    around = pixels(tmp_path / "video")[26:46, 46:70, 1] > 0.02
    assert around.any(axis=0).sum() > 1.4 * around.any(axis=1).sum()


def test_a_moving_object_is_caught_at_its_row_s_time(scene, tmp_path):
    settings = panning(scene)
    places = write_plan(scene, settings, tmp_path / "plan")[0].camera.to_world(
        np.array(GRID[3:6]), np.full(3, 2)
    )
    pace = np.array([-0.1, 0, 0.02])
    for place in places:
        key_linear(add_emitter(place, 0.02), "location", {0: place - pace, 2: place + pace})
    render(scene, settings, tmp_path / "video")
    label, green = sidecar(tmp_path / "video"), pixels(tmp_path / "video")[..., 1]
    for place in places:
        at = row_projection(label, lambda time, place=place: place + pace * time)
        assert centroid(green, at, 6) == pytest.approx(at, abs=0.05)


@pytest.mark.parametrize("readout", [0.01, 1])
def test_rays_follow_the_three_poses_where_a_shaking_camera_swerves(scene, tmp_path, readout):
    settings = panning(scene, f"sensor.readout={readout}", "render.passes=[depth]", samples=1)
    key_linear(scene.camera, "rotation_euler", {1: (1.5, 0, 0.3), 3: (1.5, 0, -0.15)})
    add_shake(scene, "vehicle", 10)
    add_box((0, 4, 0), (99, 2, 99))
    render(scene, settings, tmp_path)
    label, depth = sidecar(tmp_path), np.load(next(tmp_path.glob("DepthSharp/*.npy")))
    for y in range(SIZE[1]):
        T, ray = row_pose(label, y + 0.5), np.linalg.inv(label["K"]) @ [0.5, y + 0.5, 1]
        # At this slant, the tolerance is 0.01 px.
        assert T[1, 3] + depth[y, 0] * T[1, :3] @ ray == pytest.approx(3, abs=2.5e-4)


def evaluated(scene, camera, time):
    scene.frame_set(int(time // 1), subframe=time % 1)
    return np.array(camera.matrix_world) @ FLIP


def test_each_frame_is_read_by_its_own_camera_across_a_cut(scene, tmp_path):
    first, second = add_camera(), link("Second", bpy.data.cameras.new("Second"))
    for camera, frame in ((first, 1), (second, 3)):
        for time in (0, 5):
            camera.location, camera.rotation_euler = (frame / 9, time / 5, 1), (1.4, 0, time / 9 - frame / 9)
            for path in ("location", "rotation_euler"):
                camera.keyframe_insert(path, frame=time)
        scene.timeline_markers.new(camera.name, frame=frame).camera = camera
    first.data.lens, second.data.lens, second.data.shift_y = 20, 26, 0.05
    point = np.array([-0.4, 4, 1.2])
    add_emitter(point, 0.08)
    kept = ("path.style=keep", "lens.animation=keep", "render.image_format=exr")
    settings = preset(*kept, "sensor.readout=[0.4, 0.9]", frames=4, size=(64, 36), samples=128)
    set_scene_values(scene, settings)
    render(scene, settings, tmp_path)
    readouts = {float(sidecar(tmp_path, number)["readout"]) for number in range(1, 5)}
    (readout,) = readouts
    assert 0.4 < readout < 0.9
    for number, camera in enumerate([first, first, second, second], 1):
        at = row_projection(sidecar(tmp_path, number), point)
        assert centroid(pixels(tmp_path, number)[..., 1], at) == pytest.approx(at, abs=0.05)
        for key, time in (("T_top", -readout / 2), ("T", 0), ("T_bottom", readout / 2)):
            assert sidecar(tmp_path, number)[key] == pytest.approx(
                evaluated(scene, camera, number + time), abs=1e-5
            )


def test_a_jump_by_a_constant_key_is_a_cut_and_smears_no_frame(scene, tmp_path):
    camera = add_camera()
    key_linear(camera, "rotation_euler", {1: (1.5, 0, 0), 2: (1.5, 0, 2), 4: (1.5, 0, 2.2)})
    for curve in fcurves(camera):
        curve.keyframe_points[0].interpolation = "CONSTANT"
    settings = preset("path.style=keep", "lens.animation=keep", "sensor.readout=1")
    set_scene_values(scene, settings)
    write_plan(scene, settings, tmp_path)
    label = sidecar(tmp_path, 2)
    turn = cv2.Rodrigues(row_pose(label, 0)[:3, :3].T @ label["T_bottom"][:3, :3])[0]
    assert np.linalg.norm(turn) == pytest.approx(0.1, abs=1e-5)


def test_a_render_leaves_the_scene_as_it_was(scene, tmp_path):
    settings = panning(scene, samples=1)
    add_emitter((0, 2, 1.5), 0.1).cycles.motion_steps = 3

    points = scene.render.motion_blur_shutter_curve.curves[0].points
    points.new(0.3, 0.5)

    def state():
        blocks = [
            [block.name for block in kind] for kind in (bpy.data.objects, bpy.data.actions, bpy.data.cameras)
        ]
        steps = [obj.cycles.motion_steps for obj in scene.objects] + [point.location[:] for point in points]
        return (
            blocks,
            steps,
            len(scene.camera.constraints),
            scene.render.use_motion_blur,
            scene.cycles.rolling_shutter_type,
        )

    before = state()
    render(scene, settings, tmp_path)
    assert state() == before


def test_a_global_shutter_s_sidecar_has_no_row_poses(scene, tmp_path):
    write_plan(scene, panning(scene, "sensor.readout=0"), tmp_path)
    assert not {"readout", "T_top", "T_bottom"} & set(sidecar(tmp_path))
