"""Rays see what Cycles renders."""

import bpy
import numpy as np
import pytest
from staging import add_box, add_camera, link, material

from influx_addon.blender.scene.surfaces import read_surfaces, stands_still
from influx_addon.errors import InfluxError

AHEAD = np.array([0.0, 1.0, 0.0])


def ahead(scene, frames=0, x=0.0):
    return read_surfaces(scene).cast(np.array([x, 0.0, 0.01]), AHEAD, np.array(frames)).distance.tolist()


@pytest.fixture
def walled(scene):
    """A wall 10 m ahead, over 3 frames."""
    scene.frame_end = 3
    add_box((0, 10.5, 0), (50, 1, 50))
    return scene


def slide(obj, path="location"):
    for frame in (1, 2, 3):
        obj.location.y = 2 + frame
        obj.keyframe_insert(path, frame=frame)


def test_rays_follow_render_visibility_not_the_viewports(walled):
    add_box((0, 2, 0), (1, 1, 1)).hide_render = True
    add_box((0, 3, 0), (1, 1, 1)).visible_camera = False
    hidden = bpy.data.collections.new("Hidden")
    walled.collection.children.link(hidden)
    hidden.hide_render = True
    box = add_box((0, 4, 0), (1, 1, 1))
    walled.collection.objects.unlink(box)
    hidden.objects.link(box)
    add_box((0, 6, 0), (1, 1, 1)).hide_viewport = True
    assert ahead(walled) == pytest.approx(5.5)


def test_rays_see_modifiers_as_the_render_applies_them(walled):
    box = add_box((0, 5, 0), (1, 1, 1))
    for offset, in_viewport in ((-2, False), (-1.4, True)):
        array = box.modifiers.new("Array", "ARRAY")
        array.relative_offset_displace = (0, offset, 0)
        array.show_viewport, array.show_render = in_viewport, not in_viewport
    assert ahead(walled) == pytest.approx(2.5)


def test_fog_and_invisible_boxes_are_not_surfaces_but_glass_is(walled):
    add_box((0, 2, 0), (1, 1, 1), material("ShaderNodeVolumeScatter", "Volume"))
    add_box((0, 4, 0), (1, 1, 1), material("ShaderNodeBsdfTransparent"))
    add_box((0, 6, 0), (1, 1, 1), material("ShaderNodeBsdfGlass"))
    assert ahead(walled) == pytest.approx(5.5)


def test_rays_see_a_moving_object_where_it_is_at_each_frame(walled):
    slide(add_box((0, 0, 0), (1, 1, 1)))
    walled.frame_set(2)
    assert ahead(walled, [0, 1, 2]) == pytest.approx([2.5, 3.5, 4.5])
    assert (walled.frame_current, walled.camera) == (2, None)


def test_rays_see_an_object_only_once_it_appears(walled):
    box = add_box((0, 3, 0), (1, 1, 1))
    for frame, box.hide_render in ((1, True), (2, False), (3, True)):
        box.keyframe_insert("hide_render", frame=frame)
    assert ahead(walled, [0, 1, 2]) == pytest.approx([10, 2.5, 10])


def test_rays_see_a_mesh_that_deforms(walled):
    box = add_box((0, 5, 0), (1, 1, 1))
    push = box.modifiers.new("Push", "DISPLACE")
    push.direction, push.mid_level = "Y", 0
    for frame, push.strength in ((1, 0), (2, 1), (3, 3)):
        push.keyframe_insert("strength", frame=frame)
    assert ahead(walled, [0, 1, 2]) == pytest.approx([4.5, 5.5, 7.5])


def test_rays_see_what_moves_inside_an_instanced_collection(walled):
    box = add_box((0, 0, 0), (1, 1, 1))
    slide(box)
    walled.collection.objects.unlink(box)
    instancer = link("Instancer", location=(4, 1, 0))
    instancer.instance_type, instancer.instance_collection = "COLLECTION", bpy.data.collections.new("Parts")
    instancer.instance_collection.objects.link(box)
    assert ahead(walled, [0, 1, 2], x=4) == pytest.approx([3.5, 4.5, 5.5])
    assert ahead(walled, 0, x=0) == pytest.approx(10)


def test_rays_see_a_body_that_physics_moves(walled):
    walled.frame_end, walled.gravity = 12, (0, 20, 0)
    bpy.context.view_layer.objects.active = add_box((0, 2, 0), (1, 1, 1))
    bpy.ops.rigidbody.object_add()
    first, last = ahead(walled, [0, 11])
    assert last - first == pytest.approx(0.5 * 20 * (11 / 24) ** 2, rel=0.1)


def test_lengths_are_metres_whatever_the_unit(walled):
    walled.unit_settings.scale_length = 0.01
    assert ahead(walled) == pytest.approx(0.1)


def test_shared_meshes_give_the_hits_that_blenders_own_ray_cast_gives(scene):
    rng = np.random.default_rng(0)
    bpy.ops.mesh.primitive_monkey_add()
    mesh = bpy.context.object.data
    for _ in range(150):
        copy = link("Copy", mesh, rng.uniform(-12, 12, 3))
        copy.rotation_euler, copy.scale = (
            rng.uniform(0, 6, 3),
            rng.uniform(0.4, 2.5, rng.choice([1, 3])) * [rng.choice([-1, 1]), 1, 1],
        )
    add_box((0, 0, -13), (60, 60, 1))
    origins, directions = rng.uniform(-12, 12, (600, 3)), rng.normal(size=(600, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    surfaces = read_surfaces(scene)
    hits = surfaces.cast(origins, directions, 0)
    depsgraph = bpy.context.evaluated_depsgraph_get()
    theirs = [scene.ray_cast(depsgraph, *ray) for ray in zip(origins, directions, strict=True)]
    distance = np.array(
        [np.linalg.norm(o - hit[1]) if hit[0] else np.inf for hit, o in zip(theirs, origins, strict=True)]
    )
    assert 0.3 < np.isfinite(distance).mean() < 0.9
    assert hits.distance == pytest.approx(distance, abs=1e-3)
    # Blender's ray cast bends the normals of unevenly scaled objects the wrong way.
    even = np.array([hit[0] and np.ptp(np.abs(hit[4].scale)) == 0 for hit in theirs])
    assert np.abs(hits.normal - [hit[2] for hit in theirs])[even].max() < 1e-2
    assert not surfaces.clear(origins, 0, 0.5)[distance < 0.5].any()


def test_a_scene_with_nothing_to_see_is_refused(scene):
    add_camera()
    add_box((0, 2, 0), (1, 1, 1)).hide_render = True
    with pytest.raises(InfluxError, match="is empty"):
        read_surfaces(scene)


def _keyed(owner, path):
    for frame in (1, 3):
        owner.keyframe_insert(path, frame=frame)


CHANGES = {
    "the camera alone": lambda box, camera: None,
    "a keyed box": lambda box, camera: _keyed(box, "location"),
    "a box that only renders show": lambda box, camera: (
        _keyed(box, "location"),
        setattr(box, "hide_viewport", True),
    ),
    "a box on the camera": lambda box, camera: setattr(box, "parent", camera),
    "a wave": lambda box, camera: box.modifiers.new("Wave", "WAVE"),
    "a keyed colour": lambda box, camera: _keyed(
        next(n for n in box.active_material.node_tree.nodes if n.type == "EMISSION").inputs[0],
        "default_value",
    ),
    "a keyed exposure": lambda box, camera: _keyed(bpy.context.scene.view_settings, "exposure"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_scene_stands_still_if_only_its_camera_depends_on_time(scene, change):
    box, camera = add_box((0, 3, 0), (1, 1, 1), material("ShaderNodeEmission")), add_camera((0, 0, 0))
    _keyed(camera, "location")
    _keyed(camera.data, "lens")
    CHANGES[change](box, camera)
    assert stands_still(scene) == (change == "the camera alone")
