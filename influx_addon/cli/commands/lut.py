"""`influx-rig lut`. Its arguments are declared here, and its work loads only when it runs."""

import json
import math
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from ...io.outputs import output_files
from ..argument_types import figure_path, size_mm, size_px
from ..columns import aligned, printable
from ..overwrite_option import add_overwrite
from .score import INFLUX_SENSOR_MM

_WORST = 8


def add_parser(commands: Any) -> None:
    lut = commands.add_parser("lut", help="build or check a measured lens's table, or label footage with it")
    actions = lut.add_subparsers(dest="action", required=True, metavar="ACTION")
    build = actions.add_parser("build", help="turn calibrations on a zoom × focus grid into a LUT")
    build.add_argument(
        "sources",
        nargs="+",
        type=Path,
        metavar="SOURCE",
        help="files from `board calibrate` or folders of them, or one InFlux trials file",
    )
    build.add_argument("--out", type=Path, required=True, metavar="FILE", help="the LUT, as JSON")
    build.add_argument("--name", help="the lens's name (default: that of the LUT's file)")
    build.set_defaults(work=_build)
    check = actions.add_parser(
        "check", help="predict each setting from the others, to see what to measure again"
    )
    check.add_argument("lut", type=Path, metavar="LUT", help="a LUT, or an InFlux trials file")
    check.add_argument("--plot", "--out", type=figure_path, metavar="FILE", help="draw a heat map")
    check.add_argument("--json", action="store_true", help="print every setting's result as one JSON object")
    check.set_defaults(work=_check)
    label = actions.add_parser("label", help="turn a log of zoom and focus into InFlux ground truth")
    label.add_argument("lut", type=Path, metavar="LUT", help="a LUT, or an InFlux trials file")
    label.add_argument(
        "log", type=Path, metavar="LOG", help="a CSV of frame, focal_length_mm, focus_distance_m"
    )
    label.add_argument("--out", type=Path, required=True, metavar="FILE", help="the ground truth, as JSON")
    label.add_argument("--video", metavar="NAME", help="the video's name (default: that of the log's file)")
    label.add_argument("--provenance", action="store_true", help="add each frame's vertices and weights")
    label.set_defaults(work=_label)
    add_overwrite(build, check, label)
    for action in (build, check, label):
        action.add_argument(
            "--sensor-mm", type=size_mm, metavar="WxH", help="the sensor, if the files lack it"
        )
        action.add_argument("--image", type=size_px, metavar="WxH", help="the image, if the files lack it")


def _build(arguments: Namespace) -> None:
    from ...calibration.lut.building import build_lut, sensor_warning
    from ...formats.lut import write_lut
    from ...optics.lut import focus_in_m

    name = arguments.name or arguments.out.stem
    with output_files(
        "lut build",
        arguments.out,
        inputs=arguments.sources,
        overwrite=arguments.overwrite,
        suffixes=[".json"],
    ):
        lut = build_lut(arguments.sources, name, arguments.sensor_mm, arguments.image)
        write_lut(lut, arguments.out)
    if doubt := sensor_warning(lut):
        print(doubt, file=sys.stderr)
    nearest, farthest = focus_in_m(lut.settings[:, 1].min()), focus_in_m(lut.settings[:, 1].max())
    print(
        f"Built a LUT of {len(lut.vertices)} settings, {lut.min_mm:g} to {lut.max_mm:g} mm and "
        f"{nearest:.3g} to {farthest:.3g} m: {arguments.out}",
        file=sys.stderr,
    )


def _check(arguments: Namespace) -> None:
    from ...calibration.lut_file import read_lut
    from ...optics.lut import INFINITY_MM
    from ...scoring.metrics import EPE_PX
    from ...scoring.reliability import leave_one_out

    with output_files("lut check", arguments.plot, inputs=[arguments.lut], overwrite=arguments.overwrite):
        # Leave-one-out never uses the sensor's size.
        lut = read_lut(arguments.lut, arguments.sensor_mm or INFLUX_SENSOR_MM, arguments.image)
        checked = leave_one_out(lut)
        if arguments.plot:
            from ...scoring.plots import plot_leave_one_out

            plot_leave_one_out(lut, checked, arguments.plot)
    settings = [
        {
            "zoom_mm": vertex.zoom_mm,
            "focus_m": vertex.focus_mm / 1000 if vertex.focus_mm < INFINITY_MM else -1,
            "focal_error_percent": None if math.isnan(error) else error,
            "epe_recall": None if math.isnan(error) else dict(zip(map(str, EPE_PX), recall, strict=True)),
        }
        for vertex, error, recall in zip(
            lut.vertices, checked.focal_error_percent.tolist(), (100 * checked.recall).tolist(), strict=True
        )
    ]
    reliable = dict(zip(map(str, EPE_PX), checked.reliable.sum(axis=0).tolist(), strict=True))
    print(
        json.dumps({"reliable": reliable, "settings": settings})
        if arguments.json
        else _report(settings, reliable)
    )


def _report(settings: list[dict[str, Any]], reliable: dict[str, int]) -> str:
    tested = [setting for setting in settings if setting["epe_recall"]]
    if not tested:
        return "No setting lies between two others, so none can be checked. Measure three or more in a row."
    tested.sort(key=lambda setting: (*setting["epe_recall"].values(), -setting["focal_error_percent"]))
    rows = [["Worst settings", "Focal error", *(f"EPE {limit}px" for limit in reliable)]]
    for setting in tested[:_WORST]:
        focus = "infinity" if setting["focus_m"] < 0 else f"{setting['focus_m']:.3g} m"
        where = f"{setting['zoom_mm']:g} mm, {focus}"
        recalls = (f"{recall:.0f}%" for recall in setting["epe_recall"].values())
        rows.append([where, f"{setting['focal_error_percent']:.2f}%", *recalls])
    counts = ", ".join(f"{count} at {limit} px" for limit, count in reliable.items())
    return (
        f"{len(tested)} of {len(settings)} settings lie between others. Reliable: {counts}.\n{aligned(rows)}"
    )


def _label(arguments: Namespace) -> None:
    from ...calibration.lut.building import read_sized_lut
    from ...calibration.lut.labelling import write_labels
    from ...formats.lens_log import read_lens_log

    inputs = [arguments.lut, arguments.log]
    with output_files("lut label", arguments.out, inputs=inputs, overwrite=arguments.overwrite):
        lut = read_sized_lut(arguments.lut, arguments.sensor_mm, arguments.image)
        logs = read_lens_log(arguments.log, arguments.video or arguments.log.stem)
        notes = write_labels(lut, logs, arguments.out, provenance=arguments.provenance)
    for note in (*notes, f"Labelled {sum(len(log.zoom_mm) for log in logs):,} frames: {arguments.out}"):
        print(printable(note), file=sys.stderr)
