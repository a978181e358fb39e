"""What the network learns from: the loader's frames, or a frozen backbone's features of them."""

import hashlib
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.utils.data import ConcatDataset, DataLoader, Dataset, Subset, TensorDataset

from influx_addon.dataset.loader import Augmentation, VideoDataset
from influx_addon.errors import InfluxError
from influx_addon.io.atomic import atomic_write
from influx_addon.progress import Progress

from .network import Backbone, lens_of
from .running import Machine

_RESOLUTIONS = (1, 1 / 2, 5 / 7, 1 / 2, 5 / 7)
"""Shares of the network's size. A network that saw only sharp renders would take softness for a long lens."""


class Views(Dataset[tuple[Tensor, Tensor]]):
    """A grey picture and its lens for each frame of a split. Only the training split is augmented."""

    def __init__(self, root: Path, split: str, size: tuple[int, int], stride: int, sensor: bool) -> None:
        def frames(augment: Augmentation) -> VideoDataset:
            return VideoDataset(root, split=split, stride=stride, augment=augment, passes=(), rays=False)

        self.plain = frames(Augmentation(size=size))
        self._sources = [self.plain]
        if split == "train":
            kinds = Augmentation(), *[Augmentation(distort=True, min_crop=0.7, max_offset=0.03)] * 2
            sizes = [(round(share * size[0]), round(share * size[1])) for share in _RESOLUTIONS]
            draws = [replace(kind, size=small, sensor=sensor) for small in sizes for kind in kinds]
            datasets = {draw: frames(draw) for draw in set(draws)}
            self._sources = [datasets[draw] for draw in draws]
        self.size, self.stride, self.sensor, self.epoch = size, stride, sensor, 0
        self.videos: list[Any] = []
        self._frames: list[tuple[int, int]] = []
        """Each view's index in the loader, and its first turn in the round of sources."""
        start = 0
        for video in self.plain.videos:
            count, first = len(range(0, video.frames, stride)), zlib.crc32(video.scene.encode())
            # The head tells of a perspective lens, so it cannot learn from a fisheye's coefficients.
            if self.plain[start]["model"] == "OPENCV":
                self.videos.append(video)
                self._frames += [(start + n, first + n) for n in range(count)]
            start += count
        if not self.videos:
            raise InfluxError(
                f"The {split} split has only fisheye videos. Add some with lens.model perspective."
            )

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch
        for source in self._sources:
            source.set_epoch(epoch)

    def __len__(self) -> int:
        return len(self._frames)

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        # A third of the views are whole frames, as those to be predicted will be, and half are mirrored.
        index, first = self._frames[index]
        turn = first + 7 * self.epoch if len(self._sources) > 1 else 0
        sample = self._sources[turn % len(self._sources)][index]
        grey = cv2.cvtColor(sample["image"], cv2.COLOR_RGB2GRAY)
        lens = lens_of(sample["K"], sample["distortion"], grey.shape[::-1])
        grey = cv2.resize(grey, self.size)
        if turn % 2:
            grey, lens = cv2.flip(grey, 1), lens * [1, -1, 1, 1]
        return torch.from_numpy(grey), torch.from_numpy(lens.astype(np.float32))


def fingerprint(*splits: Views) -> str:
    """Equal for a dataset that has moved. Two presets may share names and scenes, so the cameras count too."""
    videos = [video for views in splits for video in views.videos]
    marks = [
        (v.scene, v.frames, VideoDataset(v.path, passes=(), rays=False)[-1]["K"].tolist()) for v in videos
    ]
    return _digest(marks)


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def frozen_features(
    views: Views, epochs: int, backbone: Backbone, machine: Machine, cache: Path, progress: Progress
) -> Dataset[Any]:
    """Features and lenses of the first `epochs` draws of each view. Runs that share `cache` compute them once."""
    parts, start = [], 0
    for video in views.videos:
        indices = range(start, start + len(range(0, video.frames, views.stride)))
        start, made = indices.stop, (video.path / "Image").stat().st_mtime_ns
        for epoch in range(epochs):
            key = (
                video.path.resolve(),
                video.name,
                made,
                views.stride,
                epoch,
                views.size,
                views.sensor,
                backbone.name,
                machine.precision,
            )
            if not (path := cache / f"{_digest(key)}.safetensors").exists():
                views.set_epoch(epoch)
                batches = DataLoader(Subset(views, indices), batch_size=8)
                pairs = [(machine.infer(backbone, grey).half(), lens) for grey, lens in batches]
                features, lenses = map(torch.cat, zip(*pairs, strict=True))
                with atomic_write(path) as partial:
                    save_file({"features": features, "lenses": lenses}, partial)
            saved = load_file(path)
            parts.append(TensorDataset(saved["features"], saved["lenses"]))
        progress.count("Features", start, len(views))
    return ConcatDataset(parts)
