"""`influx-rig verify`: each video's findings, and one verdict."""

from argparse import Namespace
from collections import Counter
from contextlib import nullcontext
from pathlib import Path

from ...dataset.inventory import named_folders, take_inventory
from ...dataset.verify.batches import shortfall
from ...dataset.verify.findings import Findings
from ...dataset.verify.repair import quarantine
from ...dataset.verify.videos import verify_video
from ...errors import InfluxError, counted
from ...io.locking import locked
from ...progress import Progress

_MAX_LINES_PER_RUN = 20


def verify(arguments: Namespace, progress: Progress) -> None:
    """Raises an InfluxError unless every video is there and sound. A repair alone makes none so."""
    root, repair = arguments.folder, arguments.repair
    folders = named_folders(root)
    total: Counter[str] = Counter()
    for done, (name, folder) in enumerate(folders.items(), 1):
        try:
            with locked(folder) if repair else nullcontext():
                video = take_inventory(folder)
                findings = verify_video(video)
                _tell(name, folder, findings, progress)
                total.update(frames=findings.frames, bad_frames=len(findings.faults))
                total.update(pairs=findings.pairs, confirmed=findings.pairs_confirmed)
                total.update(moved=quarantine(video, findings) if repair else 0, bad=not findings.sound)
        except (InfluxError, OSError) as error:
            progress.note(f"{name}: {error}")
            total.update(bad=1)
        if len(folders) > 1:
            progress.count("Verifying", done, len(folders))
    lacking = shortfall(root, folders.values())
    for name, fault in lacking.videos.items():
        progress.note(f"{name}: {fault}")
        total.update(bad=1, absent=1)

    videos = counted(len(folders) + total["absent"], "video")
    if total["bad"]:
        for fault in lacking.faults:
            progress.note(fault)
        verdict = f"faults in {total['bad']} of {videos}, {counted(total['bad_frames'], 'bad frame')}."
        if total["moved"]:
            verdict += f" Set aside {counted(total['moved'], 'file')}."
        if total["absent"] or total["moved"]:
            verdict += " Run the command that rendered them again."
        elif total["bad_frames"] and not repair:
            verdict += " --repair sets bad frames aside, to be rendered again."
        raise InfluxError(verdict)
    if lacking.faults:
        raise InfluxError(
            f"{'. '.join(lacking.faults)}. Run the batch again. No faults in the {videos} so far."
        )
    depth = f"{total['confirmed']:,} of {counted(total['pairs'], 'pair')} of neighbours reproject"
    depth = depth if total["pairs"] else "No depth to reproject"
    progress.note(f"No faults in {videos}, {counted(total['frames'], 'frame')}. {depth}.")


def _tell(name: str, folder: Path, findings: Findings, progress: Progress) -> None:
    # A long run of frames with the same fault gets one line, or an unfinished video would fill the screen.
    for run, text in findings.runs():
        is_long = len(run) > _MAX_LINES_PER_RUN
        for frames in [f"frames {run[0]} to {run[-1]}"] if is_long else [f"frame {number}" for number in run]:
            progress.note(f"{name}, {frames}: {text}")
    for line in (*findings.file_faults(folder), *findings.notes):
        progress.note(f"{name}: {line}")
