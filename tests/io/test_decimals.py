import json

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from influx_addon.io.decimals import as_bytes, decimal_column, joined


@given(
    st.lists(st.floats(-1e14, 1e14) | st.floats(-2, 2) | st.just(np.nan), min_size=1),
    st.sampled_from([0, 8, 12]),
)
@example([9999.999999999, -1e-13, 10000.0001, 100000000.0, 0.00001], 8)
def test_json_reads_back_each_number_to_its_last_place(values, places):
    text = as_bytes(joined([",", decimal_column(np.array(values), places)], len(values)))
    np.testing.assert_allclose(
        json.loads(b"[" + text[1:] + b"]"), values, rtol=1e-15, atol=0.501 * 10.0**-places
    )


def test_no_needless_zero_is_written():
    column = decimal_column(np.array([1712, -0.05, 10000.00012, np.nan]), 8)
    assert as_bytes(joined([column, " "], 4)) == b"1712.0 -0.05 10000.00012 NaN "
