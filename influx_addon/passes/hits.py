"""What the renderer gives a pass: where each pixel's one ray meets a surface."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..optics.cameras import Camera
from ..optics.rolling_shutter import phase_of
from .bodies import Geometry, SurfacePoints
from .sampling import in_frame, nearest, sample

_ROUNDING = 1e-4
_CREASE_PX = 2


@dataclass(frozen=True)
class Hits:
    """Arrays over (H, W), in the world."""

    camera: Camera
    position_m: Floats
    normal: Floats
    sky: Bools
    neighbour: Callable[[int], "Hits | None"]
    """The frame so many later, or None outside the video."""
    geometry: Geometry
    body: Ints
    """An index into `geometry.bodies`. -1 for the sky, and everywhere unless a pass `follows_surfaces`."""

    @property
    def rows(self) -> Floats:
        return np.arange(len(self.sky)) + 0.5

    @property
    def rotation(self) -> Floats:
        """From the camera to the world: (3, 3), or (H, 3, 3) under a rolling shutter."""
        return self.camera.pose_at(self.rows)[..., :3, :3]

    @cached_property
    def depth_m(self) -> Floats:
        """It comes from positions, since the depth pass of an OSL camera is radial."""
        depth = np.where(self.sky, np.inf, self.camera.depth_of(self.position_m, self.rows[:, None]))
        return np.where(self.camera.lit_pixels(), depth, np.nan)

    def points(self, pixels: Ints | slice = slice(None)) -> SurfacePoints:
        """Of pixels that are numbered row by row."""
        phase = np.repeat(phase_of(self.rows, len(self.sky)), self.sky.shape[1])
        return SurfacePoints(self.geometry, self.body.ravel(), self.position_m.reshape(-1, 3), phase)[pixels]

    def observe(self, points_m: Floats, body: Ints) -> tuple[Floats, Bools]:
        """Each point's pixel, and whether this frame shows it there. The nearest pixel decides at an edge."""
        with np.errstate(all="ignore"):
            pixels, depth = self.camera.from_world(points_m)
            visible = in_frame(pixels, self.camera.size)
            at, body, dioptres = pixels[visible], body[visible], 1 / depth[visible]
            surface = sample(1 / self.depth_m, at)
        # A body must not hide itself where it curves or creases between the centres of pixels.
        curving = surface.slope + dioptres * _CREASE_PX / self.camera.focal_px.min()
        allowed = dioptres * (1 + _ROUNDING) + np.where(nearest(self.body, at) == body, curving, 0)
        # Nothing hides a point that the camera clips, but then no pixel around it shows its body.
        around = [nearest(self.body, np.add(at, (x, y))) == body for x in (-0.5, 0.5) for y in (-0.5, 0.5)]
        visible[visible] = (surface.value <= allowed) & np.any(around, axis=0)
        return pixels, visible
