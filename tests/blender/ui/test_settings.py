from pathlib import Path

import bpy
import pytest
import staging
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from influx_addon.blender.ui.settings import (
    OF_THE_SCENE,
    in_panel_words,
    output_folder,
    read_preset,
    read_value,
    unused_folder,
    write_values,
)
from influx_addon.preset import kinds
from influx_addon.preset.bundled import bundled_presets
from influx_addon.preset.files import load_preset
from influx_addon.preset.schema import SETTINGS

ops = bpy.ops.influx
STORED = [setting for key, setting in SETTINGS.items() if key not in OF_THE_SCENE]
UNUSUAL = """
video: {frames: 7, fps: 29.97, width: 50, height: 70, pixel_aspect: 1.5, seed: 2147483647}
sensor: {width_mm: [20.123456789, 30]}
focus: {distance_m: 2.5}
lens: {distortion: {k1: -0.123456789, p2: 0.001}, iris_blades: [5, 9]}
path: {style: dolly, height_m: [1, 2], waypoints: [[0.1, 0.2, 0.3], [1, 2, 3]], box: [[0, 0, 0], [4, 4, 4]]}
scene: {metres_per_unit: 0.01}
render: {passes: [normal, depth], exposure: -1.5, denoise: no}
"""


def test_a_new_scene_has_the_default_settings_and_its_own_video(scene):
    scene.frame_start, scene.frame_end, scene.render.resolution_percentage = 11, 20, 50
    own = ["video.frames=10", "video.width=960", "video.height=540"]
    assert read_preset(scene) == load_preset("influx-synth", own)


def test_every_bundled_preset_passes_through_the_panel_unchanged(scene, tmp_path):
    for name in bundled_presets():
        ops.load_preset(filepath=name)
        ops.save_preset(filepath=str(tmp_path / "saved.yaml"))
        # A scene has one frame rate, so a preset's several are drawn from.
        bundled = load_preset(name)
        assert load_preset(tmp_path / "saved.yaml") == bundled.changed(
            {"video.fps": bundled.draw("video.fps")}
        )


def test_every_kind_of_setting_is_saved_in_the_blend_to_the_last_digit(scene, tmp_path):
    (tmp_path / "unusual.yaml").write_text(UNUSUAL)
    ops.load_preset(filepath=str(tmp_path / "unusual.yaml"))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    scene = bpy.context.scene
    assert read_preset(scene) == load_preset(tmp_path / "unusual.yaml")
    assert (scene.frame_end, scene.render.resolution_y) == (7, 70)
    scene.influx.lens.distortion_k1 = 0.1
    assert read_preset(scene).lens.distortion == (0.1, 0, 0, 0.001)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_any_allowed_number_is_read_back_as_it_was_written(scene, data):
    setting = data.draw(st.sampled_from([s for s in STORED if isinstance(s.kind, kinds.Number)]))
    kind = setting.kind
    value = kind.parse(data.draw((st.integers if kind.whole else st.floats)(kind.low, kind.high)))
    write_values(scene, {setting.key: value})
    assert read_value(scene, setting.key) == value


def test_every_setting_has_a_tooltip_and_names_its_unit(scene):
    for setting in STORED:
        section, name = setting.key.split(".")
        prop = getattr(scene.influx, section).bl_rna.properties[name]
        assert setting.help in prop.description
        assert getattr(setting.kind, "unit", "") in prop.name


def test_a_typed_number_means_its_decimal(scene):
    scene.influx.path.clearance_m, scene.influx.lens.fixed_f_number = 0.1, 5.6
    assert read_preset(scene).path.clearance_m == 0.1
    assert read_preset(scene).lens.f_number == (5.6, 5.6)


def test_turning_a_range_off_leaves_its_lower_end(scene):
    scene.influx.lens.vary_f_number = False
    assert read_preset(scene).lens.f_number == (2.8, 2.8)


def test_settings_that_contradict_each_other_are_reported_and_not_raised(room):
    room.influx.zoom.min_mm = 120
    with pytest.raises(RuntimeError, match=r"^Error: zoom.min_mm is 120, above zoom.max_mm \(100\)\s*$"):
        ops.key_lens()
    assert in_panel_words("zoom.min_mm is 120 in a.blend") == "Zoom › Widest is 120 in a.blend"


def test_the_cameras_sensor_is_adopted_unless_one_was_chosen(scene):
    for width_mm in (23.5, 36):
        staging.add_camera().data.sensor_width = width_mm
        scene.frame_end = 1
        ops.attach_rig()
        assert read_preset(scene).sensor.width_mm == (width_mm, width_mm)
    for choose, width_mm in (
        (lambda: setattr(scene.influx.sensor, "fixed_width_mm", 17), 17),
        (lambda: ops.load_preset(filepath="preview"), 32),
    ):
        choose()
        staging.add_camera().data.sensor_width = 24
        ops.attach_rig()
        assert read_preset(scene).sensor.width_mm == (width_mm, width_mm)
        assert scene.camera.data.sensor_width == 24


def test_a_named_lens_brings_its_zoom_range_and_sensor(scene):
    scene.influx.lens.distortion = "sampled"
    ops.choose_lens(name="Sigma 18-35mm f/1.8 DC HSM [A]")
    preset = read_preset(scene)
    assert (preset.zoom.min_mm, preset.zoom.max_mm, preset.sensor.width_mm) == (18, 35, (23.64, 23.64))
    assert preset.lens.profile == load_preset("sigma-18-35").lens.profile
    ops.choose_lens(name="thin")
    assert read_preset(scene).lens.profile == "thin"


def test_the_output_folder_is_beside_the_file_or_else_at_home(scene, tmp_path):
    assert output_folder(scene) == Path.home().resolve() / "influx" / "untitled"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "hall.blend"))
    assert output_folder(scene) == tmp_path / "influx" / "hall"
    scene.influx.folder = "//takes/one/"
    assert output_folder(scene) == tmp_path / "takes" / "one"


def test_new_folders_are_numbered(tmp_path):
    for name in ("take", "take_002", "take_003"):
        assert unused_folder(tmp_path / "take") == tmp_path / name
        (tmp_path / name).mkdir()
    assert unused_folder(tmp_path / "take_002") == tmp_path / "take_004"


def test_look_at_holds_an_object_through_a_rename_or_a_point(room):
    room.influx.path.look_at_object = staging.link("Vase", None)
    room.objects["Vase"].name = "Urn"
    assert read_preset(room).path.look_at == "Urn"
    room.cursor.location, room.unit_settings.scale_length = (1, 2, 3), 0.5
    ops.look_at_cursor()
    assert read_preset(room).path.look_at == (0.5, 1, 1.5)
    ops.look_at_cursor(clear=True)
    assert read_preset(room).path.look_at is None


def test_styles_and_speeds_to_draw_from_pass_through_the_panel_until_one_is_chosen(scene):
    drawn = {"path.style": ("tripod", "drone", "drone"), "path.speed_m_s": (0.1, 2.5)}
    write_values(scene, drawn)
    assert {key: read_value(scene, key) for key in drawn} == drawn
    path = scene.influx.path
    path.style, path.vary_speed_m_s = "keep", False
    assert [read_value(scene, key) for key in drawn] == ["keep", 0.1]
    path.vary_style = True
    path.style_pool |= {"action"}
    assert (path.style, read_value(scene, "path.style")) == ("handheld", ("handheld", "action"))
