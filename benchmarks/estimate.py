"""`influx-rig estimate` beside plain pycolmap, on real photos and on our renders.

python benchmarks/estimate.py --out DIR [--part fountain|hard|zoom|long]... [--tuning]

The renders and pycolmap's results are kept in DIR and used again; delete DIR/plain to time pycolmap anew. Our
side runs as the command, so its times include starting Python. The exit status is 1 if a target for accuracy,
memory or scaling is missed. Wall times depend on the machine, and are only printed.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import estimate_cases as cases
import estimate_plain as plain
import numpy as np

from influx_addon.dataset.ground_truth import read_truth

WRONG = 0.1
Targets = Iterator[tuple[str, bool]]


@dataclass(frozen=True)
class Run:
    result: dict[str, Any] | None
    cpu_s: float
    wall_s: float
    peak_gb: float


def ours(footage: Path, *options: str) -> Run:
    command, start = (
        [sys.executable, "-m", "influx_addon", "estimate", str(footage), "--json"],
        time.perf_counter(),
    )
    with subprocess.Popen(
        [*command, *options], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as child:
        last = child.stdout.read().splitlines()[-1]
        _, status, usage = os.wait4(child.pid, 0)
    if status and not last.startswith("influx-rig: "):
        sys.exit(f"estimate crashed on {footage}: {last}")
    result = None if status else json.loads(last)
    return Run(result, usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss / 1e6)


def true_focals(folder: Path) -> np.ndarray:
    return next(iter(read_truth(folder, (0, 0)).values())).intrinsics[:, 0]


def errors(found: Any, truth: Any) -> np.ndarray:
    """Relative and unsigned. No answer is an infinite error."""
    return np.nan_to_num(np.abs(np.array(found, float) / truth - 1), nan=np.inf)


def percent(share: float, places: int = 2) -> str:
    return f"{share:.{places}%}" if np.isfinite(share) else "none"


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def shared_heading(first: str) -> None:
    heading(first, "Error", "Stated σ", "CPU s", "Wall s", "pycolmap's error", "CPU s", "Wall s")


def shared_row(name: str, photos: Path, truth: float, cache: Path) -> tuple[float, float, float]:
    """Our error, our σ and pycolmap's error."""
    run, base = ours(photos), plain.kept(cache, plain.shared_focal, photos)
    error, theirs = errors([run.result and run.result["fx"], base["result"]], truth)
    sigma = run.result["focal_sigma_px"] / run.result["fx"] if run.result else np.inf
    times = [f"{seconds:.0f}" for seconds in (run.cpu_s, run.wall_s, base["cpu_s"], base["wall_s"])]
    row(name, percent(error), percent(sigma), *times[:2], percent(theirs), *times[2:])
    return error, sigma, theirs


def fountain(out: Path, _: str) -> Targets:
    shared_heading("fountain-P11")
    for (name, photos, truth), most in zip(
        cases.fountain_sets(out / "fountain"), (0.003, 0.005, 0.005), strict=True
    ):
        error = shared_row(name, photos, truth, out / "plain" / f"{photos.name}.json")[0]
        yield f"fountain-P11, {name}: within {most:.1%}", error <= most


def hard(out: Path, seeds: str) -> Targets:
    folders = [cases.hard_set(out / "hard", *case) for case in cases.HARD[seeds]]
    shared_heading("World, focal/width, seed")
    error, sigma, theirs = np.transpose(
        [
            shared_row(f.name, f / "Image", true_focals(f)[0], out / "plain" / f"{f.name}.json")
            for f in folders
        ]
    )
    heading(
        f"Of {len(folders)} sets", "No answer", "Over 10% off", "Median error", "Median where both answer"
    )
    both = np.isfinite(error + theirs)
    for name, each in (("Ours", error), ("pycolmap", theirs)):
        none = np.isinf(each).sum()
        row(name, none, (each > WRONG).sum() - none, percent(np.median(each)), percent(np.median(each[both])))
    ratios = error[np.isfinite(error)] / sigma[np.isfinite(error)]
    print(
        f"\nWithin 2σ: {(ratios <= 2).sum()} of {len(ratios)} answers. The worst is at {ratios.max(initial=0):.1f}σ."
    )
    yield "Hard sets: half of pycolmap's failures", (error > WRONG).sum() <= (theirs > WRONG).sum() / 2
    yield (
        "Hard sets: half its median error, where both answer",
        np.median(error[both]) <= np.median(theirs[both]) / 2,
    )


def zoom(out: Path, seeds: str) -> Targets:
    videos = [(cases.zoom_video(out / "zoom", name, preset), preset) for name, preset in cases.ZOOM[seeds]]
    columns = "Within 10%", "Median error", "Failed"
    heading(
        "Video",
        *columns,
        "Within 2σ",
        "CPU s",
        "Wall s",
        "GB",
        *(f"pycolmap: {c.lower()}" for c in columns),
        "CPU s",
    )
    pooled, peak_gb = [], 0.0
    for video, preset in videos:
        name, truth, run = video.parent.name, true_focals(video.parent), ours(video, "--zoom")
        base = plain.kept(out / "plain" / f"{name}.json", plain.zoom_focals, video)
        found = run.result or dict.fromkeys(("fx", "focal_sigma_px"), [None] * len(truth))
        given = range(0, len(truth), plain.ZOOM_STEP)
        results = (
            errors(found["fx"], truth),
            np.array(found["focal_sigma_px"], float) / truth,
            errors([base["result"].get(str(frame)) for frame in given], truth[given]),
        )
        costs = f"{run.cpu_s:.0f}", f"{run.wall_s:.0f}", f"{run.peak_gb:.2f}", f"{base['cpu_s']:.0f}"
        zoom_row(name if preset == cases.PLAIN_LENS else f"{name}, distorted", *results, costs)
        pooled += [results] * (preset == cases.PLAIN_LENS)
        peak_gb = max(peak_gb, run.peak_gb)
    error, sigma, theirs = map(np.concatenate, zip(*pooled, strict=True))
    zoom_row("All without distortion", error, sigma, theirs, ("",) * 4)
    yield "Zoom: within 10% on 90% of frames", (error <= WRONG).mean() >= 0.9
    yield "Zoom: half of pycolmap's median error", solved_median(error) <= solved_median(theirs) / 2
    yield "Zoom: under 4 GB", peak_gb < 4


def solved_median(error: np.ndarray) -> float:
    return float(np.median(error[np.isfinite(error)])) if np.isfinite(error).any() else np.inf


def zoom_row(
    name: str, error: np.ndarray, sigma: np.ndarray, theirs: np.ndarray, costs: tuple[str, ...]
) -> None:
    def figures(each: np.ndarray) -> list[str]:
        return [
            percent((each <= WRONG).mean(), 1),
            percent(solved_median(each)),
            percent(np.isinf(each).mean(), 1),
        ]

    covered = (error <= 2 * sigma).sum() / max(np.isfinite(error).sum(), 1)
    row(name, *figures(error), percent(covered, 1), *costs[:3], *figures(theirs), costs[3])


def long(out: Path, seeds: str) -> Targets:
    video = cases.zoom_video(out / "zoom", *cases.LONG[seeds])
    truth, runs = true_focals(video.parent), []
    heading("Frames", "Within 10%", "CPU s", "Wall s", "GB")
    for times in (1, 10):
        run = ours(
            cases.there_and_back(video, times, out / "long" / f"{video.parent.name}-{times}.mp4"), "--zoom"
        )
        error = errors(
            run.result and run.result["fx"], np.concatenate([truth[:: (-1) ** n] for n in range(times)])
        )
        row(
            len(error),
            percent((error <= WRONG).mean(), 1),
            f"{run.cpu_s:.0f}",
            f"{run.wall_s:.0f}",
            f"{run.peak_gb:.2f}",
        )
        runs.append(run)
    ratio = runs[1].cpu_s / runs[0].cpu_s
    yield f"Ten times the frames: at most 15 times the CPU time ({ratio:.1f})", ratio <= 15


def main() -> None:
    parts = {part.__name__: part for part in (fountain, hard, zoom, long)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="where renders and results are kept"
    )
    parser.add_argument("--part", action="append", choices=parts, help="run only this part")
    parser.add_argument("--tuning", action="store_true", help="use the seeds that the method was tuned on")
    arguments = parser.parse_args()
    seeds = "tuning" if arguments.tuning else "report"
    targets = [target for name in arguments.part or parts for target in parts[name](arguments.out, seeds)]
    print()
    for target, met in targets:
        print(f"{'met   ' if met else 'MISSED'} {target}")
    sys.exit(0 if all(met for _, met in targets) else 1)


if __name__ == "__main__":
    main()
