"""Rendering a whole video: light, exposure, resuming, and what is refused."""

import json
import time

import bpy
import numpy as np
import pytest
from staging import Notes, add_box, add_camera, add_room, link, material, pixels, preset, render, sidecar

from influx_addon.blender.changes import Changes
from influx_addon.blender.render import renderer
from influx_addon.blender.render.video import render_video, write_plan
from influx_addon.blender.scene.fingerprint import fingerprint
from influx_addon.blender.scene.opening import check_assets, open_scene
from influx_addon.blender.shot.setup import set_up_shot
from influx_addon.dataset import layout
from influx_addon.errors import InfluxError
from influx_addon.io.png import write_png


def add_lamp(watts, kind="POINT", location=(0, 0, 2.2)):
    lamp = link("Lamp", bpy.data.lights.new("Lamp", kind), location)
    lamp.data.energy = watts
    return lamp


def shot(scene, *overrides, frames=2):
    chosen = preset(*overrides, frames=frames, size=(48, 28), samples=2)
    set_up_shot(scene, chosen, Notes())
    return chosen


def brightness(folder):
    return pixels(folder, suffix=".png").mean()


@pytest.mark.parametrize("watts", [0.02, 30_000])
def test_metering_gives_a_dim_and_a_glaring_room_a_middle_brightness(scene, tmp_path, watts):
    add_room()
    add_lamp(watts)
    notes = render(scene, shot(scene), tmp_path)
    assert 0.3 < brightness(tmp_path) < 0.65
    assert notes[0].startswith("Rendering with Cycles on ")
    assert not any("gets" in note for note in notes)


def test_a_kept_camera_keeps_the_scenes_exposure_and_first_frame(scene, tmp_path):
    add_room()
    add_lamp(0.02)
    add_camera()
    scene.frame_start, scene.view_settings.exposure = 11, -1
    render(scene, shot(scene, "path.style=keep"), tmp_path)
    assert brightness(tmp_path) < 0.02
    assert [sidecar(tmp_path, number)["scene_frame"] for number in (1, 2)] == [11, 12]
    assert json.loads((tmp_path / "video.json").read_text())["exposure"] == -1


def test_a_kept_lens_names_the_settings_that_it_passes_over(scene):
    add_room()
    add_camera()
    kept, notes = ("path.style=keep", "lens.animation=keep"), Notes()
    set_up_shot(scene, preset(*kept, "lens.distortion={k1: -0.1}", "lens.vignetting=0.3"), notes)
    assert "lens.distortion, lens.vignetting" in " ".join(notes.lines)


def test_an_open_scene_with_no_light_gets_a_sky_and_a_sun(scene, tmp_path):
    add_box((0, 0, -0.5), (40, 40, 1))
    add_box((0, 0, 1), (2, 2, 2), material("ShaderNodeEmission", Strength=0.01))
    notes = "\n".join(render(scene, shot(scene), tmp_path))
    assert "gets a sky and a sun" in notes
    assert "lamps" not in notes
    assert 0.3 < brightness(tmp_path) < 0.7
    assert (scene.world, len(bpy.data.lights)) == (None, 0)


@pytest.mark.parametrize("sun_outside", [False, True])
def test_a_closed_room_with_no_light_in_it_gets_lamps(scene, tmp_path, sun_outside):
    add_room()
    if sun_outside:
        add_lamp(3, "SUN")
    assert "gets lamps" in "\n".join(render(scene, shot(scene), tmp_path))
    assert 0.3 < brightness(tmp_path) < 0.65


class Interrupted(Notes):
    def count(self, task, done, total):
        if task == "Rendering" and done == 2:
            raise KeyboardInterrupt


def settings_of(scene):
    owners = (
        scene.render,
        scene.render.image_settings,
        scene.cycles,
        scene.view_settings,
        scene.view_layers[0],
    )
    plain = [
        (o, p.identifier)
        for o in owners
        for p in o.bl_rna.properties
        if p.type not in ("POINTER", "COLLECTION")
    ]
    blocks = [len(getattr(bpy.data, kind)) for kind in ("objects", "cameras", "lights", "worlds", "texts")]
    return {name: repr(getattr(owner, name)) for owner, name in plain}, blocks, scene.frame_current


def test_a_stopped_render_resumes_to_the_same_frames_and_leaves_the_scene_as_it_was(scene, tmp_path):
    add_room()
    scene.render.image_settings.file_format, scene.render.use_stamp = "JPEG", True
    chosen = shot(scene, "render.passes=[depth]", "lens.distortion=sampled", "lens.vignetting=0.3", frames=4)
    before = settings_of(scene)
    render(scene, chosen, tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        render_video(scene, chosen, tmp_path / "parts", Interrupted())
    assert settings_of(scene) == before
    assert len(list((tmp_path / "parts" / "Image").iterdir())) == 2
    assert render_video(scene, chosen, tmp_path / "parts", Notes()) == 2
    for number in range(1, 5):
        np.testing.assert_equal(*(pixels(tmp_path / name, number, ".png") for name in ("whole", "parts")))
        np.testing.assert_equal(*(sidecar(tmp_path / name, number) for name in ("whole", "parts")))
    assert render_video(scene, chosen, tmp_path / "parts", Notes()) == 0


def test_a_probe_leaves_no_trace_in_the_noise_of_the_frames(scene, tmp_path):
    add_camera()
    add_box((0, 4, 1.5), (1, 1, 1))
    add_lamp(100)
    settings = "path.style=keep", "render.denoise=false", "render.quality=draft"
    chosen = shot(scene, *settings)
    render(scene, chosen.changed({"render.samples": None}), tmp_path / "probed")
    assert json.loads((tmp_path / "probed" / layout.RECORD).read_text())["samples"] == 2
    render(scene, chosen, tmp_path / "given")
    np.testing.assert_equal(*(pixels(tmp_path / name, suffix=".png") for name in ("probed", "given")))


def test_files_are_written_in_the_background_only_while_cycles_renders(scene, tmp_path, monkeypatch):
    """At any other time Blender may read a script's overridden context, and crash beside a second thread."""
    add_camera()
    add_box((0, 4, 1.5), (1, 1, 1))
    add_lamp(100)
    chosen, events = shot(scene, "path.style=keep", "render.exposure=0", frames=3), []

    def slowly(*arguments):
        events.append("write")
        time.sleep(0.1)
        write_png(*arguments)
        events.append("written")

    monkeypatch.setattr(renderer, "write_png", slowly)
    with Changes() as changes, bpy.context.temp_override(scene=scene):
        changes.listen("render_init", lambda *_: events.append("render"))
        changes.listen("render_complete", lambda *_: events.append("rendered"))
        render(scene, chosen, tmp_path)
    assert events[-10:] == 2 * ["render", "write", "written", "rendered"] + ["write", "written"]


def test_a_planned_folder_is_filled_by_the_render_with_the_same_labels(scene, tmp_path):
    add_room()
    chosen = shot(scene)
    write_plan(scene, chosen, tmp_path)
    planned = sidecar(tmp_path, 2)
    assert not (tmp_path / layout.IMAGE).exists()
    assert render_video(scene, chosen, tmp_path, Notes()) == 2
    np.testing.assert_equal(sidecar(tmp_path, 2), planned)


def repaint(scene):
    bpy.data.materials[0].node_tree.nodes["Diffuse BSDF"].inputs["Color"].default_value = (1, 0, 0, 1)


def dent(scene):
    scene.objects["Box"].data.vertices[0].co.z -= 0.01


def relight(scene):
    scene.objects["Lamp"].data.energy += 1


def rezoom(scene):
    scene.camera.data["breathing"] = 0.5


@pytest.mark.parametrize("change", [repaint, dent, relight, rezoom])
def test_a_folder_is_refused_once_the_scene_or_the_shot_has_changed(scene, tmp_path, change):
    add_room()[0].data.materials.append(material("ShaderNodeBsdfDiffuse"))
    add_lamp(50)
    chosen = shot(scene)
    write_plan(scene, chosen, tmp_path)
    change(scene)
    with pytest.raises(InfluxError, match="holds a different video"):
        render(scene, chosen, tmp_path)
    assert not (tmp_path / layout.IMAGE).exists()


def test_the_fingerprint_ignores_selection_the_frame_and_the_camera(scene, tmp_path):
    box = add_room()[1]
    for frame, box.location.z in ((1, 0.5), (9, 1.0)):
        box.keyframe_insert("location", frame=frame)
    before = fingerprint(scene)
    shot(scene)
    box.select_set(True)
    scene.frame_set(5)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    assert fingerprint(open_scene(tmp_path / "scene.blend")) == before


def test_a_missing_texture_is_refused_only_where_it_would_show(scene, tmp_path):
    look = material("ShaderNodeBsdfDiffuse")
    add_box((0, 0, 0), (1, 1, 1), look)
    texture = look.node_tree.nodes.new("ShaderNodeTexImage")
    texture.image = bpy.data.images.new("Wood", 4, 4)
    texture.image.source, texture.image.filepath = "FILE", str(tmp_path / "wood.png")
    check_assets(scene)
    look.node_tree.links.new(texture.outputs[0], look.node_tree.nodes["Diffuse BSDF"].inputs[0])
    with pytest.raises(InfluxError, match=r"missing or unreadable: .*wood\.png"):
        check_assets(scene)


def test_opening_a_scene_runs_none_of_its_scripts(scene, tmp_path):
    script = bpy.data.texts.new("startup.py")
    script.write(f"open({str(tmp_path / 'ran')!r}, 'w')")
    script.use_module = True
    add_room()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    opened = open_scene(tmp_path / "scene.blend")
    render(opened, shot(opened, frames=1), tmp_path / "video")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "exporter"),
    [
        ("a.GLB", "export_scene.gltf"),
        ("a.usdc", "wm.usd_export"),
        ("a.obj", "wm.obj_export"),
        ("a.fbx", "export_scene.fbx"),
    ],
)
def test_each_format_opens_upright_and_in_metres(scene, tmp_path, name, exporter):
    add_box((0, 0, 1.5), (1, 2, 3))
    group, operator = exporter.split(".")
    getattr(getattr(bpy.ops, group), operator)(filepath=str(tmp_path / name.lower()))
    (tmp_path / name.lower()).rename(tmp_path / name)
    (box,) = (obj for obj in open_scene(tmp_path / name).objects if obj.type == "MESH")
    corners = np.array([box.matrix_world @ vertex.co for vertex in box.data.vertices])
    assert np.ptp(corners, axis=0) == pytest.approx([1, 2, 3], abs=1e-4)


def test_a_quality_takes_the_samples_that_the_scenes_noise_needs(scene, tmp_path):
    add_room()
    add_lamp(20)
    chosen = shot(scene, "render.samples=auto", frames=1)
    samples = {}
    for name, quality in (("draft", "draft"), ("soft", "standard"), ("again", "standard")):
        scene.cycles.seed = len(samples)
        render(scene, chosen.changed({"render.quality": quality}), tmp_path / name)
        samples[name] = json.loads((tmp_path / name / "video.json").read_text())["samples"]
    assert samples["soft"] > 2 * samples["draft"]
    noise = (
        np.std(pixels(tmp_path / "soft", suffix=".png") - pixels(tmp_path / "again", suffix=".png")) / 2**0.5
    )
    assert noise == pytest.approx(0.04, rel=0.4)


def test_a_frame_rendered_again_shows_a_simulation_where_it_was(scene, tmp_path):
    add_room()
    add_lamp(50)
    add_camera((0, -2, 1.3))
    bpy.context.view_layer.objects.active = add_box((0, 0, 2), (0.6, 0.6, 0.6))
    bpy.ops.rigidbody.object_add()
    chosen = shot(scene, "path.style=keep", "zoom={min_mm: 15, max_mm: 15}", "video.fps=8", frames=5)
    render(scene, chosen, tmp_path)
    fallen = pixels(tmp_path, 4, ".png")
    assert np.abs(fallen - pixels(tmp_path, 1, ".png")).max() > 0.2
    layout.frame_path(tmp_path, layout.IMAGE, 4, ".png").unlink()
    scene.update_tag()
    render(scene, chosen, tmp_path)
    np.testing.assert_equal(pixels(tmp_path, 4, ".png"), fallen)


def test_a_keyed_exposure_gives_way_to_the_meter(scene, tmp_path):
    add_room()
    add_lamp(0.05)
    scene.keyframe_insert("view_settings.exposure", frame=1)
    render(scene, shot(scene), tmp_path)
    assert 0.3 < brightness(tmp_path) < 0.65


def test_a_lamp_that_does_not_render_is_no_light(scene, tmp_path):
    add_box((0, 4, 1.5), (2, 2, 2))
    add_camera()
    lamp, hidden = add_lamp(50), bpy.data.collections.new("Hidden")
    scene.collection.objects.unlink(lamp)
    hidden.objects.link(lamp)
    scene.collection.children.link(hidden)
    scene.view_layers[0].layer_collection.children[0].exclude = True
    assert "gets a sky and a sun" in "\n".join(render(scene, shot(scene, "path.style=keep"), tmp_path))


def second_layer(scene, box):
    scene.view_layers.new("Second")


def holdout(scene, box):
    box.is_holdout = True


def shadow_catcher(scene, box):
    box.is_shadow_catcher = True


def drawing(scene, box):
    bpy.ops.object.grease_pencil_add(type="MONKEY", location=(0, 2, 1.5))


@pytest.mark.parametrize("complicate", [second_layer, holdout, shadow_catcher, drawing])
def test_picture_and_depth_show_the_same_surfaces(scene, tmp_path, complicate):
    complicate(scene, add_box((0, 4, 1.5), (2, 2, 2), material("ShaderNodeEmission")))
    add_camera()
    lens = ("zoom={min_mm: 24, max_mm: 24}", "focus.distance_m=3", "lens.distortion={k1: -0.05}")
    render(scene, shot(scene, "path.style=keep", "render.passes=[depth]", *lens), tmp_path)
    depth = np.load(layout.frame_path(tmp_path, "DepthSharp", 2, ".npy"))
    assert depth.min() == pytest.approx(3)
    assert (np.isfinite(depth) != (pixels(tmp_path, 2, ".png").mean(axis=2) > 0.4)).mean() < 0.03


def test_the_fingerprint_sees_poses_shapes_splines_carried_lamps_and_white_balance(scene):
    box = add_box((0, 0, 0), (1, 1, 1))
    keys = [box.shape_key_add(), box.shape_key_add()]
    lamp = add_lamp(5)
    lamp.parent = add_camera()
    bpy.ops.curve.primitive_bezier_curve_add()
    point = bpy.context.object.data.splines[0].bezier_points[0]
    bpy.ops.object.armature_add()
    edits = [
        (bpy.context.object.pose.bones[0], "location", (0, 1, 0)),
        (keys[1], "value", 0.5),
        (keys[1].data[0], "co", (2, 2, 2)),
        (point, "co", (0, 0, 1)),
        (lamp.data, "color", (0, 0, 1)),
        (scene.view_settings, "use_white_balance", True),
    ]
    seen = {fingerprint(scene)}
    for edit in edits:
        setattr(*edit)
        seen.add(fingerprint(scene))
    assert len(seen) == len(edits) + 1


def test_an_image_sequence_is_found_and_a_lost_volume_or_material_file_is_not(scene, tmp_path):
    look = material("ShaderNodeTexImage")
    add_box((0, 0, 0), (1, 1, 1), look)
    write_png(tmp_path / "0001.png", np.zeros((2, 2, 3), np.uint8))
    image = look.node_tree.nodes["Image Texture"].image = bpy.data.images.load(str(tmp_path / "0001.png"))
    image.source = "SEQUENCE"
    check_assets(scene)
    link("Smoke", bpy.data.volumes.new("Smoke")).data.filepath = str(tmp_path / "smoke.vdb")
    with pytest.raises(InfluxError, match=r"smoke\.vdb"):
        check_assets(scene)
    (tmp_path / "a.obj").write_text("mtllib my looks.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    with pytest.raises(InfluxError, match=r"my looks\.mtl"):
        open_scene(tmp_path / "a.obj")


def test_keep_takes_the_camera_of_an_imported_file(scene, tmp_path):
    add_room()
    add_camera((1, -1, 1.2))
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "a.glb"), export_cameras=True)
    opened = open_scene(tmp_path / "a.glb")
    (label, _) = write_plan(opened, shot(opened, "path.style=keep"), tmp_path / "video")
    assert pytest.approx(np.array([[0, 1, 0], [1, -1, 1.2]]), abs=1e-5) == label.T[:3, 2:].T
