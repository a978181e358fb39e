"""`path.look_at`, checked with OpenCV's projection and Blender's own rays."""

import bpy
import numpy as np
import pytest
from staging import Notes, add_box, add_room, link, preset, projected

from influx_addon.blender.rig.readback import read_labels
from influx_addon.blender.shot.path_keys import plan_path, plan_rest
from influx_addon.blender.shot.setup import set_up_shot
from influx_addon.blender.shot.subjects import bounds_over
from influx_addon.dataset.labels import column
from influx_addon.errors import InfluxError

FRAMES = 40


def settings(*overrides):
    return preset("video.fps=8", "path.look_at=Vase", "zoom.max_mm=50", *overrides, frames=FRAMES)


def plan(scene, *overrides):
    set_up_shot(scene, settings(*overrides), Notes())
    return read_labels(scene)


@pytest.fixture
def vase(scene):
    """In a room, beside a pillar that hides it from much of the floor."""
    add_room()
    add_box((0, 0, 1.3), (0.6, 1.2, 2.6))
    vase = add_box((1.2, 0, 1), (0.3, 0.3, 0.5))
    vase.name = "Vase"
    return vase


def move(obj, *places):
    for frame, obj.location in zip(np.linspace(1, FRAMES, len(places)), places, strict=True):
        obj.keyframe_insert("location", frame=frame)


def spots(scene, labels, obj):
    """Where the object lies in each picture, as shares of its sides. Nothing may hide it."""
    found = []
    for label in labels:
        scene.frame_set(label.scene_frame)
        centre, eye = np.array(obj.matrix_world.translation), label.T[:3, 3]
        assert scene.ray_cast(bpy.context.evaluated_depsgraph_get(), eye, centre - eye)[4] == obj
        assert (centre - eye) @ label.T[:3, 2] > 0
        found.append(projected(vars(label), centre)[0] / [96, 54])
    return np.array(found)


@pytest.mark.parametrize("moving", [pytest.param(False, marks=pytest.mark.program), True])
@pytest.mark.parametrize(
    "style",
    [
        "handheld",
        pytest.param("walking", marks=pytest.mark.program),
        pytest.param("vehicle", marks=pytest.mark.program),
        "dolly",
        "orbit",
    ],
)
def test_every_style_travels_and_keeps_the_subject_centred_and_unhidden(scene, vase, style, moving):
    if moving:
        move(vase, (1.2, 0.8, 1), (1.2, -1.2, 1), (-0.5, -1.3, 1))
    labels = plan(scene, f"path.style={style}")
    assert np.abs(spots(scene, labels, vase) - 0.5).max() < 0.1
    assert np.linalg.norm(np.ptp(column(labels, "T")[:, :3, 3], axis=0)) > 0.4


def test_the_camera_follows_a_parents_child_through_a_door(scene):
    add_room((10, 5, 2.6))
    for side in (-1, 1):
        add_box((0, side * 1.55, 1.3), (0.2, 1.9, 2.6))
    body = add_box((0, 0, 0.9), (0.4, 0.4, 1.7))
    body.parent = link("Vase")
    move(body.parent, (-2, 1.3, 0), (-1, 0, 0), (1, 0, 0), (2, -1.3, 0))
    assert np.abs(spots(scene, plan(scene), body) - 0.5).max() < 0.1


def test_waypoints_go_round_the_side_of_a_pillar_from_which_the_subject_is_seen(scene, vase):
    waypoints = [[0.3, 1.6, 1.4], [0.3, -1.6, 1.4]]
    labels = plan(scene, f"path.waypoints={waypoints}", "path.framing=right")
    assert np.abs(spots(scene, labels, vase) - [2 / 3, 0.5]).max() < 0.1
    assert column(labels, "T")[[0, -1], :3, 3] == pytest.approx(np.array(waypoints), abs=0.04)


def test_the_subject_lies_on_its_third_at_the_size_asked_for_and_in_focus(scene, vase):
    lens = "zoom.min_mm=35", "zoom.max_mm=35", "lens.f_number=2"
    labels = plan(scene, *lens, "path.style=orbit", "path.framing=left", "path.subject_size=0.7")
    assert np.abs(spots(scene, labels, vase) - [1 / 3, 0.5]).max() < 0.02
    corners = [vase.matrix_world @ vertex.co for vertex in vase.data.vertices]
    heights = [np.ptp(projected(vars(label), corners)[:, 1]) / 54 for label in labels]
    assert heights == pytest.approx([0.7] * FRAMES, rel=0.25)
    depths = np.array([(np.array(vase.location) - label.T[:3, 3]) @ label.T[:3, 2] for label in labels])
    assert np.median(np.abs(column(labels, "focus_distance") - depths)) < 0.25


def test_a_point_inside_a_model_stands_for_the_model(scene):
    cube = add_box((0, 0, 0), (2, 2, 2))
    assert np.abs(spots(scene, plan(scene, "path.look_at=[0, 0, 0]"), cube) - 0.5).max() < 0.1


def test_an_instanced_collection_is_framed_where_its_objects_stand(scene):
    group, box = bpy.data.collections.new("Group"), add_box((1, 0, 2), (1, 2, 3))
    scene.collection.objects.unlink(box)
    group.objects.link(box)
    copy = link("Copy", location=(10, 0, 0))
    copy.instance_type, copy.instance_collection = "COLLECTION", group
    assert bounds_over(scene, copy, [1]) == pytest.approx(np.array([[[10.5, -1, 0.5], [11.5, 1, 3.5]]]))


@pytest.mark.program
def test_the_rest_of_a_path_and_a_replanned_stretch_keep_the_subject(scene, vase):
    plan(scene)
    scene.frame_end += 20
    plan_rest(scene, settings())
    plan_path(scene, settings("video.seed=3"), frames=(10, 35))
    assert np.abs(spots(scene, read_labels(scene), vase) - 0.5).max() < 0.2


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("path.look_at=vaze", "no such object. Did you mean Vase"),
        ("path.look_at=Ghost", "Ghost is disabled in renders"),
        ("path.look_at=Gem", "keeps Gem in view"),
        ("path.look_at=[1, 2]", "an object's name, or a point"),
        ("path.waypoints=[[1.2, 1.5, 1.4], [-1.5, 0, 1.4]]", "Vase is hidden from waypoint 2"),
    ],
)
def test_a_subject_that_is_missing_or_cannot_be_seen_is_refused(scene, vase, setting, message):
    gem, ghost = add_box((0, 0, 1), (0.1, 0.1, 0.1)), add_box((1, 1, 1), (0.1, 0.1, 0.1))
    gem.name, ghost.name, ghost.hide_render = "Gem", "Ghost", True
    with pytest.raises(InfluxError, match=message):
        plan(scene, setting)


@pytest.mark.parametrize("frames", [1, pytest.param(2, marks=pytest.mark.program)])
def test_the_shortest_videos_frame_their_subject_and_can_be_lengthened_by_a_frame(scene, vase, frames):
    plan(scene, f"video.frames={frames}")
    scene.frame_end += 1
    plan_rest(scene, settings())
    assert np.abs(spots(scene, read_labels(scene), vase) - 0.5).max() < 0.2
