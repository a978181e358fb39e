from collections import Counter

import pytest

from influx_addon.batch.jobs import pack, plan_jobs, trial_of
from influx_addon.batch.recipe import load_recipe
from influx_addon.dataset.catalog import split_of
from influx_addon.errors import InfluxError

ONE = "videos:\n  - partition: a\n    scenes: indoors\n"


def jobs_of(folder, text, *overrides):
    (folder / "r.yaml").write_text(text)
    return plan_jobs(load_recipe(folder / "r.yaml", overrides))


def test_the_papers_recipe_has_its_partitions_counts_and_names_and_a_new_world_for_each_video():
    jobs = plan_jobs(load_recipe("influx-synth"))
    counts = {"indoors": 515, "nature": 508, "indoors_full": 525, "nature_full": 293}
    assert Counter(job.partition for job in jobs) == counts
    assert sum(job.preset.video.frames for job in jobs) == 441_840
    assert next(job.name for job in jobs if job.partition == "nature_full") == "nature_full/nature_000508"
    assert all(bool(job.preset.render.passes) == job.partition.endswith("_full") for job in jobs)
    assert len({job.scene_seed for job in jobs}) == 1841
    assert Counter(map(len, pack(jobs, 1000))) == {2: 841, 1: 159}


def test_an_absolute_path_of_a_scene_stays_out_of_the_videos_record(tmp_path):
    (job,) = jobs_of(tmp_path, ONE.replace("indoors", f"{tmp_path}/room.blend"))
    assert (job.origin()["scene"], job.source.scene) == ("room.blend", str(tmp_path / "room.blend"))


def test_the_other_bundled_recipes_load():
    assert {job.preset.lens.distortion for job in plan_jobs(load_recipe("training"))} == {"sampled"}
    assert len(plan_jobs(load_recipe("tiny"))) == 3


def test_raising_a_count_or_adding_a_scene_changes_no_video_but_another_seed_changes_all(tmp_path):
    def videos(first, seed=0):
        text = (
            f"seed: {seed}\nvideos: [{{partition: a, {first}}}, {{partition: b, scenes: indoors, count: 2}}]"
        )
        return {job.name: (job.scene_seed, job.preset) for job in jobs_of(tmp_path, text)}

    before = videos("scenes: indoors, count: 2")
    assert before.items() < videos("scenes: [nature, indoors], count: 5").items()
    assert not before.items() & videos("scenes: indoors, count: 2", seed=1).items()


def test_globs_and_presets_are_found_from_the_recipe_and_files_of_one_name_stay_apart(tmp_path):
    for name in ("x/my room.blend", "y/z/my room.blend", "y/hall.glb"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "p.yaml").write_text("video: {fps: 7}")
    jobs = jobs_of(
        tmp_path, "videos: [{partition: a, scenes: ['**/*.blend', y/hall.glb], preset: p.yaml, first: 4}]"
    )
    assert [(job.name, job.source.scene, job.preset.video.fps) for job in jobs] == [
        ("a/my_room_000004", str(tmp_path / "x/my room.blend"), 7),
        ("a/my_room_000005", str(tmp_path / "y/z/my room.blend"), 7),
        ("a/hall_000004", str(tmp_path / "y/hall.glb"), 7),
    ]


def test_settings_apply_from_the_recipe_to_the_entry_to_the_variant_to_the_command(tmp_path):
    text = (
        "set: {video: {width: 10, height: 10, fps: 10}, zoom.max_mm: 50}\n"
        + ONE
        + "    set: {video.width: 20}\n"
        "    variants: [{name: v, set: {zoom.max_mm: 30, video.height: 30}}, {name: w, path: own}]"
    )
    main, shared, own = jobs_of(tmp_path, text, "video.height=40")
    assert (shared.name, shared.leader, own.leader) == ("a/indoors_000000_v", "a/indoors_000000", None)
    assert [(job.preset.video.width, job.preset.video.height) for job in (main, shared)] == [(20, 40)] * 2
    assert [job.preset.zoom.max_mm for job in (main, shared, own)] == [50, 30, 50]
    assert main.scene_seed == shared.scene_seed == own.scene_seed
    assert main.preset.video.seed == shared.preset.video.seed != own.preset.video.seed


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "a recipe must be a mapping"),
        ("seed: 1", "names no videos"),
        ("videos: [", "not valid YAML"),
        ("format: 2\n" + ONE, "line 1: format is 2"),
        ("videos: [{partition: a}]", "needs scenes"),
        ("videos: [{partition: ../a, scenes: indoors}]", "partition is '../a', but must be a name"),
        ("videos: [{partition: a, scenes: indors}]", "Did you mean indoors?"),
        ("videos: [{partition: a, scenes: '*.blend'}]", "no file matches *.blend"),
        ("videos: [{partition: nature, scenes: nature, preset: training}]", "such as nature_distorted"),
        ("videos: [&a {partition: a, scenes: indoors}, *a]", "alias"),
        (ONE + "    cuont: 3", "line 4: an entry of videos has no key cuont. Did you mean count?"),
        (ONE + "    count: 0", "line 4: count is '0', but must be a whole number"),
        (ONE + "    scenes: nature", "line 4: scenes is set twice"),
        (ONE + "    preset: trainig", "line 4: trainig is neither a bundled preset nor a file. Did you mean"),
        (ONE + "    set: {zoom.min_mm: 120}", "line 4: zoom.min_mm is 120, above"),
        (ONE + "    set: {video.seed: 3}", "Set the recipe's seed"),
        (ONE + "    set: {lens.distortion: {k1: -0.3}}", "folds the picture"),
        (ONE + "    variants: [{preset: prime}]", "two videos would be a/indoors_000000"),
        (ONE + "    variants: [{name: v, preset: worn}]", "its path.style must be the main video's"),
        (ONE + "    variants: [{name: v, set: {lens.animation: keep}}]", "only with lens.animation random"),
        (ONE + "    count: 200000\n    variants: [{name: v}]", "more than 200,000 videos"),
        (ONE + "splits: {train: 80, val: 10}", "add up to 90"),
        (ONE + 'slurm: {account: "a\\ntouch x"}', "must be one word"),
    ],
)
def test_a_bad_recipe_is_refused_with_its_place_and_cause(tmp_path, text, cause):
    with pytest.raises(InfluxError) as error:
        jobs_of(tmp_path, text)
    assert cause in str(error.value)
    assert str(error.value).startswith("r.yaml")


@pytest.mark.parametrize("limit", [1, 2, 3, 1000])
def test_packing_keeps_the_limit_and_every_video_and_puts_variants_after_their_main_video(limit):
    jobs = plan_jobs(load_recipe("tiny"))
    shares = [[job.name for job in share] for share in pack(jobs, limit)]
    assert len(shares) <= limit
    assert sorted(name for share in shares for name in share) == sorted(job.name for job in jobs)
    assert shares[0][:2] == ["indoors/indoors_000000", "indoors_distorted/indoors_000000"]


def test_splits_take_the_recipes_shares():
    counts = Counter(split_of(str(scene), (55, 45, 0)) for scene in range(5000))
    assert {name: count / 50 for name, count in counts.items()} == pytest.approx(
        {"train": 55, "val": 45}, abs=2
    )


def test_a_recipe_changes_what_it_extends_and_paths_start_at_the_file_that_holds_them(tmp_path):
    (tmp_path / "base").mkdir()
    (tmp_path / "base/b.yaml").write_text(
        "seed: 3\nset: {video.width: 64}\nslurm: {gpus: 1, hours: 2}\n"
        "videos: [{partition: a, scenes: room.glb, set: {video.fps: 7, video.frames: 9}}]"
    )
    (job,) = jobs_of(tmp_path, "extends: base/b.yaml\nset: {video.fps: 30}\nslurm: {hours: 9}")
    video, recipe = job.preset.video, load_recipe(tmp_path / "r.yaml")
    assert (video.width, video.frames, video.fps) == (64, 9, 30)
    assert job.source.scene == str(tmp_path / "base/room.glb")
    assert (recipe.seed, recipe.slurm.gpus, recipe.slurm.hours) == (3, 1, 9)
    assert [job.name for job in jobs_of(tmp_path, f"extends: training\n{ONE}")] == ["a/indoors_000000"]
    with pytest.raises(InfluxError, match=r"r\.yaml extends in a loop"):
        jobs_of(tmp_path, "extends: r.yaml")


def test_a_trial_takes_videos_of_every_entry_and_no_variant_without_its_main_video(tmp_path):
    trial = trial_of(plan_jobs(load_recipe("influx-synth")), 4)
    assert [job.partition for job in trial] == ["indoors", "nature", "indoors_full", "nature_full"]
    jobs = jobs_of(
        tmp_path, "videos: [{partition: a, scenes: indoors, count: 4, variants: [{partition: b}]}]"
    )
    for limit in range(1, 9):
        names = {job.name for job in trial_of(jobs, limit)}
        assert len(names) == limit and all(f"a{name[1:]}" in names for name in names)
