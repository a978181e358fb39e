"""The arguments of `influx-rig board`. Its work loads only when it runs."""

import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import Any

from ..argument_types import PAGES_MM, size_mm, size_px
from ..overwrite_option import add_overwrite
from .datasets import need_pip_packages


def add_parser(commands: Any) -> ArgumentParser:
    """Returns the parser of `board simulate`, which is yet to get the options of a render."""
    board = commands.add_parser(
        "board", help="make a calibration board, or measure a lens from pictures of one"
    )
    board.set_defaults(work=_run)
    actions = board.add_subparsers(dest="action", required=True, metavar="ACTION")
    _add_make(actions.add_parser("make", help="write an AprilGrid to print or to show on a screen"))
    _add_calibrate(
        actions.add_parser("calibrate", help="measure intrinsics from photos or a video of a board")
    )
    add_overwrite(*actions.choices.values())
    simulate = actions.add_parser("simulate", help="render a camera that is swept before a board on a screen")
    simulate.add_argument("--zoom-mm", type=_positive, metavar="MM", help="LFL (default: the lens's widest)")
    simulate.add_argument(
        "--focus-m", type=_positive, metavar="M", help="focus from the sensor (default: on the screen)"
    )
    simulate.add_argument("--tags", type=size_px, default="11x6", metavar="CxR", help="default: %(default)s")
    simulate.add_argument(
        "--screen-m", type=size_mm, default="5.45x3.06", metavar="WxH", help="default: %(default)s"
    )
    return simulate


def _add_make(make: ArgumentParser) -> None:
    make.add_argument("--out", type=Path, required=True, metavar="FILE", help="a .pdf or a .png")
    make.add_argument(
        "--tags", type=size_px, default="6x6", metavar="CxR", help="columns and rows (default: %(default)s)"
    )
    make.add_argument(
        "--tag-mm", type=_positive, metavar="MM", help="a tag's side (default: the most that fits)"
    )
    make.add_argument(
        "--page",
        type=_page,
        metavar="NAME|WxH",
        help=f"for a PDF: {', '.join(PAGES_MM)} or mm (default: a4, or with --tag-mm as large as the board)",
    )
    make.add_argument("--screen", type=size_px, metavar="WxH", help="for a PNG: pixels (default: 1920x1080)")
    make.add_argument(
        "--screen-width-mm", type=_positive, metavar="MM", help="for a PNG: the lit area's width"
    )


def _add_calibrate(calibrate: ArgumentParser) -> None:
    calibrate.add_argument(
        "footage", type=Path, metavar="PHOTOS|VIDEO", help="shot at one zoom and one focus"
    )
    kind = calibrate.add_mutually_exclusive_group()
    kind.add_argument("--aprilgrid", type=size_px, metavar="CxR", help="its tags (default: found by itself)")
    kind.add_argument(
        "--chessboard", type=size_px, metavar="CxR", help="its inner corners (default: found by itself)"
    )
    calibrate.add_argument(
        "--gap", type=_positive, default=0.3, metavar="TAGS", help="an AprilGrid's gap (default: %(default)s)"
    )
    calibrate.add_argument(
        "--hold",
        action="append",
        default=[],
        choices=("aspect", "centre", "k1", "k2", "tangential"),
        help="keep fy/fx at the pixel aspect that the file states, the principal point centred, "
        "or a distortion term at 0; may be repeated",
    )
    calibrate.add_argument(
        "--views", type=int, default=40, choices=range(3, 201), metavar="N", help="most views (default: 40)"
    )
    calibrate.add_argument("--zoom-mm", type=_positive, metavar="MM", help="the zoom ring, for `lut build`")
    calibrate.add_argument(
        "--focus-m", type=_focus, metavar="M", help="the focus ring, from the sensor, or inf; for `lut build`"
    )
    calibrate.add_argument("--out", type=Path, metavar="FILE", help="write the result as JSON")
    calibrate.add_argument(
        "--plot", type=Path, metavar="FILE", help="the coverage plot, a PNG (default: beside --out)"
    )
    calibrate.add_argument("--json", action="store_true", help="print the result as JSON")


def _run(arguments: Namespace) -> None:
    need_pip_packages("board")
    from . import board_actions

    getattr(board_actions, arguments.action)(arguments)


def _positive(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 < number <= 1e6:
        raise ArgumentTypeError(f"{text!r} is not a number above 0 and up to a million")
    return number


def _focus(text: str) -> float:
    """Infinity is -1, as in InFlux's files, since JSON has no number for it."""
    return -1 if text.lower() in ("inf", "infinity", "∞") else _positive(text)


def _page(text: str) -> tuple[float, float]:
    return PAGES_MM.get(text.lower()) or size_mm(text)
