"""One worker for each GPU, after the kernels have been compiled once."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from ..blender.loading import load_blender
from ..dataset.catalog import distorts, stable_hash
from ..errors import InfluxError
from ..io.locking import locked
from ..preset.files import as_data
from ..preset.schema import Preset
from ..progress import Progress
from .jobs import Job
from .processes import Listener, WorkerPool
from .store import BatchStore

_VISIBLE = {
    "OPTIX": "CUDA_VISIBLE_DEVICES",
    "CUDA": "CUDA_VISIBLE_DEVICES",
    "HIP": "HIP_VISIBLE_DEVICES",
    "ONEAPI": "ZE_AFFINITY_MASK",
}


def gpu_slots(
    workers: WorkerPool, store: BatchStore, jobs: Sequence[Job], listener: Listener
) -> list[dict[str, str]]:
    """For each GPU that the jobs can use, the variables that show a worker that one alone."""
    wanting = {job.place: job.preset for job in jobs if job.preset.render.device != "cpu"}
    # Distortion runs on kernels of its own.
    presets = list({distorts(as_data(preset)): preset for preset in wanting.values()}.values())
    if not presets:
        return []
    task = partial(prepare_gpus, presets, store.hidden("kernels"))
    return slots_for(*workers.call(task, {}, listener, store.hidden("logs") / "gpus.log"))


def slots_for(backend: str, count: int) -> list[dict[str, str]]:
    if count < 2 or backend not in _VISIBLE:
        return [{}] * min(count, 1)
    variable = _VISIBLE[backend]
    # Slurm, or the user, may already have narrowed the machine's GPUs down.
    allowed = os.environ[variable].split(",") if os.environ.get(variable) else map(str, range(count))
    return [{variable: gpu.strip()} for gpu in allowed][:count]


def prepare_gpus(presets: Sequence[Preset], kernels: Path, progress: Progress) -> tuple[str, int]:
    """In a worker: find the GPUs and have their kernels compiled. Returns Cycles' backend and their number."""
    load_blender()
    from ..blender.render import warm_up

    backend, names = warm_up.find_gpus(presets[0].render.device)
    if names:
        progress.note(f"Preparing {', '.join(names)}. The first time, that can take ten minutes.")
        for preset in presets:
            kind = f"{warm_up.VERSION} {backend} {sorted(set(names))} {distorts(as_data(preset))}"
            # What keeps a preset from rendering, its videos will say themselves.
            with suppress(InfluxError):
                run_first_exclusively(
                    kernels, f"{stable_hash(kind):x}", partial(warm_up.warm_up_kernels, preset)
                )
    return backend, len(names)


def run_first_exclusively(folder: Path, name: str, fill_cache: Callable[[], None]) -> None:
    """Of all the processes that call this, one fills the cache while the rest wait. They then find it full."""
    with locked(folder, f"{name}.lock", wait=True):
        if not (folder / name).exists():
            fill_cache()
            (folder / name).touch()
            return
    # This machine may have a cache of its own.
    fill_cache()
