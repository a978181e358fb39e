"""Initial reconstructions for bundle adjustment, made without a map."""

from dataclasses import replace

import cv2
import numpy as np

from ....arrays import Floats, Ints, dot, length
from ....optics.models import OPENCV, CameraModel
from ..features.tracks import Tracks
from .bundle_adjustment import Fit, bundle_adjust
from .reconstruction import FOCAL, LENS, Reconstruction, triangulated

_USUAL_DEPTHS = (0.05, 0.95)


def at_rest(log_focals: Floats, model: CameraModel = OPENCV) -> Reconstruction:
    lenses = np.zeros((len(log_focals), LENS))
    lenses[:, FOCAL] = log_focals
    return Reconstruction(np.tile(np.eye(3), (len(lenses), 1, 1)), np.zeros((len(lenses), 3)), lenses, model)


def relative_rotation(tracks: Tracks, scene: Reconstruction, first: int, second: int) -> Floats:
    """The rotation that best takes one view's rays to another's."""
    a, b = (scene.rays(tracks.pixels[rows], tracks.view[rows]) for rows in tracks.pair(first, second))
    weights, turn = np.ones(len(a)), np.eye(3)
    for _ in range(4 if len(a) > 2 else 0):
        u, _, v = np.linalg.svd(b.T * weights @ a)
        turn = u * [1, 1, np.linalg.det(u @ v)] @ v
        misses = length(a @ turn.T - b)
        weights = 1 / (1 + (misses / (np.median(misses) + 1e-9)) ** 2)
    return turn


def spanning_tree(tracks: Tracks) -> list[tuple[int, int]]:
    """Pairs of views that share much, in an order in which the first of each has come before."""
    if tracks.is_video:
        return [(view - 1, view) for view in range(1, tracks.views)]
    shared, done, pairs = tracks.shared(), np.arange(tracks.views) == 0, []
    while not done.all():
        old, new = divmod(int(np.where(done[:, None] & ~done, shared, -1).argmax()), tracks.views)
        done[new] = True
        pairs.append((old, new))
    return pairs


def log_scales(tracks: Tracks) -> Floats:
    """How large each view shows the scene, from 0 at the smallest. It is the zoom of a camera that stays in place."""
    scales = np.zeros(tracks.views)
    for old, new in spanning_tree(tracks):
        seen = (tracks.pixels[rows] for rows in tracks.pair(old, new))
        a, b = (length(pixels - np.roll(pixels, len(pixels) // 2, axis=0)) + 1e-9 for pixels in seen)
        scales[new] = scales[old] + (np.median(np.log(b / a)) if len(a) else 0)
    return scales - scales.min()


def init_pure_rotation(tracks: Tracks, cameras: Reconstruction, near: Floats | float = 1.0) -> Reconstruction:
    """These lenses on a camera that only turns, before points at these inverse distances."""
    scene = replace(at_rest(cameras.lenses[:, FOCAL], cameras.model), lenses=cameras.lenses)
    for old, new in spanning_tree(tracks):
        scene.rotations[new] = relative_rotation(tracks, scene, old, new) @ scene.rotations[old]
    return triangulated(tracks, scene, near)


def depth_guesses(tracks: Tracks, cameras: Reconstruction) -> list[Floats]:
    """Inverse distances to start from: of a wall, of a floor, and as the essential matrix of two views has them."""
    rays = cameras.rays(tracks.pixels, tracks.view)
    wall = np.maximum(rays[tracks.starts, 2], 0.3)
    guesses = [wall, wall * (1 + 1.5 * tracks.pixels[tracks.starts, 1] / tracks.size[1])]
    worth = tracks.shared() * (np.abs(np.subtract.outer(*[tracks.frames] * 2)) if tracks.is_video else 1)
    first, second = tracks.pair(*divmod(int(worth.argmax()), tracks.views))
    a, b = (rays[rows, :2] / np.maximum(rays[rows, 2:], 0.1) for rows in (first, second))
    limit = np.exp(-cameras.lenses[0, FOCAL])
    essential = (
        cv2.findEssentialMat(a, b, np.eye(3), cv2.RANSAC, 0.99, limit, 200)[0] if len(a) >= 8 else None
    )
    if essential is not None and len(essential):
        _, turn, move, _ = cv2.recoverPose(essential[:3], a, b, np.eye(3), distanceThresh=1e9)[:4]
        across, shift = np.cross(rays[second], rays[first] @ turn.T), np.cross(rays[second], move.ravel())
        near = -dot(across, shift) / (dot(shift, shift) + 1e-9)
        near = np.clip(near, *np.maximum(np.quantile(near, _USUAL_DEPTHS), 1e-9))
        guesses.append(np.full(len(wall), np.median(near)))
        guesses[-1][tracks.owner[first]] = near
    return guesses


def depth_reversed(fit: Fit, steps: int) -> Fit:
    """The fit with near and far exchanged, which through a long lens gives almost the same images."""
    low, high = np.quantile(fit.scene.points[:, 2], _USUAL_DEPTHS)
    near = np.clip(low + high - fit.scene.points[:, 2], max(low, 0), high)
    return bundle_adjust(
        fit.tracks, init_pure_rotation(fit.tracks, fit.scene, near), fit.prior, steps, rough=True
    )


def parallax_px(tracks: Tracks, views: Ints) -> float:
    """How much of the motion between two views no homography explains."""
    a, b = (tracks.pixels[rows] for rows in tracks.pair(*views))
    homography = cv2.findHomography(a, b, cv2.LMEDS)[0] if len(a) >= 8 else None
    if homography is None:
        return 0
    return float(np.median(length(cv2.perspectiveTransform(a[None], homography)[0] - b)))
