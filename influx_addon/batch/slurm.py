"""Videos as one Slurm job array, through submitit."""

import getpass
import math
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import submitit
from submitit.core.utils import FailedJobError, FailedSubmissionError

from ..dataset.catalog import stable_hash
from ..errors import InfluxError
from ..progress import TerminalProgress
from .jobs import Job, pack
from .local import run_locally
from .monitor import BatchMonitor
from .recipe import Slurm
from .store import BatchStore

_REQUEUES = 20
_LONGEST_PAUSE_S = 30


class ArrayTask(submitit.helpers.Checkpointable):
    """One job of the array. When it is pre-empted or out of time, submitit queues it again and it resumes."""

    def __call__(self, store: BatchStore, jobs: Sequence[Job]) -> None:
        # The one place that every node is known to see.
        os.environ.setdefault("CUDA_CACHE_PATH", str(store.hidden("kernels") / "cuda"))
        jobs = [job for job in jobs if not store.finished_record(job)]
        monitor = BatchMonitor(store, jobs, TerminalProgress(sys.stderr))
        try:
            if jobs:
                run_locally(store, jobs, None, monitor)
        except InfluxError as error:
            for job in jobs:
                if job.name not in monitor.failures and not store.folder(job).exists():
                    monitor.fail(job, str(error))
        if monitor.failures:
            raise InfluxError("; ".join(f"{name}: {cause}" for name, cause in monitor.failures.items()))


def run_on_slurm(store: BatchStore, jobs: Sequence[Job], settings: Slurm, monitor: BatchMonitor) -> None:
    """Submit the videos and wait. Ctrl-C cancels them; if this process is killed, they go on without it."""
    if not shutil.which("sbatch"):
        raise InfluxError("--slurm needs Slurm's sbatch, which this machine lacks. Run it on a login node.")
    name = job_name(store)
    try:
        if _queued(name):
            monitor.note(f"Waiting for the Slurm jobs of an earlier run, named {name}")
            _wait(name, monitor)
            jobs = [job for job in jobs if not store.finished_record(job)]
        if jobs:
            store.forget("failures")
            monitor.note(_submit(store, jobs, settings))
            _wait(name, monitor)
    except KeyboardInterrupt:
        subprocess.run(["scancel", *_ours(name)], check=False)
        raise
    silent = f"its Slurm job ended early, perhaps cancelled or out of memory (see {store.hidden('slurm')})"
    monitor.failures |= {job.name: store.failure(job) or silent for job in jobs}


def job_name(store: BatchStore) -> str:
    """The same for every run on one folder."""
    return f"influx-{stable_hash(str(store.root.resolve())) % 16**10:010x}"


def sbatch_options(settings: Slurm) -> dict[str, Any]:
    return {
        "partition": settings.partition,
        "account": settings.account,
        "qos": settings.qos,
        "constraint": settings.constraint,
        "gres": f"gpu:{settings.gpus}" if settings.gpus else None,
        "cpus_per_task": settings.cpus,
        "mem": f"{math.ceil(settings.memory_gb * 1024)}M",
        "time": math.ceil(settings.hours * 60),
        "array_parallelism": settings.concurrency,
        # Since Slurm 22.05 a step does not inherit this from its job.
        "srun_args": [f"--cpus-per-task={settings.cpus}"],
        "stderr_to_stdout": True,
        # Where the cluster's JobRequeue is 0, a job that did not ask for this cannot be queued again.
        "additional_parameters": {"requeue": True},
    }


def require_gpu(job: Job) -> Job:
    """A job that was given a GPU and cannot find it would spend its hours on the CPU."""
    if job.preset.render.device != "auto":
        return job
    return replace(job, preset=job.preset.changed({"render.device": "gpu"}))


def _submit(store: BatchStore, jobs: Sequence[Job], settings: Slurm) -> str:
    shares = pack([require_gpu(job) if settings.gpus else job for job in jobs], settings.array_limit)
    executor = submitit.SlurmExecutor(store.hidden("slurm"), max_num_timeout=_REQUEUES)
    executor.update_parameters(job_name=job_name(store), **sbatch_options(settings))
    try:
        submitted = executor.map_array(ArrayTask(), [store] * len(shares), shares)
    except (FailedJobError, FailedSubmissionError) as error:
        raise InfluxError(
            f"Slurm refused the jobs ({str(error).strip()}). Check the recipe's slurm keys."
        ) from error
    array = submitted[0].job_id.partition("_")[0]
    return f"Submitted Slurm job {array}, an array of {len(shares)}. Its logs are in {store.hidden('slurm')}"


def _ours(name: str) -> list[str]:
    return [f"--name={name}", f"--user={getpass.getuser()}"]


def _queued(name: str) -> bool | None:
    """None if Slurm does not answer. This asks squeue, since submitit's sacct needs accounting to be on."""
    answer = subprocess.run(
        ["squeue", "--noheader", "--format=%i", *_ours(name)], capture_output=True, check=False
    )
    return None if answer.returncode else bool(answer.stdout.strip())


def _wait(name: str, monitor: BatchMonitor) -> None:
    started = time.monotonic()
    while (queued := _queued(name)) is not False:
        if queued is None:
            monitor.note("Slurm does not answer. Still waiting for it.")
        monitor.refresh()
        time.sleep(min(1 + (time.monotonic() - started) / 20, _LONGEST_PAUSE_S))
    monitor.refresh()
