import bpy
import numpy as np
import pytest
import staging
from measured_lenses import lut_file

import influx_addon
from influx_addon.blender.rig.readback import read_labels
from influx_addon.dataset.labels import column

ops = bpy.ops.influx


def focus_m(scene):
    return column(read_labels(scene), "focus_distance")


@pytest.fixture
def data(room):
    """A rigged 80 mm lens at y = -1 that looks along y."""
    ops.attach_rig()
    room.camera.data["lfl"] = 80.0
    return room.camera.data


@pytest.fixture
def walker(room):
    walker = staging.link("Walker", None)
    for frame, y in ((1, -0.5), (12, 2)):
        walker.location = (0.3, y, 1.2)
        walker.keyframe_insert("location", frame=frame)
    return walker


def test_a_focus_object_drives_the_focus_and_the_breathing_until_it_is_cleared(room, data, walker):
    before = focus_m(room)
    data.dof.focus_object = walker
    labels = read_labels(room)
    assert column(labels, "focus_distance")[[0, -1]] == pytest.approx([0.5, 3], rel=1e-5)
    assert column(labels, "CFL")[[0, -1]] == pytest.approx([80 * 500 / 420, 80 * 3000 / 2920], rel=1e-5)
    assert column(labels, "LFL") == pytest.approx(80, rel=1e-5)
    data.dof.focus_object = None
    assert focus_m(room) == pytest.approx(before)
    assert column(read_labels(room), "LFL") == pytest.approx(80, rel=1e-5)


def test_a_bone_is_followed_from_a_turned_scaled_and_parented_camera_in_any_unit(room):
    room.unit_settings.scale_length = 2
    room.camera.parent = staging.link("Crane", None, (0.1, 0, 0.2))
    room.camera.parent.rotation_euler, room.camera.scale = (0.2, -0.3, 0.4), (3, 3, 3)
    bpy.ops.object.armature_add(location=(0, 2, 1))
    bpy.context.object.pose.bones[0].location = (0.3, 0.5, 0.4)
    ops.attach_rig()
    dof = room.camera.data.dof
    room.camera.data["lfl"], dof.focus_object, dof.focus_subtarget = 200.0, bpy.context.object, "Bone"
    assert column(read_labels(room), "LFL") == pytest.approx(200, rel=1e-5)


def test_a_measured_lens_follows_a_focus_object_as_it_follows_the_slider(room, walker, tmp_path):
    ops.load_lut(filepath=str(lut_file(tmp_path)))
    ops.click_to_focus(point=(0, 2, 1.5))
    by_slider = read_labels(room)[-1].K
    ops.click_to_focus(point=(0, 0, 1.5))
    room.camera.data.dof.focus_object = walker
    np.testing.assert_allclose(read_labels(room)[-1].K, by_slider, rtol=1e-5)


def test_a_saved_rig_follows_its_focus_object_without_the_add_on(room, data, walker, tmp_path):
    ops.click_to_focus(follow="Walker")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    influx_addon.unregister()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"), use_scripts=False)
    assert pytest.approx(80 * 500 / 420, rel=1e-5) == read_labels(bpy.context.scene)[0].CFL


def test_a_move_takes_over_from_a_focus_object_and_the_panel_says_so(room, data, walker):
    data.dof.focus_object = walker
    staging.link("Vase", None, (0, 1, 1.5))
    ops.follow_focus(target="Vase", first_frame=8, last_frame=12)
    assert focus_m(room)[[0, -1]] == pytest.approx([0.5, 2], rel=1e-5)
    assert "no longer follows Walker" in room.influx.warnings
    ops.refresh_near_and_far()
    assert not room.influx.warnings


def test_detaching_leaves_nothing_of_a_focus_object_behind(room, data, walker):
    ops.click_to_focus(follow="Walker")
    ops.detach_rig()
    assert not (data.dof.focus_object or data.animation_data)
    assert "influx" not in " ".join(data.keys())


def test_setting_blenders_focus_distance_as_its_eyedropper_does_turns_the_focus_ring(room, data):
    data.dof.focus_distance = 0.8
    bpy.context.view_layer.update()
    assert (data["focus_m"], data["manual_focus"]) == pytest.approx((0.8, 1))
    assert pytest.approx(80 * 800 / 720, rel=1e-5) == read_labels(room)[5].CFL
    data["focus_m"] = 2.0
    assert focus_m(room) == pytest.approx(2)


def test_a_click_focuses_on_the_points_depth_and_opens_a_pinhole(room):
    ops.click_to_focus(point=(1, 1, 0.5))
    assert focus_m(room) == pytest.approx(2)
    assert read_labels(room)[0].f_number == 2.8
    with pytest.raises(RuntimeError, match="behind the camera"):
        ops.click_to_focus(point=(0, -2, 1))


def test_clicks_with_auto_keying_pull_the_focus(room, data):
    room.tool_settings.use_keyframe_insert_auto = True
    for frame, y in ((3, 0), (9, 2)):
        room.frame_set(frame)
        ops.click_to_focus(point=(0, y, 1.5))
    assert focus_m(room)[[0, 2, 5, 8, 11]] == pytest.approx([1, 1, 2, 3, 3], rel=1e-5)


def test_changing_the_focus_mode_keeps_the_picture(room, data):
    data["alpha"] = 0.3
    before = focus_m(room)
    for mode, manual in (("distance", 1), ("relative", 0)):
        ops.set_focus_mode(mode=mode)
        assert (data["manual_focus"], focus_m(room)) == (manual, pytest.approx(before, rel=1e-5))
