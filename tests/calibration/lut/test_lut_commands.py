"""`influx-rig lut`, and a LUT in a preset."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from measured_lenses import FOCI_M, NAMES, ZOOMS_MM, bilinear_lens, lut_file, write_calibrations

from influx_addon.calibration.lut_file import read_lut
from influx_addon.cli.main import main
from influx_addon.errors import InfluxError
from influx_addon.optics.twin import twin_of
from influx_addon.preset.files import as_overrides, as_yaml, load_preset

GRID = [(zoom, focus) for zoom in ZOOMS_MM for focus in FOCI_M]
SIZES = ("--sensor-mm", "28.25x18.17", "--image", "3424x2202")
CLEAN = "frame,focal_length_mm,focus_distance_m\n0,30.5,1.524\n1,40,3.048\n2,50,inf\n"


def lut(*words):
    return main(["lut", *map(str, words)])


def label(tmp_path, text, *options, table=None):
    (log := tmp_path / "take.csv").write_bytes(text.encode())
    status = lut("label", table or lut_file(tmp_path), log, "--out", tmp_path / "truth.json", *options)
    return status or json.loads((tmp_path / "truth.json").read_text())


def values(frame, key="intrinsics_gt"):
    return [frame[key][name] for name in NAMES]


def test_calibrations_with_a_hole_and_uneven_marks_become_a_lut_that_needs_only_numpy(tmp_path):
    settings = [(zoom, focus * (1 + zoom / 2000)) for zoom, focus in GRID if (zoom, focus) != (35, 1)]
    folder = write_calibrations(tmp_path / "boards", settings)
    for _ in range(2):
        assert lut("build", folder, "--sensor-mm", "32x18", "--out", folder / "lens.json") == 0
    trials = json.loads((folder / "lens.json").read_text())
    assert (trials["zooms"], len(trials["focus_distances"])) == (list(ZOOMS_MM), 4)
    assert trials["exp_details"]["zoom_1_focus_distance_1"]["fx"] == -1
    code = (
        "import sys, pathlib, numpy as n; from influx_addon.calibration.lut_file import read_lut; "
        "print(read_lut(pathlib.Path(sys.argv[1])).interpolate(n.array([35.]), n.array([1e3]))[0, 2], "
        "'scipy' in sys.modules)"
    )
    command = [sys.executable, "-c", code, folder / "lens.json"]
    cx, scipy = subprocess.check_output(command, cwd=Path(__file__).parents[3], text=True).split()
    assert (float(cx), scipy) == (pytest.approx(bilinear_lens(35, 1)[2]), "False")


def test_a_trials_file_is_written_back_with_the_same_measurements(tmp_path, shared_data):
    source = shared_data / "lut" / "trials.json"
    assert lut("build", source, *SIZES, "--out", tmp_path / "lens.json") == 0
    ours, theirs = (json.loads(path.read_text()) for path in (tmp_path / "lens.json", source))
    assert ours["zooms"] == theirs["zooms"]
    for name, trial in theirs["exp_details"].items():
        assert ours["exp_details"][name].keys() == trial.keys()
        assert all(ours["exp_details"][name][key] == trial[key] for key in (*NAMES, "zoom", "focus_distance"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"width": 640}, "one size"),
        ({"zoom_mm": None}, "no number for zoom_mm"),
        ({"zoom_mm": 35}, "same setting"),
        ({"zoom_mm": 70.01}, "all but equal"),
        ({"focus_m": -2}, "positive"),
        ({"focus_m": 0.005}, "Check the units"),
        ({"fx": -5}, "positive"),
    ],
)
def test_a_calibration_that_does_not_fit_is_refused(tmp_path, capsys, change, message):
    last = write_calibrations(tmp_path) / "70mm 5.0m.json"
    last.write_text(json.dumps(json.loads(last.read_text()) | change))
    assert lut("build", tmp_path, "--sensor-mm", "32x18", "--out", tmp_path / "lens.json") == 1
    assert message in capsys.readouterr().err


def test_a_sensor_of_the_wrong_shape_is_refused_and_one_of_the_wrong_size_is_doubted(tmp_path, capsys):
    build = "build", write_calibrations(tmp_path), "--out", tmp_path / "lens.json", "--sensor-mm"
    assert lut(*build, "32x24") == 1
    assert "such as 32x18 or" in capsys.readouterr().err
    for size, doubted in (("16x9", True), ("32x18", False)):
        assert lut(*build, size) == 0
        assert ("Is --sensor-mm right?" in capsys.readouterr().err) == doubted
    trials = json.loads((tmp_path / "lens.json").read_text())
    (bare := tmp_path / "trials.json").write_text(json.dumps({"exp_details": trials["exp_details"]}))
    assert label(tmp_path, CLEAN, "--sensor-mm", "32x24", "--image", "1280x720", table=bare) == 1
    assert lut("build", tmp_path / "lens.json", "--sensor-mm", "16x9", "--out", tmp_path / "again.json") == 1


@pytest.mark.parametrize("lacking", [None, (35, np.inf), (70, np.inf), (35, 5.0)])
@pytest.mark.program
def test_a_calibration_at_infinity_is_reached_linearly_in_dioptres(tmp_path, capsys, lacking):
    def lens(zoom, focus):
        fx = 40 * zoom + 100 / focus
        return np.array([fx, fx, 640 + 10 / focus, 360, -0.1, 0, 0, 0])

    settings = [at for at in GRID + [(zoom, np.inf) for zoom in ZOOMS_MM] if at != lacking]
    table = lut_file(tmp_path, settings, lens)
    frames = label(tmp_path, "zoom (mm),focus (m)\n30,12\n40,inf\n50,100\n60,inf\n", table=table)["take"]
    for frame, at in zip(frames.values(), [(30, 12), (40, np.inf), (50, 100), (60, np.inf)], strict=True):
        if lacking == (70, np.inf) and at[0] == 60:
            assert np.isnan(values(frame)).all()
            assert values(frame, "intrinsics_gt_extrapolated")[2] == pytest.approx(641)
        else:
            assert values(frame) == pytest.approx(lens(*at), abs=1e-3)
    twin = twin_of(load_preset("influx-synth", [f"lens.profile={table}"]).lens.profile)
    assert twin.at(24.0, np.array([np.inf, 20]))[:, 0] == pytest.approx([24, 24.125], abs=1e-3)
    assert lut("check", table, "--json", "--plot", tmp_path / "map.svg") == 0
    checked = {(s["zoom_mm"], s["focus_m"]): s for s in json.loads(capsys.readouterr().out)["settings"]}
    assert checked[24, -1]["epe_recall"] is None
    assert checked[50, 5]["focal_error_percent"] == pytest.approx(0, abs=1e-4)


def test_check_finds_the_badly_measured_setting_and_draws_it(tmp_path, capsys):
    def lens(zoom, focus):
        return bilinear_lens(zoom, focus) * (
            np.array([1.05, 1.05, *[1] * 6]) if (zoom, focus) == (50, 2) else 1
        )

    assert lut("check", lut_file(tmp_path, lens=lens), "--json", "--plot", tmp_path / "map.svg") == 0
    settings = json.loads(capsys.readouterr().out)["settings"]
    errors = {(entry["zoom_mm"], entry["focus_m"]): entry["focal_error_percent"] for entry in settings}
    assert errors[50, 2] == pytest.approx(100 * 0.05 / 1.05)
    assert (errors[35, 2], errors[35, 5], errors[24, 0.6]) == (0, 0, None)
    assert "4.76" in (tmp_path / "map.svg").read_text()
    assert lut("check", tmp_path / "lens.json") == 0
    assert capsys.readouterr().out.splitlines()[2].startswith("50 mm, 2 m")


def test_a_log_becomes_ground_truth_with_nan_outside_the_table(tmp_path, capsys):
    frames = label(tmp_path, CLEAN + "4,100,2\n")["take"]
    assert list(frames) == ["0", "1", "2", "3", "4"]
    assert values(frames["0"]) == pytest.approx(bilinear_lens(30.5, 1.524), abs=1e-8)
    assert frames["0"]["lens_metadata"] == {"focal_length_mm": 30.5, "focus_distance_m": 1.524}
    assert np.isnan(values(frames["2"])).all()
    assert values(frames["2"], "intrinsics_gt_extrapolated")[2:] == pytest.approx(bilinear_lens(50, 5)[2:])
    assert np.isnan([values(frames[frame], "intrinsics_gt_extrapolated") for frame in "34"]).all()
    assert [line[-3:] for line in capsys.readouterr().err.splitlines()[:3]] == [": 3", ": 4", ": 2"]


def test_labels_from_a_trials_file_have_the_official_values_and_provenance(tmp_path, shared_data):
    queries = json.loads((shared_data / "lut" / "answers.json").read_text())["queries"]
    queries = [query for query in queries if query["kind"] in ("trapezoid", "triangle", "zoom_outside")]
    queries = [query for query in queries if not query["depends_on_tie"]]
    log = "Focal length,Focus (mm)\n" + "".join(f"{q['zoom_mm']},{q['focus_distance_mm']}\n" for q in queries)
    frames = label(tmp_path, log, *SIZES, "--provenance", table=shared_data / "lut" / "trials.json")["take"]
    for frame, query in zip(frames.values(), queries, strict=True):
        np.testing.assert_allclose(values(frame), np.array(values(query, "interpolated"), float), 0, 1e-6)
        ours, theirs = (
            {
                vertex["exp_name"]: weight
                for vertex, weight in zip(made["vertices"], made["weights"], strict=True)
            }
            for made in (frame["lut_provenance"], query["lut_provenance"])
        )
        assert ours == pytest.approx(theirs, abs=1e-6)
        assert frame["lut_provenance"].keys() == query["lut_provenance"].keys()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").upper(),
        CLEAN.replace("_mm,focus_distance_m", ",focus\n-,[mm],[m]"),
        "\ufeffTake 4, focus by Ann\r\n\r\n" + CLEAN.replace("\n", "\r\n,,\r\n"),
        'Focus Distance [m],Iris,Frame No.,FocalLength (mm)\n∞,4,1003,50\n"1,524",4,1001,"30,5"\n"3,048",4,1002,40',
        "Zoom (mm),Focus (ft)\n30.5 mm,5\n40 mm,10'\n50 mm,Infinity\n",
        'focal_length_mm,focus distance in mm\n30.5,"1,524"\n40,"3,048"\n50,-1\n',
    ],
)
def test_a_log_as_people_save_it_gives_the_clean_ones_labels(tmp_path, text):
    assert json.dumps(label(tmp_path, text)) == json.dumps(label(tmp_path, CLEAN))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("_distance_m", " Distance"), "the column focus Distance has no unit"),
        (CLEAN.replace("focal_length_mm", "Zoom"), "the column Zoom has no unit"),
        (CLEAN.replace("focus_distance_m", "iris"), "no column is focus_distance_m"),
        (CLEAN.replace("frame", "focus (ft)"), "focus (ft) and focus_distance_m"),
        (CLEAN.replace(".", ","), "line 2 has more cells"),
        (CLEAN.replace("3.048", "far"), "line 3: focus_distance_m is 'far'"),
        (CLEAN.replace("3.048", "-3"), "line 3: focus_distance_m is '-3'"),
        (CLEAN + "1,40,2\n", "line 5: frame is '1', for the second time"),
        (CLEAN + "90000000,40,2\n", "skips"),
        ('focal_length_mm,focus_mm\n40,"1,500"\n', "line 2: focus_mm is '1,500', where the mark may"),
        ("focal_length_mm;focus_m\n40,5;1.500\n", "line 2: focus_m is '1.500', where the mark may"),
        ("", "no header"),
    ],
)
def test_an_ambiguous_or_broken_log_is_refused_by_column_and_line(tmp_path, capsys, text, message):
    assert label(tmp_path, text) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "truth.json").exists()


def test_a_preset_names_its_lut_relative_to_itself_and_then_stands_alone(tmp_path):
    (tmp_path / "lenses").mkdir()
    path = lut_file(tmp_path / "lenses", GRID[1:])
    (tmp_path / "lenses" / "base.yaml").write_text("extends: training\nlens: {profile: lens.json}")
    (tmp_path / "mine.yaml").write_text("extends: lenses/base.yaml")
    preset = load_preset(tmp_path / "mine.yaml")
    assert preset.lens.profile == read_lut(path)
    assert (preset.zoom.min_mm, preset.zoom.max_mm, preset.sensor.width_mm) == (24, 70, (32, 32))
    for override in ("zoom.max_mm=80", "lens.decentring=0.01", "lens.distortion=sampled"):
        with pytest.raises(InfluxError, match="Zoom"):
            load_preset(tmp_path / "mine.yaml", [override])
    path.unlink()
    (tmp_path / "saved.yaml").write_text(as_yaml(preset))
    assert load_preset(tmp_path / "saved.yaml") == load_preset("influx-synth", as_overrides(preset)) == preset
    with pytest.raises(InfluxError, match="which is not a file"):
        load_preset(tmp_path / "mine.yaml")
