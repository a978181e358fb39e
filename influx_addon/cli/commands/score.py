"""`influx-rig score`."""

import json
from argparse import Namespace
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from ...calibration.lut_file import read_lut
from ...dataset.catalog import video_folders
from ...dataset.ground_truth import read_truth
from ...dataset.verify.batches import absent_videos
from ...errors import InfluxError
from ...formats.image_size import is_far_off_centre, with_sizes
from ...formats.influx_benchmark import Prediction, Truth, read_prediction, read_split
from ...formats.lut import read_json
from ...formats.trajectory import is_trajectory
from ...io.outputs import output_files
from ...progress import Progress
from ...scoring.scores import Scores, in_split, matched, over_frames, score
from ..columns import aligned, printable
from .score_paths import paths_table, score_paths

INFLUX_IMAGE_PX, INFLUX_SENSOR_MM = (3424, 2202), (28.25, 18.17)
_MAX_NAMED = 20


def score_files(arguments: Namespace, progress: Progress) -> None:

    if arguments.split and not arguments.split_file:
        raise InfluxError("--split names a split of a file. Give --split-file too.")
    inputs = [arguments.truth, *arguments.predictions, arguments.lut, arguments.split_file]
    with output_files("score", arguments.plot, inputs=inputs, overwrite=arguments.overwrite):
        paths = list(filter(is_trajectory, arguments.predictions))
        lenses = [path for path in arguments.predictions if path not in paths]
        if arguments.plot and not lenses:
            raise InfluxError(
                "--plot draws the recalls of intrinsics. Give an estimate too, or leave it out."
            )
        errors = score_paths(arguments.truth, paths, progress)
        results = _score_lenses(arguments, lenses, progress) if lenses else {}
    if arguments.json:
        print(json.dumps(_one_object(results, errors)))
    else:
        print("\n\n".join(_tables(results, errors)))


def _one_object(results: dict[str, dict[str, Any]], errors: dict[str, dict[str, Any]]) -> dict[str, Any]:
    whole = {"methods": results} if len(results) > 1 else next(iter(results.values()), {})
    if len(errors) == 1:
        return whole | {"trajectory": next(iter(errors.values()))}
    return whole | ({"trajectories": errors} if errors else {})


def _tables(results: dict[str, dict[str, Any]], errors: dict[str, dict[str, Any]]) -> Iterator[str]:
    if results:
        yield _table("Recall (%)", results)
    for key, method in product(("by_video", "by_focal_length"), results):
        if key in results[method]:
            yield _table(f"{method}, {key.replace('_', ' ')}", results[method][key])
    if errors:
        yield paths_table(errors)


def _score_lenses(arguments: Namespace, paths: list[Path], progress: Progress) -> dict[str, dict[str, Any]]:
    given = arguments.image
    if not given and arguments.lut and "image_px" in read_json(arguments.lut):
        given = read_lut(arguments.lut, INFLUX_SENSOR_MM).image_px
    read = read_truth(arguments.truth, given, extrapolated=arguments.extrapolated)
    predictions = [read_prediction(path) for path in paths]
    truth = scored = over_frames(read, predictions)
    source = arguments.truth
    notes = absent_videos(source, set(video_folders(source))) if source.is_dir() else []
    if arguments.split_file:
        scored, of_split = in_split(truth, read_split(arguments.split_file, arguments.split or "test"))
        notes += of_split
    seen = dict.fromkeys(size for prediction in predictions for size in prediction.sizes.values())
    scored = with_sizes(scored, [*seen, INFLUX_IMAGE_PX])
    notes += _size_notes(scored, arguments.image)
    # Leave-one-out never uses the sensor's size.
    lut = (
        read_lut(arguments.lut, INFLUX_SENSOR_MM, next(iter(scored.values())).size) if arguments.lut else None
    )
    methods: dict[str, Scores] = {}
    for path, prediction in zip(paths, predictions, strict=True):
        prediction = matched(prediction, truth, scored)
        notes += _other_size_notes(prediction, scored)
        scores = score(scored, prediction, lut)
        name = scores.method if scores.method not in methods else f"{scores.method} ({path})"
        methods[name] = replace(scores, method=name)
        notes += _frame_notes(methods[name])
    if scores.without_truth:
        notes.append(f"{scores.without_truth:,} frames have no truth and are left out")
    results = {name: _result(scores, arguments.by, masked=bool(lut)) for name, scores in methods.items()}
    if lut:
        counts = ", ".join(f"{count:,} at {limit} px" for limit, count in results[name]["epe_frames"].items())
        notes.append(f"EPE is over the LUT's reliable frames: {counts}")
    for note in notes:
        progress.note(note)
    if arguments.plot:
        from ...scoring.plots import plot_scores

        plot_scores(list(methods.values()), arguments.plot)
    return results


def _result(scores: Scores, breakdowns: list[str], *, masked: bool) -> dict[str, Any]:
    """What did not occur, or was not asked for, has no key."""
    result = scores.summary()
    more = {
        "without_truth": scores.without_truth,
        "failed": scores.failed,
        "missing": scores.missing,
        "extra": scores.extra,
        "epe_frames": masked
        and dict(zip(result["recall"]["epe"], scores.reliable.sum(axis=0).tolist(), strict=True)),
        "by_video": "video" in breakdowns and scores.by_video(),
        "by_focal_length": "focal-length" in breakdowns and scores.by_focal_length(),
    }
    return result | {key: value for key, value in more.items() if value}


def _size_notes(truth: Mapping[str, Truth], image: tuple[int, int] | None) -> Iterator[str]:

    for name, video in truth.items():
        if image and video.size and video.size != image:
            yield "The truth gives {} as {}x{}, which counts over --image".format(name, *video.size)
            return
        if image and is_far_off_centre(video.intrinsics[:, 2:4], image):
            yield "{}'s principal point is far from the middle of {}x{}. Is --image right?".format(
                name, *image
            )
            return


def _other_size_notes(prediction: Prediction, truth: Mapping[str, Truth]) -> Iterator[str]:
    for name, size in prediction.sizes.items():
        if name in truth and (true_size := truth[name].size) and size != true_size:
            own, true = ("{}x{}".format(*each) for each in (size, true_size))
            yield f"{prediction.method} saw {name} at {own}, and the truth is for {true}. Nothing is rescaled."
            return


def _frame_notes(scores: Scores) -> Iterator[str]:
    for videos, what in (
        (scores.missing, "missing, and count as misses"),
        (scores.extra, "extra, and not scored"),
    ):
        for name, frames in list(videos.items())[:_MAX_NAMED]:
            shown = frames if len(frames) < 200 else f"{frames[:200].rsplit(',', 1)[0]}, … (--json names all)"
            yield f"{scores.method}: these frames of {name} are {what}: {shown}"
        if len(videos) > _MAX_NAMED:
            yield f"{scores.method}: so are frames of {len(videos) - _MAX_NAMED} more videos; --json names all"
    if scores.failed:
        yield f"{scores.method}: {scores.failed:,} frames failed; each value that they lack is a miss"


def _table(title: str, results: Mapping[str, dict[str, Any]]) -> str:
    recall = next(iter(results.values()))["recall"]
    keys = [(name, limit) for name, limits in recall.items() for limit in limits]
    rows = [
        ["", "", *(name.replace("epe", "EPE") for name, _ in keys)],
        [printable(title), "frames", *(limit + ("px" if name == "epe" else "%") for name, limit in keys)],
    ]
    for name, result in results.items():
        values = (result["recall"][metric][limit] for metric, limit in keys)
        rows.append(
            [printable(name), str(result["frames"]), *("-" if v is None else f"{v:.1f}" for v in values)]
        )
    return aligned(rows)
