import numpy as np
import pytest
from filmed_rooms import cloud_tracks, hover, pan, slide, stroll

from influx_addon.calibration.estimation import Unknowable
from influx_addon.calibration.estimation.degeneracy import undetermined, zooming
from influx_addon.calibration.estimation.features.tracks import Tracks
from influx_addon.calibration.estimation.focal_search import GRID, search_focal
from influx_addon.calibration.estimation.sfm.bundle_adjustment import Fit
from influx_addon.calibration.estimation.sfm.initialisation import init_pure_rotation, pinhole_lenses
from influx_addon.calibration.estimation.sfm.priors import fixed_lens
from influx_addon.calibration.estimation.shared_lens import connected_views, refine_shared_lens, search_views
from influx_addon.progress import Progress

COARSE_PX = GRID[::4] * 640
NEAR_PX = np.array([290, 500, 870])


def tracks_along(path, focals_px=(500,) * 5, **options):
    poses = [path(time) for time in np.linspace(0, 1, len(focals_px))]
    return cloud_tracks(poses, focals_px, np.random.default_rng(0), **options)


def solved(tracks, grid_px=COARSE_PX):
    return refine_shared_lens(tracks, *search_views(tracks, grid_px, Progress()), 1, "abcdefgh")


@pytest.mark.parametrize("path", [stroll, pan])
def test_a_stroll_and_a_pan_from_one_spot_give_the_focal_length_within_their_uncertainty(path):
    found = solved(tracks_along(path, (500,) * 8, k1=-0.11))
    assert abs(found.lens[0] - np.log(500)) < 3 * found.sigma < 0.04
    assert len(found.views) == 8


def test_the_parabola_finds_the_focal_length_between_the_grids_values():
    search = search_focal(tracks_along(stroll, (530,) * 5), 500 * 1.15 ** np.arange(-1, 3), Progress())
    assert np.exp(search.vertex()) == pytest.approx(530, rel=0.03)


def test_travel_with_no_rotation_is_refused():
    with pytest.raises(Unknowable, match="travels without turning"):
        solved(tracks_along(slide))


@pytest.mark.parametrize(("path", "cause"), [(slide, "without turning"), (stroll, "too alike")])
def test_the_cause_is_read_from_the_tracks_where_the_fit_takes_travel_for_a_pan(path, cause):
    tracks, log_focal = tracks_along(path), np.log(3000)
    scene = init_pure_rotation(tracks, pinhole_lenses(np.full(5, log_focal)))
    fit = Fit(tracks, scene, fixed_lens(tracks, log_focal, held=True), np.full(len(tracks.view), 0.2))
    assert cause in str(undetermined(fit, "it is uncertain"))


def test_a_flat_scene_seen_head_on_is_refused():
    with pytest.raises(Unknowable, match="flat and seen head-on"):
        solved(tracks_along(hover, flat=True))


def test_a_camera_that_stands_still_is_refused():
    with pytest.raises(Unknowable, match="does not move"):
        solved(tracks_along(lambda _: pan(0)))


def test_a_best_score_at_the_end_of_the_grid_is_refused():
    with pytest.raises(Unknowable, match="at the end of the range"):
        solved(tracks_along(stroll), np.array([300, 350, 410]))


@pytest.mark.parametrize(
    ("zoom", "said"), [(1.06, "[4-8]"), pytest.param(2, r"(9|10)\d", marks=pytest.mark.program)]
)
def test_one_view_at_another_zoom_setting_is_named(zoom, said):
    with pytest.raises(Unknowable, match=f"that of d is about {said}% longer.*one zoom setting"):
        solved(tracks_along(stroll, 500 * zoom ** np.eye(6)[3]), NEAR_PX)


def test_a_few_views_at_another_zoom_setting_are_all_named():
    assert "Unlike the rest are b, d." in str(zooming(np.log([500, 750, 503, 751, 498, 500]), "abcdef"))
    assert "Unlike" not in str(zooming(np.log(np.geomspace(500, 750, 6)), "abcdef"))


def test_a_zoom_that_passes_for_travel_through_a_longer_lens_is_refused():
    tracks = tracks_along(
        lambda time: stroll(0.42 + 0.15 * time), np.geomspace(500, 550, 5), per_view=80, noise_px=0.3
    )
    with pytest.raises(Unknowable, match="--zoom"):
        solved(tracks, 1.4 * NEAR_PX)


def test_a_zoom_in_a_short_pan_is_refused_although_one_lens_fits_as_well():
    tracks = tracks_along(lambda time: pan(0.42 + 0.15 * time), np.geomspace(500, 600, 5), per_view=60)
    with pytest.raises(Unknowable, match="--zoom"):
        solved(tracks, 1.3 * NEAR_PX)


@pytest.mark.program
def test_a_fixed_lens_that_comes_closer_is_no_zoom_and_nor_is_a_view_that_fits_no_lens():
    tracks = tracks_along(lambda time: (stroll(time)[0], stroll(time)[1] * [1, 1, 3]), (500,) * 6)
    rows = tracks.rows_of_view[2]
    tracks.pixels[rows] += np.random.default_rng(0).normal(0, 4, (len(rows), 2))
    found = solved(tracks, NEAR_PX)
    assert np.exp(found.lens[0]) == pytest.approx(500, rel=0.03) and found.sigma < 0.03
    assert found.views.tolist() == [0, 1, 3, 4, 5]


def test_two_views_that_overlap_among_several_that_do_not_are_too_few():
    two = tracks_along(stroll).in_views(np.arange(2))
    with pytest.raises(Unknowable, match="Too few views"):
        connected_views(Tracks.of(two.view, two.point, two.pixels, 5, two.size))
