"""The rig following a measured lens."""

import re

import bpy
import numpy as np
import pytest
from measured_lenses import bilinear_lens, lut_file
from staging import (
    Notes,
    add_box,
    add_camera,
    add_emitter,
    add_room,
    centroid,
    pixels,
    preset,
    projected,
    rays_through,
    render,
    sidecar,
)

import influx_addon
from influx_addon.blender.render.video import write_plan
from influx_addon.blender.rig.camera_rig import attach_rig, bake_rig, detach_rig
from influx_addon.blender.rig.readback import read_labels
from influx_addon.blender.scene.timeline import set_scene_values
from influx_addon.blender.shot.lens_keys import key_lens
from influx_addon.blender.shot.moves import dolly_zoom
from influx_addon.blender.shot.setup import set_up_shot
from influx_addon.cli.main import main
from influx_addon.dataset.catalog import find_videos
from influx_addon.dataset.labels import column
from influx_addon.dataset.loader.frames import read_labels as read_for_loader
from influx_addon.preset.files import load_preset


@pytest.fixture
def twin(scene, tmp_path):
    """Rigs a camera with the twin, with one (LFL, LTO) keyed on each frame. Returns the preset."""

    def rig(lenses, *overrides, **options):
        add_camera()
        add_box((0, -5, 0), (1, 1, 1))
        chosen = (f"lens.profile={lut_file(tmp_path)}", "path.style=keep", "focus.distance_m=2")
        settings = preset(*chosen, *overrides, frames=len(lenses), **options)
        set_scene_values(scene, settings)
        attach_rig(scene)
        key_lens(scene, settings)
        edit(scene, lenses)
        return settings

    return rig


def edit(scene, lenses):
    data = scene.camera.data
    for frame, (lfl, focus) in enumerate(lenses, scene.frame_start):
        data["lfl"], data["focus_m"] = float(lfl), float(focus)
        data.keyframe_insert('["lfl"]', frame=frame)
        data.keyframe_insert('["focus_m"]', frame=frame)


def assert_follows_the_lens(labels):
    for label in labels:
        fx, _, cx, cy, *distortion = bilinear_lens(label.LFL, label.focus_distance + label.CFL / 1000)
        K = label.K * 1280 / label.HW[1]
        assert (K[0, 0], K[1, 1]) == pytest.approx((fx, fx), rel=1e-4)
        assert K[:2, 2] == pytest.approx((cx, cy), abs=0.02)
        assert label.distortion == pytest.approx(distortion, abs=5e-5)


def random_settings(count):
    return np.random.default_rng(0).uniform([24, 0.6], [70, 4.9], (count, 2))


def test_blenders_camera_follows_the_lut_with_focus_from_the_sensor_after_an_artists_edit(scene, twin):
    twin(random_settings(40))
    labels = read_labels(scene)
    assert column(labels, "LFL") == pytest.approx(random_settings(40)[:, 0])
    assert_follows_the_lens(labels)
    assert all(curve.driver.is_simple_expression for curve in scene.camera.data.animation_data.drivers)
    assert np.ptp(column(labels, "f_number")) == 0


def test_emitters_through_a_twin_land_on_their_labels_which_verify_and_load(scene, twin, tmp_path):
    settings = twin([(27, 0.7), (61, 3.1)], "render.image_format=exr", "lens.f_number=8", samples=192)
    points = []
    for label in read_labels(scene):
        rays = rays_through(label.K, label.distortion, [(5.3, 5.2), (43, 30), (90.4, 48.6), (90, 6)])
        points.append(rays * label.focus_distance @ label.T[:3, :3].T + label.T[:3, 3])
        for point in points[-1]:
            emitter = add_emitter(point, 0.8 * label.focus_distance / label.K[0, 0])
            for frame in (scene.frame_start, scene.frame_end):
                emitter.hide_render = frame != label.scene_frame
                emitter.keyframe_insert("hide_render", frame=frame)
    render(scene, settings, folder := tmp_path / "video")
    misses = [
        np.hypot(*(centroid(pixels(folder, number)[..., 1], at, 5) - at))
        for number, places in enumerate(points, 1)
        for at in projected(sidecar(folder, number), places)
    ]
    print(f"worst miss {max(misses):.4f} px")
    assert max(misses) < 0.05
    assert main(["verify", str(folder)]) == 0
    (video,) = find_videos(folder)
    assert video.distorted
    assert read_for_loader(video, 1).distortion[0] == pytest.approx(bilinear_lens(27, 0.73)[4], abs=1e-4)


def test_outside_the_table_the_twin_holds_near_breathes_thinly_far_and_scales_with_zoom(
    scene, twin, tmp_path
):
    settings = twin([(50, 0.11), (50, 4.95), (50, 1e6), (12, 2), (24, 2), (140, 2), (70, 2)])
    near, edge, far, wider, widest, longer, longest = labels = read_labels(scene)
    assert pytest.approx(bilinear_lens(50, 0.6)[0] / 40, rel=1e-6) == near.CFL
    assert pytest.approx(1 - 0.052 / 4.95, abs=2e-4) == far.CFL / edge.CFL
    assert far.distortion == pytest.approx(bilinear_lens(50, 5)[4:], abs=1e-6)
    assert pytest.approx((0.5, 2)) == (wider.CFL / widest.CFL, longer.CFL / longest.CFL)
    assert wider.distortion == pytest.approx(widest.distortion / [4, 16, 2, 2])
    assert all(np.isfinite(value).all() for label in labels for value in label.arrays().values())
    write_plan(scene, settings, tmp_path / "plan")
    assert main(["verify", str(tmp_path / "plan")]) == 0


def test_baking_and_attaching_again_keep_the_labels_and_detaching_leaves_nothing(scene, twin):
    twin(random_settings(5))
    before = read_labels(scene)
    for step in (bake_rig, attach_rig):
        step(scene)
        for name in ("K", "distortion", "LFL", "f_number"):
            assert column(read_labels(scene), name) == pytest.approx(column(before, name), rel=1e-5)
    edit(scene, random_settings(10)[5:])
    assert_follows_the_lens(read_labels(scene))
    detach_rig(scene)
    data = scene.camera.data
    assert (data.lens, data.shift_x, data.animation_data) == (50, 0, None)
    assert not [name for name in dict(data.items()) if "twin" in name]


def test_keying_a_thin_lens_takes_the_twin_off(scene, twin):
    twin([(30, 1)])
    key_lens(scene, preset("zoom={min_mm: 50, max_mm: 50}", "focus.distance_m=1", frames=1))
    (label,) = read_labels(scene)
    assert (label.CFL, *label.K[:2, 2]) == pytest.approx((50 * 1000 / 950, 48, 27))
    assert not label.distortion.any()


def test_a_dolly_zoom_through_a_twin_keeps_its_subjects_place_and_size(scene, twin):
    twin([(28, 1)] * 6)
    centre = np.array([0.15, 1.2, 1.6])
    dolly_zoom(scene, add_box(centre, (0.01, 0.01, 0.01)), 65, (scene.frame_start, scene.frame_end))
    points = centre + np.array([[0, 0, 0], [1e-3, 0, 0], [0, 0, 1e-3]])
    seen = np.array([projected(label.arrays(), points) for label in read_labels(scene)])
    areas = np.linalg.det(seen[:, 1:] - seen[:, :1])
    assert np.ptp(seen[:, 0], axis=0).max() < 0.005
    assert areas == pytest.approx(areas[0], rel=1e-3)


def test_a_planned_shot_keeps_its_twin_in_the_blend_without_the_luts_file(scene, tmp_path):
    add_room()
    path = lut_file(tmp_path)
    settings = preset(f"lens.profile={path}", frames=3)
    set_up_shot(scene, settings, Notes())
    before = column(read_labels(scene), "K")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"), copy=True)
    path.unlink()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"), use_scripts=False)
    scene = bpy.context.scene
    assert column(read_labels(scene), "K") == pytest.approx(before)
    scene.camera.data["manual_focus"] = 1.0
    edit(scene, random_settings(3))
    assert_follows_the_lens(read_labels(scene))


def test_the_panel_takes_a_lut_and_saves_it_inside_a_preset(scene, tmp_path):
    add_camera()
    add_box((0, 3, 1.5), (9, 1, 9))
    influx_addon.register()
    try:
        bpy.ops.influx.load_lut(filepath=str(path := lut_file(tmp_path)))
        path.unlink()
        scene.frame_end, scene.render.resolution_x, scene.render.resolution_y = 2, 1280, 720
        bpy.ops.influx.attach_rig()
        bpy.ops.influx.key_lens()
        bpy.ops.influx.save_preset(filepath=str(tmp_path / "saved.yaml"))
    finally:
        influx_addon.unregister()
    assert_follows_the_lens(read_labels(scene))
    assert load_preset(tmp_path / "saved.yaml").lens.profile.name == "Zoom"


def test_every_driver_of_a_twin_waits_for_blenders_rewrite_of_driven_values(scene, twin):
    twin([(30, 2), (50, 3)])
    graph = bpy.context.evaluated_depsgraph_get().debug_relations_graphviz()
    steps = dict(re.findall(r'^"(\w+)" \[.*?label="(DRIVER.*?\))"', graph, re.MULTILINE))
    links = re.findall(r'^"(\w+)" -> "(\w+)"', graph, re.MULTILINE)
    waiting = {after for before, after in links if steps.get(before) == "DRIVER_UNSHARE()"}
    drivers = {step for step, name in steps.items() if name.startswith("DRIVER(")}
    assert len(drivers) == len(scene.camera.data.animation_data.drivers)
    assert drivers <= waiting


def test_an_artists_driver_on_a_control_is_obeyed_and_left_as_it_was(scene):
    add_camera()
    attach_rig(scene)
    scene.frame_end = 3
    curve = scene.camera.data.driver_add('["lfl"]')
    curve.driver.expression = "20 + 10 * frame"
    assert column(read_labels(scene), "LFL") == pytest.approx([30, 40, 50])
    assert curve.data_path == '["lfl"]'
