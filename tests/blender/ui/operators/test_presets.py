import bpy
import pytest

from influx_addon.blender.scene.timeline import scene_values
from influx_addon.blender.ui.operators import presets
from influx_addon.preset.files import load_preset


def test_the_preset_menu_leaves_out_what_macos_puts_beside_a_file(tmp_path, monkeypatch):
    monkeypatch.setattr(presets, "personal_folder", lambda: tmp_path)
    for name in ("mine.yaml", "._mine.yaml", ".DS_Store"):
        (tmp_path / name).touch()
    assert presets.personal_presets() == [tmp_path / "mine.yaml"]


def test_a_script_cannot_save_a_preset_over_another_kind_of_file(tmp_path):
    (scene := tmp_path / "scene.blend").write_bytes(b"BLENDER")
    with pytest.raises(RuntimeError, match="is no preset"):
        bpy.ops.influx.save_preset(filepath=str(scene))
    assert scene.read_bytes() == b"BLENDER"


def dial_in(data):
    data["f_number"], data["vignetting"], data.dof.aperture_blades = 1.4, 0.4, 7


@pytest.mark.parametrize("operator", ["add_preset", "save_preset"])
def test_a_saved_preset_has_what_was_dialled_in_and_nothing_of_this_scene(
    room, tmp_path, monkeypatch, operator
):
    monkeypatch.setattr(presets, "personal_folder", lambda: tmp_path)
    render, path = room.render, tmp_path / "mine.yaml"
    render.resolution_x, render.resolution_y, render.resolution_percentage = 1920, 1080, 8
    room.influx.path.waypoints = "[[0, 0, 1], [1, 1, 1]]"
    bpy.ops.influx.attach_rig()
    dial_in(room.camera.data)
    getattr(bpy.ops.influx, operator)(
        **{"name": "mine"} if operator == "add_preset" else {"filepath": str(path)}
    )
    saved = load_preset(path)
    assert (saved.lens.f_number, saved.lens.vignetting, saved.lens.iris_blades) == (
        (1.4, 1.4),
        (0.4, 0.4),
        (7, 7),
    )
    assert (saved.video.width, saved.video.height, saved.path.waypoints) == (1920, 1080, ())
    bpy.ops.influx.save_preset(filepath=str(path), with_scene=True)
    assert (load_preset(path).video.width, len(load_preset(path).path.waypoints)) == (153, 2)


def test_random_shot_keeps_what_was_dialled_in_until_a_look_is_loaded(room):
    bpy.ops.influx.random_shot()
    data, video = room.camera.data, scene_values(room)
    dial_in(data)
    bpy.ops.influx.random_shot()
    assert (data["f_number"], data["vignetting"], data.dof.aperture_blades) == pytest.approx((1.4, 0.4, 7))
    bpy.ops.influx.load_preset(filepath="worn", look_only=True)
    bpy.ops.influx.key_lens()
    assert (4 <= data["f_number"] <= 8, data["vignetting"], scene_values(room)) == (True, 0, video)


def test_a_shake_layer_makes_a_drawn_shot_a_directed_one(room):
    bpy.ops.influx.random_shot()
    assert not presets.is_directed(room)
    bpy.ops.influx.add_shake()
    assert presets.is_directed(room)


@pytest.mark.parametrize("attach", [True, False])
def test_the_iris_and_shutter_of_a_plain_camera_are_saved_and_not_drawn_again(room, tmp_path, attach):
    data = room.camera.data
    data.dof.use_dof, data.dof.aperture_fstop, data.dof.aperture_blades = True, 4, 6
    room.render.use_motion_blur, room.render.motion_blur_shutter = True, 0.25
    if attach:
        bpy.ops.influx.attach_rig()
    bpy.ops.influx.save_preset(filepath=str(tmp_path / "mine.yaml"))
    lens = load_preset(tmp_path / "mine.yaml").lens
    assert (lens.f_number, lens.iris_blades, lens.motion_blur) == ((4, 4), (6, 6), (0.25, 0.25))
    bpy.ops.influx.random_shot()
    assert (data["f_number"], data.dof.aperture_blades, data["shutter"]) == (4, 6, 0.25)


def test_a_loaded_look_comes_before_the_iris_of_a_plain_camera(room):
    data = room.camera.data
    data.dof.use_dof, data.dof.aperture_fstop = True, 1.2
    bpy.ops.influx.load_preset(filepath="worn", look_only=True)
    bpy.ops.influx.random_shot()
    assert 4 <= data["f_number"] <= 8
