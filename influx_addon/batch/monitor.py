"""The progress display of a run. It counts files, and so sees workers on any machine."""

import threading
from collections.abc import Sequence
from typing import Any

from ..progress import Progress
from .jobs import Job
from .store import BatchStore

# These differ from video to video, or would repeat what the run says once.
_ROUTINE_NOTES = ("samples per pixel", "A GPU's first render")


class BatchMonitor:
    """Follows the unfinished `jobs`. Any thread may call it."""

    def __init__(self, store: BatchStore, jobs: Sequence[Job], progress: Progress) -> None:
        self.failures: dict[str, str] = {}
        self._store, self._progress, self._left = store, progress, list(jobs)
        self._total = sum(job.preset.video.frames for job in jobs)
        self._said: set[str] = set()
        self._shown, self._guard = -1, threading.Lock()

    def note(self, message: str) -> None:
        """Say something, but only once."""
        with self._guard:
            if message not in self._said:
                self._said.add(message)
                self._progress.note(message)

    def hear(self, kind: str, value: Any) -> None:
        if kind == "note" and not any(words in value for words in _ROUTINE_NOTES):
            self.note(value)

    def fail(self, job: Job, cause: str) -> None:
        self.failures[job.name] = cause
        self._store.note_failure(job, cause)
        self.note(f"{job.name} failed; the rest go on")

    def refresh(self) -> None:
        store = self._store
        self._left = [job for job in self._left if not store.folder(job).exists()]
        lacking = sum(job.preset.video.frames for job in self._left)
        done = self._total - lacking + sum(map(store.frames_done, store.begun(self._left)))
        # A video that moves to its partition just now is counted in neither place.
        if done > self._shown:
            self._shown = done
            with self._guard:
                self._progress.count("Frames", done, self._total)
