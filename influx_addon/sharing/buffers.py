"""A frame's first few samples, with all that its neighbours need to judge them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats
from ..optics.cameras import Camera, pixel_centres
from .blocks import BLOCK, block_means, dilated, interpolated, padded

COLOUR, ALBEDO, NORMAL, TONE = (slice(start, start + 3) for start in (0, 3, 6, 9))
"""The channels. The first nine are the denoiser's input, and the last three are about what a display shows."""
LIGHT_AND_GUIDES = slice(0, 9)
BYTES_PER_PIXEL = 70
"""What each frame takes while it is merged."""
SKY_DIOPTRES = 1e-6
_HALF_TONE = 0.55
_EDGE_REACHES = (1, 2, 4, 8)


@dataclass(frozen=True)
class View:
    """A frame, or a window in it."""

    camera: Camera
    origin: tuple[int, int]
    """The window's top left corner in the frame."""
    aperture_m: float
    focus_m: float
    gain: float
    """What the exposure multiplies light by."""
    filter_px2: float
    """The variance of the pixel filter along each axis."""
    ends: tuple[Camera, Camera] | None = None
    """With motion blur, the cameras of the frames before and after."""
    shutter: float = 0
    """The share of the time between them that the shutter is open."""

    def blur_px(self, dioptres: Floats) -> Floats:
        """The diameter of the blur circle."""
        return float(self.aperture_m * self.camera.focal_px.mean()) * np.abs(dioptres - 1 / self.focus_m)


@dataclass(frozen=True)
class Buffers:
    view: View
    samples: int
    shape: tuple[int, int]
    """The rows and columns that were rendered."""
    channels: Floats
    """(rows, columns, 12), padded to whole blocks. The other arrays are over blocks."""
    noise: Floats
    """The variance of a pixel's albedo, normal and tone, each summed over its channels."""
    dioptres: Floats
    """One over the depth in metres."""
    relief: Floats
    """How far the dioptres of all that a block shows, however blurred, depart from a smooth surface."""

    @classmethod
    def from_halves(cls, view: View, samples: int, halves: list[Floats], dioptres: Floats) -> "Buffers":
        """Each half has colour, albedo and normal from half of the samples. `dioptres` are those of one ray."""
        first, second = (padded(np.dstack([half, tone(half[..., COLOUR], view.gain)])) for half in halves)
        noise = by_part(block_means(np.square(first - second))) / 4
        depth = padded(dioptres.astype(np.float32))
        surface = block_means(depth)
        relief = np.sqrt(block_means(np.square(depth - interpolated(surface))))
        blur, spread = view.blur_px(surface), relief
        for reach in _EDGE_REACHES:
            spread = np.maximum(spread, dilated(relief * (blur > (reach - 1) * 2 * BLOCK), reach))
        return cls(view, samples, dioptres.shape[:2], (first + second) / 2, noise, surface, spread)

    @property
    def dioptre_step(self) -> Floats:
        return 0.02 * self.dioptres + 1e-3

    @cached_property
    def points_m(self) -> list[Floats]:
        """Each block's surface in the world, and the point one `dioptre_step` nearer along its ray."""
        centres = pixel_centres(self.dioptres.shape[1::-1]) * BLOCK + self.view.origin
        both = np.array([self.dioptres, self.dioptres + self.dioptre_step], float)
        with np.errstate(all="ignore"):
            return list(self.view.camera.to_world(centres, 1 / both))

    @cached_property
    def smear_px(self) -> Floats | None:
        """How far the camera's motion carries each block while the shutter is open."""
        if self.view.ends is None:
            return None
        before, after = (camera.from_world(self.points_m[0])[0] for camera in self.view.ends)
        return (after - before) * self.view.shutter


def tone(colour: Floats, gain: float) -> Floats:
    """Close to what any view transform shows, from 0 to 1."""
    light = np.maximum(colour, 0)
    return np.sqrt(light / (light + np.float32(_HALF_TONE / gain)))


def by_part(values: Floats) -> Floats:
    """From twelve channels to the sums over albedo, normal and tone."""
    return values[..., 3::3] + values[..., 4::3] + values[..., 5::3]
