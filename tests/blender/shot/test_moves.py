import bpy
import numpy as np
import pytest
from staging import add_box, add_camera, add_room, link, material, pixels, preset, projected, render

from influx_addon.blender.rig import authorship, controls
from influx_addon.blender.rig.camera_rig import attach_rig, detach_rig, has_planned_path
from influx_addon.blender.rig.readback import read_labels
from influx_addon.blender.shot import moves
from influx_addon.blender.shot.lens_keys import key_lens
from influx_addon.blender.shot.path_keys import plan_path
from influx_addon.dataset.labels import column
from influx_addon.errors import InfluxError
from influx_addon.optics.lens_profile import LensProfile


@pytest.fixture
def camera(scene):
    scene.frame_start, scene.frame_end = 11, 70
    return add_camera((0, 0, 0))


def key(block, path, **values):
    """Key a property at frames given as `f11=…`."""
    for name, value in values.items():
        if path.startswith("["):
            block[path[2:-2]] = float(value)
        else:
            setattr(block, path, value)
        block.keyframe_insert(path, frame=int(name[1:]))


def track(scene, name):
    """One label by frame number."""
    values = column(read_labels(scene), name)
    return np.concatenate([np.full((scene.frame_start, *values.shape[1:]), np.nan), values])


def as_blender_sees(scene, obj, frames):
    """An object's origin in the camera's frame at each frame, in the scene's units."""
    points = []
    for frame in frames:
        scene.frame_set(frame)
        location, rotation, _ = scene.camera.matrix_world.decompose()
        points.append(rotation.inverted() @ (obj.matrix_world.translation - location))
    return np.array(points) * [1, -1, -1]


def ride_a_crane(camera):
    camera.parent = link("Crane")
    camera.parent.scale = (2, 2, 2)
    key(camera.parent, "rotation_euler", f11=(0, 0, -0.1), f70=(0.05, 0, 0.2))
    key(camera.parent, "location", f11=(0, 0, 0), f70=(0.5, -1, 0))


def test_follow_focus_holds_a_moving_object_from_a_parented_camera_in_centimetres(scene, camera):
    scene.unit_settings.scale_length = 0.01
    ride_a_crane(camera)
    target = link("Target")
    key(target, "location", f11=(90, 300, 20), f70=(-50, 120, 0))
    attach_rig(scene)
    moves.follow_focus(scene, target, (30, 50))
    for frame, depth in zip(range(30, 51), as_blender_sees(scene, target, range(30, 51))[:, 2], strict=True):
        scene.frame_set(frame)
        assert camera.data.dof.focus_distance == pytest.approx(depth, rel=1e-5)


def test_rack_focus_goes_evenly_in_dioptres_between_planar_depths_and_stays(scene, camera):
    near, far = add_box((1, 2, 0), (0.2, 0.2, 0.2)), add_box((0, 0, 0), (1, 1, 1))
    for vertex in far.data.vertices:
        vertex.co.y += 8
    attach_rig(scene)
    before = track(scene, "focus_distance")
    assert moves.rack_focus(scene, near, far, (30, 40)) == ()
    focus = track(scene, "focus_distance")
    assert focus[[30, 35, 40, 70]] == pytest.approx([2, 3.2, 8, 8], rel=1e-5)
    assert focus[11:18] == pytest.approx(before[11:18])
    assert np.abs(np.diff(1 / focus[11:])).max() < 0.06


def test_a_focus_move_eases_back_into_animated_alpha(scene, camera):
    add_box((0, 6, 0), (20, 1, 20)), add_box((0.5, 2, 0), (0.5, 0.5, 2))
    attach_rig(scene)
    key(camera.data, '["alpha"]', f11=0.9, f40=0.5, f70=1)
    before = track(scene, "focus_distance")
    moves.follow_focus(scene, link("Target", location=(0, 1, 0)), (30, 40), ease_back_s=0.5)
    focus = track(scene, "focus_distance")
    assert focus[30:41] == pytest.approx(1)
    assert focus[np.r_[11:18, 53:71]] == pytest.approx(before[np.r_[11:18, 53:71]])
    assert np.abs(np.diff(1 / focus[11:])).max() < 0.1


def test_crash_zoom_starts_from_the_zoom_as_it_is_and_eases_back_in_the_time_given(scene, camera):
    attach_rig(scene)
    key(camera.data, '["lfl"]', f11=20, f25=30, f60=24, f70=40)
    before = track(scene, "LFL")
    moves.crash_zoom(scene, 120, (24, 30), ease_back_s=1.4)
    lfl = track(scene, "LFL")
    assert lfl[np.r_[11:13, 24, 64:71]] == pytest.approx(before[np.r_[11:13, 24, 64:71]], rel=1e-5)
    assert lfl[[27, 30]] == pytest.approx([np.sqrt(before[24] * 120), 120], rel=1e-5)
    assert np.abs(np.diff(np.log(lfl[30:]))).max() < 0.08
    assert authorship.is_hand_edited(camera, "zoom")


def tracks_a_target(camera):
    camera.constraints.new("TRACK_TO").target = link("Aim", location=(0.2, 3, 0))


def turns_by_quaternion(camera):
    camera.rotation_mode = "QUATERNION"
    ride_a_crane(camera)


def has_an_unevenly_scaled_parent(camera):
    ride_a_crane(camera)
    camera.parent.scale = (1, 2, 1)


def pans(camera):
    key(camera, "rotation_euler", f11=(1.5, 0, 0.1), f70=(1.6, 0.1, -0.1))


@pytest.mark.parametrize(
    "mount", [pans, ride_a_crane, turns_by_quaternion, tracks_a_target, has_an_unevenly_scaled_parent]
)
def test_dolly_zoom_holds_a_moving_subject_and_detaching_takes_it_back(scene, camera, mount):
    scene.unit_settings.scale_length = 0.25
    mount(camera)
    subject = link("Subject")
    key(subject, "location", f11=(0.3, 3, 0.2), f70=(0, 4, 0))
    original = {name: track(scene, name) for name in ("T", "CFL")}
    attach_rig(scene)
    controls.decentre(camera.data, np.array([0.01, 0]), np.array([0.02, -0.01]))
    moves.dolly_zoom(scene, subject, 110, (30, 45))
    points, K = as_blender_sees(scene, subject, range(30, 46)), track(scene, "K")[30:46]
    spots = np.einsum("nij,nj->ni", K, points / points[:, 2:])
    assert np.ptp(spots, axis=0).max() < 0.02
    assert K[:, 0, 0] / points[:, 2] == pytest.approx(K[0, 0, 0] / points[0, 2], rel=1e-4)
    assert track(scene, "focus_distance")[30:46] == pytest.approx(points[:, 2] * 0.25, rel=1e-4)
    assert track(scene, "LFL")[45] == pytest.approx(110)
    T = track(scene, "T")
    assert T[np.r_[11:19, 30]] == pytest.approx(original["T"][np.r_[11:19, 30]], abs=1e-5)
    assert np.abs(np.diff(T[11:], axis=0)).max() < 0.15
    assert not has_planned_path(camera)
    detach_rig(scene)
    for name, values in original.items():
        assert track(scene, name)[11:] == pytest.approx(values[11:], abs=1e-6)


@pytest.mark.parametrize(("breathing", "k1"), [(1, 0), (0.4, -0.25)])
def test_dolly_zoom_holds_its_subjects_rendered_size(scene, camera, tmp_path, breathing, k1, record_property):
    scene.frame_end, scene.render.resolution_x, scene.render.resolution_y = 14, 128, 96
    centre = (0.07, 0.25, 0.02)
    subject = add_box(centre, (0.05, 1e-5, 0.05), material("ShaderNodeEmission"))
    camera.data.lens, camera.data.clip_start = 26, 0.01
    attach_rig(scene)
    camera.data["breathing"], camera.data["f_number"] = float(breathing), 2.0
    if k1:
        controls.set_distortion(
            camera.data, LensProfile("", "", 0, 0, ((20, k1 / 2, 0, 0, 0), (90, -k1, 0, 0, 0)))
        )
    moves.dolly_zoom(scene, subject, 90, (11, 14))
    settings = preset("path.style=keep", "render.image_format=exr", frames=4, size=(128, 96), samples=64)
    render(scene, settings, tmp_path)
    frames = np.array([pixels(tmp_path, number)[..., 1] for number in range(1, 5)])
    sizes = np.sqrt(frames.sum(axis=(1, 2)))
    record_property("size_change", np.asarray(np.abs(sizes / sizes[0] - 1).max()).tolist())
    assert sizes == pytest.approx(sizes[0], rel=0.005)
    spot = projected(vars(read_labels(scene)[0]), centre)[0].astype(int)
    assert frames[:, spot[1] - 6 : spot[1] + 7, spot[0] - 6 : spot[0] + 7].min() > 0.99


def planned(scene, camera):
    add_room()
    settings = preset("zoom.min_mm=30", "zoom.max_mm=40", "path.style=dolly", "video.fps=60", frames=109)
    attach_rig(scene)
    plan_path(scene, settings, refresh=False)
    key_lens(scene, settings)


def hand_keyed(scene, camera):
    add_box((0, 6, 0), (20, 1, 20)), add_box((0.5, 2, 0), (0.5, 0.5, 2))
    pans(camera)
    key(camera, "location", f2=(-0.5, 0, 0), f110=(0.5, 0.5, 0))
    attach_rig(scene)
    key(camera.data, '["lfl"]', f2=24, f110=45)
    key(camera.data, '["alpha"]', f2=0.1, f110=1)


MOVES = {
    "rack": (lambda scene, a, b, *when: moves.rack_focus(scene, a, b, *when), ["focus"]),
    "follow": (lambda scene, a, b, *when: moves.follow_focus(scene, a, *when), ["focus"]),
    "crash": (lambda scene, a, b, *when: moves.crash_zoom(scene, 90, *when), ["zoom"]),
    "dolly": (
        lambda scene, a, b, *when: moves.dolly_zoom(scene, a, 22, *when),
        ["place", "turn", "zoom", "focus"],
    ),
}


def channels(scene):
    labels = read_labels(scene)
    T = column(labels, "T")
    return {
        "place": T[:, :3, 3],
        "turn": T[:, :3, :3].reshape(-1, 9),
        "zoom": np.log(column(labels, "LFL"))[:, None],
        "focus": 1 / column(labels, "focus_distance")[:, None],
    }


@pytest.mark.parametrize("ease_back_s", [0, 0.6])
@pytest.mark.parametrize("name", MOVES)
@pytest.mark.parametrize("shot", [pytest.param(planned, marks=pytest.mark.program), hand_keyed])
def test_a_move_holds_or_eases_back_and_no_speed_jumps_at_its_ends(scene, camera, shot, name, ease_back_s):
    # At 60 fps a smooth curve's speed changes little from frame to frame, and a jump stands out.
    scene.render.fps, scene.frame_start, scene.frame_end, first, last = 60, 2, 110, 35, 65
    shot(scene, camera)
    before, T = channels(scene), track(scene, "T")
    a, b = (link("Thing", location=(T[first] @ [0, 0, depth, 1])[:3]) for depth in (0.8, 3))
    move, parts = MOVES[name]
    move(scene, a, b, (first, last), ease_back_s)
    for part, values in channels(scene).items():
        old, (start, end) = before[part], (first - 2, last - 2)
        if part not in parts:
            assert values == pytest.approx(old, abs=1e-4)
            continue
        speed = np.linalg.norm(np.diff(values, axis=0), axis=1)
        change = np.linalg.norm(np.diff(values, 2, axis=0), axis=1)
        for index in (start - 30, start, end, end + 36):
            assert change[index - 1] < 0.2 * speed.max(), (part, index)
        assert change.max() < 0.25 * speed.max()
        assert values[:3] == pytest.approx(old[:3], abs=1e-4)
        assert values[end + 36 :] - (old[end + 36 :] if ease_back_s else values[end]) == pytest.approx(
            0, abs=1e-4
        )


def test_a_dolly_zoom_names_the_constraint_that_it_mutes_and_the_animation_that_it_holds_over(scene, camera):
    tracks_a_target(camera)
    attach_rig(scene)
    key(camera.data, '["lfl"]', f11=24, f70=45)
    notes = " ".join(moves.dolly_zoom(scene, link("Subject", location=(0, 3, 0)), 60, (30, 40)))
    assert "Muted Track To" in notes
    assert "The zoom holds after frame 40" in notes


def test_moves_that_cannot_be_made_are_refused_and_change_nothing(scene, camera):
    add_box((0, -1, 0), (9, 0.1, 9))
    ahead, behind, aside = (link("Thing", location=at) for at in ((0, 2, 0), (0, -2, 0), (9, 1, 0)))
    hidden, carried = link("Hidden", location=(0, 2, 0)), link("Carried", location=(0, 0, -2))
    hidden.hide_viewport, carried.parent = True, camera
    with pytest.raises(InfluxError, match="no rig"):
        moves.crash_zoom(scene, 100, (20, 30))
    attach_rig(scene)
    for reason, move in {
        "pass through a surface at frame 26": lambda: moves.dolly_zoom(scene, ahead, 100, (20, 30)),
        "outside the picture": lambda: moves.dolly_zoom(scene, aside, 30, (20, 30)),
        "parented to the camera": lambda: moves.dolly_zoom(scene, carried, 30, (20, 30)),
        "or clipped": lambda: moves.dolly_zoom(scene, ahead, 1, (20, 30)),
        "behind the camera": lambda: moves.rack_focus(scene, ahead, behind, (20, 30)),
        "disabled in viewports": lambda: moves.follow_focus(scene, hidden, (20, 30)),
        "from 11 to 70": lambda: moves.follow_focus(scene, ahead, (5, 30)),
        "between 1 and 2000": lambda: moves.crash_zoom(scene, float("nan"), (20, 30)),
    }.items():
        with pytest.raises(InfluxError, match=reason):
            move()
    assert not bpy.data.actions
    camera.data.driver_add('["lfl"]').driver.expression = "frame"
    with pytest.raises(InfluxError, match="A driver"):
        moves.crash_zoom(scene, 100, (20, 30))
