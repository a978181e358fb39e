"""A scene with every kind of mover, and what each pixel of it shows, by rays against all of its triangles."""

from dataclasses import dataclass
from itertools import count

import bpy
import numpy as np
from staging import add_box, add_camera, link, material, preset, projected, rays_through, render, sidecar

from influx_addon.blender.rig.camera_rig import attach_rig
from influx_addon.blender.scene import keys
from influx_addon.blender.scene.timeline import set_scene_values
from influx_addon.blender.shot.lens_keys import key_lens
from influx_addon.blender.versions import HAS_CUSTOM_CAMERAS
from influx_addon.blender.worlds.nodes import Graph

FRAMES, SIZE = 4, (96, 54)
LENS = "lens.distortion=" + ("{k1: -0.2, p1: 0.004, p2: -0.003}" if HAS_CUSTOM_CAMERAS else "none")


def key(owner, path, first, last):
    for frame, value in ((0, first), (FRAMES + 1, last)):
        setattr(owner, path, value)
        owner.keyframe_insert(path, frame=frame)


def sheet(name, location, width, height):
    """Upright, facing the camera."""
    x, z = np.meshgrid(np.linspace(-width, width, 5) / 2, np.linspace(0, height, 7))
    faces = [(n, n + 1, n + 6, n + 5) for n in range(30) if n % 5 < 4]
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(np.column_stack([x.ravel(), np.zeros(x.size), z.ravel()]).tolist(), [], faces)
    return link(name, mesh, location)


def add_nodes(obj, build):
    tree = bpy.data.node_groups.new(obj.name, "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    g = Graph(tree)
    seconds = g.node("GeometryNodeInputSceneTime")["Seconds"]
    g.node("NodeGroupOutput", {0: build(g, g.node("NodeGroupInput")[0], seconds)})
    obj.modifiers.new("Nodes", "NODES").node_group = tree


def _add_walker():
    skin, rig = (
        sheet("Walker", (0, 0, 0), 0.7, 1.5),
        link("Rig", bpy.data.armatures.new("Rig"), (0.5, 3.4, -0.8)),
    )
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    for name, base in (("Root", 0), ("Spine", 0.5)):
        bone = rig.data.edit_bones.new(name)
        bone.head, bone.tail = (0, 0, base), (0, 0, base + 0.5)
    bpy.ops.object.mode_set(mode="OBJECT")
    root, spine = (skin.vertex_groups.new(name=name) for name in ("Root", "Spine"))
    for vertex in skin.data.vertices:
        spine.add([vertex.index], vertex.co.z / 1.5, "REPLACE")
        root.add([vertex.index], 1 - vertex.co.z / 1.5, "REPLACE")
    skin.parent, skin["influx_class"] = rig, "person"
    skin.modifiers.new("Armature", "ARMATURE").object = rig
    rig.pose.bones["Spine"].rotation_mode = "XYZ"
    key(rig.pose.bones["Spine"], "rotation_euler", (0, 0, -0.2), (0.5, 0.6, 0.4))
    key(rig, "location", (0.5, 3.4, -0.8), (0.2, 3.1, -0.8))


def _spinning_cubes(g, geometry, seconds):
    """Their bounds overlap, so that only their surfaces tell them apart."""
    points = g.node("GeometryNodeMeshLine", {"Count": 3, "Offset": (0.33, 0.1, 0.07)})[0]
    cube = g.node("GeometryNodeMeshCube", {"Size": (0.4, 0.3, 0.35)})[0]
    index = g.node("GeometryNodeInputIndex")[0]
    turn = g.node("ShaderNodeMath", {0: index, 1: seconds, 2: 0.5}, operation="MULTIPLY_ADD")[0]
    return g.node("GeometryNodeInstanceOnPoints", {"Points": points, "Instance": cube, "Rotation": turn})[0]


def _swaying(g, geometry, seconds):
    position = g.node("GeometryNodeInputPosition")[0]
    square = g.node("ShaderNodeVectorMath", {0: position, 1: position}, operation="MULTIPLY")[0]
    offset = g.node("ShaderNodeVectorMath", {0: square, "Scale": seconds}, operation="SCALE")[0]
    return g.node("GeometryNodeSetPosition", {"Geometry": geometry, "Offset": offset})[0]


def _painted():
    """Colours that stay on a surface however it deforms, and change smoothly along it."""
    paint = material("ShaderNodeEmission")
    tree = paint.node_tree
    emission = next(node for node in tree.nodes if node.type == "EMISSION")
    tree.links.new(tree.nodes.new("ShaderNodeTexCoord").outputs["Generated"], emission.inputs["Color"])
    return paint


def build(scene):
    add_box((0, 7, -1), (7, 1, 4)).name = "Wall"
    add_box((0, 4, -1.3), (9, 6, 0.2)).name = "Floor.001"
    car = add_box((0, 0, 0), (1, 0.6, 0.7))
    car.name, car["influx_class"], car.scale = "Mover", "car", (1, 1.5, -1)
    key(car, "location", (-1, 4.6, -0.5), (0, 4.4, -0.4))
    key(car, "rotation_euler", (0, 0.1, 0.3), (0.2, 0, 0.9))
    _add_walker()
    flag = sheet("Flag", (-1.4, 4, -0.9), 0.6, 1)
    flag.shape_key_add()
    bent = flag.shape_key_add()
    for point in bent.data:
        point.co.x += 0.5 * point.co.z**2
    key(bent, "value", 0, 1)
    add_nodes(link("Cubes", bpy.data.meshes.new("Cubes"), (-1.2, 4, 0.6)), _spinning_cubes)
    add_nodes(sheet("Curtain", (1.5, 4.5, -0.6), 0.8, 1.2), _swaying)
    paint = _painted()
    for obj in scene.objects:
        if obj.type == "MESH":
            obj.data.materials.append(paint)
    camera = add_camera()
    key(camera, "location", (0, 0, 0), (0.3, 0.2, 0.1))
    key(camera, "rotation_euler", (1.57, 0, 0.03), (1.6, 0.04, -0.02))


def shoot(scene, folder, *overrides, passes="flow, instance, tracks", size=SIZE):
    """Returns the settings."""
    lens = (
        "zoom.min_mm=28",
        "lens.f_number=10000",
        "focus.distance_m=4",
        "render.image_format=exr",
        "render.bake=never",
        LENS,
    )
    settings = preset(
        "path.style=keep", f"render.passes=[{passes}]", *lens, *overrides, frames=FRAMES, size=size
    )
    set_scene_values(scene, settings)
    attach_rig(scene)
    key_lens(scene, settings)
    keys.write_samples(scene.camera.data, '["lfl"]', 1, np.linspace(28, 33, FRAMES))
    render(scene, settings, folder)
    return settings


@dataclass
class Truth:
    label: dict
    triangles: np.ndarray
    """(count, 3, 3) in metres, in the same order in every frame."""
    names: np.ndarray

    @classmethod
    def of(cls, scene, folder, number, later=0.0):
        scene.frame_set(number + int(later // 1), subframe=later % 1)
        parts, cubes = {}, count()
        for instance in bpy.context.evaluated_depsgraph_get().object_instances:
            obj = instance.object
            if obj.type == "MESH" and obj.data.polygons:
                name = obj.name + (f"[{next(cubes)}]" if instance.is_instance else "")
                points = np.array([instance.matrix_world @ vertex.co for vertex in obj.data.vertices])
                parts[name] = points[[list(triangle.vertices) for triangle in obj.data.loop_triangles]]
        names = np.array([name for name in sorted(parts) for _ in parts[name]])
        triangles = np.concatenate([parts[name] for name in sorted(parts)]) * scene.unit_settings.scale_length
        return cls(sidecar(folder, number), triangles, names)

    def rays(self, pixels):
        return rays_through(self.label["K"], self.label["distortion"], pixels) @ self.label["T"][:3, :3].T

    def cast(self, rays):
        """The first triangle on each ray or -1, the weights of its corners, and how many rays' lengths away."""
        a, b, c = np.moveaxis(self.triangles - self.label["T"][:3, 3], 1, 0)
        shares = np.stack([rays @ np.cross(p, q).T for p, q in ((b, c), (c, a), (a, b))], axis=-1)
        total = shares.sum(axis=-1)
        reach = np.einsum("ti,ti->t", a, np.cross(b, c)) / total
        reach[(reach < 0) | (shares * total[..., None] < 0).any(axis=-1)] = np.inf
        each = np.arange(len(rays)), reach.argmin(axis=1)
        return np.where(np.isinf(reach[each]), -1, each[1]), shares[each] / total[each][:, None], reach[each]

    def point(self, triangle, weights):
        return np.einsum("nk,nki->ni", weights, self.triangles[triangle])

    def see(self, points_m):
        """Each point's pixel, and whether nothing hides it there."""
        pixels = projected(self.label, points_m)
        inside = ((pixels >= 0) & (pixels <= self.label["HW"][::-1])).all(axis=1)
        return pixels, inside & (self.cast(points_m - self.label["T"][:3, 3])[2] > 1 - 1e-4)


def centres(size=SIZE):
    return np.stack(np.meshgrid(np.arange(size[0]), np.arange(size[1])), -1).reshape(-1, 2) + 0.5
