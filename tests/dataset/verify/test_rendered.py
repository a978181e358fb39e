"""verify on what Blender really renders."""

import json
from pathlib import Path

import pytest
from room_videos import command, frame_file

from influx_addon.preset.bundled import bundled_presets

bpy = pytest.importorskip("bpy")

import staging  # noqa: E402

from influx_addon.blender.render.video import write_plan  # noqa: E402

TINY = ["video.frames=3", "video.width=96", "video.height=54", "render.samples=1", "render.denoise=no"]


@pytest.fixture
def stage(scene):
    """A room under an open sky, seen by a camera that has no rig and pans."""
    scene.frame_end, scene.render.resolution_x, scene.render.resolution_y = 4, 64, 36
    scene.world = bpy.data.worlds.new("Sky")
    for box in staging.add_room()[:1]:
        box.visible_shadow = box.visible_diffuse = False
    camera = staging.add_camera((0, -1, 1.2))
    camera.data.lens = 18
    for frame in (1, 4):
        camera.location.x, camera.rotation_euler.z = 0.1 * frame, 0.05 * frame
        camera.keyframe_insert("location", frame=frame)
        camera.keyframe_insert("rotation_euler", frame=frame)
    return scene


def settings(*more):
    return staging.preset("path.style=keep", "render.passes=[depth]", *more, frames=4, size=(64, 36))


def modified(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("[!.]*/*")}


def test_movers_glass_defocus_a_cut_wide_pixels_and_exr_are_no_faults(stage, tmp_path, capsys):
    staging.add_box((0.5, 1, 1.2), (1.5, 0.02, 1.5), staging.material("ShaderNodeBsdfGlass"))
    mover = staging.add_box((0, 0.2, 1), (0.7, 0.7, 1.2))
    for frame in (1, 4):
        mover.location.x, mover.rotation_euler.z = 0.3 * frame - 1, 0.3 * frame
        mover.keyframe_insert("location", frame=frame)
        mover.keyframe_insert("rotation_euler", frame=frame)
    first = stage.camera
    first.data.dof.use_dof, first.data.dof.focus_distance, first.data.dof.aperture_fstop = True, 0.3, 0.5
    stage.timeline_markers.new("", frame=1).camera = first
    stage.timeline_markers.new("", frame=4).camera = staging.add_camera((1, -2, 1.5), (1.4, 0, 0.5))
    stage.render.pixel_aspect_x = 1.5
    staging.render(stage, settings("render.image_format=exr"), tmp_path)
    assert command("verify", tmp_path) == 0
    path = frame_file(tmp_path, "Image", 2, ".exr")
    path.write_bytes(path.read_bytes()[:-9])
    assert command("verify", tmp_path) == 1
    assert f"frame 2: Image/{path.name}: it is cut short" in capsys.readouterr().err


def test_a_plan_passes_and_is_called_one(stage, tmp_path, capsys):
    write_plan(stage, settings(), tmp_path)
    assert command("verify", tmp_path) == 0
    assert "only planned" in capsys.readouterr().err


def test_after_a_repair_the_next_render_makes_just_the_bad_frame(stage, tmp_path):
    staging.render(stage, settings(), tmp_path)
    before = modified(tmp_path)
    frame_file(tmp_path, "Image", 2, ".png").write_bytes(b"")
    assert command("verify", tmp_path, "--repair") == 1
    staging.render(stage, settings(), tmp_path)
    assert command("verify", tmp_path) == 0
    after = modified(tmp_path)
    assert {path for path in before if after[path] != before[path]} == set(tmp_path.glob("[!.]*/*_0002_0.*"))


def test_a_pose_that_only_the_render_has_is_no_fault(stage, tmp_path):
    carrier = staging.add_box((0, 0, 0.5), (0.4, 0.4, 0.4))
    carrier.modifiers.new("Finer", "SUBSURF").levels = 0
    stage.camera.constraints.new("SHRINKWRAP").target = carrier
    stage.camera.constraints[0].distance = 0.5
    planned = write_plan(stage, settings(), tmp_path)
    staging.render(stage, settings(), tmp_path)
    assert abs(staging.sidecar(tmp_path)["T"] - planned[0].T).max() > 1e-3
    assert command("verify", tmp_path) == 0


@pytest.mark.program
@pytest.mark.parametrize(("index", "name"), list(enumerate(bundled_presets())))
def test_clean_output_of_every_bundled_preset_passes(tmp_path, index, name):
    options = [f"--set={setting}" for setting in (*TINY, "render.passes=[depth, normal]")]
    world = ("indoors", "nature")[index % 4 == 3]
    assert command("render", world, "--preset", name, "--seed", index, *options, "--out", tmp_path) == 0
    assert command("verify", tmp_path) == 0


@pytest.mark.program
def test_after_a_repair_the_next_batch_makes_just_the_bad_frame(tmp_path):
    recipe, root = tmp_path / "recipe.yaml", tmp_path / "data"
    tiny = {"video": {"frames": 3, "width": 64, "height": 36}, "render": {"samples": 1, "denoise": False}}
    videos = [{"partition": "indoors", "scenes": "indoors"}]
    recipe.write_text(json.dumps({"format": 1, "set": tiny, "videos": videos}))
    assert command("batch", recipe, "--out", root) == 0
    assert command("verify", root) == 0
    video = root / Path("indoors/indoors_000000")
    before = modified(video)
    frame_file(video, "Image", 3, ".png").write_bytes(b"")
    assert command("verify", root, "--repair") == 1
    # The paper's reader counts the frames.
    assert len(list(video.rglob("Image_*.png"))) == len(list(video.rglob("camview_*.npz"))) == 2
    assert command("batch", recipe, "--out", root) == 0
    assert command("verify", root) == 0
    after = modified(video)
    assert {path for path in before if after[path] != before[path]} == set(video.glob("[!.]*/*_0003_0.*"))
