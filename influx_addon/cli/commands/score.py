"""`influx-rig score`. Its arguments are declared here, and its work loads only when it runs."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...errors import InfluxError
from ..argument_types import figure_path, size_px
from ..columns import aligned, printable

if TYPE_CHECKING:
    from ...formats.influx_benchmark import Prediction, Truth
    from ...scoring.scores import Scores

INFLUX_IMAGE_PX, INFLUX_SENSOR_MM = (3424, 2202), (28.25, 18.17)
_MAX_NAMED = 20


def add_parser(commands: Any) -> None:
    score = commands.add_parser("score", help="score estimated intrinsics against the truth")
    score.add_argument(
        "truth", type=Path, metavar="TRUTH", help="a folder of videos, InFlux ground truth, or a calibration"
    )
    score.add_argument(
        "predictions",
        nargs="+",
        type=Path,
        metavar="PREDICTION",
        help="an InFlux submission, an estimate or a CSV; several are compared",
    )
    score.add_argument(
        "--image",
        type=size_px,
        metavar="WxH",
        help="the frames' size, if TRUTH has none (default: 3424x2202, if its principal points fit that)",
    )
    score.add_argument(
        "--lut", type=Path, metavar="FILE", help="count only this LUT's reliable frames for EPE"
    )
    score.add_argument("--split-file", type=Path, metavar="FILE", help="score only the videos of one split")
    score.add_argument("--split", metavar="NAME", help="which split of that file (default: test)")
    score.add_argument("--extrapolated", action="store_true", help="use the truth's extrapolated intrinsics")
    score.add_argument(
        "--by", action="append", default=[], choices=("video", "focal-length"), help="break the results down"
    )
    score.add_argument(
        "--plot", type=figure_path, metavar="FILE", help="draw the results and both breakdowns"
    )
    score.add_argument("--json", action="store_true", help="print the results as one JSON object")
    score.set_defaults(work=_score)


def _score(arguments: Namespace) -> None:
    from ...io.outputs import output_files

    if arguments.split and not arguments.split_file:
        raise InfluxError("--split names a split of a file. Give --split-file too.")
    inputs = [arguments.truth, *arguments.predictions, arguments.lut, arguments.split_file]
    with output_files("score", arguments.plot, inputs=inputs, overwrite=arguments.overwrite):
        _report(arguments)


def _report(arguments: Namespace) -> None:
    from ...calibration.lut_file import read_lut
    from ...dataset.ground_truth import read_truth
    from ...formats.image_size import with_sizes
    from ...formats.influx_benchmark import read_prediction, read_split
    from ...formats.lut import read_json
    from ...scoring.scores import in_split, matched, over_frames, score

    given = arguments.image
    if not given and arguments.lut and "image_px" in read_json(arguments.lut):
        given = read_lut(arguments.lut, INFLUX_SENSOR_MM).image_px
    read = read_truth(arguments.truth, given, extrapolated=arguments.extrapolated)
    predictions = [read_prediction(path) for path in arguments.predictions]
    truth = scored = over_frames(read, predictions)
    notes = _absent_notes(arguments.truth)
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
    for path, prediction in zip(arguments.predictions, predictions, strict=True):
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
        print(printable(note), file=sys.stderr)
    if arguments.plot:
        from ...scoring.plots import plot_scores

        plot_scores(list(methods.values()), arguments.plot)
    if arguments.json:
        print(json.dumps({"methods": results} if len(arguments.predictions) > 1 else results[name]))
    else:
        print("\n\n".join(_tables(results)))


def _absent_notes(truth: Path) -> list[str]:
    if not truth.is_dir():
        return []
    from ...dataset.catalog import video_folders
    from ...dataset.verify.batches import absent_videos

    return absent_videos(truth, set(video_folders(truth)))


def _result(scores: "Scores", breakdowns: list[str], *, masked: bool) -> dict[str, Any]:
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


def _size_notes(truth: Mapping[str, "Truth"], image: tuple[int, int] | None) -> Iterator[str]:
    from ...formats.image_size import is_far_off_centre

    for name, video in truth.items():
        if image and video.size and video.size != image:
            yield "The truth gives {} as {}x{}, which counts over --image".format(name, *video.size)
            return
        if image and is_far_off_centre(video.intrinsics[:, 2:4], image):
            yield "{}'s principal point is far from the middle of {}x{}. Is --image right?".format(
                name, *image
            )
            return


def _other_size_notes(prediction: "Prediction", truth: Mapping[str, "Truth"]) -> Iterator[str]:
    for name, size in prediction.sizes.items():
        if name in truth and (true_size := truth[name].size) and size != true_size:
            own, true = ("{}x{}".format(*each) for each in (size, true_size))
            yield f"{prediction.method} saw {name} at {own}, and the truth is for {true}. Nothing is rescaled."
            return


def _frame_notes(scores: "Scores") -> Iterator[str]:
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


def _tables(results: Mapping[str, dict[str, Any]]) -> Iterator[str]:
    yield _table("Recall (%)", results)
    for key in ("by_video", "by_focal_length"):
        for method, result in results.items():
            if key in result:
                yield _table(f"{method}, {key.replace('_', ' ')}", result[key])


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
