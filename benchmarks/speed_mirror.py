"""The speed benchmark's awkward cases: a room with a mirror floor and a moving ball, a fast pan, and flicker."""

from typing import Any

import bpy
import numpy as np


def _material(name: str) -> tuple[Any, Any]:
    material = bpy.data.materials.new(name)
    if material.node_tree is None:
        material.use_nodes = True
    return material, material.node_tree.nodes["Principled BSDF"]


def marble() -> Any:
    """Costly enough to be worth baking wherever it stands still."""
    material, bsdf = _material("Marble")
    tree = material.node_tree
    place, warp, cells, bump = (
        tree.nodes.new(f"ShaderNode{kind}") for kind in ("TexCoord", "TexNoise", "TexVoronoi", "Bump")
    )
    warp.inputs["Detail"].default_value, warp.inputs["Scale"].default_value = 8, 1.5
    bump.inputs["Distance"].default_value, bsdf.inputs["Roughness"].default_value = 0.003, 0.4
    tree.links.new(place.outputs["Object"], warp.inputs["Vector"])
    tree.links.new(warp.outputs["Color"], cells.inputs["Vector"])
    tree.links.new(cells.outputs["Color"], bsdf.inputs["Base Color"])
    tree.links.new(cells.outputs["Distance"], bump.inputs["Height"])
    tree.links.new(bump.outputs[0], bsdf.inputs["Normal"])
    return material


def box(centre: Any, size: Any, material: Any) -> None:
    bpy.ops.mesh.primitive_cube_add(size=1, location=centre, scale=size)
    bpy.context.object.data.materials.append(material)


def mirror_scene(frames: int) -> Any:
    """Marble walls and pillars under a lamp. The ball, of the same marble, circles the room."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    stone, (mirror, bsdf) = marble(), _material("Mirror")
    bsdf.inputs["Metallic"].default_value, bsdf.inputs["Roughness"].default_value = 1, 0

    box((0, 0, 1.4), (7, 6, 3.2), stone)
    box((0, 0, -0.05), (7, 6, 0.1), mirror)
    for n, turn in enumerate(np.linspace(0, 2 * np.pi, 14, endpoint=False)):
        height = 0.5 + 0.4 * (n % 4)
        box((3 * np.cos(turn), 2.5 * np.sin(turn), height / 2), (0.4, 0.4, height), stone)
    bpy.ops.object.light_add(type="AREA", radius=1.5, location=(0, 0, 2.9))
    bpy.context.object.data.energy = 300
    # A UV sphere gets its faces in another order each time, and the planned path would follow.
    bpy.ops.mesh.primitive_ico_sphere_add(subdivisions=4, radius=0.25)
    ball = bpy.context.object
    ball.data.materials.append(stone)
    ball.data.shade_smooth()
    for frame, turn in enumerate(np.linspace(0, 6 * np.pi, frames), 1):
        ball.location = (2.3 * np.cos(turn), 1.8 * np.sin(turn), 0.25 + 0.6 * abs(np.sin(3 * turn)))
        ball.keyframe_insert("location", frame=frame)
    return bpy.context.scene


def pan(scene: Any) -> None:
    """The camera also turns by 8° a frame."""
    camera = scene.camera
    for frame in range(scene.frame_start, scene.frame_end + 1):
        camera.delta_rotation_euler.z = np.radians(8 * frame)
        camera.delta_rotation_quaternion = camera.delta_rotation_euler.to_quaternion()
        for path in ("delta_rotation_euler", "delta_rotation_quaternion"):
            camera.keyframe_insert(path, frame=frame)


def flicker(scene: Any) -> None:
    """Each lamp has another power in each frame."""
    rng = np.random.default_rng(0)
    for light in bpy.data.lights:
        steady = light.energy
        for frame in range(scene.frame_start, scene.frame_end + 1):
            light.energy = steady * rng.uniform(0.4, 1.6)
            light.keyframe_insert("energy", frame=frame)


HARDSHIPS = {"pan": pan, "flicker": flicker}
