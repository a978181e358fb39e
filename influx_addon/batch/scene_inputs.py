"""The files that a recipe's scenes read, which `--overwrite` must not delete."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ..blender.loading import load_blender
from ..errors import InfluxError
from ..progress import Progress
from .jobs import Job
from .processes import WorkerPool
from .store import BatchStore


def scene_inputs(store: BatchStore, jobs: Sequence[Job], progress: Progress) -> list[Path]:
    """Those that lie in a video's folder. A worker opens each scene, since only Blender can list them."""
    scenes = sorted(
        {job.source.scene for job in jobs if job.source.is_file and Path(job.source.scene).exists()}
    )
    if not scenes:
        return []
    progress.note("Opening the scenes, to keep the files that they read")
    with WorkerPool() as workers:
        log = store.hidden("logs") / "scenes.log"
        files = workers.call(partial(_files_read, scenes), {}, lambda *_: None, log)
    folders = [folder for job in jobs for folder in (store.folder(job), store.work_folder(job))]
    videos = {_inode(folder) for folder in folders if folder.exists()}
    return [file for file in map(Path, files) if videos.intersection(map(_inode, file.parents))]


def _inode(folder: Path) -> tuple[int, int]:
    """The same under any link or letter case."""
    status = folder.stat()
    return status.st_dev, status.st_ino


def _files_read(scenes: Sequence[str], _: Progress) -> list[str]:
    load_blender()
    from ..blender.scene.external_files import files_read
    from ..blender.scene.opening import open_scene

    files: set[Path] = set()
    for scene in scenes:
        try:
            open_scene(scene)
        except InfluxError as error:
            raise InfluxError(
                f"Nothing was deleted, since the files that a scene reads are unknown: {error}"
            ) from None
        files |= files_read()
    return list(map(str, files))
