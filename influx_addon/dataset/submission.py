"""Writing InFlux's submission file: `{submission_metadata, video: {"0": {fx, fy, cx, cy, k1, k2, p1, p2}}}`."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InfluxError
from ..io.atomic import atomic_write
from ..optics.intrinsics import intrinsic_names
from ..optics.models import OPENCV, OPENCV_FISHEYE

VERSIONS = ("all", "influx", "influx_pp_real")
_NAMES = {model.name: intrinsic_names(model) for model in (OPENCV, OPENCV_FISHEYE)}


def write_submission(
    videos: Iterable[tuple[str, ArrayLike]] | Mapping[str, ArrayLike],
    path: Path | str,
    method: str,
    version: str = VERSIONS[0],
    *,
    sizes: Mapping[str, tuple[int, int]] | None = None,
    models: Mapping[str, str] | None = None,
) -> None:
    """Each video is a name and (frames, 8) intrinsics from frame 0. A value that is not finite is a failure.

    `sizes` gives videos' widths and heights. They go into the metadata, where InFlux passes over further keys.
    `models` names the videos whose rows are OPENCV_FISHEYE's. `score` reads such a file, and InFlux does not.
    """
    if not re.fullmatch(r"\w[\w-]{0,99}", method, re.ASCII):
        raise InfluxError(f"InFlux refuses the name {method!r}. Use up to 100 letters, digits, _ and -.")
    if version not in VERSIONS:
        raise InfluxError(f"InFlux has no version {version!r}. Give one of {', '.join(VERSIONS)}.")
    if (path := Path(path)).is_dir():
        raise InfluxError(f"{path} is a folder. Give a file, such as {path / 'submission.json'}.")
    models = models or {}
    if unknown := set(models.values()) - set(_NAMES):
        raise InfluxError(f"A submission has no model {min(unknown)!r}. Give {' or '.join(_NAMES)}.")
    names: set[str] = set()
    kind = "mixed" if OPENCV_FISHEYE.name in models.values() else "rad-tan"
    metadata: dict[str, object] = {"method_name": method, "intrinsics_type": kind, "version": version}
    if sizes:
        metadata["image_sizes"] = dict(sizes)
    with atomic_write(path) as partial, partial.open("w", encoding="utf-8") as file:
        file.write(f'{{"submission_metadata": {json.dumps(metadata)}')
        for name, rows in videos.items() if isinstance(videos, Mapping) else videos:
            # JSON's readers would keep the second without a word.
            if name in names:
                raise InfluxError(f"Two videos are named {name}. Rename one.")
            names.add(name)
            keys = _NAMES[models.get(name, OPENCV.name)]
            frames = {str(frame): _entry(row, keys) for frame, row in enumerate(_table(name, rows, keys))}
            file.write(f",\n{json.dumps(name)}: {json.dumps(frames)}")
        file.write("\n}\n")


def _table(name: str, rows: ArrayLike, keys: tuple[str, ...]) -> list[list[float]]:
    try:
        table = np.asarray(rows, float)
        if table.shape[1:] == (len(keys),):
            return list(table.tolist())
    except (TypeError, ValueError):
        pass
    raise InfluxError(f"{name} has no table of intrinsics. Give a row of {', '.join(keys)} for each frame.")


def _entry(row: Iterable[float], keys: tuple[str, ...]) -> dict[str, float | None]:
    # Eight digits keep the 558,653 frames of InFlux's test set well under the 200 MiB that it takes.
    values = (float(f"{value:.8g}") if math.isfinite(value) else None for value in row)
    return dict(zip(keys, values, strict=True))
