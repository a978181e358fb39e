"""The scene's camera, as it is keyed, in the format that a file's suffix names."""

from pathlib import Path

from bpy.types import Scene

from ...dataset.export.camera_files import CAMERA_FORMATS, ONE_POSE_NOTE, camera_track, write_camera
from ...dataset.export.folders import protect_videos
from ...errors import InfluxError
from ...io.outputs import existing, protect_inputs
from ..rig.readback import read_labels
from ..scene.external_files import files_read
from ..scene.timeline import active_camera, frame_rate
from .baked_camera import BAKED_FORMATS, write_baked_camera

SUFFIXES = {each.suffix: name for name, each in CAMERA_FORMATS.items()} | {
    suffix: name for name, each in BAKED_FORMATS.items() for suffix in each.suffixes
}
TITLES = {name: each.title for formats in (CAMERA_FORMATS, BAKED_FORMATS) for name, each in formats.items()}
# OpenTrackIO and TUM name no suffix of their own.
SUFFIXES |= {".json": "opentrackio", ".txt": "tum"}


def export_camera(scene: Scene, path: Path, *, readout: float = 0, overwrite: bool = False) -> list[str]:
    """Leaves the scene as it was. Returns what the user should know about the file."""
    if not (to := SUFFIXES.get(path.suffix.lower())):
        raise InfluxError(f"The name {path.name!r} says no format. End it in one of {', '.join(SUFFIXES)}.")
    protect_videos(path)
    protect_inputs(path, existing(files_read()))
    track = camera_track(active_camera(scene).name, read_labels(scene), frame_rate(scene))
    write = write_baked_camera if to in BAKED_FORMATS else write_camera
    notes = write(track, to, path, overwrite=overwrite)
    return [*notes, f"The camera has a rolling shutter. {ONE_POSE_NOTE}"] if readout else notes
