"""`influx-rig multicam`. Its arguments are declared here, and its work loads only when it runs."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from ..argument_types import size_px
from ..overwrite_option import add_overwrite
from .datasets import need_pip_packages


def add_parser(commands: Any) -> ArgumentParser:
    """Returns the parser of `multicam render`, which takes the options of `render`."""
    multicam = commands.add_parser("multicam", help="make or check a dataset for NVIDIA's Auto Calibration")
    actions = multicam.add_subparsers(dest="action", required=True, metavar="ACTION")
    render = actions.add_parser("render", help="render people who walk past fixed cameras, with ground truth")
    render.set_defaults(work=_render, scene="warehouse", preset="multicam")
    check = actions.add_parser("check", help="test a dataset against the rules, and say what to fix")
    check.add_argument("folder", type=Path, metavar="DIR", help="a dataset, or a calibration.json alone")
    check.add_argument(
        "--against", type=Path, metavar="FILE", help="score this estimated calibration.json against the truth"
    )
    check.add_argument("--json", action="store_true", help="print the results as one JSON object")
    check.set_defaults(work=_check)
    rectify = actions.add_parser(
        "rectify", help="take a lens's distortion out of a video, an image or points"
    )
    rectify.add_argument("source", type=Path, metavar="FILE", help="a video, an image or alignment_data.json")
    rectify.add_argument(
        "distortions",
        nargs="*",
        type=Path,
        metavar="DISTORTION",
        help="a distortion.yaml; for points, one for both cameras or one each (default: the dataset's own)",
    )
    rectify.add_argument("--out", type=Path, required=True, metavar="FILE", help="the rectified file")
    rectify.add_argument(
        "--image",
        type=size_px,
        metavar="WxH",
        help="for points, the frame's size (default: that of the videos beside them, or else 1920x1080)",
    )
    add_overwrite(rectify)
    rectify.set_defaults(work=_rectify)
    return render


def _render(arguments: Namespace) -> None:
    from .multicam_render import render_multicam

    render_multicam(arguments)


def _check(arguments: Namespace) -> None:
    need_pip_packages("multicam check")
    from .multicam_files import check

    check(arguments)


def _rectify(arguments: Namespace) -> None:
    need_pip_packages("multicam rectify")
    from .multicam_files import rectify

    rectify(arguments)
