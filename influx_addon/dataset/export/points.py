"""A sparse cloud of surface points from the depth, with the frames that see each."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Floats
from ..depth_reprojection import DepthReprojection, DepthResidual, View
from .source import Source

_POINTS = 50_000
_MAX_PER_FRAME = 2000
_NEIGHBOURS = (-16, -4, -1, 1, 4, 16)
# In parts of the depth.
_ROUGH_TOLERANCE = 0.02


@dataclass(frozen=True)
class Point:
    position_m: Floats
    colour: tuple[int, ...]
    track: dict[int, Floats]
    """Its pixel in each of some frames that see it, by their number."""
    error_px: float | None = None
    """The mean reprojection error, if those pixels were measured and not projected."""


def surface_points(source: Source) -> list[Point]:
    """Only points that a second frame's depth confirms, which leaves out most of what moves."""
    points: list[Point] = []
    samples = min(max(_POINTS // len(source.labels), 16), _MAX_PER_FRAME)
    for number, label in source.labels.items() if source.has_depth else ():
        view = View(label, source.depth(number))
        others = [number + step for step in _NEIGHBOURS if number + step in source.labels]
        overlaps = {
            n: DepthReprojection(view, View(source.labels[n], source.depth(n)), samples) for n in others
        }
        if not overlaps:
            continue
        grid = overlaps[others[0]]
        world = grid.points(label)
        # COLMAP divides by Z, also for a fisheye, so no frame may see a point past 90°.
        ahead = {
            n: (world - source.labels[n].T[:3, 3]) @ source.labels[n].T[:3, 2] > 0 for n in (number, *others)
        }
        seen = {
            n: (_confirmed(overlap.labelled) & ahead[number] & ahead[n], overlap.labelled.pixels)
            for n, overlap in overlaps.items()
        }
        colours = source.video.pixels(number, label)[*grid.pixels.astype(int).T[::-1]].tolist()
        for index, pixel in enumerate(grid.pixels):
            if track := {n: pixels[index] for n, (fits, pixels) in seen.items() if fits[index]}:
                points.append(Point(world[index], tuple(colours[index]), {number: pixel} | track))
    return points


def _confirmed(misfit: DepthResidual) -> Bools:
    """A smooth surface must fit to rounding. Among leaves, or in a small frame, depth between pixels is a guess."""
    return np.where(misfit.seen, misfit.fits, np.abs(misfit.rough_error) < _ROUGH_TOLERANCE)
