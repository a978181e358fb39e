"""`influx-rig export`."""

from argparse import Namespace

from ...dataset.export.formats import NEED_PIP, export
from ...progress import Progress
from ..registry import refuse_in_extension


def export_videos(arguments: Namespace, progress: Progress) -> None:
    if arguments.to in NEED_PIP:
        refuse_in_extension(f"export --to {arguments.to}")
    count = export(arguments.folder, arguments.to, arguments.out, progress, overwrite=arguments.overwrite)
    progress.note(f"Exported {count} video{'s' * (count != 1)}: {arguments.out}")
