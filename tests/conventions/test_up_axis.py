import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

pytest.importorskip("bpy")

from mesh_scenes import ball, box, chair, city, ground, room, scatter, street, surfaces, yaw

from influx_addon.conventions.probe import probe_of
from influx_addon.conventions.up_axis import guess_up, lies_on_its_side, turn_between

SHELVES = [box([x, 2.3, z], [0.6, 0.4, 0.3]) for x in (-2, -1, 0, 1) for z in (0.6, 1.5)]
PLACES = {
    "a room": room(),
    "no ceiling": room(faces=range(5)),
    "two walls": room(faces=[0, 3, 4]),
    "a street": street(),
    "a house on a lawn": [
        ground(20),
        box(0, [9, 7, 2.5]),
        *(box([x, 0, 2.5], [0.2, 8, 1]) for x in range(-4, 5)),
    ],
    "a city": city((15, 180)),
    "terrain": [ground(3000, 30, hills=200)],
    "a yard under a dome": [*scatter(9, 10, (0.5, 2), (0.5, 3)), ground(400), ball(200, lowest=0)],
}
OTHERS = {
    "an empty room": [box(0, (6, 5, 2.7))],
    "a wall of shelves": [*room(), *SHELVES],
    "a chair": chair(),
    "a sofa": [box(0, [2, 0.9, 0.45]), box([0, 0.35, 0], [2, 0.2, 0.9])],
    "a cabinet": [box(0, [1, 0.5, 2]), box([0, -0.27, 1], [0.1, 0.04, 0.1])],
    "a wall": [box(0, [40, 0.2, 35], faces=[2])],
    "a ball": [ball(1)],
    "a model before a backdrop": [*chair(), box(0, [4, 3, 2.5], faces=[3, 4])],
}


def quarter_turn(axis):
    return turn_between(axis, "y" if axis == "z" else "z")


def judged(parts, rotation, axis, stated=False):
    return lies_on_its_side(probe_of(surfaces(parts, 1, rotation)), quarter_turn(axis), stated)


def test_a_quarter_turn_raises_the_other_axis():
    # An importer that takes y as up sends the file's z to Blender's -Y.
    assert np.array_equal(quarter_turn("y") @ [0, -1, 0], [0, 0, 1])
    assert np.array_equal(quarter_turn("z") @ [0, 1, 0], [0, 0, 1])
    assert np.array_equal(turn_between("z", "-y") @ [0, -1, 0], [0, 0, 1])
    assert np.array_equal(turn_between("y", "-y") @ [0, 0, -1], [0, 0, 1])


@pytest.mark.parametrize("name", PLACES | OTHERS)
def test_an_upright_scene_is_not_turned(name):
    probe = probe_of(surfaces((PLACES | OTHERS)[name]))
    assert [guess_up(probe, axis, False) for axis in "yz"] == ["y", "z"]


@pytest.mark.parametrize("name", PLACES)
def test_a_place_on_its_side_is_turned(name):
    assert all(judged(PLACES[name], quarter_turn(axis).T, axis) for axis in "yz")


def test_a_stated_axis_is_overruled_only_by_a_room_or_a_place_with_no_other_floor():
    yard = [ground(12), *scatter(12, 10, (0.5, 2), (0.5, 3)), box(0, [0.3, 0.3, 5])]
    for parts, turned in ((room(), True), (yard, True), (PLACES["terrain"], False)):
        assert judged(parts, quarter_turn("y").T, "y", stated=True) == turned


@pytest.mark.parametrize("up", ["y", "-y"])
def test_a_scan_that_is_turned_and_tilted_gets_its_axis(up):
    tilt = yaw(2)[[2, 0, 1]][:, [2, 0, 1]]
    assert guess_up(probe_of(surfaces(room(), 1, turn_between("z", up).T @ tilt @ yaw(29))), "z", False) == up


@pytest.mark.program
@settings(max_examples=8)
@given(st.integers(0, 999), st.sampled_from([0, 0, 20, 45, 90]))
def test_any_furnished_room_ends_upright(seed, degrees):
    assert not judged(room(seed=seed), yaw(degrees), "y")
    assert judged(room(seed=seed), quarter_turn("y").T @ yaw(degrees), "y")
