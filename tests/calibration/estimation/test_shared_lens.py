import numpy as np
import pytest
from filmed_rooms import cloud_tracks, hover, pan, slide, solution_of, stroll

from influx_addon.calibration.estimation import Estimate, Unknowable
from influx_addon.calibration.estimation.degeneracy import likeliest_cause, zooming
from influx_addon.calibration.estimation.sfm.bundle_adjustment import bundle_adjust
from influx_addon.calibration.estimation.sfm.initialisation import at_rest, init_pure_rotation
from influx_addon.calibration.estimation.sfm.priors import Prior


def tracks_along(path, focals_px=(500,) * 5, **options):
    poses = [path(time) for time in np.linspace(0, 1, len(focals_px))]
    return cloud_tracks(poses, focals_px, np.random.default_rng(0), **options)


def solved(tracks):
    return Estimate.of(solution_of(tracks))


@pytest.mark.parametrize("path", [stroll, pan])
def test_a_stroll_and_a_pan_from_one_spot_give_the_focal_length_within_their_uncertainty(path):
    found = solved(tracks_along(path, (500,) * 8, k1=-0.11))
    assert abs(found.intrinsics[0] - 500) < 3 * found.focal_sigma_px < 20
    assert len(found.views) == 8 and found.solution.shots[0].parallax == (path is stroll)


def test_travel_with_no_rotation_is_refused():
    with pytest.raises(Unknowable, match="travels without turning"):
        solved(tracks_along(slide))


@pytest.mark.parametrize(("path", "cause"), [(slide, "without turning"), (stroll, "too alike")])
def test_the_cause_is_read_from_the_tracks_where_the_fit_takes_travel_for_a_pan(path, cause):
    tracks, log_focal = tracks_along(path), np.log(3000)
    scene = init_pure_rotation(tracks, at_rest(np.full(5, log_focal)))
    assert cause in likeliest_cause(bundle_adjust(tracks, scene, Prior(log_focal), 0))


def test_a_flat_scene_seen_head_on_is_refused():
    with pytest.raises(Unknowable, match="flat and seen head-on"):
        solved(tracks_along(hover, flat=True))


def test_a_camera_that_stands_still_is_refused():
    with pytest.raises(Unknowable, match="does not move"):
        solved(tracks_along(lambda _: pan(0)))


@pytest.mark.parametrize(
    ("zoom", "said"), [(1.06, "[4-8]"), pytest.param(2, r"(9|10)\d", marks=pytest.mark.program)]
)
def test_one_view_at_another_zoom_setting_is_named(zoom, said):
    with pytest.raises(Unknowable, match=f"that of frame 3 is about {said}% longer.*one zoom setting"):
        solved(tracks_along(stroll, 500 * zoom ** np.eye(6)[3]))


def test_a_few_views_at_another_zoom_setting_are_all_named():
    assert "Unlike the rest are b, d." in str(zooming(np.log([500, 750, 503, 751, 498, 500]), "abcdef"))
    assert "Unlike" not in str(zooming(np.log(np.geomspace(500, 750, 6)), "abcdef"))


def test_a_zoom_that_passes_for_travel_through_a_longer_lens_is_refused():
    tracks = tracks_along(
        lambda time: stroll(0.42 + 0.15 * time), np.geomspace(500, 550, 5), per_view=80, noise_px=0.3
    )
    with pytest.raises(Unknowable, match="--zoom"):
        solved(tracks)


def test_a_zoom_in_a_short_pan_is_refused_although_one_lens_fits_as_well():
    tracks = tracks_along(lambda time: pan(0.42 + 0.15 * time), np.geomspace(500, 600, 5), per_view=60)
    with pytest.raises(Unknowable, match="--zoom"):
        solved(tracks)


@pytest.mark.program
def test_a_fixed_lens_that_comes_closer_is_no_zoom_and_nor_is_a_view_that_fits_no_lens():
    tracks = tracks_along(lambda time: (stroll(time)[0], stroll(time)[1] * [1, 1, 3]), (500,) * 6)
    rows = tracks.rows_of_view[2]
    tracks.pixels[rows] += np.random.default_rng(0).normal(0, 4, (len(rows), 2))
    found = solved(tracks)
    assert found.intrinsics[0] == pytest.approx(500, rel=0.03) and found.focal_sigma_px < 15
    assert found.solution.failed.nonzero()[0].tolist() == [2]
