import cv2
import numpy as np
import pytest
from board_pictures import turn

from influx_addon.calibration.boards.fitting import fit_views
from influx_addon.calibration.boards.views import View

SIZE = 1280, 800
BOARD = np.indices((6, 9), float)[::-1].reshape(2, -1).T


def fisheye(points, f=340, k=(-0.03, 0.008, -0.002, 0.0002)):
    """The formula, since cv2.fisheye ends at 90°. Pixel centres lie at whole numbers."""
    across = np.hypot(points[:, 0], points[:, 1])
    angle = np.arctan2(across, points[:, 2])
    radius = angle * np.polyval([*k[::-1], 1], angle**2)
    return points[:, :2] * (f * radius / across)[:, None] + [651.5, 391.5]


def wide_perspective(points):
    K = np.array([[560, 0, 651.5], [0, 560, 391.5], [0, 0, 1]])
    return cv2.projectPoints(points, np.zeros(3), np.zeros(3), K, np.array([-0.12, 0.02, 0, 0]))[0][:, 0]


def views(project, reach_deg, distance, noise_px=0.15, seed=0, count=12):
    rng, made = np.random.default_rng(seed), []
    for number, yaw in enumerate(np.radians(np.linspace(-reach_deg, reach_deg, count))):
        bearing = (
            cv2.Rodrigues(np.array([0, yaw, 0]))[0]
            @ cv2.Rodrigues(np.array([rng.uniform(-0.3, 0.3), 0, 0]))[0]
        )
        points = (
            np.column_stack([BOARD - [4, 2.5], 0 * BOARD[:, 0]]) @ turn(rng).T + [0, 0, distance]
        ) @ bearing.T
        made.append(View(str(number), BOARD, project(points) + rng.normal(0, noise_px, BOARD.shape), 1.0))
    return made


def test_exact_corners_out_to_100_degrees_give_the_fisheye():
    result = fit_views(views(fisheye, 75, 9, noise_px=0), SIZE, model="fisheye")
    assert result.values == pytest.approx([340, 340, 652, 392, -0.03, 0.008, -0.002, 0.0002], abs=1e-5)
    assert (result.rejected_views, result.rejected_corners) == ((), 0)


@pytest.mark.parametrize(("focal", "reach_deg"), [(340, 75), (560, 35)], ids=["robot", "action camera"])
def test_a_fisheye_is_recognised_despite_a_misread_tag(focal, reach_deg):
    captured = views(lambda points: fisheye(points, focal), reach_deg, 10)
    captured[3].pixels[:4] += 150
    data = fit_views(captured, SIZE).as_data()
    assert (data["model"], data["rejected_corners"], "p1" in data) == ("OPENCV_FISHEYE", 4, False)
    assert abs(data["fx"] - focal) < 3 * data["sigma"]["fx"] < 0.01 * focal


def test_a_wide_perspective_lens_is_not_taken_for_a_fisheye():
    assert fit_views(views(wide_perspective, 30, 14), SIZE).model.name == "OPENCV"
