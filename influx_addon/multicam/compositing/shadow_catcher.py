"""The walkers' shadows on a plate. Each takes away a lamp's own share of a pixel, so the room's shadows stay."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from ...arrays import Floats, dot
from .bodies import ALBEDO, SPHERE_RADII_M, Body, sphere_occlusion
from .canvas import SAMPLES, Canvas, Pixels, Window
from .plates import Light, Plate
from .shadow_maps import ShadowMap

# A lamp with a smaller share anywhere casts faint shadows, which are worked out at half the resolution.
_STRONG_SHARE = 0.45
_FAINTEST_SHARE = 0.015
_TILE = 8
_NEAREST_M = 0.05
_SKY_M = 1e4
_DARKEST = 1 / 64
# Around a body the light from all other sides dims, by less than a level of grey at this distance.
_DIMMED_M = 1.5
_AROUND = np.array(
    [(x, y, z) for x in (-_DIMMED_M, _DIMMED_M) for y in (-_DIMMED_M, _DIMMED_M) for z in (0, 2.2)]
)


class _Grid:
    """Points of the room, `step` pixels apart, and the light that each has lost in this frame."""

    def __init__(self, canvas: Canvas, plate: Plate, step: int) -> None:
        sensor, pitch = canvas.sensor, SAMPLES * step
        nearness = plate.nearness[pitch // 2 :: pitch, pitch // 2 :: pitch]
        pixels = (np.moveaxis(np.indices(nearness.shape)[::-1], 0, -1) * pitch + pitch // 2 + 0.5) / SAMPLES
        depth = 1 / np.maximum(nearness, 1 / _SKY_M).astype(float)
        self.points = sensor.camera.to_world(pixels, depth).astype(np.float32)
        self.size = nearness.shape[::-1]
        self.lost = np.zeros(self.points.shape, np.float32)
        self._hidden = np.zeros(nearness.shape, np.float32)
        self._matrix = np.diag([1 / step, 1 / step, 1]) @ sensor.matrix

    def window(self, hull: Floats) -> Window | None:
        """The part of the grid that shows the convex hull of some points, if any does."""
        image = hull @ self._matrix[:, :3].T + self._matrix[:, 3]
        ahead = image[:, 2] > _NEAREST_M
        if not ahead.any():
            return None
        if not ahead.all():
            front, back = image[ahead, None], image[~ahead]
            cuts = front + (back - front) * (front[..., 2:] - _NEAREST_M) / (front[..., 2:] - back[:, 2:])
            image = np.concatenate([image[ahead], cuts.reshape(-1, 3)])
        places = image[:, :2] / image[:, 2:]
        (left, top), (right, bottom) = np.clip(
            [places.min(axis=0), places.max(axis=0) + 1], 0, self.size
        ).astype(int)
        return (slice(top, bottom), slice(left, right)) if right - left > 1 and bottom - top > 1 else None

    def cast(self, shadows: Sequence[ShadowMap], share: Pixels, peaks: Pixels) -> None:
        """Take away what one lamp's shadows hide of it. Where two of them cross, it is lost only once."""
        windows = []
        for shadow in shadows:
            if not (shadow.strength and (window := self.window(shadow.hull))):
                continue
            rows, columns = (slice(side.start // _TILE, side.stop // _TILE + 1) for side in window)
            if peaks[rows, columns].max() < 255 * _FAINTEST_SHARE:
                continue
            added = shadow.on(self.points[window]) * (1 - self._hidden[window])
            self._hidden[window] += added
            self.take(window, share, added)
            windows.append(window)
        for window in windows:
            self._hidden[window] = 0

    def take(self, window: Window, share: Pixels, part: Floats) -> None:
        spread = cv2.cvtColor(part, cv2.COLOR_GRAY2RGB)
        self.lost[window] += cv2.multiply(share[window], spread, scale=1 / 255, dtype=cv2.CV_32F)


class ShadowCatcher:
    def __init__(self, canvas: Canvas, plate: Plate, light: Light) -> None:
        self._shown = plate.shown
        fine, self._coarse = (_Grid(canvas, plate, n * canvas.stride) for n in (1, 2))
        self._lamps = []
        for share in plate.shares:
            grid = fine if (share[..., 1] > 255 * _STRONG_SHARE).mean() > 0.002 else self._coarse
            resized = _resized(share, grid)
            self._lamps.append((grid, resized, _peaks(resized)))
        self._finest = fine if any(lamp[0] is fine for lamp in self._lamps) else self._coarse
        self._normals = _resized(plate.normals, self._coarse)
        self._bounced = _resized(
            (255 - plate.shares.sum(axis=0).clip(max=255)).astype(np.uint8), self._coarse
        )
        self._glow = _resized(plate.shares[-1], self._coarse)
        # How each pixel's shown colour falls with its light: a parabola through three stops, in logarithms.
        exposed = _resized(plate.exposed, self._finest)
        whole, half, eighth = (np.log(light.shown(exposed * part) + 0.5) for part in (1, 1 / 2, 1 / 8))
        near, far = (half - whole) / np.log(1 / 2), (eighth - whole) / np.log(1 / 8)
        self._curvature = ((far - near) / np.log(1 / 4)).astype(np.float32)
        self._slope = (near - self._curvature * np.log(1 / 2)).astype(np.float32)

    def shaded(self, bodies: Sequence[Body], shadows: Sequence[Sequence[ShadowMap]]) -> Any:
        """The plate with the shadows on it. Where there is none, it is the plate to the last bit."""
        coarse, finest = self._coarse, self._finest
        coarse.lost[:] = finest.lost[:] = 0
        for (grid, share, peaks), cast in zip(self._lamps, shadows, strict=True):
            grid.cast(cast, share, peaks)
        for body, glow in zip(bodies, shadows[-1], strict=True):
            self._dim(body, 1 - glow.strength)
        lost = finest.lost if finest is coarse else finest.lost + cv2.resize(coarse.lost, finest.size)
        stops = cv2.log(np.maximum(1 - lost, _DARKEST))
        gain = cv2.convertScaleAbs(cv2.exp(stops * (self._slope + self._curvature * stops)), alpha=255)
        return cv2.multiply(self._shown, cv2.resize(gain, self._shown.shape[1::-1]), scale=1 / 255)

    def _dim(self, body: Body, even_glow: float) -> None:
        foot = (body.centre * [1, 1, 0]).astype(np.float32)
        if not (window := self._coarse.window(foot + _AROUND)):
            return
        offsets = self._coarse.points[window] - foot
        fade = 1 - dot(offsets[..., :2], offsets[..., :2]) / _DIMMED_M**2
        near = (fade > 0) & (offsets[..., 2] < _AROUND[-1, 2])
        spheres = body.capsules.mean(axis=1) - foot, body.scale * SPHERE_RADII_M
        hidden = sphere_occlusion(offsets[near], self._normals[window][near], *spheres)[0].sum(axis=0)
        part = np.zeros(near.shape, np.float32)
        part[near] = (1 - ALBEDO) * (1 - np.exp(-hidden)) * np.minimum(2 * fade[near], 1)
        self._coarse.take(window, self._bounced, part)
        self._coarse.take(window, self._glow, even_glow * part)


def _resized(values: Any, grid: _Grid) -> Any:
    return cv2.resize(values, grid.size, interpolation=cv2.INTER_AREA)


def _peaks(share: Pixels) -> Any:
    """The highest share in each tile."""
    widened = cv2.dilate(share.max(axis=-1), np.ones((_TILE, _TILE), np.uint8), anchor=(0, 0))
    return widened[::_TILE, ::_TILE]
