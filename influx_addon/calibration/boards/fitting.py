"""Intrinsics from views of a flat board, with their uncertainty."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from ...arrays import Bools, Floats, Size, length
from ...errors import InfluxError
from ...optics.cameras import Camera, intrinsic_matrix
from ...optics.lut import INTRINSICS
from .views import View

# What can be held: OpenCV's flag, and the values that it takes out of the fit.
_HOLDS = {
    "aspect": (cv2.CALIB_FIX_ASPECT_RATIO, ["fy"]),
    "centre": (cv2.CALIB_FIX_PRINCIPAL_POINT, ["cx", "cy"]),
    "k1": (cv2.CALIB_FIX_K1, ["k1"]),
    "k2": (cv2.CALIB_FIX_K2, ["k2"]),
    "tangential": (cv2.CALIB_ZERO_TANGENT_DIST, ["p1", "p2"]),
}
_MIN_VIEWS = 3
_MIN_CORNERS = 12
_MIN_TILT_DEG = 8
_MAX_FOCAL_SIGMA = 0.05
_MAX_RMS_OF_DIAGONAL = 0.002
_ROUNDS = 6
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
    """In the order of `INTRINSICS`, with pixel centres at +0.5."""
    sigma: Floats
    views: tuple[View, ...]
    """The views that were fitted, less their outlying corners."""
    errors_px: tuple[Floats, ...]
    normals: Floats
    """(views, 3): the board's normal in each, in the camera's frame and pointing away from it."""
    rejected_views: tuple[str, ...]
    rejected_corners: int

    @property
    def camera(self) -> Camera:
        return Camera(intrinsic_matrix(*self.values[:4]), self.values[4:], (self.width, self.height))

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
            "sigma": dict(zip(INTRINSICS, self.sigma.tolist(), strict=True)),
            "rms_px": self.rms_px,
            "views": len(self.views),
            "corners": sum(map(len, self.errors_px)),
            "rejected_views": list(self.rejected_views),
            "rejected_corners": self.rejected_corners,
        }


@dataclass(frozen=True)
class _Solution:
    K: Any
    distortion: Any
    poses: list[tuple[Any, Any]]

    def residuals(self, views: Sequence[View]) -> list[tuple[Floats, Floats]]:
        """For each view, (corners, 2) misses in pixels, and their derivatives by the pose and then `INTRINSICS`."""
        results: Any = (
            cv2.projectPoints(_in_space(view), *pose, self.K, self.distortion)
            for view, pose in zip(views, self.poses, strict=True)
        )
        return [
            (pixels.reshape(-1, 2) - view.pixels, jacobian[:, : 6 + len(INTRINSICS)])
            for view, (pixels, jacobian) in zip(views, results, strict=True)
        ]


def fit_views(
    views: Sequence[View], size: Size, hold: Collection[str] = (), pixel_aspect: float = 1.0
) -> Calibration:
    """Fit, drop the corners and views that disagree, and fit again. Refuses what leaves the focal length open.

    `pixel_aspect` is the fy over fx at which `aspect` is held.
    """
    offered = views
    views = [view for view in map(_homography_inliers, views) if _spans_an_area(view)]
    flags = cv2.CALIB_FIX_K3 | cv2.CALIB_USE_LU | sum(_HOLDS[name][0] for name in set(hold))
    solution, kept = None, views
    for _ in range(_ROUNDS):
        fitted, solution = kept, _solve(kept, size, flags, solution, pixel_aspect)
        kept = _inliers(views, solution)
        counts = {view.name: len(view.pixels) for view in fitted}
        if {view.name: len(view.pixels) for view in kept} == counts:
            break
    assert solution is not None
    residuals = solution.residuals(fitted)
    normals = np.array([cv2.Rodrigues(turn)[0][:, 2] for turn, _ in solution.poses])

    (fx, _, cx), (_, fy, cy), _ = solution.K
    result = Calibration(
        *size,
        values=np.array([fx, fy, cx + 0.5, cy + 0.5, *solution.distortion.ravel()[:4]]),
        sigma=_sigma(residuals, hold, pixel_aspect),
        views=tuple(fitted),
        errors_px=tuple(length(misses) for misses, _ in residuals),
        normals=normals * np.sign(normals[:, 2:]),
        rejected_views=tuple(view.name for view in offered if view.name not in counts),
        rejected_corners=sum(len(view.pixels) - counts[view.name] for view in offered if view.name in counts),
    )
    _check(result)
    return result


def _in_space(view: View) -> Floats:
    return np.column_stack([view.board, np.zeros(len(view.board))])


def _only(view: View, keep: Bools) -> View:
    return replace(view, board=view.board[keep], pixels=view.pixels[keep])


def _spans_an_area(view: View) -> bool:
    return len(view.board) >= _MIN_CORNERS and np.linalg.eigvalsh(np.cov(view.board.T))[0] > 0.3


def _homography_inliers(view: View) -> View:
    """Less its misread tags, which lie farther from a plain perspective than any distortion would put them."""
    reach_px = 0.06 * float(length(np.ptp(view.pixels, axis=0)))
    homography, inliers = cv2.findHomography(view.board, view.pixels, cv2.RANSAC, reach_px)
    return _only(view, np.zeros(len(view.board), bool) if homography is None else inliers.ravel() > 0)


def _solve(
    views: Sequence[View], size: Size, flags: int, start: _Solution | None, pixel_aspect: float
) -> _Solution:
    if len(views) < _MIN_VIEWS:
        raise InfluxError(
            f"The focal length needs {_MIN_VIEWS} different, usable views of the board, and this has "
            f"{len(views)}. {WHAT_TO_SHOOT}"
        )
    points = [_in_space(view).astype(np.float32) for view in views]
    pixels = [view.pixels.astype(np.float32) for view in views]
    guess: Any = np.diag([1.0, pixel_aspect, 1.0]), np.zeros(5)
    if start:
        guess, flags = (start.K.copy(), start.distortion.copy()), flags | cv2.CALIB_USE_INTRINSIC_GUESS
    settled = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 100, 1e-9)
    try:
        rms, K, distortion, turns, shifts = cv2.calibrateCamera(
            points, pixels, size, guess[0], guess[1], flags=flags, criteria=settled
        )
    except cv2.error:
        rms = np.nan
    if not np.isfinite(rms):
        raise InfluxError(f"These views do not determine the focal length. {WHAT_TO_SHOOT}")
    return _Solution(K, distortion, list(zip(turns, shifts, strict=True)))


def _inliers(views: Sequence[View], solution: _Solution) -> list[View]:
    """All views are judged anew, so that what an outlier had pushed out comes back."""
    errors = []
    for view in views:
        close = view
        for _ in range(2):
            pose = cv2.solvePnP(_in_space(close), close.pixels, solution.K, solution.distortion)[1:]
            error = length(replace(solution, poses=[pose]).residuals([view])[0][0])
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


def _sigma(residuals: Sequence[tuple[Floats, Floats]], hold: Collection[str], pixel_aspect: float) -> Floats:
    """The larger of two standard deviations: from the corners' scatter, and from leaving each view out.

    The first takes errors as independent, which those of a bent board or a rolling shutter are not.
    """
    basis = np.eye(len(INTRINSICS))
    basis[1, 0] = pixel_aspect * ("aspect" in hold)
    held = {name for each in hold for name in _HOLDS[each][1]}
    basis = basis[:, [name not in held for name in INTRINSICS]]
    information, gradients = [], []
    for misses, jacobian in residuals:
        pose, lens = np.linalg.qr(jacobian[:, :6])[0], jacobian[:, 6:] @ basis
        # What a change of the lens does to the corners that no change of the pose can undo.
        lens -= pose @ (pose.T @ lens)
        information.append(lens.T @ lens)
        gradients.append(lens.T @ misses.ravel())
    total, count = np.sum(information, axis=0), len(residuals)
    squares = np.concatenate([misses.ravel() for misses, _ in residuals]) ** 2
    variance = max(squares.sum() / (len(squares) - 6 * count - len(total)), 0.01**2)
    try:
        scatter = np.abs(np.diag(basis @ np.linalg.inv(total) @ basis.T)) * variance
        moves = (
            np.linalg.solve(total - np.array(information), np.array(gradients)[..., None])[..., 0] @ basis.T
        )
    except np.linalg.LinAlgError:
        return np.full(len(INTRINSICS), np.inf)
    return np.sqrt(np.maximum(scatter, (count - 1) * moves.var(axis=0)))


def _check(result: Calibration) -> None:
    if result.rms_px > _MAX_RMS_OF_DIAGONAL * np.hypot(result.width, result.height):
        raise InfluxError(
            f"No one lens fits these views: corners miss by {result.rms_px:.1f} px. {_STEADY} "
            "A fisheye needs another model."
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
