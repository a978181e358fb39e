"""Added people, checked on the meshes that Blender evaluates."""

import json

import bpy
import numpy as np
import pytest
from staging import Notes, add_box, add_camera, add_room, material, preset

from influx_addon.blender.people.adding import add_people, remove_people
from influx_addon.blender.rig.readback import read_labels
from influx_addon.blender.scene.fingerprint import fingerprint
from influx_addon.blender.scene.surfaces import read_surfaces
from influx_addon.blender.scene.timeline import set_scene_values
from influx_addon.blender.shot.setup import set_up_shot
from influx_addon.errors import InfluxError


def meshes(scene, frames=None):
    """For each person, (frames, vertices, 3) in the world."""
    people = [obj for obj in scene.objects if obj.get("influx_class") == "person"]
    found = [[] for _ in people]
    for frame in frames or range(scene.frame_start, scene.frame_end + 1):
        scene.frame_set(frame)
        for person, track in zip(people, found, strict=True):
            posed = person.evaluated_get(bpy.context.evaluated_depsgraph_get())
            points = np.empty((len(posed.data.vertices), 3), np.float32)
            posed.data.attributes["position"].data.foreach_get("vector", points.ravel())
            matrix = np.array(posed.matrix_world)
            track.append(points @ matrix[:3, :3].T + matrix[:3, 3])
    return [np.array(track) for track in found]


def yard(size=(6, 6)):
    """Ground at z = 0, with a camera that looks down on it."""
    add_box((0, 0, -0.5), (*size, 1))
    add_camera((0, -5, 3), (1.0, 0, 0))


def populate(scene, *overrides, frames=12):
    settings = preset("scene.people=1", "video.fps=3", "path.style=keep", *overrides, frames=frames)
    set_scene_values(scene, settings)
    return add_people(scene, settings, read_surfaces(scene))


def test_people_keep_off_walls_furniture_each_other_and_the_camera_and_do_not_slide(scene):
    add_room((7, 6, 2.6), boxes=8)
    add_box((0, 0, 0.73), (1.2, 0.8, 0.04))
    set_up_shot(scene, preset("scene.people=3", "video.fps=12", frames=24), Notes())
    eyes = np.array([label.T[:3, 3] for label in read_labels(scene)])
    people = meshes(scene)
    assert len(people) == 3
    assert max(np.ptp(points.mean(axis=1), axis=0).max() for points in people) > 1
    for points in people:
        assert (np.abs(points[..., :2]) < (3.5, 3)).all()
        assert not (np.abs(points[..., :2]) < (0.6, 0.4)).all(axis=-1).any()
        assert np.linalg.norm(points - eyes[:, None], axis=-1).min() > 0.3
        assert np.abs(points[..., 2].min(axis=1)).max() < 0.001
        planted = (points[1:, :, 2] < 1e-5) & (points[:-1, :, 2] < 1e-5)
        assert np.linalg.norm(np.diff(points, axis=0), axis=-1)[planted].max() < 0.002
    middles = np.array([points[..., :2].mean(axis=1) for points in people])
    assert np.linalg.norm(middles - np.roll(middles, 1, axis=0), axis=-1).min() > 0.55


def test_a_followed_person_stays_in_the_middle_of_the_picture_and_in_focus(scene):
    add_room((8, 7, 2.6), boxes=10)
    lens = ("zoom.min_mm=30", "zoom.max_mm=30", "lens.f_number=2.8")
    set_up_shot(scene, preset("scene.people=1", "video.seed=1", "video.fps=6", *lens, frames=24), Notes())
    labels, [points] = read_labels(scene), meshes(scene)
    heads = points[:, points[0, :, 2] > points[0, :, 2].max() - 0.3].mean(axis=1)
    assert np.ptp(heads, axis=0).max() > 1
    local = np.array(
        [(head - label.T[:3, 3]) @ label.T[:3, :3] for head, label in zip(heads, labels, strict=True)]
    )
    assert np.abs(local[:, 0] / local[:, 2]).max() < 0.2
    assert np.median(np.abs([label.focus_distance for label in labels] / local[:, 2] - 1)[-12:]) < 0.1


def test_rays_meet_a_person_where_their_mesh_is_at_each_frame(scene):
    yard()
    surfaces = populate(scene, "scene.metres_per_unit=2")
    points = 2 * meshes(scene)[0][:, ::50]
    assert np.ptp(points[0, :, 2]) == pytest.approx(1.75, abs=0.2)
    frames = np.arange(len(points))
    assert not surfaces.clear(points, frames[:, None], 0.1).any()
    chests = points.mean(axis=1) * (1, 1, 0) + (0, 0, 1.2)
    assert surfaces.clear(np.add(chests, (0, 0, 1.2)), frames, 0.4).all()
    assert surfaces.cast(np.add(chests, (0, 0, 2)), np.array([0, 0, -1.0]), frames).distance.max() < 2


def test_a_seed_gives_the_same_people_and_they_leave_nothing_behind(scene):
    yard()
    surfaces = populate(scene, "scene.people=0")
    bare, blocks = fingerprint(scene), len(bpy.data.user_map())
    looks = []
    for seed in (0, 1, 0):
        surfaces = populate(scene, f"video.seed={seed}")
        looks.append(fingerprint(scene))
        populate(scene, "scene.people=0")
        assert fingerprint(scene) == looks[-1]
        remove_people(scene, surfaces)
        assert (fingerprint(scene), len(bpy.data.user_map())) == (bare, blocks)
    assert looks[0] == looks[2] != looks[1]


def test_people_keep_to_walkways_out_of_water_and_out_of_the_way_of_what_moves(scene):
    yard((12, 6))
    scene["influx_walkways"] = json.dumps([{"polygon": [[-6, -1], [6, -1], [6, 1], [-6, 1]], "height": 0}])
    water = material("ShaderNodeBsdfDiffuse")
    water.name = "Water"
    add_box((-4, 0, 0), (4, 6, 0.02), water)
    cart = add_box((2.5, -3, 0.6), (1, 1, 1))
    for frame, y in ((1, -3), (24, 3)):
        cart.location.y = y
        cart.keyframe_insert("location", frame=frame)
    populate(scene, "scene.people=2", frames=24)
    for points in meshes(scene):
        assert (np.abs(points[..., 1]) < 1.1).all()
        assert points[..., 0].min() > -2.1 and (np.abs(points[..., 0] - 2.5) > 0.5).all()


def test_a_person_who_was_moved_out_of_the_collection_stays_with_their_armature(scene):
    yard()
    surfaces = populate(scene)
    before, person = meshes(scene, [5]), scene.objects["Person 1"]
    person.users_collection[0].objects.unlink(person)
    scene.collection.objects.link(person)
    remove_people(scene, surfaces)
    assert np.array_equal(meshes(scene, [5]), before)


def test_a_scene_with_no_ground_is_refused_and_one_with_little_gets_fewer_people(scene):
    add_camera((0, -5, 3), (1.0, 0, 0))
    add_box((0, 0, 0), (0.5, 0.5, 0.5))
    with pytest.raises(InfluxError, match=r"no free ground.*scene\.people"):
        populate(scene)
    populate(scene, "scene.people=[0, 3]", "video.seed=1")
    assert not meshes(scene, [1])
    add_box((0, 2, -0.5), (2.2, 2.2, 1))
    notes, settings = [], preset("scene.people=9", "path.style=keep", frames=12)
    add_people(scene, settings, read_surfaces(scene), notes.append)
    assert 0 < (count := len(meshes(scene, [1]))) < 4
    assert notes == [f"the scene has room for {count} of 9 people"]
