"""Leave-one-out: how well a LUT predicts each of its own vertices, and so which frames it labels reliably."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats
from ..optics.lut import Lut, Vertex, region_weights
from .metrics import endpoint_counts, percent_errors

RELIABLE_RECALL = 0.95


@dataclass(frozen=True)
class LeaveOneOut:
    """For each vertex. All is NaN for one that the others do not surround, such as a corner."""

    focal_error_percent: Floats
    """The worse of fx's and fy's."""
    recall: Floats
    """(vertices, 3): the share of points within each of `EPE_PX`."""

    @property
    def reliable(self) -> Bools:
        return self.recall >= RELIABLE_RECALL


def leave_one_out(lut: Lut) -> LeaveOneOut:
    at = {(vertex.column, vertex.row): index for index, vertex in enumerate(lut.vertices)}
    predicted = np.array([_predicted(lut, at, vertex) for vertex in lut.vertices])
    counts = endpoint_counts(lut.values, predicted, lut.image_px)
    tested = np.where(np.isnan(predicted[:, 0]), np.nan, 1)
    focal = percent_errors(lut.values, predicted)[:, :2].max(axis=1)
    return LeaveOneOut(tested * focal, tested[:, None] * counts[:, :3] / np.maximum(counts[:, 3:], 1))


def reliable_frames(lut: Lut, checked: LeaveOneOut, zoom_mm: Floats, focus_mm: Floats) -> Bools:
    """(frames, 3): whether every vertex around a frame is reliable, at each of `EPE_PX`. None is outside the LUT."""
    around = lut.locate(zoom_mm, focus_mm)[0]
    return np.asarray((checked.reliable[around] | (around < 0)[..., None]).all(axis=1) & (around[:, :1] >= 0))


def _predicted(lut: Lut, at: dict[tuple[int, int], int], vertex: Vertex) -> Floats:
    """Along focus between the vertex's neighbours, as the authors prefer, or else across zoom."""
    column, row = vertex.column, vertex.row
    nearer = [j for i, j in at if i == column and j < row]
    farther = [j for i, j in at if i == column and j > row]
    wider = [i for i, j in at if j == row and i < column]
    longer = [i for i, j in at if j == row and i > column]
    if nearer and farther:
        corners = [(column, max(nearer)), (column, min(farther))] * 2
    elif wider and longer:
        sides = max(wider), min(longer)
        # A second row, since the vertex's focus may lie off the line between its neighbours'.
        other = next((j for j in (row + 1, row - 1) if all((i, j) in at for i in sides)), row)
        corners = [(i, j) for i in sides for j in (row, other)]
    else:
        return np.full(8, np.nan)
    chosen = [at[corner] for corner in corners]
    weights = region_weights(lut.settings[chosen], np.array([vertex.zoom_mm]), np.array([vertex.focus_mm]))
    return weights[0] @ lut.values[chosen]
