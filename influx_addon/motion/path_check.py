"""The check of every frame of a path: its clearance, and its view or its subject."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Bools, Floats, Ints, length, unit
from ..errors import InfluxError
from ..optics.cameras import rotations
from .free_space import FreeSpace
from .geometry.rays import cast_views
from .lens import Optics
from .subject import Subject
from .view_filter import FAULTS, FINE_RAYS

_SAFE_AREA = 0.9
_CAUSES = (*FAULTS, "too close to a surface", "without the subject")
_WAYS_OUT = (
    "Raise path.max_sky or zoom.min_mm",
    "Raise path.max_flat or lower zoom.max_mm",
    "Lower path.clearance_m",
    "Lower path.clearance_m",
    "Lower path.clearance_m or path.shake, look at something else",
)


class NoPath(InfluxError):
    """No path that was tried is good at every frame."""


class PathCheck:
    def __init__(self, space: FreeSpace, lenses: Sequence[Optics], subject: Subject | None) -> None:
        self.space, self.subject = space, subject
        self.lenses = [(lens, lens.intrinsics.ray_grid(FINE_RAYS)) for lens in lenses]
        self.limits = space.view_filter.with_margin(0.08)

    def faults(self, poses: Floats, frames: Ints) -> Floats:
        """(frames, 5): how badly each of a run of frames shows each of `_CAUSES`."""
        space, positions = self.space, poses[:, :3]
        blocked = ~space.fits(positions, frames, 0.01 * space.clearance_m)
        moves = np.diff(positions, axis=0)
        blocked[1:] |= space.surfaces.cast(positions[:-1], unit(moves), frames[1:]).distance < length(moves)
        blocked[::4] |= ~space.outside_solids(positions[::4], frames[::4])
        if self.subject:
            # The user chose the view, so the view filter has no say.
            return np.column_stack([np.zeros((len(poses), len(FAULTS))), blocked, self._lost(poses, frames)])
        return np.column_stack([self.view_faults(poses, frames), blocked, np.zeros(len(poses))])

    def no_route(self) -> Floats:
        """The faults of a path that was never found."""
        return np.eye(len(_CAUSES))[[-1 if self.subject else -2]]

    def failure(self, faults: Floats, style: str, scene_name: str) -> NoPath:
        cause = int(np.argmax((faults > 0).sum(axis=0)))
        if self.subject and cause == len(_CAUSES) - 1:
            return NoPath(
                f"No {style} path in {scene_name} keeps {self.subject.name} in view at every frame: it is "
                f"hidden, or leaves the picture. {_WAYS_OUT[cause]}, or choose another path.style."
            )
        return NoPath(
            f"No {style} path in {scene_name} is good at every frame: some views stay "
            f"{_CAUSES[cause]}. {_WAYS_OUT[cause]}, or choose another path.style."
        )

    def _lost(self, poses: Floats, frames: Ints) -> Bools:
        assert self.subject is not None
        toward = self.subject.centres[frames] - poses[:, :3]
        points = np.einsum("nij,ni->nj", rotations(poses[:, 3:]), toward)
        kept = self.subject.seen_from(self.space.surfaces, poses[:, :3], frames)
        for lens, _ in self.lenses:
            camera = lens.intrinsics[frames]
            off_centre = np.abs(camera.project(points) / camera.size - 0.5).max(axis=1)
            kept &= camera.sees(points) & (off_centre < _SAFE_AREA / 2)
        return ~kept

    def view_faults(self, poses: Floats, frames: Ints) -> Floats:
        return np.max(
            [self._faults_through(lens, rays[frames], poses, frames) for lens, rays in self.lenses], axis=0
        )

    def _faults_through(self, lens: Optics, rays: Floats, poses: Floats, frames: Ints) -> Floats:
        surfaces, positions, turned = self.space.filmed, poses[:, :3], rotations(poses[:, 3:])
        sight = cast_views(surfaces, positions, turned, rays, frames)
        faults = self.limits.excess(sight)
        # Focus is drawn later, so the view must also pass as breathing narrows it at its nearest.
        narrowing = 1 + lens.breathing_m[frames] / np.maximum(sight.depth.min(axis=1), 0.1)
        if (close := narrowing > 1.04).any():
            rays = rays[close]
            rays[..., :2] /= narrowing[close, None, None]
            sight = cast_views(surfaces, positions[close], turned[close], rays, frames[close])
            faults[close] = np.maximum(faults[close], self.limits.excess(sight))
        return faults
