"""Figures of methods' scores, and of a LUT's leave-one-out."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np

from ..io.figures import new_figure, save_figure
from ..optics.lut import Lut, focus_in_m
from .metrics import EPE_PX
from .reliability import LeaveOneOut
from .scores import Scores

_MAX_NAMES = 25
# Names come from files, and a dollar sign in one is no formula.
_plain_text = matplotlib.rc_context({"text.parse_math": False})


@_plain_text
def plot_scores(methods: Sequence[Scores], path: Path) -> None:
    figure = new_figure(12, 8)
    (focal, endpoint), (bands, videos) = panels = figure.subplots(2, 2)
    limits = np.geomspace(0.1, 100, 200)
    first = methods[0].by_video()
    order = sorted(first, key=lambda name: _fx_recall(first[name]))
    for scores in methods:
        errors = np.sort(scores.errors_percent[:, 0])
        focal.semilogx(
            limits, 100 * np.searchsorted(errors, limits, "right") / len(errors), label=scores.method
        )
        recalls = np.array(list(scores.summary()["recall"]["epe"].values()), float)
        endpoint.plot([str(limit) for limit in EPE_PX], recalls, "o-")
        by_band, by_video = scores.by_focal_length(), scores.by_video()
        bands.plot(
            [name.removesuffix(" mm") for name in by_band], list(map(_fx_recall, by_band.values())), "o-"
        )
        videos.plot([_fx_recall(by_video[name]) for name in order], "o", markersize=4)
    focal.set(title="fx", xlabel="Error of at most (%)")
    focal.xaxis.set_major_formatter("{x:g}")
    focal.legend()
    endpoint.set(title="Endpoint error", xlabel="Error of at most (px)")
    bands.set(title="fx within 10%, by focal length", xlabel="Zoom ring (mm)")
    videos.set(title="fx within 10%, by video", xlabel=f"Videos, in order of {methods[0].method}'s recall")
    if len(order) <= _MAX_NAMES:
        videos.set_xticks(range(len(order)), [name[-20:] for name in order], rotation=45, ha="right")
    for panel in panels.flat:
        panel.set(ylabel="Recall (%)", ylim=(-2, 102))
        panel.grid(alpha=0.3)
    save_figure(figure, path)


@_plain_text
def plot_leave_one_out(lut: Lut, checked: LeaveOneOut, path: Path) -> None:
    columns, rows = np.array([(vertex.column, vertex.row) for vertex in lut.vertices]).T
    shape = rows.max() + 1, columns.max() + 1
    figure = new_figure(np.clip(4 + 1.2 * shape[1], 9, 40), np.clip(2 + 0.4 * shape[0], 4, 30))
    figure.suptitle(
        f"{lut.name}: each setting predicted from the others. Measure again around the dark ones."
    )
    maps = (
        ("Error of the focal length (%)", checked.focal_error_percent, 1, "%.2f"),
        (f"Points more than {EPE_PX[0]} px off (%)", 100 * (1 - checked.recall[:, 0]), 10, "%.0f"),
    )
    for panel, (title, values, dark, digits) in zip(figure.subplots(1, 2), maps, strict=True):
        grid = np.full(shape, np.nan)
        grid[rows, columns] = values
        panel.imshow(grid, origin="lower", aspect="auto", cmap="YlOrRd", vmin=0, vmax=dark)
        words = dict.fromkeys(np.ndindex(*shape), "missing")
        for row, column, value in zip(rows, columns, values, strict=True):
            words[row, column] = "untested" if np.isnan(value) else digits % value
        for (row, column), word in words.items():
            colour = "white" if grid[row, column] > 0.6 * dark else "black"
            panel.text(column, row, word, ha="center", va="center", fontsize=8, color=colour)
        panel.set_xticks(np.unique(columns), [f"{zoom:g}" for zoom in lut.zooms_mm])
        marks = [
            f"{focus_in_m(float(np.median(lut.settings[rows == row, 1]))):.3g}" for row in np.unique(rows)
        ]
        panel.set_yticks(np.unique(rows), marks)
        panel.set(title=title, xlabel="Zoom (mm)", ylabel="Focus from the sensor (m)")
    save_figure(figure, path)


def _fx_recall(summary: dict[str, Any]) -> float:
    return float(np.array(summary["recall"]["fx"]["10"], float))
