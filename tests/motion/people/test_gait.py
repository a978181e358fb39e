import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from influx_addon.motion.people import skeleton
from influx_addon.motion.people.gait import Walk, bone_matrices
from influx_addon.motion.people.meshes import draw_figures

FIGURES = draw_figures(np.random.default_rng(0), 12)
TIMES_S = np.arange(45) / 30


def posed(figure, speed_m_s, turn_rad_s=0.0):
    """Every vertex at each time, and the walk."""
    times = np.arange(-90, 180) / 30
    headings = 0.4 + turn_rad_s * times
    places = np.cumsum(np.column_stack([np.cos(headings), np.sin(headings)]), axis=0) * speed_m_s / 30
    walk = Walk(times, places, headings, 1.06 * figure.scale, 0.2)
    return np.array([figure.posed(bones)[0] for bones in bone_matrices(walk, figure.scale, TIMES_S)]), walk


@pytest.mark.parametrize("figure", FIGURES[:4])
def test_a_figure_is_closed_and_of_a_persons_size(figure):
    a, b, c = np.moveaxis(figure.points[figure.triangles], 1, 0)
    assert np.cross(b - a, c - a).sum(axis=0) == pytest.approx(0, abs=1e-9)
    litres = 1000 * np.linalg.det(figure.points[figure.triangles]).sum() / 6
    depth, width, height = np.ptp(figure.points, axis=0)
    assert 50 < litres < 130 and 1.5 < height < 2 and 0.22 < width / height < 0.32 and depth < width
    assert figure.points[:, 2].min() == 0


def test_no_two_figures_are_dressed_alike():
    sleeves = np.array([figure.colours[figure.weights[:, skeleton.ARM[0]] == 1][-1] for figure in FIGURES])
    assert (np.abs(sleeves[:, None] - sleeves).sum(axis=-1) + np.eye(12)).min() > 0.01


@settings(max_examples=6)
@given(st.sampled_from(FIGURES), st.floats(0, 1.35), st.floats(-1, 1))
def test_a_foot_is_always_on_the_floor_and_does_not_slide_there(figure, speed, turn):
    points, walk = posed(figure, speed * figure.scale, turn)
    assert np.abs(points[..., 2].min(axis=1)).max() < 0.002
    planted = (points[1:, :, 2] < 1e-6) & (points[:-1, :, 2] < 1e-6)
    assert np.linalg.norm(np.diff(points, axis=0), axis=-1)[planted].max() < 0.004
    assert np.linalg.norm(np.diff(points, axis=0), axis=-1).max() < 0.25
    head = points[:, figure.weights[:, skeleton.HEAD] == 1].mean(axis=1)
    assert np.linalg.norm(head - walk.place(TIMES_S), axis=-1) == pytest.approx(1.62 * figure.scale, abs=0.13)


def test_an_arm_swings_with_the_other_sides_leg():
    points, walk = posed(FIGURES[0], 1.2)
    ahead = (points - walk.place(TIMES_S)[:, None]) @ [np.cos(0.4), np.sin(0.4), 0]
    left_hand, left_foot, right_foot = (
        ahead[:, FIGURES[0].weights[:, bone] == 1].mean(axis=1)
        for bone in (skeleton.FOREARM[0], *skeleton.FOOT)
    )
    assert np.corrcoef(left_hand, right_foot)[0, 1] > 0.7 > -0.7 > np.corrcoef(left_hand, left_foot)[0, 1]
    assert np.ptp(left_foot) > 0.5


def test_both_levels_of_detail_show_the_same_people():
    coarse, fine = (draw_figures(np.random.default_rng(3), 3, detail) for detail in ("coarse", "fine"))
    for low, high in zip(coarse, fine, strict=True):
        assert high.points[:, 2].min() == 0
        assert high.points[:, 2].max() == pytest.approx(low.points[:, 2].max(), abs=0.05)
        assert high.weights.sum(axis=1) == pytest.approx(1)
        assert np.isfinite(high.points).all() and len(high.triangles) > 10 * len(low.triangles)


GROUNDS = {
    "uphill": lambda places: places @ [0.25, -0.1],
    "downhill": lambda places: places @ [-0.3, 0.1],
    "kerb": lambda places: 0.15 * (places[..., 0] > 0.8),
    "drop": lambda places: 0.15 * (places[..., 0] < 0.8),
}


@pytest.mark.parametrize("ground", GROUNDS.values(), ids=GROUNDS)
def test_on_uneven_ground_a_foot_is_planted_and_the_legs_keep_their_length(ground):
    figure, times = FIGURES[0], np.arange(-90, 180) / 30
    walk = Walk(times, times[:, None] * [1.2, 0], 0 * times, 1.06 * figure.scale, 0.2)
    matrices = bone_matrices(walk, figure.scale, TIMES_S, ground=ground)
    soles = np.array([figure.posed(bones)[0][figure.points[:, 2] == 0] for bones in matrices])
    over = np.abs(soles[..., 2] - ground(soles[..., :2]))
    assert over.min(axis=1).max() < 0.005
    planted = (over[1:] < 1e-6) & (over[:-1] < 1e-6)
    assert np.linalg.norm(np.diff(soles, axis=0), axis=-1)[planted].max() < 0.004
    ankle = np.append(figure.scale * skeleton.JOINTS_M[skeleton.FOOT[0]], 1)
    assert np.abs((matrices[:, skeleton.SHIN[0]] - matrices[:, skeleton.FOOT[0]]) @ ankle).max() < 0.005
