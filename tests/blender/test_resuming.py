"""Whole runs that stop and go on, after something has changed in between."""

import json
import os

import bpy
import numpy as np
import pytest
from batches import write_recipe
from room_videos import command, edit_record, frame_file
from staging import add_room, material

from influx_addon.io.png import write_png

TINY = [
    f"--set={text}" for text in ("video.frames=2", "video.width=32", "video.height=18", "render.samples=1")
]


def paint(path, level):
    write_png(path, np.full((4, 4, 3), level, np.uint8))
    return str(path)


@pytest.fixture
def room(scene, tmp_path):
    """A file whose walls show a tiled texture."""
    look = material("ShaderNodeBsdfDiffuse")
    node = look.node_tree.nodes.new("ShaderNodeTexImage")
    node.image = bpy.data.images.load(paint(tmp_path / "wall.1001.png", 120))
    node.image.source = "TILED"
    look.node_tree.links.new(node.outputs[0], look.node_tree.nodes["Diffuse BSDF"].inputs["Color"])
    add_room()[0].data.materials.append(look)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "room.blend"))
    return tmp_path / "room.blend"


def record_of(folder):
    return json.loads((folder / "video.json").read_text())


def test_a_render_goes_on_only_with_its_own_texture_and_blender(room, tmp_path, capfd):
    video = tmp_path / "video"

    def run(verb):
        return command(verb, room, "--out", video, *TINY), capfd.readouterr().err

    def pretend(**versions):
        edit_record(video, software=software | versions)

    run("plan")
    software = record_of(video)["software"]
    pretend(blender="4.2.0")
    assert run("render")[0] == 0
    assert record_of(video)["software"]["blender"] == bpy.app.version_string
    (lost := frame_file(video, "Image", 2, ".png")).unlink()

    pretend(blender="4.2.0")
    assert "rendered with Blender 4.2.0" in run("render")[1]
    pretend(numpy="1.0")
    paint(tmp_path / "wall.1001.png", 20)
    assert "wall.<UDIM>.png, which its scene reads" in run("render")[1]
    assert not lost.exists()

    paint(tmp_path / "wall.1001.png", 120)
    assert run("render")[0] == 0
    assert [later["numpy"] for later in record_of(video)["resumed_with"]] == [software["numpy"]]


@pytest.mark.program
def test_a_batch_names_an_edited_texture_and_mixes_no_two_versions_of_it(room, tmp_path, capfd):
    def run(count):
        entry = f"videos: [{{partition: a, scenes: room.blend, count: {count}}}]"
        return command("batch", write_recipe(tmp_path / "r.yaml", entry, frames=1), "--out", tmp_path / "set")

    assert run(1) == 0
    os.utime(paint(tmp_path / "wall.1001.png", 20), (2**32, 2**32))
    assert run(1) == 0
    assert "wall.1001.png was saved after a/room_000000" in capfd.readouterr().err
    assert run(2) == 1
    assert command("verify", tmp_path / "set") == 1
