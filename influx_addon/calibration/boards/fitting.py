"""Intrinsics from views of a flat board, with their uncertainty."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from ...arrays import Bools, Floats, Size, length
from ...errors import InfluxError
from ...optics.cameras import Camera
from ...optics.intrinsics import camera_from
from ...optics.models import OPENCV, OPENCV_FISHEYE, CameraModel
from ...optics.models.opencv_fisheye import image_radius
from .solvers import Problem, Residual, Solution, equidistant_guess, errors_px, find_pose, lens_terms, solve
from .views import View

_MIN_VIEWS = 3
_MIN_CORNERS = 12
_MIN_TILT_DEG = 8
_MAX_FOCAL_SIGMA = 0.05
_MAX_RMS_OF_DIAGONAL = 0.002
_ROUNDS = 6
# An equidistant lens of 100° across the diagonal.
_MIN_FISHEYE_RADIUS = 0.87
_MIN_GUESSED_RADIUS = 0.7
# In focal lengths: 0.79 if equidistant, 0.83 if stereographic, and 1 if rectilinear.
_MAX_RADIUS_AT_45_DEG = 0.87
_CLEARLY_BETTER, _AS_GOOD = 0.85, 1.05
_MISS = 4
WHAT_TO_SHOOT = (
    "Shoot 10 or more views with the board large in the frame, and tilted by 20° to 45° to the left, "
    "to the right, up and down."
)
_STEADY = "Keep zoom and focus fixed, turn stabilisation off, and keep the board flat."


@dataclass(frozen=True)
class Calibration:
    width: int
    height: int
    values: Floats
    """fx, fy, cx, cy and the model's coefficients, with pixel centres at +0.5."""
    sigma: Floats
    views: tuple[View, ...]
    """The views that were fitted, less their outlying corners."""
    errors_px: tuple[Floats, ...]
    normals: Floats
    """(views, 3): the board's normal in each, in the camera's frame and pointing away from it."""
    rejected_views: tuple[str, ...]
    rejected_corners: int
    model: CameraModel

    @property
    def camera(self) -> Camera:
        return camera_from(self.values, (self.width, self.height), self.model)

    @property
    def rms_px(self) -> float:
        return float(np.sqrt(np.mean(np.concatenate(self.errors_px) ** 2)))

    @property
    def focal_uncertainty(self) -> float:
        """The larger sigma of fx and fy, as a share of its value."""
        return float(np.abs(self.sigma[:2] / self.values[:2]).max())

    def as_data(self) -> dict[str, Any]:
        return {
            "width": self.width,
            "height": self.height,
            **self.camera.parameters(),
            "model": self.model.name,
            "sigma": dict(zip(self.camera.parameters(), self.sigma.tolist(), strict=True)),
            "rms_px": self.rms_px,
            "views": len(self.views),
            "corners": sum(map(len, self.errors_px)),
            "rejected_views": list(self.rejected_views),
            "rejected_corners": self.rejected_corners,
        }


def fit_views(
    views: Sequence[View],
    size: Size,
    hold: Collection[str] = (),
    pixel_aspect: float = 1.0,
    model: str = "auto",
) -> Calibration:
    """Refuses what leaves the focal length open. `model` is perspective, fisheye, or auto for the evidence's.

    `pixel_aspect` is the fy over fx at which `aspect` is held.
    """
    problem = Problem(size, OPENCV_FISHEYE if model == "fisheye" else OPENCV, hold, pixel_aspect)
    if model != "auto":
        return _fit(views, problem)
    try:
        perspective = _fit(views, problem)
    except InfluxError:
        if fisheye := _as_fisheye(views, problem):
            return fisheye
        raise
    if _half_diagonal(perspective.camera) > _MIN_GUESSED_RADIUS and (fisheye := _as_fisheye(views, problem)):
        margin = _AS_GOOD if perspective.camera.folds() else _CLEARLY_BETTER
        cap_px = _MISS * float(np.median(np.concatenate(fisheye.errors_px)))
        if _capped_error(fisheye, views, cap_px) < margin * _capped_error(perspective, views, cap_px):
            return fisheye
    return perspective


def _half_diagonal(camera: Camera) -> float:
    """In focal lengths."""
    return float(length(camera.size / camera.focal_px)) / 2


def _as_fisheye(views: Sequence[View], problem: Problem) -> Calibration | None:
    """Four radial terms also fit a narrow lens or a rectilinear one, which is no reason to call it a fisheye."""
    problem, usable = replace(problem, model=OPENCV_FISHEYE), [view for view in views if _spans_an_area(view)]
    if not usable or _half_diagonal(equidistant_guess(usable, problem)) < _MIN_GUESSED_RADIUS:
        return None
    try:
        result = _fit(views, problem)
    except InfluxError:
        return None
    bends = image_radius(np.radians(45), result.camera.distortion) < _MAX_RADIUS_AT_45_DEG
    return result if bends and _half_diagonal(result.camera) > _MIN_FISHEYE_RADIUS else None


def _capped_error(result: Calibration, offered: Sequence[View], cap_px: float) -> float:
    """The RMS over all corners, with those left out at the cap, so that a fit gains nothing by dropping any."""
    errors, count = np.concatenate(result.errors_px), sum(len(view.pixels) for view in offered)
    return float(
        np.sqrt((np.sum(np.minimum(errors, cap_px) ** 2) + (count - len(errors)) * cap_px**2) / count)
    )


def _fit(offered: Sequence[View], problem: Problem) -> Calibration:
    """Fit, drop the corners and views that disagree, and fit again."""
    pairs = [(view, core) for view in offered if _spans_an_area(core := _homography_inliers(view))]
    solution, kept = None, [core for _, core in pairs]
    for _ in range(_ROUNDS):
        fitted, solution = kept, _solved(kept, problem, solution)
        kept = _inliers(pairs, solution.camera)
        counts = {view.name: len(view.pixels) for view in fitted}
        if {view.name: len(view.pixels) for view in kept} == counts:
            break
    assert solution is not None
    residuals = solution.residuals(fitted)
    result = Calibration(
        *problem.size,
        values=solution.values + np.array([0, 0, 0.5, 0.5, 0, 0, 0, 0]),
        sigma=_sigma(residuals, problem.basis),
        views=tuple(fitted),
        errors_px=tuple(length(misses) for misses, _ in residuals),
        normals=np.array([turn[:, 2] * np.sign(turn[:, 2] @ shift) for turn, shift in solution.poses]),
        rejected_views=tuple(view.name for view in offered if view.name not in counts),
        rejected_corners=sum(len(view.pixels) - counts[view.name] for view in offered if view.name in counts),
        model=problem.model,
    )
    _check(result)
    return result


def _only(view: View, keep: Bools) -> View:
    return replace(view, board=view.board[keep], pixels=view.pixels[keep])


def _spans_an_area(view: View) -> bool:
    return len(view.board) >= _MIN_CORNERS and np.linalg.eigvalsh(np.cov(view.board.T))[0] > 0.3


def _homography_inliers(view: View) -> View:
    """The corners near a plain perspective: no misread tag, and not the rim of a board that a fisheye bends."""
    reach_px = 0.06 * float(length(np.ptp(view.pixels, axis=0)))
    homography, inliers = cv2.findHomography(view.board, view.pixels, cv2.RANSAC, reach_px)
    return _only(view, np.zeros(len(view.board), bool) if homography is None else inliers.ravel() > 0)


def _solved(views: Sequence[View], problem: Problem, start: Solution | None) -> Solution:
    if len(views) < _MIN_VIEWS:
        raise InfluxError(
            f"The focal length needs {_MIN_VIEWS} different, usable views of the board, and this has "
            f"{len(views)}. {WHAT_TO_SHOOT}"
        )
    if (solution := solve(views, problem, start)) is None:
        raise InfluxError(f"These views do not determine the focal length. {WHAT_TO_SHOOT}")
    return solution


def _inliers(pairs: Sequence[tuple[View, View]], camera: Camera) -> list[View]:
    """All views are judged anew, so that what an outlier had pushed out comes back. Each has its safest corners."""
    views, errors = [view for view, _ in pairs], []
    for view, close in pairs:
        for _ in range(2):
            error = errors_px(camera, find_pose(camera, close), view)
            close = _only(view, ~(error > 3 * np.median(error)))
        errors.append(np.nan_to_num(error, nan=np.inf))
    medians = np.array([np.median(error) for error in errors])
    typical = max(float(np.median(medians)), 0.05)
    # Four medians are 4.7 sigma of a round normal error.
    kept = (
        _only(view, error <= 4 * max(typical, median))
        for view, error, median in zip(views, errors, medians, strict=True)
        if median <= 3 * typical
    )
    return [view for view in kept if _spans_an_area(view)]


def _sigma(residuals: Sequence[Residual], basis: Floats) -> Floats:
    """The larger of two standard deviations: from the corners' scatter, and from leaving each view out.

    The first takes errors as independent, which those of a bent board or a rolling shutter are not.
    """
    information, gradients = lens_terms(residuals, basis)
    total, count = np.sum(information, axis=0), len(residuals)
    squares = np.concatenate([misses.ravel() for misses, _ in residuals]) ** 2
    variance = max(squares.sum() / (len(squares) - 6 * count - len(total)), 0.01**2)
    try:
        scatter = np.abs(np.diag(basis @ np.linalg.inv(total) @ basis.T)) * variance
        moves = np.linalg.solve(total - information, gradients[..., None])[..., 0] @ basis.T
    except np.linalg.LinAlgError:
        return np.full(len(basis), np.inf)
    return np.sqrt(np.maximum(scatter, (count - 1) * moves.var(axis=0)))


def _check(result: Calibration) -> None:
    if result.rms_px > _MAX_RMS_OF_DIAGONAL * np.hypot(result.width, result.height):
        raise InfluxError(
            f"No one lens fits these views: corners miss by {result.rms_px:.1f} px. {_STEADY}"
            + " If it is a fisheye, give --model fisheye." * result.model.perspective
        )
    if 2 * len(result.rejected_views) > len(result.views):
        total = len(result.rejected_views) + len(result.views)
        raise InfluxError(f"Only {len(result.views)} of {total} views agree on one lens. {_STEADY}")
    spread_deg = np.degrees(np.arccos(np.clip((result.normals @ result.normals.T).min(), -1, 1)))
    if spread_deg < _MIN_TILT_DEG:
        raise InfluxError(
            "The board faces the camera in the same way in every view, which leaves the focal length open. "
            + WHAT_TO_SHOOT
        )
    if not (share := result.focal_uncertainty) <= _MAX_FOCAL_SIGMA:
        raise InfluxError(
            f"These views leave the focal length uncertain by {min(share, 1):.0%}. {WHAT_TO_SHOOT}"
        )
