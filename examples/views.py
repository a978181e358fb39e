"""What the network learns from: the loader's frames, or a frozen backbone's features of them."""

import hashlib
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.utils.data import ConcatDataset, DataLoader, Dataset, Subset, TensorDataset

from influx_addon.dataset.loader import Augmentation, VideoDataset
from influx_addon.io.atomic import atomic_write
from influx_addon.progress import Progress

from .network import Backbone, lens_of
from .running import Machine


class Views(Dataset[tuple[Tensor, Tensor]]):
    """A grey picture and its lens for each frame of a split. Only the training split is augmented."""

    def __init__(self, root: Path, split: str, size: tuple[int, int], stride: int) -> None:
        def frames(augment: Augmentation) -> VideoDataset:
            return VideoDataset(root, split=split, stride=stride, augment=augment, passes=(), rays=False)

        self.plain = frames(Augmentation(size=size))
        self.augmented = frames(Augmentation(distort=True, min_crop=0.7, max_offset=0.03, size=size))
        self.size, self.stride, self.varies, self.epoch = size, stride, split == "train", 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch
        self.augmented.set_epoch(epoch)

    def __len__(self) -> int:
        return len(self.plain)

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        # A third of the views are whole frames, as those to be predicted will be, and half are mirrored.
        turn = index + self.epoch if self.varies else 0
        sample = (self.augmented if turn % 3 else self.plain)[index]
        grey = cv2.cvtColor(sample["image"], cv2.COLOR_RGB2GRAY)
        lens = lens_of(sample["K"], sample["distortion"], self.size)
        if turn % 2:
            grey, lens = cv2.flip(grey, 1), lens * [1, -1, 1, 1]
        return torch.from_numpy(grey), torch.from_numpy(lens.astype(np.float32))


def fingerprint(*splits: Views) -> str:
    """Equal for a dataset that has moved. Two presets may share names and scenes, so the cameras count too."""
    videos = [video for views in splits for video in views.plain.videos]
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
    for video in views.plain.videos:
        indices = range(start, start + len(range(0, video.frames, views.stride)))
        start, made = indices.stop, (video.path / "Image").stat().st_mtime_ns
        for epoch in range(epochs):
            key = video, made, indices, epoch, views.size, backbone.name, machine.precision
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
