"""What a pass declares, and what the renderer gives it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..arrays import Bools, Floats
from ..optics.cameras import Camera


@dataclass(frozen=True)
class Hits:
    """Where each pixel's one ray meets a surface, in the world."""

    position_m: Floats
    normal: Floats
    sky: Bools
    camera: Camera


@dataclass(frozen=True)
class Pass:
    description: str
    folder: str
    compute: Callable[[Hits], Any]
    preview: Callable[[Any], Floats]
    """(H, W, 3) RGB from 0 to 1."""
    fault: Callable[[Any], str | None]
    """What is wrong with a frame's values, if anything."""
    suffix: str = ".npy"
    channels: tuple[int, ...] = ()
    """The shape of one pixel's value."""
    resample: Callable[[Any, Any], Any] = lambda values, warp: warp.nearest(values)
    """Into the camera of the loader's `Warp`."""
    from_synth: Callable[[Any], Any] = lambda values: values
    """From the conventions of InFlux++ Synth, which are taken to be Infinigen's."""
    defocused_folder: str = ""
    """For a twin whose rays go through the aperture, and not the pinhole."""

    @property
    def folders(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.folder, self.defocused_folder)))
