"""`influx-rig multicam render`."""

import time
from argparse import Namespace

from ...blender.loading import load_blender
from ...errors import InfluxError
from ...io.outputs import check_writable
from ...multicam.folder import read_record, replacing_dataset
from ...preset.files import load_preset
from ...preset.schema import Preset
from ...progress import Progress, clock
from ..registry import preset_overrides
from ..terminal import quiet_blender
from .videos import interruptible

# Depth is traced at twice the size, which takes gigabytes beyond this.
_MAX_PIXELS = 4096


def render_multicam(arguments: Namespace, _: Progress) -> None:
    preset = load_preset(arguments.preset, preset_overrides(arguments)).drawn()
    _check(preset)
    if arguments.overwrite:
        check_writable(arguments.out)
    else:
        read_record(arguments.out, preset)
    with quiet_blender() as progress, interruptible(progress):
        load_blender()
        from ...blender.multicam.job import render_dataset
        from ...blender.scene.external_files import files_read
        from ...blender.scene.opening import open_scene

        started = time.monotonic()
        scene = open_scene(arguments.scene, preset.video.seed, preset.changed({"scene.wind": (0, 0)}))
        filmed = replacing_dataset(
            arguments.out,
            lambda: render_dataset(scene, preset, arguments.out, progress),
            inputs=[arguments.scene, arguments.preset, *files_read()],
            overwrite=arguments.overwrite,
        )
        kept = preset.video.frames - filmed
        done = f"Filmed {filmed} frame{'s' * (filmed != 1)} with each camera" + f" and kept {kept}" * bool(
            kept
        )
        progress.note(f"{done} in {clock(time.monotonic() - started)}: {arguments.out}")


def _check(preset: Preset) -> None:
    video = preset.video
    if any(side % 2 or not 32 <= side <= _MAX_PIXELS for side in (video.width, video.height)):
        raise InfluxError(
            f"The frame is {video.width}×{video.height}, but these videos need even sides of 32 to {_MAX_PIXELS} px. "
            "Change video.width or video.height."
        )
    if video.pixel_aspect != 1:
        raise InfluxError("Auto Calibration takes square pixels. Set video.pixel_aspect to 1.")
    if video.frames / video.fps > 7200:
        raise InfluxError(
            f"{video.frames} frames at {video.fps:g} fps last over two hours. Lower video.frames."
        )
    if (preset.lens.model, preset.lens.distortion, preset.lens.profile) != ("perspective", "none", "thin"):
        raise InfluxError(
            "The fixed cameras have no lens.model, lens.distortion or lens.profile. Set multicam.distortion instead."
        )
