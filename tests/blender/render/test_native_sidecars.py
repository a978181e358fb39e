import os

import av
import bpy
import numpy as np
import pytest
from staging import add_camera, add_emitter, centroid, link, preset, projected, render

from influx_addon.blender.render import native_sidecars
from influx_addon.blender.rig import controls
from influx_addon.blender.rig.camera_rig import attach_rig
from influx_addon.blender.shot.lens_keys import refresh_near_and_far
from influx_addon.optics.lens_profile import LensProfile

POINTS = np.array([[-0.5, 5, 1.8], [0.7, 6, 1.2]])
IS_5 = bpy.app.version >= (5, 0, 0)
EEVEE = "BLENDER_EEVEE" if IS_5 else "BLENDER_EEVEE_NEXT"


@pytest.fixture
def shot(scene, tmp_path):
    """Two frames of two emitters through a rigged camera that zooms, with sidecars on."""
    camera = add_camera()
    for point in POINTS:
        add_emitter(point, 0.06)
    scene.frame_start, scene.frame_end = 7, 8
    scene.render.engine, scene.render.filepath = "CYCLES", str(tmp_path / "shot_")
    scene.render.resolution_x, scene.render.resolution_y = 96, 64
    scene.render.image_settings.file_format = "OPEN_EXR"
    scene.cycles.samples, scene.cycles.use_denoising, scene.cycles.use_adaptive_sampling = 1, False, False
    for frame, camera.data.lens in ((7, 40), (8, 55)):
        camera.data.keyframe_insert("lens", frame=frame)
    attach_rig(scene)
    scene[native_sidecars.ENABLED] = True
    native_sidecars.register()
    yield scene
    native_sidecars.unregister()


def animate():
    bpy.ops.render.render(animation=True)


def sidecars(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.npz"))


def worst_miss(frame):
    label, image = np.load(f"{frame}.npz"), bpy.data.images.load(str(frame))
    grey = np.array(image.pixels).reshape(image.size[1], image.size[0], 4)[::-1, :, 1]
    assert grey.shape == tuple(label["HW"])
    return max(np.abs(centroid(grey, spot, 7) - spot).max() for spot in projected(label, POINTS))


def compositor(scene, *kinds):
    if IS_5:
        tree = scene.compositing_node_group = bpy.data.node_groups.new("Compositor", "CompositorNodeTree")
        tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
        source, output = tree.nodes.new("CompositorNodeRLayers"), tree.nodes.new("NodeGroupOutput")
        tree.links.new(source.outputs[0], output.inputs[0])
        scene.render.compositor_device = "CPU"
    else:
        scene.use_nodes = True
        tree = scene.node_tree
    return [tree.nodes.new(f"CompositorNode{kind}") for kind in kinds]


# With no GPU, EEVEE takes a minute to compile its shaders.
@pytest.mark.parametrize(
    ("engine", "persistent"),
    [("CYCLES", False), ("CYCLES", True), pytest.param(EEVEE, False, marks=pytest.mark.program)],
)
def test_emitters_land_where_sidecars_put_them_through_a_cut(shot, tmp_path, engine, persistent):
    first, second = shot.camera, add_camera((0.4, -1, 1.6), (1.55, 0.1, 0.05))
    second.data.sensor_fit, second.data.shift_x, second.data.shift_y = "VERTICAL", 0.1, -0.05
    for frame, second.location.x in ((7, 0.3), (9, 0.5)):
        second.keyframe_insert("location", frame=frame)
    for frame, camera in ((7, first), (8, second)):
        shot.timeline_markers.new("cut", frame=frame).camera = camera
    shot.render.resolution_x, shot.render.resolution_y, shot.render.resolution_percentage = 191, 131, 50
    shot.render.pixel_aspect_x, shot.render.use_persistent_data = 1.25, persistent
    shot.render.use_motion_blur, shot.render.motion_blur_shutter = True, 0.125
    shot.render.engine, shot.cycles.samples, shot.eevee.taa_render_samples = engine, 64, 32
    attach_rig(shot)
    animate()
    assert sidecars(tmp_path) == ["shot_0007.exr.npz", "shot_0008.exr.npz"]
    for frame, height_m in ((7, 1.5), (8, 1.6)):
        assert worst_miss(tmp_path / f"shot_{frame:04d}.exr") < 0.1
        label = np.load(tmp_path / f"shot_{frame:04d}.exr.npz")
        assert (label["scene_frame"], label["shutter"]) == (frame, 0.125)
        assert label["T"][2, 3] == pytest.approx(height_m)


def test_labels_leave_out_what_only_our_render_adds(shot, tmp_path):
    data = shot.camera.data
    data["vignetting"], data["chromatic_aberration"], data["shutter"] = 0.5, 0.002, 1.0
    controls.set_distortion(data, LensProfile("", "", 0, 0, ((50, -0.2, 0, 0, 0),)))
    animate()
    label = np.load(tmp_path / "shot_0007.exr.npz")
    assert not any(
        label[name].any() for name in ("distortion", "vignetting", "chromatic_aberration", "shutter")
    )


def test_a_movie_gets_a_sidecar_for_each_of_its_frames_and_no_more(shot, tmp_path):
    if IS_5:
        shot.render.image_settings.media_type = "VIDEO"
    shot.render.image_settings.file_format, shot.render.filepath = "FFMPEG", str(tmp_path / "clip.mkv")
    shot.render.ffmpeg.format, shot.frame_end = "MKV", 9
    animate()
    shot.frame_step = 2
    animate()
    assert sidecars(tmp_path) == ["clip.mkv.camview/0001.npz", "clip.mkv.camview/0002.npz"]
    assert [np.load(tmp_path / name)["scene_frame"] for name in sidecars(tmp_path)] == [7, 9]
    with av.open(str(tmp_path / "clip.mkv")) as movie:
        assert len(list(movie.decode(video=0))) == 2


def lopsided_shutter(scene):
    scene.render.use_motion_blur = True
    scene.render.motion_blur_shutter_curve.curves[0].points[0].location = (0, 0)


def shear(scene):
    scene.camera.parent = link("Parent")
    scene.camera.parent.scale, scene.camera.rotation_euler.z = (2, 1, 1), 0.5


def strip(scene):
    editor = scene.sequence_editor_create()
    strips = editor.strips if hasattr(editor, "strips") else editor.sequences
    strips.new_scene("Other", bpy.data.scenes.new("Other"), 1, 100)


def warp_in_a_group(scene):
    group = compositor(scene, "Group")[0].node_tree = bpy.data.node_groups.new("Inner", "CompositorNodeTree")
    group.nodes.new("CompositorNodeLensdist")


def setting(owner, **values):
    def change(scene):
        for name, value in values.items():
            setattr(scene.path_resolve(owner), name, value)

    return change


def rolling_shutter(scene):
    scene.render.use_motion_blur, scene.cycles.rolling_shutter_type = True, "TOP"


OBSTACLES = [
    ("perspective", setting("camera.data", type="PANO")),
    ("mirrored", setting("camera", scale=(-1, 1, 1))),
    ("sheared", shear),
    ("cropped", setting("render", use_border=True, use_crop_to_border=True, border_max_x=0.5)),
    ("Stereoscopy", setting("render", use_multiview=True)),
    ("not centred", setting("render", use_motion_blur=True, motion_blur_position="START")),
    ("not centred", lopsided_shutter),
    ("rolling", rolling_shutter),
    ("Sequencer", strip),
    ("Transform", lambda scene: compositor(scene, "Transform")),
    ("Lens Distortion", warp_in_a_group),
    ("no rig", lambda scene: add_camera()),
]


@pytest.mark.parametrize(("word", "spoil"), OBSTACLES)
def test_untrue_labels_are_not_written_and_the_reason_is_given_once(shot, tmp_path, capsys, word, spoil):
    for frame in (7, 8):
        (tmp_path / f"shot_{frame:04d}.exr.npz").write_text("of an earlier render")
    assert native_sidecars.unsupported_reason(shot) is None
    spoil(shot)
    bpy.context.view_layer.update()
    assert word in native_sidecars.unsupported_reason(shot)
    animate()
    frames = list(tmp_path.glob("*.exr"))
    assert frames
    assert not any(frame.with_suffix(".exr.npz").exists() for frame in frames)
    assert sum(word in line for line in capsys.readouterr().err.splitlines()) == 1


def test_a_colour_grade_and_a_muted_warp_are_no_obstacle(shot, tmp_path):
    compositor(shot, "Transform", "ColorBalance", "Exposure")[0].mute = True
    animate()
    assert len(sidecars(tmp_path)) == 2


def test_a_camera_that_is_mirrored_later_loses_only_those_sidecars(shot, tmp_path):
    for frame, shot.camera.scale.x in ((8, -1), (7, 1)):
        shot.camera.keyframe_insert("scale", frame=frame)
    animate()
    assert sidecars(tmp_path) == ["shot_0007.exr.npz"]


@pytest.fixture
def coarse_clock():
    """Every frame gets one date, as those of quick renders do on a disk that dates files to 2 s."""

    def date(scene, *_):
        os.utime(scene.render.frame_path(frame=scene.frame_current), (0, 0))

    bpy.app.handlers.render_write.insert(0, date)
    yield
    bpy.app.handlers.render_write.remove(date)


def test_turning_sidecars_off_leaves_none_beside_new_frames(shot, coarse_clock, tmp_path, capsys):
    animate()
    shot.camera.data.shift_x += 0.1
    shot[native_sidecars.ENABLED], shot.frame_start = False, 8
    animate()
    assert sidecars(tmp_path) == ["shot_0007.exr.npz"]
    assert "InFlux" not in capsys.readouterr().err


def test_stills_probes_and_our_own_renders_leave_sidecars_alone(shot, tmp_path, tmp_path_factory, capsys):
    animate()
    before = {name: (tmp_path / name).read_bytes() for name in sidecars(tmp_path)}
    shot.camera.location.x = 1
    shot.frame_set(7)
    bpy.ops.render.render(write_still=True)
    refresh_near_and_far(shot)
    render(shot, preset("path.style=keep", size=(96, 64)), tmp_path_factory.mktemp("ours"))
    assert {name: (tmp_path / name).read_bytes() for name in sidecars(tmp_path)} == before
    assert "InFlux" not in capsys.readouterr().err


def test_another_programs_arrays_under_a_sidecars_name_stay(shot, tmp_path, capsys):
    np.savez(tmp_path / "shot_0007.exr.npz", features=[1])
    animate()
    assert list(np.load(tmp_path / "shot_0007.exr.npz")) == ["features"]
    assert "K" in np.load(tmp_path / "shot_0008.exr.npz")
    assert "another program" in capsys.readouterr().err
