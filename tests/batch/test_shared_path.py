import numpy as np
from staging import Notes, add_room, preset

from influx_addon.blender.rig.readback import read_labels
from influx_addon.blender.shot.setup import set_up_shot


def widest_share_of_one_plane(scene, label):
    """By Blender's own rays, on a grid over the frame."""
    import bpy

    height, width = label.HW
    u, v = np.meshgrid((np.arange(16) + 0.5) * width / 16, (np.arange(9) + 0.5) * height / 9)
    rays = (
        np.stack([u.ravel(), v.ravel(), np.ones(u.size)], axis=1)
        @ np.linalg.inv(label.K).T
        @ label.T[:3, :3].T
    )
    hits = [scene.ray_cast(bpy.context.evaluated_depsgraph_get(), label.T[:3, 3], ray) for ray in rays]
    planes = [(*np.round(normal, 2), round(normal.dot(place), 2)) for _, place, normal, *_ in hits]
    return max(map(planes.count, planes)) / len(planes)


def test_a_path_shared_by_a_wide_and_a_long_lens_shows_the_long_one_no_blank_wall(scene):
    add_room()
    wide, long = (preset(f"zoom={{min_mm: {mm}, max_mm: {mm}}}", "video.fps=4", frames=12) for mm in (10, 90))
    set_up_shot(scene, long, Notes(), [wide, long])
    labels = read_labels(scene)
    assert {round(label.LFL) for label in labels} == {90}
    assert max(widest_share_of_one_plane(scene, label) for label in labels) <= 0.92
