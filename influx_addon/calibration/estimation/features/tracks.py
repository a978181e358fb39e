"""Feature tracks: observations of scene points, whichever way they were found."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ....arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Tracks:
    """One row for each observation, sorted by point and then by view. A point has two observations or more.

    Pixels count from the image's middle, in images of `size`, which may be smaller than the footage.
    """

    view: Ints
    point: Ints
    pixels: Floats
    views: int
    size: tuple[float, float]
    parallax: bool = True
    """Without it, every point's inverse depth is held at 1."""

    @classmethod
    def of(cls, view: Ints, point: Ints, pixels: Floats, views: int, size: tuple[float, float]) -> "Tracks":
        order = np.lexsort((view, point))
        return cls(view[order], point[order], pixels[order], views, size).where(np.ones(len(view), bool))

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

    def summed(self, values: Floats) -> Floats:
        """Each point's sum over its rows."""
        return np.add.reduceat(values, self.starts)

    def where(self, kept: Bools) -> "Tracks":
        kept = kept & np.repeat(self.summed(kept.astype(float)) > 1, self.lengths) if kept.size else kept
        return replace(self, view=self.view[kept], point=self.point[kept], pixels=self.pixels[kept])

    def in_views(self, views: Ints) -> "Tracks":
        """The observations in some views, which are given in rising order and numbered anew."""
        kept = self.where(np.isin(self.view, views))
        return replace(kept, view=np.searchsorted(views, kept.view), views=len(views))

    def shared(self) -> Ints:
        """How many points each two views have in common."""
        seen = np.zeros((len(self.starts), self.views))
        seen[self.owner, self.view] = 1
        return (seen.T @ seen).astype(int) - np.diag(self.per_view)

    def pair(self, first: int, second: int) -> tuple[Ints, Ints]:
        """The rows, in each of two views, of the points that both see."""
        a, b = self.rows_of_view[first], self.rows_of_view[second]
        _, in_a, in_b = np.intersect1d(self.point[a], self.point[b], assume_unique=True, return_indices=True)
        return a[in_a], b[in_b]

    def thinned(self, per_view: int) -> "Tracks":
        """About `per_view` observations in each view: the longest tracks, spread over the image."""
        column, row = np.clip((self.pixels / self.size + 0.5) * 4, 0, 3).astype(int).T
        cell = self.view * 16 + row * 4 + column
        # Points are numbered across the image, so equal lengths take turns by a scramble of the number.
        order = np.lexsort((self.point * 0.6180339887 % 1, -self.lengths[self.owner], cell))
        turn = np.empty(len(cell))
        turn[order] = np.arange(len(cell)) - np.searchsorted(cell[order], cell[order])
        rank = np.empty(len(cell))
        for rows in self.rows_of_view:
            rank[rows[np.argsort(turn[rows], kind="stable")]] = np.arange(len(rows))
        return self.where((self.summed(1.0 * (rank < per_view)) >= self.lengths / 2)[self.owner])
