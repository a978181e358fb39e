"""A dataset's folder while it is made. All work lies in a hidden folder, and comes out only when it is whole."""

import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..dataset import record as records
from ..dataset.replacing import replacing_video
from ..errors import InfluxError
from ..io.atomic import remove_partials
from ..io.locking import locked
from ..io.outputs import Inputs, delete_outputs
from ..preset.files import as_data
from ..preset.schema import Preset
from . import files

RECORD = "multicam.json"
WORK = ".unfinished"
_OURS = (files.LAYOUT_IMAGE, files.LAYOUT_SCALE, files.ALIGNMENT, files.TRUTH_ZIP)


class DifferentDataset(InfluxError):
    """The folder holds another dataset than the one that is to go there."""

    def __init__(self, folder: Path, how: str) -> None:
        super().__init__(
            f"{folder} holds a different dataset ({how}). Choose another folder, or give --overwrite."
        )


def read_record(folder: Path, preset: Preset) -> dict[str, Any] | None:
    """Refuse a folder that holds something else than this preset's dataset. Returns its record, if it has one."""
    records.check_folder(folder, preset)
    try:
        record = records.read_record(folder, RECORD, ["preset"])
    except InfluxError:
        raise DifferentDataset(folder, f"{RECORD} is not a record of format {records.FORMAT}") from None
    if record is None and (taken := [path.name for path in _dataset_files(folder)]):
        raise DifferentDataset(folder, f"it has {min(taken)} and no {RECORD}")
    if record and (difference := records.differing_setting(record, preset)):
        raise DifferentDataset(folder, difference)
    return record


@contextmanager
def claim(folder: Path, preset: Preset, plan: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Keep other runs out, and give the dataset's record. `plan` must be the same in a run that resumes."""
    with locked(folder):
        remove_partials(folder, *(folder / WORK).glob("**/"))
        record = read_record(folder, preset)
        if record is None:
            shutil.rmtree(folder / WORK, ignore_errors=True)
            record = {"format": records.FORMAT, "preset": as_data(preset), "plan": plan}
            records.write_record(folder, record, RECORD)
        if record.get("plan") != plan:
            raise DifferentDataset(folder, "its plan is another")
        yield record


def replacing_dataset(folder: Path, write: Callable[[], int], *, inputs: Inputs, overwrite: bool) -> int:
    """Call `write`. With `overwrite`, a different dataset that stops it is deleted, and the same one is resumed."""
    try:
        return replacing_video(folder, write, inputs=inputs, overwrite=overwrite)
    except DifferentDataset:
        if not overwrite:
            raise
    with locked(folder):
        paths = [*_dataset_files(folder), folder / RECORD]
        delete_outputs(paths, inputs)
        for camera in {path.parent for path in paths} - {folder}:
            with suppress(OSError):
                camera.rmdir()
    return write()


def _dataset_files(folder: Path) -> list[Path]:
    cameras = [
        path for path in folder.glob("cam_*") if re.fullmatch(r"cam_\d+(\.mp4)?", path.name, re.IGNORECASE)
    ]
    paths = [path / files.DISTORTION if path.is_dir() else path for path in cameras]
    return list(filter(Path.exists, [*paths, *(folder / name for name in _OURS)]))


def is_finished(folder: Path, cameras: int, distorted: bool) -> bool:
    wanted = [folder / name for name in _OURS] + [files.video_path(folder, n) for n in range(cameras)]
    wanted += [files.distortion_path(folder, n) for n in range(cameras * distorted)]
    return all(path.is_file() for path in wanted)


def publish(staged: Path, folder: Path) -> None:
    """Move a whole dataset into place, its ground truth last."""
    paths = [path for path in staged.rglob("[!.]*") if path.is_file()]
    for path in sorted(paths, key=lambda path: path.name == files.TRUTH_ZIP):
        target = folder / path.relative_to(staged)
        target.parent.mkdir(exist_ok=True)
        path.replace(target)
