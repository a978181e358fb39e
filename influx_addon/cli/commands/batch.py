"""`influx-rig batch`."""

import shutil
import time
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from ...batch.cost_estimate import estimate
from ...batch.jobs import Job, plan_jobs, trial_of
from ...batch.recipe import load_recipe
from ...batch.run import finished_scenes, run_batch
from ...batch.store import BatchStore
from ...errors import InfluxError
from ...progress import Progress, clock


def make_dataset(arguments: Namespace, progress: Progress) -> None:
    recipe = load_recipe(arguments.recipe, arguments.overrides)
    started = time.monotonic()
    if arguments.dry_run:
        _show_estimate(trial_of(plan_jobs(recipe), arguments.limit), arguments.out, progress)
        return
    outcome = run_batch(
        recipe,
        arguments.out,
        progress,
        workers=arguments.workers,
        slurm=arguments.slurm,
        overwrite=arguments.overwrite,
        limit=arguments.limit,
    )
    for name, cause in outcome.failures.items():
        progress.note(f"{name}: {cause}")
    done = f"Rendered {outcome.made:,} videos" + (f" and kept {outcome.kept:,}" if outcome.kept else "")
    progress.note(f"{done} in {clock(time.monotonic() - started)}: {arguments.out}")
    if failed := len(outcome.failures):
        total = failed + outcome.made + outcome.kept
        raise InfluxError(
            f"{failed:,} of {total:,} videos failed, as listed above. The same command tries them again."
        )


def _show_estimate(jobs: Sequence[Job], root: Path, progress: Progress) -> None:
    finished = finished_scenes(BatchStore(root), jobs)
    costs, gpus = estimate([job for job in jobs if job.name not in finished], progress)
    rows = [
        (cost.partition, cost.videos, cost.frames, cost.seconds / 3600, cost.size_bytes / 1e9)
        for cost in costs
    ]
    hours, size_gb = sum(row[3] for row in rows), sum(row[4] for row in rows)
    rows.append(("to do", len(jobs) - len(finished), sum(cost.frames for cost in costs), hours, size_gb))
    width = max(len("partition"), *(len(row[0]) for row in rows))
    print(f"{'partition':{width}} {'videos':>8} {'frames':>11} {'hours':>10} {'GB':>11}")
    for row in rows:
        print("{:{width}} {:8,} {:11,} {:10,.3f} {:11,.4f}".format(*row, width=width))
    device = "one GPU" if gpus else "the CPU"
    print(
        f"Hours are for {device} of this machine"
        + (f"; its {gpus} need {hours / gpus:,.1f}." if gpus > 1 else ".")
    )
    existing = next(place for place in (root, *root.absolute().parents) if place.exists())
    free_gb = shutil.disk_usage(existing).free / 1e9
    print(f"{root} has {free_gb:,.1f} GB free" + (", which is too little." if free_gb < size_gb else "."))
