from dataclasses import replace

import numpy as np
import pytest
from filmed_rooms import as_video, cloud_tracks, stroll

from influx_addon.calibration.estimation.sfm import normal_equations
from influx_addon.calibration.estimation.sfm.bundle_adjustment import Adjustment, bundle_adjust
from influx_addon.calibration.estimation.sfm.initialisation import at_rest
from influx_addon.calibration.estimation.sfm.priors import Prior
from influx_addon.calibration.estimation.sfm.reconstruction import Projection, triangulated
from influx_addon.calibration.estimation.sfm.uncertainty import focal_sigmas
from influx_addon.calibration.estimation.square_pixels import SquarePixels
from influx_addon.optics.models import OPENCV, OPENCV_FISHEYE

POSES = [stroll(time) for time in np.linspace(0, 1, 5)]


def started(tracks, focal_px, poses=POSES, model=OPENCV):
    turns, places = map(np.array, zip(*poses, strict=True))
    cameras = at_rest(np.log([focal_px] * len(poses)), model)
    return triangulated(tracks, replace(cameras, rotations=turns.transpose(0, 2, 1), centres=places))


def fitted(seed, **options):
    tracks = cloud_tracks(POSES, [500] * 5, np.random.default_rng(seed), **options)
    return bundle_adjust(tracks, started(tracks, 550), Prior(np.log(550), zooming=False), 40)


def test_exact_tracks_give_back_the_lens_that_opencv_projected_them_with():
    fit = fitted(0, k1=-0.11, noise_px=0)
    halved = SquarePixels(1, 1, 2 * max(fit.tracks.size))
    fx, fy, cx, cy, k1, k2, *_ = halved.intrinsics(fit.scene.lenses[0], fit.tracks.size)
    assert (fx, fy, cx, cy) == pytest.approx((1000, 1000, 640, 400), abs=0.5)
    assert (k1, k2) == pytest.approx((-0.11, 0), abs=0.003)


@pytest.mark.parametrize("model", [OPENCV, OPENCV_FISHEYE])
def test_a_small_step_moves_the_projections_as_the_jacobians_say(model):
    rng = np.random.default_rng(1)
    tracks = as_video(cloud_tracks(POSES, [500] * 5, rng), np.geomspace(500, 600, 5))
    scene = started(tracks, 500, model=model)
    scene.lenses[:, 1:] = rng.normal(0, [3, 3, 0.05, 0.02, 0.5, 0.5, 0.5], (5, 7))
    world = scene.homogeneous(tracks)[tracks.owner]
    seen = Projection(tracks, scene, world)
    views, points = rng.normal(0, 1e-7, (5, 14)), rng.normal(0, 1e-7, world.shape) * [1, 1, 1, 0]
    by_view, by_world = seen.jacobians()
    expected = (by_view * views[tracks.view].T).sum(axis=1) + (by_world * points.T[:3]).sum(axis=1)
    moved = Projection(tracks, scene.stepped(views), world + points).residuals - seen.residuals
    assert moved == pytest.approx(expected, abs=1e-8)


def test_a_long_shot_factored_front_by_front_takes_the_step_of_one_dense_solution(monkeypatch):
    poses = [stroll(time) for time in np.linspace(0, 1, 40)]
    tracks = cloud_tracks(poses, [500] * 40, np.random.default_rng(0), per_view=3).cut(np.arange(40), 8)
    fit, steps = bundle_adjust(tracks, started(tracks, 520, poses), Prior(np.log(550)), 0), []
    for views in (5, 40):
        monkeypatch.setattr(normal_equations, "_ELIMINATED_VIEWS", views)
        problem = Adjustment(fit)
        system = problem.linearised(fit, 1)
        steps.append(problem.solve(system, fit, system.gradient[:, None], 1e-6))
    assert np.abs(steps[0]).max() > 0.01 and steps[0] == pytest.approx(steps[1], abs=1e-7)


def test_the_stated_deviation_is_about_the_scatter_over_noisy_draws():
    fits = [fitted(seed, noise_px=0.3) for seed in range(20)]
    ratios = [(fit.log_focals[0] - np.log(500)) / focal_sigmas(fit)[0][0] for fit in fits]
    assert 0.3 < np.sqrt(np.mean(np.square(ratios))) < 1.3
