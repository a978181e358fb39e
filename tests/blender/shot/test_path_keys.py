"""Planned paths, checked with Blender's own geometry queries."""

import bpy
import numpy as np
import pytest
from mathutils.bvhtree import BVHTree
from staging import Notes, add_box, add_room, link, preset

from influx_addon.blender.rig.readback import read_labels
from influx_addon.blender.scene.opening import open_scene
from influx_addon.blender.shot.path_keys import plan_path, plan_rest, unplanned_frames
from influx_addon.blender.shot.setup import set_up_shot
from influx_addon.dataset.labels import column
from influx_addon.errors import InfluxError
from influx_addon.motion.lens import draw_zoom

FRAMES = 60


def plan(scene, *overrides, seed=0):
    settings = preset("video.fps=8", f"video.seed={seed}", *overrides, frames=FRAMES)
    notes = Notes()
    set_up_shot(scene, settings, notes)
    return read_labels(scene), settings, notes.lines


def places(labels):
    return column(labels, "T")[:, :3, 3]


def world_tree(scene):
    vertices, faces = [], []
    for obj in (obj for obj in scene.objects if obj.type == "MESH"):
        faces += [[len(vertices) + index for index in face.vertices] for face in obj.data.polygons]
        vertices += [obj.matrix_world @ vertex.co for vertex in obj.data.vertices]
    return BVHTree.FromPolygons(vertices, faces)


def assert_good(scene, labels, *, travel, clearance=0.3, unit=1.0, sky=0.6):
    tree, positions = world_tree(scene), places(labels) / unit
    assert min(tree.find_nearest(place)[3] for place in positions) * unit >= clearance
    assert np.linalg.norm(np.ptp(positions, axis=0)) * unit > travel
    grid = np.stack(
        [*np.meshgrid(np.linspace(2, 94, 14), np.linspace(2, 52, 8)), np.ones((8, 14))], -1
    ).reshape(-1, 3)
    for label, place in zip(labels, positions, strict=True):
        hits = [tree.ray_cast(place, ray) for ray in grid @ np.linalg.inv(label.K).T @ label.T[:3, :3].T]
        faces = [hit[2] for hit in hits if hit[2] is not None]
        assert len(faces) >= (1 - sky) * len(grid)
        assert np.bincount(faces).max() < 0.97 * len(grid)
    # No jerks: under 1 g.
    assert np.linalg.norm(np.diff(positions * unit, 2, axis=0), axis=1).max() * 8**2 < 9.8


@pytest.mark.parametrize("style", ["handheld", "walking", "vehicle", "dolly", "orbit"])
def test_every_style_travels_inside_a_room_and_keeps_its_clearance(scene, style):
    add_room()
    labels, settings, _ = plan(scene, f"path.style={style}")
    assert_good(scene, labels, travel=1)
    assert (np.abs(places(labels) - [0, 0, 1.3]) < [3, 2.5, 1.3]).all()
    assert column(labels, "LFL") == pytest.approx(draw_zoom(settings).sample(FRAMES), rel=1e-5)


def test_a_dolly_is_straight_and_an_orbit_is_round(scene):
    add_room()
    line = places(plan(scene, "path.style=dolly")[0])
    assert np.linalg.svd(line - line.mean(axis=0))[1][1] < 1e-3
    arc = places(plan(scene, "path.style=orbit")[0])[:, :2]
    fit = np.linalg.lstsq(np.column_stack([2 * arc, np.ones(FRAMES)]), (arc**2).sum(axis=1), rcond=None)[0]
    assert np.ptp(np.linalg.norm(arc - fit[:2], axis=1)) < 0.01


def test_a_room_whose_normals_point_outwards_is_entered_but_its_pillar_is_not(scene):
    add_room(inward=False)
    add_box((0, 0, 1.3), (2, 1.6, 2.6))
    for seed in range(3):
        positions = places(plan(scene, seed=seed)[0])
        assert (np.abs(positions[:, :2]) < [3, 2.5]).all()
        assert (np.abs(positions[:, :2]) > [1, 0.8]).any(axis=1).all()


def test_the_camera_is_inside_a_house_and_not_in_its_fenced_yard(scene):
    add_room()
    add_box((0, 0, 1.3), (6.3, 5.3, 2.9))
    add_box((0, 0, -0.65), (200, 200, 1))
    for side in (-6, 6):
        add_box((side, 0, 1), (0.1, 12, 2.3))
        add_box((0, side, 1), (12, 0.1, 2.3))
    for seed in range(3):
        assert (np.abs(places(plan(scene, seed=seed)[0]) - [0, 0, 1.3]) < [3, 2.5, 1.3]).all()


def test_the_camera_stays_out_of_a_large_solid(scene):
    add_box((0, 0, -0.5), (40, 40, 1))
    add_box((0, 0, 2), (5, 5, 4))
    for seed in range(3):
        labels = plan(scene, seed=seed)[0]
        assert_good(scene, labels, travel=1)
        assert (np.abs(places(labels) - [0, 0, 2]) > [2.5, 2.5, 2]).any(axis=1).all()


@pytest.mark.parametrize("boxes", [0, 8])
def test_a_tiny_room_gets_a_path(scene, boxes):
    add_room((1.3, 1.2, 2.2), boxes=boxes)
    assert_good(scene, plan(scene)[0], travel=0.15)


def test_a_closet_is_refused_with_the_way_out(scene):
    add_room((0.5, 0.5, 2), boxes=0)
    with pytest.raises(InfluxError, match=r"No path with 0.3 m clearance fits .* Lower path.clearance_m"):
        plan(scene)


@pytest.mark.parametrize("size", [0.3, 2, 6])
def test_a_model_with_no_floor_is_seen_from_outside_in_every_frame(scene, size):
    bpy.ops.mesh.primitive_monkey_add(size=size)
    labels, _, notes = plan(scene)
    assert_good(scene, labels, travel=0.2, sky=0.995)
    assert "has no floor" in notes[0]
    tree = world_tree(scene)
    assert all(tree.ray_cast(place, place)[0] is None for place in places(labels))


def test_a_fisheye_comes_close_to_a_model(scene):
    add_box((0, 0, 0), (4, 4, 4))
    labels = plan(scene, "lens.model=fisheye", "lens.fisheye_view_deg=200", "video.frames=4")[0]
    # The frame is 112° high, and from here the cube's nearest face alone spans 70° of that.
    assert np.linalg.norm(places(labels), axis=1).max() < 2 + 2 / np.tan(np.radians(35))


def test_a_scene_in_millimetres_far_from_the_origin_gets_a_path(scene):
    scene.unit_settings.scale_length = 0.001
    for obj in add_room(scale=1000):
        obj.location = np.add(obj.location, [3e6, -2e6, 5e4])
    labels = plan(scene)[0]
    assert_good(scene, labels, travel=1, unit=0.001)
    assert (np.abs(places(labels) - [3000, -2000, 51.3]) < [3, 2.5, 1.3]).all()
    assert 0.3 < column(labels, "near").min() < column(labels, "far").max() < 9


def test_a_forest_of_instances_gets_a_path(scene):
    add_box((0, 0, -0.5), (400, 400, 1))
    mesh = bpy.data.meshes.new("Places")
    spots = np.random.default_rng(0).uniform(-150, 150, (10_000, 3)) * [1, 1, 0] + [0, 0, 1]
    mesh.from_pydata(spots.tolist(), [], [])
    bpy.ops.mesh.primitive_ico_sphere_add(subdivisions=5, radius=0.6)
    bpy.context.object.parent = link("Forest", mesh)
    bpy.context.object.parent.instance_type = "VERTS"
    positions = places(plan(scene)[0])
    assert np.linalg.norm(positions[:, None] - spots, axis=2).min() > 0.6 + 0.29
    assert np.linalg.norm(np.ptp(positions, axis=0)) > 1


def test_the_camera_keeps_clear_of_what_moves(scene):
    add_room()
    cart = add_box((0, 0, 1.3), (0.8, 2.2, 2.6))
    for frame, cart.location.x in ((1, -2), (FRAMES, 2)):
        cart.keyframe_insert("location", frame=frame)
    for seed in range(3):
        for label in plan(scene, seed=seed)[0]:
            scene.frame_set(label.scene_frame)
            gap = np.maximum(np.abs(label.T[:2, 3] - cart.location[:2]) - [0.4, 1.1], 0)
            assert np.linalg.norm(gap) >= 0.3


def test_a_path_passes_its_waypoints_and_goes_round_what_lies_between(scene):
    add_room()
    add_box((0, 0, 1.3), (0.5, 1.5, 2.6))
    waypoints = [[-1.8, 0, 1.4], [1.8, 0, 1.2], [1.6, 1.2, 1.6]]
    labels = plan(scene, f"path.waypoints={waypoints}")[0]
    assert_good(scene, labels, travel=3)
    assert np.linalg.norm(places(labels)[:, None] - waypoints, axis=2).min(axis=0).max() < 0.04
    with pytest.raises(InfluxError, match="Waypoint 2 is inside a solid"):
        plan(scene, "path.waypoints=[[-1.8, 0, 1.4], [0, 0, 1]]")


def test_a_path_stays_inside_its_box(scene):
    add_room()
    positions = places(plan(scene, "path.box=[[2, 1.5, 0.6], [0, -1, 1.0]]")[0])
    assert ((positions >= [0, -1, 0.6]) & (positions <= [2, 1.5, 1.0])).all()


def test_replanning_a_range_changes_nothing_outside_it(scene):
    add_room()
    before, settings, _ = plan(scene)
    plan_path(scene, settings.changed({"video.seed": 5}), frames=(15, 45))
    after = read_labels(scene)
    change = np.abs(column(after, "T") - column(before, "T")).max(axis=(1, 2))
    assert max(change[:15].max(), change[44:].max()) < 1e-5
    assert change[15:44].max() > 0.05
    assert_good(scene, after, travel=1)


@pytest.mark.parametrize("style", ["dolly", pytest.param("handheld", marks=pytest.mark.program)])
def test_a_lengthened_timeline_holds_the_camera_until_the_rest_is_planned(scene, style):
    add_room()
    scene.frame_start = 21
    labels, settings, _ = plan(scene, f"path.style={style}", "zoom.max_mm=30")
    assert unplanned_frames(scene) == 0
    scene.frame_start, scene.frame_end = 5, 110
    T = column(labels, "T")
    assert unplanned_frames(scene) == 46
    assert column(read_labels(scene), "T") == pytest.approx(np.pad(T, [(16, 30), (0, 0), (0, 0)], "edge"))
    plan_rest(scene, settings)
    after = read_labels(scene)
    assert unplanned_frames(scene) == 0
    assert column(after, "T")[16:76] == pytest.approx(T, abs=1e-5)
    assert_good(scene, after[76:], travel=0.3)
    assert_good(scene, after, travel=1)
    speed = np.diff(places(after), axis=0) * 8
    assert np.linalg.norm(speed[[15, 75]] - speed[[16, 74]], axis=1).max() < 0.3


@pytest.mark.program
@pytest.mark.parametrize("style", ["dolly", "handheld"])
def test_a_camera_on_waypoints_does_not_walk_backwards(scene, style):
    add_room()
    for seed in range(2):
        route = "path.waypoints=[[-1.8, -1, 1.4], [1.5, -1, 1.4], [1.6, 1.2, 1.4]]"
        T = column(plan(scene, route, f"path.style={style}", seed=seed)[0], "T")
        steps = np.gradient(T[:, :3, 3], axis=0)
        assert ((steps * T[:, :3, 2]).sum(axis=1) > -0.2 * np.linalg.norm(steps, axis=1)).all()


@pytest.mark.program
def test_the_rest_of_a_path_round_a_model_goes_on_round_it(scene):
    bpy.ops.mesh.primitive_monkey_add()
    settings = plan(scene)[1]
    scene.frame_end += 40
    plan_rest(scene, settings)
    assert_good(scene, read_labels(scene)[FRAMES - 2 :], travel=1, sky=0.995)


@pytest.mark.parametrize("frames", [1, 2, 3])
def test_the_shortest_videos_are_planned(scene, frames):
    add_room()
    set_up_shot(scene, preset(frames=frames), Notes())
    assert np.isfinite(column(read_labels(scene), "alpha")).sum() == frames


@pytest.mark.parametrize("name", ["dream-apartment.glb", "japanese-bridge-garden.glb"])
def test_the_shared_scenes_get_a_path(shared_data, name):
    scene = open_scene(shared_data / "scenes" / name)
    labels = plan(scene)[0]
    assert_good(scene, labels, travel=1)
    assert (places(labels)[:, 2] < 2.4).all() or "garden" in name
