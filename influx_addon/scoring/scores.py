"""Matching a method's frames to the truth's, and its recalls over all of them or some."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..errors import InfluxError
from ..formats.influx_benchmark import Prediction, Truth
from ..io.tables import frame_ranges
from ..optics.lut import INTRINSICS, Lut
from .metrics import EPE_PX, PERCENTS, endpoint_counts, percent_errors
from .reliability import leave_one_out, reliable_frames

_BANDS_MM = (0, 12, 18, 24, 35, 50, 70, 100, 150, 250, np.inf)


@dataclass(frozen=True)
class Scores:
    """One method. Arrays run over the frames whose truth is known, video after video."""

    method: str
    videos: dict[str, slice]
    zoom_mm: Floats
    errors_percent: Floats
    points: Ints
    """As `endpoint_counts` gives them."""
    reliable: Bools
    """(frames, 3): whether a frame counts at each of `EPE_PX`."""
    without_truth: int
    failed: int
    missing: dict[str, str]
    extra: dict[str, str]

    def summary(self, chosen: slice | Bools = slice(None)) -> dict[str, Any]:
        """The number of frames and the recalls in percent. A recall over nothing is None."""
        errors, points, reliable = self.errors_percent[chosen], self.points[chosen], self.reliable[chosen]
        recall = {
            name: {str(limit): _percent((column <= limit).sum(), len(column)) for limit in PERCENTS}
            for name, column in zip(INTRINSICS, errors.T, strict=False)
        }
        recall["epe"] = {
            str(limit): _percent(*points[reliable[:, index]][:, [index, 3]].sum(axis=0))
            for index, limit in enumerate(EPE_PX)
        }
        return {"frames": len(errors), "recall": recall}

    def by_video(self) -> dict[str, dict[str, Any]]:
        return {name: self.summary(frames) for name, frames in self.videos.items()}

    def by_focal_length(self) -> dict[str, dict[str, Any]]:
        """By the zoom ring, in bands that include their lower end."""
        bands = {
            f"{low}-{high} mm".replace("-inf", "+"): (self.zoom_mm >= low) & (self.zoom_mm < high)
            for low, high in pairwise(_BANDS_MM)
        }
        bands["unknown"] = ~np.any(list(bands.values()), axis=0)
        return {name: self.summary(frames) for name, frames in bands.items() if frames.any()}


def in_split(
    truth: Mapping[str, Truth], counts: Mapping[str, int | None]
) -> tuple[dict[str, Truth], list[str]]:
    """The truth of a split's videos, and notes on where the two disagree."""
    chosen = {name: video for name, video in truth.items() if name in counts}
    if not chosen:
        raise InfluxError(f"The truth has none of the split's videos, such as {next(iter(counts))}")
    held = {name: len(chosen[name].frames) if name in chosen else 0 for name in counts}
    return chosen, [
        f"The split lists {name}, but the truth lacks it"
        if count is None
        else f"The split gives {name} {count:,} frames, but the truth has {held[name]:,}"
        for name, count in counts.items()
        if name not in chosen or count not in (None, held[name])
    ]


def over_frames(truth: Mapping[str, Truth], predictions: Sequence[Prediction]) -> Mapping[str, Truth]:
    """The truth as it is or, if it is one fixed lens, that lens on every frame that the predictions have."""
    (name, lens), *_ = truth.items()
    if not lens.fixed:
        return truth
    videos = [frames for prediction in predictions for frames, _ in prediction.videos.values()]
    frames = np.unique(np.concatenate(videos))
    rows = np.zeros(len(frames), int)
    columns = lens.intrinsics[rows], lens.zoom_mm[rows], lens.focus_mm[rows]
    return {name: Truth(frames, *columns, lens.size, model=lens.model)}


def matched(prediction: Prediction, truth: Mapping[str, Truth], scored: Mapping[str, Truth]) -> Prediction:
    """The prediction under the truth's names and frame numbers, less the videos of other splits."""
    videos = {name: video for name, video in prediction.videos.items() if name in scored or name not in truth}
    sizes, models = prediction.sizes, prediction.models
    if len(prediction.videos) == len(videos) == len(scored) == 1:
        sizes = {new: sizes[old] for old, new in zip(videos, scored, strict=True) if old in sizes}
        models = dict(zip(scored, map(prediction.model_of, videos), strict=True))
        videos = dict(zip(scored, videos.values(), strict=True))
    shared = [name for name in videos if name in scored]
    if not shared:
        raise InfluxError(
            f"{prediction.method} has none of the truth's videos: it has {next(iter(prediction.videos))}, "
            f"where the truth has {next(iter(scored))}. Give the videos the same names."
        )
    if prediction.doubt and any(len(videos[name][0]) != scored[name].frames[-1] + 1 for name in shared):
        raise prediction.doubt
    if prediction.fixed:
        for name in shared:
            frames = scored[name].frames
            videos[name] = frames, np.tile(videos[name][1], (len(frames), 1))
    # Our file names and our CSV export count from 1, and the benchmark from 0.
    from_one = all(frames[0] > 0 for frames, _ in videos.values()) and any(
        videos[name][0][-1] == scored[name].frames[-1] + 1 for name in shared
    )
    if prediction.from_table and from_one:
        videos = {name: (frames - 1, values) for name, (frames, values) in videos.items()}
    return replace(prediction, videos=videos, sizes=sizes, models=models)


def score(truth: Mapping[str, Truth], prediction: Prediction, lut: Lut | None = None) -> Scores:
    """A frame that the prediction lacks is a miss. With a LUT, EPE counts only its reliable frames."""
    videos, parts, failed, start = {}, [], 0, 0
    for name, video in truth.items():
        frames, values = prediction.videos.get(name, (np.zeros(0, int), np.zeros((0, 8))))
        known = ~np.isnan(video.intrinsics).any(axis=1)
        _, ours, theirs = np.intersect1d(video.frames[known], frames, assume_unique=True, return_indices=True)
        true = video.intrinsics[known]
        estimate = np.full(true.shape, np.nan)
        estimate[ours] = values[theirs]
        failed += int((~np.isfinite(estimate[ours]).all(axis=1)).sum())
        assert video.size
        models = video.model, prediction.model_of(name)
        points = endpoint_counts(true, estimate, video.size, mei=prediction.mei, models=models)
        parts.append((video.zoom_mm[known], video.focus_mm[known], percent_errors(true, estimate), points))
        videos[name], start = slice(start, start + len(true)), start + len(true)
    if not start:
        raise InfluxError("Every frame of the truth is NaN. --extrapolated scores frames beyond the LUT.")
    zoom_mm, focus_mm, errors, points = map(np.concatenate, zip(*parts, strict=True))
    wanted = {name: video.frames for name, video in truth.items()}
    given = {name: frames for name, (frames, _) in prediction.videos.items()}
    return Scores(
        method=prediction.method,
        videos=videos,
        zoom_mm=zoom_mm,
        errors_percent=errors,
        points=points,
        reliable=reliable_frames(lut, leave_one_out(lut), zoom_mm, focus_mm)
        if lut
        else np.ones((start, 3), bool),
        without_truth=sum(map(len, wanted.values())) - start,
        failed=failed,
        missing=dict(_lacking(wanted, given)),
        extra=dict(_lacking(given, wanted)),
    )


def _lacking(wanted: Mapping[str, Ints], held: Mapping[str, Ints]) -> Iterator[tuple[str, str]]:
    for name, frames in wanted.items():
        if len(absent := np.setdiff1d(frames, held.get(name, []), assume_unique=True)):
            yield name, frame_ranges(absent)


def _percent(count: int, total: int) -> float | None:
    return float(100 * count / total) if total else None
