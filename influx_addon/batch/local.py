"""Videos on this machine. Each job of a Slurm array runs its share this way too."""

from collections.abc import Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from functools import partial
from itertools import cycle, islice
from queue import SimpleQueue

from ..dataset import layout
from ..errors import InfluxError
from .gpus import gpu_slots
from .jobs import Job, dependency_groups
from .monitor import BatchMonitor
from .processes import DiskFull, WorkerCrashed, WorkerPool
from .render_job import make_video
from .store import BatchStore

CRASHES_IN_A_ROW = 3
_REFRESH_S = 1.0


def run_locally(store: BatchStore, jobs: Sequence[Job], count: int | None, monitor: BatchMonitor) -> None:
    """Make the videos with `count` workers at a time. By default that is one per GPU, or else one."""
    with WorkerPool() as probe:
        slots = gpu_slots(probe, store, jobs, monitor.hear) or [{}]
    count = count or len(slots)
    free: SimpleQueue[Mapping[str, str]] = SimpleQueue()
    for slot in islice(cycle(slots), count):
        free.put(slot)

    def make_family(family: Sequence[Job]) -> None:
        slot = free.get()
        try:
            for job in family:
                _make(workers, store, job, slot, monitor)
        finally:
            free.put(slot)

    # The workers are killed first, so that the pool's threads end at once.
    with ThreadPoolExecutor(count) as pool, WorkerPool() as workers:
        running = {pool.submit(make_family, family) for family in dependency_groups(jobs)}
        while running:
            monitor.refresh()
            ended, running = wait(running, _REFRESH_S, FIRST_EXCEPTION)
            for future in ended:
                future.result()
    monitor.refresh()


def _make(
    workers: WorkerPool, store: BatchStore, job: Job, slot: Mapping[str, str], monitor: BatchMonitor
) -> None:
    """A crash is tried again for as long as the video gains frames."""
    crashes, most = 0, -1
    while True:
        try:
            workers.call(partial(make_video, store, job), slot, monitor.hear, store.log(job))
            return
        except DiskFull:
            raise
        except InfluxError as error:
            frames = sum(store.frames_done(job, kind) for kind in layout.KINDS)
            crashes, most = 1 if frames > most else crashes + 1, frames
            if not isinstance(error, WorkerCrashed) or crashes == CRASHES_IN_A_ROW:
                monitor.fail(job, " ".join(str(error).splitlines()))
                return
            monitor.note(f"{job.name}: {error}. Going on from its last frame.")
