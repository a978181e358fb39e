"""SciPy is the reference. Stored multi-camera datasets were planned with it, so the match must be exact."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra

from influx_addon.motion.people import grids


def cells_of(seed):
    rng = np.random.default_rng(seed)
    cells = np.pad(rng.random(rng.integers(4, 20, 2)) < rng.uniform(0.4, 0.95), 2)
    cells[3, 3] = True
    return cells, rng


@settings(max_examples=15)
@given(st.integers(0, 10_000))
def test_distances_regions_and_means_are_scipys(seed):
    cells, rng = cells_of(seed)
    assert np.array_equal(grids.distance_transform(cells), ndimage.distance_transform_edt(cells))
    assert np.array_equal(grids.regions(cells), ndimage.label(cells)[0])
    values = rng.random(cells.shape)
    assert np.allclose(grids.windows(values, 5).mean(axis=(2, 3)), ndimage.uniform_filter(values, 5))


@settings(max_examples=10)
@given(st.integers(0, 10_000))
def test_distance_fields_are_dijkstras(seed):
    cells, rng = cells_of(seed)
    toll = np.where(cells, rng.uniform(1, 1.6, cells.shape), np.inf)
    places = np.argwhere(cells)
    squares = ((places[:, None] - places) ** 2).sum(axis=-1)
    costs = np.tril(np.isin(squares, (1, 2, 5)) * toll[cells][:, None] * np.sqrt(squares) * 0.1)
    goals = rng.choice(len(places), 3)
    fields = grids.distance_fields(toll, 0.1, tuple(places[goals].T))
    assert np.array_equal(fields[:, cells], dijkstra(sparse.csr_matrix(costs), directed=False, indices=goals))
