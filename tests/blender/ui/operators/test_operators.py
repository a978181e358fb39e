import os
import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np
import pytest
import staging
from every_edit import EDITS, state
from footage_files import submission, zooming_lens
from measured_lenses import lut_file

import influx_addon
from influx_addon.blender.rig.readback import read_labels
from influx_addon.blender.ui import shot
from influx_addon.blender.ui.operators import presets
from influx_addon.blender.ui.settings import read_preset
from influx_addon.dataset.labels import column

ops = bpy.ops.influx


def curves(scene):
    labels = read_labels(scene)
    return {"path": column(labels, "T"), "zoom": column(labels, "LFL"), "focus": column(labels, "alpha")}


def operators():
    return {name: getattr(ops, name) for name in dir(ops)}


def test_every_edit_is_one_undo_step(room, tmp_path):
    staging.link("Front", None, (0, 0.8, 1.5))
    staging.link("Back", None, (0.2, 2, 1.5)).select_set(True)
    bpy.ops.ed.undo_push()
    files = {"load_lut": lut_file(tmp_path), "load_intrinsics": submission(tmp_path, zooming_lens(12))}
    for name, arguments in [*EDITS, *((name, {"filepath": str(path)}) for name, path in files.items())]:
        before = state()
        getattr(ops, name)("EXEC_DEFAULT", True, **arguments)
        after = state()
        assert after != before, name
        bpy.ops.ed.undo()
        assert state() == before, name
        bpy.ops.ed.redo()
        assert state() == after, name


def test_the_list_of_edits_lacks_no_operator_that_changes_the_scene():
    outside = {"render", "render_to_new_folder", "cancel_render", "play_clip", "copy_command"}
    outside |= {"export_camera", "export_frames"}
    assert set(operators()) - {name for name, _ in EDITS} == {
        *outside,
        "save_preset",
        "add_preset",
        "load_lut",
        "add_world",
        "plan_rest",
        "search_lens",
        "dismiss_warnings",
        "load_intrinsics",
        "browse_intrinsics",
        "solve_footage",
        "use_solve",
        "browse_clip",
    }


def test_every_operator_has_a_tooltip():
    assert all(len(operator.get_rna_type().description) > 20 for operator in operators().values())


@pytest.mark.parametrize("part", ["path", "zoom", "focus"])
def test_a_reroll_changes_its_part_alone(room, part):
    ops.random_shot()
    before = curves(room)
    ops.reroll(part=part, seed=9)
    for name, values in curves(room).items():
        assert np.allclose(values, before[name], atol=1e-5) == (name != part), name
    assert room.influx.video.seed == 0


def test_rerolls_take_fresh_seeds(room):
    zooms = set()
    for _ in range(3):
        ops.reroll(part="zoom")
        zooms.add(curves(room)["zoom"].tobytes())
    assert len(zooms) > 1


def test_a_second_random_shot_takes_the_next_seed(room):
    ops.random_shot()
    first = curves(room)["path"]
    ops.random_shot()
    assert room.influx.video.seed == 1
    assert not np.allclose(curves(room)["path"], first)


def test_only_the_artists_own_animation_is_asked_about(room):
    parts, data = ["path", "camera switches", "glass", "zoom", "focus"], room.camera.data
    assert shot.artist_parts(room, parts) == []
    room.camera.keyframe_insert("location")
    for frame, lens_mm in ((1, 20), (12, 40)):
        data.lens = lens_mm
        data.keyframe_insert("lens", frame=frame)
    assert shot.artist_parts(room, parts) == ["path", "zoom"]
    ops.attach_rig()
    assert {"path", "zoom"} <= set(shot.artist_parts(room, parts))
    ops.random_shot()
    assert shot.artist_parts(room, parts) == []
    data["alpha"] = 0.123
    data.keyframe_insert('["alpha"]', frame=5)
    room.timeline_markers.new("Start", frame=1).camera = room.camera
    room.timeline_markers.new("Cut", frame=6).camera = staging.link("Second", bpy.data.cameras.new("Second"))
    assert shot.artist_parts(room, parts) == ["camera switches", "focus"]


def push_down(block):
    animation = block.animation_data
    track = animation.nla_tracks.new()
    track.strips.new("Pushed", 1, animation.action)
    animation.action = None
    return track


def test_values_that_a_pushed_down_action_would_override_are_refused_until_its_track_is_muted(room, tmp_path):
    ops.random_shot()
    track = push_down(room.camera.data)
    before = state()
    edits = dict.fromkeys(
        ("key_lens", "random_shot", "plan_path", "refresh_near_and_far", "add_depth_of_field")
    )
    edits |= {
        "reroll": {"part": "focus"},
        "load_intrinsics": {"filepath": str(submission(tmp_path, zooming_lens(3)))},
    }
    for name, arguments in edits.items():
        with pytest.raises(RuntimeError, match="The NLA overrides the lens of Camera"):
            getattr(ops, name)(**arguments or {})
    assert state() == before
    track.strips[0].mute = True
    with pytest.raises(RuntimeError, match="The NLA overrides"):
        ops.key_lens()
    track.mute = True
    room.influx.zoom.min_mm = room.influx.zoom.max_mm = 33
    ops.key_lens()
    assert curves(room)["zoom"] == pytest.approx(33)


def test_a_path_in_the_nla_is_asked_about(room):
    room.camera.keyframe_insert("location")
    push_down(room.camera)
    assert shot.artist_parts(room, ["path"]) == ["path"]


def test_the_path_passes_the_selected_empties_in_metres(room):
    room.unit_settings.scale_length, room.frame_end = 2, 48
    for name, place in (("B", (1, 0.5, 0.8)), ("A", (-1, 0, 0.8))):
        staging.link(name, None, place).select_set(True)
    ops.take_points(key="path.waypoints")
    assert read_preset(room).path.waypoints == ((-2, 0, 1.6), (2, 1, 1.6))
    ops.plan_path()
    assert curves(room)["path"][[0, -1], :3, 3] == pytest.approx(
        np.array([[-2, 0, 1.6], [2, 1, 1.6]]), abs=0.1
    )


def test_a_curve_gives_waypoints_along_it_and_an_empty_gives_its_cube(room):
    bpy.ops.curve.primitive_bezier_circle_add(radius=1.5, location=(0, 0, 1))
    ops.take_points(key="path.waypoints")
    points = np.array(read_preset(room).path.waypoints)
    assert np.linalg.norm(points - [0, 0, 1], axis=1) == pytest.approx(1.5, abs=0.01)
    assert np.ptp(points[:, 0]) > 2.8
    bpy.ops.object.empty_add(type="CUBE", radius=0.5, location=(1, 0, 1))
    bpy.context.object.scale.y = 3
    ops.take_points(key="path.box")
    assert read_preset(room).path.box == ((0.5, -1.5, 0.5), (1.5, 1.5, 1.5))


def test_a_rack_focus_goes_from_the_selected_object_to_the_active_one(room):
    active = bpy.context.view_layer.objects.active = staging.link("A", None, (0, 0.5, 1.5))
    for obj in (active, staging.link("B", None, (0, 2, 1.5))):
        obj.select_set(True)
    room.frame_set(3)
    ops.rack_focus()
    assert column(read_labels(room), "focus_distance")[[2, 8]] == pytest.approx([3, 1.5], rel=1e-5)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("bake_rig", {}, "has no rig"),
        ("follow_focus", {}, "needs an object"),
        ("take_points", {}, "Select a curve"),
        ("take_points", {"key": "zoom.min_mm"}, "holds no points"),
        ("choose_lens", {"name": "Brownie"}, "has no lens"),
        ("load_preset", {}, "No file was named"),
        ("load_preset", {"filepath": "absent.yaml"}, "neither a bundled preset nor a file"),
        ("save_preset", {"filepath": f"{__file__}/a.yaml"}, "test_operators.py"),
        ("render", {"directory": f"{__file__}/out"}, "Cannot write"),
    ],
)
def test_a_wrong_call_is_one_line_with_no_traceback(room, name, arguments, message):
    with pytest.raises(RuntimeError, match=message) as raised:
        getattr(ops, name)(**arguments)
    assert len(str(raised.value).strip().splitlines()) == 1


def test_a_personal_preset_is_a_file_in_blenders_user_folder(room, tmp_path, monkeypatch):
    monkeypatch.setattr(presets, "personal_folder", lambda: tmp_path / "presets")
    room.influx.zoom.max_mm = 55
    ops.add_preset(name="../short zoom")
    (path,) = (tmp_path / "presets").iterdir()
    ops.load_preset(filepath="influx-synth")
    ops.load_preset(filepath=str(path))
    assert read_preset(room).zoom.max_mm == 55


def test_unregistering_leaves_nothing_behind():
    influx_addon.unregister()
    assert not hasattr(bpy.types.Scene, "influx")
    assert not [name for name in dir(bpy.types) if name.startswith("INFLUX_")]
    assert not bpy.app.handlers.render_write


@pytest.mark.program
def test_a_plain_script_ends_by_itself(tmp_path):
    script = """
import bpy, influx_addon
influx_addon.register()
scene = bpy.context.scene
scene.frame_end, scene.render.resolution_percentage, scene.influx.render.denoise = 2, 1, False
scene.influx.path.style = "keep"
for name in ("attach_rig", "plan_path", "key_lens"):
    getattr(bpy.ops.influx, name)()
bpy.ops.influx.render(directory="out")
"""
    environment = {**os.environ, "PYTHONPATH": str(Path(influx_addon.__file__).parents[2])}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, timeout=60, check=True)
    assert len(list((tmp_path / "out" / "Image").iterdir())) == 2


def test_detaching_returns_to_a_camera_that_could_not_take_a_planned_path(room):
    own = room.camera
    own.data.type = "ORTHO"
    bpy.ops.influx.random_shot()
    assert room.camera != own
    bpy.ops.influx.detach_rig()
    assert room.camera == own
