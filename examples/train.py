"""Train the calibrator on a dataset's train split. The same command resumes."""

import math
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader

from influx_addon.errors import InfluxError
from influx_addon.progress import Progress

from .checkpoints import BEST, LAST, Checkpoint, Settings, build
from .network import Backbone, loss_of
from .running import Machine, add_machine, at_least, machine_of, run, size_px
from .views import Views, fingerprint, frozen_features

HEAD_RATE, BACKBONE_RATE = 2e-3, 2e-5


def train(arguments: Namespace, progress: Progress) -> None:
    machine, out = machine_of(arguments), arguments.out
    if out.is_file():
        raise InfluxError(f"{out} is a file. Give --out a folder.")
    views, checks = (
        Views(arguments.data, split, arguments.size, arguments.stride, arguments.sensor)
        for split in ("train", "val")
    )
    if left_out := sum(len(split.plain.videos) - len(split.videos) for split in (views, checks)):
        progress.note(f"Left out, as fisheyes: {left_out} videos")
    settings = _settings(arguments, machine, fingerprint(views, checks))
    last = _resumed(out, settings)
    backbone = Backbone(settings.backbone)
    torch.manual_seed(settings.seed)
    network, trained = build(settings, backbone)
    network.to(machine.device)

    data: Sequence[Any] = views, checks
    if not settings.end_to_end:
        cache = arguments.cache or out / "features"
        data = [
            frozen_features(split, draws, backbone, machine, cache, progress)
            for split, draws in ((views, settings.views), (checks, 1))
        ]
    batches = DataLoader(data[0], settings.batch, shuffle=True, num_workers=arguments.workers)
    check_batches = DataLoader(data[1], settings.batch, num_workers=arguments.workers)

    optimiser = _optimiser(network, settings)
    errors = _restore(last, trained, optimiser) if last else []
    for epoch in range(len(errors), settings.epochs):
        # The epoch alone fixes its order, dropout and augmentation, so a resumed run is the same run.
        torch.manual_seed(settings.seed * 100_003 + epoch)
        views.set_epoch(settings.seed * settings.epochs + epoch)
        trained.train()
        for step, (inputs, lenses) in enumerate(batches):
            _set_rates(optimiser, (epoch + (step + 0.5) / len(batches)) / settings.epochs)
            with machine.autocast():
                outputs = trained(inputs.to(machine.device))
            optimiser.zero_grad()
            loss_of(outputs, lenses.to(machine.device)).backward()
            nn.utils.clip_grad_norm_(trained.parameters(), 1)
            optimiser.step()

        errors.append(focal_error(trained, check_batches, machine))
        if not math.isfinite(errors[-1]):
            raise InfluxError(
                f"Training diverged in epoch {epoch + 1}. Try --precision fp32 or another --seed."
            )
        if is_best := errors[-1] == min(errors):
            Checkpoint(settings, errors, trained.state_dict()).save(out / BEST)
        Checkpoint(settings, errors, trained.state_dict() | _moments(optimiser)).save(out / LAST)
        progress.note(f"Epoch {epoch + 1} of {settings.epochs}: focal error {errors[-1]:.3f}{' *' * is_best}")
    progress.note(f"{out / BEST} holds epoch {errors.index(min(errors)) + 1}")


def focal_error(trained: nn.Module, batches: DataLoader[Any], machine: Machine) -> float:
    gaps = [machine.infer(trained, inputs)[:, 0] - lenses[:, 0] for inputs, lenses in batches]
    return float(torch.cat(gaps).abs().mean())


def _optimiser(network: nn.Module, settings: Settings) -> torch.optim.Optimizer:
    backbone, head = network.children()
    groups = [{"params": head.parameters(), "peak": HEAD_RATE}]
    if settings.end_to_end:
        groups.append({"params": backbone.parameters(), "peak": BACKBONE_RATE})
    return torch.optim.AdamW(groups, weight_decay=0.05, fused=True)


def _set_rates(optimiser: torch.optim.Optimizer, done: float) -> None:
    """Up over the first tenth of the run, and then down to nothing."""
    for group in optimiser.param_groups:
        group["lr"] = group["peak"] * min(done / 0.1, (1 - done) / 0.9)


def _moments(optimiser: torch.optim.Optimizer) -> dict[str, Tensor]:
    states = optimiser.state_dict()["state"]
    return {f"adam/{index}/{key}": value for index, state in states.items() for key, value in state.items()}


def _restore(last: Checkpoint, trained: nn.Module, optimiser: torch.optim.Optimizer) -> list[float]:
    last.restore(trained)
    saved = optimiser.state_dict()
    for name, value in last.tensors.items():
        if name.startswith("adam/"):
            _, index, key = name.split("/")
            saved["state"].setdefault(int(index), {})[key] = value
    optimiser.load_state_dict(saved)
    return last.errors


def _resumed(out: Path, settings: Settings) -> Checkpoint | None:
    if not (out / LAST).exists():
        return None
    last = Checkpoint.load(out / LAST)
    if last.settings.data not in ("", settings.data):
        raise InfluxError(f"{out} was begun on other videos. Give the same, or another --out.")
    for name, value in asdict(last.settings).items():
        if name != "data" and value != getattr(settings, name):
            raise InfluxError(f"{out} was begun with {name} = {value}. Give the same, or another --out.")
    return last


def _settings(arguments: Namespace, machine: Machine, data: str) -> Settings:
    folder, (width, height) = Path(arguments.backbone), arguments.size
    return Settings(
        backbone=str(folder.resolve()) if folder.is_dir() else arguments.backbone,
        data=data,
        width=width,
        height=height,
        end_to_end=machine.device == "cuda" if arguments.end_to_end is None else arguments.end_to_end,
        **{
            name: getattr(arguments, name)
            for name in ("epochs", "views", "batch", "stride", "seed", "sensor")
        },
        pooled=True,
    )


def parser() -> ArgumentParser:
    parser = ArgumentParser(prog="python -m examples.train", description=__doc__)
    add = parser.add_argument
    add("data", type=Path, metavar="DATA", help="a folder of videos, with scenes in train and in val")
    add("--out", type=Path, required=True, metavar="RUN", help="the folder for the checkpoints")
    add(
        "--backbone",
        default="facebook/dinov2-small",
        help="a DINOv2 model or its folder (default: %(default)s)",
    )
    add("--end-to-end", action=BooleanOptionalAction, help="train the backbone too (default: on cuda)")
    add(
        "--size",
        type=size_px,
        default=(224, 126),
        metavar="WxH",
        help="what the network sees (default: 224x126)",
    )
    add(
        "--sensor", action=BooleanOptionalAction, default=True, help="draw a sensor for frames that have none"
    )
    add("--epochs", type=at_least(1), default=6, help="default: %(default)s")
    add("--views", type=at_least(1), default=4, help="draws of each frame for a frozen backbone (default: 4)")
    add("--batch", type=at_least(1), default=32, help="default: %(default)s")
    add("--stride", type=at_least(1), default=1, metavar="N", help="use every Nth frame")
    add("--seed", type=at_least(0), default=0)
    add("--cache", type=Path, metavar="DIR", help="for frozen features (default: RUN/features)")
    add("--workers", type=at_least(0), default=0, help="processes that read the batches")
    add_machine(parser)
    return parser


if __name__ == "__main__":
    run(train, parser().parse_args())
