import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from measured_lenses import FOCI_M, ZOOMS_MM, bilinear_lens, lut_file

from influx_addon.calibration.lut_file import read_lut
from influx_addon.formats.lut import with_triangles
from influx_addon.optics.lut import Lut, Vertex
from influx_addon.optics.twin import twin_of


@pytest.fixture
def official(shared_data):
    """The LUT, the official queries that depend on no tie, and their zoom and focus."""
    lut = read_lut(shared_data / "lut" / "trials.json", (28.25, 18.17), (3424, 2202))
    queries = json.loads((shared_data / "lut" / "answers.json").read_text())["queries"]
    queries = [query for query in queries if not query["depends_on_tie"]]
    zoom, focus = np.array([(query["zoom_mm"], query["focus_distance_mm"]) for query in queries]).T
    return lut, queries, zoom, np.where(focus == -1, np.inf, focus)


def answers(queries, key):
    return np.array([list(query[key].values()) for query in queries], float)


def test_interpolation_gives_the_official_answers(official):
    lut, queries, zoom, focus = official
    assert len(queries) == 192
    np.testing.assert_allclose(lut.interpolate(zoom, focus), answers(queries, "interpolated"), 0, 1e-6)


def test_extrapolation_gives_the_official_answers_but_where_they_raise_or_copy_fx(official):
    lut, queries, zoom, focus = official
    ours, expected = lut.extrapolate(zoom, focus), answers(queries, "extrapolated")
    expected[np.isnan(answers(queries, "interpolated")[:, 1]), 1] *= (28.25 / 3424) / (18.17 / 2202)
    raises = np.array(["extrapolation_raises" in query for query in queries])
    assert np.isfinite(ours[raises]).all()
    ours[raises, 2:] = np.nan
    np.testing.assert_allclose(ours, expected, 0, 1e-6)


def test_the_twin_stays_on_a_table_with_trapezoids_and_holes(official):
    lut, queries, zoom, focus = official
    expected = answers(queries, "interpolated")
    inside = ~np.isnan(expected[:, 0])
    cfl_mm = expected[inside, 0] * 28.25 / 3424
    values = twin_of(lut).at(zoom[inside], (focus[inside] - cfl_mm) / 1000)
    assert values[:, 0] == pytest.approx(cfl_mm, rel=1.2e-3)
    assert np.median(abs(values[:, 0] / cfl_mm - 1)) < 2e-5


def test_nearer_than_the_table_the_rest_holds_and_the_focal_length_is_a_thin_lenss(tmp_path):
    def thin(zoom, focus_m):
        cfl = (1000 * focus_m - np.sqrt((1000 * focus_m) ** 2 - 4000 * focus_m * zoom)) / 2
        return np.array([40 * cfl, 40 * cfl, *bilinear_lens(zoom, focus_m)[2:]])

    values = read_lut(lut_file(tmp_path, lens=thin)).extrapolate(np.full(2, 50.0), np.array([225, np.inf]))
    # 1/75 + 1/150 = 1/50
    assert values[:, 0] == pytest.approx([40 * 75, 40 * 50])
    assert values[:, 2:] == pytest.approx(np.array([bilinear_lens(50, focus)[2:] for focus in (0.6, 5)]))


@pytest.mark.parametrize(("zooms", "foci"), [((35,), FOCI_M), (ZOOMS_MM, (2.0,)), ((35,), (2.0,))])
def test_a_prime_or_a_fixed_focus_lens_is_a_table_too(tmp_path, zooms, foci):
    lut = read_lut(lut_file(tmp_path, [(zoom, focus) for zoom in zooms for focus in foci]))
    zoom, focus = np.mean(zooms), np.mean(foci)
    inside, outside = lut.interpolate(np.array([zoom, 80]), np.array([1000 * focus, 2000]))
    assert inside == pytest.approx(bilinear_lens(zoom, focus))
    assert np.isnan(outside).all()
    assert lut.extrapolate(np.array([zoom]), np.array([np.inf]))[0, 2] == pytest.approx(
        bilinear_lens(zoom, foci[-1])[2]
    )
    cfl_mm = inside[0] / 40
    assert twin_of(lut).at(zoom, focus - cfl_mm / 1000)[0] == pytest.approx(cfl_mm, rel=1e-4)


@given(st.sets(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1), st.integers(0, 99))
def test_any_holes_leave_a_linear_lens_exact_and_no_setting_without_values(places, seed):
    rng = np.random.default_rng(seed)
    slopes = rng.uniform(0.01, 1, (2, 8)) * [[10], [0.01]]
    if len({row for _, row in places}) == 1:
        # One row is a fixed-focus lens. Its table cannot tell how values change with focus.
        slopes[1] = 0
    vertices = []
    for column, row in sorted(places):
        setting = ZOOMS_MM[column], 1000 * FOCI_M[row] * rng.uniform(0.97, 1.03)
        vertices.append(Vertex(column, row, *setting, tuple(500 + np.array(setting) @ slopes)))
    lut = with_triangles(Lut("", (1280, 720), (32, 18), tuple(vertices)))
    settings = np.vstack([rng.uniform([lut.min_mm, 300], [lut.max_mm, 7000], (50, 2)), lut.settings])
    values = lut.interpolate(*settings.T)
    inside = ~np.isnan(values[:, 0])
    np.testing.assert_allclose(values[inside], 500 + settings[inside] @ slopes, 1e-6)
    assert np.isfinite(lut.extrapolate(*settings.T)).all()
    assert np.isfinite(twin_of(lut).at(np.geomspace(1, 2000, 9), np.geomspace(1e7, 1e-3, 9))).all()
