"""`influx-rig estimate`. Its arguments are declared here, and its work loads only when it runs."""

import json
import math
import sys
from argparse import ArgumentTypeError, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...errors import InfluxError
from ...progress import Progress
from ..argument_types import figure_path
from ..columns import aligned
from ..footage_outputs import footage_outputs
from .datasets import PlainProgress

if TYPE_CHECKING:
    from ...calibration.estimation import Estimate, ScoreCurve, ZoomEstimate

_NOTED_SIGMA = 0.02
_TABLE_ROWS = 12
_BAR = 40


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("estimate", help="estimate intrinsics from photos or a video alone")
    parser.add_argument("footage", type=Path, metavar="PHOTOS|VIDEO", help="a folder of photos, or a video")
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument("--zoom", action="store_true", help="give each frame of a video a lens of its own")
    kind.add_argument(
        "--focal", type=_pixels, metavar="PX", help="skip the search, and refine this focal length in pixels"
    )
    parser.add_argument("--curve", action="store_true", help="show the score of each focal length tried")
    parser.add_argument(
        "--plot", type=figure_path, metavar="FILE", help="draw those scores, or with --zoom the focal length"
    )
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="write that object, or with --zoom an InFlux submission"
    )
    parser.set_defaults(work=_estimate)


def _pixels(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not a focal length in pixels, such as 1400")


def _estimate(arguments: Namespace) -> None:
    out = arguments.out
    if arguments.zoom and arguments.curve:
        raise InfluxError("--zoom makes no search, so it has no --curve. --plot draws its focal lengths.")
    progress = PlainProgress(sys.stderr)
    with footage_outputs("estimate", arguments.footage, out, arguments.plot, overwrite=arguments.overwrite):
        try:
            result, table = (_zoom if arguments.zoom else _shared)(arguments, progress)
        finally:
            progress.end_line()
        if out:
            result.write(out)
    print(json.dumps(result.as_data(), allow_nan=False) if arguments.json else table)


def _shared(arguments: Namespace, progress: Progress) -> tuple["Estimate", str]:
    from ...calibration.estimation import estimate
    from ...calibration.estimation.results import plot_curve

    def show(curve: "ScoreCurve") -> None:
        if arguments.curve:
            progress.note("Focal (px)  Score (px²)")
            for focal, score in zip(curve.focals_px, curve.scores_px2, strict=True):
                bar = "#" * round(_BAR * score / max(curve.scores_px2.max(), 1e-9))
                progress.note(f"{focal:10.0f}  {score:11.4f}  {bar}")
        if arguments.plot:
            plot_curve(curve, arguments.plot)

    result = estimate(arguments.footage, focal_px=arguments.focal, progress=progress, on_curve=show)
    data = result.as_data()
    sigma = data["focal_sigma_px"] / data["fx"]
    if sigma > _NOTED_SIGMA:
        progress.note(
            f"The focal length is uncertain by {sigma:.1%}. More views, turned further apart, would help."
        )
    table = (
        "{width}×{height} px, {count} views, RMS {rms_px:.2f} px\n"
        "fx, fy  {fx:.1f}, {fy:.1f} ± {focal_sigma_px:.1f} px ({sigma:.2%})\n"
        "cx, cy  {cx:.1f}, {cy:.1f}\n"
        "k1, k2  {k1:.4f}, {k2:.4f}"
    )
    return result, table.format(**data, count=len(data["views"]), sigma=sigma)


def _zoom(arguments: Namespace, progress: Progress) -> tuple["ZoomEstimate", str]:
    from ...calibration.estimation import estimate_zoom
    from ...calibration.estimation.results import plot_zoom
    from ...io.tables import frame_ranges

    result = estimate_zoom(arguments.footage, progress=progress)
    data, frames = result.as_data(), len(result.failed)
    if data["failed"]:
        failed = frame_ranges(result.failed.nonzero()[0])
        progress.note(f"These frames could not be solved, and are marked as failed: {failed}")
    if arguments.plot:
        plot_zoom(result, arguments.plot)
    rows = [["frame", "fx", "fy", "±", "cx", "cy", "k1", "k2"]]
    for frame in sorted({*range(0, frames, math.ceil(frames / _TABLE_ROWS)), frames - 1}):
        fx, fy, cx, cy, k1, k2, _, _ = result.intrinsics[frame]
        cells = [
            *(f"{px:.1f}" for px in (fx, fy, result.focal_sigma_px[frame], cx, cy)),
            f"{k1:.4f}",
            f"{k2:.4f}",
        ]
        rows.append([str(frame), *(["failed", *[""] * 6] if result.failed[frame] else cells)])
    summary = f"{result.width}×{result.height} px, {frames - len(data['failed'])} of {frames} frames solved"
    return result, f"{summary}\n{aligned(rows)}"
