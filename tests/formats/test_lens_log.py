import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from influx_addon.errors import InfluxError
from influx_addon.formats.lens_log import read_lens_log

HEADER = "Focal Length (mm),Focus (m)\n"


def zooms(folder, text, encoding="utf-8"):
    """Each video's focal lengths, with 0 where it has none."""
    (folder / "log.csv").write_bytes(text.encode(encoding))
    return {
        log.video: np.nan_to_num(log.zoom_mm).tolist() for log in read_lens_log(folder / "log.csv", "take")
    }


@pytest.mark.parametrize("missing", ["#N/A,2", "#N/A,#N/A", "#N/A,", "#DIV/0!,2", "#NV,2", "#VALUE!", ",2"])
def test_a_spreadsheets_error_is_a_missing_value_and_its_row_stays(tmp_path, missing):
    assert zooms(tmp_path, f"{HEADER}20,2\n{missing}\n50,2\n") == {"take": [20, 0, 50]}


@pytest.mark.parametrize("name", ["#1", "# 1", "#A"])
def test_a_name_may_start_with_a_hash(tmp_path, name):
    text = f"Clip,{HEADER}{name},20,2\n{name},,\n{name},30,2\nB,50,2\n"
    assert zooms(tmp_path, text) == {name: [20, 0, 30], "B": [50]}
    assert zooms(tmp_path, text.replace("Clip", "Slate")) == {"take": [20, 0, 30, 50]}


@pytest.mark.parametrize("comment", ["# pulled focus", "#pulled", "# pulled, by Ann", "# a, b, c", "# note,"])
def test_a_comment_is_no_frame(tmp_path, comment):
    assert zooms(tmp_path, f"{HEADER}{comment}\n20,2\n50,2\n{comment}\n") == {"take": [20, 50]}
    assert zooms(tmp_path, f"frame,{HEADER}0,20,2\n{comment}\n1,50,2\n") == {"take": [20, 50]}


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}\n20,2\n30,2\n50,2\n\n,\n,\n",
        f"{HEADER}20,2\n30,2\n50,2\n".replace("\n", "\r\r\n"),
        f"{HEADER}20,2\n30,2\n50,2\n".replace("\n", "\n\n"),
        f"Frame,{HEADER}0,20,2\n,,\n1,30,2\n\n2,50,2\n",
        f'Note,{HEADER}"two\nlines",20,2\n,30,2\n,50,2\n',
    ],
)
def test_empty_rows_that_cannot_be_frames_are_passed_over(tmp_path, text):
    assert zooms(tmp_path, text) == {"take": [20, 30, 50]}


@pytest.mark.parametrize("footer", ["Total,70,4", "Average:,35,2", "End of log", "```"])
def test_a_footer_is_no_frame(tmp_path, footer):
    for heading, video in (("Clip", "A"), ("Slate", "take")):
        assert zooms(tmp_path, f"{heading},{HEADER}A,20,2\nA,50,2\n{footer}\n") == {video: [20, 50]}


def test_an_empty_row_may_part_two_clips(tmp_path):
    assert zooms(tmp_path, f"Clip,{HEADER}A,20,2\n,,\nB,50,2\n") == {"A": [20], "B": [50]}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"{HEADER}20,2\n,\n50,2\n", "line 3 is empty"),
        (f"{HEADER}20,2\n\n50,2\n60,2\n", "line 3 is empty"),
        (f"{HEADER},\n50,2\n", "line 2 is empty"),
        (f"{HEADER}-,-\n50,2\n", "line 2 is empty"),
        (f"Clip,{HEADER}A,20,2\n,,\nA,50,2\n", "line 3 is empty"),
        (f"Clip,{HEADER}A,20,2\n,30,2\nA,50,2\n", "line 3: Clip is ''"),
        (f"{HEADER}20,2\n#30,2\n50,2\n", "line 3: .* '#30', which is not a number"),
        (f"Frame,{HEADER}#N/A,20,2\n1,30,2\n", "line 2: Frame is '#N/A'"),
        (f'Note,{HEADER},20,2\n"soft,30,2\n,50,2\n', "line 3: a quote"),
        (f'Note,{HEADER}",20,2\n,30,2\n",50,2\n', "line 2: a quote"),
    ],
)
def test_a_row_that_could_move_later_ones_is_refused_by_line(tmp_path, text, words):
    with pytest.raises(InfluxError, match=words):
        zooms(tmp_path, text)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from(["20,2", "#N/A,2", ",", ",3", "nan,nan", "-,-", "#REF!,"]), max_size=6))
def test_no_row_ever_moves(tmp_path_factory, rows):
    try:
        found = zooms(tmp_path_factory.getbasetemp(), HEADER + "\n".join([*rows, "77,2"]))["take"]
    except InfluxError as error:
        assert f"line {2 if rows[0] == '-,-' else rows.index(',') + 2} is empty" in str(error)
    else:
        assert found == [*(20 * (row == "20,2") for row in rows), 77]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_clips_that_differ_by_an_accent_stay_apart(tmp_path, encoding):
    text = f"video,frame,{HEADER}café,0,35,2\ncafè,1,50,2\n".replace(",", "\t")
    assert zooms(tmp_path, text, encoding) == {"café": [35], "cafè": [50]}


def test_a_log_past_a_limit_is_refused_before_it_is_parsed(tmp_path):
    for text, words in (
        (HEADER + "\n" * 2_000_000, "2,000,000 lines"),
        ("," * 200_000, "100,000 characters"),
        ("," * 2000 + HEADER, "2,000 columns"),
    ):
        with pytest.raises(InfluxError, match=words):
            zooms(tmp_path, text)
    with (tmp_path / "log.csv").open("wb") as file:
        file.truncate(500_000_001)
    with pytest.raises(InfluxError, match="over 500,000,000 bytes"):
        read_lens_log(tmp_path / "log.csv", "take")
