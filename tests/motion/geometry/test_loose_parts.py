import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from influx_addon.motion.geometry.loose_parts import loose_parts


@given(st.integers(0, 2**32), st.integers(1, 40))
def test_loose_parts_are_scipys_components_though_no_vertex_is_shared(seed, count):
    rng = np.random.default_rng(seed)
    vertices, triangles = rng.normal(size=(120, 3)), rng.integers(120, size=(count, 3))
    edges = coo_array((np.ones(2 * count), (triangles[:, :2].ravel(), triangles[:, 1:].ravel())), (120, 120))
    owner = connected_components(edges, directed=False)[1][triangles[:, 0]]
    corners = [vertices[triangles[owner == name]].reshape(-1, 3) for name in set(owner)]
    expected = {(*places.min(0), *places.max(0), len(places) // 3) for places in corners}
    parts = loose_parts(vertices[triangles].reshape(-1, 3), np.arange(3 * count).reshape(-1, 3))
    assert set(map(tuple, np.column_stack([parts.low, parts.high, parts.triangles]))) == expected
