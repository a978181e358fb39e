"""The arguments of the commands that make, check and export videos."""

from typing import Any

from .argument_types import size_px, worker_count
from .registry import add_command, add_group, add_overrides, add_path, add_render_options

_FORMATS = ("colmap", "nerfstudio", "influx", "csv", "mp4", "stmap", "frames")
_CAMERAS = ("nuke", "chan", "jsx", "opentrackio", "tum")


def add_rendering(commands: Any) -> None:
    render = add_command(
        commands, "render", "videos.make_video", "render a video and its labels; run it again to resume"
    )
    add_render_options(render, "indoors")
    plan = add_command(commands, "plan", "videos.make_video", "write a video's labels, and no pixels")
    add_render_options(plan, "indoors")
    add_path(plan, "--save-blend", "FILE", "also save the scene with its rigged camera")
    presets = add_command(
        commands, "presets", "presets.show_presets", "list the bundled presets, or show one", writes=False
    )
    presets.add_argument("name", nargs="?", metavar="NAME|FILE", help="print this preset with every setting")
    add_overrides(presets, "change a setting first")
    presets.add_argument("--settings", action="store_true", help="describe every setting")


def add_batch(commands: Any) -> None:
    batch = add_command(
        commands, "batch", "batch.make_dataset", "render a whole dataset; run it again to resume"
    )
    batch.add_argument("recipe", metavar="RECIPE", help="a YAML file, or tiny, influx-synth or training")
    add_path(batch, "--out", "ROOT", "the dataset's folder", required=True)
    where = batch.add_mutually_exclusive_group()
    where.add_argument(
        "--workers", type=worker_count, metavar="N", help="videos at a time (default: one per GPU, or else 1)"
    )
    where.add_argument("--slurm", action="store_true", help="render as a Slurm job array, and wait for it")
    batch.add_argument(
        "--limit", type=worker_count, metavar="N", help="try only N videos, from all entries in turn"
    )
    batch.add_argument("--dry-run", action="store_true", help="only estimate the hours and the disk space")
    add_overrides(batch, "change one setting in every video")


def add_dataset_tools(commands: Any) -> None:
    summary = "check a video or a dataset, and name each bad frame"
    verify = add_command(commands, "verify", "verify.verify", summary, writes=False)
    summary = "write an HTML page that shows a video or a dataset"
    report = add_command(commands, "report", "datasets.report", summary)
    summary = "write a video or a dataset in another program's format"
    export = add_command(commands, "export", "export.export_videos", summary)
    for command in (verify, report, export):
        add_path(command, "folder", "DIR", "a video's folder, or one that holds videos")
    verify.add_argument("--repair", action="store_true", help="set bad frames aside, to be rendered again")
    add_path(report, "--out", "FILE", "the page (default: DIR/report.html)")
    export.add_argument("--to", choices=_FORMATS + _CAMERAS, required=True, help="the format")
    summary = "a file for influx, csv and one video's mp4 or camera, and otherwise a folder"
    add_path(export, "--out", "PATH", summary, required=True)


def add_multicam(commands: Any) -> None:
    actions = add_group(commands, "multicam", "make or check a dataset for NVIDIA's Auto Calibration")
    summary = "render people who walk past fixed cameras, with ground truth"
    render = add_command(actions, "render", "multicam_render.render_multicam", summary)
    add_render_options(render, "warehouse", "multicam")
    summary = "test a dataset against the rules, and say what to fix"
    check = add_command(actions, "check", "multicam_files.check", summary, writes=False)
    add_path(check, "folder", "DIR", "a dataset, or a calibration.json alone")
    add_path(check, "--against", "FILE", "score this estimated calibration.json against the truth")
    check.add_argument("--json", action="store_true", help="print the results as one JSON object")
    summary = "take a lens's distortion out of a video, an image or points"
    rectify = add_command(actions, "rectify", "multicam_files.rectify", summary)
    add_path(rectify, "source", "FILE", "a video, an image or alignment_data.json")
    summary = "a distortion.yaml; for points, one for both cameras or one each (default: the dataset's own)"
    add_path(rectify, "distortions", "DISTORTION", summary, nargs="*")
    add_path(rectify, "--out", "FILE", "the rectified file", required=True)
    rectify.add_argument(
        "--image",
        type=size_px,
        metavar="WxH",
        help="for points, the frame's size (default: that of the videos beside them, or else 1920x1080)",
    )
