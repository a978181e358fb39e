import json
from itertools import combinations

import bpy
import numpy as np
import pytest
from mathutils import Vector

from influx_addon.blender.scene.opening import open_scene
from influx_addon.blender.scene.traffic import add_traffic
from influx_addon.blender.shot.setup import set_up_shot
from influx_addon.errors import InfluxError
from influx_addon.preset.files import load_preset
from influx_addon.progress import Progress


def cast(scene, origin, direction, distance=1e4):
    """The place and the object that a ray meets, or None."""
    found, place, _, _, obj, _ = scene.ray_cast(
        bpy.context.evaluated_depsgraph_get(), origin, direction, distance=distance
    )
    return (place, obj) if found else None


def footprint(obj):
    """The corners of an object's own box, seen from above."""
    return np.array([(obj.matrix_world @ Vector(obj.bound_box[k]))[:2] for k in (0, 3, 7, 4)])


def overlap(a, b):
    """Whether no edge of two rectangles separates them."""
    axes = np.concatenate([np.diff(a[:3], axis=0), np.diff(b[:3], axis=0)]).T
    on_a, on_b = a @ axes, b @ axes
    return bool(((on_a.max(axis=0) > on_b.min(axis=0)) & (on_b.max(axis=0) > on_a.min(axis=0))).all())


@pytest.mark.parametrize(("seed", "landmark"), list(enumerate(["Shop", "Fountain", "Hall", "House"])))
@pytest.mark.program
def test_each_kind_is_labelled_has_clear_walkways_and_hides_its_edge(seed, landmark):
    scene = open_scene("street", seed)
    assert landmark in scene.objects
    classes = {obj["influx_class"] for obj in scene.objects}
    assert classes >= {
        "road",
        "pavement",
        "ground",
        "building",
        "vehicle",
        "tree",
        "furniture",
        "sign",
        "lamp",
    }
    assert sum("influx_glow" in material for material in bpy.data.materials) >= 3
    assert all(obj.parent.name.startswith("Street lamp") for obj in scene.objects if "influx_lamp" in obj)
    assert any("influx_lamp" in obj for obj in scene.objects)
    assert all(cast(scene, (0, 0, 2), (np.cos(a), np.sin(a), 0.02)) for a in np.arange(48) * np.pi / 24)
    rng = np.random.default_rng(seed)
    for way in json.loads(scene["influx_walkways"]):
        corner, a, _, b = np.array(way["polygon"])
        for u, v in rng.random((20, 2)):
            x, y = corner + u * (a - corner) + v * (b - corner)
            place, obj = cast(scene, (x, y, way["height"] + 1.9), (0, 0, -1))
            assert obj["influx_class"] == "pavement", (obj.name, x, y)
            assert place.z == pytest.approx(way["height"], abs=0.01)


def test_a_planned_camera_walks_on_the_ground():
    scene = open_scene("street", 3)
    set_up_shot(scene, load_preset("influx-synth", ["video.frames=12", "path.style=walking"]), Progress())
    eye = scene.camera.matrix_world.translation
    assert 1.4 < eye.z < 2
    assert cast(scene, eye, (0, 0, -1))[1]["influx_class"] in ("road", "pavement", "ground")


@pytest.mark.program
def test_full_lanes_drive_a_lap_on_the_road_and_touch_nothing():
    scene = open_scene("street", 0)
    parked = [obj for obj in scene.objects if obj["influx_class"] == "vehicle" and not obj.parent]
    bodies = add_traffic(scene, 40, np.random.default_rng(0), frames=70, fps=1.3)
    assert len(bodies) == 40
    assert any(body.name.startswith("Bus") for body in bodies)
    scene.frame_set(1)
    still = [footprint(obj) for obj in parked]
    pavements = [obj for obj in scene.objects if obj.name.startswith("Pavement")]
    for frame in range(1, 71):
        scene.frame_set(frame)
        boxes = np.array([footprint(body) for body in bodies] + still)
        near = np.linalg.norm(boxes[: len(bodies), None].mean(axis=2) - boxes.mean(axis=1), axis=-1) < 9
        assert not any(overlap(boxes[i], boxes[j]) for i, j in np.argwhere(np.triu(near, 1)))
        for body, box in zip(bodies, boxes, strict=False):
            if body.name.startswith("Bus"):
                rim = np.concatenate([np.linspace(a, b, 5) for a, b in combinations(box, 2)])
                assert not any(slab.ray_cast((*xy, 1), (0, 0, -1))[0] for xy in rim for slab in pavements)


def test_tyres_stand_still_where_they_touch_the_road():
    scene = open_scene("street", 2)
    bodies = add_traffic(scene, 6, np.random.default_rng(1), frames=720, fps=24)
    wheels = [child for body in bodies for child in body.children if child.name.startswith("Wheel")]
    assert len(wheels) == 24
    for frame in range(2, 720, 23):
        scene.frame_set(frame)
        before = [wheel.matrix_world.copy() for wheel in wheels]
        scene.frame_set(frame, subframe=0.02)
        for wheel, matrix in zip(wheels, before, strict=True):
            assert matrix.translation.z == pytest.approx(max(v.co.z for v in wheel.data.vertices), abs=1e-3)
            contact = Vector((*matrix.translation[:2], 0))
            slip = wheel.matrix_world @ matrix.inverted() @ contact - contact
            assert slip.xy.length < 0.05 * (wheel.matrix_world.translation - matrix.translation).length


def test_traffic_is_refused_without_lanes_or_room():
    rng = np.random.default_rng(0)
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    with pytest.raises(InfluxError, match="no lanes"):
        add_traffic(scene, 1, rng, 10, 24)
    scene["influx_lanes"] = json.dumps([[[0, 0, 0], [50, 0, 0], [50, 50, 0], [0, 0, 0]]])
    with pytest.raises(InfluxError, match="hold 20 vehicles, not 21"):
        add_traffic(scene, 21, rng, 10, 24)
