import json

import bpy
import numpy as np
import pytest
from mathutils import Vector

from influx_addon.blender.render.video import render_video
from influx_addon.blender.scene.fingerprint import fingerprint, scene_identity
from influx_addon.blender.scene.opening import open_scene, start_empty
from influx_addon.blender.scene.surfaces import read_surfaces, stands_still
from influx_addon.blender.shot.life import bring_to_life
from influx_addon.blender.shot.setup import set_up_shot
from influx_addon.blender.worlds.conditions import Conditions
from influx_addon.errors import InfluxError
from influx_addon.preset.files import load_preset
from influx_addon.progress import Progress


def preset_with(*overrides):
    return load_preset("influx-synth", ["video={frames: 2, width: 32, height: 16}", *overrides])


def world(name, *overrides):
    return open_scene(name, 1, preset_with(*overrides))


def tops(scene, frame, prefix):
    """The foot and the highest vertex of each instance whose holder's name has the prefix."""
    scene.frame_set(frame)
    highest, found = {}, []
    for each in bpy.context.evaluated_depsgraph_get().object_instances:
        if each.is_instance and each.parent.name.startswith(prefix):
            if (name := each.object.name) not in highest:
                highest[name] = Vector((0, 0, max(corner[2] for corner in each.object.original.bound_box)))
            found.append([each.matrix_world.translation[:], (each.matrix_world @ highest[name])[:]])
    return np.array(found)


def test_a_list_is_drawn_from_by_its_weights_and_a_range_to_its_ends():
    preset = preset_with("scene={time_of_day: [night, day, Day, day], rooms: [1, 3]}")
    drawn = [Conditions.draw(preset.changed({"video.seed": seed})) for seed in range(300)]
    assert np.mean([each.time_of_day == "night" for each in drawn]) == pytest.approx(0.25, abs=0.07)
    assert {each.time_of_day for each in drawn} == {"day", "night"}
    assert {each.rooms for each in drawn} == {1, 2, 3}


@pytest.mark.parametrize("typed", ["noon", "[]", "[day, noon]", "{day: 1}", "[[day]]"])
def test_a_wrong_time_is_refused_with_the_choices(typed):
    with pytest.raises(InfluxError, match="day, dusk, night"):
        preset_with(f"scene.time_of_day={typed}")


def test_a_doorway_joins_two_kinds_of_room_and_curtains_swing_under_their_rail():
    scene = world("indoors", "scene={rooms: 2, wind: 8, time_of_day: night}")
    assert {"Bed", "Kitchen"} <= set(scene.objects.keys())
    assert {obj.data.type for obj in scene.objects if obj.type == "LIGHT"} == {"POINT", "SUN"}
    middle = np.mean(scene.objects["Doorway"].bound_box, axis=0)
    through = np.array([(middle[0] + x, middle[1], 1.7) for x in np.linspace(-1, 0.8, 10)])
    assert read_surfaces(scene).clear(through, 0, 0.39).all()
    assert not stands_still(scene)
    curtains, shapes = scene.objects["Curtains"], []
    for frame in (1, 30):
        scene.frame_set(frame)
        data = curtains.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
        shapes.append(np.array([vertex.co[:] for vertex in data.vertices]))
    moved_m, height_m = np.linalg.norm(shapes[1] - shapes[0], axis=1), shapes[0][:, 2]
    assert 0.02 < moved_m.max() < 0.25
    assert moved_m[height_m > height_m.max() - 0.05].max() == 0


def test_plants_sway_on_their_roots_and_are_planned_at_rest():
    scene = world("nature", "scene.wind=20")
    before, after = (tops(scene, frame, ("Trees", "Grass")) for frame in (1, 20))
    foot_m, top_m = np.linalg.norm(after - before, axis=-1).T
    assert foot_m.max() < 1e-5
    assert np.median(top_m) > 0.01
    assert top_m.max() < 0.25
    assert read_surfaces(scene).movers() is None


def test_traffic_replaces_itself_and_is_lit_at_night():
    scene = world("street", "scene={time_of_day: night, wind: 4}")
    assert len(tops(scene, 1, "Tree")) > 3
    notes = []
    for count in (3, 2):
        preset = preset_with(f"scene={{vehicles: {count}, rooms: 2}}")
        bring_to_life(scene, preset, lambda: None, notes.append)
    bodies = [obj for obj in bpy.data.collections["Traffic"].objects if not obj.parent]
    assert len(bodies) == Conditions.of(scene).vehicles == 2
    assert all(note.startswith("scene.rooms is ignored") for note in notes) and len(notes) == 2
    assert sum(obj.type == "LIGHT" for obj in scene.objects) > 10
    assert not any("influx_glow" in material for material in bpy.data.materials if material.users)


def test_a_scene_is_the_same_place_whoever_is_added_to_it():
    start_empty()
    bpy.ops.mesh.primitive_plane_add(size=12)
    scene = bpy.context.scene
    bare = fingerprint(scene)
    bring_to_life(scene, preset_with("scene.people=1"), lambda: read_surfaces(scene), print)
    identity = scene_identity(scene)
    assert identity["place"] == bare != identity["fingerprint"]


def test_an_unlit_scene_stays_dark_at_night_and_its_record_says_so(tmp_path):
    levels = {}
    for time in ("day", "night"):
        start_empty()
        bpy.ops.mesh.primitive_monkey_add()
        scene, preset = bpy.context.scene, preset_with(f"scene.time_of_day={time}", "render.samples=2")
        render_video(scene, preset, tmp_path / time, Progress(), set_up_shot(scene, preset, Progress()))
        record = json.loads((tmp_path / time / "video.json").read_text())
        assert record["scene"].get("time_of_day", "day") == time
        image = bpy.data.images.load(str(next((tmp_path / time / "Image").glob("*.png"))))
        levels[time] = np.reshape(image.pixels[:], (-1, 4))[:, :3].mean()
    assert 0.03 < levels["night"] < 0.7 * levels["day"]
    assert Conditions.of(scene) == Conditions()
