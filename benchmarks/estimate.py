"""`influx-rig estimate` beside plain pycolmap, on real photos and on our renders.

python benchmarks/estimate.py --out DIR [--part fountain|hard|clips|cuts|wild|room|speed]... [--tuning]

The renders and pycolmap's results are kept in DIR and used again; delete DIR/plain to time pycolmap anew. Our
side runs as the command, so its times include starting Python. The exit status is 1 if a target for accuracy
or scaling is missed. Wall times depend on the machine, and are only printed.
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
import pycolmap

from influx_addon.dataset import layout
from influx_addon.dataset.ground_truth import read_truth
from influx_addon.dataset.sidecars import as_label, read_sidecar
from influx_addon.scoring.trajectory import trajectory_errors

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


def clips(out: Path, _: str) -> Targets:
    """Footage whose lens is fixed. `estimate` gives the same solution with `--zoom` or without."""
    heading("Footage", "fx", "Stated σ", "True fx", "Model", "CPU s")
    for path, truth in cases.FIXED_LENSES:
        run = ours(path)
        fx, sigma, model = map((run.result or {}).get, ("fx", "focal_sigma_px", "model"))
        row(
            path.name,
            *((f"{fx:.1f}", f"{sigma:.1f}") if fx else ("none", "")),
            truth or "",
            model,
            f"{run.cpu_s:.0f}",
        )
        yield (
            f"{path.name}: one lens{', within 3σ' * bool(truth)}",
            bool(fx) and abs(fx - (truth or fx)) < 3 * sigma,
        )


def cuts(out: Path, seeds: str) -> Targets:
    """Only the ratio is known, so each clip's level is taken from its median."""
    heading(
        "Clip, first frame, zoom", "Within 5%", "Worst", "Marked as failed", "Focal length given", "CPU s"
    )
    pooled = []
    for case in cases.CUTS[seeds]:
        video, zooms = cases.cut_zoom(out / "cuts", *case)
        run = ours(video, "--zoom")
        found = run.result or dict.fromkeys(("zoom_ratio", "fx"), [None] * len(zooms))
        ratios = np.array(found["zoom_ratio"], float) / zooms
        pooled.append(error := errors(ratios, np.nanmedian(ratios)))
        shares = (error <= 0.05).mean(), error[np.isfinite(error)].max(initial=0), np.isinf(error).mean()
        given = np.mean([fx is not None for fx in found["fx"]])
        row(video.stem, *(percent(share, 1) for share in (*shares, given)), f"{run.cpu_s:.0f}")
    error = np.concatenate(pooled)
    within, wrong = (error <= 0.05).mean(), (np.isfinite(error) & (error > WRONG)).mean()
    yield f"Cut zooms: 90% of frames within 5% ({within:.1%})", within >= 0.9
    yield f"Cut zooms: under 1% over 10% off and not marked ({wrong:.1%})", wrong < 0.01


def wild(out: Path, seeds: str) -> Targets:
    error, theirs, paths = _rendered(out, cases.WILD[seeds], "wild")
    yield "Wild: within 10% on 85% of frames", (error <= WRONG).mean() >= 0.85
    yield "Wild: half of pycolmap's median error", solved_median(error) <= solved_median(theirs) / 2
    yield (
        f"Wild: a median trajectory error under 1% of the path ({np.median(paths):.2f}%)",
        np.median(paths) < 1,
    )


def room(out: Path, seeds: str) -> Targets:
    error = _rendered(out, cases.ROOMS[seeds], cases.PLAIN_LENS)[0]
    yield "A zoom in a room: within 10% on 95% of frames", (error <= WRONG).mean() >= 0.95


def _rendered(
    out: Path, chosen: list[tuple[str, int]], preset: str
) -> tuple[np.ndarray, np.ndarray, list[float]]:
    """All frames' errors, pycolmap's, and the trajectory error of each camera that travels."""
    columns = "Within 10%", "Median error", "Failed"
    heading("Video", *columns, "Within 2σ", "Trajectory", *(f"pycolmap: {name.lower()}" for name in columns))
    pooled, paths = [], []
    for world, seed in chosen:
        video = cases.small_video(out / "videos", world, seed, preset)
        name, truth = video.parent.name, true_focals(video.parent)
        found = ours(video, "--zoom", "--colmap", str(out / "models" / name)).result
        base = plain.kept(out / "plain" / f"{name}.json", plain.zoom_focals, video)["result"]
        path = trajectory_percent(video.parent, out / "models" / name) if found else np.inf
        found = found or dict.fromkeys(("fx", "focal_sigma_px"), [None] * len(truth))
        given = range(0, len(truth), plain.ZOOM_STEP)
        sigma = np.array(found["focal_sigma_px"], float) / truth
        theirs = errors([base.get(str(frame)) for frame in given], truth[given])
        pooled.append((errors(found["fx"], truth), sigma, theirs))
        paths += [] if path is None else [path]
        zoom_row(name, *pooled[-1], "tripod" if path is None else percent(path / 100))
    error, sigma, theirs = map(np.concatenate, zip(*pooled, strict=True))
    zoom_row("All", error, sigma, theirs, percent(np.median(paths) / 100))
    return error, theirs, paths


def trajectory_percent(video: Path, model: Path) -> float | None:
    truth = np.array(
        [as_label(read_sidecar(path)).T for path in sorted((video / layout.CAMVIEW).glob("*.npz"))]
    )
    found = np.full_like(truth, np.nan)
    for image in pycolmap.Reconstruction(model).images.values():
        found[int(Path(image.name).stem)] = [*image.cam_from_world().inverse().matrix(), (0, 0, 0, 1)]
    return trajectory_errors(truth, found).ate_percent


def solved_median(error: np.ndarray) -> float:
    return float(np.median(error[np.isfinite(error)])) if np.isfinite(error).any() else np.inf


def zoom_row(name: str, error: np.ndarray, sigma: np.ndarray, theirs: np.ndarray, path: str) -> None:
    def figures(each: np.ndarray) -> list[str]:
        shares = (each <= WRONG).mean(), solved_median(each), np.isinf(each).mean()
        return [percent(share, 1) for share in shares]

    covered = (error <= 2 * sigma).sum() / max(np.isfinite(error).sum(), 1)
    row(name, *figures(error), percent(covered, 1), path, *figures(theirs))


def speed(out: Path, _: str) -> Targets:
    heading("Frames of 1280×720", "Solved", "CPU s", "Wall s", "GB")
    runs = []
    for count in (240, 2400):
        run = ours(cases.there_and_back(cases.FOOTAGE / "dog.mp4", count, out / f"dog-{count}.mp4"), "--zoom")
        solved = count - len(run.result["failed"]) if run.result else 0
        row(count, solved, f"{run.cpu_s:.0f}", f"{run.wall_s:.0f}", f"{run.peak_gb:.2f}")
        runs.append(run)
    ratio = runs[1].cpu_s / runs[0].cpu_s
    yield f"Ten times the frames: at most 12 times the CPU time ({ratio:.1f})", ratio <= 12


def main() -> None:
    parts = {part.__name__: part for part in (fountain, hard, clips, cuts, wild, room, speed)}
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
