"""Cameras from footage alone. `solve` finds all that it can; `estimate` and `estimate_zoom` are two views of that."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...arrays import Floats
from ...dataset.footage import Footage, open_footage
from ...errors import InfluxError, name_list
from ...progress import Progress
from .degeneracy import Unknowable
from .focal_search import GRID
from .footage_solver import check_one_zoom, solve_footage, stated_focal
from .results import Estimate, ScoreCurve, ZoomEstimate
from .solution import Shot, Solution

__all__ = [
    "Estimate",
    "ScoreCurve",
    "Shot",
    "Solution",
    "Unknowable",
    "ZoomEstimate",
    "estimate",
    "estimate_zoom",
    "solve",
]

_AROUND_A_GIVEN_FOCAL = np.array([0.5, 1, 2])
_LITTLE_ADDED = 0.9
_SILENT = Progress()


def solve(path: Path | str, *, mask: Path | str | None = None, progress: Progress = _SILENT) -> Solution:
    """A camera and a pose for each frame or photo, and points. Raises `Unknowable` if there is none."""
    return solve_footage(open_footage(Path(path), progress), mask, progress)


def estimate(
    path: Path | str,
    *,
    focal_px: float | None = None,
    mask: Path | str | None = None,
    progress: Progress = _SILENT,
    on_curve: Callable[[ScoreCurve], None] | None = None,
) -> Estimate:
    """The one lens of photos or of a video. Raises `Unknowable` if it zooms, or if they do not determine it.

    `focal_px` is an fx to refine in the search's place. `on_curve` gets the scores, also before a refusal.
    """
    footage = open_footage(Path(path), progress)
    check_one_zoom(footage)
    stated = stated_focal(footage)
    longer = max(footage.width, footage.height / footage.pixel_aspect)
    if focal_px is not None and not GRID[0] / 2.5 <= focal_px / longer <= 2.5 * GRID[-1]:
        raise InfluxError(
            f"A focal length of {focal_px:g} px is not plausible for {footage.width}×{footage.height}. "
            "Give it in pixels: mm × the picture's width ÷ the sensor's width."
        )

    def show(focals_px: Floats, scores: Floats) -> None:
        if on_curve:
            on_curve(ScoreCurve(focals_px, scores))

    try:
        around = None if focal_px is None else _AROUND_A_GIVEN_FOCAL * focal_px
        solution = solve_footage(footage, mask, progress, around, show)
    except Unknowable:
        if not (told := _from_exif(footage)):
            raise
        return told
    found = Estimate.of(solution)
    if stated and found.focal_sigma_px > _LITTLE_ADDED * stated[1] * found.intrinsics[0]:
        found = replace(found, source="exif")
    if (
        focal_px
        and abs(np.log(found.intrinsics[0] / focal_px)) > np.log(2) / 2 + found.focal_sigma_px / focal_px
    ):
        raise InfluxError(
            f"{found.intrinsics[0]:.0f} px fits these pictures better than the given {focal_px:g} px. "
            "Leave the focal length out, so that it is searched for."
        )
    if unused := [name for name, failed in zip(solution.photos, solution.failed, strict=False) if failed]:
        progress.note(f"Left out, as not fitting the rest: {name_list(unused)}")
    return found


def estimate_zoom(
    path: Path | str, *, mask: Path | str | None = None, progress: Progress = _SILENT
) -> ZoomEstimate:
    """The lens of each frame. Raises `Unknowable` if neither a focal length nor a zoom's ratio is known."""
    footage = open_footage(Path(path), progress)
    try:
        solution = solve_footage(footage, mask, progress)
    except Unknowable:
        if not (told := _from_exif(footage)):
            raise
        lenses, sigmas_px = (
            np.tile(told.intrinsics, (footage.count, 1)),
            np.full(footage.count, told.focal_sigma_px),
        )
        return ZoomEstimate(footage.path.stem, told.width, told.height, lenses, sigmas_px)
    return ZoomEstimate.of(solution)


def _from_exif(footage: Footage) -> Estimate | None:
    if not (footage.photos and (stated := stated_focal(footage))):
        return None
    lens = np.array([stated[0], stated[0], footage.width / 2, footage.height / 2, 0, 0, 0, 0])
    return Estimate(footage.width, footage.height, lens, stated[0] * stated[1], 0, (), source="exif")
