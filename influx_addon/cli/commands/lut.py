"""`influx-rig lut`."""

import json
import math
from argparse import Namespace
from typing import Any

from ...calibration.lut.building import build_lut, read_sized_lut, sensor_warning
from ...calibration.lut.labelling import write_labels
from ...calibration.lut_file import read_lut
from ...formats.lens_log import read_lens_log
from ...formats.lut import write_lut
from ...io.outputs import output_files
from ...optics.lut import INFINITY_MM, focus_in_m
from ...progress import Progress
from ...scoring.metrics import EPE_PX
from ...scoring.reliability import leave_one_out
from ..columns import aligned
from .score import INFLUX_SENSOR_MM

_WORST = 8


def build(arguments: Namespace, progress: Progress) -> None:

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
        progress.note(doubt)
    nearest, farthest = focus_in_m(lut.settings[:, 1].min()), focus_in_m(lut.settings[:, 1].max())
    progress.note(
        f"Built a LUT of {len(lut.vertices)} settings, {lut.min_mm:g} to {lut.max_mm:g} mm and "
        f"{nearest:.3g} to {farthest:.3g} m: {arguments.out}"
    )


def check(arguments: Namespace, progress: Progress) -> None:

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
    result = {"reliable": reliable, "settings": settings}
    print(json.dumps(result) if arguments.json else _report(settings, reliable))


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


def label(arguments: Namespace, progress: Progress) -> None:

    inputs = [arguments.lut, arguments.log]
    with output_files("lut label", arguments.out, inputs=inputs, overwrite=arguments.overwrite):
        lut = read_sized_lut(arguments.lut, arguments.sensor_mm, arguments.image)
        logs = read_lens_log(arguments.log, arguments.video or arguments.log.stem)
        notes = write_labels(lut, logs, arguments.out, provenance=arguments.provenance)
    for note in (*notes, f"Labelled {sum(len(log.zoom_mm) for log in logs):,} frames: {arguments.out}"):
        progress.note(note)
