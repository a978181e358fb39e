"""Scanline rasterisation of triangles, on whole arrays."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints


@dataclass(frozen=True)
class Spans:
    """Runs of samples along rows. A sample's centre lies at its index plus a half."""

    rows: Ints
    firsts: Ints
    counts: Ints
    values: Floats
    """(channels, spans), at each span's first sample."""
    slopes: Floats
    """Their change from one sample to the next."""


def rasterise(places: Floats, values: Floats, triangles: Ints, size: tuple[int, int]) -> Spans:
    """The samples of a raster that the triangles cover, leaving out those seen from behind.

    `places` are (2, vertices), with y down, and `values` (channels, vertices). Triangles that share an edge
    leave no gap along it.
    """
    x, y = places[0][triangles.T], places[1][triangles.T]
    front = (x[1] - x[0]) * (y[2] - y[0]) < (x[2] - x[0]) * (y[1] - y[0])
    corners = np.take_along_axis(triangles[front].T, np.argsort(y[:, front], axis=0), axis=0)
    x, y = places[0][corners], places[1][corners]
    top, bottom = (np.clip(np.ceil(y[n] - 0.5), 0, size[1]).astype(np.int32) for n in (0, 2))
    which, down = spread(bottom - top)
    rows = top[which] + down
    level = rows.astype(np.float32) + 0.5
    # A row meets the long edge, and the upper or the lower of the short ones.
    short = which + (level >= y[1][which]) * len(top)
    ends = []
    for start, end in ((which, which + 2 * len(top)), (short, short + len(top))):
        share = (level - y.take(start)) / (y.take(end) - y.take(start))
        x0, v0 = x.take(start), values.take(corners.take(start), axis=1)
        x1, v1 = x.take(end), values.take(corners.take(end), axis=1)
        ends.append((x0 + share * (x1 - x0), v0 + share * (v1 - v0)))
    (x0, v0), (x1, v1) = ends
    firsts, lasts = (
        np.clip(np.ceil(edge(x0, x1) - 0.5), 0, size[0]).astype(np.int32) for edge in (np.minimum, np.maximum)
    )
    slopes = (v1 - v0) / np.where(x1 == x0, 1, x1 - x0)
    return Spans(rows, firsts, lasts - firsts, v0 + slopes * (firsts.astype(np.float32) + 0.5 - x0), slopes)


def spread(counts: Ints) -> tuple[Ints, Ints]:
    """For each item of some runs: its run, and how many come before it there."""
    owners = np.repeat(np.arange(len(counts)), counts)
    firsts = np.cumsum(counts, dtype=np.int32) - counts
    return owners, np.arange(len(owners), dtype=np.int32) - np.repeat(firsts, counts)
