"""Degenerate cases: why footage does not determine a focal length."""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from ...arrays import Floats, Ints, dot, length
from ...errors import InfluxError, name_list
from .features.tracks import Tracks
from .model_selection import MIN_ZOOM
from .sfm.bundle_adjustment import Fit

MIN_VIEWS = 3
MAX_SIGMA = 0.3
"""Of the log focal length. A value that is less certain is not given."""
MAX_ZOOM_SIGMA = 0.05
"""The same for the zoom's ratio."""
_MIN_TURN_OF_VIEW = 0.03
_LONGEST_OF_SIDE = 4
_MAX_MISS_PX = 0.5
_ONE_ZOOM = "Give --zoom for a video, or keep the photos of one zoom setting."


class Unknowable(InfluxError):
    """The footage was read, but it does not determine the lens."""


def too_few_views(count: int, what: str = "there are") -> Unknowable:
    what = "no EXIF gives the focal length, there is only" if count == 1 else what
    return Unknowable(
        f"Too few views: {what} {count}, and at least {MIN_VIEWS} are needed. "
        "Take five or more that overlap by half, and turn the camera between them."
    )


def no_rigid_scene() -> Unknowable:
    return Unknowable(
        "No still scene fits these pictures. Hide what moves with --mask, and turn off stabilisation."
    )


def zooming(log_focals: Floats, names: Sequence[str]) -> Unknowable:
    """From each image's log focal length, which may be NaN."""
    short, long = int(np.nanargmin(log_focals)), int(np.nanargmax(log_focals))
    odd = list(compress(names, abs(log_focals - np.nanmedian(log_focals)) > MIN_ZOOM))
    which = f" Unlike the rest are {name_list(odd)}." if 1 < len(odd) < len(names) / 2 else ""
    return Unknowable(
        f"The pictures share no focal length: that of {names[long]} is about "
        f"{np.expm1(log_focals[long] - log_focals[short]):.0%} longer than that of {names[short]}.{which} {_ONE_ZOOM}"
    )


def blank() -> Unknowable:
    return Unknowable(
        "Too little detail can be followed from picture to picture, as on a blank wall. "
        "Use sharp pictures of a textured scene that overlap by half."
    )


def undetermined(cause: str, sigma: float) -> Unknowable:
    finding = (
        f"it is uncertain by {min(sigma, 1):.0%}"
        if sigma > MAX_SIGMA
        else "a zoom cannot be told from travel"
    )
    return Unknowable(
        f"The focal length cannot be known: {finding}. It looks as if {cause}. "
        "Pan and tilt the camera across a scene with near and far things in it."
    )


def likeliest_cause(fit: Fit) -> str:
    """Of an uncertain focal length, as far as a fit that may have any focal length can show it."""
    tracks = fit.tracks
    if (
        np.median(length(tracks.pixels[tracks.starts + tracks.lengths - 1] - tracks.pixels[tracks.starts]))
        < 1
    ):
        cause = "the camera does not move"
    elif _is_flat(tracks):
        cause = "the scene is flat and seen head-on, or the camera hardly turns"
    elif _rotation_of_view(fit) < _MIN_TURN_OF_VIEW or _has_focus_of_expansion(fit):
        cause = "the camera travels without turning"
    else:
        cause = "the views are too alike or share too little detail"
    return cause


def is_travel_before_a_wall(fit: Fit) -> bool:
    """Which cannot be told from a pan and a zoom through a very long lens."""
    focal_px, axes, side = np.exp(fit.log_focals.min()), fit.scene.rotations[:, 2], max(fit.tracks.size)
    pans = focal_px * length(axes - axes[0]).max() > _MIN_TURN_OF_VIEW * side
    return bool(fit.prior.parallax or (pans and focal_px > _LONGEST_OF_SIDE * side)) and _is_flat(fit.tracks)


def _is_flat(tracks: Tracks) -> bool:
    """Whether a shift, a roll and a change of scale take one image to another."""
    misses = []
    for pair in _far_pairs(tracks):
        a, b = (tracks.pixels[rows] @ [1, 1j] for rows in pair)
        design = np.column_stack([a, np.ones(len(a))])
        misses.append(np.abs(design @ np.linalg.lstsq(design, b, rcond=None)[0] - b))
    return bool(np.median(np.concatenate(misses)) < _MAX_MISS_PX)


def _has_focus_of_expansion(fit: Fit) -> bool:
    """Whether all points move on lines through one spot, as they do without rotation at any focal length.

    The fit's own rotations can hide that, since through a long lens a pan looks like travel.
    """
    tracks, misses = fit.tracks, []
    unzoomed = tracks.pixels * np.exp(fit.log_focals.max() - fit.log_focals)[tracks.view, None]
    spots = np.column_stack([unzoomed / tracks.corner_px, np.ones(len(tracks.pixels))])
    for pair in _far_pairs(tracks):
        a, b = (spots[rows] for rows in pair)
        moves = np.cross(a, b)
        lines = np.cross(np.linalg.eigh(moves.T @ moves)[1][:, 0], a)
        misses.append(np.abs(dot(lines, b)) / (length(lines[:, :2]) + 1e-12))
    return bool(np.median(np.concatenate(misses)) * tracks.corner_px < min(3 * fit.noise_px, _MAX_MISS_PX))


def _rotation_of_view(fit: Fit) -> float:
    """The largest pan or tilt, as a share of the field of view."""
    axes = fit.scene.rotations[:, 2]
    view = 2 * np.arctan(fit.tracks.corner_px / np.exp(fit.log_focals.mean()))
    return float(length(axes - axes[0]).max() / view)


def _far_pairs(tracks: Tracks) -> Iterator[tuple[Ints, Ints]]:
    """The rows of some pairs of views that share about half of their points."""
    for view in range(0, tracks.views, 1 + tracks.views // 16):
        shared = tracks.shared_with([view]) * (np.arange(tracks.views) != view)
        yield tracks.pair(view, int(np.where(shared >= 0.6 * shared.max(), shared, np.inf).argmin()))
