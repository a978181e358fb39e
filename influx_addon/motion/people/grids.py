"""Operations on maps of a floor. Blender has no SciPy, whose results these match."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...arrays import Bools, Floats, Ints
from ..geometry.loose_parts import component_roots

# Each step of a sweep: how many rows it goes on, and how many columns aside.
_STEPS = ((1, 0), (1, 1), (1, -1), (2, 1), (2, -1))


def windows(values: Floats, size: int) -> Floats:
    """(rows, columns, size, size) neighbourhoods, mirrored at the border."""
    return sliding_window_view(np.pad(values, size // 2, "symmetric"), (size, size))


def distance_transform(cells: Bools) -> Floats:
    """From each cell to the nearest that is False, in cells."""
    rows = np.arange(len(cells), dtype=float)[:, None]
    before = np.maximum.accumulate(np.where(cells, -np.inf, rows))
    after = np.minimum.accumulate(np.where(cells, np.inf, rows)[::-1])[::-1]
    squares, columns = np.minimum(rows - before, after - rows) ** 2, np.arange(cells.shape[1])
    aside = (columns[:, None] - columns) ** 2.0
    return np.sqrt([(row + aside).min(axis=1) for row in squares])


def regions(cells: Bools) -> Ints:
    """Cells that join along their sides, numbered from 1 in the order of their first. The rest are 0."""
    index = np.arange(cells.size).reshape(cells.shape)
    down, right = index[:-1][cells[:-1] & cells[1:]], index[:, :-1][cells[:, :-1] & cells[:, 1:]]
    roots = component_roots(cells.size, np.append(down, right), np.append(down + cells.shape[1], right + 1))
    numbers = np.zeros(cells.shape, int)
    numbers[cells] = 1 + np.unique(roots[cells.ravel()], return_inverse=True)[1]
    return numbers


def distance_fields(toll: Floats, cell_m: float, goals: tuple[Ints, Ints]) -> Floats:
    """(goals, rows, columns): the cost of the cheapest way to each goal, by king's and knight's moves.

    A move costs its length times the `toll` of its later cell in row order. An infinite toll bars a cell.
    """
    rows, columns = (slice(open_.min(), open_.max() + 1) for open_ in np.nonzero(np.isfinite(toll)))
    whole = np.full((*toll.shape, len(goals[0])), np.inf)
    whole[*goals, np.arange(len(goals[0]))] = 0
    cost, toll = (
        np.pad(a[rows, columns], [(2, 2)] * 2 + [(0, 0)] * (a.ndim - 2), constant_values=np.inf)
        for a in (whole, toll)
    )
    order, sweeps = np.arange(toll.size).reshape(toll.shape), []
    for turns in range(4):
        view, tolls, later = (np.rot90(values, turns) for values in (cost, toll, order))
        prices = []
        for step in _STEPS:
            there, earlier = (np.roll(values, step, axis=(0, 1)) for values in (tolls, later))
            price = np.where(later > earlier, tolls, there) * np.hypot(*step) * cell_m
            prices.append(np.where(np.isfinite(tolls + there), price, np.inf)[:, 2:-2, None])
        sweeps.append((view, prices))
    before = None
    while not np.array_equal(cost, before):  # type: ignore[arg-type]
        before = cost.copy()
        for view, prices in sweeps:
            lines, width = np.ascontiguousarray(view), view.shape[1]
            for row in range(2, len(lines) - 2):
                line = lines[row, 2:-2]
                for (back, aside), price in zip(_STEPS, prices, strict=True):
                    np.minimum(line, lines[row - back, 2 - aside : width - 2 - aside] + price[row], out=line)
            view[:] = lines
    whole[rows, columns] = cost[2:-2, 2:-2]
    return np.moveaxis(whole, -1, 0)
