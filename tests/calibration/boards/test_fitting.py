from dataclasses import replace

import cv2
import numpy as np
import pytest
from board_pictures import SIZE, K, turn

from influx_addon.calibration.boards.coverage import advice, covered_cells
from influx_addon.calibration.boards.fitting import fit_views
from influx_addon.calibration.boards.views import View, choose_views
from influx_addon.errors import InfluxError

BOARD = np.indices((6, 9), float)[::-1].reshape(2, -1).T
TRUTH = np.array([500, 500, 246, 176, -0.2, 0.05, 0.001, -0.002])


def views(count, seed=0, tilt_deg=30, noise_px=0.15, zoom=1.0, facing=(0.0, 0, 0), reach=4, bend=0.0):
    rng, made = np.random.default_rng(seed), []
    flat = BOARD - [4, 2.5]
    for number in range(count):
        points = np.column_stack([flat, rng.normal(0, bend) * flat[:, 0] ** 2])
        rotation = cv2.Rodrigues(cv2.Rodrigues(np.array(facing))[0] @ turn(rng, tilt_deg))[0]
        place = np.array([*rng.uniform(-reach, reach, 2) * [1, 0.7], 16 * zoom])
        pixels = cv2.projectPoints(points, rotation, place, K * [zoom, zoom, 1], TRUTH[4:])[0].reshape(-1, 2)
        made.append(View(f"{seed}-{number}", BOARD, pixels + rng.normal(0, noise_px, pixels.shape), 1.0))
    return made


def test_exact_corners_give_the_lens_with_pixel_centres_at_a_half():
    assert fit_views(views(6, noise_px=0), SIZE).values == pytest.approx(TRUTH, abs=2e-3)


@pytest.mark.parametrize("hold", [(), ("aspect",)])
def test_anamorphic_views_keep_their_pixel_aspect_also_when_it_is_held(hold):
    squeezed = [replace(view, pixels=(view.pixels + 0.5) * [0.75, 1] - 0.5) for view in views(6, noise_px=0)]
    result = fit_views(squeezed, (SIZE[0] * 3 // 4, SIZE[1]), hold, pixel_aspect=4 / 3)
    assert result.values == pytest.approx(TRUTH * [0.75, 1, 0.75, 1, 1, 1, 1, 1], abs=2e-3)


@pytest.mark.parametrize("bend", [0, 0.002])
def test_the_errors_are_as_large_as_sigma_says_even_on_a_board_that_flexes(bend):
    results = [fit_views(views(12, seed, bend=bend), SIZE) for seed in range(12)]
    scores = np.array([(result.values - TRUTH) / result.sigma for result in results])
    assert 0.6 < np.sqrt(np.mean(scores**2)) < 1.4


def test_stray_corners_a_misread_tag_and_a_zoomed_view_are_rejected():
    good = views(12)
    good[0].pixels[[3, 20]] += 4
    good[1].pixels[:4] += 150
    result = fit_views([*good, *views(1, seed=5, zoom=2, tilt_deg=45)], SIZE)
    assert (result.rejected_views, result.rejected_corners) == (("5-0",), 6)
    assert result.values[0] == pytest.approx(500, rel=0.004)


@pytest.mark.parametrize(
    "capture",
    [
        {"count": 2},
        {"count": 12, "tilt_deg": 0},
        {"count": 12, "tilt_deg": 2},
        {"count": 12, "tilt_deg": 0, "facing": (0.5, 0, 0)},
        {"count": 5, "zoom": 100},
    ],
    ids=["two views", "square on", "nearly square on", "one tilt", "no perspective"],
)
def test_a_capture_that_leaves_the_focal_length_open_is_refused_with_what_to_shoot(capture):
    for seed in range(3):
        with pytest.raises(InfluxError, match=r"focal length.*tilted by 20° to 45°"):
            fit_views(views(seed=seed, **capture), SIZE)


def test_corners_that_no_lens_explains_are_refused():
    with pytest.raises(InfluxError, match="Keep zoom and focus fixed"):
        fit_views(views(8, noise_px=2), SIZE)


def test_what_is_held_stays_and_has_no_uncertainty():
    result = fit_views(views(8), SIZE, ["aspect", "centre", "k2", "tangential"])
    assert result.values[1] == pytest.approx(result.values[0])
    assert list(result.values[[2, 3, 5, 6, 7]]) == [240, 180, 0, 0, 0]
    assert list(result.sigma > 0) == [True, True, False, False, True, False, False, False]


def test_the_chosen_views_are_sharp_and_a_pose_that_was_held_for_long_counts_once():
    varied, blurred = views(8), [replace(view, sharpness=0.2) for view in views(3, seed=1)]
    chosen = choose_views([varied[0]] * 50 + blurred + varied[1:], SIZE, 40)
    assert [view.name for view in chosen] == [view.name for view in varied]
    crowd = views(30, seed=2, tilt_deg=3, reach=0.2)
    assert sum(view.name[0] == "0" for view in choose_views(crowd + varied, SIZE, 8)) >= 6


def test_a_board_that_stays_in_the_middle_is_told_to_go_to_the_corners():
    result = fit_views(views(10, reach=0), SIZE)
    covered = covered_cells(result)
    assert covered[2:4, 2:4].all()
    assert not covered[::5, ::5].any()
    assert "top left, top right" in " ".join(advice(result))
