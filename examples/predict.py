"""Estimate the intrinsics of every frame, each on its own, and write an InFlux submission."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from torch import nn

from influx_addon.dataset.catalog import video_folders
from influx_addon.dataset.loader import Augmentation, VideoDataset, fit_picture, uncrop
from influx_addon.dataset.submission import write_submission
from influx_addon.errors import InfluxError
from influx_addon.io.image_sequence import image_names, read_image_file
from influx_addon.progress import Progress

from .checkpoints import BEST, Checkpoint, build
from .network import Backbone, Floats, camera_of
from .running import Machine, add_machine, machine_of, run

Size = tuple[int, int]
_BATCH = 8
VERSIONS = ("all", "influx", "influx_pp_real")


@dataclass(frozen=True)
class Clip:
    name: str
    frames: int
    views: Iterator[tuple[int, dict[str, Any]]]
    """Each frame's index, with its grey `image` at the network's size and its `crop`."""
    size: Size | None = None
    """The width and height of a video file's frames."""


def predict(arguments: Namespace, progress: Progress) -> None:
    machine = machine_of(arguments)
    checkpoint = Checkpoint.load(arguments.run / BEST if arguments.run.is_dir() else arguments.run)
    size = checkpoint.settings.size
    clips = [clip for path in arguments.inputs for clip in _clips(path, arguments.split, size, progress)]
    names = [clip.name for clip in clips]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InfluxError(f"Two videos are named {twice}. Rename one, or give only one.")

    network, trained = build(
        checkpoint.settings, Backbone(arguments.backbone or checkpoint.settings.backbone)
    )
    checkpoint.restore(trained)
    network.to(machine.device)

    def videos() -> Iterator[tuple[str, Floats]]:
        for done, clip in enumerate(clips, 1):
            yield clip.name, intrinsics_of(clip, network, size, machine)
            progress.count("Videos", done, len(clips))

    sizes = {clip.name: clip.size for clip in clips if clip.size}
    write_submission(videos(), arguments.out, arguments.name, arguments.version, sizes=sizes)


def intrinsics_of(clip: Clip, network: nn.Module, size: Size, machine: Machine) -> Floats:
    """(frames, 8) in the frames' own pixels, and NaN for a frame that cannot be read."""
    rows = {}
    while batch := dict(islice(clip.views, _BATCH)):
        images, crops = (np.stack([view[key] for view in batch.values()]) for key in ("image", "crop"))
        lenses = machine.infer(network, torch.from_numpy(images))
        K, k1 = camera_of(lenses.double().numpy(), size)
        for index, frame_K, frame_k1 in zip(batch, uncrop(K, crops), k1, strict=True):
            rows[index] = [*frame_K[(0, 1, 0, 1), (0, 1, 2, 2)], frame_k1, 0, 0, 0]
    # A video's header may count fewer frames than it holds.
    frames = max(clip.frames, max(rows, default=0) + 1)
    return np.array([rows.get(index, [np.nan] * 8) for index in range(frames)])


def _clips(path: Path, split: str | None, size: Size, progress: Progress) -> list[Clip]:
    if any(video_folders(path)):
        videos = VideoDataset(path, split=split, passes=()).videos
        # As `influx-rig score` names them.
        names = [path.resolve().name if video.name == "." else video.name for video in videos]
        return [Clip(name, v.frames, _rendered(v.path, size)) for name, v in zip(names, videos, strict=True)]
    if split:
        raise InfluxError(f"{path} holds no rendered videos, and so has no splits. Leave out --split.")
    if path.is_dir():
        if not (names := image_names(path)):
            raise InfluxError(
                f"{path} holds no JPEG, PNG, TIFF, BMP or WebP photos. Export raw and HEIC files as one of those. "
                f"For videos or folders of photos inside it, give {path / '*'}."
            )
        if others := sorted({file.name for file in path.glob("[!.]*") if file.is_file()} - set(names)):
            progress.note(f"Left out, as not photos: {len(others)} in {path}. The first: {others[0]}")
        return [Clip(path.resolve().name, len(names), _photos(path, names, size, progress))]
    # Only this needs PyAV.
    from influx_addon.dataset.footage import open_footage

    footage = open_footage(path, progress)
    views = ((picture.index, fit_picture(picture.grey, size)) for picture in footage.pictures(progress))
    return [Clip(path.stem, footage.count, views, (footage.width, footage.height))]


def _photos(
    folder: Path, names: list[str], size: Size, progress: Progress
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each at its own size and orientation, and with the number that `RealDataset` gives its label."""
    for index, name in enumerate(names):
        if (photo := read_image_file(folder / name)) is None:
            progress.note(f"Cannot read {folder / name}, so frame {index} gets null")
        else:
            yield index, fit_picture(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), size)
        progress.count("Reading", index + 1, len(names))


def _rendered(folder: Path, size: Size) -> Iterator[tuple[int, dict[str, Any]]]:
    frames = VideoDataset(folder, augment=Augmentation(size=size), passes=(), rays=False)
    for index in range(len(frames)):
        sample = frames[index]
        yield index, {"image": cv2.cvtColor(sample["image"], cv2.COLOR_RGB2GRAY), "crop": sample["crop"]}


def parser() -> ArgumentParser:
    parser = ArgumentParser(prog="python -m examples.predict", description=__doc__)
    add = parser.add_argument
    add("run", type=Path, metavar="RUN", help="the folder of examples.train, or a checkpoint")
    add(
        "inputs",
        type=Path,
        nargs="+",
        metavar="INPUT",
        help="a folder of photos, a video, or rendered videos",
    )
    add("--out", type=Path, required=True, metavar="FILE", help="the submission, as JSON")
    add("--split", choices=("train", "val", "test"), help="only these of the rendered videos")
    add("--backbone", help="where the run's backbone is now, if it has moved")
    add("--name", default="influx-rig-example", help="the submission's method_name")
    add("--version", choices=VERSIONS, default=VERSIONS[0], help="the benchmark that it is for")
    add_machine(parser)
    return parser


if __name__ == "__main__":
    run(predict, parser().parse_args())
