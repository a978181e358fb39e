"""`video.json`, which says what a folder holds, so that a run resumes it or leaves it alone."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from pathlib import Path
from typing import Any

from ..errors import InfluxError
from ..io.atomic import remove_partials, write_text
from ..io.input_files import parse_json, read_bytes
from ..io.locking import locked
from ..io.outputs import check_writable
from ..preset.files import as_data, one_line
from ..preset.schema import Preset
from ..preset.sensor import has_sensor
from . import layout
from .completeness import file_kinds, first_missing, has_pixels, pass_kinds, video_files
from .labels import Label
from .provenance import REVISION, as_begun, take_over
from .sidecars import checksum

FORMAT = 1
_MAX_BYTES = 2**26
_RELEASED_FPS = 24.0


class DifferentVideo(InfluxError):
    """The folder holds another video than the one that is to go there."""


def read_record(
    folder: Path, name: str = layout.RECORD, sections: Sequence[str] = ("preset", "scene")
) -> dict[str, Any] | None:
    """None if there is no such file. Each of `sections` must be a JSON object."""
    if not (path := folder / name).exists():
        return None
    with suppress(InfluxError, KeyError, TypeError):
        record = parse_json(read_bytes(path, _MAX_BYTES, "a record"), name)
        if record["format"] == FORMAT and all(isinstance(record[key], dict) for key in sections):
            return record
    raise InfluxError(f"{path} is not a record of format {FORMAT}. Choose another folder.")


def frame_rate(record: dict[str, Any]) -> float:
    """InFlux++ Synth's for an empty record."""
    return float(record.get("preset", {}).get("video", {}).get("fps", _RELEASED_FPS))


def write_record(folder: Path, record: dict[str, Any], name: str = layout.RECORD) -> None:
    write_text(folder / name, json.dumps(record, indent=1, ensure_ascii=False))


def check_folder(folder: Path, preset: Preset) -> dict[str, Any] | None:
    """Refuse a folder that cannot be written, or whose settings differ. Returns its record, if it has one."""
    check_writable(folder)
    try:
        record = read_record(folder)
    except InfluxError:
        raise different_video(folder, f"its {layout.RECORD} is not a record of format {FORMAT}") from None
    if record is None:
        if any((folder / name).exists() for name in (*layout.KINDS, layout.PREVIEW)):
            raise different_video(folder, f"it has no {layout.RECORD}")
        for name in video_files(pass_kinds(preset.render.passes)):
            if (folder / name).exists():
                raise InfluxError(
                    f"{folder / name} is no part of a video. Move it, or choose another folder."
                )
        return None
    if difference := differing_setting(record, preset):
        raise different_video(folder, difference)
    return record


def differing_setting(record: dict[str, Any], preset: Preset) -> str | None:
    """In words, a setting that the record holds otherwise."""
    for section, settings in json.loads(json.dumps(as_data(as_begun(record, preset).drawn()))).items():
        held = record["preset"].get(section)
        for name, value in settings.items() if isinstance(held, dict) else ():
            # A video may go on with another device.
            if held.get(name, value) != value and name != "device":
                return f"{section}.{name} is {one_line(held[name])[:60]} there"
    # The labels' hash does not cover a sensor, and an older record's frames were made without one.
    held = record["preset"].get("sensor")
    if has_sensor(preset) and not (isinstance(held, dict) and "shot_noise" in held):
        return "it has no sensor noise or processing"
    return None


@contextmanager
def claim_folder(
    folder: Path, preset: Preset, labels: Sequence[Label], scene: dict[str, Any], software: dict[str, str]
) -> Iterator[dict[str, Any]]:
    """Keep other runs out of the folder, and give this video's record: the folder's own, or a new one."""
    check_folder(folder, preset)
    with locked(folder):
        yield _record_for(folder, preset, labels, scene, software)


def _record_for(
    folder: Path, preset: Preset, labels: Sequence[Label], scene: dict[str, Any], software: dict[str, str]
) -> dict[str, Any]:
    remove_partials(folder, *(folder / kind for kind in layout.KINDS))
    content = hashlib.sha256()
    for label in labels:
        for values in label.arrays().values():
            content.update(values.astype("S" if values.dtype.kind == "U" else "<f4").tobytes())
    if record := check_folder(folder, preset):
        held = deepcopy(record)
        begun = has_pixels(folder)
        finished = (
            begun and first_missing(folder, len(labels), file_kinds({"preset": as_data(preset)})) is None
        )
        if difference := take_over(record, scene, software, begun=begun, finished=finished):
            raise different_video(folder, difference)
        if record.get("labels") != content.hexdigest():
            raise different_video(folder, "its camera moves, zooms or focuses otherwise")
        if record != held:
            write_record(folder, record)
        return record
    record = {
        "format": FORMAT,
        "revision": REVISION,
        "frames": len(labels),
        "seed": preset.video.seed,
        "preset": as_data(preset.drawn()),
        "scene": scene,
        "labels": content.hexdigest(),
        "checksums": [checksum(label) for label in labels],
        "software": software,
    }
    write_record(folder, record)
    return record


def note_rendered(folder: Path, record: dict[str, Any], number: int, label: Label) -> None:
    """Keep the frame's checksum true where the render's own pose is not the planned one."""
    if (sums := record.get("checksums")) and sums[number - 1 : number] != [checksum(label)]:
        sums[number - 1 : number] = [checksum(label)]
        write_record(folder, record)


def different_video(folder: Path, how: str) -> InfluxError:
    return DifferentVideo(
        f"{folder} holds a different video ({how}). Choose another folder, or give --overwrite."
    )
