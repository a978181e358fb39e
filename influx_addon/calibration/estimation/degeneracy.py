"""Degenerate cases: why footage does not determine a focal length."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from scipy.spatial.transform import Rotation

from ...arrays import Floats, dot, length
from ...errors import InfluxError, name_list
from .features.tracks import Tracks
from .sfm.bundle_adjustment import Fit
from .sfm.reconstruction import FOCAL

MIN_VIEWS = 3
MAX_SIGMA = 0.08
"""Of the log focal length. A value that is less certain is not given."""
MAX_SPREAD = 0.02
"""Of the log focal length. Images that differ by more share no lens."""
_MIN_TURN_OF_VIEW = 0.03
_MAX_MISS_PX = 0.5
_ONE_ZOOM = "Give --zoom for a video, or keep the photos of one zoom setting."


class Unknowable(InfluxError):
    """The footage was read, but it does not determine the lens."""


def too_few_views(count: int, what: str = "there are") -> Unknowable:
    return Unknowable(
        f"Too few views: {what} {count}, and a focal length needs at least {MIN_VIEWS}. "
        "Take five or more that overlap by half, and turn the camera between them."
    )


def too_short() -> Unknowable:
    return Unknowable(
        "Too few views for --zoom, which follows a video from frame to frame. Film a pan of several seconds."
    )


def no_rigid_scene() -> Unknowable:
    return Unknowable(
        "No one lens and still scene fits most of these pictures. Leave out those in which much moves, "
        "turn off stabilisation, and give --zoom for a video that zooms."
    )


def zooming(log_focals: Floats, names: Sequence[str]) -> Unknowable:
    """From each image's log focal length, which may be NaN."""
    short, long = int(np.nanargmin(log_focals)), int(np.nanargmax(log_focals))
    odd = list(compress(names, abs(log_focals - np.nanmedian(log_focals)) > MAX_SPREAD))
    which = f" Unlike the rest are {name_list(odd)}." if 1 < len(odd) < len(names) / 2 else ""
    return Unknowable(
        f"The pictures share no focal length: that of {names[long]} is about "
        f"{np.expm1(log_focals[long] - log_focals[short]):.0%} longer than that of {names[short]}.{which} {_ONE_ZOOM}"
    )


def perhaps_zooming(sigma: float) -> Unknowable:
    return Unknowable(
        f"The focal length cannot be known: the lens may have zoomed, which leaves it uncertain by {sigma:.0%}. "
        f"{_ONE_ZOOM} If it did not zoom, add views that are turned further apart."
    )


def blank() -> Unknowable:
    return Unknowable(
        "Too little detail can be followed from picture to picture, as on a blank wall. "
        "Use sharp pictures of a textured scene that overlap by half."
    )


def undetermined(fit: Fit, finding: str) -> Unknowable:
    """The likeliest cause, as far as a fit that may have any focal length can show it."""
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
    return Unknowable(
        f"The focal length cannot be known: {finding}. It looks as if {cause}. "
        "Pan and tilt the camera across a scene with near and far things in it."
    )


def _is_flat(tracks: Tracks) -> bool:
    """Whether a shift, a roll and a change of scale take each image to the one that is most like it."""
    misses = []
    for view, other in enumerate(tracks.shared().argmax(axis=1)):
        a, b = (tracks.pixels[rows] @ [1, 1j] for rows in tracks.pair(view, other))
        design = np.column_stack([a, np.ones(len(a))])
        misses.append(np.abs(design @ np.linalg.lstsq(design, b, rcond=None)[0] - b))
    return bool(np.median(np.concatenate(misses)) < _MAX_MISS_PX)


def _has_focus_of_expansion(fit: Fit) -> bool:
    """Whether all points move on lines through one spot, as they do without rotation at any focal length.

    The fit's own rotations can hide that, since through a long lens a pan looks like travel.
    """
    tracks, misses = fit.tracks, []
    spots = np.column_stack([tracks.pixels / tracks.corner_px, np.ones(len(tracks.pixels))])
    for view, other in enumerate(tracks.shared().argmax(axis=1)):
        a, b = (spots[rows] for rows in tracks.pair(view, other))
        moves = np.cross(a, b)
        lines = np.cross(np.linalg.eigh(moves.T @ moves)[1][:, 0], a)
        misses.append(np.abs(dot(lines, b)) / (length(lines[:, :2]) + 1e-12))
    return bool(np.median(np.concatenate(misses)) * tracks.corner_px < min(2 * fit.noise_px, _MAX_MISS_PX))


def _rotation_of_view(fit: Fit) -> float:
    """The largest pan or tilt, as a share of the field of view."""
    turns = Rotation.from_matrix(fit.scene.rotations @ fit.scene.rotations[0].T).as_rotvec()
    view = 2 * np.arctan(fit.tracks.corner_px / np.exp(fit.scene.lenses[:, FOCAL].mean()))
    return float(length(turns[:, :2]).max() / view)
