"""A dataset's folder. A video grows in a hidden place and enters its partition whole, by one rename."""

import shutil
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..dataset import layout
from ..dataset.catalog import video_folders
from ..dataset.completeness import file_names, is_finished
from ..dataset.record import DifferentVideo, different_video, differing_setting, read_record
from ..dataset.replacing import delete_video
from ..io.locking import LOCK, locked
from ..io.outputs import Inputs
from .jobs import Job


@dataclass(frozen=True)
class BatchStore:
    root: Path

    def hidden(self, name: str) -> Path:
        return self.root / layout.BATCH / name

    def folder(self, job: Job) -> Path:
        return self.root / job.name

    def work_folder(self, job: Job) -> Path:
        return self.hidden("work") / _flat(job)

    def log(self, job: Job) -> Path:
        return self.hidden("logs") / f"{_flat(job)}.log"

    def lock(self, job: Job, *, wait: bool) -> AbstractContextManager[None]:
        """Workers take this, since Slurm's outlive the run that sent them."""
        return locked(self.hidden("locks"), _flat(job), wait=wait)

    def finished_record(self, job: Job) -> dict[str, Any] | None:
        """The video's record if nothing is left to do for it. A folder that holds another video is refused."""
        folder = self.folder(job)
        record = read_record(folder)
        if record is None:
            if file_names(folder):
                raise different_video(folder, f"it has no {layout.RECORD}")
            return None
        if difference := _difference(record, job):
            raise different_video(folder, difference)
        return record if is_finished(folder, record) and (folder / layout.PREVIEW).exists() else None

    def withdraw(self, job: Job) -> None:
        """Take a video that has lost files out of its partition. The caller holds its lock."""
        folder, work = self.folder(job), self.work_folder(job)
        if (folder / layout.RECORD).exists():
            # A plain `render` or a repair may be at work there.
            with locked(folder):
                work.parent.mkdir(parents=True, exist_ok=True)
            folder.rename(work)

    def publish(self, job: Job) -> None:
        self.folder(job).parent.mkdir(exist_ok=True)
        self.work_folder(job).rename(self.folder(job))

    def frames_done(self, job: Job, kind: str = layout.IMAGE) -> int:
        """The frames of an unfinished video that have a file of this kind."""
        names = file_names(self.work_folder(job) / kind)
        return sum(name.startswith(kind) and name.endswith(".png") for name in names)

    def begun(self, jobs: Sequence[Job]) -> list[Job]:
        names = file_names(self.hidden("work"))
        return [job for job in jobs if _flat(job) in names]

    def other_videos(self, jobs: Sequence[Job]) -> list[str]:
        found = set(video_folders(self.root)) - {self.root}
        return sorted(path.relative_to(self.root).as_posix() for path in found - set(map(self.folder, jobs)))

    def note_failure(self, job: Job, cause: str) -> None:
        # The cause may be a full disk.
        with suppress(OSError):
            self.hidden("failures").mkdir(parents=True, exist_ok=True)
            (self.hidden("failures") / _flat(job)).write_text(cause, encoding="utf-8")

    def failure(self, job: Job) -> str:
        path = self.hidden("failures") / _flat(job)
        return path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""

    def forget(self, *names: str) -> None:
        for name in names:
            shutil.rmtree(self.hidden(name), ignore_errors=True)
        for unless_in_use in (self.hidden("work"), self.root / layout.BATCH):
            with suppress(OSError):
                unless_in_use.rmdir()

    def discard_if_different(self, job: Job, inputs: Callable[[], Inputs]) -> None:
        """Delete a video of this job's name, finished or not, that is another than the job's.

        `inputs` is slow, and is called only if there is something to delete.
        """
        folder, work = self.folder(job), self.work_folder(job)
        with self.lock(job, wait=True) if work.exists() else nullcontext():
            if (record := read_record(work)) and _difference(record, job):
                delete_video(work, inputs())
        try:
            self.finished_record(job)
        except DifferentVideo:
            with self.lock(job, wait=True):
                delete_video(folder, inputs())
                # Whatever else the user keeps there comes back with the new video.
                if file_names(folder) - {LOCK}:
                    work.parent.mkdir(parents=True, exist_ok=True)
                    folder.rename(work)
                else:
                    shutil.rmtree(folder)


def _flat(job: Job) -> str:
    return job.name.replace("/", ".")


def _difference(record: dict[str, Any], job: Job) -> str | None:
    held = record.get("batch")
    if not isinstance(held, dict) or record.get("frames") != record["preset"].get("video", {}).get("frames"):
        return "no recipe made it"
    for key, value in job.origin().items():
        if held.get(key) != value:
            return f"the recipe has changed: {key} is {str(held.get(key))[:80]} there"
    return differing_setting(record, job.preset)
