"""`influx-rig render` and `influx-rig plan`."""

import shutil
import tempfile
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from ...blender.loading import load_blender
from ...blender.shot.retakes import Take, with_retakes
from ...dataset.provenance import as_begun
from ...dataset.record import DifferentVideo, check_folder
from ...dataset.replacing import replacing_video
from ...interrupts import exit_on_interrupt
from ...io.outputs import check_writable, output_files
from ...motion.lens import draw_lens
from ...preset.files import load_preset
from ...preset.schema import Preset
from ...progress import STOPPED, Progress, clock
from ..registry import IS_EXTENSION, preset_overrides
from ..terminal import quiet_blender


def make_video(arguments: Namespace, _: Progress) -> None:
    preset = load_preset(arguments.preset, preset_overrides(arguments)).drawn()
    folder, blend = arguments.out, getattr(arguments, "save_blend", None)
    # All that can be refused without Blender is refused before it loads.
    if preset.lens.animation == "random":
        draw_lens(preset)
    check_writable(folder)
    try:
        preset = as_begun(check_folder(folder, preset), preset)
    except DifferentVideo:
        if not arguments.overwrite:
            raise
    inputs = [arguments.scene, arguments.preset]
    with (
        output_files("plan", blend, inputs=inputs, overwrite=arguments.overwrite),
        quiet_blender() as progress,
        interruptible(progress),
    ):
        load_blender()
        started, shoot = time.monotonic(), partial(_shoot, arguments, preset, inputs, progress)
        done = replacing_video(
            folder,
            lambda: with_retakes(folder, shoot, progress),
            inputs=inputs,
            overwrite=arguments.overwrite,
        )
        progress.note(f"{done} in {clock(time.monotonic() - started)}: {folder}")


def _shoot(
    arguments: Namespace, preset: Preset, inputs: list[Path | str], progress: Progress, take: Take
) -> str:
    """Returns what was done, in words. The files that the scene reads join `inputs`."""
    from ...blender.render import video
    from ...blender.scene import external_files, opening
    from ...blender.shot.setup import set_up_shot

    folder = arguments.out
    scene = opening.open_scene(arguments.scene, preset.video.seed, preset)
    inputs += external_files.files_read()
    surfaces = set_up_shot(scene, preset, progress, take=take)
    if arguments.command == "plan":
        video.write_plan(scene, preset, folder, take)
        if arguments.save_blend:
            video.save_blend(scene, preset, surfaces, arguments.save_blend, progress)
        return f"Planned {preset.video.frames} frames"
    rendered = video.render_video(scene, preset, folder, progress, surfaces, take)
    # Blender's own Python has no PyAV, so `blender -c` leaves the frames alone.
    if not IS_EXTENSION:
        from ...dataset.preview import write_preview

        write_preview(folder, preset.video)
    kept = preset.video.frames - rendered
    return f"Rendered {rendered} frame{'s' * (rendered != 1)}" + (f" and kept {kept}" if kept else "")


@contextmanager
def interruptible(progress: Progress) -> Iterator[None]:
    """Let Ctrl-C end a long frame at once. Files are whole or absent, so only temporary ones need removing."""
    with tempfile.TemporaryDirectory(prefix="influx-") as scratch:

        def last_words() -> None:
            shutil.rmtree(scratch, ignore_errors=True)
            progress.note(f"influx-rig: {STOPPED}")

        usual, tempfile.tempdir = tempfile.tempdir, scratch
        try:
            with exit_on_interrupt(last_words):
                yield
        finally:
            tempfile.tempdir = usual
