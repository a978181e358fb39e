"""All that is found in footage: a camera for every frame, and each shot's points."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Bools, Floats, Ints, Size, dot, length, unit
from ...optics.cameras import Camera
from ...optics.intrinsics import camera_from
from .degeneracy import MAX_SIGMA, MAX_ZOOM_SIGMA, likeliest_cause
from .sfm.bundle_adjustment import TRUNCATION_PX
from .sfm.reconstruction import READOUT, Projection
from .solver import SolvedShot
from .square_pixels import SquarePixels

_MIN_PARALLAX_OF_NOISE = 15


@dataclass(frozen=True)
class Shot:
    """The frames between two cuts. Their world is the first one's camera frame, with a typical distance of 1."""

    frames: range
    zooms: bool
    parallax: bool
    """Without it the camera only turns, and all points are given a distance of 1."""
    readout: float
    """Of a rolling shutter, in frames."""
    rms_px: float
    points: Floats
    seen_frame: Ints
    seen_point: Ints
    seen_px: Floats
    """The points' observations, sorted by point."""
    keyframes: Ints
    weakness: str
    """What most limits the focal length, as a clause."""


@dataclass(frozen=True)
class Solution:
    """A failed frame's numbers are NaN. An unknown focal length is a guess that fits T and the points."""

    name: str
    cameras: Camera
    focal_sigma: Floats
    """One standard deviation, as a share of the focal length."""
    zoom_sigma: Floats
    """The same for its ratio to the rest of the shot."""
    shots: tuple[Shot, ...]
    photos: tuple[str, ...] = ()
    """Their names. A video has none."""

    @property
    def failed(self) -> Bools:
        return np.isnan(self.focal_sigma)

    @property
    def focal_known(self) -> Bools:
        return (self.focal_sigma <= MAX_SIGMA) & (self.zoom_sigma <= MAX_ZOOM_SIGMA)

    @property
    def intrinsics(self) -> Floats:
        """`(frames, 8)`."""
        return np.hstack([self.cameras.focal_px, self.cameras.K[:, :2, 2], self.cameras.distortion])

    @property
    def zoom_ratio(self) -> Floats:
        """Each focal length over its shot's shortest. NaN where even that is not known."""
        ratio = np.where(self.zoom_sigma <= MAX_ZOOM_SIGMA, self.cameras.K[:, 0, 0], np.nan)
        for shot in self.shots:
            ratio[shot.frames] /= np.nanmin(ratio[shot.frames], initial=np.inf)
        return ratio


def in_footage(solved: SolvedShot, stretch: SquarePixels, size: Size) -> Solution:
    """Of one shot, with a row for each of its frames."""
    fit, seen, cameras = solved.fit, solved.seen, solved.cameras
    world, tracks = fit.scene.homogeneous(fit.tracks), fit.tracks
    if fit.prior.parallax:
        ends = (
            fit.scene.centres[tracks.view[rows]]
            for rows in (tracks.starts, tracks.starts + tracks.lengths - 1)
        )
        first, last = (unit(world[:, :3] - world[:, 3:] * centres) for centres in ends)
        parallax_px = length(first - last) * np.exp(fit.log_focals[tracks.view[tracks.starts]])
        sound = (
            (world[:, 3] > 0) & (parallax_px > _MIN_PARALLAX_OF_NOISE * fit.noise_px) & (dot(first, last) > 0)
        )
    else:
        world[:, 3], sound = 1, np.ones(len(world), bool)
    point = np.searchsorted(tracks.point[tracks.starts], seen.point)
    kept = sound[point] & (Projection(seen, cameras, world[point]).misses_px() < TRUNCATION_PX)
    kept &= np.bincount(point[kept], minlength=len(world))[point] > 1
    used, point = np.unique(point[kept], return_inverse=True)
    turn, origin = cameras.rotations[0], cameras.centres[0]
    frames, errors = seen.frames, np.minimum(fit.seen.misses_px(), TRUNCATION_PX)
    readouts = fit.scene.lenses[fit.log_focals.argmin(), READOUT][:2]
    shot = Shot(
        range(frames[0], frames[-1] + 1),
        bool(np.asarray(fit.prior.zooming).any()),
        fit.prior.parallax,
        round(float(readouts[np.abs(readouts).argmax()]), 3),
        float(np.sqrt(np.mean(errors**2))) * stretch.scale(seen.size),
        (world[used, :3] / world[used, 3:] - origin) @ turn.T,
        frames[seen.view[kept]],
        point,
        stretch.pixels(seen.pixels[kept], seen.size).astype(np.float32),
        np.intersect1d(tracks.frames, frames),
        likeliest_cause(fit),
    )
    T = np.tile(np.eye(4), (len(frames), 1, 1))
    T[:, :3, :3] = turn @ cameras.rotations.transpose(0, 2, 1)
    T[:, :3, 3] = (cameras.centres - origin) @ turn.T * fit.prior.parallax
    camera = camera_from(stretch.intrinsics(cameras.lenses, seen.size), size, cameras.model)
    return Solution("", replace(camera, T=T), solved.focal_sigma, solved.zoom_sigma, (shot,))


def joined(parts: Sequence[tuple[Ints, Solution]], count: int) -> Solution:
    """Shots, each with its frames' numbers, as one solution of `count` frames."""
    frames = np.concatenate([numbers for numbers, _ in parts])

    def spread(values: list[Floats]) -> Floats:
        every = np.full((max(count, frames.max() + 1), *values[0].shape[1:]), np.nan)
        every[frames] = np.concatenate(values)
        return every

    each = [part for _, part in parts]
    cameras = {
        name: spread([getattr(part.cameras, name) for part in each]) for name in ("K", "distortion", "T")
    }
    return Solution(
        "",
        replace(each[0].cameras, **cameras),  # type: ignore[arg-type]
        spread([part.focal_sigma for part in each]),
        spread([part.zoom_sigma for part in each]),
        tuple(part.shots[0] for part in each),
    )
