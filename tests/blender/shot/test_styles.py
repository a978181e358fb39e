"""The tripod, the drone and the action camera, and the settings that widen other styles."""

import numpy as np
import pytest
from staging import Notes, add_box, add_room, preset

from influx_addon.blender.rig.readback import read_labels
from influx_addon.blender.shot.path_keys import plan_path, plan_rest
from influx_addon.blender.shot.setup import set_up_shot
from influx_addon.dataset.labels import column


def settings(*overrides, frames=32):
    return preset(
        "video.fps=4", "zoom={min_mm: 20, max_mm: 20}", "focus.distance_m=2", *overrides, frames=frames
    )


def poses(scene):
    """Places, and the pitch and the roll in degrees, from the heights of the camera's axes."""
    T = column(read_labels(scene), "T")
    right, down, forward = T[:, 2, :3].T
    return T[:, :3, 3], np.degrees(np.arcsin(forward)), np.degrees(np.arctan2(-right, -down))


def film(scene, *overrides, frames=32):
    set_up_shot(scene, settings(*overrides, frames=frames), Notes())
    return poses(scene)


def test_a_tripod_holds_and_pans_and_stays_on_its_spot_when_it_is_replanned_or_carried_on(scene):
    add_room()
    spot = film(scene, "path.style=tripod")[0][0]
    turned = np.linalg.norm(np.diff(column(read_labels(scene), "T")[:, :3, 2], axis=0), axis=1)
    assert (turned < 1e-5).mean() > 0.2
    assert turned.sum() > 0.7
    plan_path(scene, settings("path.style=tripod"), frames=(8, 24))
    scene.frame_end += 8
    plan_rest(scene, settings("path.style=tripod"))
    assert poses(scene)[0] == pytest.approx(np.tile(spot, (40, 1)), abs=1e-5)


def test_a_tripod_pans_with_its_subject(scene):
    add_room()
    subject = add_box((-1, 0, 1), (0.3, 0.3, 0.3))
    subject.name = "Mover"
    for frame, x in ((1, -1), (32, 1)):
        subject.location.x = x
        subject.keyframe_insert("location", frame=frame)
    assert np.ptp(film(scene, "path.style=tripod", "path.look_at=Mover")[0], axis=0).max() < 1e-5
    for label, x in zip(read_labels(scene)[::31], (-1, 1), strict=True):
        seen = label.K @ (np.linalg.inv(label.T) @ [x, 0, 1, 1])[:3]
        assert seen[:2] / seen[2] == pytest.approx([48, 27], abs=4)


def test_a_drone_keeps_under_a_ceiling(scene):
    add_room((7, 6, 4))
    places, pitch, _ = film(scene, "path.style=drone")
    assert 2.2 < places[:, 2].min() < places[:, 2].max() < 3.7
    assert pitch.min() < -25


def test_a_drone_rises_out_of_a_walled_street(scene):
    add_box((0, 0, -0.5), (200, 200, 1))
    for side in (-1, 1):
        add_box((side * 31, 0, 3), (2, 10, 6))
        for x in range(-27, 30, 6):
            add_box((x, side * 8, 3), (6, 6, 6 + x % 4))
            add_box((x, side * 3.5, 0.5), (2, 1, 1))
    places = film(scene, "path.style=drone", "path.height_m=[14, 18]")[0]
    assert places[:, 2].min() > 12
    assert np.linalg.norm(np.ptp(places, axis=0)) > 10


@pytest.mark.parametrize(
    "style",
    [
        ["path.style=action"],
        ["path={style: walking, roving: yes, pitch_deg: [-50, 35], roll_deg: [-45, 45]}"],
    ],
)
def test_sparse_frames_of_a_wide_style_tilt_roll_and_keep_clear_of_a_pillar(scene, style):
    add_room()
    add_box((0, 0, 1.3), (1, 1, 2.6))
    places, pitch, roll = film(scene, *style, "video.fps=0.5", frames=12)
    assert np.ptp(pitch) > 35
    assert 30 < np.ptp(roll) < 100
    assert np.linalg.norm(np.maximum(np.abs(places[:, :2]) - 0.5, 0), axis=1).min() >= 0.3
    assert (np.abs(places - [0, 0, 1.3]) <= [2.7, 2.2, 1]).all()


def test_an_autofocus_holds_a_still_subject_in_focus(scene):
    add_room()
    add_box((0, 0, 1), (0.02, 0.02, 0.02)).name = "Bead"
    wish = "path={style: tripod, look_at: Bead}", "focus={style: autofocus, distance_m: auto}"
    distance = np.linalg.norm(film(scene, *wish, frames=4)[0] - [0, 0, 1], axis=1)
    assert column(read_labels(scene), "focus_distance") == pytest.approx(distance, abs=0.02)
