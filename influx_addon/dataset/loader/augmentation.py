"""Distortion, crop and resize as one change of camera, so that a picture is resampled only once.

Each frame keeps its pose and gets a new K and new coefficients. Its pixels are then looked up along the new
camera's rays, which makes the labels true by construction.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...arrays import Floats, Size
from ...errors import InfluxError
from ...optics.cameras import Camera, frame_outline, intrinsic_matrix
from ...optics.models import OPENCV
from ...optics.paper_distortion import draw_shifts
from ...optics.ray_map import ray_map
from .sensor import sensor_preset

_OUTLINE_POINTS = 64
_BAND_PX = 2**16
_MAX_DRAWS = 50
_MAX_SIDE_PX = 32766  # cv2.remap's limit


@dataclass(frozen=True)
class Augmentation:
    """What to do to each frame or clip. The defaults change nothing."""

    distort: bool = False
    """Draw a lens from the paper's sampler, for videos that were rendered without distortion."""
    min_crop: float = 1.0
    """The crop's width is drawn between this share of the widest crop that fits, and all of it."""
    max_offset: float = 0.0
    """How far the crop may lie off the frame's centre, as a share of the crop's size. It moves cx and cy."""
    size: Size | None = None
    """The result's width and height, or None for the video's. The crop takes this shape."""
    sensor: bool | Mapping[str, Any] = False
    """Draw a sensor: True for `TYPICAL_SENSOR`, or settings as in a preset's `sensor` section."""
    sensor_again: bool = False
    """Draw one also for frames that have been through one, in the renderer or in a real camera."""

    def __post_init__(self) -> None:
        sensor_preset(self.sensor)
        if not 0 < self.min_crop <= 1:
            raise InfluxError(f"min_crop is {self.min_crop}. Give a share above 0 and up to 1.")
        if not self.max_offset >= 0:
            raise InfluxError(f"max_offset is {self.max_offset}. Give a share of 0 or more.")
        if self.size is not None and not (
            np.shape(self.size) == (2,)
            and all(isinstance(side, Integral) and 0 < side <= _MAX_SIDE_PX for side in self.size)
        ):
            raise InfluxError(f"size is {self.size}. Give (width, height) in whole pixels, as in (320, 180).")

    def draw(self, rng: np.random.Generator, source: Camera) -> Camera:
        """New cameras for a clip: one draw of pixel shifts, and one crop that shows no border."""
        frame = np.array(source.size, float)
        if not (self.distort and source.is_pinhole):
            return self._crop(rng, source, np.zeros(2), frame)
        for _ in range(_MAX_DRAWS):
            lens = replace(source, distortion=draw_shifts(rng, source).coefficients(source), model=OPENCV)
            low, high = _covered_box(source, lens)
            if (low < frame / 2).all() and (frame / 2 < high).all():
                cameras = self._crop(rng, lens, np.maximum(low, 0), np.minimum(high, frame))
                if not cameras.folding_frames():
                    return cameras
        raise InfluxError(
            "Every lens drawn folds, as the principal point is so far off centre. Turn distort off."
        )

    def _crop(self, rng: np.random.Generator, source: Camera, low: Floats, high: Floats) -> Camera:
        """The cameras that see a random window of the box from `low` to `high`."""
        size, centre = np.array(self.size or source.size), np.array(source.size) / 2
        # A box that is lopsided about the centre would otherwise move the crop further than max_offset.
        reach = np.minimum(centre - low, high - centre)
        step = (2 * reach / size).min() * rng.uniform(self.min_crop, 1)
        slack = np.minimum(reach - step * size / 2, self.max_offset * step * size)
        left, top = centre + slack * rng.uniform(-1, 1, 2) - step * size / 2
        K = intrinsic_matrix(1 / step, 1 / step, -left / step, -top / step) @ source.K
        return replace(source, K=K, size=(int(size[0]), int(size[1])))


def _covered_box(source: Camera, lens: Camera) -> tuple[Floats, Floats]:
    """The corners of the box that every frame's picture still fills once it is distorted."""
    outline = frame_outline(source.size, _OUTLINE_POINTS)
    moved = lens[:, None].project(source[:, None].unproject(outline))
    u, v = outline.T
    low = moved[:, u == 0, 0].max(), moved[:, v == 0, 1].max()
    high = moved[:, u == source.size[0], 0].min(), moved[:, v == source.size[1], 1].min()
    return np.array(low), np.array(high)


class Warp:
    """Carries the pictures of one frame from the `source` camera to the `target` that was drawn for it."""

    def __init__(self, source: Camera, target: Camera) -> None:
        self._source, self.camera = source, target
        self._same_lens = np.array_equal(source.distortion, target.distortion)
        same_frame = source.size == target.size and np.array_equal(source.K, target.K)
        self.unchanged = self._same_lens and same_frame

    def crop(self) -> Floats:
        """The 3×3 matrix of the crop and the resize: the new K is this times the source's."""
        return self.camera.K @ np.linalg.inv(self._source.K)

    def rays(self) -> Floats:
        """`(H, W, 3)` float32, at depth 1. NaN outside a fisheye's image circle."""
        return np.ascontiguousarray(np.moveaxis(self._rays, 0, -1), np.float32)

    def image(self, image: NDArray[Any]) -> NDArray[Any]:
        if self.unchanged:
            return image
        step = self._source.K[0, 0] / self.camera.K[0, 0]
        if step > 1:
            # Shrinking would alias. A Gaussian moves no centroid, as a box of uneven width does.
            image = cv2.GaussianBlur(image, (0, 0), np.sqrt(step**2 - 1) / 2)
        return self._sample(image, cv2.INTER_LINEAR)

    def nearest(self, values: Floats) -> Floats:
        """A pass from the nearest pixel: a blend across an edge would be a false surface."""
        return values if self.unchanged else self._sample(values, cv2.INTER_NEAREST)

    def source_pixels(self) -> Floats:
        """`(H, W, 2)`: where each new pixel's centre lies in the source."""
        return np.moveaxis(self._lookup(slice(None)), 0, -1).astype(float) + 0.5

    def move(self, pixels: Floats) -> Floats:
        """Where places in the source come to lie. NaN where the new lens does not image them."""
        if self._same_lens:
            return pixels @ self.crop()[:2, :2].T + self.crop()[:2, 2]
        points = self._source.unproject(pixels)
        return np.where(self.camera.sees(points)[..., None], self.camera.project(points), np.nan)

    def _sample(self, values: NDArray[Any], interpolation: int) -> NDArray[Any]:
        """In bands, whose lookups stay in the processor's cache."""
        (width, height), values = self.camera.size, np.ascontiguousarray(values)
        step, bands = max(1, _BAND_PX // width), []
        for top in range(0, height, step):
            x, y = self._lookup(slice(top, top + step))
            # Lookups stay inside the source, but its outermost half pixel has no neighbour to blend with.
            bands.append(cv2.remap(values, x, y, interpolation, borderMode=cv2.BORDER_REPLICATE))
        return np.concatenate(bands)

    @cached_property
    def _rays(self) -> Floats:
        return ray_map(self.camera)

    @cached_property
    def _source_plane(self) -> Floats:
        # Under one lens the distortion cancels. Otherwise the source is a pinhole.
        return ray_map(self.camera.pinhole()) if self._same_lens else self._rays

    def _lookup(self, rows: slice) -> Floats:
        """`(2, rows, W)`: each new pixel's place in the source, with centres at whole numbers for cv2.remap."""
        K = self._source.K.astype(np.float32)
        lookup = np.multiply(self._source_plane[:2, rows], K.diagonal()[:2, None, None], order="C")
        lookup += K[:2, 2, None, None] - 0.5
        return lookup


def fit_picture(picture: ArrayLike, size: Size) -> dict[str, NDArray[Any]]:
    """The `image` and `crop` of a picture with no label, as `Augmentation(size=size)` would give them."""
    image = np.asarray(picture)
    if not image.size or not (image.ndim == 2 or (image.ndim == 3 and image.shape[2] <= 4)):
        raise InfluxError(
            f"The picture's shape is {image.shape}. Give (height, width) or (height, width, 3)."
        )
    height, width = image.shape[:2]
    # No camera is known, and none is needed: a crop moves the pixels of any one alike.
    source = Camera(intrinsic_matrix(width, width, 0, 0)[None], np.zeros((1, 4)), (width, height))
    warp = Warp(source[0], Augmentation(size=size).draw(np.random.default_rng(0), source)[0])
    return {"image": warp.image(image), "crop": warp.crop()}


def uncrop(K: ArrayLike, crop: ArrayLike) -> Floats:
    """K in the original frame's pixels, from K in a sample's and that sample's `crop`. Batches work too.

    Distortion coefficients need no such step, since they act on rays and not on pixels.
    """
    if np.shape(K)[-2:] != (3, 3):
        raise InfluxError(f"K's shape is {tuple(np.shape(K))}. Give a 3×3 matrix, or a batch of them.")
    return np.linalg.solve(np.asarray(crop, float), np.asarray(K, float))
