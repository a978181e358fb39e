"""Attaching the rig changes no pixel, and a baked rig survives export."""

import bpy
import numpy as np
import pytest
from staging import add_camera, add_emitter, link

from influx_addon.blender.rig import controls
from influx_addon.blender.rig.camera_rig import attach_rig, bake_rig
from influx_addon.blender.rig.readback import read_labels
from influx_addon.dataset.labels import column


@pytest.fixture
def camera(scene):
    scene.frame_start, scene.frame_end = 4, 6
    camera = add_camera((0, 0, 0))
    key(camera, "location", (0, 0, 0), (0.05, 0.1, 0))
    return camera


def key(block, path, first, last):
    owner, _, name = path.rpartition(".")
    for frame, value in ((4, first), (6, last)):
        if path.startswith("["):
            block[path[2:-2]] = value
        else:
            setattr(block.path_resolve(owner) if owner else block, name, value)
        block.keyframe_insert(path, frame=frame)


def blender_renders(scene, folder):
    scene.render.filepath = f"{folder}/"
    bpy.ops.render.render(animation=True)
    return np.array([bpy.data.images.load(str(path)).pixels[:] for path in sorted(folder.iterdir())])


def zooms_with_no_blur(scene, camera):
    key(camera.data, "lens", 24, 70)


def zooms_and_pulls_focus(scene, camera):
    camera.data.dof.use_dof = True
    key(camera.data, "lens", 35, 70)
    key(camera.data, "dof.focus_distance", 0.4, 2)
    key(camera.data, "dof.aperture_fstop", 0.7, 2)


def follows_a_focus_object(scene, camera):
    dof = camera.data.dof
    dof.use_dof, dof.aperture_fstop, dof.aperture_blades, dof.focus_object = True, 0.8, 5, link("Focus")
    key(dof.focus_object, "location", (0.5, 0.5, 0), (-0.4, 2, 0.3))


def holds_focus_in_decimetres(scene, camera):
    scene.unit_settings.scale_length = 0.1
    camera.animation_data_clear()
    camera.data.dof.use_dof, camera.data.dof.aperture_fstop, camera.data.dof.focus_distance = True, 0.8, 1.5


def has_a_vertical_sensor_and_shift(scene, camera):
    camera.data.sensor_fit, camera.data.sensor_height, scene.render.pixel_aspect_y = "VERTICAL", 30, 1.3
    key(camera.data, "shift_x", -0.1, 0.2)


def is_upright(scene, camera):
    scene.render.resolution_x, scene.render.resolution_y, camera.data.shift_y = 32, 48, 0.1


def cuts_to_another_camera(scene, camera):
    other = add_camera((0.3, -0.5, 0.1))
    zooms_and_pulls_focus(scene, other)
    for frame, bound in ((4, camera), (5, other)):
        scene.timeline_markers.new("cut", frame=frame).camera = bound


@pytest.mark.parametrize(
    "direct",
    [
        zooms_with_no_blur,
        zooms_and_pulls_focus,
        follows_a_focus_object,
        holds_focus_in_decimetres,
        has_a_vertical_sensor_and_shift,
        is_upright,
        cuts_to_another_camera,
    ],
)
def test_attaching_the_rig_leaves_blenders_picture_as_it_was(scene, camera, tmp_path, direct):
    for x, y in ((-0.1, 0.7), (0.1, 1.2), (0, 2), (0.5, 3)):
        add_emitter((x, y, x / 2), 0.08 * y)
    render, cycles = scene.render, scene.cycles
    render.engine, render.resolution_x, render.resolution_y = "CYCLES", 48, 32
    render.image_settings.file_format, cycles.samples, cycles.use_denoising = "OPEN_EXR", 16, False
    direct(scene, camera)
    before = blender_renders(scene, tmp_path / "before")
    attach_rig(scene)
    assert all(controls.is_rigged(obj) for obj in scene.objects if obj.type == "CAMERA")
    after = blender_renders(scene, tmp_path / "after")
    assert before.shape == after.shape and before[:, ::4].std(axis=1).min() > 0.1
    # Rounding may move a sample or two across an edge, each a sixteenth of one pixel.
    assert np.abs(after - before)[:, ::4].sum(axis=1).max() < 0.2


@pytest.fixture
def baked(scene, camera):
    """The labels of a rig that zooms, focuses and stops down, from before it was baked."""
    attach_rig(scene)
    camera.data["manual_focus"] = 1.0
    key(camera.data, '["lfl"]', 20.0, 100.0)
    key(camera.data, '["focus_m"]', 3.0, 0.5)
    key(camera.data, '["f_number"]', 2.0, 4.0)
    labels = read_labels(scene)
    assert pytest.approx(125) == labels[-1].CFL
    bake_rig(scene)
    assert not camera.data.animation_data.drivers
    return labels


def imported_labels(importer, path):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    importer(filepath=str(path))
    scene = bpy.context.scene
    (scene.camera,) = (obj for obj in scene.objects if obj.type == "CAMERA")
    return read_labels(scene)


def test_a_baked_rig_survives_usd(baked, tmp_path):
    bpy.ops.wm.usd_export(filepath=str(tmp_path / "shot.usda"), export_animation=True)
    after = imported_labels(bpy.ops.wm.usd_import, tmp_path / "shot.usda")
    for name in ("scene_frame", "K", "T", "LFL", "focus_distance", "f_number"):
        assert column(after, name) == pytest.approx(column(baked, name), rel=1e-5, abs=1e-6), name


def test_a_baked_rig_survives_alembic(baked, tmp_path):
    path = tmp_path / "shot.abc"
    bpy.ops.wm.alembic_export(filepath=str(path), start=4, end=6)
    after = imported_labels(bpy.ops.wm.alembic_import, path)
    assert column(after, "T") == pytest.approx(column(baked, "T"), abs=1e-6)
    assert pytest.approx(baked[0].K, rel=1e-5) == after[0].K
    # Blender's importer reads only the first sample of any lens, so the rest are read from the file: each is
    # 16 doubles, with the focal length first, the f-stop eleventh and the focus distance twelfth.
    content = path.read_bytes()
    for label in baked:
        sample = np.frombuffer(content, "<f8", 16, content.index(np.array(label.CFL, "<f8").tobytes()))
        assert sample[10:12] == pytest.approx([label.f_number * label.CFL / label.LFL, label.focus_distance])
