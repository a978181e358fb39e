"""One video's camera as one file, from its labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...errors import InfluxError
from ...formats.cameras import after_effects, nuke, opentrackio, tum
from ...formats.cameras.track import CameraTrack
from ...io.atomic import write_bytes
from ...io.outputs import output_files
from ..labels import Label, cameras_of, column
from .folders import ExportFolder
from .source import scene_frames
from .stmap import check_invertible, overscan_notes, stmap_pairs, with_overscan


@dataclass(frozen=True)
class CameraFormat:
    suffix: str
    title: str
    text: Callable[[CameraTrack], str]
    notes: Callable[[CameraTrack], list[str]] = lambda _: []


ONE_POSE_NOTE = "The format has one pose a frame, which is the middle row's."
CAMERA_FORMATS = {
    "nuke": CameraFormat(".nk", "Nuke Script", nuke.nuke_script),
    "chan": CameraFormat(".chan", "Nuke Channels", nuke.chan_text, nuke.chan_notes),
    "jsx": CameraFormat(".jsx", "After Effects", after_effects.jsx_text, after_effects.jsx_notes),
    "opentrackio": CameraFormat(
        ".jsonl", "OpenTrackIO", opentrackio.opentrackio_text, opentrackio.opentrackio_notes
    ),
    "tum": CameraFormat(".tum", "TUM Trajectory", tum.tum_text),
}


def camera_track(name: str, labels: Sequence[Label], fps: float) -> CameraTrack:
    cfl_mm = column(labels, "CFL")
    if not (np.isfinite(cfl_mm) & (cfl_mm > 0)).all() or len({label.size for label in labels}) > 1:
        raise InfluxError(
            f"The frames of {name} have no one size and valid CFL. `influx-rig verify` lists every fault."
        )
    f_number = column(labels, "f_number") * cfl_mm / column(labels, "LFL")
    focus_m = column(labels, "focus_distance")
    return CameraTrack(name, scene_frames(labels), fps, cameras_of(labels), cfl_mm, focus_m, f_number)


@np.errstate(all="ignore")
def write_camera(track: CameraTrack, to: str, path: Path, *, overwrite: bool) -> list[str]:
    """Returns what the user should know about the file."""
    chosen = CAMERA_FORMATS[to]
    with output_files(f"export --to {to}", path, overwrite=overwrite):
        if to == "nuke" and not track.cameras.is_pinhole:
            stmaps = _write_stmaps(track, nuke.stmap_folder(path), overwrite)
            text, notes = nuke.nuke_script(track, stmaps), overscan_notes(track.cameras, stmaps.undistorted)
            notes.append(f"Its STMaps are in {stmaps.folder}")
        else:
            text, notes = chosen.text(track), chosen.notes(track)
            remove_companions(to, path)
        write_bytes(path, text.encode())
    return notes


def remove_companions(to: str, path: Path) -> None:
    """Delete what an earlier export wrote beside this file."""
    if to == "nuke":
        ExportFolder(nuke.stmap_folder(path), "stmap").remove(with_folder=True)


def _write_stmaps(track: CameraTrack, folder: Path, overwrite: bool) -> nuke.STMaps:
    check_invertible(track.cameras, track.frames, track.name)
    target, undistorted = ExportFolder(folder, "stmap"), with_overscan(track.cameras)
    target.check(overwrite=overwrite)
    target.write(stmap_pairs(track.cameras, undistorted, track.frames))
    return nuke.STMaps(folder, undistorted)
