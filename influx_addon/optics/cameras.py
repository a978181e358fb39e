"""The camera. Axes are OpenCV's (x right, y down, z forward), and pixel centres lie at +0.5."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Bools, Floats, Size, dot, unit
from ..errors import InfluxError
from .models import OPENCV, CameraModel
from .rolling_shutter import ReadoutMotion, phase_of, solve_phase

_OUTLINE_POINTS = 12
_POINTS_PER_RAY = 40
_JUST_INSIDE = 0.999
_RIM_PX = 0.02


@dataclass(frozen=True)
class Camera:
    """One camera, or one for each frame.

    The arrays' leading axes broadcast against those of pixels and points, so `cameras[:, None]` takes many
    pixels through every frame. Points are in the camera's frame unless a name says world. Depth is the model's.
    """

    K: Floats
    """(..., 3, 3), in pixels."""
    distortion: Floats
    """(..., 4): the model's coefficients."""
    size: Size
    model: CameraModel = OPENCV
    T: Floats | None = None
    """(..., 4, 4), from the camera to the world, at the middle row."""
    T_edges: Floats | None = None
    """(..., 2, 4, 4): a rolling shutter's poses at the image's top and bottom edges."""

    @classmethod
    def stack(cls, cameras: Sequence["Camera"]) -> "Camera":
        """Of frames that have a pose, and the first one's size."""
        if len(names := sorted({camera.model.name for camera in cameras})) > 1:
            raise InfluxError(f"The frames mix the camera models {' and '.join(names)}. Give a video one.")
        arrays: Any = {
            key: np.array([vars(c)[key] for c in cameras], float) for key in ("K", "distortion", "T")
        }
        if any(camera.T_edges is not None for camera in cameras):
            arrays["T_edges"] = np.array([[c.T, c.T] if c.T_edges is None else c.T_edges for c in cameras])
        return replace(cameras[0], **arrays)

    def __getitem__(self, index: Any) -> "Camera":
        T, edges = (None if poses is None else poses[index] for poses in (self.T, self.T_edges))
        return Camera(self.K[index], self.distortion[index], self.size, self.model, T, edges)

    @property
    def focal_px(self) -> Floats:
        return self.K[..., (0, 1), (0, 1)]

    @property
    def is_pinhole(self) -> bool:
        return self.model.perspective and not self.distortion.any()

    def parameters(self) -> dict[str, float]:
        """One camera's, by name and in COLMAP's order."""
        values = *self.focal_px, *self.K[:2, 2], *self.distortion
        return dict(zip(("fx", "fy", "cx", "cy", *self.model.coefficients), map(float, values), strict=False))

    def pinhole(self) -> "Camera":
        """The undistorted camera with the same K."""
        return replace(self, distortion=np.zeros_like(self.distortion), model=OPENCV)

    def project(self, points: Floats) -> Floats:
        """Each point's pixel, which means nothing unless the camera `sees` it."""
        return self.model.project(points, self.distortion) * self.focal_px + self.K[..., :2, 2]

    def sees(self, points: Floats) -> Bools:
        """Whether the lens images each point, inside the frame or not."""
        return self.model.sees(points, self.distortion)

    def unproject(self, pixels: Floats) -> Floats:
        """The point at depth 1 that each pixel sees. NaN where the lens sends no ray."""
        return self.model.unproject((pixels - self.K[..., :2, 2]) / self.focal_px, self.distortion)

    def in_image_circle(self, pixels: Floats) -> Bools:
        """Whether light reaches each pixel. Only a fisheye leaves any black."""
        return self._share_of_image_circle(pixels) < 1

    def lit_pixels(self) -> Bools:
        """(height, width): whether each pixel's centre lies in the image circle, with room for a ray's rounding."""
        (width, height), (fx, fy) = self.size, self.focal_px
        x, y = (np.arange(width) + 0.5 - self.K[0, 2]) / fx, (np.arange(height) + 0.5 - self.K[1, 2]) / fy
        return y[:, None] ** 2 < (self.model.image_circle(self.distortion) - _RIM_PX / fx) ** 2 - x**2

    def into_image_circle(self, pixels: Floats) -> Floats:
        """The pixels, with those outside the image circle moved towards its centre until they are just inside."""
        share, centre = self._share_of_image_circle(pixels)[..., None] / _JUST_INSIDE, self.K[..., :2, 2]
        return np.where(share > 1, centre + (pixels - centre) / np.maximum(share, 1), pixels)

    def _share_of_image_circle(self, pixels: Floats) -> Floats:
        x, y = np.moveaxis((pixels - self.K[..., :2, 2]) / self.focal_px, -1, 0)
        return np.hypot(x, y) / self.model.image_circle(self.distortion)

    def rays(self, pixels: Floats) -> Floats:
        """Unit vectors."""
        return unit(self.unproject(pixels))

    def jacobian(self, points: Floats) -> Floats:
        """(..., 2, 3): the derivatives of each point's pixel by the point."""
        return self.model.jacobian(points, self.distortion) * self.focal_px[..., None]

    def pose_at(self, rows: Floats | None = None) -> Floats:
        """T while these rows are exposed, by default the middle one. A global shutter has one for all.

        Rows are pixel coordinates, so the top edge is 0. Beyond an edge, its pose holds.
        """
        assert self.T is not None
        if rows is None or self._motion is None:
            return self.T
        return self.T @ self._motion.matrix(phase_of(rows, self.size[1]))

    def to_world(self, pixels: Floats, depth: Floats) -> Floats:
        """The world point that each pixel sees at its depth."""
        points: Floats = self.unproject(pixels) * depth[..., None]
        if self._motion:
            points = self._motion.to_middle(points, phase_of(pixels[..., 1], self.size[1]))
        return _transformed(self.pose_at(), points)

    def from_world(self, points_m: Floats) -> tuple[Floats, Floats]:
        """Each world point's pixel, NaN where the lens does not image it, and its depth from that pixel's row."""
        points = self._local(points_m)
        return np.where(self.sees(points)[..., None], self.project(points), np.nan), self.model.depth(points)

    def depth_of(self, points_m: Floats, rows: Floats | None = None) -> Floats:
        """Of world points, from the rows that see them, which are solved for unless given."""
        return self.model.depth(self._local(points_m, rows))

    def phase_seeing(self, points_at: Callable[[Floats], Floats]) -> Floats:
        """The phase of the readout that catches each moving point. `points_at` puts them in the world at a phase."""
        to_camera = np.linalg.inv(self.pose_at())
        return self._phase(lambda phase: _transformed(to_camera, points_at(phase)))

    @cached_property
    def _motion(self) -> ReadoutMotion | None:
        return None if self.T_edges is None else ReadoutMotion.between(self.pose_at(), self.T_edges)

    def _local(self, points_m: Floats, rows: Floats | None = None) -> Floats:
        points = _transformed(np.linalg.inv(self.pose_at()), points_m)
        if self._motion is None:
            return points
        phase = self._phase(lambda _: points) if rows is None else phase_of(rows, self.size[1])
        return self._motion.from_middle(points, phase)

    def _phase(self, points_at: Callable[[Floats], Floats]) -> Floats:
        """Of points in the middle row's frame."""
        if (motion := self._motion) is None:
            return np.zeros(())

        def lands_at(phase: Floats) -> Floats:
            points = motion.from_middle(points_at(phase), phase)
            with np.errstate(all="ignore"):
                return np.where(
                    self.sees(points), phase_of(self.project(points)[..., 1], self.size[1]), phase
                )

        return solve_phase(lands_at)

    def ray_grid(self, count: int) -> Floats:
        """(frames, about `count`, 3) points at depth 1, on the rays of a `pixel_grid` within the image circle."""
        lens = self[:, None]
        return lens.unproject(lens.into_image_circle(pixel_grid(self.size, count, min_side=3)))

    def folds(self) -> Bools:
        """Whether each lens turns back on itself inside the frame, so that some pixel has no single ray."""
        if self.is_pinhole:
            return np.zeros(self.K.shape[:-2], bool)
        lens = Camera(
            self.K[..., None, None, :, :], self.distortion[..., None, None, :], self.size, self.model
        )
        # Tangential terms can fold a lens short of its radial limit, so look from the axis to the outline.
        along = np.linspace(0, 1, _POINTS_PER_RAY)[:, None]
        outline = lens.into_image_circle(frame_outline(self.size, _OUTLINE_POINTS))
        x, y, z = np.moveaxis(lens.unproject(outline), -1, 0)
        x, y, z = points = np.array([along * x, along * y, 1 + along * (z - 1)])
        jacobian = self.model.jacobian(np.moveaxis(points, 0, -1), lens.distortion)
        (a, b, c), (d, e, f) = np.moveaxis(jacobian, (-2, -1), (0, 1))
        area = x * (b * f - c * e) + y * (c * d - a * f) + z * (a * e - b * d)
        return np.logical_not(np.all(area > 0, axis=(-2, -1)))

    def folding_frames(self) -> list[int]:
        return np.flatnonzero(self.folds()).tolist()


def _transformed(T: Floats, points: Floats) -> Floats:
    turned = points @ T[:3, :3].T if T.ndim == 2 else dot(T[..., :3, :3], points[..., None, :])
    return turned + T[..., :3, 3]


def pixel_grid(size: Size, count: int, min_side: int = 1) -> Floats:
    """(about `count`, 2): the centres of a grid of nearly square cells over the frame."""
    columns = int(np.clip(round(np.sqrt(count * size[0] / size[1])), min_side, count // min_side))
    cells = columns, round(count / columns)
    return (pixel_centres(cells) / cells * size).reshape(-1, 2)


def pixel_centres(size: Size) -> Floats:
    """(height, width, 2)."""
    return np.stack(np.meshgrid(np.arange(size[0]) + 0.5, np.arange(size[1]) + 0.5), axis=-1)


def frame_outline(size: Size, per_side: int) -> Floats:
    """`4 × per_side` pixels around the frame's outer edge, the four corners among them."""
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], float) * size
    along = np.arange(per_side)[:, None, None] / per_side
    return (corners + along * (np.roll(corners, -1, axis=0) - corners)).reshape(-1, 2)


def intrinsic_matrix(
    fx: Floats | float, fy: Floats | float, cx: Floats | float, cy: Floats | float
) -> Floats:
    """K, or one K for each element where the arguments are arrays."""
    K = np.zeros((*np.broadcast(fx, fy, cx, cy).shape, 3, 3))
    K[..., 0, 0], K[..., 1, 1], K[..., 0, 2], K[..., 1, 2], K[..., 2, 2] = fx, fy, cx, cy, 1
    return K


def rotations(angles: Floats) -> Floats:
    """Camera-to-world rotations from (..., 3) yaw, pitch and roll in radians, in a world with Z up.

    Yaw 0 looks along +X and turns towards +Y, pitch is upwards, and roll is about the optical axis.
    """
    yaw, pitch, roll = np.moveaxis(angles, -1, 0)
    forward = np.stack([np.cos(yaw) * np.cos(pitch), np.sin(yaw) * np.cos(pitch), np.sin(pitch)], axis=-1)
    right = np.stack([np.sin(yaw), -np.cos(yaw), np.zeros_like(yaw)], axis=-1)
    down = np.cross(forward, right)
    cos, sin = np.cos(roll)[..., None], np.sin(roll)[..., None]
    return np.stack([cos * right + sin * down, cos * down - sin * right, forward], axis=-1)


def bearings(directions: Floats) -> Floats:
    """(..., 2) yaw and pitch that look along world directions."""
    x, y, z = np.moveaxis(directions, -1, 0)
    return np.stack([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))], axis=-1)


def angles_of(rotation: Floats) -> Floats:
    """The inverse of `rotations` over (frames, 3, 3), with no jumps of a full turn between frames."""
    gaze = bearings(rotation[..., 2])
    level = rotations(np.column_stack([gaze, np.zeros(len(gaze))]))
    cos, sin, _ = np.einsum("nik,ni->kn", level, rotation[..., 0])
    return np.unwrap(np.column_stack([gaze, np.arctan2(sin, cos)]), axis=0)
