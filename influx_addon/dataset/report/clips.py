"""What the page knows of one video."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from ...arrays import Floats
from ...errors import InfluxError
from .. import layout
from ..completeness import IMAGES, SIDECARS
from ..inventory import Inventory
from ..labels import Label, column
from ..verify.findings import Findings
from ..verify.videos import verify_video
from .previews import as_jpeg, pass_previews
from .statistics import label_measures, sharpness

_PICTURES = 3
_THUMBNAIL_PX = (112, 63)
_MAX_TEXT = 120
_MAX_RUNS = 200


@dataclass(frozen=True)
class Clip:
    entry: dict[str, Any]
    """What the list of videos shows."""
    curves: dict[str, Any]
    """What only the player needs."""
    measures: dict[str, Floats]


# Labels from a stranger may hold any numbers.
@np.errstate(all="ignore")
def read_clip(video: Inventory, page_folder: Path, max_samples: int, max_previews: int) -> Clip:
    """Verifies the video. The curves come from up to `max_samples` sidecars, evenly spread."""
    findings = verify_video(video)
    frames = range(1, video.frames + 1)
    existing = {n for n in frames if video.has(SIDECARS, n) and (video.only_planned or video.has(IMAGES, n))}
    entry, curves = _health(video, findings, existing)
    labels = _labels(video, _spread([n for n in frames if video.has(SIDECARS, n)], max_samples))
    if not labels:
        state = "unreadable" if existing else entry["state"]
        return Clip(entry | {"state": state}, curves | {"error": "No sidecar can be read."}, {})
    numbers, rows, first = list(labels), list(labels.values()), next(iter(labels.values()))
    images = _images(video, labels, findings)
    measures = label_measures(rows, np.array(numbers) / video.fps)
    aspect = np.clip(first.K[1, 1] / first.K[0, 0] * first.HW[1] / first.HW[0], 0.05, 20)
    lfl, poses = column(rows, "LFL"), column(rows, "T")
    entry |= {
        "scene": str(video.record.get("scene", {}).get("name", ""))[:_MAX_TEXT],
        "lfl": rounded([lfl.min(), lfl.max()]),
        "thumbnail": as_jpeg(images[len(images) // 2], _THUMBNAIL_PX) if images else None,
    }
    curves |= {
        "folder": _address(video.folder, page_folder),
        # The movie would show bad frames as they once were.
        "movie": layout.PREVIEW if (video.folder / layout.PREVIEW).is_file() and findings.sound else None,
        "hasImages": bool(video.files[layout.IMAGE]),
        "length": video.frames,
        "fps": video.fps,
        "size": first.size,
        "fisheye": not first.camera.model.perspective,
        "readout": rounded([first.readout])[0],
        "aspect": float(aspect),
        "fNumber": rounded([first.f_number])[0],
        "numbers": numbers,
        "passes": pass_previews(video, first.size, _spread(list(frames), max_previews)),
        **{key: rounded(column(rows, key), 6) for key in ("LFL", "CFL")},
        "atInfinity": rounded(lfl * np.nan_to_num(column(rows, "focal_scale"), nan=1), 6),
        **{key: rounded(column(rows, key)) for key in ("near", "far")},
        **{key: rounded(measures[key]) for key in ("focus", "fov")},
        "x": rounded(poses[:, 0, 3] - poses[0, 0, 3]),
        "y": rounded(poses[:, 1, 3] - poses[0, 1, 3]),
        "heading": rounded(np.arctan2(poses[:, 1, 2], poses[:, 0, 2]), 3),
    }
    measures = {key: values[np.isin(numbers, list(existing))] for key, values in measures.items()}
    measures["sharpness"] = np.array([sharpness(image) for image in images])
    return Clip(entry, curves, {key: values[np.abs(values) < 1e30] for key, values in measures.items()})


def _health(
    video: Inventory, findings: Findings, existing: set[int]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The findings, as the list of videos and the player show them."""
    missing, bad = video.frames - len(existing), len(existing & findings.faults.keys())
    states = {
        "only planned": video.only_planned,
        f"unfinished: {missing:,} of {video.frames:,} frames missing": missing,
        f"damaged: {bad:,} bad frame{'s' * (bad != 1)}": bad,
        "damaged": findings.other_faults and not bad,
    }
    entry = {
        "frames": 0 if video.only_planned else len(existing),
        "planned": len(existing) if video.only_planned else 0,
        "missing": missing,
        "bad": bad,
        "faulty": not findings.sound,
        "state": " · ".join(state for state, holds in states.items() if holds),
    }
    # The page may be passed on, so it tells nothing of this machine's folders.
    runs = [[run[0], run[-1], text.replace(str(video.folder), ".")] for run, text in findings.runs()]
    marks = [[first, last, first in existing] for first, last, _ in runs]
    lines = findings.file_faults(video.folder)
    if (more := max(len(runs) - _MAX_RUNS, 0) + max(len(lines) - _MAX_RUNS, 0)) > 0:
        lines = [*lines[:_MAX_RUNS], f"and {more:,} more, which influx-rig verify lists"]
    return entry, {"faults": runs[:_MAX_RUNS], "marks": marks, "fileFaults": lines, "notes": findings.notes}


def _labels(video: Inventory, numbers: list[int]) -> dict[int, Label]:
    """Those that can be read. The findings name the others."""
    labels = {}
    for number in numbers:
        with suppress(InfluxError):
            labels[number] = video.label(number)
    return labels


def _images(video: Inventory, labels: dict[int, Label], findings: Findings) -> list[NDArray[Any]]:
    pictured = [number for number in labels if video.has(IMAGES, number)]
    images = []
    for number in _spread([n for n in pictured if n not in findings.faults] or pictured, _PICTURES):
        with suppress(InfluxError):
            images.append(video.pixels(number, labels[number]))
    return images


def _address(folder: Path, page_folder: Path) -> str:
    try:
        # Quoted, and led by a dot, so that no name can turn the link into another kind of address.
        return "./" + quote(os.fsencode(Path(os.path.relpath(folder, page_folder)).as_posix()))
    except ValueError:
        # On Windows no relative path leads to another drive.
        return folder.absolute().as_uri()


def rounded(values: Any, digits: int = 4) -> list[float | None]:
    """For JSON, which has no NaN."""
    return [float(f"{value:.{digits}g}") if abs(value) < 1e30 else None for value in map(float, values)]


def _spread(numbers: list[int], count: int) -> list[int]:
    return [
        numbers[i] for i in np.linspace(0, len(numbers) - 1, min(count, len(numbers))).round().astype(int)
    ]
