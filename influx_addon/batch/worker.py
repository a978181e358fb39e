"""A worker's own side. It reads one task, reports in lines of JSON, and ends.

Each video gets a new process, so no crash, leak or leftover of one can reach the next.
"""

import json
import os
import pickle
import shutil
import sys
import time
import traceback
from typing import Any, TextIO

from ..errors import InfluxError
from ..interrupts import exit_with_parent
from ..io.atomic import is_disk_full
from ..progress import Progress


class _Reporter(Progress):
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def send(self, kind: str, value: Any) -> None:
        print(json.dumps([kind, value]), file=self._stream, flush=True)

    def note(self, message: str) -> None:
        self.send("note", message)

    def count(self, task: str, done: int, total: int) -> None:
        self.send("count", [task, time.monotonic()])


def main(scratch: str) -> None:
    reporter = _Reporter(os.fdopen(os.dup(1), "w"))
    os.dup2(2, 1)
    # The pickle comes from the parent through a pipe, and never from a file.
    task = pickle.load(sys.stdin.buffer)
    exit_with_parent(lambda: shutil.rmtree(scratch, ignore_errors=True))
    try:
        reporter.send("result", task(reporter))
    except InfluxError as error:
        reporter.send("refused", str(error))
    except Exception as error:
        if is_disk_full(error):
            reporter.send("full", None)
        else:
            reporter.send("broke", f"{type(error).__name__}: {error}")
            traceback.print_exc()
    finally:
        # bpy 4.5 can hang as Python shuts down.
        os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1])
