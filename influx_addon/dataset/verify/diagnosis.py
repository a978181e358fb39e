"""What would make two frames' depths fit: other labels, or a scene that has moved.

A zoom is the logarithm of the factor by which a focal length is changed.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from ...arrays import Bools, Floats
from ...optics.rolling_shutter import ReadoutMotion
from ..depth_reprojection import MIN_POINTS, DepthReprojection, DepthResidual
from ..labels import Label

_PROBE = 0.02
_FIT_STEPS = 8
_MAX_CHANGE = 0.7
_NUDGE = 1e-5
_READOUT_UNIT = 10


def zoomed(label: Label, zoom: float) -> Label:
    K = label.K.copy()
    K[[0, 1], [0, 1]] *= np.exp(zoom)
    return replace(label, K=K)


def rules_out_zooms(overlap: DepthReprojection, first: int, second: int) -> bool:
    """Whether the labels fit clearly better than they would with the focal lengths marked 1 off by 2%."""
    return overlap.labelled.beats(_with_zooms(overlap, _PROBE * np.array([first, second])))


def better_zooms(overlap: DepthReprojection, *, together: bool, still: bool) -> tuple[float, float] | None:
    """The two zooms that explain the misfit, if any do. `together` keeps them equal."""
    if not _misfits(overlap.labelled):
        return None
    axes = np.ones((1, 2)) if together else np.eye(2)
    amounts, misfit = _fit(
        lambda amounts: _with_zooms(overlap, amounts @ axes), len(axes), overlap.labelled.seen
    )
    first, second = amounts @ axes
    return (float(first), float(second)) if explains(overlap, misfit, still=still) else None


def better_readouts(overlap: DepthReprojection, *, still: bool) -> tuple[float, float] | None:
    """The factors on the two cameras' motion from edge to edge that explain the misfit, if any do."""
    labelled, labels = overlap.labelled, (overlap.first.label, overlap.second.label)
    if not all(label.readout for label in labels) or not _misfits(labelled):
        return None
    changes, misfit = _fit(
        lambda changes: overlap.misfit(*map(_with_readout, labels, 1 + _READOUT_UNIT * changes)),
        2,
        labelled.seen,
    )
    first, second = 1 + _READOUT_UNIT * changes
    return (float(first), float(second)) if explains(overlap, misfit, still=still) else None


def _misfits(labelled: DepthResidual) -> bool:
    return bool(
        (np.abs(labelled.error) > labelled.expected).sum() >= max(MIN_POINTS, 0.05 * labelled.seen.sum())
    )


def explains(overlap: DepthReprojection, other: DepthResidual, *, still: bool) -> bool:
    """Whether other labels mend most of the misfit, and unless the scene is `still`, better than motion does."""
    labelled = overlap.labelled
    gained, left = other.wins(labelled), other.seen & labelled.seen & ~other.fits
    sees_enough = 2 * other.seen.sum() > labelled.seen.sum()
    if not (sees_enough and other.beats(labelled) and gained.sum() > 2 * left.sum()):
        return False
    if still:
        return True
    # A moving plane, for one, looks just as a plane that is seen at another focal length.
    _, moved = _fit(lambda motion: _with_motion(overlap, motion), 6, gained)
    return bool((other.wins(moved) & gained).sum() >= max(MIN_POINTS, gained.sum() / 5))


def _with_zooms(overlap: DepthReprojection, zooms: Floats) -> DepthResidual:
    return overlap.misfit(zoomed(overlap.first.label, zooms[0]), zoomed(overlap.second.label, zooms[1]))


def _with_readout(label: Label, factor: float) -> Label:
    motion = ReadoutMotion.between(label.T, np.array([label.T_top, label.T_bottom]))
    top, bottom = label.T @ motion.matrix(np.array([-factor, factor]))
    return replace(label, T_top=top, T_bottom=bottom)


def _with_motion(overlap: DepthReprojection, motion: Floats) -> DepthResidual:
    """`motion` is a rotation vector, then a translation in units of the scene's distance."""
    label, move = overlap.first.label, np.eye(4)
    move[:3, :3], move[:3, 3] = cv2.Rodrigues(motion[:3])[0], motion[3:] * np.median(overlap.depth_m)
    in_world = label.T @ move @ np.linalg.inv(label.T)
    poses: Any = {
        key: in_world @ T for key in ("T", "T_top", "T_bottom") if (T := vars(label)[key]) is not None
    }
    return overlap.misfit(replace(label, **poses), overlap.second.label)


def _fit(
    misfit_at: Callable[[Floats], DepthResidual], unknowns: int, samples: Bools
) -> tuple[Floats, DepthResidual]:
    """Gauss-Newton from zero."""
    values: Floats = np.zeros(unknowns)
    misfit = misfit_at(values)
    for _ in range(_FIT_STEPS):
        slopes = np.stack(
            [misfit_at(values + nudge).error - misfit.error for nudge in _NUDGE * np.eye(unknowns)], -1
        )
        usable = samples & np.isfinite(slopes).all(axis=-1) & np.isfinite(misfit.expected)
        if usable.sum() < MIN_POINTS:
            break
        error, slopes, noise = misfit.error[usable], slopes[usable] / _NUDGE, misfit.expected[usable]
        step: Floats = np.zeros(unknowns)
        # Reweighting takes the say from occlusions and moving objects.
        for _ in range(6):
            weights = (noise * (noise + np.abs(error + slopes @ step))) ** -0.5
            step = -np.linalg.lstsq(slopes * weights[:, None], error * weights, rcond=1e-4)[0]
        values = np.clip(values + step, -_MAX_CHANGE, _MAX_CHANGE)
        misfit = misfit_at(values)
        if np.abs(step).max() < _NUDGE:
            break
    return values, misfit
