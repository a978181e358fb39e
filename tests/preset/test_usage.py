import pytest

from influx_addon.calibration.boards.sweep import sweep_preset
from influx_addon.preset.bundled import bundled_presets
from influx_addon.preset.files import as_yaml, load_preset
from influx_addon.preset.usage import ignored_settings


@pytest.mark.parametrize(
    ("job", "given", "note"),
    [
        ("video", ["multicam.walkers=12"], "A single video ignores multicam.walkers"),
        (
            "multicam",
            ["render.passes=depth", "zoom.max_mm=50"],
            "multicam render ignores zoom.max_mm, render.passes",
        ),
        ("board", ["path.style=orbit"], "board simulate ignores path.style"),
        ("video", ["path.style=keep", "scene.up=z"], "path.style is keep, so scene.up is ignored"),
        (
            "video",
            ["focus={distance_m: 2, max_step: 0.1}"],
            "focus.distance_m is set, so focus.max_step is ignored",
        ),
        (
            "multicam",
            ["multicam.corner_shift=0.1"],
            "multicam.distortion is none, so multicam.corner_shift is ignored",
        ),
    ],
)
def test_a_setting_that_a_job_ignores_is_named(job, given, note):
    assert ignored_settings(load_preset("influx-synth", given), job) == [note]


def test_settings_that_are_used_are_not_named():
    assert not ignored_settings(load_preset("multicam", ["multicam.walkers=3", "scene.up=z"]), "multicam")
    assert not ignored_settings(sweep_preset("training", ["lens.vignetting=0.1", "video.seed=2"]), "board")


def test_what_a_bundled_preset_sets_is_not_named():
    for name in bundled_presets():
        assert not any(ignored_settings(load_preset(name), job) for job in ("video", "multicam", "board"))


def test_a_users_preset_is_named_for_what_it_changes_even_if_it_lists_everything(tmp_path):
    (path := tmp_path / "preview.yaml").write_text(as_yaml(load_preset(overrides=["multicam.walkers=3"])))
    assert ignored_settings(load_preset(path), "video") == ["A single video ignores multicam.walkers"]
