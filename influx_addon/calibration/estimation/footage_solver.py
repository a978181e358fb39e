"""From a file to a solution: footage is tracked or matched, and each shot is solved as soon as it ends."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...dataset import layout
from ...dataset.footage import Footage, Grey
from ...errors import InfluxError
from ...io.tables import frame_ranges
from ...progress import Progress
from . import degeneracy
from .features.klt_tracking import track_shots
from .features.sift_matching import connected_components, match_images
from .features.track_refinement import refine_tracks
from .features.tracks import Tracks
from .focal_search import GRID
from .masks import Masks
from .sfm.bundle_adjustment import MIN_SHARED
from .sfm.priors import Prior
from .solution import Solution, in_footage, joined
from .solver import solve_shot
from .square_pixels import SquarePixels

_MATCHING_SIDE_PX, _TRACKING_SIDE_PX = 1600, 960
_MIN_SIDE_PX = 64
_MAX_PHOTOS, _MAX_MATCHED_FRAMES = 24, 16
_MIN_SHOT_FRAMES = 6
_USUAL_FOCAL_OF_SIDE = 0.9
_FULL_FRAME_DIAGONAL_MM = 43.27
# The equivalent is rounded and nominal. A video is also cropped, by an amount that its metadata leaves out.
_EXIF_SIGMA, _VIDEO_METADATA_SIGMA = 0.05, 0.2
_SAME_ZOOM = 1.02


def solve_footage(
    footage: Footage,
    mask: Path | str | None,
    progress: Progress,
    focals_px: Floats | None = None,
    on_scores: Callable[[Floats, Floats], None] = lambda *_: None,
) -> Solution:
    """`focals_px` are the values of fx to search from, and `on_scores` gets them with each shot's scores in px²."""
    if min(footage.width, footage.height) < _MIN_SIDE_PX:
        raise InfluxError(
            f"{footage.path.name} has pictures of {footage.width}×{footage.height}. "
            f"Give at least {_MIN_SIDE_PX} px a side."
        )
    if footage.count < degeneracy.MIN_VIEWS:
        raise degeneracy.too_few_views(footage.count)
    stretch, told = SquarePixels.of(footage), stated_focal(footage)
    usual = _USUAL_FOCAL_OF_SIDE * stretch.longer_px / stretch.x
    tried = GRID * stretch.longer_px / stretch.x if focals_px is None else focals_px
    parts: list[tuple[Ints, Solution]] = []
    refusal = degeneracy.blank()
    with _one_thread():
        for tracks in _shots(footage, mask, progress):
            scale = stretch.scale(tracks.size)
            prior = Prior(
                np.log((told[0] if told else usual) * stretch.x / scale), *(told[1:] if told else ())
            )
            try:
                solved = solve_shot(
                    tracks,
                    prior,
                    tried * stretch.x / scale,
                    progress,
                    lambda scores, scale=scale: on_scores(tried, scores * scale**2),  # type: ignore[misc]
                )
            except degeneracy.Unknowable as error:
                refusal = error
            except np.linalg.LinAlgError:
                refusal = degeneracy.no_rigid_scene()
            else:
                parts.append(
                    (solved.seen.frames, in_footage(solved, stretch, (footage.width, footage.height)))
                )
    if not parts:
        raise refusal
    solution = joined(_of_one_model(parts, progress), footage.count)
    return replace(
        solution, name=_name(footage.path), photos=tuple(each.path.name for each in footage.photos)
    )


def stated_focal(footage: Footage) -> tuple[float, float] | None:
    """fx as EXIF or a video's metadata has it, and its relative standard deviation."""
    told = [photo.zoom[1] for photo in footage.photos] or [footage.equivalent_mm]
    told = [mm for mm in told if 5 <= mm <= 5000]
    if not told or max(told) > _SAME_ZOOM * min(told):
        return None
    diagonal_px = float(np.hypot(footage.width, footage.height / footage.pixel_aspect))
    return told[
        0
    ] / _FULL_FRAME_DIAGONAL_MM * diagonal_px, _EXIF_SIGMA if footage.photos else _VIDEO_METADATA_SIGMA


def check_one_zoom(footage: Footage) -> None:
    """In separate photos a zoom can pass for travel, so EXIF is believed where it tells of one."""
    for kind in range(2):
        told = sorted((photo.zoom[kind], photo.path.name) for photo in footage.photos if photo.zoom[kind] > 0)
        if told and told[-1][0] > _SAME_ZOOM * told[0][0]:
            ends = " and ".join(f"{mm:g} mm ({name})" for mm, name in (told[0], told[-1]))
            raise degeneracy.Unknowable(
                f"These photos were taken at focal lengths between {ends}. Give those of one only."
            )


def _shots(footage: Footage, mask: Path | str | None, progress: Progress) -> Iterator[Tracks]:
    """Few pictures are matched as photos, and many are tracked as a video if they can be."""
    if footage.count > (_MAX_PHOTOS if footage.photos else _MAX_MATCHED_FRAMES):
        tracked = 0
        for tracks in track_shots(_pictures(footage, mask, _TRACKING_SIDE_PX, progress)):
            if tracks.views >= _MIN_SHOT_FRAMES:
                tracked += tracks.views
                yield tracks
        if tracked:
            return
    pictures = list(islice(_pictures(footage, mask, _MATCHING_SIDE_PX, progress), _MAX_PHOTOS))
    numbers, greys, masks = zip(*pictures, strict=True)
    tracks = refine_tracks(match_images(greys, masks, progress), greys, masks, progress)
    groups = connected_components(tracks.views, np.argwhere(tracks.shared() >= MIN_SHARED))
    views = np.flatnonzero(groups == np.bincount(groups).argmax())
    if 1 < len(views) < degeneracy.MIN_VIEWS:
        raise degeneracy.too_few_views(len(views), "the pictures that overlap are")
    if len(views) > 1:
        yield replace(tracks, frames=np.array(numbers)).in_views(views)


def _pictures(
    footage: Footage, mask: Path | str | None, side_px: int, progress: Progress
) -> Iterator[tuple[int, Grey, Bools | None]]:
    masks, grey = Masks(Path(mask), footage, progress) if mask else None, None
    for picture in footage.pictures(progress):
        grey = SquarePixels.of(footage).applied(picture.grey, side_px)
        yield picture.index, grey, masks.usable(picture.index, grey) if masks else None
    if grey is None:
        raise InfluxError(f"None of the pictures in {footage.path} can be read. Copy them again.")


def _of_one_model(parts: list[tuple[Ints, Solution]], progress: Progress) -> list[tuple[Ints, Solution]]:
    """The shots through a fisheye, or the others: whichever have more frames."""
    kinds = ([part for part in parts if part[1].cameras.model.perspective == kind] for kind in (True, False))
    fewer, more = sorted(kinds, key=lambda some: sum(len(frames) for frames, _ in some))
    if fewer:
        frames = frame_ranges(np.concatenate([frames for frames, _ in fewer]))
        progress.note(
            f"The footage mixes a fisheye with another lens. Cut out frames {frames} to solve them too."
        )
    return more


def _one_thread() -> AbstractContextManager[Any]:
    """The matrices are small. Threads gain nothing on them, and on busy cores they wait for each other for minutes."""
    try:
        from threadpoolctl import threadpool_limits
    except ImportError:
        return nullcontext()
    return threadpool_limits(limits=1, user_api="blas")  # type: ignore[no-any-return]


def _name(path: Path) -> str:
    """What `score` calls the video: a rendered folder's name, or else the file's."""
    path = path.resolve()
    if path.name in (layout.IMAGE, layout.PREVIEW) or (
        path.is_file() and (path.parent / layout.CAMVIEW).is_dir()
    ):
        return path.parent.name
    return path.name if path.is_dir() else path.stem
