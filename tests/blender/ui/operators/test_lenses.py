import bpy
import pytest

from influx_addon.blender.rig.readback import read_labels
from influx_addon.blender.scene.timeline import scene_values
from influx_addon.dataset.labels import column

ops = bpy.ops.influx
CANON = "Canon EF 24-105mm f/4L IS USM"


def test_a_lens_from_the_search_changes_only_the_lens(room):
    room.render.resolution_percentage = 50
    ops.random_shot()
    room.camera.data["vignetting"] = 0.4
    video, before = scene_values(room), read_labels(room)
    ops.search_lens(lens=CANON)
    after = read_labels(room)
    assert (scene_values(room), room.render.resolution_percentage) == (video, 50)
    for name in ("T", "f_number", "vignetting"):
        assert column(after, name) == pytest.approx(column(before, name)), name
    assert 24 <= column(after, "LFL").min() <= column(after, "LFL").max() <= 105
    assert after[0].distortion.any() and after[0].sensor_mm[0] == 36


def test_a_prime_sets_a_still_zoom_and_warns_of_the_artists_keys(room):
    ops.choose_lens(name="Canon EF 85mm f/1.8 USM")
    assert (read_labels(room)[0].LFL, room.influx.warnings) == (85, "")
    room.camera.data.keyframe_insert('["lfl"]', frame=1)
    ops.choose_lens(name="Sigma 18-35mm f/1.8 DC HSM [A]")
    assert read_labels(room)[0].LFL == 85
    assert "leave the 18 to 35 mm" in room.influx.warnings


def test_removing_the_distortion_keeps_the_zoom_and_the_sensor(room):
    ops.choose_lens(name="Sigma 18-35mm f/1.8 DC HSM [A]")
    ops.remove_distortion()
    label = read_labels(room)[0]
    assert (label.distortion.any(), label.LFL, label.sensor_mm[0]) == (False, 35, pytest.approx(23.64))
    ops.random_shot()
    assert not read_labels(room)[0].distortion.any()
