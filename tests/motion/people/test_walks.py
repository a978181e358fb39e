import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from influx_addon.errors import InfluxError
from influx_addon.motion.people.floor import CLEARANCE_M, Floor
from influx_addon.motion.people.walks import plan_walks
from influx_addon.multicam.placement import best_order


def room_at(places, side_m, posts):
    """Metres to the walls of a square, or to its round posts."""
    walls = np.minimum(places, side_m - places).min(axis=-1)
    return np.minimum(walls, np.linalg.norm(places[..., None, :] - posts, axis=-1).min(axis=-1) - 0.3)


def walked(side_m, posts, count, seed, seconds=30):
    cells = np.moveaxis(np.indices((round(10 * side_m) + 1,) * 2), 0, -1) / 10
    room = room_at(cells, side_m, posts)
    floor = Floor(None, np.zeros(2), room, room >= CLEARANCE_M, True).without(np.empty((0, 2)), 0)
    walks = plan_walks(
        floor, np.ones(floor.walkable.sum()), np.ones(count), seconds, np.random.default_rng(seed)
    )
    return np.stack([walk.place(np.arange(30 * seconds) / 30)[:, :2] for walk in walks], axis=1)


@settings(max_examples=5)
@given(st.integers(5, 8), st.integers(2, 10), st.integers(0, 1000))
def test_walkers_keep_walking_and_touch_neither_the_room_nor_each_other(side_m, count, seed):
    posts = np.random.default_rng(seed).uniform(0, side_m, (3, 2))
    places = walked(side_m, posts, count, seed)
    first, second = np.triu_indices(count, 1)
    assert np.linalg.norm(places[:, first] - places[:, second], axis=-1).min() > 0.6
    assert room_at(places, side_m, posts).min() > 0.22
    speeds = 30 * np.linalg.norm(np.diff(places, axis=0), axis=-1)
    assert speeds.max() < 1.5 and speeds.mean() > 0.3
    assert np.ptp(places, axis=0).max(axis=-1).min() > 1


def test_a_floor_too_small_for_the_walkers_is_refused():
    with pytest.raises(InfluxError, match=r"room for \d walkers, not 12. Lower multicam.walkers"):
        walked(2.5, np.array([[9, 9]]), 12, 0)


@settings(max_examples=10)
@given(st.permutations(range(7)))
def test_cameras_along_a_corridor_are_put_in_their_order(places):
    overlaps = np.maximum(1 - 0.6 * np.abs(np.subtract.outer(places, places)), 0)
    assert np.array(places)[best_order(overlaps)].tolist() in (sorted(places), sorted(places)[::-1])


def test_an_order_that_keeps_the_rule_stays():
    assert best_order(np.array([[1, 0.35, 0.9], [0.35, 1, 0.35], [0.9, 0.35, 1]])) == [0, 1, 2]
