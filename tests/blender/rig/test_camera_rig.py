"""The controls, their drivers, and what detaching gives back."""

import bpy
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from staging import Notes, add_box, add_camera, add_room, link, preset

from influx_addon.blender.rig import authorship
from influx_addon.blender.rig.camera_rig import attach_rig, detach_rig
from influx_addon.blender.rig.readback import read_labels
from influx_addon.blender.scene import keys
from influx_addon.blender.scene.timeline import set_scene_values
from influx_addon.blender.shot import moves
from influx_addon.blender.shot.lens_keys import key_lens, refresh_near_and_far
from influx_addon.blender.shot.setup import set_up_shot
from influx_addon.dataset.labels import column
from influx_addon.errors import InfluxError


def evaluated(scene, **values):
    data = scene.camera.data
    for name, value in values.items():
        data[name] = value
    data.update_tag()
    return scene.camera.evaluated_get(bpy.context.evaluated_depsgraph_get()).data


@pytest.fixture
def rigged(scene):
    scene.frame_end = 1
    add_camera()
    attach_rig(scene)
    return scene


def test_the_drivers_give_the_thin_lens_worked_by_hand(rigged):
    data = evaluated(rigged, lfl=100.0, near=0.25, far=1.25, alpha=0.25, f_number=4.0)
    assert (data.dof.focus_distance, data.lens, data.dof.aperture_fstop) == pytest.approx((0.5, 125, 5))
    data = evaluated(rigged, manual_focus=1.0, focus_m=1.1)
    assert (data.dof.focus_distance, data.lens) == pytest.approx((1.1, 110))
    assert evaluated(rigged, breathing=0.0).lens == pytest.approx(100)
    assert all(curve.driver.is_simple_expression for curve in rigged.camera.data.animation_data.drivers)


def test_focus_never_comes_nearer_than_twice_the_focal_length(rigged):
    data = evaluated(rigged, lfl=100.0, near=0.05, far=1.0, alpha=0.0)
    assert (data.dof.focus_distance, data.lens) == pytest.approx((0.2, 200))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.floats(4, 600), st.floats(0.1, 20), st.floats(0.1, 500), st.floats(0, 1), st.floats(1, 22))
def test_labels_obey_the_lens_equation(rigged, lfl, near, span, alpha, f_number):
    evaluated(rigged, lfl=lfl, near=near, far=near + span, alpha=alpha, f_number=f_number)
    (label,) = read_labels(rigged)
    assert 1 / label.CFL + 1 / (1000 * label.focus_distance) == pytest.approx(1 / lfl, rel=1e-5)
    assert label.near + (label.far - label.near) * label.alpha == pytest.approx(
        label.focus_distance, rel=1e-5
    )
    assert (label.LFL, label.f_number) == pytest.approx((lfl, f_number), rel=1e-5)


def test_labels_follow_a_camera_that_no_longer_obeys_its_rig(rigged):
    evaluated(rigged, lfl=100.0, manual_focus=1.0, focus_m=1.1)
    rigged.camera.data.driver_remove("lens")
    rigged.camera.data.lens = 55
    (label,) = read_labels(rigged)
    assert pytest.approx((55, 1 / (1 / 55 + 1 / 1100))) == (label.CFL, label.LFL)


def state(scene):
    camera, frames = scene.camera, []
    for frame in (1, 4, 8):
        scene.frame_set(frame)
        data, dof = camera.data, camera.data.dof
        lens = (data.lens, data.sensor_width, data.sensor_fit, data.shift_x, data.clip_start, data.clip_end)
        blur = (dof.use_dof, dof.focus_object, dof.focus_distance, dof.aperture_fstop, dof.aperture_blades)
        frames.append((*lens, *blur, np.round(camera.matrix_world, 5).tolist()))
    actions = sorted(action.name for action in bpy.data.actions)
    return frames, camera.parent, camera.rotation_mode, list(camera.keys()), list(camera.data.keys()), actions


def test_detaching_gives_back_the_camera_with_its_parent_constraints_and_animation(scene):
    add_room()
    camera = add_camera()
    camera.parent, camera.rotation_mode = link("Crane", location=(0.2, 0.1, 0)), "QUATERNION"
    camera.matrix_parent_inverse.translation = (0, 0.3, 0)
    camera.constraints.new("TRACK_TO").target = camera.data.dof.focus_object = link(
        "Target", location=(2, 1, 1)
    )
    camera.data.shift_x = 0.1
    camera.data.driver_add("dof.aperture_fstop").driver.expression = "2 + frame / 4"
    for frame, camera.location.x, camera.data.lens in ((1, -1, 24), (8, 1, 60)):
        camera.keyframe_insert("location", frame=frame)
        camera.data.keyframe_insert("lens", frame=frame)
    before = state(scene)
    set_up_shot(scene, preset("lens.decentring=0.02", "lens.iris_blades=7", frames=8), Notes())
    assert state(scene)[0] != before[0]
    detach_rig(scene)
    assert state(scene) == before
    assert len(bpy.data.cameras) == 1
    with pytest.raises(InfluxError, match="has no rig"):
        detach_rig(scene)


def test_a_saved_rig_gives_the_same_labels_with_scripts_off(scene, tmp_path):
    add_room()
    set_up_shot(
        scene, preset("lens.distortion=sampled", "lens.decentring=0.02", "video.fps=2", frames=8), Notes()
    )
    before = read_labels(scene)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "rig.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "rig.blend"), use_scripts=False)
    for ours, theirs in zip(before, read_labels(bpy.context.scene), strict=True):
        np.testing.assert_equal(ours.arrays(), theirs.arrays())
    detach_rig(bpy.context.scene)
    assert bpy.context.scene.camera.data.lens == 50


def keyed(scene, *overrides, frames):
    chosen = preset("path.style=keep", *overrides, frames=frames)
    set_scene_values(scene, chosen)
    attach_rig(scene)
    key_lens(scene, chosen)
    return read_labels(scene)


def test_zoom_and_focus_are_a_few_bezier_keys_that_stay_in_bounds(scene):
    add_room()
    data = add_camera((0.5, -1, 1.2), (1.4, 0, 0.6)).data
    labels = keyed(
        scene, "zoom={min_mm: 20, max_mm: 35}", "focus={min_alpha: 0.2, max_alpha: 0.7}", frames=120
    )
    for name, key, (low, high), step in (("LFL", "lfl", (20, 35), 30), ("alpha", "alpha", (0.2, 0.7), 0.4)):
        values = column(labels, name)
        assert low - 1e-5 <= values.min() < values.max() <= high + 1e-5
        points = keys.curves(data, [f'["{key}"]'])[0].keyframe_points
        assert 3 <= len(points) <= 16
        assert {point.interpolation for point in points} == {"BEZIER"}
        assert np.abs(np.diff([point.co.y for point in points])).max() <= step + 1e-6


def test_focus_glides_when_something_enters_the_view(scene):
    add_camera((0, 0, 0))
    add_box((0, 20.5, 0), (200, 1, 200))
    screen = add_box((0, 1.5, 0), (50, 1, 50))
    for frame, screen.hide_render in ((1, True), (48, False)):
        screen.keyframe_insert("hide_render", frame=frame)
    labels = keyed(scene, frames=96)
    focus = column(labels, "focus_distance")
    assert (focus[0], focus[-1]) == pytest.approx((20, 1), rel=0.01)
    assert np.abs(np.diff(np.log(focus))).max() < 0.1


def test_sky_and_a_thin_wire_do_not_ruin_near_and_far(scene):
    add_camera((0, 0, 0))
    add_box((0, 5.5, -10), (40, 1, 20))
    add_box((0, 0.5, -0.03), (0.03, 0.01, 0.03))
    (label,) = keyed(scene, "zoom={min_mm: 30, max_mm: 30}", frames=1)
    assert (label.near, label.far) == pytest.approx((5, 5), rel=0.01)


def test_focus_can_be_held_in_metres(scene):
    add_room()
    add_camera()
    assert column(keyed(scene, "focus.distance_m=1.75", frames=30), "focus_distance") == pytest.approx(1.75)


def test_refreshing_measures_near_and_far_where_the_camera_now_is(scene):
    add_box((0, 8.5, 0), (200, 1, 200))
    camera = add_camera((0, 0, 0))
    keyed(scene, frames=2)
    camera.location.y = 5
    refresh_near_and_far(scene)
    assert read_labels(scene)[0].near == pytest.approx(3)


def test_an_edited_key_counts_as_the_artists(scene):
    add_room()
    chosen = preset(frames=30)
    set_up_shot(scene, chosen, Notes())
    assert authorship.is_reproducible_from(scene, chosen)
    assert not any(authorship.is_hand_edited(scene.camera, part) for part in authorship.PARTS)
    keys.curves(scene.camera.data, ['["lfl"]'])[0].keyframe_points[0].co.y += 1
    assert [part for part in authorship.PARTS if authorship.is_hand_edited(scene.camera, part)] == ["zoom"]
    assert not authorship.is_reproducible_from(scene, chosen)


def test_detaching_gives_back_the_cuts_that_a_planned_path_took_out(scene):
    add_room()
    cameras = [add_camera(), add_camera()]
    for frame, camera in enumerate(cameras, 1):
        scene.timeline_markers.new("Cut", frame=frame).camera = camera
    set_up_shot(scene, preset(), Notes())
    assert [marker.camera for marker in scene.timeline_markers] == [None, None]
    detach_rig(scene)
    assert [marker.camera for marker in scene.timeline_markers] == cameras


def test_cuts_return_to_markers_that_were_moved_or_renamed_in_a_saved_file(scene, tmp_path):
    add_room()
    names = [add_camera().name for _ in range(3)]
    for frame, name in enumerate(names, 1):
        scene.timeline_markers.new(name, frame=frame).camera = scene.objects[name]
    scene.timeline_markers.new("Note", frame=1)
    set_up_shot(scene, preset(), Notes())
    scene.timeline_markers[1].frame, scene.timeline_markers[2].name = 7, "Close"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "cuts.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "cuts.blend"))
    detach_rig(bpy.context.scene)
    markers = bpy.context.scene.timeline_markers
    assert [marker.camera and marker.camera.name for marker in markers] == [*names, None]


def push_down(block, path, **values):
    """Key a property at frames given as `f1=…`, and make an NLA strip of it."""
    for name, value in values.items():
        setattr(block, path, value)
        block.keyframe_insert(path, frame=int(name[1:]))
    animation = block.animation_data
    track = animation.nla_tracks.new()
    track.strips.new(path, 1, animation.action)
    animation.action = None
    return track


def assert_attaching_keeps_the_shot(scene):
    before = read_labels(scene)
    attach_rig(scene)
    for name in ("K", "T", "focus_distance", "f_number"):
        np.testing.assert_allclose(column(read_labels(scene), name), column(before, name), rtol=1e-5)


@pytest.mark.parametrize(
    ("blend", "influence", "solo"), [("ADD", 1, False), ("REPLACE", 0.5, False), ("REPLACE", 1, True)]
)
def test_a_lens_that_the_nla_mixes_is_adopted_and_given_back(scene, blend, influence, solo):
    scene.frame_end, data = 8, add_camera().data
    data.dof.use_dof = True
    push_down(data, "shift_x", f1=0, f8=0.2)
    push_down(data, "lens", f1=24, f8=60).is_solo = solo
    data.animation_data.action_blend_type, data.animation_data.action_influence = blend, influence
    before = state(scene)
    assert_attaching_keeps_the_shot(scene)
    detach_rig(scene)
    assert state(scene) == before


def test_a_strip_that_is_being_tweaked_is_refused_and_left_alone(scene):
    scene.frame_end, data = 8, add_camera().data
    track = data.animation_data.nla_tracks.active = push_down(data, "lens", f1=24, f8=60)
    track.strips[0].select = data.animation_data.use_tweak_mode = True
    before = state(scene)
    with pytest.raises(InfluxError, match="Leave tweak mode"):
        attach_rig(scene)
    assert state(scene) == before


def test_cameras_that_share_their_data_keep_their_own_focus_and_share_it_again(scene):
    add_room()
    scene.frame_end, first = 4, add_camera((0, -1, 1.5))
    data = first.data
    data.dof.use_dof, data.dof.focus_object = True, link("Focus", location=(0, 2, 1))
    second, bystander = first.copy(), first.copy()
    second.location.y = 1
    for obj in (second, bystander):
        scene.collection.objects.link(obj)
    for frame, camera in ((1, first), (3, second)):
        scene.timeline_markers.new("Cut", frame=frame).camera = camera
    assert_attaching_keeps_the_shot(scene)
    set_up_shot(scene, preset(frames=4), Notes())
    assert (bystander.data, data.lens, data.animation_data) == (data, 50, None)
    detach_rig(scene)
    assert [first.data, second.data] == [data, data]
    assert list(bpy.data.cameras) == [data]


def test_properties_of_the_artists_with_the_names_of_controls_are_ignored_and_given_back(scene):
    scene.frame_end, data = 1, add_camera().data
    own = {"near": "the door", "shutter": 180, "vignetting": 0.5}
    for name, value in own.items():
        data[name] = value
    attach_rig(scene)
    (label,) = read_labels(scene)
    assert (label.shutter, label.vignetting) == (0, 0)
    detach_rig(scene)
    assert {name: data[name] for name in own} == own


def test_the_playhead_stays_between_frames(scene):
    add_room()
    add_camera()
    scene.frame_set(2, subframe=0.5)
    keyed(scene, frames=3)
    detach_rig(scene)
    assert scene.frame_float == 2.5


@pytest.mark.parametrize("new", [50, 300])
def test_time_stretching_changes_neither_an_adopted_shot_nor_a_drawn_one(scene, new):
    add_room()
    data, chosen = add_camera().data, preset("video.fps=4", frames=6)
    data.dof.use_dof = True
    for frame, data.lens in ((1, 24), (8, 60)):
        data.keyframe_insert("lens", frame=frame)
    set_up_shot(scene, chosen, Notes())
    plain = read_labels(scene)
    detach_rig(scene)
    scene.render.frame_map_new = new
    assert_attaching_keeps_the_shot(scene)
    set_up_shot(scene, chosen, Notes())
    for name in ("K", "T", "focus_distance"):
        np.testing.assert_allclose(
            column(read_labels(scene), name), column(plain, name), rtol=1e-4, atol=1e-5
        )
    with pytest.raises(InfluxError, match="Time Stretching"):
        moves.crash_zoom(scene, 50, (2, 4))
