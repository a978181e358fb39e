"""Every camera's video, in segments of a few seconds, so that a run can stop and go on."""

import os
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

import numpy as np

from ..arrays import Floats
from ..io.atomic import atomic_write
from ..io.video import concatenate_videos, encoder
from ..progress import Progress
from . import files
from .compositing.bodies import Body, bodies_at
from .compositing.canvas import Pixels
from .compositing.compositor import Compositor
from .compositing.plates import Light
from .compositing.shadow_maps import shadow_maps_of
from .plan import Plan

SEGMENT_FRAMES = 300
# At a preview's 18, compression alone moves a marker by up to a tenth of a pixel.
_CRF = 13

Retrace = Callable[[Sequence[Body]], list[Pixels]]
"""Gives every camera's canvas by other means than its compositor."""


def render_segments(
    plan: Plan,
    compositors: Sequence[Compositor],
    light: Light,
    work: Path,
    progress: Progress,
    retrace: Retrace | None = None,
) -> int:
    """Make the segments that `work` lacks. Returns how many frames that took."""
    missing = [segment for segment in _segments(plan) if not _boxes_path(work, segment).exists()]
    left = sum(map(len, missing))
    done = plan.frames - left
    progress.count("Filming", done, plan.frames)
    for segment in missing:
        boxes = []
        with ExitStack() as stack:
            paths = [_segment_path(work, segment, camera) for camera in range(len(compositors))]
            partials = [stack.enter_context(atomic_write(path)) for path in paths]
            movies = [stack.enter_context(encoder(path, plan.fps, crf=_CRF)) for path in partials]
            for images, found in stack.enter_context(
                closing(frames_of(plan, compositors, light, segment, retrace))
            ):
                for add, image in zip(movies, images, strict=True):
                    add(image)
                boxes.append(found)
                done += 1
                progress.count("Filming", done, plan.frames)
        # The boxes come last, and so mark the segment as whole.
        with atomic_write(_boxes_path(work, segment)) as partial, partial.open("wb") as file:
            np.save(file, np.array(boxes, np.float32))
    return left


def frames_of(
    plan: Plan,
    compositors: Sequence[Compositor],
    light: Light,
    frames: Sequence[int],
    retrace: Retrace | None = None,
) -> Generator[tuple[list[Pixels], Floats], None, None]:
    """For each frame every camera's image, and the boxes as (people, cameras, 4)."""
    with ThreadPoolExecutor(min(len(compositors), os.cpu_count() or 1)) as pool:
        for bodies in bodies_at(plan.figures, plan.walks, light, np.array(frames) / plan.fps):
            paint = partial(Compositor.paint, bodies=bodies, shadows=shadow_maps_of(bodies, light))
            canvases, boxes = zip(*pool.map(paint, compositors), strict=True)
            shown = retrace(bodies) if retrace else canvases
            framed = [
                compositor.canvas.frame(one) for compositor, one in zip(compositors, shown, strict=True)
            ]
            yield framed, np.stack(boxes, axis=1)


def assemble(plan: Plan, work: Path, folder: Path) -> Floats:
    """Join the segments into the videos of `folder`, and write its labels. Returns all boxes."""
    segments = _segments(plan)
    for camera in range(len(plan.sensors)):
        concatenate_videos(
            [_segment_path(work, segment, camera) for segment in segments], files.video_path(folder, camera)
        )
    boxes = np.concatenate([np.load(_boxes_path(work, segment)) for segment in segments])
    files.write_labels(folder, plan.labels(boxes))
    return boxes


def _segments(plan: Plan) -> list[range]:
    return [
        range(plan.frames)[start : start + SEGMENT_FRAMES] for start in range(0, plan.frames, SEGMENT_FRAMES)
    ]


def _segment_path(work: Path, segment: range, camera: int) -> Path:
    return work / files.camera_name(camera) / f"{segment.start:06}.mp4"


def _boxes_path(work: Path, segment: range) -> Path:
    return work / f"{segment.start:06}.npy"
