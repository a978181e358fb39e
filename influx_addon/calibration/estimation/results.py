"""Estimates in the footage's own pixels, and their files. Pixel centres lie at +0.5."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ...arrays import Bools, Floats
from ...dataset.submission import write_submission
from ...io.atomic import write_text
from ...io.figures import new_figure, save_figure
from ...optics.intrinsics import intrinsic_names
from ...optics.models import OPENCV, CameraModel
from . import degeneracy
from .model_selection import MIN_ZOOM
from .solution import Shot, Solution

_CLEAR_SIGMAS = 3.0
_MAX_SUBMITTED_SIGMA = 0.15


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
    """fx, fy, cx, cy, k1, k2, p1, p2. A fisheye has k3 and k4 for the last two."""
    focal_sigma_px: float
    """One standard deviation of fx."""
    rms_px: float
    views: tuple[str, ...]
    model: CameraModel = OPENCV
    source: str = "images"
    """Or `exif`, where the images add little to what the camera wrote."""
    solution: Solution | None = field(default=None, repr=False)

    @classmethod
    def of(cls, solution: Solution) -> "Estimate":
        """The lens of the shot that fixes it best, if no shot zooms and the others agree."""
        names = solution.photos or [f"frame {frame}" for frame in range(len(solution.failed))]
        if zooming := _zooming_shots(solution):
            frames = zooming[0].frames
            raise degeneracy.zooming(np.log(solution.zoom_ratio[frames]), names[frames.start : frames.stop])
        best, shot = _surest(solution)
        if not solution.focal_known[best]:
            raise degeneracy.undetermined(shot.weakness, solution.focal_sigma[best])
        sigmas, lens = np.where(solution.focal_known, solution.focal_sigma, np.nan), solution.intrinsics[best]
        ratios = np.log(solution.intrinsics[:, 0] / lens[0]) + 0 * sigmas
        if (np.abs(ratios) > MIN_ZOOM + _CLEAR_SIGMAS * np.hypot(sigmas, sigmas[best])).any():
            raise degeneracy.zooming(ratios, names)
        views, cameras = tuple(names[frame] for frame in shot.keyframes), solution.cameras
        return cls(
            *cameras.size,
            lens,
            float(sigmas[best] * lens[0]),
            shot.rms_px,
            views,
            cameras.model,
            solution=solution,
        )

    def as_data(self) -> dict[str, Any]:
        return {
            "width": self.width,
            "height": self.height,
            **dict(zip(intrinsic_names(self.model), self.intrinsics.tolist(), strict=True)),
            "focal_sigma_px": self.focal_sigma_px,
            "rms_px": self.rms_px,
            "views": list(self.views),
            "model": self.model.name,
            "source": self.source,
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
    model: CameraModel = OPENCV
    solution: Solution | None = field(default=None, repr=False)

    @classmethod
    def of(cls, solution: Solution) -> "ZoomEstimate":
        if not solution.focal_known.any() and not _zooming_shots(solution):
            best, shot = _surest(solution)
            raise degeneracy.undetermined(shot.weakness, solution.focal_sigma[best])
        intrinsics, cameras = (
            np.where(solution.focal_known[:, None], solution.intrinsics, np.nan),
            solution.cameras,
        )
        sigmas_px = solution.focal_sigma * intrinsics[:, 0]
        return cls(solution.name, *cameras.size, intrinsics, sigmas_px, cameras.model, solution)

    @property
    def failed(self) -> Bools:
        return np.isnan(self.focal_sigma_px)

    def write(self, path: Path | str) -> None:
        """As an InFlux submission that names the frames' size. It has no place for σ, so doubtful frames fail."""
        sure = self.focal_sigma_px <= _MAX_SUBMITTED_SIGMA * self.intrinsics[:, 0]
        sizes = {self.name: (self.width, self.height)}
        write_submission(
            {self.name: np.where(sure[:, None], self.intrinsics, np.nan)},
            path,
            "influx-rig-estimate",
            sizes=sizes,
            models={self.name: self.model.name},
        )

    def as_data(self) -> dict[str, Any]:
        """As `Estimate`'s, with a list of the frames' values in place of each number."""
        return {
            "width": self.width,
            "height": self.height,
            **{
                name: _with_nulls(column)
                for name, column in zip(intrinsic_names(self.model), self.intrinsics.T, strict=True)
            },
            "focal_sigma_px": _with_nulls(self.focal_sigma_px),
            "failed": np.flatnonzero(self.failed).tolist(),
            "model": self.model.name,
            **(_zoom_data(self.solution) if self.solution else {}),
        }


def _zooming_shots(solution: Solution) -> list[Shot]:
    ratio = solution.zoom_ratio
    return [shot for shot in solution.shots if np.nanmax(ratio[shot.frames], initial=1) > 1 + MIN_ZOOM]


def _surest(solution: Solution) -> tuple[int, Shot]:
    """The frame whose focal length is the least uncertain, and its shot."""
    best = int(np.nanargmin(solution.focal_sigma + ~solution.focal_known))
    return best, next(shot for shot in solution.shots if best in shot.frames)


def _zoom_data(solution: Solution) -> dict[str, Any]:
    return {
        "zoom_ratio": _with_nulls(solution.zoom_ratio),
        "zoom_ratio_sigma": _with_nulls(solution.zoom_ratio * solution.zoom_sigma),
        "shots": [
            {
                "first": shot.frames[0],
                "last": shot.frames[-1],
                "focal_known": bool(solution.focal_known[shot.frames].any()),
                **{name: getattr(shot, name) for name in ("zooms", "parallax", "readout", "rms_px")},
            }
            for shot in solution.shots
        ],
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
    name, focal, reach = "Focal length (px)", estimate.intrinsics[:, 0], 2 * estimate.focal_sigma_px
    if estimate.failed.all() and estimate.solution:
        name, focal = "Zoom ratio (the focal length is unknown)", estimate.solution.zoom_ratio
        reach = 2 * focal * estimate.solution.zoom_sigma
    axes = new_figure(7, 4).add_subplot(xlabel="Frame", ylabel=name)
    frames, missing = np.arange(len(focal)), np.isnan(focal)
    axes.plot(frames, focal, label="Estimate")
    axes.fill_between(frames, focal - reach, focal + reach, alpha=0.3, linewidth=0, label="± 2σ")
    if missing.any():
        whole_height = axes.get_xaxis_transform()
        # Two corners for each frame, so that one failed frame alone has a width too.
        edges, failed = np.add.outer(frames, [-0.5, 0.5]).ravel(), np.repeat(missing, 2)
        axes.fill_between(
            edges, 0, 1, where=failed, color="mistyrose", transform=whole_height, label="Failed"
        )
    axes.margins(x=0)
    axes.set_ylim(bottom=0)
    _save(axes, path)


def _with_nulls(values: Floats) -> list[float | None]:
    return [None if np.isnan(value) else value for value in values.tolist()]


def _save(axes: Any, path: Path) -> None:
    axes.grid(which="both", alpha=0.3)
    axes.legend()
    save_figure(axes.figure, path)
