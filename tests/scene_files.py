"""Scene files for tests of the importers, and measurements on what Blender made of them."""

import bpy
import numpy as np
from staging import add_camera

from influx_addon.blender.scene.opening import check_assets, open_scene

EXPORTERS = {
    ".glb": "export_scene.gltf",
    ".fbx": "export_scene.fbx",
    ".obj": "wm.obj_export",
    ".ply": "wm.ply_export",
    ".stl": "wm.stl_export",
    ".abc": "wm.alembic_export",
    **dict.fromkeys((".usda", ".usdc", ".usdz"), "wm.usd_export"),
}


def export(path, **options):
    group, operator = EXPORTERS[path.suffix].split(".")
    getattr(getattr(bpy.ops, group), operator)(filepath=str(path), **options)
    return path


def open_whole(path):
    """Open a file and look for what it lacks, as the command does."""
    scene = open_scene(path)
    check_assets(scene)
    return scene


def rendered_corners():
    """The world position of each vertex of the meshes that the scene shows."""
    meshes = (i for i in bpy.context.evaluated_depsgraph_get().object_instances if i.object.type == "MESH")
    return np.array([i.matrix_world @ vertex.co for i in meshes for vertex in i.object.data.vertices])


def photograph(folder, location=(0, 0, 0)):
    """8 x 8 linear pixels of a narrow view along +Y, under a white sky."""
    scene = bpy.context.scene
    add_camera(location).data.lens = 100
    scene.world = bpy.data.worlds.new("White")
    if scene.world.node_tree:
        scene.world.node_tree.nodes["Background"].inputs[0].default_value = (1, 1, 1, 1)
    scene.world.color = (1, 1, 1)
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 8, False
    scene.render.resolution_x = scene.render.resolution_y = 8
    scene.render.image_settings.file_format = "OPEN_EXR"
    scene.render.filepath = str(folder / "photograph.exr")
    bpy.ops.render.render(write_still=True)
    image = bpy.data.images.load(scene.render.filepath)
    return np.array(image.pixels).reshape(8, 8, 4)[::-1, :, :3]


def colour(picture):
    return picture.mean(axis=(0, 1))
