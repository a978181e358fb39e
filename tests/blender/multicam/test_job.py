import json
import zipfile
from dataclasses import replace

import av
import bpy
import jsonschema
import numpy as np
import pytest
import staging
import yards

from influx_addon.blender.multicam.planning import plan_scene
from influx_addon.blender.scene.opening import open_scene
from influx_addon.cli.main import main
from influx_addon.errors import InfluxError
from influx_addon.multicam import files, video_segments
from influx_addon.multicam.check import check_folder
from influx_addon.preset.files import load_preset
from influx_addon.progress import Progress


@pytest.fixture(scope="module")
def yard_file(tmp_path_factory):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    yards.add_yard()
    path = tmp_path_factory.mktemp("scene") / "yard.blend"
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    return path


def command(scene, folder, *overrides):
    tiny = [
        "video={frames: 7, width: 96, height: 54}",
        "multicam={cameras: 2, walkers: 2}",
        "render={samples: 1, denoise: no}",
    ]
    return main(
        ["multicam", "render", str(scene), "--out", str(folder), *(f"--set={s}" for s in (*tiny, *overrides))]
    )


@pytest.fixture(scope="module")
def dataset(yard_file, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(video_segments, "SEGMENT_FRAMES", 3)
        folder = tmp_path_factory.mktemp("dataset")
        assert command(yard_file, folder) == 0
    return folder


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_command_writes_a_dataset_that_lacks_only_size_and_people(dataset):
    names = [
        "alignment_data.json",
        "cam_00.mp4",
        "cam_01.mp4",
        "ground_truth.zip",
        "layout.json",
        "layout.png",
        "multicam.json",
    ]
    assert sorted(contents(dataset)) == names
    assert check_folder(dataset).broken == ["resolution", "people", "tracklets", "matched-tracklets"]
    with av.open(str(dataset / "cam_01.mp4")) as movie:
        assert [frame.time for frame in movie.decode(video=0)] == pytest.approx(np.arange(7) / 30)


def test_the_calibration_is_valid_by_nvidias_schema(dataset, shared_data):
    schema = json.loads((shared_data / "nvidia" / "calibration.schema.json").read_text())
    with zipfile.ZipFile(dataset / "ground_truth.zip") as archive:
        jsonschema.Draft7Validator(schema).validate(json.loads(archive.read("calibration.json")))


@pytest.mark.program
def test_an_interrupted_run_shows_no_dataset_and_goes_on_to_the_same_bytes(
    yard_file, dataset, tmp_path, monkeypatch, capfd
):
    class Impatient(staging.Notes):
        def count(self, task, done, total):
            if task == "Filming" and done == 5:
                raise KeyboardInterrupt

    monkeypatch.setattr(video_segments, "SEGMENT_FRAMES", 3)
    settings = yards.preset(frames=7, size=(96, 54), walkers=2, samples=1)
    with pytest.raises(KeyboardInterrupt):
        yards.render(open_scene(yard_file), settings, tmp_path, Impatient())
    assert sorted(path.name for path in tmp_path.iterdir()) == [".unfinished", "multicam.json"]
    assert command(yard_file, tmp_path) == 0
    assert "Filmed 4 frames with each camera and kept 3" in capfd.readouterr().err
    assert contents(tmp_path) == contents(dataset)


def test_a_folder_with_another_dataset_is_left_alone(yard_file, dataset, scene, tmp_path, capfd):
    before = contents(dataset)
    assert command(yard_file, dataset, "multicam.walkers=3") == 1
    assert "multicam.walkers is 2 there" in capfd.readouterr().err
    yards.add_yard(side_m=5)
    with pytest.raises(InfluxError, match="its scene is another"):
        yards.render(scene, yards.preset(frames=7, size=(96, 54), walkers=2, samples=1), dataset)
    assert contents(dataset) == before
    (tmp_path / "cam_00.mp4").write_text("a recording")
    assert command(yard_file, tmp_path) == 1
    assert contents(tmp_path) == {"cam_00.mp4": b"a recording"}


@pytest.mark.parametrize(
    ("setting", "way_out"),
    [
        ("video.width=97", "even sides"),
        ("video.pixel_aspect=2", "square pixels"),
        ("lens.distortion=sampled", "multicam.distortion instead"),
        ("multicam.distortion=fisheye", "simple_divisional"),
        ("multicam.placement=keep", "no camera of its own"),
    ],
)
def test_settings_that_cannot_be_filmed_are_refused_in_one_line(yard_file, tmp_path, capfd, setting, way_out):
    assert command(yard_file, tmp_path / "out", setting) == 1
    (line,) = capfd.readouterr().err.splitlines()
    assert way_out in line and not (tmp_path / "out").exists()


@pytest.mark.parametrize("ground", ["slope", "lake"])
def test_a_scene_with_no_level_floor_is_refused(scene, ground):
    slab = staging.add_box((0, 0, -0.1), (8, 8, 0.2), staging.material("ShaderNodeBsdfGlass"))
    staging.add_box((0, 0, -1), (8, 8, 0.2)).rotation_euler.x = 0.1
    if ground == "slope":
        slab.rotation_euler.x = 0.1
    else:
        slab.data.materials[0].name = "Still water"
    with pytest.raises(InfluxError, match="no level floor"):
        plan_scene(scene, yards.preset(), Progress())


def test_the_scenes_own_cameras_are_put_in_order_over_a_raised_floor(scene):
    staging.add_box((0, 0, 2.9), (16, 4, 0.2))
    for name, x in (("A", 0), ("B", 4), ("C", -4)):
        yards.add_camera(name, (x, -6, 7), (x, 0, 3), lens=30)
    plan = plan_scene(scene, yards.preset(cameras=3), Progress())
    assert plan.own_cameras[1] == "A" and plan.overlaps.min() > 0.3
    assert plan.sensors[1].position_m == pytest.approx([0, -6, 4], abs=1e-4)
    assert [sensor.id for sensor in plan.sensors] == ["cam_00", "cam_01", "cam_02"]


@pytest.mark.program
def test_the_user_hears_of_what_is_held_still(scene):
    post = yards.add_yard()[2]
    post.name, lamp = "Post", yards.add_lamp("SUN", (1, 1, 3), 1)
    plan_scene(scene, yards.preset(), quiet := staging.Notes())
    for frame in (50, 60):
        post.location.z, lamp.data.energy = frame / 50, frame
        post.keyframe_insert("location", frame=frame)
        lamp.data.keyframe_insert("energy", frame=frame)
    plan_scene(scene, yards.preset(), notes := staging.Notes())
    assert not quiet.lines and notes.lines[0].endswith("stands still at frame 1: Lamp, Post")


def test_the_user_hears_before_the_wait_of_settings_that_break_a_rule(scene):
    yards.add_yard()
    plan = plan_scene(scene, yards.preset(frames=89, walkers=1, cameras=1), Progress())
    assert plan.notes()[0].startswith("1 walker on")
    assert plan.notes()[1].endswith("for: 1920×1080 px, 90 frames or more, 10 walkers or more")
    assert not plan.shortfalls(np.ones((89, 1, 1), bool))
    enough = replace(
        plan, frames=90, walks=plan.walks * 10, sensors=(replace(plan.sensors[0], size=(1920, 1080)),)
    )
    assert len(enough.notes()) == 1
    assert "Too few people" in enough.shortfalls(np.zeros((90, 10, 1), bool))[0]


@pytest.mark.program
def test_planned_cameras_and_walkers_stay_in_the_room_and_out_of_its_furniture(scene):
    boxes = [*staging.add_room(size=(7, 6, 2.8))[1:], staging.add_box((0, 0, 0.75), (1.6, 1, 0.04))]
    plan = plan_scene(scene, yards.preset(frames=600, cameras=3, walkers=5), Progress())
    places = plan.locations_m()[..., :2]
    for box in boxes:
        outside = np.maximum(np.abs(places - box.location[:2]) - np.array(box.dimensions[:2]) / 2, 0)
        assert np.linalg.norm(outside, axis=-1).min() > 0.22
    eyes = np.array([sensor.position_m for sensor in plan.sensors])
    assert (np.abs(places) < (3.3, 2.8)).all() and (np.abs(eyes) < (3.4, 2.9, 2.7)).all()
    assert plan.overlaps.min() > 0.3


@pytest.mark.program
def test_reference_quality_traces_the_walkers_and_so_a_mirror_floor_shows_them(scene, tmp_path):
    yards.add_yard(staging.material("ShaderNodeBsdfAnisotropic", Roughness=0.0))
    yards.add_camera("Mine", (0, 6, 3))
    bpy.ops.wm.save_as_mainfile(filepath=str(source := tmp_path / "mirror.blend"))
    for quality in ("standard", "reference"):
        settings = yards.preset(f"render.quality={quality}", cameras=1, samples=16)
        yards.render(open_scene(source), settings, tmp_path / quality)
    drawn, traced = (yards.frames(tmp_path / name / "cam_00.mp4") for name in ("standard", "reference"))
    assert (np.abs(drawn - 1.0 * traced).mean(axis=-1) > 30).sum() > 50
    assert len({(tmp_path / name / files.TRUTH_ZIP).read_bytes() for name in ("standard", "reference")}) == 1


@pytest.mark.program
def test_twelve_seconds_of_the_warehouse_breaks_no_rule_but_that_of_size(tmp_path):
    small = [
        "video={frames: 360, width: 192, height: 108}",
        "multicam.cameras=2",
        "render.samples=2",
        "multicam.distortion=radial",
    ]
    yards.render(open_scene("warehouse", 3), load_preset("multicam", [*small, "video.seed=3"]), tmp_path)
    assert check_folder(tmp_path).broken == ["resolution"]
