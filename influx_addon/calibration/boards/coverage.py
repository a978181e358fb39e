"""How well a calibration's corners cover the frame, in words and as a plot."""

from pathlib import Path

import cv2
import numpy as np

from ...arrays import Bools
from ...io.figures import new_figure, save_figure
from ...optics.cameras import pixel_centres
from .fitting import WHAT_TO_SHOOT, Calibration

_CELLS = 6
_PARTS = (
    ("top left", "top", "top right"),
    ("left", "middle", "right"),
    ("bottom left", "bottom", "bottom right"),
)


def covered_cells(result: Calibration) -> Bools:
    """Which cells of a 6 × 6 grid on the frame hold a corner, have their middle on the board, or are unlit."""
    covered = ~result.camera.in_image_circle(pixel_centres((_CELLS, _CELLS)) / _CELLS * result.camera.size)
    for view in result.views:
        places = ((view.pixels + 0.5) * _CELLS / result.camera.size).astype(np.float32)
        covered[tuple(np.clip(places.astype(int), 0, _CELLS - 1).T[::-1])] = True
        outline = cv2.convexHull(places)
        for row, column in np.argwhere(~covered).tolist():
            covered[row, column] = cv2.pointPolygonTest(outline, (column + 0.5, row + 0.5), False) > 0
    return covered


def advice(result: Calibration) -> list[str]:
    """What would make this calibration better."""
    notes = []
    if result.focal_uncertainty > 0.01:
        notes.append(f"The focal length is uncertain by {result.focal_uncertainty:.1%}. {WHAT_TO_SHOOT}")
    bare = {_PARTS[row][column]: None for row, column in np.argwhere(~covered_cells(result)) * 3 // _CELLS}
    if bare:
        notes.append(
            f"Distortion is extrapolated where the board never was. Add views at the {', '.join(bare)}."
        )
    if result.camera.folds():
        holds = "--hold k2" if result.model.perspective else "--hold k3 --hold k4"
        notes.append(
            f"The fitted distortion folds inside the frame. Add views in its corners, or use {holds}."
        )
    if (result.sigma[2:4] > 0.01 * result.width).any():
        notes.append(
            "The principal point is uncertain by over 1% of the width. Add views, or use --hold centre."
        )
    return notes


def plot_coverage(result: Calibration, path: Path) -> None:
    """Left, every corner by its error, on red where there is none. Right, the board's tilt in each view."""
    figure = new_figure(11, 4.8)
    columns = figure.add_gridspec(1, 2, width_ratios=(2.2, 1))
    frame, tilts = figure.add_subplot(columns[0]), figure.add_subplot(columns[1], projection="polar")
    covered, errors = covered_cells(result), np.concatenate(result.errors_px)
    shades = np.where(covered[..., None], [1.0, 1, 1], [1, 0.82, 0.8])
    frame.imshow(shades, extent=(0, result.width, result.height, 0), interpolation="nearest")
    x, y = np.concatenate([view.pixels for view in result.views]).T + 0.5
    dots = frame.scatter(x, y, c=errors, s=7, linewidths=0, vmin=0, vmax=np.percentile(errors, 99))
    figure.colorbar(dots, ax=frame, label="Reprojection error (px)", shrink=0.8)
    frame.set(xlim=(0, result.width), ylim=(result.height, 0), xlabel="x (px)", ylabel="y (px)")
    frame.set_title(
        f"{len(errors)} corners cover {covered.mean():.0%} of the frame; RMS {result.rms_px:.2f} px"
    )
    right, down, away = result.normals.T
    tilts.scatter(np.arctan2(down, -right), np.degrees(np.arccos(np.minimum(away, 1))), s=18)
    tilts.set_xticks(np.arange(4) * np.pi / 2, ["right", "up", "left", "down"])
    tilts.set_yticks([20, 40, 60, 80], ["20°", "40°", "60°", ""])
    tilts.set_title(f"Where the board faces in {len(result.views)} views")
    save_figure(figure, path, "png")
