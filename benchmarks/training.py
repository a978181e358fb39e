"""Renders two datasets, trains the example calibrator on each with three seeds, and scores it. It resumes.

python benchmarks/training.py --out DIR [--precision bf16] [--workers 2] [--data ../shared/data]
"""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from training_photos import SIZE, write_crops
from training_stages import AMOUNTS, CHECKOUT, PRESETS, read_times, render, run_module, timed

from influx_addon.arrays import Floats
from influx_addon.cli.columns import aligned
from influx_addon.dataset.catalog import find_videos
from influx_addon.dataset.ground_truth import read_truth
from influx_addon.dataset.submission import write_submission
from influx_addon.progress import TerminalProgress

sys.path.append(str(CHECKOUT))
from examples import predict, train

SEEDS = (0, 1, 2)
REAL = "real photos"
Result = dict[str, Any]


def check_unseen(out: Path) -> None:
    videos = find_videos(out / "data")
    for preset in PRESETS:
        frames = sum(v.frames for v in videos if v.split == "train" and v.name.startswith(f"{preset}/"))
        amount = AMOUNTS["train"]
        if frames != (amount.indoors + amount.nature) * amount.frames:
            sys.exit(f"{preset} has {frames} training frames, and not the number planned. Use a new --out.")
    if len({video.scene for video in videos}) != len({(video.scene, video.split) for video in videos}):
        sys.exit("A world lies in two splits")


def best_constant(truth: Path) -> float:
    """The fx that is within 10% of the most frames, found by looking at their labels."""
    focals = np.concatenate([video.intrinsics[:, 0] for video in read_truth(truth, SIZE).values()])
    # The best one can be lowered until it is about to lose a frame.
    guesses = 0.900001 * focals
    return float(guesses[(np.abs(guesses[:, None] / focals - 1) <= 0.1).sum(axis=1).argmax()])


def write_constant(truth: Path, path: Path) -> None:
    row = [*[best_constant(truth)] * 2, SIZE[0] / 2, SIZE[1] / 2, 0, 0, 0, 0]
    videos = read_truth(truth, SIZE).items()
    write_submission(((name, np.tile(row, (len(v.frames), 1))) for name, v in videos), path, "constant")


def recalls(results: dict[str, Result], preset: str, key: str = "fx", limit: str = "10") -> Floats:
    """One for each seed."""
    return np.array([results[f"{preset}-{seed}"]["recall"][key][limit] for seed in SEEDS])


def by_video(results: dict[str, Result], preset: str) -> dict[str, float]:
    """Each video's fx recall at 10%, as the mean over the seeds."""
    runs = [results[f"{preset}-{seed}"]["by_video"] for seed in SEEDS]
    return {name: float(np.mean([run[name]["recall"]["fx"]["10"] for run in runs])) for name in runs[0]}


def report(test: str, results: dict[str, Result]) -> None:
    metrics = [("fx", "10"), ("fx", "20"), ("cx", "1"), ("cy", "1"), ("epe", "10")]
    constant = results["constant"]["recall"]
    rows = [
        [f"Test: {test}, {results['constant']['frames']} frames", *map(" at ".join, metrics), "ratio"],
        ["best constant", *(f"{constant[key][limit]:.1f}" for key, limit in metrics), ""],
    ]
    for preset in PRESETS:
        values = [recalls(results, preset, *metric) for metric in metrics]
        cells = [f"{each.mean():.1f} ({each.min():.1f} to {each.max():.1f})" for each in values]
        rows.append([f"trained on {preset}", *cells, f"{values[0].mean() / constant['fx']['10']:.2f}"])
    print(f"\n{aligned(rows)}")

    videos = {preset: by_video(results, preset) for preset in PRESETS}
    for part in sorted({name.partition("/")[0] for name in videos[PRESETS[0]]}):
        means = {p: np.mean([v for name, v in videos[p].items() if name.startswith(part)]) for p in PRESETS}
        print(f"fx at 10 in {part}: " + ", ".join(f"{preset} {mean:.1f}" for preset, mean in means.items()))
    if test != REAL:
        first, second = (np.array(list(videos[preset].values())) for preset in PRESETS)
        for name, values in (
            *zip(PRESETS, (first, second), strict=True),
            ("their difference", second - first),
        ):
            error = values.std(ddof=1) / np.sqrt(len(values))
            print(f"fx at 10 with its standard error over worlds, {name}: {values.mean():.1f} ± {error:.1f}")
        ratio = recalls(results, test).mean() / constant["fx"]["10"]
        print(f"Goal, twice the best constant when trained on {test}: {'met' if ratio >= 2 else 'missed'}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--data", type=Path, default=CHECKOUT.parent / "shared" / "data")
    parser.add_argument("--workers", type=int, default=2, help="videos rendered at a time")
    parser.add_argument(
        "--precision",
        choices=("fp32", "bf16"),
        default="fp32",
        help="bf16 is three times as fast, if the CPU has it",
    )
    arguments = parser.parse_args()
    out, progress = arguments.out.resolve(), TerminalProgress(sys.stderr)
    for photos in ("photos/fountain-P11", "boards/chessboard"):
        if not (arguments.data / photos).is_dir():
            sys.exit(f"{arguments.data} holds no {photos}. Give --data.")
    machine = ["--device", "cpu", "--precision", arguments.precision]

    render(out, arguments.workers)
    check_unseen(out)
    tests = {preset: (out / "data" / preset / "test", [out / "data" / preset / "test"]) for preset in PRESETS}
    tests[REAL] = out / "real" / "truth.json", write_crops(arguments.data, out / "real")

    runs = {out / "runs" / f"{preset}-{seed}": (preset, seed) for preset in PRESETS for seed in SEEDS}
    for run, (preset, seed) in runs.items():
        words = [out / "data" / preset, "--out", run, "--seed", seed, "--cache", out / "features", *machine]
        with timed(out, "features and training"):
            train.train(train.parser().parse_args(list(map(str, words))), progress)
        for test, (_, inputs) in tests.items():
            if not (file := run / f"{test}.json").exists():
                words = [run, *inputs, "--out", file, "--name", run.name, *machine]
                with timed(out, "predict"):
                    predict.predict(predict.parser().parse_args(list(map(str, words))), progress)

    for test, (truth, _) in tests.items():
        with timed(out, "score"):
            write_constant(truth, constant := out / "runs" / "constant" / f"{test}.json")
            files = constant, *(run / f"{test}.json" for run in runs)
            options = "--image", "{}x{}".format(*SIZE), "--by", "video", "--json"
            results = json.loads(run_module("influx_addon", "score", truth, *files, *options))["methods"]
        report(test, results)

    times = read_times(out)
    times["all"] = np.sum(list(times.values()), axis=0).tolist()
    rows = [[stage, *(f"{seconds / 60:.1f}" for seconds in pair)] for stage, pair in times.items()]
    print(f"\n{aligned([['Minutes', 'CPU', 'wall'], *rows])}")


if __name__ == "__main__":
    main()
