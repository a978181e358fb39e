"""The buttons that render and solve, and all that takes their place while a job runs and after it."""

from dataclasses import replace
from typing import Any

import bpy

from ....dataset import layout as files
from ....progress import clock
from ..layouts import big_row, paragraph
from ..settings import output_folder
from . import job
from .worker import Status


def shown_status(scene: Any) -> Status | None:
    """The status of the running job, or of the last one if it wrote to this scene's folder."""
    latest = job.latest()
    ours = latest and latest.of_open_file and latest.folder == output_folder(scene)
    return latest.status if isinstance(latest, job.RenderJob) and (latest.running or ours) else None


def has_clip(scene: Any) -> bool:
    """Whether the folder holds a video of this file's. All files that were never saved have the same folder."""
    own_folder = bpy.data.filepath or scene.influx.folder or shown_status(scene)
    return bool(own_folder) and (output_folder(scene) / files.RECORD).exists()


def draw_render_button(layout: Any, context: Any) -> None:
    status, folder = shown_status(context.scene), output_folder(context.scene)
    state, row = status.state if status else "", big_row(layout)
    if status and state == "running":
        _draw_progress(row, status)
        return
    if state == "folder taken":
        row.operator("influx.render_to_new_folder", icon="NEWFOLDER")
    elif state == "has scripts":
        row.operator("influx.render", text="Trust and Render", icon="SCRIPT").use_scripts = True
    elif status and state == "cancelled" and status.done:
        row.operator("influx.render", text=f"Resume at {status.done}/{status.total}", icon="RENDER_ANIMATION")
    else:
        row.operator("influx.render", icon="RENDER_ANIMATION")
    if state == "folder taken":
        paragraph(layout, context, f"{folder.name} holds a different video, which stays as it is.")
        layout.operator("influx.render", text="Try This Folder Again", icon="FILE_REFRESH")
    elif status and status.error:
        paragraph(layout, context, status.error, "ERROR", alert=state == "failed")
    if has_clip(context.scene):
        row = layout.row(align=True)
        if (folder / files.PREVIEW).exists():
            row.operator("influx.play_clip", icon="PLAY")
        row.operator("wm.path_open", text="Open Folder", icon="FILE_FOLDER").filepath = str(folder)


def draw_solve_button(layout: Any, context: Any) -> None:
    solve, row = job.latest(), layout.row(align=True)
    if not isinstance(solve, job.SolveJob):
        solve = None
    if solve and solve.running:
        _draw_progress(row, replace(solve.status, seconds_left=None))
        return
    row.operator("influx.solve_footage", text="Solve Footage...", icon="CON_CAMERASOLVER")
    if job.waiting_solve():
        row.operator("influx.use_solve", icon="IMPORT")
    if solve and solve.of_open_file and (error := solve.status.error):
        paragraph(layout, context, error, "ERROR", alert=True)
    elif solve and solve.of_open_file and solve.summary:
        paragraph(layout, context, solve.summary)


def _draw_progress(row: Any, status: Status) -> None:
    row.progress(factor=status.done / max(status.total, 1), text=_progress_text(status))
    row.operator("influx.cancel_render", text="", icon="X")


def _progress_text(status: Status) -> str:
    if not status.total:
        return f"{status.task}..."
    if status.seconds_left:
        return f"{status.done}/{status.total}, {clock(status.seconds_left)} left"
    return f"{status.task} {status.done}/{status.total}"
