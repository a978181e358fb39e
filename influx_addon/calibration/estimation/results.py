"""Estimates in the footage's own pixels, and their files. Pixel centres lie at +0.5."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...arrays import Bools, Floats
from ...dataset.submission import write_submission
from ...io.atomic import write_text
from ...io.figures import new_figure, save_figure
from ...optics.lut import INTRINSICS


@dataclass(frozen=True)
class ScoreCurve:
    focals_px: Floats
    scores_px2: Floats


@dataclass(frozen=True)
class Estimate:
    """One lens for all images."""

    width: int
    height: int
    intrinsics: Floats
    """fx, fy, cx, cy, k1, k2, p1, p2"""
    focal_sigma_px: float
    """One standard deviation of fx."""
    rms_px: float
    views: tuple[str, ...]

    def as_data(self) -> dict[str, Any]:
        return {
            "width": self.width,
            "height": self.height,
            **dict(zip(INTRINSICS, self.intrinsics.tolist(), strict=True)),
            "focal_sigma_px": self.focal_sigma_px,
            "rms_px": self.rms_px,
            "views": list(self.views),
        }

    def write(self, path: Path | str) -> None:
        write_text(Path(path), f"{json.dumps(self.as_data(), allow_nan=False)}\n")


@dataclass(frozen=True)
class ZoomEstimate:
    """A lens for each frame. A failed frame's numbers are NaN."""

    name: str
    width: int
    height: int
    intrinsics: Floats
    """`(frames, 8)`: fx, fy, cx, cy, k1, k2, p1, p2"""
    focal_sigma_px: Floats

    @property
    def failed(self) -> Bools:
        return np.isnan(self.focal_sigma_px)

    def write(self, path: Path | str) -> None:
        """As an InFlux submission that names the frames' size."""
        sizes = {self.name: (self.width, self.height)}
        write_submission({self.name: self.intrinsics}, path, "influx-rig-estimate", sizes=sizes)

    def as_data(self) -> dict[str, Any]:
        """As `Estimate`'s, with a list of the frames' values in place of each number."""
        return {
            "width": self.width,
            "height": self.height,
            **{name: _with_nulls(column) for name, column in zip(INTRINSICS, self.intrinsics.T, strict=True)},
            "focal_sigma_px": _with_nulls(self.focal_sigma_px),
            "failed": np.flatnonzero(self.failed).tolist(),
        }


def plot_curve(curve: ScoreCurve, path: Path) -> None:
    from matplotlib.ticker import LogLocator, NullFormatter

    axes = new_figure(7, 4).add_subplot(
        xlabel="Focal length (px)", ylabel="Mean truncated squared error (px²)"
    )
    axes.loglog(curve.focals_px, curve.scores_px2, "o-", label="Tried (lower fits better)")
    best = curve.focals_px[curve.scores_px2.argmin()]
    axes.axvline(best, color="grey", linestyle="--", label=f"Best before refining: {best:.0f} px")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set(
            major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:g}", minor_formatter=NullFormatter()
        )
    _save(axes, path)


def plot_zoom(estimate: ZoomEstimate, path: Path) -> None:
    axes = new_figure(7, 4).add_subplot(xlabel="Frame", ylabel="Focal length (px)")
    frames = np.arange(len(estimate.failed))
    focal = estimate.intrinsics[:, 0]
    reach = 2 * estimate.focal_sigma_px
    axes.plot(frames, focal, label="Estimate")
    axes.fill_between(frames, focal - reach, focal + reach, alpha=0.3, linewidth=0, label="± 2σ")
    if estimate.failed.any():
        whole_height = axes.get_xaxis_transform()
        # Two corners for each frame, so that one failed frame alone has a width too.
        edges, failed = np.add.outer(frames, [-0.5, 0.5]).ravel(), np.repeat(estimate.failed, 2)
        axes.fill_between(
            edges, 0, 1, where=failed, color="mistyrose", transform=whole_height, label="Failed"
        )
    axes.margins(x=0)
    _save(axes, path)


def _with_nulls(values: Floats) -> list[float | None]:
    return [None if np.isnan(value) else value for value in values.tolist()]


def _save(axes: Any, path: Path) -> None:
    axes.grid(which="both", alpha=0.3)
    axes.legend()
    save_figure(axes.figure, path)
