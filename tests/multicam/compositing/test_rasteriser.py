import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import Delaunay

from influx_addon.multicam.compositing.rasteriser import rasterise, spread

SIZE = 40, 30


def drawn(places, triangles):
    """How often each sample is covered, and the value 2x − y there."""
    spans = rasterise(places.T, (places @ np.float32([2, -1]))[None], triangles, SIZE)
    span, step = spread(spans.counts)
    where, counts, values = (
        (spans.rows[span], spans.firsts[span] + step),
        np.zeros(SIZE[::-1]),
        np.zeros(SIZE[::-1]),
    )
    np.add.at(counts, where, 1)
    values[where] = spans.values[0, span] + spans.slopes[0, span] * step
    return counts, values


@given(st.integers(0, 10_000), st.booleans())
def test_a_mesh_covers_each_sample_once_from_the_front_and_never_from_behind(seed, on_samples):
    inner = np.random.default_rng(seed).uniform(-5, 45, (30, 2))
    corners = [(-9, -9), (59, -9), (-9, 59), (59, 59)]
    places = np.vstack([np.floor(inner) + 0.5 if on_samples else inner, corners]).astype(np.float32)
    # With y down, SciPy's triangles run clockwise.
    behind = Delaunay(places).simplices
    counts, values = drawn(places, behind[:, ::-1])
    y, x = np.indices(counts.shape) + 0.5
    assert (counts == 1).all()
    assert np.abs(values - (2 * x - y)).max() < 0.01
    assert not drawn(places, behind)[0].any()
