"""Compositing one camera's frames, with the bounding box of each person in them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from ...arrays import Floats, Ints
from .bodies import Body
from .canvas import SAMPLES, Canvas, Pixels, Window
from .plates import Light, Plate
from .rasteriser import Spans, rasterise, spread
from .shadow_catcher import ShadowCatcher
from .shadow_maps import ShadowMap

_NEAREST_M = 0.05
# Halving by pairs after this filter is close to Cycles' own pixel filter.
_FILTER = np.array([0.25, 0.5, 0.25], np.float32)
_SQUARES = np.linspace(0, 1, 256, dtype=np.float32) ** 2


@dataclass(frozen=True)
class _Fragments:
    spans: Spans
    span: Ints
    step: Floats
    index: Ints
    nearness: Floats


class Compositor:
    def __init__(self, canvas: Canvas, plate: Plate, light: Light) -> None:
        self.canvas, self._catcher = canvas, ShadowCatcher(canvas, plate, light)
        self._nearness = plate.nearness.copy()
        self._people = np.zeros((*plate.nearness.shape, 4), np.uint8)
        self._matrix = np.diag([SAMPLES, SAMPLES, 1]) @ canvas.sensor.matrix

    def paint(self, bodies: Sequence[Body], shadows: Sequence[Sequence[ShadowMap]]) -> tuple[Pixels, Floats]:
        """The canvas, and each person's box in the rectified frame, which is NaN if they are not seen."""
        room = self._catcher.shaded(bodies, shadows)
        boxes, windows = self._draw(bodies)
        blended = [self._over(room, window) for window in windows]
        for window, pixels in zip(windows, blended, strict=True):
            room[window] = pixels
            self._people[_finer(window)] = 0
        return room, boxes

    def _draw(self, bodies: Sequence[Body]) -> tuple[Floats, list[Window]]:
        """Colour the samples at which someone is nearest. The boxes come from those very samples."""
        nearness = self._nearness.reshape(-1)
        everyone = {n: found for n, body in enumerate(bodies) if (found := self._fragments(body))}
        empty = [nearness[fragments.index] for fragments in everyone.values()]
        for fragments in everyone.values():
            np.maximum.at(nearness, fragments.index, fragments.nearness)
        boxes, windows = np.full((len(bodies), 4), np.nan), []
        for person, fragments in everyone.items():
            won = np.flatnonzero(fragments.nearness >= nearness[fragments.index])
            if not len(won):
                continue
            spans, span, step = fragments.spans, fragments.span[won], fragments.step[won]
            colours = np.full((len(won), 4), 255, np.uint8)
            for channel in range(3):
                level = spans.values[channel + 1][span] + spans.slopes[channel + 1][span] * step
                colours[:, channel] = np.clip(level + 0.5, 0, 255)
            self._people.view(np.uint32).reshape(-1)[fragments.index[won]] = colours.view(np.uint32)[:, 0]
            x, y = spans.firsts[span] + step.astype(np.int32), spans.rows[span]
            windows.append((_around(y), _around(x)))
            filmed = self.canvas.filmed[y // SAMPLES, x // SAMPLES]
            if filmed.sum() >= SAMPLES**2:
                x, y = x[filmed], y[filmed]
                boxes[person] = np.array([x.min(), y.min(), x.max() + 1, y.max() + 1]) / SAMPLES
        for fragments, before in zip(everyone.values(), empty, strict=True):
            nearness[fragments.index] = before
        return boxes + np.tile(self.canvas.corner_px, 2), windows

    def _fragments(self, body: Body) -> _Fragments | None:
        height, width = self._nearness.shape
        image = self._matrix[:, :3] @ body.points.T + self._matrix[:, 3:]
        ahead = image[2] > _NEAREST_M
        nearness = 1 / np.maximum(image[2], _NEAREST_M)
        places = (image[:2] * nearness).astype(np.float32)
        if not ahead.any() or (places.max(axis=1) < 0).any() or (places.min(axis=1) > (width, height)).any():
            return None
        triangles = body.triangles if ahead.all() else body.triangles[ahead[body.triangles].all(axis=1)]
        spans = rasterise(
            places, np.vstack([nearness.astype(np.float32), body.shown.T]), triangles, (width, height)
        )
        span, steps = spread(spans.counts)
        step = steps.astype(np.float32)
        index = (spans.rows.astype(np.intp) * width + spans.firsts)[span] + steps
        return _Fragments(spans, span, step, index, spans.values[0][span] + spans.slopes[0][span] * step)

    def _over(self, room: Pixels, window: Window) -> Any:
        """Edges mix in squares of the shown levels, which are close to light itself."""
        behind = cv2.LUT(room[window], _SQUARES)
        fine = cv2.sepFilter2D(cv2.LUT(self._people[_finer(window)], _SQUARES), -1, _FILTER, _FILTER)
        people = cv2.resize(fine, behind.shape[1::-1], interpolation=cv2.INTER_AREA)
        through = cv2.cvtColor(1 - people[..., 3], cv2.COLOR_GRAY2RGB)
        return cv2.convertScaleAbs(
            np.sqrt(behind * through + cv2.cvtColor(people, cv2.COLOR_RGBA2RGB)), alpha=255
        )


def _around(samples: Ints) -> slice:
    return slice(max(samples.min() // SAMPLES - 1, 0), samples.max() // SAMPLES + 2)


def _finer(window: Window) -> Window:
    rows, columns = (slice(SAMPLES * side.start, SAMPLES * side.stop) for side in window)
    return rows, columns
