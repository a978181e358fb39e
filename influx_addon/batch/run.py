"""A run of a recipe on a folder: find what is left to do, have it done, and list what failed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ..dataset import layout
from ..dataset.provenance import last_saved, place_of
from ..dataset.record import read_record
from ..errors import InfluxError
from ..io.locking import locked
from ..io.outputs import check_writable, existing
from ..progress import Progress
from .jobs import Job, plan_jobs, trial_of
from .local import run_locally
from .monitor import BatchMonitor
from .recipe import Recipe
from .scene_inputs import scene_inputs
from .splits import SplitLists
from .store import BatchStore


@dataclass(frozen=True)
class Outcome:
    made: int
    kept: int
    failures: dict[str, str]
    """The cause for each video that is still unfinished."""


def finished_scenes(store: BatchStore, jobs: Sequence[Job]) -> dict[str, str]:
    """The fingerprint of the scene of each video that is finished."""
    records = ((job.name, store.finished_record(job)) for job in jobs)
    return {name: place_of(record) for name, record in records if record}


def run_batch(
    recipe: Recipe,
    root: Path,
    progress: Progress,
    *,
    workers: int | None = None,
    slurm: bool = False,
    overwrite: bool = False,
    limit: int | None = None,
) -> Outcome:
    """Make the recipe's videos that `root` lacks, or only those among a trial of `limit`."""
    store, jobs = BatchStore(root.absolute()), plan_jobs(recipe)
    if (root / layout.RECORD).exists():
        raise InfluxError(f"{root} holds a single video. Choose another folder for the dataset.")
    check_writable(root)
    sources = existing([*recipe.files, *{job.source.scene for job in jobs if job.source.is_file}])
    lists = SplitLists(store.root, frozenset(job.name for job in jobs), recipe.shares, sources, overwrite)
    wanted = trial_of(jobs, limit)
    with locked(store.root):
        # A trial does not end a whole run that was stopped.
        ends = len(wanted) == len(jobs) or not store.hidden("locks").exists()
        if overwrite:
            lists.check({})
            protected = cache(lambda: [*sources, *scene_inputs(store, jobs, progress)])
            for job in wanted:
                store.discard_if_different(job, protected)
        kept = finished_scenes(store, jobs)
        lists.check(kept)
        left = [job for job in wanted if job.name not in kept]
        _note_newer_scenes(store, [job for job in jobs if job.name in kept], progress)
        if others := store.other_videos(jobs):
            progress.note(
                f"The recipe lacks {len(others):,} of this folder's videos, such as {others[0]}. "
                f"{layout.ALL_SPLITS} leaves them out, but the loader reads them."
            )
        monitor = BatchMonitor(store, left, progress)
        if left:
            # By this folder, `verify` knows a batch that has not ended.
            store.hidden("locks").mkdir(parents=True, exist_ok=True)
            _withdraw_damaged(store, left)
            lists.write(kept)
            store.forget("failures")
            progress.note(f"Rendering {len(left):,} of {len(jobs):,} videos")
            if slurm:
                from .slurm import run_on_slurm

                run_on_slurm(store, left, recipe.slurm, monitor)
            else:
                run_locally(store, left, workers, monitor)
        made = finished_scenes(store, left)
        lists.write(kept | made)
        failures = {
            job.name: monitor.failures.get(job.name, "it lost files during the run")
            for job in left
            if job.name not in made
        }
        if ends and not failures:
            store.forget("failures", "logs", "locks")
    return Outcome(len(made), len(kept), failures)


def _note_newer_scenes(store: BatchStore, finished: Sequence[Job], progress: Progress) -> None:
    """Only a note: a save or a copy need not change a scene, and to open each would take a second."""
    newer = {
        saved: job
        for job in finished
        if job.source.is_file
        and (scene := Path(job.source.scene)).exists()
        and (saved := last_saved(read_record(store.folder(job)) or {}, scene)).stat().st_mtime
        > (store.folder(job) / layout.RECORD).stat().st_mtime
    }
    if newer:
        saved, job = next(iter(newer.items()))
        more = f", and so were {len(newer) - 1:,} more files" * (len(newer) > 1)
        progress.note(
            f"{saved.name} was saved after {job.name} was rendered{more}. "
            "Finished videos are kept. Delete them to render the new version."
        )


def _withdraw_damaged(store: BatchStore, jobs: Sequence[Job]) -> None:
    """At once, since a worker may not reach them for days."""
    for job in jobs:
        if store.folder(job).exists():
            with store.lock(job, wait=True):
                if not store.finished_record(job):
                    store.withdraw(job)
