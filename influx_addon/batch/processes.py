"""Running a task in a worker process, and telling how it ended."""

import errno
import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import InfluxError
from ..progress import Progress

_WINDOWS_EXCEPTIONS = 0xC0000000

Listener = Callable[[str, Any], None]
"""Hears each `note` and `count` of a worker."""


class WorkerCrashed(InfluxError):
    """The worker died, and might not the next time."""


class DiskFull(InfluxError):
    """No other video would fare better."""


class Stopped(Exception):
    """The run is ending."""


class WorkerPool:
    """Starts workers, from any thread. Leaving its `with` block kills those that still run."""

    def __init__(self) -> None:
        self._running: set[subprocess.Popen[bytes]] = set()
        self._guard, self._stopped = threading.Lock(), False

    def __enter__(self) -> "WorkerPool":
        return self

    def __exit__(self, *_: object) -> None:
        with self._guard:
            self._stopped = True
            for process in self._running:
                process.kill()

    def call(
        self, task: Callable[[Progress], Any], variables: Mapping[str, str], listener: Listener, log: Path
    ) -> Any:
        """The task's result, which must be plain data. If the worker breaks, what it printed is kept at `log`."""
        with tempfile.TemporaryDirectory(prefix="influx-worker-", ignore_cleanup_errors=True) as scratch:
            output = Path(scratch) / "output.log"
            process = self._start({**variables, "TMPDIR": scratch, "TEMP": scratch}, output)
            try:
                kind, value = _exchange_messages(process, task, listener)
            finally:
                with self._guard:
                    self._running.discard(process)
            if kind == "result":
                return value
            if self._stopped:
                raise Stopped
            if kind == "refused":
                raise InfluxError(value)
            if kind == "full":
                raise DiskFull("The disk is full. Make room, and run the same command again.")
            with suppress(OSError):
                log.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(output, log)
            if kind == "broke":
                raise InfluxError(f"{value} (see {log})")
            raise WorkerCrashed(f"Blender {_describe_exit(process.returncode)} (see {log})")

    def _start(self, variables: Mapping[str, str], output: Path) -> subprocess.Popen[bytes]:
        # Not all of sys.path, since bpy adds folders to it that keep another process from loading bpy.
        search = [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
        # BLAS's idle threads would spin on the cores that Cycles wants.
        ours = {"PYTHONPATH": os.pathsep.join(search), "OPENBLAS_NUM_THREADS": "1"}
        ours["PYTHONIOENCODING"] = "utf-8:backslashreplace"
        with self._guard, output.open("wb") as errors:
            if self._stopped:
                raise Stopped
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.worker", str(output.parent)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                env={**os.environ, **ours, **variables},
                # Ctrl-C is for the parent, which would otherwise take the worker's end for a crash.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
            self._running.add(process)
        return process


def _exchange_messages(
    process: subprocess.Popen[bytes], task: Callable[[Progress], Any], listener: Listener
) -> tuple[str, Any]:
    """The worker's last word, or `died` if it had none."""
    outcome = "died", None
    assert process.stdin and process.stdout
    try:
        with process:
            pickle.dump(task, process.stdin)
            process.stdin.flush()
            for line in process.stdout:
                if line.endswith(b"\n"):
                    kind, value = json.loads(line)
                    if kind in ("note", "count"):
                        listener(kind, value)
                    else:
                        outcome = kind, value
    except OSError as error:
        # The worker died before it read its task. Windows calls that an invalid argument.
        if error.errno not in (errno.EPIPE, errno.EINVAL):
            raise
    process.wait()
    return outcome


def _describe_exit(status: int) -> str:
    if status >= _WINDOWS_EXCEPTIONS:
        return f"crashed with exception 0x{status:X}"
    if status >= 0:
        return f"stopped with status {status}"
    if (name := signal.Signals(-status).name) == "SIGKILL":
        return "was killed, perhaps for lack of memory"
    return f"crashed with {name}"
