import json

import numpy as np
import pytest
from measured_lenses import NAMES, bilinear_lens, lut_file

from influx_addon.calibration.estimation.results import Estimate, ZoomEstimate
from influx_addon.cli.main import main
from influx_addon.dataset import layout
from influx_addon.dataset.ground_truth import read_truth, write_ground_truth
from influx_addon.dataset.sidecars import as_label, read_sidecar
from influx_addon.formats.influx_benchmark import read_prediction

CSV = "frame,fx,fy,cx,cy\n0,1005.5,1000,1712,1101\n1,1100,1000,1712,1101\n2,1150,1000,1712,1101\n3,,,,\n"


def intrinsics(fx=1000):
    values = [None] * 8 if fx is None else [fx, 1000, 1712, 1101, 0, 0, 0, 0]
    return dict(zip(NAMES, values, strict=True))


def truth_of(count=4, zoom=20):
    frame = {"intrinsics_gt": intrinsics(), "lens_metadata": {"focal_length_mm": zoom, "focus_distance_m": 2}}
    return dict.fromkeys(range(count), frame)


def submission(method="Mine", model="rad-tan", **videos):
    return {"submission_metadata": {"method_name": method, "intrinsics_type": model}, **videos}


def guesses(*focals):
    return dict(enumerate(map(intrinsics, focals)))


@pytest.fixture
def score(tmp_path, capsys):
    """Runs the command, with dicts and CSV text as files. Gives the result or the exit status, and the notes."""

    def run(*words, as_json=True):
        typed = []
        for index, word in enumerate(words):
            if isinstance(word, dict) or "\n" in str(word):
                path = tmp_path / f"{index}.{'json' if isinstance(word, dict) else 'csv'}"
                path.write_bytes((json.dumps(word) if isinstance(word, dict) else word).encode())
                word = path
            typed.append(str(word))
        status = main(["score", *typed, *["--json"] * as_json])
        out, err = capsys.readouterr()
        return status or (json.loads(out) if as_json else out), err

    return run


def test_recall_is_the_share_of_frames_within_each_limit_and_a_failed_frame_is_a_miss(score):
    result, notes = score({"a": truth_of()}, submission(other=guesses(1005.5, 1100, 1150, None)))
    assert (result["frames"], result["failed"]) == (4, 1)
    assert result["recall"]["fx"] == {"1": 25, "10": 50, "20": 75}
    assert (
        result["recall"]["fy"]
        == result["recall"]["cx"]
        == result["recall"]["cy"]
        == {"1": 75, "10": 75, "20": 75}
    )
    assert result["recall"]["epe"]["300"] == 75
    assert "1 frames failed" in notes


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        CSV.replace(",", ";").replace(".", ","),
        "Results\r\n\r\n" + CSV.upper().replace("\n", "\r\n\r\n"),
        "Frame,f_x (px),fy,cx,cy,k1\n4,nan,,,\n1,1005.5,1000,1712,1101,0\n"
        "2,1100,1e3,1712,1101,0\n3,1150,1000,1712,1101,0\n",
    ],
)
def test_a_csv_as_people_save_it_scores_as_the_submission_does(score, text):
    assert score(truth_of(), text)[0] == score(truth_of(), submission(a=guesses(1005.5, 1100, 1150, None)))[0]


def test_missing_and_extra_frames_are_named_and_nan_truth_is_counted(score):
    truth = {"a": truth_of() | {3: {"intrinsics_gt": dict.fromkeys(NAMES, np.nan)}}, "b": truth_of(3)}
    result, notes = score(truth, submission(a={n: intrinsics() for n in (0, 1, 3, 7)}, c=guesses(1000)))
    assert (result["frames"], result["without_truth"]) == (6, 1)
    assert result["recall"]["fx"]["1"] == result["recall"]["epe"]["10"] == pytest.approx(100 * 2 / 6)
    assert (result["missing"], result["extra"]) == ({"a": "2", "b": "0-2"}, {"a": "7", "c": "0"})
    assert "frames of b are missing, and count as misses: 0-2" in notes


def test_a_split_methods_breakdowns_and_a_plot(score, tmp_path):
    truth = {"a": truth_of(2, zoom=24), "b": truth_of(2, zoom=300), "c": truth_of(2)}
    splits = {name: {"frame_count": 2, "split": "val" if name == "c" else "test"} for name in "abcd"}
    mei = {frame: {"fx": 1000, "fy": 1000, "cx": 1712, "cy": 1101, "xi": 0} for frame in range(2)}
    first = submission(a=guesses(1000, 1000), b=guesses(1000, 2000), c=guesses(1, 1))
    words = truth, first, submission("$Mei^", "mei", a=mei, b=mei), "--split-file", splits
    words += "--by", "video", "--by", "focal-length"
    result, notes = score(*words, "--plot", tmp_path / "plot.svg")
    mine, theirs = result["methods"].values()
    assert (mine["recall"]["fx"]["1"], theirs["recall"]["epe"]["10"], "extra" in mine) == (75, 100, False)
    assert {name: part["recall"]["fx"]["1"] for name, part in mine["by_video"].items()} == {"a": 100, "b": 50}
    assert mine["by_focal_length"] == {"24-35 mm": mine["by_video"]["a"], "250+ mm": mine["by_video"]["b"]}
    assert "gives d 2 frames, but the truth has 0" in notes
    assert "$Mei^" in (tmp_path / "plot.svg").read_text()
    assert score(*words, as_json=False)[0].splitlines()[2].split()[:3] == ["Mine", "4", "75.0"]


def test_a_batchs_lists_serve_as_the_split_file(score):
    words = {"a": truth_of(1), "b": truth_of(2)}, submission(a=guesses(1), b=guesses(1000, 2000))
    result, notes = score(*words, "--split-file", {"train": ["a"], "val": [], "test": ["b", "gone"]})
    assert (result["frames"], result["recall"]["fx"]["1"]) == (2, 50)
    assert notes == "The split lists gone, but the truth lacks it\n"


def test_a_ground_truth_file_serves_as_a_prediction(score):
    labels = truth_of() | {3: {"intrinsics_gt": intrinsics(1050), "intrinsics_gt_extrapolated": intrinsics()}}
    assert score(truth_of(), {"take": labels})[0]["recall"]["fx"] == {"1": 75, "10": 100, "20": 100}


def test_frames_beside_an_unreliable_vertex_do_not_count_for_epe_at_that_distance(score, tmp_path):
    def lens(zoom, focus):
        return bilinear_lens(zoom, focus) + np.eye(8)[2] * 30 * ((zoom, focus) == (70, 2))

    # The vertex at 70 mm and 2 m is 30 px off. So the second frame counts only from 50 px, and the third,
    # in a corner's cell, never.
    (log := tmp_path / "log.csv").write_text("focal_length_mm,focus_distance_m\n40,1.5\n60,1.5\n30,0.7\n")
    lut, truth = lut_file(tmp_path, lens=lens), tmp_path / "truth.json"
    assert main(["lut", "label", str(lut), str(log), "--out", str(truth)]) == 0
    frames = {key: frame["intrinsics_gt"] for key, frame in json.loads(truth.read_text())["log"].items()}
    frames["1"]["cx"] += 100
    frames["2"]["cx"] += 999
    result, _ = score(truth, submission(log=frames), "--lut", lut)
    assert result["epe_frames"] == {"10": 1, "50": 2, "300": 2}
    assert (result["frames"], result["recall"]["epe"]) == (3, {"10": 100, "50": 50, "300": 100})


def test_a_folder_is_truth_with_its_own_size_and_its_first_file_as_frame_0(score, tmp_path):
    (tmp_path / "video" / layout.CAMVIEW).mkdir(parents=True)
    for number, f in enumerate((100, 200), 1):
        path = layout.frame_path(tmp_path / "video", layout.CAMVIEW, number, ".npz")
        np.savez(path, K=[[f, 0, 32], [0, f, 18], [0, 0, 1]], HW=[36, 64], LFL=f / 2, focus_distance=3)
    result, notes = score(tmp_path / "video", "frame,fx,fy,cx,cy\n0,100,100,32,18\n1,230,230,32,18\n")
    assert (result["recall"]["fx"], result["recall"]["epe"]["10"], notes) == (
        {"1": 50, "10": 50, "20": 100},
        100,
        "",
    )


@pytest.mark.parametrize(
    ("truth", "prediction", "message"),
    [
        (truth_of(), submission(a={0: {"fx": 1}}), "lacks 'fy'"),
        (truth_of(), submission(model="fisheye", a=guesses(1)), "intrinsics_type is fisheye"),
        (truth_of(), submission(model="mei", a=guesses(1)), "needs fx, fy, cx, cy, xi"),
        (truth_of(), submission(a={"first": intrinsics()}), "'first' in a"),
        (truth_of(), submission(a=guesses("wide")), "wide"),
        (truth_of(), CSV.replace("fx", "fx (mm)"), "the column fx (mm) is in mm"),
        (truth_of(), {"a": [1000]}, "not an InFlux submission"),
        (submission(a=guesses(1)), CSV, "not InFlux ground truth"),
        ({"a": truth_of(), "b": truth_of()}, CSV, "none of the truth's videos"),
    ],
)
def test_a_wrong_file_is_refused_in_one_line(score, truth, prediction, message):
    status, error = score(truth, prediction)
    assert (status, error.count("\n")) == (1, 1)
    assert message in error


@pytest.mark.parametrize(("size", "noted"), [([1712, 1101], True), ([3424, 2202], False)])
def test_an_estimate_made_at_another_size_than_the_truths_is_pointed_out(score, size, noted):
    mine = submission(proxy=guesses(1000))
    mine["submission_metadata"]["image_sizes"] = {"proxy": size}
    result, notes = score({"take": truth_of(1)}, mine)
    assert result["frames"] == 1
    assert ("saw take at 1712x1101, and the truth is for 3424x2202" in notes) == noted


@pytest.mark.parametrize("sizes", [[640, 360], {"take": [640]}, {"take": [0, 360]}, {"take": None}])
def test_sizes_that_are_no_pictures_are_refused(score, sizes):
    mine = submission(take=guesses(1000))
    mine["submission_metadata"]["image_sizes"] = sizes
    status, notes = score({"take": truth_of(1)}, mine)
    assert status == 1 and "is not an InFlux submission" in notes


def lens_in(width, height, fx=500):
    return dict(zip(NAMES, [fx, fx, width / 2, height / 2, 0, 0, 0, 0], strict=True))


def test_our_own_ground_truth_knows_its_size(score, tmp_path):
    # 5% of focal length moves no pixel of 64×36 by 10 px, and nearly all of 3424×2202.
    (tmp_path / "video" / layout.CAMVIEW).mkdir(parents=True)
    path = layout.frame_path(tmp_path / "video", layout.CAMVIEW, 1, ".npz")
    np.savez(path, K=[[100, 0, 32], [0, 100, 18], [0, 0, 1]], HW=[36, 64], LFL=50, focus_distance=3)
    write_ground_truth([("video", [as_label(read_sidecar(path))])], tmp_path / "truth.json")
    result, notes = score(tmp_path / "truth.json", "fx,fy,cx,cy\n105,105,32,18\n")
    assert (result["recall"]["epe"]["10"], notes) == (100, "")
    (log := tmp_path / "log.csv").write_text("focal_length_mm,focus_distance_m\n40,1.5\n")
    assert main(["lut", "label", str(lut_file(tmp_path)), str(log), "--out", str(tmp_path / "log.json")]) == 0
    assert read_truth(tmp_path / "log.json")["log"].size == (1280, 720)
    assert read_prediction(tmp_path / "log.json").sizes == {"log": (1280, 720)}


@pytest.mark.parametrize("size", [(640, 360), (3840, 2160), (2202, 3424)])
def test_a_truth_of_unknown_size_that_is_not_influxs_is_refused_unless_the_size_is_told(score, size):
    truth, table = (
        {0: {"intrinsics_gt": lens_in(*size)}},
        "fx,fy,cx,cy\n500,500,{},{}\n".format(*np.divide(size, 2)),
    )
    status, error = score(truth, table)
    assert status == 1 and "about {}x{}. Give the size with --image".format(*size) in error
    assert score(truth, table, "--image", "{}x{}".format(*size))[0]["recall"]["epe"]["10"] == 100
    assert (
        score(truth, lens_in(*size) | {"width": size[0], "height": size[1]})[0]["recall"]["epe"]["10"] == 100
    )


def test_every_file_that_estimate_writes_is_scored(score, tmp_path):
    row = np.array(list(intrinsics().values()), float)
    Estimate(3424, 2202, row, 1.0, 0.2, ("a.jpg",)).write(tmp_path / "fixed.json")
    result, notes = score(truth_of(), tmp_path / "fixed.json")
    assert (result["frames"], result["recall"]["fx"]["1"], notes) == (4, 100, "")
    scales = np.array([1, 1, np.nan, 1])
    zoom = ZoomEstimate("clip", 3424, 2202, np.outer(scales, row), scales)
    zoom.write(tmp_path / "zoom.json")
    for prediction in (tmp_path / "zoom.json", zoom.as_data()):
        for truth in (truth_of(), tmp_path / "fixed.json"):
            result, _ = score(truth, prediction)
            assert (result["frames"], result["failed"], result["recall"]["epe"]["10"]) == (4, 1, 75)


def test_a_boards_calibration_serves_on_either_side(score):
    board = intrinsics(1050) | {"width": 3424, "height": 2202, "sigma": dict.fromkeys(NAMES, 0.1), "views": 9}
    assert score(truth_of(), board)[0]["recall"]["fx"] == {"1": 0, "10": 100, "20": 100}
    assert score(board, submission(a=guesses(1050, 1000)))[0]["recall"]["fx"]["1"] == 50


def test_a_frame_may_carry_a_size_of_its_own(score):
    frames = {frame: intrinsics() | {"width": 3424, "height": 2202} for frame in range(4)}
    assert (
        score(truth_of(), frames)[0]
        == score(truth_of(), {"a": frames})[0]
        == score(truth_of(), guesses(*[1000] * 4))[0]
    )


def test_an_empty_row_is_a_failed_frame_only_if_the_truths_length_says_so(score):
    table = "fx,fy,cx,cy\n1000,1000,1712,1101\n,,,\n2000,1000,1712,1101\n"
    truth = truth_of(2) | {2: {"intrinsics_gt": intrinsics(2000)}}
    result, _ = score(truth, table)
    assert (result["failed"], result["recall"]["fx"]["1"]) == (1, pytest.approx(200 / 3))
    status, error = score(truth_of(2), table)
    assert status == 1 and "line 3 is empty" in error


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig", "cp1252"])
def test_files_that_powershell_saved_score_as_clean_ones(score, tmp_path, encoding):
    files = {
        "truth.json": {"café": truth_of(), "cafè": truth_of()},
        "mine.txt": submission(**{"café": guesses(*[1000] * 4)}),
        "splits.json": {"test": ["café"]},
    }
    for name, data in files.items():
        (tmp_path / name).write_text(json.dumps(data, indent=4, ensure_ascii=False), encoding, newline="\r\n")
    result, _ = score(
        tmp_path / "truth.json", tmp_path / "mine.txt", "--split-file", tmp_path / "splits.json"
    )
    assert (result["frames"], result["recall"]["fx"]["1"]) == (4, 100)


def test_a_score_past_a_limit_is_refused_before_it_is_parsed(score, tmp_path):
    (path := tmp_path / "huge.json").write_text('"fx"' * 2_000_001)
    assert "over 2,000,000 frames" in score(truth_of(), path)[1]
    with path.open("wb") as file:
        file.truncate(1_000_000_001)
    assert "over 1,000,000,000 bytes" in score(path, CSV)[1]
    path.unlink()


def test_a_plot_replaces_only_an_earlier_plot(score, tmp_path):
    (plot := tmp_path / "plot.svg").write_text("my drawing")
    assert score(truth_of(), CSV, "--plot", plot)[0] == 1 and plot.read_text() == "my drawing"
    for options in (["--overwrite"], []):
        assert score(truth_of(), CSV, "--plot", plot, *options)[0]["frames"] == 4
