"""Frames that share samples, against plain Cycles and against their labels."""

import json

import bpy
import numpy as np
import pytest
from staging import (
    Notes,
    add_box,
    add_camera,
    add_emitter,
    add_room,
    centroid,
    link,
    material,
    preset,
    projected,
    render,
)

from influx_addon.blender.changes import Changes
from influx_addon.blender.render import osl_camera
from influx_addon.blender.render.renderer import Renderer
from influx_addon.blender.render.sharing import SharedRenderer, plan_reach
from influx_addon.blender.render.video import render_video
from influx_addon.blender.rig.camera_rig import attach_rig
from influx_addon.blender.rig.controls import set_distortion
from influx_addon.blender.rig.readback import read_labels
from influx_addon.blender.scene.timeline import set_scene_values
from influx_addon.dataset import layout
from influx_addon.optics.lens_profile import LensProfile

SHARED = "path.style=keep", "render.denoise=yes", "render.sharing=always", "render.exposure=0"
SIZE, FRAMES, MIDDLE = (64, 48), 7, 3
GREY = [1 / 3] * 3


def key(owner, path, first, last):
    """A steady change over the video."""
    for frame, share in enumerate(np.linspace(0, 1, FRAMES), 1):
        value = (np.multiply(first, 1 - share) + np.multiply(last, share)).tolist()
        if path.startswith("["):
            owner[path[2:-2]] = value
        else:
            setattr(owner, path, value)
        owner.keyframe_insert(path, frame=frame)


def rigged(scene, *overrides, samples=32, walk_m=0.0, size=SIZE):
    """A 32 mm lens with no defocus, which looks along +Y and walks sideways through the origin."""
    camera, scene.cycles.max_bounces = add_camera(), 2
    # Frames as small as these are quicker with one thread.
    scene.render.threads_mode, scene.render.threads = "FIXED", 1
    settings = preset(*SHARED, *overrides, frames=FRAMES, size=size, samples=samples)
    set_scene_values(scene, settings)
    attach_rig(scene)
    for name, value in {"manual_focus": 1.0, "f_number": 1000.0, "lfl": 32.0, "focus_m": 4.0}.items():
        camera.data[name] = value
    camera.data.update_tag()
    key(camera, "location", (-walk_m / 2, 0, 1.5), (walk_m / 2, 0, 1.5))
    return settings


def add_lamp(watts=150, location=(0, 1, 2.3)):
    lamp = link("Lamp", bpy.data.lights.new("Lamp", "POINT"), location)
    lamp.data.energy, lamp.data.shadow_soft_size = watts, 0.05
    return lamp


def middle_frame(scene, settings, reference_samples=64):
    """Shared and by plain Cycles, as grey linear light, and the frame's label."""
    labels = read_labels(scene)
    with Changes() as changes:
        renderer = Renderer(changes, scene, settings.render, labels)
        with Changes() as sharing:
            samples = settings.render.samples
            label, shared = SharedRenderer(sharing, renderer, labels, "standard", samples, 3, 0).frame(MIDDLE)
        renderer.use_samples(reference_samples)
        renderer.shoot(label)
        return shared @ GREY, renderer.linear_pixels() @ GREY, label


@pytest.mark.parametrize("k1", [0, -0.15], ids=["pinhole", "distorted"])
def test_emitters_land_where_the_sidecar_projects_them_through_a_zoom(scene, k1):
    settings = rigged(scene, samples=256, walk_m=0.23, size=(48, 32))
    key(scene.camera.data, '["lfl"]', 30, 34)
    set_distortion(scene.camera.data, LensProfile("", "", 32, 0, ((32, k1, 0, 0, 0),)) if k1 else None)
    points = [(-1, 4, 2.1), (0.1, 3, 1.4), (1.4, 5, 0.8)]
    # The denoiser alone moves an emitter of a pixel's radius by up to 0.06 px, shared or not.
    for point in points:
        add_emitter(point, 0.05 * point[1])
    with Changes() as changes:
        labels = read_labels(scene)
        renderer = Renderer(changes, scene, settings.render, labels)
        shared = SharedRenderer(changes, renderer, labels, "standard", 256, 2, 0)
        for label, frame in map(shared.frame, (0, 2)):
            for at in projected(label.arrays(), points):
                assert np.hypot(*(centroid(frame[..., 1], at, 5) - at)) < 0.05


@pytest.mark.parametrize("focus_m", [(1.0, 0.4), (0.5, 0.6)], ids=["fast", "slow"])
def test_the_blur_circle_is_the_frames_own_during_a_rack_focus(scene, focus_m):
    settings = rigged(scene, samples=256)
    data = scene.camera.data
    data["lfl"], data["f_number"] = 60.0, 0.8
    key(data, '["focus_m"]', *focus_m)
    add_emitter((0, 8, 1.5), 0.1, strength=20)
    shared, _, label = middle_frame(scene, settings, 1)
    y, x = np.indices(shared.shape) + 0.5
    radius2 = (x - SIZE[0] / 2) ** 2 + (y - SIZE[1] / 2) ** 2
    focal_px = label.K[0, 0]
    expected = 0.060 / 0.8 * focal_px * (1 / label.focus_distance - 1 / 8)
    # A disc's mean squared radius is d²/8. The emitter's own disc and the pixel filter add theirs.
    others = (0.1 / 8 * focal_px) ** 2 / 2 + 2 * 0.174
    assert np.sqrt(8 * (np.average(radius2, weights=shared) - others)) == pytest.approx(expected, rel=0.02)


def test_an_edge_in_a_mirror_stays_sharp(scene):
    settings = rigged(scene, walk_m=0.4)
    add_box((0, 2, 1.5), (6, 0.1, 4), material("ShaderNodeBsdfAnisotropic", Roughness=0))
    add_box((0, -2, 1.5), (14, 0.1, 12))
    add_box((-3.02, -1.9, 1.5), (6, 0.02, 12), material("ShaderNodeBsdfDiffuse", Color=(0.3, 0.3, 0.3, 1)))
    add_lamp(location=(0, 0, 5))
    shared, reference, _ = middle_frame(scene, settings)
    ours, theirs = (
        np.square(np.diff(each[8:-8, 24:40].mean(axis=0))).sum() ** 0.5 for each in (shared, reference)
    )
    assert ours == pytest.approx(theirs, rel=0.05)


def test_a_fine_texture_keeps_its_contrast(scene):
    settings = rigged(scene, walk_m=0.31)
    paint = material("ShaderNodeBsdfDiffuse")
    nodes, links = paint.node_tree.nodes, paint.node_tree.links
    checker = nodes.new("ShaderNodeTexChecker")
    checker.inputs["Scale"].default_value = 14.3
    links.new(nodes.new("ShaderNodeNewGeometry").outputs["Position"], checker.inputs["Vector"])
    links.new(checker.outputs["Color"], nodes["Diffuse BSDF"].inputs["Color"])
    add_room(boxes=0)
    add_box((0, 2.2, 1.5), (5, 0.1, 3), paint)
    add_lamp(40, (0, 0, 2))
    shared, reference, _ = middle_frame(scene, settings)
    ours, theirs = (np.diff(each[8:-8, 8:-8], axis=1).ravel() for each in (shared, reference))
    assert ours @ theirs / (theirs @ theirs) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("step_m", [0.04, 0.4], ids=["slow", "fast"])
def test_a_mover_and_its_shadow_leave_no_trail(scene, step_m):
    settings = rigged(scene)
    add_room(boxes=0)
    add_lamp(40, (-1, 0, 2))
    mover = add_box((0, 0, 0), (0.3, 0.1, 0.3), material("ShaderNodeBsdfDiffuse", Color=(0.1, 0.1, 0.1, 1)))
    key(mover, "location", (-0.4 - 3 * step_m, 1.5, 1.6), (-0.4 + 3 * step_m, 1.5, 1.6))
    shared, reference, _ = middle_frame(scene, settings)
    # The mover's outer edge and then its shadow's. A trail would lie along the rows.
    for rows, columns in (np.s_[15:26, 4:22], np.s_[23:33, 28:52]):
        ours, theirs = (each[rows, columns].mean(axis=0) for each in (shared, reference))
        assert np.ptp(theirs) > 0.3 * theirs.max()
        assert np.abs(ours - theirs).max() < 0.05 * theirs.max()


def test_a_flickering_lamp_lights_only_its_own_frame(scene):
    settings = rigged(scene, walk_m=0.1, size=(48, 36))
    add_room(boxes=0)
    lamp = add_lamp().data
    for index in range(FRAMES):
        lamp.energy = 40 * (0.9 if index == MIDDLE else 1)
        lamp.keyframe_insert("energy", frame=index + 1)
    shared, reference, _ = middle_frame(scene, settings, 32)
    assert np.median(shared / reference) == pytest.approx(1, abs=0.015)


@pytest.mark.program
def test_a_turning_camera_in_a_plain_room_needs_few_samples_and_is_as_clean(scene):
    settings = rigged(scene, walk_m=0.1)
    key(scene.camera, "rotation_euler", (np.pi / 2, 0, -0.07), (np.pi / 2, 0, 0.07))
    add_room(boxes=0)
    add_lamp(40, (0, -1, 1.5))
    traced, shoot = [], Renderer.shoot

    def counting(renderer, label, mask=None):
        if scene.cycles.use_sample_subset and label.scene_frame == MIDDLE + 1:
            traced.append(scene.cycles.sample_subset_length * (mask.tiles.mean() if mask else 1))
        return shoot(renderer, label, mask)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Renderer, "shoot", counting)
        shared, reference, _ = middle_frame(scene, settings)
    assert sum(traced) < 32 / 3
    assert np.std(shared / reference) < 0.02


@pytest.mark.program
def test_a_dim_backdrop_in_window_coordinates_stays_in_place(scene):
    settings = rigged(scene, size=(48, 32))
    scene.world = bpy.data.worlds.new("Backdrop")
    if scene.world.node_tree is None:
        scene.world.use_nodes = True
    nodes, links = scene.world.node_tree.nodes, scene.world.node_tree.links
    checker = nodes.new("ShaderNodeTexChecker")
    checker.inputs["Scale"].default_value = 1.9
    for name, grey in {"Color1": 0.09, "Color2": 0.01}.items():
        checker.inputs[name].default_value = grey, grey, grey, 1
    links.new(nodes.new("ShaderNodeTexCoord").outputs["Window"], checker.inputs["Vector"])
    links.new(checker.outputs["Color"], nodes["Background"].inputs["Color"])
    shared, reference, _ = middle_frame(scene, settings, 16)
    assert np.abs(shared - reference).mean() < 0.001


def test_a_video_resumes_to_the_same_bytes_and_its_labels_and_passes_are_those_of_a_plain_one(
    scene, tmp_path
):
    settings = rigged(
        scene, "render.passes=[depth]", "sensor.readout=0.5", samples=8, walk_m=0.1, size=(32, 20)
    )
    scene.camera.data["shutter"] = 0.5
    add_room(boxes=0)
    add_lamp(40)
    key(add_box((0, 0, 0), (0.3, 0.3, 0.3)), "location", (-1, 2, 1.4), (-0.7, 2, 1.4))
    whole, plain, cameras = tmp_path / "whole", tmp_path / "plain", set(bpy.data.cameras)
    render(scene, settings, whole)
    assert json.loads((whole / layout.RECORD).read_text())["sharing"] == 4
    files = {path: path.read_bytes() for path in whole.glob("*/*")}
    layout.frame_path(whole, layout.IMAGE, 6, ".png").unlink()
    assert render_video(scene, settings, whole, Notes()) == 1
    assert {path: path.read_bytes() for path in files} == files
    assert set(bpy.data.cameras) == cameras
    assert not (scene.render.use_border or scene.cycles.use_sample_subset)

    render(scene, settings.changed({"render.sharing": "never", "render.denoise": False}), plain)
    for path, content in files.items():
        assert ((plain / path.relative_to(whole)).read_bytes() == content) == (
            path.parent.name != layout.IMAGE
        )


def test_a_video_that_was_begun_without_sharing_goes_on_without(scene, tmp_path):
    settings = rigged(scene, samples=2, size=(16, 8))
    add_room(boxes=0)
    add_lamp()
    render(scene, settings.changed({"render.sharing": "never"}), tmp_path)
    record = json.loads((tmp_path / layout.RECORD).read_text())
    del record["sharing"], record["preset"]["render"]["sharing"]
    (tmp_path / layout.RECORD).write_text(json.dumps(record))
    last = layout.frame_path(tmp_path, layout.IMAGE, FRAMES, ".png")
    before = last.read_bytes()
    last.unlink()
    render(scene, settings, tmp_path)
    assert last.read_bytes() == before


def test_tiles_that_are_traced_alone_are_as_in_the_whole_frame(scene):
    settings = rigged(scene, "render.denoise=no", size=(61, 45))
    scene.camera.data["f_number"] = 0.5
    add_emitter((0, 2, 1.5), 0.6)
    add_box((0, 5, 1.5), (9, 1, 9), material("ShaderNodeEmission", Strength=0.2))
    labels, tiles = read_labels(scene), np.random.default_rng(0).random((6, 8)) < 0.3
    with Changes() as changes:
        renderer, frames = Renderer(changes, scene, settings.render, labels), []
        renderer.use_samples(32)
        for mask in (None, osl_camera.Mask(tiles, (0, 0), 8)):
            renderer.shoot(labels[0], mask)
            frames.append(renderer.linear_pixels()[..., 1])
    chosen = np.kron(tiles, np.ones((8, 8), bool))[:45, :61]
    assert np.abs(frames[1] - frames[0])[chosen].mean() < 2e-4
    assert (frames[1] == 0).mean() > 0.4


@pytest.mark.parametrize(
    ("change", "turn_deg", "shares"),
    [
        ({}, 1, True),
        ({}, 45, False),
        ({"video.frames": 2}, 1, False),
        ({"video.width": 256, "video.height": 144}, 1, False),
        ({"video.width": 7680, "video.height": 4320}, 1, False),
        ({"render.samples": 32}, 1, False),
        ({"render.quality": "reference"}, 1, False),
        ({"render.denoise": False}, 1, False),
    ],
)
def test_by_default_only_videos_that_gain_share(scene, change, turn_deg, shares):
    camera = add_camera()
    settings = preset("render.denoise=yes", "render.device=cpu", frames=12, size=(1280, 720), samples="auto")
    settings = settings.changed(change)
    set_scene_values(scene, settings)
    scene.render.threads_mode, scene.render.threads = "FIXED", 4
    for frame in range(1, 13):
        camera.rotation_euler.z = np.radians(turn_deg * frame)
        camera.keyframe_insert("rotation_euler", frame=frame)
    labels = read_labels(scene)
    with Changes() as changes:
        renderer = Renderer(changes, scene, settings.render, labels)
        assert bool(plan_reach(renderer, labels, settings.render, 32)) == shares
