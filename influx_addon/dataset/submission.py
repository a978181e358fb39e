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
from ..optics.lut import INTRINSICS

VERSIONS = ("all", "influx", "influx_pp_real")


def write_submission(
    videos: Iterable[tuple[str, ArrayLike]] | Mapping[str, ArrayLike],
    path: Path | str,
    method: str,
    version: str = VERSIONS[0],
    *,
    sizes: Mapping[str, tuple[int, int]] | None = None,
) -> None:
    """Each video is a name and (frames, 8) intrinsics from frame 0. A value that is not finite is a failure.

    `sizes` gives videos' widths and heights. They go into the metadata, where InFlux passes over further keys.
    """
    if not re.fullmatch(r"\w[\w-]{0,99}", method, re.ASCII):
        raise InfluxError(f"InFlux refuses the name {method!r}. Use up to 100 letters, digits, _ and -.")
    if version not in VERSIONS:
        raise InfluxError(f"InFlux has no version {version!r}. Give one of {', '.join(VERSIONS)}.")
    if (path := Path(path)).is_dir():
        raise InfluxError(f"{path} is a folder. Give a file, such as {path / 'submission.json'}.")
    names: set[str] = set()
    metadata: dict[str, object] = {"method_name": method, "intrinsics_type": "rad-tan", "version": version}
    if sizes:
        metadata["image_sizes"] = dict(sizes)
    with atomic_write(path) as partial, partial.open("w", encoding="utf-8") as file:
        file.write(f'{{"submission_metadata": {json.dumps(metadata)}')
        for name, rows in videos.items() if isinstance(videos, Mapping) else videos:
            # JSON's readers would keep the second without a word.
            if name in names:
                raise InfluxError(f"Two videos are named {name}. Rename one.")
            names.add(name)
            frames = {str(frame): _entry(row) for frame, row in enumerate(_table(name, rows))}
            file.write(f",\n{json.dumps(name)}: {json.dumps(frames)}")
        file.write("\n}\n")


def _table(name: str, rows: ArrayLike) -> list[list[float]]:
    try:
        table = np.asarray(rows, float)
        if table.shape[1:] == (len(INTRINSICS),):
            return list(table.tolist())
    except (TypeError, ValueError):
        pass
    raise InfluxError(
        f"{name} has no table of intrinsics. Give a row of {', '.join(INTRINSICS)} for each frame."
    )


def _entry(row: Iterable[float]) -> dict[str, float | None]:
    # Eight digits keep the 558,653 frames of InFlux's test set well under the 200 MiB that it takes.
    values = (float(f"{value:.8g}") if math.isfinite(value) else None for value in row)
    return dict(zip(INTRINSICS, values, strict=True))
