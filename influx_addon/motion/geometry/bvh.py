"""A bounding volume hierarchy over boxes that last for a range of frames, searched for many rays at once."""

from collections.abc import Callable

import numpy as np

from ...arrays import Bools, Floats, Ints

_FAN = 4


class Bvh:
    def __init__(self, low: Floats, high: Floats, first: Ints, last: Ints) -> None:
        """Boxes with the corners `low` and `high`, each present from frame `first` to frame `last`."""
        depth = max(1, int(np.ceil(np.log(len(low)) / np.log(_FAN))))
        self._order = _spatial_order((low + high) / 2, high - low, first, _FAN**depth)
        filled = self._order >= 0
        # Rows are x, y, z and time. Spare leaves are empty in time, which no search passes.
        lows = np.where(filled, np.vstack([low.T, first])[:, self._order], np.inf).astype(np.float32)
        highs = np.where(filled, np.vstack([high.T, last])[:, self._order], -np.inf).astype(np.float32)
        self._levels: list[tuple[Floats, Floats]] = []
        for _ in range(depth):
            self._levels.insert(0, (lows.reshape(4, -1, _FAN), highs.reshape(4, -1, _FAN)))
            lows, highs = self._levels[0][0].min(axis=2), self._levels[0][1].max(axis=2)

    def along(
        self, origins: Floats, directions: Floats, frames: Ints, reach: Floats
    ) -> tuple[Ints, Ints, Floats]:
        """Each ray and box that it enters within its `reach`, and how far along."""
        starts = origins.T.astype(np.float32)
        rates = (1 / np.where(np.abs(directions) < 1e-12, 1e-12, directions)).T.astype(np.float32)
        limit = reach.astype(np.float32)

        def entry(rays: Ints, nodes: Ints, low: Floats, high: Floats) -> tuple[Bools, Floats]:
            enter, leave = np.float32(0), limit[rays, None]
            for axis in range(3):
                start, rate = starts[axis].take(rays)[:, None], rates[axis].take(rays)[:, None]
                a, b = (low[axis].take(nodes, 0) - start) * rate, (high[axis].take(nodes, 0) - start) * rate
                enter, leave = np.maximum(enter, np.minimum(a, b)), np.minimum(leave, np.maximum(a, b))
            return np.asarray(enter <= leave), np.asarray(enter)

        return self._search(frames, entry)

    def around(self, points: Floats, frames: Ints, radius: float) -> tuple[Ints, Ints, Floats]:
        """Each point and box within `radius` of it, and how far off."""

        def gap(which: Ints, nodes: Ints, low: Floats, high: Floats) -> tuple[Bools, Floats]:
            here = points.T[:, which, None]
            outside = np.maximum(np.maximum(low[:3, nodes] - here, here - high[:3, nodes]), 0)
            distance = np.sqrt((outside**2).sum(axis=0))
            return distance <= radius, distance

        return self._search(frames, gap)

    def _search(
        self, frames: Ints, test: Callable[[Ints, Ints, Floats, Floats], tuple[Bools, Floats]]
    ) -> tuple[Ints, Ints, Floats]:
        queries, nodes = np.arange(len(frames)), np.zeros(len(frames), int)
        for low, high in self._levels:
            passed, measure = test(queries, nodes, low, high)
            when = frames.take(queries)[:, None].astype(np.float32)
            found = np.flatnonzero(
                passed & (low[3].take(nodes, 0) <= when) & (when <= high[3].take(nodes, 0))
            )
            row, child = np.divmod(found, _FAN)
            queries, nodes = queries.take(row), nodes.take(row) * _FAN + child
        return queries, self._order[nodes], measure.take(found)


def _spatial_order(centres: Floats, sizes: Floats, first: Ints, leaves: int) -> Ints:
    """The box at each of `leaves` places, or −1, halved again and again so that neighbours lie together.

    Size counts as one more direction, so that trees do not swell the boxes around the grass beneath them.
    """
    features = np.column_stack([centres, 3 * sizes.max(axis=1), first * 1e3])
    order, group = np.arange(len(centres)), np.zeros(len(centres), int)
    for _ in range(leaves.bit_length() - 1):
        starts = np.flatnonzero(np.diff(group, prepend=-1))
        counts = np.diff(starts, append=len(order))
        values = features[order]
        widest = (np.maximum.reduceat(values, starts) - np.minimum.reduceat(values, starts)).argmax(axis=1)
        order = order[np.lexsort((values[np.arange(len(order)), np.repeat(widest, counts)], group))]
        rank = np.arange(len(order)) - np.repeat(starts, counts)
        group = 2 * group + (2 * rank >= np.repeat(counts, counts))
    places = np.full(leaves, -1)
    places[group] = order
    return places
