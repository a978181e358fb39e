import json

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from influx_addon.calibration.lut.labelling import _json_numbers


@given(
    st.lists(st.floats(-1e14, 1e14) | st.floats(-2, 2) | st.just(np.nan), min_size=1),
    st.sampled_from([0, 8, 12]),
)
@example([9999.999999999, -1e-13, 10000.0001, 100000000.0, 0.00001], 8)
def test_json_reads_back_each_number_to_its_last_place(values, places):
    read = [json.loads(text) for text in _json_numbers(np.array(values), places)]
    np.testing.assert_allclose(read, values, rtol=1e-15, atol=0.501 * 10.0**-places)


def test_no_needless_zero_is_written():
    column = _json_numbers(np.array([1712, -0.05, 10000.00012, np.nan]), 8)
    assert column == [b"1712.0", b"-0.05", b"10000.00012", b"NaN"]
