import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from influx_addon.motion.geometry.bvh import Bvh


@given(st.integers(1, 300), st.integers(0, 999))
def test_the_tree_finds_the_boxes_that_a_search_of_all_finds(count, seed):
    rng = np.random.default_rng(seed)
    low, first = rng.uniform(-5, 5, (count, 3)), rng.integers(0, 3, count)
    high, last = low + rng.uniform(0.1, 3, (count, 3)), first + rng.integers(0, 2, count)
    points, directions, frames = rng.uniform(-6, 6, (20, 3)), rng.normal(size=(20, 3)), rng.integers(0, 4, 20)
    present = (first <= frames[:, None]) & (frames[:, None] <= last)
    tree = Bvh(low, high, first, last)

    near = np.linalg.norm(np.clip(points[:, None], low, high) - points[:, None], axis=2) <= 1
    assert set(zip(*tree.around(points, frames, 1)[:2], strict=True)) == set(
        map(tuple, np.argwhere(near & present))
    )

    steps = points[:, None, None] + directions[:, None, None] * np.linspace(0, 4, 60)[:, None]
    crossed = ((steps > low[:, None]) & (steps < high[:, None])).all(axis=3).any(axis=2)
    found = set(zip(*tree.along(points, directions, frames, np.full(20, 4.0))[:2], strict=True))
    assert set(map(tuple, np.argwhere(crossed & present))) <= found <= set(map(tuple, np.argwhere(present)))
