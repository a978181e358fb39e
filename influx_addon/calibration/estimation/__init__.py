"""Intrinsics from footage alone: `estimate` for one fixed lens, and `estimate_zoom` for a lens per frame."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from ...dataset import layout
from ...dataset.footage import Footage, Grey, Picture, open_footage
from ...errors import InfluxError, name_list
from ...progress import Progress
from . import degeneracy
from .degeneracy import Unknowable
from .features.klt_tracking import MAX_VIEWS, choose_frames, track_video
from .features.sift_matching import match_images
from .features.track_refinement import refine_tracks
from .focal_search import GRID
from .results import Estimate, ScoreCurve, ZoomEstimate
from .shared_lens import connected_views, refine_shared_lens, search_views
from .square_pixels import SquarePixels
from .zoom import check_no_zoom, solve_zoom

__all__ = ["Estimate", "ScoreCurve", "Unknowable", "ZoomEstimate", "estimate", "estimate_zoom"]

_MATCHING_SIDE_PX = 1600
_TRACKING_SIDE_PX = 960
_MIN_SIDE_PX = 64
_MAX_PHOTOS = 24
_AROUND_A_GIVEN_FOCAL = np.array([0.5, 1, 2])
_SAME_ZOOM = 1.02
_SILENT = Progress()


# The matrices are small. Threads gain nothing on them, and on busy cores they wait for each other for minutes.
@threadpool_limits.wrap(limits=1, user_api="blas")
def estimate(
    path: Path | str,
    *,
    focal_px: float | None = None,
    progress: Progress = _SILENT,
    on_curve: Callable[[ScoreCurve], None] | None = None,
) -> Estimate:
    """The one lens of a folder of photos or of a video. Raises `Unknowable` if they do not determine it.

    `focal_px` is an fx to refine in the search's place. `on_curve` gets the scores, also before a refusal.
    """
    footage = _open(Path(path), progress)
    _check_one_zoom(footage)
    stretch = SquarePixels.of(footage)
    # In the unit of fx, as are all focal lengths that the user gives or sees.
    longer = stretch.longer_px / stretch.x
    if focal_px is not None and not GRID[0] / 2 <= focal_px / longer <= 2 * GRID[-1]:
        raise InfluxError(
            f"A focal length of {focal_px:g} px is not plausible for {footage.width}×{footage.height}. "
            "Give it in pixels: mm × the picture's width ÷ the sensor's width."
        )
    chosen = list(_chosen(footage, progress))
    if len(chosen) < degeneracy.MIN_VIEWS:
        raise degeneracy.too_few_views(len(chosen))
    greys = [image.grey for image in chosen]
    tracks = refine_tracks(match_images(greys, progress), greys, progress)
    scale, linked = stretch.scale(tracks.size), connected_views(tracks)
    tracks = tracks.in_views(linked)
    focals_px = GRID * longer if focal_px is None else _AROUND_A_GIVEN_FOCAL * focal_px
    searched, search = search_views(tracks, focals_px * stretch.x / scale, progress)
    if on_curve:
        on_curve(ScoreCurve(focals_px, search.scores * scale**2))
    if focal_px and search.at_an_end and not search.rivals:
        raise InfluxError(
            f"{focals_px[search.best]:g} px fits these pictures better than the given {focal_px:g} px. "
            "Leave the focal length out, so that it is searched for."
        )
    progress.count("Refining", 0, 1)
    found = refine_shared_lens(tracks, searched, search, scale, [chosen[index].name for index in linked])
    progress.count("Refining", 1, 1)
    names = tuple(chosen[index].name for index in linked[found.views])
    if unused := [image.name for image in chosen if image.name not in names]:
        progress.note(f"Left out, as not fitting the rest: {name_list(unused)}")
    intrinsics = stretch.intrinsics(found.lens, tracks.size)
    sigma_px = float(found.sigma * intrinsics[0])
    return Estimate(footage.width, footage.height, intrinsics, sigma_px, found.rms_px * scale, names)


@threadpool_limits.wrap(limits=1, user_api="blas")
def estimate_zoom(path: Path | str, *, progress: Progress = _SILENT) -> ZoomEstimate:
    """The lens of each frame of a video, or of a folder of its frames. Raises `Unknowable` if none is known."""
    footage = _open(Path(path), progress)
    keys = track_video(_every_frame(footage, progress))
    lenses, sigmas = solve_zoom(keys, progress)
    intrinsics = SquarePixels.of(footage).intrinsics(lenses, keys.tracks.size)
    return ZoomEstimate(
        _name(footage.path), footage.width, footage.height, intrinsics, sigmas * intrinsics[:, 0]
    )


def _open(path: Path, progress: Progress) -> Footage:
    footage = open_footage(path, progress)
    if min(footage.width, footage.height) < _MIN_SIDE_PX:
        raise InfluxError(
            f"{path.name} has pictures of {footage.width}×{footage.height}. Give at least {_MIN_SIDE_PX} px a side."
        )
    if footage.count < degeneracy.MIN_VIEWS:
        raise degeneracy.too_few_views(footage.count)
    return footage


def _check_one_zoom(footage: Footage) -> None:
    """In separate photos a zoom can pass for travel, so EXIF is believed where it tells of one."""
    for kind in range(2):
        told = sorted((photo.zoom[kind], photo.path.name) for photo in footage.photos if photo.zoom[kind] > 0)
        if told and told[-1][0] > _SAME_ZOOM * told[0][0]:
            ends = " and ".join(f"{mm:g} mm ({name})" for mm, name in (told[0], told[-1]))
            raise Unknowable(
                f"These photos were taken at focal lengths between {ends}. Give those of one only."
            )


def _chosen(footage: Footage, progress: Progress) -> Iterator[Picture]:
    few = footage.count <= (_MAX_PHOTOS if footage.photos else MAX_VIEWS)
    wanted = list(range(footage.count))
    if not few:
        keys = track_video(_every_frame(footage, progress))
        check_no_zoom(keys, progress)
        wanted = choose_frames(keys).tolist()
    for image in footage.pictures(progress if few else _SILENT):
        if image.index in wanted:
            yield replace(image, grey=SquarePixels.of(footage).applied(image.grey, _MATCHING_SIDE_PX))
        if image.index > wanted[-1]:
            break


def _every_frame(footage: Footage, progress: Progress) -> Iterator[Grey]:
    expected = 0
    for image in footage.pictures(progress):
        grey = SquarePixels.of(footage).applied(image.grey, _TRACKING_SIDE_PX)
        # A damaged photo keeps its number, as a blank frame.
        yield from [np.zeros_like(grey)] * (image.index - expected)
        yield grey
        expected = image.index + 1
    if not expected:
        raise InfluxError(f"None of the pictures in {footage.path} can be read. Copy them again.")


def _name(path: Path) -> str:
    """What `score` calls the video: a rendered folder's name, or else the file's."""
    path = path.resolve()
    if path.name in (layout.IMAGE, layout.PREVIEW) or (
        path.is_file() and (path.parent / layout.CAMVIEW).is_dir()
    ):
        return path.parent.name
    return path.name if path.is_dir() else path.stem
