"""Feature tracks: observations of scene points, whichever way they were found."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ....arrays import Bools, Floats, Ints

_LONG_TRACK = 7


@dataclass(frozen=True)
class Tracks:
    """One row for each observation, sorted by point and then by view. A point has two observations or more.

    Pixels count from the image's middle, in images of `size`, which may be smaller than the footage.
    """

    view: Ints
    point: Ints
    pixels: Floats
    velocity: Floats
    """In pixels per frame, which is what a rolling shutter acts on. 0 in photos."""
    weights: Floats
    """`(n, 2, 2)`. They take an observation's error to that of a usual one."""
    frames: Ints
    """Each view's number in the footage."""
    growth: Floats
    """How fast the logarithm of each view's scale grows, per frame. NaN in photos."""
    size: tuple[float, float]

    @classmethod
    def of(cls, view: Ints, point: Ints, pixels: Floats, views: int, size: tuple[float, float]) -> "Tracks":
        """Of photos."""
        return cls(
            view, point, pixels, 0 * pixels, _even(pixels), np.arange(views), np.full(views, np.nan), size
        ).sorted()

    @classmethod
    def of_video(
        cls,
        view: Ints,
        point: Ints,
        pixels: Floats,
        frames: Ints,
        log_scales: ArrayLike,
        size: tuple[float, float],
    ) -> "Tracks":
        growth = np.gradient(log_scales, frames) if len(frames) > 1 else np.zeros(1)
        tracks = cls(view, point, pixels, 0 * pixels, _even(pixels), frames, growth, size).sorted()
        rows = np.arange(len(tracks.view))
        before = np.maximum(rows - 1, tracks.starts[tracks.owner])
        after = np.minimum(rows + 1, (tracks.starts + tracks.lengths - 1)[tracks.owner])
        time = frames[tracks.view[after]] - frames[tracks.view[before]]
        tracks.velocity[:] = (tracks.pixels[after] - tracks.pixels[before]) / time[:, None]
        return tracks

    @property
    def views(self) -> int:
        return len(self.frames)

    @property
    def is_video(self) -> bool:
        return not np.isnan(self.growth[0])

    @property
    def corner_px(self) -> float:
        return float(np.hypot(*self.size)) / 2

    @cached_property
    def starts(self) -> Ints:
        """Each point's first row."""
        return np.flatnonzero(np.diff(self.point, prepend=-1))

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.starts, append=len(self.point))

    @cached_property
    def owner(self) -> Ints:
        """Each row's point, counted without gaps."""
        return np.repeat(np.arange(len(self.starts)), self.lengths)

    @cached_property
    def rows_of_view(self) -> list[Ints]:
        return np.split(np.argsort(self.view, kind="stable"), np.cumsum(self.per_view)[:-1])

    @cached_property
    def per_view(self) -> Ints:
        return np.bincount(self.view, minlength=self.views)

    @cached_property
    def whitening(self) -> Floats:
        return np.ascontiguousarray(self.weights.transpose(1, 2, 0), float)

    @cached_property
    def skews(self) -> Floats:
        """`(2, 3, n)`: how far each observation moves for a readout of one frame down, across, and of the zoom."""
        across, down = (self.pixels / self.size).T
        zoom = np.nan_to_num(self.growth)[self.view] * self.pixels.T
        return np.stack([down * self.velocity.T, across * self.velocity.T, -down * zoom], axis=1)

    def summed(self, values: Floats) -> Floats:
        """Each point's sum over its rows, which are the last axis."""
        return np.add.reduceat(values, self.starts, axis=-1)

    def rows(self, rows: Ints | Bools) -> "Tracks":
        """Only these, even where that leaves a point with one."""
        names = "view", "point", "pixels", "velocity", "weights"
        return replace(self, **{name: getattr(self, name)[rows] for name in names})

    def sorted(self) -> "Tracks":
        return self.rows(np.lexsort((self.view, self.point))).where(np.ones(len(self.view), bool))

    def where(self, kept: Bools) -> "Tracks":
        some = self.rows(kept)
        return some.rows(np.repeat(some.lengths > 1, some.lengths))

    def in_views(self, views: Ints, *, lone: bool = False) -> "Tracks":
        """Those in some views, which are given in rising order and numbered anew. `lone` ones may stay."""
        kept = self.rows(np.sort(np.concatenate([self.rows_of_view[view] for view in views])))
        view = np.searchsorted(views, kept.view)
        kept = replace(kept, view=view, frames=self.frames[views], growth=self.growth[views])
        return kept if lone else kept.where(view >= 0)

    def cut(self, keys: Ints, span: int) -> "Tracks":
        """As pieces within `span` of these views, which keeps the normal equations banded. They end out of step."""
        stage = np.searchsorted(keys, self.view)
        is_long = stage[self.starts + self.lengths - 1] - stage[self.starts] >= span
        piece = np.where(is_long[self.owner], (stage + self.point * 7) // span, 0)
        begins = (np.diff(self.point, prepend=-1) != 0) | (np.diff(piece, prepend=-1) != 0)
        return replace(self, point=np.cumsum(begins)).where(piece >= 0)

    def shared_with(self, views: Ints | list[int]) -> Ints:
        """How many of each view's points are seen in any of these."""
        seen = np.zeros(len(self.starts), bool)
        seen[self.owner[np.concatenate([self.rows_of_view[view] for view in views])]] = True
        return np.bincount(self.view[seen[self.owner]], minlength=self.views)

    def shared(self) -> Ints:
        """How many points each two views have in common."""
        return np.array([self.shared_with([view]) for view in range(self.views)]) - np.diag(self.per_view)

    def pair(self, first: int, second: int) -> tuple[Ints, Ints]:
        """The rows, in each of two views, of the points that both see."""
        a, b = self.rows_of_view[first], self.rows_of_view[second]
        _, in_a, in_b = np.intersect1d(self.point[a], self.point[b], assume_unique=True, return_indices=True)
        return a[in_a], b[in_b]

    def thinned(self, per_view: int) -> "Tracks":
        """About `per_view` observations in each view. Long tracks are favoured, up to a point: a subject has them."""
        # Points are numbered across the image, so a scramble of the number spreads those that are kept.
        turn = (self.point * 0.6180339887 % 1 + 0.05) / (np.minimum(self.lengths, _LONG_TRACK) - 1)[
            self.owner
        ]
        rank = np.empty(len(turn))
        for rows in self.rows_of_view:
            rank[rows[np.argsort(turn[rows], kind="stable")]] = np.arange(len(rows))
        return self.where((self.summed(1.0 * (rank < per_view)) >= self.lengths / 2)[self.owner])


def _even(pixels: Floats) -> Floats:
    return np.tile(np.eye(2, dtype=np.float32), (len(pixels), 1, 1))
