"""Bundle adjustment under a prior on the lenses, and how far its result can be trusted.

pycolmap's adjuster cannot tie one view's focal length to the next, nor hold a point that shows no parallax.
This is Levenberg-Marquardt with a Cauchy loss, the points eliminated by the Schur complement.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import LinAlgError, block_diag, cho_factor, cho_solve

from ....arrays import Bools, Floats
from ..features.tracks import Tracks
from .colmap_mapper import MIN_SHARED
from .priors import LensPrior
from .reconstruction import LENS, POSE, Projection, Reconstruction

TRUNCATION_PX = 1.5
_VIEW = POSE + LENS
_CHUNK = 160
_RIVAL_Z = 2.0
_MIN_EXPLAINED = 0.5
# The noise is taken as no less than this, so that exact tracks cannot outvote every prior.
_MIN_NOISE_PX = 0.03
_LOSS_OF_NOISE = 3.0
_GROSS_OF_NOISE = 12.0
# Inverse depths are about 1. One below 0 lies past the horizon, and one far above lies inside the camera.
_BEHIND_WEIGHT = 25.0
_DEPTH_WEIGHT = 0.003


@dataclass(frozen=True)
class Fit:
    tracks: Tracks
    scene: Reconstruction
    prior: LensPrior
    errors_px: Floats

    @property
    def degrees_of_freedom(self) -> Floats:
        """The share of each observation's variance that is left once its point has been fitted."""
        return (1 - (2 + self.tracks.parallax) / 2 / self.tracks.lengths)[self.tracks.owner]

    @property
    def noise_px(self) -> float:
        """Per axis."""
        return max(float(np.median(self.errors_px / np.sqrt(self.degrees_of_freedom))) / 1.177, _MIN_NOISE_PX)

    @property
    def score(self) -> float:
        """The mean of min(e², τ²). It compares fits of the same tracks."""
        return float(np.mean(np.minimum(self.errors_px, TRUNCATION_PX) ** 2))

    def losses(self, noise_px: float) -> Floats:
        """Each point's share of the robust cost, in units of χ². All gross errors count the same."""
        return self.tracks.summed(_loss(np.minimum(self.errors_px, _GROSS_OF_NOISE * noise_px), noise_px))

    def lead_over(self, other: "Fit") -> float:
        """How surely this beats another fit of the same tracks, as the z of a paired test over the points.

        The gain is z of its standard deviations, and z² on top, so that a tiny but even gain counts for little.
        """
        excess = other.losses(self.noise_px) - self.losses(self.noise_px)
        half = np.sqrt(len(excess) * excess.var()) / 2
        return float(np.sqrt(half**2 + max(excess.sum(), 0)) - half)

    def rivalled_by(self, other: "Fit") -> bool:
        """Whether the other is not clearly worse."""
        return self.lead_over(other) < _RIVAL_Z

    def fitting(self) -> Bools:
        """Whether enough of each view's observations fit."""
        explained = np.bincount(self.tracks.view[self.errors_px < TRUNCATION_PX], minlength=self.tracks.views)
        return explained >= np.maximum(_MIN_EXPLAINED * self.tracks.per_view, MIN_SHARED)


def bundle_adjust(
    tracks: Tracks,
    scene: Reconstruction,
    prior: LensPrior,
    steps: int,
    *,
    rough: bool = False,
    slack_px: float = 0,
) -> Fit:
    """A rough start is first bettered with its depths nearly held, and the first view's pose always is.

    `slack_px` is how far off some views may start. It keeps them from being taken for outliers at first.
    """
    theta = prior.nearest(scene.lenses)
    scene = replace(scene.rescaled(), lenses=prior.lenses(theta))
    seen, damping, stiffness = Projection(tracks, scene), 1e-4 if rough else 1e-6, 1e3 if rough else 0.1
    for step in range(steps):
        noise = max(Fit(tracks, scene, prior, seen.errors_px).noise_px, slack_px / 2**step)
        cost = _cost(seen, scene, theta, noise)
        system = _NormalEquations(tracks, scene, seen, prior, theta, noise, stiffness)
        hoped = damping
        for _ in range(6):
            try:
                views, points, change = system.step(damping)
            except LinAlgError:
                damping *= 100
                continue
            trial = seen.stepped(views, points)
            with np.errstate(all="ignore"):
                trial_seen = Projection(tracks, trial)
                gain = cost - _cost(trial_seen, trial, theta + change, noise)
            if gain > 0:
                break
            damping = max(damping * 10, 1e-6)
        else:
            break
        scene, seen, theta = trial, trial_seen, theta + change
        if gain < 0.3 + 1e-4 * cost and stiffness <= 0.1 and (damping < 2e-7 or damping > hoped):
            break
        damping, stiffness = max(damping / 10, 1e-9), max(stiffness / 10, 0.1)
    return Fit(tracks, scene, prior, seen.errors_px)


def lens_covariance(fit: Fit) -> Floats:
    """Of all views' lenses, `(views, 5, views, 5)`.

    A track's errors are not independent: it drifts, or it sits on an outline. So the spread of the tracks' own
    pulls on the solution is added to what white noise would give (a sandwich estimate, clustered by track).
    """
    tracks, prior = fit.tracks, fit.prior
    theta = prior.nearest(fit.scene.lenses)
    system = _NormalEquations(tracks, fit.scene, Projection(tracks, fit.scene), prior, theta, fit.noise_px, 0)
    unknowns = system.mapping.shape[1]
    response = np.linalg.solve(system.matrix(1e-12), np.eye(unknowns)[:, unknowns - len(theta) :])
    by_view = (system.mapping @ response).reshape(tracks.views, _VIEW, -1)
    gradients: Floats = np.empty((len(tracks.view), len(theta)))
    for view, rows in enumerate(tracks.rows_of_view):
        gradients[rows] = system.gradients[rows] @ by_view[view]
    gradients = tracks.summed(gradients)
    basis = prior.basis.reshape(-1, len(theta))
    covariance = basis @ (response[-len(theta) :] + gradients.T @ gradients) @ basis.T
    return covariance.reshape(tracks.views, LENS, tracks.views, LENS)


def _loss(errors_px: Floats, noise_px: float) -> Floats:
    return _LOSS_OF_NOISE**2 * np.log1p((errors_px / (_LOSS_OF_NOISE * noise_px)) ** 2)


def _cost(seen: Projection, scene: Reconstruction, theta: Floats, noise_px: float) -> float:
    near = scene.points[:, 2]
    depths = _BEHIND_WEIGHT * np.minimum(near, 0) ** 2 + _DEPTH_WEIGHT * (near - 1) ** 2
    return float(_loss(seen.errors_px, noise_px).sum() + depths.sum() + theta @ theta)


class _NormalEquations:
    """The normal equations at one scene, reduced to the poses and θ."""

    def __init__(
        self,
        tracks: Tracks,
        scene: Reconstruction,
        seen: Projection,
        prior: LensPrior,
        theta: Floats,
        noise_px: float,
        stiffness: float,
    ) -> None:
        self._tracks, self._theta = tracks, theta
        weight = ~seen.lost / np.hypot(noise_px, seen.errors_px / _LOSS_OF_NOISE)
        by_view, by_point = (part * weight[:, None, None] for part in seen.jacobians())
        residuals = seen.residuals * weight[:, None]

        near = scene.points[:, 2]
        normal = tracks.summed(by_point.transpose(0, 2, 1) @ by_point) + np.eye(3) * 1e-6
        normal[:, 2, 2] += _BEHIND_WEIGHT * (near < 0) + _DEPTH_WEIGHT + stiffness + 1e-9 * normal[:, 2, 2]
        normal[:, 2, 2] += 1e12 * (not tracks.parallax)
        gradient = tracks.summed(np.einsum("nij,ni->nj", by_point, residuals))
        gradient[:, 2] += _BEHIND_WEIGHT * np.minimum(near, 0) + _DEPTH_WEIGHT * (near - 1)
        self._root = np.linalg.inv(np.linalg.cholesky(normal))
        self._gradient = np.einsum("nij,nj->ni", self._root, gradient)
        self._coupling = (self._root[tracks.owner] @ by_point.transpose(0, 2, 1)) @ by_view
        self.gradients = np.einsum("nij,ni->nj", by_view, residuals)
        self.gradients -= np.einsum("nij,ni->nj", self._coupling, self._gradient[tracks.owner])

        blocks = (by_view[rows].reshape(-1, _VIEW) for rows in tracks.rows_of_view)
        reduced = block_diag(*(block.T @ block for block in blocks))
        for start in range(0, len(near), _CHUNK):
            rows = slice(*np.searchsorted(tracks.owner, [start, start + _CHUNK]))
            point, view = tracks.owner[rows] - start, tracks.view[rows]
            first, end = view.min(), view.max() + 1
            dense = np.zeros((point[-1] + 1, 3, end - first, _VIEW))
            dense[point, :, view - first] = self._coupling[rows]
            flat, span = dense.reshape(-1, (end - first) * _VIEW), slice(first * _VIEW, end * _VIEW)
            reduced[span, span] -= flat.T @ flat

        poses = POSE * (tracks.views - 1)
        mapping = np.zeros((tracks.views, _VIEW, poses + len(theta)))
        mapping[1:, :POSE, :poses] = np.eye(poses).reshape(-1, POSE, poses)
        mapping[:, POSE:, poses:] = prior.basis
        self.mapping = mapping.reshape(len(reduced), -1)
        self._matrix = self.mapping.T @ reduced @ self.mapping
        self._matrix += np.diag(np.r_[np.full(poses, 0.1), np.ones(len(theta))])
        self._damper = self.mapping.T * np.abs(np.diag(reduced)) @ self.mapping
        self._pull = self.mapping.T @ np.concatenate(
            [self.gradients[rows].sum(axis=0) for rows in tracks.rows_of_view]
        )
        self._pull[poses:] += theta

    def matrix(self, damping: float) -> Floats:
        return self._matrix + damping * self._damper

    def step(self, damping: float) -> tuple[Floats, Floats, Floats]:
        """The change of each view, of each point and of θ."""
        tracks = self._tracks
        change = -cho_solve(
            cho_factor(self.matrix(damping), check_finite=False), self._pull, check_finite=False
        )
        views = (self.mapping @ change).reshape(-1, _VIEW)
        pull = self._gradient + tracks.summed(np.einsum("nij,nj->ni", self._coupling, views[tracks.view]))
        return views, -np.einsum("nji,nj->ni", self._root, pull), change[len(change) - len(self._theta) :]
