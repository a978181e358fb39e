"""Styles, speeds and frame rates that are drawn per video."""

import pytest

from influx_addon.batch.jobs import plan_jobs
from influx_addon.batch.recipe import load_recipe
from influx_addon.dataset.record import check_folder, claim_folder
from influx_addon.errors import InfluxError
from influx_addon.preset.files import as_data, as_overrides, load_preset

DRAWN = ["path.style=[tripod, drone, drone]", "path.speed_m_s=[1, 3]", "video.fps=[24, 25, 60]"]


def test_each_video_of_a_batch_holds_single_values_from_the_ranges_and_lists(tmp_path):
    (recipe := tmp_path / "r.yaml").write_text("videos: [{partition: a, scenes: indoors, count: 90}]")
    held = [as_data(job.preset) for job in plan_jobs(load_recipe(recipe, DRAWN))]
    assert {each["video"]["fps"] for each in held} == {24, 25, 60}
    styles, speeds = ([each["path"][name] for each in held] for name in ("style", "speed_m_s"))
    assert set(styles) == {"tripod", "drone"}
    assert 50 < styles.count("drone") < 70
    assert 1 <= min(speeds) < 1.2
    assert 2.8 < max(speeds) <= 3


def test_a_record_holds_the_drawn_values_and_its_folder_takes_the_same_video_again(tmp_path):
    preset = load_preset(overrides=DRAWN)
    with claim_folder(tmp_path, preset, [], {}, {}) as record:
        assert record["preset"]["video"]["fps"] in (24, 25, 60)
    assert check_folder(tmp_path, preset) == check_folder(tmp_path, preset.drawn()) == record


def test_a_saved_preset_keeps_its_ranges_and_a_single_number_stays_one():
    preset = load_preset(overrides=DRAWN)
    assert load_preset(overrides=as_overrides(preset)) == preset
    assert load_preset(overrides=["video.fps=[30, 30]"]).video.fps == 30


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["path.style=[keep, drone]"], "keep, which cannot be drawn"),
        (["video.fps=[30, 24]"], "the lower end must come first"),
        (["video.fps=[]"], "must be a number from 0.1"),
        (["path.style=[tripod, drone]", "path.waypoints=[[0,0,1],[1,0,1]]"], "a tripod cannot follow"),
    ],
)
def test_what_cannot_be_drawn_is_refused(overrides, message):
    with pytest.raises(InfluxError, match=message):
        load_preset(overrides=overrides)
