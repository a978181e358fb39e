"""A video that is being exported. A file that is damaged stops the export with its name."""

from dataclasses import dataclass
from functools import cached_property

from ...arrays import Floats
from ...errors import InfluxError
from ..completeness import DEPTHS, IMAGES
from ..frame_files import checked_png_bytes, memory_map_pass
from ..inventory import Inventory, readable
from ..labels import Label
from ..sidecars import is_rigid
from .folders import Files

IMAGE_FOLDER = "images"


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
