import bpy
import numpy as np

from influx_addon.blender.rig import authorship
from influx_addon.blender.rig.readback import read_labels
from influx_addon.blender.scene import keys
from influx_addon.dataset.labels import column


def test_a_stored_path_that_runs_on_holds_once_the_timeline_is_longer(room):
    bpy.ops.influx.random_shot()
    camera = room.camera
    for curve in keys.curves(camera, ["location", "rotation_euler"]):
        for index in (-1, -1, 0, 0):
            curve.keyframe_points.remove(curve.keyframe_points[index])
        curve.extrapolation = "LINEAR"
    authorship.mark_generated(camera, "path")
    room.frame_end = 18
    before = column(read_labels(room, camera), "T")
    assert not np.allclose(before[17], before[11], atol=0.01)
    bpy.ops.influx.dismiss_warnings()
    after = column(read_labels(room, camera), "T")
    assert (after[:12] == before[:12]).all() and (after[12:] == before[11]).all()
    assert not authorship.is_hand_edited(camera, "path")
