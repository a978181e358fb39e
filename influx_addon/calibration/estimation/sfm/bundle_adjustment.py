"""Bundle adjustment under a prior on the lenses: Levenberg-Marquardt with a robust loss.

pycolmap's adjuster cannot tie one view's focal length to the next, nor hold a point that shows no parallax.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ....arrays import Bools, Floats
from ..features.tracks import Tracks
from .normal_equations import VIEW, NormalEquations
from .priors import Prior, lens_basis, nearest_theta, redundancy
from .reconstruction import FOCAL, LENS, POSE, Projection, Reconstruction

TRUNCATION_PX = 1.5
MIN_SHARED = 12
_MIN_EXPLAINED = 0.4
# The noise is taken as no less than this, so that exact tracks cannot outvote every prior.
_MIN_NOISE_PX = 0.03
_OBSERVATION_SCALE, _TRACK_SCALE = 5.0**2, 2.5**2
# Inverse distances are about 1. One below 0 lies past the horizon, and one far above lies inside the camera.
_BEHIND_WEIGHT = 25.0
_DEPTH_WEIGHT = 0.003
# Barrel distortion describes a mild fisheye as well, and more programs read it.
_FISHEYE_COST = 12.0
_FIXED = 1e15
_CORRECTING = 1e-4
_SHARED_STIFFNESS = 100.0
_SETTLED = 0.002


@dataclass(frozen=True)
class Fit:
    tracks: Tracks
    scene: Reconstruction
    prior: Prior
    seen: Projection

    @property
    def errors_px(self) -> Floats:
        return self.seen.errors_px

    @cached_property
    def noise_px(self) -> float:
        """Per axis, allowing for the share of each observation's variance that its point has taken."""
        left = 1 - (2 + self.prior.parallax) / 2 / self.tracks.lengths[self.tracks.owner]
        return max(float(np.median(self.errors_px / np.sqrt(left))) / 1.177, _MIN_NOISE_PX)

    @property
    def score(self) -> float:
        """The mean of min(e², τ²). It compares fits of the same tracks."""
        return float(np.mean(np.minimum(self.errors_px, TRUNCATION_PX) ** 2))

    @property
    def log_focals(self) -> Floats:
        return self.scene.lenses[:, FOCAL]

    def loss(self, noise_px: float) -> float:
        """The observations' robust cost, in units of χ²."""
        return _robust(self.tracks, self.errors_px, noise_px)[0]

    def fitting(self) -> Bools:
        """Whether enough of each view's observations fit."""
        explained = np.bincount(self.tracks.view[self.errors_px < TRUNCATION_PX], minlength=self.tracks.views)
        return explained >= np.maximum(_MIN_EXPLAINED * self.tracks.per_view, MIN_SHARED)


def best_of(fits: list[Fit]) -> Fit:
    """Of fits of the same tracks."""
    noise_px = min(fit.noise_px for fit in fits)
    return min(fits, key=lambda fit: Adjustment(fit).cost(fit, noise_px))


def bundle_adjust(
    tracks: Tracks,
    scene: Reconstruction,
    prior: Prior,
    steps: int,
    *,
    rough: bool = False,
    slack_px: float = 0,
    fixed: Bools | None = None,
) -> Fit:
    """A rough start is first bettered with its depths nearly held.

    `slack_px` is how far off some views may start, which keeps them from being taken for outliers at first.
    With `fixed` views, what all views share is fixed too.
    """
    if fixed is None:
        scene, basis = scene.rescaled(), lens_basis(tracks, scene.lenses)
        lenses = basis @ nearest_theta(basis, scene.lenses)
        lenses[:, FOCAL] = scene.lenses[:, FOCAL]
        scene = replace(scene, lenses=lenses)
    damping, stiffness = 1e-4 if rough else 1e-7, 1e3 if rough else 0.1
    fit = Fit(tracks, scene, prior, Projection(tracks, scene))
    problem = Adjustment(fit, fixed)
    for step in range(steps):
        noise, hoped = max(fit.noise_px, slack_px / 2**step), damping
        cost, system = problem.cost(fit, noise), problem.linearised(fit, noise, stiffness)
        for _ in range(5):
            try:
                with np.errstate(all="ignore"):
                    trial = problem.stepped(system, fit, damping)
                    if damping < _CORRECTING and not problem.cost(trial, noise) < cost:
                        # Zoom and travel trade off along a curved valley. A second step leads back to its floor.
                        wider = max(noise, trial.noise_px)
                        trial = problem.stepped(
                            problem.linearised(trial, wider, stiffness), trial, _CORRECTING
                        )
                    gain = cost - problem.cost(trial, noise)
            except np.linalg.LinAlgError:
                gain = 0
            if gain > 0:
                break
            damping = max(damping * 30, 1e-6)
        else:
            break
        moved, fit = np.abs(trial.log_focals - fit.log_focals).max(), trial
        settled = stiffness <= 0.1 and slack_px / 2**step < 2 * fit.noise_px and moved < _SETTLED
        if gain < 0.3 + 1e-3 * cost and settled and (damping < 2e-7 or damping > hoped):
            break
        damping, stiffness = max(damping / 10, 1e-9), max(stiffness / 10, 0.1)
    return fit


class Adjustment:
    """The cost that is lowered from one fit on, and its derivatives."""

    def __init__(self, start: Fit, fixed: Bools | None = None) -> None:
        tracks, prior = start.tracks, start.prior
        self._widest, self._redundancy = int(start.log_focals.argmin()), redundancy(tracks)
        self._level_weight = self._redundancy / prior.sigma**2 if fixed is None else 0
        self._basis = lens_basis(tracks, start.scene.lenses)[..., : None if fixed is None else 0]
        self._to_theta = np.linalg.pinv(self._basis.reshape(tracks.views * LENS, self._basis.shape[2]))
        # A long shot may pass from near things to far ones, so each view has a typical inverse distance.
        near = np.abs(start.scene.points[:, 2])
        anchors, most = tracks.view[tracks.starts], 3 * np.quantile(near, 0.9)
        sums = np.bincount(tracks.view, np.minimum(near, most)[tracks.owner], tracks.views)
        typical = np.maximum(sums / np.maximum(tracks.per_view, 1), 0.003 * most + 1e-9)
        self._typical = typical[anchors]
        own = np.zeros((tracks.views, VIEW))
        own[:, :3], own[:, 3:6] = 0.1, 0.1 * typical[:, None] ** 2 if prior.parallax else _FIXED
        own[0 if fixed is None else fixed, : POSE if fixed is None else VIEW] = _FIXED
        own[self._widest, POSE] += self._level_weight
        self._diagonal = np.r_[np.full(self._basis.shape[2], self._redundancy), own.ravel()]

    def cost(self, fit: Fit, noise_px: float) -> float:
        near, theta = fit.scene.points[:, 2] / self._typical, self._to_theta @ fit.scene.lenses.ravel()
        depths = _BEHIND_WEIGHT * np.minimum(near, 0) ** 2 + _DEPTH_WEIGHT * (near - 1) ** 2
        lens = self._level_weight * (fit.log_focals[self._widest] - fit.prior.log_focal) ** 2
        lens += self._redundancy * theta @ theta + fit.prior.links(fit.tracks, fit.log_focals)[0]
        lens += self._redundancy * _FISHEYE_COST * (not fit.scene.model.perspective)
        return float(fit.loss(noise_px) + depths.sum() + lens)

    def linearised(self, fit: Fit, noise_px: float, stiffness: float = 0) -> NormalEquations:
        near = fit.scene.points[:, 2] / self._typical
        depth_prior = (
            (_BEHIND_WEIGHT * (near < 0) + _DEPTH_WEIGHT + stiffness) / self._typical**2,
            (_BEHIND_WEIGHT * np.minimum(near, 0) + _DEPTH_WEIGHT * (near - 1)) / self._typical,
        )
        weights = _robust(fit.tracks, fit.errors_px, noise_px)[1] * ~fit.seen.lost
        system = NormalEquations(fit.tracks, fit.scene, fit.seen, weights, self._basis, depth_prior)
        shared = self._basis.shape[2]
        # What all views share could take up the errors of a rough start.
        system.stiffness[:shared] += _SHARED_STIFFNESS * max(stiffness - 0.1, 0)
        system.gradient[:shared] += self._redundancy * self._to_theta @ fit.scene.lenses.ravel()
        focal = system.gradient[shared + POSE :: VIEW]
        focal -= np.diff(fit.prior.links(fit.tracks, fit.log_focals)[1] * np.diff(fit.log_focals), 1, 0, 0, 0)
        focal[self._widest] += self._level_weight * (fit.log_focals[self._widest] - fit.prior.log_focal)
        return system

    def stepped(self, system: NormalEquations, fit: Fit, damping: float) -> Fit:
        scene = system.stepped(self.solve(system, fit, -system.gradient[:, None], damping)[:, 0])
        return Fit(fit.tracks, scene, fit.prior, Projection(fit.tracks, scene))

    def solve(self, system: NormalEquations, fit: Fit, right: Floats, damping: float = 1e-13) -> Floats:
        links = fit.prior.links(fit.tracks, fit.log_focals)[1]
        return system.solve(self._diagonal + damping * system.diagonal, links, right)


def _robust(tracks: Tracks, errors_px: Floats, noise_px: float) -> tuple[float, Floats]:
    """The cost, and each observation's weight. One Cauchy loss is on the observation, and one on its whole track.

    A point on something that moves is a little off in every view, and only its track gives it away.
    """
    single = 1 + (errors_px / noise_px) ** 2 / _OBSERVATION_SCALE
    whole = 1 + tracks.summed(np.log(single)) / tracks.lengths * (_OBSERVATION_SCALE / _TRACK_SCALE)
    return float(_TRACK_SCALE * tracks.lengths @ np.log(whole)), (
        single * whole[tracks.owner]
    ) ** -0.5 / noise_px
