import json
import re

import bpy
import numpy as np
import pytest
import staging
from every_edit import state
from footage_files import estimate, labelled_log, submission, zooming_lens
from measured_lenses import bilinear_lens, lut_file

from influx_addon.blender.rig.readback import read_labels
from influx_addon.blender.ui import shot
from influx_addon.blender.ui.operators.base import BaseOperator
from influx_addon.calibration.estimation import Estimate, ZoomEstimate
from influx_addon.cli.main import main
from influx_addon.dataset.labels import column

ops = bpy.ops.influx


@pytest.fixture
def load(monkeypatch):
    """Loads a file, and returns the warnings that the operator reported as one text."""
    said, say = [], BaseOperator.say

    def listen(self, level, *messages):
        said.extend(messages * (level == "WARNING"))
        say(self, level, *messages)

    def load(path, **options):
        said.clear()
        ops.load_intrinsics(filepath=str(path), **options)
        return "\n".join(said)

    monkeypatch.setattr(BaseOperator, "say", listen)
    return load


def intrinsics(scene):
    labels = read_labels(scene)
    return np.column_stack([column(labels, "K")[:, (0, 1, 0, 1), (0, 1, 2, 2)], column(labels, "distortion")])


def assert_lens(scene, rows, scale=1 / 40):
    factors = [*np.broadcast_to(scale, 2)] * 2 + [1] * 4
    np.testing.assert_allclose(
        intrinsics(scene), np.broadcast_to(rows * factors, (12, 8)), rtol=2e-6, atol=1e-9
    )


def focus_from_sensor_m(scene):
    labels = read_labels(scene)
    return column(labels, "focus_distance") + column(labels, "CFL") / 1000


def resize(scene, width, height, percent=100):
    render = scene.render
    render.resolution_x, render.resolution_y, render.resolution_percentage = width, height, percent


@pytest.mark.parametrize(
    ("fit", "size"),
    [("AUTO", (1280, 720)), ("AUTO", (720, 1280)), ("HORIZONTAL", (720, 1280)), ("VERTICAL", (1280, 720))],
)
def test_the_labels_are_the_logs_in_a_proxy_and_the_path_stays(room, tmp_path, load, fit, size):
    resize(room, size[0] // 2, size[1] // 2, percent=10)
    room.unit_settings.scale_length, room.camera.data.sensor_fit, room.camera.data.shift_y = 0.5, fit, 0.2
    room.camera.keyframe_insert("location", frame=1)
    room.camera.location.x = 1
    room.camera.keyframe_insert("location", frame=12)
    path = column(read_labels(room), "T")
    rows, focus_m = zooming_lens(12, size, centred=False), np.geomspace(0.4, 30, 12)
    said = load(labelled_log(tmp_path, rows, [np.nan] * 12, focus_m))
    assert said.endswith(f"it is taken to be {size[0]} × {size[1]}.")
    assert_lens(room, rows, 0.05)
    assert focus_from_sensor_m(room) == pytest.approx(focus_m, rel=1e-6)
    assert np.array_equal(column(read_labels(room), "T"), path)


def test_what_lut_label_writes_is_loaded_with_its_gaps_and_its_fy_reported(room, tmp_path, load):
    zoom_mm, focus_m = np.linspace(25, 69, 12), np.linspace(0.7, 4, 12)
    focus_m[[4, 5]] = 9, np.inf
    lines = [
        f"{frame},{zoom},{focus}" for frame, (zoom, focus) in enumerate(zip(zoom_mm, focus_m, strict=True))
    ]
    (tmp_path / "take.csv").write_text("\n".join(["frame,focal_length_mm,focus_distance_m", *lines]))
    log = tmp_path / "take.json"
    assert not main(["lut", "label", str(lut_file(tmp_path)), str(tmp_path / "take.csv"), "--out", str(log)])
    said = load(log, image_size=(1280, 720), sensor_width_mm=64)
    assert "Bridged 2 of 12 frames that have no intrinsics: frames 5-6" in said
    assert "fy is up to 0.02% off" in said
    assert float(re.search(r"a sensor about (\d+) mm wide", said)[1]) == pytest.approx(32, abs=4)
    inside, but_fy = focus_m < 5, [0, *range(2, 8)]
    rows = np.array([bilinear_lens(*at) for at in zip(zoom_mm[inside], focus_m[inside], strict=True)])
    found = intrinsics(room) * ([40] * 4 + [1] * 4)
    np.testing.assert_allclose(found[inside][:, but_fy], rows[:, but_fy], rtol=2e-6)
    assert found[3, 0] < found[4, 0] < found[5, 0] < found[6, 0]
    assert focus_from_sensor_m(room) == pytest.approx(np.minimum(focus_m, 1e7), rel=1e-6)

    said = load(log, image_size=(1280, 720), sensor_width_mm=32, extrapolated=True, set_resolution=True)
    assert "Bridged" not in said
    entries = json.loads(log.read_text())["take"].values()
    found = intrinsics(room)
    assert found[:, 0] == pytest.approx([entry["intrinsics_gt_extrapolated"]["fx"] for entry in entries])
    np.testing.assert_allclose(found[inside], rows, rtol=2e-6)


def test_a_thin_lenss_log_gives_its_zoom_ring_back_and_too_near_a_focus_keeps_k(room, tmp_path, load):
    ring_mm, lto_mm = np.linspace(20, 90, 12), np.linspace(2000, 400, 12)
    cfl_mm = ring_mm * lto_mm / (lto_mm - ring_mm)
    rows, focus_m = zooming_lens(12), (lto_mm + cfl_mm) / 1000
    rows[:, 0] = rows[:, 1] = cfl_mm * 1280 / 32
    focus_m[11] = 0.15
    said = load(labelled_log(tmp_path, rows, ring_mm, focus_m), sensor_width_mm=32)
    assert said == "The rig cannot focus as near as the file at frame 12"
    assert_lens(room, rows)
    assert column(read_labels(room), "LFL")[:11] == pytest.approx(ring_mm[:11], rel=1e-6)


def test_an_estimate_replaces_a_measured_lens_and_leaves_focus_to_the_artist(room, tmp_path, load):
    ops.load_lut(filepath=str(lut_file(tmp_path)))
    ops.key_lens()
    focus_m = column(read_labels(room), "focus_distance")
    load(estimate(tmp_path))
    assert column(read_labels(room), "focus_distance") == pytest.approx(focus_m)
    ops.follow_focus(target=staging.link("Close", None, (0, -0.7, 1.5)).name)
    assert_lens(room, np.array([1500, 1500, 640, 360, -0.11, 0.02, 0, 0]))


@pytest.mark.parametrize("stretch", [100, 50])
def test_the_chosen_video_starts_at_the_chosen_frame_and_its_ends_hold(room, tmp_path, load, stretch):
    room.render.frame_map_old, rows = stretch, zooming_lens(5)
    rows[0] = np.nan
    path = submission(tmp_path, other=zooming_lens(9), chosen=rows)
    said = load(path, video="chosen", first_frame=4)
    assert "no intrinsics: frame 4" in said
    assert "covers frames 4 to 8, and the scene runs from 1 to 12" in said
    assert_lens(room, rows[[1, 1, 1, 1, 1, 2, 3, 4, 4, 4, 4, 4]])
    load(path, video="other", first_frame=1001, set_frame_range=True, use_distortion=False)
    assert (room.frame_start, room.frame_end) == (1001, 1009)
    assert intrinsics(room)[:, 0] == pytest.approx(zooming_lens(9)[:, 0] / 40, rel=1e-6)
    assert not intrinsics(room)[:, 4:].any()


@pytest.mark.parametrize(
    ("lens", "reason"),
    [
        ({"height": 960, "cy": 480}, "1280 × 960, and the scene's 32 × 18 has another shape"),
        ({"fy": 3000}, "1280 × 720 with a pixel aspect of 2,"),
    ],
)
def test_another_shape_is_refused_with_nothing_changed_or_adopted(room, tmp_path, load, lens, reason):
    before, path = state(), estimate(tmp_path, **lens)
    with pytest.raises(RuntimeError, match=reason):
        load(path)
    assert state() == before
    load(path, set_resolution=True)
    assert_lens(room, np.array([1500, lens.get("fy", 1500), 640, lens.get("cy", 360), -0.11, 0.02, 0, 0]), 1)


def test_squeezed_footage_fits_a_scene_that_is_as_wide_as_it_looks(room, tmp_path, load):
    load(estimate(tmp_path, width=640, cx=330, fx=750))
    assert_lens(room, np.array([750, 1500, 330, 360, -0.11, 0.02, 0, 0]), (1 / 20, 1 / 40))


def test_every_camera_that_the_markers_switch_to_takes_the_lens(room, tmp_path, load):
    room.timeline_markers.new("Start", frame=1).camera = room.camera
    room.timeline_markers.new("Cut", frame=6).camera = second = staging.add_camera()
    second.data.sensor_width = 20
    load(submission(tmp_path, zooming_lens(12)))
    assert_lens(room, zooming_lens(12))


def test_what_cannot_be_matched_or_rendered_is_said(room, tmp_path, load):
    assert "folds the picture over itself at frames 1-12" in load(estimate(tmp_path, k1=-3))
    with pytest.raises(RuntimeError, match="needs a lens of 2812 mm"):
        load(estimate(tmp_path, fx=1e5, fy=1e5))
    with pytest.raises(RuntimeError, match="lacks the footage's size"):
        load(submission(tmp_path, zooming_lens(3, centred=False)))
    with pytest.raises(RuntimeError, match="No such file"):
        load(tmp_path / "absent.json")
    room.camera.data.animation_data.drivers.find("lens").driver.expression = "lfl * 1.01"
    with pytest.raises(RuntimeError, match="does not follow the file at frames 1-12"):
        load(estimate(tmp_path))


def test_the_artists_lens_and_a_loaded_one_are_asked_about_and_a_drawn_one_is_not(room, tmp_path, load):
    parts, data = ["zoom", "focus", *shot.CALIBRATION], room.camera.data
    ops.load_lut(filepath=str(lut_file(tmp_path)))
    ops.key_lens()
    assert shot.artist_parts(room, parts) == []
    data.keyframe_insert('["own_shift_x"]')
    assert shot.artist_parts(room, parts) == ["lens shift"]
    load(labelled_log(tmp_path, zooming_lens(12), [30] * 12, np.linspace(1, 2, 12)))
    assert shot.artist_parts(room, [*parts, "glass"]) == ["zoom", "focus", "distortion", "lens"]


def test_the_match_survives_baking_and_goes_with_a_new_lens_or_the_rig(room, tmp_path, load):
    rows, data = zooming_lens(12, centred=False), room.camera.data
    before, path = state(), submission(tmp_path, rows)
    load(path, image_size=(1280, 720))
    ops.key_lens()
    assert (intrinsics(room)[:, 2:] == [16, 9, 0, 0, 0, 0]).all()
    load(path, image_size=(1280, 720))
    for operator in (ops.bake_rig, ops.attach_rig):
        operator()
        assert_lens(room, rows)
    ops.detach_rig()
    assert state() == before
    assert not data.keys()


def test_a_dolly_zoom_keeps_its_subject_in_place_through_the_keyed_distortion(room, tmp_path, load):
    load(submission(tmp_path, zooming_lens(12)))
    subject = staging.link("Subject", None, (0.4, 0.5, 1.7))
    ops.dolly_zoom(subject=subject.name, lfl_mm=40)
    places = [staging.projected(label.arrays(), subject.location)[0] for label in read_labels(room)]
    assert np.ptp(places, axis=0).max() < 1e-3


def test_markers_land_where_the_file_projects_them(scene, tmp_path, load):
    staging.add_camera((0, 0, 0), (np.pi, 0, 0))
    rows, depth_m = zooming_lens(2, centred=False), 2
    resize(scene, 1280, 720, percent=10)
    load(labelled_log(tmp_path, rows, [30, 70], [depth_m] * 2), set_frame_range=True)
    places = np.array([(x, y) for x in (6.3, 60, 121.4) for y in (6.2, 65.6)])
    for frame, (fx, fy, cx, cy, *distortion) in enumerate(rows * ([0.1] * 4 + [1] * 4), 1):
        K = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
        # Turned so, the camera has OpenCV's axes.
        for ray in staging.rays_through(K, np.array(distortion), places):
            emitter = staging.add_emitter(ray * depth_m, 0.8 * depth_m / fx)
            for other in (1, 2):
                emitter.hide_render = other != frame
                emitter.keyframe_insert("hide_render", frame=other)
    keep = ("render.image_format=exr", "path.style=keep")
    staging.render(scene, staging.preset(*keep, size=(128, 72), samples=64), tmp_path / "out")
    greens = [staging.pixels(tmp_path / "out", number)[..., 1] for number in (1, 2)]
    worst = max(np.hypot(*(staging.centroid(green, at, 5) - at)) for green in greens for at in places)
    print(f"worst miss {worst:.4f} px")
    assert worst < 0.2


def test_the_estimators_files_name_their_size_so_they_load_into_a_larger_scene(room, tmp_path, load):
    resize(room, 1920, 1080)
    rows, path = zooming_lens(12, (640, 360), centred=False), tmp_path / "take.json"
    ZoomEstimate("take", 640, 360, rows, np.ones(12)).write(path)
    assert "size" not in load(path)
    assert_lens(room, rows, 3)
    Estimate(640, 360, rows[5], 1.0, 0.2, ("a.jpg",)).write(tmp_path / "one.json")
    load(tmp_path / "one.json")
    assert_lens(room, rows[5], 3)


def test_a_cameras_own_log_becomes_a_thin_lens_with_its_rings(room, tmp_path, load):
    rows = "0,1:00,,5.6,410,40\n1,1:01,,5.6,0,50\n2,1:02,,5.6,4294967295,60\n"
    (tmp_path / "red.csv").write_text(
        "FrameNo,Timecode,Timestamp,Aperture,Focus Distance,Focal Length\n" + rows
    )
    assert "names no sensor" in load(tmp_path / "red.csv")
    assert not load(tmp_path / "red.csv", sensor_width_mm=30, set_frame_range=True)
    labels = read_labels(room)
    assert column(labels, "LFL") == pytest.approx([40, 50, 60], rel=1e-6)
    assert focus_from_sensor_m(room)[:2] == pytest.approx([0.41, 0.82], rel=1e-6)
    assert labels[2].K[:2].ravel() == pytest.approx([64, 0, 16, 0, 64, 9], rel=1e-6)


def test_our_own_opentrackio_loads_as_the_lens_that_it_was_exported_from(room, tmp_path, load):
    rows, focus_m = zooming_lens(12, centred=False), np.geomspace(0.4, 30, 12)
    load(labelled_log(tmp_path, rows, [np.nan] * 12, focus_m), image_size=(1280, 720), sensor_width_mm=24)
    ops.export_camera(filepath=str(tmp_path / "take.jsonl"))
    load(estimate(tmp_path), sensor_width_mm=36)
    assert not load(tmp_path / "take.jsonl")
    assert_lens(room, rows)
    assert focus_from_sensor_m(room) == pytest.approx(focus_m, rel=1e-6)


def test_a_calibrated_fisheye_is_keyed_as_one_unless_the_plates_are_undistorted(room, load, tmp_path):
    lens = {"fx": 400, "fy": 400, "cx": 650, "cy": 355, "k1": -0.03, "k2": 0.01, "k3": -0.002, "k4": 0.0001}
    path = tmp_path / "lens.json"
    path.write_text(json.dumps({"width": 1280, "height": 720, **lens}), encoding="utf-8")
    load(path)
    assert read_labels(room)[0].model == "OPENCV_FISHEYE"
    assert_lens(room, np.array(list(lens.values())))
    load(path, use_distortion=False)
    assert read_labels(room)[0].camera.is_pinhole
