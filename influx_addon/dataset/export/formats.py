"""Exporting one video or a whole dataset to a format by its name."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from ...errors import InfluxError
from ...io.outputs import check_outputs, output_files
from ...io.signatures import is_output_of
from ...progress import Progress
from .. import layout
from ..completeness import IMAGES
from ..ground_truth import write_ground_truth
from ..inventory import named_folders, take_inventory
from ..verify.batches import absent_videos
from .camera_files import CAMERA_FORMATS, ONE_POSE_NOTE, camera_track, remove_companions, write_camera
from .colmap import colmap_files
from .folders import ExportFolder, Files, protect_videos
from .frames import frame_notes, frame_sequence
from .manifest import list_videos, listed_videos
from .nerfstudio import nerfstudio_files
from .source import Source
from .stmap import stmap_files
from .table import write_table

_FILE_WRITERS: dict[str, Callable[[Iterator[Source], Path], None]] = {
    "influx": lambda sources, path: write_ground_truth(
        ((s.name, list(s.labels.values())) for s in sources), path
    ),
    "csv": write_table,
}
_SUFFIXES = {"mp4": ".mp4"} | {name: each.suffix for name, each in CAMERA_FORMATS.items()}
"""Of the formats that are one file for each video."""
_FOLDER_WRITERS: dict[str, Callable[[Source, ExportFolder], Files]] = {
    "colmap": lambda source, _: colmap_files(source),
    "nerfstudio": lambda source, target: nerfstudio_files(source, target.transforms),
    "stmap": lambda source, _: stmap_files(source),
    "frames": lambda source, target: frame_sequence(source, target.stem),
}
_FISHEYE_NOTES = {
    "colmap": "COLMAP's model of one ends 90° from the axis, so mask what lies farther out.",
    "influx": "It has k3 and k4 in place of p1 and p2, which `score` reads and InFlux's own code does not.",
    "stmap": "No undistorted plate holds what lies 90° from its axis, so its edges may be cut.",
}
_ROLLING_NOTES = dict.fromkeys(CAMERA_FORMATS, ONE_POSE_NOTE) | {
    "colmap": "COLMAP has one pose an image, which is the middle row's. Each point's ERROR says what that costs.",
    "nerfstudio": "nerfstudio reads the middle row's pose, and not transform_matrix_top and _bottom beside it.",
}
NEED_PIP = ("colmap", "nerfstudio", "mp4")
"""The others also run in Blender's own Python."""


# Labels from a stranger may hold any numbers, and the sky's depth is infinite.
@np.errstate(all="ignore")
def export(root: Path, to: str, out: Path, progress: Progress, *, overwrite: bool = False) -> int:
    """Returns the number of videos. A dataset's unfinished videos are named and left out."""
    folders, command = named_folders(root), f"export --to {to}"
    single = root in folders.values()
    is_file = to in _FILE_WRITERS or (to in _SUFFIXES and single)
    names_transforms = to == "nerfstudio" and single and out.suffix == ".json"
    protect_videos(out)
    if is_file and out.is_dir():
        raise InfluxError(f"{out} is a folder, and this export is one file. Give the file's name.")
    if not is_file and out.is_file() and not names_transforms:
        raise InfluxError(f"{out} is a file, and this export is a folder. Choose another name.")
    exported: list[str] = []

    def sources() -> Iterator[Source]:
        for note in absent_videos(root, set(folders.values())):
            progress.note(note)
        for done, (name, folder) in enumerate(folders.items(), 1):
            try:
                _check_links(folder, root)
                source = _finished(name, folder, needs_pixels=to in ("mp4", "frames"))
            except InfluxError as error:
                if single:
                    raise
                progress.note(f"Left out: {error}")
            else:
                exported.append(name)
                for note in _notes(source, to):
                    progress.note(note)
                yield source
            if not single:
                progress.count("Exporting", done, len(folders))
        if not exported:
            raise InfluxError(f"{root} holds no finished video. Render it to the end.")

    if to in _SUFFIXES and single:
        _write_files(to, dict.fromkeys(folders, out), sources(), progress, overwrite)
    elif is_file:
        with output_files(command, out, overwrite=overwrite):
            _FILE_WRITERS[to](sources(), out)
    elif names_transforms:
        _write_folders(dict.fromkeys(folders, ExportFolder(out.parent, to, out.name)), sources(), overwrite)
    else:
        earlier = listed_videos(out, to)
        listed = sources() if single else _listing(sources(), out, to, {*earlier, *folders})
        if to in _SUFFIXES:
            paths = {name: out / f"{name}{_SUFFIXES[to]}" for name in folders}
            _write_files(to, paths, listed, progress, overwrite)
        else:
            targets = {
                name: ExportFolder(out if single else out / name, to, stem=Path(name).name)
                for name in folders
            }
            _write_folders(targets, listed, overwrite)
        now = ["."] if single else exported
        if removed := sum(_remove(out, name, to) for name in sorted({".", *earlier} - set(now))):
            progress.note(
                f"Removed {removed} video{'s' * (removed != 1)} that an earlier export put into {out}"
            )
        list_videos(out, to, [] if single else exported)
    return len(exported)


def _notes(source: Source, to: str) -> Iterator[str]:
    if to == "frames":
        yield from frame_notes(source)
    if to == "colmap" and not source.has_depth:
        yield (
            f"{source.name} has no depth, so its model has no points. "
            "To get them, render it with --set 'render.passes=[depth]'."
        )
    if to in ("colmap", "influx", "stmap") and not source.labels[1].camera.model.perspective:
        yield f"{source.name} is a fisheye. {_FISHEYE_NOTES[to]}"
    if to in _ROLLING_NOTES and source.labels[1].readout:
        yield f"{source.name} has a rolling shutter. {_ROLLING_NOTES[to]}"


def _write_files(
    to: str, paths: dict[str, Path], sources: Iterable[Source], progress: Progress, overwrite: bool
) -> None:
    for path in paths.values():
        protect_videos(path)
        check_outputs(f"export --to {to}", path, overwrite=overwrite)
    for source in sources:
        if to == "mp4":
            with output_files("export --to mp4", paths[source.name], overwrite=overwrite):
                _write_mp4(source, paths[source.name])
            continue
        source.need_poses()
        track = camera_track(source.name, list(source.labels.values()), source.video.fps)
        for note in write_camera(track, to, paths[source.name], overwrite=overwrite):
            progress.note(f"{source.name}: {note}")


def _write_folders(targets: dict[str, ExportFolder], sources: Iterable[Source], overwrite: bool) -> None:
    for target in targets.values():
        target.check(overwrite=overwrite)
    for source in sources:
        target = targets[source.name]
        target.write(_FOLDER_WRITERS[target.to](source, target))


def _listing(sources: Iterable[Source], out: Path, to: str, names: Collection[str]) -> Iterator[Source]:
    """List `names` before the first video is written, so that the run after a stopped one knows of them."""
    for index, source in enumerate(sources):
        if index == 0:
            list_videos(out, to, names)
        yield source


def _remove(out: Path, name: str, to: str) -> bool:
    """Delete what an earlier export made of a video, and the folders that this empties."""
    if to not in _SUFFIXES:
        removed = ExportFolder(out / name, to).remove()
    elif removed := is_output_of(path := out / f"{name}{_SUFFIXES[to]}", f"export --to {to}"):
        protect_videos(path)
        remove_companions(to, path)
        path.unlink()
    for folder in (Path(name), *Path(name).parents)[:-1] if removed else ():
        with suppress(OSError):
            (out / folder).rmdir()
    return removed


def _check_links(folder: Path, root: Path) -> None:
    """A stranger's link would carry any file of this machine into an export that is then passed on."""
    kinds = [folder / kind for kind in layout.KINDS if (folder / kind).is_dir()]
    links = (Path(entry) for kind in kinds for entry in list(os.scandir(kind)) if entry.is_symlink())
    for path in (folder, folder / layout.RECORD, *kinds, *links):
        if not Path(os.path.realpath(path)).is_relative_to(root.resolve()):
            raise InfluxError(
                f"{path} is reached by a link that leads out of {root}. Put a copy in the link's place."
            )


def _finished(name: str, folder: Path, *, needs_pixels: bool) -> Source:
    video = take_inventory(folder)
    if needs_pixels and video.only_planned:
        raise InfluxError(f"{folder} is only planned, and has no pixels. Render it first.")
    for number, kind in video.lacking():
        raise InfluxError(
            f"{folder} is unfinished: it lacks {video.name(kind, number)}. Render it to the end."
        )
    return Source(name, video)


def _write_mp4(source: Source, path: Path) -> None:
    from ...io.video import encode_video

    for number in source.labels:
        source.png(number)
    images, K = [source.video.path(IMAGES, number) for number in source.labels], source.labels[1].K
    encode_video(images, source.video.fps, path, min(max(K[1, 1] / K[0, 0], 0.1), 10))
