"""Labels against pixels, and drawn walkers against the ones that Cycles traces."""

import json

import bpy
import cv2
import numpy as np
import pytest
import staging
import yaml
import yards
from camera_rings import formula

from influx_addon.blender.changes import Changes
from influx_addon.blender.multicam import job
from influx_addon.blender.multicam.matte import Crowd
from influx_addon.blender.worlds.nodes import Graph
from influx_addon.multicam import files, video_segments
from influx_addon.multicam.compositing.bodies import bodies_at
from influx_addon.progress import Progress

MODELS = ("simple_divisional", "simple_radial", "radial")
UNLIT = "scene.lighting=keep"


@pytest.fixture
def changes():
    with Changes() as changes:
        yield changes


def traced(changes, scene, settings, work, plan=None):
    plan = plan or job.plan_scene(scene, settings, Progress())
    tripod = job.light_scene(changes, scene, settings, plan, {}, Progress())
    return plan, tripod, *job.trace_plates(tripod, plan, work, Progress())


def rectified(image, lens_file):
    """By NVIDIA's formulas, as they are published."""
    height, width = image.shape
    pixels = np.stack(np.meshgrid(range(width), range(height)), axis=-1)
    sources = formula(pixels, yaml.safe_load(lens_file.read_text()), width, height)
    return cv2.remap(image, sources.astype(np.float32), None, cv2.INTER_LINEAR)


def grey(image):
    """About linear again."""
    return ((image.mean(axis=-1) / 255) ** 2.2).astype(np.float32)


def marker_scene(scene):
    """Soft spots all over the frame of a shifted camera, before a black yard. Returns their places."""
    yards.glowing(yards.add_yard(), (0, 0, 0))
    camera = yards.add_camera("Mine", (0, -5, 5))
    camera.data.shift_x, camera.data.shift_y = 0.03, -0.02
    bpy.context.view_layer.update()
    local = [(x + 0.04, y - 0.03, -1, 1) for x in (-0.58, -0.29, 0, 0.29, 0.58) for y in (-0.29, 0, 0.29)]
    places = (np.array(local) @ np.array(camera.matrix_world).T)[:, :3]
    graph = Graph.of(soft := bpy.data.materials.new("Soft"))
    fade = graph.node(
        "ShaderNodeTexGradient",
        {"Vector": graph.node("ShaderNodeTexCoord")["Object"]},
        gradient_type="QUADRATIC_SPHERE",
    )
    graph.node(
        "ShaderNodeOutputMaterial", {"Surface": graph.node("ShaderNodeEmission", {"Color": fade[0]})[0]}
    )
    for place in places:
        bpy.ops.mesh.primitive_plane_add(location=place, rotation=camera.rotation_euler)
        spot = bpy.context.object
        spot.scale, spot.visible_diffuse = (0.024,) * 3, False
        spot.data.materials.append(soft)
    return places


def markers_in(scene, folder, *overrides):
    """Where the calibration projects the markers, and where they lie in a rectified frame and in its video."""
    places = marker_scene(scene)
    settings = yards.preset(UNLIT, *overrides, frames=1, size=(384, 216), cameras=1, walkers=1, samples=8)
    with Changes() as changes:
        plan, _, painters, light = traced(changes, scene, settings, folder / "work")
    video_segments.render_segments(plan, painters, light, folder / "work", Progress())
    video_segments.assemble(plan, folder / "work", folder)
    expected = files.read_calibration(folder / files.TRUTH_ZIP).sensors[0].project(places)
    (frame,), _ = next(video_segments.frames_of(plan, painters, light, [0]))
    images = [grey(frame), grey(yards.frames(folder / "cam_00.mp4")[0])]
    if overrides:
        images = [rectified(image, folder / "cam_00" / "distortion.yaml") for image in images]
    return expected, np.array([[staging.centroid(image, near) for near in expected] for image in images])


@pytest.fixture(scope="module")
def pinhole_markers(tmp_path_factory):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return markers_in(bpy.context.scene, tmp_path_factory.mktemp("pinhole"))


def test_markers_land_in_the_video_where_the_calibration_projects_them(pinhole_markers):
    expected, found = pinhole_markers
    assert np.linalg.norm(found - expected, axis=-1).max() < 0.1


@pytest.mark.program
@pytest.mark.parametrize("model", MODELS)
def test_rectified_frames_match_a_pinholes_at_markers(pinhole_markers, scene, tmp_path, model):
    _, found = markers_in(scene, tmp_path, f"multicam.distortion={model}", "multicam.corner_shift=-0.12")
    drawn, compressed = np.linalg.norm(found - pinhole_markers[1], axis=-1)
    assert drawn.max() < 0.1 and compressed.mean() < 0.1


def test_boxes_hold_just_what_cycles_shows_of_each_person(changes, scene, tmp_path):
    yards.glowing(yards.add_yard(), (0, 0, 0))
    yards.add_camera("Low", (0.3, -4.5, 1.5), lens=30)
    settings = yards.preset(UNLIT, "multicam.distortion=radial", frames=300, walkers=7, cameras=1, samples=1)
    plan, tripod, painters, light = traced(changes, scene, settings, tmp_path)
    crowd = Crowd(changes, tripod, plan.figures)
    for number, obj in enumerate(crowd.objects, 1):
        yards.glowing([obj], (number,) * 3)
    changes.set(scene.cycles, pixel_filter_type="GAUSSIAN", filter_width=0.01)
    numbers, errors, hidden = np.arange(0, 300, 60), [], 0
    poses = bodies_at(plan.figures, plan.walks, light, numbers / 30)
    for (_, boxes), bodies in zip(
        video_segments.frames_of(plan, painters, light, numbers), poses, strict=True
    ):
        crowd.pose(bodies)
        tripod.take(plan.sensors[0], 2)
        who = np.rint(tripod.linear_pixels()[..., 0])
        for number, (box, body) in enumerate(zip(boxes[:, 0], bodies, strict=True), 1):
            y, x = np.nonzero(who == number)
            if not 0 < len(x) < 8:
                assert np.isnan(box[0]) == (not len(x))
            if len(x) >= 8:
                errors.append(np.abs(box - np.array([x.min(), y.min(), x.max() + 1, y.max() + 1]) / 2).max())
                hidden += box[3] < min(plan.sensors[0].project(body.points)[:, 1].max(), 90) - 3
    assert len(errors) > 20 and hidden > 3
    assert max(errors) <= 1 and np.median(errors) == 0


@pytest.mark.program
@pytest.mark.parametrize("model", ["none", "simple_divisional"])
def test_a_person_in_plain_view_stands_at_the_foot_of_their_box_in_the_video(scene, tmp_path, model):
    yards.glowing([staging.add_box((0, 0, -0.1), (5, 5, 0.2)), staging.add_box((0, 0, -2), (99, 99, 0.2))])
    scene.view_settings.view_transform = "Standard"
    yards.add_camera("Mine", (0, -6.5, 3.5), lens=32)
    settings = yards.preset(
        f"multicam.distortion={model}", "video.fps=3", frames=20, size=(320, 180), walkers=1, cameras=1
    )
    yards.render(scene, settings, tmp_path)
    truth, sensor = (
        files.read_truth(tmp_path / files.TRUTH_ZIP),
        files.read_calibration(tmp_path / files.TRUTH_ZIP).sensors[0],
    )
    assert np.ptp(truth.locations_m, axis=0).max() > 1 and not truth.locations_m[:, 2].any()
    for image, box, place in zip(
        yards.frames(tmp_path / "cam_00.mp4"), truth.boxes_px[:, 0], truth.locations_m, strict=True
    ):
        dark = 255 - image.mean(axis=-1).astype(np.float32)
        y, x = np.nonzero(
            (dark if model == "none" else rectified(dark, tmp_path / "cam_00" / "distortion.yaml")) > 40
        )
        assert box == pytest.approx([x.min(), y.min(), x.max() + 1, y.max() + 1], abs=1.6)
        u, v = sensor.project(place)
        assert box[0] < u < box[2] and abs(box[3] - v) < 0.25 * (box[3] - box[1])


@pytest.mark.program
def test_alignment_points_mark_the_same_spots_in_both_raw_views_and_on_the_map(changes, scene, tmp_path):
    yards.glowing(yards.add_yard(floor_z=2.0, unit_m=0.01), (0, 0, 0))
    settings = yards.preset(
        UNLIT, "multicam.distortion=simple_radial", "render.exposure=0", size=(320, 180), walkers=1, samples=4
    )
    plan = job.plan_scene(scene, settings, Progress())
    files.write_labels(tmp_path, plan.labels(np.full((2, 1, 2, 4), np.nan)))
    yards.glowing([staging.add_box((100 * x, 100 * y, 200), (11, 11, 0.1)) for x, y in plan.marks_m])
    _, tripod, painters, _ = traced(changes, scene, settings, tmp_path, plan)
    views = [
        *(painter.canvas.frame(painter.paint([], [[]])[0]) for painter in painters),
        tripod.map_of(plan.layout),
    ]
    sets = json.loads((tmp_path / "alignment_data.json").read_text())
    misses = [
        np.linalg.norm(staging.centroid(grey(view), point) - point)
        for points in sets
        for view, point in zip(views, points, strict=True)
    ]
    assert len(sets) >= 4 and max(misses) < 1


def glowing_panel():
    staging.add_box((3, -3, 6), (1, 1, 0.05), staging.material("ShaderNodeEmission", Strength=70))


LIGHTS = {
    "low sun": lambda: yards.add_lamp("SUN", (4, -4, 3), 3),
    "bulb": lambda: yards.add_lamp("POINT", (-2, -2, 3.5), 350, shadow_soft_size=0.1),
    "area lamp": lambda: yards.add_lamp("AREA", (3, 0, 4), 150, size=1.5),
    "glowing panel": glowing_panel,
    "sky": lambda: None,
}


@pytest.mark.program
@pytest.mark.parametrize("kind", LIGHTS)
def test_walkers_and_their_shadows_are_close_to_those_of_cycles(changes, scene, tmp_path, kind):
    yards.add_yard(staging.material("ShaderNodeBsdfDiffuse", Color=(0.5, 0.5, 0.5, 1)))
    scene.world = bpy.data.worlds.new("Sky")
    graph = Graph.of(scene.world)
    sky = graph.node("ShaderNodeBackground", {"Color": np.full(3, 0.8 if kind == "sky" else 0.1)})
    graph.node("ShaderNodeOutputWorld", {"Surface": sky[0]})
    LIGHTS[kind]()
    yards.add_camera("Mine", (-1, -4.5, 4), lens=30)
    plan, tripod, painters, light = traced(
        changes, scene, yards.preset(size=(128, 72), cameras=1, samples=32), tmp_path
    )
    (bodies,) = bodies_at(plan.figures, plan.walks, light, np.zeros(1))
    tripod.take(plan.sensors[0])
    empty = tripod.shown_pixels()
    (ours,), _ = next(video_segments.frames_of(plan, painters, light, [0]))
    (full,) = job.path_traced_walkers(changes, tripod, plan, painters)(bodies)
    people = np.zeros(empty.shape[:2], np.uint8)
    for body in bodies:
        cv2.fillConvexPoly(people, cv2.convexHull(plan.sensors[0].project(body.points).astype(np.int32)), 1)
    room = cv2.dilate(people, np.ones((3, 3))) == 0
    drawn, true = (cv2.blur((empty - 1.0 * image).mean(axis=-1) * room, (3, 3)) for image in (ours, full))
    shadow = true > 0.3 * true.max()
    assert drawn[shadow].sum() / true[shadow].sum() == pytest.approx(
        1, abs=0.55 if kind == "glowing panel" else 0.25
    )
    assert np.corrcoef(drawn[room], true[room])[0, 1] > 0.75
    assert np.abs(ours - 1.0 * full)[people > 0].mean() < 10
