import bpy
import numpy as np
import pytest
import staging

from influx_addon.blender.rig.camera_rig import STAMPS
from influx_addon.blender.rig.readback import read_labels
from influx_addon.blender.ui.overlay.guides import guides_of
from influx_addon.blender.ui.readout import label_now, readout
from influx_addon.blender.ui.settings import write_values
from influx_addon.dataset.labels import column

ops = bpy.ops.influx


def test_the_readout_matches_a_thin_lens_worked_by_hand(room):
    ops.attach_rig()
    assert readout(label_now(bpy.context))["Depth of Field"] == "All sharp"
    room.render.resolution_x, room.render.resolution_y, data = 1280, 720, room.camera.data
    data.sensor_width = 32
    for name, value in {"lfl": 100.0, "manual_focus": 1.0, "focus_m": 2.1, "f_number": 4.0}.items():
        data[name] = value
    data.update_tag()
    # CFL = 100·2100/2000. A blur of 3 px is 0.075 mm, which is 0.075/(25·105) per mm = 0.02857 dioptres away.
    assert readout(label_now(bpy.context)) == {
        "CFL": "105.00 mm",
        "Focus": "2.10 m",
        "Breathing": "+5.00%",
        "Field of View": "17.3° × 9.8°",
        "Depth of Field": "1.98 m – 2.23 m",
        "fx, fy": "4200.0, 4200.0 px",
        "cx, cy": "640.0, 360.0 px",
    }


def test_the_planes_fill_the_picture_at_their_depths_and_the_path_is_the_cameras(room):
    room.unit_settings.scale_length = 2
    ops.random_shot()
    room.camera.data.shift_x = 0.1
    room.frame_set(5)
    label = label_now(bpy.context)
    lines = guides_of(room, label).lines
    for name, depth_m in (("near", label.near), ("focus", label.focus_distance), ("far", label.far)):
        corners_m = lines[name][:, 0] * 2
        picture = np.array([[0, 0], [32, 0], [32, 18], [0, 18]])
        assert staging.projected(label.arrays(), corners_m) == pytest.approx(picture, abs=1e-3)
        assert (corners_m - label.T[:3, 3]) @ label.T[:3, 2] == pytest.approx(depth_m)
    assert lines["path"][:, 0] * 2 == pytest.approx(column(read_labels(room), "T")[:-1, :3, 3], abs=1e-5)


def test_the_box_is_drawn_with_its_twelve_edges(room):
    ops.attach_rig()
    write_values(room, {"path.box": ((0, 0, 0), (1, 2, 3))})
    edges = guides_of(room, label_now(bpy.context)).lines["box"]
    assert sorted(np.linalg.norm(edges[:, 1] - edges[:, 0], axis=1)) == [1] * 4 + [2] * 4 + [3] * 4


def test_a_rejected_view_is_marked_where_it_was_and_points_where_it_looked(room):
    ops.attach_rig()
    room.camera[STAMPS] = {"rejected": [1.0, 2.0, 3.0, 0.0, 1.0, 0.0]}
    *cross, gaze = guides_of(room, label_now(bpy.context)).lines["rejected"]
    assert np.mean(cross, axis=1) == pytest.approx(np.array([[1, 2, 3]] * 3))
    assert gaze == pytest.approx(np.array([[1, 2, 3], [1, 2.2, 3]]))


def test_a_fisheye_reads_out_its_whole_view_and_is_focused_on_a_sphere(room):
    ops.attach_rig()
    ops.choose_lens(name="fisheye")
    room.render.resolution_x, room.render.resolution_y, data = 1280, 720, room.camera.data
    data.sensor_width, data["lfl"], data["breathing"] = 32, 32 / np.radians(200), 0.0
    data.update_tag()
    label = label_now(bpy.context)
    assert readout(label)["Field of View"] == "200.0° × 112.5°"
    offsets = guides_of(room, label).faces["focus"] - label.T[:3, 3]
    assert np.linalg.norm(offsets, axis=-1) == pytest.approx(label.focus_distance)
    assert (offsets @ label.T[:3, 2]).min() < 0
    ops.choose_lens(name="thin")
    assert label_now(bpy.context).model == "OPENCV"
