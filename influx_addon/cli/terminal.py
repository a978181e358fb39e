"""The command's standard streams: their encoding, and keeping Blender's own chatter off them."""

import ctypes
import io
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout

from ..progress import TerminalProgress
from .columns import printable

VERBOSE = "INFLUX_VERBOSE"


class PlainProgress(TerminalProgress):
    """Names come from strangers, and must not steer the terminal."""

    def note(self, message: str) -> None:
        super().note(printable(message))


def use_utf8_output() -> None:
    """Write UTF-8 to pipes and files, where Windows would use a code page that lacks most characters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")


@contextmanager
def quiet_blender() -> Iterator[TerminalProgress]:
    """Discard all that is printed, by Blender's C code too, apart from what the yielded progress says."""
    saved = {number: os.dup(number) for number in (1, 2)}
    progress = TerminalProgress(stream := _text_stream(saved[2]))
    with ExitStack() as python_streams:
        try:
            sink = os.dup(2) if os.environ.get(VERBOSE) else os.open(os.devnull, os.O_WRONLY)
            _redirect({1: sink, 2: os.dup(sink)})
            # Python's streams for a Windows console fail once their descriptors lead anywhere else.
            # The new ones stay open, since Blender's importers keep them in their loggers.
            python_streams.enter_context(redirect_stdout(_text_stream(1)))
            python_streams.enter_context(redirect_stderr(_text_stream(2)))
            yield progress
        finally:
            progress.end_line()
            stream.close()
            _redirect(saved)


def _text_stream(descriptor: int) -> io.TextIOWrapper:
    encoding = sys.stderr.encoding
    return open(descriptor, "w", 1, encoding=encoding, errors="backslashreplace", closefd=False)


def _redirect(targets: dict[int, int]) -> None:
    sys.stdout.flush()
    sys.stderr.flush()
    (ctypes.cdll.ucrtbase if os.name == "nt" else ctypes.CDLL(None)).fflush(None)
    for number, target in targets.items():
        os.dup2(target, number)
        os.close(target)
