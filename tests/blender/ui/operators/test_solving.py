import av
import bpy
import numpy as np
import pytest
import staging
from every_edit import state
from marked_floor import FPS, HEIGHT_M, film_floor, red_spot

from influx_addon.blender.rig.readback import read_labels
from influx_addon.blender.ui import shot
from influx_addon.dataset.labels import column
from influx_addon.io.video import encoder

ops = bpy.ops.influx


@pytest.fixture
def stage(scene, tmp_path):
    staging.add_camera()
    scene.influx.folder, scene.frame_start, scene.frame_end = str(tmp_path / "out/clip"), 101, 103
    return scene


def on_the_floor(camera, pixel):
    direction, place = camera.T[:3, :3] @ camera.rays(pixel), camera.T[:3, 3]
    return place - direction * place[2] / direction[2]


@pytest.mark.program
def test_a_spot_on_the_solved_floor_stays_in_the_clip_and_in_the_background(stage, tmp_path):
    focals, spots = film_floor(tmp_path / "take.mp4")
    ops.solve_footage(filepath=str(tmp_path / "take.mp4"), camera_height_m=HEIGHT_M)
    labels = read_labels(stage)
    assert (stage.frame_start, stage.frame_end, stage.render.fps, labels[0].size) == (
        101,
        124,
        FPS,
        (320, 200),
    )
    assert column(labels, "K")[:, 0, 0] == pytest.approx(focals, rel=0.03)
    assert column(labels, "T")[:, 2, 3] == pytest.approx(1.5 - 0.1 * np.sin(np.linspace(0, 6, 24)), abs=0.04)
    spot_m = on_the_floor(labels[0].camera, spots[0])
    assert np.abs([label.camera.from_world(spot_m)[0] for label in labels] - spots).max() < 0.7

    clip, plate = stage.camera.data.background_images
    assert clip.clip.filepath == str(tmp_path / "take.mp4") and not clip.show_background_image
    assert plate.show_background_image and plate.clip.frame_start == 101
    with av.open(plate.clip.filepath) as movie:
        shown = np.array([red_spot(frame.to_ndarray(format="rgb24")) for frame in movie.decode(video=0)])
    assert np.abs([label.camera.pinhole().from_world(spot_m)[0] for label in labels] - shown).max() < 0.7
    heights = np.array([vertex.co.z for vertex in stage.objects["Solved Points"].data.vertices])
    assert np.mean(np.abs(heights) < 0.05) > 0.2 and np.mean(heights < -0.1) < 0.02
    assert shot.artist_parts(stage, ["path", "zoom"]) == ["path", "zoom"]


@pytest.mark.program
def test_match_footage_solves_a_clip_and_says_that_a_pan_has_no_depths(stage, tmp_path):
    film_floor(tmp_path / "pan.MOV", frames=10, size=(240, 150), k1=0, walks=False)
    ops.load_intrinsics(filepath=str(tmp_path / "pan.MOV"))
    assert "only turns" in stage.influx.warnings
    assert np.ptp(column(read_labels(stage), "T")[:, :3, 3], axis=0).max() < 1e-5


def test_a_clip_with_nothing_to_track_leaves_the_scene_alone(stage, tmp_path):
    with encoder(tmp_path / "blank.mp4", 24) as add:
        for _ in range(4):
            add(np.zeros((64, 96, 3), np.uint8))
    before = state()
    for operator, name in ((ops.solve_footage, "blank.mp4"), (ops.load_intrinsics, "absent.mp4")):
        with pytest.raises(RuntimeError) as raised:
            operator(filepath=str(tmp_path / name))
        assert "Traceback" not in str(raised.value) and "CSV" not in str(raised.value)
    assert state() == before and not (tmp_path / "out").exists()
