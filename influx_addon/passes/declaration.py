"""What a pass declares."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from ..arrays import Floats, Size
from .hits import Hits

Values = Any
"""What one file holds: an array, or a dict of arrays."""
PIXELS = ("height", "width")


@dataclass(frozen=True)
class Array:
    dtype: type = np.float32
    shape: tuple[int | str, ...] = PIXELS
    """Of numbers, and of "height", "width" and "frames" for the video's."""

    def shape_in(self, size: Size, frames: int) -> tuple[int, ...]:
        known = {"width": size[0], "height": size[1], "frames": frames}
        return tuple(known[side] if isinstance(side, str) else side for side in self.shape)


@dataclass(frozen=True)
class Frame:
    """A frame of a stored pass."""

    number: int
    size: Size
    read: Callable[[int], Values]
    """Any frame's values by its number. A pass without a folder gives the whole video's."""
    warp: Any = None
    """In the loader, the `Warp` into the sample's camera."""

    @property
    def values(self) -> Values:
        return self.read(self.number)


class Recorder(Protocol):
    """Sees every frame in order, and then sums up the video."""

    def add(self, hits: Hits) -> Values:
        """Returns the frame's own values, if the pass has a folder."""

    def summary(self) -> Any: ...


@dataclass(frozen=True, eq=False)
class Pass:
    description: str
    preview: Callable[[Frame], Floats]
    """(H, W, 3) RGB from 0 to 1."""
    folder: str = ""
    suffix: str = ".npy"
    """Or ".npz" for a dict of arrays, or ".png" for 16-bit numbers. A ".npy" has its preview beside it."""
    arrays: Array | Mapping[str, Array] = field(default_factory=Array)
    compute: Callable[[Hits], Values] = lambda hits: None
    follows_surfaces: bool = False
    """Its `Hits` must know the bodies that they lie on."""
    defocused_folder: str = ""
    """For a twin whose rays go through the aperture, and not the pinhole."""
    video_file: str = ""
    """One ".npz" or ".json" for the whole video: the summary of `recorder`, which takes the place of `compute`."""
    recorder: Callable[[Callable[[int], Hits], int], Recorder] | None = None
    """Made from a function that renders a frame by its number, and the number of frames."""
    fault: Callable[[Values], str | None] = lambda values: None
    """What is wrong with a file's values, if anything."""
    nan_where_unlit: bool = False
    """It is NaN outside a fisheye's image circle, and `fault` judges only the pixels within."""
    checksummed: bool = True
    """`video.json` vouches for each file, so that `verify` knows it from another frame's or another render's."""
    resample: Callable[[Sequence[Frame], int], Values] = lambda clip, i: clip[i].warp.nearest(clip[i].values)
    """What the loader gives for one frame of a clip."""
    from_synth: Callable[[Values], Values] = lambda values: values
    """From the conventions of InFlux++ Synth, which are taken to be Infinigen's."""

    @property
    def folders(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.folder, self.defocused_folder)))

    @property
    def suffixes(self) -> tuple[str, ...]:
        return (self.suffix, ".png") if self.suffix == ".npy" else (self.suffix,)
