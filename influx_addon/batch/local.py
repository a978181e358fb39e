"""Videos on this machine. Each job of a Slurm array runs its share this way too."""

from collections.abc import Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from functools import partial
from itertools import cycle, islice
from queue import SimpleQueue

from ..dataset import layout
from ..errors import InfluxError
from .gpus import gpu_slots
from .jobs import Job, families
from .monitor import Tally
from .processes import Crashed, DiskFull, Workers
from .render_job import make_video
from .store import Store

CRASHES_IN_A_ROW = 3
_REFRESH_S = 1.0


def run_locally(store: Store, jobs: Sequence[Job], count: int | None, tally: Tally) -> None:
    """Make the videos with `count` workers at a time. By default that is one per GPU, or else one."""
    with Workers() as probe:
        slots = gpu_slots(probe, store, jobs, tally.hear) or [{}]
    count = count or len(slots)
    free: SimpleQueue[Mapping[str, str]] = SimpleQueue()
    for slot in islice(cycle(slots), count):
        free.put(slot)

    def make_family(family: Sequence[Job]) -> None:
        slot = free.get()
        try:
            for job in family:
                _make(workers, store, job, slot, tally)
        finally:
            free.put(slot)

    # The workers are killed first, so that the pool's threads end at once.
    with ThreadPoolExecutor(count) as pool, Workers() as workers:
        running = {pool.submit(make_family, family) for family in families(jobs)}
        while running:
            tally.refresh()
            ended, running = wait(running, _REFRESH_S, FIRST_EXCEPTION)
            for future in ended:
                future.result()
    tally.refresh()


def _make(workers: Workers, store: Store, job: Job, slot: Mapping[str, str], tally: Tally) -> None:
    """A crash is tried again for as long as the video gains frames."""
    crashes, most = 0, -1
    while True:
        try:
            workers.call(partial(make_video, store, job), slot, tally.hear, store.log(job))
            return
        except DiskFull:
            raise
        except InfluxError as error:
            frames = sum(store.frames_done(job, kind) for kind in layout.KINDS)
            crashes, most = 1 if frames > most else crashes + 1, frames
            if not isinstance(error, Crashed) or crashes == CRASHES_IN_A_ROW:
                tally.fail(job, " ".join(str(error).splitlines()))
                return
            tally.note(f"{job.name}: {error}. Going on from its last frame.")
