"""Lines that must neither vanish nor move a frame."""

import pytest

from influx_addon.errors import InfluxError
from influx_addon.formats.influx_benchmark import read_prediction


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("fx,fy,cx,cy\n#####,#####,#####,#####\n9,9,4,3\n", "line 2: fx is '#####'"),
        ("fx,fy,cx,cy\n9,9,4,3\n# failed\n9,9,4,3\n", "line 3 starts with #"),
        ("video,fx,fy,cx,cy\na,9,9,4,3\n# failed\na,9,9,4,3\n", "line 3 starts with #"),
        ("frame,fx,fy,cx,cy\n999999999999,9,9,4,3\n", "line 2: .* under 1,000,000,000"),
    ],
)
def test_a_line_that_cannot_be_placed_is_refused_by_its_number(tmp_path, text, cause):
    (path := tmp_path / "a.csv").write_text(text)
    with pytest.raises(InfluxError, match=cause):
        read_prediction(path)


@pytest.mark.parametrize(
    "units", ["px,px,px,px,", "[px],[px],[px],[px],[-]", "pixels,pixels,pixels,pixels,-"]
)
def test_a_predictions_row_of_units_is_passed_over(tmp_path, units):
    (path := tmp_path / "a.csv").write_text(f"fx,fy,cx,cy,k1\n{units}\n9,8,4,3,0\n")
    assert read_prediction(path).videos["a"][1].tolist() == [[9, 8, 4, 3, 0, 0, 0, 0]]
