"""What made a folder's frames, and whether this run would make the same. For `video.json` and `multicam.json`."""

import platform
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .. import __version__
from ..optics.lens_profile import LensProfile
from ..preset.schema import Preset

REVISION = 2
"""Rises when the same settings and scene come to give other frames. A record without one is of revision 1."""
_MEASURED = ("exposure", "samples", "sharing", "device", "bake", "sensor", "resumed_with")


def software(blender: str) -> dict[str, str]:
    return {
        "influx_rig": __version__,
        "blender": blender,
        "python": platform.python_version(),
        "numpy": np.__version__,
    }


def as_begun(record: dict[str, Any] | None, preset: Preset) -> Preset:
    """The preset as the record's revision took it, with which a video goes on as it began."""
    if record and record.get("revision", 1) == 1 and isinstance(profile := preset.lens.profile, LensProfile):
        return preset.changed({"lens.profile": replace(profile, focal_scales=())})
    return preset


def place_of(record: dict[str, Any]) -> str:
    """What decides a video's split: its scene's fingerprint, before any night or life was added."""
    return str(record["scene"].get("place") or record["scene"]["fingerprint"])


def scene_difference(held: dict[str, Any], scene: dict[str, Any]) -> str | None:
    """In words, how two records' `scene` differ. What only one of them holds is no difference."""
    if held.get("fingerprint") != scene.get("fingerprint"):
        return "its scene is another, or it or a texture has been changed"
    if len({each["settings"] for each in (held, scene) if isinstance(each.get("settings"), str)}) > 1:
        return "its scene's render settings, such as bounces, have been changed"
    before, now = held.get("files"), scene.get("files")
    if isinstance(before, dict) and isinstance(now, dict):
        for name in sorted(before.keys() | now.keys()):
            if before.get(name) != now.get(name):
                return f"{name[:80]}, which its scene reads, has been changed"
    return None


def take_over(
    record: dict[str, Any], scene: dict[str, Any], versions: dict[str, str], *, begun: bool, finished: bool
) -> str | None:
    """In words, why this run's frames would differ from the record's. Otherwise the record is brought up to date.

    `begun` says whether the folder has any pixels.
    """
    if not finished and record.get("revision", 1) not in range(1, REVISION + 1):
        return "a later InFlux Rig began it"
    held = _software_in(record)
    other_blender = held.get("blender", versions["blender"]) != versions["blender"]
    difference = scene_difference(record["scene"], scene)
    # A fingerprint covers the properties that its Blender has, so it cannot be compared with another's.
    if other_blender and begun and (difference or not finished):
        return f"it was rendered with Blender {str(held['blender'])[:40]}, and this is {versions['blender']}"
    if difference and not other_blender:
        return difference
    if not begun and held != versions:
        for key in _MEASURED:
            record.pop(key, None)
        record.update(scene=scene, software=versions)
    elif not finished:
        record["scene"] = scene | record["scene"]
    return None


def last_saved(record: dict[str, Any], scene_file: Path) -> Path:
    """Of a scene's file and those that the record says it reads, the one that was saved last."""
    reads = record["reads"] if isinstance(record.get("reads"), list) else []
    files = [file for name in reads if (file := scene_file.parent / str(name)).is_file()]
    return max([scene_file, *files], key=lambda file: file.stat().st_mtime)


def note_run(record: dict[str, Any], versions: dict[str, str], device: str) -> None:
    """Note what is about to render. A later run with anything else is listed beside the first."""
    first = {**_software_in(record), "device": record.setdefault("device", device)}
    run = {**versions, "device": device}
    later = record["resumed_with"] if isinstance(record.get("resumed_with"), list) else []
    if run != run | first and run not in later:
        record["resumed_with"] = [*later, run]


def _software_in(record: dict[str, Any]) -> dict[str, Any]:
    return record["software"] if isinstance(record.get("software"), dict) else {}
