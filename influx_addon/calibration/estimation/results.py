"""Estimates in the footage's own pixels, and their files. Pixel centres lie at +0.5."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...arrays import Bools, Floats
from ...dataset.submission import write_submission
from ...io.atomic import atomic_write, write_text
from ...optics.lut import INTRINSICS
from .sfm.reconstruction import CENTRE, FOCAL, radial_coefficients


@dataclass(frozen=True)
class ScoreCurve:
    focals_px: Floats
    scores_px2: Floats


@dataclass(frozen=True)
class Estimate:
    """One lens for all pictures."""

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


def as_intrinsics(lenses: Floats, size: tuple[float, float], scale: float) -> Floats:
    """From lenses `(..., 5)` that were fitted in pictures of `size`, which are `scale` times too small."""
    focal = np.exp(lenses[..., FOCAL, None])
    radial = radial_coefficients(lenses, float(np.hypot(*size)) / 2)
    centre = lenses[..., CENTRE] + np.array(size) / 2
    return np.concatenate([scale * focal, scale * focal, scale * centre, radial, 0 * np.abs(radial)], axis=-1)


def plot_curve(curve: ScoreCurve, path: Path) -> None:
    figure, axes = _chart("Focal length (px)", "Mean truncated squared error (px²)")
    axes.loglog(curve.focals_px, curve.scores_px2, "o-", label="Tried (lower fits better)")
    best = curve.focals_px[curve.scores_px2.argmin()]
    axes.axvline(best, color="grey", linestyle="--", label=f"Best before refining: {best:.0f} px")
    _plain_numbers(axes.xaxis, axes.yaxis)
    _save(figure, path)


def plot_zoom(estimate: ZoomEstimate, path: Path) -> None:
    figure, axes = _chart("Frame", "Focal length (px)")
    frames, focal, reach = (
        np.arange(len(estimate.failed)),
        estimate.intrinsics[:, 0],
        2 * estimate.focal_sigma_px,
    )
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
    _save(figure, path)


def _plain_numbers(*log_axes: Any) -> None:
    from matplotlib.ticker import LogLocator, NullFormatter

    for axis in log_axes:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter(NullFormatter())


def _with_nulls(values: Floats) -> list[float | None]:
    return [None if np.isnan(value) else value for value in values.tolist()]


def _chart(x: str, y: str) -> tuple[Any, Any]:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.add_subplot(xlabel=x, ylabel=y)
    axes.grid(which="both", alpha=0.3)
    return figure, axes


def _save(figure: Any, path: Path) -> None:
    figure.axes[0].legend()
    with atomic_write(path) as partial:
        figure.savefig(partial, format=path.suffix[1:].lower(), dpi=110)
