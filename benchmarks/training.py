"""Trains the example calibrator on renders alone, with three seeds, and tests it on real pictures. It resumes.

python benchmarks/training.py --out DIR [--part validation] [--precision bf16] [--only wild influx-synth]
"""

import argparse
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from training_data import HALF, SETS, link_subset
from training_photos import COUNTS, SIZE, Pictures, cut_views

from influx_addon.arrays import Floats
from influx_addon.cli.columns import aligned
from influx_addon.dataset.loader import fit_picture, uncrop
from influx_addon.progress import TerminalProgress

CHECKOUT = Path(__file__).resolve().parents[1]
sys.path.append(str(CHECKOUT))
from examples import train  # noqa: E402
from examples.checkpoints import LAST, Checkpoint, build  # noqa: E402
from examples.network import Backbone, camera_of  # noqa: E402
from examples.running import Machine  # noqa: E402

SEEDS = (0, 1, 2)
NETWORK_SIZE = (168, 98)
_TRAINING = ["--size", "{}x{}".format(*NETWORK_SIZE), "--views", "2", "--epochs", "5", "--device", "cpu"]


@dataclass(frozen=True)
class Trial:
    rendered: str
    worlds: dict[str, int] | None = None
    """How many videos of each world it takes, if not all."""
    sensor: bool = True


TRIALS = {
    "wild": Trial("wild"),
    "influx-synth": Trial("influx-synth"),
    "half": Trial("wild", HALF),
    "half-no-sensor": Trial("wild", HALF, sensor=False),
    "half-no-street": Trial("wild", {"indoors": 10, "nature": 6}),
    "half-still": Trial("still"),
    "half-still-level": Trial("level"),
}


class RealPictures:
    """The frozen backbone's features of the real views, on which any run's head is then tried."""

    def __init__(self, pictures: Pictures, backbone: Backbone, machine: Machine) -> None:
        fitted = [fit_picture(grey, NETWORK_SIZE) for grey in pictures.greys]
        greys = torch.from_numpy(np.array([each["image"] for each in fitted]))
        self._features = [machine.infer(backbone, batch).half() for batch in greys.split(16)]
        self._crop, self._backbone, self._machine = fitted[0]["crop"], backbone, machine

    def focals(self, run: Path) -> Floats:
        checkpoint = Checkpoint.load(run / LAST)
        _, head = build(checkpoint.settings, self._backbone)
        checkpoint.restore(head)
        lenses = torch.cat([self._machine.infer(head, batch) for batch in self._features])
        K, _ = camera_of(lenses.double().numpy(), NETWORK_SIZE)
        return uncrop(K, self._crop)[:, 0, 0] / SIZE[0]


def errors(estimates: Floats, focals: Floats) -> tuple[Floats, Floats]:
    """The recall at 10% and the median error, both in percent, for each row of estimates."""
    error = np.abs(estimates / focals - 1)
    return 100 * np.mean(error <= 0.1, axis=-1), 100 * np.median(error, axis=-1)


def report(title: str, focals: Floats, estimates: dict[str, Floats]) -> None:
    # Each measure gets the constant that is best for it, found by looking at the labels.
    recalls, medians = errors(np.geomspace(focals.min(), focals.max(), 2000)[:, None], focals)
    rows = [
        [f"{title}, {len(focals)} pictures", "Recall at 10%", "Ratio", "Median error", "Ratio"],
        ["best constant", f"{recalls.max():.1f}", "", f"{medians.min():.1f}", ""],
    ]
    for name, seeds in estimates.items():
        rows.append([name])
        for values, constant in zip(errors(seeds, focals), (recalls.max(), medians.min()), strict=True):
            mean = values.mean()
            rows[-1] += [f"{mean:.1f} ({values.min():.1f} to {values.max():.1f})", f"{mean / constant:.2f}"]
    print(f"\n{aligned(rows)}")


def report_differences(pictures: Pictures, estimates: dict[str, Floats]) -> None:
    """Pictures of one scene err alike, so the standard error comes from drawing whole scenes again."""
    scenes, rng = np.unique(pictures.scenes), np.random.default_rng(0)
    members = {scene: np.flatnonzero(pictures.scenes == scene) for scene in scenes}
    draws = [
        np.concatenate([members[scene] for scene in rng.choice(scenes, len(scenes))]) for _ in range(300)
    ]
    scores = {
        name: np.array([np.mean(errors(seeds[:, draw], pictures.focals[draw]), axis=1) for draw in draws])
        for name, seeds in estimates.items()
    }
    rows = [["Standard error of the difference", "Recall at 10%", "Median error"]]
    for name in scores:
        if (base := "half" if name.startswith("half-") else "wild") != name and base in scores:
            rows.append(
                [f"{name} from {base}", *(f"{e:.1f}" for e in (scores[name] - scores[base]).std(axis=0))]
            )
    print(f"\n{aligned(rows)}")


def run_trial(name: str, arguments: argparse.Namespace) -> list[Path]:
    trial, out = TRIALS[name], arguments.out.resolve()
    SETS[trial.rendered].render(data := out / "data" / trial.rendered, arguments.workers)
    if trial.worlds:
        link_subset(data, trial.worlds, data := out / "subsets" / name)
    options = ["--sensor" if trial.sensor else "--no-sensor", "--cache", out / "features", *_TRAINING]
    options += ["--backbone", arguments.backbone, "--precision", arguments.precision]
    runs = [out / "runs" / f"{name}-{seed}" for seed in SEEDS]
    for seed, run in zip(SEEDS, runs, strict=True):
        words = map(str, [data, "--out", run, "--seed", seed, *options])
        train.train(train.parser().parse_args(list(words)), TerminalProgress(sys.stderr))
    return runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--out", type=Path, required=True)
    add("--data", type=Path, default=CHECKOUT.parent / "shared" / "data")
    add("--part", choices=COUNTS, default="test", help="choose on validation, and only then look at test")
    add("--only", nargs="+", choices=TRIALS, default=list(TRIALS))
    add("--workers", type=int, default=2, help="videos rendered at a time")
    add("--backbone", default="facebook/dinov2-small")
    add("--precision", choices=("fp32", "bf16"), default="fp32", help="bf16 is faster, if the CPU has it")
    arguments = parser.parse_args()
    if not (arguments.data / "photos" / "panoramas").is_dir():
        sys.exit(f"{arguments.data} holds no photos/panoramas. Give --data.")

    runs = {name: run_trial(name, arguments) for name in arguments.only}
    pictures = cut_views(arguments.data, arguments.part)
    real = RealPictures(pictures, Backbone(arguments.backbone), Machine("cpu", arguments.precision))
    estimates = {name: np.array([real.focals(run) for run in seeds]) for name, seeds in runs.items()}
    for kind in ("", "panoramas", "photos"):
        chosen = np.char.startswith(pictures.scenes, kind)
        report(kind or "All", pictures.focals[chosen], {name: e[:, chosen] for name, e in estimates.items()})
    report_differences(pictures, estimates)


if __name__ == "__main__":
    main()
