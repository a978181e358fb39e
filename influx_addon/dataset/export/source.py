"""A video that is being exported. A file that is damaged stops the export with its name."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Floats
from ...errors import InfluxError
from ..completeness import DEPTHS, IMAGES
from ..frame_files import checked_png_bytes, memory_map_pass
from ..inventory import Inventory, readable
from ..labels import Label, column
from ..sidecars import is_rigid
from .folders import Files

IMAGE_FOLDER = "images"


def scene_frames(labels: Sequence[Label]) -> range:
    """The scene's own numbers, or else the video's: InFlux++ Synth's sidecars have none."""
    firsts = column(labels, "scene_frame") - np.arange(len(labels))
    first = int(firsts[0]) if 0 <= firsts[0] < 2**31 and (firsts == firsts[0]).all() else 1
    return range(first, first + len(labels))


@dataclass(frozen=True)
class Source:
    name: str
    video: Inventory

    @cached_property
    def labels(self) -> dict[int, Label]:
        return {number: self.video.label(number) for number in range(1, self.video.frames + 1)}

    @property
    def has_depth(self) -> bool:
        return DEPTHS in self.video.kinds

    def need_poses(self) -> None:
        for number, label in self.labels.items():
            if not is_rigid(label.T):
                raise InfluxError(
                    f"Frame {number} of {self.video.folder} has no pose, which this format needs."
                )

    def image_name(self, number: int) -> str:
        return self.video.path(IMAGES, number).name

    def png(self, number: int) -> bytes:
        with readable(self.video.path(IMAGES, number)) as path:
            return checked_png_bytes(path, self.labels[number].size)

    def depth(self, number: int) -> Floats:
        with readable(self.video.path(DEPTHS, number)) as path:
            return memory_map_pass(path, self.labels[number].size)

    def images(self) -> Files:
        """Copies and not links, so that a tool which rewrites them leaves the dataset alone."""
        for number in () if self.video.only_planned else self.labels:
            yield f"{IMAGE_FOLDER}/{self.image_name(number)}", self.png(number)
