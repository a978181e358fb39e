"""`influx-rig multicam check` and `influx-rig multicam rectify`."""

import json
from argparse import Namespace
from dataclasses import asdict, astuple
from pathlib import Path

import numpy as np

from ...arrays import Size
from ...errors import InfluxError
from ...io.image_sequence import IMAGE_SUFFIXES
from ...io.outputs import output_files
from ...multicam import files
from ...multicam.calibration_file import camera_index
from ...multicam.check import check_folder, compare_with
from ...multicam.check.findings import BROKEN, Report
from ...multicam.check.video_probe import read_clip
from ...multicam.comparison import Comparison
from ...multicam.lens_models import Distortion
from ...multicam.rectify import rectify_image, rectify_video
from ...multicam.rules import FRAME_SIZE
from ...progress import Progress
from ..columns import aligned, printable


def check(arguments: Namespace, _: Progress) -> None:
    """Raises an InfluxError, after printing all, if a rule is broken."""
    comparison = compare_with(arguments.folder, arguments.against) if arguments.against else None
    report = check_folder(arguments.folder)
    if arguments.json:
        result = {"passed": not report.broken, "broken": report.broken}
        result |= {"findings": list(map(asdict, report.findings)), **report.measures}
        text = json.dumps(result | ({"against": asdict(comparison)} if comparison else {}))
        # JSON has no infinity.
        print(json.dumps(json.loads(text, parse_constant=lambda _: None)))
    else:
        print(_findings(report) + (f"\n\n{_errors(comparison)}" if comparison else ""), flush=True)
    if report.broken:
        raise InfluxError(f"{printable(str(arguments.folder))} breaks: {', '.join(report.broken)}.")


def _findings(report: Report) -> str:
    return "\n".join(
        f"{f.state.upper() if f.state == BROKEN else f.state:8}  {f.rule:19}  {printable(f.message)}"
        for f in report.findings
    )


def _errors(comparison: Comparison) -> str:
    cameras = comparison.cameras
    lenses = [
        [c.id, f"{c.fx_percent:.2f}%", f"{c.fy_percent:.2f}%", f"{c.principal_point_px:.1f} px"]
        for c in cameras
    ]
    tables = [aligned([["Lens error", "fx", "fy", "Principal point"], *lenses])]
    for title, poses in (
        ("As given", [c.as_given for c in cameras]),
        ("Aligned", [c.aligned for c in cameras]),
    ):
        rows = [
            [camera.id, *map(str.format, ("{:.3f} m", "{:.2f}°", "{:.3f} m", "{:.3f} m"), astuple(pose))]
            for camera, pose in zip(cameras, poses, strict=True)
        ]
        tables.append(aligned([[title, "Position", "Rotation", "Floor, median", "Floor, 95%"], *rows]))
    tables.append(
        f"Aligning turns the estimate's world by {comparison.turn_deg:.2f}°, scales it by {comparison.scale:.4g} "
        f"and shifts it by {comparison.shift_m:.3f} m."
    )
    if comparison.missing:
        tables.append(f"The estimate lacks {', '.join(comparison.missing)}.")
    if comparison.unknown:
        tables.append(
            f"The truth has no {printable(', '.join(comparison.unknown))}. If the estimate counts its cameras "
            "from 1, the wrong ones are paired above. Count from 0."
        )
    return "\n\n".join(tables)


def rectify(arguments: Namespace, progress: Progress) -> None:
    source, given = arguments.source, arguments.distortions
    inputs = [source, *given]
    if not given:
        inputs += [source.parent / files.DISTORTION, *source.parent.glob(f"*/{files.DISTORTION}")]
    if source.suffix.lower() == ".json":
        inputs += [files.video_path(source.parent, index) for index in range(2)]
    with output_files("multicam rectify", arguments.out, inputs=inputs, overwrite=arguments.overwrite):
        _rectify(arguments, progress)


def _rectify(arguments: Namespace, progress: Progress) -> None:
    source, out, given = arguments.source, arguments.out, arguments.distortions
    if not source.is_file():
        raise InfluxError(f"{source} is not a file. Give a video, an image or {files.ALIGNMENT}.")
    if source.suffix.lower() in (".yaml", ".yml"):
        raise InfluxError(f"Give the video, image or points first, and {source.name} after.")
    if folders := [path for path in given if path.is_dir()]:
        raise InfluxError(f"{folders[0]} is a folder. Give the {files.DISTORTION} itself.")
    if source.suffix.lower() == ".json":
        _rectify_points(source, given, arguments.image, out, progress)
    elif arguments.image:
        raise InfluxError(
            f"--image is for points only. Leave it out, and give a lens for {source.name}'s own size."
        )
    elif len(given) > 1:
        raise InfluxError(f"{source.name} comes from one camera, so give one {files.DISTORTION}.")
    else:
        lens = _lens(source, given, camera_index(source.stem))
        if source.suffix.lower() in IMAGE_SUFFIXES:
            rectify_image(source, lens, out)
        else:
            rectify_video(source, lens, out, progress)
    progress.note(f"Wrote {out}")


def _lens(source: Path, given: list[Path], index: int | None) -> Distortion:
    path = given[(index or 0) % len(given)] if given else files.find_distortion(source.parent, index)
    if not path:
        raise InfluxError(f"No {files.DISTORTION} goes with {source.name}. Give one after its name.")
    return files.read_distortion(path)


def _rectify_points(
    source: Path, given: list[Path], size: Size | None, out: Path, progress: Progress
) -> None:
    points = files.read_alignment(source)
    cameras = points.shape[1] - 1
    if len(given) > cameras:
        raise InfluxError(
            f"{source.name} has fewer cameras ({cameras}) than the lenses given. Leave out the rest."
        )
    for index in range(cameras):
        lens = _lens(source, given, index)
        name, frame = files.camera_name(index), size or _frame_size(source.parent, index, progress)
        points[:, index] = files.rectified_alignment(points[:, index], lens, frame)
        if (lost := np.isnan(points[:, index, 0])).any():
            raise InfluxError(
                f"{name}'s lens model has no ray for the point in set {lost.argmax() + 1}. Check the model and "
                "--image, or pick a point farther in."
            )
    files.write_alignment(out, points)


def _frame_size(folder: Path, index: int, progress: Progress) -> Size:
    if (video := files.video_path(folder, index)).exists():
        return read_clip(video).size
    progress.note(
        "Taking {} as {}x{}. --image gives another size.".format(files.camera_name(index), *FRAME_SIZE)
    )
    return FRAME_SIZE
