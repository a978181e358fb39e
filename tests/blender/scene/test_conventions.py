import json

import bpy
import numpy as np
import pytest
from mesh_scenes import room, write_obj
from staging import Notes, add_box, add_camera, add_room, link, preset, sidecar

from influx_addon.blender.multicam.planning import plan_scene
from influx_addon.blender.render.video import write_plan
from influx_addon.blender.scene.conventions import settle_conventions
from influx_addon.blender.scene.opening import open_scene
from influx_addon.blender.scene.surfaces import read_surfaces
from influx_addon.blender.scene.timeline import metres_per_unit, set_scene_values
from influx_addon.blender.shot.setup import set_up_shot


def settled(path, *overrides, planned=True):
    """The scene, the sides of its surfaces in metres, and the notes."""
    scene, settings, notes = open_scene(path), preset(*overrides), Notes()
    set_scene_values(scene, settings)
    surfaces = settle_conventions(scene, settings, notes, lambda: read_surfaces(scene), planned=planned)
    return scene, np.ptp(surfaces.landmarks(np.random.default_rng(0), 2000), axis=0), " ".join(notes.lines)


def saved(tmp_path):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    return tmp_path / "scene.blend"


@pytest.mark.parametrize(
    ("scale", "up", "said"),
    [(100, "y", "centimetres"), (1, "z", "z is taken as up"), (1000, "z", "a room 2.7 km high")],
)
def test_a_room_in_another_unit_or_on_its_side_is_filmed_at_eye_level(tmp_path, scale, up, said):
    scene, notes = open_scene(write_obj(tmp_path / "room.obj", room(), scale, up)), Notes()
    surfaces = set_up_shot(scene, preset(), notes)
    write_plan(scene, preset(), tmp_path / "clip")
    position = sidecar(tmp_path / "clip")["T"][:3, 3]
    assert (np.abs(position[:2]) < [3, 2.5]).all()
    assert 0.6 < position[2] < 2.4
    assert position[2] + surfaces.cast(position, np.array([0.0, 0, 1]), 0).distance == pytest.approx(2.7)
    assert said in " ".join(notes.lines)
    recorded = json.loads((tmp_path / "clip" / "video.json").read_bytes())["scene"]
    assert (recorded["metres_per_unit"], recorded["up"]) == (1 / scale, up)


def test_the_settings_override_both_guesses(tmp_path):
    path = write_obj(tmp_path / "room.obj", room(), 100, "z")
    _, sides, notes = settled(path, "scene.up=y", "scene.metres_per_unit=1")
    assert sides == pytest.approx([600, 270, 500])
    assert not notes


def test_a_right_file_stays_and_the_axis_that_was_taken_is_stated(tmp_path):
    scene, sides, notes = settled(write_obj(tmp_path / "room.obj", room()))
    assert sides == pytest.approx([6, 5, 2.7])
    assert len(scene.objects) == 1
    assert "y is taken" in notes


def test_a_scenes_own_camera_keeps_the_size_and_the_axis_and_gets_a_warning(scene, tmp_path):
    add_room(scale=100)
    add_camera((0, 0, 150))
    scene, notes = open_scene(saved(tmp_path)), Notes()
    labels = write_plan(scene, settings := preset("path.style=keep", "scene.up=y"), tmp_path / "before")
    set_up_shot(scene, settings, notes)
    assert metres_per_unit(scene) == 1
    assert np.array_equal(write_plan(scene, settings, tmp_path / "after")[0].T, labels[0].T)
    assert "Warning: scene.blend reads as a room 260 m high" in " ".join(notes.lines)


def test_a_scene_that_was_open_already_gets_only_a_warning(scene):
    add_room(scale=100)
    settle_conventions(scene, preset(), notes := Notes(), lambda: read_surfaces(scene), planned=True)
    assert metres_per_unit(scene) == 1
    assert "If one unit is 0.01 m" in notes.lines[0]


def test_turning_keeps_animation_lights_and_instances_together(scene, tmp_path):
    mover, prop = add_box((1, 2, 3), (1, 1, 1)), add_box((0, 5, 1), (1, 2, 3))
    for frame, y in ((1, 2), (2, 7)):
        mover.location.y = y
        mover.keyframe_insert("location", frame=frame)
    link("Sun", bpy.data.lights.new("Sun", "SUN"), (0, 4, 0)).rotation_euler = (0.3, 0.2, 0.1)
    props = bpy.data.collections.new("Props")
    props.objects.link(prop)
    props.instance_offset = (1, 2, 0.5)
    copy = link("Copy", None, (4, 1, 2))
    copy.instance_type, copy.instance_collection, copy.rotation_euler = "COLLECTION", props, (0, 0.5, 1)

    def matrices():
        bpy.context.scene.frame_set(2)
        shown = bpy.context.evaluated_depsgraph_get().object_instances
        found = {(i.object.name, i.is_instance): np.array(i.matrix_world) for i in shown if i.object.data}
        return np.array([found[key] for key in sorted(found)])

    before = matrices()
    settled(saved(tmp_path), "scene.up=y")
    y_to_z = np.array([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])
    assert len(before) == 4
    assert matrices() == pytest.approx(y_to_z @ before, abs=1e-5)


def test_a_turned_scene_that_was_saved_is_not_turned_again(tmp_path):
    settled(write_obj(tmp_path / "room.obj", room(), 100, "z"), "scene.up=z")
    assert settled(saved(tmp_path), "scene.up=z")[1] == pytest.approx([6, 5, 2.7])


def test_multicam_plans_in_the_unit_and_the_axis_that_were_taken(tmp_path):
    scene = open_scene(write_obj(tmp_path / "hall.obj", room((12, 10, 3)), 100, "z"))
    settings = preset("multicam={cameras: 1, walkers: 1}", "zoom.max_mm=50", size=(64, 36))
    plan = plan_scene(scene, settings, notes := Notes())
    assert (np.abs(plan.locations_m()[..., :2]) < [6, 5]).all()
    assert metres_per_unit(scene) == 0.01
    assert "multicam render ignores zoom.max_mm" in notes.lines


@pytest.mark.program
def test_the_shared_scenes_stay_as_they_are(shared_data):
    for name, height in (("dream-apartment", 2.78), ("japanese-bridge-garden", 7.0)):
        _, sides, notes = settled(shared_data / "scenes" / f"{name}.glb")
        assert sides[2] == pytest.approx(height, abs=0.1)
        assert not notes
