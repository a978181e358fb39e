"""The lens and the board's poses that best explain its corners. Pixel centres lie at whole numbers here.

OpenCV fits a perspective lens. Its fisheye fit divides by Z and needs a close guess, so that one is ours.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from ...arrays import Floats, Size, dot, length
from ...optics.cameras import Camera
from ...optics.intrinsics import camera_from, intrinsic_names
from ...optics.models import OPENCV, CameraModel
from .views import View

# What can be held: OpenCV's flag, and the values that it takes out of the fit.
_HOLDS = {
    "aspect": (cv2.CALIB_FIX_ASPECT_RATIO, ["fy"]),
    "centre": (cv2.CALIB_FIX_PRINCIPAL_POINT, ["cx", "cy"]),
    "k1": (cv2.CALIB_FIX_K1, ["k1"]),
    "k2": (cv2.CALIB_FIX_K2, ["k2"]),
    "k3": (0, ["k3"]),
    "k4": (0, ["k4"]),
    "tangential": (cv2.CALIB_ZERO_TANGENT_DIST, ["p1", "p2"]),
}
_FOCAL_GUESSES = np.geomspace(0.12, 1.5, 14)
"""As shares of the frame's longer side."""
_GUESSED_FROM = 8
_MAX_STEPS = 60
_POSE_STEPS = 4

Pose = tuple[Floats, Floats]
"""The rotation and the shift from the board to the camera."""
Residual = tuple[Floats, Floats]
"""A view's (corners, 2) misses in pixels, and their (2 · corners, 14) derivatives by its pose and the lens."""


@dataclass(frozen=True)
class Problem:
    size: Size
    model: CameraModel
    hold: Collection[str]
    pixel_aspect: float

    @property
    def basis(self) -> Floats:
        """(8, free): how the intrinsics follow what is not held."""
        basis = np.eye(8)
        basis[1, 0] = self.pixel_aspect * ("aspect" in self.hold)
        held = {name for each in self.hold for name in _HOLDS[each][1]}
        return basis[:, [name not in held for name in intrinsic_names(self.model)]]

    def camera(self, values: Floats) -> Camera:
        return camera_from(values, self.size, self.model)


@dataclass(frozen=True)
class Solution:
    camera: Camera
    poses: list[Pose]

    @property
    def values(self) -> Floats:
        return np.array(list(self.camera.parameters().values()))

    def residuals(self, views: Sequence[View]) -> list[Residual]:
        return [_residual(self.camera, pose, view) for view, pose in zip(views, self.poses, strict=True)]

    def cost(self, views: Sequence[View]) -> float:
        errors = (errors_px(self.camera, pose, view) for view, pose in zip(views, self.poses, strict=True))
        return float(sum(each @ each for each in errors))


def solve(views: Sequence[View], problem: Problem, start: Solution | None) -> Solution | None:
    """None where the views determine no lens."""
    try:
        if problem.model is OPENCV:
            return _solve_perspective(views, problem, start)
        return _solve_fisheye(views, problem, start)
    except (cv2.error, np.linalg.LinAlgError):
        return None


def errors_px(camera: Camera, pose: Pose, view: View) -> Floats:
    return length(camera.project(_in_space(view) @ pose[0].T + pose[1]) - view.pixels)


def find_pose(camera: Camera, view: View) -> Pose:
    if camera.model is OPENCV:
        return _as_pose(*cv2.solvePnP(_in_space(view), view.pixels, camera.K, camera.distortion)[1:])
    pose = _linear_pose(camera, view)
    for _ in range(_POSE_STEPS):
        misses, jacobian = _residual(camera, pose, view)
        pose = _moved(pose, np.linalg.lstsq(jacobian[:, :6], -misses.ravel(), rcond=None)[0])
    return pose


def lens_terms(residuals: Sequence[Residual], basis: Floats) -> tuple[Floats, Floats]:
    """Each view's information on the lens and its gradient, with the pose taken out."""
    information, gradients = [], []
    for misses, jacobian in residuals:
        pose, lens = np.linalg.qr(jacobian[:, :6])[0], jacobian[:, 6:] @ basis
        # What a change of the lens does to the corners that no change of the pose can undo.
        lens -= pose @ (pose.T @ lens)
        information.append(lens.T @ lens)
        gradients.append(lens.T @ misses.ravel())
    return np.array(information), np.array(gradients)


def _solve_perspective(views: Sequence[View], problem: Problem, start: Solution | None) -> Solution | None:
    flags = cv2.CALIB_FIX_K3 | cv2.CALIB_USE_LU | sum(_HOLDS[name][0] for name in set(problem.hold))
    points = [_in_space(view).astype(np.float32) for view in views]
    pixels = [view.pixels.astype(np.float32) for view in views]
    guess: Any = np.diag([1.0, problem.pixel_aspect, 1.0]), np.zeros(5)
    if start:
        guess = start.camera.K.copy(), np.append(start.camera.distortion, 0)
        flags |= cv2.CALIB_USE_INTRINSIC_GUESS
    settled = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 100, 1e-9)
    rms, K, distortion, turns, shifts = cv2.calibrateCamera(
        points, pixels, problem.size, guess[0], guess[1], flags=flags, criteria=settled
    )
    camera = Camera(np.asarray(K, float), np.asarray(distortion, float).ravel()[:4], problem.size)
    return Solution(camera, list(map(_as_pose, turns, shifts))) if np.isfinite(rms) else None


def _solve_fisheye(views: Sequence[View], problem: Problem, start: Solution | None) -> Solution | None:
    camera = start.camera if start else equidistant_guess(views, problem)
    solution = Solution(camera, [find_pose(camera, view) for view in views])
    # From a guess, the higher coefficients would bend to fit what is still wrong with the rest.
    for stage in [problem] if start else [replace(problem, hold={*problem.hold, "k2", "k3", "k4"}), problem]:
        solution = _levenberg_marquardt(views, stage, solution)
    return solution if (solution.camera.focal_px > 0).all() else None


def equidistant_guess(views: Sequence[View], problem: Problem) -> Camera:
    """The centred lens through which the board looks flattest."""
    centre, some = np.subtract(problem.size, 1) / 2, views[:: -(-len(views) // _GUESSED_FROM)]
    cameras = [
        problem.camera(np.array([focal, focal * problem.pixel_aspect, *centre, 0, 0, 0, 0]))
        for focal in _FOCAL_GUESSES * max(problem.size)
    ]
    return min(
        cameras,
        key=lambda camera: sum(
            np.median(errors_px(camera, _linear_pose(camera, view), view)) for view in some
        ),
    )


def _levenberg_marquardt(views: Sequence[View], problem: Problem, solution: Solution) -> Solution:
    cost, damping, basis = solution.cost(views), 1e-3, problem.basis
    for _ in range(_MAX_STEPS):
        residuals = solution.residuals(views)
        information, gradient = (each.sum(axis=0) for each in lens_terms(residuals, basis))
        step = -basis @ np.linalg.solve(information + damping * np.diag(information.diagonal()), gradient)
        moves = (
            np.linalg.lstsq(jacobian[:, :6], -misses.ravel() - jacobian[:, 6:] @ step, rcond=None)[0]
            for misses, jacobian in residuals
        )
        trial = Solution(problem.camera(solution.values + step), list(map(_moved, solution.poses, moves)))
        if (gain := cost - trial.cost(views)) > 0:
            solution, cost, damping = trial, cost - gain, damping / 30
        else:
            damping = max(30 * damping, 1e-6)
        if abs(gain) < 1e-8 * cost + 1e-14 or damping > 1e6:
            break
    return solution


def _linear_pose(camera: Camera, view: View) -> Pose:
    """From the homography between the board and the rays, which holds on either side of 90°."""
    rays, middle = camera.rays(camera.into_image_circle(view.pixels)), view.board.mean(axis=0)
    if not np.isfinite(rays).all():
        return np.eye(3), np.array([0, 0, 1.0])
    spread = float(np.std(view.board - middle))
    board = np.column_stack([(view.board - middle) / spread, np.ones(len(rays))])
    rows = np.einsum("nij,nk->nijk", np.cross(rays[:, None], np.eye(3)), board).reshape(-1, 9)
    homography = np.linalg.eigh(rows.T @ rows)[1][:, 0].reshape(3, 3)
    homography *= np.sign(dot(board @ homography.T, rays).sum())
    left, scales, right = np.linalg.svd(homography[:, :2], full_matrices=False)
    axes = left @ right
    rotation = np.column_stack([axes, np.cross(*axes.T)])
    return rotation, homography[:, 2] * spread / scales.mean() - axes @ middle


def _residual(camera: Camera, pose: Pose, view: View) -> Residual:
    turned = _in_space(view) @ pose[0].T
    points = turned + pose[1]
    image, by_point = camera.model.project(points, camera.distortion), camera.jacobian(points)
    # Both models are linear in their coefficients.
    by_k = camera.model.project(points[:, None], camera.distortion + np.eye(4)) - image[:, None]
    columns = [
        np.cross(turned[:, None], by_point),
        by_point,
        image[:, None] * np.eye(2),
        np.broadcast_to(np.eye(2), (len(points), 2, 2)),
        (by_k * camera.focal_px).swapaxes(1, 2),
    ]
    return camera.project(points) - view.pixels, np.concatenate(columns, axis=-1).reshape(-1, 14)


def _moved(pose: Pose, move: Floats) -> Pose:
    return cv2.Rodrigues(move[:3])[0] @ pose[0], pose[1] + move[3:]


def _as_pose(turn: Any, shift: Any) -> Pose:
    return np.asarray(cv2.Rodrigues(turn)[0], float), np.ravel(shift)


def _in_space(view: View) -> Floats:
    return np.column_stack([view.board, np.zeros(len(view.board))])
