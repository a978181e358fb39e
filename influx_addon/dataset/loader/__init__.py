"""Datasets over our videos, InFlux++ Synth's and real footage. They need neither Blender nor PyTorch."""

import multiprocessing
import operator
import os
from collections.abc import Iterable
from dataclasses import replace
from multiprocessing.context import get_spawning_popen
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import InfluxError
from ...optics.sensor.control import Ambient, Capture
from ...passes import STORED
from ...passes.declaration import Frame
from ...preset.sensor import draw_sensor
from ..catalog import SPLITS, Video, find_videos, stable_hash
from ..labels import Label, cameras_of
from .augmentation import Augmentation, Warp, fit_picture, uncrop
from .frames import pass_reader, read_image, read_labels, rendered_capture
from .real_frames import find_real_videos
from .row_poses import row_poses
from .sensor import TYPICAL_SENSOR, film, sensor_preset

__all__ = ["TYPICAL_SENSOR", "Augmentation", "RealDataset", "VideoDataset", "fit_picture", "uncrop"]

Sample = dict[str, Any]


class _Dataset:
    """Samples that are numbered through all videos, and whose augmentation is drawn for each epoch."""

    def __init__(self, counts: list[int], augment: Augmentation | None, rays: bool, seed: int) -> None:
        self._starts, self._seed = np.cumsum([0, *counts]), _integer("seed", seed, least=0)
        self._augment, self._rays, self._epoch = augment or Augmentation(), rays, _SharedNumber(0)
        self._sensor = sensor_preset(self._augment.sensor)

    def set_epoch(self, epoch: int) -> None:
        """Give every sample a new draw of the augmentation. It reaches workers that are already running."""
        self._epoch.cell.value = _integer("epoch", epoch, least=0)

    def __len__(self) -> int:
        return int(self._starts[-1])

    def _place(self, index: int) -> tuple[int, int]:
        """Which video a sample is of, and which of that video's samples it is."""
        index = range(len(self))[index]
        which = int(np.searchsorted(self._starts, index, side="right")) - 1
        return which, index - int(self._starts[which])

    def _rng(self, name: str, *keys: int) -> np.random.Generator:
        return np.random.default_rng([self._seed, self._epoch.cell.value, stable_hash(name), *keys])

    def _warps(self, name: str, first: int, labels: list[Label], distorted: bool) -> list[Warp]:
        source = cameras_of(labels)
        rng = self._rng(name, first)
        target = (replace(self._augment, distort=False) if distorted else self._augment).draw(rng, source)
        return [Warp(source[offset], target[offset]) for offset in range(len(labels))]

    def _picture(self, image: NDArray[Any], number: int, labels: Label, warp: Warp) -> Sample:
        return {
            "image": warp.image(image),
            "K": warp.camera.K,
            "distortion": warp.camera.distortion,
            "crop": warp.crop(),
            "T": labels.T,
            "LFL": labels.LFL,
            "focus_distance": labels.focus_distance,
            "frame": number,
        } | ({"rays": warp.rays()} if self._rays else {})

    def _film(self, name: str, frames: list[Sample], warps: list[Warp], fps: float, ambient: Ambient) -> None:
        """Put the frames through a sensor. It comes after the warp, which would smooth its noise and its blocks."""
        numbers = np.array([frame["frame"] for frame in frames])
        rng = self._rng(name, int(numbers[0]), 2)
        model = draw_sensor(self._sensor.changed({"video.seed": int(rng.integers(2**63))}))
        images, cameras = [frame["image"] for frame in frames], [warp.camera for warp in warps]
        filmed = film(images, cameras, numbers / fps, ambient, model, rng)
        for frame, (image, capture) in zip(frames, filmed, strict=True):
            frame.update(capture.arrays(), image=image)


class VideoDataset(_Dataset):
    """The frames or clips of every finished video at or under `root`, as dicts of numpy arrays.

    `split` is "train", "val", "test" or None for all. With `clip`, a sample is that many frames in a row, on
    a leading axis, and clips start `stride` frames apart (by default they just touch). Each step within a clip
    is drawn from 1 to `max_gap` frames. `passes` defaults to whichever of "depth" and "normal" any video has.
    A sample depends only on `seed`, the epoch, the video's name and its first frame.
    """

    def __init__(
        self,
        root: str | os.PathLike[str],
        *,
        split: str | None = None,
        clip: int | None = None,
        stride: int | None = None,
        max_gap: int = 1,
        augment: Augmentation | None = None,
        passes: Iterable[str] | None = None,
        rays: bool = True,
        seed: int = 0,
    ) -> None:
        self._is_clip = clip is not None
        self._length = 1 if clip is None else _integer("clip", clip, least=1)
        self._stride = self._length if stride is None else _integer("stride", stride, least=1)
        self._max_gap = _integer("max_gap", max_gap, least=1)
        if max_gap > 1 and not self._is_clip:
            raise InfluxError(f"max_gap is {max_gap}, but single frames have no gaps. Give clip too.")

        videos = find_videos(Path(root).expanduser().absolute())
        # Chosen before the split, so that every split has the same keys.
        self.passes = _choose_passes(videos, passes)
        self._rolls = any(video.rolls for video in videos)
        self.videos = _choose_split(videos, split)
        counts = [len(range(0, video.frames - self._length + 1, self._stride)) for video in self.videos]
        super().__init__(counts, augment, rays, seed)
        if not len(self):
            longest = max(video.frames for video in self.videos)
            raise InfluxError(
                f"clip is {clip}, but the longest video has {longest} frames. Shorten the clip."
            )

    def __getitem__(self, index: int) -> Sample:
        which, place = self._place(index)
        video, first = self.videos[which], 1 + place * self._stride
        numbers = self._numbers(video, first)
        labels = [read_labels(video, number) for number in numbers]
        if len({frame.size for frame in labels}) > 1:
            raise InfluxError(f"The frames of {video.path} differ in size. Render or extract it again.")

        # A new lens would bend a rolling shutter's rows, which then had no one pose each.
        warps = self._warps(video.name, numbers[0], labels, video.distorted or bool(labels[0].readout))
        frames = self._warped(video, numbers, labels, warps)
        if self._augment.sensor:
            if self._augment.sensor_again or not video.has_sensor:
                self._film(video.name, frames, warps, video.fps, video.ambient)
            else:
                for frame in frames:
                    frame |= (rendered_capture(video, frame["frame"]) or Capture()).arrays()
        sample = (
            {key: np.stack([frame[key] for frame in frames]) for key in frames[0]}
            if self._is_clip
            else frames[0]
        )
        has = {f"has_{name}": name in video.passes for name in self.passes}
        return sample | has | {"video": video.name, "model": labels[0].model}

    def _warped(
        self, video: Video, numbers: list[int], labels: list[Label], warps: list[Warp]
    ) -> list[Sample]:
        frames = [
            self._picture(read_image(video, number, label), number, label, warp)
            | (row_poses(label, warp) if self._rolls else {})
            for number, label, warp in zip(numbers, labels, warps, strict=True)
        ]
        # Also those that the video lacks, since a batch can only be stacked if its samples have the same keys.
        for name in self.passes:
            read = pass_reader(video, name, size := labels[0].size)
            clip = [Frame(number, size, read, warp) for number, warp in zip(numbers, warps, strict=True)]
            for offset, frame in enumerate(frames):
                values = STORED[name].resample(clip, offset)
                frame |= (
                    {f"{name}_{key}": values[key] for key in values}
                    if isinstance(values, dict)
                    else {name: values}
                )
        return frames

    def _numbers(self, video: Video, first: int) -> list[int]:
        """A clip's frames. Near the video's end its last gaps shrink, so that it fits."""
        gaps = self._rng(video.name, first, 1).integers(
            1, min(self._max_gap, video.frames) + 1, self._length - 1
        )
        latest = np.arange(video.frames - self._length, video.frames) + 1
        return np.minimum(np.cumsum([first, *gaps]), latest).tolist()


class RealDataset(_Dataset):
    """The frames that have a label in the InFlux ground-truth file `truth`, with `VideoDataset`'s keys.

    `frames` holds a folder of pictures for each video, and is by default `frames/` beside the file. With
    `extrapolated`, the labels are `intrinsics_gt_extrapolated`. A real lens keeps its own distortion.
    """

    def __init__(
        self,
        truth: str | os.PathLike[str],
        frames: str | os.PathLike[str] | None = None,
        *,
        extrapolated: bool = False,
        augment: Augmentation | None = None,
        rays: bool = True,
        seed: int = 0,
    ) -> None:
        file = Path(truth).expanduser().absolute()
        folder = file.with_name("frames") if frames is None else Path(frames).expanduser().absolute()
        self.videos = find_real_videos(file, folder, extrapolated)
        super().__init__([len(video.numbers) for video in self.videos], augment, rays, seed)

    def __getitem__(self, index: int) -> Sample:
        which, place = self._place(index)
        video = self.videos[which]
        number, (image, labels) = int(video.numbers[place]), video.read(place)
        (warp,) = self._warps(video.name, number, [labels], distorted=True)
        frame = self._picture(image, number, labels, warp) | {"video": video.name, "model": labels.model}
        if self._augment.sensor:
            frame |= Capture().arrays()
            if self._augment.sensor_again:
                self._film(video.name, [frame], [warp], 1, Ambient())
        return frame


class _SharedNumber:
    """A number that worker processes share with their parent. A copy made any other way is its own."""

    def __init__(self, value: int) -> None:
        self.cell = multiprocessing.RawValue("q", value)

    def __reduce__(self) -> str | tuple[Any, ...]:
        # Shared memory can be pickled only on its way into a new process.
        return _SharedNumber, (self.cell.value,), vars(self) if get_spawning_popen() else None


def _integer(name: str, value: int, least: int) -> int:
    if not hasattr(value, "__index__") or value < least:
        raise InfluxError(f"{name} is {value!r}. Give a whole number of {least} or more.")
    return operator.index(value)


def _choose_passes(videos: list[Video], wanted: Iterable[str] | None) -> tuple[str, ...]:
    present = [name for name in STORED if any(name in video.passes for video in videos)]
    if wanted is None:
        return tuple(name for name in ("depth", "normal") if name in present)
    passes = (wanted,) if isinstance(wanted, str) else tuple(wanted)
    for name in passes:
        if name not in present:
            raise InfluxError(f"No video has the pass {name!r}. These have: {', '.join(present) or 'none'}.")
    return passes


def _choose_split(videos: list[Video], split: str | None) -> list[Video]:
    if split is None:
        return videos
    if split not in SPLITS:
        raise InfluxError(f"split is {split!r}. Choose from {', '.join(SPLITS)}, or None for all videos.")
    chosen = [video for video in videos if video.split == split]
    if not chosen:
        scenes = len({video.scene for video in videos})
        raise InfluxError(
            f"No scene of the {scenes} here falls in the {split} split. Add scenes, or give it a share in the recipe."
        )
    return chosen
