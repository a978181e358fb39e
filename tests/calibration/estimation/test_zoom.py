from dataclasses import replace

import numpy as np
import pytest
from filmed_rooms import (
    SIZE,
    as_video,
    cloud_tracks,
    hover,
    pan,
    photograph,
    slide,
    solution_of,
    stroll,
    turned,
)

from influx_addon.calibration.estimation import Estimate, Unknowable, ZoomEstimate
from influx_addon.calibration.estimation.features.klt_tracking import track_shots
from influx_addon.calibration.estimation.sfm.bundle_adjustment import bundle_adjust
from influx_addon.calibration.estimation.sfm.initialisation import at_rest
from influx_addon.calibration.estimation.sfm.priors import Prior
from influx_addon.calibration.estimation.sfm.reconstruction import triangulated


def filmed(path, frames, focals=None, **options):
    """By default a zoom from 450 px to twice that and part of the way back. The tracks, and the focal lengths."""
    times = np.linspace(0, 1, frames)
    focals = 450 * 2 ** (np.sin(2.2 * times) ** 2) if focals is None else focals
    poses = [path(time) for time in times]
    tracks = cloud_tracks(poses, focals, np.random.default_rng(0), per_view=120 // frames + 1, **options)
    return as_video(tracks, focals), focals


def test_a_pan_from_one_spot_gives_every_frames_focal_length_and_its_distortion():
    tracks, focals = filmed(pan, 14, k1=-0.1, noise_px=0.05)
    found = solution_of(tracks)
    assert (np.abs(found.intrinsics[:, 0] / focals - 1) < np.minimum(3 * found.focal_sigma, 0.03)).all()
    assert found.intrinsics[:, 4] == pytest.approx(-0.1, abs=0.04)
    assert not found.shots[0].parallax and not found.cameras.T[:, :3, 3].any()


@pytest.mark.program
def test_the_focal_length_is_carried_from_where_the_camera_turns_to_where_it_only_travels():
    tracks, focals = filmed(lambda time: (stroll(min(2 * time, 0.6))[0], slide(time)[1]), 60)
    assert solution_of(tracks).intrinsics[:, 0] == pytest.approx(focals, rel=0.04)


def test_a_zoom_that_never_pans_or_tilts_gives_its_ratio_and_no_focal_length():
    tracks, focals = filmed(slide, 10)
    found = ZoomEstimate.of(solution_of(tracks))
    misses = np.log(found.solution.zoom_ratio / focals)
    assert found.failed.all()
    assert (np.abs(misses - misses.mean()) < np.minimum(3 * found.solution.zoom_sigma, 0.05)).all()


@pytest.mark.program
def test_a_zoom_while_travelling_before_a_flat_wall_is_refused():
    with pytest.raises(Unknowable, match="head-on"):
        ZoomEstimate.of(solution_of(filmed(hover, 10, flat=True)[0]))


def test_a_fit_through_a_long_lens_follows_the_valley_to_the_true_focal_lengths():
    times = np.linspace(0, 1, 10)
    turns = np.array([turned(0.05 * np.sin(5 * time), 0.1 - 0.2 * time) for time in times])
    places, log_focals = np.array([0.3 * stroll(time)[1] for time in times]), np.log(1800 * 1.4**times)
    poses = list(zip(turns, places, strict=True))
    tracks = cloud_tracks(poses, np.exp(log_focals), np.random.default_rng(0), noise_px=0.03)
    start = replace(at_rest(log_focals + 0.4), rotations=turns.transpose(0, 2, 1), centres=places)
    fit = bundle_adjust(tracks, triangulated(tracks, start), Prior(np.log(576), zooming=True), 20)
    assert fit.log_focals == pytest.approx(log_focals, abs=0.05)


def test_a_zoom_is_told_from_a_fixed_lens_that_moves_closer_and_both_modes_agree():
    with pytest.raises(
        Unknowable, match=r"frame \d+ is about (9|10)\d% longer than that of frame \d\..*--zoom"
    ):
        Estimate.of(solution_of(filmed(stroll, 10)[0]))
    closer = solution_of(
        filmed(lambda time: (stroll(time)[0], stroll(time)[1] * [1, 1, 3]), 10, [450] * 10)[0]
    )
    assert ZoomEstimate.of(closer).intrinsics[:, 0] == pytest.approx(
        Estimate.of(closer).intrinsics[0], rel=1e-4
    )


def test_a_rolling_shutter_is_measured_and_a_third_of_the_points_may_move():
    rng, times, readout = np.random.default_rng(0), np.linspace(0, 1, 24), 0.7
    focals = 450 * 1.5 ** np.clip(3 * times - 1, 0, 1)

    def seen(delay):
        """From the same cloud, this many frames later."""
        poses = [stroll(time + delay * times[1]) for time in times]
        return cloud_tracks(
            poses, focals, np.random.default_rng(0), per_view=8, noise_px=0, placed_from=[*map(stroll, times)]
        )

    now, later = seen(0), seen(0.01)
    _, old, new = np.intersect1d(
        now.point * 99 + now.view, later.point * 99 + later.view, return_indices=True
    )
    tracks, velocity = now.rows(old), (later.pixels[new] - now.pixels[old]) / 0.01
    tracks.pixels[:] += readout * tracks.pixels[:, 1:] / tracks.size[1] * velocity
    walks = np.cumsum(rng.normal([1.5, 0], 1, (len(times), 2)), axis=0)
    tracks.pixels[:] += (tracks.point % 3 == 0)[:, None] * walks[tracks.view]
    tracks.pixels[:] += rng.normal(0, 0.15, tracks.pixels.shape)
    found = solution_of(as_video(tracks, focals))
    assert found.intrinsics[:, 0] == pytest.approx(focals, rel=0.015)
    assert found.shots[0].readout == pytest.approx(readout, abs=0.1)


def test_tracks_do_not_drift_under_a_zoom():
    focals = 250 * 1.03 ** np.arange(16)
    [tracks] = track_shots(
        (n, photograph(focal, np.eye(3), np.zeros(3)), None) for n, focal in enumerate(focals)
    )
    first, last = tracks.pair(0, tracks.views - 1)
    misses = tracks.pixels[last] - tracks.pixels[first] * focals[-1] / focals[0]
    assert len(misses) > 30 and np.median(np.abs(misses)) < 0.1
    assert tracks.growth == pytest.approx(np.log(1.03), abs=0.003)
    assert tracks.size == SIZE


def test_a_cut_ends_a_shot_and_a_flash_does_not():
    frames = [photograph(260, *pan(time)) for time in np.linspace(0, 0.1, 6)]
    frames = [
        *frames[:3],
        np.full_like(frames[0], 255),
        *frames[3:],
        *(frame[::-1].copy() for frame in frames),
    ]
    shots = track_shots((number, frame, None) for number, frame in enumerate(frames))
    assert [shot.frames.tolist() for shot in shots] == [[0, 1, 2, 4, 5, 6], [*range(7, 13)]]
