"""Whole runs, with real workers. Most tests start from a copy of one finished dataset."""

import json
import shutil

import numpy as np
import pytest
from batches import contents, differing, write_recipe

from influx_addon.batch.jobs import plan_jobs
from influx_addon.batch.recipe import load_recipe
from influx_addon.cli.main import main
from influx_addon.dataset.catalog import find_videos
from influx_addon.io.locking import locked

VIDEOS = """
splits: {test: 100}
videos:
  - partition: indoors
    scenes: room.blend
    set: {render.image_format: exr, render.passes: [depth]}
    variants: [{partition: bent, preset: training}]
"""
MAIN, VARIANT = "indoors/room_000000", "bent/room_000000"


def call(recipe, root, *more):
    return main(["batch", str(recipe), "--out", str(root), *more])


@pytest.fixture(scope="module")
def recipe(studio):
    return write_recipe(studio / "pair.yaml", VIDEOS)


@pytest.fixture(scope="module")
def reference(recipe, tmp_path_factory):
    root = tmp_path_factory.mktemp("reference")
    assert call(recipe, root) == 0
    return root


@pytest.fixture
def root(reference, tmp_path):
    return shutil.copytree(reference, tmp_path / "données")


def labels(video, key):
    return np.array([np.load(path)[key] for path in sorted(video.glob("camview/*.npz"))])


def test_a_dataset_has_the_synth_layout_and_nothing_left_over(reference):
    assert sorted(path.name for path in reference.iterdir()) == [
        "bent",
        "indoors",
        "split_manifest.json",
        "splits.json",
    ]
    assert sorted(path.name for path in (reference / MAIN).iterdir()) == [
        *("Depth", "DepthSharp", "Image", "camview", "preview.mp4", "video.json")
    ]


def test_a_variant_has_the_very_same_poses_and_exposure_and_another_lens(reference):
    first, second = reference / MAIN, reference / VARIANT
    assert labels(first, "T").shape == (3, 4, 4)
    np.testing.assert_array_equal(labels(first, "T"), labels(second, "T"))
    assert labels(second, "distortion").any()
    assert not labels(first, "distortion").any()
    assert len({json.loads((video / "video.json").read_text())["exposure"] for video in (first, second)}) == 1


def test_the_split_lists_agree_with_the_loader_and_the_papers_names_only_its_partitions(reference):
    videos = find_videos(reference)
    assert {video.name: video.split for video in videos} == {MAIN: "test", VARIANT: "test"}
    assert videos[0].scene == videos[1].scene
    assert json.loads((reference / "splits.json").read_text()) == {
        "train": [],
        "val": [],
        "test": [VARIANT, MAIN],
    }
    assert json.loads((reference / "split_manifest.json").read_text())["test"] == [MAIN]


def test_a_run_with_nothing_to_do_touches_no_file(recipe, root, capsys):
    stamps = {path: path.stat().st_mtime_ns for path in root.rglob("*")}
    assert call(recipe, root) == 0
    assert "Rendered 0 videos and kept 2" in capsys.readouterr().err
    assert {path: path.stat().st_mtime_ns for path in root.rglob("*")} == stamps


def test_after_a_repair_just_the_bad_frame_is_rendered_again_to_the_same_bytes(recipe, reference, root):
    good, bad = (root / MAIN / f"Image/Image_1_0_000{number}_0.png" for number in (1, 2))
    bad.write_bytes(bad.read_bytes()[:100])
    main(["verify", str(root / MAIN), "--repair"])
    with pytest.warns(UserWarning, match="unfinished"):
        assert [video.name for video in find_videos(root)] == [VARIANT]
    stamp = good.stat().st_mtime_ns
    assert call(recipe, root) == 0
    assert good.stat().st_mtime_ns == stamp
    assert [name for name in differing(root, reference) if not name.startswith(f"{MAIN}/.")] == []


def test_a_bad_scene_fails_alone_with_its_cause_and_stays_out_of_its_partition(studio, tmp_path, capsys):
    (studio / "junk.blend").write_text("not a scene")
    recipe = write_recipe(
        studio / "bad.yaml", "videos: [{partition: a, scenes: [junk.blend, room.blend]}]", frames=1
    )
    assert call(recipe, tmp_path) == 1
    messages = capsys.readouterr().err
    assert "a/junk_000000: Cannot read junk.blend" in messages
    assert "1 of 2 videos failed" in messages.splitlines()[-1]
    assert [path.name for path in (tmp_path / "a").iterdir()] == ["room_000000"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (("splits:", "seed: 5\nsplits:"), "scene_seed"),
        (("test: 100", "val: 100"), "splits is [0, 0, 100] there"),
        (("samples: 1", "samples: 2"), "render.samples is 1 there"),
        (("    variants", "#"), "shared_path"),
    ],
)
def test_a_changed_recipe_is_refused_before_it_mixes_with_the_old_videos(
    recipe, reference, root, capsys, change, cause
):
    changed = recipe.with_name("changed.yaml")
    changed.write_text(recipe.read_text().replace(*change))
    assert call(changed, root) == 1
    assert cause in capsys.readouterr().err
    assert differing(root, reference) == []


@pytest.mark.program
def test_a_scene_that_was_edited_does_not_mix_with_its_finished_videos(studio, tmp_path, capsys):
    import bpy

    scene = shutil.copy(studio / "room.blend", tmp_path)
    entry = "videos: [{partition: a, scenes: room.blend, count: %d}]"
    assert call(write_recipe(tmp_path / "r.yaml", entry % 1, frames=1), tmp_path / "set") == 0
    assert "saved after" not in capsys.readouterr().err
    bpy.ops.wm.open_mainfile(filepath=str(scene))
    next(obj for obj in bpy.data.objects if obj.type == "MESH").location.x += 0.01
    bpy.ops.wm.save_mainfile()
    assert call(write_recipe(tmp_path / "r.yaml", entry % 2, frames=1), tmp_path / "set") == 1
    messages = capsys.readouterr().err
    assert "room.blend was saved after a/room_000000" in messages
    assert "is not as it was for a/room_000000" in messages
    shutil.copy(studio / "room.blend", scene)
    assert call(tmp_path / "r.yaml", tmp_path / "set") == 0


def test_videos_that_the_recipe_lacks_are_kept_and_named(recipe, root, capsys):
    shutil.copytree(root / MAIN, root / "indoors/old_000000")
    assert call(recipe, root) == 0
    assert "lacks 1 of this folder's videos, such as indoors/old_000000" in capsys.readouterr().err
    assert differing(root / "indoors/old_000000", root / MAIN) == []


def test_verify_knows_of_a_run_that_stopped_before_any_worker(recipe, root, capsys, monkeypatch):
    more = recipe.with_name("more.yaml")
    more.write_text(recipe.read_text() + "    count: 2\n")
    monkeypatch.setenv("PATH", "")
    assert call(more, root, "--slurm") == 1
    main(["verify", str(root)])
    assert "has not ended" in capsys.readouterr().err


def test_a_second_run_on_the_folder_is_refused(recipe, root, capsys):
    with locked(root):
        assert call(recipe, root) == 1
    assert "Another run is writing" in capsys.readouterr().err


@pytest.mark.program
def test_a_plain_render_with_the_videos_seed_gives_its_frames_and_waits_its_turn(studio, tmp_path, capfd):
    recipe = write_recipe(studio / "one.yaml", "videos: [{partition: a, scenes: room.blend}]", frames=2)
    (job,) = plan_jobs(load_recipe(recipe))
    tiny = [
        "--set",
        "video={frames: 2, width: 32, height: 18}",
        "--set",
        "render={samples: 1, denoise: no, device: cpu}",
    ]
    render = [
        "render",
        job.source.scene,
        *tiny,
        "--seed",
        str(job.scene_seed),
        "--out",
        str(tmp_path / "plain"),
    ]
    with locked(tmp_path / "plain"):
        assert main(render) == 1
        assert list(contents(tmp_path)) == ["plain/.lock"]
    assert "Another run is writing" in capfd.readouterr().err
    assert main(render) == call(recipe, tmp_path / "set") == 0
    assert differing(tmp_path / "plain", tmp_path / "set" / job.name) == ["video.json"]


def test_a_dry_run_estimates_what_is_left_and_writes_nothing(studio, tmp_path, capsys):
    recipe = write_recipe(
        studio / "many.yaml", "videos: [{partition: a, scenes: room.blend, count: 1000}]", 500
    )
    assert call(recipe, tmp_path / "set", "--dry-run") == 0
    _, videos, frames, hours, size_gb = capsys.readouterr().out.splitlines()[1].split()
    assert (videos, frames) == ("1,000", "500,000")
    assert float(hours) > 0
    # A sidecar has about 5 kB, and 32 × 18 pixels at most 2.
    assert 4e3 < float(size_gb) * 1e9 / 500_000 < 8e3
    assert not (tmp_path / "set").exists()


def test_a_wrong_call_exits_with_2(tmp_path):
    assert (
        call("tiny", tmp_path, "--workers", "0") == call("tiny", tmp_path, "--workers", "2", "--slurm") == 2
    )


@pytest.mark.program
def test_overwrite_renders_a_changed_recipe_anew_and_keeps_the_users_notes(recipe, root):
    (root / MAIN / "notes.txt").write_text("mine")
    assert call(recipe, root, "--set", "video.frames=2", "--overwrite") == 0
    assert [len(list(root.glob(f"{video}/camview/*"))) for video in (MAIN, VARIANT)] == [2, 2]
    assert (root / MAIN / "notes.txt").read_text() == "mine"
