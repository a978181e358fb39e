"""The arguments of `verify`, `report` and `export`, which work on rendered folders and need no Blender."""

import sys
from argparse import Namespace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ...errors import InfluxError
from ...io.outputs import output_files
from ...progress import TerminalProgress
from ..columns import printable

COMMANDS = ("verify", "report", "export")
_FORMATS = ("colmap", "nerfstudio", "influx", "csv", "mp4", "stmap")


class PlainProgress(TerminalProgress):
    """Names come from strangers, and must not steer the terminal."""

    def note(self, message: str) -> None:
        super().note(printable(message))


def add_parsers(commands: Any) -> None:
    verify = commands.add_parser("verify", help="check a video or a dataset, and name each bad frame")
    report = commands.add_parser("report", help="write an HTML page that shows a video or a dataset")
    export = commands.add_parser("export", help="write a video or a dataset in another program's format")
    for command in (verify, report, export):
        command.add_argument(
            "folder", type=Path, metavar="DIR", help="a video's folder, or one that holds videos"
        )
    verify.add_argument("--repair", action="store_true", help="set bad frames aside, to be rendered again")
    report.add_argument("--out", type=Path, metavar="FILE", help="the page (default: DIR/report.html)")
    export.add_argument("--to", choices=_FORMATS, required=True, help="the format")
    export.add_argument(
        "--out",
        type=Path,
        required=True,
        metavar="PATH",
        help="a file for influx, csv and one video's mp4, and otherwise a folder",
    )


def need_pip_packages(command: str) -> None:
    if not (find_spec("cv2") and find_spec("av")):
        raise InfluxError(
            f"{command} needs OpenCV and PyAV, which this Python lacks. "
            "Install influx-rig with pip, and run it outside Blender."
        )


def run_command(arguments: Namespace) -> None:
    need_pip_packages(arguments.command)
    progress = PlainProgress(sys.stderr)
    try:
        if arguments.command == "verify":
            from .verify import verify

            verify(arguments.folder, progress, repair=arguments.repair)
        elif arguments.command == "report":
            from ...dataset.report.page import REPORT, write_report

            page = arguments.out or arguments.folder / REPORT
            with output_files("report", page, overwrite=arguments.overwrite):
                progress.note(f"Wrote {write_report(arguments.folder, progress, page)}")
        else:
            from ...dataset.export.formats import export

            count = export(
                arguments.folder, arguments.to, arguments.out, progress, overwrite=arguments.overwrite
            )
            progress.note(f"Exported {count} video{'s' * (count != 1)}: {arguments.out}")
    except InfluxError as error:
        raise InfluxError(printable(str(error))) from error
    finally:
        progress.end_line()
