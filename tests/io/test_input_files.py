import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from influx_addon.errors import InfluxError
from influx_addon.io.input_files import parse_json, read_bytes, read_text

WESTERN = "abcXYZ 0189_-éèêàçñüöäßøåÉÜœ€°µ–’"


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.text(WESTERN, min_size=1, max_size=8), min_size=1, max_size=3),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]),
)
def test_a_short_table_is_read_as_it_was_written(tmp_path_factory, names, encoding):
    text = "video,frame,focal_length_mm\r\n" + "".join(f"take{name},0,35\r\n" for name in names)
    (path := tmp_path_factory.getbasetemp() / "short.csv").write_bytes(text.encode(encoding))
    assert read_text(path, 1000, "a table") == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_only_accent_may_come_after_a_megabyte(tmp_path, encoding):
    text = "take,12,35.5\n" * 100_000 + "café,0,35\n"
    (tmp_path / "long.csv").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "long.csv", 10**7, "a table") == text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_that_powershell_saved_is_read(encoding):
    assert parse_json('{\r\n    "café":  1\r\n}\r\n'.encode(encoding), "a.json") == {"café": 1}


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b'{\n"a": 1,,}', "line 2: not valid JSON"),
        (b"[" * 200_000, "nested too deeply"),
        (b'"\xe9"', "UTF-8"),
    ],
    ids=["comma", "nesting", "code page"],
)
def test_broken_json_is_refused_by_its_cause(data, words):
    with pytest.raises(InfluxError, match=words):
        parse_json(data, "a.json")


def test_a_file_past_its_limit_and_one_that_is_no_text_are_refused(tmp_path):
    (path := tmp_path / "a.json").write_text(json.dumps([1] * 9))
    with pytest.raises(InfluxError, match="over 20 bytes, too large for a LUT"):
        read_bytes(path, 20, "a LUT")
    path.write_bytes(b"PK\3\4" + bytes(range(256)))
    with pytest.raises(InfluxError, match="not text"):
        read_text(path, 1000, "a table")
