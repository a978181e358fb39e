"""A named lens on the rig has its real focal length, whatever the artist does with the zoom."""

from dataclasses import replace

import pytest
from staging import add_camera

from influx_addon.blender.rig import controls
from influx_addon.blender.rig.camera_rig import attach_rig, bake_rig, key_control
from influx_addon.blender.rig.readback import read_labels
from influx_addon.dataset.provenance import as_begun
from influx_addon.dataset.record import differing_setting
from influx_addon.dataset.verify.optics import optical_faults
from influx_addon.optics.lens_profile import LensProfile
from influx_addon.preset.files import as_data, load_preset

LENS = LensProfile("", "", 36, 0, ((10, -0.01, 0, 0, 0), (30, 0.05, 0, 0, 0)), (1.05, 0.95))


def zoomed(scene, lfl_mm):
    key_control(scene, scene.camera, "lfl", lfl_mm)
    return read_labels(scene)[0]


@pytest.fixture
def data(scene):
    data = add_camera().data
    scene.frame_end = scene.frame_start
    attach_rig(scene, measure=False)
    for name, value in {"manual_focus": 1, "focus_m": 2}.items():
        key_control(scene, scene.camera, name, value)
    controls.set_distortion(data, LENS)
    return data


@pytest.mark.parametrize(("lfl_mm", "scale"), [(10, 1.05), (15, 1.025), (30, 0.95), (50, 0.95)])
def test_blenders_camera_and_the_label_follow_the_zoom_ring(scene, data, lfl_mm, scale):
    label = zoomed(scene, lfl_mm)
    assert (label.LFL, label.focal_scale) == (lfl_mm, pytest.approx(scale))
    assert data.lens == label.CFL == pytest.approx(scale * lfl_mm * 2000 / (2000 - lfl_mm), rel=1e-6)
    assert all(curve.driver.is_simple_expression for curve in data.animation_data.drivers)
    assert not list(optical_faults(label, label.arrays(), ours=True))


def test_baking_and_rigging_again_keep_the_lens(scene, data):
    before = zoomed(scene, 10)
    for step in (bake_rig, lambda scene: attach_rig(scene, measure=False)):
        step(scene)
        label = read_labels(scene)[0]
        assert pytest.approx((10, before.CFL), rel=1e-6) == (label.LFL, label.CFL)
        assert label.distortion[0] == pytest.approx(-0.01 * 1.05**2)


def test_a_profile_without_scales_is_a_thin_lens_again(scene, data):
    controls.set_distortion(data, replace(LENS, focal_scales=()))
    label = zoomed(scene, 10)
    assert (label.CFL, label.distortion[0]) == pytest.approx((10 * 2000 / 1990, -0.01))
    assert controls.FOCAL_SCALE not in data


def test_a_video_that_began_at_the_nominal_focal_length_goes_on_at_it():
    preset = load_preset("olympus-12-40")
    record = {"preset": as_data(preset)}
    del record["preset"]["lens"]["profile"]["focal_scales"]
    assert differing_setting(record, preset) is None
    assert as_begun(record, preset).lens.profile.focal_scale(12) == 1
    assert "lens.profile" in differing_setting(record | {"revision": 2}, preset)
