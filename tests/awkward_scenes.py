"""Scenes as awkward as downloads. Each builder returns where the camera may be, as a test of (n, 3) places."""

import bpy
import numpy as np
from mathutils import Matrix
from staging import add_box, add_room, link, material

SCENES = {}


def awkward(build):
    SCENES[build.__name__] = build
    return build


def outside(*objects):
    """Outside the objects' own boxes, as they stand now."""
    bpy.context.view_layer.update()
    frames = [(np.array(obj.matrix_world.inverted()), np.array(obj.bound_box)) for obj in objects]

    def test(places):
        local = [(places @ back[:3, :3].T + back[:3, 3], box) for back, box in frames]
        return ~np.any([((p > box.min(0)) & (p < box.max(0))).all(1) for p, box in local], axis=0)

    return test


def in_room(shell, *things):
    beyond, clear = outside(shell), outside(*things)
    return lambda places: ~beyond(places) & clear(places)


def primitive(kind, **options):
    getattr(bpy.ops.mesh, f"primitive_{kind}_add")(**options)
    return bpy.context.object


def flipped(*objects):
    for obj in objects:
        obj.data.flip_normals()
    return objects[0]


def meshes():
    return [obj for obj in bpy.context.scene.objects if obj.type == "MESH"]


def remade(obj, keep=lambda face: True, flip=lambda face: False):
    old = obj.data
    faces = [list(face.vertices)[:: -1 if flip(face) else 1] for face in old.polygons if keep(face)]
    obj.data = bpy.data.meshes.new("Remade")
    obj.data.from_pydata([vertex.co for vertex in old.vertices], [], faces)
    return obj


def join():
    """Everything as one mesh with no shared vertices, as STL has it."""
    bpy.context.view_layer.update()
    faces = [
        [obj.matrix_world @ obj.data.vertices[index].co for index in face.vertices]
        for obj in meshes()
        for face in obj.data.polygons
    ]
    bpy.data.batch_remove(meshes())
    ends = np.cumsum([len(face) for face in faces]).tolist()
    mesh = bpy.data.meshes.new("Joined")
    loops = [range(end - len(face), end) for face, end in zip(faces, ends, strict=True)]
    mesh.from_pydata([corner for face in faces for corner in face], [], loops)
    link("Joined", mesh)


def turn(angle):
    bpy.context.view_layer.update()
    for obj in meshes():
        obj.matrix_world = Matrix.Rotation(angle, 4, "Z") @ obj.matrix_world


def ground(side=200):
    return add_box((0, 0, -0.5), (side, side, 1))


def lattice():
    return [
        *(add_box((x, 0, 2.6), (6, 34, 5)) for x in (-9, 0, 9)),
        *(add_box((0, y, 4.4), (30, 4, 4)) for y in (-12, -4, 4, 12)),
        *(add_box((x, y, 5), (2, 2, 14)) for x in (-9, 0, 9) for y in (-8, 0, 8)),
    ]


def houses(scale=1.0):
    """Two rows of solid houses, with trim that goes through their walls."""
    rng, solids = np.random.default_rng(1), []
    for x in (-12, -4, 4, 12):
        for y in (-8, 8):
            height = rng.uniform(5, 10)
            solids.append(add_box(np.array([x, y, height / 2]) * scale, np.array([7, 8, height]) * scale))
            for dx, z, tall in ((-2, 1.1, 2.2), (0, 1.6, 1.2), (2, 1.6, 1.2), (-2, 4, 1.2), (2, 4, 1.2)):
                add_box(np.array([x + dx, y / 2, z]) * scale, np.array([1, 0.4, tall]) * scale)
    return solids


def statue(size=2.0, location=(0, 0, 1)):
    return primitive("monkey", size=size, location=location)


@awkward
def beams():
    return outside(ground(), *lattice())


@awkward
def beams_turned_and_joined():
    solids = [ground(), *lattice()]
    turn(0.6)
    test = outside(*solids)
    join()
    return test


@awkward
def beams_flipped():
    solids = [ground(), *lattice()]
    flipped(*solids)
    return outside(*solids)


@awkward
def beams_with_no_ground():
    return outside(*lattice())


@awkward
def pile_of_blocks():
    rng, solids = np.random.default_rng(2), [ground()]
    for sides in rng.uniform(0.6, 3, (45, 3)) * rng.choice([1, 1, 3], (45, 1)):
        solids.append(add_box((*rng.uniform(-9, 9, 2), sides[2] / 2), sides))
        solids[-1].rotation_euler.z = rng.uniform(0, 3)
    flipped(*solids[1::3])
    return outside(*solids)


@awkward
def street_of_solid_houses():
    solids = [ground(44), *houses()]
    turn(0.7)
    return outside(*solids)


@awkward
def houses_with_no_bottoms():
    solids = [remade(house, keep=lambda face: face.normal.z > -0.5) for house in houses()]
    primitive("plane", size=80)
    return outside(*solids)


@awkward
def diorama_on_a_hollow_base():
    base = add_box((0, 0, -1.3), (5, 4, 2.6))
    add_box((0, 0, -1.3), (4.9, 3.9, 2.5), inward=True)
    return outside(base, *houses(0.14))


@awkward
def hollow_cube():
    add_box((0, 0, 0), (3.8, 3.8, 2.8), inward=True)
    return outside(add_box((0, 0, 0), (4, 4, 3)))


@awkward
def nested_shells():
    shells = [primitive("cylinder", radius=2.5 * scale, depth=4 * scale) for scale in (1, 0.95, 0.5, 0.2)]
    flipped(shells[1])
    primitive("cone", radius1=3, depth=2, location=(0, 0, 3))
    return lambda places: (np.hypot(*places.T[:2]) > 2.5) | (np.abs(places[:, 2]) > 2)


@awkward
def head_with_an_inner_shell():
    flipped(statue(5.6, (0, 0, 0)))
    return outside(statue(6, (0, 0, 0)))


@awkward
def flipped_statue():
    return outside(flipped(statue(5)))


@awkward
def statue_on_a_vast_plane():
    primitive("plane", size=2000)
    return outside(statue())


@awkward
def statue_before_a_cyclorama():
    curve = [
        (-8, 0),
        *((2 + 2 * np.sin(a), 2 - 2 * np.cos(a)) for a in np.linspace(0, np.pi / 2, 12)),
        (4, 7),
    ]
    mesh = bpy.data.meshes.new("Cyclorama")
    faces = [(2 * n, 2 * n + 1, 2 * n + 3, 2 * n + 2) for n in range(len(curve) - 1)]
    mesh.from_pydata([(x, y, z) for y, z in curve for x in (-9, 9)], [], faces)
    link("Cyclorama", mesh)
    clear = outside(statue())
    return lambda places: clear(places) & (places[:, 1] < 4) & (places[:, 2] > 0)


@awkward
def statue_in_a_sky_box():
    add_box((0, 0, 0), (100, 100, 100), material("ShaderNodeEmission", Color=(0.3, 0.5, 1, 1)), inward=True)
    sun = link("Sun", bpy.data.lights.new("Sun", "POINT"), (6, -8, 9))
    sun.data.energy = 8000
    clear = outside(statue())
    return lambda places: clear(places) & (np.abs(places) < 50).all(1)


@awkward
def street_under_a_sky_dome():
    dome = primitive("uv_sphere", radius=300, segments=64, ring_count=32)
    dome.data.materials.append(material("ShaderNodeEmission", Color=(0.5, 0.7, 1, 1)))
    clear = outside(ground(500), *houses())
    return lambda places: clear(places) & (np.linalg.norm(places, axis=1) < 80)


@awkward
def statue_on_a_turntable():
    table = primitive("cylinder", radius=1.6, depth=0.2, location=(0, 0, -0.1))
    statue().parent = table
    for frame, table.rotation_euler.z in ((1, 0), (48, 3)):
        table.keyframe_insert("rotation_euler", frame=frame)
    return lambda places: np.linalg.norm(places - [0, 0, 0.9], axis=1) > 1.3


@awkward
def statue_with_stray_geometry():
    add_box((300, 40, -20), (0.05, 0.05, 0.05))
    clear = outside(statue())
    return lambda places: clear(places) & (np.linalg.norm(places, axis=1) < 30)


@awkward
def rock_scan_with_holes():
    rock, rng = primitive("ico_sphere", subdivisions=4, radius=3), np.random.default_rng(3)
    for vertex in rock.data.vertices:
        vertex.co *= 1 + 0.12 * np.sin(2 * vertex.co.x) * np.cos(3 * vertex.co.z) + rng.normal() * 0.01
    remade(rock, keep=lambda face: face.center.z > -2 and rng.random() > 0.06, flip=lambda _: True)
    return lambda places: np.linalg.norm(places, axis=1) > 3


@awkward
def open_bowl():
    remade(primitive("uv_sphere", radius=2), keep=lambda face: face.center.z < 0.6)
    return lambda places: np.linalg.norm(places, axis=1) > 2


@awkward
def thin_tower():
    return outside(*(add_box((0, 0, z), (1.2 - z / 15, 1.2 - z / 15, 2.1)) for z in range(0, 14, 2)))


@awkward
def room_with_everything_flipped():
    shell, *things = add_room()
    flipped(shell, *things)
    return in_room(shell, *things)


@awkward
def room_with_mixed_normals_turned_and_joined():
    objects, rng = add_room(), np.random.default_rng(4)
    for obj in objects:
        remade(obj, flip=lambda _: rng.random() < 0.5)
    turn(0.5)
    test = in_room(*objects)
    join()
    return test


@awkward
def outward_room_with_two_things():
    shell = add_box((0, 0, 1.35), (6, 5, 2.7))
    return in_room(shell, add_box((-1.5, 0, 0.4), (1, 2, 0.8)), add_box((1.5, 1.7, 0.9), (1, 0.6, 1.8)))


@awkward
def room_with_a_flipped_pillar():
    return in_room(*add_room((9, 8, 2.8)), flipped(add_box((0, 0, 1.4), (3, 3, 2.8))))


@awkward
def room_of_flipped_slabs():
    shell, *things = add_room()
    test = in_room(shell, *things)
    bpy.data.objects.remove(shell)
    for axis in np.concatenate([np.eye(3), -np.eye(3)]):
        flipped(add_box([0, 0, 1.3] + axis * [3.1, 2.6, 1.4], np.where(axis, 0.2, [6.5, 5.5, 3.1])))
    return test


@awkward
def room_scan_with_holes():
    shell, *things = add_room()
    test, rng = in_room(shell, *things), np.random.default_rng(5)
    shell.modifiers.new("Cuts", "SUBSURF").subdivision_type = "SIMPLE"
    shell.modifiers["Cuts"].levels = 4
    shell.data = bpy.data.meshes.new_from_object(shell.evaluated_get(bpy.context.evaluated_depsgraph_get()))
    shell.modifiers.clear()
    for vertex in shell.data.vertices:
        vertex.co = np.add(vertex.co, rng.normal(size=3) * 0.006)
    remade(shell, keep=lambda _: rng.random() > 0.08)
    join()
    return test


@awkward
def room_with_a_window_on_lower_ground():
    shell, *things = add_room()
    test = in_room(shell, *things)
    remade(shell, keep=lambda face: face.normal.x < 0.5)
    add_box((-3, -1.7, 1.3), (0.1, 1.6, 2.6))
    add_box((-3, 1.7, 1.3), (0.1, 1.6, 2.6))
    add_box((0, 0, -1.5), (60, 60, 1))
    for x in range(-20, -8, 3):
        primitive("ico_sphere", radius=1.5, location=(x, x % 7 - 3, 0.5), subdivisions=1)
    return test


@awkward
def room_with_two_walls():
    shell, *things = add_room()
    remade(shell, keep=lambda face: max(face.normal) > 0.5)
    return outside(*things)


@awkward
def car_with_seats():
    for x in (-1, 0.3):
        for y in (-0.4, 0.4):
            add_box((x, y, 0.55), (0.5, 0.5, 0.5))
            add_box((x - 0.3, y, 0.7), (0.1, 0.5, 0.8))
    return outside(add_box((0, 0, 1), (4.4, 1.9, 1.4)))


@awkward
def flipped_tube():
    return outside(add_box((0, 0, 0), (70, 2, 2), inward=True))


@awkward
def giant_flipped_head():
    return outside(flipped(statue(40)))
