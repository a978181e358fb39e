"""Hours and disk for a recipe, from a few frames of each of its entries."""

import math
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from ..dataset import layout
from ..errors import InfluxError
from ..preset.schema import DRAWN_AT_ONCE
from ..progress import Progress
from .gpus import gpu_slots
from .jobs import Job
from .processes import WorkerPool
from .render_job import make_video
from .store import BatchStore

_PROBE_FRAMES = 4
_PROBE_SCENES = 3
_CPU_PROBE_PIXELS = 480 * 270


@dataclass(frozen=True)
class Cost:
    """Of all the videos that one entry or variant of a recipe still needs, with one worker."""

    partition: str
    videos: int
    frames: int
    seconds: float
    size_bytes: float


def estimate(jobs: Sequence[Job], progress: Progress) -> tuple[list[Cost], int]:
    """The costs on this machine, and its number of GPUs. Nothing that the probes write is kept."""
    alike: dict[tuple[str, int], list[Job]] = {}
    drawn = dict.fromkeys(("video.seed", *DRAWN_AT_ONCE))
    for job in jobs:
        alike.setdefault((job.place, hash(job.preset.changed(drawn))), []).append(job)
    with tempfile.TemporaryDirectory(prefix="influx-probe-") as scratch, WorkerPool() as workers:
        store = BatchStore(Path(scratch))
        slots = gpu_slots(workers, store, jobs, lambda _, note: progress.note(note))
        return [_cost(workers, store, slots, group, progress) for group in alike.values()], len(slots)


def _cost(
    workers: WorkerPool,
    store: BatchStore,
    slots: Sequence[Mapping[str, str]],
    jobs: Sequence[Job],
    progress: Progress,
) -> Cost:
    first_of_each_scene = {job.source: job for job in reversed(jobs)}
    for job in list(reversed(first_of_each_scene.values()))[:_PROBE_SCENES]:
        progress.note(f"Probing {job.name}")
        try:
            seconds, size = _probe(workers, store, slots, job)
        except InfluxError as error:
            progress.note(f"{job.name} would fail: {error}")
        else:
            count = len(jobs)
            return Cost(job.partition, count, count * job.preset.video.frames, count * seconds, count * size)
    raise InfluxError(f"{jobs[0].place}: no scene that was tried here renders, so there is no estimate")


def _probe(
    workers: WorkerPool, store: BatchStore, slots: Sequence[Mapping[str, str]], job: Job
) -> tuple[float, float]:
    """The seconds and bytes of one whole video."""
    video = job.preset.video
    on_gpu = bool(slots) and job.preset.render.device != "cpu"
    shrink = 1 if on_gpu else min(1, math.sqrt(_CPU_PROBE_PIXELS / (video.width * video.height)))
    width, height = (max(4, round(side * shrink)) for side in (video.width, video.height))
    frames = min(video.frames, _PROBE_FRAMES)
    preset = job.preset.changed({"video.frames": frames, "video.width": width, "video.height": height})
    small = replace(job, preset=preset, sharers=(), lenses=())
    ticks: dict[str, list[float]] = {}

    def hear(kind: str, value: Any) -> None:
        if kind == "count":
            ticks.setdefault(value[0], []).append(value[1])

    started = time.monotonic()
    workers.call(partial(make_video, store, small), slots[0] if slots else {}, hear, store.log(small))
    probe_s = time.monotonic() - started
    # A task's first frame also loads the scene, so its pace comes from the others.
    frame_s = sum((times[-1] - times[1]) / max(len(times) - 2, 1) for times in ticks.values())
    pixels = video.width * video.height / (width * height)
    size = sum(
        path.stat().st_size * (1 if kind == layout.CAMVIEW else pixels)
        for kind in layout.KINDS
        for path in store.folder(small).glob(f"{kind}/*")
    )
    return probe_s + frame_s * (video.frames * pixels - frames), size * video.frames / frames
