import hashlib

import bpy
import numpy as np
import pytest
from mathutils import Vector

from influx_addon.blender.worlds import WORLDS, build_world
from influx_addon.blender.worlds.sky import fair_sky
from influx_addon.errors import InfluxError


def build(name, seed):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    build_world(name, seed)
    return bpy.context.scene


def vertices(mesh):
    points = np.empty(3 * len(mesh.vertices), np.float32)
    mesh.vertices.foreach_get("co", points)
    return points.reshape(-1, 3)


def fingerprint(name, seed):
    build(name, seed)
    return hashlib.sha256(b"".join(vertices(mesh).tobytes() for mesh in bpy.data.meshes)).digest()


def triangle_count():
    return sum(len(mesh.polygons) for mesh in bpy.data.meshes)


def render(scene, place, folder):
    """Linear pixels of a tiny level view, bottom row first."""
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(scene.camera)
    scene.camera.location, scene.camera.rotation_euler = place, (np.pi / 2, 0, 0)
    scene.camera.data.lens = 14
    scene.render.engine = "CYCLES"
    scene.cycles.samples, scene.cycles.use_denoising = 8, False
    scene.render.resolution_x, scene.render.resolution_y = 32, 24
    scene.render.image_settings.file_format = "OPEN_EXR"
    scene.render.filepath = str(folder / "view.exr")
    bpy.ops.render.render(write_still=True)
    return np.reshape(bpy.data.images.load(scene.render.filepath).pixels[:], (24, 32, 4))[..., :3]


@pytest.mark.parametrize("name", WORLDS)
@pytest.mark.program
def test_the_seed_alone_decides_the_geometry(name):
    assert fingerprint(name, 1) == fingerprint(name, 1) != fingerprint(name, 13)


def test_an_unknown_world_is_refused_with_the_choices():
    with pytest.raises(InfluxError, match="indoors, nature, warehouse"):
        build_world("moon", 0)


@pytest.mark.parametrize("seed", range(4))
def test_a_room_is_closed_and_shows_only_the_fronts_of_its_solids(seed):
    scene = build("indoors", seed)
    assert scene.camera is None
    assert triangle_count() < 300_000
    depsgraph = bpy.context.evaluated_depsgraph_get()
    ways = [Vector(way).normalized() for way in np.random.default_rng(seed).normal(size=(300, 3))]
    hits = [scene.ray_cast(depsgraph, (0.6, -0.6, 1.6), way) for way in ways]
    assert np.mean([found and place.length < 6 for found, place, *_ in hits]) > 0.85
    sheets = ("Curtains", "Plant", "Lampshade", "Trees")
    for way, (found, _, normal, _, obj, _) in zip(ways, hits, strict=True):
        assert not found or obj.name.startswith(sheets) or normal.dot(way) < 0, obj.name


@pytest.mark.parametrize("seed", range(6))
def test_a_landscape_is_within_budget_and_hides_its_edge(seed):
    build("nature", seed)
    depsgraph = bpy.context.evaluated_depsgraph_get()
    assert triangle_count() < 400_000
    assert 3_000 < sum(instance.is_instance for instance in depsgraph.object_instances) < 30_000
    ground = bpy.data.objects["Ground"]
    eye = ground.ray_cast((0.1, 0.1, 100), (0, 0, -1))[1] + Vector((0, 0, 1.9))
    assert all(ground.ray_cast(eye, (np.cos(a), np.sin(a), 0.01))[0] for a in np.linspace(0, 2 * np.pi, 60))


def test_trees_stand_on_the_ground_and_out_of_the_water():
    build("nature", 6)
    assert "Lake" in bpy.data.objects
    ground = bpy.data.objects["Ground"]
    roots = [
        instance.matrix_world.translation.copy()
        for instance in bpy.context.evaluated_depsgraph_get().object_instances
        if instance.is_instance and instance.parent.name.startswith("Trees")
    ]
    assert len(roots) > 20
    for root in roots:
        assert root.z > 0
        assert ground.ray_cast((root.x, root.y, 500), (0, 0, -1))[1].z == pytest.approx(root.z, abs=0.15)


@pytest.mark.parametrize(("name", "height_m"), [("indoors", 1.6), ("nature", 5), ("warehouse", 1.6)])
@pytest.mark.program
def test_a_world_renders_lit_and_in_colour(name, height_m, tmp_path):
    pixels = render(build(name, 0), (0, 0, height_m), tmp_path)
    assert 0.03 < np.median(pixels) < 1
    assert (pixels[..., 0] - pixels[..., 2]).std() > 0.02


@pytest.mark.parametrize("seed", range(2))
def test_daylight_gives_a_blue_sky_and_a_high_unlinked_sun(seed, tmp_path):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    scene.world, sun = fair_sky(np.random.default_rng(seed))
    assert not sun.users_collection
    assert sun.rotation_euler.to_matrix()[2][2] >= np.sin(np.radians(30))
    red, _, blue = np.median(render(scene, (0, 0, 0), tmp_path)[14:], axis=(0, 1))
    assert blue > red > 0
