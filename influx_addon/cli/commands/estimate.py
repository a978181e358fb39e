"""`influx-rig estimate`."""

import json
import math
from argparse import Namespace

import numpy as np

from ...calibration.estimation import Estimate, ScoreCurve, ZoomEstimate, estimate, estimate_zoom
from ...calibration.estimation.results import plot_curve, plot_zoom
from ...errors import InfluxError
from ...io.tables import frame_ranges
from ...progress import Progress, TerminalProgress
from ..columns import aligned
from ..footage_outputs import footage_outputs

_NOTED_SIGMA = 0.02
_TABLE_ROWS = 12
_BAR = 40


def estimate_footage(arguments: Namespace, progress: TerminalProgress) -> None:
    out = arguments.out
    if arguments.zoom and arguments.curve:
        raise InfluxError("--zoom makes no search, so it has no --curve. --plot draws its focal lengths.")
    with footage_outputs("estimate", arguments.footage, out, arguments.plot, overwrite=arguments.overwrite):
        result, table = (_zoom if arguments.zoom else _shared)(arguments, progress)
        progress.end_line()
        if out:
            result.write(out)
    print(json.dumps(result.as_data(), allow_nan=False) if arguments.json else table)


def _shared(arguments: Namespace, progress: Progress) -> tuple[Estimate, str]:

    def show(curve: ScoreCurve) -> None:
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


def _zoom(arguments: Namespace, progress: Progress) -> tuple[ZoomEstimate, str]:

    result = estimate_zoom(arguments.footage, progress=progress)
    data, frames = result.as_data(), len(result.failed)
    if data["failed"]:
        failed = frame_ranges(result.failed.nonzero()[0])
        progress.note(f"These frames could not be solved, and are marked as failed: {failed}")
    if arguments.plot:
        plot_zoom(result, arguments.plot)
    rows = [["frame", "fx", "fy", "±", "cx", "cy", "k1", "k2"]]
    for frame in sorted({*range(0, frames, math.ceil(frames / _TABLE_ROWS)), frames - 1}):
        values = np.insert(result.intrinsics[frame, :6], 2, result.focal_sigma_px[frame])
        cells = [f"{px:.1f}" for px in values[:5]] + [f"{k:.4f}" for k in values[5:]]
        rows.append([str(frame), *(["failed", *[""] * 6] if result.failed[frame] else cells)])
    summary = f"{result.width}×{result.height} px, {frames - len(data['failed'])} of {frames} frames solved"
    return result, f"{summary}\n{aligned(rows)}"
