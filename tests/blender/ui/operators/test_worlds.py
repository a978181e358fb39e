import bpy
import pytest
import staging

from influx_addon.blender.ui.operators.worlds import THUMBNAILS
from influx_addon.blender.ui.stage import has_nothing_to_film
from influx_addon.blender.world_names import WORLDS

ops = bpy.ops.influx


def test_every_world_has_a_picture():
    assert {path.stem for path in THUMBNAILS.glob("*.jpg")} == set(WORLDS)


@pytest.mark.program
def test_the_default_file_gets_a_world_and_a_shot_and_loses_nothing():
    bpy.ops.wm.read_homefile(use_factory_startup=True)
    scene = bpy.context.scene
    scene.frame_end, sky = 4, scene.world
    assert has_nothing_to_film(scene)
    ops.add_world(world="indoors", seed=1)
    assert not has_nothing_to_film(scene)
    assert scene.objects["Cube"].hide_render and sky.use_fake_user
    assert 0.5 < scene.camera.location.z < 2.5
    assert not scene.influx.size_warning


def test_a_second_world_replaces_the_first_but_for_what_the_artist_made(scene):
    camera = staging.add_camera((1, 2, 3))
    ops.add_world(world="indoors", seed=1)
    count, (collection,) = len(bpy.data.meshes), scene.collection.children
    ops.add_world(world="indoors", seed=1)
    assert len(bpy.data.meshes) == count
    (collection,) = scene.collection.children
    shelf, model = [obj for obj in collection.objects if obj.type == "MESH"][:2]
    vase, duplicate = staging.link("Vase", None), model.copy()
    vase.parent = shelf
    collection.objects.link(duplicate)
    ops.add_world(world="indoors", seed=2)
    assert set(collection.objects) == {shelf, duplicate}
    assert vase.parent == shelf and tuple(camera.location) == (1, 2, 3)
