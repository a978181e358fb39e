"""`influx-rig report` and `influx-rig export`."""

from argparse import Namespace

from ...dataset.export.formats import export
from ...dataset.report.page import REPORT, write_report
from ...io.outputs import output_files
from ...progress import Progress


def report(arguments: Namespace, progress: Progress) -> None:
    page = arguments.out or arguments.folder / REPORT
    with output_files("report", page, overwrite=arguments.overwrite):
        progress.note(f"Wrote {write_report(arguments.folder, progress, page)}")


def export_videos(arguments: Namespace, progress: Progress) -> None:
    count = export(arguments.folder, arguments.to, arguments.out, progress, overwrite=arguments.overwrite)
    progress.note(f"Exported {count} video{'s' * (count != 1)}: {arguments.out}")
