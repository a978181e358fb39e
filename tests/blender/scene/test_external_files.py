"""Whatever file a scene reads, an edit of it shows in the scene's identity."""

import os

import bpy
import numpy as np
import pytest
from staging import add_box, link, material

from influx_addon.blender.scene.external_files import files_near
from influx_addon.blender.scene.fingerprint import scene_identity
from influx_addon.dataset.provenance import last_saved, scene_difference
from influx_addon.io.png import write_png


def paint(path, level=10):
    write_png(path, np.full((4, 4, 3), level, np.uint8))
    return str(path)


def node_on_a_box(kind):
    look = material("ShaderNodeBsdfDiffuse")
    add_box((0, 4, 1), (1, 1, 1)).data.materials.append(look)
    return look.node_tree.nodes.new(kind)


def texture(path, source):
    image = node_on_a_box("ShaderNodeTexImage").image = bpy.data.images.load(paint(path))
    image.source = source
    return image


def still(folder):
    texture(folder / "wall.png", "FILE")
    return "wall.png"


def tiles(folder):
    texture(folder / "wall.1001.png", "TILED").tiles.new(1002)
    return "wall.1002.png"


def sequence(folder):
    texture(folder / "screen_0001.png", "SEQUENCE")
    return "screen_0002.png"


def light_profile(folder):
    node = node_on_a_box("ShaderNodeTexIES")
    node.mode, node.filepath = "EXTERNAL", str(folder / "lamp.ies")
    return "lamp.ies"


def volumes(folder):
    smoke = link("Smoke", bpy.data.volumes.new("Smoke"), (0, 0, 0)).data
    smoke.filepath, smoke.is_sequence = str(folder / "smoke1.vdb"), True
    return "smoke12.vdb"


def mesh_cache(folder):
    cache = add_box((0, 4, 1), (1, 1, 1)).modifiers.new("Cache", "MESH_CACHE")
    cache.cache_format, cache.filepath = "PC2", str(folder / "flag.pc2")
    return "flag.pc2"


def baked_nodes(folder):
    add_box((0, 4, 1), (1, 1, 1)).modifiers.new("Nodes", "NODES").bake_directory = str(folder / "bake")
    (folder / "bake/blobs").mkdir(parents=True)
    return "bake/blobs/00001.blob"


@pytest.mark.parametrize("use", [still, tiles, sequence, light_profile, volumes, mesh_cache, baked_nodes])
def test_an_edit_of_a_file_counts_and_one_beside_it_does_not(scene, tmp_path, use):
    file = tmp_path / use(tmp_path)
    paint(file)
    before = scene_identity(scene)
    paint(file)
    paint(tmp_path / "other_0002.png")
    assert scene_identity(scene) == before
    paint(file, 200)
    assert scene_difference(before, scene_identity(scene))
    assert str(tmp_path) not in str(before)


def test_paint_that_is_not_saved_and_a_script_in_a_text_count(scene, tmp_path):
    image = texture(tmp_path / "wall.png", "FILE")
    text = node_on_a_box("ShaderNodeTexIES").ies = bpy.data.texts.new("profile")
    before = scene_identity(scene)
    image.pixels[0] = 1
    painted = scene_identity(scene)
    assert "wall.png" in scene_difference(before, painted)
    text.write("IESNA")
    assert scene_identity(scene)["files"]["profile"] != painted["files"]["profile"]


def test_settings_that_change_the_pixels_count_and_the_fingerprint_stays(scene, tmp_path):
    image = texture(tmp_path / "wall.png", "FILE")
    edits = [
        (scene.cycles, "diffuse_bounces", 1),
        (scene.render, "use_simplify", True),
        (scene.objects["Box"], "visible_glossy", False),
        (image, "alpha_mode", "NONE"),
    ]
    for owner, name, value in edits:
        before = scene_identity(scene)
        setattr(owner, name, value)
        assert "render settings" in scene_difference(before, scene_identity(scene))


def test_the_file_of_a_scene_that_was_saved_last_is_found_without_opening_it(scene, tmp_path):
    (blend := tmp_path / "project/scenes/room.blend").parent.mkdir(parents=True)
    blend.touch()
    edited = tmp_path / "project" / tiles(tmp_path / "project")
    paint(edited)
    still(tmp_path)
    record = {"reads": files_near(blend)}
    assert record["reads"] == ["../wall.1001.png", "../wall.1002.png"]
    os.utime(edited, (2**32, 2**32))
    assert last_saved(record, blend).samefile(edited)
