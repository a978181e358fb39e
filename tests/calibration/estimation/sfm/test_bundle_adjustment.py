import numpy as np
import pytest
from filmed_rooms import cloud_tracks, stroll

from influx_addon.calibration.estimation.sfm.bundle_adjustment import bundle_adjust, lens_covariance
from influx_addon.calibration.estimation.sfm.initialisation import pinhole_lenses
from influx_addon.calibration.estimation.sfm.priors import fixed_lens
from influx_addon.calibration.estimation.sfm.reconstruction import Projection, Reconstruction, triangulated
from influx_addon.calibration.estimation.square_pixels import SquarePixels

POSES = [stroll(time) for time in np.linspace(0, 1, 5)]


def started(tracks, focal_px):
    turns, places = map(np.array, zip(*POSES, strict=True))
    return triangulated(
        tracks, Reconstruction(turns.transpose(0, 2, 1), places, pinhole_lenses(np.log([focal_px] * 5)), None)
    )


def fitted(seed, **options):
    tracks = cloud_tracks(POSES, [500] * 5, np.random.default_rng(seed), **options)
    return bundle_adjust(tracks, started(tracks, 550), fixed_lens(tracks, np.log(550), held=False), 40)


def test_exact_tracks_give_back_the_lens_that_opencv_projected_them_with():
    fit = fitted(0, k1=-0.11, noise_px=0)
    halved = SquarePixels(1, 1, 2 * max(fit.tracks.size))
    fx, fy, cx, cy, k1, k2, *_ = halved.intrinsics(fit.scene.lenses[0], fit.tracks.size)
    assert (fx, fy, cx, cy) == pytest.approx((1000, 1000, 640, 400), abs=0.5)
    assert (k1, k2) == pytest.approx((-0.11, 0), abs=0.003)


def test_a_small_step_moves_the_projections_as_the_jacobians_say():
    rng = np.random.default_rng(1)
    tracks = cloud_tracks(POSES, [500] * 5, rng)
    scene = started(tracks, 500)
    scene.lenses[:, 1:] = rng.normal(0, [3, 3, 0.05, 0.02], (5, 4))
    seen = Projection(tracks, scene)
    views, points = rng.normal(0, 1e-7, (5, 11)), rng.normal(0, 1e-7, scene.points.shape)
    by_view, by_point = seen.jacobians()
    expected = by_view @ views[tracks.view, :, None] + by_point @ points[tracks.owner, :, None]
    moved = Projection(tracks, seen.stepped(views, points)).residuals - seen.residuals
    assert moved == pytest.approx(expected[..., 0], abs=1e-8)


def test_the_stated_deviation_is_about_the_scatter_over_noisy_draws():
    fits = [fitted(seed, noise_px=0.3) for seed in range(20)]
    ratios = [
        (fit.scene.lenses[0, 0] - np.log(500)) / np.sqrt(lens_covariance(fit)[0, 0, 0, 0]) for fit in fits
    ]
    assert 0.3 < np.sqrt(np.mean(np.square(ratios))) < 1.3
