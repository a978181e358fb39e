"""`influx-rig estimate`."""

import json
import math
from argparse import Namespace

import numpy as np

from ...calibration.estimation import Estimate, ScoreCurve, ZoomEstimate, estimate, estimate_zoom
from ...calibration.estimation.colmap_model import model_paths, write_model
from ...calibration.estimation.results import plot_curve, plot_zoom
from ...errors import InfluxError
from ...io.tables import frame_ranges
from ...progress import Progress, TerminalProgress
from ..columns import aligned
from ..footage_outputs import footage_outputs

_NOTED_SIGMA = 0.02
_TABLE_ROWS = 12
_BAR = 40
_FROM_EXIF = "This is the focal length that the camera wrote. The pictures do not determine it."


def estimate_footage(arguments: Namespace, progress: TerminalProgress) -> None:
    out = arguments.out
    if arguments.zoom and arguments.curve:
        raise InfluxError("--zoom has no --curve. --plot draws its focal lengths.")
    model = model_paths(arguments.colmap) if arguments.colmap else []
    outputs = out, arguments.plot, *model
    with footage_outputs(
        "estimate", arguments.footage, *outputs, overwrite=arguments.overwrite, others=[arguments.mask]
    ):
        result, table = (_zoom if arguments.zoom else _shared)(arguments, progress)
        progress.end_line()
        if model:
            write_model(result.solution, arguments.colmap, progress)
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

    result = estimate(
        arguments.footage, focal_px=arguments.focal, mask=arguments.mask, progress=progress, on_curve=show
    )
    data = result.as_data()
    sigma = data["focal_sigma_px"] / data["fx"]
    if result.source == "exif":
        progress.note(_FROM_EXIF)
    elif sigma > _NOTED_SIGMA:
        progress.note(
            f"The focal length is uncertain by {sigma:.1%}. More views, turned further apart, would help."
        )
    table = (
        "{width}×{height} px, {origin}{kind}\n"
        "fx, fy  {fx:.1f}, {fy:.1f} ± {focal_sigma_px:.1f} px ({sigma:.2%})\n"
        "cx, cy  {cx:.1f}, {cy:.1f}\n"
        "k1, k2  {k1:.4f}, {k2:.4f}"
    )
    origin = (
        "from EXIF" if result.source == "exif" else f"{len(result.views)} views, RMS {result.rms_px:.2f} px"
    )
    return result, table.format(**data, origin=origin, kind=_kind(result), sigma=sigma)


def _zoom(arguments: Namespace, progress: Progress) -> tuple[ZoomEstimate, str]:

    result = estimate_zoom(arguments.footage, mask=arguments.mask, progress=progress)
    if not (solution := result.solution):
        progress.note(_FROM_EXIF)
        fx, sigma = result.intrinsics[0, 0], result.focal_sigma_px[0]
        return result, f"{result.width}×{result.height} px, from EXIF\nfx, fy  {fx:.1f} ± {sigma:.1f} px"
    frames, ratio = len(result.failed), solution.zoom_ratio
    if (lost := np.isnan(ratio)).any():
        failed = frame_ranges(lost.nonzero()[0])
        progress.note(f"These frames could not be solved, and are marked as failed: {failed}")
    for shot in solution.shots:
        if (unknown := np.intersect1d(shot.frames, np.flatnonzero(result.failed & ~lost))).size:
            progress.note(
                f"Only the zoom's ratio is known in frames {frame_ranges(unknown)}, and not the focal length. "
                f"It looks as if {shot.weakness}."
            )
    if (sigma := solution.focal_sigma[~result.failed].max(initial=0)) > 2 * _NOTED_SIGMA:
        progress.note(f"The focal length is uncertain by up to {sigma:.0%}. The zoom's ratio is surer.")
    if arguments.plot:
        plot_zoom(result, arguments.plot)
    rows = [["frame", "zoom", "fx", "fy", "±", "cx", "cy", "k1", "k2"]]
    for frame in sorted({*range(0, frames, math.ceil(frames / _TABLE_ROWS)), frames - 1}):
        values = np.insert(result.intrinsics[frame, :6], 2, result.focal_sigma_px[frame])
        cells = [f"{px:.1f}" for px in values[:5]] + [f"{k:.4f}" for k in values[5:]]
        cells = ["" if lost[frame] else "unknown", *[""] * 6] if result.failed[frame] else cells
        rows.append([str(frame), "failed" if lost[frame] else f"{ratio[frame]:.3f}×", *cells])
    lines = [
        f"{result.width}×{result.height} px, {frames - lost.sum()} of {frames} frames solved{_kind(result)}"
    ]
    for shot in solution.shots[:_TABLE_ROWS]:
        most = np.nanmax(ratio[shot.frames], initial=1)
        lens = f"a zoom of {most:.2f}×" if shot.zooms else "one lens"
        motion = "a camera that travels" if shot.parallax else "from one spot"
        lines.append(f"Frames {shot.frames[0]}-{shot.frames[-1]}: {lens}, {motion}, RMS {shot.rms_px:.2f} px")
    return result, "\n".join([*lines, aligned(rows)])


def _kind(result: Estimate | ZoomEstimate) -> str:
    return "" if result.model.perspective else f", a fisheye ({result.model.name})"
