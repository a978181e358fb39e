"""A scene's loose parts: the pieces of surface that hang together, whatever objects they were saved in."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Floats, Ints, length


@dataclass(frozen=True)
class LooseParts:
    """Each part's bounding box, along the world's axes."""

    low: Floats
    high: Floats
    triangles: Ints

    @property
    def sides(self) -> Floats:
        return self.high - self.low

    @property
    def diagonal(self) -> Floats:
        return length(self.sides)

    def where(self, which: Bools | Ints) -> "LooseParts":
        return LooseParts(self.low[which], self.high[which], self.triangles[which])

    def share_within(self, box: Floats) -> Floats:
        """The share of each part's box that lies in the (2, 3) `box`, along the axis where that is least."""
        outside = np.maximum(box[0] - self.low, 0) + np.maximum(self.high - box[1], 0)
        return np.maximum(1 - outside / np.maximum(self.sides, 1e-3), 0).min(axis=1)


def grown(box: Floats, margin: float) -> Floats:
    """A (2, 3) box with a margin all round."""
    return box + np.array([[-margin], [margin]])


def component_roots(count: int, a: Ints, b: Ints) -> Ints:
    """For each node of a graph whose edges join `a` to `b`, the lowest node that it is connected to."""
    roots = np.arange(count)
    while len(a):
        roots[np.maximum(a, b)] = np.minimum(a, b)
        while not np.array_equal(higher := roots[roots], roots):
            roots = higher
        a, b = roots[a], roots[b]
        a, b = a[a != b], b[a != b]
    return roots


def loose_parts(vertices: Floats, triangles: Ints) -> LooseParts:
    """The connected components of a mesh. Vertices in one place count as one, since exporters split them."""
    # Sorting one number for each place is several times as quick as sorting rows.
    keys = vertices.astype(float) @ [1, 2**0.5 * 1e-1, 3**0.5 * 1e1]
    _, first, welded = np.unique(keys, return_index=True, return_inverse=True)
    corners = welded[triangles]
    roots = component_roots(len(first), corners[:, :2].ravel(), corners[:, 1:].ravel())
    counts = np.bincount(roots[corners[:, 0]], minlength=len(roots))
    order = np.argsort(roots, kind="stable")
    names, starts = np.unique(roots[order], return_index=True)
    places = vertices[first[order]].astype(float)
    parts = LooseParts(
        np.minimum.reduceat(places, starts), np.maximum.reduceat(places, starts), counts[names]
    )
    return parts.where(parts.triangles > 0)
