"""The render or the solve that a window starts, as it runs in a Blender of its own."""

import json
import shutil
import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

import bpy

from ....dataset.record import DifferentVideo
from ....errors import InfluxError
from ....interrupts import exit_with_parent
from ....preset.files import load_preset
from ....progress import Progress
from ...scene.timeline import SOURCE_NAME
from ..operators.base import explain
from .clip import render_clip
from .solving import SolveRequest

REQUEST, PRESET, STATUS = "order.json", "preset.yaml", "status.jsonl"


@dataclass(frozen=True)
class RenderRequest:
    blend: str
    original: str
    """The file that `blend` is a copy of, if it was ever saved."""
    scene: str
    source_name: str
    folder: str
    use_scripts: bool
    window_blocks_scripts: bool


@dataclass(frozen=True)
class Status:
    state: Literal["running", "done", "cancelled", "failed", "folder taken", "has scripts"] = "running"
    task: str = "Starting"
    done: int = 0
    total: int = 0
    seconds_left: float | None = None
    notes: tuple[str, ...] = ()
    error: str = ""


class _StatusFile(Progress):
    """Appends the whole status as a line of JSON at each change."""

    def __init__(self, path: Path) -> None:
        self._path, self._status, self._started, self._first = path, Status(), 0.0, 0

    def update(self, **changes: Any) -> None:
        self._status = replace(self._status, **changes)
        with self._path.open("a", encoding="utf-8") as file:
            print(json.dumps(asdict(self._status)), file=file)

    def note(self, message: str) -> None:
        self.update(notes=(*self._status.notes, message))

    def count(self, task: str, done: int, total: int) -> None:
        if task != self._status.task:
            self._started, self._first = time.monotonic(), done
        pace = (time.monotonic() - self._started) / (done - self._first) if done > self._first else None
        self.update(task=task, done=done, total=total, seconds_left=pace and pace * (total - done))


def main(scratch: str) -> None:
    """Carry out the order in the folder `scratch`, and write the status there."""
    exit_with_parent()
    order, status = (
        RenderRequest(**json.loads(Path(scratch, REQUEST).read_bytes())),
        _StatusFile(Path(scratch, STATUS)),
    )
    try:
        if order.original:
            _copy_baked_physics(Path(order.original), Path(order.blend))
        bpy.ops.wm.open_mainfile(filepath=order.blend, load_ui=False, use_scripts=order.use_scripts)
        if bpy.app.autoexec_fail and not order.window_blocks_scripts:
            status.update(state="has scripts", error="This file has scripts, which run only if you trust it.")
            return
        if bpy.app.autoexec_fail:
            status.note("The file's scripts are not run, so what they drive stands still")
        scene = bpy.data.scenes[order.scene]
        scene[SOURCE_NAME] = order.source_name
        render_clip(scene, load_preset(Path(scratch, PRESET)), Path(order.folder), status)
    except (InfluxError, OSError) as error:
        status.update(
            state="folder taken" if isinstance(error, DifferentVideo) else "failed", error=explain(error)
        )
    else:
        status.update(state="done")


def solve(scratch: str) -> None:
    """As `main`, with the result in that folder too."""
    exit_with_parent()
    folder, status = Path(scratch), _StatusFile(Path(scratch, STATUS))
    try:
        SolveRequest(**json.loads((folder / REQUEST).read_bytes())).solve(folder, status).save(folder)
    except (InfluxError, OSError) as error:
        status.update(state="failed", error=explain(error))
    else:
        status.update(state="done")


def _copy_baked_physics(original: Path, blend: Path) -> None:
    """Blender finds it by the file's name and place, which saving a copy does not remap.

    A link would need a privilege on Windows, and would let the render write to the artist's cache.
    """
    if (cache := original.with_name(f"blendcache_{original.stem}")).is_dir():
        shutil.copytree(cache, blend.with_name(cache.name))
