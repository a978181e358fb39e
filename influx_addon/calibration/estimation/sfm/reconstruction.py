"""A reconstruction: cameras and points, their triangulation, and their reprojection into each image.

A lens is eight numbers: the logarithm of the focal length in pixels, the principal point from the image's middle
in pixels, two radial coefficients, and three for a rolling shutter. The coefficients are k1 and k2 with r = 1 at the
image's corner. Unlike OpenCV's, they do not change when the same images are tried at another focal length.

A rolling shutter moves an observation by its own velocity times its delay. The three are the readout down the rows,
that across the columns, and how much less a zoom is delayed: a digital one is not.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from ....arrays import Floats, Ints, dot, length, unit
from ....optics.models import OPENCV, CameraModel
from ....optics.models.opencv import distort_xy, jacobian, undistort
from ..features.tracks import Tracks

FOCAL, CENTRE, RADIAL, READOUT = 0, slice(1, 3), slice(3, 5), slice(5, 8)
LENS, POSE = 8, 6
_MAX_CORNERS = 2.5
_UNDISTORTED = np.zeros(4)


@dataclass(frozen=True)
class Reconstruction:
    """The views and points of some `Tracks`."""

    rotations: Floats
    """World to camera."""
    centres: Floats
    lenses: Floats
    model: CameraModel = OPENCV
    points: Floats = field(default_factory=lambda: np.empty((0, 3)))
    """A point's undistorted pixel in the first view that sees it, and its inverse distance from there.

    An inverse distance holds the horizon too, so a pan from one spot is no special case.
    """

    def in_views(self, views: Ints) -> "Reconstruction":
        return Reconstruction(self.rotations[views], self.centres[views], self.lenses[views], self.model)

    def place(self, views: Ints, others: "Reconstruction") -> None:
        self.rotations[views], self.centres[views] = others.rotations, others.centres
        self.lenses[views] = others.lenses

    def rescaled(self) -> "Reconstruction":
        """The same images from a scene whose typical inverse distance is 1."""
        typical = max(float(np.quantile(np.abs(self.points[:, 2]), 0.7)), 1e-6)
        return replace(self, centres=self.centres * typical, points=self.points / np.array([1, 1, typical]))

    def stepped(self, views: Floats) -> "Reconstruction":
        """With each view turned, moved and its lens changed."""
        lenses = self.lenses.copy()
        lenses[:, : views.shape[1] - POSE] += views[:, POSE:]
        rotations = rotation_matrices(views[:, :3]) @ self.rotations
        return replace(self, rotations=rotations, centres=self.centres + views[:, 3:6], lenses=lenses)

    def rays(self, pixels: Floats, views: Ints) -> Floats:
        """Unit vectors in the cameras' frames, through undistorted pixels."""
        rays = self.model.unproject(pixels * np.exp(-self.lenses[views, FOCAL, None]), _UNDISTORTED)
        return unit(np.nan_to_num(rays, nan=1.0))

    def homogeneous(self, tracks: Tracks) -> Floats:
        """`(points, 4)` in the world."""
        anchors, near = tracks.view[tracks.starts], self.points[:, 2:]
        world = np.einsum("nij,ni->nj", self.rotations[anchors], self.rays(self.points[:, :2], anchors))
        return np.hstack([world + near * self.centres[anchors], near])

    def slopes(self, rays: Floats) -> Floats:
        """`(n, 2, 3)`: the derivatives of the undistorted image point by the point."""
        return self.model.jacobian(rays, _UNDISTORTED)


def rotation_matrices(vectors: Floats) -> Floats:
    """Rodrigues' formula."""
    cross, turns = np.cross(np.eye(3), vectors[:, None]), length(vectors)[:, None, None] / np.pi
    return np.asarray(np.eye(3) + np.sinc(turns) * cross + np.sinc(turns / 2) ** 2 / 2 * cross @ cross)


def radial_coefficients(lenses: Floats, corner_px: float) -> Floats:
    """k1 and k2 as OpenCV defines them."""
    return lenses[..., RADIAL] * (np.exp(lenses[..., FOCAL, None]) / corner_px) ** np.array([2, 4])


def undistorted(tracks: Tracks, lenses: Floats) -> Floats:
    """Each observation's undistorted pixel, at the middle row's time. Past a fold in the lens it stays as it is."""
    lens, corner = lenses[tracks.view], tracks.corner_px
    skew = np.einsum("ikn,nk->ni", tracks.skews, lens[:, READOUT])
    distorted = (tracks.pixels - skew - lens[:, CENTRE]) / corner
    ideal = undistort(distorted, np.pad(lens[:, RADIAL], ((0, 0), (0, 2))))
    return corner * np.where(np.isnan(ideal), distorted, ideal)


def triangulated(tracks: Tracks, scene: Reconstruction, near: Floats | float | None = None) -> Reconstruction:
    """The scene with a point for each track, at the given inverse distances or else where its rays meet."""
    pixels = undistorted(tracks, scene.lenses)
    if near is None:
        seen = np.einsum("nij,ni->nj", scene.rotations[tracks.view], scene.rays(pixels, tracks.view))
        first = tracks.starts[tracks.owner]
        turn = np.cross(seen, seen[first])
        shift = np.cross(seen, scene.centres[tracks.view[first]] - scene.centres[tracks.view])
        parallax, baseline = -tracks.summed(dot(turn, shift)), tracks.summed(dot(shift, shift)) + 1e-18
        # A point with next to no baseline could land anywhere, so it leans towards the usual depth.
        lean = 1e-3 * np.median(baseline)
        usual = np.median(parallax / baseline) if scene.centres.any() else 1
        near = np.maximum(parallax + lean * usual, 0) / (baseline + lean)
    points = np.column_stack([pixels[tracks.starts], np.broadcast_to(near, len(tracks.starts))])
    scene = replace(scene, points=points)
    # A wrong match can put a point behind a camera, from where no step leads back. The horizon is always in front.
    points[tracks.owner[Projection(tracks, scene).lost], 2] = 0
    return scene


class Projection:
    """Points in every view that sees them. The observations are each array's last axis, which is the fastest."""

    def __init__(self, tracks: Tracks, scene: Reconstruction, world: Floats | None = None) -> None:
        """`world` is each observation's homogeneous point, by default the scene's own."""
        self._tracks, self._scene = tracks, scene
        world = scene.homogeneous(tracks).T.take(tracks.owner, 1) if world is None else world.T
        self._rotations = scene.rotations.transpose(1, 2, 0).take(tracks.view, 2)
        self._near, lens = world[3], scene.lenses.T.take(tracks.view, 1)
        offsets = world[:3] - self._near * scene.centres.T.take(tracks.view, 1)
        self._local = np.einsum("ijn,jn->in", self._rotations, offsets)
        self._focal, corner = np.exp(lens[FOCAL]), tracks.corner_px
        with np.errstate(all="ignore"):
            self._ideal = scene.model.project(self._local.T, _UNDISTORTED).T * (self._focal / corner)
            ahead = scene.model.sees(self._local.T, _UNDISTORTED)
        # The slopes of a point behind the camera, or far outside the image, would swamp all others.
        self.lost = ~(ahead & (np.abs(self._ideal) < _MAX_CORNERS).all(axis=0))
        self._ideal[:, self.lost], self._local[:, self.lost] = 0, [[0], [0], [1]]
        self._radial = (*lens[RADIAL], np.zeros(1), np.zeros(1))
        self.residuals = np.array(distort_xy(*self._ideal, *self._radial)) * corner + lens[CENTRE]
        self.residuals += np.einsum("ikn,kn->in", tracks.skews, lens[READOUT]) - tracks.pixels.T
        self._misses, self.residuals = (
            self.residuals,
            np.einsum("ijn,jn->in", tracks.whitening, self.residuals),
        )
        self.errors_px = np.where(self.lost, corner, np.sqrt((self.residuals**2).sum(axis=0)))

    def misses_px(self) -> Floats:
        """As `errors_px`, without the observations' weights."""
        return np.where(self.lost, self._tracks.corner_px, length(self._misses.T))

    def jacobians(self) -> tuple[Floats, Floats]:
        """The residuals by their view's turn, move and lens `(2, 14, n)`, and by their world point `(2, 3, n)`."""
        xx, xy, yy = jacobian(*self._ideal, *self._radial)
        stretch, corner = np.array([[xx, xy], [xy, yy]]), self._tracks.corner_px
        slopes = np.moveaxis(self._scene.slopes(self._local.T), 0, -1)
        by_local = np.einsum("ijn,jkn->ikn", self._tracks.whitening * self._focal, stretch)
        by_local = np.einsum("ijn,jkn->ikn", by_local, slopes)
        by_world = np.einsum("ijn,jkn->ikn", by_local, self._rotations)
        by_view, (x, y, z) = np.empty((2, POSE + LENS, len(xx))), self._local
        a, b, c = by_local.transpose(1, 0, 2)
        by_view[:, 0], by_view[:, 1], by_view[:, 2] = y * c - z * b, z * a - x * c, x * b - y * a
        by_view[:, 3:6] = -self._near * by_world
        by_view[:, 6] = np.einsum("ijn,jn->in", stretch, self._ideal) * corner
        by_view[:, 7:9] = np.eye(2)[..., None]
        r2 = (self._ideal**2).sum(axis=0)
        by_view[:, 9] = self._ideal * r2 * corner
        by_view[:, 10] = by_view[:, 9] * r2
        by_view[:, 11:] = self._tracks.skews
        by_view[:, POSE:] = np.einsum("ijn,jkn->ikn", self._tracks.whitening, by_view[:, POSE:])
        return by_view, by_world
