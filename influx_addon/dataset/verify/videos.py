"""Every check of one video."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ...passes import PASSES, STORED
from .. import layout
from ..completeness import DEPTHS, IMAGES, SIDECARS, FileKind
from ..frame_files import check_exr, checked_png_bytes, is_complete_mp4, memory_map_pass, read_png
from ..inventory import Inventory
from ..labels import Label
from ..sensor_labels import read_capture
from ..sidecars import DAMAGE, as_label, is_rigid, read_sidecar
from .blank import check_shows_something
from .findings import Findings
from .images import Thumbnail, make_thumbnail, mismatched_images
from .optics import misplaced, optical_faults, wrong_readouts
from .passes import check_pass_file
from .reprojection import Shot, check_reprojection

_PASS_OF = {(each.folder, each.suffix): each for each in STORED.values()}
_ONCE_STILL = ("indoors", "nature", "warehouse")
"""A record without `scene.still` is from when these worlds moved nothing."""


def verify_video(video: Inventory) -> Findings:
    """Changes nothing."""
    findings = Findings(video.frames)
    for path in video.strays():
        findings.other_faults[path] = f"is not one of its {video.frames} frames"
    if (preview := video.folder / layout.PREVIEW).exists() and not is_complete_mp4(preview):
        findings.other_faults[preview] = "is cut short or damaged"
    lacking: dict[int, list[str]] = {}
    for number, kind in video.lacking():
        lacking.setdefault(number, []).append(f"{kind[0]}/*{kind[1]}")
    for number, names in lacking.items():
        findings.add(
            number, "it is missing" if len(names) == len(video.kinds) else f"it lacks its {', '.join(names)}"
        )
    # Labels from a stranger may hold any numbers, and the sky's depth is infinite.
    with np.errstate(all="ignore"):
        _check_content(video, findings)
    if video.only_planned:
        findings.notes.append("it is only planned, so its labels were checked and it has no pixels")
    if findings.sound and 2 * findings.pairs_confirmed < findings.pairs:
        findings.notes.append(
            f"only {findings.pairs_confirmed} of {findings.pairs} pairs of neighbours were seen to reproject. "
            "That is no fault if they share little, or if most of the view moves"
        )
    return findings


def _check_sidecars(video: Inventory, findings: Findings) -> dict[int, Label]:
    labels = {}
    for number in range(1, video.frames + 1):
        if video.has(SIDECARS, number):
            with _reading(video, SIDECARS, number, findings):
                arrays = read_sidecar(video.path(SIDECARS, number))
                labels[number] = as_label(arrays)
                # InFlux++ Synth has no record, and none of our own labels.
                if "scene_frame" in arrays and not video.record:
                    findings.other_faults[video.folder / layout.RECORD] = "is missing"
                if (
                    "sensor" in video.record
                    and video.has(IMAGES, number)
                    and not read_capture(video.path(SIDECARS, number))
                ):
                    findings.add(number, "its sidecar does not say what the sensor did")
                for fault in optical_faults(labels[number], arrays, ours=bool(video.record)):
                    findings.add(number, fault)
    for number, fault in (*misplaced(labels, video.record), *wrong_readouts(labels, video.record)):
        findings.add(number, fault)
    return labels


def _check_content(video: Inventory, findings: Findings) -> None:
    labels = _check_sidecars(video, findings)
    _check_video_files(video, labels, findings)
    # A label that is known to be wrong would cast doubt on its neighbours.
    trusted = {n: label for n, label in labels.items() if n not in findings.faults and is_rigid(label.T)}
    thumbnails, with_depth = {}, {}
    for number, label in labels.items():
        for kind in video.kinds:
            if kind == SIDECARS or not video.has(kind, number):
                continue
            with _reading(video, kind, number, findings):
                seen = _check_file(video, kind, number, label)
                if seen and number in trusted:
                    thumbnails[number] = seen
                if kind == DEPTHS and number in trusted:
                    with_depth[number] = label
    scene = video.record.get("scene", {})
    still = scene.get("still", scene.get("name") in _ONCE_STILL) is True
    shot = Shot(
        with_depth, lambda number: memory_map_pass(video.path(DEPTHS, number), labels[number].size), still
    )
    check_reprojection(shot, findings)
    for number, fault in mismatched_images(thumbnails, trusted, shot) if still else ():
        findings.add(number, fault)


def _check_video_files(video: Inventory, labels: dict[int, Label], findings: Findings) -> None:
    size = next((label.size for label in labels.values()), (0, 0))
    for stored in PASSES.values():
        if stored.video_file in video.video_files:
            try:
                check_pass_file(video, stored, video.folder / stored.video_file, size)
            except DAMAGE as error:
                findings.other_faults[video.folder / stored.video_file] = _cause(error).removeprefix("it ")


def _check_file(video: Inventory, kind: FileKind, number: int, label: Label) -> Thumbnail | None:
    path = video.path(kind, number)
    if kind == IMAGES:
        image = read_png(path, label.size)
        check_shows_something(
            image, label, read_capture(video.path(SIDECARS, number)) if "sensor" in video.record else None
        )
        return make_thumbnail(image)
    if stored := _PASS_OF.get(kind):
        check_pass_file(video, stored, path, label.size, number, label.camera)
    else:
        (check_exr if path.suffix == ".exr" else checked_png_bytes)(path, label.size)
    return None


@contextmanager
def _reading(video: Inventory, kind: FileKind, number: int, findings: Findings) -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        findings.add(number, f"{video.name(kind, number)}: {_cause(error)}")


def _cause(error: Exception) -> str:
    return str(error) if type(error) is ValueError else f"it is cut short or damaged ({error})"
