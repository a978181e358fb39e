"""Reprojecting one frame's depth into another under their labels.

Depth is exact to rounding, and its inverse is linear across a plane. So on smooth surfaces true labels fit to
about a part in a million, and a wrong focal length shows even between frames that hardly differ.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats
from .labels import Label

_SAMPLES = 2000
MIN_POINTS = 20
_DEPTH_NOISE = 2e-6
_POSITION_NOISE = 2e-7
_PLACE_NOISE_PX = 0.01
_MAX_CURVATURE = 5e-3


@dataclass(frozen=True)
class View:
    label: Label
    depth: Floats


@dataclass(frozen=True)
class DepthResidual:
    """For each sample, in parts of its depth."""

    error: Floats
    """NaN where the other frame has no smooth surface for it."""
    rough_error: Floats
    """NaN only outside the other frame."""
    expected: Floats
    """The error that rounding and interpolation can cause."""
    allowed: Floats
    """More, for a renderer whose rays miss the centres of pixels by a trace."""
    pixels: Floats
    """Where it lands in the other frame."""

    @property
    def seen(self) -> Bools:
        return np.isfinite(self.error)

    @property
    def fits(self) -> Bools:
        return np.abs(self.error) <= self.allowed

    def wins(self, other: "DepthResidual") -> Bools:
        """The samples that fit here, and clearly worse there."""
        return self.fits & (np.abs(other.error) > np.maximum(other.expected, 5 * np.abs(self.error)))

    def beats(self, other: "DepthResidual") -> bool:
        both, lost = (self.seen & other.seen).sum(), other.wins(self).sum()
        return bool(self.wins(other).sum() >= max(MIN_POINTS, 0.05 * both, 5 * lost))


class DepthReprojection:
    """A grid of the first view's surface points, looked up in the second view."""

    def __init__(self, first: View, second: View, samples: int = _SAMPLES) -> None:
        self.first, self.second = first, second
        height, width = first.depth.shape
        step = max(1, round(np.sqrt(height * width / samples)))
        rows, columns = (
            axis.ravel() for axis in np.mgrid[step // 2 : height : step, step // 2 : width : step]
        )
        depth = first.depth[rows, columns].astype(float)
        solid = (depth > 0) & (depth < 1e9)
        self.pixels, self.depth_m = np.column_stack([columns, rows])[solid] + 0.5, depth[solid]

    @cached_property
    def labelled(self) -> DepthResidual:
        return self.misfit(self.first.label, self.second.label)

    @property
    def comparable(self) -> bool:
        """The views have enough in common. Across a cut they may have nothing."""
        return bool(self.labelled.seen.sum() >= MIN_POINTS)

    @property
    def share(self) -> float:
        """Of the points that both see, those that fit."""
        return float(self.labelled.fits.sum() / max(self.labelled.seen.sum(), 1))

    def points(self, label: Label) -> Floats:
        """The samples in the world, were this the first view's label."""
        return label.camera.to_world(self.pixels, self.depth_m)

    def misfit(self, source: Label, target: Label) -> DepthResidual:
        pixels, depth = target.camera.from_world(self.points(source))
        dioptres, slope, curvature = _surface(self.second.depth, pixels)
        reach_m = np.abs(target.T[:3, 3]).max()
        # Far from the world's origin, rounding moves a point across the image as well as along its ray.
        rounding = _POSITION_NOISE * (1 + reach_m / depth)
        expected = _DEPTH_NOISE + rounding * (1 + slope * target.K[0, 0]) + curvature / 4
        allowed = 2 * expected + slope * _PLACE_NOISE_PX
        error = dioptres * depth - 1
        return DepthResidual(
            np.where(curvature < _MAX_CURVATURE, error, np.nan), error, expected, allowed, pixels
        )


def dense_reprojection(first: View, second: View) -> DepthReprojection:
    """With more samples where smooth surfaces are scarce, as among leaves."""
    overlap = DepthReprojection(first, second)
    return (
        overlap
        if overlap.labelled.seen.sum() > _SAMPLES / 10
        else DepthReprojection(first, second, 10 * _SAMPLES)
    )


def _surface(depth: Floats, pixels: Floats) -> tuple[Floats, Floats, Floats]:
    """1/depth at each place, and its first and second differences in parts of it. NaN outside the frame."""
    place = pixels - 0.5
    inside = ((place >= 1) & (place < np.array(depth.shape[::-1]) - 2)).all(axis=-1)
    result = np.full((3, len(pixels)), np.nan)
    corner = place[inside].astype(int)
    (right, down), around = (place[inside] - corner).T, np.arange(-1, 3)[:, None]
    patch = 1 / depth[corner[:, 1] + around[:, None], corner[:, 0] + around].astype(float)
    upper, lower = patch[1:3, 1] * (1 - right) + patch[1:3, 2] * right
    value = upper * (1 - down) + lower * down
    slope = np.hypot(lower - upper, patch[1, 2] - patch[1, 1])
    curvature = sum(np.abs(np.diff(patch, 2, axis)).max(axis=(0, 1), initial=0) for axis in (0, 1))
    result[:, inside] = value, slope / value, curvature / value
    return result[0], result[1], result[2]
