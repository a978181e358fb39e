"""The sensor in real renders, of walls that glow with a known light."""

import bpy
import cv2
import numpy as np
import pytest
from sensor_measures import srgb_light, stated_noise
from staging import (
    add_box,
    add_camera,
    add_emitter,
    centroid,
    material,
    pixels,
    preset,
    projected,
    render,
    sidecar,
)

from influx_addon.blender.render.video import render_video, write_plan
from influx_addon.blender.rig.camera_rig import attach_rig
from influx_addon.blender.scene.timeline import set_scene_values
from influx_addon.blender.shot.lens_keys import key_lens
from influx_addon.dataset import layout
from influx_addon.dataset.inventory import take_inventory
from influx_addon.dataset.loader import TYPICAL_SENSOR, Augmentation, VideoDataset
from influx_addon.dataset.verify.videos import verify_video
from influx_addon.progress import Progress

TYPICAL = [f"sensor.{name}={list(v) if isinstance(v, tuple) else v}" for name, v in TYPICAL_SENSOR.items()]


def stage_walls(scene, lights):
    """The camera stands before another wall in each frame."""
    camera = add_camera()
    for number, light in enumerate(lights, 1):
        add_box((20 * number, 3, 0), (19, 1, 19), material("ShaderNodeEmission", Strength=light))
        camera.location.x = 20 * number
        camera.keyframe_insert("location", frame=number)
    scene.frame_end, scene.render.resolution_x, scene.render.resolution_y = len(lights), 128, 72
    scene.view_settings.view_transform, scene.render.dither_intensity = "Standard", 0


def picture(folder, number=1):
    return cv2.imread(str(layout.frame_path(folder, layout.IMAGE, number, ".png")))[..., ::-1]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


@pytest.mark.parametrize(("stops", "curve"), [(0, "scene"), (3, "camera")])
def test_noise_follows_the_model_and_a_dim_scene_gets_more_while_the_exr_stays_clean(
    scene, tmp_path, stops, curve
):
    lights = np.array([0.04, 0.25])
    stage_walls(scene, lights / 2**stops)
    sensor = f"sensor={{shot_noise: 0.02, read_noise: 0.001, tone_curve: {curve}}}"
    render(scene, preset(sensor, f"render.exposure={stops}", "render.image_format=exr"), tmp_path)
    for number, light in enumerate(lights, 1):
        seen, (a, b) = srgb_light(picture(tmp_path, number)), sidecar(tmp_path, number)["sensor_noise"]
        assert seen.mean() == pytest.approx(light, rel=0.01)
        assert seen.std() == pytest.approx(stated_noise(light, 0.02, 0.001, gain=2**stops), rel=0.05)
        assert seen.std() == pytest.approx(np.sqrt(a * light + b), rel=0.05)
        assert pixels(tmp_path, number) == pytest.approx(light / 2**stops, rel=1e-4)
    assert abs(np.corrcoef(picture(tmp_path, 1).ravel(), picture(tmp_path, 2).ravel())[0, 1]) < 0.03


def test_exposure_lags_and_the_sidecar_says_by_how_much(scene, tmp_path):
    stage_walls(scene, [0.18, 0.045, 0.045])
    render(scene, preset("sensor={auto_exposure: 0.5, lag_s: 0.125}", "video.fps=24"), tmp_path)
    for number, light in enumerate([0.18, 0.045, 0.045], 1):
        stops = 1 - np.exp(-(number - 1) / 3)
        assert sidecar(tmp_path, number)["sensor_exposure"] == pytest.approx(stops, abs=1e-4)
        assert srgb_light(picture(tmp_path, number)).mean() == pytest.approx(light * 2**stops, rel=0.015)


def test_a_planned_and_a_resumed_video_have_the_same_bytes_and_are_not_processed_twice(scene, tmp_path):
    for number in range(1, 5):
        add_emitter((20 * number, 2, 1.5), 0.1)
    stage_walls(scene, [0.2, 0.03, 0.5, 0.1])
    chosen, whole, resumed = (
        preset(*TYPICAL, "sensor.shot_noise=0.03"),
        tmp_path / "whole",
        tmp_path / "resumed",
    )
    render(scene, chosen, whole)
    write_plan(scene, chosen, resumed)
    planned = sidecar(resumed, 2)
    render(scene, chosen, resumed)
    np.testing.assert_equal({key: sidecar(resumed, 2)[key] for key in planned}, planned)
    layout.frame_path(resumed, layout.CAMVIEW, 2, ".npz").unlink()
    write_plan(scene, chosen, resumed)
    assert list(verify_video(take_inventory(resumed)).faults) == [2]
    layout.frame_path(resumed, layout.IMAGE, 3, ".png").unlink()
    assert render_video(scene, chosen, resumed, Progress()) == 2
    ours, theirs = contents(whole), contents(resumed)
    assert [name for name in ours if ours[name] != theirs[name] and name.suffix != ".json"] == []
    assert verify_video(take_inventory(whole)).sound

    once, twice = (
        VideoDataset(whole, augment=Augmentation(sensor=True, sensor_again=again))[1]
        for again in (False, True)
    )
    assert np.array_equal(once["image"], picture(whole, 2))
    assert once["sensor_exposure"] == sidecar(whole, 2)["sensor_exposure"]
    assert not np.array_equal(twice["image"], once["image"])
    assert once.keys() == twice.keys()


def test_emitters_stay_where_the_sidecar_projects_them(scene, tmp_path):
    add_camera()
    points = [(x, 5, 1.5 + z) for x in (-1.21, 0.03, 1.17) for z in (-0.52, 0.47)]
    for point in points:
        add_emitter(point, 0.08, 0.4)
    scene.world = bpy.data.worlds.new("Black")
    scene.frame_end, scene.render.resolution_x, scene.render.resolution_y = 1, 161, 91
    render(scene, preset(*TYPICAL, "sensor.auto_exposure=0", "sensor.jpeg_quality=90", samples=64), tmp_path)
    grey = picture(tmp_path).mean(axis=-1)
    spots = np.maximum(grey - 0.4 * grey.max(), 0)
    for place in projected(sidecar(tmp_path), points):
        assert centroid(spots, place) == pytest.approx(place, abs=0.05)


def test_a_fisheye_s_corners_are_neither_metered_nor_lit(scene, tmp_path):
    """The image circle holds a fifth of the frame."""
    add_camera()
    add_box((0, 0, 0), (9, 9, 9), material("ShaderNodeEmission", Strength=0.18))
    scene.view_settings.view_transform = "Standard"
    sensor = {"auto_exposure": 1, "glare": 0.1, "read_noise": 0.02, "jpeg_quality": 50}
    lens = "lens.model=fisheye", "zoom={min_mm: 3, max_mm: 3}", "path.style=keep"
    for name, given in (("clean", {}), ("noisy", sensor)):
        settings = preset(*lens, f"sensor={given}", frames=1, size=(96, 54), samples=4)
        set_scene_values(scene, settings)
        attach_rig(scene)
        key_lens(scene, settings)
        render(scene, settings, tmp_path / name)
    y, x = np.indices((54, 96)) + 0.5
    outside = np.hypot(x - 48, y - 27) > np.radians(110) * 3 / 32 * 96
    for sample in VideoDataset(tmp_path, augment=Augmentation(sensor=sensor)):
        assert sample["sensor_exposure"] == pytest.approx(0, abs=0.1)
        assert not sample["image"][outside].any()
        assert sample["image"][~outside].mean() > 100
