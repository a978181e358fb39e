"""`influx-rig board make`, `calibrate` and `simulate`."""

import json
from argparse import Namespace
from pathlib import Path

from ...blender.loading import load_blender
from ...calibration.boards.aprilgrid import AprilGrid
from ...calibration.boards.coverage import advice, plot_coverage
from ...calibration.boards.fitting import Calibration, fit_views
from ...calibration.boards.printing import write_pdf, write_png
from ...calibration.boards.sweep import sweep_preset
from ...calibration.boards.views import choose_views, find_views
from ...dataset.footage import open_footage
from ...dataset.preview import write_preview
from ...dataset.record import check_folder
from ...dataset.replacing import replacing_video
from ...errors import InfluxError, name_list
from ...io.atomic import write_text
from ...io.outputs import check_writable, output_files
from ...motion.fisheye_lens import with_fisheye_prime
from ...preset.usage import ignored_settings
from ...progress import Progress
from ..argument_types import PAGES_MM
from ..footage_outputs import footage_outputs
from ..registry import preset_overrides
from ..terminal import quiet_blender

_MAX_SCREEN_PX = 16384


def make(arguments: Namespace, progress: Progress) -> None:
    with output_files("board make", arguments.out, overwrite=arguments.overwrite):
        progress.note(_make(arguments))


def _make(arguments: Namespace) -> str:
    grid, path, tag_mm = AprilGrid(*arguments.tags), arguments.out, arguments.tag_mm
    if path.suffix.lower() == ".pdf" and not (arguments.screen or arguments.screen_width_mm):
        page_mm = arguments.page or (None if tag_mm else PAGES_MM["a4"])
        tag_mm, (width, height) = write_pdf(grid, path, tag_mm, page_mm)
        made = f"{tag_mm:g} mm on a page of {width:g}×{height:g} mm. Print it at 100%"
    elif path.suffix.lower() == ".png" and not arguments.page:
        screen_px = arguments.screen or (1920, 1080)
        if max(screen_px) > _MAX_SCREEN_PX:
            raise InfluxError(f"--screen takes up to {_MAX_SCREEN_PX} px a side")
        if tag_mm and not arguments.screen_width_mm:
            raise InfluxError("On a screen, --tag-mm needs --screen and --screen-width-mm")
        pixel_mm = arguments.screen_width_mm and arguments.screen_width_mm / screen_px[0]
        tag_px = write_png(grid, path, tag_mm, screen_px, pixel_mm)
        made = (
            f"{tag_px} px" + (f", or {tag_px * pixel_mm:.5g} mm" if pixel_mm else "") + ". Show it unscaled"
        )
    else:
        raise InfluxError("--out takes a .pdf, which --page describes, or a .png, which --screen describes")
    return f"Wrote {grid.columns}×{grid.rows} tags of {made}: {path}"


def calibrate(arguments: Namespace, progress: Progress) -> None:
    out = arguments.out
    plot = arguments.plot or (out and out.parent / f"{out.stem}.coverage.png")
    with footage_outputs("board calibrate", arguments.footage, out, plot, overwrite=arguments.overwrite):
        _calibrate(arguments, plot, progress)


def _calibrate(arguments: Namespace, plot: Path | None, progress: Progress) -> None:
    if arguments.chessboard and not 3 <= min(arguments.chessboard) <= max(arguments.chessboard) <= 200:
        raise InfluxError("--chessboard takes 3 to 200 inner corners a side")
    footage = open_footage(arguments.footage, progress)
    board, views = find_views(footage, arguments.aprilgrid, arguments.chessboard, arguments.gap, progress)
    size = footage.width, footage.height
    chosen = choose_views(views, size, arguments.views)
    progress.note(f"Found {board} in {len(views)} of {footage.count} pictures, and chose {len(chosen)}")
    result = fit_views(chosen, size, arguments.hold, footage.pixel_aspect, arguments.model)
    if arguments.model == "auto" and not result.model.perspective:
        progress.note(
            "These views show a fisheye. For k1, k2, p1 and p2 all the same, give --model perspective."
        )
    if result.rejected_views:
        progress.note(f"Left out, as at odds with the rest or too sparse: {name_list(result.rejected_views)}")
    for note in advice(result):
        progress.note(note)
    setting = {key: value for key in ("zoom_mm", "focus_m") if (value := getattr(arguments, key))}
    text = json.dumps(result.as_data() | setting, indent=1)
    if arguments.out:
        write_text(arguments.out, f"{text}\n")
    if plot:
        plot_coverage(result, plot)
        progress.note(f"Coverage plot: {plot}")
    print(text if arguments.json else _table(result))


def _table(result: Calibration) -> str:
    rows = [
        f"{name}  {value:10.{places}f} ± {sigma:.{places}f}"
        for name, value, sigma in zip(result.camera.parameters(), result.values, result.sigma, strict=True)
        for places in [2 if name[0] in "fc" else 5]
    ]
    kind = "" if result.model.perspective else "fisheye, "
    summary = (
        f"{result.width}×{result.height} px, {kind}{len(result.views)} views, RMS {result.rms_px:.3f} px"
    )
    return "\n".join([summary, *rows])


def simulate(arguments: Namespace, _: Progress) -> None:
    preset, grid = sweep_preset(arguments.preset, preset_overrides(arguments)), AprilGrid(*arguments.tags)
    zoom, folder = with_fisheye_prime(preset).zoom, arguments.out
    zoom_mm = arguments.zoom_mm or zoom.min_mm
    if not zoom.min_mm <= zoom_mm <= zoom.max_mm:
        raise InfluxError(
            f"--zoom-mm is {zoom_mm:g}, but the lens runs from {zoom.min_mm:g} to {zoom.max_mm:g} mm. "
            "Choose another preset, or set zoom.min_mm and zoom.max_mm."
        )
    if arguments.overwrite:
        check_writable(folder)
    else:
        check_folder(folder, preset)
    with quiet_blender() as progress:
        for note in ignored_settings(preset, "board"):
            progress.note(note)
        load_blender()
        from ...blender.render.video import render_video
        from ...blender.shot.board_sweep import set_up_sweep

        scene = set_up_sweep(preset, grid, arguments.screen_m, zoom_mm, arguments.focus_m)
        replacing_video(
            folder,
            lambda: render_video(scene, preset, folder, progress),
            inputs=[arguments.preset],
            overwrite=arguments.overwrite,
        )
        write_preview(folder, preset.video)
        progress.note(f"Rendered the board at {zoom_mm:g} mm: {folder}")
