import numpy as np
import pytest
from filmed_rooms import SIZE, cloud_tracks, hover, pan, photograph, slide, stroll, turned

from influx_addon.calibration.estimation import Unknowable
from influx_addon.calibration.estimation.features.klt_tracking import Keyframes, choose_frames, track_video
from influx_addon.calibration.estimation.sfm.bundle_adjustment import bundle_adjust
from influx_addon.calibration.estimation.sfm.incremental_sfm import adjust_to_convergence
from influx_addon.calibration.estimation.sfm.initialisation import pinhole_lenses
from influx_addon.calibration.estimation.sfm.priors import zoom_lens
from influx_addon.calibration.estimation.sfm.reconstruction import Reconstruction, triangulated
from influx_addon.calibration.estimation.square_pixels import SquarePixels
from influx_addon.calibration.estimation.zoom import check_no_zoom, solve_zoom
from influx_addon.progress import Progress


def keyframes(path, views, **options):
    """Every third frame of a zoom from 450 px to twice that and part of the way back, and all frames' focals."""
    times = np.linspace(0, 1, 3 * views - 2)
    focals = 450 * 2 ** (np.sin(2.2 * times) ** 2)
    poses = [path(time) for time in times[::3]]
    tracks = cloud_tracks(poses, focals[::3], np.random.default_rng(0), per_view=120 // views + 1, **options)
    return Keyframes(
        tracks, np.arange(views) * 3, np.diff(np.log(focals), prepend=np.nan), np.ones(views)
    ), focals


def test_a_pan_from_one_spot_gives_every_frames_focal_length_and_its_distortion():
    keys, focals = keyframes(pan, 14, k1=-0.1, noise_px=0.05)
    lenses, sigmas = solve_zoom(keys, Progress())
    assert (np.abs(lenses[:, 0] - np.log(focals)) < np.minimum(3 * sigmas, 0.03)).all()
    assert SquarePixels(1, 1, max(keys.tracks.size)).intrinsics(lenses, keys.tracks.size)[
        :, 4
    ] == pytest.approx(-0.1, abs=0.04)


def test_the_focal_length_is_carried_from_where_the_camera_turns_to_where_it_only_travels():
    keys, focals = keyframes(lambda time: (stroll(min(2 * time, 0.6))[0], slide(time)[1]), 46)
    lenses, _ = solve_zoom(keys, Progress())
    assert np.exp(lenses[:, 0]) == pytest.approx(focals, rel=0.04)


@pytest.mark.parametrize(
    ("path", "flat", "cause"), [(slide, False, "without turning"), (hover, True, "head-on")]
)
def test_a_zoom_that_never_pans_or_tilts_is_refused(path, flat, cause):
    with pytest.raises(Unknowable, match=cause):
        solve_zoom(keyframes(path, 10, flat=flat)[0], Progress())


def test_a_fit_through_a_long_lens_that_was_stopped_early_settles_on_the_true_focal_lengths():
    times = np.linspace(0, 1, 10)
    turns = np.array([turned(0.05 * np.sin(5 * time), 0.1 - 0.2 * time) for time in times])
    places, log_focals = np.array([0.3 * stroll(time)[1] for time in times]), np.log(1800 * 1.4**times)
    poses = list(zip(turns, places, strict=True))
    tracks = cloud_tracks(poses, np.exp(log_focals), np.random.default_rng(0), noise_px=0.03)
    start = triangulated(
        tracks, Reconstruction(turns.transpose(0, 2, 1), places, pinhole_lenses(log_focals + 0.4), None)
    )
    early = bundle_adjust(tracks, start, zoom_lens(tracks, 3 * np.arange(10), log_focals), 1)
    assert np.abs(early.scene.lenses[:, 0] - log_focals).min() > 0.2
    assert adjust_to_convergence(early).scene.lenses[:, 0] == pytest.approx(log_focals, abs=0.05)


def test_a_zoom_is_told_from_a_fixed_lens_that_moves_closer():
    zooming, _ = keyframes(stroll, 10)
    with pytest.raises(
        Unknowable, match=r"frame \d+ is about (9|10)\d% longer than that of frame \d\..*--zoom"
    ):
        check_no_zoom(zooming, Progress())
    poses = [(stroll(time)[0], stroll(time)[1] * [1, 1, 3]) for time in np.linspace(0, 1, 10)]
    tracks = cloud_tracks(poses, [450] * 10, np.random.default_rng(0), per_view=13)
    check_no_zoom(Keyframes(tracks, zooming.frames, np.full(28, 0.012), zooming.sharpness), Progress())


def test_tracks_do_not_drift_under_a_zoom():
    focals = 250 * 1.03 ** np.arange(16)
    keys = track_video(photograph(focal, np.eye(3), np.zeros(3)) for focal in focals)
    first, last = keys.tracks.pair(0, keys.tracks.views - 1)
    misses = keys.tracks.pixels[last] - keys.tracks.pixels[first] * focals[-1] / focals[0]
    assert len(misses) > 30 and np.median(np.abs(misses)) < 0.1
    assert keys.growth[1:] == pytest.approx(np.log(1.03), abs=0.003)
    assert keys.tracks.size == SIZE


def test_frames_are_chosen_where_the_camera_moves_and_where_they_are_sharp():
    poses = [stroll(time) for time in np.r_[np.zeros(30), np.linspace(0, 1, 50)]]
    tracks = cloud_tracks(poses, [500] * 80, np.random.default_rng(0), per_view=2, noise_px=0)
    chosen = choose_frames(Keyframes(tracks, np.arange(80), np.zeros(80), np.arange(80) % 2))
    assert len(chosen) > 12 and (chosen < 30).sum() <= 1 and (chosen % 2).all()
