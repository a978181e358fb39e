from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from influx_addon.errors import InfluxError
from influx_addon.motion.lens import draw_lens
from influx_addon.preset.bundled import bundled_presets, summary
from influx_addon.preset.files import as_overrides, as_yaml, load_preset
from influx_addon.preset.reference import settings_table
from influx_addon.preset.schema import SETTINGS, Preset

CLEAN = "format: 1\nextends: preview\nzoom: {max_mm: 50, scale: log}\npath:\n  clearance_m: 0.001\n"


@pytest.fixture
def load(tmp_path):
    def loaded(text, encoding="utf-8"):
        (tmp_path / "wide.yaml").write_bytes(text.encode(encoding))
        return load_preset(tmp_path / "wide.yaml")

    return loaded


def test_the_default_preset_is_the_papers():
    preset = load_preset()
    assert preset == Preset()
    assert (preset.video.frames, preset.video.width, preset.video.height) == (240, 1280, 720)
    assert (preset.sensor.width_mm, preset.zoom.min_mm, preset.zoom.max_mm) == ((32, 32), 8, 100)


@pytest.mark.parametrize("name", bundled_presets())
def test_a_bundled_preset_survives_yaml_and_overrides_and_gives_lenses_that_do_not_fold(name, load):
    preset = load_preset(name)
    assert summary(bundled_presets()[name])
    assert load(as_yaml(preset)) == load_preset("influx-synth", as_overrides(preset)) == preset
    for seed in range(8):
        draw_lens(preset.changed({"video.seed": seed}))


def test_a_file_extends_one_beside_it_and_overrides_come_last(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "base.yaml").write_text(CLEAN)
    (tmp_path / "sub" / "top.yaml").write_text("extends: ../base.yaml\nzoom: {min_mm: 20, max_mm: 60}")
    preset = load_preset(tmp_path / "sub" / "top.yaml", ["zoom.min_mm=30", "lens.f_number=[2, 4]"])
    assert (preset.video.width, preset.zoom.scale, preset.zoom.max_mm) == (384, "log", 60)
    assert (preset.zoom.min_mm, preset.lens.f_number) == (30, (2, 4))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN, "utf-16"),
        (CLEAN.upper(), "utf-8"),
        (CLEAN.replace("0.001", "1e-3").replace("50", "'050'"), "utf-8"),
        (f"# Mine\n\n---\n{CLEAN}\nlens:\n\n", "utf-8"),
        (CLEAN.replace("path:\n  ", "path."), "utf-8"),
    ],
)
def test_a_preset_as_people_save_it_reads_like_a_clean_one(load, text, encoding):
    assert load(text, encoding) == load(CLEAN)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "video: {}\n\n\nzoom: {min_mm: 120}",
            r"^wide.yaml, line 4: zoom.min_mm is 120, above zoom.max_mm \(100\)$",
        ),
        ("zoom:\n  mx_mm: 50", "line 2: there is no setting zoom.mx_mm. Did you mean zoom.max_mm"),
        ("zom: {min_mm: 9}", "Did you mean zoom"),
        ("frames: 9", "Did you mean video.frames"),
        ("video: 9", "video is a section"),
        ("video: {frames: 2.5}", "must be a whole number"),
        ("video: {fps: .nan}", "must be a number from 0.1 to 1000"),
        ("lens:\n  f_number: 2,8", "'2,8', but must be a number"),
        ("lens: {f_number: [8, 2]}", "lower end must come first"),
        ("lens: {distortion: {k3: 1}}", "k1, k2, p1, p2"),
        ("render: {passes: [dept]}", "a list of depth, normal"),
        ("focus: {distance_m: 0.1}", "focuses no closer than 0.2 m"),
        ("extends: canon-24-70\nzoom: {min_mm: 8}", "covers only 24 to 70 mm"),
        ("video: {fps: 1}\nvideo: {fps: 2}", "line 2: video.fps is set twice"),
        ("extends: wide.yaml", "loop: wide.yaml → wide.yaml"),
        ("format: 2", "reads format 1"),
        ("video: [", "not valid YAML"),
        ("", "holds no settings"),
        ("a: &a [1]\nb: *a", "alias"),
        ("a: " + "[" * 5000, "nested more than 16"),
        ("video: !!python/object/apply:os.getcwd []", "video is a section"),
    ],
)
def test_a_fault_is_named_with_its_place(load, text, message):
    with pytest.raises(InfluxError, match=message):
        load(text)


def test_a_named_lens_brings_its_zoom_range_and_sensor():
    preset = load_preset("training", ["lens.profile=Sony FE 70-200mm f/2.8 GM OSS"])
    assert (preset.zoom.min_mm, preset.zoom.max_mm, preset.sensor.width_mm) == (70, 200, (36, 36))


@given(st.sampled_from(sorted(SETTINGS)), st.text("[]{}:,-.e0129 ak'\"!~", max_size=12))
def test_any_typed_value_is_taken_or_refused_in_one_line(key, text):
    try:
        preset = load_preset("influx-synth", [f"{key}={text}"])
    except InfluxError as error:
        assert "\n" not in str(error)
    else:
        assert load_preset("influx-synth", as_overrides(preset)) == preset


def test_the_reference_page_lists_every_setting_as_it_is():
    assert settings_table() in (Path(__file__).parents[2] / "docs/reference/presets.md").read_text(
        encoding="utf-8"
    )
