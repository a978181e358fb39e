"""Solve Footage: a clip's camera, found by the solver and put into the scene."""

import shutil
import sys
import tempfile
from collections.abc import Collection
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import bpy
from bpy import props

from ....calibration.matchmove.result import PLATE, Matchmove
from ....errors import InfluxError
from ....io.atomic import atomic_write
from ....io.outputs import check_writable
from ....progress import TerminalProgress
from ...rig.camera_rig import refuse_nla
from ...shot.match_footage import match_lens
from ...shot.setup import ensure_perspective_camera
from ...shot.solved_footage import add_points, key_path, lens_of, show_behind
from .. import shot
from ..background import job
from ..background.solving import CLIP_SUFFIXES, SolveRequest
from ..settings import output_folder
from .base import BaseOperator, EditOperator
from .footage import call_solve, fit_scene


class _Options:
    filepath: props.StringProperty(name="File", subtype="FILE_PATH", options={"SKIP_SAVE", "HIDDEN"})
    camera_height_m: props.FloatProperty(
        name="Camera Height (m)",
        description="How far over the floor the camera mostly was. Footage has no scale, so this sets it",
        default=1.6,
        min=0.01,
        max=10_000,
    )
    mask: props.StringProperty(
        name="Mask",
        description="The path of a video of the same frames, black where the solver is to ignore them",
        options={"SKIP_SAVE"},
    )


class _Places(EditOperator):
    bl_options = {"UNDO"}

    def place(self, context: Any, solved: Matchmove, clip: Path, folder: Path) -> str:
        scene = context.scene
        refuse_nla(scene)
        match, plate = lens_of(solved, scene.frame_start), _kept_plate(scene, clip, folder)
        fit_scene(scene, match, resolution=True, frame_range=True, fps=round(solved.fps, 4))
        ensure_perspective_camera(scene)
        shot.ensure_rig(scene)
        notes = [*solved.notes, *key_path(scene, solved), *match_lens(scene, match)]
        add_points(scene, solved)
        try:
            show_behind(scene, clip, plate)
        except RuntimeError:
            notes.append(
                f"Blender cannot play {clip.name}, so it is not the background. Convert it to H.264."
            )
        for area in context.screen.areas if context.screen else ():
            if area.type == "VIEW_3D":
                area.spaces.active.region_3d.view_perspective = "CAMERA"
        self.say("WARNING", *notes)
        return solved.summary + " See the warnings in the Rig panel." * bool(notes)


def _plates(scene: Any) -> Path:
    return output_folder(scene).parent / "plates"


def _kept_plate(scene: Any, clip: Path, folder: Path) -> Path | None:
    """Under a new name each time, since an undo or another file may still show the last."""
    if not (folder / PLATE).exists():
        return None
    plates = _plates(scene)
    path = next(
        path for n in count(1) if not (path := plates / f"{clip.stem}.undistorted.{n:03}.mp4").exists()
    )
    with atomic_write(path) as partial:
        shutil.copyfile(folder / PLATE, partial)
    return path


class INFLUX_OT_solve_footage(_Options, _Places):
    """Find the path, zoom and lens of a real clip. Key the rig with them, and show the clip behind the scene"""

    bl_idname = "influx.solve_footage"
    bl_label = "Solve Footage"

    @classmethod
    def poll(cls, context: Any) -> bool:
        if job.is_running():
            cls.poll_message_set("Wait for the job that is running, or cancel it")
            return False
        return super().poll(context)

    def replaces(self, scene: Any) -> Collection[str]:
        return ("path", "camera switches", "zoom", *shot.CALIBRATION)

    def invoke(self, context: Any, event: Any) -> set[Any]:
        if self.filepath:
            return super().invoke(context, event)
        operators: Any = bpy.ops
        operators.influx.browse_clip("INVOKE_DEFAULT")
        return {"CANCELLED"}

    def act(self, context: Any) -> str:
        if not self.filepath:
            raise InfluxError("No file was named. Pass filepath.")
        clip, mask = (
            str(Path(bpy.path.abspath(path)).absolute()) * bool(path) for path in (self.filepath, self.mask)
        )
        request = SolveRequest(clip, mask, round(self.camera_height_m, 4))
        request.check()
        check_writable(_plates(context.scene))
        refuse_nla(context.scene)
        if not bpy.app.background:
            job.watch(job.SolveJob(context.scene, request, job.blender_command()))
            return f"Solving {Path(clip).name}"
        with tempfile.TemporaryDirectory(prefix="influx-") as folder:
            solved = request.solve(Path(folder), TerminalProgress(sys.stderr))
            return self.place(context, solved, Path(clip), Path(folder))


class INFLUX_OT_use_solve(_Places):
    """Put the camera that was solved into this scene, in place of its path and zoom"""

    bl_idname = "influx.use_solve"
    bl_label = "Use Solve"
    bl_options = {"UNDO", "INTERNAL"}

    def act(self, context: Any) -> str:
        if not (solve := job.waiting_solve()):
            raise InfluxError("No solve is waiting. Click Solve Footage.")
        self.say("WARNING", *solve.status.notes)
        solve.summary = self.place(
            context, Matchmove.load(solve.scratch), Path(solve.request.clip), solve.scratch
        )
        solve.status = replace(solve.status, error="")
        solve.discard()
        return solve.summary


class INFLUX_OT_browse_clip(_Options, BaseOperator):
    """Choose the clip to solve"""

    bl_idname = "influx.browse_clip"
    bl_label = "Solve Footage"
    bl_options = {"INTERNAL"}

    filter_glob: props.StringProperty(default=";".join(f"*{s}" for s in CLIP_SUFFIXES), options={"HIDDEN"})

    def invoke(self, context: Any, event: Any) -> set[Any]:
        return self.browse(context)

    def act(self, context: Any) -> str:
        # Only an operator that is invoked can ask before the artist's keys go.
        return call_solve(
            "INVOKE_DEFAULT", filepath=self.filepath, camera_height_m=self.camera_height_m, mask=self.mask
        )


CLASSES = (INFLUX_OT_solve_footage, INFLUX_OT_use_solve, INFLUX_OT_browse_clip)
