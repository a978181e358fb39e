import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from footage_files import estimate, labelled_log, submission, written, zooming_lens
from hypothesis import given
from hypothesis import strategies as st

from influx_addon.errors import InfluxError
from influx_addon.formats.footage_lens import chosen_video, read_videos, same_aspect, take_of


def read(path, name=""):
    return take_of(*chosen_video(read_videos(path), name))


def test_a_gap_is_bridged_by_a_steady_factor_and_steady_dioptres_and_the_ends_hold(tmp_path):
    rows = np.full((5, 8), np.nan)
    rows[1], rows[3] = [100, 100, 50, 30, -0.2, 0, 0, 0], [400, 400, 52, 30, 0.1, 0, 0, 0]
    take = read(labelled_log(tmp_path, rows, [20] * 5, [np.nan, 2, np.nan, -1, 0]))
    assert take.bridged.tolist() == [0, 2, 4]
    assert take.intrinsics[:, 0] == pytest.approx([100, 100, 200, 400, 400])
    assert take.intrinsics[2, 2:5] == pytest.approx([51, 30, -0.05])
    assert take.focus_m == pytest.approx([2, 2, 4, np.inf, np.inf])


def test_a_table_starts_at_its_first_row_and_what_is_no_camera_is_bridged(tmp_path):
    rows = "1001,90,90,32,18\n1002,-5,90,32,18\n1004,1e300,90,32,18\n1005,90,90,32,18\n"
    (tmp_path / "table.csv").write_text(f"frame,fx,fy,cx,cy\n{rows}")
    take = read(tmp_path / "table.csv")
    assert take.bridged.tolist() == [1, 2, 3]
    assert take.intrinsics[:, 0] == pytest.approx([90] * 5)


def test_an_estimate_is_one_fixed_lens_or_a_list_for_each_value(tmp_path):
    fixed = read(estimate(tmp_path))
    assert fixed.fixed
    assert fixed.intrinsics.tolist() == [[1500, 1500, 640, 360, -0.11, 0.02, 0, 0]]
    zooming = read(estimate(tmp_path, fx=[100, None, 900], fy=[100, None, 900]))
    assert (zooming.fixed, zooming.size, zooming.bridged.tolist()) == (False, (1280, 720), [1])
    assert zooming.intrinsics[:, 0] == pytest.approx([100, 300, 900])


@pytest.mark.parametrize(
    ("centre", "scene", "size"),
    [
        ((960, 540), (480, 270), (1920, 1080)),
        ((960, 540), (1952, 1098), (1920, 1080)),
        ((540, 960), (1920, 1080), (1080, 1920)),
        ((1719.7, 1097), (3424, 2202), (3424, 2202)),
        ((1721, 1097), (3424, 2202), (3424, 2202)),
        ((1719.7, 1097), (856, 550), None),
    ],
)
def test_the_size_is_a_centred_lenss_or_the_scenes_or_unknown(tmp_path, centre, scene, size):
    take = read(submission(tmp_path, np.array([[2000, 2000, *centre, 0, 0, 0, 0]])))
    assert take.likely_size(scene) == size


@given(st.integers(400, 8000), st.integers(400, 8000), st.integers(25, 200))
def test_every_proxy_has_its_footages_shape_and_a_crop_has_not(width, height, percent):
    proxy = width * percent // 100, height * percent // 100
    assert same_aspect((width, height), proxy)
    assert not same_aspect((width, height * 0.94), proxy)


def test_wrong_files_and_names_are_refused_with_a_reason(tmp_path):
    def refused(reason, path, name=""):
        with pytest.raises(InfluxError, match=reason):
            read(path, name)

    two = submission(tmp_path, a=zooming_lens(2), b=np.full((2, 8), np.nan))
    refused("has 2 videos. Choose a video from a, b", two)
    refused("no video named c", two, "c")
    refused("No frame of b has intrinsics", two, "b")
    refused("is not an estimate", estimate(tmp_path, width=0))
    refused("is not an estimate", estimate(tmp_path, fx="long"))
    refused("is not an estimate", estimate(tmp_path, fx=[]))
    refused("No frame", estimate(tmp_path, fx=None))
    refused("not an InFlux submission", written(tmp_path / "other.json", ["width"]))
    lens = {"fx": 9, "fy": 9, "cx": 4, "cy": 4}
    mei = {"submission_metadata": {"intrinsics_type": "mei"}, "a": {"0": {**lens, "xi": 1}}}
    refused("Mei", written(tmp_path / "mei.json", mei))
    endless = {"a": {str(10**12): {**lens, "k1": 0, "k2": 0, "p1": 0, "p2": 0}}}
    refused("Cut it to 100,000", written(tmp_path / "long.json", endless))


def test_reading_needs_only_numpy():
    code = "import sys; sys.modules.update(cv2=None, yaml=None, scipy=None); import influx_addon.formats.footage_lens"
    assert not subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[2]).returncode
