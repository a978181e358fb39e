"""Labels against rendered pixels."""

import bpy
import numpy as np
import pytest
from staging import (
    add_box,
    add_camera,
    add_emitter,
    centroid,
    link,
    material,
    pixels,
    preset,
    projected,
    rays_through,
    render,
    sidecar,
)

from influx_addon.blender.render import osl_camera
from influx_addon.blender.rig.camera_rig import attach_rig
from influx_addon.blender.rig.controls import set_distortion
from influx_addon.blender.rig.readback import read_labels
from influx_addon.blender.scene.timeline import metres_per_unit, set_scene_values
from influx_addon.blender.shot.lens_keys import key_lens
from influx_addon.errors import InfluxError
from influx_addon.optics.lens_profile import LensProfile

EXR = ("render.image_format=exr", "path.style=keep")


def emitter_at(scene, label, pixel, depth_m, radius_px=0.8):
    """An emitter that OpenCV expects at `pixel`. Returns its place in metres."""
    point = (label.T @ [*rays_through(label.K, label.distortion, pixel)[0] * depth_m, 1])[:3]
    unit = metres_per_unit(scene)
    add_emitter(point / unit, radius_px * depth_m / label.K[0, 0] / unit)
    return point


def worst_miss(scene, settings, folder):
    """The largest distance in pixels between an emitter and its projection, over all frames."""
    width, height = settings.video.width, settings.video.height
    grid = [(x, y) for x in (5.3, width * 0.45, width - 5.6) for y in (5.2, height * 0.55, height - 5.4)]
    points = []
    for label in read_labels(scene):
        before = set(scene.objects)
        points.append([emitter_at(scene, label, pixel, label.focus_distance) for pixel in grid])
        for emitter in set(scene.objects) - before:
            for frame in range(scene.frame_start, scene.frame_end + 1):
                emitter.hide_render = frame != label.scene_frame
                emitter.keyframe_insert("hide_render", frame=frame)
    bpy.context.view_layer.update()
    render(scene, settings, folder)
    misses = []
    for number, places in enumerate(points, 1):
        green = pixels(folder, number)[..., 1]
        misses += [
            np.hypot(*(centroid(green, at, 5) - at)) for at in projected(sidecar(folder, number), places)
        ]
    print(f"worst miss {max(misses):.4f} px")
    return max(misses)


def zooming(scene, settings, lenses=((16, 0.8), (90, 0.6), (40, 9.0))):
    """Key one (LFL, focus) on each frame."""
    set_scene_values(scene, settings)
    attach_rig(scene)
    data = scene.camera.data
    data["manual_focus"], data["f_number"] = 1.0, 8.0
    for frame, (data["lfl"], data["focus_m"]) in enumerate(lenses, scene.frame_start):
        data.keyframe_insert('["lfl"]', frame=frame)
        data.keyframe_insert('["focus_m"]', frame=frame)


def landscape(scene, camera):
    return ("video.width=80", "video.height=48")


def portrait_with_shift(scene, camera):
    camera.data.shift_x, camera.data.shift_y = 0.11, -0.07
    return ("video.width=45", "video.height=80")


def vertical_fit_with_wide_pixels(scene, camera):
    camera.data.sensor_fit, camera.data.shift_x, camera.data.shift_y = "VERTICAL", -0.2, 0.15
    camera.data.sensor_height = 12
    return ("video.width=64", "video.height=48", "video.pixel_aspect=1.5")


def scaled_and_parented(scene, camera):
    camera.parent, camera.scale = link("Crane", location=(3, -2, 1)), (2, 0.5, 3)
    camera.parent.rotation_euler, camera.parent.scale = (0.2, 0.4, 1.1), (1.7, 1.7, 1.7)
    return landscape(scene, camera)


def sheared_by_its_parent(scene, camera):
    camera.parent = link("Crane")
    camera.parent.scale = (1, 1.06, 0.96)
    return ("video.width=80", "video.height=48")


def in_millimetres(scene, camera):
    scene.unit_settings.scale_length = 0.001
    camera.location, camera.data.clip_end = (4000, -2500, 1500), 1e6
    return landscape(scene, camera)


@pytest.mark.parametrize(
    "arrange",
    [landscape, portrait_with_shift, vertical_fit_with_wide_pixels, scaled_and_parented, in_millimetres],
)
def test_emitters_land_where_the_sidecar_projects_them(scene, tmp_path, arrange):
    camera = add_camera((1, 2, 1.5), (1.3, 0.2, 0.7))
    settings = preset(*EXR, *arrange(scene, camera), frames=3, samples=512)
    zooming(scene, settings)
    assert worst_miss(scene, settings, tmp_path) < 0.05


def test_a_camera_sheared_by_its_parent_renders_with_a_rigid_pose(scene, tmp_path):
    camera = add_camera((1, 2, 1.5), (1.3, 0.2, 0.7))
    settings = preset(*EXR, *sheared_by_its_parent(scene, camera), frames=1, samples=512)
    zooming(scene, settings, [(30, 2.0)])
    label = read_labels(scene)[0]
    points = [emitter_at(scene, label, pixel, 2.0) for pixel in ((14, 12), (66, 14), (40, 24), (64, 36))]
    render(scene, settings, tmp_path)
    for at in projected(sidecar(tmp_path), points):
        assert centroid(pixels(tmp_path)[..., 1], at, 5) == pytest.approx(at, abs=0.05)
    assert not camera.constraints


@pytest.mark.parametrize("coefficients", [(-0.3, 0.05, 0.004, -0.003), (0.2, -0.02, -0.003, 0.005)])
def test_emitters_land_where_opencv_distorts_them(scene, tmp_path, coefficients):
    add_camera((1, 2, 1.5), (1.3, 0.2, 0.7)).data.shift_x = 0.02
    settings = preset(*EXR, frames=2, size=(128, 72), samples=384)
    zooming(scene, settings, [(32, 0.8), (60, 5.0)])
    set_distortion(scene.camera.data, LensProfile("", "", 36, 0, ((32, *coefficients),)))
    assert worst_miss(scene, settings, tmp_path) < 0.05
    assert sidecar(tmp_path)["distortion"] == pytest.approx(coefficients)
    assert scene.camera.data.type == "PERSP"


def test_emitters_land_on_their_labels_through_the_whole_training_lens(scene, tmp_path):
    add_camera()
    add_box((0, -5, 0), (1, 1, 1))
    lens = ("lens.distortion=sampled", "lens.decentring=0.03", "lens.chromatic_aberration=0.004")
    more = ("lens.breathing=0.5", "lens.iris_blades=6", "zoom={min_mm: 18, max_mm: 50}", "video.fps=0.7")
    settings = preset(*EXR, *lens, *more, "focus.distance_m=1.5", frames=2, samples=384)
    set_scene_values(scene, settings)
    attach_rig(scene)
    key_lens(scene, settings)
    assert worst_miss(scene, settings, tmp_path) < 0.05
    first, second = (sidecar(tmp_path, number) for number in (1, 2))
    offsets = [np.hypot(*(label["K"][:2, 2] - [48, 27])) for label in (first, second)]
    assert 0 < max(offsets) <= 0.03 * 96 + 1e-4
    assert offsets[0] != offsets[1]
    assert first["CFL"] == pytest.approx(first["LFL"] * (1 + 0.5 * first["LFL"] / (1500 - first["LFL"])))


def blurred_point(scene, folder, *overrides, unit=1.0, distorted=False):
    """A point at 1 m seen through a 100 mm f/2 lens focused at 0.5 m, and the pixel where it lies."""
    scene.unit_settings.scale_length = unit
    add_camera((0, 0, 0)).data.clip_end = 1e5
    add_emitter((0, 1 / unit, 0), 0.003 / unit)
    lens = ("zoom={min_mm: 100, max_mm: 100}", "lens.f_number=2", "focus.distance_m=0.5")
    bend = ("lens.distortion={k1: 0.01}",) if distorted else ()
    settings = preset(*EXR, *lens, *bend, *overrides, frames=1, size=(128, 48), samples=512)
    set_scene_values(scene, settings)
    attach_rig(scene)
    key_lens(scene, settings)
    render(scene, settings, folder)
    return pixels(folder)[..., 1]


@pytest.mark.parametrize(("unit", "distorted"), [(1.0, False), (0.001, False), (0.01, True)])
def test_a_blur_circle_has_the_size_that_thin_lens_physics_gives(scene, tmp_path, unit, distorted):
    image = blurred_point(scene, tmp_path, unit=unit, distorted=distorted)
    # The point's image forms 111.1 mm behind the 50 mm iris and the sensor lies at 125 mm, with 4 px per mm.
    expected = 50 * (125 - 1000 / 9) / (1000 / 9) * 4
    y, x = np.indices(image.shape) + 0.5
    spread = (image * ((x - 64) ** 2 + (y - 24) ** 2)).sum() / image.sum()
    # A disc's mean square radius is d²/8. The emitter, 3 px across, and the pixel filter add their own.
    diameter = np.sqrt(8 * (spread - 3**2 / 8 - 2 * 0.17))
    print(f"blur circle {diameter:.3f} px, physics {expected:.3f} px")
    assert diameter == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("distorted", [False, True])
def test_iris_blades_shape_the_blur(scene, tmp_path, distorted):
    image = blurred_point(scene, tmp_path, "lens.iris_blades=5", distorted=distorted)
    y, x = np.indices(image.shape) + 0.5
    offset = (x - 64) + 1j * (y - 24)
    symmetry = [
        abs((image * offset**order).sum()) / (image * abs(offset) ** order).sum() for order in range(3, 9)
    ]
    assert 3 + np.argmax(symmetry) == 5 == sidecar(tmp_path)["iris_blades"]


def test_motion_blur_is_centred_on_the_labelled_pose(scene, tmp_path):
    camera = add_camera((0, 0, 0))
    for frame in (0, 2):
        camera.location.x = 0.3 * (frame - 1)
        camera.keyframe_insert("location", frame=frame)
    scene.render.motion_blur_position = "START"
    settings = preset(*EXR, frames=1, size=(96, 10), samples=4096)
    zooming(scene, settings, [(36, 3.0)])
    camera.data["shutter"] = 1.0
    point = emitter_at(scene, read_labels(scene)[0], (40.3, 4.6), 3.0, radius_px=1.5)
    render(scene, settings, tmp_path)
    image, at = pixels(tmp_path)[..., 1], projected(sidecar(tmp_path), point)[0]
    assert (image.max(axis=0) > 0.02).sum() > 2.5 * (image.max(axis=1) > 0.02).sum()
    assert centroid(image, at, 16) == pytest.approx(at, abs=0.05)
    assert sidecar(tmp_path)["shutter"] == 1


def test_a_long_streak_is_centred_too_whatever_the_scene_s_shutter_curve(scene, tmp_path):
    add_camera((0, 0, 0))
    curve = scene.render.motion_blur_shutter_curve
    curve.curves[0].points[0].location = 0, 0.2
    curve.update()
    settings = preset(*EXR, frames=1, size=(200, 4), samples=2048)
    zooming(scene, settings, [(36, 3.0)])
    scene.camera.data["shutter"] = 1.0
    point = emitter_at(scene, read_labels(scene)[0], (100, 2), 3.0, radius_px=12)
    for frame in (0, 2):
        scene.camera.location.x = 1.2 * (frame - 1)
        scene.camera.keyframe_insert("location", frame=frame)
    render(scene, settings, tmp_path)
    streak = pixels(tmp_path)[..., 1].sum(axis=0)
    assert (streak > 0.02 * streak.max()).sum() > 100
    middle = np.average(np.arange(200) + 0.5, weights=streak)
    assert middle == pytest.approx(projected(sidecar(tmp_path), point)[0][0], abs=0.05)
    assert curve.curves[0].points[0].location[1] == pytest.approx(0.2)


def test_red_and_blue_are_magnified_about_green_as_labelled(scene, tmp_path):
    add_camera()
    settings = preset(*EXR, frames=1, size=(200, 24), samples=128)
    zooming(scene, settings, [(36, 3.0)])
    scene.camera.data["chromatic_aberration"] = 0.008
    emitter_at(scene, read_labels(scene)[0], (190, 12), 3.0, radius_px=2)
    render(scene, settings, tmp_path)
    red, green, blue = (centroid(pixels(tmp_path)[..., channel], (190, 12))[0] - 100 for channel in range(3))
    assert (red, blue) == pytest.approx((green * 1.008, green * 0.992), abs=0.03)


def test_vignetting_darkens_the_corners_by_the_labelled_share(scene, tmp_path):
    add_camera()
    add_box((0, 0, 0), (9, 9, 9), material("ShaderNodeEmission", Strength=0.3))
    settings = preset(*EXR, frames=1)
    zooming(scene, settings, [(36, 3.0)])
    render(scene, settings, tmp_path / "plain")
    scene.camera.data["vignetting"] = 0.5
    render(scene, settings, tmp_path / "dark")
    image = pixels(tmp_path / "dark")[..., 1]
    assert (image[27, 48], image[0, 0], image[-1, -1]) == pytest.approx((0.3, 0.15, 0.15), rel=0.02)
    shown = [pixels(tmp_path / name, suffix=".png")[26:29, 47:50].mean() for name in ("plain", "dark")]
    assert shown[1] == pytest.approx(shown[0], abs=0.004)


def test_a_shader_that_fails_to_compile_is_an_error(scene, tmp_path, monkeypatch):
    monkeypatch.setattr(osl_camera, "_SHADER", "shader broken(")
    with pytest.raises(InfluxError, match="failed to compile"):
        blurred_point(scene, tmp_path, distorted=True)
    assert not list(tmp_path.iterdir())
