"""`influx-rig report`."""

from argparse import Namespace

from ...dataset.report.page import REPORT, write_report
from ...io.outputs import output_files
from ...progress import Progress


def report(arguments: Namespace, progress: Progress) -> None:
    page = arguments.out or arguments.folder / REPORT
    with output_files("report", page, overwrite=arguments.overwrite):
        progress.note(f"Wrote {write_report(arguments.folder, progress, page)}")
