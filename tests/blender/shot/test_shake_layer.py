import bpy
import numpy as np
import pytest
from staging import (
    Notes,
    add_camera,
    add_emitter,
    add_room,
    centroid,
    link,
    pixels,
    preset,
    projected,
    render,
    sidecar,
)

from influx_addon.blender.rig.camera_rig import attach_rig
from influx_addon.blender.rig.readback import read_labels
from influx_addon.blender.scene import keys
from influx_addon.blender.shot import moves
from influx_addon.blender.shot.setup import set_up_shot
from influx_addon.blender.shot.shake_layer import add_shake, remove_shake, shake_layer
from influx_addon.dataset.labels import column


def poses(scene):
    return column(read_labels(scene), "T")


@pytest.fixture
def camera(scene):
    scene.frame_end = 24
    camera = add_camera()
    camera.constraints.new("TRACK_TO").target = link("Aim", location=(0, 3, 1.5))
    for frame, camera.location.x in ((1, 0), (24, 0.5)):
        camera.keyframe_insert("location", frame=frame)
    return camera


def test_a_layer_scales_with_its_keyed_amount_and_goes_without_a_trace(scene, camera):
    own, made = (
        poses(scene),
        (keys.digest(camera, ["location"]), len(bpy.data.objects), len(bpy.data.actions)),
    )
    add_shake(scene)
    once, layer = poses(scene) - own, shake_layer(camera)
    assert 0.002 < np.abs(once[:, :3, :3]).max() < 0.03
    for frame, layer["amount"] in ((5, 0.0), (15, 3.0)):
        layer.keyframe_insert('["amount"]', frame=frame)
    keyed = poses(scene) - own
    assert keyed[:5] == pytest.approx(0, abs=1e-6)
    assert keyed[14:] == pytest.approx(3 * once[14:], abs=1e-3)
    assert all(curve.driver.is_simple_expression for curve in layer.animation_data.drivers)
    assert remove_shake(scene)
    assert np.array_equal(poses(scene), own)
    assert made == (keys.digest(camera, ["location"]), len(bpy.data.objects), len(bpy.data.actions))


def test_a_dolly_zoom_leaves_the_shake_in_its_layer(scene, camera):
    attach_rig(scene)
    add_shake(scene, amount=3)
    moves.dolly_zoom(scene, bpy.data.objects["Aim"], 70, (2, 10))
    assert np.ptp(poses(scene)[10:], axis=0).max() > 0.003
    remove_shake(scene)
    assert np.ptp(poses(scene)[10:], axis=0).max() < 1e-6


def test_a_kept_path_shakes_only_when_asked_and_its_labels_agree_with_its_pixels(scene, camera, tmp_path):
    marker = add_emitter((0.2, 3, 1.6), 0.04).location
    kept, size = (
        ("path.style=keep", "lens.animation=keep", "render.image_format=exr"),
        {"frames": 3, "samples": 64},
    )
    own = poses(scene)[:3]
    set_up_shot(scene, preset(*kept, **size), Notes())
    assert np.array_equal(poses(scene), own)
    steady = [projected(vars(label), marker)[0] for label in read_labels(scene)]
    settings = preset(*kept, "path.shake=8", "path.shake_style=walking", **size)
    set_up_shot(scene, settings, Notes())
    render(scene, settings, tmp_path)
    for number, unshaken in enumerate(steady, 1):
        spot = projected(sidecar(tmp_path, number), marker)[0]
        assert np.linalg.norm(spot - unshaken) > 1
        assert centroid(pixels(tmp_path, number)[..., 1], spot) == pytest.approx(spot, abs=0.1)


@pytest.mark.program
def test_a_planned_paths_shake_is_a_multiple_of_its_styles(scene):
    add_room()

    def roll(*overrides):
        set_up_shot(scene, preset("zoom.max_mm=8", *overrides, frames=12), Notes())
        T = poses(scene)
        return np.arctan2(-T[:, 2, 0], -T[:, 2, 1])

    assert roll("path.shake=0") == pytest.approx(0, abs=1e-6)
    assert np.abs(own := roll()).max() > 1e-3
    assert roll("path.shake=2") == pytest.approx(2 * own, abs=1e-5)
