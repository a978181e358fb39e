"""A reconstruction: cameras and points, their triangulation, and their reprojection into each image.

A lens is five numbers: the logarithm of the focal length in pixels, the principal point from the image's
middle in pixels, and two radial coefficients. These are k1 and k2 with r = 1 at the image's corner. Unlike
OpenCV's, they do not change when the same images are tried at another focal length.
"""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.spatial.transform import Rotation

from ....arrays import Floats, Ints, dot, length, unit
from ....optics.models.opencv import distort_xy, jacobian, undistort
from ..features.tracks import Tracks

FOCAL, CENTRE, RADIAL = 0, slice(1, 3), slice(3, 5)
LENS, POSE = 5, 6
_MIN_DEPTH = 1e-3
_MAX_CORNERS = 2.5


@dataclass(frozen=True)
class Reconstruction:
    """The views and points of some `Tracks`."""

    rotations: Floats
    """World to camera."""
    centres: Floats
    lenses: Floats
    points: Floats = field(default_factory=lambda: np.empty((0, 3)))
    """A point's undistorted pixel in the first view that sees it, and its inverse depth there.

    An inverse depth holds the horizon too, so a pan from one spot is no special case.
    """

    def in_views(self, views: Ints) -> "Reconstruction":
        return Reconstruction(self.rotations[views], self.centres[views], self.lenses[views])

    def rescaled(self) -> "Reconstruction":
        """The same images from a scene whose typical inverse depth is 1."""
        typical = max(float(np.median(np.abs(self.points[:, 2]))), 1e-6)
        points = self.points.copy()
        points[:, 2] /= typical
        return replace(self, centres=self.centres * typical, points=points)


def radial_coefficients(lenses: Floats, corner_px: float) -> Floats:
    """k1 and k2 as OpenCV defines them."""
    return lenses[..., RADIAL] * (np.exp(lenses[..., FOCAL, None]) / corner_px) ** np.array([2, 4])


def rays(pixels: Floats, lenses: Floats) -> Floats:
    """Rays with z = 1 through undistorted pixels."""
    return np.column_stack([pixels * np.exp(-lenses[:, FOCAL, None]), np.ones(len(pixels))])


def undistorted(tracks: Tracks, lenses: Floats) -> Floats:
    """Each observation's undistorted pixel. Past a fold in the lens it stays as it is."""
    lens, corner = lenses[tracks.view], tracks.corner_px
    distorted = (tracks.pixels - lens[:, CENTRE]) / corner
    ideal = undistort(distorted, np.pad(lens[:, RADIAL], ((0, 0), (0, 2))))
    return corner * np.where(np.isnan(ideal), distorted, ideal)


def triangulated(
    tracks: Tracks, scene: Reconstruction, inverse_depths: Floats | None = None
) -> Reconstruction:
    """The scene with a point for each track, at the given inverse depths or else where its rays meet."""
    pixels = undistorted(tracks, scene.lenses)
    if not tracks.parallax:
        inverse_depths = np.ones(len(tracks.starts))
    if inverse_depths is None:
        seen = unit(
            np.einsum("nij,ni->nj", scene.rotations[tracks.view], rays(pixels, scene.lenses[tracks.view]))
        )
        first = tracks.starts[tracks.owner]
        anchor = tracks.view[first]
        along = seen[first] / np.maximum(dot(seen[first], scene.rotations[anchor, 2]), 1e-6)[:, None]
        turn = np.cross(seen, along)
        shift = np.cross(seen, scene.centres[anchor] - scene.centres[tracks.view])
        parallax, baseline = -tracks.summed(dot(turn, shift)), tracks.summed(dot(shift, shift)) + 1e-18
        # A point with next to no baseline could land anywhere, so it leans towards the usual depth.
        lean = 1e-3 * np.median(baseline)
        inverse_depths = np.maximum(parallax + lean * np.median(parallax / baseline), 0) / (baseline + lean)
    scene = replace(scene, points=np.column_stack([pixels[tracks.starts], inverse_depths]))
    # A wrong match can put a point behind a camera, from where no step leads back. The horizon is always in front.
    scene.points[tracks.owner[Projection(tracks, scene).lost & tracks.parallax], 2] = 0
    return scene


class Projection:
    """A scene's points in every view that sees them."""

    def __init__(self, tracks: Tracks, scene: Reconstruction) -> None:
        self._tracks, self._scene = tracks, scene
        self._anchors = anchors = tracks.view[tracks.starts]
        self._rays = rays(scene.points[:, :2], scene.lenses[anchors])
        self._rotations, self._lenses = scene.rotations[tracks.view], scene.lenses[tracks.view]
        self._baselines = scene.centres[anchors][tracks.owner] - scene.centres[tracks.view]
        self._near = scene.points[tracks.owner, 2:]
        world = np.einsum("nij,ni->nj", scene.rotations[anchors], self._rays)[tracks.owner]
        local = np.einsum("nij,nj->ni", self._rotations, world + self._near * self._baselines)
        self._depth = np.maximum(local[:, 2], _MIN_DEPTH)
        self._plane = local[:, :2] / self._depth[:, None]
        self._focal = np.exp(self._lenses[:, FOCAL])
        scale = self._focal / tracks.corner_px
        # The slopes of a point behind the camera, or far outside the image, would swamp all others.
        self.lost = (local[:, 2] <= _MIN_DEPTH) | (length(self._plane) * scale > _MAX_CORNERS)
        self._plane[self.lost] = 0
        self._ideal = self._plane * scale[:, None]
        self._radial = (*self._lenses[:, RADIAL].T, np.zeros(1), np.zeros(1))
        distorted = np.column_stack(distort_xy(*self._ideal.T, *self._radial))
        self.residuals = distorted * tracks.corner_px + self._lenses[:, CENTRE] - tracks.pixels
        self.errors_px = np.where(self.lost, tracks.corner_px, length(self.residuals))

    def jacobians(self) -> tuple[Floats, Floats]:
        """The residuals by their view's turn, move and lens `(n, 2, 11)`, and by their point `(n, 2, 3)`.

        The point is taken to stay in the world when its first view changes, which `stepped` then allows for.
        """
        tracks, scene, count = self._tracks, self._scene, len(self._depth)
        xx, xy, yy = jacobian(*self._ideal.T, *self._radial)
        stretch = np.stack([xx, xy, xy, yy], axis=1).reshape(count, 2, 2) * self._focal[:, None, None]
        outward = np.einsum("nij,nj->ni", stretch, self._plane)
        by_world = np.dstack([stretch, -outward]) / self._depth[:, None, None] @ self._rotations
        r2 = dot(self._ideal, self._ideal)[:, None]
        by_view = np.empty((count, 2, POSE + LENS))
        by_view[..., :3] = stretch @ _rotation_jacobian(self._plane)
        by_view[..., 3:6] = -self._near[:, None] * by_world
        by_view[..., 6] = outward
        by_view[..., 7:9] = np.eye(2)
        by_view[..., 9] = self._ideal * r2 * tracks.corner_px
        by_view[..., 10] = by_view[..., 9] * r2
        axes = scene.rotations[:, :2].transpose(0, 2, 1) * np.exp(-scene.lenses[:, FOCAL, None, None])
        return by_view, by_world @ np.dstack([axes[self._anchors[tracks.owner]], self._baselines])

    def stepped(self, views: Floats, points: Floats) -> Reconstruction:
        """The scene after a step. Points ride with their first view, which keeps a long step on course."""
        scene, step, plane = self._scene, views[self._anchors], self._rays[:, :2]
        near, focal = scene.points[:, 2], np.exp(scene.lenses[self._anchors, FOCAL, None])
        moved = np.cross(step[:, :3], self._rays)
        moved -= near[:, None] * np.einsum("nij,nj->ni", scene.rotations[self._anchors], step[:, 3:6])
        slid = focal * (moved[:, :2] + plane * (step[:, 6] - moved[:, 2])[:, None])
        return Reconstruction(
            Rotation.from_rotvec(views[:, :3]).as_matrix() @ scene.rotations,
            scene.centres + views[:, 3:6],
            scene.lenses + views[:, POSE:],
            scene.points + points + np.column_stack([slid, -near * moved[:, 2] * self._tracks.parallax]),
        )


def _rotation_jacobian(plane: Floats) -> Floats:
    """How a point on the plane z = 1 moves with small turns about x, y and z."""
    x, y = plane.T
    return np.stack([-x * y, 1 + x * x, -y, -1 - y * y, x * y, x], axis=1).reshape(-1, 2, 3)
