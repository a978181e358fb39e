"""Every camera's video, in reels of a few seconds, so that a run can stop and go on."""

import os
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

import numpy as np

from ..arrays import Floats
from ..io.atomic import whole_file
from ..io.video import encoder, join_movies
from ..progress import Progress
from . import files
from .compositing.bodies import Body, bodies_at
from .compositing.canvas import Pixels
from .compositing.compositor import Painter
from .compositing.plates import Light
from .compositing.shadow_maps import shadows_of
from .plan import Plan

REEL_FRAMES = 300
# At a preview's 18, compression alone moves a marker by up to a tenth of a pixel.
_CRF = 13

Retrace = Callable[[Sequence[Body]], list[Pixels]]
"""Gives every camera's canvas by other means than its painter."""


def film(
    plan: Plan,
    painters: Sequence[Painter],
    light: Light,
    work: Path,
    progress: Progress,
    retrace: Retrace | None = None,
) -> int:
    """Make the reels that `work` lacks. Returns how many frames that took."""
    missing = [reel for reel in _reels(plan) if not _boxes_path(work, reel).exists()]
    left = sum(map(len, missing))
    done = plan.frames - left
    progress.count("Filming", done, plan.frames)
    for reel in missing:
        boxes = []
        with ExitStack() as stack:
            paths = [_reel_path(work, reel, camera) for camera in range(len(painters))]
            partials = [stack.enter_context(whole_file(path)) for path in paths]
            movies = [stack.enter_context(encoder(path, plan.fps, crf=_CRF)) for path in partials]
            for pictures, found in stack.enter_context(
                closing(frames_of(plan, painters, light, reel, retrace))
            ):
                for add, picture in zip(movies, pictures, strict=True):
                    add(picture)
                boxes.append(found)
                done += 1
                progress.count("Filming", done, plan.frames)
        # The boxes come last, and so mark the reel as whole.
        with whole_file(_boxes_path(work, reel)) as partial, partial.open("wb") as file:
            np.save(file, np.array(boxes, np.float32))
    return left


def frames_of(
    plan: Plan,
    painters: Sequence[Painter],
    light: Light,
    frames: Sequence[int],
    retrace: Retrace | None = None,
) -> Generator[tuple[list[Pixels], Floats], None, None]:
    """For each frame every camera's picture, and the boxes as (people, cameras, 4)."""
    with ThreadPoolExecutor(min(len(painters), os.cpu_count() or 1)) as pool:
        for bodies in bodies_at(plan.figures, plan.walks, light, np.array(frames) / plan.fps):
            paint = partial(Painter.paint, bodies=bodies, shadows=shadows_of(bodies, light))
            canvases, boxes = zip(*pool.map(paint, painters), strict=True)
            shown = retrace(bodies) if retrace else canvases
            yield (
                [painter.canvas.frame(one) for painter, one in zip(painters, shown, strict=True)],
                np.stack(boxes, axis=1),
            )


def assemble(plan: Plan, work: Path, folder: Path) -> Floats:
    """Join the reels into the videos of `folder`, and write its labels. Returns all boxes."""
    reels = _reels(plan)
    for camera in range(len(plan.sensors)):
        join_movies([_reel_path(work, reel, camera) for reel in reels], files.video_path(folder, camera))
    boxes = np.concatenate([np.load(_boxes_path(work, reel)) for reel in reels])
    files.write_labels(folder, plan.labels(boxes))
    return boxes


def _reels(plan: Plan) -> list[range]:
    return [range(plan.frames)[start : start + REEL_FRAMES] for start in range(0, plan.frames, REEL_FRAMES)]


def _reel_path(work: Path, reel: range, camera: int) -> Path:
    return work / files.camera_name(camera) / f"{reel.start:06}.mp4"


def _boxes_path(work: Path, reel: range) -> Path:
    return work / f"{reel.start:06}.npy"
