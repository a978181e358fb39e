import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

pytest.importorskip("bpy")

from mesh_scenes import ball, box, chair, city, ground, joined, room, scatter, street, surfaces, yaw

from influx_addon.conventions.probe import probe_of
from influx_addon.conventions.unit import find_scale_mismatch

YARD = scatter(6, 10, (0.5, 2), (0.5, 3))
STRAY = box([9000, 4000, 3000], [1, 1, 1])
STATUE = ball(0.1, (0.3, 0.2, 1.9), cuts=60)
TRIPOD = [ball(0.1, place) for place in ((0, 0, 0.6), (0.6, 0, 0), (-0.4, 0.5, 0), (-0.4, -0.5, 0))]
BLOCKS = range(-200, 201, 50)
ROOMS = {
    "closed": room(),
    "no ceiling": room(faces=range(5)),
    "three walls": room(faces=[0, 1, 2, 4, 5]),
    "one mesh": joined(room()),
    "a dense statue": joined([*room(), STATUE]),
    "a stray": [*room(), STRAY],
    "a flat": [*room((14, 9, 2.7), pieces=20), box([1, 1, 0], [0.1, 7, 2.7]), box([-3, 0, 0], [8, 0.1, 2.7])],
    "under a dome": [*room(faces=range(5)), ball(200)],
}
BELIEVABLE = {
    **ROOMS,
    "a street": street(),
    "a hall": room((120, 80, 25), pieces=40),
    "an empty hall": [box(0, (100, 60, 30))],
    "a nave": room((90, 30, 40), pieces=40),
    "mountains": [ground(20_000, 40, hills=1500)],
    "a block of terrain": [ground(5000, 40, hills=400), box([0, 0, -900], [5000, 5000, 500], range(5))],
    "hills in the sea": [ground(5000, 40, hills=500), (ground(9000)[0] - [0, 0, 500], ground(9000)[1])],
    "a city": city((15, 180)),
    "skyscrapers": city((20, 300), blocks=16),
    "narrow streets": [
        ground(500),
        *(box([x, y, 0], [45, 45, 60 + (x * 7 + y * 3) % 41]) for x in BLOCKS for y in BLOCKS),
    ],
    "a gorge": [ground(2000, 40, hills=900)],
    "a case with a core": [box(0, [1, 1, 1]), box([0, 0, 0.05], [0.9] * 3), box([0, 0, 0.05], [0.3] * 3)],
    "a car": [
        box(0, [4.4, 1.9, 1.4]),
        *(box([x, y, 0], [0.5, 0.5, 0.8]) for x in (-1, 0.3) for y in (-0.4, 0.4)),
    ],
    "a small cutaway": [(vertices / 6, triangles) for vertices, triangles in room(faces=[0, 3, 4])],
    "even blocks": city((80, 80)),
    "four towers": city((60, 150), blocks=2),
    "a huge plane": [*YARD, ground(10_000)],
    "a huge grid": joined([*YARD, ground(10_000, 20)]),
    "a dome": [*YARD, ground(2000), ball(1000, lowest=0)],
    "a dome in one mesh": joined([*YARD, ground(30), ball(1000)]),
    "a near dome": [*scatter(20, 45, (3, 8), (3, 9)), ground(140), ball(70, lowest=0)],
    "a sky box": [*YARD, ground(30), box([0, 0, -500], [1000] * 3)],
    "a trinket on a plane": joined([ball(0.03, (0, 0, 0.03)), ground(20)]),
    "a chair": chair(),
    "a crate with a lining": [box(0, [1, 1, 0.8]), box([0, 0, 0.05], [0.9, 0.9, 0.7])],
    "a fenced yard": [box(0, (20, 15, 1.2), range(5)), *scatter(12, 12, (1, 2), (0.3, 0.7))],
}


def unit_of(parts, scale=1.0, rotation=None):
    misfit = find_scale_mismatch(probe_of(surfaces(parts, scale, rotation)), 0.3)
    return misfit.likeliest_unit_m(1) if misfit else 1


@pytest.mark.parametrize("name", BELIEVABLE)
def test_a_believable_scene_stays_as_it_is(name):
    assert unit_of(BELIEVABLE[name]) == 1


@pytest.mark.parametrize("name", ROOMS)
def test_a_room_gets_the_unit_that_it_was_made_in(name):
    units = [0.01, 0.001, 0.0254, 100]
    assert [unit_of(ROOMS[name], 1 / unit_m) for unit_m in units] == units


@pytest.mark.parametrize("unit_m", [0.01, 0.001])
@pytest.mark.parametrize("around", [[], [STRAY], [ground(2000)], [ball(500)]])
def test_a_street_gets_the_unit_that_it_was_made_in(unit_m, around):
    assert unit_of(street() + around, 1 / unit_m) == unit_m


def test_a_room_with_two_walls_gets_the_unit_that_it_was_made_in():
    assert [unit_of(room(faces=[0, 3, 4]), 1 / unit_m) for unit_m in (0.01, 0.0254)] == [0.01, 0.0254]


def test_a_hall_in_centimetres_stays_a_hall():
    assert unit_of(room((40, 25, 8), pieces=30), 100) == 0.01


@pytest.mark.program
@settings(max_examples=10)
@given(st.floats(-4, -0.3) | st.floats(1.4, 4.5), st.integers(0, 90), st.integers(0, 99))
def test_a_room_of_any_wrong_size_ends_with_a_usual_ceiling(power, degrees, seed):
    scale = 10**power
    assert 2.09 < 2.7 * scale * unit_of(room(seed=seed), scale, yaw(degrees)) < 4.61


@pytest.mark.parametrize("scale", [1e-3, 0.05, 100, 1000, 31_000])
@pytest.mark.parametrize(
    "parts",
    [
        chair(),
        TRIPOD,
        [ball(0.5, lowest=-0.3)],
        [box(0, [1, 1, 1])],
        [ball(0.5)],
        [box(0, [1, 1, 1]), ball(0.3, (0, 0, 1.3))],
    ],
)
def test_a_lone_model_ends_at_a_size_that_can_be_filmed(parts, scale):
    assert 0.3 < scale * unit_of(parts, scale) < 8


def test_a_statue_in_centimetres_is_a_model_also_on_a_plane():
    assert unit_of([ball(0.6, (0, 0, 0.6)), ball(0.3, (0, 0, 1.4)), ground(300)], 100) == 0.01


def test_a_small_model_is_believable_for_a_camera_that_may_come_near():
    assert find_scale_mismatch(probe_of(surfaces(chair(), 0.05))) is None
