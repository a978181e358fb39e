"""Small scenes for tests, and measurements on rendered frames."""

import bpy
import cv2
import numpy as np

from influx_addon.blender.render.video import render_video
from influx_addon.dataset import layout
from influx_addon.preset.files import load_preset
from influx_addon.progress import Progress


class Notes(Progress):
    def __init__(self):
        self.lines = []

    def note(self, message):
        self.lines.append(message)


def preset(*overrides, frames=2, size=(96, 54), samples=1):
    tiny = [f"video.frames={frames}", f"video.width={size[0]}", f"video.height={size[1]}"]
    return load_preset("influx-synth", [*tiny, f"render.samples={samples}", "render.denoise=no", *overrides])


def link(name, data=None, location=(0, 0, 0)):
    obj = bpy.data.objects.new(name, data)
    obj.location = location
    bpy.context.scene.collection.objects.link(obj)
    return obj


def add_camera(location=(0, 0, 1.5), rotation=(np.pi / 2, 0, 0)):
    """The scene's camera, which by default looks along +Y."""
    camera = bpy.context.scene.camera = link("Camera", bpy.data.cameras.new("Camera"), location)
    camera.rotation_euler = rotation
    return camera


def add_box(centre, size, material=None, inward=False):
    corners = np.array([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]) * np.divide(size, 2)
    faces = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    mesh = bpy.data.meshes.new("Box")
    mesh.from_pydata(corners.tolist(), [], [face[:: -1 if inward else 1] for face in faces])
    if material:
        mesh.materials.append(material)
    return link("Box", mesh, tuple(centre))


def add_room(size=(6, 5, 2.6), inward=True, boxes=14, scale=1.0):
    """A closed room with its floor at z = 0 and boxes along its walls."""
    objects = [add_box(np.array([0, 0, size[2] / 2]) * scale, np.array(size) * scale, inward=inward)]
    rng = np.random.default_rng(0)
    for turn in np.linspace(0, 2 * np.pi, boxes, endpoint=False):
        heading = np.array([np.cos(turn), np.sin(turn)])
        x, y = heading / np.abs(heading).max() * np.array(size[:2]) * 0.46
        sides = rng.uniform(0.05, 0.12, 3) * size * [1, 1, 5]
        objects.append(add_box(np.array([x, y, sides[2] / 2]) * scale, sides * scale))
    return objects


def material(node_type, output="Surface", **inputs):
    made = bpy.data.materials.new(node_type)
    if made.node_tree is None:
        made.use_nodes = True
    tree = made.node_tree
    tree.links.clear()
    node = tree.nodes.new(node_type)
    for name, value in inputs.items():
        node.inputs[name].default_value = value
    tree.links.new(node.outputs[0], tree.get_output_node("ALL").inputs[output])
    return made


def add_emitter(location, radius, strength=1.0):
    bpy.ops.mesh.primitive_ico_sphere_add(subdivisions=3, radius=radius, location=tuple(location))
    emitter = bpy.context.object
    emitter.data.materials.append(material("ShaderNodeEmission", Strength=strength))
    return emitter


def render(scene, settings, folder):
    """Render the scene as it is keyed, and return the notes."""
    notes = Notes()
    render_video(scene, settings, folder, notes)
    return notes.lines


def sidecar(folder, number=1):
    return dict(np.load(layout.frame_path(folder, layout.CAMVIEW, number, ".npz"), allow_pickle=False))


def pixels(folder, number=1, suffix=".exr"):
    """A frame as (height, width, 3), read by Blender with no colour conversion."""
    image = bpy.data.images.load(str(layout.frame_path(folder, layout.IMAGE, number, suffix)))
    values = np.array(image.pixels).reshape(image.size[1], image.size[0], 4)[::-1, :, :3]
    bpy.data.images.remove(image)
    return values


def projected(label, points_m):
    """Where OpenCV puts world points under a sidecar."""
    to_camera = np.linalg.inv(label["T"])
    local = np.reshape(points_m, (-1, 3)) @ to_camera[:3, :3].T + to_camera[:3, 3]
    return cv2.projectPoints(local, np.zeros(3), np.zeros(3), label["K"], label["distortion"])[0][:, 0]


def rays_through(K, distortion, places):
    """(n, 3) rays with z = 1 that OpenCV projects to the pixel positions `places`."""
    places = np.reshape(places, (-1, 2))
    rays = np.column_stack([(places - K[:2, 2]) / np.diag(K)[:2], np.ones(len(places))])
    for _ in range(100):
        miss = cv2.projectPoints(rays, np.zeros(3), np.zeros(3), K, distortion)[0][:, 0] - places
        rays[:, :2] -= miss / np.diag(K)[:2]
        if np.abs(miss).max() < 1e-6:
            return rays
    raise AssertionError("no ray reaches some of these pixels")


def centroid(image, near, reach=9):
    """The centre of brightness of a grey image around the pixel position `near`, with centres at +0.5."""
    y, x = np.indices(image.shape) + 0.5
    weight = image * (np.hypot(x - near[0], y - near[1]) < reach)
    assert weight.sum() > 0, f"nothing was rendered near {near}"
    return np.array([(weight * x).sum(), (weight * y).sum()]) / weight.sum()
