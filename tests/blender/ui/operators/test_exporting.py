import re
import sys
from pathlib import Path

import bpy
import camera_readers as readers
import numpy as np
import pytest
import staging
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

from influx_addon.io.exr import decode_exr

POINTS = np.array([(x, y, z) for x in (-1, 1) for y in (4, 7) for z in (1, 2)], float)
FRAMES = (1001, 1002, 1003)
IMPORTERS = {
    ".usda": lambda path: bpy.ops.wm.usd_import(filepath=path),
    ".usdc": lambda path: bpy.ops.wm.usd_import(filepath=path),
    ".abc": lambda path: bpy.ops.wm.alembic_import(filepath=path),
    ".fbx": lambda path: bpy.ops.import_scene.fbx(filepath=path, anim_offset=0),
}


def set_format(scene):
    render = scene.render
    render.resolution_x, render.resolution_y, render.pixel_aspect_x, render.fps = 1440, 1080, 1.5, 25


@pytest.fixture
def shot(scene):
    """A camera on a scaled parent that zooms, focuses and rolls, with a shift and wide pixels."""
    set_format(scene)
    scene.frame_end, scene.frame_start, scene.frame_current = 1003, 1001, 1002
    camera = staging.add_camera()
    camera.parent = staging.link("Dolly", None, (0.2, 0, 0))
    camera.parent.scale = 1.1, 1.1, 1.1
    camera.data.shift_x, camera.data.shift_y, camera.data.dof.use_dof = 0.07, -0.04, True
    for step, frame in enumerate(FRAMES):
        camera.location.x, camera.rotation_euler = 0.3 * step, (1.5, 0.2 * step, 0.1 * step)
        camera.data.lens, camera.data.dof.focus_distance = 24 + 9 * step, 2 + step
        for owner, path in (
            (camera, "location"),
            (camera, "rotation_euler"),
            (camera.data, "lens"),
            (camera.data.dof, "focus_distance"),
        ):
            owner.keyframe_insert(path, frame=frame)
    return scene


def blenders_pixels(scene, camera):
    frames = []
    for frame in FRAMES:
        scene.frame_set(frame)
        evaluated = camera.evaluated_get(bpy.context.evaluated_depsgraph_get())
        frames.append([world_to_camera_view(scene, evaluated, Vector(point))[:2] for point in POINTS])
    return np.array(frames) * [1440, -1080] + [0, 1080]


def slide(scene):
    for step, frame in enumerate(FRAMES):
        scene.camera.data.shift_y = 0.03 * step
        scene.camera.data.keyframe_insert("shift_y", frame=frame)


def key_alembic_lens(data, path):
    """Blender imports only the first of a lens's samples. Each is its size, a hash and 16 doubles, in cm."""
    samples = re.findall(rb"\x90\0{7}.{16}(.{128})", Path(path).read_bytes(), re.DOTALL)
    lenses = [values for values in map(np.frombuffer, samples) if 1 < values[0] < 1000]
    for frame, values in zip(FRAMES, lenses, strict=True):
        data.lens, width, right, _, up, *_, data.dof.focus_distance = values[:12]
        data.sensor_width, data.shift_x, data.shift_y = 10 * width, right / width, up / width
        for name in ("lens", "sensor_width", "shift_x", "shift_y", "dof.focus_distance"):
            data.keyframe_insert(name, frame=frame)


@pytest.mark.parametrize("suffix", IMPORTERS)
def test_a_baked_camera_comes_back_with_the_same_picture_and_focus(shot, tmp_path, suffix):
    if suffix != ".fbx":
        slide(shot)
    expected, path = blenders_pixels(shot, shot.camera), str(tmp_path / f"shot{suffix}")
    before = {kind: len(getattr(bpy.data, kind)) for kind in ("scenes", "objects", "cameras", "actions")}
    for _ in range(2):
        assert bpy.ops.influx.export_camera(filepath=path) == {"FINISHED"}
    assert {kind: len(getattr(bpy.data, kind)) for kind in before} == before
    assert (bpy.context.scene, shot.frame_current, shot.influx.warnings) == (shot, 1003, "")
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    set_format(scene := bpy.context.scene)
    IMPORTERS[suffix](path)
    (camera,) = (obj for obj in scene.objects if obj.type == "CAMERA")
    if suffix == ".abc":
        key_alembic_lens(camera.data, path)
    assert np.abs(blenders_pixels(scene, camera) - expected).max() < 0.01
    assert camera.evaluated_get(
        bpy.context.evaluated_depsgraph_get()
    ).data.dof.focus_distance == pytest.approx(4)


def test_pixars_reader_projects_the_usd_camera_as_blender_does(shot, tmp_path):
    bpy.utils.expose_bundled_modules()
    from pxr import Usd, UsdGeom

    slide(shot)
    bpy.ops.influx.export_camera(filepath=str(tmp_path / "shot.usd"))
    stage = Usd.Stage.Open(str(tmp_path / "shot.usd"))
    (camera,) = (UsdGeom.Camera(prim) for prim in stage.Traverse() if prim.IsA(UsdGeom.Camera))
    for frame, expected in zip(FRAMES, blenders_pixels(shot, shot.camera), strict=True):
        frustum = camera.GetCamera(frame).frustum
        matrix = np.array(frustum.ComputeViewMatrix() * frustum.ComputeProjectionMatrix())
        clip = np.column_stack([POINTS, np.ones(len(POINTS))]) @ matrix
        assert np.abs((clip[:, :2] / clip[:, 3:] * [1, -1] + 1) * [720, 540] - expected).max() < 0.01


def test_the_scenes_nuke_camera_projects_as_blender_does(shot, tmp_path):
    slide(shot)
    bpy.ops.influx.export_camera(filepath=str(tmp_path / "shot.NK"))
    nodes = readers.nuke_nodes(tmp_path / "shot.NK")
    cameras = readers.read_nuke_camera(nodes["Camera_Camera"], nodes["Root"]["format"])
    assert np.abs([cameras[n](POINTS) for n in FRAMES] - blenders_pixels(shot, shot.camera)).max() < 0.01


def test_the_panel_says_that_a_rolling_shutter_is_not_exported(shot, tmp_path):
    shot.influx.sensor.readout = 0.8, 0.8
    bpy.ops.influx.export_camera(filepath=str(tmp_path / "shot.tum"))
    assert "rolling shutter" in shot.influx.warnings


def test_the_panel_says_that_fbx_cannot_hold_a_changing_shift(shot, tmp_path):
    slide(shot)
    bpy.ops.influx.export_camera(filepath=str(tmp_path / "shot.fbx"))
    assert "principal point that changes" in shot.influx.warnings


@pytest.mark.parametrize(("name", "words"), [("a.obj", "End it in one of"), ("a.abc", "turn on Overwrite")])
def test_a_file_of_the_artists_stays(shot, tmp_path, name, words):
    (tmp_path / name).write_text("mine")
    with pytest.raises(RuntimeError, match=words):
        bpy.ops.influx.export_camera(filepath=str(tmp_path / name))
    assert (tmp_path / name).read_text() == "mine"


@pytest.fixture
def stage(scene, tmp_path):
    """A glowing wall, 3 m away, on the right half of the picture."""
    staging.add_camera()
    staging.add_box((2, 4, 1.5), (4, 2, 4), staging.material("ShaderNodeEmission", Strength=3))
    scene.frame_end, scene.frame_start = 1002, 1001
    scene.render.resolution_x, scene.render.resolution_y = 32, 18
    scene.view_settings.view_transform = "Standard"
    scene.influx.folder = str(tmp_path / "take")
    render = scene.influx.render
    render.use_samples, render.samples, render.denoise = True, 4, False
    return scene


def exported(tmp_path, monkeypatch):
    """Render and export, without the libraries that Blender lacks."""
    with monkeypatch.context() as patch:
        for name in ("av", "cv2", "scipy", "PIL"):
            patch.setitem(sys.modules, name, None)
        bpy.ops.influx.render()
        bpy.ops.influx.export_frames(directory=str(tmp_path / "out"))
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["take.1001.exr", "take.1002.exr"]
    return decode_exr((tmp_path / "out/take.1002.exr").read_bytes())


def composited(scene, image, folder):
    """The RGBA that Blender's compositor reads from a sequence at frame 1002."""
    if bpy.app.version >= (5, 0):
        tree = scene.compositing_node_group = bpy.data.node_groups.new("Tree", "CompositorNodeTree")
        tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
        output = tree.nodes.new("NodeGroupOutput")
    else:
        scene.use_nodes = True
        (tree := scene.node_tree).nodes.clear()
        output = tree.nodes.new("CompositorNodeComposite")
    node = tree.nodes.new("CompositorNodeImage")
    node.frame_start, node.frame_offset, node.frame_duration = 1001, 1000, 2
    scene.frame_set(1002)
    node.image = image
    tree.links.new(node.outputs[0], output.inputs[0])
    settings, scene.render.compositor_device = scene.render.image_settings, "CPU"
    settings.file_format, settings.color_mode, settings.color_depth = "OPEN_EXR", "RGBA", "32"
    scene.render.engine, scene.render.filepath = "CYCLES", str(folder / "composite.exr")
    bpy.ops.render.render(write_still=True)
    return np.array(bpy.data.images.load(scene.render.filepath).pixels).reshape(18, 32, 4)[::-1]


@pytest.mark.parametrize("vignetting", [0, 0.01])
def test_exported_frames_load_as_one_sequence_with_alpha_and_depth(stage, tmp_path, monkeypatch, vignetting):
    stage.render.film_transparent, stage.influx.render.passes = True, {"depth", "normal"}
    hole = staging.add_box((1, 2, 2.5), (2, 0.1, 2))
    hole.is_holdout = True
    bpy.ops.influx.attach_rig()
    stage.camera.data["vignetting"] = vignetting
    channels = exported(tmp_path, monkeypatch)
    wall = np.zeros((18, 32), bool)
    wall[9:, 16:] = True
    assert ((channels["A"] > 0.5) == wall).all()
    assert channels["depth.Z"] == pytest.approx(np.where(wall, 3, 1e10))
    assert [channels[name][14, 24] for name in ("R", "normal.Y")] == pytest.approx([3, -1], rel=0.01)
    assert stage.render.film_transparent and hole.is_holdout

    files = [{"name": path.name} for path in sorted((tmp_path / "out").iterdir())]
    bpy.ops.image.open(
        filepath=str(tmp_path / "out" / files[0]["name"]),
        directory=str(tmp_path / "out"),
        files=files,
        use_udim_detecting=False,
    )
    (image,) = (image for image in bpy.data.images if image.name.startswith("take"))
    assert image.source == "SEQUENCE"
    assert composited(stage, image, tmp_path) == pytest.approx(np.dstack([channels[name] for name in "RGBA"]))


def test_a_shadow_catcher_leaves_only_its_shadow_in_the_alpha(stage, tmp_path, monkeypatch):
    wall = stage.objects["Box"]
    wall.data.materials.clear()
    wall.location.x, wall.is_shadow_catcher, stage.render.film_transparent = 0, True, True
    staging.add_box((0, -1, 3.5), (8, 0.1, 4))
    staging.link("Sun", bpy.data.lights.new("Sun", "SUN")).rotation_euler = np.pi / 2, 0, 0
    stage.influx.render.passes = {"depth"}
    channels = exported(tmp_path, monkeypatch)
    assert channels["A"][:7].mean() > 0.9 > 0.1 > channels["A"][11:].mean()
    assert channels["depth.Z"] == pytest.approx(3)


def test_pngs_are_exported_as_linear_and_the_panel_says_what_they_lack(stage, tmp_path, monkeypatch):
    stage.objects["Box"].data.materials[0] = staging.material("ShaderNodeEmission", Strength=0.3)
    channels = exported(tmp_path, monkeypatch)
    assert sorted(channels) == ["A", "B", "G", "R"]
    assert (channels["G"][:, 20:].mean(), channels["A"].min()) == pytest.approx((0.3, 1), abs=0.01)
    assert "has only PNGs" in stage.influx.warnings and "has no depth" in stage.influx.warnings
    assert stage.influx.warnings.count("turn on For Compositing") == 2


def test_for_compositing_gives_linear_light_and_depth_and_leaves_other_passes(stage, tmp_path, monkeypatch):
    settings = stage.influx
    settings.render.passes = {"normal"}
    assert not settings.for_compositing
    settings.for_compositing = True
    channels = exported(tmp_path, monkeypatch)
    assert [channels[name][9, 24] for name in ("R", "A", "depth.Z")] == pytest.approx([3, 1, 3], rel=0.01)
    assert settings.for_compositing and not settings.warnings
    settings.for_compositing = False
    assert (settings.render.image_format, settings.render.passes) == ("png", {"normal"})


def test_a_clip_does_not_go_on_with_other_mattes(stage):
    stage.render.film_transparent = True
    bpy.ops.influx.render()
    stage.objects["Box"].is_shadow_catcher = True
    with pytest.raises(RuntimeError, match="different video"):
        bpy.ops.influx.render()
