"""What a worker does: one video, from its scene to its place in the dataset."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..blender.loading import load_blender
from ..blender.shot.retakes import Take, recorded_take, with_retakes
from ..dataset import layout
from ..dataset.completeness import has_pixels
from ..dataset.labels import Label
from ..dataset.provenance import REVISION, as_begun, place_of, scene_difference
from ..dataset.record import DifferentVideo, read_record, write_record
from ..dataset.replacing import delete_video
from ..errors import InfluxError
from ..preset.schema import SETTINGS
from ..progress import Progress
from .jobs import Job
from .recipe import PAPER_PARTITIONS, distortion_refusal
from .store import BatchStore


def make_video(store: BatchStore, job: Job, progress: Progress) -> None:
    with store.lock(job, wait=True):
        if store.finished_record(job):
            return
        if job.leader and not (store.root / job.leader / layout.RECORD).exists():
            raise InfluxError("the main video, whose path this variant shares, is not finished")
        store.withdraw(job)
        load_blender()
        from ..dataset.preview import write_preview

        work = store.work_folder(job)
        try:
            _render(store, job, progress)
        except DifferentVideo:
            if _record(work).get("revision", 1) >= REVISION or _record(work).get("batch") != job.origin():
                raise
            progress.note("An earlier InFlux Rig began it with another path, so it starts again")
            delete_video(work)
            _render(store, job, progress)
        write_preview(work, job.preset.video)
        # Again, since another worker may have finished a video in the meantime.
        _check_same_scene(store, job)
        store.publish(job)


def _render(store: BatchStore, job: Job, progress: Progress) -> None:
    from ..blender.render import video
    from ..blender.scene import opening
    from ..blender.shot.setup import set_up_shot

    work = store.work_folder(job)
    if not (begun := has_pixels(work)):
        # With no pixels there is nothing to lose, and the scene may have been mended since.
        delete_video(work)
    own = read_record(work)
    if begun and (own or {}).get("batch") != job.origin():
        raise DifferentVideo(f"{work} was begun under another recipe. Delete it to start it again.")
    path_from = read_record(store.root / job.leader) if job.leader else own
    lenses = tuple(as_begun(path_from, lens) for lens in job.lenses)
    job = replace(job, preset=as_begun(own, job.preset), lenses=lenses)

    place = None if begun else _plain_world(job)

    def shoot(take: Take) -> None:
        scene = opening.open_scene(job.source.scene, job.scene_seed, job.preset)
        surfaces = set_up_shot(scene, job.preset, progress, job.lenses, take)
        if not begun:
            _begin(store, job, video.write_plan(scene, job.preset, work, take), place)
        video.render_video(scene, job.preset, work, progress, surfaces, take)

    if job.leader:
        shoot(Take(recorded_take(store.root / job.leader)))
    else:
        with_retakes(work, shoot, progress)


def _plain_world(job: Job) -> str | None:
    """The fingerprint of a built-in world with nothing added, which keeps its nights in the split of its days."""
    from ..blender.scene.fingerprint import fingerprint
    from ..blender.scene.opening import open_scene

    keys = ("scene.time_of_day", "scene.wind", "scene.rooms", "scene.vehicles", "scene.people")
    if job.source.is_file or all(SETTINGS[key].of(job.preset) == SETTINGS[key].default for key in keys):
        return None
    return fingerprint(open_scene(job.source.scene, job.scene_seed))


def _begin(store: BatchStore, job: Job, labels: Sequence[Label], place: str | None) -> None:
    """Check the plan against the recipe's promises, and note in the record what the recipe adds."""
    if job.partition.lower() in PAPER_PARTITIONS and not all(label.camera.is_pinhole for label in labels):
        raise InfluxError(distortion_refusal(job.partition))
    _check_same_scene(store, job)
    work = store.work_folder(job)
    record = {**_record(work), "batch": job.origin()}
    if place:
        record["scene"]["place"] = place
    if job.source.is_file:
        from ..blender.scene.external_files import files_near

        record["reads"] = files_near(Path(job.source.scene))
    if job.leader:
        main = store.root / job.leader
        if job.preset.path.style != "keep" and not _has_poses(main, labels):
            raise InfluxError(
                f"its path is not that of {job.leader}, which had another scene, lens or kind of machine. "
                "Delete that video to render both again."
            )
        # Metered through another lens, the variant would differ in brightness too.
        if job.preset.render.exposure is None:
            record["exposure"] = _record(main)["exposure"]
    write_record(work, record)


def _check_same_scene(store: BatchStore, job: Job) -> None:
    """Two versions of one scene might also fall into different splits."""
    finished = next((name for name in job.kin if (store.root / name / layout.RECORD).exists()), None)
    if finished:
        records = [_record(folder) for folder in (store.work_folder(job), store.root / finished)]
        ours, theirs = (record["scene"] for record in records)
        if "place" in ours or "place" in theirs:
            # Each video has people and vehicles of its own.
            ours, theirs = ({"fingerprint": place_of(r), "files": r["scene"].get("files")} for r in records)
        if scene_difference(theirs, ours):
            raise InfluxError(
                f"{job.source.name}, a file that it uses, or Blender's version is not as it was for {finished}. "
                "Put it back, or delete all of that scene's videos to render them again."
            )


def _record(folder: Path) -> dict[str, Any]:
    return read_record(folder) or {}


def _has_poses(folder: Path, labels: Sequence[Label]) -> bool:
    for number, label in enumerate(labels, 1):
        with np.load(layout.frame_path(folder, layout.CAMVIEW, number, ".npz")) as sidecar:
            if not np.array_equal(sidecar["T"], label.T):
                return False
    return True
