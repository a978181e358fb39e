"""A render or a solve in a child process, which leaves the window free."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import bpy

from ....errors import InfluxError
from ....preset.files import as_yaml
from ....preset.schema import Preset
from ...scene.timeline import scene_name
from . import worker
from .solving import SolveRequest

_ADD_ON = __name__.removesuffix(".blender.ui.background.job")
_POLL_S = 0.25


def blender_command() -> list[str]:
    """The start of a command that runs the Python code after it in this Blender, with this add-on."""
    # Naming the add-on matters right after it was installed, while the saved preferences lack it.
    return [bpy.app.binary_path, "-b", "--addons", _ADD_ON, "--python-exit-code", "1", "--python-expr"]


def is_trusted() -> bool:
    """Whether the artist lets every file run its scripts. Blender does not tell if they allowed just this one."""
    preferences: Any = bpy.context.preferences
    flags = set(sys.argv)
    always = preferences.filepaths.use_scripts_auto_execute and not preferences.autoexec_paths
    allowed = (always or flags & {"-y", "--enable-autoexec"}) and not flags & {"-Y", "--disable-autoexec"}
    return bool(allowed) and not bpy.app.autoexec_fail


class Job:
    noun: str
    folder: Path | None = None
    environment: dict[str, str] = {}

    def __init__(self) -> None:
        self.status, self._read, self.of_open_file = worker.Status(), 0, True
        self.scratch = Path(tempfile.mkdtemp(prefix="influx-", dir=bpy.app.tempdir))

    def _start(self, launcher: Sequence[str], function: str, order: Any) -> None:
        """`function` is the worker's."""
        scratch = self.scratch
        (scratch / worker.REQUEST).write_text(json.dumps(asdict(order)), encoding="utf-8")
        (scratch / worker.STATUS).touch()
        code = f"import importlib; importlib.import_module({worker.__name__!r}).{function}({str(scratch)!r})"
        with (scratch / "log").open("wb") as log:
            self.process = subprocess.Popen(
                [*launcher, code],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=subprocess.STDOUT,
                # What a cancelled render leaves behind then goes with the scratch folder.
                env={**os.environ, **self.environment, "TMPDIR": str(scratch), "TEMP": str(scratch)},
            )

    @property
    def running(self) -> bool:
        return self.status.state == "running"

    def poll(self) -> None:
        """Bring `status` up to date."""
        if not self.running:
            return
        ended = self.process.poll() is not None
        with (self.scratch / worker.STATUS).open("rb") as file:
            file.seek(self._read)
            lines = [line for line in file if line.endswith(b"\n")]
        self._read += sum(map(len, lines))
        if lines:
            self.status = worker.Status(**json.loads(lines[-1]))
        if ended and self.running:
            print((self.scratch / "log").read_text("utf-8", errors="replace")[-4000:], file=sys.stderr)
            error = f"The {self.noun} ended early (status {self.process.returncode}). The system console has its log."
            self.status = replace(self.status, state="failed", error=error)
        if not self.running:
            self._end()

    def cancel(self) -> None:
        """Frames appear whole or not at all, so the child may be stopped at any moment."""
        if self.running:
            self.status = replace(self.status, state="cancelled")
            self._end()

    def _end(self) -> None:
        self.process.kill()
        self.process.communicate()
        if not self.has_result:
            self.discard()

    @property
    def has_result(self) -> bool:
        """Whether the scratch folder holds something that the scene has yet to take."""
        return False

    def deliver(self) -> None:
        """Called once, when the child has ended."""

    def discard(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)


class RenderJob(Job):
    """It works on a copy of the file."""

    noun = "render"

    def __init__(
        self, scene: Any, preset: Preset, folder: Path, launcher: Sequence[str], use_scripts: bool
    ) -> None:
        super().__init__()
        self.folder = folder
        order = worker.RenderRequest(
            str(_save_copy(self.scratch)),
            bpy.data.filepath,
            scene.name,
            scene_name(scene),
            str(folder),
            use_scripts,
            bpy.app.autoexec_fail,
        )
        (self.scratch / worker.PRESET).write_text(as_yaml(preset), encoding="utf-8")
        self._start(launcher, "main", order)


class SolveJob(Job):
    noun = "solve"
    # Its matrices are small, so more threads only wait for each other.
    environment = {"OPENBLAS_NUM_THREADS": "1"}

    def __init__(self, scene: Any, request: SolveRequest, launcher: Sequence[str]) -> None:
        super().__init__()
        self.request, self.summary, self._scene = request, "", scene.session_uid
        self._start(launcher, "solve", request)

    @property
    def has_result(self) -> bool:
        return self.status.state == "done" and self.scratch.exists()

    def deliver(self) -> None:
        """If the artist has gone on to another scene or mode, the result waits behind a button."""
        operators: Any = bpy.ops
        context: Any = bpy.context
        windows = [each for each in context.window_manager.windows if each.scene.session_uid == self._scene]
        if windows and self.has_result and self.of_open_file:
            try:
                with context.temp_override(window=windows[0]):
                    if operators.influx.use_solve.poll():
                        # With an undo step, which a call from Python does not get by default.
                        operators.influx.use_solve("EXEC_DEFAULT", True)
            except RuntimeError as error:
                self.status = replace(self.status, error=str(error).strip().removeprefix("Error: "))


def _save_copy(scratch: Path) -> Path:
    copy = scratch / Path(bpy.data.filepath or "untitled.blend").name
    try:
        bpy.ops.wm.save_as_mainfile(filepath=str(copy), copy=True, relative_remap=True, compress=False)
    except RuntimeError as error:
        raise InfluxError(f"Cannot save a copy of the file to render from: {str(error).strip()}") from error
    return copy


_latest: Job | None = None


def latest() -> Job | None:
    return _latest


def waiting_solve() -> SolveJob | None:
    return _latest if isinstance(_latest, SolveJob) and _latest.has_result else None


def is_running() -> bool:
    return _latest is not None and _latest.running


def watch(job: Job) -> None:
    """Make a job the one that the panels show."""
    global _latest
    forget()
    _latest = job
    bpy.app.timers.register(_tick, persistent=True)


def install(undo: ExitStack) -> None:
    handlers: Any = bpy.app.handlers
    handlers.load_pre.append(handlers.persistent(_leave_file))
    undo.callback(handlers.load_pre.remove, _leave_file)
    undo.callback(forget)


def _leave_file(*_: Any) -> None:
    """Another file is being opened. A render goes on, but how it ended is nothing to that file."""
    if _latest:
        _latest.of_open_file = False


def forget() -> None:
    global _latest
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)
    if _latest:
        _latest.cancel()
        _latest.discard()
    _latest = None


def _tick() -> float | None:
    before = _latest.status
    _latest.poll()
    if not _latest.running:
        _latest.deliver()
    if _latest.status != before:
        for window in bpy.context.window_manager.windows:
            for area in window.screen.areas:
                for region in area.regions:
                    # Not the viewport itself, where a rendered preview would compete with the job.
                    if (area.type, region.type) in (("VIEW_3D", "UI"), ("PROPERTIES", "WINDOW")):
                        region.tag_redraw()
    return _POLL_S if _latest.running else None
