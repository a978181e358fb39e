"""Ending during Blender's long calls, which Python does not interrupt: on Ctrl-C, or with the parent."""

import os
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_GRACE_S = 3


@contextmanager
def deferred_interrupt() -> Iterator[None]:
    """Raise Ctrl-C after the block. Within it, it would land in one of Blender's callbacks and be swallowed."""
    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    pressed = []
    signal.signal(signal.SIGINT, lambda *_: pressed.append(True))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if pressed:
        raise KeyboardInterrupt


@contextmanager
def exit_on_interrupt(last_words: Callable[[], None]) -> Iterator[None]:
    """End the process if the block is still running a moment after Ctrl-C. A frame can take minutes."""
    listener, bell = socket.socketpair()
    bell.setblocking(False)
    ended = threading.Event()

    def watch() -> None:
        while heard := listener.recv(1):
            if heard[0] == signal.SIGINT and not ended.wait(_GRACE_S):
                last_words()
                os._exit(1)

    watcher = threading.Thread(target=watch)
    earlier = signal.set_wakeup_fd(bell.fileno())
    watcher.start()
    try:
        yield
    finally:
        ended.set()
        signal.set_wakeup_fd(earlier)
        bell.close()
        watcher.join()
        listener.close()


def exit_with_parent(last_words: Callable[[], None] = lambda: None) -> None:
    """End the process once standard input closes. The parent holds it open, and lets go even if it crashes."""
    # On Windows a pending read blocks every other use of its pipe, and some DLLs query standard input as they load.
    pipe, nothing = os.dup(0), os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)

    def watch() -> None:
        os.read(pipe, 1)
        last_words()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
